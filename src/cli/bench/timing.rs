//! The ways to call a matcher, each timed on one thread.

use std::hint::black_box;
use std::sync::Arc;
use std::time::{Duration, Instant};

use chrono::{DateTime, Utc};
use rowmatch_ir::batch::Batch;

use super::sample::{Columns, Sample};
use crate::join::{ArrowJoin, JoinOptions};
use crate::matcher::{Matcher, Scratch};

/// How long an engine may take over one pass, or over being compared with another.
pub const PATIENCE: Duration = Duration::from_secs(1);
/// An engine is timed again and again for this long, and its best pass counts.
const REPETITION: Duration = Duration::from_millis(300);

/// Gives nanoseconds per event of a sample.
pub struct Timer<'s> {
    sample: &'s Sample,
    scratch: Scratch,
    as_of: Option<DateTime<Utc>>,
}

pub fn scratch(as_of: Option<DateTime<Utc>>) -> Scratch {
    let mut scratch = Scratch::default();
    scratch.set_as_of(as_of);
    scratch
}

impl<'s> Timer<'s> {
    pub fn new(sample: &'s Sample, as_of: Option<DateTime<Utc>>) -> Timer<'s> {
        Timer { sample, scratch: scratch(as_of), as_of }
    }

    /// A call for each event. For one table it ends at the rows, and otherwise at the results.
    pub fn each(&mut self, matcher: &Matcher) -> f64 {
        let Timer { sample, scratch, .. } = self;
        let events = sample.events();
        match matcher.graph().only_table() {
            Some(_) => best_of_each(events, |it| _ = black_box(matcher.find(it, scratch).ok())),
            None => best_of_each(events, |it| _ = black_box(matcher.decide(it, scratch).ok())),
        }
    }

    /// The same with a call for each batch. For a filter it ends at a bitmap per port.
    pub fn batches(&mut self, matcher: &Matcher, columns: &[Columns<'_>]) -> f64 {
        let batches: Vec<Batch<'_>> = columns.iter().map(Columns::batch).collect();
        let (scratch, ports) =
            (&mut self.scratch, matcher.graph().only_table().map(|it| it.ports()));
        best(|| {
            for batch in &batches {
                match ports {
                    Some([]) => _ = black_box(matcher.find_batch(batch, scratch)),
                    Some(_) => _ = black_box(matcher.route(batch, scratch)),
                    None => matcher.decide_batch(batch, scratch, |_, it| _ = black_box(it.ok())),
                }
            }
            self.sample.len()
        })
    }

    /// A call for each event, and a read of every field of its results.
    pub fn answer(&mut self, matcher: &Matcher) -> f64 {
        best_of_each(self.sample.events(), |event| {
            if let Ok(decision) = matcher.decide(event, &mut self.scratch) {
                for record in decision.records() {
                    record.values().for_each(|value| _ = black_box(value));
                }
                if let Some(trail) = decision.trail() {
                    trail.tables().for_each(|(_, ids)| ids.for_each(|id| _ = black_box(id)));
                }
            }
        })
    }

    /// From the JSON text of each event to that of its results.
    pub fn json(&mut self, matcher: &Matcher) -> f64 {
        let (events, mut out) = (self.sample.json(matcher.input()), Vec::new());
        best_of_each(events.iter(), |event| {
            if let Ok(decision) = matcher.decide_json(event, &mut self.scratch) {
                out.clear();
                decision.write_json(&mut out);
                decision.trail().inspect(|trail| trail.write_json(&mut out));
                black_box(&out);
            }
        })
    }

    /// From Arrow columns to those of all the results, if Arrow can hold the values of both.
    pub fn frame(&self, matcher: &Arc<Matcher>, columns: &[Columns<'_>]) -> Option<f64> {
        let frame = columns.iter().map(|it| it.record_batch(matcher.input()));
        let (frame, join) = (frame.collect::<Option<Vec<_>>>()?, ArrowJoin::new(matcher.clone()));
        let options = JoinOptions { as_of: self.as_of, ..JoinOptions::default() };
        let fields = Vec::from_iter(0..matcher.output().len());
        let pass = || black_box(join.run(&frame, options).ok()?.columns(&fields).ok());
        pass()?;
        Some(best(|| pass().map_or(0, |_| self.sample.len()).max(1)))
    }
}

/// The best pass of `call` over the events, or over those that its patience lasts for.
fn best_of_each<E>(
    events: impl ExactSizeIterator<Item = E> + Clone,
    mut call: impl FnMut(E),
) -> f64 {
    best(|| {
        let (start, mut done) = (Instant::now(), 0);
        while done < events.len() && start.elapsed() < PATIENCE {
            // The steps grow, so that a fast engine hardly ever reads the clock.
            let step = (done / 4 + 1).min(events.len() - done);
            events.clone().skip(done).take(step).for_each(&mut call);
            done += step;
        }
        done
    })
}

/// The nanoseconds per event of the best pass, where a pass says how many events it took.
fn best(mut pass: impl FnMut() -> usize) -> f64 {
    let (start, mut best) = (Instant::now(), f64::INFINITY);
    while start.elapsed() < REPETITION {
        // A few events are timed several times over, so that the clock's own cost does not show.
        let (events, time) = timed(|| {
            let first = pass();
            first
                + (1..1000 / first)
                    .take_while(|_| start.elapsed() < PATIENCE)
                    .map(|_| pass())
                    .sum::<usize>()
        });
        best = best.min(time.as_secs_f64() * 1e9 / events as f64);
    }
    rounded(best)
}

pub fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let start = Instant::now();
    (work(), start.elapsed())
}

pub fn rounded(figure: f64) -> f64 {
    (figure * 1e3).round() / 1e3
}
