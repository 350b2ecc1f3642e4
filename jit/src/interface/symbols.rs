//! Where generated code finds the data of an object file.

use cranelift_module::DataId;

/// Where the data lies.
pub struct Symbols {
    pub flat: DataId,
    pub linked: DataId,
    pub hash: DataId,
    pub units: Vec<UnitSymbols>,
    /// The offset of the rows in the flat data.
    pub rows: usize,
    /// For each table whose rows are not in the caller's order, the offsets of two arrays: the
    /// caller's number for each row, and the row for each number. Both start with a 0 for "none".
    pub renumberings: Vec<Option<[usize; 2]>>,
    pub has_runtime: bool,
}

/// Where the data of a unit lies.
#[derive(Clone, Copy)]
pub struct UnitSymbols {
    pub data: DataId,
    pub descriptor: DataId,
}
