//! Gathers rows with similar cells into blocks, and writes the extremes of each block, so that a
//! formula that no index can decide still skips most rows.

use std::rc::Rc;

use rowmatch_ir::Expr;
use rowmatch_ir::plan::Blocks;

use super::blocks::{BlockPlan, Lane};
use super::grid::Grid;
use crate::plan::Planner;
use crate::plan::columns::Computed;
use crate::plan::interval::{Summary, as_double};
use crate::plan::space::{Lookup, Space};

/// Summaries are tested this many at a time.
const LANES: u32 = 16;

impl Planner<'_> {
    /// The first block of summaries for each bin, the summaries, and the blocks behind them.
    pub(super) fn summarised(
        &mut self,
        space: &Space<'_>,
        grid: &mut Grid,
        plan: BlockPlan,
        summary: &Summary,
    ) -> (Vec<u32>, Blocks, Blocks) {
        let mut columns: Vec<Expr> = summary.extremes.values().map(|&(column, _)| column).collect();
        columns.sort_unstable();
        columns.dedup();
        let cells: Vec<_> =
            columns.iter().map(|&it| self.columns.get_anyway(&self.program, it)).collect();
        let (rows, lanes) = (&space.boxes.rows, plan.lanes as usize);
        grid.bins_mut().for_each(|members| cluster(members, rows, &cells, lanes, 0));

        // Behind a directory, a bin's blocks follow one another.
        let (firsts, blocks) =
            self.blocks_of_boxes(space, grid, BlockPlan { lookup: Lookup::Direct, ..plan });
        let numbers = firsts
            .iter()
            .zip(grid.bins())
            .map(|(&first, members)| first..first + members.len().div_ceil(lanes) as u32);
        let groups: Vec<&[u32]> =
            [&[][..]].into_iter().chain(grid.bins().flat_map(|bin| bin.chunks(lanes))).collect();
        let extreme = |planner: &mut Self, leaf: Expr| -> Lane<'_> {
            let (column, is_greatest) = summary.extremes[&leaf];
            let (cells, groups) = (planner.columns.get_anyway(&planner.program, column), &groups);
            Box::new(move |block| {
                let values = groups[block as usize]
                    .iter()
                    .map(|&member| as_double(cells.at(rows[member as usize])));
                values
                    .reduce(if is_greatest { f64::max } else { f64::min })
                    .unwrap_or(0.0)
                    .to_bits() as i64
            })
        };
        let outer = BlockPlan { lanes: LANES, tested: 0, filter: summary.filter, ..plan };
        let (firsts, summaries) =
            self.blocks(space, &Grid::of_lists(numbers), outer, |block| (block, false), extreme);
        (firsts, summaries, blocks)
    }
}

/// Orders `members` so that every aligned run of `lanes`, twice that, and so on, is compact: it
/// halves them by each column in turn.
fn cluster(
    members: &mut [u32],
    rows: &[u32],
    columns: &[Rc<Computed>],
    lanes: usize,
    depth: usize,
) {
    if members.len() > lanes {
        let (half, column) =
            (members.len().next_power_of_two() / 2, &columns[depth % columns.len()]);
        let cell = |member: &u32| as_double(column.at(rows[*member as usize]));
        members.select_nth_unstable_by(half, |a, b| cell(a).total_cmp(&cell(b)));
        let (low, high) = members.split_at_mut(half);
        cluster(low, rows, columns, lanes, depth + 1);
        cluster(high, rows, columns, lanes, depth + 1);
    }
}
