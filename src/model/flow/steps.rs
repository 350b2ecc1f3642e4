//! Each type of step: its keys, and the streams that it gives.

use rowmatch_ir::{Field, Kind};

use super::Reader;
use crate::check::{Mapped, united};
use crate::diagnostic::Diagnostic;
use crate::flow::{Action, Node};
use crate::model::document::{Document, Section, Text};
use crate::model::{Declarations, Sources, filter, match_table, rule_table};

/// Checks a step that reads these streams, and gives the streams of its ports.
type Check = fn(&mut Reader<'_, '_>, &Step<'_>, &[usize]) -> Option<Vec<usize>>;

const TYPES: [(&str, Check); 6] = [
    ("filter", filter),
    ("map", map),
    ("union", union),
    ("split", split),
    ("match", table),
    ("rules", rules),
];

/// A step as it is written.
pub struct Step<'t> {
    pub name: Text<'t>,
    pub sources: Vec<Text<'t>>,
    pub section: Section<'t>,
    kind: Option<(&'static str, Check)>,
}

impl<'t> Step<'t> {
    /// A step without `from` reads the `previous` one.
    pub fn read(
        name: Text<'t>,
        mut section: Section<'t>,
        previous: &mut Option<&'t str>,
        document: &mut Document<'_>,
    ) -> Step<'t> {
        section.require("type", "type = \"filter\"", document);
        let kind = section.choice("type", &TYPES.map(|kind| (kind.0, kind)), document);
        section.further_keys = match kind {
            Some(("match" | "rules", _)) => &["type", "from", "into"],
            _ => &["type", "from"],
        };
        let sources = match previous.replace(name.value) {
            Some(value) if !section.table.contains_key("from") => {
                vec![Text { value, span: name.span.clone() }]
            }
            _ => {
                section.require("from", "from = \"TradesIn\"", document);
                section.texts("from", document).unwrap_or_default()
            }
        };
        let edges = sources.iter().map(|source| (source.value.to_owned(), name.value.to_owned()));
        document.trace(|trace| trace.edges.extend(edges));
        Step { name, sources, section, kind }
    }
}

impl Reader<'_, '_> {
    pub(super) fn step(&mut self, step: &Step<'_>, sources: &[usize]) -> Option<Vec<usize>> {
        let (kind, check) = step.kind?;
        if sources.is_empty() || (sources.len() > 1 && kind != "union") {
            let message = "`from` names one stream here; only a union takes several";
            self.document.error(Diagnostic::new(step.name.span.clone(), message));
            return None;
        }
        let (name, declared) = (step.name.value.to_owned(), self.declared_for(sources[0]));
        let expressions = || Sources::read(kind, &step.section, declared);
        self.document.trace(|trace| trace.steps.push((name, expressions())));
        check(self, step, sources)
    }

    /// The model's declarations, with the fields of a stream as the input.
    pub(super) fn declared_for(&self, stream: usize) -> Declarations {
        let allowed = self.flow.allowed.get(stream).cloned().unwrap_or_default();
        Declarations {
            input: self.flow.streams[stream].fields.clone(),
            allowed,
            ..self.declared.clone()
        }
    }

    /// A stream for each port of a step. A port without a name is called as the step is.
    fn ports(
        &mut self,
        step: &Step<'_>,
        ports: impl IntoIterator<Item = (String, Vec<Field>)>,
    ) -> Vec<usize> {
        let stream = |(port, fields): (String, _)| {
            let dot = if port.is_empty() { "" } else { "." };
            self.stream(format!("{}{dot}{port}", step.name.value), fields)
        };
        ports.into_iter().map(stream).collect()
    }

    fn node(
        &mut self,
        step: &Step<'_>,
        source: usize,
        action: Action,
        ports: Vec<usize>,
    ) -> Option<Vec<usize>> {
        let (name, kind) = (step.name.value.to_owned(), step.kind?.0);
        self.flow.nodes.push(Node { name, kind, source, action, ports: ports.clone() });
        Some(ports)
    }
}

fn filter(reader: &mut Reader<'_, '_>, step: &Step<'_>, sources: &[usize]) -> Option<Vec<usize>> {
    let (ruleset, names) =
        filter::read(&step.section, reader.declared_for(sources[0]), reader.document)?;
    let ports = reader.ports(step, names.into_iter().map(|name| (name, ruleset.input.clone())));
    reader.node(step, sources[0], Action::Filter(ruleset.into()), ports)
}

