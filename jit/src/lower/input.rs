//! Reads an event into registers, and checks that it has the types of the plan's fields.

use std::mem::offset_of;

use rowmatch_ir::{Kind, Type};

use super::Lowering;
use crate::abi::{Held, NULL_TAG, VALUE_BYTES, layout};
use crate::columns::{Addresses, Form, StorageForm};
use crate::emit::{Reg, U8, U32, WORD, Width};

impl<'e> Lowering<'e> {
    /// Reads an array with a value for each field.
    pub(super) fn read_values(&mut self, values: Reg<'e>) {
        for (position, field) in (0..).zip(&self.unit.input) {
            let value = self.checked_value(values + position * VALUE_BYTES, &field.ty);
            self.event.push(value);
        }
    }

    /// Reads one position of the columns whose [`Addresses`] are at `addresses`.
    pub(super) fn read_columns(&mut self, addresses: Reg<'e>, forms: &[Form], event: Reg<'e>) {
        for (position, (field, &form)) in self.unit.input.iter().zip(forms).enumerate() {
            let column = addresses + position * size_of::<Addresses>();
            let value = self.column(column, form, event, &field.ty);
            self.event.push(value);
        }
    }

    fn column(&self, column: Reg<'e>, form: Form, event: Reg<'e>, ty: &Type) -> Held<'e> {
        let e = self.e;
        let address = |offset: usize| (column + offset).load(WORD);
        let values = address(offset_of!(Addresses, values));
        let null = form.has_validity.then(|| {
            let bit = address(offset_of!(Addresses, validity_offset)) + event;
            let byte = address(offset_of!(Addresses, validity)).element(bit >> 3, U8);
            (byte >> (bit & 7) & 1).equals(0)
        });
        let value = match (form.storage, ty.kind.plain()) {
            (StorageForm::Values, _) => {
                let value = values + event * VALUE_BYTES;
                return self.checked_value(
                    null.map_or(value, |null| null.select(self.zeros(), value)),
                    ty,
                );
            }
            (StorageForm::Bools, Kind::Bool) => values.element(event, Width::Bool).into(),
            (StorageForm::Ints, Kind::Int) | (StorageForm::Dates, Kind::Date) => {
                values.element(event, Width::Signed(4)).into()
            }
            (StorageForm::Longs, Kind::Long) => values.element(event, WORD).into(),
            (StorageForm::Doubles, Kind::Double) => values.element(event, Width::Double).into(),
            (StorageForm::Strings, Kind::String) => {
                Held::of([0, 8].map(|word| (values + event * 16 + word).load(WORD)))
            }
            (StorageForm::Joined, Kind::String) => {
                let [start, end] = [event, event + 1].map(|at| values.element(at, U32));
                Held::of([address(offset_of!(Addresses, text)) + start, end - start])
            }
            _ => {
                e.jump_unless(null.unwrap_or_else(|| e.bool(false)), self.on_failure);
                Held::blank(e, ty)
            }
        };
        if let Some(null) = null.filter(|_| !ty.nullable) {
            e.jump_if(null, self.on_failure);
        }
        Held { null, ..value }.with_type(e, ty)
    }

    fn checked_value(&self, address: Reg<'e>, ty: &Type) -> Held<'e> {
        let (e, tag) = (self.e, address.load(U8));
        let expected = tag.equals(layout(&ty.kind).0);
        let is_valid = match (ty.nullable, &ty.kind) {
            (true, _) => expected | tag.equals(NULL_TAG),
            (false, Kind::Nothing) => e.bool(false),
            (false, _) => expected,
        };
        e.jump_unless(is_valid, self.on_failure);
        let value = Held::read(address, ty, self.zeros());
        match ty.kind.plain() {
            Kind::List(element) => {
                let (items, len) = (value.words[0], value.words[1]);
                e.each(items, items + len * VALUE_BYTES, VALUE_BYTES, |item| {
                    self.checked_value(item, element);
                });
            }
            Kind::Record(fields) => e.when(expected, || {
                e.jump_unless(value.words[1].equals(fields.len()), self.on_failure);
                for (position, field) in (0..).zip(fields.iter()) {
                    self.checked_value(value.word() + position * VALUE_BYTES, &field.ty);
                }
            }),
            _ => {}
        }
        value
    }
}
