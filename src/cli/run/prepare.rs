//! From the options and a model to the stages of a run.

use std::path::PathBuf;

use super::decide::Decider;
use super::job::Job;
use super::output::{Layout, Outlet, Target};
use super::results::{self, Results};
use super::{Arguments, destination, write};
use crate::cli::{Stop, tell};
use crate::formats::events::{Decoder, Events, Request, Schema};
use crate::formats::source::Format;
use crate::{Field, Model, Table};

impl Arguments {
    /// The fields that events must have.
    pub(super) fn input<'m>(&self, model: &'m Model) -> Result<&'m [Field], String> {
        if self.stream.is_some() && model.only_table().is_some() {
            return Err("--stream is for flows".to_owned());
        }
        model.chosen_input().map(|_| model.input())
    }

    /// Opens the events, unless they are `opened`, and finds the columns that the output needs.
    pub(super) fn open(&self, loaded: &Model, opened: Option<Events>) -> Result<Events, Stop> {
        let wanted: Vec<&str> = self.input(loaded)?.iter().map(|field| &*field.name).collect();
        let keep_others = match loaded.only_table() {
            Some(_) => self.keeps_others(&self.output.layout()?, !loaded.ports().is_empty()),
            None => self.rejects.is_some(),
        };
        let request = Request {
            path: self.events(),
            format: self.reading.from,
            notation: &self.reading.notation(loaded.timezone())?,
            wanted: &wanted,
            keep_others,
        };
        let mut events = opened.map_or_else(|| Events::open(request), Ok)?;
        if let Some(model) = loaded.only_table().map(|_| loaded) {
            let (layout, table) = self.layout(model, events.schema.format)?;
            if layout.needs_columns(&table) {
                events.survey(request, layout.event_names(&table).as_deref())?;
                if layout.is_typed() {
                    write::records::survey(&mut events, request, model.input())?;
                }
            }
        }
        Ok(events)
    }

    /// The layout for events in `format`, and the table that the rows of answers are in.
    fn layout(&self, model: &Model, format: Format) -> Result<(Layout<'_>, Table), String> {
        let (mut layout, ports) = (self.output.layout()?, model.ports());
        if ports.is_empty() {
            return Ok((layout, model.graph().results.table.clone()));
        }
        layout.for_ports(ports.len(), format);
        let table = results::port_table(ports, layout.shows_port(ports.len()));
        Ok((layout, table))
    }

    /// What is done with the events under this version of a model, and where each route leads.
    pub(super) fn job(
        &self,
        loaded: &Model,
        schema: &Schema,
        version: u64,
    ) -> Result<(Job, Vec<Outlet>), Stop> {
        let notation = self.reading.notation(loaded.timezone())?;
        let mut decoder = Decoder::new(schema, self.input(loaded)?, &notation)?;
        let as_of = self.clock.as_of(loaded.timezone())?;
        let (mut routes, decider) = match loaded {
            model if model.only_table().is_some() => {
                let (layout, table) = &self.layout(model, schema.format)?;
                let results = Results { table, rules: model.rule_table(), version };
                let targets = self.targets(layout, model.ports(), model.files())?.into_iter();
                let routes = targets.map(|target| layout.route(&mut decoder, results, target));
                (routes.collect::<Result<Vec<_>, _>>()?, Decider::new(model, self.engine, as_of)?)
            }
            flow => {
                let (mut layout, outputs) = (self.output.layout()?, flow.outputs());
                layout.for_flow(schema.format);
                let names: Vec<String> = outputs.iter().map(|it| it.name.clone()).collect();
                let targets = self.targets(&layout, &names, flow.files())?.into_iter();
                let routes = targets.map(|target| layout.route_flow(outputs, target));
                let routes = routes.collect::<Result<_, _>>()?;
                (routes, Decider::new(flow, self.engine, as_of)?)
            }
        };
        routes.extend(self.rejects.iter().map(|path| self.output.route_rejects(path, schema)));
        let (routes, outlets) = routes.into_iter().unzip();
        Ok((Job { decoder, decider, routes, fail_fast: self.fail_fast }, outlets))
    }

    /// Where the output goes, once that is known to be apart from every input.
    fn targets(
        &self,
        layout: &Layout<'_>,
        ports: &[String],
        files: &[PathBuf],
    ) -> Result<Vec<Target>, Stop> {
        let targets = layout.targets(ports)?;
        let paths = targets.iter().map(|target| target.path.as_deref());
        let paths: Vec<_> = paths.chain(self.rejects.as_deref().map(Some)).collect();
        destination::keep_apart(files, self.events(), &paths)?;
        Ok(targets)
    }

    /// Warns of columns that a flow would lose, and of fields that have no column.
    pub(super) fn warn_of_columns(&self, loaded: &Model, decoder: &Decoder) -> Result<(), Stop> {
        let Schema { names, origin, .. } = &decoder.schema;
        if loaded.only_table().is_none() {
            let input = loaded.inputs().nth(loaded.chosen_input()?).unwrap_or_default();
            for (_, name) in names.iter().enumerate().filter(|it| decoder.input_at(it.0).is_none())
            {
                tell(&format!(
                    "warning: `{input}` does not declare the column `{name}`, so no output has it"
                ));
            }
        }
        for (field, _) in decoder.input.iter().zip(&decoder.positions).filter(|it| it.1.is_none()) {
            tell(&format!(
                "warning: {origin} has no column `{}`, so that field is null",
                field.name
            ));
        }
        Ok(())
    }
}