fn map(reader: &mut Reader<'_, '_>, step: &Step<'_>, sources: &[usize]) -> Option<Vec<usize>> {
    let event = super::map::read(&step.section, &reader.declared_for(sources[0]), reader.document)?;
    let event = reader.conform(event, &step.section)?;
    let ports = reader.ports(step, [(String::new(), event.fields.clone())]);
    reader.node(step, sources[0], Action::Map(event.into()), ports)
}

fn union(reader: &mut Reader<'_, '_>, step: &Step<'_>, sources: &[usize]) -> Option<Vec<usize>> {
    step.section.allow(&["strict", "schema"], reader.document);
    let is_strict = step.section.flag("strict", reader.document).unwrap_or(false);
    let schemas: Vec<&[Field]> =
        sources.iter().map(|&at| &*reader.flow.streams[at].fields).collect();
    let names =
        |fields: &[Field]| fields.iter().map(|field| field.name.clone()).collect::<Vec<_>>();
    if let Some(at) =
        schemas.iter().position(|&fields| is_strict && names(fields) != names(schemas[0]))
    {
        let [first, other] = [0, at].map(|at| names(schemas[at]).join(", "));
        let message = format!("a strict union needs the fields ({first}), but this has ({other})");
        reader.document.error(Diagnostic::new(step.sources[at].span.clone(), message));
        return None;
    }
    let events = united(&schemas).and_then(|fields| {
        schemas.iter().map(|schema| Mapped::identity(schema).conform(&fields, true)).collect()
    });
    let events: Vec<Mapped> =
        events.map_err(|misfit| reader.document.error(misfit.at(step.name.span.clone()))).ok()?;
    let events = events.into_iter().map(|event| reader.conform(event, &step.section));
    let events: Vec<Mapped> = events.collect::<Option<_>>()?;
    let ports = reader.ports(step, [(String::new(), events[0].fields.clone())]);
    for (&source, event) in sources.iter().zip(events) {
        reader.node(step, source, Action::Map(event.into()), ports.clone());
    }
    Some(ports)
}

fn split(reader: &mut Reader<'_, '_>, step: &Step<'_>, sources: &[usize]) -> Option<Vec<usize>> {
    step.section.allow(&["ports"], reader.document);
    step.section.require("ports", "ports = [\"first\", \"second\"]", reader.document);
    let names =
        filter::distinct_names(&step.section.texts("ports", reader.document)?, reader.document)?;
    if names.is_empty() {
        reader.document.error(Diagnostic::new(step.name.span.clone(), "a split needs a port"));
    }
    let fields = reader.flow.streams[sources[0]].fields.clone();
    let ports = reader.ports(step, names.into_iter().map(|name| (name, fields.clone())));
    reader.node(step, sources[0], Action::Split, ports)
}

fn table(reader: &mut Reader<'_, '_>, step: &Step<'_>, sources: &[usize]) -> Option<Vec<usize>> {
    let ruleset =
        match_table::read(&step.section, reader.declared_for(sources[0]), reader.document)?;
    let row = Kind::Record(ruleset.table.fields.as_slice().into());
    let ports = result_ports(reader, step, &ruleset.input, row)?;
    reader.node(step, sources[0], Action::Match(ruleset), ports)
}

fn rules(reader: &mut Reader<'_, '_>, step: &Step<'_>, sources: &[usize]) -> Option<Vec<usize>> {
    let table = rule_table::read(&step.section, &reader.declared_for(sources[0]), reader.document)?;
    let ports =
        result_ports(reader, step, &table.ruleset.input, Kind::Record(table.output().into()))?;
    reader.node(step, sources[0], Action::Rules(table.into()), ports)
}

/// The ports of a table: events with a last field for the `result`, and those without a match.
fn result_ports(
    reader: &mut Reader<'_, '_>,
    step: &Step<'_>,
    input: &[Field],
    result: Kind,
) -> Option<Vec<usize>> {
    let into = step.section.text("into", reader.document).unwrap_or_else(|| step.name.clone());
    if input.iter().any(|field| field.name == into.value) {
        let message =
            format!("there is already a field `{}` for the result to go into", into.value);
        let help = "name another with `into = \"...\"`".to_owned();
        reader.document.error(Diagnostic::new(into.span, message).with_help(help));
        return None;
    }
    let matched = input.iter().cloned().chain([Field::new(into.value, result)]).collect();
    Some(reader.ports(step, [(String::new(), matched), ("unmatched".to_owned(), input.to_vec())]))
}
