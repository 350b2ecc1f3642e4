//! Runs events through two models, and counts those that change.

use std::cmp::Reverse;
use std::fmt;

use chrono::Utc;
use hashbrown::HashMap;
use rowmatch_ir::{Moment, Value};
use serde::Serialize;

use crate::analyze::finding::Outcome;
use crate::analyze::results::Layout;
use crate::analyze::subject::Subject;
use crate::formats::text::printable;
use crate::{Decision, EventError, FaultKind, Matcher, Model, Scratch};

/// The most kinds of change that are told apart, and that a short report shows.
const MOST_SHIFTS: usize = 10_000;
const MOST_SHOWN: usize = 10;

/// What is equal for equal results. All failures are alike, and have none.
type Key = Option<Vec<u8>>;

/// An old and a new model, ready to run.
pub struct Pair([Runner; 2]);

struct Runner {
    matcher: Matcher,
    layout: Layout,
    scratch: Scratch,
}

impl Pair {
    pub fn new(subjects: &[Subject<'_>]) -> Pair {
        let (mut layouts, now) = (Layout::of(subjects).into_iter(), Moment::from(Utc::now()));
        Pair([0, 1].map(|side| {
            let (subject, mut scratch) = (&subjects[side], Scratch::default());
            // Tables that follow one another never apply together, so each is run in its own time.
            let period = subject.model.rule_table().map(|table| table.period()).unwrap_or_default();
            let last = period.expires.and_then(|end| Moment::from_nanos(end.total_nanos() - 1));
            let time = now.max(period.effective.unwrap_or(now));
            scratch.set_as_of(time.min(last.unwrap_or(time)).to_utc());
            let matcher = subject.matcher(|engine| subject.model.compile_with(engine));
            Runner { matcher, layout: layouts.next().expect("there is a layout each"), scratch }
        }))
    }

    pub fn keys(&mut self, event: &str) -> [Key; 2] {
        self.0
            .each_mut()
            .map(|it| Some(it.layout.key(it.matcher.decide_json(event, &mut it.scratch).ok()?)))
    }

    pub fn differ(&mut self, event: &str) -> bool {
        let [old, new] = self.keys(event);
        old != new
    }

    /// Whether one model fails `event` in a calculation, for another reason than a null.
    pub fn fails_to_calculate(&mut self, side: usize, event: &str) -> bool {
        let Runner { matcher, scratch, .. } = &mut self.0[side];
        let fault = match matcher.decide_json(event, scratch) {
            Err(EventError::Row { fault, .. } | EventError::Predicate { fault, .. }) => fault,
            Err(EventError::Cell(cell)) => cell.fault,
            _ => return false,
        };
        fault.kind() != FaultKind::Null
    }

    pub fn outcomes(&mut self, event: &str) -> [Outcome; 2] {
        self.0
            .each_mut()
            .map(|it| outcome(&it.layout, it.matcher.decide_json(event, &mut it.scratch)))
    }
}

fn outcome(layout: &Layout, decided: Result<Decision<'_>, EventError>) -> Outcome {
    match decided {
        Ok(decision) => Outcome::Results(layout.records(decision)),
        Err(error) => Outcome::Failed(error.to_string()),
    }
}

/// Counts the real events whose results a change of model changes.
pub struct Replay {
    pair: Pair,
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
    pub before: Outcome,
    /// What the new model gives.
    pub after: Outcome,
}

impl Replay {
    /// Compiles both models.
    pub fn new(old: &Model, new: &Model) -> Replay {
        let pair = Pair::new(&[old, new].map(Subject::new));
        Replay { pair, tally: Tally::default(), positions: HashMap::new() }
    }

    /// Adds an event in JSON, and gives whether it changes.
    pub fn add_json(&mut self, event: &str) -> bool {
        let (keys, number) = (self.pair.keys(event), self.tally.events + 1);
        self.count(keys, |pair| (format!("event {number}"), pair.outcomes(event)))
    }

    /// Adds an event as the values of each model's input, or why it has none, and gives whether
    /// it changes. `place` says where it is.
    pub fn add(
        &mut self,
        event: [Result<&[Value<'_>], &str>; 2],
        place: impl FnOnce() -> String,
    ) -> bool {
        fn decide<'a>(
            (matcher, scratch): (&'a Matcher, &'a mut Scratch),
            values: Result<&'a [Value<'a>], &str>,
        ) -> Result<Decision<'a>, EventError> {
            matcher.decide(values.map_err(|why| EventError::Input(why.into()))?, scratch)
        }

        let keys = [0, 1].map(|side| {
            let Runner { matcher, layout, scratch } = &mut self.pair.0[side];
            Some(layout.key(decide((matcher, scratch), event[side]).ok()?))
        });
        self.count(keys, |pair| {
            let outcomes = [0, 1].map(|side| {
                let Runner { matcher, layout, scratch } = &mut pair.0[side];
                outcome(layout, decide((matcher, scratch), event[side]))
            });
            (place(), outcomes)
        })
    }

    fn count(
        &mut self,
        keys: [Key; 2],
        describe: impl FnOnce(&mut Pair) -> (String, [Outcome; 2]),
    ) -> bool {
        let Replay { pair, tally, positions } = self;
        tally.events += 1;
        tally.failed += u64::from(keys == [None, None]);
        if keys[0] == keys[1] {
            return false;
        }
        tally.changed += 1;
        if let Some(&position) = positions.get(&keys) {
            tally.shifts[position].events += 1;
        } else if positions.len() < MOST_SHIFTS {
            positions.insert(keys, tally.shifts.len());
            let (first, [before, after]) = describe(pair);
            tally.shifts.push(Shift { events: 1, first, before, after });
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
        let Tally { events, changed, failed, shifts } = self;
        write!(f, "Events that change: {changed} of {events}")?;
        if *changed > 0 {
            write!(f, " ({:.2}%)", 100.0 * *changed as f64 / *events as f64)?;
        }
        if *failed > 0 {
            write!(f, "; {failed} more fail in both models")?;
        }
        writeln!(f)?;
        let (most, width) =
            (if f.alternate() { usize::MAX } else { MOST_SHOWN }, changed.to_string().len());
        for Shift { events, first, before, after } in shifts.iter().take(most) {
            let change = printable(format!("{before}  ->  {after}").chars());
            writeln!(f, "  {events:>width$}  {change}  (first at {first})")?;
        }
        match shifts.len().saturating_sub(most) {
            0 => Ok(()),
            more => writeln!(f, "  ... and {more} more kinds of change; `--all` lists them"),
        }
    }
}
