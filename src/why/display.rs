//! An explanation as text.

use std::fmt::{self, Display, Formatter};

use super::calculation;
use super::report::{Cell, Explanation, NamedValue, Outcome, Row, Status, Step, Test, Verdict};
use crate::formats::text::{printable, quoted};

/// The most results that are written out.
const MOST_RESULTS: usize = 10;
/// The most matching rows that are written with their tests.
const MOST_DETAILED: usize = 3;
/// The most characters of a test, a value or a result.
const LONGEST: usize = 200;

impl Display for Explanation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for sentence in [&self.summary].into_iter().chain(&self.reasons) {
            writeln!(f, "{}", printable(sentence.chars()))?;
        }
        let is_filter = self.matched.iter().chain(&self.nearest).any(|row| row.name.port.is_some());
        let is_flow = self.steps.iter().any(|step| step.from.is_some());
        if !self.results.is_empty() && !is_filter && !is_flow {
            writeln!(f, "\n{}:", if self.results.len() == 1 { "Result" } else { "Results" })?;
            for result in self.results.iter().take(MOST_RESULTS) {
                writeln!(f, "  {}", one_line(result.get()))?;
            }
            write_rest(f, self.results.len(), MOST_RESULTS)?;
        }
        if !self.matched.is_empty() {
            writeln!(f, "\nMatching:")?;
            for (position, row) in self.matched.iter().enumerate() {
                let is_detailed = position < MOST_DETAILED && row.status != Status::Failed;
                write_row(f, row, is_detailed, 2)?;
            }
            write_rest(f, self.matched_count, self.matched.len())?;
        }
        if let Some(first) = self.nearest.first() {
            let heading = match (first.status, self.outcome) {
                (Status::Failed, _) => "Failing",
                (_, Outcome::Matched) => "Nearest that do not match",
                _ => "Nearest",
            };
            writeln!(f, "\n{heading}:")?;
            self.nearest.iter().try_for_each(|row| write_row(f, row, false, 2))?;
        }
        match is_flow || f.alternate() || self.steps.is_empty() {
            true => self.steps.iter().try_for_each(|step| write!(f, "\n{step}"))?,
            false => calculation::write(f, &self.steps)?,
        }
        if let more @ 1.. = self.step_count - self.steps.len() {
            writeln!(f, "\nRepeats of these steps that are left out: {more}.")?;
        }
        if !self.unneeded.is_empty() {
            writeln!(f, "\nNot needed: {}", printable(self.unneeded.join(", ").chars()))?;
        }
        Ok(())
    }
}

impl Display for Step {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let from = self.from.as_ref().map(|stream| format!(", from {}", quoted(stream)));
        writeln!(f, "{} ({}){}:", quoted(&self.name), self.kind, from.unwrap_or_default())?;
        let value =
            |it: &NamedValue| format!("{} = {}", one_line(&it.name), one_line(it.value.get()));
        let mut lines = Vec::from_iter(self.values.iter().map(value));
        let table = self.table.as_ref().map(Explanation::to_string).unwrap_or_default();
        lines.extend(table.lines().filter(|line| !line.is_empty()).map(str::to_owned));
        let result = self.result.as_ref().map(|result| printable(result.get().chars()));
        lines.extend(match (self.formula.as_deref().map(one_line), result) {
            (Some(formula), Some(result)) => Some(format!("{formula} = {}", one_line(&result))),
            (formula, result) => formula.or(result),
        });
        lines.extend(self.fate(lines.is_empty()));
        lines.iter().try_for_each(|line| writeln!(f, "  {line}"))
    }
}

impl Step {
    /// What became of the event here, if that is not plain or there `is_nothing_else` to say.
    pub(super) fn fate(&self, is_nothing_else: bool) -> Option<String> {
        let is_explained = self.table.as_ref().is_some_and(|table| table.error.is_some());
        Some(match (&self.error, &self.cause, self.to.as_deref().map(quoted)) {
            (Some(_), Some(cause), _) => format!("It fails, because {} does.", quoted(cause)),
            (Some(_), ..) if is_explained => return None,
            (Some(_), ..) if self.from.is_some() => "The event fails here.".into(),
            (Some(error), ..) => format!("It fails: {}.", printable(error.chars())),
            (.., Some(to)) if self.dropped => {
                format!("Nothing reads {to}, so the event is dropped.")
            }
            _ if !is_nothing_else => return None,
            (.., Some(to)) => format!("The event goes on to {to}."),
            _ => "Nothing leaves, as the event fails later.".into(),
        })
    }
}

/// Says how many of `count` items are left once `most` have been written.
pub(crate) fn write_rest(f: &mut Formatter<'_>, count: usize, most: usize) -> fmt::Result {
    if count > most { writeln!(f, "  and {} more", count - most) } else { Ok(()) }
}

pub(super) fn write_row(
    f: &mut Formatter<'_>,
    row: &Row,
    shows_passes: bool,
    indent: usize,
) -> fmt::Result {
    let status = match row.status {
        Status::Chosen => ", chosen",
        Status::Outranked => ", outranked",
        Status::Conflicting => ", in conflict",
        Status::Matched | Status::Missed | Status::Failed => "",
    };
    let output =
        |cell: &Cell| format!("{} {}", cell.column, quoted(cell.text.as_deref().unwrap_or("")));
    let outputs = row.outputs.iter().map(output).collect::<Vec<_>>().join(", ");
    let colon = if outputs.is_empty() { "" } else { ": " };
    writeln!(f, "{:indent$}{}{status}{colon}{}", "", row.name.label, one_line(&outputs))?;
    let mut tests = row.tests.iter().filter(|it| shows_passes || it.verdict != Verdict::Passed);
    tests.try_for_each(|test| write_test(f, test, indent + 2, ""))
}

/// Writes `lead` in place of the last spaces of the indent.
fn write_test(f: &mut Formatter<'_>, test: &Test, indent: usize, lead: &str) -> fmt::Result {
    write!(f, "{lead:>indent$}")?;
    if !test.alternatives.is_empty() {
        writeln!(f, "fails every alternative of `{}`", one_line(&test.test))?;
        for alternative in &test.alternatives {
            for (position, test) in alternative.iter().enumerate() {
                write_test(f, test, indent + 4, if position == 0 { "- " } else { "" })?;
            }
        }
        return Ok(());
    }
    let verb = match test.verdict {
        Verdict::Passed => "passes",
        Verdict::Failed => "fails",
        Verdict::Error => "cannot evaluate",
    };
    write!(f, "{verb} `{}`", one_line(&test.test))?;
    let value = |name, json| format!("{} is {}", one_line(name), one_line(json));
    let mut facts: Vec<String> =
        test.values.iter().map(|it| value(&it.name, it.value.get())).collect();
    for Cell { column, text } in &test.cells {
        let column = one_line(column);
        match text {
            Some(text) if *text == test.test => write!(f, " in the column {column}")?,
            Some(text) => facts.push(format!("the cell {column} holds {}", quoted(text))),
            None => facts.push(format!("the cell {column} is empty")),
        }
    }
    if let Some(error) = &test.error {
        write!(f, " ({})", one_line(error))?;
    }
    writeln!(f, "{}{}", if facts.is_empty() { "" } else { ": " }, facts.join(", "))
}

/// A user's text on one short line, without anything that could act on a terminal.
pub(super) fn one_line(text: &str) -> String {
    let joined = text.lines().map(str::trim).collect::<Vec<_>>().join(" ");
    let more = if joined.chars().nth(LONGEST).is_some() { "..." } else { "" };
    printable(joined.chars().take(LONGEST)) + more
}
