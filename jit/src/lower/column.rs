//! Reads one event of a batch from its columns, in whatever form they have.

use std::mem::offset_of;

use rowmatch_ir::batch::{Integer, Meaning};
use rowmatch_ir::{Field, Kind, Type};

use super::Lowering;
use crate::abi::{Held, VALUE_BYTES};
use crate::columns::{Addresses, Form, StorageForm};
use crate::emit::{Reg, U8, U32, WORD, Width};

const NANOS_PER_SECOND: i64 = 1_000_000_000;

/// One column of a batch.
#[derive(Clone, Copy)]
pub struct Source<'e> {
    forms: Forms<'e>,
    addresses: Reg<'e>,
}

impl<'e> Source<'e> {
    /// The column of each field.
    pub fn all(addresses: Reg<'e>, forms: &'e [Form]) -> Vec<Source<'e>> {
        let first = Source { forms: Forms(forms), addresses };
        Forms::of_fields(forms).map(|own| first.after(forms.len() - own.0.len())).collect()
    }

    pub fn form(self) -> Form {
        self.forms.own()
    }

    /// The main array, and what goes with it.
    pub fn values(self) -> [Reg<'e>; 2] {
        self.pair(offset_of!(Addresses, values))
    }

    /// The validity bits and the position of the first, if there are any.
    pub fn validity(self) -> Option<[Reg<'e>; 2]> {
        self.form().has_validity.then(|| self.pair(offset_of!(Addresses, validity)))
    }

    fn pair(self, offset: usize) -> [Reg<'e>; 2] {
        [offset, offset + 8].map(|offset| (self.addresses + offset).load_lazily(WORD.register()))
    }

    fn after(self, columns: usize) -> Source<'e> {
        Source {
            forms: self.forms.after(columns),
            addresses: self.addresses + columns * size_of::<Addresses>(),
        }
    }

    /// Whether every value is sure to have the type `ty`.
    pub fn never_fails(self, ty: &Type) -> bool {
        self.forms.always_fits(ty.kind.plain()) && (ty.nullable || !self.form().has_validity)
    }
}

/// The form of a column, and then those of the columns after it.
#[derive(Clone, Copy)]
pub struct Forms<'e>(&'e [Form]);

impl<'e> Forms<'e> {
    /// Those of each field.
    pub fn of_fields(forms: &'e [Form]) -> impl Iterator<Item = Forms<'e>> {
        let is_dictionary = |at: usize| matches!(forms[at].storage, StorageForm::Dictionary(_));
        let fields = (0..forms.len()).filter(move |&at| at == 0 || !is_dictionary(at - 1));
        fields.map(|at| Forms(forms).after(at))
    }

    pub fn own(self) -> Form {
        self.0[0]
    }

    fn after(self, columns: usize) -> Forms<'e> {
        Forms(&self.0[columns..])
    }

    /// Whether every value that is not null is sure to be of `kind`.
    pub fn always_fits(self, kind: &Kind) -> bool {
        match self.own().storage {
            StorageForm::Values | StorageForm::Decimals(_) => false,
            StorageForm::Integers(element, meaning) => {
                meaning.kind() == *kind && !needs_range_check(element, meaning)
            }
            StorageForm::Dictionary(_) => {
                !self.after(1).own().has_validity && self.after(1).always_fits(kind)
            }
            storage => kind_of(storage).as_ref() == Some(kind),
        }
    }
}

fn kind_of(storage: StorageForm) -> Option<Kind> {
    Some(match storage {
        StorageForm::Values | StorageForm::Dictionary(_) => return None,
        StorageForm::Bools | StorageForm::Bits => Kind::Bool,
        StorageForm::Integers(_, meaning) => meaning.kind(),
        StorageForm::Doubles => Kind::Double,
        StorageForm::Decimals(_) => Kind::Decimal,
        StorageForm::Strings | StorageForm::Joined(_) | StorageForm::Views => Kind::String,
    })
}

fn needs_range_check(element: Integer, meaning: Meaning) -> bool {
    let most = i64::MAX >> (64 - 8 * element.bytes).saturating_sub(u32::from(!element.signed));
    let least = if element.signed { !most } else { 0 };
    !meaning.range().contains(&least) || !meaning.range().contains(&most)
}

fn width(element: Integer) -> Width {
    if element.signed { Width::Signed(element.bytes) } else { Width::Unsigned(element.bytes) }
}

