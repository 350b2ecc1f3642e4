//! Runs events through both models, and counts what changes.

use std::borrow::Borrow;

use rowmatch_ir::{EventError, Value};

use super::Setup;
use super::counts::Counts;
use super::hybrid::{NEW, OLD};
use super::tally::{Move, Shift};
use crate::analyze::finding::Response;
use crate::analyze::results;
use crate::matcher::{Decision, Scratch};
use crate::why::object_json;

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
        outcomes: [Result<Decision<'_>, &EventError>; 2],
        memory: &mut InnerMemory,
    ) -> bool {
        let (setup, is_bounded) = (self.setup, self.earlier.is_none());
        let [old, new] = [OLD, NEW].map(|side| setup.versions[side].answer(outcomes[side]));
        let (is_changed, tally) = (!old.is_like(&new), &mut self.counts.tally);
        tally.events += 1;
        tally.changed += u64::from(is_changed);
        match outcomes {
            [Ok(_), Ok(_)] => {}
            [Ok(_), Err(_)] => tally.newly_failed += 1,
            [Err(_), Ok(_)] => tally.no_longer_failed += 1,
            [Err(_), Err(why)] => {
                tally.failed += 1;
                tally.first_failure.get_or_insert_with(|| format!("{}: {why}", event.place()));
            }
        }
        // A side that fails has no amounts, so such an event is in no total.
        let pairs = || old.amounts.iter().copied().zip(new.amounts.iter().copied());
        for (at, (total, (before, after))) in tally.totals.iter_mut().zip(pairs()).enumerate() {
            if let (Some(change), Some(before), Some(after)) =
                (total.count(before, after), before, after)
            {
                total.count_size(before.to_double(), change);
                if total.has_room_for(change)
                    && self.earlier.is_none_or(|it| it.tally.totals[at].has_room_for(change))
                {
                    let input = setup.models[NEW].input().iter().enumerate();
                    let members =
                        input.filter_map(|(at, field)| Some((field, event.field(NEW, at)?)));
                    let (place, event) = (event.place(), object_json(members));
                    total.add_move(Move { place, before, after, change: after - before, event });
                }
            }
        }
        if let Some((_, segmenter)) = &setup.segments {
            memory.key.clear();
            match segmenter {
                Some(it) => {
                    let decisions = [old.decision, new.decision];
                    it.write(
                        &mut memory.key,
                        |side, at| event.field(side, at),
                        decisions,
                        &mut memory.segments,
                    );
                }
                None => event.write_segment(&mut memory.key),
            }
            let segment = self.counts.segment(&memory.key, is_bounded);
            (segment.events, segment.changed) =
                (segment.events + 1, segment.changed + u64::from(is_changed));
            segment
                .totals
                .iter_mut()
                .zip(pairs())
                .for_each(|(it, (before, after))| _ = it.count(before, after));
        }
        if !is_changed {
            return false;
        }
        self.count_shift(event, outcomes, &mut memory.key);
        if let Some(causes) = &setup.causes {
            let sides = if setup.models[OLD].input() == setup.models[NEW].input() {
                &[NEW][..]
            } else {
                &[OLD, NEW]
            };
            let mut values = smallvec::SmallVec::<[Value<'_>; 16]>::new();
            if !causes.between.is_empty() {
                sides
                    .iter()
                    .for_each(|&side| values.extend((0..).map_while(|at| event.field(side, at))));
            }
            causes.explain([old, new], &values, &mut memory.between, |blame, amounts| {
                let effect = self.counts.effect(blame, is_bounded);
                effect.events += 1;
                let Some([before, after]) = amounts else { return };
                effect.changes.resize(before.len(), Default::default());
                for (change, (before, after)) in
                    effect.changes.iter_mut().zip(before.iter().zip(after))
                {
                    *change += after.unwrap_or_default() - before.unwrap_or_default();
                }
            });
        }
        true
    }

    fn count_shift<'e>(
        &mut self,
        event: &impl Event<'e>,
        outcomes: [Result<Decision<'_>, impl Borrow<EventError> + Copy>; 2],
        key: &mut Vec<u8>,
    ) {
        key.clear();
        for outcome in outcomes {
            match outcome {
                Ok(decision) => results::write_key(key, decision, false),
                Err(_) => key.push(b'!'),
            }
            key.push(0);
        }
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
}
