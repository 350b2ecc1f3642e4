//! Runs the examples of a draft.

use serde::Serialize;
use serde_json::value::RawValue;

use super::api::{Reply, reply};
use super::draft::Draft;
use crate::why::object_json;

/// The most examples that the page is sent, of those that pass and of those that fail.
const MOST_SENT: usize = 200;

#[derive(Serialize)]
struct Run<'r> {
    count: usize,
    passed: usize,
    examples: Vec<Verdict<'r>>,
}

#[derive(Serialize)]
struct Verdict<'r> {
    name: Option<&'r str>,
    place: &'r str,
    /// Which of those it is that the model file writes out.
    written: Option<usize>,
    input: Option<&'r str>,
    event: Option<Box<RawValue>>,
    /// What it expects and what it gets, if those differ.
    failure: Option<[&'r str; 2]>,
}

pub fn run(draft: &Draft<'_>) -> Reply {
    let model = draft.survey().model(None)?;
    let all = model.examples().map_err(|_| "an example has a mistake")?;
    if all.is_empty() {
        return reply(Run { count: 0, passed: 0, examples: Vec::new() });
    }
    let report = model.test().map_err(|report| report.to_string())?;
    let (in_model, mut numbers) = (format!("{}, line ", draft.workspace.name), 0..);
    let (mut examples, mut counts) = (Vec::new(), [0; 2]);
    for (example, failure) in all.iter().zip(report.verdicts()) {
        let written = example.place.starts_with(&in_model).then(|| numbers.next()).flatten();
        let count = &mut counts[usize::from(failure.is_some())];
        *count += 1;
        let fields = &model.graph().inputs[example.input].fields;
        examples.extend((*count <= MOST_SENT).then(|| Verdict {
            name: example.name.as_deref(),
            place: &example.place,
            written,
            input: model.inputs().nth(example.input),
            event:
                example.event().ok().map(|it| object_json(fields.iter().zip(it.iter().copied()))),
            failure: failure.map(|failure| [&*failure.expected, &*failure.got]),
        }));
    }
    reply(Run { count: report.examples, passed: report.passed, examples })
}
