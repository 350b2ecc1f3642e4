//! Trying one event on the tests of one row.

use rowmatch_ir::{Context, Expr, Fault, Interpreter, Program, Table, Value};

use super::outline::{Check, Part};

pub(super) struct Trial<'a> {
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
pub(super) enum Finding<'o> {
    Check {
        check: &'o Check<'o>,
        outcome: Result<bool, Fault>,
        /// The tests of the `? :`s that led to it, from the innermost.
        chosen_by: Vec<&'o Check<'o>>,
    },
    /// The text of an `or`, and the findings of its alternatives, which all fail.
    NoneOf(&'o str, Vec<Vec<Finding<'o>>>),
}

impl<'o> Finding<'o> {
    pub(super) fn new(check: &'o Check<'o>, outcome: Result<bool, Fault>) -> Finding<'o> {
        Finding::Check { check, outcome, chosen_by: Vec::new() }
    }

    pub(super) fn is_pass(&self) -> bool {
        matches!(self, Finding::Check { outcome: Ok(true), .. })
    }

    fn is_error(&self) -> bool {
        matches!(self, Finding::Check { outcome: Err(_), .. })
    }
}

/// The fewest tests that would have to come out otherwise for all to pass.
pub(super) fn failures(findings: &[Finding<'_>]) -> usize {
    let count = |finding: &Finding<'_>| match finding {
        Finding::NoneOf(_, alternatives) => alternatives.iter().map(|it| failures(it)).min(),
        _ => (!finding.is_pass()).then_some(1),
    };
    findings.iter().filter_map(count).sum()
}

impl<'a> Trial<'a> {
    pub(super) fn evaluate(&self, expr: Expr) -> Result<Value<'a>, Fault> {
        let interpreter = Interpreter::new(self.program, self.context, self.event);
        interpreter.at_row(&self.table.columns, self.row).evaluate(expr).map_err(|it| it.fault)
    }

    /// Appends the findings of `part`. Unlike the rules, it goes on after a test has failed.
    pub(super) fn examine<'o>(&self, part: &'o Part<'o>, findings: &mut Vec<Finding<'o>>) {
        match part {
            Part::Check(check) if self.skipped.contains(&check.test) => {}
            Part::Check(check) => {
                findings.push(Finding::new(check, self.evaluate(check.test).map(Value::is_true)));
            }
            Part::All(parts) => self.all(parts, findings),
            Part::Any(text, parts) => self.any(text, parts, findings),
            Part::Choice(choice) => self.choice(&choice.0, &choice.1, findings),
        }
    }

    fn all<'o>(&self, parts: &'o [Part<'o>], findings: &mut Vec<Finding<'o>>) {
        let mut is_settled = false;
        for part in parts {
            let start = findings.len();
            self.examine(part, findings);
            match findings[start..].iter().any(Finding::is_error) {
                // An earlier test guards it, as `x != null` does `x.length > 3`.
                true if is_settled => findings.truncate(start),
                true => return,
                false => is_settled |= !findings[start..].iter().all(Finding::is_pass),
            }
        }
    }

    fn any<'o>(&self, text: &'o str, parts: &'o [Part<'o>], findings: &mut Vec<Finding<'o>>) {
        let (start, mut alternatives) = (findings.len(), Vec::new());
        for part in parts {
            self.examine(part, findings);
            let found = &findings[start..];
            if found.iter().all(Finding::is_pass) || found.iter().any(Finding::is_error) {
                return;
            }
            alternatives.push(findings.split_off(start));
        }
        // One that the row rules out for every event, such as "the cell is empty", is only noise.
        let is_open = |alternative: &Vec<Finding<'_>>| {
            alternative.iter().all(|finding| match finding {
                Finding::Check { check, outcome: Ok(false), .. } => {
                    self.program.reads(check.evidence).input
                }
                _ => true,
            })
        };
        if alternatives.iter().any(is_open) {
            alternatives.retain(is_open);
        }
        match &mut alternatives[..] {
            [only] => findings.append(only),
            _ => findings.push(Finding::NoneOf(text, alternatives)),
        }
    }

    fn choice<'o>(
        &self,
        test: &'o Check<'o>,
        [then, otherwise]: &'o [Part<'o>; 2],
        findings: &mut Vec<Finding<'o>>,
    ) {
        let start = findings.len();
        match self.evaluate(test.test) {
            Ok(Value::Bool(truth)) => self.examine(if truth { then } else { otherwise }, findings),
            neither => return findings.push(Finding::new(test, neither.map(|_| false))),
        }
        if self.program.reads(test.test).input {
            for finding in &mut findings[start..] {
                if let Finding::Check { chosen_by, .. } = finding {
                    chosen_by.push(test);
                }
            }
        }
    }
}
