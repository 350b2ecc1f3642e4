//! Lets a table take arguments that may have failed, and fail only if it comes to read one.
//!
//! A rule that leaves a column open does not need its value. An argument that can fail is therefore
//! passed as null if it does, and the table's expressions demand it where they read it.

use std::sync::Arc;

use super::{Lookup, TableKind};
use crate::{Constant, Expr, Field, Kind, Node, Program, Type, Value};

/// An expression of a table that fails if an argument has.
#[derive(Clone, Copy, Debug)]
pub struct Guard {
    pub(super) expr: Expr,
    /// The position of the argument.
    pub(super) argument: usize,
}

impl Lookup {
    /// The same table for a caller whose `arguments`, which are expressions of `program`, may fail.
    /// They are changed into those to pass, which do not. Gives nothing if none may.
    pub fn guarded(&self, arguments: &mut Vec<Expr>, program: &mut Program) -> Option<Lookup> {
        let failing =
            Vec::from_iter((0..arguments.len()).filter(|&at| program.can_fail(arguments[at])));
        failing.first()?;
        let (old, mut own) = (&self.ruleset.program, Program::default());
        let (mut input, mut guards) = (self.ruleset.input.clone(), Vec::new());
        let read =
            |own: &mut Program, at: usize, ty: &Type| own.add(Node::Input(at as u32), ty.clone());
        let mut fields =
            Vec::from_iter(input.iter().enumerate().map(|(at, it)| read(&mut own, at, &it.ty)));
        for at in failing {
            let (argument, ty) = (arguments[at], input[at].ty.with_nullable(true));
            let null = program.constant(Value::Null, ty.kind.clone());
            arguments[at] = program.add(Node::Recover([argument, null]), ty.clone());
            if !input[at].ty.nullable {
                let given = read(&mut own, at, &ty);
                (input[at].ty, fields[at]) = (ty, own.require(given));
                guards.push(Guard { expr: fields[at], argument: at });
                continue;
            }
            // Null is one of its values, so a further argument, which has no name, is null in its place.
            let flag = Kind::Bool.or_null();
            let (fails, sound) = (program.fails(argument), program.bool(true));
            let unsound = program.add(Node::Constant(Constant::new(Value::Null)), flag.clone());
            arguments.push(program.choose(fails, unsound, sound));
            let given = read(&mut own, input.len(), &flag);
            input.push(Field::new("", flag));
            let expr = own.require(given);
            let null = own.constant(Value::Null, ty.kind);
            fields[at] = own.choose(expr, fields[at], null);
            guards.push(Guard { expr, argument: at });
        }

        let mut rules = self.rules().map(|rules| (**rules).clone());
        let mut ruleset = (*self.ruleset).clone();
        let of_rules = rules.iter_mut().flat_map(|rules| rules.expressions_mut());
        let mut places = Vec::from_iter(of_rules.chain([&mut ruleset.condition]));
        let mut exprs = Vec::from_iter(places.iter().map(|place| **place));
        own.adopt(old, &mut exprs, 0, |_, at| fields[at as usize]);
        places.iter_mut().zip(exprs).for_each(|(place, expr)| **place = expr);
        (ruleset.input, ruleset.program) = (input, own);

        let ruleset = Arc::new(ruleset);
        let kind = rules.map_or(TableKind::Match, |mut rules| {
            rules.ruleset = ruleset.clone();
            TableKind::Rules(Arc::new(rules))
        });
        Some(Lookup { guards, ..Lookup::new(&self.name, ruleset, kind) })
    }
}
