//! The version of the rules that serves a run, and its replacement.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use arc_swap::ArcSwap;

use super::destination::{Target, keep_apart};
use super::job::{Job, Setup};
use super::{Error, Options};
use crate::live::SwapError;
use crate::matcher::Matcher;

/// A handle on a [`Run`](super::Run), which any thread may hold.
#[derive(Clone)]
pub struct Control(Arc<Serving>);

struct Serving {
    setup: Setup,
    /// What every version writes to.
    targets: Vec<Target>,
    job: ArcSwap<Job>,
    /// Held while a version gets its number and its turn.
    replacing: Mutex<()>,
}

impl Control {
    pub(super) fn new(matcher: Arc<Matcher>, setup: Setup) -> Result<Control, String> {
        let (job, targets) = Job::new(matcher, &setup)?;
        let (job, replacing) = (ArcSwap::from_pointee(job), Mutex::new(()));
        let control = Control(Arc::new(Serving { setup, targets, job, replacing }));
        control.protect(&[]).map_err(|Error(why)| why)?;
        Ok(control)
    }

    /// Gives later events to `matcher`, and says which version that is.
    ///
    /// It must have the same input, and leave the output its header, format and files. Otherwise
    /// the old version goes on serving.
    pub fn replace(&self, matcher: Matcher) -> Result<u64, Error> {
        let _alone = self.0.replacing.lock().unwrap_or_else(PoisonError::into_inner);
        let version = self.job().matcher.version() + 1;
        self.serve(matcher.with_version(version).into()).map(|()| version).map_err(Error)
    }

    /// Fails if the run would write to one of `files`, such as [those of its
    /// model](crate::Model::files). Its own events are always protected.
    pub fn protect(&self, files: &[PathBuf]) -> Result<(), Error> {
        let events = self.0.setup.events_path.as_ref().map(Option::as_deref);
        let inputs = files.iter().map(|path| Some(path.as_path())).chain(events);
        keep_apart(inputs, self.targets()).map_err(Error)
    }

    pub(super) fn serve(&self, matcher: Arc<Matcher>) -> Result<(), String> {
        SwapError::check_input(self.job().matcher.input(), matcher.input())
            .map_err(|error| error.to_string())?;
        let (job, targets) = Job::new(matcher, &self.0.setup)?;
        if targets != self.0.targets {
            return Err("the output would get other columns or files".into());
        }
        self.0.job.store(job.into());
        Ok(())
    }

    pub(super) fn job(&self) -> Arc<Job> {
        self.0.job.load_full()
    }

    pub(super) fn targets(&self) -> &[Target] {
        &self.0.targets
    }

    pub(super) fn options(&self) -> &Options {
        &self.0.setup.options
    }
}
