//! Compares the fields of a chunk's events in vectors, where their columns allow it.

use rowmatch_ir::batch::{Integer, Meaning};
use rowmatch_ir::{Comparison, Expr, Kind, Node, Op};

use super::Sifter;
use crate::columns::StorageForm;
use crate::emit::Reg;
use crate::lower::vector::{Lanes, Vectors};

/// Events in a vector operation, of the 64 in a chunk.
const LANES: u32 = 16;
/// A string view holds this many bytes itself, after its length and padded with zeros.
const INLINE_BYTES: usize = 12;

impl<'e> Sifter<'e> {
    /// Whether `expr` is made of comparisons that vectors can do, on values that are not null.
    pub(super) fn is_plain(&self, expr: Expr) -> bool {
        let program = self.lowering.program;
        match program.node(expr) {
            Node::All(items) | Node::Any(items) | Node::Apply(Op::Not, items) => {
                items.iter().all(|&item| self.is_plain(item))
            }
            node => {
                self.is_comparison(expr)
                    && node.operands().iter().all(|&side| !program.ty(side).nullable)
            }
        }
    }

    /// Whether `expr` is one comparison that vectors can do.
    pub(super) fn is_comparison(&self, expr: Expr) -> bool {
        let Node::Apply(Op::Compare(_), sides) = self.lowering.program.node(expr) else {
            return false;
        };
        self.view_test(expr).is_some() || sides.iter().all(|&side| self.is_number(side))
    }

    /// Whether vectors can compute the number `expr`.
    pub(super) fn is_number(&self, expr: Expr) -> bool {
        let (program, mut can) = (self.lowering.program, true);
        program.walk([expr], |part| {
            let kind = &program.ty(part).kind;
            can &= matches!(kind, Kind::Int | Kind::Long | Kind::Double | Kind::Date)
                && match program.node(part) {
                    Node::Constant(constant) => !constant.get().is_null(),
                    Node::Input(field) => self.has_lanes(*field as usize),
                    Node::Apply(op, _) => op.has_vector_form(kind),
                    _ => false,
                };
            can
        });
        can
    }

    /// The events for which every one of `tests` is `outcome`, leaving null aside. They are
    /// combined in their lanes, which are then packed into bits only once.
    pub(super) fn compare(&mut self, tests: &[Expr], outcome: bool, live: Reg<'e>) -> Reg<'e> {
        let program = self.lowering.program;
        let mut leaves = Vec::new();
        program.walk(tests.iter().copied(), |part| {
            if let Node::Apply(Op::Require, operand) = program.node(part) {
                self.suspect(live & self.nulls_of(operand[0]));
            }
            let is_leaf =
                program.node(part).operands().is_empty() || self.view_test(part).is_some();
            leaves.extend(is_leaf.then_some(part));
            !is_leaf
        });
        let [bits, overflowed] = self.by_groups(leaves.len(), |sifter, first| {
            let mut vectors = Vectors::new(program, LANES);
            for &leaf in &leaves {
                match (sifter.field(leaf), sifter.view_test(leaf)) {
                    (Some(field), _) => vectors.set(leaf, sifter.lanes(field, first)),
                    (_, Some(test)) => vectors.set(leaf, sifter.test_views(test, first)),
                    _ => vectors.set_uniform(leaf, sifter.lowering.expr(leaf).word()),
                }
            }
            let results = tests.iter().map(|&test| vectors.lanes(test)).collect();
            let overflows =
                (!vectors.overflows.is_empty()).then(|| Lanes::junction(false, vectors.overflows));
            [Some(Lanes::junction(outcome, results)), overflows]
        });
        self.suspect(live & overflowed);
        if outcome { bits } else { bits.complement() }
    }

    /// The mask of one comparison, in which null sorts first.
    pub(super) fn compare_nullable(&mut self, expr: Expr, live: Reg<'e>) -> Reg<'e> {
        let passed = self.compare(&[expr], true, live);
        let Node::Apply(Op::Compare(comparison), sides) = self.lowering.program.node(expr) else {
            return passed;
        };
        let (a, b) = (self.nulls_of(sides[0]), self.nulls_of(sides[1]));
        let cases = [(-1, a.and_not(b)), (0, a & b), (1, b.and_not(a))];
        let accepted = cases.into_iter().filter(|(sign, _)| comparison.accepts(Some(sign.cmp(&0))));
        accepted.fold(passed.and_not(a | b), |mask, (_, events)| mask | events)
    }

    /// The events in which a field of integers is out of its range, if vectors can tell.
    pub(super) fn misfits(&mut self, field: usize) -> Option<Reg<'e>> {
        let StorageForm::Integers(Integer { bytes, .. }, meaning) =
            self.sources[field].form().storage
        else {
            return None;
        };
        let (least, most) = meaning.range().into_inner();
        self.has_lanes(field).then_some(())?;
        let [misfits] = self.by_groups(1, |sifter, first| {
            [Some(
                sifter.raw_lanes(field, first, bytes).map(|it| it.less(least) | it.greater(most)),
            )]
        });
        Some(misfits)
    }

    /// Gathers into words the bools that `group` gives for the events from some position on. It
    /// reads this many `leaves`; with so few that a loop would cost as much as they do, there is none.
    fn by_groups<const N: usize>(
        &mut self,
        leaves: usize,
        mut group: impl FnMut(&mut Self, Reg<'e>) -> [Option<Lanes<'e>>; N],
    ) -> [Reg<'e>; N] {
        let (e, first) = (self.lowering.e, self.first);
        let (words, mut is_used) = ([(); N].map(|()| e.var(e.int(0))), [false; N]);
        let mut gather = |lane: Reg<'e>| {
            for (at, bools) in group(self, first + lane).into_iter().enumerate() {
                is_used[at] = bools.is_some();
                bools.inspect(|bools| _ = words[at].set(words[at].get() | bools.to_bits() << lane));
            }
        };
        match leaves {
            ..=2 => (0..64).step_by(LANES as usize).for_each(|lane| gather(e.int(lane))),
            _ => e.each_from_first(e.int(0), e.int(64), LANES, gather),
        }
        std::array::from_fn(|at| if is_used[at] { words[at].get() } else { e.int(0) })
    }

