//! How a [`Value`] lies in memory, and in registers.

use rowmatch_ir::{Kind, Type, Value};
use smallvec::SmallVec;

use crate::emit::{Emitter, Reg, U8, U32, Var, WORD, Width};

pub const VALUE_BYTES: u32 = size_of::<Value<'_>>() as u32;
pub const NULL_TAG: u32 = 0;

// Rust does not promise that a slice is its address and then its length. Were it the other way
// round, reading the address as a number would stop this from compiling.
const _: () = {
    // SAFETY: a slice is two words, and this is evaluated at compile time only.
    let [text, list] = unsafe {
        [
            std::mem::transmute::<&str, RawSlice>("ab"),
            std::mem::transmute::<&[Value<'_>], RawSlice>(&[Value::Null; 2]),
        ]
    };
    assert!(text.1 == 2 && list.1 == 2);
};

#[repr(C)]
struct RawSlice(*const u8, usize);

/// The tag of a kind's variant of [`Value`], and the place and width of each of its words.
pub fn layout(kind: &Kind) -> (u32, &'static [(u32, Width)]) {
    const SLICE: &[(u32, Width)] = &[(8, WORD), (16, WORD)];
    const MOMENT: &[(u32, Width)] = &[(8, WORD), (16, U32)];
    match kind {
        Kind::Nothing => (NULL_TAG, &[]),
        Kind::Bool => (1, &[(1, Width::Bool)]),
        Kind::Int => (2, &[(4, Width::Signed(4))]),
        Kind::Long => (3, &[(8, WORD)]),
        Kind::Double => (4, &[(8, Width::Double)]),
        Kind::Decimal => (5, &[(2, Width::Signed(2)), (4, WORD), (12, WORD)]),
        Kind::String => (6, SLICE),
        Kind::Date => (7, &[(4, Width::Signed(4))]),
        Kind::Time => (8, &[(8, WORD)]),
        Kind::DateTime => (9, MOMENT),
        Kind::Instant => (10, MOMENT),
        Kind::Duration => (11, MOMENT),
        Kind::List(_) => (12, SLICE),
        Kind::Record(_) => (13, SLICE),
        Kind::Ip => (14, &[(8, WORD), (16, WORD)]),
        Kind::Nominal(nominal) => layout(&nominal.representation),
    }
}

/// A value in registers. The words of null can be computed with, but not followed as addresses.
#[derive(Clone)]
pub struct Held<'e> {
    /// Whether it is null, if it can be.
    pub null: Option<Reg<'e>>,
    pub words: SmallVec<[Reg<'e>; 3]>,
}

impl<'e> From<Reg<'e>> for Held<'e> {
    fn from(word: Reg<'e>) -> Self {
        Held::of([word])
    }
}

impl<'e> Held<'e> {
    /// A value that is not null.
    pub fn of(words: impl IntoIterator<Item = Reg<'e>>) -> Self {
        Held { null: None, words: words.into_iter().collect() }
    }

    /// All zeros, and null if `ty` can be.
    pub fn blank(e: &'e Emitter<'e>, ty: &Type) -> Self {
        let words = layout(&ty.kind).1.iter().map(|(_, width)| e.constant(width.register(), 0));
        Held { null: ty.nullable.then(|| e.bool(true)), words: words.collect() }
    }

    /// Reads the value of type `ty` at `address`. `zeros` points to at least a value's worth.
    pub fn read(address: Reg<'e>, ty: &Type, zeros: Reg<'e>) -> Self {
        let null = ty.nullable.then(|| address.load(U8).equals(NULL_TAG));
        let source = null.map_or(address, |null| null.select(zeros, address));
        let words = layout(&ty.kind).1.iter().map(|&(offset, width)| (source + offset).load(width));
        Held { null, words: words.collect() }
    }

    /// Writes this value, of `kind`, at `address`.
    pub fn write(&self, address: Reg<'e>, kind: &Kind) {
        let (e, (tag, words)) = (address.emitter(), layout(kind));
        let tag = e.int(tag.into());
        address.store(U8, self.null.map_or(tag, |null| null.negated().select(tag, NULL_TAG)));
        for (&(offset, width), &word) in words.iter().zip(&self.words) {
            (address + offset).store(width, word);
        }
    }

