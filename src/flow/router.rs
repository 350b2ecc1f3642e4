//! Carrying an event through a compiled flow.

use bumpalo::collections::Vec as ArenaVec;
use chrono::{DateTime, Utc};
use rowmatch_ir::{Allowed, Field, Value};

use super::mapper::Mapper;
use super::memory::{MOST_BYTES, Memory};
use super::{Action, Flow};
use crate::rules::Period;
use crate::{CompileError, Engine, EventError, Matcher, Scratch};

/// The most steps that one event and its copies may pass. Splits and tables can multiply it.
const MOST_VISITS: usize = 1 << 24;

/// A compiled flow: immutable, and safe to share between threads.
pub struct Router {
    inputs: Vec<Vec<Field>>,
    allowed: Vec<Vec<Allowed>>,
    /// For each stream, the stations that read it.
    readers: Vec<Vec<Station>>,
    reads_clock: bool,
}

/// A compiled node.
struct Station {
    name: String,
    work: Work,
    ports: Vec<usize>,
}

enum Work {
    Filter(Matcher),
    Match(Matcher),
    Rules(Matcher),
    Map(Mapper),
    Split,
    Output(Mapper, usize),
}

/// One thread's working memory. Reuse it, and routing allocates nothing. It suits any flow.
#[derive(Default)]
pub struct FlowScratch {
    steps: Scratch,
    memory: Memory,
    as_of: Option<DateTime<Utc>>,
}

impl FlowScratch {
    /// Fixes the time that rules see as "now", or returns to the system clock.
    pub fn set_as_of(&mut self, as_of: Option<DateTime<Utc>>) {
        self.as_of = as_of;
    }
}

/// An event that leaves a flow.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Emitted<'a> {
    /// The position of its stream in [`Flow::outputs`].
    pub output: usize,
    /// A value for each field of that stream.
    pub values: &'a [Value<'a>],
}

/// Why one event has no answer. Nothing of it leaves the flow, by any output.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FlowError {
    /// The event does not fit its input stream.
    #[error(transparent)]
    Input(EventError),
    /// A step failed.
    #[error("step `{step}`: {error}")]
    Step {
        /// The name of the step, or of the output whose schema the event does not fit.
        step: String,
        /// Why it did.
        error: EventError,
    },
    /// Splits and tables made too many copies of the event.
    #[error("the event's copies pass over {MOST_VISITS} steps or take over {} MB", MOST_BYTES >> 20)]
    Limit,
}

impl Router {
    /// Compiles each step of `flow` for `engine`.
    pub fn new(flow: &Flow, engine: Engine) -> Result<Router, CompileError> {
        let mut readers: Vec<Vec<Station>> = flow.streams.iter().map(|_| Vec::new()).collect();
        for node in &flow.nodes {
            let mapper = |mapped| Mapper::new(&flow.streams[node.source].fields, mapped, engine);
            let work = match &node.action {
                Action::Filter(ruleset) => Work::Filter(Matcher::new(ruleset.clone(), engine)?),
                Action::Match(ruleset) => Work::Match(Matcher::new(ruleset.clone(), engine)?),
                Action::Rules(table) => Work::Rules(Matcher::of_rules(table.clone(), engine)?),
                Action::Map(mapped) => Work::Map(mapper(mapped)?),
                Action::Split => Work::Split,
                Action::Output(mapped, output) => Work::Output(mapper(mapped)?, *output),
            };
            let station = Station { name: node.name.clone(), work, ports: node.ports.clone() };
            readers[node.source].push(station);
        }
        let reads_clock = flow.nodes.iter().any(|node| match &node.action {
            Action::Filter(ruleset) | Action::Match(ruleset) => ruleset.program.reads_clock(),
            Action::Map(mapped) | Action::Output(mapped, _) => mapped.program.reads_clock(),
            Action::Rules(table) => {
                table.period != Period::default() || table.ruleset.program.reads_clock()
            }
            Action::Split => false,
        });
        let inputs = flow.inputs().iter().map(|input| input.fields.clone()).collect();
        Ok(Router { inputs, allowed: flow.allowed.clone(), readers, reads_clock })
    }

