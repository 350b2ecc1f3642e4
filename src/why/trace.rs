//! Notes what the interpreter does with one event, as far as an explanation shows it.

use hashbrown::HashMap;
use rowmatch_ir::graph::{Action, Graph, Scan, Searcher};
use rowmatch_ir::{Constant, Moment, RowFailure, Value};

use super::report::NamedValue;

/// How often one step is noted. Splits and tables can bring millions of copies to it.
const MOST_REPEATS: usize = 5;

/// One thing that was done.
pub(super) enum Entry {
    /// The table at this position was asked about a record.
    Lookup { table: usize, event: Constant },
    /// The step at this position passed the event on, with these new values.
    Assignment { step: usize, values: Vec<NamedValue> },
    /// The step at this position gave the result at this one.
    Result { step: usize, result: usize },
}

#[derive(PartialEq, Eq, Hash)]
enum Place {
    Table(usize),
    Step(usize),
}

pub(super) struct Trace<'g> {
    graph: &'g Graph,
    scan: Scan,
    /// Each with its number among all, from 1.
    pub entries: Vec<(usize, Entry)>,
    /// How many things were done, noted or not.
    pub count: usize,
    /// The number of one that is noted however often its step has been.
    wanted: Option<usize>,
    repeats: HashMap<Place, usize>,
    results: usize,
}

impl<'g> Trace<'g> {
    pub fn new(graph: &'g Graph, wanted: Option<usize>) -> Trace<'g> {
        let (scan, entries, count, repeats, results) = Default::default();
        Trace { graph, scan, entries, count, wanted, repeats, results }
    }

    /// Whether the last thing that was done has an entry.
    pub fn has_last(&self) -> bool {
        self.entries.last().map_or(0, |&(number, _)| number) == self.count
    }

    fn note(&mut self, place: Place, entry: impl FnOnce() -> Entry) {
        let repeats = self.repeats.entry(place).or_default();
        (*repeats, self.count) = (*repeats + 1, self.count + 1);
        if *repeats <= MOST_REPEATS || self.wanted == Some(self.count) {
            self.entries.push((self.count, entry()));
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
        let entry = || Entry::Lookup { table, event: Constant::new(Value::Record(event)) };
        self.note(Place::Table(table), entry);
        self.scan.search(graph, table, event)
    }

    fn visit(&mut self, step: usize, _: &[Value<'_>]) {
        match self.graph.steps[step].action {
            Action::Assign { .. } => {
                self.note(Place::Step(step), || Entry::Assignment { step, values: Vec::new() });
            }
            Action::Emit { .. } => {
                let result = self.results;
                self.results += 1;
                self.note(Place::Step(step), || Entry::Result { step, result });
            }
            Action::Answer(_) | Action::Route { .. } | Action::Join(_) => {}
        }
    }

    fn assigned(&mut self, all: &[Value<'_>]) {
        let graph = self.graph;
        if self.has_last()
            && let Some((_, Entry::Assignment { step, values })) = self.entries.last_mut()
            && let step = &graph.steps[*step]
            && let Action::Assign { slots, .. } = &step.action
            // A union's slots hold only what came in.
            && step.role != "union"
        {
            let value = |&slot| NamedValue::of(&graph.slots[slot as usize], all[slot as usize]);
            values.extend(slots.iter().map(value));
        }
    }
}
