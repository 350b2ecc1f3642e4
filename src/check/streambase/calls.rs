//! Function calls, and the forms that look like them.

use rowmatch_grammar::streambase::{Argument, Name, Syntax};
use rowmatch_ir::functions::{Definition, Shape, streambase_overloads};
use rowmatch_ir::{Expr, Kind};

use super::{Checked, Checker, advice, exactly};
use crate::check::builder::Built;
use crate::check::kinds::{common_kind, described};
use crate::check::mismatch::Mismatch;
use crate::check::overload::Fractions;
use crate::check::term::{Guards, Term};

/// The functions that the checker writes out itself.
pub(super) const FORMS: [&str; 7] =
    ["isnull", "notnull", "coalesce", "list", "tuple", "throw", "string"];

/// The type that a function of this name converts to, and that it gives to `null`.
pub(super) fn cast_kind(function: &str) -> Option<Kind> {
    Some(match function {
        "bool" => Kind::Bool,
        "int" => Kind::Int,
        "long" => Kind::Long,
        "double" => Kind::Double,
        "decimal" => Kind::Decimal,
        "string" => Kind::String,
        "timestamp" => Kind::Instant,
        "ip" => Kind::Ip,
        _ => return None,
    })
}

impl Checker<'_> {
    pub(super) fn call(
        &mut self,
        name: &Name,
        arguments: &[Argument],
        values: Vec<Term>,
    ) -> Checked {
        let function = name.text.as_str();
        if let Some((schema, fields)) =
            self.scope.schemas.iter().find(|(known, _)| known == function)
        {
            return self.construct((schema, fields), arguments, values);
        }
        if function == "tuple" {
            return self.tuple(arguments, values);
        }
        for Argument { value, name } in arguments {
            if name.is_some() || matches!(self.tree.syntax(*value), Syntax::Spread(_)) {
                let mismatch = Mismatch::new("only `tuple` and schemas take `as` and `.*`");
                return Err(mismatch.within(self.tree.span(*value)));
            }
        }
        match (function, cast_kind(function), values.len()) {
            _ if self.scope.own_functions.parameters(function).is_some() => {
                let values = self.values(values);
                Ok(self.build.call_own(function, &values, self.scope.loops, self.scope)?.into())
            }
            _ if let Some(host) = self.scope.function(function) => {
                self.overloaded(name, &[host], values)
            }
            ("list", ..) => self.list(values),
            ("coalesce", _, 1..) => {
                let values = self.values(values);
                Ok(self.coalesce(&values)?.into())
            }
            ("isnull" | "notnull", _, 1) => {
                let value = self.values(values)[0];
                let is_null = Term::Plain(self.build.program.is_null(value));
                Ok(if function == "isnull" { is_null } else { Term::Not(is_null.into()) })
            }
            ("throw", _, 1) => self.throw(exactly(values)),
            (_, Some(kind), 1) => self.cast(name, &kind, exactly(values)),
            ("min" | "max", _, 3..) => self.extreme(name, values),
            (_, _, count) if FORMS.contains(&function) => {
                Err(Mismatch::argument_count(function, &[1], count))
            }
            _ => self.function(name, values),
        }
    }

    /// A call of an entry of the function table, which is null if an argument is.
    fn function(&mut self, name: &Name, arguments: Vec<Term>) -> Checked {
        let overloads = streambase_overloads(&name.text);
        if overloads.is_empty() {
            return Err(advice::unknown_function(name, self.scope));
        }
        self.overloaded(name, overloads, arguments)
    }

    fn overloaded(
        &mut self,
        name: &Name,
        overloads: &[&Definition],
        arguments: Vec<Term>,
    ) -> Checked {
        let is_host = overloads[0].is_host();
        let mut guards = Guards::default();
        let mut operands = Vec::new();
        for (at, argument) in arguments.into_iter().enumerate() {
            let takes_null = |overload: &&Definition| match overload.parameters.get(at) {
                Some(Shape::Optional(_)) => is_host,
                shape => shape == Some(&Shape::Any),
            };
            operands.push(match overloads.iter().all(takes_null) {
                true => argument.value(self.build.program),
                false => guards.pass(argument, self.build.program),
            });
        }
        let kinds: Vec<Kind> = operands.iter().map(|&operand| self.build.kind(operand)).collect();
        let mismatch = || advice::no_overload(&name.text, overloads, &kinds);
        if !is_host && advice::has_pattern_first(&name.text) && operands.len() > 1 {
            operands.swap(0, 1);
        }
        Ok(guards.around(
            self.build.call(overloads, &operands, Fractions::Refused).ok_or_else(mismatch)??,
        ))
    }

    /// A call of what an operator stands for, if it takes these operands.
    pub(super) fn builtin(&mut self, name: &str, operands: &[Expr]) -> Option<Built> {
        self.build.call(streambase_overloads(name), operands, Fractions::Refused)
    }

    fn cast(&mut self, name: &Name, to: &Kind, [value]: [Term; 1]) -> Checked {
        let from = self.kind(&value);
        if from == *to || (from == Kind::Duration && *to == Kind::Instant) {
            return Ok(value);
        }
        let mut guards = Guards::default();
        if common_kind(&from, to).as_ref() == Some(to) {
            let value = guards.require(value, self.build.program);
            return Ok(guards.around(self.build.coerce(value, to)));
        }
        if *to == Kind::String {
            let value = guards.require(value, self.build.program);
            return Ok(guards.around(self.build.concatenate(&[value])));
        }
        self.function(name, vec![value])
    }

    /// `min` or `max` of several values, taken in pairs.
    fn extreme(&mut self, name: &Name, mut values: Vec<Term>) -> Checked {
        if values.len() == 1 {
            return Ok(values.remove(0));
        }
        let rest = values.split_off(values.len() / 2);
        let pair = vec![self.extreme(name, values)?, self.extreme(name, rest)?];
        self.function(name, pair)
    }

    /// The first value that is not null. Halving keeps a long list shallow.
    fn coalesce(&mut self, values: &[Expr]) -> Built {
        if let [only] = values {
            return Ok(*only);
        }
        let (first, rest) = values.split_at(values.len() / 2);
        let (first, rest) = (self.coalesce(first)?, self.coalesce(rest)?);
        let is_null = self.build.program.is_null(first);
        let is_sure =
            !self.build.program.ty(rest).nullable && self.build.kind(first) != Kind::Nothing;
        let present = if is_sure { self.build.program.require(first) } else { first };
        let choice = self.build.choose(is_null, rest, present).map_err(|_| {
            let [a, b] = [first, rest].map(|value| described(&self.build.kind(value)));
            Mismatch::new(format!("`coalesce` needs values of one type, but has {a} and {b}"))
        })?;
        Ok(self.build.program.sharing(&[first], choice))
    }

    /// It gives no value, so it fits a branch of any type.
    fn throw(&mut self, [message]: [Term; 1]) -> Checked {
        let message = message.value(self.build.program);
        let message = self.build.concatenate(&[message]);
        Ok(self
            .build
            .program
            .apply(rowmatch_ir::functions::throw(), &[message], Kind::Nothing)
            .into())
    }
}
