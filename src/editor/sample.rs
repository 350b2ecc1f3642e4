//! A file of real events that the page has sent: how often they reach each row, and what the edits
//! do to them. It is held in memory, and never written.

use std::io::Cursor;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex};

use serde::Deserialize;

use super::Refusal;
use super::api::{Reply, reply};
use super::draft::Draft;
use super::questions::{on_input, timeless, versions};
use super::replace::stamp;
use super::workspace::locked;
use crate::analyze::{Replay, RowCounter};
use crate::formats::Notation;
use crate::formats::events::{Decoder, Events, Request};
use crate::formats::source::Format;
use crate::model::Model;

/// The most different changes of results that the page is sent.
const MOST_SHIFTS: usize = 10;

/// Holds the last file that was sent.
#[derive(Default)]
pub struct Samples(Mutex<Option<Sample>>);

#[derive(Clone)]
struct Sample {
    id: String,
    name: String,
    content: Arc<[u8]>,
}

#[derive(Deserialize)]
pub struct Question {
    /// The id of the file.
    events: String,
    /// The input of a flow that they arrive on.
    input: Option<String>,
    /// What divides them into segments.
    by: Option<String>,
}

impl Samples {
    /// Gives the id by which questions name the file.
    pub fn keep(&self, name: &str, content: &[u8]) -> String {
        let id = stamp((name, content));
        *locked(&self.0) =
            Some(Sample { id: id.clone(), name: name.to_owned(), content: content.into() });
        id
    }

    fn open(&self, id: &str, models: &[Model], notation: &Notation) -> Result<Events, Refusal> {
        let sample = locked(&self.0).clone().filter(|sample| sample.id == id);
        let Sample { name, content, .. } = sample.ok_or(Refusal::Forgotten)?;
        let mut wanted = Vec::from_iter(models.iter().flat_map(Model::input).map(|it| &*it.name));
        wanted.sort_unstable();
        wanted.dedup();
        let format = Format::of_path(name.as_ref());
        let request = Request { path: None, format, notation, wanted: &wanted, keep_others: false };
        Ok(Events::read(name, Box::new(Cursor::new(content)), request)?)
    }

    pub fn usage(&self, draft: &Draft<'_>, question: Question) -> Reply {
        let model = on_input(timeless(draft.bundle().0, None)?, question.input.as_deref());
        let notation = &notation_of(&model);
        let mut events = self.open(&question.events, std::slice::from_ref(&model), notation)?;
        let decoder = Decoder::new(&events.schema, model.input(), notation)?;
        let mut counter = RowCounter::new(&model).map_err(|error| error.to_string())?;
        while let Some(chunk) = events.next_chunk()? {
            decoder.decode(&chunk, |block| {
                counter.add_block(&block);
                Ok::<_, String>(())
            })?;
        }
        let mut usage = counter.finish();
        usage.tables.iter_mut().for_each(|table| table.rows.retain(|row| row.events > 0));
        reply(usage)
    }

    pub fn replay(&self, draft: &Draft<'_>, question: Question) -> Reply {
        let models = versions(draft)?.map(|model| on_input(model, question.input.as_deref()));
        let ([old, new], notations) = (&models, models.each_ref().map(notation_of));
        let events = self.open(&question.events, &models, &notations[1])?;
        let mut replay = Replay::with_causes(old, new, &old.diff(new));
        // An edit may have taken the name away, and the tally then says that it has no segments.
        _ = question.by.map(|name| replay.divide_by(&name));
        let threads = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        replay.add_file(events, &notations, threads)?;
        let mut tally = replay.finish();
        tally.shifts.truncate(MOST_SHIFTS);
        reply(tally)
    }
}

fn notation_of(model: &Model) -> Notation {
    Notation { timezone: model.timezone(), ..Notation::default() }
}
