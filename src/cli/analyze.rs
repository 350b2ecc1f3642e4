//! `rowmatch analyze` and `rowmatch diff`.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use rowmatch_ir::Pool;
use serde::Serialize;

use super::options::Reading;
use super::{Stop, json_line, open, print_verdict};
use crate::analyze::{Analysis, Replay, Tally};
use crate::formats::events::{Decoder, Events, Request};
use crate::model::Model;

/// Find invalid cells, duplicate and unreachable rows, overlaps and gaps
#[derive(clap::Args)]
#[command(after_help = "Example:\n  rowmatch analyze examples/credit/model.toml")]
pub struct Arguments {
    /// The model file
    model: PathBuf,
    /// Keep to the steps that events on this input of a flow can reach
    #[arg(long, value_name = "INPUT")]
    stream: Option<String>,
    #[command(flatten)]
    listing: Listing,
}

/// Find the events whose results differ between two models
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  rowmatch diff old/model.toml new/model.toml --events march.csv"
)]
pub struct DiffArguments {
    /// The model as it was
    old: PathBuf,
    /// The model as it is
    new: PathBuf,
    /// Also count the events of this file that change; `-` is standard input
    #[arg(long, value_name = "FILE")]
    events: Option<PathBuf>,
    /// The input of a flow that the events arrive on, if it has several
    #[arg(long, value_name = "INPUT")]
    stream: Option<String>,
    #[command(flatten)]
    listing: Listing,
    #[command(flatten)]
    reading: Reading,
}

#[derive(clap::Args)]
struct Listing {
    /// Print every finding as a line of JSON
    #[arg(long)]
    json: bool,
    /// List every finding in full, however many there are
    #[arg(long)]
    all: bool,
}

pub fn run(arguments: Arguments) -> Result<(), Stop> {
    let analysis = open(&arguments.model, arguments.stream.as_deref())?.analyze()?;
    arguments.listing.print(&analysis, None)
}

pub fn diff(arguments: DiffArguments) -> Result<(), Stop> {
    // The old table has often expired, which is why there is a new one.
    let stream = arguments.stream.as_deref();
    let load = |path| Ok::<_, Stop>(open(path, stream)?.load_as_of(DateTime::<Utc>::MIN_UTC)?);
    let models = [load(&arguments.old)?, load(&arguments.new)?];
    let tally = arguments.events.map(|path| replay(&models, &path, &arguments.reading));
    let tally = tally.transpose()?;
    arguments.listing.print(&models[0].diff(&models[1]), tally.as_ref())
}

impl Listing {
    fn print(&self, analysis: &Analysis, tally: Option<&Tally>) -> Result<(), Stop> {
        #[derive(Serialize)]
        #[serde(tag = "kind", rename = "events")]
        struct Counted<'t> {
            rows: [i64; 0],
            example: (),
            #[serde(flatten)]
            tally: &'t Tally,
        }

        let text = |it: &dyn Display| if self.all { format!("{it:#}") } else { it.to_string() };
        let report = match self.json {
            true => {
                let counted =
                    tally.map(|tally| json_line(&Counted { rows: [], example: (), tally }));
                analysis.findings.iter().map(json_line).chain(counted).collect()
            }
            false => {
                text(analysis) + &tally.map(|it| format!("\n{}", text(it))).unwrap_or_default()
            }
        };
        let is_unchanged = tally.is_none_or(|tally| tally.changed == 0 && tally.failed == 0);
        print_verdict(report, analysis.is_success() && is_unchanged)
    }
}

fn replay(models: &[Model; 2], path: &Path, reading: &Reading) -> Result<Tally, Stop> {
    models.iter().try_for_each(|model| model.chosen_input().map(drop))?;
    let inputs = models.each_ref().map(Model::input);
    let mut wanted: Vec<&str> = inputs.into_iter().flatten().map(|field| &*field.name).collect();
    wanted.sort_unstable();
    wanted.dedup();
    let notations =
        [reading.notation(models[0].timezone())?, reading.notation(models[1].timezone())?];
    let mut events = Events::open(Request {
        path: (path != Path::new("-")).then_some(path),
        format: reading.from,
        notation: &notations[1],
        wanted: &wanted,
        keep_others: false,
    })?;
    let old = Decoder::new(&events.schema, inputs[0], &notations[0])?;
    let new = Decoder::new(&events.schema, inputs[1], &notations[1])?;
    let mut replay = Replay::new(&models[0], &models[1]);
    while let Some(chunk) = events.next_chunk()? {
        let (mut values, mut failures) = (Pool::default(), Vec::new());
        old.decode(&chunk, |mut block| {
            for at in 0..block.len {
                block.columns.iter().for_each(|column| _ = values.push(column.get(at)));
                failures.push(block.failures.remove(&at));
            }
            Ok::<_, String>(())
        })?;
        let (mut position, width) = (0, inputs[0].len());
        new.decode(&chunk, |block| {
            for at in 0..block.len {
                let before = &values.values()[position * width..][..width];
                let after: Vec<_> = block.columns.iter().map(|column| column.get(at)).collect();
                let before = failures[position].as_deref().map_or(Ok(before), Err);
                let after = block.failures.get(&at).map_or(Ok(&after[..]), |why| Err(&**why));
                replay.add([before, after], || block.place(at));
                position += 1;
            }
            Ok::<_, String>(())
        })?;
    }
    Ok(replay.finish())
}