fn bit<'e>([bytes, first]: [Reg<'e>; 2], position: Reg<'e>) -> Reg<'e> {
    bytes.element((first + position) >> 3, U8) >> ((first + position) & 7) & 1
}

impl<'e> Lowering<'e> {
    /// Reads the `wanted` fields of the event at `position`.
    pub(super) fn read_columns(
        &self,
        sources: &[Source<'e>],
        position: Reg<'e>,
        fields: &[Field],
        wanted: impl Fn(usize) -> bool,
    ) -> Vec<Held<'e>> {
        let read = |(at, (field, &source)): (usize, (&Field, _))| match wanted(at) {
            true => self.column(source, position, None, &field.ty),
            false => Held::blank(self.e, &field.ty),
        };
        fields.iter().zip(sources).enumerate().map(read).collect()
    }

    /// The value at `position`, or null if `null` says so already.
    fn column(
        &self,
        source: Source<'e>,
        position: Reg<'e>,
        null: Option<Reg<'e>>,
        ty: &Type,
    ) -> Held<'e> {
        let (e, storage, [values, more]) = (self.e, source.form().storage, source.values());
        let own_null = source.validity().map(|validity| bit(validity, position).equals(0));
        let null = null.into_iter().chain(own_null).reduce(|a, b| a | b);
        // What lies under a null may be anything, so zeros are read in its place.
        let element = |bytes: u32| {
            let address = values + position * bytes;
            null.map_or(address, |null| null.select(self.zeros(), address))
        };
        let value = match storage {
            StorageForm::Values => {
                self.check_value(element(VALUE_BYTES), ty);
                return Held::read(element(VALUE_BYTES), ty, self.zeros());
            }
            StorageForm::Dictionary(key) => {
                return self.column(source.after(1), element(key.bytes).load(width(key)), null, ty);
            }
            _ if kind_of(storage).as_ref() != Some(ty.kind.plain()) => {
                e.jump_unless(null.unwrap_or_else(|| e.bool(false)), self.on_failure);
                Held::blank(e, ty)
            }
            StorageForm::Bools => values.element(position, Width::Bool).into(),
            StorageForm::Bits => bit([values, more], position).narrowed(1).into(),
            StorageForm::Integers(integer, meaning) => {
                let number = element(integer.bytes).load(width(integer));
                if needs_range_check(integer, meaning) {
                    e.jump_unless(number.is_within(meaning.range()), self.on_failure);
                }
                meant(number, meaning)
            }
            StorageForm::Doubles => values.element(position, Width::Double).into(),
            StorageForm::Decimals(scale) => {
                let [low, high] = [0, 8].map(|word| (element(16) + word).load(WORD));
                // Close to 38 digits, the interpreter decides.
                let most = (10i128.pow(38) >> 64) as i64 - 1;
                e.jump_unless((high + most).at_most(2 * most as u64), self.on_failure);
                Held::of([e.int(scale.into()), low, high])
            }
            StorageForm::Strings => {
                Held::of([0, 8].map(|word| (values + position * 16 + word).load(WORD)))
            }
            StorageForm::Joined(offset) => {
                let [start, end] =
                    [position, position + 1].map(|at| values.element(at, width(offset)));
                Held::of([more + start, end - start])
            }
            StorageForm::Views => {
                let view = element(16);
                let (len, buffer) = (view.load(U32), more + (view + 8).load(U32) * 16);
                let is_inline = len.at_most(12);
                let start =
                    is_inline.select(self.zeros(), buffer).load(WORD) + (view + 12).load(U32);
                Held::of([is_inline.select(view + 4, start), len])
            }
        };
        if let Some(null) = null.filter(|_| !ty.nullable) {
            e.jump_if(null, self.on_failure);
        }
        Held { null, ..value }.with_type(e, ty)
    }
}

fn meant(number: Reg<'_>, meaning: Meaning) -> Held<'_> {
    match meaning {
        Meaning::Int | Meaning::Long | Meaning::Date => number.into(),
        Meaning::Double => number.to_double().into(),
        Meaning::Time(per_second) => (number * (NANOS_PER_SECOND / per_second)).into(),
        Meaning::DateTime(per_second)
        | Meaning::Instant(per_second)
        | Meaning::Duration(per_second) => {
            // Division rounds towards zero, and seconds must be rounded down.
            let truncated = number.quotient(per_second);
            let seconds = truncated + (number - truncated * per_second).shr_signed(63);
            Held::of([seconds, (number - seconds * per_second) * (NANOS_PER_SECOND / per_second)])
        }
    }
}
