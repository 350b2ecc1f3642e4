//! Answering requests.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use rowmatch::{Arena, Decision, EventError, Scratch};
use serde_json::json;

use crate::format::{Reader, Writer, status, tag};
use crate::{Loaded, event};

const MATCH: u8 = 0;
const DECIDE: u8 = 1;
const BATCH: u8 = 2;
const WHY: u8 = 3;
const CONSTANTS: u8 = 4;
const DESCRIBE: u8 = 5;
const FILES: u8 = 6;

/// A host may call from deep in a small stack, where an overflow would end its process. With less
/// than this left, work moves to a stack of its own.
const STACK_FOR_AN_EVENT: usize = 96 << 10;
const OWN_STACK: usize = 8 << 20;

/// One thread's working memory. The host's code never runs while it is borrowed.
#[derive(Default)]
struct Memory {
    scratch: Scratch,
    arena: Arena,
    reply: Writer,
}

thread_local! {
    static MEMORY: RefCell<Memory> = RefCell::default();
}

/// Runs long work with a whole stack, and gives the message of a panic as an error.
pub fn guarded<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    with_stack(OWN_STACK / 2, work)
}

#[inline(always)]
fn with_stack<T>(needed: usize, work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(|| stacker::maybe_grow(needed, OWN_STACK, work))).map_err(
        |panic| {
            let message = panic.downcast_ref::<String>().map(String::as_str);
            let message = message.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default();
            format!("a fault in rowmatch: {message}")
        },
    )
}

impl Loaded {
    /// Answers the request at the start of `buffer`. The reply takes its place, after its length as
    /// a count, unless it does not fit and is returned.
    #[inline]
    pub fn serve_in_place(&self, buffer: &mut [u8]) -> Option<Vec<u8>> {
        MEMORY.with_borrow_mut(|memory| {
            self.answer(buffer, memory);
            let reply = &mut memory.reply.0;
            let Some(room) = buffer.get_mut(..4 + reply.len()) else {
                return Some(std::mem::take(reply));
            };
            room[..4].copy_from_slice(&(reply.len() as u32).to_le_bytes());
            room[4..].copy_from_slice(reply);
            None
        })
    }

    /// The reply to `request`, whose first byte says what it asks for. A reply starts with a
    /// [`status`].
    ///
    /// | Request | Goes on with | Gets |
    /// |---|---|---|
    /// | `MATCH` | `as_of` or null, and an event | Its results |
    /// | `DECIDE` | The same | Its results, and where they come from |
    /// | `BATCH` | `as_of` or null, and a count of blobs with an event each | Each one's status and results |
    /// | `WHY` | `as_of` or null, the event's keys, and the event | An explanation |
    /// | `CONSTANTS` | The number of a row | The values that its results leave out |
    /// | `DESCRIBE` | | The model's types and names |
    /// | `FILES` | | Its text and its tables |
    pub fn serve(&self, request: &[u8]) -> Vec<u8> {
        MEMORY.with_borrow_mut(|memory| {
            self.answer(request, memory);
            std::mem::take(&mut memory.reply.0)
        })
    }

    fn answer(&self, request: &[u8], memory: &mut Memory) {
        let mut from = Reader(request);
        memory.reply.0.clear();
        let answered = match from.byte() {
            asked @ (MATCH | DECIDE) => with_stack(STACK_FOR_AN_EVENT, || {
                memory.scratch.set_as_of(from.optional_instant().or(self.as_of));
                self.decide(from, asked == DECIDE, memory);
            }),
            WHY => guarded(|| self.why(from, &mut memory.reply)),
            asked => with_stack(STACK_FOR_AN_EVENT, || self.answer_other(asked, from, memory)),
        };
        if let Err(why) = answered {
            *memory = Memory::default();
            memory.reply.byte(status::PANICKED).blob(why);
        }
    }

    fn answer_other(&self, asked: u8, mut from: Reader<'_>, memory: &mut Memory) {
        let out = memory.reply.byte(status::OK);
        match asked {
            BATCH => {
                memory.scratch.set_as_of(from.optional_instant().or(self.as_of));
                (0..from.count()).for_each(|_| self.decide(Reader(from.blob()), false, memory));
            }
            CONSTANTS => self.results.constants(&self.matcher, from.count(), out),
            DESCRIBE => _ = out.data(&self.describe()),
            FILES => self.write_files(out),
            _ => unreachable!("there is no request {asked}"),
        }
    }

    #[inline(always)]
    fn decide(&self, from: Reader<'_>, with_origins: bool, memory: &mut Memory) {
        let Memory { scratch, arena, reply } = memory;
        match self.decision(from, arena.cleared(), scratch) {
            Ok(decision) => {
                self.results.results(decision, reply);
                if with_origins {
                    self.results.origins(decision, reply);
                }
            }
            Err(error) => _ = reply.failure(&error),
        }
    }

    #[inline(always)]
    fn decision<'a>(
        &'a self,
        mut from: Reader<'a>,
        arena: &'a Arena,
        scratch: &'a mut Scratch,
    ) -> Result<Decision<'a>, EventError> {
        if from.skip(tag::JSON) {
            return self.matcher.decide_json(from.text(), scratch);
        }
        let values = self.matcher.event_builder().build(arena, |it| event::value(&mut from, it))?;
        self.matcher.decide(values, scratch)
    }

    fn why(&self, mut from: Reader<'_>, out: &mut Writer) {
        let (as_of, keys) = (from.optional_instant().or(self.as_of), from.texts());
        let why = if from.skip(tag::JSON) {
            self.model.why_json(from.text(), as_of)
        } else {
            let (arena, builder) = (Arena::default(), self.matcher.event_builder());
            let values = builder.build(&arena, |it| event::value(&mut Reader(from.0), it));
            self.model.why_read(values, &keys, as_of)
        };
        out.byte(status::OK).data(&json!({
            "outcome": why.outcome,
            "summary": why.summary,
            "reasons": why.reasons,
            "error": why.error,
            "ids": why.ids,
            "text": why.to_string(),
            "fullText": format!("{why:#}"),
            "json": serde_json::to_string(&why).expect("an explanation is plain data"),
        }));
    }
}
