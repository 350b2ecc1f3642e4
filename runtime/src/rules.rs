//! The part of a plan that helpers read.

use std::sync::Arc;

use rowmatch_ir::plan::{Finder, Operation, Unit};

/// What helpers need to know of the rules.
#[repr(C)]
pub struct Rules {
    /// Where the unit's nested values lie. Generated code reads this, the first word.
    pub(crate) nested_address: usize,
    /// Where its data lies. The code of an object file knows that itself.
    pub data_address: usize,
    pub(crate) operations: Arc<[Operation]>,
    pub(crate) finders: Arc<[Finder]>,
}

impl Rules {
    /// The rules of `unit`, which generated code may use for as long as that lives.
    pub fn new(unit: &Unit) -> Rules {
        Rules {
            nested_address: unit.stored.nested.values().as_ptr().expose_provenance(),
            data_address: unit.data.bytes().as_ptr().expose_provenance(),
            operations: unit.stored.operations.clone(),
            finders: unit.finders.clone(),
        }
    }
}
