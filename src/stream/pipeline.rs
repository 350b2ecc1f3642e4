//! Running a job on several threads, with the output kept in order.
//!
//! Each thread takes the next chunk, works on it alone, and waits for its turn to write. So there
//! is one chunk per thread in memory, and on a slow pipe a result follows its event at once.

use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use super::decide::Decider;
use super::destination::Destination;
use super::job::{Job, Pending, Takes};
use super::supply::{Interrupter, Supply};
use super::{Control, Halt, Notice, Tally, select};
use crate::draft_file::DraftFile;
use crate::formats::events::{Chunk, Events, Progress};
use crate::live::LiveMatcher;

/// How much output a thread holds before it waits to write it.
const PENDING_BYTES: usize = 2 << 20;

type Listener<'a> = dyn FnMut(Notice<'_>) + Send + 'a;

struct Shared<'a, 'w> {
    control: &'a Control,
    reading: Mutex<Reading>,
    writing: Mutex<Writing<'a, 'w>>,
    next_turn: Condvar,
    /// Whether there is an ending, for threads that hold no lock.
    is_over: AtomicBool,
    interrupter: Interrupter,
    progress: Progress,
}

struct Reading {
    supply: Supply,
    /// How many chunks have been taken.
    chunks: u64,
    /// How many events those have, if the output needs to know.
    events: Option<u64>,
    /// The rules to follow, and the last of their versions that was seen.
    live: Option<(LiveMatcher, u64)>,
}

struct Writing<'a, 'w> {
    /// The number of the chunk that may be written.
    turn: u64,
    ending: Option<Result<(), Halt>>,
    destinations: Vec<Destination<'w>>,
    tally: Tally,
    listener: &'a mut Listener<'a>,
}

/// A chunk, with what it needs from the order in which chunks arrive.
struct Task {
    chunk: Result<Option<Chunk>, String>,
    number: u64,
    /// How many events came before it, if they are counted.
    events_before: u64,
    job: Arc<Job>,
    /// Why it has not got the latest version of the rules.
    warning: Option<String>,
}

/// Goes to the end of the events, and completes each destination whose content is whole.
pub fn run<'a>(
    control: &'a Control,
    live: Option<LiveMatcher>,
    events: Events,
    destinations: Vec<Destination<'_>>,
    listener: &'a mut Listener<'a>,
) -> Result<Tally, Halt> {
    let cores = || std::thread::available_parallelism().ok();
    let threads = control.options().threads.or_else(cores).map_or(1, NonZeroUsize::get);
    let progress = events.progress();
    let (supply, interrupter) = Supply::new(events, threads > 1)?;
    let events = select::has_event_number(&control.options().select).then_some(0);
    let live = live.map(|live| (live, control.job().matcher.version()));
    let tally = Tally::default();
    let shared = Shared {
        control,
        reading: Mutex::new(Reading { supply, chunks: 0, events, live }),
        writing: Mutex::new(Writing { turn: 0, ending: None, destinations, tally, listener }),
        next_turn: Condvar::new(),
        is_over: AtomicBool::new(false),
        interrupter,
        progress,
    };
    let work = || shared.end(unless_panic(|| shared.work()));
    std::thread::scope(|scope| {
        // The run can do with fewer threads than it has asked for.
        let _ = (1..threads)
            .try_for_each(|_| std::thread::Builder::new().spawn_scoped(scope, work).map(drop));
        work();
    });
    shared.writing.into_inner().unwrap_or_else(PoisonError::into_inner).finish(&control.job())
}

/// What `work` gives. Other threads may wait for it, so even a panic must become an outcome.
pub fn unless_panic<T, E: From<String>>(work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    let internal = |_| Err("the run ended on an internal error".to_owned().into());
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(internal)
}

impl<'a, 'w> Shared<'a, 'w> {
    /// Works until the run is over. Only the thread whose turn it is ends it.
    fn work(&self) -> Result<(), Halt> {
        let mut pending = Pending::default();
        pending.parts.resize_with(self.control.targets().len(), Default::default);
        let mut decider =
            Decider::new(self.control.job().matcher.clone(), self.control.options().as_of);
        loop {
            let Task { chunk, number, mut events_before, job, warning } = self.take()?;
            let goes_on = chunk.map_err(Halt::from).and_then(|chunk| {
                let Some(chunk) = chunk else { return Ok(false) };
                job.decoder.decode(&chunk, |mut block| {
                    block.events_before = events_before;
                    events_before += block.len as u64;
                    decider.decide(&job.matcher, &block, |outcomes| {
                        job.write(&block, outcomes, &mut pending)?;
                        if pending.parts.iter().any(|part| part.size() > PENDING_BYTES) {
                            drop(self.release(number, &mut pending)?);
                        }
                        self.check_not_over()
                    })
                })?;
                Ok(true)
            });
            let mut writing = self.release(number, &mut pending)?;
            warning.iter().for_each(|warning| (writing.listener)(Notice::Warning(warning)));
            if !goes_on? {
                return Ok(());
            }
            writing.turn = number + 1;
            drop(writing);
            self.next_turn.notify_all();
        }
    }

