//! Turns other products' rules into models. Nothing here touches a file.

mod cells;
mod decision;
mod dmn;
mod nussknacker;
mod rule_table;
mod sample;
mod sbapp;
mod table;
mod tibco;
mod xml;

use chrono_tz::Tz;
pub use nussknacker::nussknacker;
use rowmatch_ir::Field;
pub use sample::Sample;
pub use sbapp::{ModuleOptions, Open, sbapp};
use xml::Element;

use crate::diagnostic::Report;
use crate::formats::text::printable;

/// The most problems of one table that are listed.
const MOST_LISTED: usize = 50;

/// One model, ready to be written to a folder.
#[derive(Clone, Debug)]
pub struct Imported {
    /// What the source calls it.
    pub title: String,
    /// The name and content of each file. The first is the model.
    pub files: Vec<(String, String)>,
    /// What could not be told from the source, or was carried over inexactly.
    pub notes: Vec<String>,
}

/// Reads a TIBCO decision table or a DMN file, which messages call `origin`.
///
/// `decision` picks one of a DMN file's decisions. The error names all that cannot be carried over.
pub fn decision_table(
    origin: &str,
    xml: &str,
    decision: Option<&str>,
    timezone: Option<Tz>,
) -> Result<Imported, Report> {
    let root = Element::parse(xml).map_err(|why| refusal(origin, &[why]))?;
    let draft = match root.name.as_str() {
        "Table" => tibco::read(&root),
        "definitions" => dmn::read(&root, decision),
        other => {
            let why = format!("<{other}> is neither a TIBCO decision table nor DMN definitions");
            return Err(refusal(origin, &[why]));
        }
    };
    draft.model(origin, decision.or(root.attribute("name")).unwrap_or(origin), timezone)
}

/// The report of what cannot be carried over from `origin`.
fn refusal(origin: &str, reasons: &[String]) -> Report {
    let mut report = Report::default();
    reasons.iter().take(MOST_LISTED).for_each(|why| report.error(origin, printable(why.chars())));
    if let more @ 1.. = reasons.len().saturating_sub(MOST_LISTED) {
        report.error(origin, format!("and {more} more"));
    }
    report
}

/// Fields as a model declares them.
fn types(fields: &[Field]) -> toml::Table {
    fields.iter().map(|field| (field.name.clone(), field.ty.to_string().into())).collect()
}

/// Notes as comments at the top of a model.
fn to_check(notes: &[String]) -> String {
    notes.iter().map(|note| format!("# To check: {}.\n", printable(note.chars()))).collect()
}
