//! Splits the boxes among partitions, and picks the index of each.
//!
//! This is greedy set cover: find the grid with the lowest cost per box that it can hold, give it
//! those boxes, and go on with the rest. Boxes that would touch too many of a grid's bins, such
//! as those with a wildcard along one of its axes, are left for a later grid. At every step,
//! putting all that is left in one partition without a grid is tried as well.

use fastrand::Rng;
use rowmatch_ir::plan::Axis;

use super::Index;
use super::boxes::Shape;
use super::cost::{self, Tally};
use super::domain::Values;
use super::sample::{Events, Meetings, Sample};
use super::space::{Design, Part, Space, exact};
use super::tree::{LEAF_BOXES, Tree};

/// Each partition has code of its own, which may repeat the whole condition.
const MOST_PARTITIONS: usize = 24;
const MOST_REPEATED_NANOS: f64 = 2000.0;
/// The memory for indexes: linear in the rows, after an allowance that still fits in cache.
const BYTES_PER_ROW: f64 = 170.0;
const BYTES_PER_SMALL_TABLE_ROW: f64 = 1000.0;
const SMALL_TABLE_BYTES: f64 = 2e6;
/// What a box, or a further span of one, may take however tight the budget is.
const LEAST_BYTES_PER_BOX: f64 = 48.0;
/// A grid is tried with limits of 1, 4, 16, ... bins per box.
const COPY_LIMITS: usize = 9;
const MOST_PASSES: usize = 4;
/// The share of a box's memory that bitmaps in a grid may take, as it is in several bins.
const GRID_BITMAP_SHARE: f64 = 0.4;
/// Only so few boxes can be quicker to check than the event is to encode.
const MOST_UNINDEXED: usize = 64;

/// The partitions of `space`, estimated to fit in `budget` bytes.
pub fn partition(space: &Space<'_>, mut budget: f64) -> Vec<Part> {
    let mut rest: Vec<u32> = (0..space.boxes.len() as u32).collect();
    if rest.is_empty() {
        return Vec::new();
    }
    let mut rng = Rng::with_seed(0);
    let events = Events::new(space, &mut rng);

    let condition: f64 = space.clauses.iter().map(|clause| clause.nanos).sum();
    let most_partitions = ((MOST_REPEATED_NANOS / condition) as usize).clamp(2, MOST_PARTITIONS);
    let (mut parts, mut spent): (Vec<Part>, f64) = (Vec::new(), 0.0);
    // The cheapest whole plan so far: its cost, how many of `parts` it has, and its last partition.
    let mut best: (f64, usize, Option<Part>) = (f64::INFINITY, 0, None);
    while !rest.is_empty() && spent + cost::PROBE < best.0 {
        let mut round =
            Round::new(space, Sample::new(space, &events, &rest, &mut rng), &rest, budget);
        let design = round.without_grid();
        if spent + design.nanos < best.0 {
            best =
                (spent + design.nanos, parts.len(), Some(Part { members: rest.clone(), design }));
        }
        let Some((design, limit)) = round.best_grid().filter(|_| parts.len() + 1 < most_partitions)
        else {
            break;
        };
        let (members, left) = split(space, &rest, &design.axes, limit);
        // A tree can only be judged by building it, so it is not tried where it could hardly win.
        let projected = design.nanos
            * if left.is_empty() { 1.0 } else { 1.0 + rest.len() as f64 / members.len() as f64 };
        if parts.is_empty()
            && space.left_out != Some(Index::Tree)
            && cost::of_ideal_tree(rest.len()) < projected.min(best.0)
            && let Some(design) = round.tree(&rest).filter(|tree| tree.nanos < best.0)
        {
            best = (design.nanos, 0, Some(Part { members: rest.clone(), design }));
        }
        spent += design.nanos;
        if parts.is_empty() && !left.is_empty() && !space.first_only {
            spent += cost::SORTING * round.matches;
        }
        budget -= design.bytes;
        parts.push(Part { members, design });
        rest = left;
    }
    if !rest.is_empty() || best.0 <= spent {
        parts.truncate(best.1);
        parts.extend(best.2);
    }
    parts
}