    fn has_lanes(&self, field: usize) -> bool {
        let kind = &self.lowering.unit.input[field].ty.kind;
        match self.sources[field].form().storage {
            StorageForm::Doubles => *kind == Kind::Double,
            StorageForm::Integers(Integer { bytes: 4 | 8, signed: true }, meaning) => {
                meaning.kind() == *kind
                    && matches!(meaning, Meaning::Int | Meaning::Long | Meaning::Date)
            }
            _ => false,
        }
    }

    /// The values of a field that [has lanes](Self::has_lanes), from the event at `first` on.
    fn lanes(&self, field: usize, first: Reg<'e>) -> Lanes<'e> {
        match self.sources[field].form().storage {
            StorageForm::Integers(Integer { bytes, .. }, Meaning::Long) => {
                self.raw_lanes(field, first, bytes).resized(LANES as usize / 2)
            }
            StorageForm::Integers(Integer { bytes: 4, .. }, _) => self.raw_lanes(field, first, 4),
            StorageForm::Integers(..) => self.raw_lanes(field, first, 8).halves(4, 0),
            _ => self.raw_lanes(field, first, 8),
        }
    }

    fn raw_lanes(&self, field: usize, first: Reg<'e>, bytes: u32) -> Lanes<'e> {
        Lanes::load(self.sources[field].values()[0] + first * bytes, LANES, bytes)
    }

    /// `expr` as a test of a column of string views against a constant that a view can hold.
    fn view_test(&self, expr: Expr) -> Option<ViewTest<'e>> {
        let program = self.lowering.program;
        let Node::Apply(Op::Compare(op @ (Comparison::Equal | Comparison::NotEqual)), sides) =
            program.node(expr)
        else {
            return None;
        };
        [(sides[0], sides[1]), (sides[1], sides[0])].into_iter().find_map(|(subject, constant)| {
            let field = match program.node(subject) {
                Node::Apply(Op::Assume, inner) => self.field(inner[0]),
                _ => self.field(subject),
            }?;
            let text =
                self.lowering.short_constant(constant).filter(|text| text.len() <= INLINE_BYTES)?;
            let test = ViewTest { field, text, is_equal: *op == Comparison::Equal };
            (self.sources[field].form().storage == StorageForm::Views).then_some(test)
        })
    }

    fn test_views(
        &self,
        ViewTest { field, text, is_equal }: ViewTest<'e>,
        first: Reg<'e>,
    ) -> Lanes<'e> {
        let view = text.iter().rfold(0, |view, &byte| view << 8 | u128::from(byte)) << 32
            | text.len() as u128;
        let views = self.raw_lanes(field, first, 16);
        // Where the first half has all of the string, the second is only padding.
        let halves = 0..if text.len() > 4 { 2 } else { 1 };
        let same = halves.map(|half| {
            views.halves(8, half).map(|words| words.equals((view >> (64 * half)) as u64))
        });
        let same = Lanes::junction(true, same.collect());
        if is_equal { same } else { same.map(Reg::complement) }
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

#[derive(Clone, Copy)]
struct ViewTest<'e> {
    field: usize,
    text: &'e [u8],
    is_equal: bool,
}
