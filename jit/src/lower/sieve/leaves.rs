//! Finds the tests of a field against a constant, and has [kernels](crate::kernel) decide them for
//! a block of chunks at a time.

use std::ops::RangeInclusive;

use hashbrown::HashMap;
use rowmatch_ir::batch::{Integer, Meaning};
use rowmatch_ir::plan::Unit;
use rowmatch_ir::{Comparison, Expr, Kind, Node, Op, Program, Value};

use crate::columns::StorageForm;
use crate::emit::{Emitter, Reg, WORD};
use crate::kernel::{self, Kernel};
use crate::lower::column::Source;

/// The chunks of a block, whose columns stay in the nearest cache from one kernel to the next.
pub const BLOCK: u32 = 16;
/// A string view holds this many bytes itself, after its length and padded with zeros.
const INLINE_BYTES: usize = 12;

/// What a leaf tells of each event.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Question {
    /// Whether this comparison is true, leaving null aside.
    Passes(Expr),
    /// Whether the integer in this field is a value of its type.
    Fits(usize),
}

struct Leaf {
    field: usize,
    kernel: Kernel,
    value_bytes: u32,
    constants: [u64; 2],
    is_negated: bool,
}

pub struct Leaves<'e> {
    leaves: Vec<Leaf>,
    positions: HashMap<Question, usize>,
    /// A block of words for each leaf.
    bits: Reg<'e>,
}

impl<'e> Leaves<'e> {
    pub fn new(
        e: &'e Emitter<'e>,
        unit: &Unit,
        predicates: &[Expr],
        sources: &[Source<'e>],
    ) -> Self {
        let mut found = Vec::new();
        for (field, source) in sources.iter().enumerate() {
            let kind = unit.input[field].ty.kind.plain();
            if let StorageForm::Integers(integer, meaning) = source.form().storage
                && meaning.kind() == *kind
                && !source.always_fits(kind)
            {
                let (least, most) = meaning.range().into_inner();
                let leaf = Leaf::of_integers(field, integer, least.into()..=most.into());
                found.extend(leaf.map(|leaf| (Question::Fits(field), leaf)));
            }
        }
        unit.program.walk(predicates.iter().copied(), |expr| {
            let leaf = Leaf::of_test(unit, expr, sources);
            found.extend(leaf.map(|leaf| (Question::Passes(expr), leaf)));
            true
        });
        // Tests of one field follow one another, while its column is in cache.
        found.sort_by_key(|(_, leaf)| leaf.field);
        let positions = found.iter().map(|(question, _)| *question).zip(0..).collect();
        let bits = e.stack(8 * BLOCK * found.len() as u32);
        Leaves { leaves: found.into_iter().map(|(_, leaf)| leaf).collect(), positions, bits }
    }

    /// Decides every leaf for `count` chunks, from the start of a block on.
    pub fn decide(&self, sources: &[Source<'e>], first: Reg<'e>, count: Reg<'e>) {
        let e = first.emitter();
        for (position, leaf) in (0..).zip(&self.leaves) {
            let values = sources[leaf.field].values()[0] + first * (64 * leaf.value_bytes);
            let [a, b] = leaf.constants.map(|constant| e.int(constant as i64));
            e.call_address(
                leaf.kernel as usize,
                &[values, a, b, self.bits + position * 8 * BLOCK, count],
            );
        }
    }

    pub fn has(&self, question: Question) -> bool {
        self.positions.contains_key(&question)
    }

    /// The answers for a chunk of the block that was decided last, if a leaf has them.
    pub fn word(&self, question: Question, chunk: Reg<'e>) -> Option<Reg<'e>> {
        let &position = self.positions.get(&question)?;
        let word = (self.bits + position as u32 * 8 * BLOCK).element(chunk & (BLOCK - 1), WORD);
        Some(if self.leaves[position].is_negated { word.complement() } else { word })
    }
}

impl Leaf {
    fn of_test(unit: &Unit, expr: Expr, sources: &[Source<'_>]) -> Option<Leaf> {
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
            field,
            kernel,
            value_bytes,
            constants,
            is_negated,
        };
        match (sources[field].form().storage, constant) {
            (StorageForm::Doubles, Value::Double(bound)) => Some(leaf(
                kernel::doubles,
                8,
                accepted_doubles(comparison, bound).map(f64::to_bits),
            )),
            (StorageForm::Views, Value::String(text))
                if comparison == Comparison::Equal && text.len() <= INLINE_BYTES =>
            {
                let bytes = text.bytes().rfold(0, |view, byte| view << 8 | u128::from(byte));
                let view = bytes << 32 | text.len() as u128;
                let kernel = if text.len() > 4 { kernel::views } else { kernel::short_views };
                Some(leaf(kernel, 16, [view as u64, (view >> 64) as u64]))
            }
            (StorageForm::Integers(integer, meaning), _)
                if meaning.kind() == *unit.input[field].ty.kind.plain() =>
            {
                let accepted = accepted_integers(comparison, constant, meaning)?;
                let leaf = Leaf::of_integers(field, integer, accepted)?;
                Some(Leaf { is_negated: leaf.is_negated != is_negated, ..leaf })
            }
            _ => None,
        }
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
        Some(Leaf { field, kernel, value_bytes: integer.bytes, constants, is_negated: start > end })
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