/// Whether testing every row takes less time than encoding the event and probing `parts`.
pub fn is_scan_quicker(space: &Space<'_>, parts: &[Part]) -> bool {
    if !(1..=MOST_UNINDEXED).contains(&space.boxes.len()) {
        return false;
    }
    let (all, mut rng) = (Vec::from_iter(0..space.boxes.len() as u32), Rng::with_seed(0));
    let events = Events::new(space, &mut rng);
    let mut sample = Sample::new(space, &events, &all, &mut rng);
    let scan = cost::of_scan(space, |set| sample.load(space.each(set).map(|at| space.axis(at, 0))));
    let probes: f64 = parts.iter().map(|part| part.design.nanos).sum();
    scan < probes + cost::of_encoding(space, space.boxes.shape_of(&all))
}

/// The bytes that the partitions of `space` may take, for a table of `rows`.
pub fn budget(space: &Space<'_>, rows: usize) -> f64 {
    let is_plain = space.boxes.shapes.iter().all(|shape| shape.is_plain());
    let rows = rows as f64;
    let encoder = |dimension: usize| {
        let domain = &space.terms[dimension].domain;
        let per_code = match domain.values {
            Values::Numbers(_) if space.compared_term(dimension).is_some() => 0.0,
            Values::Estimated(_) => 0.0,
            Values::Numbers(_) => 16.0,
            Values::Texts(..) | Values::Addresses(_) | Values::Met(..) => 32.0,
        };
        per_code * f64::from(domain.codes)
    };
    let encoders: f64 = (0..space.terms.len()).map(encoder).sum();
    let records = if is_plain { 0.0 } else { space.record_bytes * rows };
    let spans =
        space.boxes.len() + space.boxes.sets.iter().map(|sets| sets.extra_spans()).sum::<usize>();
    let small = (4096.0 + BYTES_PER_SMALL_TABLE_ROW * rows).min(SMALL_TABLE_BYTES);
    small + (BYTES_PER_ROW * rows - encoders - records).max(LEAST_BYTES_PER_BOX * spans as f64)
}

/// The boxes that touch at most `limit` bins, and the others. Those are kept too if they add
/// little, since they would otherwise cost a partition of their own.
fn split(space: &Space<'_>, boxes: &[u32], axes: &[Axis], limit: f32) -> (Vec<u32>, Vec<u32>) {
    let (mut within, mut beyond) = (Vec::new(), Vec::new());
    let mut entries = [0.0, 0.0];
    for &member in boxes {
        let copies = space.copies_in(member, axes);
        entries[usize::from(copies > limit)] += f64::from(copies);
        if copies > limit { beyond.push(member) } else { within.push(member) }
    }
    if entries[1] <= entries[0] / 4.0 { (boxes.to_vec(), Vec::new()) } else { (within, beyond) }
}

/// The finest axes for bitmaps of boxes of this shape, at so many bytes for each.
fn bitmap_axes(space: &Space<'_>, shape: Shape, bytes_per_box: f64) -> Vec<Axis> {
    let mut axes: Vec<Axis> = space.each(space.single(shape)).map(|at| space.axis(at, 0)).collect();
    while axes.iter().map(|axis| f64::from(axis.size) / 8.0).sum::<f64>() + 4.0 > bytes_per_box {
        let largest = axes.iter_mut().filter(|axis| axis.size > 2).max_by_key(|axis| axis.size);
        let Some(largest) = largest else { return Vec::new() };
        *largest = space.axis(largest.dimension, largest.shift + 1);
    }
    axes
}

