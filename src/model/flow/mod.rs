//! A flow's model: its inputs, `[steps]` and `[outputs]`, checked from the inputs downstream.

mod decision;
mod map;
mod steps;
mod wiring;

use std::sync::Arc;

use hashbrown::HashSet;
use steps::WrittenStep;
use wiring::{LastFields, Wiring};

use super::document::{Document, Section, Text};
use super::filter::distinct_names;
use super::{COMMON_KEYS, Declarations, Model, ModelTable, allowed};
use crate::check::Mapped;
use crate::diagnostic::{Diagnostic, Severity, did_you_mean};

const KEYS: [&str; 4] = ["inputs", "steps", "outputs", "examples"];
/// The most steps of one flow.
const MOST_STEPS: usize = 1000;

/// Whether a model is meant as a flow.
pub fn is_flow(root: &Section<'_>) -> bool {
    ["steps", "outputs"].iter().any(|&key| root.table.contains_key(key))
}

/// A flow as far as it has been checked.
struct FlowReader<'r, 'd> {
    wiring: Wiring,
    tables: Vec<Arc<ModelTable>>,
    last_fields: LastFields,
    /// The streams that come after a list of fields, in a `keep` or a `schema`.
    closed: HashSet<usize>,
    declared: Declarations,
    /// The inputs and steps that are done, each with its streams unless it has an error.
    done: Vec<(String, Option<Vec<usize>>)>,
    document: &'r mut Document<'d>,
}

pub fn read(root: &Section<'_>, document: &mut Document<'_>) -> Option<Model> {
    root.allow(&[&COMMON_KEYS[..], &KEYS].concat(), document);
    root.require("outputs", "[outputs]\nBigTrades = \"size.big\"", document);
    let declared = Declarations::read(root, document);
    let inputs = inputs(root, document)?;
    let steps = root.section("steps", document).map(|steps| steps.sections(document));
    let steps = steps.unwrap_or_default();
    if let Some((name, _)) = steps.get(MOST_STEPS) {
        document.error(Diagnostic::new(
            name.span.clone(),
            format!("a flow has at most {MOST_STEPS} steps"),
        ));
        return None;
    }
    let names: Vec<Text<'_>> = inputs.iter().chain(&steps).map(|(name, _)| name.clone()).collect();
    distinct_names(&names, document)?;

    let (wiring, tables, last_fields, closed, done) = Default::default();
    let mut reader = FlowReader { wiring, tables, last_fields, closed, declared, done, document };
    for (name, section) in &inputs {
        let (fields, allowed) = allowed::input(section, reader.declared.timezone, reader.document);
        let stream = reader.wiring.input(name.value, fields, allowed);
        let input = (name.value.to_owned(), reader.declared_for(stream));
        reader.document.trace(|trace| trace.inputs.push(input));
        reader.done.push((name.value.to_owned(), Some(vec![stream])));
    }
    let mut previous = (inputs.len() == 1).then(|| inputs[0].0.value);
    let step = |(name, section)| WrittenStep::read(name, section, &mut previous, reader.document);
    let steps: Vec<WrittenStep<'_>> = steps.into_iter().map(step).collect();
    reader.steps(&steps);
    let outputs = root.section("outputs", reader.document)?;
    reader.outputs(&outputs);
    reader.warn_of_dead_ends(&steps);
    let FlowReader { wiring, tables, declared, document, .. } = reader;
    let is_whole = document.report.errors_outside_cells() == 0;
    is_whole.then(|| Model::new(wiring.finish(), tables, declared.timezone))
}

/// `[input]`, which is called `input`, or else each `[inputs.NAME]`.
fn inputs<'t>(
    root: &Section<'t>,
    document: &mut Document<'_>,
) -> Option<Vec<(Text<'t>, Section<'t>)>> {
    let Some(named) = root.section("inputs", document) else {
        root.require("input", "[input]\nquantity = \"int\"", document);
        let section = root.section("input", document)?;
        return Some(vec![(Text { value: "input", span: section.span.clone() }, section)]);
    };
    if root.table.contains_key("input") || named.table.is_empty() {
        let message = "a flow has either one [input], or an [inputs.NAME] for each of its inputs";
        document.error(Diagnostic::new(named.span.clone(), message));
    }
    Some(named.sections(document))
}

/// `event` in the schema that `section` declares, if it declares one.
fn conform<'i>(
    event: Mapped<'i>,
    section: &Section<'_>,
    Declarations { schemas, .. }: &Declarations,
    document: &mut Document<'_>,
) -> Option<Mapped<'i>> {
    let Some(name) = section.text("schema", document) else { return Some(event) };
    let outcome = match schemas.iter().find(|(known, _)| known == name.value) {
        Some((_, fields)) => event.conform(fields, false).map_err(|misfit| misfit.at(name.span)),
        None => {
            let help = did_you_mean(name.value, schemas.iter().map(|(known, _)| known.as_str()));
            let message = format!("there is no [schemas.{}]", name.value);
            Err(Diagnostic::new(name.span, message).with_help(help))
        }
    };
    outcome.map_err(|problem| document.error(problem)).ok()
}

/// The input or step that a source such as `size.big` names.
fn owner(source: &str) -> &str {
    source.split_once('.').map_or(source, |(owner, _)| owner)
}

