//! Writes the boxes of each cell as blocks, for vector instructions to test.

use rowmatch_ir::plan::{Blocks, Bound};
use rowmatch_ir::{Expr, Reads, Value};

use super::grid::Grid;
use crate::plan::Planner;
use crate::plan::codes::as_arc;
use crate::plan::domain::{Keys, Values};
use crate::plan::formula::Dimensions;
use crate::plan::space::Space;
use crate::plan::vector::lane_bytes;

impl Planner<'_> {
    /// The first block of each cell, and the blocks.
    pub(super) fn blocks(
        &mut self,
        space: &Space<'_>,
        grid: &Grid,
        lanes: u32,
        tested: Dimensions,
        filter: Expr,
    ) -> (Vec<u32>, Blocks) {
        let lanes = affordable(grid, lanes);
        let mut block_bytes = Blocks::ROWS + 4 * lanes;
        let mut reserve = |bytes: u32| {
            block_bytes += bytes * lanes;
            block_bytes - bytes * lanes
        };
        let bound = |dimension: usize| {
            let lane_bytes = space.lane_bytes(dimension, lanes);
            let of_term = space.compared_term(dimension).is_some();
            Bound { dimension, of_term, lane_bytes, offset: reserve(2 * lane_bytes) }
        };
        let bounds: Vec<Bound> = space.each(tested).map(bound).collect();
        let (mut columns, mut values) = (Vec::new(), Vec::new());
        for expr in self.program.parts([filter], Reads::only_row) {
            if self.program.reads(expr).row {
                let bytes = lane_bytes(&self.program, expr).unwrap_or(0).max(16 / lanes);
                columns.push((expr, reserve(bytes), bytes));
                values.push(self.columns.get_anyway(&self.program, expr));
            }
        }

        let mut starts = vec![0];
        for cell in grid.cells() {
            starts.push(starts[starts.len() - 1] + (cell.len() as u32).div_ceil(lanes));
        }
        let count = starts[starts.len() - 1] as usize;
        let (start, bytes) = self.data.zeroed::<u8>(count * block_bytes as usize);
        let contents = grid.cells().flat_map(|cell| cell.chunks(lanes as usize));
        for (block, members) in bytes.chunks_exact_mut(block_bytes as usize).zip(contents) {
            put(block, 0, 4, (1 << members.len()) - 1);
            for (lane, &member) in (0..).zip(members) {
                let row = space.boxes.rows[member as usize];
                put(block, Blocks::ROWS + 4 * lane, 4, (row + 1).into());
                for &Bound { dimension, of_term, lane_bytes: size, offset } in &bounds {
                    let (first, last) = ends(space, member, dimension, of_term);
                    let top_bit = 1 << (8 * size - 1);
                    put(block, offset + lane * size, size, first ^ top_bit);
                    put(
                        block,
                        offset + (lanes + lane) * size,
                        size,
                        last.wrapping_sub(first) ^ top_bit,
                    );
                }
                for (&(_, offset, size), values) in columns.iter().zip(&values) {
                    put(block, offset + lane * size, size, lane_bits(values.at(row)));
                }
            }
        }
        (starts, Blocks { start, lanes, block_bytes, bounds, filter, columns })
    }
}

/// The estimate is of the cells that events meet. Many others may be too small for wide blocks.
fn affordable(grid: &Grid, lanes: u32) -> u32 {
    let room =
        |lanes: u32| grid.cells().map(|cell| cell.len().next_multiple_of(lanes as usize)).sum();
    let (wide, narrow): (usize, usize) = (room(lanes), room(4));
    if wide <= narrow + narrow / 2 + 4096 { lanes } else { affordable(grid, lanes / 2) }
}

/// The first and last code, or order key, that a box accepts in a dimension.
fn ends(space: &Space<'_>, member: u32, dimension: usize, of_term: bool) -> (i64, i64) {
    let domain = &space.terms[dimension].domain;
    let arc = as_arc(space.boxes.set(member, dimension), domain.codes);
    let arc = arc.expect("blocks do not test ragged dimensions");
    match &domain.values {
        Values::Numbers(Keys::Cuts { cuts, .. }) if of_term => {
            let least =
                if space.compared_term(dimension) == Some(4) { i32::MIN.into() } else { i64::MIN };
            let key =
                |code: u32| cuts.get((code as usize).wrapping_sub(1)).copied().unwrap_or(least);
            (key(arc.start), key(arc.end).wrapping_sub(1))
        }
        _ => (arc.start.into(), (arc.end - 1).into()),
    }
}

fn lane_bits(value: Option<Value<'_>>) -> i64 {
    match value {
        Some(Value::Bool(value)) => -i64::from(value),
        Some(Value::Double(value)) => value.to_bits() as i64,
        _ => value.and_then(|value| value.order_key(0)).unwrap_or(0),
    }
}

fn put(block: &mut [u8], offset: u32, size: u32, value: i64) {
    let (place, bytes) = (&mut block[offset as usize..], value.to_le_bytes());
    // Copies of a known size are single stores.
    match size {
        1 => place[..1].copy_from_slice(&bytes[..1]),
        2 => place[..2].copy_from_slice(&bytes[..2]),
        4 => place[..4].copy_from_slice(&bytes[..4]),
        _ => place[..8].copy_from_slice(&bytes),
    }
}