/// The choice of one partition, for the boxes that are still to be placed.
struct Round<'r> {
    space: &'r Space<'r>,
    sample: Sample<'r>,
    /// All of those boxes, without a grid.
    whole: Tally,
    /// How many of them hold an average event.
    matches: f64,
    bytes_per_box: f64,
    /// Who meets whom in the dimensions that blocks can test.
    inside: Meetings,
    /// The axes that bitmaps in a grid may have, and who meets whom along them all.
    on_offer: (Vec<Axis>, Meetings),
}

/// A grid, the most bins that a box in it may touch, and its cost per box.
struct Candidate {
    design: Design,
    limit: f32,
    score: f64,
}

impl<'r> Round<'r> {
    fn new(space: &'r Space<'r>, mut sample: Sample<'r>, boxes: &[u32], budget: f64) -> Self {
        let (count, shape) = (boxes.len() as f64, space.boxes.shape_of(boxes));
        let finest = |set| space.each(set).map(|at| space.axis(at, 0));
        let matches = sample.load(finest(shape.bounded));
        let inside = sample.meetings(finest(space.single(shape)));
        let needs_check = |member: &&u32| !space.boxes.shapes[**member as usize].is_plain();
        let to_check = sample.weight * sample.members.iter().filter(needs_check).count() as f64;
        let (entries, load, passed) = (count, count, count);
        let whole = Tally {
            boxes: count,
            to_check,
            entries,
            load,
            inside: sample.loads(&inside).sum(),
            passed,
            shape,
        };
        let bytes_per_box = (budget / count).max(LEAST_BYTES_PER_BOX);
        let axes = bitmap_axes(space, shape, GRID_BITMAP_SHARE * bytes_per_box);
        let on_offer = (axes.clone(), sample.meetings(axes));
        Round { space, sample, whole, matches, bytes_per_box, inside, on_offer }
    }

    /// The better of scanning every box and intersecting bitmaps.
    fn without_grid(&mut self) -> Design {
        let (space, boxes) = (self.space, self.whole.boxes);
        let padding = (boxes / 64.0).ceil() * 64.0 / boxes;
        let axes = bitmap_axes(space, self.whole.shape, self.bytes_per_box / padding);
        let passed = self.sample.load(axes.iter().copied());
        cost::of_grid(space, &[], &axes, Tally { passed, ..self.whole }, |nanos, _| nanos)
    }

    /// A tree of all the boxes, if one fits the budget.
    fn tree(&self, boxes: &[u32]) -> Option<Design> {
        let (space, whole) = (self.space, self.whole);
        let dimensions = space.single(whole.shape);
        let bound_bytes = space.each(dimensions).map(|at| space.bound_bytes(at, LEAF_BOXES as u32));
        // Leaves are about two thirds full.
        let entry_bytes = 1.5 * f64::from(8 + bound_bytes.sum::<u32>());
        let budget = self.bytes_per_box * whole.boxes;
        let tree = Tree::new(space, boxes, dimensions, budget / entry_bytes);
        cost::of_tree(space, tree, whole).filter(|design| design.bytes <= budget)
    }

    /// Improves one axis at a time, starting from no axes and from all of them. The second start
    /// finds grids that only pay once they decide everything.
    fn best_grid(&mut self) -> Option<(Design, f32)> {
        let space = self.space;
        let finest = space.each(self.whole.shape.bounded).map(|at| space.axis(at, 0)).collect();
        let grids = [Vec::new(), finest].map(|start| self.descend(start));
        let best = grids.into_iter().flatten().min_by(|a, b| a.score.total_cmp(&b.score))?;
        (!best.design.axes.is_empty()).then_some((best.design, best.limit))
    }