impl FlowReader<'_, '_> {
    /// Checks each step after those that feed it.
    fn steps(&mut self, steps: &[WrittenStep<'_>]) {
        let mut waiting: Vec<&WrittenStep<'_>> = steps.iter().collect();
        while !waiting.is_empty() {
            let names: HashSet<&str> = waiting.iter().map(|step| step.name.value).collect();
            let is_waiting = |source: &Text<'_>| names.contains(owner(source.value));
            let Some(ready) = waiting.iter().position(|step| !step.sources.iter().any(is_waiting))
            else {
                let cycle = self.report_cycle(&waiting);
                waiting.retain(|step| !cycle.contains(&step.name.value));
                self.done.extend(cycle.into_iter().map(|name| (name.to_owned(), None)));
                continue;
            };
            let step = waiting.remove(ready);
            let ports = self.within("step", &step.name, |reader| {
                let sources: Vec<_> =
                    step.sources.iter().map(|source| reader.source(source)).collect();
                reader.step(step, &sources.into_iter().collect::<Option<Vec<_>>>()?)
            });
            self.done.push((step.name.value.to_owned(), ports));
        }
        self.wiring.order_readers(steps.iter().map(|step| step.name.value));
    }

    /// Reports one cycle among steps that all wait for another, and gives its steps.
    fn report_cycle<'t>(&mut self, waiting: &[&WrittenStep<'t>]) -> Vec<&'t str> {
        let mut path = vec![waiting[0]];
        let start = loop {
            let feeds = |source: &Text<'_>| {
                waiting.iter().find(|step| step.name.value == owner(source.value))
            };
            let next =
                path[path.len() - 1].sources.iter().find_map(feeds).expect("every step waits");
            match path.iter().position(|step| step.name.value == next.name.value) {
                Some(start) => break start,
                None => path.push(next),
            }
        };
        let cycle: Vec<&str> = path[start..].iter().rev().map(|step| step.name.value).collect();
        let first = &path[start].name;
        let message =
            format!("these steps form a cycle: {} -> {}", first.value, cycle.join(" -> "));
        let help = "events only move forward, so no step can feed one before it".to_owned();
        self.document.error(Diagnostic::new(first.span.clone(), message).with_help(help));
        cycle
    }

    /// Runs the check of a step or an output, whose problems then name it.
    fn within<T>(
        &mut self,
        role: &str,
        name: &Text<'_>,
        check: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        let errors = self.document.report.errors_outside_cells();
        self.document.subject = format!("{role} `{}`: ", name.value);
        let outcome = check(self);
        self.document.subject.clear();
        outcome.filter(|_| self.document.report.errors_outside_cells() == errors)
    }

    /// The stream that `source` names: an input, a step, or one of its ports by name or number.
    fn source(&mut self, source: &Text<'_>) -> Option<usize> {
        let problem = |message: String| Diagnostic::new(source.span.clone(), message);
        let name = owner(source.value);
        let Some((_, ports)) = self.done.iter().find(|(known, _)| known == name) else {
            let known = self.done.iter().map(|(known, _)| known.as_str());
            let help = did_you_mean(name, known);
            self.document
                .error(problem(format!("there is no input or step `{name}`")).with_help(help));
            return None;
        };
        let Some(ports) = ports else {
            let message = format!("unchecked, until `{name}` before it is right");
            self.document.note(Severity::Warning, problem(message));
            return None;
        };
        let named = |port: &usize| self.wiring.name(*port);
        let found = ports.iter().find(|port| named(port) == source.value).or_else(|| match &source
            .value[name.len()..]
        {
            "" => ports.first().filter(|_| ports.len() == 1),
            number => ports.get(number[1..].parse::<usize>().ok()?.checked_sub(1)?),
        });
        if found.is_none() {
            let names: Vec<&str> = ports.iter().take(10).map(named).collect();
            let help = format!("name one of `{}`", names.join("`, `"));
            self.document.error(
                problem(format!("`{}` is not a port of `{name}`", source.value)).with_help(help),
            );
        }
        found.copied()
    }

    fn outputs(&mut self, outputs: &Section<'_>) {
        let names = outputs.keys();
        distinct_names(&names, self.document);
        if names.is_empty() {
            self.document
                .error(Diagnostic::new(outputs.span.clone(), "a flow needs at least one output"));
        }
        for name in &names {
            self.within("output", name, |reader| reader.output(name.value, outputs));
        }
    }

    /// `Name = "source"`, or a section with `from` and `schema`.
    fn output(&mut self, name: &str, outputs: &Section<'_>) -> Option<()> {
        let section =
            outputs.has_section(name).then(|| outputs.section(name, self.document)).flatten();
        let source = match &section {
            Some(section) => {
                section.allow(&["from", "schema"], self.document);
                section.require("from", "from = \"size.big\"", self.document);
                section.text("from", self.document)
            }
            None => outputs.text(name, self.document),
        };
        let source = self.source(&source?)?;
        let fields = self.wiring.fields(source);
        let mut event = Mapped::identity(&fields);
        if let Some(section) = &section {
            event = conform(event, section, &self.declared, self.document)?;
        }
        let has_schema = section.is_some_and(|section| section.table.contains_key("schema"));
        self.wiring.emit(name, source, &event, !has_schema && !self.closed.contains(&source));
        Some(())
    }

    fn warn_of_dead_ends(&mut self, steps: &[WrittenStep<'_>]) {
        if self.document.report.count(Severity::Error) > 0 {
            return;
        }
        let is_read = |port: &usize| self.wiring.is_read(*port);
        for (name, ports) in &self.done {
            let step = steps.iter().find(|step| step.name.value == name);
            if let Some(step) = step.filter(|_| !ports.iter().flatten().any(is_read)) {
                let message = format!("nothing reads the step `{name}`, so its events are dropped");
                self.document
                    .note(Severity::Warning, Diagnostic::new(step.name.span.clone(), message));
            }
        }
    }
}
