//! Describes the columns of a batch to generated code: their form when it is compiled, and their
//! addresses when it is called.

use rowmatch_ir::batch::{BatchColumn, Storage};

/// What generated code has to know about a column in order to read it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Form {
    pub storage: StorageForm,
    pub has_validity: bool,
}

/// A [`Storage`] without its contents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StorageForm {
    Values,
    Bools,
    Ints,
    Longs,
    Doubles,
    Dates,
    Strings,
    Joined,
}

/// Where a column lies.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Addresses {
    pub values: usize,
    pub text: usize,
    pub validity: usize,
    pub validity_offset: usize,
}

pub fn describe(column: &BatchColumn<'_>) -> (Form, Addresses) {
    let (storage, values, text) = match *column.storage() {
        Storage::Values(values) => (StorageForm::Values, address(values), 0),
        Storage::Bools(values) => (StorageForm::Bools, address(values), 0),
        Storage::Ints(values) => (StorageForm::Ints, address(values), 0),
        Storage::Longs(values) => (StorageForm::Longs, address(values), 0),
        Storage::Doubles(values) => (StorageForm::Doubles, address(values), 0),
        Storage::Dates(values) => (StorageForm::Dates, address(values), 0),
        Storage::Strings(values) => (StorageForm::Strings, address(values), 0),
        Storage::Joined(offsets, text) => {
            (StorageForm::Joined, address(offsets), address(text.as_bytes()))
        }
    };
    let (validity, validity_offset) =
        column.validity().map_or((0, 0), |bits| (address(bits.bytes), bits.offset));
    let form = Form { storage, has_validity: column.validity().is_some() };
    (form, Addresses { values, text, validity, validity_offset })
}

fn address<T>(items: &[T]) -> usize {
    items.as_ptr().expose_provenance()
}
