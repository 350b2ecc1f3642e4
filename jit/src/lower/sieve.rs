//! Lowers a filter for batches: each predicate is tested on 64 events at once, giving a word of
//! that port's bitmap.
//!
//! A mask of the events that the interpreter would still be evaluating goes along, so a lane that
//! it would have skipped raises nothing. An event that may fail is marked as suspect, and left for
//! the caller to match on its own. What vectors cannot do runs event by event, on live events only.

use std::mem::offset_of;

use rowmatch_ir::batch::{Integer, Meaning};
use rowmatch_ir::plan::Unit;
use rowmatch_ir::{Comparison, Expr, Kind, Node, Op, Value};

use super::Lowering;
use super::column::Source;
use super::leaf::without_lowest;
use super::vector::{Lanes, Vectors};
use crate::columns::{Form, StorageForm};
use crate::emit::{Emitter, Reg, U8, Var, WORD};
use crate::executable::Body;
use crate::runtime::Helper;

/// Events in a vector operation, of the 64 in a chunk.
const LANES: u32 = 16;

/// Sorts whole chunks of 64 events, given as columns of these forms, among these predicates.
pub struct Sieve<'p>(pub &'p Unit, pub &'p [Expr], pub &'p [Form]);

/// The shape of the bitmaps: one for each predicate, and then one of the suspects.
#[repr(C)]
pub struct Chunks {
    /// The words to fill in each bitmap, at least one.
    pub count: usize,
    /// The words from one bitmap to the next.
    pub stride: usize,
}

impl Body for Sieve<'_> {
    fn emit<'e>(&'e self, e: &'e Emitter<'e>) {
        let Sieve(unit, predicates, forms) = *self;
        let [data, addresses, bitmaps, workspace, rules, chunks] = e.enter();
        let [count, stride] = [offset_of!(Chunks, count), offset_of!(Chunks, stride)]
            .map(|at| (chunks + at).load(WORD));
        let unused = e.label();
        e.each_from_first(e.int(0), count, 1, |chunk| {
            let lowering = Lowering::new(unit, [data, workspace, rules], unused);
            let sources = Source::all(addresses, forms);
            let mut sifter =
                Sifter { lowering, sources, first: chunk * 64, suspects: e.var(e.int(0)) };
            let word = |bitmap: usize| bitmaps + (stride * bitmap + chunk) * 8;
            sifter.validate();
            let mut live = e.int(-1);
            for (port, &predicate) in predicates.iter().enumerate() {
                let passed = sifter.mask(predicate, live) & live;
                word(port).store(WORD, passed);
                live = live ^ passed;
            }
            word(predicates.len()).store(WORD, sifter.suspects.get());
        });
        e.ret(e.int(0));
    }
}

struct Sifter<'e> {
    lowering: Lowering<'e>,
    sources: Vec<Source<'e>>,
    /// The position of the chunk's first event.
    first: Reg<'e>,
    suspects: Var<'e>,
}

impl<'e> Sifter<'e> {
    fn suspect(&self, events: Reg<'e>) {
        self.suspects.set(self.suspects.get() | events);
    }

