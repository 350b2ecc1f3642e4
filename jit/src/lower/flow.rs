//! Lowers a flow: a stretch of code for each stream, joined by jumps.
//!
//! Along a plain path the values stay in registers. Where an event is to go several ways, the
//! code notes a *resume point*, and the end of each branch jumps to the latest one. No step comes
//! after itself, so each such place needs just one word of the frame, in which it keeps the resume
//! point that it hides. The code therefore grows with the steps, however many paths there are.

use rowmatch_ir::graph::{Action, Formulas, Graph, Join, MOST_VISITS, Slot, Step};
use rowmatch_ir::plan::GraphPlan;
use rowmatch_ir::rules::Policy;
use rowmatch_ir::{ErrorKind, Node};

use super::ahead::Codes;
use super::lookup::{Found, Lookup, constant_record, record_bytes};
use super::tally::Receiver;
use super::{Call, Lowering};
use crate::abi::{Held, VALUE_BYTES};
use crate::emit::{Label, Reg, U32, WORD};

/// A part of the code with one way in. A register that is set there can be read further on in it.
type Region = usize;

/// The state of lowering a flow.
pub struct Flow<'e, 'r> {
    call: Call<'e>,
    graph: &'e Graph,
    receiver: &'r mut dyn Receiver<'e>,
    /// For the steps' own expressions.
    lowering: Lowering<'e>,
    /// The codes that have been worked out ahead for the first table.
    codes: Codes<'e>,
    /// The value of each slot that has been filled, and the region whose registers hold it.
    slots: Vec<Option<(Region, Held<'e>)>>,
    /// For each stream, its code, and the region from which each step leads there.
    streams: Vec<(Label, Vec<Region>)>,
    region: Region,
    regions: usize,
    /// Present if there is more than one region.
    frame: Option<Frame<'e>>,
    resume_points: Vec<Label>,
    /// Where each branch ends.
    end: Label,
}

/// The stack memory that carries values from one region to another.
#[derive(Clone, Copy)]
struct Frame<'e> {
    /// A value for each slot.
    slots: Reg<'e>,
    /// The number, from 1, of the latest resume point, and then how many steps have been passed.
    /// After those come [`Frame::WORDS_PER_STEP`] for each step. Absent without resume points.
    words: Option<Reg<'e>>,
}

impl<'e> Frame<'e> {
    const WORDS_PER_STEP: usize = 5;

    fn words(self) -> Reg<'e> {
        self.words.expect("a flow that resumes has words for that")
    }

    fn latest(self) -> Reg<'e> {
        self.words()
    }

    fn visits(self) -> Reg<'e> {
        self.words() + 8
    }

    fn of_step(self, step: usize) -> [Reg<'e>; Frame::WORDS_PER_STEP] {
        std::array::from_fn(|word| self.words() + 8 * (2 + step * Frame::WORDS_PER_STEP + word))
    }
}

/// Whether a join can have several results for one event.
fn has_many_results(plan: &GraphPlan, join: &Join) -> bool {
    plan.graph.tables[join.table].policy() == Policy::All
        && plan.table(join.table).search.matches.most_rows > 1
}

impl<'e, 'r> Flow<'e, 'r> {
    /// Carries `event` through the flow, and gives what leaves it to `receiver`.
    pub(super) fn lower(
        call: Call<'e>,
        event: Vec<Held<'e>>,
        codes: Codes<'e>,
        receiver: &'r mut dyn Receiver<'e>,
    ) {
        let (e, graph) = (call.e, &*call.plan.graph);
        let (entry, is_reached) =
            (graph.inputs[call.plan.input].stream, graph.reachable(call.plan.input));
        let mut lowering = call.lowering(GraphPlan::STEPS);
        lowering.event = vec![Held::of([]); graph.slots.len()];
        let mut flow = Flow {
            call,
            graph,
            receiver,
            lowering,
            codes,
            slots: vec![None; graph.slots.len()],
            streams: graph.streams.iter().map(|_| (e.label(), Vec::new())).collect(),
            region: 0,
            regions: 1,
            frame: Flow::frame(call, &is_reached),
            resume_points: Vec::new(),
            end: e.label(),
        };
        for (&slot, value) in graph.streams[entry].slots.iter().zip(event) {
            flow.lowering.event[slot as usize] = value.clone();
            flow.fill(slot, value);
        }
        call.begin_trail();
        call.check_limits(&mut flow.lowering, &call.plan.limits);
        e.jump(flow.way_to(entry));
        (0..graph.streams.len()).filter(|&at| is_reached[at]).for_each(|at| flow.stream(at));
        flow.finish();
    }

