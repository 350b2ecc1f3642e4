//! Putting a result in words: the test, the cells that it reads and the event's values.

use rowmatch_ir::{Column, Expr, Field, Kind, Node};

use super::distance::nearer_first;
use super::outline::{Check, Wording};
use super::report::{Cell, NamedValue, Test, Verdict, value_json};
use super::tester::{RowTester, TestResult};
use crate::formats::text;
use rowmatch_ir::rules::{Condition, cell_text};

/// The most alternatives of an `or` that are shown.
const MOST_ALTERNATIVES: usize = 5;

impl RowTester<'_> {
    /// The results as tests, without the cells that accept anything.
    pub(super) fn describe(&self, results: &[TestResult<'_>], input: &[Field]) -> Vec<Test> {
        let tests = results.iter().map(|result| self.test(result, input));
        tests.filter(|test| !rowmatch_grammar::cell::is_any(&test.test)).collect()
    }

    fn test(&self, result: &TestResult<'_>, input: &[Field]) -> Test {
        let (check, passes, chosen_by) = match result {
            TestResult::Check { check, passes, chosen_by } => (*check, passes, chosen_by),
            TestResult::NoneOf(text, alternatives) => {
                return self.none_of(text, alternatives, input);
            }
        };
        let (test, cells) = match check.wording {
            Wording::Text(text) => {
                let columns = self.program.columns_read(check.evidence).into_iter();
                (text.to_owned(), columns.map(|column| self.cell(column)).collect())
            }
            Wording::Column(column, cells) => {
                let text = cell_text(cells.get(self.row));
                (text.into(), vec![Cell { column: column.into(), text: Some(text.into()) }])
            }
            Wording::Condition(condition) => {
                let cell = |(heading, cells): &(String, Column)| {
                    let text = Some(cell_text(cells.get(self.row))).filter(|it| !it.is_empty());
                    Cell { column: heading.clone(), text: text.map(str::to_owned) }
                };
                (wording(condition, self.row), condition.sources.iter().map(cell).collect())
            }
        };
        let mut values = Vec::new();
        for check in [check].iter().chain(chosen_by) {
            self.add_values(check, input, &mut values);
        }
        let verdict = match passes {
            Ok(true) => Verdict::Passed,
            Ok(false) => Verdict::Failed,
            Err(_) => Verdict::Error,
        };
        let error = passes.as_ref().err().map(ToString::to_string);
        Test { test, verdict, cells, values, error, alternatives: Vec::new() }
    }

    fn none_of(&self, text: &str, alternatives: &[Vec<TestResult<'_>>], input: &[Field]) -> Test {
        let mut ranked = Vec::from_iter(alternatives.iter().map(|it| self.remoteness(it)).zip(0..));
        ranked.sort_by(|a, b| nearer_first(&a.0, &b.0));
        ranked.truncate(MOST_ALTERNATIVES);
        ranked.sort_by_key(|&(_, position)| position);
        let mut whole = Test {
            test: text.into(),
            verdict: Verdict::Failed,
            cells: Vec::new(),
            values: Vec::new(),
            error: None,
            alternatives: Vec::new(),
        };
        for (_, position) in ranked {
            let failing = alternatives[position].iter().filter(|result| !result.is_pass());
            let tests: Vec<Test> = failing.map(|result| self.test(result, input)).collect();
            for test in &tests {
                test.cells
                    .iter()
                    .for_each(|it| add_new(&mut whole.cells, it.clone(), |c| &c.column));
                test.values
                    .iter()
                    .for_each(|it| add_new(&mut whole.values, it.clone(), |v| &v.name));
            }
            whole.alternatives.push(tests);
        }
        whole
    }

    /// A cell of a match table.
    pub(super) fn cell(&self, column: usize) -> Cell {
        let (field, value) = (&self.table.fields[column], self.table.columns[column].get(self.row));
        let text = (!value.is_null()).then(|| text::show(value, &field.ty.kind));
        Cell { column: field.name.clone(), text }
    }

    /// Adds the operands of `check`, and then the fields behind them.
    fn add_values(&self, check: &Check<'_>, input: &[Field], values: &mut Vec<NamedValue>) {
        let mut add = |name: &str, value, kind: &Kind| {
            let value = value_json(value, kind);
            add_new(values, NamedValue { name: name.into(), value }, |it| &it.name);
        };
        let mut shown = Vec::new();
        for &(name, operand) in &check.operands {
            if let Ok(value) = self.evaluate(operand) {
                add(name, value, &self.program.ty(operand).kind);
                shown.push(operand);
            }
        }
        for position in self.program.fields_read(self.for_this_row(check.evidence)) {
            let Field { name, ty } = &input[position];
            // A whole list or record would bury the part of it that is shown already.
            let is_whole = matches!(ty.kind, Kind::List(_) | Kind::Record(_));
            let covers = |&operand: &Expr| {
                *self.program.node(operand) == Node::Input(position as u32)
                    || (is_whole && self.program.fields_read(operand).contains(&position))
            };
            if !shown.iter().any(covers) {
                add(name, self.event[position], &ty.kind);
            }
        }
    }

    /// The branch that the row takes, as where a rule table's column picks the form of its cell.
    fn for_this_row(&self, mut expr: Expr) -> Expr {
        while let &Node::If([choice, then, otherwise]) = self.program.node(expr)
            && self.program.reads(choice).only_row()
            && let Ok(truth) = self.evaluate(choice)
        {
            expr = if truth.is_true() { then } else { otherwise };
        }
        expr
    }
}

/// A rule's cell, with what its column adds to its meaning.
fn wording(condition: &Condition, row: usize) -> String {
    let cell = cell_text(condition.cells.get(row));
    if rowmatch_grammar::cell::is_any(cell) || cell.ends_with("null") {
        return cell.to_owned();
    }
    let start = if condition.manner.is_prefix { "starts with " } else { "" };
    format!("{start}{cell}{}", if condition.manner.ignores_case { " (in any case)" } else { "" })
}

fn add_new<T>(items: &mut Vec<T>, item: T, name: fn(&T) -> &String) {
    if !items.iter().any(|known| name(known) == name(&item)) {
        items.push(item);
    }
}