    /// Marks the events in which some field does not have its type.
    fn validate(&mut self) {
        let (e, unit) = (self.lowering.e, self.lowering.unit);
        let mut one_by_one = Vec::new();
        for (at, field) in unit.input.iter().enumerate() {
            match self.sources[at].form().storage {
                _ if self.sources[at].always_fits(field.ty.kind.plain()) => {}
                StorageForm::Integers(Integer { bytes, .. }, meaning) if self.has_lanes(at) => {
                    let (least, most) = meaning.range().into_inner();
                    let misfits = self.by_lanes(|group| {
                        self.raw_lanes(at, group, bytes)
                            .map(|lanes| lanes.less(least) | lanes.greater(most))
                            .to_bits()
                    });
                    self.suspect(misfits.and_not(self.nulls(at)));
                }
                _ => one_by_one.push(at),
            }
            if !field.ty.nullable {
                self.suspect(self.nulls(at));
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
            Node::Apply(Op::Not, operand) => self.mask(operand[0], live).complement(),
            Node::All(items) => self.survivors(expr, items, true, live),
            Node::Any(items) => self.survivors(expr, items, false, live).complement(),
            &Node::If([test, then, otherwise]) => {
                let test = self.mask(test, live);
                (self.mask(then, live & test) & test)
                    | self.mask(otherwise, live.and_not(test)).and_not(test)
            }
            Node::Let(items)
                if items[..items.len() - 1].iter().all(|&item| {
                    !program.can_fail(item)
                        && program.ty(item).kind != Kind::Bool
                        && self.is_vector(item)
                }) =>
            {
                self.mask(items[items.len() - 1], live)
            }
            _ => {
                self.bits(expr, live).or_else(|| self.comparison(expr, live)).unwrap_or_else(|| {
                    let fields = program.fields_read(expr);
                    self.one_by_one(&fields, live, |lowering| lowering.expr(expr).word())
                })
            }
        }
    }

    /// The live events for which every one of `items` is `outcome`.
    fn survivors(&mut self, expr: Expr, items: &[Expr], outcome: bool, live: Reg<'e>) -> Reg<'e> {
        let mut items = items.to_vec();
        // Where order cannot matter, vectors go first and leave fewer events for the rest.
        if !self.lowering.program.can_fail(expr) {
            items.sort_by_key(|&item| !self.is_vector(item));
        }
        items.into_iter().fold(live, |live, item| {
            let mask = self.mask(item, live);
            if outcome { live & mask } else { live.and_not(mask) }
        })
    }

    /// The mask of `expr`, if a column has it as bits already.
    fn bits(&self, expr: Expr, live: Reg<'e>) -> Option<Reg<'e>> {
        let (op, operand) = match self.lowering.program.node(expr) {
            Node::Apply(op @ (Op::IsNull | Op::Require), operand) => (Some(op), operand[0]),
            _ => (None, expr),
        };
        let field = self.field(operand)?;
        match (op, self.sources[field].form().storage) {
            (_, StorageForm::Values | StorageForm::Dictionary(_)) => None,
            (Some(Op::IsNull), _) => Some(self.nulls(field)),
            (_, StorageForm::Bits) => {
                self.suspect(live & self.nulls(field));
                Some(self.word(self.sources[field].values()))
            }
            _ => None,
        }
    }

    /// The mask of `expr`, if it compares what vectors can compute.
    fn comparison(&mut self, expr: Expr, live: Reg<'e>) -> Option<Reg<'e>> {
        let (e, program) = (self.lowering.e, self.lowering.program);
        let Node::Apply(Op::Compare(comparison), sides) = program.node(expr) else { return None };
        self.is_vector(expr).then_some(())?;
        let mut leaves = Vec::new();
        program.walk([expr], |part| {
            match program.node(part) {
                Node::Input(_) | Node::Constant(_) => leaves.push(part),
                Node::Apply(Op::Require, operand) => self.suspect(live & self.nulls_of(operand[0])),
                _ => {}
            }
            true
        });
        let (mut passed, mut overflowed) = (e.int(0), e.int(0));
        for group in 0..64 / LANES {
            let mut vectors = Vectors::new(program, LANES);
            for &leaf in &leaves {
                match self.field(leaf) {
                    Some(field) => vectors.set(leaf, self.lanes(field, group)),
                    None => vectors.set_uniform(leaf, self.lowering.expr(leaf).word()),
                }
            }
            passed = passed | vectors.lanes(expr).to_bits() << (group * LANES);
            if let Some(overflows) = Lanes::any(vectors.overflows) {
                overflowed = overflowed | overflows.to_bits() << (group * LANES);
            }
        }
        self.suspect(live & overflowed);
        Some(null_first(*comparison, self.nulls_of(sides[0]), self.nulls_of(sides[1]), passed))
    }

    /// Whether `expr` needs no work event by event.
    fn is_vector(&self, expr: Expr) -> bool {
        let (program, mut is_vector) = (self.lowering.program, true);
        let is_number = |expr: Expr| {
            matches!(program.ty(expr).kind, Kind::Int | Kind::Long | Kind::Double | Kind::Date)
        };
        program.walk([expr], |part| {
            is_vector &= match program.node(part) {
                Node::Apply(Op::IsNull, operand) if self.field(operand[0]).is_some() => {
                    return false;
                }
                Node::Constant(constant) => is_number(part) && constant.get() != Value::Null,
                Node::Input(field) => self.has_lanes(*field as usize),
                Node::All(_) | Node::Any(_) | Node::Apply(Op::Not, _) => true,
                Node::Apply(op, operands) => {
                    op.has_vector_form(&program.ty(part).kind)
                        && operands.iter().all(|&it| is_number(it))
                }
                _ => false,
            };
            is_vector
        });
        is_vector
    }

    /// Runs `test` on each live event, with only `fields` read, and gathers its results.
    fn one_by_one(
        &mut self,
        fields: &[usize],
        live: Reg<'e>,
        test: impl FnOnce(&mut Lowering<'e>) -> Reg<'e>,
    ) -> Reg<'e> {
        let e = self.lowering.e;
        let (left, passed) = (e.var(live), e.var(e.int(0)));
        e.when(live, || {
            e.repeat(|| {
                let (lane, failed, next) = (left.get().trailing_zeros(), e.cold_label(), e.label());
                self.lowering.on_failure = failed;
                self.lowering
                    .read_columns(&self.sources, self.first + lane, |at| fields.contains(&at));
                passed.set(passed.get() | test(&mut self.lowering).widened() << lane);
                e.jump(next);
                e.place(failed);
                self.suspect(e.int(1) << lane);
                e.place(next);
                left.set(without_lowest(left.get()))
            });
            if e.calls_helpers() {
                self.suspect(e.call(Helper::Release, &[self.lowering.workspace]) * -1);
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

    /// The values of a field that [has lanes](Self::has_lanes), for one group of the chunk.
    fn lanes(&self, field: usize, group: u32) -> Lanes<'e> {
        match self.sources[field].form().storage {
            StorageForm::Integers(Integer { bytes, .. }, Meaning::Long) => {
                self.raw_lanes(field, group, bytes).resized(LANES as usize / 2)
            }
            StorageForm::Integers(Integer { bytes: 4, .. }, _) => self.raw_lanes(field, group, 4),
            StorageForm::Integers(..) => self.raw_lanes(field, group, 8).truncated(),
            _ => self.raw_lanes(field, group, 8),
        }
    }

    fn raw_lanes(&self, field: usize, group: u32, bytes: u32) -> Lanes<'e> {
        let start = self.sources[field].values()[0] + self.first * bytes;
        Lanes::load(start + group * LANES * bytes, LANES, bytes)
    }

    fn by_lanes(&self, bits: impl Fn(u32) -> Reg<'e>) -> Reg<'e> {
        (0..64 / LANES)
            .fold(self.lowering.e.int(0), |mask, group| mask | bits(group) << (group * LANES))
    }

    fn nulls(&self, field: usize) -> Reg<'e> {
        let validity = self.sources[field].validity();
        validity.map_or(self.lowering.e.int(0), |validity| self.word(validity).complement())
    }

    /// Where a number in vectors is null. Only a field can be, perhaps converted.
    fn nulls_of(&self, expr: Expr) -> Reg<'e> {
        let program = self.lowering.program;
        match program.node(expr) {
            _ if !program.ty(expr).nullable => self.lowering.e.int(0),
            Node::Input(field) => self.nulls(*field as usize),
            node => self.nulls_of(node.operands()[0]),
        }
    }

    /// The chunk's 64 bits of a bit array.
    fn word(&self, [bytes, offset]: [Reg<'e>; 2]) -> Reg<'e> {
        let (start, shift) = (bytes + ((offset + self.first) >> 3), offset & 7);
        // A ninth byte exists only if the bits are not aligned.
        let last = (start + ((shift + 63) >> 3)).load(U8);
        start.load(WORD) >> shift | last << 1 << (shift ^ 63)
    }
}

/// Corrects the mask of a comparison where a side is null, which sorts first.
fn null_first<'e>(comparison: Comparison, a: Reg<'e>, b: Reg<'e>, passed: Reg<'e>) -> Reg<'e> {
    let cases = [(-1, a.and_not(b)), (0, a & b), (1, b.and_not(a))];
    let accepted = cases.into_iter().filter(|(sign, _)| comparison.accepts(Some(sign.cmp(&0))));
    accepted.fold(passed.and_not(a | b), |mask, (_, events)| mask | events)
}
