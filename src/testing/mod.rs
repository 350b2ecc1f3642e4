//! Runs the examples that a model comes with.

mod compare;
mod junit;
mod record;
mod report;
mod values;

use chrono::{DateTime, Utc};

pub use record::Recorder;
pub use report::{Failure, TestReport};
use values::NamedValues;

use crate::analyze::Counts;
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
        let (explainer, mut counts) = (Explainer::new(self), Counts::new(self));
        let (mut scratch, mut failures, mut cases) = (Scratch::default(), Vec::new(), Vec::new());
        for example in &examples {
            let matcher = match &mut matchers[example.input] {
                Some(matcher) => matcher,
                none => none.insert(self.compile_for(example.input)?),
            };
            let (now, expected) = (example.as_of().unwrap_or(now), &example.expected);
            scratch.set_as_of(Some(now));
            let mut values = NamedValues::default();
            if let (Ok(event), [_, ..]) = (example.event(), &expected.values[..]) {
                matcher.with_searcher(&mut scratch, |it| {
                    values.watch(self, example.input, event, now.into(), it)
                });
            }
            let outcome = example.event().and_then(|event| {
                matcher.decide(event, &mut scratch).map_err(|error| error.to_string())
            });
            outcome.iter().for_each(|&decision| counts.add(decision));
            let objections = expected.values.iter().filter_map(|it| values.objection(it));
            let objections = Vec::from_iter(objections);
            let has_passed = expected.is_met_by(&outcome) && objections.is_empty();
            cases.push((example.name.as_ref().unwrap_or(&example.place).clone(), has_passed));
            if has_passed {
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
                got: [vec![expected.describe_outcome(self, &outcome)], objections]
                    .concat()
                    .join(", with "),
                why,
            });
        }
        let tables = self.reached_tables().into_iter().zip(counts.finish(self).tables);
        let unreached = tables.flat_map(|(at, table)| {
            table.rows.into_iter().filter(|row| row.events == 0).map(move |row| (at, row.position))
        });
        let unreached = Vec::from_iter(unreached);
        let name = |(at, row): (usize, usize)| {
            let table = &self.tables()[at];
            let step = self.only_table().is_none().then(|| table.lookup.name.clone());
            RowName { table: step, ..table.row_name(row) }
        };
        Ok(TestReport {
            examples: examples.len(),
            passed: examples.len() - failures.len(),
            failures,
            unreached_count: unreached.len(),
            unreached: unreached.into_iter().take(MOST_UNREACHED).map(name).collect(),
            noun: self.only_table().map_or("row", |table| table.noun()),
            model: self.place(),
            cases,
        })
    }

    /// A matcher for the events on the input at this position.
    fn compile_for(&self, input: usize) -> Result<Matcher, ModelError> {
        let model = self.inputs().nth(input).and_then(|name| self.on_input(name));
        let compiled = model.expect("examples name real inputs").with_trail().compile();
        compiled.map_err(|error| self.problem(error.to_string(), None))
    }

    fn place(&self) -> String {
        self.files().first().map_or("model".into(), |path| path.display().to_string())
    }

    fn problem(&self, message: String, help: Option<String>) -> Report {
        let mut report = Report::default();
        report.at(Severity::Error, &self.place(), message, help);
        report
    }
}
