//! Reads an event's values into registers, and checks that it has the types of the plan's fields.

use rowmatch_ir::{Kind, Type};

use super::Lowering;
use crate::abi::{Held, NULL_TAG, VALUE_BYTES, layout};
use crate::emit::{Reg, U8};

impl<'e> Lowering<'e> {
    /// Reads an array with a value for each field.
    pub(super) fn read_values(&mut self, values: Reg<'e>) {
        for (position, field) in (0..).zip(&self.unit.input) {
            let value = self.checked_value(values + position * VALUE_BYTES, &field.ty);
            self.event.push(value);
        }
    }

    /// The value at `address`, if it has the type `ty`.
    pub(super) fn checked_value(&self, address: Reg<'e>, ty: &Type) -> Held<'e> {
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
