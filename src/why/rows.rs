//! Going through the rows with one event.

use rowmatch_ir::{Context, Expr, Moment, Value};

use super::distance::{Remoteness, nearer_first};
use super::outline::{Check, Outline, Part, Wording};
use super::report::{Cell, Row, Status};
use super::tester::{RowTester, TestResult, failures};
use crate::model::ModelTable;
use rowmatch_ir::EventError;
use rowmatch_ir::rules::cell_text;

/// How many of the nearest rows an explanation lists.
const NEAREST: usize = 3;
/// The most rows whose patterns are compiled in the search for those.
const MOST_PATTERNS: usize = 1000;

/// Rows are counted from 0.
pub(super) struct Rows<'a> {
    table: &'a ModelTable,
    outline: &'a Outline<'a>,
    event: &'a [Value<'a>],
    context: Context,
}

impl<'a> Rows<'a> {
    pub(super) fn new(
        table: &'a ModelTable,
        outline: &'a Outline<'a>,
        event: &'a [Value<'a>],
        now: Moment,
    ) -> Rows<'a> {
        let mut context = Context::default();
        context.set_as_of(Some(now));
        Rows { table, outline, event, context }
    }

    /// The rows that match, whatever the hit policy, and the first that cannot be evaluated.
    pub(super) fn matching(&mut self) -> (Vec<usize>, Option<usize>) {
        let (mut matched, mut failing) = (Vec::new(), None);
        for row in 0..self.table.conditional_rows() {
            match self.table.ruleset().test_row(self.event, row as u32 + 1, &mut self.context) {
                Ok(is_match) => matched.extend(is_match.then_some(row)),
                Err(_) => failing = failing.or(Some(row)),
            }
        }
        (self.each_rule_once(matched), failing)
    }

    /// The nearest of the `rows` that do not match. Of equally near ones, the earlier comes first.
    pub(super) fn nearest(&mut self, rows: impl Iterator<Item = usize>) -> Vec<usize> {
        let slow_tests = &self.outline.slow_tests[..];
        if slow_tests.is_empty() {
            return self.best(rows, NEAREST, &[]);
        }
        let mut promising = self.best(rows, MOST_PATTERNS, slow_tests);
        promising.sort_unstable();
        self.best(promising.into_iter(), NEAREST, &[])
    }

    /// The `count` nearest rows, by all but the `skipped` tests, that may not match.
    fn best(
        &mut self,
        rows: impl Iterator<Item = usize>,
        count: usize,
        skipped: &[Expr],
    ) -> Vec<usize> {
        let (mut best, mut results) = (Vec::<(Remoteness, usize)>::new(), Vec::new());
        let fewest = usize::from(skipped.is_empty());
        for row in rows {
            results.clear();
            let root = self.root(row);
            let tester = RowTester { skipped, ..self.tester(row) };
            tester.examine(root, &mut results);
            let most = best.get(count - 1).map_or(usize::MAX, |(last, _)| last.0);
            if (fewest..=most).contains(&failures(&results)) {
                let remoteness = tester.remoteness(&results);
                let place = best.partition_point(|it| nearer_first(&it.0, &remoteness).is_le());
                best.insert(place, (remoteness, row));
                best.truncate(count);
            }
        }
        self.each_rule_once(best.into_iter().map(|(_, row)| row).collect())
    }

    /// A rule with prefixes of several lengths has a row for each.
    fn each_rule_once(&self, mut rows: Vec<usize>) -> Vec<usize> {
        let mut ids = hashbrown::HashSet::new();
        rows.retain(|&row| ids.insert(self.table.row_id(row)));
        rows
    }

    pub(super) fn report(&mut self, row: usize, status: Status) -> Row {
        let (table, root, mut results) = (self.table, self.root(row), Vec::new());
        let tester = self.tester(row);
        tester.examine(root, &mut results);
        let ruleset = table.ruleset();
        let mut outputs: Vec<Cell> = match (table.rules(), table.ports()) {
            (Some(rules), _) => Vec::from_iter(rules.actions().iter().map(|action| {
                let text = Some(cell_text(action.cells.get(row))).filter(|text| !text.is_empty());
                Cell { column: action.name.clone(), text: text.map(str::to_owned) }
            })),
            (None, []) => {
                let tested = table.tested_columns();
                let results = (0..ruleset.table.fields.len()).filter(|at| !tested.contains(at));
                results.map(|column| tester.cell(column)).collect()
            }
            (None, _) => Vec::new(),
        };
        outputs.retain(|cell| cell.text.is_some());
        let tests = tester.describe(&results, &ruleset.input);
        Row { name: table.row_name(row), status, outputs, tests }
    }

    /// The rule whose action is the cell of `error`, with that cell as its last test.
    pub(super) fn report_action(&mut self, error: &EventError) -> Option<Row> {
        let (rules, input) = (self.table.rules()?, &self.table.ruleset().input);
        let row = rules.rules().iter().position(|rule| Some(rule.id) == error.row())?;
        let action = rules.actions().iter().find(|action| Some(&*action.name) == error.column())?;
        let test = action.expression(row)?;
        let wording = Wording::Column(&action.name, &action.cells);
        let check = Check { wording, test, evidence: test, operands: Vec::new() };
        let result = TestResult::new(&check, Err(error.fault()?.clone()));
        let mut report = self.report(row, Status::Failed);
        report.tests.extend(self.tester(row).describe(&[result], input));
        Some(report)
    }

    fn root(&self, row: usize) -> &'a Part<'a> {
        &self.outline.roots[if self.table.ports().is_empty() { 0 } else { row }]
    }

    fn tester(&mut self, row: usize) -> RowTester<'_> {
        self.context.release();
        let (program, table) = (&self.outline.program, &self.table.ruleset().table);
        RowTester { program, context: &self.context, event: self.event, table, row, skipped: &[] }
    }
}
