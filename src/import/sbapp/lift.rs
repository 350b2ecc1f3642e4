//! One operator, lifted out of a module that may hold anything else.

use rowmatch_ir::{Field, Kind, Type};

use super::map::input_field;
use super::model::Model;
use super::operators::{Operator, Step};
use super::{Module, name};
use crate::check::{self, Dialect, Scope};
use crate::diagnostic::{Report, Severity, did_you_mean};

pub fn lift<'a>(module: &'a Module<'a>, wanted: &str) -> Result<Model<'a>, Report> {
    let mut model = Model::new(module);
    let Some(operator) = module.operators.iter().find(|operator| operator.name == wanted) else {
        let help = did_you_mean(wanted, module.operators.iter().map(|operator| operator.name));
        model.report.at(
            Severity::Error,
            module.origin,
            format!("the module has no box `{wanted}`"),
            help,
        );
        return Err(model.report);
    };
    let step = match operator.translate(module) {
        Ok(step) => step,
        Err(why) => {
            model.refuse(operator.element, &why);
            return Err(model.report);
        }
    };
    for &stream in &operator.inputs {
        let known =
            module.declared(stream).and_then(Result::ok).or_else(|| derived(module, stream));
        let leaving = match operator.outputs[..] {
            [(_, stream), ..] => module.declared(stream).and_then(Result::ok),
            [] => None,
        };
        let passed = leaving.and_then(|leaving| passed_on(operator, &step, leaving));
        match known.map_or_else(|| inferred(module, &step, passed, &mut model.notes), Ok) {
            Ok(fields) => model.input(stream, fields),
            Err(why) => model.refuse(operator.element, &why),
        }
    }
    model.is_filter = operator.kind == "filter" && operator.inputs.len() == 1;
    model.steps(&[operator]);
    let streams: Vec<&str> = operator.outputs.iter().map(|&(_, stream)| stream).collect();
    streams.iter().for_each(|stream| model.output(stream, stream));
    let is_output =
        |stream: &&str| module.body.all("output-stream").any(|output| name(output) == *stream);
    if model.is_filter && streams.len() == step.ports.len() && streams.iter().all(is_output) {
        let filter = model.steps.iter_mut().find_map(|(_, step)| step.as_table_mut());
        filter
            .into_iter()
            .for_each(|keys| drop(keys.insert("ports".into(), streams.clone().into())));
    }
    model.checked()
}

/// The schema of a stream, if the operators between it and declared streams can be imported.
fn derived<'a>(module: &'a Module<'a>, stream: &'a str) -> Option<Vec<Field>> {
    let (mut model, mut upstream) = (Model::new(module), Vec::<&Operator<'_>>::new());
    let mut streams = vec![stream];
    for at in 0.. {
        let Some(&stream) = streams.get(at) else { break };
        if let Some(fields) = module.declared(stream) {
            model.input(stream, fields.ok()?);
            continue;
        }
        let writer = module.writer(stream)?;
        if upstream.iter().all(|known| known.name != writer.name) {
            upstream.push(writer);
        }
        for input in &writer.inputs {
            if !streams.contains(input) {
                streams.push(input);
            }
        }
    }
    model.steps(&upstream);
    model.output("wanted", stream);
    let flow = crate::model::Model::parse(&model.checked().ok()?.to_toml().ok()?, "").ok()?;
    Some(flow.outputs()[0].fields.iter().map(optional).collect())
}

/// Those of the fields `leaving` an operator that came with the event, if it passes on all that do.
fn passed_on(operator: &Operator<'_>, step: &Step, mut leaving: Vec<Field>) -> Option<Vec<Field>> {
    let added = step.keys.get("add").and_then(toml::Value::as_table);
    let is_renamed = added.is_some_and(|added| added.keys().any(|name| name.contains('*')));
    let passes = matches!(operator.kind, "filter" | "split" | "map")
        && !step.keys.contains_key("keep")
        && !is_renamed;
    leaving.retain(|field| added.is_none_or(|added| !added.contains_key(&field.name)));
    passes.then_some(leaving)
}

/// The fields that a step has `passed` on, and those that it reads, by the way that it uses them.
fn inferred(
    module: &Module<'_>,
    step: &Step,
    passed: Option<Vec<Field>>,
    notes: &mut Vec<String>,
) -> Result<Vec<Field>, String> {
    let listed = ["keep", "drop"].into_iter().filter_map(|key| step.keys.get(key)?.as_array());
    let listed = listed.flatten().filter_map(toml::Value::as_str);
    let replaced = step.keys.get("replace").and_then(toml::Value::as_table).into_iter().flatten();
    let named =
        listed.chain(replaced.map(|(name, _)| name.as_str())).filter(|name| !name.contains('*'));
    let expressions: Vec<String> =
        named.map(input_field).chain(step.expressions.iter().cloned()).collect();
    if expressions.is_empty() {
        return passed.ok_or_else(|| "the module does not show the schema that arrives".into());
    }
    let all = format!("tuple({}\n)", expressions.join("\n, "));
    let (schemas, constants) = &module.definitions.mentioned_in(&all);
    let scope = Scope {
        dialect: Dialect::StreamBase,
        schemas,
        constants,
        ..Scope::new(passed.as_deref().unwrap_or_default())
    };
    let inference = check::infer(&all, &scope).map_err(|problem| problem.message)?;
    let mut variables =
        module.body.all("dynamic-variables").flat_map(|all| &all.children).map(name);
    if let Some(variable) =
        variables.find(|variable| inference.input.iter().any(|field| field.name == *variable))
    {
        return Err(format!(
            "it reads the dynamic variable `{variable}`, and a flow holds no state"
        ));
    }
    notes.push(match passed {
        Some(_) => "the module does not show the schema that arrives, so the input is worked out from the one that leaves".into(),
        None => "the module does not show the schema that arrives, so the input has only the fields that the operator reads, typed by their use".into(),
    });
    notes.extend(inference.guesses);
    // A field that is compared with a whole number may well hold fractions.
    let widened = |field: &Field| match field.ty.kind {
        Kind::Long => Field::new(&field.name, Kind::Double.or_null()),
        _ => optional(field),
    };
    let mut fields = passed.unwrap_or_default();
    let only_read = |field: &&Field| fields.iter().all(|known| known.name != field.name);
    let only_read: Vec<Field> = inference.input.iter().filter(only_read).map(widened).collect();
    fields.extend(only_read);
    Ok(fields)
}

fn optional(field: &Field) -> Field {
    Field::new(&field.name, Type { nullable: true, ..field.ty.clone() })
}
