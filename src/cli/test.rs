//! `rowmatch test`.

use std::path::PathBuf;

use super::options::Clock;
use super::{Stop, load_bundle, open, print_report};

/// Run the model's examples, and list the rows that none of them reaches
#[derive(clap::Args)]
#[command(after_help = "Example:\n  rowmatch test examples/credit/model.toml")]
pub struct Arguments {
    /// The model file
    model: PathBuf,
    /// Run only the examples that arrive on this input of a flow
    #[arg(long, value_name = "INPUT")]
    stream: Option<String>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    clock: Clock,
}

pub fn run(Arguments { model, stream, json, clock }: Arguments) -> Result<(), Stop> {
    let model = load_bundle(&mut open(&model, stream.as_deref())?, &clock)?;
    let now = clock.as_of(model.timezone())?.unwrap_or_else(chrono::Utc::now);
    let report = model.test_as_of(now)?;
    print_report(&report, json, report.is_success())
}
