//! Notes what the interpreter does with one event, as far as an explanation shows it.

use hashbrown::{HashMap, HashSet};
use rowmatch_ir::graph::{Action, Graph, ModelKind, Scan, Searcher};
use rowmatch_ir::{Constant, EventError, Moment, RowFailure, Value};

use super::report::NamedValue;

/// How often one step is noted. Splits, tables and loops can bring an event to it millions of times.
const MOST_REPEATS: usize = 5;

/// One thing that was done.
pub(super) struct Entry {
    pub deed: Deed,
    /// What a table or a formula of a decision gave.
    pub value: Option<Constant>,
    pub error: Option<EventError>,
}

pub(super) enum Deed {
    /// The table at this position was asked about a record, and these rows matched.
    Lookup { table: usize, event: Constant, rows: Vec<u32> },
    /// The step at this position passed the event on, with these new values.
    Assignment { step: usize, values: Vec<NamedValue> },
    /// The step at this position gave the result at this one.
    Result { step: usize, result: usize },
    /// The definition at this position was evaluated.
    Formula(usize),
}

#[derive(PartialEq, Eq, Hash)]
enum Place {
    Table(usize),
    Step(usize),
    Definition(usize),
}

/// The deeds that are to blame if the event fails now, by their numbers from 1.
#[derive(Clone, Copy, Default)]
pub(super) struct Blame {
    /// The step of a flow that is under way.
    step: usize,
    /// The first of the definitions that have failed since one last had a value.
    first_failure: Option<usize>,
}

pub(super) struct Trace<'g> {
    graph: &'g Graph,
    scan: Scan,
    /// Each with its number, in order.
    pub entries: Vec<(usize, Entry)>,
    /// How many things were done, noted or not.
    pub count: usize,
    pub blame: Blame,
    /// These are noted however often their steps have been.
    wanted: Blame,
    repeats: HashMap<Place, usize>,
    results: usize,
    /// The definitions that have been evaluated, by their positions.
    pub needed: HashSet<usize>,
    /// The values of those that have one for the whole event.
    pub values: HashMap<usize, Constant>,
}

impl<'g> Trace<'g> {
    pub fn new(graph: &'g Graph, wanted: Blame) -> Trace<'g> {
        let (scan, entries, count, blame, repeats, results, needed, values) = Default::default();
        Trace { graph, scan, entries, count, blame, wanted, repeats, results, needed, values }
    }

    /// The entry for the step of a flow that is under way.
    pub fn current_step(&mut self) -> Option<&mut Entry> {
        self.entry(self.blame.step)
    }

    fn entry(&mut self, number: usize) -> Option<&mut Entry> {
        let at = self.entries.binary_search_by_key(&number, |&(number, _)| number).ok()?;
        Some(&mut self.entries[at].1)
    }

    fn note(&mut self, place: Place, deed: impl FnOnce() -> Deed) {
        let repeats = self.repeats.entry(place).or_default();
        (*repeats, self.count) = (*repeats + 1, self.count + 1);
        let Blame { step, first_failure } = self.wanted;
        let is_wanted = self.count == step || first_failure.is_some_and(|it| self.count >= it);
        if *repeats <= MOST_REPEATS || is_wanted {
            self.entries.push((self.count, Entry { deed: deed(), value: None, error: None }));
        }
    }
}

impl Searcher for Trace<'_> {
    fn set_now(&mut self, now: Moment) {
        self.scan.set_now(now);
    }

    fn search(
        &mut self,
        graph: &Graph,
        table: usize,
        event: &[Value<'_>],
    ) -> Result<&[u32], RowFailure> {
        let record = || Constant::new(Value::Record(event));
        self.note(Place::Table(table), || Deed::Lookup {
            table,
            event: record(),
            rows: Vec::new(),
        });
        let found = self.scan.search(graph, table, event)?;
        if let Some((number, Entry { deed: Deed::Lookup { rows, .. }, .. })) =
            self.entries.last_mut()
            && *number == self.count
        {
            rows.extend(found);
        }
        Ok(found)
    }

    fn visit(&mut self, step: usize, _: &[Value<'_>]) {
        if self.graph.kind != ModelKind::Flow {
            return;
        }
        self.blame = Blame { step: self.count + 1, first_failure: None };
        match self.graph.steps[step].action {
            Action::Assign { .. } => {
                self.note(Place::Step(step), || Deed::Assignment { step, values: Vec::new() });
            }
            Action::Emit { .. } => {
                let result = self.results;
                self.results += 1;
                self.note(Place::Step(step), || Deed::Result { step, result });
            }
            // Its search is noted.
            Action::Answer(_) | Action::Route { .. } | Action::Join(_) => {}
        }
    }

    fn assigned(&mut self, all: &[Value<'_>]) {
        let graph = self.graph;
        if let Some(Entry { deed: Deed::Assignment { step, values }, .. }) = self.current_step()
            && let step = &graph.steps[*step]
            && let Action::Assign { slots, .. } = &step.action
            // A union's slots hold only what came in.
            && step.role != "union"
        {
            let value = |&slot| NamedValue::of(&graph.slots[slot as usize], all[slot as usize]);
            values.extend(slots.iter().map(value));
        }
    }

    fn evaluated(&mut self, definition: usize, outcome: Result<Value<'_>, &EventError>) {
        self.needed.insert(definition);
        if let (Ok(value), false) = (outcome, self.graph.definitions[definition].is_local) {
            self.values.insert(definition, Constant::new(value));
        }
        // A table has no formula, and its search has just been noted.
        if self.graph.definitions[definition].formula.is_some() {
            self.note(Place::Definition(definition), || Deed::Formula(definition));
        }
        let first_failure = self.blame.first_failure.unwrap_or(self.count);
        self.blame.first_failure = outcome.is_err().then_some(first_failure);
        if let Some(entry) = self.entry(self.count) {
            (entry.value, entry.error) = (outcome.ok().map(Constant::new), outcome.err().cloned());
        }
    }
}
