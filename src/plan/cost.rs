//! Estimates, in nanoseconds, of what each kind of index costs per event. They only have to rank
//! the alternatives; the constants are rough figures for a current x86-64 core.

use rowmatch_ir::plan::{Axis, Blocks, Leaf};
use rowmatch_ir::{Expr, Kind, Node, Op, Program, Relation};

use super::boxes::Shape;
use super::domain::Values;
use super::formula::Dimensions;
use super::space::{
    Clause, Design, LeafDesign, Lookup, Space, cell_count, exact, tested_in_blocks,
};
use super::tree::{LEAF_BOXES, Tree};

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

/// What reading at random from this much memory costs, beyond a hit in the nearest cache. It is less
/// than the latency, since the processor runs ahead into the next event.
fn cache_miss(bytes: f64) -> f64 {
    40.0 * bytes / (bytes + 1e7)
}

/// The same for a part of the index, which shares the cache with the parts for the other boxes.
fn shared_miss(space: &Space<'_>, tally: Tally, bytes: f64) -> f64 {
    cache_miss(bytes * space.boxes.len() as f64 / tally.boxes)
}

/// The share of a cell's boxes that a probe looks at, since one for the first row stops there.
fn reached(space: &Space<'_>, tally: Tally) -> f64 {
    if space.first_only && tally.shape.is_plain() { 1.0 / tally.inside.max(1.0) } else { 1.0 }
}

