//! A formula with values in place of its names, as in the middle line of a sum on paper.

use hashbrown::HashMap;
use rowmatch_ir::graph::{Definition, Graph};
use rowmatch_ir::{Constant, Context, Field, Interpreter, Kind, Program, Value};

use super::report::{trimmed, value_json};
use crate::check::{self, Clause, Construct, FieldIndex, Scope};
use crate::model::Sources;

/// The most characters of a value that stands in for a name.
const LONGEST: usize = 60;

/// The inputs and names of a decision, with the values that one event gave them.
pub(super) struct Working<'w> {
    sources: &'w Sources,
    fields: Vec<Field>,
    index: FieldIndex,
    values: Vec<Value<'w>>,
    /// For each field, whether it has been evaluated.
    is_known: Vec<bool>,
}

impl<'w> Working<'w> {
    /// `evaluated` has the value of each definition that was needed, by its position.
    pub fn new(
        graph: &'w Graph,
        sources: &'w Sources,
        event: &[Value<'w>],
        evaluated: &'w HashMap<usize, Constant>,
    ) -> Working<'w> {
        let mut fields = graph.inputs[0].fields.clone();
        let mut values = Vec::from_iter(event.iter().copied().map(Some));
        for (at, Definition { role, name, ty, constant, is_local, .. }) in
            graph.definitions.iter().enumerate()
        {
            if *role != "result" && !is_local {
                fields.push(Field::new(name, ty.clone()));
                values.push(evaluated.get(&at).or(constant.as_ref()).map(Constant::get));
            }
        }
        let is_known = values.iter().map(Option::is_some).collect();
        let values = values.into_iter().map(|it| it.unwrap_or(Value::Null)).collect();
        Working { sources, fields, index: FieldIndex::default(), values, is_known }
    }

    /// `formula` with the value of each name that has a short one, unless that changes nothing.
    pub fn of(&self, formula: &str) -> Option<String> {
        let (input, input_index) = (&self.fields[..], Some(&self.index));
        let scope = &Scope { input, input_index, allowed: &[], ..self.sources.scope(None) };
        let whole = scope.dialect.language().outline(formula, scope, &Program::default()).ok()?;
        let (mut pending, mut text, mut copied) = (vec![&whole], String::new(), 0);
        while let Some(clause) = pending.pop() {
            let is_called = formula[clause.span.end..].trim_start().starts_with('(');
            if !is_path(clause, formula) {
                pending.extend(clause.parts.iter().rev());
            } else if !is_called
                && clause.span.start >= copied
                && let Some(value) = self.value(&formula[clause.span.clone()], scope)
            {
                text += &formula[copied..clause.span.start];
                text += &value;
                copied = clause.span.end;
            }
        }
        (copied > 0).then(|| text + &formula[copied..])
    }

    fn value(&self, path: &str, scope: &Scope<'_>) -> Option<String> {
        let (mut program, context) = (Program::default(), Context::default());
        let expr = check::shown(path, scope, &mut program).ok()?;
        program.fields_read(expr).iter().all(|&at| self.is_known[at]).then_some(())?;
        let value = Interpreter::new(&program, &context, &self.values).evaluate(expr).ok()?;
        let kind = &program.ty(expr).kind;
        let text = trimmed(value_json(value, kind).get()).to_owned();
        let has_records =
            matches!(kind.plain(), Kind::Record(_) | Kind::List(_)) && text.contains('{');
        (text.chars().count() <= LONGEST && !has_records).then_some(text)
    }
}

/// Whether `clause` is a name, or a field of one at any depth.
fn is_path(clause: &Clause, formula: &str) -> bool {
    match (clause.construct, &clause.parts[..]) {
        (Construct::Name, _) => true,
        (Construct::Other, [record]) if record.span.start == clause.span.start => {
            let rest = formula[record.span.end..clause.span.end].trim_start();
            rest.trim_start_matches('?').starts_with('.')
                && !rest.contains('(')
                && is_path(record, formula)
        }
        _ => false,
    }
}
