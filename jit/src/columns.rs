//! Describes the columns of a batch to generated code: their form when it is compiled, and their
//! addresses when it is called.

use rowmatch_ir::batch::{Batch, BatchColumn, Bits, Integer, Meaning, Storage};
use smallvec::SmallVec;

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
    Bits,
    Integers(Integer, Meaning),
    Doubles,
    Decimals(i8),
    Strings,
    Joined(Integer),
    Views,
    /// The column of its values comes next.
    Dictionary(Integer),
}

/// Where a column lies. An array of bits is an address and the position of its first bit.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Addresses {
    /// The main array, and then the text, buffers or first bit that go with it.
    pub values: [usize; 2],
    pub validity: [usize; 2],
}

/// The columns of a batch, one after another.
#[derive(Default)]
pub struct Description {
    pub forms: SmallVec<[Form; 16]>,
    pub addresses: SmallVec<[Addresses; 16]>,
}

impl Description {
    pub fn of(batch: &Batch<'_>) -> Description {
        let mut description = Description::default();
        batch.columns().iter().for_each(|column| description.add(column));
        description
    }

    fn add(&mut self, column: &BatchColumn<'_>) {
        let (storage, values) = match column.storage() {
            Storage::Values(values) => (StorageForm::Values, [address(values), 0]),
            Storage::Bools(values) => (StorageForm::Bools, [address(values), 0]),
            Storage::Bits(values) => (StorageForm::Bits, bits(*values)),
            Storage::Integers(values, meaning) => {
                (StorageForm::Integers(values.element, *meaning), [address(values.bytes), 0])
            }
            Storage::Doubles(values) => (StorageForm::Doubles, [address(values), 0]),
            Storage::Decimals(values, scale) => {
                (StorageForm::Decimals(*scale), [address(values), 0])
            }
            Storage::Strings(values) => (StorageForm::Strings, [address(values), 0]),
            Storage::Joined(offsets, text) => {
                (StorageForm::Joined(offsets.element), [address(offsets.bytes), address(text)])
            }
            Storage::Views(views, buffers) => {
                (StorageForm::Views, [address(views), address(buffers)])
            }
            Storage::Dictionary(keys, _) => {
                (StorageForm::Dictionary(keys.element), [address(keys.bytes), 0])
            }
        };
        self.forms.push(Form { storage, has_validity: column.validity().is_some() });
        self.addresses.push(Addresses { values, validity: column.validity().map_or([0; 2], bits) });
        if let Storage::Dictionary(_, values) = column.storage() {
            self.add(values);
        }
    }
}

fn address<T>(items: &[T]) -> usize {
    items.as_ptr().expose_provenance()
}

fn bits(bits: Bits<'_>) -> [usize; 2] {
    [address(bits.bytes), bits.offset]
}
