//! A step that runs a decision, which is written in the step or in a model file of its own.

use rowmatch_ir::{Kind, Op, Value, functions};

use super::FlowReader;
use super::steps::WrittenStep;
use crate::check::{Edit, Mapping};
use crate::diagnostic::Diagnostic;
use crate::model::decision::{self, Decided, Parts};

pub fn read(
    reader: &mut FlowReader<'_, '_>,
    step: &WrittenStep<'_>,
    sources: &[usize],
) -> Option<Vec<usize>> {
    let (section, outer) = (&step.section, reader.declared_for(sources[0]));
    let FlowReader { wiring, document, tables, .. } = reader;
    let (prefix, parts) =
        (format!("{}.", step.name.value), Parts { graph: wiring.graph(), tables });
    let (declared, decided) = if section.table.contains_key("model") {
        section.allow(&["model"], document);
        let file = section.text("model", document)?;
        document.read_other(&file, |root, document| {
            if !decision::is_decision(root) {
                document.error(Diagnostic::new(
                    0..0,
                    "a flow runs this as a decision, but it has no [result]",
                ));
                return None;
            }
            let declared = decision::declarations(root, document)?;
            let decided = decision::decide(root, &prefix, &declared, parts, document)?;
            Some((declared, decided))
        })?
    } else {
        section.allow(&decision::KEYS, document);
        (outer.clone(), decision::decide(section, &prefix, &outer, parts, document)?)
    };

    let mut mapping = Mapping::new(&outer.input, 0..outer.input.len());
    let arguments = declared.input.iter().map(|field| mapping.argument(field));
    let arguments = arguments.collect::<Result<Vec<_>, _>>();
    let arguments =
        arguments.map_err(|misfit| document.error(misfit.at(step.name.span.clone()))).ok()?;
    let Decided { mut program, fields, mut values } = decided;
    // The decision's own limits on its input hold here too.
    let checks = declared.allowed.iter().map(|allowed| {
        let why = format!("field `{}` must be {}", allowed.name, allowed.wording);
        let (test, why) = (
            allowed.test(&declared.input, &mut program),
            program.constant(Value::String(&why), Kind::String),
        );
        let refusal = program.apply(functions::throw(), &[why], Kind::Bool);
        program.locate(refusal, &allowed.name.as_str().into(), 0..allowed.name.len());
        program.any([test, refusal])
    });
    values.extend(Vec::from_iter(checks));
    mapping.program.adopt(&program, &mut values, 0, |_, at| arguments[at as usize]);
    mapping.shared.extend(arguments.into_iter().chain(values.split_off(fields.len())));

    let into = section.text("into", document).unwrap_or_else(|| step.name.clone());
    let record = mapping.program.apply(Op::Record, &values, Kind::Record(fields.into()));
    let event = mapping.edit(&[into.value], Edit::Add(record)).and_then(|()| mapping.finish());
    let help = "name another with `into = \"...\"`".to_owned();
    let event =
        event.map_err(|misfit| document.error(misfit.at(into.span).with_help(help))).ok()?;
    Some(vec![wiring.assign(step.label(), step.name.value, vec![(sources[0], event)])])
}
