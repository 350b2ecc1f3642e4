//! Reads an event's values into registers, and checks that it has the types of the plan's fields.

use rowmatch_ir::{Field, Kind, Type};

use super::Lowering;
use crate::abi::{Held, NULL_TAG, VALUE_BYTES, layout};
use crate::emit::{Reg, U8};

/// Loops that are nested more deeply compile slowly.
pub const MOST_LIST_DEPTH: usize = 8;

pub fn list_depth(ty: &Type) -> usize {
    match ty.kind.plain() {
        Kind::List(element) => 1 + list_depth(element),
        Kind::Record(fields) => fields.iter().map(|field| list_depth(&field.ty)).max().unwrap_or(0),
        _ => 0,
    }
}

impl<'e> Lowering<'e> {
    /// Reads the `wanted` ones from an array with a value for each of `fields`.
    pub(super) fn read_values(
        &self,
        values: Reg<'e>,
        fields: &[Field],
        wanted: impl Fn(usize) -> bool,
    ) -> Vec<Held<'e>> {
        let read = |(position, field): (usize, &Field)| {
            let address = values + position * VALUE_BYTES as usize;
            self.check_value(address, &field.ty);
            match wanted(position) {
                true => Held::read(address, &field.ty, self.zeros()),
                false => Held::blank(self.e, &field.ty),
            }
        };
        fields.iter().enumerate().map(read).collect()
    }

    /// Fails unless the value at `address` has the type `ty`.
    pub(super) fn check_value(&self, address: Reg<'e>, ty: &Type) {
        let (e, tag) = (self.e, address.load(U8));
        let expected = tag.equals(layout(&ty.kind).0);
        let is_valid = match (ty.nullable, &ty.kind) {
            (true, _) => (tag ^ NULL_TAG).min_unsigned(tag ^ layout(&ty.kind).0).equals(0),
            (false, Kind::Nothing) => e.bool(false),
            (false, _) => expected,
        };
        e.jump_unless(is_valid, self.on_failure);
        let read = || Held::read(address, ty, self.zeros());
        match ty.kind.plain() {
            // The interpreter takes such events.
            Kind::List(_) if list_depth(ty) > MOST_LIST_DEPTH => {
                e.jump_if(expected, self.on_failure)
            }
            Kind::List(element) => {
                let value = read();
                let (items, len) = (value.words[0], value.words[1]);
                e.each(items, items + len * VALUE_BYTES, VALUE_BYTES, |item| {
                    self.check_value(item, element);
                });
            }
            Kind::Record(fields) => e.when(expected, || {
                let value = read();
                e.jump_unless(value.words[1].equals(fields.len()), self.on_failure);
                for (position, field) in (0..).zip(fields.iter()) {
                    self.check_value(value.word() + position * VALUE_BYTES, &field.ty);
                }
            }),
            _ => {}
        }
    }
}
