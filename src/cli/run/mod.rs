//! `rowmatch run`. Reading events, deciding on them and writing the answers are separate stages,
//! which [`pipeline`] runs over chunks of the stream on every core.

mod compressor;
mod decide;
mod destination;
mod formulas;
mod job;
mod output;
mod pipeline;
mod prepare;
mod results;
mod sink;
mod terminal;
mod watch;
mod workbook;
mod write;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arc_swap::ArcSwap;
use output::{Layout, Outlet, Output};

use super::inline::{Drafted, Inline};
use super::options::{Clock, Reading};
use super::{Stop, counted, load_bundle, tell};
use crate::formats::events::Events;
use crate::live::Watcher;
use crate::{Bundle, Engine, Model};

const EXAMPLES: &str = "\
Examples:
  rowmatch run model.toml events.jsonl                  the matching rows of each event
  rowmatch run model.toml events.csv -o decided.csv     each event joined to its rows
  rowmatch run model.toml events.parquet --only matched --select id,Plan -o plans.parquet
  tail -f events.jsonl | rowmatch run model.toml --emit ids --rejects bad.jsonl
  tail -f events.jsonl | rowmatch run model.toml --watch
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
    /// Take up changes to the model and its tables without stopping
    #[arg(long, requires = "model", conflicts_with_all = ["table", "predicates"])]
    watch: bool,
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

/// Where a model has come from.
enum Origin {
    Files(Bundle),
    /// From options, and from these events, which had to be opened for that.
    Inferred(Box<Events>),
}

impl Arguments {
    fn model(&self, layout: &Layout<'_>) -> Result<(Model, Origin), Stop> {
        let Some(mut draft) = self.inline.draft(&self.reading)? else {
            let missing = "give a model, --table FILE and --when CONDITION, or --where PREDICATE";
            let path = self.model.as_ref().ok_or_else(|| missing.to_owned())?;
            let mut bundle = super::open(path, self.stream.as_deref())?;
            return Ok((load_bundle(&mut bundle, &self.clock)?, Origin::Files(bundle)));
        };
        if self.events.is_some() {
            return Err("give either a model or --table or --where, and one file of events".into());
        }
        let keep_others = self.keeps_others(layout, matches!(draft, Drafted::Filter(_)));
        let events = self.inline.open(&mut draft, self.events(), &self.reading, keep_others)?;
        Ok((draft.model()?, Origin::Inferred(events.into())))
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
}

pub fn run(arguments: Arguments) -> Result<(), Stop> {
    let Arguments { output, rejects, .. } = &arguments;
    let (loaded, origin) = arguments.model(&output.layout()?)?;
    let (opened, watched) = match origin {
        Origin::Inferred(events) => (Some(*events), None),
        Origin::Files(bundle) => (None, arguments.watch.then_some(bundle)),
    };
    // Watching starts before the wait for a first event, so that no writer goes unnoticed.
    let watched = watched.map(Watcher::new).transpose();
    let (watcher, watch) =
        watched.map_err(|error| format!("cannot watch the model: {error}"))?.unzip();
    let events = arguments.open(&loaded, opened)?;
    let (job, outlets) = arguments.job(&loaded, &events.schema, 1)?;
    arguments.warn_of_columns(&loaded, &job.decoder)?;
    drop(loaded);
    let destinations = outlets.iter().map(Outlet::open).collect::<Result<_, _>>()?;
    let job = Arc::new(ArcSwap::from_pointee(job));
    let cores = || std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
    let tally = std::thread::scope(|scope| {
        let _watch = watch;
        if let Some(mut watcher) = watcher {
            // The first event may have come long after the model was loaded.
            let backlog = watcher.backlog();
            scope.spawn(|| watch::follow(watcher, &arguments, &job, &outlets));
            let _ = backlog.map(|backlog| backlog.recv());
        }
        pipeline::run(job.clone(), events, destinations, arguments.threads.unwrap_or_else(cores))
    })?;
    if tally.escaped > 0 {
        tell(&format!(
            "note: put an apostrophe before {} that a spreadsheet would run; --exact leaves it out",
            counted(tally.escaped, "cell")
        ));
    }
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
