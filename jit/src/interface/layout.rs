//! How a C compiler lays out the types of a header, which is the same on every target.

use rowmatch_ir::{Field, Kind, Type};

use crate::emit::{U32, WORD, Width};

/// The size and alignment of a type.
#[derive(Clone, Copy)]
pub struct Extent {
    pub bytes: u32,
    pub align: u32,
}

impl Extent {
    pub fn of(ty: &Type) -> Extent {
        let Extent { bytes, align } = Extent::of_kind(&ty.kind);
        Extent { bytes: bytes + if is_flagged(ty) { align } else { 0 }, align }
    }

    /// C has no empty struct, so one without fields has a byte.
    pub fn of_struct(fields: &[Field]) -> Extent {
        let mut whole = Extent { bytes: 0, align: 1 };
        for Extent { bytes, align } in fields.iter().map(|field| Extent::of(&field.ty)) {
            whole.bytes = whole.bytes.next_multiple_of(align) + bytes;
            whole.align = whole.align.max(align);
        }
        Extent { bytes: whole.bytes.max(1).next_multiple_of(whole.align), ..whole }
    }

    fn of_kind(kind: &Kind) -> Extent {
        if let Kind::Record(fields) = kind.plain() {
            return Extent::of_struct(fields);
        }
        let words = || words(kind).iter().map(|&(offset, width)| (offset, width.bytes()));
        let align = words().map(|(_, bytes)| bytes).max().unwrap_or(1);
        let end = words().map(|(offset, bytes)| offset + bytes).max().unwrap_or(1);
        Extent { bytes: end.next_multiple_of(align), align }
    }
}

/// Whether a bool that says "not null" comes first. A null string has a null pointer instead.
pub fn is_flagged(ty: &Type) -> bool {
    ty.nullable && *ty.kind.plain() != Kind::String
}

/// Where the value lies, which is after the flag if there is one.
pub fn value_offset(ty: &Type) -> u32 {
    if is_flagged(ty) { Extent::of_kind(&ty.kind).align } else { 0 }
}

/// The offset and type of each member of a struct.
pub fn members(fields: &[Field]) -> impl Iterator<Item = (u32, &Type)> {
    fields.iter().scan(0u32, |end, field| {
        let Extent { bytes, align } = Extent::of(&field.ty);
        let offset = end.next_multiple_of(align);
        *end = offset + bytes;
        Some((offset, &field.ty))
    })
}

/// The place and width of each word that a value has [in registers](crate::abi::Held). A record
/// has none, as its members lie in place.
pub fn words(kind: &Kind) -> &'static [(u32, Width)] {
    match kind {
        Kind::Nothing | Kind::Record(_) => &[],
        Kind::Bool => &[(0, Width::Bool)],
        Kind::Int | Kind::Date => &[(0, Width::Signed(4))],
        Kind::Long | Kind::Time => &[(0, WORD)],
        Kind::Double => &[(0, Width::Double)],
        Kind::Decimal => &[(16, Width::Signed(4)), (0, WORD), (8, WORD)],
        Kind::DateTime | Kind::Instant | Kind::Duration => &[(0, WORD), (8, U32)],
        Kind::String | Kind::List(_) | Kind::Ip => &[(0, WORD), (8, WORD)],
        Kind::Nominal(nominal) => words(&nominal.representation),
    }
}
