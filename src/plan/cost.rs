//! Estimates, in nanoseconds, of what each kind of index costs per event. They only have to rank
//! the alternatives; the constants are rough figures for a current x86-64 core.

use rowmatch_ir::plan::{Axis, Blocks};
use rowmatch_ir::{Expr, Kind, Node, Op, Program, Relation};

use super::boxes::Shape;
use super::domain::Values;
use super::formula::Dimensions;
use super::space::{Clause, Design, LeafDesign, Lookup, Space, bin_count, exact};
use super::tree::{LEAF_BOXES, Tree};

/// A branch that the processor cannot predict.
const MISPREDICTION: f64 = 5.0;
/// One vector instruction.
const VECTOR: f64 = 0.1;
/// Putting one row of a result in order.
pub const SORTING: f64 = 4.0;
/// The least that a partition costs.
pub const PROBE: f64 = 2.0;

/// In smaller bins, bitmaps are mostly padding.
pub const LEAST_BITMAP_BIN: f64 = 40.0;

/// What some boxes amount to in a grid.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub boxes: f64,
    /// Those that blocks leave to be checked.
    pub to_check: f64,
    /// Boxes, counted once for each bin that they are in.
    pub entries: f64,
    /// The boxes in the bin of an average event.
    pub load: f64,
    /// Those of them that hold the event in every dimension that blocks can test.
    pub inside: f64,
    /// Those of them that the bitmaps on offer let through.
    pub passed: f64,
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

/// The share of a bin's boxes that a probe looks at, since one for the first row stops there.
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
            Node::Apply(Op::Relate(Relation::Matches), _) => 120.0,
            Node::Apply(Op::Call(_) | Op::Relate(_) | Op::Round(_) | Op::Decimal128(_), _)
            | Node::Each { .. } => 12.0,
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

/// The best directory and leaf for a grid, by `worth`, which is lower for better designs. A leaf of
/// bitmaps may have the axes `on_offer`.
pub fn of_grid(
    space: &Space<'_>,
    axes: &[Axis],
    on_offer: &[Axis],
    tally: Tally,
    worth: impl Fn(f64, f64) -> f64,
) -> Design {
    let bins = bin_count(axes);
    let used_bins = (tally.entries / tally.load.max(1.0)).min(bins);
    // A term with few codes is encoded whatever the plan; one with many only as finely as needed.
    let large_axes = axes.iter().filter(|axis| space.compared_term(axis.dimension).is_some());
    let encoders = large_axes.map(|axis| 12.0 * f64::from(axis.size));
    let encoding = PROBE
        + 0.3 * axes.len() as f64
        + encoders.clone().map(|bytes| 2.0 + 1.5 * cache_miss(bytes)).sum::<f64>();
    let (finding, probes) =
        axes.iter().find_map(|&axis| finding(space, axis, tally)).unwrap_or((0.0, 1.0));
    let encoder_bytes: f64 = encoders.sum();

    let undecided = tally.shape.bounded & !exact(axes);
    let own = on_offer.iter().copied().filter(|axis| undecided >> axis.dimension & 1 != 0);
    let own: Vec<Axis> = own.collect();
    let bitmaps = [2, 4, 8].map(|words| bitmaps(space, axes, &own, tally, used_bins, words));

    let lookups = [
        (Lookup::None, 0.0, 0.0),
        (Lookup::Direct, 0.5, 4.0 * bin_count(&space.trimmed(axes))),
        (Lookup::Hashed, 5.0 + cache_miss(used_bins), 18.0 * used_bins),
    ];
    let designs = lookups.into_iter().flat_map(|(lookup, hashing, directory_bytes)| {
        let probe =
            encoding + hashing + shared_miss(space, tally, directory_bytes.min(64.0 * used_bins));
        let empty_bins = if lookup == Lookup::None { bins - used_bins } else { 0.0 };
        let blocks =
            [4, 8, 16].map(|lanes| blocks(space, axes, tally, [used_bins, empty_bins], lanes));
        let list = (lookup != Lookup::None).then(|| list(space, axes, tally));
        let bitmaps =
            bitmaps.iter().flatten().filter(move |_| (lookup == Lookup::None) == axes.is_empty());
        let leaves = list.into_iter().chain(blocks.into_iter().flatten()).chain(bitmaps.cloned());
        leaves.map(move |(leaf, nanos, bytes)| {
            let nanos = finding + probes * (probe + nanos);
            (lookup, leaf, nanos, encoder_bytes + directory_bytes + bytes)
        })
    });
    let best = designs.min_by(|a, b| worth(a.2, a.3).total_cmp(&worth(b.2, b.3)));
    let (lookup, leaf, nanos, bytes) = best.expect("a list is always possible");
    Design { axes: axes.to_vec(), tree: None, lookup, leaf, nanos, bytes }
}

