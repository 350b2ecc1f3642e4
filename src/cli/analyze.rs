//! `rowmatch analyze`.

use std::path::PathBuf;

use super::listing::Listing;
use super::{Stop, open};
use crate::analyze::FindingKind;

/// Find invalid cells, duplicate and unreachable rows, overlaps and gaps
#[derive(clap::Args)]
#[command(after_help = "Example:\n  rowmatch analyze examples/credit/model.toml")]
pub struct Arguments {
    /// The model file
    model: PathBuf,
    /// Keep to the steps that events on this input of a flow can reach
    #[arg(long, value_name = "INPUT")]
    stream: Option<String>,
    /// Look only for these kinds of finding, such as `gap,overlap`
    #[arg(long = "kind", value_name = "KIND", value_delimiter = ',')]
    kinds: Vec<FindingKind>,
    #[command(flatten)]
    listing: Listing,
}

pub fn run(arguments: Arguments) -> Result<(), Stop> {
    let mut bundle = open(&arguments.model, arguments.stream.as_deref())?;
    let analysis = bundle.analyze_for(&arguments.kinds, &|| false)?;
    let page = || analysis.to_html(&format!("Analysis of {}", arguments.model.display()), None);
    arguments.listing.write_page(bundle.files_on_disk().map(|(path, _)| path), page)?;
    arguments.listing.print(&analysis, None)
}
