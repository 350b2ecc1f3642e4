//! Explains the way of an event through a graph, step by step.

use chrono::{DateTime, Utc};
use rowmatch_ir::graph::{self, Action, Answer, Graph};
use rowmatch_ir::{Context, ErrorKind, Value};
use serde_json::value::RawValue;

use super::Explainer;
use super::report::{Explanation, Outcome, Step, object_json};
use super::trace::{Entry, Trace};
use crate::formats::text::quoted;

/// The most outputs that the summary names.
const MOST_NAMED: usize = 10;

impl Explainer<'_> {
    pub(super) fn follow(
        &self,
        input: usize,
        event: &[Value<'_>],
        now: DateTime<Utc>,
    ) -> Explanation {
        let graph = self.model.graph();
        let run = |wanted| {
            let (mut context, mut trace) = (Context::default(), Trace::new(graph, wanted));
            context.set_as_of(Some(now.into()));
            let outcome = graph.interpret(input, event, &context, &mut trace);
            (outcome.map(|answer| of_answer(graph, answer)), trace)
        };
        let (outcome, mut trace) = run(None);
        // Which step fails is known only afterwards.
        if outcome.is_err() && !trace.has_last() {
            trace = run(Some(trace.count)).1;
        }
        let (mut explanation, error) = match outcome {
            Ok(explanation) => (explanation, None),
            Err(error) => (Explanation::of_failure(error.to_string()), Some(error)),
        };
        let steps =
            trace.entries.into_iter().map(|(_, it)| self.step(it, &explanation.results, now));
        (explanation.steps, explanation.step_count) = (steps.collect(), trace.count);
        if let (Some(error), Some(last)) = (error, explanation.steps.last_mut())
            && (error.kind() != ErrorKind::Limit || error.step().is_some())
        {
            (last.to, last.dropped, last.error) = (None, false, Some(error.to_string()));
        }
        explanation
    }

    fn step(&self, entry: Entry, results: &[Box<RawValue>], now: DateTime<Utc>) -> Step {
        let graph = self.model.graph();
        match entry {
            Entry::Lookup { table, event } => {
                let Value::Record(event) = event.get() else { unreachable!("it is a record") };
                let why = self.table(table).explain(event, now, None);
                let step = graph.steps.iter().find(|step| step.action.table() == Some(table));
                let step = step.expect("each table has a step");
                let to = match &step.action {
                    Action::Route { ports, .. } => {
                        why.ids.first().map(|&id| ports[id as usize - 1])
                    }
                    Action::Join(join) if why.results.is_empty() => Some(join.unmatched),
                    Action::Join(join) => Some(join.matched),
                    _ => None,
                };
                Step { table: Some(why), ..passing(graph, step, to) }
            }
            Entry::Assignment { step, values } => {
                let step = &graph.steps[step];
                Step { values, ..passing(graph, step, step.action.ports().pop()) }
            }
            Entry::Result { step, result } => {
                let result = results.get(result).cloned();
                Step { result, dropped: false, ..passing(graph, &graph.steps[step], None) }
            }
        }
    }
}

/// A step that passes the event on `to` a stream, or to none.
fn passing(graph: &Graph, step: &graph::Step, to: Option<usize>) -> Step {
    let to = to.map(|stream| &graph.streams[stream]);
    Step {
        name: step.name.clone(),
        kind: step.role,
        from: Some(graph.streams[step.source].name.clone()),
        to: to.map(|stream| stream.name.clone()),
        dropped: to.is_none_or(|stream| stream.readers.is_empty()),
        values: Vec::new(),
        table: None,
        result: None,
        error: None,
    }
}

/// What there is to say of an answer without its steps.
fn of_answer(Graph { outputs, results, .. }: &Graph, answer: Answer<'_>) -> Explanation {
    let fields = &results.table.fields;
    let common = 0..fields.len() - results.computed.len();
    let records =
        answer.rows.iter().zip(answer.values.chunks(results.width)).map(|(&row, values)| {
            let output = &outputs[row as usize - 1];
            let own = output.fields.iter().zip(output.columns.iter().copied());
            let members = fields.iter().zip(common.clone()).chain(own);
            object_json(members.map(|(field, at)| (field, results.value(row, values, at))))
        });
    let mut reached = answer.rows.to_vec();
    reached.sort_unstable();
    reached.dedup();
    let names = reached.iter().take(MOST_NAMED).map(|&row| quoted(&outputs[row as usize - 1].name));
    let names =
        Vec::from_iter(names).join(", ") + if reached.len() > MOST_NAMED { ", ..." } else { "" };
    let (outcome, summary) = match answer.rows.len() {
        0 => (Outcome::NoMatch, "The event reaches no output.".into()),
        1 => (Outcome::Matched, format!("The event leaves by {names}.")),
        count => {
            (Outcome::Matched, format!("The event gives {count} results, which leave by {names}."))
        }
    };
    let ids = answer.rows.iter().map(|&row| row.into()).collect();
    Explanation { ids, results: records.collect(), ..Explanation::new(outcome, summary) }
}
