//! Deciding on the events of a block.

use std::fmt::Display;
use std::ops::Range;

use bumpalo::Bump;
use chrono::{DateTime, Utc};

use crate::formats::events::Block;
use crate::{Batch, CompileError, Decision, Engine, Matcher, Model, Ports, Scratch, Value};

/// About how many matches are held at once. Events that match many rows are taken a few at a time.
const MATCHES: usize = 1 << 14;

/// The most ports of a filter for which a bitmap each is quicker than a list for each event.
const FEW_PORTS: usize = 16;

/// What became of one event.
#[derive(Clone, Copy)]
pub struct Answer<'a> {
    /// Its position in the block.
    pub event: usize,
    /// The numbers of its rows, or where it is and why it failed.
    pub rows: Result<&'a [u32], &'a str>,
    /// What its rows leave unsaid, if there is anything.
    pub details: Option<&'a Details<'a>>,
}

/// An event that leaves a flow.
pub struct Emitted<'a> {
    pub output: usize,
    pub values: &'a [Value<'a>],
}

/// What a rule table or a flow decided besides its rows.
pub struct Details<'a> {
    /// The rows of the rules that fired, or that of the defaults.
    fired: &'a [u32],
    is_default: bool,
    /// Row after row, the values of the computed columns.
    computed: &'a [Value<'a>],
    /// The events that left a flow, whose rows are the numbers of their outputs.
    emitted: &'a [Emitted<'a>],
}

impl<'a> Answer<'a> {
    fn of(event: usize, decision: Decision<'_>, arena: &'a Bump) -> Answer<'a> {
        let (rows, is_default) = (&*arena.alloc_slice_copy(decision.rows()), decision.is_default());
        let details = (is_default || !decision.answer.values.is_empty()).then(|| {
            let computed = decision.answer.values.iter().map(|value| value.copy_into(arena));
            let computed = arena.alloc_slice_fill_iter(computed);
            &*arena.alloc(Details {
                fired: if is_default { rows } else { arena.alloc_slice_copy(decision.answer.rows) },
                is_default,
                computed,
                emitted: &[],
            })
        });
        Answer { event, rows: Ok(rows), details }
    }

    fn of_flow(event: usize, decision: Decision<'_>, arena: &'a Bump) -> Answer<'a> {
        let fired = &*arena.alloc_slice_copy(decision.rows());
        let emitted = arena.alloc_slice_fill_iter(decision.records().map(|record| {
            let columns = record.output().map_or(&[][..], |output| &output.columns).iter();
            let values = columns.map(|&column| record.value(column).copy_into(arena));
            Emitted {
                output: record.row() as usize - 1,
                values: arena.alloc_slice_fill_iter(values),
            }
        }));
        let details = arena.alloc(Details { fired, is_default: false, computed: &[], emitted });
        Answer { event, rows: Ok(fired), details: Some(details) }
    }

    pub fn emitted(&self) -> &'a [Emitted<'a>] {
        self.details.map_or(&[], |details| details.emitted)
    }

    /// The rows that matched. Those of a total differ from its one row of output.
    pub fn fired(&self) -> &'a [u32] {
        self.details.map_or(self.rows.unwrap_or_default(), |details| details.fired)
    }

    pub fn is_match(&self) -> bool {
        !self.fired().is_empty() && !self.details.is_some_and(|details| details.is_default)
    }

    /// The value at `position` among those that are computed. Without rows, all are null.
    pub fn computed(&self, position: usize) -> Value<'a> {
        self.details.map_or(Value::Null, |details| details.computed[position])
    }
}

pub struct Decider {
    subject: Subject,
    as_of: Option<DateTime<Utc>>,
}

#[allow(clippy::large_enum_variant, reason = "there is one per run")]
enum Subject {
    Rows(Matcher),
    Rules(Matcher),
    /// A filter whose events leave by at most one of so many ports.
    Filter(Matcher, u32),
    Flow(Matcher),
}

/// One thread's working memory.
pub struct Desk {
    scratch: Scratch,
    /// The answers of one step.
    arena: Bump,
    /// How many events to take next.
    step: usize,
}

impl Decider {
    pub fn new(
        model: &Model,
        engine: Engine,
        as_of: Option<DateTime<Utc>>,
    ) -> Result<Decider, CompileError> {
        let ports = model.ports().len();
        let is_plain = (1..=FEW_PORTS).contains(&ports);
        let subject = match model.compile_with(engine)? {
            matcher if is_plain => Subject::Filter(matcher, ports as u32),
            matcher if model.only_table().is_none() => Subject::Flow(matcher),
            matcher if model.rule_table().is_some() => Subject::Rules(matcher),
            matcher => Subject::Rows(matcher),
        };
        Ok(Decider { subject, as_of })
    }

    pub fn desk(&self) -> Desk {
        let mut scratch = Scratch::default();
        scratch.set_as_of(self.as_of);
        Desk { scratch, arena: Bump::new(), step: 1 }
    }

    /// Hands the answer to every event of a block to `each`, in order.
    pub fn decide<E>(
        &self,
        block: &Block<'_>,
        desk: &mut Desk,
        mut each: impl FnMut(&[Answer<'_>]) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut start = 0;
        while start < block.len {
            let events = start..block.len.min(start + desk.step);
            let matches = self.step(block, events.clone(), desk, &mut each)?;
            desk.step =
                (MATCHES * events.len() / matches.max(1)).clamp(1, (desk.step * 4).min(MATCHES));
            start = events.end;
        }
        Ok(())
    }

    /// Decides on some events, and says how many rows they matched.
    fn step<E>(
        &self,
        block: &Block<'_>,
        events: Range<usize>,
        Desk { scratch, arena, .. }: &mut Desk,
        each: &mut impl FnMut(&[Answer<'_>]) -> Result<(), E>,
    ) -> Result<usize, E> {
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
            Answer { event, rows: Err(why), details: None }
        };
        let mut answers = Vec::with_capacity(events.len());
        match &self.subject {
            Subject::Rows(matcher) => {
                let found = matcher.find_batch(&batch, scratch).iter().zip(&fit);
                answers.extend(found.map(|(rows, &event)| match rows {
                    Ok(rows) => Answer { event, rows: Ok(rows), details: None },
                    Err(error) => failed(event, error),
                }));
            }
            Subject::Filter(matcher, count) => {
                let ports = matcher.route(&batch, scratch);
                let taken = port_of_each(ports, *count, fit.len(), arena).iter().zip(&fit);
                answers.extend(taken.map(|(port, &event)| {
                    let rows = &std::slice::from_ref(port)[..usize::from(*port != 0)];
                    Answer { event, rows: Ok(rows), details: None }
                }));
                for (at, error) in ports.errors() {
                    answers[*at] = failed(fit[*at], error);
                }
            }
            Subject::Flow(matcher) => matcher.decide_batch(&batch, scratch, |at, outcome| {
                answers.push(match outcome {
                    Ok(decision) => Answer::of_flow(fit[at], decision, arena),
                    Err(error) => failed(fit[at], &error),
                });
            }),
            Subject::Rules(matcher) => matcher.decide_batch(&batch, scratch, |at, outcome| {
                answers.push(match outcome {
                    Ok(decision) => Answer::of(fit[at], decision, arena),
                    Err(error) => failed(fit[at], &error),
                });
            }),
        }
        if fit.len() < events.len() {
            answers.extend(block.failures.range(events).map(|(&event, why)| failed(event, why)));
            answers.sort_by_key(|answer| answer.event);
        }
        each(&answers).map(|()| answers.iter().map(|answer| answer.fired().len()).sum())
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
