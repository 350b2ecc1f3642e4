//! Loading a model again when its files change.

use std::cell::Cell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::{fs, io};

use rowmatch_ir::{Moment, Value};

use super::changes::{Changes, Stamp};
use super::notices::{Inbox, Notices};
use super::{LiveMatcher, SwapError};
use crate::model::{Bundle, ModelError};

/// Keeps the files of a model watched, until it is dropped.
#[must_use = "dropping it ends the watching"]
pub struct Watch {
    inbox: Inbox,
    process: u32,
}

impl Drop for Watch {
    fn drop(&mut self) {
        // A forked child has no watching thread, but may have its lock, held for ever.
        if self.process == std::process::id() {
            self.inbox.stop();
        }
    }
}

impl LiveMatcher {
    /// Replaces the rules whenever their files change, on a thread of its own. `bundle` is the one
    /// that was [opened](Bundle::open) and loaded to make the current version.
    ///
    /// `report` gets the number of each new version, or why the old one goes on serving. Files
    /// that are still being written are waited for, and so is the time at which a table takes effect.
    pub fn watch(
        &self,
        bundle: Bundle,
        mut report: impl FnMut(Result<u64, SwapError>) + Send + 'static,
    ) -> io::Result<Watch> {
        let live = self.clone();
        let install = move |matcher: Result<_, SwapError>| {
            let outcome = matcher.and_then(|matcher| live.replace(matcher));
            let serves = outcome.is_ok();
            report(outcome);
            serves
        };
        bundle.watch(|bundle| Ok(bundle.load()?.compile()?), install)
    }
}

impl Bundle {
    /// What [`LiveMatcher::watch`] does, for a program that keeps more than a matcher. `prepare`
    /// loads each new state of the files. `install` gets the outcome, and says whether that serves.
    pub fn watch<T, E: From<ModelError>>(
        self,
        prepare: impl FnMut(&mut Bundle) -> Result<T, E> + Send + 'static,
        install: impl FnMut(Result<T, E>) -> bool + Send + 'static,
    ) -> io::Result<Watch> {
        WatchGroup::new()?.watch(self, prepare, install)
    }
}

/// Watches any number of models with one subscription to the system's notices. Linux allows a user
/// only 128 of those.
pub struct WatchGroup(Notices);

impl WatchGroup {
    /// A group that watches nothing yet.
    pub fn new() -> io::Result<WatchGroup> {
        Notices::new().map(WatchGroup)
    }

    /// [`Bundle::watch`], as a member of this group.
    pub fn watch<T, E: From<ModelError>>(
        &self,
        bundle: Bundle,
        prepare: impl FnMut(&mut Bundle) -> Result<T, E> + Send + 'static,
        install: impl FnMut(Result<T, E>) -> bool + Send + 'static,
    ) -> io::Result<Watch> {
        let (watcher, watch) = Watcher::new(bundle, self)?;
        let thread = std::thread::Builder::new().name("rowmatch watch".into());
        thread.spawn(|| watcher.run(prepare, install))?;
        Ok(watch)
    }
}

/// The files of the model that serves.
pub struct Watcher {
    serving: Bundle,
    stamps: HashMap<PathBuf, Stamp>,
    changes: Changes,
    /// Dropped once the files have been looked at for the first time.
    backlog: Option<mpsc::Sender<()>>,
}

impl Watcher {
    pub fn new(serving: Bundle, group: &WatchGroup) -> io::Result<(Watcher, Watch)> {
        let changes = Changes::new(paths(&serving), group.0.clone())?;
        let watch = Watch { inbox: changes.inbox.clone(), process: std::process::id() };
        Ok((Watcher { stamps: stamps(&serving), serving, changes, backlog: None }, watch))
    }

    /// If the files have changed already, what to wait on until [`run`](Self::run) has a verdict.
    #[cfg(feature = "cli")]
    pub fn backlog(&mut self) -> Option<mpsc::Receiver<()>> {
        let (sender, receiver) = (!self.is_unchanged()).then(mpsc::channel)?;
        self.backlog = Some(sender);
        Some(receiver)
    }

