//! Runs events through both models, and counts what changes.

use std::cell::LazyCell;

use rowmatch_ir::{ErrorKind, EventError, Value};

use super::Setup;
use super::causes::{Blame, EventValues};
use super::counts::Counts;
use super::hybrid::{NEW, OLD};
use super::tally::{Move, Shift};
use super::version::Answer;
use crate::analyze::finding::Response;
use crate::matcher::{Decision, Scratch};
use crate::why::object_json;

/// What the old and the new model make of an event.
type Outcomes<'a> = [Result<Decision<'a>, &'a EventError>; 2];

/// One thread's working memory.
#[derive(Default)]
pub(super) struct Memory {
    pub sides: [Scratch; 2],
    pub inner: InnerMemory,
}

/// The part of it that is free while the answers of both models are held.
#[derive(Default)]
pub(super) struct InnerMemory {
    /// For the decisions between the old and the new one.
    pub between: Vec<Scratch>,
    pub segments: Scratch,
    key: Vec<u8>,
}

/// Adds events to a replay.
pub(crate) struct Counter<'r> {
    pub(super) memory: &'r mut Memory,
    pub(super) tallier: Tallier<'r>,
}

pub(super) struct Tallier<'r> {
    pub setup: &'r Setup,
    pub counts: &'r mut Counts,
    /// The counts that these are to be added to, which then keeps them within their bounds.
    pub earlier: Option<&'r Counts>,
}

/// What there is to know of an event, beside its answers.
pub(crate) trait Event<'e> {
    /// Its field at this position in the input of the model on this `side`, if it has been read.
    fn field(&self, side: usize, at: usize) -> Option<Value<'e>>;

    /// Where it is, such as `line 17`.
    fn place(&self) -> String;

    /// Appends, as JSON, its value in the column that divides events and that no model reads.
    fn write_segment(&self, out: &mut Vec<u8>);
}

/// One event as the values of each model's input, or why it has none.
pub(crate) struct Values<'v> {
    pub sides: [Result<&'v [Value<'v>], &'v str>; 2],
    pub place: &'v dyn Fn() -> String,
    pub segment: &'v [u8],
}

impl<'v> Event<'v> for Values<'v> {
    fn field(&self, side: usize, at: usize) -> Option<Value<'v>> {
        self.sides[side].ok()?.get(at).copied()
    }

    fn place(&self) -> String {
        (self.place)()
    }

    fn write_segment(&self, out: &mut Vec<u8>) {
        out.extend(self.segment);
    }
}

impl Counter<'_> {
    /// Gives whether the event changes.
    pub(crate) fn add(&mut self, event: &Values<'_>) -> bool {
        let (Memory { sides: [old, new], inner }, versions) =
            (&mut *self.memory, &self.tallier.setup.versions);
        let outcomes = [(OLD, old), (NEW, new)].map(|(side, scratch)| {
            versions[side]
                .decide(event.sides[side].map_err(|why| EventError::input(None, why))?, scratch)
        });
        self.tallier.count(event, outcomes.each_ref().map(|it| it.as_ref().copied()), inner)
    }
}

