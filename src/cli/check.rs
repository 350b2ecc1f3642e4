//! `rowmatch check`.

use std::path::PathBuf;

use super::{Stop, counted, load, print};

/// Typecheck a model and its table, and report every error at once
#[derive(clap::Args)]
#[command(after_help = "Example:\n  rowmatch check examples/offers/model.toml")]
pub struct Arguments {
    /// The model file
    model: PathBuf,
}

pub fn run(arguments: Arguments) -> Result<(), Stop> {
    let model = load(&arguments.model)?;
    let table = &model.ruleset().table;
    let (rows, columns) = (counted(table.rows, "row"), counted(table.fields.len(), "column"));
    print(format!("{} is valid: {rows} of {columns}\n", arguments.model.display()))
}
