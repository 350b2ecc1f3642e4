//! Builds the graph of a flow from its checked steps: their streams, and the slots of each.

use std::collections::BTreeMap;
use std::sync::Arc;

use hashbrown::HashMap;
use rowmatch_ir::graph::{Action, Formulas, Graph, Join, Lookup, ModelKind, Output, Slot, Step};
use rowmatch_ir::{Allowed, Expr, Field, Kind, Node, Value};

use crate::check::{Mapped, MappedField};

/// The name of a step, and its type.
pub type Label<'t> = (&'t str, &'static str);

/// For each table that may have given a result so far, the slot with its row.
type Trail = Arc<[(usize, Slot)]>;

#[derive(Default)]
pub struct Wiring {
    graph: Graph,
    /// That of each stream.
    trails: Vec<Trail>,
}

/// The fields of the stream that was last asked for. The next one mostly begins with the same, so
/// a long chain of maps does not copy them all for each step.
#[derive(Default)]
pub struct LastFields {
    slots: Arc<[Slot]>,
    fields: Vec<Field>,
}

impl LastFields {
    pub fn of(&mut self, Wiring { graph, .. }: &Wiring, stream: usize) -> &[Field] {
        let slots = &graph.streams[stream].slots;
        self.fields.truncate(slots.len());
        for (at, &slot) in slots.iter().enumerate() {
            let field = || graph.slots[slot as usize].clone();
            match self.fields.get_mut(at) {
                Some(_) if self.slots[at] == slot => {}
                Some(other) => *other = field(),
                None => self.fields.push(field()),
            }
        }
        self.slots = slots.clone();
        &self.fields
    }
}

/// Where one source of a step gets the value for a slot.
#[derive(Clone, Copy, PartialEq)]
enum Filling {
    Slot(Slot),
    Formula(Expr),
}

impl Wiring {
    /// For a decision to add its tables and definitions to.
    pub fn graph(&mut self) -> &mut Graph {
        &mut self.graph
    }

    pub fn name(&self, stream: usize) -> &str {
        &self.graph.streams[stream].name
    }

    pub fn fields(&self, stream: usize) -> Vec<Field> {
        self.graph.fields(stream).cloned().collect()
    }

    /// The limits on the values of a stream's fields. Only an input has any.
    pub fn allowed(&self, stream: usize) -> &[Allowed] {
        self.graph.inputs.get(stream).map_or(&[], |input| &input.allowed)
    }

    pub fn is_read(&self, stream: usize) -> bool {
        !self.graph.streams[stream].readers.is_empty()
    }

    /// Adds an input, and gives its stream. The inputs come before every step.
    pub fn input(&mut self, name: &str, fields: Vec<Field>, allowed: Vec<Allowed>) -> usize {
        self.trails.push(Trail::default());
        self.graph.add_input(name, fields, allowed)
    }

    /// Adds a step that passes its events on as they are, and gives the stream of its `port`.
    pub fn pass(&mut self, label: Label<'_>, source: usize, port: &str) -> usize {
        let next = self.port(label, port, source);
        let (formulas, slots) = Default::default();
        self.step(label, source, Action::Assign { formulas, slots, next });
        next
    }

    /// Adds a filter, and gives the stream of each port.
    pub fn route(&mut self, label: Label<'_>, source: usize, filter: Arc<Lookup>) -> Vec<usize> {
        let ports = filter.ports().iter().map(|port| self.port(label, port, source));
        let (ports, table) = (Vec::from_iter(ports), self.table(filter));
        self.step(label, source, Action::Route { table, ports: ports.clone() });
        ports
    }

    /// Adds a table whose results go `into` a last field. Gives the streams of the events with a
    /// result and of those without, which fail if nothing reads them, unless the step `drops` them.
    pub fn join(
        &mut self,
        label: Label<'_>,
        source: usize,
        table: Arc<Lookup>,
        into: Field,
        drops: bool,
    ) -> [usize; 2] {
        let table = self.table(table);
        let record = self.graph.add_slot(into);
        let row = self.graph.add_slot(Field::new("row", Kind::Int));
        let slots = self.graph.streams[source].slots.iter().copied().chain([record]).collect();
        let trail = self.trails[source].iter().copied().chain([(table, row)]).collect();
        let matched = self.stream(label.0.to_owned(), slots, trail);
        let unmatched = self.port(label, "unmatched", source);
        let join = Join { table, record, row, matched, unmatched, must_match: !drops };
        self.step(label, source, Action::Join(join));
        [matched, unmatched]
    }

