//! Findings as text.

use std::fmt::{self, Display, Formatter};

use super::finding::{Analysis, Closing, Finding, FindingKind, Level, Part, Response, Source};
use crate::formats::text::{printable, quoted};

/// The most findings of one kind and level that a short report shows.
const MOST_SHOWN: usize = 10;
const MOST_SHOWN_INFORMATION: usize = 3;
/// The most characters of a cell or a response that it shows.
const LONGEST_TEXT: usize = 100;
/// The most rows that a message names.
const MOST_NAMED: usize = 6;

const LOCAL_EXAMPLES: &str = "Each table is taken on its own. An example `at table` is an event as \
    that table would get it,\nand values that can never reach the table are not ruled out.";

impl Display for Analysis {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let findings = self.listed(f.alternate());
        for group in groups(&findings) {
            let most = match group[0].severity {
                _ if f.alternate() => usize::MAX,
                _ if group.iter().all(|it| it.is_routine) => 0,
                Level::Info => MOST_SHOWN_INFORMATION,
                _ => MOST_SHOWN,
            };
            for finding in group.iter().take(most) {
                finding.fmt(f)?;
                f.write_str("\n\n")?;
            }
            if group.len() > most && most > 0 {
                let more = counted(&group[most..], "more ");
                writeln!(f, "... and {more}; `--all` lists them\n")?;
            }
        }
        f.write_str(&self.conclusion(&findings))?;
        self.usage.iter().try_for_each(|usage| writeln!(f).and_then(|()| usage.fmt(f)))
    }
}

/// The runs of findings that have one level and kind.
fn groups<'g, 'f>(findings: &'g [&'f Finding]) -> impl Iterator<Item = &'g [&'f Finding]> {
    findings.chunk_by(|a, b| (a.severity, a.kind) == (b.severity, b.kind))
}

impl Analysis {
    /// The findings of a report. Unless it `is_whole`, it leaves out those that follow from others.
    pub(super) fn listed(&self, is_whole: bool) -> Vec<&Finding> {
        self.findings.iter().filter(|it| is_whole || !it.is_implied).collect()
    }

    /// The lines that end a report of these `findings`.
    pub(super) fn conclusion(&self, findings: &[&Finding]) -> String {
        let counts = groups(findings).map(|group| {
            counted(group, "")
                + if group[0].severity == Level::Info { " for information" } else { "" }
        });
        let (counts, Closing { verdict, proof, note }) = (Vec::from_iter(counts), &self.closing);
        let mut text = match (&counts[..], self.is_success()) {
            ([], _) => format!("{verdict}: {proof}.\n"),
            (_, true) => format!("{verdict}; {}.\n", counts.join(", ")),
            (_, false) => format!("Found {}.\n", counts.join(", ")),
        };
        if findings.iter().any(|finding| finding.is_local() && finding.example.is_some()) {
            text += &format!("{LOCAL_EXAMPLES}\n");
        }
        text.extend(note.iter().map(|note| printable(note.chars()) + "\n"));
        text
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let is_whole = f.alternate();
        write!(f, "{}[{}]: ", self.severity, self.kind)?;
        self.part.iter().try_for_each(|part| write!(f, "{part}: "))?;
        f.write_str(&printable(self.message.chars()))?;
        let mut line =
            |label: &str, text: &str| write!(f, "\n  {label:<8} {}", printable(text.chars()));
        let cut = |text: String| match text.char_indices().nth(LONGEST_TEXT) {
            Some((end, _)) if !is_whole => format!("{}...", &text[..end]),
            _ => text,
        };
        if !self.sheet_rows.is_empty() {
            // The rules of a matrix share rows.
            let mut sheet_rows = self.sheet_rows.clone();
            sheet_rows.dedup();
            let noun = if sheet_rows.len() == 1 { "row" } else { "rows" };
            let column = self.column.as_ref().map(|name| format!(", column `{name}`"));
            line(
                "in sheet",
                &format!("{noun} {}{}", listed(&sheet_rows), column.unwrap_or_default()),
            )?;
        }
        let width = self.region.iter().map(|cell| cell.field.chars().count()).max().unwrap_or(0);
        for (at, cell) in self.region.iter().enumerate() {
            let label = [if self.is_partial { "within" } else { "where" }, ""][at.min(1)];
            line(label, &format!("{:<width$}  {}", cell.field, cut(cell.text.clone())))?;
        }
        self.sources.iter().try_for_each(|source| line("from", &source.to_string()))?;
        self.stream.iter().try_for_each(|stream| line("on input", stream))?;
        for (label, response) in [("before", &self.before), ("after", &self.after)] {
            response.iter().try_for_each(|response| line(label, &cut(response.to_string())))?;
        }
        let label = if self.is_local() { "at table" } else { "example" };
        self.example.iter().try_for_each(|event| line(label, event.get()))
    }
}

impl Finding {
    fn is_local(&self) -> bool {
        self.part.as_ref().is_some_and(|part| part.is_local)
    }
}

/// Writes its role and its name.
impl Display for Part {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.role, quoted(&self.name))
    }
}

/// Writes its role, its name and its rows.
impl Display for Source {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.role, quoted(&self.name))?;
        let ending = |count: usize| if count == 1 { "" } else { "s" };
        if !self.rows.is_empty() {
            write!(f, ", {}{} {}", self.noun, ending(self.rows.len()), listed(&self.rows))?;
        }
        let mut sheet_rows = self.sheet_rows.clone();
        sheet_rows.dedup();
        if !sheet_rows.is_empty() {
            write!(f, " (sheet row{} {})", ending(sheet_rows.len()), listed(&sheet_rows))?;
        }
        Ok(())
    }
}

impl Display for Response {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Response::Failed(why) => write!(f, "fails: {why}"),
            Response::Results(records) if records.is_empty() => f.write_str("no match"),
            Response::Results(records) => {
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

/// Such as `3 more gaps`, for findings of one kind.
fn counted(group: &[&Finding], more: &str) -> String {
    let noun = match group[0].kind {
        FindingKind::Invalid if group.iter().all(|it| it.column.is_some()) => "invalid cell",
        FindingKind::Invalid => "invalid row",
        FindingKind::Constant => "constant test",
        FindingKind::Unreachable => "unreachable row",
        FindingKind::Unused => "unused row",
        FindingKind::Changed if group.iter().all(|it| it.example.is_some()) => "changed region",
        FindingKind::Changed => "change",
        FindingKind::Unknown => "open question",
        kind => &kind.to_string(),
    };
    let count = match group[0].kind {
        FindingKind::Unreachable => group.iter().map(|it| it.rows.len().max(1)).sum(),
        _ => group.len(),
    };
    format!("{count} {more}{noun}{}", if count == 1 { "" } else { "s" })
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

/// Such as `1, 2 and 3`, or `1, 2 and 50 more`.
pub fn listed<T: ToString>(items: &[T]) -> String {
    let shown = if items.len() > MOST_NAMED + 1 { MOST_NAMED } else { items.len() };
    let mut names: Vec<String> = items[..shown].iter().map(T::to_string).collect();
    names.extend((shown < items.len()).then(|| format!("{} more", items.len() - shown)));
    match names.split_last() {
        Some((last, rest @ [_, ..])) => format!("{} and {last}", rest.join(", ")),
        _ => names.concat(),
    }
}
