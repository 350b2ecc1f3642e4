//! Lowers a filter for batches: each predicate is tested on 64 events at once, giving a word of
//! that port's bitmap.
//!
//! A mask of the events that the interpreter would still be evaluating goes along, so a lane that
//! it would have skipped raises nothing. An event that may fail is marked as unsure, and left for
//! the caller to match on its own. What vectors cannot do runs event by event, on live events only.

mod compare;
mod leaves;

use std::mem::offset_of;

use rowmatch_ir::plan::GraphPlan;
use rowmatch_ir::{Expr, Node, Op};
use rowmatch_runtime::helper::Helper;

use super::column::Source;
use super::leaf::each_set_bit;
use super::{Call, Lowering};
use crate::codegen::Body;
use crate::columns::{Form, StorageForm};
use crate::emit::{Emitter, Reg, U8, Var, WORD};
use leaves::{BLOCK, Leaves, Question};

/// Sorts whole chunks of 64 events, given as columns of these forms, among the ports of a filter.
/// Returns 0 unless some event is unsure.
pub struct Sieve<'p>(pub &'p GraphPlan, pub &'p [Form]);

/// The shape of the bitmaps: one for each predicate, and then one of the unsure events.
#[repr(C)]
pub struct Chunks {
    /// The words to fill in each bitmap, at least one.
    pub count: usize,
    /// The words from one bitmap to the next.
    pub stride: usize,
}

impl Body for Sieve<'_> {
    fn emit<'e>(&'e self, e: &'e Emitter<'e>) {
        let (&Sieve(plan, forms), table) = (self, self.0.table(0));
        let (unit, predicates) = (&plan.units[table.unit], &table.search.predicates);
        let [addresses, bitmaps, workspace, rules, chunks] = e.enter();
        let [count, stride] = [offset_of!(Chunks, count), offset_of!(Chunks, stride)]
            .map(|at| (chunks + at).load(WORD));
        let (call, any_unsure) = (Call::in_memory(plan, workspace, rules), e.var(e.int(0)));
        let sources = &Source::all(addresses, forms);
        let leaves = &Leaves::new(e, unit, predicates, sources);
        let sift = |chunk: Reg<'e>| {
            let lowering = call.lowering(table.unit);
            let mut sifter = Sifter { lowering, sources, leaves, chunk, unsure: e.var(e.int(0)) };
            let word = |bitmap: usize| bitmaps + (stride * bitmap + chunk) * 8;
            sifter.validate();
            let mut live = e.int(-1);
            for (port, &predicate) in predicates.iter().enumerate() {
                let passed = sifter.mask(predicate, live) & live;
                word(port).store(WORD, passed);
                live = live ^ passed;
            }
            word(predicates.len()).store(WORD, sifter.unsure.get());
            any_unsure.set(any_unsure.get() | sifter.unsure.get());
        };
        e.each_from_first(e.int(0), count, BLOCK, |first| {
            let end = (first + BLOCK).min(count);
            leaves.decide(sources, first, end - first);
            e.each_from_first(first, end, 1, sift);
        });
        e.ret(any_unsure.get());
    }
}

struct Sifter<'s, 'e> {
    lowering: Lowering<'e>,
    sources: &'s [Source<'e>],
    leaves: &'s Leaves<'e>,
    chunk: Reg<'e>,
    unsure: Var<'e>,
}

/// One of the bit arrays of a field.
enum Bits {
    Nulls(usize),
    Values(usize),
}

