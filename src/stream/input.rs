//! Where the events of a run come from.

use std::io::Read;
use std::path::PathBuf;

use super::destination::Place;
use super::job::Setup;
use super::layout::Layout;
use super::write::records;
use super::{Error, Options};
use crate::formats::events::{Events, Request};
use crate::formats::source::{Bytes, Format};
use crate::formats::{Notation, Origin};
use crate::matcher::Matcher;

/// Events in CSV, TSV, JSON Lines, a JSON array, Parquet or Arrow, perhaps in gzip or zstd.
pub struct Input {
    supplier: Supplier,
    path: Option<PathBuf>,
    format: Option<Format>,
    notation: Notation,
}

enum Supplier {
    /// The file, or else standard input.
    System,
    Reader(String, Bytes),
    #[cfg(feature = "cli")]
    Opened(Box<Events>),
}

impl Input {
    /// The events in a file.
    pub fn path(path: impl Into<PathBuf>) -> Input {
        Input { path: Some(path.into()), ..Input::stdin() }
    }

    /// The events that `reader` gives, which messages call `name`. A run that ends early does not
    /// wait for a read that is under way, so the reader cannot be borrowed.
    pub fn reader(name: impl Into<String>, reader: impl Read + Send + 'static) -> Input {
        Input { supplier: Supplier::Reader(name.into(), Box::new(reader)), ..Input::stdin() }
    }

    /// The events on standard input.
    pub fn stdin() -> Input {
        let notation = Notation { origin: Origin::Command, ..Notation::default() };
        Input { supplier: Supplier::System, path: None, format: None, notation }
    }

    /// Names the format, which is otherwise told by the extension or the content.
    pub fn format(self, format: Format) -> Input {
        Input { format: Some(format), ..self }
    }

    /// Says how text is read. The settings are `delimiter`, `decimal`, `date_format` and
    /// `encoding`, with the values that they have in a model.
    pub fn setting(mut self, name: &str, value: &str) -> Result<Input, Error> {
        match self.notation.set(name, value) {
            Ok(()) => Ok(self),
            Err(why) => Err(Error(format!("{}: {why}", self.notation.spell(name, value)))),
        }
    }

    /// The same input, which has been opened already to infer a model from its start.
    #[cfg(feature = "cli")]
    pub(crate) fn opened(self, events: Events) -> Input {
        Input { supplier: Supplier::Opened(events.into()), ..self }
    }

    /// Opens the events, and finds those of their columns that the output needs.
    pub(super) fn open(
        self,
        matcher: &Matcher,
        place: Place,
        options: Options,
    ) -> Result<(Events, Setup), String> {
        let Input { supplier, path, format, notation } = self;
        let notation = Notation { timezone: matcher.timezone(), ..notation };
        let layout = Layout::new(&options, &place, matcher)?;
        let wanted = Vec::from_iter(matcher.input().iter().map(|field| &*field.name));
        let request = Request {
            path: path.as_deref(),
            format,
            notation: &notation,
            wanted: &wanted,
            keep_others: layout.needs_undeclared_columns(),
        };
        let is_reader = matches!(supplier, Supplier::Reader(..));
        let mut events = match supplier {
            Supplier::System => Events::open(request)?,
            Supplier::Reader(name, bytes) => Events::read(name, bytes, request)?,
            #[cfg(feature = "cli")]
            Supplier::Opened(events) => *events,
        };
        let layout = layout.for_events_in(events.schema.format);
        if layout.needs_survey() {
            events.survey(request, layout.sought())?;
            if layout.has_typed_input() {
                records::survey(&mut events, request, matcher.input())?;
            }
        }
        let (schema, events_path) = (events.schema.clone(), (!is_reader).then_some(path));
        Ok((events, Setup { options, place, schema, notation, events_path }))
    }
}
