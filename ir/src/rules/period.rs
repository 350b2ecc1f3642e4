//! When a table applies.

use crate::{Moment, Value};

/// From `effective` up to, but not including, `expires`. At a changeover just one table applies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Period {
    /// The first instant at which the table applies, if there is one.
    pub effective: Option<Moment>,
    /// The first instant at which it no longer does, if there is one.
    pub expires: Option<Moment>,
}

impl Period {
    /// The time nearest to `time` at which the table applies.
    pub fn nearest(self, time: Moment) -> Moment {
        let time = time.max(self.effective.unwrap_or(time));
        let last = self.expires.and_then(|end| Moment::from_nanos(end.total_nanos() - 1));
        time.min(last.unwrap_or(time))
    }

    /// Why the table does not apply at `now`, if it does not.
    #[inline]
    pub fn objection(self, now: Moment) -> Option<String> {
        let (what, bound) = match self {
            Period { effective: Some(from), .. } if now < from => ("is not effective until", from),
            Period { expires: Some(until), .. } if now >= until => ("expired at", until),
            _ => return None,
        };
        Some(format!("the table {what} {}", Value::Instant(bound)))
    }
}
