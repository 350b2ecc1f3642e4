//! Turns other products' rules into models. Nothing here touches a file.

mod dmn;
mod nussknacker;
mod rule_table;
mod sbapp;
mod tibco;
mod xml;

use chrono_tz::Tz;
pub use nussknacker::nussknacker;
pub use sbapp::{ModuleOptions, Open, sbapp};
use xml::Element;

use crate::diagnostic::Report;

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
    let root = Element::parse(xml).map_err(|why| rule_table::refusal(origin, &[why]))?;
    let draft = match root.name.as_str() {
        "Table" => tibco::read(&root),
        "definitions" => dmn::read(&root, decision),
        other => {
            let why = format!("<{other}> is neither a TIBCO decision table nor DMN definitions");
            return Err(rule_table::refusal(origin, &[why]));
        }
    };
    draft.model(origin, decision.or(root.attribute("name")).unwrap_or(origin), timezone)
}
