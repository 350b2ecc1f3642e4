//! Reads and writes the members of C structs.

use rowmatch_ir::batch::Meaning;
use rowmatch_ir::{Field, Kind, Type};
use rowmatch_runtime::helper::Helper;

use crate::abi::{Held, Merge, VALUE_BYTES};
use crate::emit::{Reg, U8, Width};
use crate::interface::layout::{self, Extent};
use crate::lower::Lowering;
use crate::lower::decimal::MOST_DIGITS;

const NANOS_PER_SECOND: i64 = 1_000_000_000;

/// What a member is read for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Only to check it. The value that comes of it points to nothing.
    Check,
    /// For inline code alone.
    Inline,
    /// Also for helpers, which take its strings to be UTF-8.
    Helpers,
    /// The same, and it is in a list, so what it holds cannot lie on the stack.
    Element,
}

impl<'e> Lowering<'e> {
    /// The member at `address`. Fails unless it is a value of the type `ty`.
    pub(super) fn read_member(&self, address: Reg<'e>, ty: &'e Type, purpose: Purpose) -> Held<'e> {
        let (e, kind) = (self.e, ty.kind.plain());
        if *kind == Kind::String {
            return self.read_text(address, ty, purpose);
        }
        let (is_present, value) = (address.load(U8), address + layout::value_offset(ty));
        match kind {
            _ if !ty.nullable => self.read_present(value, kind, purpose),
            Kind::List(_) | Kind::Record(_) => {
                let merge = Merge::new(e, ty);
                e.when(is_present, || merge.set(self.read_present(value, kind, purpose)));
                merge.get()
            }
            _ => {
                let value =
                    self.read_present(is_present.select(value, self.zeros()), kind, purpose);
                Held { null: Some(is_present.equals(0)), ..value }
            }
        }
    }

    fn read_text(&self, address: Reg<'e>, ty: &Type, purpose: Purpose) -> Held<'e> {
        let (e, mut text) = (self.e, load_words(address, &Kind::String));
        let (start, len) = (text.words[0], text.words[1]);
        if ty.nullable {
            text = Held::of([start.select(start, self.zeros()), start.select(len, 0)]);
            text.null = Some(start.equals(0));
        } else {
            e.jump_unless(start, self.on_failure);
        }
        if let Purpose::Helpers | Purpose::Element = purpose {
            e.jump_unless(e.call(Helper::IsText, &text.words), self.on_failure);
        }
        text
    }

    fn read_present(&self, address: Reg<'e>, kind: &'e Kind, purpose: Purpose) -> Held<'e> {
        let (e, value) = (self.e, load_words(address, kind));
        let is_valid = match (kind, &value.words[..]) {
            (Kind::Record(fields), _) => return self.read_record(address, fields, purpose),
            (Kind::List(element), &[start, len]) => {
                return self.read_list(start, len, element, purpose);
            }
            (Kind::Bool, &[byte]) => return byte.differs(0).into(),
            (Kind::Date, &[days]) => days.is_within(Meaning::Date.range()),
            (Kind::Time, &[nanos]) => nanos.is_within(Meaning::Time(NANOS_PER_SECOND).range()),
            (Kind::Duration, &[_, nanos]) => nanos.below(NANOS_PER_SECOND),
            (Kind::DateTime | Kind::Instant, &[seconds, nanos]) => {
                seconds.is_within(Meaning::Instant(1).range()) & nanos.below(NANOS_PER_SECOND)
            }
            (Kind::Decimal, &[scale, low, high]) => {
                // Adding the greatest mantissa makes the valid ones a range that starts at zero.
                let most = 10u128.pow(MOST_DIGITS as u32) - 1;
                let (sum, [top, bottom]) =
                    (low + most as u64, [64, 0].map(|by| ((2 * most) >> by) as u64));
                let high = high + (most >> 64) as u64 + sum.below(low).widened();
                let fits = high.below(top) | high.equals(top) & sum.at_most(bottom);
                fits & scale.is_within(-MOST_DIGITS..=MOST_DIGITS)
            }
            _ => return value,
        };
        e.jump_unless(is_valid, self.on_failure);
        value
    }

    fn read_record(&self, address: Reg<'e>, fields: &'e [Field], purpose: Purpose) -> Held<'e> {
        let (e, len) = (self.e, self.e.int(fields.len() as i64));
        let values = match purpose {
            Purpose::Check => None,
            Purpose::Inline | Purpose::Helpers => {
                Some(e.stack(VALUE_BYTES * fields.len().max(1) as u32))
            }
            Purpose::Element => Some(self.allocate(len)),
        };
        for (position, (offset, ty)) in (0..).zip(layout::members(fields)) {
            let member = self.read_member(address + offset, ty, purpose);
            values.inspect(|&values| member.write(values + position * VALUE_BYTES, &ty.kind));
        }
        Held::of([values.unwrap_or_else(|| self.zeros()), len])
    }

    fn read_list(
        &self,
        start: Reg<'e>,
        len: Reg<'e>,
        element: &'e Type,
        purpose: Purpose,
    ) -> Held<'e> {
        let (e, size) = (self.e, Extent::of(element).bytes);
        e.jump_if(start.equals(0) & len.differs(0), self.on_failure);
        let values = (purpose != Purpose::Check).then(|| self.allocate(len));
        let purpose = if values.is_some() { Purpose::Element } else { purpose };
        e.each(e.int(0), len, 1, |position| {
            let item = self.read_member(start + position * size, element, purpose);
            values.inspect(|&values| item.write(values + position * VALUE_BYTES, &element.kind));
        });
        Held::of([values.unwrap_or_else(|| self.zeros()), len])
    }

    /// Writes `value` as a member of the type `ty`.
    pub(super) fn write_member(&self, address: Reg<'e>, ty: &Type, value: &Held<'e>) {
        let (e, kind) = (self.e, ty.kind.plain());
        let is_present = value.null.map_or_else(|| e.bool(true), Reg::negated);
        if layout::is_flagged(ty) {
            address.store(Width::Bool, is_present);
        }
        let address = address + layout::value_offset(ty);
        let store = |words: &[Reg<'e>]| {
            for (&(offset, width), &word) in layout::words(kind).iter().zip(words) {
                (address + offset).store(width, word);
            }
        };
        let part = |position: Reg<'e>, ty| {
            Held::read(value.word() + position * VALUE_BYTES, ty, self.zeros())
        };
        match kind {
            Kind::Record(fields) => e.when(is_present, || {
                for (position, (offset, ty)) in (0..).zip(layout::members(fields)) {
                    self.write_member(address + offset, ty, &part(e.int(position), ty));
                }
            }),
            Kind::List(element) => {
                let (len, size) = (is_present.select(value.words[1], 0), Extent::of(element).bytes);
                let items = self.allocate(len * size.div_ceil(VALUE_BYTES));
                e.each(e.int(0), len, 1, |position| {
                    self.write_member(items + position * size, element, &part(position, element));
                });
                store(&[items, len]);
            }
            Kind::String => store(&[0, 1].map(|at| is_present.select(value.words[at], 0))),
            _ => store(&value.words),
        }
    }
}

fn load_words<'e>(address: Reg<'e>, kind: &Kind) -> Held<'e> {
    Held::of(layout::words(kind).iter().map(|&(offset, width)| (address + offset).load(width)))
}
