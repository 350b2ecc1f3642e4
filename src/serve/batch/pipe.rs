//! A job's two ends of a request, on which it blocks.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::io::{self, Read};

use axum::body::{Bytes, HttpBody};
use hyper::body::Incoming;
use tokio::runtime::Handle;
use tokio::sync::mpsc::Sender;
use tokio::time::{Instant, timeout_at};

use crate::serve::call::{Call, cut_off, receive};
use crate::serve::outcome::Piece;
use crate::serve::refusal::{Cause, Refusal};
use crate::serve::site::Site;

/// About how much of a reply is sent at once.
const PIECE_BYTES: usize = 128 << 10;

pub struct Pipe<'c> {
    call: &'c Call,
    intake: RefCell<Intake>,
    reply: Sender<Bytes>,
    deadline: Instant,
    /// Whether the client has not said how much it sends, and so may wait for outcomes as it goes.
    is_open_ended: bool,
    has_begun: Cell<bool>,
    /// Why reading has failed, which a reader of Arrow would not pass on.
    failure: RefCell<Option<Refusal>>,
}

struct Intake {
    /// What is still to come, if anything is.
    body: Option<Incoming>,
    arrived: VecDeque<Bytes>,
    size: u64,
}

pub fn check_size(site: &Site, size: u64) -> Result<(), Refusal> {
    match site.limits.batch_bytes {
        most if size <= most => Ok(()),
        most => Err(Cause::TooLarge
            .because(format!("the batch is larger than the limit of {most} bytes (--max-batch)"))),
    }
}

impl Intake {
    /// Waits for more of the body, or for its end.
    async fn receive(&mut self, site: &Site) -> Result<(), Refusal> {
        let Some(body) = &mut self.body else { return Ok(()) };
        match receive(body).await? {
            None => self.body = None,
            Some(bytes) => {
                self.size += bytes.len() as u64;
                // Many tiny chunks must not take more room than their bytes.
                match self.arrived.pop_back_if(|last| last.len() + bytes.len() < 1024) {
                    Some(last) => self.arrived.push_back([last, bytes].concat().into()),
                    None => self.arrived.extend(Some(bytes).filter(|bytes| !bytes.is_empty())),
                }
            }
        }
        check_size(site, self.size)
    }
}

impl<'c> Pipe<'c> {
    pub fn new(
        call: &'c Call,
        body: Incoming,
        reply: Sender<Bytes>,
        deadline: Instant,
    ) -> Pipe<'c> {
        let is_open_ended = body.size_hint().exact().is_none();
        let intake = RefCell::new(Intake { body: Some(body), arrived: VecDeque::new(), size: 0 });
        let (has_begun, failure) = Default::default();
        Pipe { call, intake, reply, deadline, is_open_ended, has_begun, failure }
    }

    /// The next bytes of the body, unless it has ended.
    pub fn next(&self) -> Result<Option<Bytes>, Refusal> {
        let intake = &mut *self.intake.borrow_mut();
        while intake.arrived.is_empty() && intake.body.is_some() {
            self.wait(intake.receive(&self.call.site))?;
        }
        Ok(intake.arrived.pop_front())
    }

    /// Sends the piece if it is large enough.
    pub fn send_if_full(&self, piece: &mut Piece) -> Result<(), Refusal> {
        if piece.reply.len().max(piece.audit.len()) < PIECE_BYTES {
            Ok(())
        } else {
            self.send(piece)
        }
    }

    /// Sends the piece if the client may wait for it before it sends more.
    pub fn send_if_awaited(&self, piece: &mut Piece) -> Result<(), Refusal> {
        if self.is_open_ended { self.send(piece) } else { Ok(()) }
    }

    /// Most clients read nothing until they have sent all, so the body is taken in while this waits.
    pub fn send(&self, piece: &mut Piece) -> Result<(), Refusal> {
        if piece.reply.is_empty() {
            return Ok(());
        }
        let intake = &mut *self.intake.borrow_mut();
        self.wait(async {
            let room = loop {
                tokio::select! {
                    biased;
                    room = self.reply.reserve() => break room.map_err(|_| cut_off())?,
                    received = intake.receive(&self.call.site), if intake.body.is_some() => received?,
                }
            };
            room.send(self.call.release(std::mem::take(piece)).await?.into());
            self.has_begun.set(true);
            Ok(())
        })
    }

    fn wait(&self, work: impl Future<Output = Result<(), Refusal>>) -> Result<(), Refusal> {
        let is_in_time = Instant::now() < self.deadline;
        let done =
            is_in_time.then(|| Handle::current().block_on(timeout_at(self.deadline, work)).ok());
        done.flatten().ok_or_else(|| self.call.site.too_slow())?
    }

    /// How the job has ended. The log gets no message, as that may quote an event.
    pub fn close(self, decided: Result<(), Refusal>) -> Result<(), Refusal> {
        let decided = decided.map_err(|refusal| self.failure.take().unwrap_or(refusal));
        if let Some(refusal) = decided.as_ref().err().filter(|_| self.has_begun.get()) {
            let (name, id, (_, kind)) =
                (&self.call.entry.name, &self.call.id, refusal.cause.status_and_name());
            self.call
                .site
                .log
                .tell(&format!("`{name}` broke off its reply to request {id:?}: {kind}"));
        }
        decided
    }
}

impl Read for &Pipe<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let failed =
            |refusal: Refusal| io::Error::other(self.failure.borrow_mut().insert(refusal).clone());
        let Some(mut bytes) = self.next().map_err(failed)? else { return Ok(0) };
        let taken = bytes.split_to(bytes.len().min(buffer.len()));
        buffer[..taken.len()].copy_from_slice(&taken);
        if !bytes.is_empty() {
            self.intake.borrow_mut().arrived.push_front(bytes);
        }
        Ok(taken.len())
    }
}
