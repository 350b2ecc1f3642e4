//! The system's notices of what happens in some folders, which any number of threads wait for.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use notify::{Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use super::writers::Writers;

/// One subscription with the system. Clones share it.
#[derive(Clone)]
pub struct Notices {
    subscription: Arc<Mutex<Subscription>>,
    board: Arc<Board>,
}

struct Subscription {
    system: RecommendedWatcher,
    /// How many want each folder.
    folders: HashMap<PathBuf, usize>,
}

#[derive(Default)]
struct Board {
    news: Mutex<News>,
    posted: Condvar,
}

#[derive(Default)]
pub struct News {
    pub writers: Writers,
    /// How many notices of a change have come.
    count: u64,
    is_awaited: bool,
}

/// One thread's way to wait for notices, which a clone can end.
#[derive(Clone)]
pub struct Inbox {
    board: Arc<Board>,
    is_stopped: Arc<AtomicBool>,
    /// The count of the notices when it last woke.
    heard: u64,
}

impl Notices {
    pub fn new() -> io::Result<Notices> {
        let board = Arc::new(Board::default());
        let posted_on = board.clone();
        let post = move |event: notify::Result<Event>| {
            event.into_iter().for_each(|event| posted_on.post(&event));
        };
        let config = Config::default().with_event_kinds(EventKindMask::ALL);
        let system = RecommendedWatcher::new(post, config).map_err(io::Error::other)?;
        let subscription = Mutex::new(Subscription { system, folders: HashMap::new() }).into();
        Ok(Notices { subscription, board })
    }

    pub fn inbox(&self) -> Inbox {
        Inbox { board: self.board.clone(), is_stopped: Arc::default(), heard: 0 }
    }

    /// Asks for notices of the `new` folders, in place of the `old` ones.
    pub fn subscribe(&self, old: &HashSet<PathBuf>, new: &HashSet<PathBuf>) -> io::Result<()> {
        let mut subscription = self.subscription.lock().unwrap_or_else(PoisonError::into_inner);
        let Subscription { system, folders } = &mut *subscription;
        new.iter().for_each(|folder| *folders.entry(folder.clone()).or_default() += 1);
        for folder in old {
            if let Some(count) = folders.remove(folder).filter(|&count| count > 1) {
                folders.insert(folder.clone(), count - 1);
            } else {
                let _ = system.unwatch(folder);
                self.board.news().writers.forget(folder);
            }
        }
        let watch = |folder: &PathBuf| system.watch(folder, RecursiveMode::NonRecursive);
        new.iter().try_for_each(watch).map_err(io::Error::other)
    }
}

impl Board {
    fn news(&self) -> MutexGuard<'_, News> {
        self.news.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn post(&self, event: &Event) {
        let mut news = self.news();
        news.writers.note(event);
        if !matches!(event.kind, EventKind::Access(_)) || Writers::is_end_of_writing(event) {
            news.count += 1;
            if std::mem::take(&mut news.is_awaited) {
                self.posted.notify_all();
            }
        }
    }
}

impl Inbox {
    /// Ends the waiting for good.
    pub fn stop(&self) {
        let _nobody_checks_meanwhile = self.news();
        self.is_stopped.store(true, Ordering::Relaxed);
        self.board.posted.notify_all();
    }

    pub fn news(&self) -> MutexGuard<'_, News> {
        self.board.news()
    }

    /// Waits for `time`. Gives `None` once the waiting is stopped.
    pub fn sleep(&mut self, time: Duration) -> Option<()> {
        self.wait(time, false)
    }

    /// The same, but a notice ends it sooner.
    pub fn await_notice(&mut self, time: Duration) -> Option<()> {
        self.wait(time, true)
    }

    fn wait(&mut self, time: Duration, listens: bool) -> Option<()> {
        let goes_on = || !self.is_stopped.load(Ordering::Relaxed);
        let waits = |news: &mut News| {
            news.is_awaited |= listens;
            goes_on() && !(listens && news.count != self.heard)
        };
        let waited = self.board.posted.wait_timeout_while(self.board.news(), time, waits);
        self.heard = waited.unwrap_or_else(PoisonError::into_inner).0.count;
        goes_on().then_some(())
    }
}
