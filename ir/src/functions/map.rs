//! The kinds of a record's entries and of a selection of them, which differ by the values' type.

use std::sync::Arc;

use crate::{Field, Kind, Nominal, Type};

const ENTRY: &str = "record's entry";
const SELECTION: &str = "selection from a record";

/// The kind of an entry, which is stored as a record of its key and its value.
pub fn entry(value: Type) -> Kind {
    nominal(ENTRY, [Field::new("key", Kind::String), Field::new("value", value)].into())
}

/// The key and the value, if `kind` is an [`entry`].
pub fn entry_fields(kind: &Kind) -> Option<&[Field]> {
    fields_of(ENTRY, kind)
}

/// The kind of a selection, which is stored as a record of one field: the list of its entries.
pub fn selection(entries: Kind) -> Kind {
    nominal(SELECTION, [Field::new("entries", entries)].into())
}

/// The kind of the list of entries, if `kind` is a [`selection`].
pub fn selected_entries(kind: &Kind) -> Option<&Kind> {
    Some(&fields_of(SELECTION, kind)?[0].ty.kind)
}

fn nominal(name: &str, fields: Arc<[Field]>) -> Kind {
    Kind::Nominal(Arc::new(Nominal { name: name.into(), representation: Kind::Record(fields) }))
}

fn fields_of<'k>(name: &str, kind: &'k Kind) -> Option<&'k [Field]> {
    match (kind, kind.plain()) {
        (Kind::Nominal(nominal), Kind::Record(fields)) if *nominal.name == *name => Some(fields),
        _ => None,
    }
}
