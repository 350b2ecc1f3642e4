//! `rowmatch analyze`.

use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};

use super::listing::Listing;
use super::options::Reading;
use super::{Stop, events, open};
use crate::analyze::{FindingKind, RowCounter, Usage};
use crate::model::Model;

/// Find invalid cells, duplicate and unreachable rows, overlaps and gaps, also between tables
#[derive(clap::Args)]
#[command(after_help = "Example:\n  rowmatch analyze examples/credit/model.toml")]
pub struct Arguments {
    /// The model file
    model: PathBuf,
    /// Also count how often the events of this file reach each row; `-` is standard input
    #[arg(long, value_name = "FILE")]
    events: Option<PathBuf>,
    /// Keep to the steps that events on this input of a flow can reach
    #[arg(long, value_name = "INPUT")]
    stream: Option<String>,
    /// Look only for these kinds of finding, such as `gap,overlap`
    #[arg(long = "kind", value_name = "KIND", value_delimiter = ',')]
    kinds: Vec<FindingKind>,
    #[command(flatten)]
    listing: Listing,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(arguments: Arguments) -> Result<(), Stop> {
    let Arguments { model, events, stream, kinds, listing, reading } = arguments;
    let mut bundle = open(&model, stream.as_deref())?;
    let analysis = match &events {
        Some(path) => {
            let model = bundle.load_as_of(DateTime::<Utc>::MIN_UTC)?;
            let usage = count(&model, path, &reading)?;
            model.analyze_for(&kinds, &|| false).with_usage(usage)
        }
        None if kinds.contains(&FindingKind::Unused) => {
            return Err("--kind unused needs a file of events; give it with --events".into());
        }
        None => bundle.analyze_for(&kinds, &|| false)?,
    };
    let page = || analysis.to_html(&format!("Analysis of {}", model.display()), None);
    listing.write_page(bundle.files_on_disk().map(|(path, _)| path).chain(events), page)?;
    listing.print(&analysis, None)
}

fn count(model: &Model, path: &Path, reading: &Reading) -> Result<Usage, Stop> {
    let mut counter = RowCounter::new(model)?;
    events::read(model, path, reading, |block| {
        counter.add_block(&block);
        Ok(())
    })?;
    Ok(counter.finish())
}
