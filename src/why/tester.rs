//! Trying one event on the tests of one row.

use rowmatch_ir::{Context, Expr, Fault, Interpreter, Program, Table, Value};

use super::outline::{Check, Part};

pub(super) struct RowTester<'a> {
    pub program: &'a Program,
    pub context: &'a Context,
    pub event: &'a [Value<'a>],
    pub table: &'a Table,
    /// Counted from 0.
    pub row: usize,
    /// Tests that are taken to pass.
    pub skipped: &'a [Expr],
}

/// How a test came out.
pub(super) enum TestResult<'o> {
    Check {
        check: &'o Check<'o>,
        passes: Result<bool, Fault>,
        /// The tests of the `? :`s that led to it, from the innermost.
        chosen_by: Vec<&'o Check<'o>>,
    },
    /// The text of an `or`, and the results of its alternatives, which all fail.
    NoneOf(&'o str, Vec<Vec<TestResult<'o>>>),
}

impl<'o> TestResult<'o> {
    pub(super) fn new(check: &'o Check<'o>, passes: Result<bool, Fault>) -> TestResult<'o> {
        TestResult::Check { check, passes, chosen_by: Vec::new() }
    }

    pub(super) fn is_pass(&self) -> bool {
        matches!(self, TestResult::Check { passes: Ok(true), .. })
    }

    fn is_error(&self) -> bool {
        matches!(self, TestResult::Check { passes: Err(_), .. })
    }
}

/// The fewest tests that would have to come out otherwise for all to pass.
pub(super) fn failures(results: &[TestResult<'_>]) -> usize {
    let count = |result: &TestResult<'_>| match result {
        TestResult::NoneOf(_, alternatives) => alternatives.iter().map(|it| failures(it)).min(),
        _ => (!result.is_pass()).then_some(1),
    };
    results.iter().filter_map(count).sum()
}

impl<'a> RowTester<'a> {
    pub(super) fn evaluate(&self, expr: Expr) -> Result<Value<'a>, Fault> {
        let interpreter = Interpreter::new(self.program, self.context, self.event);
        interpreter.at_row(&self.table.columns, self.row).evaluate(expr).map_err(|it| it.fault)
    }

    /// Appends the results of `part`. Unlike the rules, it goes on after a test has failed.
    pub(super) fn examine<'o>(&self, part: &'o Part<'o>, results: &mut Vec<TestResult<'o>>) {
        match part {
            Part::Check(check) if self.skipped.contains(&check.test) => {}
            Part::Check(check) => {
                results.push(TestResult::new(check, self.evaluate(check.test).map(Value::is_true)));
            }
            Part::All(parts) => self.all(parts, results),
            Part::Any(text, parts) => self.any(text, parts, results),
            Part::Choice(choice) => self.choice(&choice.0, &choice.1, results),
        }
    }

    fn all<'o>(&self, parts: &'o [Part<'o>], results: &mut Vec<TestResult<'o>>) {
        let mut is_settled = false;
        for part in parts {
            let start = results.len();
            self.examine(part, results);
            match results[start..].iter().any(TestResult::is_error) {
                // An earlier test guards it, as `x != null` does `x.length > 3`.
                true if is_settled => results.truncate(start),
                true => return,
                false => is_settled |= !results[start..].iter().all(TestResult::is_pass),
            }
        }
    }

    fn any<'o>(&self, text: &'o str, parts: &'o [Part<'o>], results: &mut Vec<TestResult<'o>>) {
        let (start, mut alternatives) = (results.len(), Vec::new());
        for part in parts {
            self.examine(part, results);
            let found = &results[start..];
            if found.iter().all(TestResult::is_pass) || found.iter().any(TestResult::is_error) {
                return;
            }
            alternatives.push(results.split_off(start));
        }
        // One that the row rules out for every event, such as "the cell is empty", is only noise.
        let is_open = |alternative: &Vec<TestResult<'_>>| {
            alternative.iter().all(|result| match result {
                TestResult::Check { check, passes: Ok(false), .. } => {
                    self.program.reads(check.evidence).input
                }
                _ => true,
            })
        };
        if alternatives.iter().any(is_open) {
            alternatives.retain(is_open);
        }
        match &mut alternatives[..] {
            [only] => results.append(only),
            _ => results.push(TestResult::NoneOf(text, alternatives)),
        }
    }

    fn choice<'o>(
        &self,
        test: &'o Check<'o>,
        [then, otherwise]: &'o [Part<'o>; 2],
        results: &mut Vec<TestResult<'o>>,
    ) {
        let start = results.len();
        match self.evaluate(test.test) {
            Ok(Value::Bool(truth)) => self.examine(if truth { then } else { otherwise }, results),
            neither => return results.push(TestResult::new(test, neither.map(|_| false))),
        }
        if self.program.reads(test.test).input {
            for result in &mut results[start..] {
                if let TestResult::Check { chosen_by, .. } = result {
                    chosen_by.push(test);
                }
            }
        }
    }
}
