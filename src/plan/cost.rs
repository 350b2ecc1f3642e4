//! Estimates, in nanoseconds, of what each kind of index costs per event. They only have to rank
//! the alternatives; the constants are rough figures for a current x86-64 core.

use rowmatch_ir::plan::{Axis, Leaf};
use rowmatch_ir::{Expr, Kind, Node, Op, Program};

use super::boxes::Shape;
use super::formula::Dimensions;
use super::space::{Clause, Design, LeafDesign, Space, cell_count, exact, tested_in_blocks};

/// A branch that the processor cannot predict.
const MISPREDICTION: f64 = 5.0;
/// One vector instruction.
const VECTOR: f64 = 0.1;
/// Putting one row of a result in order.
pub const SORTING: f64 = 4.0;
/// The least that a partition costs.
pub const PROBE: f64 = 2.0;

/// What some boxes amount to in a grid.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub boxes: f64,
    /// Boxes, counted once for each cell that they are in.
    pub entries: f64,
    /// The boxes in the cell of an average event.
    pub load: f64,
    /// Those of them that hold the event in every dimension that blocks can test.
    pub inside: f64,
    pub shape: Shape,
}

/// What reading at random from this much memory costs, beyond a hit in the nearest cache.
fn cache_miss(bytes: f64) -> f64 {
    2.0 * (bytes / 1e6).sqrt()
}

/// Evaluating a clause on one row.
pub fn of_check(program: &Program, clause: Expr) -> f64 {
    let mut nanos = 0.0;
    program.walk([clause], |expr| {
        let reads = program.reads(expr);
        let is_per_row = reads.input && reads.row;
        nanos += match program.node(expr) {
            _ if !is_per_row => 0.2,
            Node::Apply(Op::Call(_) | Op::Relate(_), _) | Node::Each { .. } => 12.0,
            Node::Apply(_, operands) if program.ty(operands[0]).kind == Kind::String => 3.0,
            _ => 0.5,
        };
        is_per_row
    });
    nanos
}

fn checks<'c>(
    space: &Space<'_>,
    candidates: f64,
    clauses: impl Iterator<Item = &'c Clause>,
) -> f64 {
    // Most candidates fail early, so later clauses count for less.
    let nanos: f64 = clauses.zip(1..).map(|(clause, at)| clause.nanos / f64::from(at).sqrt()).sum();
    let record = cache_miss(space.record_bytes * space.boxes.len() as f64);
    if nanos == 0.0 { 0.0 } else { MISPREDICTION + candidates * (1.5 + nanos + record) }
}

/// The best directory and leaf for a grid, by `worth`, which is lower for better designs.
pub fn of_grid(
    space: &Space<'_>,
    axes: &[Axis],
    tally: Tally,
    worth: impl Fn(f64, f64) -> f64,
) -> Design {
    let cells = cell_count(axes);
    let used_cells = (tally.entries / tally.load.max(1.0)).min(cells);
    // A term with few codes is encoded whatever the plan; one with many only as finely as needed.
    let large_axes = axes.iter().filter(|axis| space.compared_term(axis.dimension).is_some());
    let encoders = large_axes.map(|axis| 12.0 * f64::from(axis.size));
    let (encoding, encoder_bytes) = encoders
        .fold((0.0, 0.0), |(nanos, sum), bytes| (nanos + 2.0 * cache_miss(bytes), sum + bytes));

    let directories = [(false, 0.0, 4.0 * cells), (true, 3.0, 21.0 * used_cells)];
    let leaves = [None, Some(4), Some(8), Some(16)].map(|lanes| match lanes {
        None => Some(list(space, axes, tally)),
        Some(lanes) => blocks(space, axes, tally, used_cells, lanes),
    });
    let mut best = (f64::INFINITY, false, LeafDesign::List, f64::INFINITY, f64::INFINITY);
    for (hashed, hashing, directory_bytes) in directories {
        let touched = directory_bytes.min(64.0 * used_cells);
        let probe = PROBE + 0.3 * axes.len() as f64 + encoding + hashing + cache_miss(touched);
        for (leaf, nanos, bytes) in leaves.iter().flatten() {
            let (nanos, bytes) = (probe + nanos, encoder_bytes + directory_bytes + bytes);
            if best.0.is_infinite() || worth(nanos, bytes) < best.0 {
                best = (worth(nanos, bytes).min(f64::MAX), hashed, leaf.clone(), nanos, bytes);
            }
        }
    }
    let (_, hashed, leaf, nanos, bytes) = best;
    Design { axes: axes.to_vec(), hashed, leaf, nanos, bytes }
}

