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
mod zen;

pub use dmn::{DmnOptions, Neighbours};
pub use nussknacker::nussknacker;
use rowmatch_ir::Field;
pub use sample::Sample;
pub use sbapp::{ModuleOptions, Open, sbapp};
use xml::Element;
pub use zen::{is_zen, zen};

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

/// The kinds of text that can be imported.
#[cfg(feature = "cli")]
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Foreign {
    Zen,
    Nussknacker,
    Module,
    Tibco,
    Dmn,
}

#[cfg(feature = "cli")]
impl Foreign {
    /// What the file of this name and text is.
    pub fn of(name: &str, text: &str) -> Foreign {
        match text.trim_start().starts_with('<') {
            _ if name.to_lowercase().ends_with(".sbapp") => Foreign::Module,
            true if text.contains("efinitions") => Foreign::Dmn,
            true => Foreign::Tibco,
            false if is_zen(text) => Foreign::Zen,
            false => Foreign::Nussknacker,
        }
    }

    /// The models in `text`. Each kind takes what it needs of both sets of options.
    pub fn read(
        self,
        origin: &str,
        text: &str,
        module: ModuleOptions<'_>,
        dmn: DmnOptions<'_>,
    ) -> Result<Vec<Imported>, Report> {
        Ok(match self {
            Foreign::Zen => vec![zen(origin, text, dmn.sample, dmn.timezone, module.open)?],
            Foreign::Nussknacker => nussknacker(origin, text, &dmn.sample.kinds(), dmn.timezone)?,
            Foreign::Module => vec![sbapp(origin, text, module)?],
            Foreign::Tibco | Foreign::Dmn => vec![decision_table(origin, text, dmn)?],
        })
    }
}

/// Reads a TIBCO decision table or a DMN file, which messages call `origin`.
///
/// A TIBCO table takes only the time zone of the `options`. The error names all that cannot be
/// carried over.
pub fn decision_table(
    origin: &str,
    xml: &str,
    options: DmnOptions<'_>,
) -> Result<Imported, Report> {
    let root = Element::parse(xml).map_err(|why| refusal(origin, &[why]))?;
    match root.name.as_str() {
        "Table" => {
            let title = root.attribute("name").unwrap_or(origin);
            tibco::read(&root).model(origin, title, options.timezone)
        }
        "definitions" => dmn::read(origin, root, options),
        "Definitions" => Err(refusal(origin, &["this is DMN 1.0; save it as 1.1 or later".into()])),
        other => {
            let why = format!("<{other}> is neither a TIBCO decision table nor DMN definitions");
            Err(refusal(origin, &[why]))
        }
    }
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
