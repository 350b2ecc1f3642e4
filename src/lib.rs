//! Compiles decision tables and stream filters to indexed native matchers.
//!
#![doc = include_str!("../docs/library.md")]
#![forbid(unsafe_code)]

#[cfg(doctest)]
#[doc = include_str!("../docs/flows.md")]
struct FlowsPage;

#[cfg(feature = "serve")]
mod access;
pub mod analyze;
pub mod aot;
#[doc(hidden)]
pub mod check;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
pub mod diagnostic;
#[cfg(feature = "stream")]
mod draft_file;
#[cfg(feature = "cli")]
pub mod editor;
mod event;
#[doc(hidden)]
pub mod formats;
pub mod import;
mod inspect;
#[cfg(feature = "arrow")]
mod join;
mod live;
mod matcher;
mod model;
mod plan;
#[cfg(feature = "serve")]
mod schema;
#[cfg(feature = "serve")]
pub mod serve;
#[cfg(feature = "stream")]
pub mod stream;
mod table;
mod testing;
pub mod why;

/// How a model's examples fared in [`Model::test`].
pub mod examples {
    pub use crate::testing::{Failure, Recorder, TestReport};
}

pub use event::{Arena, BindError, EventBuilder, ToValue};
#[cfg(feature = "arrow")]
pub use formats::arrow::ArrowReader;
pub use formats::builder::{RecordBuilder, ValueBuilder};
#[cfg(feature = "stream")]
pub use formats::events::ArrowStream;
#[cfg(feature = "arrow")]
pub use join::{ArrowJoin, JoinError, JoinOptions, Joined};
pub use live::{LiveMatcher, LiveReader, SwapError};
#[cfg(feature = "watch")]
pub use live::{Watch, WatchGroup};
pub use matcher::{
    CompileError, Decision, Decisions, DeserializeError, Engine, Event, Fallbacks, Matcher,
    Matches, Ports, Record, Scratch, Trail,
};
pub use model::{Bundle, Model, ModelBuilder, ModelError};
pub use rowmatch_derive::Event;
pub use rowmatch_ir::batch::{Batch, BatchColumn, BatchError};
pub use rowmatch_ir::functions::HostFunction;
pub use rowmatch_ir::graph::{ModelKind, Output};
pub use rowmatch_ir::{
    Date, Decimal, ErrorKind, EventError, Fault, FaultKind, Field, Hit, Ip, Kind, Moment, Nominal,
    Rounding, Table, Time, Type, Value,
};
#[doc(hidden)]
pub use {inspect::Show, inspect::explain, matcher::Evaluator};