    fn frame(call: Call<'e>, is_reached: &[bool]) -> Option<Frame<'e>> {
        let (e, graph) = (call.e, &call.plan.graph);
        let steps = || graph.steps.iter().filter(|step| is_reached[step.source]);
        let resumes = steps().any(|step| {
            graph.streams[step.source].readers.len() > 1
                || matches!(&step.action, Action::Join(join) if has_many_results(call.plan, join))
        });
        let mut is_written = vec![false; graph.streams.len()];
        let mut ports = steps().flat_map(|step| step.action.ports());
        let merges = ports.any(|port| std::mem::replace(&mut is_written[port], true));
        let words = resumes.then(|| {
            let words = e.stack(8 * (2 + graph.steps.len() * Frame::WORDS_PER_STEP) as u32);
            [words, words + 8].iter().for_each(|word| word.store(WORD, e.int(0)));
            words
        });
        let slots = || e.stack(VALUE_BYTES * graph.slots.len().max(1) as u32);
        (resumes || merges).then(|| Frame { slots: slots(), words })
    }

    /// The end of a branch: on to the latest resume point, if there is one.
    fn finish(self) {
        let (e, done) = (self.call.e, self.call.e.label());
        e.place(self.end);
        if let Some(frame) = self.frame.filter(|frame| frame.words.is_some()) {
            self.call.fail_if(frame.visits().load(WORD).greater(MOST_VISITS), ErrorKind::Limit);
            e.switch(frame.latest().load(WORD) - 1, &self.resume_points, done);
            self.resume_points.iter().for_each(|&label| e.seal(label));
        }
        e.place(done);
    }

    fn stream(&mut self, at: usize) {
        let (e, readers) = (self.call.e, &self.graph.streams[at].readers);
        e.place(self.streams[at].0);
        match self.streams[at].1[..] {
            [only] => self.region = only,
            _ => self.begin_region(),
        }
        let Some((&last, earlier)) = readers.split_last() else { return e.jump(self.end) };
        if let Some(frame) = self.frame.filter(|_| !earlier.is_empty()) {
            let hidden = || frame.of_step(last)[0];
            hidden().store(WORD, frame.latest().load(WORD));
            for &reader in earlier {
                let (number, next) = self.resume_point();
                frame.latest().store(WORD, number);
                self.step(reader);
                e.place_open(next);
                self.begin_region();
            }
            frame.latest().store(WORD, hidden().load(WORD));
        }
        self.step(last);
    }

    /// Lowers a step, which ends by jumping away.
    fn step(&mut self, at: usize) {
        let (e, step) = (self.call.e, &self.graph.steps[at]);
        self.call.step = self.graph.numbered_steps().get(at).map_or(0, |_| at + 1);
        self.call.blame(ErrorKind::Failed);
        if let Some(frame) = self.frame.filter(|frame| frame.words.is_some()) {
            frame.visits().store(WORD, frame.visits().load(WORD) + 1);
        }
        e.scope(|| match &step.action {
            Action::Answer(_) => unreachable!("a table that answers is the only step"),
            Action::Route { table, ports } => {
                let ports = Vec::from_iter(ports.iter().map(|&port| self.way_to(port)));
                self.lookup(step, *table).route(&ports);
                e.jump(self.end);
            }
            Action::Join(join) => self.join(at, join),
            Action::Assign { formulas, slots, next } => {
                let values = self.evaluate(at, formulas);
                slots.iter().zip(values).for_each(|(&slot, value)| self.fill(slot, value));
                e.jump(self.way_to(*next));
            }
            Action::Emit { output, formulas } => {
                let places = self.graph.outputs[*output].places.iter().copied();
                let values = Vec::from_iter(places.zip(self.evaluate(at, formulas)));
                let number = e.int(*output as i64 + 1);
                self.receiver.result(&self.lowering, number, &values);
                self.receiver.row(number);
                e.jump(self.end);
            }
        });
        self.call.step = 0;
    }

    fn join(&mut self, at: usize, join: &Join) {
        let (call, e) = (self.call, self.call.e);
        let mut found = self.lookup(&self.graph.steps[at], join.table).results();
        let (is_miss, unmatched) =
            (found.rows[0].equals(found.rows[1]), self.way_to(join.unmatched));
        match join.must_match {
            true => call.fail_if(is_miss, ErrorKind::Unmatched),
            false => e.jump_if(is_miss, unmatched),
        }
        let layout = &self.graph.tables[join.table].results;
        if let Some(frame) = self.frame.filter(|_| has_many_results(call.plan, join)) {
            found = self.each_result(frame, at, found, record_bytes(layout));
        }
        let row = found.rows[0].load(U32);
        let record = found.records.unwrap_or_else(|| constant_record(call, join.table, row));
        self.fill(join.record, Held::of([record, e.int(layout.table.fields.len() as i64)]));
        self.fill(join.row, row.into());
        e.jump(self.way_to(join.matched));
    }

    /// Makes the code that follows run for each of some results. Gives those that are left then.
    fn each_result(
        &mut self,
        frame: Frame<'e>,
        step: usize,
        found: Found<'e>,
        record_bytes: u32,
    ) -> Found<'e> {
        let [_, hidden, start, end, records] = frame.of_step(step);
        hidden.store(WORD, frame.latest().load(WORD));
        start.store(WORD, found.rows[0]);
        end.store(WORD, found.rows[1]);
        found.records.inspect(|&first| records.store(WORD, first));

        let number = self.resume_points.len() + 1;
        let (_, head) = self.resume_point();
        self.call.e.place_open(head);
        self.begin_region();
        let [_, hidden, start, end, records] = frame.of_step(step);
        let rows = [start, end].map(|word| word.load(WORD));
        let left = Found { rows, records: found.records.map(|_| records.load(WORD)) };
        start.store(WORD, rows[0] + 4);
        left.records.inspect(|&record| records.store(WORD, record + record_bytes));
        frame.latest().store(WORD, (rows[0] + 4).equals(rows[1]).select(hidden.load(WORD), number));
        left
    }

