//! Kinds that expressions can compute but that no field or column has.

use std::sync::Arc;

use crate::lazy::Lazy;
use crate::{Field, Kind, Nominal};

/// A [`Kind::Nominal`] that functions take or give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Special {
    /// A 32-bit float, as the double of equal value.
    Float,
    /// One UTF-16 code unit.
    Char,
    /// A day of the week, from 1 for Monday.
    Weekday,
    /// A month, from 1 for January.
    Month,
    /// A time zone, as its id.
    Zone,
    /// A zone that is a fixed offset from UTC.
    Offset,
    /// An instant and a zone.
    Zoned,
    /// Years, months and days.
    Period,
    /// A unit of time, as a position in the list of them.
    Unit,
    /// A rounding mode, as a position in the list of them.
    Rounding,
    /// A date and time pattern, and whether it is lenient.
    Formatter,
    /// A regular expression to search for, in the syntax of the `regex` crate.
    Pattern,
    /// The same, anchored at both ends.
    WholePattern,
    /// The value of an entry of a record whose fields have no common type, as its text.
    Mixed,
    /// FEEL's duration in years and months, as the months.
    Months,
    /// FEEL's time of day, with its zone or null.
    Clock,
    /// FEEL's date and time as a clock shows it, with its zone or null and its offset in seconds.
    Stamp,
}

static KINDS: Lazy<Vec<(Special, Kind)>> = Lazy::new(|| {
    let record = |fields: &[(&str, Kind)]| {
        Kind::Record(fields.iter().map(|(name, kind)| Field::new(*name, kind.clone())).collect())
    };
    let period = record(&[("years", Kind::Int), ("months", Kind::Int), ("days", Kind::Int)]);
    let zoned = record(&[("instant", Kind::Instant), ("zone", Kind::String)]);
    let formatter = record(&[("pattern", Kind::String), ("lenient", Kind::Bool)]);
    let zone = Field::new("zone", Kind::String.or_null());
    let clock = Kind::Record([Field::new("local", Kind::Time), zone.clone()].into());
    let stamp = [Field::new("local", Kind::DateTime), zone, Field::new("offset", Kind::Int)];
    let kinds = [
        (Special::Float, "float", Kind::Double),
        (Special::Char, "char", Kind::Int),
        (Special::Weekday, "weekday", Kind::Int),
        (Special::Month, "month", Kind::Int),
        (Special::Zone, "zone", Kind::String),
        (Special::Offset, "offset", Kind::String),
        (Special::Zoned, "zoned datetime", zoned),
        (Special::Period, "period", period),
        (Special::Unit, "time unit", Kind::Int),
        (Special::Rounding, "rounding mode", Kind::Int),
        (Special::Formatter, "formatter", formatter),
        (Special::Pattern, "pattern", Kind::String),
        (Special::WholePattern, "regex", Kind::String),
        (Special::Mixed, "value of mixed types", Kind::String),
        (Special::Months, "years and months duration", Kind::Long),
        (Special::Clock, "time that may have a zone", clock),
        (Special::Stamp, "date and time that may have a zone", Kind::Record(stamp.into())),
    ];
    let nominal = |name: &str, representation| {
        Kind::Nominal(Arc::new(Nominal { name: name.into(), representation }))
    };
    kinds.into_iter().map(|(special, name, plain)| (special, nominal(name, plain))).collect()
});

impl Special {
    /// The kind that stands for it in types.
    pub fn kind(self) -> Kind {
        KINDS[self as usize].1.clone()
    }

    /// Which of these `kind` is, if any.
    pub fn of(kind: &Kind) -> Option<Special> {
        let Kind::Nominal(_) = kind else { return None };
        KINDS.iter().find(|(_, known)| known == kind).map(|&(special, _)| special)
    }
}