    /// Until its [`Watch`] is dropped, has `prepare` load each new state of the files. Unless they
    /// changed meanwhile, `install` gets the outcome, and says whether that now serves.
    pub fn run<T, E: From<ModelError>>(
        mut self,
        mut prepare: impl FnMut(&mut Bundle) -> Result<T, E>,
        mut install: impl FnMut(Result<T, E>) -> bool,
    ) {
        let backlog = Cell::new(self.backlog.take());
        // Files that are put back after a refusal load again, so that `install` hears that all is well.
        let is_refused = Cell::new(false);
        let mut install = |outcome| {
            let _ends_after_this = backlog.take();
            is_refused.set(!install(outcome));
            !is_refused.get()
        };
        let held_open = "it has changed, but is not read until its writer closes it";
        while let Some(()) =
            self.changes.next(|path| _ = install(Err(problem(path, held_open).into())))
        {
            if !is_refused.get() && self.is_unchanged() {
                backlog.take();
                self.changes.were_stable(paths(&self.serving));
                self.stamps = stamps(&self.serving);
                continue;
            }
            let mut bundle = self.serving.clone();
            let outcome = bundle.reopen().map_err(E::from).and_then(|()| prepare(&mut bundle));
            let outcome = outcome.and_then(|it| Ok(self.check_whole(&bundle).map(|()| it)?));
            if !self.changes.were_stable(paths(&bundle)) {
                continue;
            }
            if let Some(start) = bundle.starts.and_then(Moment::to_utc).filter(|_| outcome.is_ok())
            {
                let why = format!("it waits until it is effective, at {}", Value::from(start));
                install(Err(problem(bundle.path(), &why).into()));
                if !self.changes.stay_stable_until(start.into()) {
                    continue;
                }
            }
            if install(outcome) {
                (self.stamps, self.serving) = (stamps(&bundle), bundle);
            }
        }
    }

    fn is_unchanged(&self) -> bool {
        let mut files = self.serving.files_on_disk();
        files.all(|(path, content)| fs::read(path).ok().as_deref() == content)
    }

    /// Refuses a table of text whose writer seems to have given up, although what it left loads.
    fn check_whole(&self, bundle: &Bundle) -> Result<(), ModelError> {
        let before: HashMap<_, _> = self.serving.files_on_disk().collect();
        let has_rows = |text: &[u8]| text.trim_ascii().contains(&b'\n');
        for (path, new) in bundle.files_on_disk().filter(|(path, _)| path != bundle.path()) {
            let Some((old, new)) = before.get(&path).copied().flatten().zip(new) else { continue };
            let stamps = Stamp::of(&path).zip(self.stamps.get(&path));
            let is_overwritten = stamps.is_some_and(|(new, old)| new.is_same_file(old));
            let sign = match is_overwritten && !old.contains(&0) {
                true if old.ends_with(b"\n") && !new.ends_with(b"\n") => {
                    "its last row has no line break"
                }
                true if has_rows(old) && !has_rows(new) => "it has no rows",
                _ => continue,
            };
            let advice = "if that is meant, move a whole file into its place";
            return Err(problem(&path, &format!("the table looks cut short, as {sign}; {advice}")));
        }
        Ok(())
    }
}

fn problem(path: &Path, why: &str) -> ModelError {
    let mut report = ModelError::default();
    report.error(&path.display().to_string(), why);
    report
}

fn paths(bundle: &Bundle) -> Vec<PathBuf> {
    bundle.files_on_disk().map(|(path, _)| path).collect()
}

fn stamps(bundle: &Bundle) -> HashMap<PathBuf, Stamp> {
    paths(bundle).into_iter().filter_map(|path| Some((path.clone(), Stamp::of(&path)?))).collect()
}
