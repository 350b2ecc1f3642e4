//! ZEN's built-in functions by name.

use rowmatch_grammar::zen::{Syntax, Tree};
use rowmatch_grammar::{Branch, Id};

use super::numbers::whole;
use super::{Reader, fails};
use crate::formats::text::quoted;
use crate::import::zen::code::{Code, Test};
use crate::import::zen::helpers::BYTES;
use crate::import::zen::ledger::{Halt, Outcome};
use crate::import::zen::shape::Kind;
use crate::import::zen::value::Value;

/// What a cell means if it is nothing but an expression.
#[derive(Clone, Copy, PartialEq)]
pub enum Reading {
    /// The column's value equals it.
    Equal,
    /// The column's value is in it.
    In,
    /// It is true.
    True,
}

/// Names, the least and most arguments that each takes, and how a cell reads a call.
type Signatures = [(&'static str, [usize; 2], Reading)];

const FUNCTIONS: &Signatures = &[
    (
        "len upper lower trim abs sum avg min max rand median mode floor ceil string number bool \
         type date time duration year dayOfWeek dayOfMonth dayOfYear weekOfYear monthOfYear \
         monthString dateString weekdayString",
        [1, 1],
        Reading::Equal,
    ),
    ("round trunc", [1, 2], Reading::Equal),
    ("fuzzyMatch startOf endOf count", [2, 2], Reading::Equal),
    ("d", [0, 2], Reading::Equal),
    ("flatten merge mergeDeep keys values", [1, 1], Reading::In),
    ("extract split filter map flatMap", [2, 2], Reading::In),
    ("isNumeric", [1, 1], Reading::True),
    ("contains startsWith endsWith matches all some none one", [2, 2], Reading::True),
];

/// The date counts as the first argument.
const METHODS: &Signatures = &[
    (
        "second minute hour day dayOfYear week weekday month quarter year timestamp offsetName",
        [1, 1],
        Reading::Equal,
    ),
    ("format", [1, 2], Reading::Equal),
    ("startOf endOf tz", [2, 2], Reading::Equal),
    ("add sub diff", [2, 3], Reading::Equal),
    ("set", [3, 3], Reading::Equal),
    ("isValid isYesterday isToday isTomorrow isLeapYear", [1, 1], Reading::True),
    ("isSame isBefore isAfter isSameOrBefore isSameOrAfter", [2, 3], Reading::True),
];

/// Whether the second argument of a function is evaluated for each element of the first.
pub fn takes_closure(name: &str) -> bool {
    matches!(name, "all" | "some" | "none" | "one" | "count" | "filter" | "map" | "flatMap")
}

/// How a cell reads a call, if this is one.
pub fn reading(syntax: &Syntax) -> Outcome<Option<Reading>> {
    let (signatures, name, arguments) = match syntax {
        Syntax::Call(name, _, Some(_)) if !takes_closure(name) => {
            return fails(format!("{} takes no `as`", quoted(name)));
        }
        Syntax::Call(name, arguments, _) => (FUNCTIONS, name, arguments),
        Syntax::Method(name, arguments) => (METHODS, name, arguments),
        _ => return Ok(None),
    };
    match signatures.iter().find(|(names, ..)| names.split(' ').any(|known| known == name)) {
        Some(&(_, [least, most], how)) if (least..=most).contains(&arguments.len()) => {
            Ok(Some(how))
        }
        Some(_) => fails(format!("{} has the wrong number of arguments", quoted(name))),
        None => fails(format!("ZEN has no function {}", quoted(name))),
    }
}

/// A wrong call fails the whole expression, even in a branch that is not taken.
pub fn check_calls(tree: &Tree, id: Id) -> Outcome<()> {
    reading(tree.syntax(id))?;
    tree.syntax(id).children().try_for_each(|child| check_calls(tree, child))
}

impl Reader<'_> {
    pub(super) fn call(&self, name: &str, arguments: &[Id], element: Option<&str>) -> Outcome {
        let first = || self.value(arguments[0]);
        let by_kind = || first().and_then(|it| self.ledger.rely_on(&it.kind()).map(|()| it));
        match name {
            _ if takes_closure(name) => self.closure(name, arguments, element, true),
            "abs" | "floor" | "ceil" | "round" | "trunc" => self.rounded(name, arguments),
            "sum" | "avg" | "min" | "max" | "median" | "mode" => {
                self.total(name, &self.unordered(arguments[0])?)
            }
            "len" => self.length(&self.unordered(arguments[0])?),
            "contains" => self.contains(&self.unordered(arguments[0])?, &self.value(arguments[1])?),
            "keys" | "values" => self.keys_or_values(name, &first()?, true),
            "flatten" => self.flattened(&first()?),
            "merge" | "mergeDeep" => self.merged(&first()?, name == "mergeDeep"),
            "upper" | "lower" | "trim" | "startsWith" | "endsWith" => self.of_text(name, arguments),
            "matches" | "extract" | "split" => self.search(name, arguments),
            "string" => Ok(self.written(&first()?)?.into()),
            "number" => self.as_number(&first()?),
            "isNumeric" => Ok(self.is_numeric(&by_kind()?).into()),
            "bool" => Ok(self.as_bool(&by_kind()?).into()),
            "type" => {
                let value = by_kind()?;
                let name = Value::text(value.kind().name());
                self.ledger.choose(&value.is_null(), &Value::text("null"), &name)
            }
            "rand" | "fuzzyMatch" => Halt::refused(format!("FEEL has nothing like `{name}`")),
            _ => self.of_dates(name, &self.values(arguments)?),
        }
    }

    /// Whether a value is taken as a list by a function that also takes text.
    fn is_list(&self, value: &Value) -> bool {
        let Kind::Open(place) = value.kind() else { return value.is_list() };
        let is_plural =
            place.last().is_some_and(|key| key.as_ref().is_some_and(|it| it.ends_with('s')));
        let kind = if is_plural { Kind::list(Kind::Null.shape(false)) } else { Kind::Text };
        self.ledger.learn(&place, kind, false);
        true
    }

    fn length(&self, value: &Value) -> Outcome {
        Ok(whole(match value {
            Value::Items(items) => super::closures::count(items.iter().map(|it| it.0.clone())),
            _ if !self.is_list(value) => {
                BYTES.call(self.ledger, [&self.need(value, Kind::Text)?.code])
            }
            _ if !value.is_list() => value.code(),
            _ => Code::call("count", [&self.list(value)?.code]),
        }))
    }

    fn contains(&self, whole: &Value, part: &Value) -> Outcome {
        Ok(Value::from(match self.is_list(whole) {
            true if !whole.is_list() => Test::of(whole.code()),
            true => self.has_element(whole, part)?,
            false => {
                let (whole, part) = (self.need(whole, Kind::Text)?, self.need(part, Kind::Text)?);
                Test::of(Code::call("contains", [&whole.code, &part.code]))
            }
        }))
    }
}