    fn lookup(&mut self, step: &Step, table: usize) -> Lookup<'e> {
        let slots = self.graph.streams[step.source].slots.iter();
        let read = |(&slot, &is_read)| if is_read { self.read(slot) } else { Held::of([]) };
        let event = slots.zip(&self.call.plan.table(table).is_read).map(read).collect();
        let is_first = self.call.first_table() == Some(table);
        let mut codes = if is_first { std::mem::take(&mut self.codes) } else { Codes::new() };
        let plan = self.call.plan.table(table);
        for dimension in &plan.search.matches.dimensions {
            let Some(by_row) = dimension.by_row else { continue };
            let first = self.call.lowering(plan.unit).at(by_row.codes);
            codes.push((dimension, first + (self.read(by_row.row).word() - 1) * 4));
        }
        Lookup::new(self.call, table, event, codes)
    }

    fn evaluate(&mut self, step: usize, formulas: &Formulas) -> Vec<Held<'e>> {
        let program = self.lowering.program;
        program.walk(formulas.all(), |expr| {
            if let Node::Input(slot) = *program.node(expr) {
                self.lowering.event[slot as usize] = self.read(slot);
            }
            true
        });
        self.lowering.call = Some(self.call);
        self.lowering.formulas(formulas, &self.call.plan.first[step])
    }

    fn fill(&mut self, slot: Slot, value: Held<'e>) {
        let ty = &self.graph.slots[slot as usize].ty;
        let value = value.with_type(self.call.e, ty);
        if let Some(frame) = self.frame.filter(|_| self.call.plan.is_read[slot as usize]) {
            value.write(frame.slots + slot * VALUE_BYTES, &ty.kind);
        }
        self.slots[slot as usize] = Some((self.region, value));
    }

    fn read(&self, slot: Slot) -> Held<'e> {
        match (&self.slots[slot as usize], self.frame) {
            (Some((region, value)), _) if *region == self.region => value.clone(),
            (_, frame) => {
                let address = frame.expect("regions have a frame").slots + slot * VALUE_BYTES;
                Held::read(address, &self.graph.slots[slot as usize].ty, self.lowering.zeros())
            }
        }
    }

    /// The label of a stream, for a jump from here.
    fn way_to(&mut self, stream: usize) -> Label {
        self.streams[stream].1.push(self.region);
        self.streams[stream].0
    }

    /// A new resume point: its number, and its label.
    fn resume_point(&mut self) -> (Reg<'e>, Label) {
        let label = self.call.e.label();
        self.resume_points.push(label);
        (self.call.e.int(self.resume_points.len() as i64), label)
    }

    fn begin_region(&mut self) {
        self.region = self.regions;
        self.regions += 1;
    }
}
