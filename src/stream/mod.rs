//! Decides a stream of events, from a file or a reader to a file or a writer. This is what
//! `rowmatch run` does.
//!
//! ```
//! use rowmatch::Model;
//! use rowmatch::stream::{Emit, Input, Options, Output, Run};
//!
//! let matcher = Model::load("examples/trades/model.toml")?.compile()?;
//! let events = Input::reader("the trades", &b"symbol,quantity\nIBM,25000\nSAP,300\n"[..]);
//! let options = Options { emit: Some(Emit::Ids), ..Options::default() };
//! let mut ports = Vec::new();
//! let tally = Run::new(matcher, events, Output::writer(&mut ports), options)?.finish(|_| {})?;
//! assert_eq!((tally.events, tally.failed), (2, 0));
//! assert_eq!(ports, b"[1]\n[2]\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Memory does not grow with the number of events, and the output keeps their order on any number
//! of threads. On a slow pipe each result is flushed as its event arrives.

mod columns;
mod compressor;
mod control;
mod decide;
mod destination;
mod escape;
mod input;
mod job;
mod layout;
mod options;
mod parquet;
mod path;
mod pipeline;
mod select;
mod sink;
mod supply;
mod terminal;
mod workbook;
mod write;

use std::io::Write;
use std::sync::Arc;

pub use control::Control;
use destination::{Destination, Place};
pub use input::Input;
pub use options::{Emit, Only, Options, Output};
#[cfg(feature = "cli")]
pub(crate) use select::has_trail;

use crate::formats::events::Events;
pub use crate::formats::source::Format;
use crate::live::LiveMatcher;
use crate::matcher::Matcher;

/// The rules that decide the events of a run.
#[derive(Clone, Debug)]
pub enum Rules {
    /// One version, unless a [`Control`] replaces it.
    Fixed(Arc<Matcher>),
    /// The version that serves when an event arrives. One that would give the output other columns
    /// or files is passed over, with a [warning](Notice::Warning).
    Live(LiveMatcher),
}

impl From<Matcher> for Rules {
    fn from(matcher: Matcher) -> Rules {
        Rules::Fixed(matcher.into())
    }
}

impl From<Arc<Matcher>> for Rules {
    fn from(matcher: Arc<Matcher>) -> Rules {
        Rules::Fixed(matcher)
    }
}

impl From<LiveMatcher> for Rules {
    fn from(live: LiveMatcher) -> Rules {
        Rules::Live(live)
    }
}

/// Why a run cannot start or go on. An event that fails is no such reason.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

/// What a run has to say while it works.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Notice<'a> {
    /// Something is probably not as the caller means it.
    Warning(&'a str),
    /// Events have failed. Each message names the place and the cause.
    Failures(&'a [String]),
    /// More output has been written.
    Progress {
        /// How many events have been decided.
        events: usize,
        /// The share of the input that has been read, from 0 to 1, if its size is known.
        share: Option<f64>,
    },
}

/// What a run has done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tally {
    /// How many events it has decided, with those that failed.
    pub events: usize,
    /// How many of them failed.
    pub failed: usize,
    /// How many cells of CSV have got an apostrophe, so as not to be formulas.
    pub escaped: usize,
    /// Whether it went to the end of the events. [`Options::fail_fast`] can end it sooner, and so
    /// does a pipe that nobody reads any more.
    pub is_complete: bool,
}

/// A run whose events are open and suit the rules, and which has written nothing yet.
pub struct Run<'w> {
    control: Control,
    live: Option<LiveMatcher>,
    events: Events,
    writer: Option<Box<dyn Write + Send + 'w>>,
}

impl<'w> Run<'w> {
    /// Opens the events, and works out the columns of the output. On a pipe, it waits for the start
    /// of the events.
    pub fn new(
        rules: impl Into<Rules>,
        input: Input,
        Output { place, writer }: Output<'w>,
        options: Options,
    ) -> Result<Run<'w>, Error> {
        let (matcher, live) = match rules.into() {
            Rules::Fixed(matcher) => (matcher, None),
            Rules::Live(live) => (live.current(), Some(live)),
        };
        let (events, setup) = input.open(&matcher, place, options).map_err(Error)?;
        let control = Control::new(matcher, setup).map_err(Error)?;
        Ok(Run { control, live, events, writer })
    }

    /// A handle by which another thread can change the rules.
    pub fn control(&self) -> Control {
        self.control.clone()
    }

    /// Whether the output is shown on a terminal.
    pub fn writes_to_terminal(&self) -> bool {
        self.control.targets().iter().any(|target| target.place.is_terminal())
    }

    /// Decides all the events and writes the output. `listener` hears of failures and progress, in
    /// the order of the events.
    ///
    /// A file appears whole or not at all.
    pub fn finish(mut self, mut listener: impl FnMut(Notice<'_>) + Send) -> Result<Tally, Error> {
        for warning in &self.control.job().warnings {
            listener(Notice::Warning(warning));
        }
        let destinations = self.control.targets().iter().map(|target| {
            Destination::open(target, self.writer.take_if(|_| target.place == Place::Writer))
        });
        let tally = destinations.collect::<Result<_, _>>().and_then(|destinations| {
            pipeline::run(&self.control, self.live, self.events, destinations, &mut listener)
        });
        match tally {
            Ok(tally) => Ok(tally),
            Err(Halt::Error(why)) => Err(Error(why)),
            Err(Halt::Closed | Halt::EventFailed) => Ok(Tally::default()),
        }
    }
}

/// Why a run ends before its events do.
enum Halt {
    /// An event has failed, and no more are wanted after that.
    EventFailed,
    /// Nobody reads the output any more.
    Closed,
    Error(String),
}

impl From<String> for Halt {
    fn from(why: String) -> Halt {
        Halt::Error(why)
    }
}
