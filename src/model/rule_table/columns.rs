//! Finding the columns of a rule table in its sheet.

use rowmatch_grammar::cell::{self, Test};
use rowmatch_ir::{Field, Value};

use crate::diagnostic::{Report, Severity};
use crate::formats::names::same_name;
use crate::formats::text::quoted;
use crate::table::Sheet;
use rowmatch_ir::rules::cell_text;

/// The columns that any rule table may have.
pub const OPTIONAL: [&str; 4] = ["id", "priority", "enabled", "description"];

/// Positions in the sheet.
pub struct Layout {
    /// The conditions, and then the actions.
    pub declared: Vec<usize>,
    /// Each of [`OPTIONAL`].
    pub optional: [Option<usize>; 4],
}

pub fn find(sheet: &Sheet, headers: &[&str], report: &mut Report) -> Option<Layout> {
    if let Some((_, twice)) =
        headers.iter().enumerate().find(|&(at, name)| headers[..at].contains(name))
    {
        let help = "give one of them another heading, and name it with `column = \"...\"`".into();
        report.at(
            Severity::Error,
            &sheet.origin,
            format!("the model uses the column `{twice}` twice"),
            Some(help),
        );
        return None;
    }
    let declared = sheet.find_columns(headers, report)?;
    Some(Layout { optional: optional(&sheet.header, &declared), declared })
}

/// The position in `header` of each of [`OPTIONAL`], among those that are not `declared`.
///
/// `rule priority` serves where a condition or an action is called `priority`.
pub fn optional(header: &[String], declared: &[usize]) -> [Option<usize>; 4] {
    OPTIONAL.map(|name| {
        [format!("rule {name}"), name.to_owned()].iter().find_map(|name| {
            let is_it = |at: &usize| !declared.contains(at) && same_name(&header[*at], name);
            (0..header.len()).find(is_it)
        })
    })
}

impl Layout {
    /// Reports the columns with cells that nothing reads. Rules would fire in spite of them.
    pub fn report_unused(
        &self,
        sheet: &Sheet,
        ignored: &[&str],
        input: &[Field],
        report: &mut Report,
    ) {
        for (at, header) in sheet.header.iter().enumerate() {
            let is_known = self.declared.contains(&at)
                || self.optional.contains(&Some(at))
                || ignored.iter().any(|name| same_name(name, header));
            if is_known || sheet.blank_rows(&[at]).len() == sheet.rows() {
                continue;
            }
            let (severity, what) = match likely_purpose(sheet, at, input) {
                Some(what) => (Severity::Error, what),
                None => (Severity::Warning, "is neither a condition nor an action".into()),
            };
            let help = format!("declare it in the model, or set `ignore = [{header:?}]`");
            report.at(
                severity,
                &sheet.origin,
                format!("the column {} {what}", quoted(header)),
                Some(help),
            );
        }
    }
}

/// Why an undeclared column seems meant to decide which rules fire, if it does.
fn likely_purpose(sheet: &Sheet, column: usize, input: &[Field]) -> Option<String> {
    const MEANT_AS: [(&str, &str); 4] = [
        ("priority", "priority"),
        ("enabled", "enabled"),
        ("disabled", "enabled"),
        ("active", "enabled"),
    ];
    let header = sheet.header[column].to_lowercase();
    let is_misspelt = |name: &str| {
        (5..100).contains(&name.len().max(header.len()))
            && name.len().abs_diff(header.len()) < 2
            && strsim::normalized_levenshtein(&name.to_lowercase(), &header) >= 0.7
    };
    let resembles =
        |name: &str| is_misspelt(name) || (header.len() > 3 && name.starts_with(&header));
    let is_test = |&value: &Value<'_>| {
        matches!(cell::parse(cell_text(value)), Ok(Test::Compare(..) | Test::All(_) | Test::Not(_)))
    };
    if input.iter().any(|field| same_name(&field.name, &header) || is_misspelt(&field.name)) {
        Some("is named after an input field, but is not a condition".into())
    } else if let Some((_, meant)) = MEANT_AS.iter().find(|(name, _)| resembles(name)) {
        Some(format!("has no effect, unlike one that is called `{meant}`"))
    } else {
        let has_tests = sheet.columns[column].dictionary.values().iter().any(is_test);
        has_tests.then(|| "holds tests, but is not a condition".into())
    }
}
