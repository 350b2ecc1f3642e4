//! `rowmatch check`.

use std::path::PathBuf;

use super::options::Clock;
use super::{Stop, counted, load, print};

/// Typecheck a model and its table, and report every error at once
#[derive(clap::Args)]
#[command(after_help = "Example:\n  rowmatch check examples/offers/model.toml")]
pub struct Arguments {
    /// The model file
    model: PathBuf,
    #[command(flatten)]
    clock: Clock,
}

pub fn run(arguments: Arguments) -> Result<(), Stop> {
    let model = load(&arguments.model, &arguments.clock)?;
    let table = &model.ruleset().table;
    let size = match model.rule_table() {
        Some(rules) => format!(
            "{} with {} and {}",
            counted(rules.rules().len(), "rule"),
            counted(rules.conditions().len(), "condition"),
            counted(rules.actions().len(), "action")
        ),
        None => {
            format!("{} of {}", counted(table.rows, "row"), counted(table.fields.len(), "column"))
        }
    };
    print(format!("{} is valid: {size}\n", arguments.model.display()))
}
