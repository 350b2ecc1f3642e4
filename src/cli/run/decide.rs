//! Deciding on the events of a block.

use std::borrow::Cow;
use std::fmt::Display;
use std::ops::Range;

use chrono::{DateTime, Utc};

use crate::formats::events::Block;
use crate::{Batch, Matcher, Scratch, Value};

/// About how many matches are held at once. Events that match many rows are taken a few at a time.
const MATCHES: usize = 1 << 14;

/// What became of one event.
#[derive(Clone, Copy)]
pub struct Answer<'a> {
    /// Its position in the block.
    pub event: usize,
    /// The numbers of its rows, or where it is and why it failed.
    pub rows: Result<&'a [u32], &'a str>,
}

pub struct Decider {
    pub matcher: Matcher,
    pub as_of: Option<DateTime<Utc>>,
}

/// One thread's working memory.
pub struct Desk {
    scratch: Scratch,
    /// How many events to take next.
    step: usize,
}

impl Decider {
    pub fn desk(&self) -> Desk {
        let mut scratch = Scratch::default();
        scratch.set_as_of(self.as_of);
        Desk { scratch, step: 1 }
    }

    /// Hands the answer to every event of a block to `each`, in order.
    pub fn decide<E>(
        &self,
        block: &Block<'_>,
        desk: &mut Desk,
        mut each: impl FnMut(&[Answer<'_>]) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut start = 0;
        while start < block.len {
            let events = start..block.len.min(start + desk.step);
            let matches = self.step(block, events.clone(), &mut desk.scratch, &mut each)?;
            desk.step =
                (MATCHES * events.len() / matches.max(1)).clamp(1, (desk.step * 4).min(MATCHES));
            start = events.end;
        }
        Ok(())
    }

    /// Decides on some events, and says how many rows they matched.
    fn step<E>(
        &self,
        block: &Block<'_>,
        events: Range<usize>,
        scratch: &mut Scratch,
        each: &mut impl FnMut(&[Answer<'_>]) -> Result<(), E>,
    ) -> Result<usize, E> {
        let fit: Vec<usize> =
            events.clone().filter(|at| !block.failures.contains_key(at)).collect();
        let columns = block.columns.iter().map(|column| match fit.len() == events.len() {
            true => Cow::Borrowed(&column[events.clone()]),
            false => fit.iter().map(|&at| column[at]).collect(),
        });
        let columns: Vec<Cow<'_, [Value<'_>]>> = columns.collect();
        let batch = Batch::new(fit.len(), columns.iter().map(|column| column[..].into()).collect());
        let batch = batch.expect("the columns of a block have one length");
        let (found, mut next, mut matches) = (self.matcher.find_batch(&batch, scratch), 0, 0);
        let answers = events.map(|event| {
            let fail = |why: &dyn Display| {
                &*block.arena.alloc_str(&format!("{}: {why}", block.place(event)))
            };
            if fit.get(next) != Some(&event) {
                return Answer { event, rows: Err(fail(&block.failures[&event])) };
            }
            let rows = found.get(next).map_err(|error| fail(error));
            next += 1;
            matches += rows.map_or(0, <[u32]>::len);
            Answer { event, rows }
        });
        each(&answers.collect::<Vec<_>>()).map(|()| matches)
    }
}
