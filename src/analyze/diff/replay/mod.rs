//! What a change does to real events: which of them change, by how much, and by which edit.

mod amount;
mod causes;
#[cfg(feature = "arrow")]
mod columns;
mod counter;
mod counts;
mod display;
#[cfg(feature = "cli")]
mod files;
mod hybrid;
#[cfg(feature = "cli")]
mod merge;
mod numbers;
mod segments;
mod tally;
mod version;

use std::cmp::Reverse;

use bumpalo::Bump;
use chrono::{DateTime, Utc};
use rowmatch_ir::Value;
use serde_json::value::RawValue;

pub use amount::Amount;
use causes::Causes;
use counter::{Counter, Memory, Tallier, Values};
use counts::Counts;
use hybrid::{NEW, OLD};
use segments::Segmenter;
pub use tally::{Cause, Move, Segment, Shift, Tally, Total};
use version::Version;

use crate::analyze::finding::Analysis;
use crate::formats::{Notation, json};
use crate::model::Model;

/// Runs real events through an old and a new model, and counts what changes.
///
/// ```
/// use rowmatch::Bundle;
/// use rowmatch::analyze::Replay;
///
/// let fee = |formula| Bundle::new("fee.toml", format!("input.kg = 'int'\nresult.fee = '{formula}'")).load();
/// let (old, new) = (fee("2 * kg")?, fee("max(5, 2 * kg)")?);
/// let mut replay = Replay::with_causes(&old, &new, &old.diff(&new));
/// replay.divide_by("kg")?;
/// for event in [r#"{"kg": 1}"#, r#"{"kg": 10}"#] {
///     replay.add_json(event);
/// }
/// let tally = replay.finish();
/// assert_eq!((tally.totals[0].up, tally.totals[0].change().to_string()), (1, "3".into()));
/// assert_eq!((&*tally.causes[0].edit, tally.segments.len()), ("result `fee`", 2));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Replay {
    setup: Setup,
    counts: Counts,
    /// One for each thread.
    memories: Vec<Memory>,
}

/// What stays the same for all events.
struct Setup {
    models: [Model; 2],
    /// Whether their events have the same fields.
    has_one_input: bool,
    versions: [Version; 2],
    /// The names of the numbers that the results of both have.
    numbers: Vec<String>,
    /// What divides the events. It has no segmenter if it is a column that no model reads.
    segments: Option<(String, Option<Segmenter>)>,
    causes: Option<Causes>,
    times: [Option<DateTime<Utc>>; 2],
}

impl Setup {
    fn new_memory(&self) -> Memory {
        let mut memory = Memory::default();
        let between = self.causes.as_ref().map_or(0, |causes| causes.between.len());
        memory.inner.between.resize_with(between, Default::default);
        memory.sides[OLD].set_as_of(self.times[OLD]);
        let inner = memory.inner.between.iter_mut().chain([&mut memory.inner.segments]);
        inner.chain([&mut memory.sides[NEW]]).for_each(|it| it.set_as_of(self.times[NEW]));
        memory
    }
}

impl Replay {
    /// Compiles both models. A flow with several inputs fails every event, unless one is
    /// [chosen](Model::on_input).
    pub fn new(old: &Model, new: &Model) -> Replay {
        Replay::of([old.clone(), new.clone()], None)
    }

    /// A replay that also finds the edit behind each change, among the `changes` that
    /// [`old.diff(new)`](Model::diff) gives.
    pub fn with_causes(old: &Model, new: &Model, changes: &Analysis) -> Replay {
        let changes = Some(changes).filter(|_| old.kind() == new.kind());
        Replay::of([old, new].map(|model| model.clone().with_trail()), changes)
    }

    fn of(models: [Model; 2], changes: Option<&Analysis>) -> Replay {
        let [old, new] =
            models.each_ref().map(|it| numbers::paths(&it.output()).into_iter().map(|it| it.0));
        let old = hashbrown::HashSet::<_>::from_iter(old);
        let numbers = Vec::from_iter(new.filter(|name| old.contains(name)));
        let setup = Setup {
            versions: models.each_ref().map(|model| Version::of_model(model, &numbers)),
            causes: changes.map(|changes| Causes::new(models.each_ref(), changes, &numbers)),
            has_one_input: models[OLD].input() == models[NEW].input(),
            segments: None,
            times: [None; 2],
            numbers,
            models,
        };
        let mut replay =
            Replay { counts: Counts::new(&setup.numbers), setup, memories: Vec::new() };
        replay.set_as_of([None; 2]);
        replay
    }

