//! `rowmatch run`. Reading events, deciding on them and writing the answers are separate stages,
//! which [`pipeline`] runs over chunks of the stream on every core.

mod decide;
mod destination;
mod output;
mod pipeline;
mod results;
mod sink;
mod terminal;
mod write;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use decide::Decider;
use destination::Destination;
use output::Output;
use pipeline::{Job, Route, Takes};
use results::Results;

use super::draft::Inline;
use super::options::{Clock, Reading};
use super::{Stop, counted, load, show, tell};
use crate::formats::events::{Decoder, Events, Request};
use crate::{Engine, Model};

const EXAMPLES: &str = "\
Examples:
  rowmatch run model.toml events.jsonl                  the matching rows of each event
  rowmatch run model.toml events.csv -o decided.csv     each event joined to its rows
  rowmatch run model.toml events.parquet --only matched --select id,Plan -o plans.parquet
  tail -f events.jsonl | rowmatch run model.toml --emit ids --rejects bad.jsonl
  rowmatch run --table offers.xlsx --when '#age > #ROW.MinAge' events.csv";

/// Match every event of a file or a pipe
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The model file, unless the rules are given as options
    model: Option<PathBuf>,
    /// CSV, TSV, JSON Lines, a JSON array, Parquet or Arrow, perhaps in gzip or zstd [default: standard input]
    events: Option<PathBuf>,
    /// Keep the events that fail in this file, as they came
    #[arg(long, value_name = "FILE")]
    rejects: Option<PathBuf>,
    /// Stop at the first event that fails
    #[arg(long)]
    fail_fast: bool,
    /// How rows are found; `scan` is native code without indexes
    #[arg(long, default_value = "compiled")]
    engine: Engine,
    /// How many threads to use [default: one per core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    #[command(flatten)]
    clock: Clock,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    inline: Inline,
}

impl Arguments {
    /// The model, and the events if they had to be opened to infer it.
    fn model(&self, keep_others: bool) -> Result<(Model, Option<Events>), Stop> {
        match (self.inline.draft(&self.reading)?, &self.model) {
            (Some(_), _) if self.events.is_some() => {
                Err("give either a model or --table, and one file of events".to_owned().into())
            }
            (Some(mut draft), _) => {
                let events =
                    self.inline.open(&mut draft, self.events(), &self.reading, keep_others)?;
                Ok((draft.model().inspect(|model| show(model.warnings()))?, Some(events)))
            }
            (None, Some(path)) => Ok((load(path, &self.clock)?, None)),
            (None, None) => {
                Err("give a model, or --table FILE and --when CONDITION".to_owned().into())
            }
        }
    }

    /// The file of events, unless they are on standard input.
    fn events(&self) -> Option<&Path> {
        let path = if self.inline.table.is_some() { &self.model } else { &self.events };
        path.as_deref().filter(|&path| path != "-")
    }
}

pub fn run(arguments: Arguments) -> Result<(), Stop> {
    let Arguments { output, rejects, .. } = &arguments;
    let (layout, path) = (output.layout()?, arguments.events());
    let keep_others = layout.shows_events() || rejects.is_some();
    let (model, opened) = arguments.model(keep_others)?;
    let outputs: Vec<_> = [output.path()].into_iter().chain(rejects.as_deref().map(Some)).collect();
    destination::keep_apart(model.files(), path, &outputs)?;
    let as_of = arguments.clock.as_of(model.timezone())?;
    let notation = &arguments.reading.notation(model.timezone())?;

    let input = &model.ruleset().input;
    let wanted: &Vec<&str> = &input.iter().map(|field| field.name.as_str()).collect();
    let request = Request { path, format: arguments.reading.from, notation, wanted, keep_others };
    let mut events = opened.map_or_else(|| Events::open(request), Ok)?;
    let results = Results::of(&model);
    if layout.needs_columns(results.table) {
        events.survey(request, layout.event_names(results.table).as_deref())?;
    }
    let mut decoder = Decoder::new(&events.schema, input, notation)?;
    for (field, _) in input.iter().zip(&decoder.positions).filter(|(_, at)| at.is_none()) {
        let origin = &decoder.schema.origin;
        tell(&format!("warning: {origin} has no column `{}`, so that field is null", field.name));
    }

    let mut routes = vec![layout.route(&mut decoder, results)?];
    if let Some(path) = rejects {
        let writer = Box::new(write::Verbatim::new(&decoder.schema));
        let destination = Destination::open(Some(path), decoder.schema.format.into(), &*writer)?;
        routes.push((Route { takes: Takes::Failed, writer }, destination));
    }
    let (routes, destinations) = routes.into_iter().unzip();
    let decider = Decider::new(&model, arguments.engine, as_of)?;
    let job = Job { decoder, decider, routes, fail_fast: arguments.fail_fast };
    let cores = || std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
    let tally = pipeline::run(job, events, destinations, arguments.threads.unwrap_or_else(cores))?;
    if tally.failed == 0 {
        return Ok(());
    }
    let kept = rejects.as_ref().map(|path| format!("; see {}", path.display())).unwrap_or_default();
    tell(&match arguments.fail_fast {
        true => format!(
            "stopped at the first failure, after {}{kept}",
            counted(tally.events - 1, "event")
        ),
        false => format!("{} of {} failed{kept}", tally.failed, counted(tally.events, "event")),
    });
    Err(Stop::Failed)
}
