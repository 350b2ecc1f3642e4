//! Table files as the editor holds them: as they were opened, and with a page's edits.

mod edited;
mod encoding;
mod lines;
mod source;
#[cfg(test)]
mod tests;

pub use edited::{Edited, Edits, Misfit};
pub use source::{Source, to_csv};