fn list(space: &Space<'_>, axes: &[Axis], tally: Tally) -> (LeafDesign, f64, f64) {
    let checks = checks(space, tally.load, space.pending(tally.shape, exact(axes)));
    let copied = if space.first_only { 0.0 } else { tally.load };
    let bytes = 4.0 * tally.entries;
    let records = if checks > 0.0 { unbudgeted_records(space, tally.shape) } else { 0.0 };
    (LeafDesign::List, checks + 0.1 * copied + cache_miss(bytes), bytes + records)
}

fn blocks(
    space: &Space<'_>,
    axes: &[Axis],
    tally: Tally,
    used_cells: f64,
    lanes: u32,
) -> Option<(LeafDesign, f64, f64)> {
    let tested = tested_in_blocks(tally.shape, axes);
    let pending = || space.pending(tally.shape, exact(axes) | tested);
    let bound_bytes: u32 = space.each(tested).map(|at| space.lane_bytes(at, lanes)).sum();
    let filters = pending().filter_map(|clause| clause.vectorised);
    let (loaded, worked) = filters
        .fold((2 * bound_bytes, 3 * bound_bytes), |(loaded, worked), filter| {
            (loaded + filter.loaded_bytes, worked + filter.worked_bytes)
        });
    if loaded == 0 {
        return None;
    }
    let lanes_f = f64::from(lanes);
    let entry_bytes = f64::from(loaded + 4) + 4.0 / lanes_f;
    let bytes =
        entry_bytes * (tally.entries + used_cells * (lanes_f - 1.0).min(lanes_f / 2.0 + 1.0));
    let full_blocks = tally.load / lanes_f;
    let streaming = cache_miss(bytes) * entry_bytes * lanes_f / 400.0;
    let per_block = 1.2 + VECTOR * f64::from(worked + loaded / 2) * lanes_f / 16.0 + streaming;
    let varies = if axes.is_empty() { 0.0 } else { full_blocks.min(1.0) * MISPREDICTION };
    let scalar = pending().filter(|clause| clause.vectorised.is_none());
    let checks = checks(space, tally.inside, scalar);
    let nanos = (full_blocks + 0.6).max(1.0) * per_block + varies + cache_miss(bytes);
    Some((LeafDesign::Blocks { lanes }, 1.0 + nanos + tally.inside + checks, bytes))
}

/// The words in each bitmap of this many boxes.
pub fn bitmap_words(boxes: usize) -> usize {
    if boxes <= 64 { 1 } else { boxes.div_ceil(64).next_multiple_of(Leaf::WORDS_PER_STEP) }
}

/// The size of bitmaps of this many boxes along `axes`.
pub fn bitmap_bytes(space: &Space<'_>, axes: &[Axis], boxes: usize, shape: Shape) -> f64 {
    let runs: f64 = axes.iter().map(|axis| f64::from(axis.size)).sum();
    let is_exact = axes.iter().all(|axis| axis.shift == 0);
    let records = if is_exact { 0.0 } else { unbudgeted_records(space, shape) };
    runs * 8.0 * bitmap_words(boxes) as f64 + 4.0 * boxes as f64 + records
}

/// Bitmaps along `axes`, which leave `tally.load` candidates.
pub fn of_bitmaps(space: &Space<'_>, axes: Vec<Axis>, tally: Tally) -> Design {
    let boxes = tally.boxes as usize;
    let bytes = bitmap_bytes(space, &axes, boxes, tally.shape);
    let vectors = bitmap_words(boxes).div_ceil(2) as f64;
    let per_axis = 0.5 + cache_miss(bytes) + vectors * (1.5 * VECTOR + cache_miss(bytes) / 50.0);
    let decided: Dimensions = exact(&axes);
    let checks = checks(space, tally.load, space.pending(tally.shape, decided));
    let emitting = if boxes > 64 { MISPREDICTION + 3.0 * VECTOR * vectors } else { 1.0 };
    let nanos = PROBE + per_axis * axes.len() as f64 + emitting + tally.load + checks;
    Design { axes: Vec::new(), hashed: false, leaf: LeafDesign::Bitmaps(axes), nanos, bytes }
}

/// Stored cells are already in the budget of boxes that are likely to need checks.
fn unbudgeted_records(space: &Space<'_>, shape: Shape) -> f64 {
    if shape.is_plain() { space.record_bytes * space.boxes.len() as f64 } else { 0.0 }
}