    /// What leaves the flow for an event on the input of this number, counted from 0.
    ///
    /// Each branch is followed to its end before the next begins.
    ///
    /// # Panics
    ///
    /// If the flow has no such input.
    pub fn route<'a>(
        &'a self,
        input: usize,
        event: &'a [Value<'a>],
        scratch: &'a mut FlowScratch,
    ) -> Result<&'a [Emitted<'a>], FlowError> {
        EventError::check(&self.inputs[input], event).map_err(FlowError::Input)?;
        if let Some(why) = self.allowed[input].iter().find_map(|limit| limit.objection(event)) {
            return Err(FlowError::Input(EventError::Input(why)));
        }
        let FlowScratch { steps, memory, as_of } = scratch;
        if self.reads_clock {
            steps.set_as_of(Some(as_of.unwrap_or_else(Utc::now)));
        }
        memory.reset();
        let mut trip = Trip {
            readers: &self.readers,
            memory,
            pending: ArenaVec::with_capacity_in(8, &memory.arena),
            emitted: ArenaVec::with_capacity_in(4, &memory.arena),
        };
        trip.send(input, event);
        for _ in 0..MOST_VISITS {
            let Some((station, event)) = trip.pending.pop() else {
                return Ok(trip.emitted.into_bump_slice());
            };
            let failed = |error| FlowError::Step { step: station.name.clone(), error };
            trip.visit(station, event, steps).map_err(failed)?;
            if trip.memory.is_full() {
                break;
            }
        }
        Err(FlowError::Limit)
    }
}

/// One event on its way.
struct Trip<'a> {
    readers: &'a [Vec<Station>],
    memory: &'a Memory,
    /// The visits that are still to come, the next one last.
    pending: ArenaVec<'a, (&'a Station, &'a [Value<'a>])>,
    emitted: ArenaVec<'a, Emitted<'a>>,
}

impl<'a> Trip<'a> {
    #[inline]
    fn send(&mut self, stream: usize, event: &'a [Value<'a>]) {
        for station in self.readers[stream].iter().rev() {
            self.pending.push((station, event));
        }
    }

    /// Sends `event` to the first port with each of a table's results, or else to the second.
    #[inline]
    fn join(
        &mut self,
        ports: &[usize],
        event: &'a [Value<'a>],
        results: impl DoubleEndedIterator<Item: ExactSizeIterator<Item = Value<'a>>> + ExactSizeIterator,
    ) {
        if results.len() == 0 {
            self.send(ports[1], event);
        }
        for result in results.rev() {
            let cells = self.memory.arena.alloc_slice_fill_iter(result);
            let value = |at| event.get(at).copied().unwrap_or(Value::Record(cells));
            self.send(ports[0], self.memory.arena.alloc_slice_fill_with(event.len() + 1, value));
            if self.memory.is_full() {
                break;
            }
        }
    }

    #[inline]
    fn visit(
        &mut self,
        station: &'a Station,
        event: &'a [Value<'a>],
        scratch: &mut Scratch,
    ) -> Result<(), EventError> {
        let (memory, ports) = (self.memory, &station.ports);
        match &station.work {
            Work::Filter(matcher) => {
                if let &[port] = matcher.find(event, scratch)? {
                    self.send(ports[port as usize - 1], event);
                }
            }
            Work::Match(matcher) => {
                let rows = matcher.find(event, scratch)?.iter();
                self.join(ports, event, rows.map(|&row| matcher.table().row(row as usize - 1)));
            }
            Work::Rules(matcher) => {
                let records = matcher.decide(event, scratch)?.records();
                self.join(
                    ports,
                    event,
                    records.map(|at| at.values().map(|value| memory.keep(value))),
                );
            }
            Work::Map(mapper) => self.send(ports[0], mapper.apply(event, scratch, memory)?),
            Work::Split => ports.iter().rev().for_each(|&port| self.send(port, event)),
            &Work::Output(ref mapper, output) => {
                self.emitted
                    .push(Emitted { output, values: mapper.apply(event, scratch, memory)? });
            }
        }
        Ok(())
    }
}
