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
use output::{Layout, Output, Target};
use pipeline::{Job, Route, Takes};
use results::Results;

use super::draft::{Drafted, Inline};
use super::options::{Clock, Reading};
use super::{Stop, counted, load_any, tell};
use crate::formats::events::{Decoder, Events, Request};
use crate::model::Loaded;
use crate::{Engine, Flow, Model, Router};

const EXAMPLES: &str = "\
Examples:
  rowmatch run model.toml events.jsonl                  the matching rows of each event
  rowmatch run model.toml events.csv -o decided.csv     each event joined to its rows
  rowmatch run model.toml events.parquet --only matched --select id,Plan -o plans.parquet
  tail -f events.jsonl | rowmatch run model.toml --emit ids --rejects bad.jsonl
  rowmatch run --table offers.xlsx --when '#age > #ROW.MinAge' events.csv
  rowmatch run --where 'quantity >= 10000' trades.csv   the events that pass, unchanged
  rowmatch run filter.toml trades.csv --out-dir split   a file per port";

/// Match every event of a file or a pipe
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The model file, unless the rules are given as options
    model: Option<PathBuf>,
    /// CSV, TSV, JSON Lines, a JSON array, Parquet or Arrow, perhaps in gzip or zstd [default: standard input]
    events: Option<PathBuf>,
    /// The input of a flow on which the events arrive, if it has several
    #[arg(long, value_name = "NAME")]
    stream: Option<String>,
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
    fn model(&self, layout: &Layout<'_>) -> Result<(Loaded, Option<Events>), Stop> {
        let Some(mut draft) = self.inline.draft(&self.reading)? else {
            let missing = "give a model, --table FILE and --when CONDITION, or --where PREDICATE";
            let path = self.model.as_ref().ok_or_else(|| missing.to_owned())?;
            return Ok((load_any(path, &self.clock)?, None));
        };
        if self.events.is_some() {
            return Err("give either a model or --table or --where, and one file of events"
                .to_owned()
                .into());
        }
        let keep_others = self.keeps_others(layout, matches!(draft, Drafted::Filter(_)));
        let events = self.inline.open(&mut draft, self.events(), &self.reading, keep_others)?;
        Ok((Loaded::Rules(draft.model()?), Some(events)))
    }

    /// The file of events, unless they are on standard input.
    fn events(&self) -> Option<&Path> {
        let path = if self.inline.has_rules() { &self.model } else { &self.events };
        path.as_deref().filter(|&path| path != "-")
    }

    /// Whether the columns that the rules do not read are needed too.
    fn keeps_others(&self, layout: &Layout<'_>, is_filter: bool) -> bool {
        layout.shows_events() || self.rejects.is_some() || (is_filter && self.output.is_open())
    }

    /// The position of the input of a flow on which the events arrive.
    fn input_of(&self, flow: &Flow) -> Result<usize, String> {
        let names: Vec<&str> = flow.inputs().iter().map(|input| input.name.as_str()).collect();
        let chosen = match &self.stream {
            Some(stream) => names.iter().position(|name| name == stream),
            None => (names.len() == 1).then_some(0),
        };
        chosen.ok_or_else(|| {
            format!("--stream must name the input that the events arrive on: {}", names.join(", "))
        })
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

    /// Prepares a run of a table or a filter.
    fn prepare(
        &self,
        model: &Model,
        opened: Option<Events>,
        mut layout: Layout<'_>,
    ) -> Result<Prepared, Stop> {
        let (input, ports) = (&model.ruleset().input, model.ports());
        let notation = &self.reading.notation(model.timezone())?;
        let wanted: &Vec<&str> = &input.iter().map(|field| field.name.as_str()).collect();
        let keep_others = self.keeps_others(&layout, !ports.is_empty());
        let request = Request {
            path: self.events(),
            format: self.reading.from,
            notation,
            wanted,
            keep_others,
        };
        let mut events = opened.map_or_else(|| Events::open(request), Ok)?;
        let port_table = (!ports.is_empty()).then(|| {
            layout.for_ports(ports.len(), events.schema.format);
            results::port_table(ports, layout.shows_port(ports.len()))
        });
        let results =
            port_table.as_ref().map_or(Results::of(model), |table| Results { table, rules: None });
        let targets = self.targets(&layout, ports, model.files())?;
        if layout.needs_columns(results.table) {
            events.survey(request, layout.event_names(results.table).as_deref())?;
        }
        let mut decoder = Decoder::new(&events.schema, input, notation)?;
        let routes = targets.iter().map(|target| layout.route(&mut decoder, results, target));
        let routes = routes.collect::<Result<_, _>>()?;
        let decider = Decider::new(model, self.engine, self.clock.as_of(model.timezone())?)?;
        Ok(Prepared { events, decoder, decider, routes })
    }

    fn prepare_flow(&self, flow: &Flow, mut layout: Layout<'_>) -> Result<Prepared, Stop> {
        let (at, outputs) = (self.input_of(flow)?, flow.outputs());
        let (input, notation) = (&flow.inputs()[at], &self.reading.notation(flow.timezone())?);
        let wanted: &Vec<&str> = &input.fields.iter().map(|field| field.name.as_str()).collect();
        let (path, keep_others) = (self.events(), self.rejects.is_some());
        let events = Events::open(Request {
            path,
            format: self.reading.from,
            notation,
            wanted,
            keep_others,
        })?;
        let decoder = Decoder::new(&events.schema, &input.fields, notation)?;
        for (_, name) in decoder
            .schema
            .names
            .iter()
            .enumerate()
            .filter(|&(at, _)| decoder.input_at(at).is_none())
        {
            tell(&format!(
                "warning: `{}` does not declare the column `{name}`, so no output has it",
                input.name
            ));
        }
        layout.for_flow(events.schema.format);
        let names: Vec<String> = outputs.iter().map(|output| output.name.clone()).collect();
        let targets = self.targets(&layout, &names, flow.files())?;
        let routes = targets.iter().map(|target| layout.route_flow(outputs, target));
        let routes = routes.collect::<Result<_, _>>()?;
        let decider = Decider::of_flow(
            Router::new(flow, self.engine)?,
            at,
            self.clock.as_of(flow.timezone())?,
        );
        Ok(Prepared { events, decoder, decider, routes })
    }
}

/// The stages of a run, with its outputs opened.
struct Prepared {
    events: Events,
    decoder: Decoder,
    decider: Decider,
    routes: Vec<(Route, Destination)>,
}

pub fn run(arguments: Arguments) -> Result<(), Stop> {
    let Arguments { output, rejects, .. } = &arguments;
    let layout = output.layout()?;
    let Prepared { events, decoder, decider, mut routes } = match arguments.model(&layout)? {
        (Loaded::Flow(flow), _) => arguments.prepare_flow(&flow, layout)?,
        _ if arguments.stream.is_some() => return Err("--stream is for flows".to_owned().into()),
        (Loaded::Rules(model), opened) => arguments.prepare(&model, opened, layout)?,
    };
    for (field, _) in decoder.input.iter().zip(&decoder.positions).filter(|(_, at)| at.is_none()) {
        let origin = &decoder.schema.origin;
        tell(&format!("warning: {origin} has no column `{}`, so that field is null", field.name));
    }
    if let Some(path) = rejects {
        let writer = Box::new(write::Verbatim::new(&decoder.schema));
        let destination = Destination::open(Some(path), decoder.schema.format.into(), &*writer)?;
        routes.push((Route { takes: Takes::Failed, writer }, destination));
    }
    let (routes, destinations) = routes.into_iter().unzip();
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
