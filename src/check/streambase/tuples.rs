//! Making tuples and lists, and taking them apart.

use rowmatch_grammar::streambase::{Argument, Name, Syntax};
use rowmatch_ir::{Expr, Field, Kind, Op, Value};

use super::{Checked, Checker, advice, position};
use crate::check::kinds::{self, described};
use crate::check::mismatch::Mismatch;
use crate::check::term::{Guards, Term};

/// An argument of a tuple's constructor, or one field of an argument that is spread.
struct Member {
    name: Option<String>,
    value: Expr,
}

impl Checker<'_> {
    pub(super) fn member(&mut self, [tuple]: [Term; 1], name: &Name) -> Checked {
        let Kind::Record(fields) = self.kind(&tuple) else {
            return Err(advice::no_fields(name, &self.kind(&tuple)));
        };
        let at =
            position(&fields, &name.text).ok_or_else(|| advice::unknown_field(name, &fields))?;
        let mut guards = Guards::default();
        let tuple = guards.pass(tuple, self.build.program);
        Ok(guards.around(self.build.field(tuple, &fields, at)))
    }

    /// The tuple before `.*`. The call that it is an argument of takes it apart.
    pub(super) fn spread(&mut self, [tuple]: [Term; 1], is_argument: bool) -> Checked {
        match self.kind(&tuple) {
            Kind::Record(_) if is_argument => Ok(tuple),
            Kind::Record(_) => Err(advice::stray_spread()),
            kind => Err(Mismatch::new(format!("`.*` needs a tuple, but has {}", described(&kind)))),
        }
    }

    pub(super) fn index(&mut self, operands: [Term; 2]) -> Checked {
        let mut guards = Guards::default();
        let operands = operands.map(|operand| guards.pass(operand, self.build.program));
        let element = self.builtin("[]", &operands).ok_or_else(|| {
            let [list, index] = operands.map(|operand| described(&self.build.kind(operand)));
            Mismatch::new(format!("`[...]` needs a list and an int, but has {list} and {index}"))
        })?;
        Ok(guards.around(element?))
    }

    pub(super) fn list(&mut self, items: Vec<Term>) -> Checked {
        let items = self.values(items);
        Ok(self.build.list(&items)?.into())
    }

    /// `tuple(value as name, ...)`. A field that is passed as it is keeps its name.
    pub(super) fn tuple(&mut self, arguments: &[Argument], values: Vec<Term>) -> Checked {
        let (members, shared) = self.members(arguments, values, true);
        let mut named: Vec<(&str, Expr)> = Vec::new();
        for (at, Member { name, value }) in members.iter().enumerate() {
            let name = name.as_deref().ok_or_else(|| {
                Mismatch::new(format!("field {} of this tuple has no name", at + 1))
                    .with_help("write `value as name`")
            })?;
            if named.iter().any(|&(other, _)| other == name) {
                return Err(kinds::repeated_field(name));
            }
            named.push((name, *value));
        }
        let tuple = self.build.record(&named)?;
        Ok(self.build.program.sharing(&shared, tuple).into())
    }

    /// A schema called like a function: with its fields in order, by name, or all null.
    pub(super) fn construct(
        &mut self,
        (schema, fields): (&str, &[Field]),
        arguments: &[Argument],
        values: Vec<Term>,
    ) -> Checked {
        let (members, shared) = self.members(arguments, values, false);
        let is_by_name = arguments.iter().any(|argument| argument.name.is_some());
        let mut given = vec![None; fields.len()];
        if !is_by_name && !members.is_empty() && members.len() != fields.len() {
            let names: Vec<&str> = fields.iter().map(|field| &*field.name).collect();
            let help = format!("write `{schema}({})`", names.join(", "));
            return Err(
                Mismatch::argument_count(schema, &[fields.len()], members.len()).with_help(help)
            );
        }
        for (at, Member { name, value }) in members.into_iter().enumerate() {
            let at = match name.filter(|_| is_by_name) {
                Some(name) => position(fields, &name)
                    .ok_or_else(|| Mismatch::new(format!("`{schema}` has no field `{name}`")))?,
                None if is_by_name => {
                    return Err(Mismatch::new("name every argument with `as`, or none"));
                }
                None => at,
            };
            if given[at].replace(value).is_some() {
                return Err(kinds::repeated_field(&fields[at].name));
            }
        }
        let mut operands = Vec::new();
        for (field, value) in fields.iter().zip(given) {
            let value =
                value.unwrap_or_else(|| self.build.program.constant(Value::Null, Kind::Nothing));
            operands.push(self.build.assign(value, &field.ty).map_err(|found| {
                Mismatch::new(format!(
                    "`{schema}.{}` is of type {}, but is given {found}",
                    field.name, field.ty
                ))
            })?);
        }
        let tuple = self.build.program.apply(Op::Record, &operands, Kind::Record(fields.into()));
        Ok(self.build.program.sharing(&shared, tuple).into())
    }

    /// The arguments with each `.*` spread out, and the tuples that were spread.
    fn members(
        &mut self,
        arguments: &[Argument],
        values: Vec<Term>,
        infers_names: bool,
    ) -> (Vec<Member>, Vec<Expr>) {
        let (mut members, mut shared) = (Vec::new(), Vec::new());
        for (argument, value) in arguments.iter().zip(self.values(values)) {
            let name = match (self.tree.syntax(argument.value), self.build.kind(value)) {
                (Syntax::Spread(_), Kind::Record(fields)) if argument.name.is_none() => {
                    shared.push(value);
                    members.extend(fields.iter().enumerate().map(|(at, field)| Member {
                        name: Some(field.name.clone()),
                        value: self.build.field_or_null(value, &fields, at),
                    }));
                    continue;
                }
                (Syntax::Name(name) | Syntax::Member(_, name), _) if infers_names => Some(name),
                _ => None,
            };
            members.push(Member {
                name: argument.name.as_ref().or(name).map(|name| name.text.clone()),
                value,
            });
        }
        (members, shared)
    }
}
