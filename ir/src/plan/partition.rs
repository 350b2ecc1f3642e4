//! The structures that find, from an event's codes, the boxes that hold them.

use super::{Offset, PerfectHash};
use crate::Expr;

/// Some of the boxes, under one index: a grid whose cells all hold the same kind of leaf. A box
/// is entered in every cell that it touches.
#[derive(Debug)]
pub struct Partition {
    /// The grid. Without axes it has one cell. Cells are numbered with the last axis fastest.
    pub axes: Vec<Axis>,
    /// Finds the slot of a cell.
    pub directory: Directory,
    /// What a slot leads to.
    pub leaf: Leaf,
    /// What a row from the leaf must still pass.
    pub check: Expr,
    /// How many boxes there are.
    pub boxes: usize,
    /// The most boxes in one cell.
    pub largest_cell: usize,
    /// The bytes of directory and leaves.
    pub bytes: usize,
    /// The planner's estimate of one probe, in nanoseconds.
    pub estimate: f64,
}

/// A dimension, with its codes gathered into runs of a power of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Axis {
    /// The position of the dimension in its search.
    pub dimension: usize,
    /// The low bits of a code that are ignored.
    pub shift: u32,
    /// How many runs there are.
    pub size: u32,
}

/// Finds the slot of a cell. A slot is a row for [`Leaf::Single`], and otherwise the start and end
/// of the cell's entries, all of 32 bits.
#[derive(Debug)]
pub enum Directory {
    /// Four bytes for every cell, so that one cell's end is the next one's start.
    Direct(Offset),
    /// The slots of the cells that are in use, each after its 64-bit cell number.
    Hashed(PerfectHash),
}

/// What a cell holds.
#[derive(Debug)]
pub enum Leaf {
    /// At most one row, in the slot itself.
    Single,
    /// A run of 32-bit rows in this array, which [`Leaf::OVERSHOOT`] more entries follow.
    List(Offset),
    /// A run of blocks, each tested with vector instructions.
    Blocks(Blocks),
    /// A bit for each box: the partition has no axes, and intersects one bitmap per dimension.
    Bitmaps {
        /// The dimensions.
        bitmaps: Vec<Bitmap>,
        /// The 64-bit words in a bitmap: one, or a multiple of [`Leaf::WORDS_PER_STEP`].
        words: u32,
        /// The 32-bit row of each box.
        rows: Offset,
    },
}

impl Leaf {
    /// Lists are copied this many rows at a time, whatever their length.
    pub const OVERSHOOT: usize = 8;
    /// Bitmaps are intersected this many words at a time.
    pub const WORDS_PER_STEP: usize = 4;
}

/// For each run of an axis, the bitmap of the boxes that touch it.
#[derive(Debug)]
pub struct Bitmap {
    /// The axis.
    pub axis: Axis,
    /// The bitmaps, one after another.
    pub table: Offset,
}

/// Boxes side by side, a lane each. A block is a 32-bit mask of the lanes in use, a 32-bit row per
/// lane, and then the arrays that `bounds` and `columns` point to.
#[derive(Debug)]
pub struct Blocks {
    /// The first block.
    pub start: Offset,
    /// Boxes in a block: 4, 8 or 16.
    pub lanes: u32,
    /// The size of a block.
    pub block_bytes: u32,
    /// The ranges that the event must lie in.
    pub bounds: Vec<Bound>,
    /// A formula that must hold as well. Where one of its parts would fail, it may give anything.
    pub filter: Expr,
    /// The parts of `filter` that read only the row, with the place and lane size of each. A bool
    /// is all ones or all zeros, and what is null or fails is zero.
    pub columns: Vec<(Expr, u32, u32)>,
}

impl Blocks {
    /// Where the rows lie in a block.
    pub const ROWS: u32 = 4;
}

/// One range per lane, as an array of starts and an array of lengths less one. Both have their top
/// bit flipped, so `x - start <= length` is a signed comparison. A range may wrap around, which is
/// how it says "anything but".
#[derive(Debug)]
pub struct Bound {
    /// The position of the dimension in its search.
    pub dimension: usize,
    /// Whether the range is of the term itself rather than its code.
    pub of_term: bool,
    /// The size of a lane.
    pub lane_bytes: u32,
    /// Where the starts lie in a block. The lengths follow them.
    pub offset: u32,
}
