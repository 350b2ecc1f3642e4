//! Each type of step: its keys, and what it adds to the graph.

use rowmatch_ir::graph::TableKind;
use rowmatch_ir::{Field, Kind};

use super::FlowReader;
use crate::check::{Mapped, Scope, united};
use crate::diagnostic::Diagnostic;
use crate::model::document::{Document, Section, Text};
use crate::model::{Declarations, ModelTable, Sources, filter};

/// Checks a step that reads these streams, and gives the streams of its ports.
type Check = fn(&mut FlowReader<'_, '_>, &WrittenStep<'_>, &[usize]) -> Option<Vec<usize>>;

const TYPES: [(&str, Check); 7] = [
    ("filter", table),
    ("map", map),
    ("union", union),
    ("split", split),
    ("match", table),
    ("rules", table),
    ("decision", super::decision::read),
];

/// A step as it is written.
pub struct WrittenStep<'t> {
    pub name: Text<'t>,
    pub sources: Vec<Text<'t>>,
    pub section: Section<'t>,
    kind: Option<(&'static str, Check)>,
}

impl<'t> WrittenStep<'t> {
    /// A step without `from` reads the `previous` one.
    pub fn read(
        name: Text<'t>,
        mut section: Section<'t>,
        previous: &mut Option<&'t str>,
        document: &mut Document<'_>,
    ) -> WrittenStep<'t> {
        section.require("type", "type = \"filter\"", document);
        let kind = section.choice("type", &TYPES.map(|kind| (kind.0, kind)), document);
        section.further_keys = match kind {
            Some(("match" | "rules", _)) => &["type", "from", "into", "unmatched"],
            Some(("decision", _)) => &["type", "from", "into"],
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
        WrittenStep { name, sources, section, kind }
    }

    /// Its name, and its `type`.
    pub fn label(&self) -> (&str, &'static str) {
        (self.name.value, self.kind.map_or("", |(kind, _)| kind))
    }
}

impl FlowReader<'_, '_> {
    pub(super) fn step(&mut self, step: &WrittenStep<'_>, sources: &[usize]) -> Option<Vec<usize>> {
        let (kind, check) = step.kind?;
        if sources.is_empty() || (sources.len() > 1 && kind != "union") {
            let message = "`from` names one stream here; only a union takes several";
            self.document.error(Diagnostic::new(step.name.span.clone(), message));
            return None;
        }
        if self.document.trace.is_some() {
            let expressions = Sources::read(kind, &step.section, self.declared_for(sources[0]));
            self.document
                .trace(|trace| trace.steps.push((step.name.value.to_owned(), expressions)));
        }
        let ports = check(self, step, sources)?;
        let lists_fields =
            ["keep", "schema"].iter().any(|&key| step.section.table.contains_key(key));
        if lists_fields || sources.iter().any(|source| self.closed.contains(source)) {
            self.closed.extend(&ports);
        }
        Some(ports)
    }

    /// The model's declarations, with the fields of a stream as the input.
    pub(super) fn declared_for(&self, stream: usize) -> Declarations {
        let (input, allowed) = (self.wiring.fields(stream), self.wiring.allowed(stream).to_vec());
        Declarations { input, allowed, ..self.declared.clone() }
    }
}

fn map(
    reader: &mut FlowReader<'_, '_>,
    step: &WrittenStep<'_>,
    sources: &[usize],
) -> Option<Vec<usize>> {
    let FlowReader { wiring, declared, document, last_fields, .. } = reader;
    let input = last_fields.of(wiring, sources[0]);
    let scope = Scope { allowed: wiring.allowed(sources[0]), ..declared.scope(None) };
    let event = super::map::read(&step.section, scope, input, document)?;
    let event = super::conform(event, &step.section, declared, document)?;
    Some(vec![wiring.assign(step.label(), step.name.value, vec![(sources[0], event)])])
}

fn union(
    reader: &mut FlowReader<'_, '_>,
    step: &WrittenStep<'_>,
    sources: &[usize],
) -> Option<Vec<usize>> {
    let FlowReader { wiring, declared, document, .. } = reader;
    step.section.allow(&["strict", "schema"], document);
    let is_strict = step.section.flag("strict", document).unwrap_or(false);
    let schemas = Vec::from_iter(sources.iter().map(|&at| wiring.fields(at)));
    let names = |fields: &[Field]| Vec::from_iter(fields.iter().map(|field| field.name.clone()));
    if let Some(at) = schemas.iter().position(|it| is_strict && names(it) != names(&schemas[0])) {
        let [first, other] = [0, at].map(|at| names(&schemas[at]).join(", "));
        let message = format!("a strict union needs the fields ({first}), but this has ({other})");
        document.error(Diagnostic::new(step.sources[at].span.clone(), message));
        return None;
    }
    let events = united(&schemas).and_then(|fields| {
        schemas.iter().map(|schema| Mapped::identity(schema).conform(&fields, true)).collect()
    });
    let events: Vec<Mapped<'_>> =
        events.map_err(|misfit| document.error(misfit.at(step.name.span.clone()))).ok()?;
    let conformed = |(&source, event)| {
        Some((source, super::conform(event, &step.section, declared, document)?))
    };
    let events = sources.iter().zip(events).map(conformed).collect::<Option<_>>()?;
    Some(vec![wiring.assign(step.label(), step.name.value, events)])
}

fn split(
    reader: &mut FlowReader<'_, '_>,
    step: &WrittenStep<'_>,
    sources: &[usize],
) -> Option<Vec<usize>> {
    step.section.allow(&["ports"], reader.document);
    step.section.require("ports", "ports = [\"first\", \"second\"]", reader.document);
    let names =
        filter::distinct_names(&step.section.texts("ports", reader.document)?, reader.document)?;
    if names.is_empty() {
        reader.document.error(Diagnostic::new(step.name.span.clone(), "a split needs a port"));
    }
    Some(names.iter().map(|port| reader.wiring.pass(step.label(), sources[0], port)).collect())
}

/// A filter, a match table or a rule table.
fn table(
    reader: &mut FlowReader<'_, '_>,
    step: &WrittenStep<'_>,
    sources: &[usize],
) -> Option<Vec<usize>> {
    let ((name, kind), declared) = (step.label(), reader.declared_for(sources[0]));
    let FlowReader { wiring, document, tables, .. } = reader;
    let table = ModelTable::read(kind, Some(name), &step.section, declared, document)?;
    let lookup = table.lookup.clone();
    if let TableKind::Filter(_) = lookup.kind {
        tables.push(table.into());
        return Some(wiring.route(step.label(), sources[0], lookup));
    }
    let drops = step.section.choice("unmatched", &[("drop", ())], document).is_some();
    let into = step.section.text("into", document).unwrap_or_else(|| step.name.clone());
    if lookup.ruleset.input.iter().any(|field| field.name == into.value) {
        let message =
            format!("there is already a field `{}` for the result to go into", into.value);
        let help = "name another with `into = \"...\"`".to_owned();
        document.error(Diagnostic::new(into.span, message).with_help(help));
        return None;
    }
    tables.push(table.into());
    let into = Field::new(into.value, Kind::Record(lookup.results.table.fields.as_slice().into()));
    Some(wiring.join(step.label(), sources[0], lookup, into, drops).into())
}
