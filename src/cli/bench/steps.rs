//! Each table of a model on its own, on the events that reach it.

use chrono::{DateTime, Utc};
use rowmatch_ir::graph::{Graph, Scan, Searcher};
use rowmatch_ir::{Context, Moment, RowFailure, Value};
use serde::Serialize;

use super::sample::{Columns, Sample};
use super::timing::Timer;
use crate::cli::Stop;
use crate::matcher::{Engine, Matcher, Scratch};
use crate::model::Model;

#[derive(Serialize)]
pub struct StepFigures {
    pub name: String,
    /// How many times the events and their copies were looked up in the table.
    pub lookups: usize,
    /// Nanoseconds per lookup.
    pub compiled: f64,
    pub batch: f64,
}

/// Finds rows for the interpreter, and keeps the events that it is asked about.
struct Recorder {
    /// For each table, a matcher of its bare rows and its events so far.
    tables: Vec<(Matcher, Sample)>,
    scratch: Scratch,
    scan: Scan,
}

/// The figures of each table that an event of `sample` reaches.
pub fn time(
    model: &Model,
    sample: &Sample,
    as_of: Option<DateTime<Utc>>,
) -> Result<Vec<StepFigures>, Stop> {
    let (graph, input) = (model.graph(), model.chosen_input()?);
    let tables = graph.tables.iter().map(|table| {
        let matcher = Matcher::new(table.ruleset.clone(), Engine::Compiled)?;
        Ok((matcher, Sample::new(table.ruleset.input.len())))
    });
    let tables = tables.collect::<Result<_, Stop>>()?;
    let mut recorder = Recorder { tables, scratch: Scratch::default(), scan: Scan::default() };
    for event in sample.events() {
        let mut context = Context::default();
        context.set_as_of(as_of.map(Into::into));
        // An event that fails has still reached the tables before that.
        let _ = graph.interpret(input, event, &context, &mut recorder);
    }
    let mut figures = Vec::new();
    for (table, (_, sample)) in graph.tables.iter().zip(recorder.tables) {
        let Some(step) = model.step(&table.name).filter(|_| sample.len() > 0) else { continue };
        let (matcher, mut timer) = (step.compile()?, Timer::new(&sample, as_of));
        figures.push(StepFigures {
            name: table.name.clone(),
            lookups: sample.len(),
            compiled: timer.each(&matcher),
            batch: timer.batches(&matcher, &Columns::of(&sample, matcher.input())),
        });
    }
    Ok(figures)
}

impl Searcher for Recorder {
    fn set_now(&mut self, now: Moment) {
        self.scratch.set_as_of(now.to_utc());
        self.scan.set_now(now);
    }

    fn search(
        &mut self,
        graph: &Graph,
        table: usize,
        event: &[Value<'_>],
    ) -> Result<&[u32], RowFailure> {
        let (matcher, sample) = &mut self.tables[table];
        sample.push(event.iter().copied());
        matcher.find(event, &mut self.scratch).or_else(|_| self.scan.search(graph, table, event))
    }
}
