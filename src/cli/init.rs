//! `rowmatch init`.

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use super::inline::{Drafted, Inline};
use super::options::Reading;
use super::{Stop, print};
use crate::draft_file::DraftFile;

const EXAMPLE: &str = "\
Example:
  rowmatch init --table offers.xlsx --when '#age > #ROW.MinAge' events.csv -o model.toml";

/// Write the model that `run --table` or `run --where` would infer, to keep and edit
#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub struct Arguments {
    /// Events that show the types of their fields, or - for standard input
    events: Option<PathBuf>,
    /// Write to this new file [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    inline: Inline,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(arguments: Arguments) -> Result<(), Stop> {
    let Arguments { events, output, inline, reading } = arguments;
    let Some(mut draft) = inline.draft(&reading)? else {
        return Err("init needs --table FILE and --when CONDITION, or --where PREDICATE".into());
    };
    if let Some(path) = &events {
        inline.open(
            &mut draft,
            Some(path.as_path()).filter(|&path| path != "-"),
            &reading,
            false,
        )?;
    }
    draft.model()?;
    let text = |table: Option<&Path>| match &draft {
        Drafted::Table(draft) => draft
            .to_toml(&table.unwrap_or(Path::new("")).to_string_lossy(), inline.settings(&reading)),
        Drafted::Filter(draft) => draft.to_toml(),
    };
    let Some(output) = output else { return print(text(inline.table.as_deref())) };
    let table = inline.table.as_deref().map(|table| relative(table, &output)).transpose();
    let table = table.map_err(|error| Stop::unwritable(&output.display().to_string(), error))?;
    Ok(DraftFile::holding(&output, text(table.as_deref()).as_bytes())?.complete_new()?)
}

/// The path of `table` from the folder of `model`.
fn relative(table: &Path, model: &Path) -> io::Result<PathBuf> {
    let folder =
        |file: &Path| fs::canonicalize(std::path::absolute(file)?.parent().unwrap_or(file));
    let (to, from) = (folder(table)?, folder(model)?);
    let shared = to.components().zip(from.components()).take_while(|(a, b)| a == b).count();
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    Ok(up.chain(to.components().skip(shared)).chain(table.components().next_back()).collect())
}
