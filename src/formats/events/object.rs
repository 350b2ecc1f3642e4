//! Events in JSON: finding them in a chunk, and their members in them.

use std::borrow::Cow;
use std::ops::Range;

use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;

use super::TextChunk;
use crate::formats::csv::{self, Span};
use crate::formats::json;
use crate::formats::names::same_name;
use crate::formats::outline::Outline;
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
    /// Whether each column is not one of those, but has nearly the name of one.
    is_near: Vec<bool>,
    pub unknown: Unknown,
}

/// How the events of one chunk tend to have their members.
#[derive(Default)]
pub struct UsualMembers {
    /// With the columns that each member fills.
    outline: Outline<SmallVec<[usize; 2]>>,
    is_compact: bool,
    /// Whether the events since this was set are all [compact](super::TextRows::is_compact).
    pub are_all_compact: bool,
}

impl UsualMembers {
    /// Fills `cells`, if the event has the usual outline.
    #[inline]
    fn locate(&mut self, text: &str, event: Span, cells: &mut [Span]) -> Option<()> {
        let (json, mut is_compact) = (&text[event.range()], self.is_compact);
        self.outline.fit(json, |columns, place| {
            is_compact &= !matches!(json.as_bytes()[place.start], b'[' | b'{');
            columns.iter().for_each(|&column| cells[column] = within(event, &place));
            Some(())
        })?;
        self.are_all_compact &= is_compact;
        Some(())
    }

    /// Takes the outline of an event whose members are in `cells`.
    fn trace(&mut self, text: &str, event: Span, cells: &[Span]) {
        let mut columns = HashMap::<u32, SmallVec<_>>::new();
        cells.iter().zip(0..).for_each(|(cell, at)| columns.entry(cell.end).or_default().push(at));
        self.outline.trace(&text[event.range()], |_, place| {
            columns.remove(&within(event, &place).end).unwrap_or_default()
        });
    }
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
        json::write_key(&mut self.text, false, key);
        write_on_one_line(&mut self.text, value);
    }
}

impl Members {
    pub fn new(names: &[String], inputs: Vec<usize>) -> Members {
        let columns = names.iter().cloned().zip(0..).collect();
        let is_near = |at| {
            !inputs.contains(&at)
                && inputs.iter().any(|&input| same_name(&names[input], &names[at]))
        };
        let is_near = (0..names.len()).map(is_near).collect();
        Members { names: names.to_vec(), columns, inputs, is_near, unknown: Unknown::Ignored }
    }

    /// Notes in `cells` where each member of an event is in `text`.
    #[inline]
    pub fn locate(
        &self,
        text: &str,
        event: Span,
        cells: &mut [Span],
        kept: &mut UnknownMembers,
        usual: &mut UsualMembers,
    ) -> Result<(), String> {
        let located = match usual.locate(text, event, cells) {
            Some(()) => Ok(()),
            None => self.locate_unusual(text, event, cells, kept, usual),
        };
        if let Unknown::Kept { .. } = self.unknown {
            kept.ends.push(kept.text.len());
        }
        located
    }

    /// Goes by the keys of an event, and now and then takes its outline for the usual one.
    fn locate_unusual(
        &self,
        text: &str,
        event: Span,
        cells: &mut [Span],
        kept: &mut UnknownMembers,
        usual: &mut UsualMembers,
    ) -> Result<(), String> {
        let kept_before = kept.text.len();
        cells.fill(Span::default());
        let located = self.locate_by_key(text, event, cells, kept);
        let is_traced = located.is_ok() && kept.text.len() == kept_before && usual.outline.is_due();
        if is_traced {
            usual.trace(text, event, cells);
            usual.is_compact = self.is_compact(text, event, cells);
        }
        usual.are_all_compact &= is_traced && usual.is_compact;
        located
    }

    /// Whether an event is spelt as the output would spell its columns, and has no list or object.
    fn is_compact(&self, text: &str, event: Span, cells: &[Span]) -> bool {
        let mut written = vec![b'{'];
        for (at, (name, cell)) in self.names.iter().zip(cells).enumerate() {
            json::write_key(&mut written, at == 0, name);
            written.extend(text[cell.range()].trim_start_matches(['[', '{']).as_bytes());
        }
        text[event.range()].as_bytes().strip_suffix(b"}") == Some(&written)
    }

    fn locate_by_key(
        &self,
        text: &str,
        event: Span,
        cells: &mut [Span],
        kept: &mut UnknownMembers,
    ) -> Result<(), String> {
        let (mut expected, mut has_near) = (0, false);
        json::members(&text[event.range()], |key, value| {
            // Events nearly always have their members in one order.
            let column = match self.names.get(expected) {
                Some(name) if name == key => Some(expected),
                _ => self.columns.get(key).copied(),
            };
            has_near |=
                column.map_or_else(|| self.near(key).next().is_some(), |at| self.is_near[at]);
            match column {
                Some(column) if !cells[column].is_empty() => return Err(json::repeated(key)),
                Some(column) => {
                    (cells[column], expected) = (span_of(value, text), column + 1);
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
        })?;
        if has_near { self.locate_near(text, event, cells) } else { Ok(()) }
    }

    /// Gives each input that has no member of its own the one that nearly has its name, as an
    /// [`EventBuilder`](crate::EventBuilder) does.
    fn locate_near(&self, text: &str, event: Span, cells: &mut [Span]) -> Result<(), String> {
        let absent: SmallVec<[usize; 16]> =
            self.inputs.iter().copied().filter(|&input| cells[input].is_empty()).collect();
        json::members(&text[event.range()], |key, value| {
            let is_exact = || self.inputs.iter().any(|&input| self.names[input] == key);
            if !self.near(key).any(|input| absent.contains(&input)) || is_exact() {
                return Ok(());
            }
            let mut meant = self.near(key);
            match (meant.next(), meant.next()) {
                (Some(a), Some(b)) => Err(json::ambiguous(key, &self.names[a], &self.names[b])),
                (Some(at), _) if !cells[at].is_empty() => Err(json::repeated(&self.names[at])),
                (at, _) => {
                    at.into_iter().for_each(|at| cells[at] = span_of(value, text));
                    Ok(())
                }
            }
        })
    }

    /// The inputs that have the name `key`, or nearly.
    #[inline]
    fn near(&self, key: &str) -> impl Iterator<Item = usize> {
        self.inputs.iter().copied().filter(move |&input| same_name(&self.names[input], key))
    }
}

/// Where a place in an event is in the whole text.
#[inline]
fn within(event: Span, place: &Range<usize>) -> Span {
    Span::new(event.start as usize + place.start, event.start as usize + place.end)
}

/// Where `part` is in `text`.
#[inline]
fn span_of(part: &str, text: &str) -> Span {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    Span::new(start, start + part.len())
}

/// Appends a JSON value that may have been laid out over several lines.
#[inline]
pub fn write_on_one_line(out: &mut Vec<u8>, json: &str) {
    match json.starts_with(['[', '{']) {
        true => out.extend(json.bytes().filter(|byte| !b"\r\n".contains(byte))),
        false => out.extend(json.as_bytes()),
    }
}