    /// Fixes the time that the old and the new rules see as now. `None` is the present.
    /// A model that does not apply then is run at the nearest time at which it does.
    pub fn set_as_of(&mut self, times: [Option<DateTime<Utc>>; 2]) {
        let (now, setup) = (Utc::now(), &mut self.setup);
        setup.times = [OLD, NEW]
            .map(|side| setup.models[side].nearest_time(times[side].unwrap_or(now)).to_utc());
        self.memories = vec![setup.new_memory()];
    }

    /// Also counts the events of each [segment](Tally::segments), by the value of an input, a
    /// result, or a table or value of a decision. `name` may lead into a record, as `area.Area` does.
    pub fn divide_by(&mut self, name: &str) -> Result<(), String> {
        let segmenter = Segmenter::new(&self.setup.models, name)?;
        self.setup.segments = Some((name.to_owned(), Some(segmenter)));
        Ok(())
    }

    /// The same by a member or column of the events that the models do not read.
    /// Events in JSON or Arrow have it, and [`add_in_segment`](Self::add_in_segment) is given it.
    pub fn divide_by_column(&mut self, name: &str) {
        self.setup.segments = Some((name.to_owned(), None));
    }

    /// The name of the column that divides the events, if no model reads it.
    fn dividing_column(&self) -> Option<&str> {
        self.setup.segments.as_ref().filter(|it| it.1.is_none()).map(|it| &*it.0)
    }

    fn counter(&mut self) -> Counter<'_> {
        let tallier = Tallier { setup: &self.setup, counts: &mut self.counts, earlier: None };
        Counter { memory: &mut self.memories[0], tallier }
    }

    /// Adds an event in JSON, and gives whether it changes.
    pub fn add_json(&mut self, event: &str) -> bool {
        let (arena, number, mut segment) = (Bump::new(), self.counts.tally.events + 1, "null");
        let read = self.setup.models.each_ref().map(|model| {
            let notation = Notation { timezone: model.timezone(), ..Notation::default() };
            json::event(event, model.input(), &notation, &arena).map_err(|why| why.to_string())
        });
        if let Some(name) = self.dividing_column() {
            let _ = json::members(event, |key, value| {
                segment = if key == name { value } else { segment };
                Ok(())
            });
        }
        let sides = read.each_ref().map(|it| it.as_deref().map_err(|why| &**why));
        self.add_in_segment(sides, segment, || format!("event {number}"))
    }

    /// Adds an event as the values of each model's input, or why it has none, and gives whether
    /// it changes. `place` says where it is.
    pub fn add(
        &mut self,
        event: [Result<&[Value<'_>], &str>; 2],
        place: impl FnOnce() -> String,
    ) -> bool {
        self.add_in_segment(event, "null", place)
    }

    /// [`add`](Self::add), with the JSON of its value in the [dividing column](Self::divide_by_column).
    pub fn add_in_segment(
        &mut self,
        sides: [Result<&[Value<'_>], &str>; 2],
        segment: &str,
        place: impl FnOnce() -> String,
    ) -> bool {
        let place = std::cell::LazyCell::new(place);
        self.counter().add(&Values { sides, place: &|| place.clone(), segment: segment.as_bytes() })
    }

    /// The count of all that was added.
    pub fn finish(self) -> Tally {
        let (Counts { mut tally, shifts, segments, effects }, setup) = (self.counts, self.setup);
        tally.shifts = shifts.into_entries().map(|(_, shift)| shift).collect();
        tally.shifts.sort_by_key(|shift| Reverse(shift.events));
        let with_value = |(json, segment): (Vec<u8>, Segment)| {
            let value = String::from_utf8(json).ok().and_then(|it| RawValue::from_string(it).ok());
            Segment { value, ..segment }
        };
        tally.segments = segments.into_entries().map(with_value).collect();
        tally.segments.sort_by(Segment::order);
        tally.by = setup.segments.map(|(name, _)| name);
        tally.causes =
            setup.causes.map(|it| it.report(effects, &setup.numbers)).unwrap_or_default();
        tally
    }
}
