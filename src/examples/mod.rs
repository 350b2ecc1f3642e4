//! Runs the examples that a model comes with.

mod expected;
mod report;

use std::cell::LazyCell;

use chrono::{DateTime, Utc};
use rowmatch_ir::{Constant, Value};

pub(crate) use expected::{Expected, Outputs};
pub use report::{Failure, TestReport};

use crate::diagnostic::{Report, Severity};
use crate::why::{Explainer, Explanation};
use crate::{Model, ModelError, Scratch};

/// The most failures that are explained. Each takes a pass over the table.
const MOST_EXPLAINED: usize = 20;
/// The most unreached rows that are named.
const MOST_UNREACHED: usize = 1000;

/// An event, and what the rules should make of it.
#[derive(Debug)]
pub(crate) struct Example {
    pub name: Option<String>,
    /// Where it is written.
    pub place: String,
    /// A record of the input fields, or why the event does not fit them.
    pub event: Result<Constant, String>,
    /// An instant.
    pub as_of: Option<Constant>,
    pub expected: Expected,
}

impl Example {
    fn event(&self) -> Result<&[Value<'_>], String> {
        match self.event.as_ref()?.get() {
            Value::Record(values) => Ok(values),
            other => unreachable!("{other} is no event"),
        }
    }

    fn as_of(&self) -> Option<DateTime<Utc>> {
        if let Value::Instant(moment) = self.as_of.as_ref()?.get() { moment.to_utc() } else { None }
    }
}

impl Model {
    /// Runs the model's examples through the compiled rules.
    ///
    /// It is an error if there are none, or if one of them has a mistake.
    ///
    /// ```
    /// let report = rowmatch::Model::load("examples/credit/model.toml")?.test()?;
    /// assert!(report.is_success(), "{report}");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn test(&self) -> Result<TestReport, ModelError> {
        self.test_as_of(Utc::now())
    }

    /// [`test`](Model::test), with this time as "now" for the examples that name none.
    pub fn test_as_of(&self, now: DateTime<Utc>) -> Result<TestReport, ModelError> {
        let examples = self.examples()?;
        if examples.is_empty() {
            let help = "add an [[examples]] section with an `input` and what to expect, \
                        or name a CSV file of them with `examples = \"examples.csv\"` at the top";
            return Err(self.problem("the model has no examples".into(), Some(help.into())));
        }
        let matcher = self.compile().map_err(|error| self.problem(error.to_string(), None))?;
        let explainer = LazyCell::new(|| Explainer::new(self));
        let mut is_reached = vec![false; self.ruleset().table.rows];
        let (mut scratch, mut failures) = (Scratch::default(), Vec::new());
        for example in examples {
            let (now, expected) = (example.as_of().unwrap_or(now), &example.expected);
            scratch.set_as_of(Some(now));
            let outcome = example.event().and_then(|event| {
                matcher.decide(event, &mut scratch).map_err(|error| error.to_string())
            });
            for decision in outcome.iter() {
                decision
                    .answer
                    .rows
                    .iter()
                    .for_each(|&number| is_reached[number as usize - 1] = true);
            }
            if expected.is_met_by(&outcome) {
                continue;
            }
            let hoped_for = expected.rows(self, &matcher);
            let why = (failures.len() < MOST_EXPLAINED).then(|| match example.event() {
                Ok(event) => explainer.explain(event, now, hoped_for.as_deref()),
                Err(error) => Explanation::of_failure(error),
            });
            failures.push(Failure {
                name: example.name.clone(),
                place: example.place.clone(),
                expected: expected.describe(self, matcher.output()),
                got: expected.describe_outcome(self, &outcome),
                why,
            });
        }
        let unreached = (0..is_reached.len()).filter(|&row| !is_reached[row]);
        Ok(TestReport {
            examples: examples.len(),
            passed: examples.len() - failures.len(),
            failures,
            unreached_count: unreached.clone().count(),
            unreached: unreached.take(MOST_UNREACHED).map(|row| self.row_name(row)).collect(),
            noun: self.noun(),
        })
    }

    fn problem(&self, message: String, help: Option<String>) -> Report {
        let place = self.files().first().map_or("model".into(), |path| path.display().to_string());
        let mut report = Report::default();
        report.at(Severity::Error, &place, message, help);
        report
    }
}
