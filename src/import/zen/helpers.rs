//! The functions that a model is given where FEEL has nothing that does what ZEN does.

use rowmatch_ir::{Field, Kind};

use super::code::Code;
use super::ledger::Ledger;
use crate::import::decision::{Block, Formula, Function};

pub struct Helper {
    name: &'static str,
    /// A parameter called `text` is a string, and any other is a number.
    parameters: &'static [&'static str],
    value: &'static str,
}

/// Rounds as a decimal of 96 bits with up to 28 places does.
pub const ROUNDED: Helper = Helper {
    name: "zen_rounded",
    parameters: &["n"],
    value: "if decimal(n, 9) = n then n else \
        decimal(n, 29 - string length(string(floor(abs(n) / 0.79228162514264337593543950335))))",
};

pub const REMAINDER: Helper = Helper {
    name: "zen_remainder",
    parameters: &["a", "b"],
    value: "if a < 0 then -modulo(-a, abs(b)) else modulo(a, abs(b))",
};

pub const PLACES: Helper = Helper {
    name: "zen_places",
    parameters: &["n"],
    value: r#"string length(substring after(string(n), "."))"#,
};

pub const PLACES_OF_SUM: Helper = Helper {
    name: "zen_places_of_sum",
    parameters: &["a", "of_a", "b", "of_b"],
    value: "if a = 0 then of_b else if b = 0 then of_a else max(of_a, of_b)",
};

/// ZEN finds nine more digits at a time, and drops at most seven zeros from the end.
pub const PLACES_OF_QUOTIENT: Helper = Helper {
    name: "zen_places_of_quotient",
    parameters: &["n", "fewest", "least"],
    value: "if n = 0 then 0 else if floor(n, least) = n then max(least, 0) \
        else if fewest < 20 and modulo(fewest - least, 9) = 1 then fewest + 1 else fewest",
};

/// A number with zeros at its end. Near ZEN's last digit, only one that has no room for any is sure.
pub const PADDED: Helper = Helper {
    name: "zen_padded",
    parameters: &["n", "fewest", "places"],
    value: r#"if places > 20 then assert(string(n), string length(string(abs(n))) = 30, "ZEN may write zeros after this number") else if places = fewest then string(n) else string(n) + (if fewest = 0 then "." else "") + substring("00000000000000000000", 1, places - fewest)"#,
};

/// The length of text in UTF-8.
pub const BYTES: Helper = Helper {
    name: "zen_length",
    parameters: &["text"],
    value: r#"if matches(text, "[^\u0000-\u007F]") then string length(replace(replace(replace(text, "[\u0080-\u07FF]", "12"), "[^\u0000-\uFFFF]", "1234"), "[^\u0000-\u007F]", "123")) else string length(text)"#,
};

/// The date and time in UTC that text in ISO 8601 stands for.
pub const MOMENT: Helper = Helper {
    name: "zen_moment",
    parameters: &["text"],
    value: r#"if string length(text) = 10 then date and time(date(text), @"00:00:00") else if not(matches(text, "^[0-9-]{10}[T ]([01][0-9]|2[0-3]):[0-9]{2}(:[0-9.]{2,}(Z|[+-][0-9]{2}:[0-9]{2})?)?$")) then assert(@"1970-01-01T00:00:00", false, "the text is not a date in ISO 8601") else {clock: date and time(replace(text, " ", "T") + (if string length(text) = 16 then ":00" else "")), utc: @"1970-01-01T00:00:00" + (clock - (if clock.time offset = null then @"1970-01-01T00:00:00" else @"1970-01-01T00:00:00Z"))}.utc"#,
};

/// What ZEN's older functions read from text, or null where they cannot. A `T` needs an offset.
pub const DATE: Helper = Helper {
    name: "zen_date",
    parameters: &["text"],
    value: r#"if matches(text, "^$|^[A-Za-mo-z]|T[0-9:.]*$| [0-9]+:[0-9]+(:[0-9]+\.[0-9]+)?$") then null else zen_moment(text)"#,
};

/// The seconds since midnight of a time or a date, or null where ZEN finds none.
pub const TIME: Helper = Helper {
    name: "zen_time",
    parameters: &["text"],
    value: r#"if matches(text, "^([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9])?$") then number(substring(text, 1, 2)) * 3600 + number(substring(text, 4, 2)) * 60 + (if string length(text) = 5 then 0 else number(substring(text, 7))) else if string length(text) != 10 then modulo(floor((zen_date(text) - @"1970-01-01T00:00:00") / @"PT1S"), 86400) else assert(null, not(contains(text, ":")))"#,
};

const ALL: [Helper; 10] = [
    ROUNDED,
    REMAINDER,
    PLACES,
    PLACES_OF_SUM,
    PLACES_OF_QUOTIENT,
    PADDED,
    BYTES,
    MOMENT,
    DATE,
    TIME,
];

impl Helper {
    /// What the name of each starts with.
    pub const PREFIX: &str = "zen_";

    /// All of them. A model keeps those that it calls.
    pub fn functions() -> impl Iterator<Item = Function> {
        let parameter = |&name: &&str| {
            Field::new(name, if name == "text" { Kind::String } else { Kind::Decimal }.or_null())
        };
        ALL.into_iter().map(move |Helper { name, parameters, value }| Function {
            parameters: parameters.iter().map(parameter).collect(),
            block: Block::default(),
            formula: Formula { name: name.into(), ty: None, value: value.into() },
        })
    }

    pub fn call<const N: usize>(&self, ledger: &Ledger, arguments: [&Code; N]) -> Code {
        match ledger.manner.is_lone_table {
            true => Code::call(&self.in_place(), arguments),
            false => Code::call(self.name, arguments),
        }
    }

    /// The function written out, with those that it calls.
    fn in_place(&self) -> String {
        let called = ALL.iter().filter(|it| self.value.contains(&format!("{}(", it.name)));
        let value =
            called.fold(self.value.to_owned(), |all, it| all.replace(it.name, &it.in_place()));
        format!("(function({}) {value})", self.parameters.join(", "))
    }
}
