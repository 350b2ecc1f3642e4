//! Compares the fields of a chunk's events in vectors, where their columns allow it.

use rowmatch_ir::batch::{Integer, Meaning};
use rowmatch_ir::{Expr, Node, Op};

use super::Sifter;
use super::leaves::Question;
use crate::columns::StorageForm;
use crate::emit::Reg;
use crate::lower::vector::{Lanes, Vectors};

/// Events in a vector operation, of the 64 in a chunk.
const LANES: u32 = 16;

impl<'e> Sifter<'_, 'e> {
    /// The events for which every one of `tests` is `outcome`, leaving null aside. They are
    /// combined in their lanes, which are then packed into bits only once.
    pub(super) fn compare(&mut self, tests: &[Expr], outcome: bool, live: Reg<'e>) -> Reg<'e> {
        let program = self.lowering.program;
        self.unsure_if_required(tests, live);
        let mut operands = Vec::new();
        program.walk(tests.iter().copied(), |part| {
            operands.extend(program.node(part).operands().is_empty().then_some(part));
            true
        });
        let [bits, overflowed] = self.by_groups(|sifter, first| {
            let mut vectors = Vectors::new(program, LANES);
            for &operand in &operands {
                match sifter.survey.field(operand) {
                    Some(field) => vectors.set(operand, sifter.lanes(field, first)),
                    None => vectors.set_uniform(operand, sifter.lowering.expr(operand).word()),
                }
            }
            let results = tests.iter().map(|&test| vectors.lanes(test)).collect();
            let overflows =
                (!vectors.overflows.is_empty()).then(|| Lanes::junction(false, vectors.overflows));
            [Some(Lanes::junction(outcome, results)), overflows]
        });
        self.mark_unsure(live & overflowed);
        if outcome { bits } else { bits.complement() }
    }

    /// Marks the live events in which `tests` require a value that is null.
    fn unsure_if_required(&self, tests: &[Expr], live: Reg<'e>) {
        let program = self.lowering.program;
        program.walk(tests.iter().copied(), |part| {
            if let Node::Apply(Op::Require, operand) = program.node(part) {
                self.mark_unsure(live & self.nulls_of(operand[0]));
            }
            true
        });
    }

    /// The mask of one comparison, in which null sorts first.
    pub(super) fn compare_nullable(&mut self, expr: Expr, live: Reg<'e>) -> Reg<'e> {
        let decided = self.answer(Question::Passes(expr));
        let decided = decided.inspect(|_| self.unsure_if_required(&[expr], live));
        let passed = decided.unwrap_or_else(|| self.compare(&[expr], true, live));
        let Node::Apply(Op::Compare(comparison), sides) = self.lowering.program.node(expr) else {
            return passed;
        };
        let (a, b) = (self.nulls_of(sides[0]), self.nulls_of(sides[1]));
        let cases = [(-1, a.and_not(b)), (0, a & b), (1, b.and_not(a))];
        let accepted = cases.into_iter().filter(|(sign, _)| comparison.accepts(Some(sign.cmp(&0))));
        accepted.fold(passed.and_not(a | b), |mask, (_, events)| mask | events)
    }

    /// Gathers into words the bools that `group` gives for the events from some position on.
    fn by_groups<const N: usize>(
        &mut self,
        group: impl FnOnce(&mut Self, Reg<'e>) -> [Option<Lanes<'e>>; N],
    ) -> [Reg<'e>; N] {
        let (e, first) = (self.lowering.e, self.first());
        let (words, mut is_used) = ([(); N].map(|()| e.var(e.int(0))), [false; N]);
        e.each_from_first(e.int(0), e.int(64), LANES, |lane| {
            for (at, bools) in group(self, first + lane).into_iter().enumerate() {
                is_used[at] = bools.is_some();
                bools.inspect(|bools| _ = words[at].set(words[at].get() | bools.to_bits() << lane));
            }
        });
        std::array::from_fn(|at| if is_used[at] { words[at].get() } else { e.int(0) })
    }

    /// The values of a field that vectors can take, from the event at `first` on.
    fn lanes(&self, field: usize, first: Reg<'e>) -> Lanes<'e> {
        match self.sources[field].form().storage {
            StorageForm::Integers(Integer { bytes, .. }, Meaning::Long) => {
                self.raw_lanes(field, first, bytes).resized(LANES as usize / 2)
            }
            StorageForm::Integers(Integer { bytes: 4, .. }, _) => self.raw_lanes(field, first, 4),
            StorageForm::Integers(..) => self.raw_lanes(field, first, 8).narrowed(),
            _ => self.raw_lanes(field, first, 8),
        }
    }

    fn raw_lanes(&self, field: usize, first: Reg<'e>, bytes: u32) -> Lanes<'e> {
        Lanes::load(self.sources[field].values()[0] + first * bytes, LANES, bytes)
    }

    /// Where a value in vectors is null. Only a field can be, perhaps converted.
    fn nulls_of(&self, expr: Expr) -> Reg<'e> {
        let program = self.lowering.program;
        match program.node(expr) {
            _ if !program.ty(expr).nullable => self.lowering.e.int(0),
            Node::Input(field) => self.nulls(*field as usize),
            node => self.nulls_of(node.operands()[0]),
        }
    }
}
