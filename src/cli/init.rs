//! `rowmatch init`.

use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};
use std::{fs, io};

use clap::builder::Resettable;
use rowmatch_ir::rules::Policy;

use super::inline::{Drafted, Inline};
use super::options::Reading;
use super::{Stop, print, show};
use crate::analyze::has_overlaps;
use crate::draft_file::DraftFile;
use crate::formats::events::{Events, Request, Sought};
use crate::formats::text::printable;
use crate::model::{RulesDraft, RulesSource};

const EXAMPLE: &str = "\
Examples:
  rowmatch init --table rates.xlsx events.csv -o model.toml
  rowmatch init --table offers.xlsx --when '#age > #ROW.MinAge' events.csv -o model.toml";

/// Draft a model to keep and edit: from sheets of rules, a table and its condition, or predicates
#[derive(clap::Args)]
#[command(after_help = EXAMPLE, mut_arg("table", |table| table.requires(Resettable::Reset)))]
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
    let Arguments { events, output, inline, reading } = &arguments;
    let events = events.as_deref().map(|path| Some(path).filter(|&path| path != "-"));
    let Some(mut draft) = inline.draft(reading)? else {
        let table =
            inline.table.as_deref().ok_or("init needs --table FILE, or --where PREDICATE")?;
        return draft_rules(table, events, &arguments);
    };
    if let Some(path) = events {
        inline.open(&mut draft, path, reading, false)?;
    }
    draft.model()?;
    deliver(output.as_deref(), inline.table.as_deref(), |table| match &draft {
        Drafted::Table(draft) => draft.to_toml(table, inline.settings(reading)),
        Drafted::Filter(draft) => draft.to_toml(),
    })
}

/// Drafts a rule table or a decision from the sheets at `path`, and says what it has guessed.
fn draft_rules(
    path: &Path,
    events: Option<Option<&Path>>,
    arguments: &Arguments,
) -> Result<(), Stop> {
    let Arguments { output, inline, reading, .. } = arguments;
    let mut sample = Vec::new();
    if let Some(path) = events {
        let notation = &inline.notation(reading)?;
        let request =
            Request { path, format: reading.from, notation, wanted: &[], keep_others: true };
        let mut events = Events::open(request)?;
        events.survey(request, Sought::Some(Vec::new()))?;
        let names = events.schema.names.clone();
        let names = names.iter().map(String::as_str).filter(|name| !name.is_empty());
        sample = events.guess(&Vec::from_iter(names), notation)?.fields;
    }
    let notation = &inline.table_notation(reading)?;
    let policies = [Policy::All, Policy::First, Policy::Unique];
    let draft = RulesDraft::new(RulesSource {
        path,
        notation,
        settings: inline.settings(reading).collect(),
        sample: &sample,
        policy: inline.hit.and_then(|hit| policies.into_iter().find(|policy| policy.hit() == hit)),
        has_overlaps: &has_overlaps,
    })?;
    deliver(output.as_deref(), Some(path), |table| draft.to_toml(table))?;
    // On standard output, the comments of the model say the same.
    for (sheet, guesses) in draft.guesses().into_iter().filter(|_| output.is_some()) {
        let lines = guesses.iter().map(|guess| format!("  {guess}\n"));
        print(format!("{}:\n{}", printable(sheet.chars()), String::from_iter(lines)))?;
    }
    show(&draft.warnings);
    Ok(())
}

/// Writes the `text` of a model, which takes the path from there to its `table`.
fn deliver(
    output: Option<&Path>,
    table: Option<&Path>,
    text: impl Fn(&str) -> String,
) -> Result<(), Stop> {
    // With `/` in its paths, a model that was drafted on Windows also opens elsewhere.
    let text = |table: Option<&Path>| {
        text(&table.unwrap_or(Path::new("")).to_string_lossy().replace(MAIN_SEPARATOR, "/"))
    };
    let Some(output) = output else { return print(text(table)) };
    let table = table.map(|table| relative(table, output)).transpose();
    let table = table.map_err(|error| Stop::unwritable(&output.display().to_string(), error))?;
    Ok(DraftFile::holding(output, text(table.as_deref()).as_bytes())?.complete_new()?)
}

/// The path of `table` from the folder of `model`.
fn relative(table: &Path, model: &Path) -> io::Result<PathBuf> {
    let folder =
        |file: &Path| fs::canonicalize(std::path::absolute(file)?.parent().unwrap_or(file));
    let (to, from) = (folder(table)?, folder(model)?);
    let shared = to.components().zip(from.components()).take_while(|(a, b)| a == b).count();
    if shared == 0 {
        // They are on different drives.
        return std::path::absolute(table);
    }
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    Ok(up.chain(to.components().skip(shared)).chain(table.components().next_back()).collect())
}
