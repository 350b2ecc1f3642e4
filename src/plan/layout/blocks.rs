//! Writes the boxes of each bin as blocks, for vector instructions to test.

use std::ops::Range;

use rowmatch_ir::plan::{Blocks, Bound};
use rowmatch_ir::{Expr, Reads, Value};

use super::grid::Grid;
use crate::plan::Planner;
use crate::plan::codes::{Span, as_arc};
use crate::plan::formula::Dimensions;
use crate::plan::space::{Lookup, Space};
use crate::plan::vector::lane_bytes;

/// How to write some blocks.
#[derive(Clone, Copy)]
pub struct BlockPlan {
    pub lookup: Lookup,
    pub lanes: u32,
    /// The dimensions that get bounds.
    pub tested: Dimensions,
    /// The dimensions that the grid has decided.
    pub exact: Dimensions,
    pub filter: Expr,
}

/// The bits of one column's lane, for an entry of the grid.
pub type Lane<'l> = Box<dyn Fn(u32) -> i64 + 'l>;

impl Planner<'_> {
    /// The first block of each bin of a grid of boxes, and the blocks.
    pub(super) fn blocks_of_boxes(
        &mut self,
        space: &Space<'_>,
        grid: &Grid,
        plan: BlockPlan,
    ) -> (Vec<u32>, Blocks) {
        let rows = &space.boxes.rows;
        self.blocks(
            space,
            grid,
            plan,
            |member| {
                let needs_check = space.boxes.shapes[member as usize].needs_check(plan.exact);
                (rows[member as usize] + 1, needs_check)
            },
            |planner, column| {
                let cells = planner.columns.get_anyway(&planner.program, column);
                Box::new(move |member| lane_bits(cells.at(rows[member as usize])))
            },
        )
    }

    /// The same for any entries, given the `number` of each and whether it needs checking, and the
    /// `lane` of each column.
    pub(super) fn blocks<'l>(
        &mut self,
        space: &Space<'_>,
        grid: &Grid,
        BlockPlan { lookup, lanes, tested, filter, .. }: BlockPlan,
        number: impl Fn(u32) -> (u32, bool),
        lane: impl Fn(&mut Self, Expr) -> Lane<'l>,
    ) -> (Vec<u32>, Blocks) {
        let mut block_bytes = Blocks::ROWS + 4 * lanes;
        let mut reserve = |bytes: u32| {
            block_bytes += bytes * lanes;
            block_bytes - bytes * lanes
        };
        let bound = |dimension: usize| Bound {
            coordinate: space.coordinate(dimension),
            lane_bytes: space.lane_bytes(dimension, lanes),
            offset: reserve(space.bound_bytes(dimension, lanes)),
            is_mask: space.is_masked(dimension),
        };
        let bounds: Vec<Bound> = space.each(tested).map(bound).collect();
        let (mut columns, mut values) = (Vec::new(), Vec::new());
        for expr in self.program.parts([filter], Reads::only_row) {
            if self.program.reads(expr).row {
                let bytes = lane_bytes(&self.program, expr).unwrap_or(0).max(16 / lanes);
                columns.push((expr, reserve(bytes), bytes));
                values.push(lane(self, expr));
            }
        }

        // A block that starts on a cache line touches fewer of them, which is worth a little room.
        let aligned = block_bytes.next_multiple_of(64);
        let block_bytes =
            if aligned <= block_bytes + block_bytes / 5 { aligned } else { block_bytes };
        let (firsts, contents) = arrange(grid, lookup, lanes as usize);
        let (start, bytes) = self.data.zeroed::<u8>(contents.len() * block_bytes as usize);
        for (block, (members, further)) in
            bytes.chunks_exact_mut(block_bytes as usize).zip(contents)
        {
            put(block, 0, 2, (1 << members.len()) - 1);
            put(block, Blocks::FURTHER, 8, i64::from(further.end) << 32 | i64::from(further.start));
            for (lane, &member) in (0..).zip(members) {
                let (number, needs_check) = number(member);
                block[(Blocks::TO_CHECK + lane / 8) as usize] |=
                    u8::from(needs_check) << (lane % 8);
                put(block, Blocks::ROWS + 4 * lane, 4, number.into());
                for &Bound { coordinate, lane_bytes: size, offset, is_mask } in &bounds {
                    if is_mask {
                        put(
                            block,
                            offset + lane * size,
                            size,
                            mask(space.boxes.set(member, coordinate.dimension)),
                        );
                        continue;
                    }
                    let [first, length] =
                        range(space, member, coordinate.dimension).map(|n| n ^ 1 << (8 * size - 1));
                    put(block, offset + lane * size, size, first);
                    put(block, offset + (lanes + lane) * size, size, length);
                }
                for (&(_, offset, size), values) in columns.iter().zip(&values) {
                    put(block, offset + lane * size, size, values(member));
                }
            }
        }
        (firsts, Blocks { start, lanes, block_bytes, bounds, filter, columns })
    }
}

/// The boxes of a block, and the further blocks of its bin.
type Contents<'g> = (&'g [u32], Range<u32>);

/// The first block of each bin, and all the blocks.
fn arrange(grid: &Grid, lookup: Lookup, lanes: usize) -> (Vec<u32>, Vec<Contents<'_>>) {
    // Behind a directory, all empty bins share block 0.
    let reserved = if lookup == Lookup::None { grid.bins().count() } else { 1 };
    let mut blocks: Vec<Contents<'_>> = vec![(&[], 0..0); reserved];
    let mut firsts = Vec::new();
    for (bin, members) in grid.bins().enumerate() {
        let first = match lookup {
            Lookup::None => bin,
            _ if members.is_empty() => 0,
            _ => blocks.len(),
        };
        blocks.resize(blocks.len().max(first + 1), (&[], 0..0));
        let (mut chunks, further) = (members.chunks(lanes), blocks.len() as u32);
        let own = chunks.next().unwrap_or_default();
        blocks.extend(chunks.map(|chunk| (chunk, 0..0)));
        blocks[first] = (own, further..blocks.len() as u32);
        firsts.push(first as u32);
    }
    (firsts, blocks)
}

/// The estimate is of the bins that events meet. Many others may be too small for wide blocks.
pub fn affordable(grid: &Grid, lanes: u32) -> u32 {
    let room = |lanes: u32| grid.bins().map(|bin| bin.len().next_multiple_of(lanes as usize)).sum();
    let (wide, narrow): (usize, usize) = (room(lanes), room(4));
    if wide <= narrow + narrow / 2 + 4096 { lanes } else { affordable(grid, lanes / 2) }
}

/// The first coordinate that a box accepts in a dimension, and how many more follow it.
fn range(space: &Space<'_>, member: u32, dimension: usize) -> [i64; 2] {
    let set = space.boxes.set(member, dimension);
    let hull = Span { start: set[0].start, end: set[set.len() - 1].end };
    let arc = as_arc(set, space.terms[dimension].domain.codes).unwrap_or(hull);
    let [start, end] = [arc.start, arc.end].map(|code| space.start_of(dimension, code));
    [start, end.wrapping_sub(start).wrapping_sub(1)]
}

fn mask(set: &[Span]) -> i64 {
    let bits = |span: &Span| (u64::MAX >> 64u32.saturating_sub(span.len())).rotate_left(span.start);
    set.iter().map(bits).fold(0, |mask, bits| mask | bits) as i64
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
