//! A GoRules ZEN graph as a decision in FEEL.
//!
//! The graph is run on values that stand for any event, and what is left of it is the model. A pass
//! may find out the type of an input, or that it should have worked in another manner, and the
//! graph is then run again.

mod actions;
mod code;
mod combine;
mod expression;
mod graph;
mod helpers;
mod input;
mod ledger;
mod prune;
mod routes;
mod shape;
mod sharing;
mod table;
mod value;
mod walk;

use std::collections::BTreeMap;

use chrono_tz::Tz;
use code::Code;
use graph::Graph;
use hashbrown::HashSet;
use helpers::Helper;
use input::Input;
use ledger::{Halt, Ledger, Manner, Outcome};
use serde::de::IgnoredAny;
use shape::Kind;
use value::{Field, Object, Value};
use walk::{Library, Walk};

use super::decision::{Decision, Formula};
use super::{Imported, Open, Sample, refusal};
use crate::diagnostic::Report;
use crate::formats::text::quoted;

/// Each pass but the last finds out something new, and real graphs need fewer than ten.
const MOST_PASSES: usize = 50;

/// Whether some JSON is meant to be a ZEN graph, and not a scenario of Nussknacker.
pub fn is_zen(json: &str) -> bool {
    let members = serde_json::from_str::<BTreeMap<String, IgnoredAny>>(json);
    members.map_or(json.contains("\"inputNode\""), |it| {
        it.contains_key("edges") && !it.contains_key("properties")
    })
}

/// The decision for a graph, whose JSON is the content of `origin`.
///
/// `open` gives the graphs that its decision nodes name, and `timezone` is that of the machine
/// that ran it.
pub fn zen(
    origin: &str,
    json: &str,
    sample: &Sample,
    timezone: Option<Tz>,
    open: Open<'_>,
) -> Result<Imported, Report> {
    let refuse = |why: String| refusal(origin, &[why]);
    let graph = Graph::read(json).map_err(refuse)?;
    let foreign = Vec::from_iter(graph.order.iter().filter_map(|&at| graph.nodes[at].objection()));
    if !foreign.is_empty() {
        return Err(refusal(origin, &foreign));
    }
    let library = Library { open, graphs: Default::default() };
    let (mut input, mut manner) = (Input::new(sample, graph.schema()), Manner::default());
    for _ in 0..MOST_PASSES {
        let record = input.record();
        let ledger = Ledger::new(manner, &input);
        ledger.allow(json.len());
        library.graphs.take();
        let event = Value::from(Object::of(&record, Code::name));
        let output = Walk::through(&graph, &event, &ledger, &library, 0);
        if output.as_ref().is_ok_and(Value::is_list) {
            ledger.find(|manner| manner.is_lone_table = true);
        }
        if input.learn(&ledger.lessons.borrow(), &ledger.optional.borrow()).map_err(refuse)? {
            continue;
        } else if ledger.needed.get() != manner {
            manner = ledger.needed.get();
            continue;
        } else if ledger.uses_time_zone.get() && timezone.is_some_and(|zone| zone != Tz::UTC) {
            return Err(refuse(
                "its dates depend on the time zone, and can only be imported in UTC".into(),
            ));
        }
        let model = output.and_then(|output| model(origin, &output, &input, &graph, &ledger));
        return model.map_err(|(Halt::Fails(why) | Halt::Refused(why))| refuse(why));
    }
    Err(refuse("the types of its input cannot be told from their use; give a sample".into()))
}

fn model(
    title: &str,
    output: &Value,
    input: &Input,
    graph: &Graph,
    ledger: &Ledger,
) -> Outcome<Imported> {
    let mut result: Vec<Formula> = match expression::exported(output, ledger, 0)? {
        Value::Object(object) => {
            let fields = object.fields.iter().filter(|it| it.value.kind() != Kind::Null);
            fields.map(result).collect::<Outcome<_>>()?
        }
        list => vec![Formula { name: String::new(), ty: None, value: list.code().to_string() }],
    };
    let mut notes = Vec::new();
    if result.is_empty() {
        notes.push(
            "the graph's result never has a field, so the model's has one that is null".into(),
        );
        let ty = Some(Kind::Text.shape(true).declared());
        result.push(Formula { name: "nothing".into(), ty, value: "null".into() });
    }
    if input.is_unsampled && matches!(output, Value::Object(it) if it.origin.is_some()) {
        let why =
            "the graph passes its input through, but the model only the fields under `[input]`";
        notes.push(format!("{why}; import again with --sample EVENTS to have them all"));
    }
    if graph.schema().is_some() {
        notes
            .push("of the input's schema, the model checks only the types of what it reads".into());
    }
    if ledger.uses_time_zone.get() {
        notes.push("dates are in UTC, whereas ZEN takes the time zone of its machine".into());
    }
    let mut seen = HashSet::new();
    notes.extend(ledger.notes.take().into_iter().filter(|note| seen.insert(note.clone())));
    let mut decision = Decision {
        input: input.record().declared(),
        block: ledger.block.take(),
        functions: Helper::functions().chain(ledger.functions.take()).collect(),
        result,
        notes,
        ..Decision::default()
    };
    prune::prune(&mut decision)?;
    decision.notes.splice(..0, input.guesses(&decision.input));
    Ok(match (output.is_list(), &decision.block.tables[..]) {
        (false, _) => decision.model(title, None),
        (true, [(name, _)]) if *name == decision.result[0].value && output.is_null().is(false) => {
            decision.rule_table(title, None)
        }
        (true, _) => {
            return Halt::refused(
                "its result is a list, which only a graph of one table can give; \
                 set an output path on the node that makes the list",
            );
        }
    })
}

fn result(Field { key, value, .. }: &Field) -> Outcome<Formula> {
    let shape = value.shape().map_err(|halt| halt.at(&format!("the result {}", quoted(key))))?;
    let ty = shape.nullable.then(|| shape.declared());
    Ok(Formula { name: key.clone(), ty, value: value.code().to_string() })
}
