//! Events in JSON: finding them in a chunk, and their members in them.

use hashbrown::HashMap;
use rowmatch_ir::Kind;

use super::{Chunk, TextChunk};
use crate::formats::csv::Span;
use crate::formats::json;
use crate::formats::text::quoted;

impl TextChunk {
    /// Where each JSON event is. Blank lines are not events.
    pub(super) fn json_events(&self) -> Vec<Span> {
        self.events.clone().unwrap_or_else(|| {
            let ends = memchr::memchr_iter(self.newline, &self.bytes).chain([self.bytes.len()]);
            let lines = ends.scan(0, |start, end| {
                let line =
                    Span::new(*start, end - usize::from(self.bytes[*start..end].ends_with(b"\r")));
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
    /// Whether a member that has no column would be lost from the output.
    pub closed: bool,
}

impl Members {
    pub fn new(names: &[String], inputs: Vec<usize>) -> Members {
        let columns = names.iter().cloned().zip(0..).collect();
        let is_input = (0..names.len()).map(|column| inputs.contains(&column)).collect();
        Members { names: names.to_vec(), columns, inputs, is_input, closed: false }
    }

    /// Notes in `cells` where each member of an event is in `text`.
    #[inline]
    pub fn locate(&self, text: &str, event: Span, cells: &mut [Span]) -> Result<(), String> {
        let (mut expected, mut miscased) = (0, None);
        json::members(&text[event.range()], |key, value| {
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
                None if self.closed => {
                    let advice = "name the columns with --select, or read from a file";
                    return Err(format!(
                        "the output has no column for {}, which the first events lack; {advice}",
                        quoted(key)
                    ));
                }
                None => {}
            }
            Ok(())
        })?;
        match miscased.filter(|&(input, _)| cells[input].is_empty()) {
            Some((input, key)) => Err(json::misspelt(&self.names[input], &key)),
            None => Ok(()),
        }
    }
}

/// Collects the keys of events, in the order in which they first appear, and their plain types.
#[derive(Default)]
pub struct Survey {
    /// A kind is `Nothing` until a value is seen, and `None` if no plain type fits them all.
    columns: Vec<(String, Option<Kind>)>,
    positions: HashMap<String, usize>,
}

impl Survey {
    pub fn add(&mut self, chunk: &Chunk) {
        let Chunk::Text(chunk) = chunk else { return };
        for event in chunk.json_events() {
            let Ok(event) = str::from_utf8(&chunk.bytes[event.range()]) else { continue };
            let mut position = 0;
            // An event that is not an object is reported when its turn comes.
            let _ = json::members(event, |key, value| {
                if self.columns.get(position).is_none_or(|(name, _)| name != key) {
                    position = self.position(key);
                }
                let kind = &mut self.columns[position].1;
                *kind = kind.take().and_then(|kind| widened(kind, value));
                position += 1;
                Ok(())
            });
        }
    }

    pub fn has(&self, key: &str) -> bool {
        self.positions.contains_key(key)
    }

    fn position(&mut self, key: &str) -> usize {
        *self.positions.entry_ref(key).or_insert_with(|| {
            self.columns.push((key.to_owned(), Some(Kind::Nothing)));
            self.columns.len() - 1
        })
    }

    /// The names, with the `wanted` among them, and their types.
    pub fn finish(mut self, wanted: &[&str]) -> (Vec<String>, Vec<Option<Kind>>) {
        for name in wanted {
            self.position(name);
        }
        let known =
            |(name, kind): (_, Option<_>)| (name, kind.filter(|kind| *kind != Kind::Nothing));
        self.columns.into_iter().map(known).unzip()
    }
}

/// The kind that holds values of `kind` and also this JSON value, exactly.
fn widened(kind: Kind, json: &str) -> Option<Kind> {
    let next = match json.as_bytes()[0] {
        b'n' => return Some(kind),
        b'"' => Kind::String,
        b't' | b'f' => Kind::Bool,
        b'{' | b'[' => return None,
        _ if json.parse::<i64>().is_ok() => Kind::Long,
        _ if json.contains('.') && json.len() < 25 && json.parse().is_ok_and(f64::is_normal) => {
            Kind::Double
        }
        _ if json == "0.0" => Kind::Double,
        _ => return None,
    };
    match (kind, next) {
        (Kind::Nothing, next) => Some(next),
        (Kind::Long, Kind::Double) | (Kind::Double, Kind::Long) => Some(Kind::Double),
        (kind, next) => (kind == next).then_some(kind),
    }
}
