//! FEEL has one type of number, and one of date and time. Here the IR's several meet.

use rowmatch_ir::functions::Special;
use rowmatch_ir::{Expr, Field, Kind, Loop, Node, Op, Type};

use super::times::{is_clock, is_stamp};
use super::{Checked, Checker, advice};
use crate::check::kinds::{self, described};
use crate::check::mismatch::Mismatch;
use crate::check::overload::{Fractions, overloads};

/// The type that holds the values of both. A context gets null for the keys that it lacks.
pub fn common_type(a: &Type, b: &Type) -> Option<Type> {
    let kind = match (&a.kind, &b.kind) {
        (a, b) if a == b => a.clone(),
        (Kind::List(a), Kind::List(b)) => Kind::list(common_type(a, b)?),
        (Kind::Record(a), Kind::Record(b)) => {
            let added = b.iter().filter(|field| type_of(a, &field.name).is_none());
            let merged = a.iter().chain(added).map(|Field { name, .. }| {
                let [a, b] =
                    [a, b].map(|it| type_of(it, name).cloned().unwrap_or(Kind::Nothing.or_null()));
                Some(Field::new(name, common_type(&a, &b)?))
            });
            Kind::Record(merged.collect::<Option<_>>()?)
        }
        (Kind::Double, Kind::Long) | (Kind::Long, Kind::Double) => Kind::Decimal,
        (a, b) if is_stamp(a) && is_stamp(b) => Special::Stamp.kind(),
        (a, b) if is_clock(a) && is_clock(b) => Special::Clock.kind(),
        (a, b) => kinds::common_kind(a, b)?,
    };
    Some(Type { kind, nullable: a.nullable || b.nullable })
}

fn type_of<'f>(fields: &'f [Field], name: &str) -> Option<&'f Type> {
    fields.iter().find(|field| field.name == name).map(|field| &field.ty)
}

impl Checker<'_> {
    /// `values` in one kind. `what` they are goes in the message.
    pub(super) fn unify(&mut self, what: &str, values: &[Expr]) -> Checked<Vec<Expr>> {
        let common = values.iter().try_fold(Kind::Nothing.into(), |so_far: Type, &value| {
            let ty = self.build.program.ty(value);
            common_type(&so_far, ty).ok_or_else(|| advice::mixed(what, &so_far.kind, &ty.kind))
        })?;
        kinds::check_size(&common.kind)?;
        values.iter().map(|&value| self.convert(value, &common.kind)).collect()
    }

    /// `value` as one of `ty`. It fails where that would lose anything but a double's last digits.
    pub(super) fn conform(&mut self, value: Expr, ty: &Type) -> Checked<Expr> {
        let value = self.convert(value, &ty.kind)?;
        Ok(self.build.demand(value, ty))
    }

    /// The same for a kind. Null stays null.
    pub(super) fn convert(&mut self, value: Expr, to: &Kind) -> Checked<Expr> {
        let from = self.build.kind(value);
        let is_real = matches!(to, Kind::Double | Kind::Decimal);
        if kinds::widens(&from, to) || (from.is_number() && is_real) {
            return Ok(self.build.coerce(value, to));
        }
        let converted =
            self.strictly(&[value.into()], |this, value| this.change(value[0], &from, to))?;
        let converted = self.expr(&converted)?;
        Ok(self.build.coerce(converted, to))
    }

    /// A conversion that is no widening, of a value that is not null.
    fn change(&mut self, value: Expr, from: &Kind, to: &Kind) -> Checked<Expr> {
        match (from, to) {
            (Kind::Long, Kind::Int) => Ok(self.build.coerce(value, to)),
            (_, Kind::Int | Kind::Long) if from.is_number() => self.runtime("feel whole", &[value]),
            (Kind::List(_), Kind::List(element)) => {
                if let Node::Apply(Op::List, items) = self.build.program.node(value).clone() {
                    let items = items.iter().map(|&item| self.conform(item, element));
                    let items: Vec<Expr> = items.collect::<Checked<_>>()?;
                    return self.build.list(&items);
                }
                self.looped(Loop::Map, value, |this, item| this.conform(item, element))
            }
            (_, Kind::List(element)) => {
                let only = self.conform(value, element)?;
                self.build.list(&[only])
            }
            (Kind::List(_), _) => {
                let only = self.runtime("only element", &[value])?;
                self.convert(only, to)
            }
            (Kind::Record(fields), Kind::Record(wanted)) => self.reshape(value, fields, wanted),
            (Kind::Nominal(_), Kind::String) => Ok(self.build.coerce(value, to)),
            _ => self.change_time(value, to).unwrap_or_else(|| {
                Err(Mismatch::new(format!(
                    "{} is needed, but this is {}",
                    described(to),
                    described(from)
                )))
            }),
        }
    }

    /// A record with the `wanted` fields. Those that it lacks are null, and others are dropped.
    fn reshape(&mut self, record: Expr, fields: &[Field], wanted: &[Field]) -> Checked<Expr> {
        let written = match self.build.program.node(record) {
            Node::Apply(Op::Record, values) => Some(values.clone()),
            _ => None,
        };
        let mut values = Vec::new();
        for Field { name, ty } in wanted {
            let value = match (fields.iter().position(|field| field.name == *name), &written) {
                (Some(at), Some(written)) => written[at],
                (Some(at), None) => self.build.field(record, fields, at),
                (None, _) if ty.nullable => self.build.null(),
                (None, _) => return Err(Mismatch::new(format!("this context lacks `{name}`"))),
            };
            values.push(self.conform(value, ty)?);
        }
        let result = self.build.program.apply(Op::Record, &values, Kind::Record(wanted.into()));
        Ok(if written.is_some() { result } else { self.build.program.sharing(&[record], result) })
    }

    /// A call of the definition called `name`, which the caller knows to take these operands.
    pub(super) fn runtime(&mut self, name: &str, operands: &[Expr]) -> Checked<Expr> {
        self.build.call(&overloads(name), operands, Fractions::Cut).unwrap_or_else(|| {
            let given: Vec<_> =
                operands.iter().map(|&it| described(&self.build.kind(it))).collect();
            Err(Mismatch::new(format!("this cannot be done with {}", given.join(" and "))))
        })
    }
}
