//! Puts the rows from several probes in order, and drops repeats.

use rowmatch_ir::plan::Plan;

use super::Lowering;
use super::leaf::each_set_bit;
use crate::emit::{Emitter, Reg, U32, Var, WORD};

/// Up to this many rows are sorted by insertion.
const FEW_ROWS: u32 = 12;

/// A set of numbers: a summary with a bit for each word that is in use, and then a bit for each.
#[derive(Clone, Copy)]
pub struct Marks<'e> {
    summary: Reg<'e>,
    summary_words: u32,
    /// Whether words that are not in use are zero. The summary always starts out so.
    is_clean: bool,
}

fn summary_words(most: u32) -> u32 {
    most / (64 * 64) + 1
}

/// The words of marks that sorting needs.
pub fn mark_words(plan: &Plan) -> usize {
    if plan.matches.needs_sorting { 65 * summary_words(plan.rows) as usize } else { 0 }
}

fn needs_sorting(plan: &Plan) -> bool {
    plan.matches.needs_sorting && !plan.matches.first_only
}

/// Whether an event can have too many rows to sort without marks.
pub fn needs_marks(plan: &Plan) -> bool {
    needs_sorting(plan) && plan.matches.most_rows > FEW_ROWS as usize
}

impl<'e> Marks<'e> {
    /// An empty set for numbers up to `most`.
    pub fn on_stack(e: &'e Emitter<'e>, most: u32) -> Self {
        let summary_words = summary_words(most);
        let summary = e.stack(65 * 8 * summary_words);
        (0..summary_words).for_each(|word| (summary + word * 8).store(WORD, e.int(0)));
        Marks { summary, summary_words, is_clean: false }
    }

    /// How many numbers there is room for.
    pub fn bits(self) -> u32 {
        self.summary_words * 64 * 64
    }

    pub fn set(self, number: Reg<'e>) {
        let one = number.emitter().int(1);
        let (summary, word) = (self.summary + (number >> 12) * 8, self.word(number >> 6));
        let (in_use, flag) = (summary.load(WORD), one << (number >> 6));
        let bits = word.load(WORD);
        let bits = if self.is_clean { bits } else { (in_use & flag).select(bits, 0) };
        word.store(WORD, bits | one << number);
        summary.store(WORD, in_use | flag);
    }

    /// Visits the numbers in order, and leaves the set empty.
    pub fn drain(self, visit: impl FnOnce(Reg<'e>)) {
        let e = self.summary.emitter();
        let take = |word: Reg<'e>| {
            let bits = word.load(WORD);
            word.store(WORD, e.int(0));
            bits
        };
        e.each_from_first(e.int(0), e.int(self.summary_words.into()), 1, |position| {
            each_set_bit(take(self.summary + position * 8), |bit| {
                let position = position * 64 + bit;
                each_set_bit(take(self.word(position)), |bit| visit(position * 64 + bit));
            });
        });
    }

    fn word(self, position: Reg<'e>) -> Reg<'e> {
        self.summary + (position + self.summary_words) * 8
    }
}

impl<'e> Lowering<'e> {
    /// Sorts the rows from `start` to `end`, and moves `end` back over the repeats. If there are
    /// more than a few, that is left to `sort_many`.
    pub(super) fn sort(&self, plan: &Plan, start: Reg<'e>, end: Var<'e>, sort_many: impl FnOnce()) {
        if !needs_sorting(plan) {
            return;
        }
        let (e, bytes) = (self.e, end.get() - start);
        let sort_few = || self.sort_by_insertion(start, end);
        e.when(bytes.greater(4), || match needs_marks(plan) {
            true => e.either(bytes.at_most(4 * FEW_ROWS), sort_few, sort_many),
            false => sort_few(),
        });
    }

    fn sort_by_insertion(&self, start: Reg<'e>, end: Var<'e>) {
        let e = self.e;
        // Each row passes through all before it, which swaps by `min` and `max` without a branch.
        e.each_from_first(start + 4, end.get(), 4, |next| {
            let carried = e.var(next.load(U32));
            e.each_from_first(start, next, 4, |place| {
                let held = place.load(U32);
                place.store(U32, held.min(carried.get()));
                carried.set(held.max(carried.get()));
            });
            next.store(U32, carried.get());
        });
        let (last, previous) = (end.get(), e.var(e.int(0)));
        end.set(start);
        e.each_from_first(start, last, 4, |place| {
            let row = place.load(U32);
            end.get().store(U32, row);
            end.add(row.differs(previous.get()).widened() * 4);
            previous.set(row);
        });
    }

    /// Sorts with the workspace's marks.
    pub(super) fn sort_by_marks(&self, plan: &Plan, start: Reg<'e>, end: Var<'e>) {
        let (summary, summary_words) = (self.workspace.load(WORD), summary_words(plan.rows));
        let marks = Marks { summary, summary_words, is_clean: true };
        self.e.each_from_first(start, end.get(), 4, |place| marks.set(place.load(U32)));
        end.set(start);
        marks.drain(|row| {
            end.get().store(U32, row);
            end.add(4);
        });
    }
}
