//! The structures that find, from an event's codes, the boxes that hold them.

use super::{Offset, PerfectHash};
use crate::Expr;

/// Some of the boxes, under one index: bins that all hold the same kind of leaf. A box is entered
/// in every bin that it touches.
#[derive(Debug)]
pub struct Partition {
    /// How the space of codes is divided.
    pub bins: Bins,
    /// Finds the slot of a bin.
    pub directory: Directory,
    /// What a slot leads to.
    pub leaf: Leaf,
    /// What a row from the leaf must still pass.
    pub check: Expr,
    /// How many boxes there are.
    pub boxes: usize,
    /// The most boxes in one bin.
    pub largest_bin: usize,
    /// The bytes of directory and leaves.
    pub bytes: usize,
    /// The planner's estimate of one probe, in nanoseconds.
    pub estimate: f64,
}

/// A division of the space of codes into numbered bins.
#[derive(Debug)]
pub enum Bins {
    /// A grid, numbered with the last axis fastest. Without axes it has one bin.
    Grid(Vec<Axis>),
    /// The leaves of a tree.
    Tree(Tree),
}

impl Bins {
    /// The axes of a grid. A tree has none.
    pub fn axes(&self) -> &[Axis] {
        if let Bins::Grid(axes) = self { axes } else { &[] }
    }
}

/// A binary tree. A node is a 32-bit link and a signed threshold. The link's low five bits choose
/// one of `coordinates`, and its others a node, or the one after it if the coordinate is at or
/// above the threshold. A leaf has the link 0, and its bin in the low half of its threshold.
#[derive(Debug)]
pub struct Tree {
    /// What the nodes compare.
    pub coordinates: Vec<Coordinate>,
    /// The nodes, root first.
    pub nodes: Offset,
    /// The size of a threshold: 4 or 8.
    pub threshold_bytes: u32,
}

/// A number that places the event in one dimension.
#[derive(Clone, Copy, Debug)]
pub struct Coordinate {
    /// The position of the dimension in its search.
    pub dimension: usize,
    /// Which number.
    pub measure: Measure,
}

/// What a [`Coordinate`] is made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// The code.
    Code,
    /// The term.
    Term,
    /// The term in 32 bits: clamped to the `2^32` longs from this one, which counts as `i32::MIN`.
    Window(i64),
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
    /// The first run, if those at either end that no box touches are left out. An event in one of
    /// those has no bin. Only the axes of a [direct](Directory::Direct) grid are trimmed like this.
    pub first: Option<u32>,
}

/// Finds the slot of a bin. A slot is of 32-bit numbers: a row for [`Leaf::Single`], a start and
/// an end for [`Leaf::List`] and [`Leaf::Bitmaps`], and otherwise the first block.
#[derive(Debug)]
pub enum Directory {
    /// There are no slots: the number of a bin is that of its first block.
    None,
    /// Four bytes for every bin, so that one list's end is the next one's start.
    Direct(Offset),
    /// The slots of the bins that are in use, each after its 64-bit bin number.
    Hashed(PerfectHash),
}

/// What a bin holds.
#[derive(Debug)]
pub enum Leaf {
    /// At most one row, in the slot itself.
    Single,
    /// A run of 32-bit rows in this array, which [`Leaf::OVERSHOOT`] more entries follow.
    List(Offset),
    /// A run of blocks, each tested with vector instructions.
    Blocks(Blocks),
    /// Blocks whose lanes each stand for one of the second blocks, and have its number for a row.
    /// Their filter is true unless that block's filter is false for all its boxes.
    Summarised(Blocks, Blocks),
    /// A bit for each box, in a bitmap for each run of some axes. An event's bitmaps are intersected.
    Bitmaps(Bitmaps),
}

impl Leaf {
    /// The blocks that the leaf has, outermost first.
    pub fn blocks(&self) -> impl Iterator<Item = &Blocks> {
        let blocks = match self {
            Leaf::Blocks(blocks) => [Some(blocks), None],
            Leaf::Summarised(summaries, blocks) => [Some(summaries), Some(blocks)],
            Leaf::Single | Leaf::List(_) | Leaf::Bitmaps(_) => [None; 2],
        };
        blocks.into_iter().flatten()
    }

    /// Lists are copied this many rows at a time, whatever their length.
    pub const OVERSHOOT: usize = 8;
}

/// The boxes of each bin as a run of 64-bit words, which is cut into chunks. A chunk has its words
/// for each run of each axis in turn, with a bit set for each box that touches the run.
#[derive(Debug)]
pub struct Bitmaps {
    /// The axes.
    pub axes: Vec<Axis>,
    /// The words in a chunk: 2, 4 or 8, or 1 if there are no more than that in all.
    pub chunk_words: u32,
    /// The words of all bins together.
    pub words: u32,
    /// The chunks, one after another.
    pub chunks: Offset,
    /// The 32-bit row of each bit.
    pub rows: Offset,
}

impl Bitmaps {
    /// How many runs come before those of each axis, and then how many there are in all.
    pub fn firsts(axes: &[Axis]) -> Vec<u32> {
        let ends = axes.iter().scan(0, |end, axis| Some(*end + axis.size).inspect(|&it| *end = it));
        [0].into_iter().chain(ends).collect()
    }
}

/// Boxes side by side, a lane each. A block is a 16-bit mask of the lanes in use and one of those
/// that need the partition's check, the 32-bit start and end of the bin's further blocks, a 32-bit
/// row per lane, and then the arrays that `bounds` and `columns` point to. Even an empty bin has a
/// block, so the usual probe takes no branch.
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
    /// Where the mask of the lanes that need checking lies in a block.
    pub const TO_CHECK: u32 = 2;
    /// Where the rows lie.
    pub const ROWS: u32 = 12;
    /// Where the start and end of the further blocks lie.
    pub const FURTHER: u32 = 4;
}

/// One range per lane, as an array of starts and an array of lengths less one. Both have their top
/// bit flipped, so `x - start <= length` is a signed comparison. A range may wrap around, which is
/// how it says "anything but". A dimension with few codes, or with lists of them, has one array of
/// masks instead. A box that neither can say exactly gets a larger one, and needs checking.
#[derive(Debug)]
pub struct Bound {
    /// What must lie in the range.
    pub coordinate: Coordinate,
    /// The size of a lane.
    pub lane_bytes: u32,
    /// Where the starts lie in a block. The lengths follow them.
    pub offset: u32,
    /// Whether each lane is a bit for each code modulo 64, set if the box accepts it.
    pub is_mask: bool,
}
