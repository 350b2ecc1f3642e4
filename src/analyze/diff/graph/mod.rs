//! The changes between two graphs, whose parts are paired by name.
//!
//! If every part has the same sources, in the same order, and does the same with each event, then
//! the whole does. So each change is reported where it is made, and not again downstream.

mod definitions;
mod formulas;
mod inputs;

use std::collections::BTreeSet;

use hashbrown::{HashMap, HashSet};
use rowmatch_ir::graph::{Action, Graph, Join, ModelKind, Step};

use super::meaning::Meanings;
use super::table;
use crate::analyze::budget::Meter;
use crate::analyze::finding::{Finding, Part};
use crate::analyze::report::listed;
use crate::formats::text::quoted;
use crate::model::Model;

/// The changes between two models, and what differs without changing a result.
pub fn changes(models: [&Model; 2], meter: &Meter<'_>) -> (Vec<Finding>, Vec<&'static str>) {
    let graphs = models.map(|model| &**model.graph());
    let (meanings, findings, remarks) = (Meanings::new(graphs), Vec::new(), BTreeSet::new());
    let mut differ = GraphDiffer { models, graphs, meter, meanings, findings, remarks };
    differ.timezone();
    differ.inputs();
    if graphs[0].kind == ModelKind::Flow {
        differ.steps();
        differ.turns();
    } else {
        differ.result_types();
    }
    differ.definitions();
    (differ.findings, differ.remarks.into_iter().rev().collect())
}

