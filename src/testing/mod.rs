//! Runs the examples that a model comes with.

mod compare;
mod reach;
mod report;

use chrono::{DateTime, Utc};

use reach::Reach;
pub use report::{Failure, TestReport};

use crate::diagnostic::{Report, Severity};
use crate::matcher::{Matcher, Scratch};
use crate::model::{Example, Model, ModelError};
use crate::why::{Explainer, Explanation, RowName};

/// The most failures that are explained. Each takes a pass over the table.
const MOST_EXPLAINED: usize = 20;
/// The most unreached rows that are named.
const MOST_UNREACHED: usize = 1000;

impl Model {
    /// Runs the model's examples through the compiled rules.
    ///
    /// If one input of a flow has been [chosen](Model::on_input), these are the examples for that.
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
        let chosen = self.chosen_input().ok();
        let is_chosen = |example: &&Example| chosen.is_none_or(|input| input == example.input);
        let examples = Vec::from_iter(self.examples()?.iter().filter(is_chosen));
        if examples.is_empty() {
            let help = "add an [[examples]] section with an `input` and what to expect, \
                        or name a CSV file of them with `examples = \"examples.csv\"` at the top";
            let scope = if self.examples()?.is_empty() { "" } else { " for this input" };
            return Err(
                self.problem(format!("the model has no examples{scope}"), Some(help.into()))
            );
        }
        let mut matchers = Vec::from_iter(self.inputs().map(|_| None));
        let (explainer, mut reach) = (Explainer::new(self), Reach::new(self));
        let (mut scratch, mut failures) = (Scratch::default(), Vec::new());
        for example in &examples {
            let matcher = match &mut matchers[example.input] {
                Some(matcher) => matcher,
                none => none.insert(self.compile_for(example.input)?),
            };
            let (now, expected) = (example.as_of().unwrap_or(now), &example.expected);
            scratch.set_as_of(Some(now));
            if let Ok(event) = example.event() {
                matcher.with_searcher(&mut scratch, |it| reach.add(example.input, event, now, it));
            }
            let outcome = example.event().and_then(|event| {
                matcher.decide(event, &mut scratch).map_err(|error| error.to_string())
            });
            if expected.is_met_by(&outcome) {
                continue;
            }
            let hoped_for = self.only_table().and_then(|table| expected.rows(table));
            let why = (failures.len() < MOST_EXPLAINED).then(|| match example.event() {
                Ok(event) => explainer.explain(example.input, event, now, hoped_for.as_deref()),
                Err(error) => Explanation::of_failure(error),
            });
            failures.push(Failure {
                name: example.name.clone(),
                place: example.place.clone(),
                expected: expected.describe(self),
                got: expected.describe_outcome(self, &outcome),
                why,
            });
        }
        let name = |(at, row): (usize, usize)| {
            let table = &self.tables()[at];
            let step = self.only_table().is_none().then(|| table.lookup.name.clone());
            RowName { table: step, ..table.row_name(row) }
        };
        Ok(TestReport {
            examples: examples.len(),
            passed: examples.len() - failures.len(),
            failures,
            unreached_count: reach.unreached().count(),
            unreached: reach.unreached().take(MOST_UNREACHED).map(name).collect(),
            noun: self.only_table().map_or("row", |table| table.noun()),
        })
    }

    /// A matcher for the events on the input at this position.
    fn compile_for(&self, input: usize) -> Result<Matcher, ModelError> {
        let model = self.inputs().nth(input).and_then(|name| self.on_input(name));
        let compiled = model.expect("examples name real inputs").compile();
        compiled.map_err(|error| self.problem(error.to_string(), None))
    }

    fn problem(&self, message: String, help: Option<String>) -> Report {
        let place = self.files().first().map_or("model".into(), |path| path.display().to_string());
        let mut report = Report::default();
        report.at(Severity::Error, &place, message, help);
        report
    }
}
