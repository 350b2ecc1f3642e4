//! The values that a model allows a field to have, where that is fewer than its type does.

use std::cmp::Ordering;

use crate::{Comparison, Constant, Expr, Field, Kind, Node, Op, Program, Relation, Value};

/// A limit on one field. It says nothing about null, which is for the field's type to allow.
#[derive(Clone, Debug)]
pub struct Allowed {
    /// The field's name, with dots if it is inside a record.
    pub name: String,
    /// Its position in the event, and then in each record on the way to it.
    pub path: Vec<usize>,
    /// What a value must satisfy.
    pub limit: Limit,
    /// The limit as messages word it after "must be", such as `in [0..120]`.
    pub wording: String,
}

/// The two ways to limit a field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Limit {
    /// A list of the values, in ascending order.
    Values(Constant),
    /// Comparisons with bounds, which must all hold.
    Range(Vec<(Comparison, Constant)>),
}

impl Allowed {
    /// Whether the field may have `value`, which is of its kind or null.
    pub fn admits(&self, value: Value<'_>) -> bool {
        let order = |item: &Value<'_>| item.compare(value).unwrap_or(Ordering::Less);
        match &self.limit {
            _ if value.is_null() => true,
            Limit::Values(_) => self.values().binary_search_by(order).is_ok(),
            Limit::Range(bounds) => {
                bounds.iter().all(|(test, bound)| test.accepts(value.compare(bound.get())))
            }
        }
    }

    /// The allowed values, if they are listed.
    pub fn values(&self) -> &[Value<'_>] {
        match &self.limit {
            Limit::Values(list) if let Value::List(items) = list.get() => items,
            _ => &[],
        }
    }

    /// Why `event`, whose values have their types, is not allowed, if it is not.
    pub fn objection(&self, event: &[Value<'_>]) -> Option<String> {
        let value = self.path.iter().try_fold(Value::Record(event), |outer, &at| match outer {
            Value::Record(fields) => Some(fields[at]),
            _ => None,
        })?;
        let Allowed { name, wording, .. } = self;
        (!self.admits(value)).then(|| format!("field `{name}` is {value}, but must be {wording}"))
    }

    /// The bool that says whether an event with the fields `input` is allowed. It never fails.
    pub fn test(&self, input: &[Field], program: &mut Program) -> Expr {
        let mut term =
            program.add(Node::Input(self.path[0] as u32), input[self.path[0]].ty.clone());
        let mut cases = Vec::new();
        for &at in &self.path[1..] {
            let Kind::Record(fields) = program.ty(term).kind.clone() else { break };
            cases.push(program.is_null(term));
            let record = program.require(term);
            term = program.apply(Op::Field(at as u32), &[record], fields[at].ty.clone());
        }
        cases.push(program.is_null(term));
        let kind = program.ty(term).kind.clone();
        cases.push(match &self.limit {
            Limit::Values(list) => {
                let list = program.constant(list.get(), Kind::list(kind));
                program.apply(Op::Relate(Relation::HasElement), &[list, term], Kind::Bool)
            }
            Limit::Range(bounds) => {
                let tests = bounds.iter().map(|(comparison, bound)| {
                    let bound = program.constant(bound.get(), kind.clone());
                    program.compare(*comparison, term, bound)
                });
                let tests: Vec<Expr> = tests.collect();
                program.all(tests)
            }
        });
        program.any(cases)
    }
}
