//! `rowmatch diff`.

use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use rowmatch_ir::Pool;

use super::listing::Listing;
use super::options::Reading;
use super::{Stop, open};
use crate::analyze::{Replay, Tally};
use crate::formats::events::{Decoder, Events, Request};
use crate::model::Model;

/// Find the events whose results differ between two models
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  rowmatch diff old/model.toml new/model.toml --events march.csv"
)]
pub struct Arguments {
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

pub fn run(arguments: Arguments) -> Result<(), Stop> {
    // The old table has often expired, which is why there is a new one.
    let stream = arguments.stream.as_deref();
    let load = |path| Ok::<_, Stop>(open(path, stream)?.load_as_of(DateTime::<Utc>::MIN_UTC)?);
    let models = [load(&arguments.old)?, load(&arguments.new)?];
    let tally = arguments.events.map(|path| replay(&models, &path, &arguments.reading));
    let tally = tally.transpose()?;
    arguments.listing.print(&models[0].diff(&models[1]), tally.as_ref())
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
