//! Events in JSON: finding them in a chunk, and their members in them.

use std::borrow::Cow;

use hashbrown::{HashMap, HashSet};

use super::TextChunk;
use crate::formats::csv::{self, Span};
use crate::formats::json;
use crate::formats::text::quoted;

impl TextChunk {
    /// Where each JSON event is. Blank lines are not events.
    pub(super) fn json_events(&self) -> Vec<Span> {
        self.events.clone().unwrap_or_else(|| {
            let ends = memchr::memchr_iter(self.newline, &self.bytes).chain([self.bytes.len()]);
            let lines = ends.scan(0, |start, end| {
                let length = csv::without_returns(&self.bytes[*start..end]).len();
                let line = Span::new(*start, *start + length);
                *start = end + 1;
                Some(line)
            });
            lines.filter(|line| !self.bytes[line.range()].trim_ascii_start().is_empty()).collect()
        })
    }
}

/// Sorts the members of objects into columns.
pub struct Members {
    names: Vec<String>,
    columns: HashMap<String, usize>,
    /// The columns that the rules take.
    inputs: Vec<usize>,
    is_input: Vec<bool>,
    pub unknown: Unknown,
}

/// What becomes of a member that has no column.
pub enum Unknown {
    Ignored,
    /// It would be lost from the output, so its event fails.
    Refused,
    /// It is kept, with `prefix` before a name that is `taken`.
    Kept {
        taken: HashSet<String>,
        prefix: &'static str,
    },
}

/// The members that have been kept of some events, as JSON.
#[derive(Default)]
pub struct UnknownMembers {
    text: Vec<u8>,
    /// Where those of each event end.
    ends: Vec<usize>,
}

impl UnknownMembers {
    #[inline]
    pub fn of(&self, event: usize) -> &[u8] {
        let start = event.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[start..self.ends[event]]
    }

    pub fn clear(&mut self) {
        self.text.clear();
        self.ends.clear();
    }

    fn push(&mut self, key: &str, value: &str) {
        self.text.push(b',');
        json::write_string(&mut self.text, key);
        self.text.push(b':');
        write_on_one_line(&mut self.text, value);
    }
}

impl Members {
    pub fn new(names: &[String], inputs: Vec<usize>) -> Members {
        let columns = names.iter().cloned().zip(0..).collect();
        let is_input = (0..names.len()).map(|column| inputs.contains(&column)).collect();
        Members { names: names.to_vec(), columns, inputs, is_input, unknown: Unknown::Ignored }
    }

    /// Notes in `cells` where each member of an event is in `text`.
    #[inline]
    pub fn locate(
        &self,
        text: &str,
        event: Span,
        cells: &mut [Span],
        kept: &mut UnknownMembers,
    ) -> Result<(), String> {
        let (mut expected, mut miscased) = (0, None);
        let scanned = json::members(&text[event.range()], |key, value| {
            // Events nearly always have their members in one order.
            let column = match self.names.get(expected) {
                Some(name) if name == key => Some(expected),
                _ => self.columns.get(key).copied(),
            };
            if column.is_none_or(|column| !self.is_input[column])
                && let Some(&input) =
                    self.inputs.iter().find(|&&at| self.names[at].eq_ignore_ascii_case(key))
            {
                miscased = Some((input, key.to_owned()));
            }
            match column {
                Some(column) if !cells[column].is_empty() => return Err(json::repeated(key)),
                Some(column) => {
                    let start = value.as_ptr().addr() - text.as_ptr().addr();
                    (cells[column], expected) = (Span::new(start, start + value.len()), column + 1);
                }
                None => match &self.unknown {
                    Unknown::Ignored => {}
                    Unknown::Refused => {
                        let advice = "name the columns with --select, or read from a file";
                        return Err(format!(
                            "the output has no column for {}, which the first events lack; {advice}",
                            quoted(key)
                        ));
                    }
                    Unknown::Kept { taken, prefix } => {
                        // A taken name that has the prefix already gets another, so no two become one.
                        let is_taken =
                            taken.contains(key) || taken.contains(key.trim_start_matches(prefix));
                        let mut name = Cow::Borrowed(key);
                        while is_taken && (name == key || taken.contains(&*name)) {
                            name.to_mut().insert_str(0, prefix);
                        }
                        kept.push(&name, value);
                    }
                },
            }
            Ok(())
        });
        if let Unknown::Kept { .. } = self.unknown {
            kept.ends.push(kept.text.len());
        }
        scanned?;
        match miscased.filter(|&(input, _)| cells[input].is_empty()) {
            Some((input, key)) => Err(json::misspelt(&self.names[input], &key)),
            None => Ok(()),
        }
    }
}

/// Appends a JSON value that may have been laid out over several lines.
#[inline]
pub fn write_on_one_line(out: &mut Vec<u8>, json: &str) {
    match json.starts_with(['[', '{']) {
        true => out.extend(json.bytes().filter(|byte| !b"\r\n".contains(byte))),
        false => out.extend(json.as_bytes()),
    }
}
