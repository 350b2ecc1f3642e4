//! A plan: the indexes chosen for a ruleset, and where their bytes lie.
//!
//! A search has two steps. Each [`Dimension`] first turns one term of the event into a small
//! integer, its *code*, such that every test of that term accepts a range of codes. A row is then
//! a box in the space of codes, and each [`Partition`] finds those of its boxes that hold the
//! event's point.
//!
//! The planner fills these structures in and the code generator reads them. All numbers in the
//! data are little-endian, and row numbers count from 1 so that 0 can mean "none".

mod data;
mod encoder;
mod extent;
mod finder;
mod graph;
pub mod hash;
mod intervals;
mod partition;
mod patterns;
mod substrings;

use std::sync::Arc;

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

pub use data::{Data, Image, Offset};
pub use encoder::{
    Addresses, Buckets, Dense, Encoder, Numeral, PerfectHash, Radix, Sorted, TextHash, Trie,
};
pub use extent::Extent;
pub use finder::{Finder, Found};
pub use graph::{Actions, Gathering, GraphPlan, Schedule, TablePlan};
pub use partition::{
    Axis, Bins, Bitmaps, Blocks, Bound, Coordinate, Directory, Leaf, Measure, Partition, Tree,
};

use crate::{Expr, Field, Hit, Op, Pool, Program, Type};

/// What generated code reads besides the event, whatever it computes.
#[derive(Debug)]
pub struct Unit {
    /// The user's expressions, with the planner's own added.
    pub program: Program,
    /// The fields of an event.
    pub input: Vec<Field>,
    /// Whether any expression reads each field. The others only have their types checked.
    pub is_read: Vec<bool>,
    /// What is known at compile time and read at run time.
    pub stored: Stored,
    /// The flat bytes that every [`Offset`] points into.
    pub data: Image,
    /// The searchers that [`Encoder::Finder`] refers to.
    pub finders: Arc<[Finder]>,
}

impl Unit {
    /// The memory that the indexes take, in bytes.
    pub fn index_bytes(&self) -> usize {
        self.data.bytes().len() + self.finders.iter().map(Finder::bytes).sum::<usize>()
    }
}

/// How to match events against one ruleset, in terms of a [`Unit`].
#[derive(Debug)]
pub struct Plan {
    /// How many rows the table has.
    pub rows: u32,
    /// Which matches count.
    pub hit: Hit,
    /// Finds the first row on which the condition fails, if it ever can. Skipping rows therefore
    /// hides no error, and `matches` may get anything it likes from a test that fails.
    pub failures: Option<Search>,
    /// For each limit on allowed values, the position of its field in the event, and whether the
    /// event keeps it. `failures` covers these, and they tell its fault from that of a row.
    pub limits: Vec<(usize, Expr)>,
    /// Finds the matching rows.
    pub matches: Search,
    /// For a small filter or table, the condition of each row on its own, which reads only the
    /// event. A batch can then test each on many events at once, instead of searching for each event.
    pub predicates: Vec<Expr>,
    /// Whether the rows are the ports of a filter.
    pub is_filter: bool,
}

/// A way to find the rows for which a formula holds.
#[derive(Debug)]
pub struct Search {
    /// A test of the event alone. No row is found unless it is true.
    pub gate: Expr,
    /// The terms that the partitions look at.
    pub dimensions: Vec<Dimension>,
    /// Together, these hold every row that can be found.
    pub partitions: Vec<Partition>,
    /// Whether only the lowest row is wanted.
    pub first_only: bool,
    /// Whether the partitions may give rows out of order, or one row twice.
    pub needs_sorting: bool,
    /// The most rows that the partitions give for one event, repeats included.
    pub most_rows: usize,
    /// An encoder or partition of this size or more is *far*: it is not expected in the cache.
    pub far_bytes: usize,
    /// The search for the events that these indexes do not suit. No event passes both gates.
    pub otherwise: Option<Box<Search>>,
}

impl Search {
    /// This search, and the one for the other events.
    pub fn alternatives(&self) -> impl Iterator<Item = &Search> {
        std::iter::successors(Some(self), |search| search.otherwise.as_deref())
    }
}

/// One term of the event, and how it becomes a code.
#[derive(Debug)]
pub struct Dimension {
    /// A long, a string or a list that depends on the event alone, and cannot fail.
    pub term: Expr,
    /// Gives the code of a term that is not null. Absent if only the term itself is compared.
    pub encoder: Option<Encoder>,
    /// The code of null.
    pub null_code: u32,
    /// How many codes there are.
    pub codes: u32,
    /// The size of the encoder.
    pub bytes: usize,
    /// What a flow reads in place of encoding, if the term is a cell of an earlier table.
    pub by_row: Option<CodesByRow>,
}

/// The code of a term for each row of an earlier table of a flow.
#[derive(Clone, Copy, Debug)]
pub struct CodesByRow {
    /// The slot that holds the row.
    pub row: crate::graph::Slot,
    /// The 32-bit code of row 1.
    pub codes: Offset,
}

/// Values that generated code loads instead of computing them.
///
/// A value is stored as its [words](crate::Value) one after another: one byte for a bool, four for
/// an int or date, eight for a long, double or time, 2 + 16 for a decimal and 8 + 4 for a moment. A
/// string is a 32-bit offset and length. A list or record is a 32-bit position in `nested`.
#[derive(Debug, Default)]
pub struct Stored {
    /// The record of row 1. Each row has one, so that checking a row touches one place.
    pub records: Offset,
    /// The size of a record.
    pub record_bytes: u32,
    /// Where in a record each expression over the row lies. If it may be null or fail, its value
    /// is preceded by a [`CellState`].
    pub cells: HashMap<Expr, u32>,
    /// Where each constant string, list or record lies.
    pub constants: HashMap<Expr, Offset>,
    /// For constant lists that are searched: a code other than 0 for each element.
    pub sets: HashMap<Expr, Encoder>,
    /// Lists and records, which have no flat form.
    pub nested: Pool,
    /// The operations that generated code may leave to the run-time library.
    pub operations: Arc<[Operation]>,
    /// The position of each among `operations`.
    pub operation_numbers: HashMap<Expr, u32>,
    /// The bounds of the decimals that have any.
    pub extents: HashMap<Expr, Extent>,
}

/// An operation, and what it takes to apply it without the rest of its program.
#[derive(Debug, Serialize, Deserialize)]
pub struct Operation {
    /// What it does.
    pub op: Op,
    /// How many arguments it takes.
    pub arity: usize,
    /// The type of its result.
    pub result: Type,
}

/// Whether a stored cell has a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum CellState {
    /// It has.
    Present,
    /// It is null.
    Null,
    /// Its expression fails on this row.
    Failed,
}
