//! Finds the tests of a field against a constant or another field, which [kernels](crate::kernel)
//! decide for a block of chunks at a time.

use std::ops::RangeInclusive;

use hashbrown::HashMap;
use rowmatch_ir::batch::{Integer, Meaning};
use rowmatch_ir::plan::Unit;
use rowmatch_ir::{Comparison, Expr, Kind, Node, Op, Program, Value};

use crate::columns::StorageForm;
use crate::emit::{Reg, WORD};
use crate::kernel::{self, Kernel};
use crate::lower::column::{Forms, Source};

/// The chunks of a block, whose columns stay in the nearest cache from one kernel to the next.
pub const BLOCK: u32 = 16;
/// A string view holds this many bytes itself, after its length and padded with zeros.
const INLINE_BYTES: usize = 12;

/// What a leaf tells of each event.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Question {
    /// Whether this comparison is true, leaving null aside.
    Passes(Expr),
    /// Whether a text has the length and the start of the long one that this tests it for.
    MightPass(Expr),
    /// Whether the integer in this field is a value of its type.
    Fits(usize),
}

#[derive(Clone, Copy)]
struct Leaf {
    /// The same twice, unless it compares two.
    fields: [usize; 2],
    kernel: Kernel,
    value_bytes: u32,
    constants: [u64; 2],
    is_negated: bool,
}

pub struct Leaves {
    leaves: Vec<Leaf>,
    positions: HashMap<Question, usize>,
}

impl Leaves {
    pub fn new(unit: &Unit, predicates: &[Expr], forms: &[Forms<'_>]) -> Self {
        let mut found = Vec::new();
        for (field, form) in forms.iter().enumerate() {
            let kind = unit.input[field].ty.kind.plain();
            if let StorageForm::Integers(integer, meaning) = form.own().storage
                && meaning.kind() == *kind
                && !form.always_fits(kind)
            {
                let (least, most) = meaning.range().into_inner();
                let leaf = Leaf::of_integers(field, integer, least.into()..=most.into());
                found.extend(leaf.map(|leaf| (Question::Fits(field), leaf)));
            }
        }
        unit.program.walk(predicates.iter().copied(), |expr| {
            let of_pair = || Some((Question::Passes(expr), Leaf::of_pair(unit, expr, forms)?));
            found.extend(Leaf::of_test(unit, expr, forms).or_else(of_pair));
            true
        });
        // Tests of one field follow one another, while its column is in cache.
        found.sort_by_key(|(_, leaf)| leaf.fields);
        let positions = found.iter().map(|(question, _)| *question).zip(0..).collect();
        Leaves { leaves: found.into_iter().map(|(_, leaf)| leaf).collect(), positions }
    }

    /// The room that their answers for a block take.
    pub fn answer_bytes(&self) -> u32 {
        8 * BLOCK * self.leaves.len() as u32
    }

    /// How much the kernels read for each event.
    pub fn read_bytes(&self) -> u32 {
        self.leaves.iter().map(|leaf| leaf.value_bytes).sum()
    }

    /// Writes the `answers` of every leaf for `count` chunks, from the `first` on.
    pub fn decide<'e>(
        &self,
        sources: &[Source<'e>],
        answers: Reg<'e>,
        [first, count]: [Reg<'e>; 2],
    ) {
        let e = first.emitter();
        for (position, leaf) in (0..).zip(&self.leaves) {
            let start = |field: usize| sources[field].values()[0] + first * (64 * leaf.value_bytes);
            let [values, others] = leaf.fields.map(start);
            let [a, b] = leaf.constants.map(|constant| e.int(constant as i64));
            let bits = answers + position * 8 * BLOCK;
            e.call_address(leaf.kernel as usize, &[values, others, a, b, bits, count]);
        }
    }

    pub fn has(&self, question: Question) -> bool {
        self.positions.contains_key(&question)
    }

    /// The answers for a chunk, if a leaf has them. `answers` is the place of the first leaf's.
    pub fn word<'e>(&self, question: Question, answers: Reg<'e>) -> Option<Reg<'e>> {
        let &position = self.positions.get(&question)?;
        let word = (answers + position as u32 * 8 * BLOCK).load(WORD);
        Some(if self.leaves[position].is_negated { word.complement() } else { word })
    }
}

