//! Compiles decision tables to indexed native matchers.
#![forbid(unsafe_code)]

pub mod check;
pub mod diagnostic;
mod matcher;
mod plan;

pub use matcher::{
    CompileError, Engine, Evaluator, EventError, Matcher, Matches, Ports, Scratch, Show, explain,
};
pub use rowmatch_ir::batch::{Batch, BatchColumn, BatchError};
pub use rowmatch_ir::{Decimal, Fault, FaultKind, Field, Hit, Kind, Table, Type, Value};
