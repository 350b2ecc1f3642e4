//! What a run says on standard error while it works.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::cli::tell;
use crate::stream::Notice;

/// A run that is shorter than this shows no progress.
const QUIET: Duration = Duration::from_millis(500);
/// The length of the bar when all is done.
const STEPS: u64 = 10_000;

pub struct Commentary {
    /// When the run began, if it is to show its progress.
    start: Option<Instant>,
    bar: Option<ProgressBar>,
}

impl Commentary {
    pub fn new(shows_progress: bool) -> Commentary {
        Commentary { start: shows_progress.then(Instant::now), bar: None }
    }

    pub fn hear(&mut self, notice: Notice<'_>) {
        match notice {
            Notice::Warning(warning) => self.tell(&format!("warning: {warning}")),
            Notice::Failures(failures) => {
                self.tell(&format!("error: {}", failures.join("\nerror: ")))
            }
            Notice::Progress { events, share } => {
                if self.start.is_some_and(|start| start.elapsed() > QUIET) {
                    let bar = self.bar.get_or_insert_with(|| bar(share.is_some()));
                    bar.set_message(format!("{events} events"));
                    bar.set_position((share.unwrap_or(0.0) * STEPS as f64) as u64);
                }
            }
        }
    }

    fn tell(&self, message: &str) {
        match &self.bar {
            Some(bar) => bar.suspend(|| tell(message)),
            None => tell(message),
        }
    }
}

impl Drop for Commentary {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}

fn bar(has_end: bool) -> ProgressBar {
    let template = match has_end {
        true => "{wide_bar} {percent:>3}%  {msg}  {eta} left",
        false => "{spinner} {msg}  {elapsed}",
    };
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    let bar = ProgressBar::new(STEPS).with_style(style).with_elapsed(QUIET);
    bar.enable_steady_tick(QUIET / 5);
    bar
}
