//! Measures how many boxes an event would meet in a grid, without building the grid.
//!
//! Nothing is known about real events, so they are taken to fall where the rows are: each sample
//! event is a point in a random box and, where that has a wildcard, in another. Sampled events and
//! boxes are then compared pair by pair, as a bit matrix, so correlated columns mislead nobody.
//!
//! An event that matches half the table is slow under any index, and real ones seldom do. Such
//! events count for less, or they would hide what an index gains on all the others.

use fastrand::Rng;
use hashbrown::HashMap;
use rowmatch_ir::plan::Axis;

use super::codes::{CodeSets, Span, runs, union};
use super::space::Space;

/// Events with up to about this many matches all count alike.
fn few_matches(boxes: usize) -> f64 {
    (boxes as f64).sqrt().max(32.0) / 2.0
}

/// How many boxes are asked for a code, in a dimension that an event's own box leaves open.
const LENDERS: usize = 8;

/// Enough pairs to see one box among all of them about sixteen times.
fn sample_size(boxes: usize) -> usize {
    (4 * boxes.isqrt()).clamp(64, 4096)
}

/// Sample events.
pub struct Events {
    words: usize,
    ladders: Vec<Ladder>,
}

/// The events in the order of one dimension.
struct Ladder {
    codes: Vec<u32>,
    /// For each position, the bitmap of the events before it.
    before: Vec<u64>,
}

impl Events {
    pub fn new(space: &Space<'_>, rng: &mut Rng) -> Events {
        let all: Vec<u32> = (0..space.boxes.len() as u32).collect();
        let count = sample_size(all.len()).next_multiple_of(64);
        let mut point = |_| {
            let home = rng.u32(..all.len() as u32);
            let code = |dimension| {
                let others = std::iter::repeat_with(|| rng.u32(..all.len() as u32)).take(LENDERS);
                let is_bounded =
                    |&at: &u32| space.boxes.shapes[at as usize].bounded >> dimension & 1 != 0;
                let lender = [home].into_iter().chain(others).find(is_bounded);
                let set = space.boxes.set(lender.unwrap_or(home), dimension);
                let span = set[rng.u32(..set.len() as u32) as usize];
                rng.u32(span.start..span.end)
            };
            (0..space.terms.len()).map(code).collect()
        };
        let points: Vec<Vec<u32>> = (0..count).map(&mut point).collect();
        let events = Events::at(&points.iter().collect::<Vec<_>>());

        let mut sample = Sample::new(space, &events, &all, rng);
        let inside = sample
            .meetings(space.each(space.boxes.shape_of(&all).bounded).map(|at| space.axis(at, 0)));
        // One meeting more or less is chance.
        let mut matches = vec![few_matches(all.len()).max(2.0 * sample.weight); count];
        for (at, &word) in inside.bitmaps.iter().enumerate().filter(|(_, word)| **word != 0) {
            let bits = (0..64).filter(|bit| word >> bit & 1 != 0);
            bits.for_each(|bit| matches[at % events.words * 64 + bit] += sample.weight);
        }
        let total: f64 = matches.iter().map(|matches| 1.0 / matches).sum();
        let (mut chosen, mut due) = (Vec::new(), 0.5);
        for (point, matches) in points.iter().zip(matches) {
            due += count as f64 / matches / total;
            chosen.resize((due as usize).min(count), point);
        }
        Events::at(&chosen)
    }

    /// The events at `points`, of which there is a multiple of 64.
    fn at(points: &[&Vec<u32>]) -> Events {
        let words = points.len() / 64;
        let ladder = |dimension: usize| {
            let mut order: Vec<(u32, usize)> =
                points.iter().map(|point| point[dimension]).zip(0..).collect();
            order.sort_unstable();
            let mut before = vec![0; words];
            for (position, (_, event)) in order.iter().enumerate() {
                before.extend_from_within(position * words..);
                before[(position + 1) * words + event / 64] |= 1 << (event % 64);
            }
            Ladder { codes: order.iter().map(|&(code, _)| code).collect(), before }
        };
        Events { words, ladders: (0..points[0].len()).map(ladder).collect() }
    }
}

/// Some of the boxes that are still to be placed.
pub struct Sample<'s> {
    space: &'s Space<'s>,
    events: &'s Events,
    pub members: Vec<u32>,
    /// How many boxes each member stands for.
    pub weight: f64,
    reaches: HashMap<(usize, u32), Reach>,
}

