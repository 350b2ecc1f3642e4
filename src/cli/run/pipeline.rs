//! Running a job on several threads, with the answers kept in order.
//!
//! Each thread takes the next chunk, works on it alone, and waits for its turn to write. So there
//! is one chunk per thread in memory, and on a slow pipe an answer follows its event at once.

use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::Duration;

use arc_swap::ArcSwap;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::destination::Destination;
use super::job::{Held, Job, Takes};
use super::write::Part;
use crate::cli::{Stop, tell};
use crate::draft_file::DraftFile;
use crate::formats::events::{Chunk, Events};

/// How much output a thread holds before it waits to write it.
const HELD_BYTES: usize = 2 << 20;
/// A run that is shorter than this shows no progress.
const QUIET: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub events: usize,
    pub failed: usize,
    /// How many cells have got an apostrophe, so as not to be formulas.
    pub escaped: usize,
}

struct Shared {
    /// It may be replaced by one with the same destinations.
    job: Arc<ArcSwap<Job>>,
    /// The events, and how many chunks have been taken from them.
    reading: Mutex<(Events, u64)>,
    writing: Mutex<Writing>,
    next_turn: Condvar,
    bar: ProgressBar,
}

struct Writing {
    /// The number of the chunk that may be written, or `None` once the run is over.
    turn: Option<u64>,
    destinations: Vec<Destination>,
    tally: Tally,
}

/// Runs `job` to the end of the events, and completes each destination whose content is whole.
pub fn run(
    job: Arc<ArcSwap<Job>>,
    events: Events,
    destinations: Vec<Destination>,
    threads: NonZeroUsize,
) -> Result<Tally, Stop> {
    let progress = events.progress();
    let shows_progress =
        std::io::stderr().is_terminal() && !destinations.iter().any(Destination::is_terminal);
    let shared = Arc::new(Shared {
        job,
        reading: Mutex::new((events, 0)),
        writing: Mutex::new(Writing { turn: Some(0), destinations, tally: Tally::default() }),
        next_turn: Condvar::new(),
        bar: progress_bar(progress.total),
    });
    // The threads are not joined: when one of them ends the run, another may be waiting on a pipe.
    let (sender, endings) = mpsc::channel();
    for started in 0..threads.get() {
        let (shared, sender) = (shared.clone(), sender.clone());
        let spawned = std::thread::Builder::new().spawn(move || {
            let ending = catch_unwind(AssertUnwindSafe(|| shared.work()));
            sender.send(ending.unwrap_or_else(|_| Err("the run ended on an internal error".into())))
        });
        match spawned {
            Err(error) if started == 0 => {
                return Err(format!("cannot start a thread: {error}").into());
            }
            Err(_) => break,
            Ok(_) => {}
        }
    }
    let ending = loop {
        match endings.recv_timeout(if shared.bar.is_hidden() { QUIET } else { QUIET / 5 }) {
            Ok(ending) => break ending,
            Err(_) if shows_progress => {
                shared.bar.set_draw_target(ProgressDrawTarget::stderr());
                shared.bar.set_position(progress.done());
            }
            Err(_) => {}
        }
    };
    shared.bar.finish_and_clear();
    let mut writing = lock(&shared.writing);
    writing.turn = None;
    let destinations = std::mem::take(&mut writing.destinations).into_iter();
    let mut drafts = Vec::new();
    for (destination, route) in destinations.zip(&shared.job.load().routes) {
        let is_result_file = destination.is_file() && route.takes != Takes::Failed;
        match ending {
            Err(Stop::PipeClosed) if is_result_file => {
                return Err("a pipe was closed midway, so no file is written".into());
            }
            Err(Stop::Failed) if is_result_file => {}
            Ok(()) | Err(Stop::Failed | Stop::PipeClosed) => {
                writing.tally.escaped += destination.escaped;
                match destination.finish() {
                    Err(Stop::PipeClosed) => {}
                    draft => drafts.extend(draft?),
                }
            }
            Err(_) => {}
        }
    }
    DraftFile::complete_all(&drafts)?;
    match ending {
        // Events that have failed count, even if nobody reads on.
        Ok(()) | Err(Stop::Failed | Stop::PipeClosed) => Ok(writing.tally),
        Err(stop) => Err(stop),
    }
}

impl Shared {
    /// Works until the run is over. Only the thread whose turn it is ends it.
    fn work(&self) -> Result<(), Stop> {
        let parts = self.job.load().routes.iter().map(|_| Part::default()).collect();
        let mut held = Held { parts, complaints: Vec::new(), events: 0 };
        let mut desk = self.job.load().decider.desk();
        loop {
            let (chunk, number, job) = self.take_chunk();
            let goes_on = chunk.map_err(Stop::from).and_then(|chunk| {
                let Some(chunk) = chunk else { return Ok(false) };
                job.decoder.decode(&chunk, |block| {
                    job.decider.decide(&block, &mut desk, |answers| {
                        job.write(&block, answers, &mut held)?;
                        if held.parts.iter().any(|part| part.size() > HELD_BYTES) {
                            drop(self.release(number, &mut held)?);
                        }
                        Ok::<(), Stop>(())
                    })
                })?;
                Ok(true)
            });
            let mut writing = self.release(number, &mut held)?;
            if !goes_on? {
                return Ok(());
            }
            writing.turn = Some(number + 1);
            drop(writing);
            self.next_turn.notify_all();
        }
    }

    /// A chunk gets the job that serves when it arrives, so a later one never gets an older job.
    fn take_chunk(&self) -> (Result<Option<Chunk>, String>, u64, Arc<Job>) {
        let (events, taken) = &mut *lock(&self.reading);
        *taken += 1;
        (events.next_chunk(), *taken - 1, self.job.load_full())
    }

    /// Waits for the turn of a chunk, and writes what is held.
    fn release(&self, number: u64, held: &mut Held) -> Result<MutexGuard<'_, Writing>, Stop> {
        let waiting =
            self.next_turn.wait_while(lock(&self.writing), |now| now.turn != Some(number));
        let mut writing = waiting.unwrap_or_else(PoisonError::into_inner);
        writing.tally.events += std::mem::take(&mut held.events);
        writing.tally.failed += held.complaints.len();
        if !self.bar.is_hidden() {
            self.bar.set_message(format!("{} events", writing.tally.events));
        }
        if !held.complaints.is_empty() {
            self.bar.suspend(|| tell(&std::mem::take(&mut held.complaints).join("\n")));
        }
        // A closed pipe must not keep the rejects from the events that were just reported.
        let mut ending = Ok(());
        for (destination, part) in writing.destinations.iter_mut().zip(&mut held.parts) {
            match destination.write(part) {
                Err(Stop::PipeClosed) => ending = Err(Stop::PipeClosed),
                written => written?,
            }
        }
        ending.map(|()| writing)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A bar that is hidden for now.
fn progress_bar(total: Option<u64>) -> ProgressBar {
    let template = match total {
        Some(_) => "{wide_bar} {percent:>3}%  {msg}  {eta} left",
        None => "{spinner} {msg}  {elapsed}",
    };
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    ProgressBar::with_draw_target(total, ProgressDrawTarget::hidden()).with_style(style)
}
