//! The steps of a decision as text, in the short form that a person would show to a customer.

use std::fmt::{self, Formatter};

use serde_json::value::RawValue;

use super::display::{one_line, write_rest, write_row};
use super::report::{Cell, Explanation, NamedValue, Outcome, Row, Status, Step, trimmed};
use crate::formats::json;
use crate::formats::text::{printable, quoted};

/// The most rows of one lookup that are written.
const MOST_ROWS: usize = 10;
/// Looked-up values that take more characters get a line each.
const LONGEST_LINE: usize = 100;

pub(super) fn write(f: &mut Formatter<'_>, steps: &[Step]) -> fmt::Result {
    writeln!(f, "\nCalculation:")?;
    for step in steps {
        match &step.formula {
            Some(formula) => write_formula(f, step, formula)?,
            None => write_lookup(f, step)?,
        }
        step.fate(false).iter().try_for_each(|fate| writeln!(f, "    {fate}"))?;
    }
    Ok(())
}

fn write_formula(f: &mut Formatter<'_>, step: &Step, formula: &str) -> fmt::Result {
    let name = one_line(&step.name);
    let value = step.result.as_ref().map(|json| trimmed(json.get()));
    let mut lines =
        Vec::from_iter([Some(formula), step.working.as_deref(), value].into_iter().flatten());
    lines.dedup();
    // A result that only passes on the value of its name has been shown already.
    if lines[0] == step.name && step.error.is_none() {
        return Ok(());
    }
    let (mut lead, width) = (&*name, name.chars().count());
    lines.iter().try_for_each(|line| {
        writeln!(f, "  {:width$} = {}", std::mem::take(&mut lead), one_line(line))
    })
}

fn write_lookup(f: &mut Formatter<'_>, step: &Step) -> fmt::Result {
    let value =
        |it: &NamedValue| format!("{} = {}", one_line(&it.name), one_line(trimmed(it.value.get())));
    let (name, values) = (one_line(&step.name), Vec::from_iter(step.values.iter().map(value)));
    match values.join(", ") {
        line if line.is_empty() => writeln!(f, "  {name}:")?,
        line if line.len() <= LONGEST_LINE => writeln!(f, "  {name}, for {line}:")?,
        _ => writeln!(f, "  {name}, for\n      {}:", values.join(",\n      "))?,
    }
    let Some(table) = &step.table else { return Ok(()) };
    let chosen = Vec::from_iter(table.matched.iter().filter(|row| row.status == Status::Chosen));
    let has_own_results = table.results.len() == table.ids.len();
    for (at, row) in chosen.iter().enumerate().take(MOST_ROWS) {
        let gives = if has_own_results { members(&table.results[at]) } else { outputs(row) };
        writeln!(f, "    {}{} gives {gives}", row.name.label, cells(row))?;
    }
    if table.ids.len() > MOST_ROWS {
        f.write_str("  ")?;
        write_rest(f, table.ids.len(), MOST_ROWS)?;
    }
    match (table.outcome, table.results.first()) {
        (Outcome::Matched, Some(total)) if !has_own_results => {
            writeln!(f, "    together they give {}", members(total))
        }
        (Outcome::Matched, _) => Ok(()),
        (Outcome::Failed, _) => write_doubts(f, table),
        (outcome, result) => {
            let source = if outcome == Outcome::Default { "the default" } else { "it" };
            let instead = result.map(|it| format!(", so {source} gives {}", members(it)));
            writeln!(f, "    no row matches{}", instead.unwrap_or_default())?;
            // A table that collects is meant to have no rows for most events.
            if step.collects {
                Ok(())
            } else {
                write_nearest(f, "the nearest rows", &table.nearest)
            }
        }
    }
}

/// The error of a table, and the rows behind it.
fn write_doubts(f: &mut Formatter<'_>, table: &Explanation) -> fmt::Result {
    writeln!(f, "    It fails: {}.", printable(table.error.iter().flat_map(|it| it.chars())))?;
    for row in table.matched.iter().filter(|row| row.status == Status::Conflicting).take(MOST_ROWS)
    {
        writeln!(f, "    {}{} gives {}", row.name.label, cells(row), outputs(row))?;
    }
    write_nearest(f, "the row that fails", &table.nearest)
}

fn write_nearest(f: &mut Formatter<'_>, heading: &str, rows: &[Row]) -> fmt::Result {
    rows.first().iter().try_for_each(|_| writeln!(f, "    {heading}:"))?;
    rows.iter().try_for_each(|row| write_row(f, row, false, 6))
}

/// The cells of a row that the event has passed, as they are written.
fn cells(row: &Row) -> String {
    let mut cells = Vec::new();
    for test in &row.tests {
        let written = test.cells.iter().filter_map(cell);
        let written = test.cells.is_empty().then(|| quoted(&test.test)).into_iter().chain(written);
        cells.extend(Vec::from_iter(written.filter(|it| !cells.contains(it))));
    }
    if cells.is_empty() {
        String::new()
    } else {
        format!(", with {},", one_line(&cells.join(" and ")))
    }
}

fn cell(Cell { column, text }: &Cell) -> Option<String> {
    Some(format!("{column} {}", quoted(text.as_ref()?)))
}

/// The action cells of a row, as they are written.
fn outputs(row: &Row) -> String {
    match Vec::from_iter(row.outputs.iter().filter_map(cell)) {
        cells if cells.is_empty() => "a match".to_owned(),
        cells => one_line(&cells.join(", ")),
    }
}

/// The members of a JSON object, as in `Area = "B", Rate = 5`.
fn members(object: &RawValue) -> String {
    let mut members = Vec::new();
    let _ = json::members(object.get(), |name, value| {
        members.push(format!("{name} = {}", trimmed(value)));
        Ok(())
    });
    one_line(&members.join(", "))
}
