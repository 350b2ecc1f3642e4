//! The table editor: a server on the loopback address, and the page that it serves.
//!
//! The page holds the edits and their history, and sends them with each request as a draft. The
//! server turns a draft into the bytes that saving would write, and gives those to the engine, so
//! the page accepts exactly what `run` does.

mod address;
mod amend;
mod api;
mod draft;
mod event;
mod examples;
mod names;
mod outline;
mod problems;
mod questions;
mod rename;
mod replace;
mod sample;
mod server;
mod settings;
mod start;
mod table;
mod workbook;
mod workspace;

pub use server::Editor;
pub use workbook::import as import_workbook;

/// Why a request is not carried out, in words for the user.
#[derive(Debug)]
enum Refusal {
    Invalid(String),
    /// A file is no longer what the page last saw.
    Conflict(String),
    /// The page refers to something that it gave to, or got from, an earlier run.
    Forgotten,
}

impl<T: Into<String>> From<T> for Refusal {
    fn from(message: T) -> Refusal {
        Refusal::Invalid(message.into())
    }
}