    /// Adds a step that makes new events, all of one schema, from those of some streams. Gives
    /// their stream, which has this `name`. What comes from one slot every time stays in it.
    pub fn assign(
        &mut self,
        label: Label<'_>,
        name: &str,
        events: Vec<(usize, Mapped<'_>)>,
    ) -> usize {
        let adopted = events.iter().map(|(source, event)| self.adopt(*source, event));
        let (mut formulas, fillings): (Vec<_>, Vec<_>) = adopted.unzip();
        let mut filled = Vec::new();
        let mut slot_for = |wiring: &mut Wiring, field: &Field, ways: &[Filling]| match ways[0] {
            Filling::Slot(slot) if ways.iter().all(|&way| way == ways[0]) => slot,
            _ => {
                for (formulas, &way) in formulas.iter_mut().zip(ways) {
                    formulas.values.push(wiring.expr(way));
                }
                *filled.push_mut(wiring.graph.add_slot(field.clone()))
            }
        };

        let mut ways = Vec::new();
        let slots = events[0].1.fields().enumerate().map(|(at, field)| {
            ways.clear();
            ways.extend(fillings.iter().map(|of_source| of_source[at]));
            slot_for(self, field, &ways)
        });
        let slots = slots.collect();
        let trail = match &events[..] {
            [(only, _)] => self.trails[*only].clone(),
            _ => {
                let rows = self.rows_of_tables(events.iter().map(|(source, _)| *source));
                let field = Field::new("row", Kind::Int.or_null());
                rows.into_iter()
                    .map(|(table, ways)| (table, slot_for(self, &field, &ways)))
                    .collect()
            }
        };
        let next = self.stream(name.to_owned(), slots, trail);
        for ((source, _), formulas) in events.iter().zip(formulas) {
            self.step(label, *source, Action::Assign { formulas, slots: filled.clone(), next });
        }
        next
    }

    /// Adds an output.
    pub fn emit(&mut self, name: &str, source: usize, event: &Mapped<'_>, is_open: bool) {
        let (mut formulas, fillings) = self.adopt(source, event);
        let trail = self.trails[source].clone();
        let rows = trail.iter().map(|&(_, slot)| Filling::Slot(slot));
        formulas.values.extend(fillings.into_iter().chain(rows).map(|way| self.expr(way)));
        let (fields, tables) = (event.fields().cloned(), trail.iter().map(|&(table, _)| table));
        let output = self.graph.outputs.len();
        let described = Output::new(name.to_owned(), fields.collect(), tables.collect());
        self.graph.outputs.push(Output { is_open, ..described });
        self.step((name, "output"), source, Action::Emit { output, formulas });
    }

    /// Has the readers of each stream so far take their turns in the order of these step names.
    pub fn order_readers<'n>(&mut self, names: impl Iterator<Item = &'n str>) {
        let turns: HashMap<&str, usize> = names.zip(0..).collect();
        let Graph { streams, steps, .. } = &mut self.graph;
        for stream in streams {
            stream.readers.sort_by_key(|&step| turns[&*steps[step].name]);
        }
    }

    pub fn finish(mut self) -> Graph {
        let Graph { streams, steps, .. } = &mut self.graph;
        for step in steps {
            if let Action::Join(join) = &mut step.action {
                join.must_match &= streams[join.unmatched].readers.is_empty();
            }
        }
        self.graph.lay_out_results(ModelKind::Flow);
        self.graph
    }

    /// Copies the expressions of `event` into the graph. Gives those that are shared, and where
    /// each field comes from.
    fn adopt(&mut self, source: usize, event: &Mapped<'_>) -> (Formulas, Vec<Filling>) {
        let slots = self.graph.streams[source].slots.clone();
        let computed = event.values.iter().filter_map(|value| match value {
            MappedField::Kept(_) => None,
            MappedField::New(new) => Some(new.1),
        });
        let mut exprs = Vec::from_iter(event.shared.iter().copied().chain(computed));
        let Graph { program, slots: fields, .. } = &mut self.graph;
        program.adopt(&event.program, &mut exprs, 0, |program, at| {
            let slot = slots[at as usize];
            program.add(Node::Input(slot), fields[slot as usize].ty.clone())
        });
        let mut computed = exprs.split_off(event.shared.len()).into_iter();
        let fillings = event.values.iter().map(|value| match *value {
            MappedField::Kept(at) => Filling::Slot(slots[at]),
            MappedField::New(_) => Filling::Formula(computed.next().expect("each has been copied")),
        });
        (Formulas { shared: exprs, values: Vec::new() }, fillings.collect())
    }

    /// For each table on the way to any of `sources`, where each of those has its row.
    fn rows_of_tables(
        &mut self,
        sources: impl ExactSizeIterator<Item = usize>,
    ) -> BTreeMap<usize, Vec<Filling>> {
        let none = vec![
            Filling::Formula(self.graph.program.constant(Value::Null, Kind::Int));
            sources.len()
        ];
        let mut rows = BTreeMap::new();
        for (at, source) in sources.enumerate() {
            for &(table, slot) in &*self.trails[source] {
                rows.entry(table).or_insert_with(|| none.clone())[at] = Filling::Slot(slot);
            }
        }
        rows
    }

    fn expr(&mut self, filling: Filling) -> Expr {
        let Graph { program, slots, .. } = &mut self.graph;
        match filling {
            Filling::Slot(slot) => program.add(Node::Input(slot), slots[slot as usize].ty.clone()),
            Filling::Formula(expr) => expr,
        }
    }

    fn table(&mut self, table: Arc<Lookup>) -> usize {
        self.graph.tables.push(table);
        self.graph.tables.len() - 1
    }

    /// A stream for a port that passes on the events of `source` as they are.
    fn port(&mut self, (step, _): Label<'_>, port: &str, source: usize) -> usize {
        let (slots, trail) =
            (self.graph.streams[source].slots.clone(), self.trails[source].clone());
        self.stream(format!("{step}.{port}"), slots, trail)
    }

    fn stream(&mut self, name: String, slots: Arc<[Slot]>, trail: Trail) -> usize {
        self.trails.push(trail);
        self.graph.add_stream(name, slots)
    }

    fn step(&mut self, (name, role): Label<'_>, source: usize, action: Action) {
        self.graph.add_step(Step { name: name.to_owned(), role, source, action });
    }
}
