//! `rowmatch run`: its options, as a call of the library's [`Run`].

mod options;
mod progress;

use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use options::Writing;
use progress::Commentary;
use rowmatch_ir::graph::ModelKind;

use super::inline::{Drafted, Inline};
use super::options::{Clock, Reading};
use super::{Stop, counted, load_bundle, show, tell};
use crate::live::{WatchGroup, Watcher};
use crate::matcher::{Engine, Matcher};
use crate::model::{Bundle, Model};
use crate::stream::{self, Control, Input, Options, Run, Tally};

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
    writing: Writing,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    inline: Inline,
}

impl From<stream::Error> for Stop {
    fn from(error: stream::Error) -> Stop {
        Stop::Invalid(error.to_string())
    }
}

impl Arguments {
    /// The model, its files unless it is inferred, and the events.
    fn load(&self, options: &Options) -> Result<(Model, Option<Bundle>, Input), Stop> {
        let mut input = self.events().map_or_else(Input::stdin, Input::path);
        input = self.reading.from.into_iter().fold(input, Input::format);
        for (setting, value) in self.reading.settings() {
            input = input.setting(setting, value)?;
        }
        let Some(mut draft) = self.inline.draft(&self.reading)? else {
            let missing = "give a model, --table FILE and --when CONDITION, or --where PREDICATE";
            let path = self.model.as_ref().ok_or(missing)?;
            let mut bundle = super::open(path, self.stream.as_deref())?;
            return Ok((load_bundle(&mut bundle, &self.clock)?, Some(bundle), input));
        };
        if self.events.is_some() {
            return Err("give either a model or --table or --where, and one file of events".into());
        }
        let is_filter = matches!(draft, Drafted::Filter(_));
        let keep_others = options.may_write_undeclared(&self.writing.output(), is_filter);
        let events = self.inline.open(&mut draft, self.events(), &self.reading, keep_others)?;
        Ok((draft.model()?, None, input.opened(events)))
    }

    /// The file of events, unless they are on standard input.
    fn events(&self) -> Option<&Path> {
        let path = if self.inline.has_rules() { &self.model } else { &self.events };
        path.as_deref().filter(|&path| path != "-")
    }

    fn compile(&self, model: &Model) -> Result<Matcher, Stop> {
        if self.stream.is_some() && model.kind() != ModelKind::Flow {
            return Err("--stream is for flows".into());
        }
        model.chosen_input()?;
        match self.writing.has_trail()? {
            true => Ok(model.clone().with_trail().compile_with(self.engine)?),
            false => Ok(model.compile_with(self.engine)?),
        }
    }

    /// Keeps a run in step with the files of its model, until the watcher is stopped.
    fn follow(&self, watcher: Watcher, control: &Control) {
        let mut version = 1;
        let prepare = |bundle: &mut Bundle| {
            let model = load_bundle(bundle, &self.clock)?;
            control.protect(model.files())?;
            self.compile(&model)
        };
        watcher.run(prepare, |matcher| {
            match matcher.and_then(|matcher| Ok(control.replace(matcher)?)) {
                Ok(next) => {
                    version = next;
                    tell(&format!("version {version} of the model now serves"));
                    return true;
                }
                Err(Stop::Problems(report)) => show(&report),
                Err(Stop::Invalid(why)) => tell(&format!("error: {why}")),
                Err(Stop::Failed | Stop::PipeClosed) => {}
            }
            tell(&format!("version {version} still serves"));
            false
        });
    }

    /// Says what has been escaped or has failed, and ends accordingly.
    fn conclude(&self, tally: Tally) -> Result<(), Stop> {
        if tally.escaped > 0 {
            tell(&format!(
                "note: put an apostrophe before {} that a spreadsheet would run; --exact leaves it out",
                counted(tally.escaped, "cell")
            ));
        }
        if tally.failed == 0 {
            return Ok(());
        }
        let kept = self.rejects.as_ref().map(|path| format!("; see {}", path.display()));
        let kept = kept.unwrap_or_default();
        tell(&match self.fail_fast {
            true => format!(
                "stopped at the first failure, after {}{kept}",
                counted(tally.events - 1, "event")
            ),
            false => format!("{} of {} failed{kept}", tally.failed, counted(tally.events, "event")),
        });
        Err(Stop::Failed)
    }
}

pub fn run(arguments: Arguments) -> Result<(), Stop> {
    let Arguments { ref writing, ref rejects, fail_fast, threads, .. } = arguments;
    let mut options = Options { rejects: rejects.clone(), fail_fast, threads, ..writing.options() };
    let (model, bundle, input) = arguments.load(&options)?;
    options.as_of = arguments.clock.as_of(model.timezone())?;
    // Watching starts before the wait for a first event, so that no writer goes unnoticed.
    let watcher = |bundle| Watcher::new(bundle, &WatchGroup::new()?);
    let watched = bundle.filter(|_| arguments.watch).map(watcher).transpose();
    let (watcher, watch) =
        watched.map_err(|error| format!("cannot watch the model: {error}"))?.unzip();
    let run = Run::new(arguments.compile(&model)?, input, writing.output(), options)?;
    let control = run.control();
    control.protect(model.files())?;
    drop(model);
    let tally = std::thread::scope(|scope| {
        let _watch = watch;
        if let Some(mut watcher) = watcher {
            // The first event may have come long after the model was loaded.
            let backlog = watcher.backlog();
            scope.spawn(|| arguments.follow(watcher, &control));
            let _ = backlog.map(|backlog| backlog.recv());
        }
        let shows_progress = std::io::stderr().is_terminal() && !run.writes_to_terminal();
        let mut commentary = Commentary::new(shows_progress);
        run.finish(|notice| commentary.hear(notice))
    })?;
    arguments.conclude(tally)
}
