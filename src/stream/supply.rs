//! Handing out the chunks of a stream, to threads that must be able to stop waiting for them.

use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use crate::formats::events::{Chunk, Events};

type Next = Result<Option<Chunk>, String>;

pub enum Supply {
    /// Whoever wants a chunk reads it.
    Direct(Box<Events>),
    /// A thread of its own reads. Nobody waits for it to end, as a pipe may stay silent for ever.
    Relayed(Receiver<Next>),
    /// The events have ended, or cannot be read.
    Spent,
}

/// Ends the wait for a chunk.
pub struct Interrupter(Option<SyncSender<Next>>);

impl Supply {
    /// If it `is_shared`, one thread may end the run while another waits for a chunk.
    pub fn new(mut events: Events, is_shared: bool) -> Result<(Supply, Interrupter), String> {
        if !is_shared || events.progress().total.is_some() {
            return Ok((Supply::Direct(events.into()), Interrupter(None)));
        }
        let (sender, receiver) = sync_channel(1);
        let interrupter = Interrupter(Some(sender.clone()));
        let relay = move || {
            loop {
                let next = super::pipeline::unless_panic(|| events.next_chunk());
                let is_last = !matches!(next, Ok(Some(_)));
                if sender.send(next).is_err() || is_last {
                    break;
                }
            }
        };
        let started = std::thread::Builder::new().name("rowmatch events".into()).spawn(relay);
        started.map_err(|error| format!("cannot start a thread: {error}"))?;
        Ok((Supply::Relayed(receiver), interrupter))
    }

    pub fn next(&mut self) -> Next {
        let next = match self {
            Supply::Direct(events) => events.next_chunk(),
            Supply::Relayed(receiver) => receiver.recv().unwrap_or(Ok(None)),
            Supply::Spent => Ok(None),
        };
        if !matches!(next, Ok(Some(_))) {
            *self = Supply::Spent;
        }
        next
    }
}

impl Interrupter {
    /// If the channel is full, nobody is waiting.
    pub fn interrupt(&self) {
        self.0.iter().for_each(|sender| _ = sender.try_send(Ok(None)));
    }
}
