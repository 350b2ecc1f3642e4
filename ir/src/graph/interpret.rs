//! The reference meaning of a graph: carry the event to the end of each branch in turn.

use hashbrown::HashMap;

use super::consult::{Consultation, out_of_room};
use super::demand::Demand;
use super::{Action, Answer, Formulas, Graph, Join, MOST_VISITS, ModelKind, Step};
use crate::{Context, ErrorKind, EventError, Interpreter, Moment, RowFailure, Value, validate};

/// How the interpreter finds the matching rows of a table. The reference is [`Scan`]. To word the
/// error of an event that has failed in native code, an index will do, and is far quicker.
pub trait Searcher {
    /// Fixes the time that conditions see as "now".
    fn set_now(&mut self, now: Moment);

    /// The numbers of the rows of the graph's table at this position that `event` matches.
    fn search(
        &mut self,
        graph: &Graph,
        table: usize,
        event: &[Value<'_>],
    ) -> Result<&[u32], RowFailure>;

    /// Is told which rows have counted under its hit policy, once a table of a decision or a flow
    /// has an answer.
    fn counted(&mut self, _table: usize, _rows: &[u32]) {}

    /// Is told of each step that the event comes to, with the value of every slot.
    fn visit(&mut self, _step: usize, _slots: &[Value<'_>]) {}

    /// Is told of each [definition](Graph::definitions) once it has been evaluated, with its value
    /// or why it has none.
    fn evaluated(&mut self, _definition: usize, _outcome: Result<Value<'_>, &EventError>) {}

    /// Is told when the step that was last visited has filled its slots.
    fn assigned(&mut self, _slots: &[Value<'_>]) {}
}

/// Tests every row.
#[derive(Default)]
pub struct Scan {
    /// Its own, as what a row's test creates is freed at once.
    pub context: Context,
    rows: Vec<u32>,
}

impl Searcher for Scan {
    fn set_now(&mut self, now: Moment) {
        self.context.set_as_of(Some(now));
    }

    fn search(
        &mut self,
        graph: &Graph,
        table: usize,
        event: &[Value<'_>],
    ) -> Result<&[u32], RowFailure> {
        self.rows.clear();
        graph.tables[table].ruleset.scan(event, &mut self.context, &mut self.rows)?;
        Ok(&self.rows)
    }
}

impl Graph {
    /// The answer to `event`, which arrives on the input at this position.
    pub fn interpret<'a>(
        &'a self,
        input: usize,
        event: &[Value<'a>],
        context: &'a Context,
        searcher: &mut dyn Searcher,
    ) -> Result<Answer<'a>, EventError> {
        let input = &self.inputs[input];
        validate(&input.fields, &input.allowed, event)?;
        if self.tables.iter().any(|table| table.reads_clock()) {
            searcher.set_now(context.now());
        }
        if self.only_table().is_some() {
            let consultation = Consultation::new(&self.tables[0], event, context);
            return consultation.answer(searcher.search(self, 0, event));
        }
        let mut slots = vec![Value::Null; self.slots.len()];
        for (&slot, &value) in self.streams[input.stream].slots.iter().zip(event) {
            slots[slot as usize] = value;
        }
        let (pending, rows, values) = Default::default();
        let mut walk = Walk { graph: self, context, searcher, slots, pending, rows, values };
        walk.send(input.stream);
        walk.finish()
    }
}

/// One event on its way through a flow.
struct Walk<'a, 's> {
    graph: &'a Graph,
    context: &'a Context,
    searcher: &'s mut dyn Searcher,
    /// No step comes after itself, so a slot keeps its value while anything that reads it is pending.
    slots: Vec<Value<'a>>,
    /// What is still to come, the next thing last.
    pending: Vec<Pending<'a>>,
    rows: Vec<u32>,
    values: Vec<Value<'a>>,
}

enum Pending<'a> {
    Step(usize),
    /// The results of a join that have not been passed on yet: their rows, and their values.
    Results(&'a Join, Answer<'a>),
}

impl<'a> Walk<'a, '_> {
    fn finish(mut self) -> Result<Answer<'a>, EventError> {
        let mut visits = 0;
        while let Some(next) = self.pending.pop() {
            let at = match next {
                Pending::Results(join, results) => {
                    self.pass_result(join, results)?;
                    continue;
                }
                Pending::Step(at) => at,
            };
            visits += 1;
            if visits > MOST_VISITS || self.values.len() > Context::MOST_VALUES {
                let message = format!(
                    "the event's copies pass over {MOST_VISITS} steps or take over {} MB",
                    Context::MOST_BYTES >> 20
                );
                return Err(EventError::new(ErrorKind::Limit, message));
            }
            self.searcher.visit(at, &self.slots);
            let step = &self.graph.steps[at];
            self.step(step).map_err(|error| match self.graph.kind {
                ModelKind::Flow => error.within("step", &step.name),
                _ => error,
            })?;
        }
        let rows = self.context.rows(&self.rows).map_err(out_of_room)?;
        Ok(Answer { rows, values: self.context.copy(&self.values).map_err(out_of_room)? })
    }

    fn send(&mut self, stream: usize) {
        let readers = self.graph.streams[stream].readers.iter();
        self.pending.extend(readers.rev().map(|&step| Pending::Step(step)));
    }

    fn step(&mut self, step: &'a Step) -> Result<(), EventError> {
        let graph = self.graph;
        match &step.action {
            Action::Answer(_) => unreachable!("a table that answers is the only step"),
            Action::Route { table, ports } => {
                if let &[port] = self.look_up(step, *table, false)?.rows {
                    self.send(ports[port as usize - 1]);
                }
            }
            Action::Join(join) => match self.look_up(step, join.table, join.must_match)? {
                Answer { rows: [], .. } => self.send(join.unmatched),
                results => self.pending.push(Pending::Results(join, results)),
            },
            Action::Assign { formulas, slots, next } => {
                for (&slot, value) in slots.iter().zip(self.evaluate(formulas)?) {
                    self.slots[slot as usize] = value;
                }
                self.searcher.assigned(&self.slots);
                self.send(*next);
            }
            Action::Emit { output, formulas } => {
                let (values, start) = (self.evaluate(formulas)?, self.values.len());
                self.rows.push(*output as u32 + 1);
                self.values.resize(start + graph.results.width, Value::Null);
                for (&place, value) in graph.outputs[*output].places.iter().zip(values) {
                    self.values[start + place] = value;
                }
            }
        }
        Ok(())
    }

    /// The row and the computed values of each result of a table.
    fn look_up(
        &mut self,
        step: &Step,
        at: usize,
        must_match: bool,
    ) -> Result<Answer<'a>, EventError> {
        let (graph, table) = (self.graph, &*self.graph.tables[at]);
        let slots = graph.streams[step.source].slots.iter();
        let event = &Vec::from_iter(slots.map(|&slot| self.slots[slot as usize]));
        let consultation = Consultation::new(table, event, self.context);
        let Answer { rows, values } =
            consultation.answer(self.searcher.search(graph, at, event))?;
        self.searcher.counted(at, rows);
        match table.results.rows(rows) {
            [] if must_match => {
                let name = &table.name;
                let advice =
                    format!("read `{name}.unmatched`, or give the step `unmatched = \"drop\"`");
                Err(consultation.miss(&advice))
            }
            rows => Ok(Answer { rows, values }),
        }
    }

    /// Passes on the first of a join's `results`, and leaves the others pending.
    fn pass_result(&mut self, join: &'a Join, results: Answer<'a>) -> Result<(), EventError> {
        let Some((&row, rows)) = results.rows.split_first() else { return Ok(()) };
        let table = &self.graph.tables[join.table];
        let (computed, values) = results.values.split_at(table.results.width);
        self.pending.push(Pending::Results(join, Answer { rows, values }));
        let record = table.record(row, computed, self.context);
        self.slots[join.record as usize] = record.map_err(out_of_room)?;
        self.slots[join.row as usize] = Value::Int(row as i32);
        self.send(join.matched);
        Ok(())
    }

    fn evaluate(&mut self, formulas: &Formulas) -> Result<Vec<Value<'a>>, EventError> {
        let (graph, context) = (self.graph, self.context);
        let mut demand =
            Demand { graph, context, searcher: self.searcher, evaluated: HashMap::new() };
        let mut interpreter =
            Interpreter::new(&graph.program, context, &self.slots).with_definitions(&mut demand);
        let shared = formulas.shared.iter().try_for_each(|&expr| interpreter.share(expr).map(drop));
        let values = |()| formulas.values.iter().map(|&expr| interpreter.evaluate(expr)).collect();
        shared.and_then(values).map_err(|failure| graph.error(failure))
    }
}