/// What the members cover along one axis.
struct Reach {
    /// The events, as spans of their ladder.
    events: CodeSets,
    copies: Vec<f32>,
}

/// Which events share a bin of some grid with each member.
#[derive(Clone)]
pub struct Meetings {
    bitmaps: Vec<u64>,
    /// How many bins each member is entered in.
    pub copies: Vec<f32>,
}

impl<'s> Sample<'s> {
    pub fn new(space: &'s Space<'s>, events: &'s Events, boxes: &[u32], rng: &mut Rng) -> Self {
        let size = sample_size(space.boxes.len()).min(boxes.len());
        // One from each stretch, since tables are often sorted.
        let edge = |stretch: usize| (stretch * boxes.len() / size) as u32;
        let pick = |stretch| boxes[rng.u32(edge(stretch)..edge(stretch + 1)) as usize];
        let members = (0..size).map(pick).collect();
        let weight = boxes.len() as f64 / size as f64;
        Sample { space, events, members, weight, reaches: HashMap::new() }
    }

    /// The meetings in a grid.
    pub fn meetings(&mut self, axes: impl IntoIterator<Item = Axis>) -> Meetings {
        let members = self.members.len();
        let bitmaps = vec![u64::MAX; members * self.events.words];
        let mut meetings = Meetings { bitmaps, copies: vec![1.0; members] };
        axes.into_iter().for_each(|axis| self.narrow(&mut meetings, axis));
        meetings
    }

    /// Adds an axis to the grid of `meetings`.
    pub fn narrow(&mut self, meetings: &mut Meetings, axis: Axis) {
        let (words, ladder) = (self.events.words, &self.events.ladders[axis.dimension]);
        let reach = self.reaches.entry((axis.dimension, axis.shift));
        let reach = reach.or_insert_with(|| Reach::new(self.space, ladder, &self.members, axis));
        let before = |position: u32| &ladder.before[position as usize * words..][..words];
        let mut reached = vec![0; words];
        for (member, bitmap) in meetings.bitmaps.chunks_exact_mut(words).enumerate() {
            meetings.copies[member] *= reach.copies[member];
            reached.fill(0);
            for span in reach.events.get(member) {
                let between = before(span.start).iter().zip(before(span.end));
                reached.iter_mut().zip(between).for_each(|(word, (a, b))| *word |= a ^ b);
            }
            bitmap.iter_mut().zip(&reached).for_each(|(word, reached)| *word &= reached);
        }
    }

    /// For each member, how many of the boxes that it stands for one event meets on average.
    pub fn loads<'m>(&self, meetings: &'m Meetings) -> impl Iterator<Item = f64> + use<'m> {
        self.loads_in_both(meetings, meetings)
    }

    /// The same for the meetings that two grids have in common.
    pub fn loads_in_both<'m>(
        &self,
        a: &'m Meetings,
        b: &'m Meetings,
    ) -> impl Iterator<Item = f64> + use<'m> {
        let per_meeting = self.weight / (self.events.words * 64) as f64;
        let count = |(a, b): (&[u64], &[u64])| {
            a.iter().zip(b).map(|(a, b)| (a & b).count_ones()).sum::<u32>()
        };
        let [a, b] = [a, b].map(|meetings| meetings.bitmaps.chunks_exact(self.events.words));
        a.zip(b).map(move |pair| f64::from(count(pair)) * per_meeting)
    }

    /// How many boxes share a bin of a grid with one event, on average.
    pub fn load(&mut self, axes: impl IntoIterator<Item = Axis>) -> f64 {
        let meetings = self.meetings(axes);
        self.loads(&meetings).sum()
    }
}

impl Reach {
    fn new(space: &Space<'_>, ladder: &Ladder, members: &[u32], axis: Axis) -> Reach {
        let position =
            |run: u32| ladder.codes.partition_point(|code| code >> axis.shift < run) as u32;
        let mut events = CodeSets::default();
        for &member in members {
            let runs = runs(space.boxes.set(member, axis.dimension), axis.shift);
            events.push(&union(
                runs.map(|run| Span { start: position(run.start), end: position(run.end) }),
            ));
        }
        Reach { events, copies: members.iter().map(|&member| space.copies(member, axis)).collect() }
    }
}