    /// Ends the run, unless it has ended.
    fn end(&self, ending: Result<(), Halt>) {
        lock(&self.writing).ending.get_or_insert(ending);
        self.is_over.store(true, Ordering::SeqCst);
        self.next_turn.notify_all();
        self.interrupter.interrupt();
    }

    fn check_not_over(&self) -> Result<(), Halt> {
        if self.is_over.load(Ordering::SeqCst) { Err(Halt::Closed) } else { Ok(()) }
    }

    /// A chunk gets the job that serves when it arrives, so a later one never gets an older job.
    fn take(&self) -> Result<Task, Halt> {
        let Reading { supply, chunks, events, live } = &mut *lock(&self.reading);
        self.check_not_over()?;
        let (chunk, mut warning) = (supply.next(), None);
        if let Some((live, seen)) = live
            && let matcher = live.current()
            && std::mem::replace(seen, matcher.version()) != *seen
            && let Err(why) = self.control.serve(matcher)
        {
            warning = Some(format!("version {seen} of the model is passed over: {why}"));
        }
        let (job, events_before) = (self.control.job(), events.unwrap_or(0));
        if let (Some(events), Ok(Some(chunk))) = (events, &chunk) {
            *events += job.decoder.count(chunk) as u64;
        }
        *chunks += 1;
        Ok(Task { chunk, number: *chunks - 1, events_before, job, warning })
    }

    /// Waits for the turn of a chunk, and writes what is pending.
    fn release(
        &self,
        number: u64,
        pending: &mut Pending,
    ) -> Result<MutexGuard<'_, Writing<'a, 'w>>, Halt> {
        let waits = |now: &mut Writing<'_, '_>| now.turn != number && now.ending.is_none();
        let waiting = self.next_turn.wait_while(lock(&self.writing), waits);
        let mut writing = waiting.unwrap_or_else(PoisonError::into_inner);
        if writing.ending.is_some() {
            return Err(Halt::Closed);
        }
        let written = writing.write(pending);
        let (events, share) = (writing.tally.events, self.progress.share());
        (writing.listener)(Notice::Progress { events, share });
        written.map(|()| writing)
    }
}

impl Writing<'_, '_> {
    fn write(&mut self, pending: &mut Pending) -> Result<(), Halt> {
        self.tally.events += std::mem::take(&mut pending.events);
        self.tally.failed += pending.failures.len();
        if !pending.failures.is_empty() {
            (self.listener)(Notice::Failures(&std::mem::take(&mut pending.failures)));
        }
        // A closed pipe must not keep the rejects from the events that were just reported.
        let mut ending = Ok(());
        for (destination, part) in self.destinations.iter_mut().zip(&mut pending.parts) {
            match destination.write(part) {
                Err(Halt::Closed) => ending = Err(Halt::Closed),
                written => written?,
            }
        }
        ending
    }

    fn finish(self, job: &Job) -> Result<Tally, Halt> {
        let Writing { ending, destinations, mut tally, .. } = self;
        let (ending, mut drafts) = (ending.expect("a thread has ended the run"), Vec::new());
        if let Err(Halt::Error(why)) = ending {
            return Err(why.into());
        }
        tally.is_complete = ending.is_ok();
        for (destination, feed) in destinations.into_iter().zip(&job.feeds) {
            let is_result_file = destination.is_file() && feed.takes != Takes::Failed;
            match ending {
                Err(Halt::Closed) if is_result_file => {
                    return Err("a pipe was closed midway, so no file is written"
                        .to_owned()
                        .into());
                }
                Err(_) if is_result_file => continue,
                _ => tally.escaped += destination.escaped,
            }
            // Events that have failed count, even if nobody reads on.
            match destination.finish() {
                Err(Halt::Closed) => tally.is_complete = false,
                draft => drafts.extend(draft?),
            }
        }
        DraftFile::complete_all(&drafts)?;
        Ok(tally)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
