//! A file of events, for the commands that take one beside their model.

use std::path::Path;

use super::Stop;
use super::options::Reading;
use crate::formats::events::{Block, Decoder, Events, Request};
use crate::model::Model;

/// Hands `each` the events at `path`, a block at a time. The path `-` is standard input.
pub fn read(
    model: &Model,
    path: &Path,
    reading: &Reading,
    mut each: impl FnMut(Block<'_>) -> Result<(), Stop>,
) -> Result<(), Stop> {
    let notation = &reading.notation(model.timezone())?;
    let mut events = Events::open(Request {
        path: (path != Path::new("-")).then_some(path),
        format: reading.from,
        notation,
        wanted: &Vec::from_iter(model.input().iter().map(|field| &*field.name)),
        keep_others: false,
    })?;
    let decoder = Decoder::new(&events.schema, model.input(), notation)?;
    while let Some(chunk) = events.next_chunk()? {
        decoder.decode(&chunk, &mut each)?;
    }
    Ok(())
}