    /// The first word, which is all there is of most kinds.
    pub fn word(&self) -> Reg<'e> {
        self.words[0]
    }

    /// The same value with the registers of `ty`, which may add null or give null a kind.
    pub fn with_type(self, e: &'e Emitter<'e>, ty: &Type) -> Self {
        let words = if self.words.is_empty() { Held::blank(e, ty).words } else { self.words };
        Held { null: ty.nullable.then(|| self.null.unwrap_or_else(|| e.bool(false))), words }
    }

    /// Combines two values of one type, register by register.
    pub fn zip(self, other: Self, join: impl Fn(Reg<'e>, Reg<'e>) -> Reg<'e>) -> Self {
        let null = self.null.zip(other.null).map(|(a, b)| join(a, b));
        Held { null, words: self.words.iter().zip(other.words).map(|(&a, b)| join(a, b)).collect() }
    }
}

/// A value that several paths assign. It starts out [blank](Held::blank).
pub struct Merge<'e> {
    e: &'e Emitter<'e>,
    ty: &'e Type,
    null: Option<Var<'e>>,
    words: SmallVec<[Var<'e>; 3]>,
}

impl<'e> Merge<'e> {
    pub fn new(e: &'e Emitter<'e>, ty: &'e Type) -> Self {
        let Held { null, words } = Held::blank(e, ty);
        let words = words.into_iter().map(|word| e.var(word)).collect();
        Merge { e, ty, null: null.map(|null| e.var(null)), words }
    }

    pub fn set(&self, value: Held<'e>) {
        let Held { null, words } = value.with_type(self.e, self.ty);
        for (var, reg) in self.null.iter().chain(&self.words).zip(null.into_iter().chain(words)) {
            var.set(reg);
        }
    }

    pub fn get(&self) -> Held<'e> {
        Held {
            null: self.null.map(Var::get),
            words: self.words.iter().map(|var| var.get()).collect(),
        }
    }
}

/// The bits of each word of a value that points to nothing.
pub fn words_of(value: Value<'_>) -> Option<SmallVec<[i64; 3]>> {
    Some(SmallVec::from_slice(&match value {
        Value::Null | Value::String(_) | Value::List(_) | Value::Record(_) => return None,
        Value::Double(value) => vec![value.to_bits() as i64],
        Value::Decimal(value) => {
            vec![value.scale().into(), value.mantissa() as i64, (value.mantissa() >> 64) as i64]
        }
        Value::DateTime(moment) | Value::Instant(moment) | Value::Duration(moment) => {
            vec![moment.seconds(), moment.subsecond_nanos().into()]
        }
        Value::Ip(address) => vec![(address.position() >> 64) as i64, address.position() as i64],
        _ => vec![value.order_key(0)?],
    }))
}

#[cfg(test)]
mod tests {
    use rowmatch_ir::{Date, Decimal, Moment, Time};

    use super::*;

    #[test]
    fn values_lie_where_generated_code_looks() {
        let moment = Moment::from_nanos(-1_234_567_890_123).unwrap();
        let values = [
            Value::Bool(true),
            Value::Int(-7),
            Value::Long(-1 << 40),
            Value::Double(2.5),
            Value::Decimal(Decimal::new(-3 << 70, -2).unwrap()),
            Value::Date(Date::from_epoch_days(-9).unwrap()),
            Value::Time(Time::wrapping_from_nanos(1 << 44)),
            Value::DateTime(moment),
            Value::Instant(moment),
            Value::Duration(moment),
            Value::Ip(rowmatch_ir::Ip::from_position(5 << 100 | 7)),
        ];
        for value in values {
            let (tag, places) = layout(&value.scalar_kind().unwrap());
            let bytes = |offset: u32, len: u32| {
                let start = (&raw const value).cast::<u8>();
                // SAFETY: if the layout is right, these bytes belong to an initialised field.
                unsafe { std::slice::from_raw_parts(start.add(offset as usize), len as usize) }
            };
            assert_eq!(bytes(0, 1), [tag as u8], "{value:?}");
            for (&(offset, width), word) in places.iter().zip(words_of(value).unwrap()) {
                let expected = &word.to_le_bytes()[..width.bytes() as usize];
                assert_eq!(bytes(offset, width.bytes()), expected, "{value:?}");
            }
        }
    }
}
