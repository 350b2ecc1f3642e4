//! Results go to standard output, and all else to standard error.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use serde::Serialize;

use super::Stop;
use crate::diagnostic::Report;

/// Writes a result to standard output.
pub fn print(result: impl AsRef<[u8]>) -> Result<(), Stop> {
    let mut stdout = io::stdout().lock();
    let written = stdout.write_all(result.as_ref()).and_then(|()| stdout.flush());
    written.map_err(|error| Stop::unwritable("the output", error))
}

/// Writes a report to standard output, as text or as one line of JSON, and ends by its verdict.
pub fn print_report(
    report: &(impl Display + Serialize),
    json: bool,
    is_success: bool,
) -> Result<(), Stop> {
    print_verdict(if json { json_line(report) } else { report.to_string() }, is_success)
}

pub fn json_line(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("a report is plain data") + "\n"
}

/// Writes to standard output, and ends by the verdict even if nobody reads it.
pub fn print_verdict(text: String, is_success: bool) -> Result<(), Stop> {
    match print(text) {
        Ok(()) | Err(Stop::PipeClosed) if !is_success => Err(Stop::Failed),
        printed => printed,
    }
}

/// Writes a line to standard error. If that is closed, there is nobody left to tell.
pub fn tell(message: &str) {
    let _ = io::stderr().write_all(format!("{message}\n").as_bytes());
}

pub fn show(report: &Report) {
    if !report.is_empty() {
        let coloured = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
        // A console on Windows shows colours only once it has been asked to.
        let mut stderr = anstream::AutoStream::always(io::stderr());
        let _ = stderr.write_all(format!("{}\n", report.render(coloured)).as_bytes());
    }
}

/// A count with its noun, such as `1 row` or `2 rows`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
