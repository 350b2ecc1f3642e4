//! Findings as text.

use std::fmt::{self, Display, Formatter};

use super::finding::{Analysis, Finding, FindingKind, Level, Outcome};
use super::subject::listed;
use crate::formats::text::printable;

/// The most findings of one kind and level that a short report shows.
const MOST_SHOWN: usize = 10;
const MOST_SHOWN_INFORMATION: usize = 3;
/// The most characters of a cell or an outcome that it shows.
const LONGEST_TEXT: usize = 100;

impl Display for Analysis {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let findings: Vec<&Finding> =
            self.findings.iter().filter(|it| f.alternate() || !it.is_implied).collect();
        let mut counts = Vec::new();
        for group in findings.chunk_by(|a, b| (a.severity, a.kind) == (b.severity, b.kind)) {
            let most = match group[0].severity {
                _ if f.alternate() => usize::MAX,
                Level::Info => MOST_SHOWN_INFORMATION,
                _ => MOST_SHOWN,
            };
            for finding in group.iter().take(most) {
                finding.fmt(f)?;
                f.write_str("\n\n")?;
            }
            if group.len() > most {
                let more = group[0].kind.counted(group.len() - most, "more ");
                writeln!(f, "... and {more}; `--all` lists them\n")?;
            }
            let aside = if group[0].severity == Level::Info { " for information" } else { "" };
            counts.push(group[0].kind.counted(group.len(), "") + aside);
        }
        match (&counts[..], self.is_success()) {
            ([], _) => writeln!(f, "{}", self.all_clear),
            (_, true) => writeln!(f, "No faults; {}.", counts.join(", ")),
            (_, false) => writeln!(f, "Found {}.", counts.join(", ")),
        }
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let is_whole = f.alternate();
        write!(f, "{}[{}]: {}", self.severity, self.kind, printable(self.message.chars()))?;
        let mut line =
            |label: &str, text: &str| write!(f, "\n  {label:<8} {}", printable(text.chars()));
        let cut = |text: String| match text.char_indices().nth(LONGEST_TEXT) {
            Some((end, _)) if !is_whole => format!("{}...", &text[..end]),
            _ => text,
        };
        if !self.sheet_rows.is_empty() {
            let noun = if self.sheet_rows.len() == 1 { "row" } else { "rows" };
            let column = self.column.as_ref().map(|name| format!(", column `{name}`"));
            line(
                "in sheet",
                &format!("{noun} {}{}", listed(&self.sheet_rows), column.unwrap_or_default()),
            )?;
        }
        let width = self.region.iter().map(|cell| cell.field.chars().count()).max().unwrap_or(0);
        for (at, cell) in self.region.iter().enumerate() {
            let label = [if self.is_partial { "within" } else { "where" }, ""][at.min(1)];
            line(label, &format!("{:<width$}  {}", cell.field, cut(cell.text.clone())))?;
        }
        for (label, outcome) in [("before", &self.before), ("after", &self.after)] {
            outcome.iter().try_for_each(|outcome| line(label, &cut(outcome.to_string())))?;
        }
        self.example.iter().try_for_each(|event| line("example", event.get()))
    }
}

impl Display for Outcome {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Outcome::Failed(why) => write!(f, "fails: {why}"),
            Outcome::Results(records) if records.is_empty() => f.write_str("no match"),
            Outcome::Results(records) => {
                f.write_str(&records.iter().map(|it| record(it)).collect::<Vec<_>>().join(" | "))
            }
        }
    }
}

/// One result, such as `plan = "Basic", price = 5`.
pub fn record(fields: &[(String, String)]) -> String {
    let fields: Vec<String> =
        fields.iter().map(|(name, json)| format!("{name} = {json}")).collect();
    if fields.is_empty() { "a match".into() } else { fields.join(", ") }
}

impl FindingKind {
    /// Such as `3 more gaps`.
    fn counted(self, count: usize, more: &str) -> String {
        let noun = match self {
            FindingKind::Invalid => "invalid cell",
            FindingKind::Constant => "constant test",
            FindingKind::Unreachable => "unreachable row",
            FindingKind::Changed => "changed region",
            FindingKind::Unknown => "open question",
            kind => &kind.to_string(),
        };
        format!("{count} {more}{noun}{}", if count == 1 { "" } else { "s" })
    }
}

/// Writes the word that JSON has for it.
impl Display for FindingKind {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        serde::Serialize::serialize(self, f)
    }
}

/// Writes the word that JSON has for it.
impl Display for Level {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        serde::Serialize::serialize(self, f)
    }
}
