//! `--watch`: a new job for each new version of the model, writing to the same outputs.

use std::cell::Cell;

use arc_swap::ArcSwap;

use super::Arguments;
use super::job::Job;
use super::output::Outlet;
use crate::cli::{Stop, load_bundle, show, tell};
use crate::live::Watcher;
use crate::{Bundle, SwapError};

/// Keeps `job` in step with the files of the model, until the watcher is stopped.
pub fn follow(watcher: Watcher, arguments: &Arguments, job: &ArcSwap<Job>, outlets: &[Outlet]) {
    let version = Cell::new(1);
    let prepare = |bundle: &mut Bundle| {
        let (loaded, old) = (load_bundle(bundle, &arguments.clock)?, job.load_full());
        SwapError::check_input(&old.decoder.input, arguments.input(&loaded)?)
            .map_err(|error| error.to_string())?;
        match arguments.job(&loaded, &old.decoder.schema, version.get() + 1)? {
            (job, needed) if needed == outlets => Ok(job),
            _ => Err(Stop::from("the output would get other columns or files")),
        }
    };
    watcher.run(prepare, |outcome| {
        match outcome {
            Ok(next) => {
                job.store(next.into());
                version.set(version.get() + 1);
                tell(&format!("version {} of the model now serves", version.get()));
                return true;
            }
            Err(Stop::Problems(report)) => show(&report),
            Err(Stop::Invalid(why)) => tell(&format!("error: {why}")),
            Err(Stop::Failed | Stop::PipeClosed) => {}
        }
        tell(&format!("version {} still serves", version.get()));
        false
    });
}