impl<'e> Sifter<'_, 'e> {
    /// The position of the chunk's first event.
    fn first(&self) -> Reg<'e> {
        self.chunk * 64
    }

    fn mark_unsure(&self, events: Reg<'e>) {
        self.unsure.set(self.unsure.get() | events);
    }

    /// Marks the events in which some field does not have its type.
    fn validate(&mut self) {
        let (e, unit) = (self.lowering.e, self.lowering.unit);
        let mut one_by_one = Vec::new();
        for (at, field) in unit.input.iter().enumerate() {
            if !self.sources[at].always_fits(field.ty.kind.plain()) {
                match self.leaves.word(Question::Fits(at), self.chunk) {
                    Some(fits) => self.mark_unsure((fits | self.nulls(at)).complement()),
                    None => one_by_one.push(at),
                }
            }
            if !field.ty.nullable {
                self.mark_unsure(self.nulls(at));
            }
        }
        if !one_by_one.is_empty() {
            self.one_by_one(&one_by_one, e.int(-1), |lowering| lowering.e.bool(false));
        }
    }

    /// A bit for each event for which `expr` is true. Only those that are `live` mean anything.
    fn mask(&mut self, expr: Expr, live: Reg<'e>) -> Reg<'e> {
        let (e, program) = (self.lowering.e, self.lowering.program);
        match program.node(expr) {
            Node::Constant(constant) => e.int(-i64::from(constant.get().is_true())),
            _ if !self.is_worth_splitting(expr) => {
                self.one_by_one(&program.fields_read(expr), live, |lowering| {
                    lowering.expr(expr).word()
                })
            }
            Node::Apply(Op::Not, operand) => self.mask(operand[0], live).complement(),
            Node::All(items) => self.survivors(expr, items, true, live),
            Node::Any(items) => self.survivors(expr, items, false, live).complement(),
            &Node::If([test, then, otherwise]) => {
                let test = self.mask(test, live);
                let (then, otherwise) =
                    (self.mask(then, live & test), self.mask(otherwise, live.and_not(test)));
                (then & test) | otherwise.and_not(test)
            }
            Node::Let(items) => self.mask(items[items.len() - 1], live),
            _ => match self.as_bits(expr) {
                Some(Bits::Nulls(field)) => self.nulls(field),
                Some(Bits::Values(field)) => {
                    if program.can_fail(expr) {
                        self.mark_unsure(live & self.nulls(field));
                    }
                    self.word(self.sources[field].values())
                }
                None => self.compare_nullable(expr, live),
            },
        }
    }

    /// Whether any part of `expr` can be spared from running event by event.
    fn is_worth_splitting(&self, expr: Expr) -> bool {
        let program = self.lowering.program;
        match program.node(expr) {
            Node::Let(items) => {
                // The body computes again what is shared, so that must be cheap and harmless.
                let (shared, body) = items.split_at(items.len() - 1);
                shared.iter().all(|&item| !program.can_fail(item) && self.is_number(item))
                    && self.is_worth_splitting(body[0])
            }
            node @ (Node::All(_) | Node::Any(_) | Node::If(_) | Node::Apply(Op::Not, _)) => {
                node.operands().iter().any(|&item| self.is_worth_splitting(item))
            }
            _ => self.as_bits(expr).is_some() || self.is_comparison(expr),
        }
    }

    /// The live events for which every one of `items` is `outcome`.
    fn survivors(
        &mut self,
        expr: Expr,
        items: &[Expr],
        outcome: bool,
        mut live: Reg<'e>,
    ) -> Reg<'e> {
        let mut items = items.to_vec();
        // Where order cannot matter, vectors go first and leave fewer events for the rest.
        if !self.lowering.program.can_fail(expr) {
            let plain: Vec<Expr> = items.extract_if(.., |item| self.is_plain(*item)).collect();
            if !plain.is_empty() {
                live = live & self.compare(&plain, outcome, live);
            }
            items.sort_by_key(|&item| !self.is_worth_splitting(item));
        }
        items.into_iter().fold(live, |live, item| {
            let mask = self.mask(item, live);
            if outcome { live & mask } else { live.and_not(mask) }
        })
    }

    /// Where a column has the mask of `expr` already.
    fn as_bits(&self, expr: Expr) -> Option<Bits> {
        let (op, operand) = match self.lowering.program.node(expr) {
            Node::Apply(op @ (Op::IsNull | Op::Require | Op::Assume), operand) => {
                (Some(op), operand[0])
            }
            _ => (None, expr),
        };
        let field = self.field(operand)?;
        match (op, self.sources[field].form().storage) {
            (_, StorageForm::Values | StorageForm::Dictionary(_)) => None,
            (Some(Op::IsNull), _) => Some(Bits::Nulls(field)),
            (_, storage) => (storage == StorageForm::Bits).then_some(Bits::Values(field)),
        }
    }

    /// Runs `test` on each live event, with only `fields` read, and gathers its results.
    fn one_by_one(
        &mut self,
        fields: &[usize],
        live: Reg<'e>,
        test: impl FnOnce(&mut Lowering<'e>) -> Reg<'e>,
    ) -> Reg<'e> {
        let e = self.lowering.e;
        let passed = e.var(e.int(0));
        e.when(live, || {
            each_set_bit(live, |lane| {
                let (failed, next) = (e.cold_label(), e.label());
                self.lowering.on_failure = failed;
                let event = self.first() + lane;
                let (input, is_wanted) = (&self.lowering.unit.input, |at| fields.contains(&at));
                self.lowering.event =
                    self.lowering.read_columns(self.sources, event, input, is_wanted);
                passed.set(passed.get() | test(&mut self.lowering).widened() << lane);
                e.jump(next);
                e.place(failed);
                self.mark_unsure(e.int(1) << lane);
                e.place(next);
            });
            if e.calls_helpers() {
                self.mark_unsure(e.call(Helper::Release, &[self.lowering.workspace]) * -1);
            }
        });
        passed.get()
    }

    fn field(&self, expr: Expr) -> Option<usize> {
        match self.lowering.program.node(expr) {
            Node::Input(field) => Some(*field as usize),
            _ => None,
        }
    }

    fn nulls(&self, field: usize) -> Reg<'e> {
        let validity = self.sources[field].validity();
        validity.map_or(self.lowering.e.int(0), |validity| self.word(validity).complement())
    }

    /// The chunk's 64 bits of a bit array.
    fn word(&self, [bytes, offset]: [Reg<'e>; 2]) -> Reg<'e> {
        let (start, shift) = (bytes + ((offset + self.first()) >> 3), offset & 7);
        // A ninth byte exists only if the bits are not aligned.
        let last = (start + ((shift + 63) >> 3)).load(U8);
        start.load(WORD) >> shift | last << 1 << (shift ^ 63)
    }
}
