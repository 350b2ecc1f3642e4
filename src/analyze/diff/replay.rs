//! Counts the real events that change.

use std::cmp::Reverse;
use std::fmt;

use chrono::{DateTime, Utc};
use hashbrown::HashMap;
use rowmatch_ir::Value;
use serde::Serialize;

use super::pair::{Event, Key, ModelPair};
use crate::analyze::finding::Response;
use crate::formats::text::printable;
use crate::model::Model;

/// The most kinds of change that are told apart, and that a short report shows.
const MOST_SHIFTS: usize = 10_000;
const MOST_SHOWN: usize = 10;

/// Counts the real events whose results a change of model changes.
pub struct Replay {
    pair: ModelPair,
    tally: Tally,
    /// The position of each shift in the tally.
    positions: HashMap<[Key; 2], usize>,
}

/// How many events change, and how. `{:#}` lists every shift.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Tally {
    /// How many events there were.
    pub events: u64,
    /// How many of them have other results.
    pub changed: u64,
    /// How many of them fail in both models.
    pub failed: u64,
    /// Where the first of those is, and why it fails in the new model.
    pub first_failure: Option<String>,
    /// The commonest changes first. Past 10,000 different ones, further ones are only counted.
    pub shifts: Vec<Shift>,
}

/// Events that change in the same way.
#[derive(Clone, Debug, Serialize)]
pub struct Shift {
    /// How many there are.
    pub events: u64,
    /// Where the first is, such as `line 17`.
    pub first: String,
    /// What the old model gives.
    pub before: Response,
    /// What the new model gives.
    pub after: Response,
}

impl Replay {
    /// Compiles both models. A flow with several inputs fails every event, unless one is
    /// [chosen](Model::on_input).
    pub fn new(old: &Model, new: &Model) -> Replay {
        let pair = ModelPair::of_models([old, new]);
        Replay { pair, tally: Tally::default(), positions: HashMap::new() }
    }

    /// Fixes the time that the old and the new rules see as now. `None` is the present.
    pub fn set_as_of(&mut self, times: [Option<DateTime<Utc>>; 2]) {
        self.pair.set_as_of(times);
    }

    /// Adds an event in JSON, and gives whether it changes.
    pub fn add_json(&mut self, event: &str) -> bool {
        let number = self.tally.events + 1;
        self.count(Event::Json(event), || format!("event {number}"))
    }

    /// Adds an event as the values of each model's input, or why it has none, and gives whether
    /// it changes. `place` says where it is.
    pub fn add(
        &mut self,
        event: [Result<&[Value<'_>], &str>; 2],
        place: impl FnOnce() -> String,
    ) -> bool {
        self.count(Event::Read(event), place)
    }

    fn count(&mut self, event: Event<'_>, place: impl FnOnce() -> String) -> bool {
        let Replay { pair, tally, positions } = self;
        let keys = pair.keys(event);
        tally.events += 1;
        tally.failed += u64::from(keys == [None, None]);
        if keys[0] == keys[1] {
            if keys[0].is_none()
                && tally.first_failure.is_none()
                && let [_, Response::Failed(why)] = pair.responses(event)
            {
                tally.first_failure = Some(format!("{}: {why}", place()));
            }
            return false;
        }
        tally.changed += 1;
        if let Some(&position) = positions.get(&keys) {
            tally.shifts[position].events += 1;
        } else if positions.len() < MOST_SHIFTS {
            positions.insert(keys, tally.shifts.len());
            let [before, after] = pair.responses(event);
            tally.shifts.push(Shift { events: 1, first: place(), before, after });
        }
        true
    }

    /// The count of all that was added.
    pub fn finish(mut self) -> Tally {
        self.tally.shifts.sort_by_key(|shift| Reverse(shift.events));
        self.tally
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Tally { events, changed, failed, first_failure, shifts } = self;
        write!(f, "Events that change: {changed} of {events}")?;
        if *changed > 0 {
            write!(f, " ({:.2}%)", 100.0 * *changed as f64 / *events as f64)?;
        }
        if let Some(failure) = first_failure {
            let failure = printable(failure.chars());
            write!(f, "; {failed} more fail in both models, first at {failure}")?;
        }
        writeln!(f)?;
        let (most, width) =
            (if f.alternate() { usize::MAX } else { MOST_SHOWN }, changed.to_string().len());
        for Shift { events, first, before, after } in shifts.iter().take(most) {
            let change = printable(format!("{before}  ->  {after}").chars());
            writeln!(f, "  {events:>width$}  {change}  (first at {first})")?;
        }
        if let more @ 1.. = shifts.len().saturating_sub(most) {
            writeln!(f, "  ... and {more} more kinds of change; `--all` lists them")?;
        }
        match changed.saturating_sub(shifts.iter().map(|shift| shift.events).sum()) {
            0 => Ok(()),
            rest => writeln!(f, "  {rest:>width$}  change in further ways, too many to list"),
        }
    }
}