impl Tallier<'_> {
    /// Gives whether the event changes.
    #[inline]
    pub fn count<'e>(
        &mut self,
        event: &impl Event<'e>,
        outcomes: Outcomes<'_>,
        memory: &mut InnerMemory,
    ) -> bool {
        let [old, new] = &self.setup.versions;
        let answers = [old.answer(outcomes[OLD].ok()), new.answer(outcomes[NEW].ok())];
        let (is_changed, tally) = (!answers[OLD].is_like(answers[NEW]), &mut self.counts.tally);
        tally.events += 1;
        tally.changed += u64::from(is_changed);
        match outcomes {
            [Ok(_), Ok(_)] => self.count_totals(event, answers),
            [Ok(_), Err(_)] => tally.newly_failed += 1,
            [Err(_), Ok(_)] => tally.no_longer_failed += 1,
            [Err(_), Err(why)] => {
                tally.failed += 1;
                tally.first_failure.get_or_insert_with(|| format!("{}: {why}", event.place()));
            }
        }
        self.count_segment(event, answers, is_changed, memory);
        if is_changed {
            self.count_shift(event, answers, outcomes, &mut memory.key);
            self.count_causes(event, answers, outcomes, &mut memory.between);
        }
        is_changed
    }

    #[inline]
    fn count_totals<'e>(&mut self, event: &impl Event<'e>, [old, new]: [Answer<'_>; 2]) {
        for (at, total) in self.counts.tally.totals.iter_mut().enumerate() {
            let (before, after) = (old.amount(at), new.amount(at));
            let (Some(change), Some(before), Some(after)) =
                (total.count(before, after), before, after)
            else {
                continue;
            };
            total.count_size(before.to_double(), change);
            if total.has_room_for(change)
                && self.earlier.is_none_or(|it| it.tally.totals[at].has_room_for(change))
            {
                let input = self.setup.models[NEW].input().iter().enumerate();
                let members = input.filter_map(|(at, field)| Some((field, event.field(NEW, at)?)));
                let (place, event) = (event.place(), object_json(members));
                total.add_move(Move { place, before, after, change: after - before, event });
            }
        }
    }

    #[inline]
    fn count_segment<'e>(
        &mut self,
        event: &impl Event<'e>,
        [old, new]: [Answer<'_>; 2],
        is_changed: bool,
        InnerMemory { key, segments, .. }: &mut InnerMemory,
    ) {
        let Some((_, segmenter)) = &self.setup.segments else { return };
        key.clear();
        match segmenter {
            Some(it) => it.write(
                key,
                |side, at| event.field(side, at),
                [old.decision, new.decision],
                segments,
            ),
            None => event.write_segment(key),
        }
        let segment = self.counts.segment(key, self.earlier.is_none());
        segment.events += 1;
        segment.changed += u64::from(is_changed);
        if old.decision.is_some() && new.decision.is_some() {
            let totals = segment.totals.iter_mut().enumerate();
            totals.for_each(|(at, total)| _ = total.count(old.amount(at), new.amount(at)));
        }
    }

    fn count_shift<'e>(
        &mut self,
        event: &impl Event<'e>,
        answers: [Answer<'_>; 2],
        outcomes: Outcomes<'_>,
        key: &mut Vec<u8>,
    ) {
        key.clear();
        answers.iter().for_each(|answer| answer.write_key(key));
        let all = &self.earlier.unwrap_or(self.counts).shifts;
        let (is_known, is_full) = (all.position(&key[..]).is_some(), all.is_full());
        if is_known || !is_full {
            let new = || {
                let unsaid = || (String::new(), [const { Response::Results(Vec::new()) }; 2]);
                let said = || (event.place(), outcomes.map(Response::of));
                let (first, [before, after]) = if is_known { unsaid() } else { said() };
                Shift { events: 0, first, before, after }
            };
            self.counts.shifts.entry(&key[..], new).events += 1;
        }
    }

    fn count_causes<'e>(
        &mut self,
        event: &impl Event<'e>,
        answers: [Answer<'_>; 2],
        outcomes: Outcomes<'_>,
        scratches: &mut [Scratch],
    ) {
        let (Setup { causes, numbers, .. }, is_bounded) = (self.setup, self.earlier.is_none());
        let Some(causes) = causes else { return };
        if outcomes.iter().any(|it| it.is_err_and(|error| error.kind() == ErrorKind::Input)) {
            return self.counts.effect(&Blame::INPUT, is_bounded).events += 1;
        }
        let values = LazyCell::new(|| {
            let fields = |side: usize| (0..).map_while(move |at| event.field(side, at));
            let mut values = EventValues::from_iter(fields(OLD));
            if !self.setup.has_one_input {
                values.extend(fields(NEW));
            }
            values
        });
        // An event that either model fails is in no total.
        let numbers = if outcomes.iter().all(Result::is_ok) { numbers.len() } else { 0 };
        causes.explain(answers, &values, scratches, |blame, [before, after]| {
            let effect = self.counts.effect(blame, is_bounded);
            effect.events += 1;
            if effect.changes.len() < numbers {
                effect.changes.resize(numbers, Default::default());
            }
            for (at, change) in effect.changes[..numbers].iter_mut().enumerate() {
                *change +=
                    after.amount(at).unwrap_or_default() - before.amount(at).unwrap_or_default();
            }
        });
    }
}
