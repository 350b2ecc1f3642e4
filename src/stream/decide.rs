//! Deciding on the events of a block.

use std::fmt::Display;
use std::ops::Range;
use std::sync::Arc;

use bumpalo::Bump;
use chrono::{DateTime, Utc};
use rowmatch_ir::batch::Batch;
use rowmatch_ir::graph::{Answer, Results};

use super::columns::Shapes;
use super::path::Line;
use crate::formats::events::Block;
use crate::matcher::{Decisions, Matcher, Ports, Scratch};

/// About how many results are held at once. Events that have many are taken a few at a time.
const HELD: usize = 1 << 14;

/// The most ports of a filter for which a bitmap each is quicker than a list for each event.
const FEW_PORTS: usize = 16;

/// What became of one event.
#[derive(Clone, Copy)]
pub struct Outcome<'a> {
    /// Its position in the block.
    pub event: usize,
    /// Its answer, or where it is and why it failed.
    pub answer: Result<Answer<'a>, &'a str>,
}

impl<'a> Outcome<'a> {
    /// The rows that it matched, or the ports or outputs that it reached.
    #[inline]
    pub fn matched(&self) -> &'a [u32] {
        self.answer.map_or(&[], |answer| answer.rows)
    }

    #[inline]
    pub fn is_match(&self) -> bool {
        !self.matched().is_empty()
    }

    /// A line for each of its results.
    #[inline]
    pub fn results(
        &self,
        results: &'a Results,
    ) -> impl ExactSizeIterator<Item = Line<'a>> + use<'a> {
        self.with_rows(results.rows(self.matched()), results.width)
    }

    /// Its lines of flat output, each with its shape. Without a result it has one, with no row.
    #[inline]
    pub fn lines(
        &self,
        results: &'a Results,
        shapes: Shapes,
    ) -> impl Iterator<Item = (Line<'a>, usize)> + use<'a> {
        let rows = results.rows(self.matched());
        let lines = self.with_rows(if rows.is_empty() { &[0] } else { rows }, results.width);
        lines.filter_map(move |line| Some((line, shapes.of(line.row)?)))
    }

    #[inline]
    fn with_rows(
        &self,
        rows: &'a [u32],
        width: usize,
    ) -> impl ExactSizeIterator<Item = Line<'a>> + use<'a> {
        let (event, values) = (self.event, self.answer.map_or(&[][..], |answer| answer.values));
        rows.iter().enumerate().map(move |(at, &row)| Line {
            event,
            row,
            values: values.get(at * width..).unwrap_or_default(),
        })
    }
}

/// One thread's working memory, which suits any version of the rules.
pub struct Decider {
    scratch: Scratch,
    decisions: Decisions,
    /// What one step needs for as long as its outcomes.
    arena: Bump,
    /// How many events to take next.
    step: usize,
}

impl Decider {
    pub fn new(matcher: Arc<Matcher>, as_of: Option<DateTime<Utc>>) -> Decider {
        let mut scratch = Scratch::default();
        scratch.set_as_of(as_of);
        Decider { scratch, decisions: Decisions::new(matcher), arena: Bump::new(), step: 1 }
    }

    /// Hands the outcome of every event of a block to `each`, in order.
    pub fn decide<E>(
        &mut self,
        matcher: &Arc<Matcher>,
        block: &Block<'_>,
        mut each: impl FnMut(&[Outcome<'_>]) -> Result<(), E>,
    ) -> Result<(), E> {
        // A result with many computed values counts as several.
        let weight = 1 + matcher.graph().results.width / 8;
        let mut start = 0;
        while start < block.len {
            let events = start..block.len.min(start + self.step);
            let held = self.step(matcher, block, events.clone(), &mut each)? * weight;
            self.step = (HELD * events.len() / held.max(1)).clamp(1, (self.step * 4).min(HELD));
            start = events.end;
        }
        Ok(())
    }

    /// Decides on some events, and says how many rows they matched.
    fn step<E>(
        &mut self,
        matcher: &Arc<Matcher>,
        block: &Block<'_>,
        events: Range<usize>,
        each: &mut impl FnMut(&[Outcome<'_>]) -> Result<(), E>,
    ) -> Result<usize, E> {
        let Decider { scratch, decisions, arena, .. } = self;
        let mut fit: Vec<usize> = events.clone().collect();
        if !block.failures.is_empty() {
            fit.retain(|at| !block.failures.contains_key(at));
        }
        arena.reset();
        let columns = block.columns.iter().map(|column| match fit.len() == events.len() {
            true => column.slice(events.clone()),
            false => (&*arena.alloc_slice_fill_iter(fit.iter().map(|&at| column.get(at)))).into(),
        });
        let batch = Batch::new(fit.len(), columns.collect());
        let batch = batch.expect("the columns of a block have one length");
        let failed = |event, why: &dyn Display| {
            let why = block.arena.alloc_str(&format!("{}: {why}", block.place(event)));
            Outcome { event, answer: Err(why) }
        };
        let of_rows = |event, rows| Outcome { event, answer: Ok(Answer { rows, values: &[] }) };
        let mut outcomes = Vec::with_capacity(events.len());
        let port_count = matcher.graph().only_table().map_or(0, |table| table.ports().len());
        if (1..=FEW_PORTS).contains(&port_count) {
            let ports = matcher.route(&batch, scratch);
            let taken = port_of_each(ports, port_count as u32, fit.len(), arena).iter().zip(&fit);
            outcomes.extend(taken.map(|(port, &event)| {
                of_rows(event, &std::slice::from_ref(port)[..usize::from(*port != 0)])
            }));
            for (at, error) in ports.errors() {
                outcomes[*at] = failed(fit[*at], error);
            }
        } else if matcher.graph().results.width == 0 {
            // Nothing is computed, so the rows are read where the matcher has left them.
            let found = matcher.find_batch(&batch, scratch).iter().zip(&fit);
            outcomes.extend(found.map(|(rows, &event)| match rows {
                Ok(rows) => of_rows(event, rows),
                Err(error) => failed(event, error),
            }));
        } else {
            decisions.clear_for(matcher);
            decisions.decide_batch(&batch, scratch);
            outcomes.extend(decisions.iter().zip(&fit).map(|(decision, &event)| match decision {
                Ok(decision) => Outcome { event, answer: Ok(decision.answer) },
                Err(error) => failed(event, error),
            }));
        }
        if fit.len() < events.len() {
            outcomes.extend(block.failures.range(events).map(|(&event, why)| failed(event, why)));
            outcomes.sort_by_key(|outcome| outcome.event);
        }
        each(&outcomes).map(|()| outcomes.iter().map(|outcome| outcome.matched().len()).sum())
    }
}

/// The one port among `count` by which each event leaves, or 0.
fn port_of_each<'a>(ports: &Ports, count: u32, events: usize, arena: &'a Bump) -> &'a [u32] {
    let numbers = arena.alloc_slice_fill_copy(events.next_multiple_of(32), 0);
    for port in 1..=count {
        let halves = ports.bitmap(port).iter().flat_map(|&word| [word as u32, (word >> 32) as u32]);
        for (numbers, bits) in numbers.as_chunks_mut::<32>().0.iter_mut().zip(halves) {
            for (at, number) in numbers.iter_mut().enumerate() {
                *number |= if bits & 1 << at != 0 { port } else { 0 };
            }
        }
    }
    &numbers[..events]
}
