//! The columns of JSON events, and the types that hold their values exactly.

use hashbrown::HashMap;
use rowmatch_ir::Kind;

use super::{Chunk, Events, Request, Syntax};
use crate::formats::json;
use crate::formats::limits::MAX_EVENT_COLUMNS;
use crate::formats::outline::Outline;

/// What a survey is to find.
pub enum Sought<'a> {
    /// The columns of these names, for which the start of a file may do.
    Some(Vec<&'a str>),
    Names,
    /// The names of all columns, and their types.
    Types,
}

impl Events {
    /// Finds the columns of JSON, which has no header: in all of a file, or the start of a pipe.
    pub fn survey(&mut self, request: Request<'_>, sought: Sought<'_>) -> Result<(), String> {
        let Syntax::Json = self.schema.syntax else { return Ok(()) };
        let mut survey =
            Survey { seeks_types: matches!(sought, Sought::Types), ..Survey::default() };
        let origin = self.schema.origin.clone();
        let too_wide = || {
            format!(
                "{origin} has more than the limit of {MAX_EVENT_COLUMNS} different keys, \
                 too many for columns; --emit rows and --emit events need none"
            )
        };
        self.sample(1)?.try_for_each(|chunk| survey.add(chunk)).ok_or_else(too_wide)?;
        let is_enough = matches!(sought, Sought::Some(names) if names.iter().all(|name| survey.positions.contains_key(*name)));
        let is_whole = self.progress.total.is_some() && !is_enough;
        if is_whole {
            let mut again = Events::open(request)?;
            #[cfg(feature = "cli")]
            again.audited.clone_from(&self.audited);
            while let Some(chunk) = again.next_chunk()? {
                survey.add(&chunk).ok_or_else(too_wide)?;
            }
        }
        let is_typed = survey.seeks_types;
        (self.schema.names, self.schema.stored) = survey.finish(request.wanted);
        if !(is_whole && is_typed) {
            self.schema.stored.fill(None);
        }
        Ok(())
    }
}

/// The keys of events, in the order in which they first appear.
#[derive(Default)]
struct Survey {
    columns: Vec<(String, Seen)>,
    positions: HashMap<String, usize>,
    seeks_types: bool,
    /// That of an earlier event, with the position of each member's column.
    outline: Outline<usize>,
}

/// What all the values of a key are, apart from nulls.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Seen {
    Nothing,
    Bools,
    Strings,
    /// Whole numbers that both a long and a double hold.
    Integers,
    Longs,
    Doubles,
    Anything,
}

impl Survey {
    /// Gives `None` if there are too many keys.
    fn add(&mut self, chunk: &Chunk) -> Option<()> {
        let Chunk::Text(chunk) = chunk else { return Some(()) };
        let text = simdutf8::basic::from_utf8(&chunk.bytes);
        for event in chunk.json_events() {
            let alone = || str::from_utf8(&chunk.bytes[event.range()]).ok();
            let Some(event) = text.map_or_else(|_| alone(), |text| text.get(event.range())) else {
                continue;
            };
            let fitted = self.outline.fit(event, |&column, place| {
                if self.seeks_types {
                    self.columns[column].1 = self.columns[column].1.and(&event[place]);
                }
                Some(())
            });
            if fitted.is_some() {
                continue;
            }
            let mut position = 0;
            // An event that is not an object is reported when its turn comes.
            let _ = json::members(event, |key, value| {
                if self.columns.get(position).is_none_or(|(name, _)| name != key) {
                    position = self.position(key);
                }
                let seen = &mut self.columns[position].1;
                *seen = seen.and(value);
                position += 1;
                Ok(())
            });
            if self.outline.is_due() {
                self.outline.trace(event, |key, _| self.positions[key]);
            }
        }
        (self.columns.len() <= MAX_EVENT_COLUMNS).then_some(())
    }

    fn position(&mut self, key: &str) -> usize {
        *self.positions.entry_ref(key).or_insert_with(|| {
            self.columns.push((key.to_owned(), Seen::Nothing));
            self.columns.len() - 1
        })
    }

    /// The names, with the `wanted` among them, and their types.
    fn finish(mut self, wanted: &[&str]) -> (Vec<String>, Vec<Option<Kind>>) {
        for name in wanted {
            self.position(name);
        }
        self.columns.into_iter().map(|(name, seen)| (name, seen.kind())).unzip()
    }
}

impl Seen {
    /// The same with one more JSON value.
    fn and(self, json: &str) -> Seen {
        use Seen::*;
        let next = match json.as_bytes()[0] {
            _ if self == Anything => return self,
            b'n' => return self,
            b'"' => Strings,
            b't' | b'f' => Bools,
            b'{' | b'[' => Anything,
            _ => match json.parse::<i64>() {
                Ok(whole) if whole.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS => Integers,
                Ok(_) => Longs,
                Err(_) if is_double(json) => Doubles,
                Err(_) => Anything,
            },
        };
        match (self, next) {
            (Nothing, _) | (Integers, Longs | Doubles) => next,
            (Longs | Doubles, Integers) => self,
            _ if self == next => self,
            _ => Anything,
        }
    }

    fn kind(self) -> Option<Kind> {
        match self {
            Seen::Nothing | Seen::Anything => None,
            Seen::Bools => Some(Kind::Bool),
            Seen::Strings => Some(Kind::String),
            Seen::Integers | Seen::Longs => Some(Kind::Long),
            Seen::Doubles => Some(Kind::Double),
        }
    }
}

/// Whether a number has a point or an exponent, and a double gives all its digits back.
fn is_double(number: &str) -> bool {
    let Ok(value) = number.parse::<f64>() else { return false };
    if !value.is_finite() || !number.contains(['.', 'e', 'E']) {
        return false;
    }
    let is_short = value.is_normal() && number.len() <= f64::DIGITS as usize + 1;
    let mut shortest = zmij::Buffer::new();
    is_short || shortest.format(value) == number || {
        let written = digits(number);
        let as_long = || format!("{value:.0$e}", written.len().clamp(1, 40) - 1);
        written == digits(shortest.format(value)) || written == digits(&as_long())
    }
}

/// The significant digits of a number.
fn digits(number: &str) -> String {
    let mantissa = number.split(['e', 'E']).next().unwrap_or(number);
    mantissa.replace(['-', '.'], "").trim_matches('0').to_owned()
}
