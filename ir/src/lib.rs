//! What every stage of rowmatch agrees on: types, values, the typed IR and its meaning.
//!
//! Dialects end before this crate. A model is a [graph](graph::Graph); the interpreter defines what
//! that means, and every other engine is held to it.

mod allowed;
pub mod batch;
mod clues;
mod context;
mod decimal;
mod error;
mod fault;
mod function;
pub mod functions;
pub mod graph;
mod interpret;
mod interval;
mod ip;
pub mod lazy;
pub mod memo;
mod op;
mod pages;
pub mod plan;
mod pool;
mod print;
mod program;
mod regexes;
pub mod rules;
mod ruleset;
mod table;
mod tabulate;
mod time;
mod types;
mod value;

pub use allowed::{Allowed, Limit};
pub use context::Context;
pub use decimal::{Decimal, Rounding};
pub use error::{ErrorKind, EventError, validate};
pub use fault::{Fault, FaultKind};
pub use function::Function;
pub use interpret::{Failure, Interpreter};
pub use interval::{Bound, Interval, past_prefix};
pub use ip::{Ip, Network};
pub use op::{Arithmetic, Comparison, Op, Relation};
pub use pool::{Constant, Pool};
pub use print::Names;
pub use program::{Expr, Loop, Node, Program, Reads};
pub use ruleset::{Hit, RowFailure, Ruleset};
pub use table::{Column, Table};
pub use tabulate::{Tabulation, Template, switch, tabulate};
pub use time::{Date, Moment, MomentUnit, Time};
pub use types::{Field, Kind, Nominal, Type};
pub use value::Value;