/// If an axis takes a finder, what that costs, and how many codes it is taken to find.
fn finding(space: &Space<'_>, axis: Axis, tally: Tally) -> Option<(f64, f64)> {
    match space.terms[axis.dimension].domain.values {
        // Patterns share words, so a text has the clues of more as they grow in number.
        Values::Met(Relation::Matches, _) => Some((300.0 + 2.0 * tally.boxes, 1.0)),
        Values::Met(Relation::HasElement, _) => Some((20.0, 3.0)),
        Values::Met(Relation::HasWithin, _) => Some((60.0, 3.0)),
        Values::Met(..) => Some((20.0, 1.0)),
        _ => None,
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
    // Boxes that never share a bin lie in the directory itself. The sample only suggests that.
    let are_apart = checks == 0.0 && tally.load * space.boxes.len() as f64 <= 1.3 * tally.boxes;
    let bytes = if are_apart && tally.entries == tally.boxes { 0.0 } else { 4.0 * tally.entries };
    let records = if checks > 0.0 { unbudgeted_records(space, tally.shape) } else { 0.0 };
    (LeafDesign::List, checks + 0.1 * copied + shared_miss(space, tally, bytes), bytes + records)
}

fn blocks(
    space: &Space<'_>,
    axes: &[Axis],
    tally: Tally,
    [used_bins, empty_bins]: [f64; 2],
    lanes: u32,
) -> Option<Priced> {
    let tested = space.tested_in_blocks(tally.shape, axes);
    let pending = || space.pending(tally.shape, exact(axes) | !tally.shape.ragged);
    let mut loaded: u32 = space.each(tested).map(|at| space.bound_bytes(at, lanes)).sum();
    let mut worked: u32 = space.each(tested).map(|at| 3 * space.lane_bytes(at, lanes)).sum();
    for filter in pending().filter_map(Clause::filter) {
        (loaded, worked) = (loaded + filter.loaded_bytes, worked + filter.worked_bytes);
    }
    (loaded > 0).then_some(())?;
    let block_bytes = f64::from(Blocks::ROWS + (4 + loaded) * lanes);
    // The boxes per bin vary, so a bin may need further blocks even if the average does not.
    let reached = reached(space, tally);
    let fill = reached * tally.load / f64::from(lanes);
    let further = if axes.is_empty() && used_bins <= 1.0 {
        fill.ceil() - 1.0
    } else {
        (0.35 * fill.powi(4)).min(fill)
    };
    let filled = tally.entries / f64::from(lanes) + 0.5 * used_bins;
    let bytes = block_bytes * (filled.max(used_bins * (1.0 + further.min(0.5))) + empty_bins);

    let miss = shared_miss(space, tally, bytes);
    let per_block = 1.2
        + VECTOR * f64::from((worked + loaded / 2) * lanes) / 16.0
        + miss * block_bytes / 1000.0;
    let varies =
        if used_bins <= 1.0 { 0.0 } else { further.min(1.0) * (MISPREDICTION + 2.0 * miss) };
    let checks = checks(
        space,
        reached * tally.inside * tally.to_check / tally.boxes,
        pending().filter(|clause| clause.filter().is_none()),
    );
    let splats = 3.0 * VECTOR * f64::from(tested.count_ones());
    let nanos = 1.0
        + splats
        + (1.0 + further) * per_block
        + varies
        + miss
        + reached * tally.inside
        + checks;
    Some((LeafDesign::Blocks { lanes }, nanos, bytes))
}

/// Bitmaps along `own` axes, in the bins of a grid of `axes`.
fn bitmaps(
    space: &Space<'_>,
    axes: &[Axis],
    own: &[Axis],
    tally: Tally,
    used_bins: f64,
    chunk_words: u32,
) -> Option<Priced> {
    let is_one_word = axes.is_empty() && tally.boxes <= 64.0;
    (!own.is_empty() && (axes.is_empty() || tally.load >= LEAST_BITMAP_BIN)).then_some(())?;
    let (width, reached) =
        (if is_one_word { 1.0 } else { f64::from(chunk_words) }, reached(space, tally));
    let in_chunks = |boxes: f64, bins: f64| (boxes / 64.0 / width + 0.5 * bins).max(bins);
    // Events favour large bins, so there are more small ones than their average load implies.
    let bins = (3.0 * used_bins).min(bin_count(axes));
    let runs: f64 = own.iter().map(|axis| f64::from(axis.size)).sum();
    let bytes = in_chunks(tally.entries, bins) * width * (8.0 * runs + 256.0);

    let chunks = in_chunks(tally.load, 1.0);
    let (chunks, miss) =
        ((reached * chunks).max(chunks.min(64.0 / width)), shared_miss(space, tally, bytes));
    // The lines of a chunk are fetched side by side, and so are those of the next.
    let per_axis = 0.4 + 0.15 * miss + chunks * (0.75 * VECTOR * width + 0.1 * miss);
    let emitting = if is_one_word {
        1.0
    } else {
        MISPREDICTION + 2.0 * miss + chunks * (0.6 + VECTOR * width)
    };
    let checks =
        checks(space, reached * tally.passed, space.pending(tally.shape, exact(axes) | exact(own)));
    let records = if checks > 0.0 { unbudgeted_records(space, tally.shape) } else { 0.0 };
    let nanos = per_axis * own.len() as f64 + emitting + reached * tally.passed + checks;
    Some((LeafDesign::Bitmaps { axes: own.to_vec(), chunk_words }, nanos, bytes + records))
}

/// Turning an event into codes in every dimension that a box is bounded in.
pub fn of_encoding(space: &Space<'_>, shape: Shape) -> f64 {
    let of_dimension = |at: usize| match &space.terms[at].domain.values {
        Values::Texts(..) | Values::Addresses(_) => 3.0,
        Values::Numbers(keys) if !keys.is_dense() => 2.0,
        _ => 1.0,
    };
    space.each(space.single(shape)).map(of_dimension).sum()
}

/// Testing every row, which takes no codes: in vectors where that can be done, and then one by one.
/// `load` gives how many boxes hold an average event in some dimensions.
pub fn of_scan(space: &Space<'_>, mut load: impl FnMut(Dimensions) -> f64) -> f64 {
    let rows = space.boxes.rows.chunk_by(|a, b| a == b).count() as f64;
    let (mut nanos, mut tested) = (PROBE + 1.0, 0);
    for clause in &space.clauses {
        if let Some(filter) = clause.filter() {
            nanos += VECTOR * f64::from(filter.worked_bytes + filter.loaded_bytes / 2) * rows / 8.0;
            tested |= clause.dimensions;
        }
    }
    for clause in space.clauses.iter().filter(|clause| clause.filter().is_none()) {
        let reached = load(tested).min(rows);
        nanos += reached * (0.5 + clause.nanos);
        tested |= clause.dimensions;
    }
    nanos + load(tested)
}

/// Stored cells are already in the budget of boxes that are likely to need checks.
fn unbudgeted_records(space: &Space<'_>, shape: Shape) -> f64 {
    if shape.is_plain() { space.record_bytes * space.boxes.len() as f64 } else { 0.0 }
}
