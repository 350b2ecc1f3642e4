//! Puts the rows from several probes in order, and drops repeats.

use rowmatch_ir::plan::Plan;

use super::Lowering;
use super::leaf::each_set_bit;
use crate::emit::{Reg, U32, Var, WORD};

/// Up to this many rows are sorted by insertion.
const FEW_ROWS: u32 = 12;

/// The marks are a bit for each word of marks that is in use, and then a bit for each row.
fn summary_words(plan: &Plan) -> usize {
    plan.rows as usize / (64 * 64) + 1
}

/// The words of marks that sorting needs.
pub fn mark_words(plan: &Plan) -> usize {
    if plan.matches.needs_sorting { 65 * summary_words(plan) } else { 0 }
}

impl<'e> Lowering<'e> {
    /// Sorts the rows from `start` to `end`, and moves `end` back over the repeats.
    pub(super) fn sort(&self, plan: &Plan, start: Reg<'e>, end: Var<'e>) {
        let e = self.e;
        let (bytes, many, sorted) = (end.get() - start, e.label(), e.label());
        e.jump_if(bytes.at_most(4), sorted);
        if plan.matches.most_rows > FEW_ROWS as usize {
            e.jump_if(bytes.greater(4 * FEW_ROWS), many);
        }
        self.sort_by_insertion(start, end);
        e.jump(sorted);
        e.place(many);
        self.sort_by_marks(plan, start, end);
        e.place(sorted);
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

    /// Marks each row in a bitmap, then reads the bitmap in order and leaves it empty again.
    fn sort_by_marks(&self, plan: &Plan, start: Reg<'e>, end: Var<'e>) {
        let (e, summary_words) = (self.e, summary_words(plan));
        let summary = self.workspace.load(WORD);
        let marks = summary + summary_words * 8;
        let mark = |bitmap: Reg<'e>, bit: Reg<'e>| {
            let word = bitmap + (bit >> 6) * 8;
            word.store(WORD, word.load(WORD) | e.int(1) << bit);
        };
        e.each_from_first(start, end.get(), 4, |place| {
            let row = place.load(U32);
            mark(marks, row);
            mark(summary, row >> 6);
        });

        let drain = |bitmap: Reg<'e>, word: Reg<'e>, visit: &dyn Fn(Reg<'e>)| {
            let bits = bitmap.element(word, WORD);
            (bitmap + word * 8).store(WORD, e.int(0));
            each_set_bit(bits, |bit| visit(word * 64 + bit));
        };
        let emit = |row: Reg<'e>| {
            end.get().store(U32, row);
            end.add(4);
        };
        end.set(start);
        e.each_from_first(e.int(0), e.int(summary_words as i64), 1, |word| {
            drain(summary, word, &|word| drain(marks, word, &emit));
        });
    }
}
