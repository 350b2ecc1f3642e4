//! Rows that are valid but cannot do what their author meant.

use std::sync::Arc;

use hashbrown::HashMap;
use rowmatch_ir::{Context, Expr, FaultKind, Interpreter, Node, Op, Reads, Ruleset};

use super::empty_cells::{BestCase, best_case};
use super::table::{ModelTable, SheetRows};
use crate::check::field_path;
use crate::diagnostic::{Place, Report, Severity};

/// The most combinations of empty cells that are looked at. Each costs a pass over the condition.
const MAX_PATTERNS: usize = 4096;
/// The most rows that are reported for one unusable argument.
const MAX_LISTED: usize = 5;

/// A match table, and where its rows are written.
struct PlacedTable<'t> {
    ruleset: &'t Ruleset,
    sheet: &'t SheetRows,
}

/// Rows that make events fail, as errors, and those that only cannot match, as warnings.
pub(super) fn review(tables: &[Arc<ModelTable>]) -> Report {
    let mut report = Report::default();
    for table in tables {
        let Some(sheet) = &table.sheet else { continue };
        let table = PlacedTable { ruleset: &table.lookup.ruleset, sheet };
        empty_cells(&table, &mut report);
        unusable_cells(&table, &mut report);
    }
    report
}

fn empty_cells(placed: &PlacedTable<'_>, report: &mut Report) {
    let ruleset = placed.ruleset;
    let Ruleset { table, program, condition, .. } = ruleset;
    let mut read = cells(ruleset, *condition);
    read.retain(|&column| table.fields[column as usize].ty.nullable);
    let with_empty =
        |columns: &[u32]| best_case(program, *condition, &|column| columns.contains(&column));
    if read.is_empty() || with_empty(&[]) != BestCase::MayMatch {
        return;
    }
    let mut patterns = HashMap::<Vec<u32>, Vec<usize>>::new();
    for row in 0..table.rows {
        let empty: Vec<u32> = read
            .iter()
            .copied()
            .filter(|&column| table.columns[column as usize].get(row).is_null())
            .collect();
        if patterns.len() < MAX_PATTERNS || patterns.contains_key(&empty) {
            patterns.entry(empty).or_default().push(row);
        }
    }
    let mut blamed = std::collections::BTreeMap::<Vec<u32>, Vec<usize>>::new();
    for (mut empty, rows) in
        patterns.into_iter().filter(|(empty, _)| with_empty(empty) != BestCase::MayMatch)
    {
        // Blame no cell that could be filled in without helping.
        for at in (0..empty.len()).rev() {
            let column = empty.remove(at);
            if with_empty(&empty) == BestCase::MayMatch {
                empty.insert(at, column);
            }
        }
        blamed.entry(empty).or_default().extend(rows);
    }
    for (columns, rows) in blamed {
        let name = |&column: &u32| table.fields[column as usize].name.as_str();
        let names: Vec<&str> = columns.iter().map(name).collect();
        let fails = |&term: &Expr| {
            best_case(program, term, &|column| columns.contains(&column)) == BestCase::AlwaysFails
        };
        let (severity, effect) = match terms(ruleset).iter().any(fails) {
            true => (Severity::Error, "can never match, and can make events fail"),
            false => (Severity::Warning, "can never match"),
        };
        let subject = if rows.len() == 1 { "this row" } else { "these rows" };
        let verb = if names.len() == 1 { "is" } else { "are" };
        let message =
            format!("{subject} {effect}, because `{}` {verb} empty", names.join("` and `"));
        let help = format!(
            "an empty cell is null, which is below every value and equals none; \
             if it means \"any\", write `({} == null or {})`",
            field_path("#ROW", names[0]),
            test_of(ruleset, columns[0]).unwrap_or("..."),
        );
        report.at(severity, placed.place(rows, &columns), message, Some(help));
    }
}

/// The tests that the condition joins with `and`.
fn terms(ruleset: &Ruleset) -> &[Expr] {
    match ruleset.program.node(ruleset.condition) {
        Node::All(terms) => terms,
        _ => std::slice::from_ref(&ruleset.condition),
    }
}

/// The text of the condition's first term that reads `column` and no other.
fn test_of(ruleset: &Ruleset, column: u32) -> Option<&str> {
    let term = terms(ruleset).iter().find(|&&term| cells(ruleset, term) == [column])?;
    ruleset
        .program
        .source(*term)
        .filter(|text| text.matches("#ROW").count() == 1 && text.len() < 100)
}

/// The columns that `expr` reads.
fn cells(ruleset: &Ruleset, expr: Expr) -> Vec<u32> {
    ruleset.program.columns_read(expr).into_iter().map(|column| column as u32).collect()
}

/// Cells that a function refuses whatever the event is, such as a pattern that is not one.
fn unusable_cells(placed: &PlacedTable<'_>, report: &mut Report) {
    let ruleset = placed.ruleset;
    let Ruleset { table, program, condition, .. } = ruleset;
    let mut context = Context::default();
    for part in program.parts([*condition], Reads::is_column) {
        if !matches!(program.node(part), Node::Apply(Op::Call(_), _)) || !program.can_fail(part) {
            continue;
        }
        let faults = (0..table.rows).filter_map(|row| {
            context.release();
            let failure = Interpreter::new(program, &context, &[])
                .at_row(&table.columns, row)
                .evaluate(part)
                .err()?;
            (failure.fault.kind() == FaultKind::Argument).then_some((row, failure.fault))
        });
        let (source, columns) = (program.source(part).unwrap_or_default(), cells(ruleset, part));
        for (row, fault) in faults.take(MAX_LISTED) {
            let message = format!("this row fails each event that gets as far as `{source}`");
            let place = placed.place(vec![row], &columns);
            report.at(Severity::Error, place, message, Some(fault.to_string()));
        }
    }
}

impl PlacedTable<'_> {
    /// Names cells as the errors of a table file do.
    fn place(&self, mut rows: Vec<usize>, columns: &[u32]) -> Place {
        rows.sort_unstable();
        let fields = &self.ruleset.table.fields;
        Place {
            origin: self.sheet.origin.clone(),
            rows: rows.into_iter().map(|row| self.sheet.row_numbers[row]).collect(),
            columns: columns.iter().map(|&at| fields[at as usize].name.clone()).collect(),
        }
    }
}