    fn descend(&mut self, mut axes: Vec<Axis>) -> Option<Candidate> {
        let space = self.space;
        let meetings = self.sample.meetings(axes.iter().copied());
        let mut best = self.assess(&axes, &meetings)?;
        let dimensions = space.each(self.whole.shape.bounded);
        // Stop once every dimension has been looked at since the last improvement.
        let (count, mut unchanged) = (dimensions.clone().count(), 0);
        for dimension in dimensions.cycle().take(MOST_PASSES * count) {
            if unchanged == count {
                break;
            }
            unchanged += 1;
            axes.retain(|&axis| space.origin(axis) != dimension);
            let others = self.sample.meetings(axes.iter().copied());
            for axis in [None].into_iter().chain(space.axes(dimension).map(Some)) {
                let (mut grid, mut meetings) = (axes.clone(), others.clone());
                grid.extend(axis);
                grid.sort_by_key(|axis| axis.dimension);
                axis.inspect(|&axis| self.sample.narrow(&mut meetings, axis));
                if let Some(better) = self.assess(&grid, &meetings).filter(|c| c.score < best.score)
                {
                    (best, unchanged) = (better, 1);
                }
            }
            axes.clone_from(&best.design.axes);
        }
        Some(best)
    }

    /// The best use of a grid, over every limit on the bins per box.
    fn assess(&self, axes: &[Axis], meetings: &Meetings) -> Option<Candidate> {
        let (space, sample, exact) = (self.space, &self.sample, exact(axes));
        let mut classes = [Tally::default(); COPY_LIMITS];
        let loads: Vec<f64> = sample.loads(meetings).collect();
        let may_have_bitmaps = loads.iter().sum::<f64>() >= cost::LEAST_BITMAP_BIN;
        let mut passed = may_have_bitmaps.then(|| sample.loads_in_both(meetings, &self.on_offer.1));
        for ((&member, &copies), load) in sample.members.iter().zip(&meetings.copies).zip(loads) {
            let passed = passed.as_mut().and_then(Iterator::next).unwrap_or(load);
            let class =
                (copies as u32).saturating_sub(1).checked_ilog2().map_or(0, |bit| bit / 2 + 1);
            if let Some(tally) = classes.get_mut(class as usize) {
                let shape = space.boxes.shapes[member as usize];
                tally.boxes += sample.weight;
                tally.to_check += if shape.needs_check(exact) { sample.weight } else { 0.0 };
                tally.entries += sample.weight * f64::from(copies);
                tally.load += load;
                tally.passed += passed;
                tally.shape = tally.shape | shape;
            }
        }

        // A grid may also narrow by a dimension that blocks cannot test.
        let inside = match axes.iter().any(|axis| space.is_multiple(axis.dimension)) {
            true => sample.loads_in_both(meetings, &self.inside).sum(),
            false => self.whole.inside,
        };
        let (mut best, mut tally): (Option<Candidate>, _) = (None, Tally::default());
        for (class, more) in (0..).zip(classes).filter(|(_, more)| more.boxes > 0.0) {
            tally.boxes += more.boxes;
            tally.to_check += more.to_check;
            tally.entries += more.entries;
            tally.load += more.load;
            tally.passed += more.passed;
            tally.shape = tally.shape | more.shape;
            let share = tally.boxes / self.whole.boxes;
            tally.inside = (inside * share).min(tally.load);
            let allowance = self.bytes_per_box * tally.boxes;
            // The rest would take as much per box, and at least most of another partition.
            let partitions = 1.0 / share + if share < 0.9999 { 0.7 } else { 0.0 };
            // Memory is worth a little, so that no axis takes it all before the next is tried.
            let score = |nanos: f64, bytes: f64| match axes.is_empty() || bytes <= allowance {
                true => nanos * (1.0 + 0.5 * bytes / allowance) * partitions,
                false => f64::INFINITY,
            };
            let design = cost::of_grid(space, axes, &self.on_offer.0, tally, score);
            let score = score(design.nanos, design.bytes);
            if score < best.as_ref().map_or(f64::INFINITY, |best| best.score) {
                best = Some(Candidate { design, limit: 4f32.powi(class), score });
            }
        }
        best.filter(|_| space.is_grid(axes))
    }
}