impl Leaf {
    fn of_test(unit: &Unit, expr: Expr, forms: &[Forms<'_>]) -> Option<(Question, Leaf)> {
        let program = &unit.program;
        let Node::Apply(Op::Compare(comparison), sides) = program.node(expr) else { return None };
        let (subject, comparison, constant) = match [0, 1].map(|side| program.value(sides[side])) {
            [_, Some(constant)] => (sides[0], *comparison, constant),
            [Some(constant), _] => (sides[1], comparison.swapped(), constant),
            _ => return None,
        };
        let field = field_behind(program, subject)?;
        let is_negated = comparison == Comparison::NotEqual;
        let comparison = if is_negated { Comparison::Equal } else { comparison };
        let leaf = |kernel: Kernel, value_bytes, constants| Leaf {
            fields: [field; 2],
            kernel,
            value_bytes,
            constants,
            is_negated,
        };
        let leaf = match (forms[field].own().storage, constant) {
            (StorageForm::Doubles, Value::Double(bound)) => {
                leaf(kernel::doubles, 8, accepted_doubles(comparison, bound).map(f64::to_bits))
            }
            (StorageForm::Views, Value::String(text)) if comparison == Comparison::Equal => {
                let inline = text.bytes().take(INLINE_BYTES);
                let bytes = inline.rfold(0, |view, byte| view << 8 | u128::from(byte));
                let view = bytes << 32 | u128::from(u32::try_from(text.len()).ok()?);
                let has_two_halves = (5..=INLINE_BYTES).contains(&text.len());
                let kernel = if has_two_halves { kernel::views } else { kernel::short_views };
                let leaf = leaf(kernel, 16, [view as u64, (view >> 64) as u64]);
                if text.len() > INLINE_BYTES {
                    let rules_out = !is_negated && !program.can_fail(expr);
                    return rules_out.then_some((Question::MightPass(expr), leaf));
                }
                leaf
            }
            (StorageForm::Integers(integer, meaning), _)
                if meaning.kind() == *unit.input[field].ty.kind.plain() =>
            {
                let accepted = accepted_integers(comparison, constant, meaning)?;
                let leaf = Leaf::of_integers(field, integer, accepted)?;
                Leaf { is_negated: leaf.is_negated != is_negated, ..leaf }
            }
            _ => return None,
        };
        Some((Question::Passes(expr), leaf))
    }

    /// A comparison of two fields that are stored alike.
    fn of_pair(unit: &Unit, expr: Expr, forms: &[Forms<'_>]) -> Option<Leaf> {
        let Node::Apply(Op::Compare(op), sides) = unit.program.node(expr) else { return None };
        let [a, b] =
            [field_behind(&unit.program, sides[0])?, field_behind(&unit.program, sides[1])?];
        let storage = Some(forms[a].own().storage).filter(|&it| it == forms[b].own().storage)?;
        let is_of = |kind: Kind| [a, b].iter().all(|&it| *unit.input[it].ty.kind.plain() == kind);
        let (value_bytes, less, equal): (_, Kernel, Kernel) = match storage {
            StorageForm::Doubles if is_of(Kind::Double) => {
                (8, kernel::lesser_doubles, kernel::equal_doubles)
            }
            StorageForm::Integers(Integer { bytes, signed: true }, meaning)
                if meaning != Meaning::Double && is_of(meaning.kind()) =>
            {
                match bytes {
                    4 => (4, kernel::lesser_ints, kernel::equal_ints),
                    8 => (8, kernel::lesser_longs, kernel::equal_longs),
                    _ => return None,
                }
            }
            _ => return None,
        };
        let is_swapped = matches!(op, Comparison::Greater | Comparison::GreaterOrEqual);
        let [a, b] = if is_swapped { [b, a] } else { [a, b] };
        let (kernel, fields, is_negated) = match op {
            Comparison::Equal | Comparison::NotEqual => {
                (equal, [a, b], *op == Comparison::NotEqual)
            }
            Comparison::Less | Comparison::Greater => (less, [a, b], false),
            // NaN is neither less than a double nor at least as great.
            _ if storage == StorageForm::Doubles => {
                (kernel::no_greater_doubles as Kernel, [a, b], false)
            }
            _ => (less, [b, a], true),
        };
        Some(Leaf { fields, kernel, value_bytes, constants: [0; 2], is_negated })
    }

    fn of_integers(field: usize, integer: Integer, accepted: RangeInclusive<i128>) -> Option<Leaf> {
        let (kernel, least, most): (Kernel, i128, i128) = match integer {
            Integer { bytes: 4, signed: true } => (kernel::ints, i32::MIN.into(), i32::MAX.into()),
            Integer { bytes: 4, signed: false } => (kernel::ints, 0, u32::MAX.into()),
            Integer { bytes: 8, signed: true } => (kernel::longs, i64::MIN.into(), i64::MAX.into()),
            _ => return None,
        };
        let (start, end) = (least.max(*accepted.start()), most.min(*accepted.end()));
        // A kernel's range is never empty, so "none" is "not all".
        let constants =
            if start > end { [0, u64::MAX] } else { [start as u64, (end - start) as u64] };
        Some(Leaf {
            fields: [field; 2],
            kernel,
            value_bytes: integer.bytes,
            constants,
            is_negated: start > end,
        })
    }
}

/// The field that `expr` has the value of, where that is not null.
fn field_behind(program: &Program, expr: Expr) -> Option<usize> {
    match program.node(expr) {
        Node::Input(field) => Some(*field as usize),
        Node::Apply(Op::Assume | Op::Require, of) => field_behind(program, of[0]),
        Node::Apply(Op::Convert, of) if program.ty(expr).kind == Kind::Long => {
            field_behind(program, of[0])
        }
        _ => None,
    }
}

/// The least and the greatest double that pass. NaN for either lets none through.
fn accepted_doubles(comparison: Comparison, bound: f64) -> [f64; 2] {
    let beyond = |next: f64| if next == bound { f64::NAN } else { next };
    match comparison {
        Comparison::Equal | Comparison::NotEqual => [bound, bound],
        Comparison::Less => [f64::NEG_INFINITY, beyond(bound.next_down())],
        Comparison::LessOrEqual => [f64::NEG_INFINITY, bound],
        Comparison::Greater => [beyond(bound.next_up()), f64::INFINITY],
        Comparison::GreaterOrEqual => [bound, f64::INFINITY],
    }
}

/// The integers that pass. A time may lie between two of them.
fn accepted_integers(
    comparison: Comparison,
    bound: Value<'_>,
    meaning: Meaning,
) -> Option<RangeInclusive<i128>> {
    let (count, unit) = match (bound, meaning) {
        (Value::Int(_) | Value::Long(_), Meaning::Int | Meaning::Long)
        | (Value::Date(_), Meaning::Date) => (bound.order_key(0)?.into(), 1),
        (Value::Time(time), Meaning::Time(per_second)) => {
            (time.nanos().into(), 1_000_000_000 / per_second)
        }
        (
            Value::DateTime(moment) | Value::Instant(moment) | Value::Duration(moment),
            Meaning::DateTime(per_second)
            | Meaning::Instant(per_second)
            | Meaning::Duration(per_second),
        ) => (moment.total_nanos(), 1_000_000_000 / per_second),
        _ => return None,
    };
    let [floor, ceiling] = [0, unit - 1].map(|up| (count + i128::from(up)).div_euclid(unit.into()));
    Some(match comparison {
        Comparison::Equal | Comparison::NotEqual => ceiling..=floor,
        Comparison::Less => i128::MIN..=ceiling - 1,
        Comparison::LessOrEqual => i128::MIN..=floor,
        Comparison::Greater => floor + 1..=i128::MAX,
        Comparison::GreaterOrEqual => ceiling..=i128::MAX,
    })
}