struct GraphDiffer<'d> {
    models: [&'d Model; 2],
    graphs: [&'d Graph; 2],
    meter: &'d Meter<'d>,
    meanings: Meanings<'d>,
    findings: Vec<Finding>,
    remarks: BTreeSet<&'static str>,
}

/// The items of two lists with equal keys, in the order of the new list and then of the old.
fn paired<K: Copy + Eq + std::hash::Hash, T>(
    [old, new]: [Vec<(K, T)>; 2],
) -> Vec<(K, [Option<T>; 2])> {
    let mut pairs = Vec::from_iter(new.into_iter().map(|(key, item)| (key, [None, Some(item)])));
    let places: HashMap<K, usize> = pairs.iter().map(|(key, _)| *key).zip(0..).collect();
    for (key, item) in old {
        match places.get(&key) {
            Some(&at) => pairs[at].1[0] = Some(item),
            None => pairs.push((key, [Some(item), None])),
        }
    }
    pairs
}

/// Each step or output as the model writes it, by its role and name. A union is a step of the graph
/// for each source, and a split one for each port.
fn written_steps(model: &Model) -> Vec<((&'static str, &str), Vec<&Step>)> {
    let is_reached = model.reached_streams();
    let steps = Vec::from_iter(model.graph().steps.iter().filter(|step| is_reached[step.source]));
    let written = steps.chunk_by(|a, b| key(a) == key(b));
    written.map(|steps| (key(steps[0]), steps.to_vec())).collect()
}

fn key(step: &Step) -> (&'static str, &str) {
    (if let Action::Emit { .. } = step.action { "output" } else { "step" }, &step.name)
}

fn names<'n>(names: impl IntoIterator<Item = &'n str>) -> String {
    listed(&Vec::from_iter(names.into_iter().map(quoted)))
}

impl<'d> GraphDiffer<'d> {
    fn report(&mut self, part: &Part, message: String) {
        self.findings.push(Finding { part: Some(part.clone()), ..Finding::changed(message) });
    }

    /// The old and the new part if there are both. Otherwise it reports that.
    fn both<T>(&mut self, part: &Part, sides: [Option<T>; 2]) -> Option<[T; 2]> {
        match sides {
            [Some(old), Some(new)] => return Some([old, new]),
            [None, _] => self.report(part, "it is added".into()),
            [_, None] => self.report(part, "it is removed".into()),
        }
        None
    }

    fn stream(&self, side: usize, stream: usize) -> &'d str {
        &self.graphs[side].streams[stream].name
    }

    fn timezone(&mut self) {
        let [old, new] = self.models.map(Model::timezone);
        if old != new {
            self.findings.push(Finding::changed(format!("the time zone goes from {old} to {new}")));
        }
    }

    fn steps(&mut self) {
        for ((role, name), sides) in paired(self.models.map(written_steps)) {
            let part = &Part::new(role, name);
            let Some(sides) = self.both(part, sides) else { continue };
            let sources = [0, 1].map(|side| {
                let sources = sides[side].iter().map(|step| self.stream(side, step.source));
                let mut sources = Vec::from_iter(sources);
                sources.sort_unstable();
                sources
            });
            let [old, new] = sides.each_ref().map(|steps| steps[0]);
            let is_split = old.role == "split" && new.role == "split";
            if let [old, new] =
                sources.map(|all| all[..if is_split { 1 } else { all.len() }].to_vec())
                && old != new
            {
                self.report(part, format!("it read {}, and now reads {}", names(old), names(new)));
            }
            match (&old.action, &new.action) {
                (Action::Join(old), Action::Join(new)) => self.join(part, [old, new]),
                _ if old.role != new.role => {
                    self.report(part, format!("its type goes from {} to {}", old.role, new.role));
                }
                (&Action::Route { table: old, .. }, &Action::Route { table: new, .. }) => {
                    self.table([old, new]);
                }
                _ if is_split => self.ports(part, &sides),
                _ => self.formulas(part, &sides),
            }
        }
    }

    fn ports(&mut self, part: &Part, sides: &[Vec<&Step>; 2]) {
        let [old, new] = [0, 1].map(|side| {
            let ports = sides[side].iter().flat_map(|step| step.action.ports());
            BTreeSet::from_iter(ports.map(|port| self.stream(side, port)))
        });
        if old != new {
            self.report(part, format!("its ports go from {} to {}", names(old), names(new)));
        }
    }

    fn join(&mut self, part: &Part, joins: [&Join; 2]) {
        let [old, new] =
            [0, 1].map(|side| &self.graphs[side].slots[joins[side].record as usize].name);
        if old != new {
            let [old, new] = [old, new].map(|name| quoted(name));
            self.report(part, format!("its result went into {old}, and now goes into {new}"));
        }
        if joins[0].must_match != joins[1].must_match {
            let when = if joins[1].must_match { "now" } else { "no longer" };
            self.report(part, format!("an event that matches nothing {when} fails"));
        }
        self.table(joins.map(|join| join.table));
    }

    /// Compares the tables at these positions.
    fn table(&mut self, positions: [usize; 2]) {
        if self.meter.is_stopped() {
            return;
        }
        self.meter.begin_table();
        let tables = [0, 1].map(|side| &self.models[side].tables()[positions[side]]);
        let (findings, remarks) = table::changes(tables, true, self.meter);
        let part = Part::of_table(self.graphs[1], positions[1]);
        self.findings.extend(findings.into_iter().map(|it| Finding { part: part.clone(), ..it }));
        self.remarks.extend(remarks);
    }

    /// The order in which a stream's readers get an event is the order of their results.
    fn turns(&mut self) {
        let streams = [0, 1].map(|side| {
            let (graph, is_reached) = (self.graphs[side], self.models[side].reached_streams());
            let reader = |&at: &usize| match &graph.steps[at] {
                Step { action: Action::Assign { next, .. }, .. } => {
                    ("step", self.stream(side, *next))
                }
                step => key(step),
            };
            let streams =
                graph.streams.iter().zip(is_reached).filter(|&(_, is_reached)| is_reached);
            streams
                .map(|(it, _)| (&*it.name, Vec::from_iter(it.readers.iter().map(reader))))
                .collect()
        });
        for (stream, sides) in paired(streams) {
            let [Some(old), Some(new)] = &sides else { continue };
            let [old, new] = [(old, new), (new, old)].map(|(own, other)| {
                let other = HashSet::<_>::from_iter(other);
                Vec::from_iter(own.iter().filter(|reader| other.contains(reader)))
            });
            if old != new {
                let [old, new] = [old, new].map(|readers| names(readers.iter().map(|it| it.1)));
                self.findings.push(Finding::changed(format!(
                    "the events of {} went to {old} in that order, and now go to {new}",
                    quoted(stream)
                )));
            }
        }
    }
}
