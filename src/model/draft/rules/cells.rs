//! What the cells of a column show: whether they are tests, and of what type.

use rowmatch_grammar::cell::{self, Test, unquote};
use rowmatch_ir::{Ip, Kind, Network};

use crate::formats::Notation;
use crate::formats::guess::Tally;

/// The evidence of some cells that are read as conditions.
#[derive(Default)]
pub struct Evidence {
    tally: Tally,
    values: usize,
    addresses: usize,
    /// Whether a cell is more than a value or a list of them.
    pub has_tests: bool,
    /// Whether one compares for order, and whether with an end left out or open.
    pub has_order: bool,
    pub has_open_end: bool,
    has_quotes: bool,
    pub has_null: bool,
    /// The names after `in`.
    pub lists: Vec<String>,
}

impl Evidence {
    pub fn of<'c>(cells: impl IntoIterator<Item = &'c str>, notation: &Notation) -> Evidence {
        let mut evidence = Evidence::default();
        for text in cells.into_iter().filter(|text| !text.is_empty()) {
            match cell::parse(text) {
                _ if cell::is_any(text) => evidence.has_tests = true,
                Ok(test) => evidence.add(&test, false, notation),
                Err(_) => evidence.add_value(text, notation),
            }
        }
        evidence
    }

    fn add(&mut self, test: &Test<'_>, is_in_range: bool, notation: &Notation) {
        use rowmatch_ir::Comparison::{Equal, Greater, Less, NotEqual};
        match test {
            Test::Value(operand) => self.add_value(operand.text, notation),
            Test::Compare(comparison, operand) => {
                let is_order = !matches!(comparison, Equal | NotEqual);
                self.has_order |= is_order;
                self.has_open_end |=
                    is_order && (!is_in_range || matches!(comparison, Greater | Less));
                self.has_tests = true;
                self.add_value(operand.text, notation);
            }
            Test::Chain(..) => {}
            Test::Not(inner) => {
                self.has_tests = true;
                self.add(inner, false, notation);
            }
            Test::All(items) | Test::Any(items) | Test::List(items) => {
                items.iter().for_each(|it| self.add(it, matches!(test, Test::All(_)), notation));
            }
        }
    }

    fn add_value(&mut self, text: &str, notation: &Notation) {
        // A time may be written as in `date("2025-03-01")`.
        let argument = text.strip_suffix(')').and_then(|call| unquote(call.split_once('(')?.1));
        let list = text.strip_prefix("not ").unwrap_or(text).strip_prefix("in ");
        self.lists.extend(list.map(str::to_owned));
        if text == "null" {
            return self.has_null = true;
        }
        self.values += usize::from(list.is_none());
        match argument {
            _ if list.is_some() => {}
            Some(time) => self.tally.add_text(&time, notation),
            None if unquote(text).is_some() => self.has_quotes = true,
            None if text.parse::<Network>().is_ok() => {
                self.has_tests |= text.contains('/');
                self.addresses += 1;
            }
            None => self.tally.add_text(text, notation),
        }
    }

    /// Notes that the cells are the ends of bands.
    pub fn take_as_ends(&mut self, is_end_left_out: bool) {
        (self.has_order, self.has_open_end) = (true, is_end_left_out);
    }

    /// The kind that the cells call for. Where they have none, any will do.
    pub fn kind(&self) -> Option<Kind> {
        // One misspelt bound must be an error, and not turn `>` into a comparison of text.
        let typed =
            if self.has_order { self.tally.commonest_typed() } else { self.tally.unanimous() };
        Some(match typed {
            _ if self.values == 0 => return None,
            _ if self.addresses == self.values => Kind::Ip,
            _ if self.has_quotes || self.addresses > 0 => Kind::String,
            Some(kind) if kind.is_number() && self.tally.has_codes => Kind::String,
            Some(Kind::Double) => Kind::Decimal,
            kind => kind.unwrap_or(Kind::String),
        })
    }
}

/// The kind of a column of actions, which are values and never tests.
pub fn kind_of_values<'c>(cells: impl IntoIterator<Item = &'c str>, notation: &Notation) -> Kind {
    let mut evidence = Evidence::default();
    for text in cells.into_iter().filter(|text| !matches!(*text, "" | "null")) {
        evidence.values += 1;
        match text.parse::<Ip>() {
            Ok(_) => evidence.addresses += 1,
            Err(_) => evidence.tally.add_text(text, notation),
        }
    }
    evidence.kind().unwrap_or(Kind::String)
}
