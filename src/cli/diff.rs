//! `rowmatch diff`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};

use super::listing::Listing;
use super::options::Reading;
use super::{Stop, open};
use crate::analyze::{Analysis, Replay, Tally};
use crate::formats::events::{Audited, Events, Request, Sought};
use crate::formats::names::same_name;
use crate::model::Model;

/// Find the events whose results differ between two models
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  rowmatch diff old/model.toml new/model.toml --events march.csv --by region"
)]
pub struct Arguments {
    /// The model as it was
    old: PathBuf,
    /// The model as it is
    new: PathBuf,
    /// Also show what changes for the events of this file, and by how much; `-` is standard input
    #[arg(long, value_name = "FILE")]
    events: Option<PathBuf>,
    /// Divide those events by a field, a column, or a name of a decision such as `area.Area`
    #[arg(long, value_name = "FIELD", requires = "events")]
    by: Option<String>,
    /// The model whose events are taken from an audit file [default: the one that has had either version]
    #[arg(long, value_name = "NAME", requires = "events")]
    served_as: Option<String>,
    /// How many threads replay the events [default: one per core]
    #[arg(long, value_name = "N", requires = "events")]
    threads: Option<NonZeroUsize>,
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
    let changes = models[0].diff(&models[1]);
    let tally = arguments.events.as_ref().map(|path| arguments.replay(&models, &changes, path));
    let (tally, [old, new]) = (tally.transpose()?, [&arguments.old, &arguments.new]);
    let page =
        || changes.to_html(&format!("From {} to {}", old.display(), new.display()), tally.as_ref());
    let read = models.iter().flat_map(Model::files).chain(&arguments.events);
    arguments.listing.write_page(read, page)?;
    arguments.listing.print(&changes, tally.as_ref())
}

impl Arguments {
    fn replay(&self, models: &[Model; 2], changes: &Analysis, path: &Path) -> Result<Tally, Stop> {
        models.iter().try_for_each(|model| model.chosen_input().map(drop))?;
        let mut replay = Replay::with_causes(&models[0], &models[1], changes);
        // What the models do not know may yet be a column of the events.
        let column =
            self.by.as_deref().and_then(|name| Some((name, replay.divide_by(name).err()?)));
        let fields = models.iter().flat_map(Model::input).map(|field| &*field.name);
        let mut wanted = Vec::from_iter(fields);
        wanted.sort_unstable();
        wanted.dedup();
        let [old, new] = models.each_ref().map(|model| self.reading.notation(model.timezone()));
        let notations = [old?, new?];
        let request = Request {
            path: (path != Path::new("-")).then_some(path),
            format: self.reading.from,
            notation: &notations[1],
            wanted: &wanted,
            keep_others: column.is_some(),
        };
        let audited = Audited {
            name: self.served_as.as_deref(),
            hashes: &models.each_ref().map(Model::hash),
            stream: self.stream.as_deref(),
        };
        let mut events = Events::open_or_replay(request, audited)?;
        if let Some((name, unknown)) = column {
            events.survey(request, Sought::Some(vec![name]))?;
            if !events.schema.names.iter().any(|column| same_name(column, name)) {
                return Err(format!("--by: {unknown}").into());
            }
            replay.divide_by_column(name);
        }
        let threads = self.threads.or_else(|| std::thread::available_parallelism().ok());
        replay.add_file(events, &notations, threads.map_or(1, NonZeroUsize::get))?;
        Ok(replay.finish())
    }
}