/// Evaluating a clause on one row.
pub fn of_check(program: &Program, clause: Expr) -> f64 {
    let mut nanos = 0.0;
    program.walk([clause], |expr| {
        let reads = program.reads(expr);
        let is_per_row = reads.input && reads.row;
        nanos += match program.node(expr) {
            _ if !is_per_row => 0.2,
            Node::Apply(Op::Relate(Relation::Matches), _) => 50.0,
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
    if nanos == 0.0 {
        0.0
    } else {
        candidates.min(2.0) * (MISPREDICTION + 2.0 * record) + candidates * (1.5 + nanos + record)
    }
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
    let encoding = PROBE
        + 0.3 * axes.len() as f64
        + encoders.clone().map(|bytes| 2.0 + 1.5 * cache_miss(bytes)).sum::<f64>();
    let encoding = encoding + axes.iter().map(|&axis| finding(space, axis)).sum::<f64>();
    let encoder_bytes: f64 = encoders.sum();

    let lookups = [
        (Lookup::None, 0.0, 0.0),
        (Lookup::Direct, 0.5, 4.0 * cell_count(&space.trimmed(axes))),
        (Lookup::Hashed, 5.0 + cache_miss(used_cells), 18.0 * used_cells),
    ];
    let designs = lookups.into_iter().flat_map(|(lookup, hashing, directory_bytes)| {
        let probe =
            encoding + hashing + shared_miss(space, tally, directory_bytes.min(64.0 * used_cells));
        let empty_cells = if lookup == Lookup::None { cells - used_cells } else { 0.0 };
        let blocks =
            [4, 8, 16].map(|lanes| blocks(space, axes, tally, [used_cells, empty_cells], lanes));
        let list = (lookup != Lookup::None).then(|| list(space, axes, tally));
        let leaves = list.into_iter().chain(blocks.into_iter().flatten());
        leaves.map(move |(leaf, nanos, bytes)| {
            (lookup, leaf, probe + nanos, encoder_bytes + directory_bytes + bytes)
        })
    });
    let best = designs.min_by(|a, b| worth(a.2, a.3).total_cmp(&worth(b.2, b.3)));
    let (lookup, leaf, nanos, bytes) = best.expect("a list is always possible");
    Design { axes: axes.to_vec(), tree: None, lookup, leaf, nanos, bytes }
}

/// Finding an event's codes along an axis, where that takes a finder.
fn finding(space: &Space<'_>, axis: Axis) -> f64 {
    match space.terms[axis.dimension].domain.values {
        Values::Met(Relation::Matches, _) => 30.0 + 0.2 * f64::from(axis.size),
        Values::Met(..) => 20.0,
        _ => 0.0,
    }
}

/// `tree`, over all the boxes of `whole`, with blocks in its leaves.
pub fn of_tree(space: &Space<'_>, tree: Tree, whole: Tally) -> Option<Design> {
    let tally = Tally { entries: tree.entries.len() as f64, load: tree.load, ..whole };
    let leaves = [(tree.starts.len() - 1) as f64, 0.0];
    let (leaf, nanos, bytes) = blocks(space, &[], tally, leaves, LEAF_BOXES as u32)?;
    let node_bytes = 10.0 * tree.nodes.len() as f64;
    let (nanos, bytes) = (descent(tree.depth, node_bytes) + nanos, node_bytes + bytes);
    Some(Design { axes: Vec::new(), tree: Some(tree), lookup: Lookup::None, leaf, nanos, bytes })
}

/// The least that a tree over this many boxes could cost.
pub fn of_ideal_tree(boxes: usize) -> f64 {
    let leaves = (boxes / LEAF_BOXES + 1) as f64;
    descent(leaves.log2(), 20.0 * leaves) + cache_miss(150.0 * leaves)
}

fn descent(depth: f64, node_bytes: f64) -> f64 {
    PROBE + MISPREDICTION + 3.5 * depth + 3.0 * cache_miss(node_bytes)
}

/// A leaf, its time and its size.
type Priced = (LeafDesign, f64, f64);

fn list(space: &Space<'_>, axes: &[Axis], tally: Tally) -> Priced {
    let checks =
        checks(space, reached(space, tally) * tally.load, space.pending(tally.shape, exact(axes)));
    let copied = if space.first_only { 0.0 } else { tally.load };
    // Boxes that never share a cell lie in the directory itself. The sample only suggests that.
    let are_apart = checks == 0.0 && tally.load * space.boxes.len() as f64 <= 1.3 * tally.boxes;
    let bytes = if are_apart && tally.entries == tally.boxes { 0.0 } else { 4.0 * tally.entries };
    let records = if checks > 0.0 { unbudgeted_records(space, tally.shape) } else { 0.0 };
    (LeafDesign::List, checks + 0.1 * copied + shared_miss(space, tally, bytes), bytes + records)
}

fn blocks(
    space: &Space<'_>,
    axes: &[Axis],
    tally: Tally,
    [used_cells, empty_cells]: [f64; 2],
    lanes: u32,
) -> Option<Priced> {
    let tested = tested_in_blocks(tally.shape, axes);
    let pending = || space.pending(tally.shape, exact(axes) | tested);
    let bound_bytes: u32 = space.each(tested).map(|at| space.lane_bytes(at, lanes)).sum();
    let (mut loaded, mut worked) = (2 * bound_bytes, 3 * bound_bytes);
    for filter in pending().filter_map(|clause| clause.vectorised) {
        (loaded, worked) = (loaded + filter.loaded_bytes, worked + filter.worked_bytes);
    }
    (loaded > 0).then_some(())?;
    let block_bytes = f64::from(Blocks::ROWS + (4 + loaded) * lanes);
    // The boxes per cell vary, so a cell may need further blocks even if the average does not.
    let reached = reached(space, tally);
    let fill = reached * tally.load / f64::from(lanes);
    let further = if axes.is_empty() && used_cells <= 1.0 {
        fill.ceil() - 1.0
    } else {
        (0.35 * fill.powi(4)).min(fill)
    };
    let filled = tally.entries / f64::from(lanes) + 0.5 * used_cells;
    let bytes = block_bytes * (filled.max(used_cells * (1.0 + further.min(0.5))) + empty_cells);

    let miss = shared_miss(space, tally, bytes);
    let per_block = 1.2
        + VECTOR * f64::from((worked + loaded / 2) * lanes) / 16.0
        + miss * block_bytes / 1000.0;
    let varies =
        if used_cells <= 1.0 { 0.0 } else { further.min(1.0) * (MISPREDICTION + 2.0 * miss) };
    let checks = checks(
        space,
        reached * tally.inside,
        pending().filter(|clause| clause.vectorised.is_none()),
    );
    let nanos = 1.0 + (1.0 + further) * per_block + varies + miss + reached * tally.inside + checks;
    Some((LeafDesign::Blocks { lanes }, nanos, bytes))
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
    let (words, reached) = (bitmap_words(boxes) as f64, reached(space, tally));
    let vectors = ((reached * words).max(words.min(64.0)) / 2.0).ceil();
    let per_axis = 0.5 + cache_miss(bytes) + vectors * (1.5 * VECTOR + cache_miss(bytes) / 50.0);
    let decided: Dimensions = exact(&axes);
    let checks = checks(space, reached * tally.load, space.pending(tally.shape, decided));
    let emitting = if boxes > 64 { MISPREDICTION + 3.0 * VECTOR * vectors } else { 1.0 };
    let nanos = PROBE + per_axis * axes.len() as f64 + emitting + reached * tally.load + checks;
    Design {
        axes: Vec::new(),
        tree: None,
        lookup: Lookup::None,
        leaf: LeafDesign::Bitmaps(axes),
        nanos,
        bytes,
    }
}

/// Stored cells are already in the budget of boxes that are likely to need checks.
fn unbudgeted_records(space: &Space<'_>, shape: Shape) -> f64 {
    if shape.is_plain() { space.record_bytes * space.boxes.len() as f64 } else { 0.0 }
}
