//! Lowers a filter or a small table for batches: the predicate of each port or row is tested on 64
//! events at once, giving a word of its bitmap.
//!
//! A mask of the events that the interpreter would still be evaluating goes along, so a lane that
//! it would have skipped raises nothing. An event that may fail is marked as unsure, and left for
//! the caller to match on its own. What vectors cannot do runs event by event, on live events only.

mod compare;
mod leaves;
mod survey;

use std::mem::offset_of;

use rowmatch_ir::plan::GraphPlan;
use rowmatch_ir::{Expr, Hit, Node, Op};
use rowmatch_runtime::helper::Helper;

use super::column::Source;
use super::leaf::each_set_bit;
use super::{Call, Lowering};
use crate::codegen::Body;
use crate::columns::Form;
use crate::emit::{Emitter, Reg, U8, Var, WORD};
pub use leaves::BLOCK;
use leaves::Question;
use survey::{Bits, Survey};

/// Finds the rows of a model's only table for whole chunks of 64 events, given as columns of some
/// forms. Returns 0 unless some event is unsure.
pub struct Sieve<'p> {
    plan: &'p GraphPlan,
    forms: &'p [Form],
    survey: Survey<'p>,
}

/// Which chunks to take, and the shape of their bitmaps: one for each predicate, and then one of
/// the unsure events.
#[repr(C)]
pub struct Chunks {
    /// The chunk that the first word of each bitmap is for.
    pub first: usize,
    /// The words to fill in each bitmap, at least one.
    pub count: usize,
    /// The words from one bitmap to the next.
    pub stride: usize,
}

impl<'p> Sieve<'p> {
    pub fn new(plan: &'p GraphPlan, forms: &'p [Form]) -> Self {
        let table = plan.table(0);
        let survey = Survey::new(&plan.units[table.unit], &table.search.predicates, forms);
        Sieve { plan, forms, survey }
    }

    /// Whether it finds the rows more quickly than the table's indexes do.
    pub fn beats_search(&self) -> bool {
        self.survey.beats(&self.plan.table(0).search.matches)
    }
}

impl Body for Sieve<'_> {
    fn emit<'e>(&'e self, e: &'e Emitter<'e>) {
        let (Sieve { plan, forms, survey }, table) = (self, self.plan.table(0));
        let [addresses, bitmaps, workspace, rules, chunks] = e.enter();
        let [start, count, stride] =
            [offset_of!(Chunks, first), offset_of!(Chunks, count), offset_of!(Chunks, stride)]
                .map(|at| (chunks + at).load(WORD));
        let (call, any_unsure) = (Call::in_memory(plan, workspace, rules), e.var(e.int(0)));
        let sources = &Source::all(addresses, forms);
        let sift = |chunk: Reg<'e>, answers: Reg<'e>| {
            let (lowering, unsure) = (call.lowering(table.unit), e.var(e.int(0)));
            let mut sifter = Sifter { lowering, survey, sources, chunk, answers, unsure };
            let word = |bitmap: usize| bitmaps + (stride * bitmap + chunk - start) * 8;
            sifter.validate();
            let mut matched = e.int(0);
            for (row, &predicate) in survey.predicates.iter().enumerate() {
                let live =
                    if table.search.hit == Hit::First { matched.complement() } else { e.int(-1) };
                let passed = sifter.mask(predicate, live) & live;
                word(row).store(WORD, passed);
                if table.search.hit == Hit::Unique {
                    sifter.mark_unsure(matched & passed);
                }
                matched = matched | passed;
            }
            word(survey.predicates.len()).store(WORD, unsure.get());
            any_unsure.set(any_unsure.get() | unsure.get());
        };
        let answers = e.stack(survey.leaves.answer_bytes());
        e.each_from_first(start, start + count, BLOCK, |first| {
            let end = (first + BLOCK).min(start + count);
            survey.leaves.decide(sources, answers, [first, end - first]);
            e.each_from_first(first, end, 1, |chunk| sift(chunk, answers + (chunk - first) * 8));
        });
        e.ret(any_unsure.get());
    }
}

struct Sifter<'s, 'e> {
    lowering: Lowering<'e>,
    survey: &'e Survey<'e>,
    sources: &'s [Source<'e>],
    chunk: Reg<'e>,
    /// Where the kernels have left their answers for the chunk.
    answers: Reg<'e>,
    unsure: Var<'e>,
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
        for (at, field) in unit.input.iter().enumerate() {
            if let Some(fits) = self.answer(Question::Fits(at)) {
                self.mark_unsure((fits | self.nulls(at)).complement());
            }
            if !field.ty.nullable {
                self.mark_unsure(self.nulls(at));
            }
        }
        if let unchecked @ [_, ..] = &self.survey.unchecked_fields()[..] {
            self.one_by_one(unchecked, e.int(-1), |lowering| lowering.e.bool(false));
        }
    }

    fn answer(&self, question: Question) -> Option<Reg<'e>> {
        self.survey.leaves.word(question, self.answers)
    }

    /// A bit for each event for which `expr` is true. Only those that are `live` mean anything.
    fn mask(&mut self, expr: Expr, live: Reg<'e>) -> Reg<'e> {
        let (e, program) = (self.lowering.e, self.lowering.program);
        let candidates = self.answer(Question::MightPass(expr));
        match program.node(expr) {
            Node::Constant(constant) => e.int(-i64::from(constant.get().is_true())),
            _ if candidates.is_some() || !self.survey.is_worth_splitting(expr) => {
                let live = candidates.map_or(live, |candidates| live & candidates);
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
            _ => match self.survey.as_bits(expr) {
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
            let plain: Vec<Expr> =
                items.extract_if(.., |item| self.survey.is_plain(*item)).collect();
            if !plain.is_empty() {
                live = live & self.compare(&plain, outcome, live);
            }
            let has_check = |item| self.survey.leaves.has(Question::MightPass(item));
            items.sort_by_key(|&item| (!self.survey.is_worth_splitting(item), has_check(item)));
        }
        items.into_iter().fold(live, |live, item| {
            let mask = self.mask(item, live);
            if outcome { live & mask } else { live.and_not(mask) }
        })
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
