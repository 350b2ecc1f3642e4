//! Lowers what only a decision's expressions have: lookups, names, and evaluation ahead of need.

use std::collections::BTreeSet;

use rowmatch_ir::{ErrorKind, Expr, Kind, Type};

use super::ahead::Codes;
use super::lookup::{Found, Lookup, constant_record, record_bytes};
use super::{Call, Lowering};
use crate::abi::{Held, VALUE_BYTES};
use crate::emit::{Reg, U32};

impl<'e> Lowering<'e> {
    /// What the plan has evaluated before `expr`, unless that is known already.
    pub(super) fn scheduled_before(&self, expr: Expr) -> Option<&'e BTreeSet<Expr>> {
        self.call?.plan.schedule.get(&expr).filter(|_| !self.known.contains_key(&expr))
    }

    /// Runs `lower` for `expr`, after what is scheduled before it.
    pub(super) fn scheduled<T>(&mut self, expr: Expr, lower: impl FnOnce(&mut Self) -> T) -> T {
        let Some(early) = self.scheduled_before(expr) else { return lower(self) };
        let new = self.evaluate_early(early.iter().copied());
        let lowered = lower(self);
        new.iter().for_each(|expr| _ = self.known.remove(expr));
        lowered
    }

    /// Makes `exprs` known, without failing yet. Gives those that were not known before.
    pub(super) fn evaluate_early(&mut self, exprs: impl Iterator<Item = Expr>) -> Vec<Expr> {
        let mut new = Vec::new();
        for expr in exprs {
            if !self.known.contains_key(&expr) {
                let known = self.e.scope(|| self.attempt_early(expr));
                self.known.insert(expr, known);
                new.push(expr);
            }
        }
        new
    }

    /// The value of a definition, which gets the blame if it fails.
    pub(super) fn named(&mut self, definition: usize, operand: Expr) -> Held<'e> {
        let Some(outer) = self.call else { return self.expr(operand) };
        let inner =
            Call { step: outer.plan.graph.numbered_steps().len() + definition + 1, ..outer };
        self.call.insert(inner).blame(ErrorKind::Failed);
        let value = self.expr(operand);
        self.call.insert(outer).blame(ErrorKind::Failed);
        value
    }

    /// The result of a table, as a value of `ty`.
    pub(super) fn look_up(&mut self, table: usize, arguments: &[Expr], ty: &Type) -> Held<'e> {
        let call = Call { failed: self.on_failure, ..self.call.expect("only a graph has lookups") };
        let (e, layout) = (self.e, &call.plan.graph.tables[table].results);
        let fields = &call.plan.graph.tables[table].ruleset.input;
        let event = arguments.iter().zip(fields).zip(&call.plan.table(table).is_read);
        let event = event.map(|((&argument, field), &is_read)| {
            // The interpreter evaluates every argument, so their lookups belong in the trail.
            match is_read || call.plan.keeps_trail && self.program.looks_up(argument) {
                true => self.expr(argument).with_type(e, &field.ty),
                false => Held::blank(e, &field.ty),
            }
        });
        let Found { rows: [start, end], records } =
            Lookup::new(call, table, event.collect(), Codes::new()).results();
        let record = |place: Reg<'e>| {
            let computed =
                records.map(|first| first + ((place - start) >> 2) * record_bytes(layout));
            let address = computed.unwrap_or_else(|| constant_record(call, table, place.load(U32)));
            Held::of([address, e.int(layout.table.fields.len() as i64)])
        };
        let value = match &ty.kind {
            Kind::List(element) => {
                let count = (end - start) >> 2;
                call.blame(ErrorKind::Limit);
                let items = self.allocate(count);
                e.each(start, end, 4, |place| {
                    record(place).write(items + (place - start) * (VALUE_BYTES / 4), &element.kind);
                });
                Held::of([items, count])
            }
            _ if ty.nullable => Held { null: Some(start.equals(end)), ..record(start) },
            _ => {
                call.fail_if(start.equals(end), ErrorKind::Unmatched);
                record(start)
            }
        };
        call.blame(ErrorKind::Failed);
        value
    }
}
