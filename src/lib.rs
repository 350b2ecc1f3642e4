//! Compiles decision tables to indexed native matchers.
#![forbid(unsafe_code)]

pub mod diagnostic;
mod matcher;

pub use matcher::{CompileError, Engine, EventError, Matcher, Scratch};
pub use rowmatch_ir::{Decimal, Fault, FaultKind, Field, Hit, Kind, Table, Type, Value};
