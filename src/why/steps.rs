//! Explains the way of an event through a graph, step by step.

use chrono::{DateTime, Utc};
use rowmatch_ir::graph::{self, Action, Answer, Definition, Graph, ModelKind};
use rowmatch_ir::rules::Policy;
use rowmatch_ir::{Constant, Context, Value};
use serde_json::value::RawValue;

use super::Explainer;
use super::report::{Explanation, NamedValue, Outcome, Step, object_json, value_json};
use super::trace::{Blame, Deed, Entry, Trace};
use super::working::Working;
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
        let (outcome, mut trace) = run(Blame::default());
        // Which steps fail is known only afterwards.
        if outcome.is_err() && trace.entries.len() < trace.count {
            trace = run(trace.blame).1;
        }
        let has_answer = outcome.is_ok();
        let mut explanation = outcome.unwrap_or_else(|error| {
            // An event that passes too many steps fails in none of them.
            if let (Some(entry), Some(_)) = (trace.current_step(), error.step()) {
                entry.error = Some(error.clone());
            }
            Explanation::of_failure(error.to_string())
        });
        let working = self.model.sources().map(|it| Working::new(graph, it, event, &trace.values));
        let steps = (trace.entries.into_iter())
            .map(|(_, it)| self.step(it, &explanation.results, working.as_ref(), now));
        (explanation.steps, explanation.step_count) = (steps.collect(), trace.count);
        if has_answer && graph.kind == ModelKind::Decision {
            let is_unneeded = |(at, it): &(usize, &Definition)| {
                let is_listed = it.constant.is_none() && (!it.is_local || it.role == "function");
                is_listed && !trace.needed.contains(at)
            };
            let unneeded = graph.definitions.iter().enumerate().filter(is_unneeded);
            explanation.unneeded = unneeded.map(|(_, it)| it.name.clone()).collect();
        }
        explanation
    }

    fn step(
        &self,
        entry: Entry,
        results: &[Box<RawValue>],
        working: Option<&Working<'_>>,
        now: DateTime<Utc>,
    ) -> Step {
        let (graph, value) = (self.model.graph(), entry.value.as_ref().map(Constant::get));
        let step = match entry.deed {
            Deed::Lookup { table, event, rows } => {
                let Value::Record(event) = event.get() else { unreachable!("it is a record") };
                match graph.steps.iter().find(|step| step.action.table() == Some(table)) {
                    Some(step) => {
                        consulting(graph, step, self.table(table).explain(event, now, None))
                    }
                    None => self.lookup(table, event, value.map(|value| (&rows[..], value)), now),
                }
            }
            Deed::Assignment { step, values } => {
                let step = &graph.steps[step];
                Step { values, ..passing(graph, step, step.action.ports().pop()) }
            }
            Deed::Result { step, result } => {
                let result = results.get(result).cloned();
                Step { result, dropped: false, ..passing(graph, &graph.steps[step], None) }
            }
            Deed::Formula(at) => {
                let Definition { role, name, formula, ty, is_local, .. } = &graph.definitions[at];
                let result = value.map(|value| value_json(value, &ty.kind));
                let working = working.filter(|_| !is_local).zip(formula.as_deref());
                let working = working.and_then(|(working, formula)| working.of(formula));
                Step { formula: formula.clone(), working, result, ..Step::new(name, role) }
            }
        };
        let Some(error) = entry.error else { return step };
        let cause = error.step().filter(|&name| name != step.name).map(str::to_owned);
        Step { to: None, dropped: false, error: Some(error.to_string()), cause, ..step }
    }

    /// A table of a decision, with the rows that it `found` and what it gave, unless it failed.
    fn lookup(
        &self,
        at: usize,
        arguments: &[Value<'_>],
        found: Option<(&[u32], Value<'_>)>,
        now: DateTime<Utc>,
    ) -> Step {
        let table = &self.model.tables()[at];
        // An argument that has failed arrives as null, in its own place or in a further one.
        let (event, further) = arguments.split_at(table.ruleset().input.len());
        let is_whole = table.ruleset().validate(event).is_ok() && !further.contains(&Value::Null);
        let values = table.ruleset().terms(event).into_iter();
        let values = values.filter(|(_, value)| is_whole || !value.is_null());
        let why = match is_whole {
            true => Some(self.table(at).explain(event, now, None)),
            false => found.map(|(rows, value)| self.table(at).name_rows(rows, value)),
        };
        Step {
            values: values.map(|(field, value)| NamedValue::of(&field, value)).collect(),
            collects: matches!(table.lookup.policy(), Policy::All | Policy::Aggregate(_)),
            table: why,
            ..Step::new(&table.lookup.name, "table")
        }
    }
}

/// A table or filter of a flow, and `why` it has its result.
fn consulting(graph: &Graph, step: &graph::Step, why: Explanation) -> Step {
    let to = match &step.action {
        Action::Route { ports, .. } => why.ids.first().map(|&id| ports[id as usize - 1]),
        Action::Join(join) if why.results.is_empty() => Some(join.unmatched),
        Action::Join(join) => Some(join.matched),
        _ => None,
    };
    Step { table: Some(why), ..passing(graph, step, to) }
}

/// A step that passes the event on `to` a stream, or to none.
fn passing(graph: &Graph, step: &graph::Step, to: Option<usize>) -> Step {
    let to = to.map(|stream| &graph.streams[stream]);
    Step {
        from: Some(graph.streams[step.source].name.clone()),
        to: to.map(|stream| stream.name.clone()),
        dropped: to.is_none_or(|stream| stream.readers.is_empty()),
        ..Step::new(&step.name, step.role)
    }
}

/// What there is to say of an answer without its steps.
fn of_answer(Graph { kind, outputs, results, .. }: &Graph, answer: Answer<'_>) -> Explanation {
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
        _ if *kind == ModelKind::Decision => {
            (Outcome::Matched, "The decision has an answer.".into())
        }
        0 => (Outcome::NoMatch, "The event reaches no output.".into()),
        1 => (Outcome::Matched, format!("The event leaves by {names}.")),
        count => {
            (Outcome::Matched, format!("The event gives {count} results, which leave by {names}."))
        }
    };
    let ids = answer.rows.iter().map(|&row| row.into()).collect();
    Explanation { ids, results: records.collect(), ..Explanation::new(outcome, summary) }
}
