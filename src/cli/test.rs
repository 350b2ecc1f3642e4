//! `rowmatch test`.

use std::path::PathBuf;

use super::options::Clock;
use super::{Stop, load_table, print_report};

/// Run the model's examples, and list the rows that none of them reaches
#[derive(clap::Args)]
#[command(after_help = "Example:\n  rowmatch test examples/credit/model.toml")]
pub struct Arguments {
    /// The model file
    model: PathBuf,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    clock: Clock,
}

pub fn run(Arguments { model, json, clock }: Arguments) -> Result<(), Stop> {
    let model = load_table(&model, &clock)?;
    let now = clock.as_of(model.timezone())?.unwrap_or_else(chrono::Utc::now);
    let report = model.test_as_of(now)?;
    print_report(&report, json, report.is_success())
}
