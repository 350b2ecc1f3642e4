//! What a replay has found, as plain data.

use std::cmp::Ordering;

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use super::amount::Amount;
use crate::analyze::finding::{Part, Response};

/// How many events change, and how. `{:#}` lists everything.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Tally {
    /// How many events there were.
    pub events: u64,
    /// How many of them have other results.
    pub changed: u64,
    /// How many of them fail in both models.
    pub failed: u64,
    /// How many fail only in the new model.
    pub newly_failed: u64,
    /// How many fail only in the old one.
    pub no_longer_failed: u64,
    /// Where the first that fails in both is, and why it fails in the new model.
    pub first_failure: Option<String>,
    /// The commonest changes first. Past 10,000 different ones, further ones are only counted.
    pub shifts: Vec<Shift>,
    /// One for each number that the results of both models have.
    #[serde(flatten, serialize_with = "totals_and_moves")]
    pub totals: Vec<Total>,
    /// The edits behind the changes, if the replay [looks for them](super::Replay::with_causes).
    pub causes: Vec<Cause>,
    /// What [divides](super::Replay::divide_by) the events into segments.
    pub by: Option<String>,
    /// Those, in the order of their values.
    pub segments: Vec<Segment>,
}

/// Events that change in the same way.
#[derive(Clone, Debug, Serialize)]
pub struct Shift {
    /// How many there are.
    pub events: u64,
    /// Where the first is, such as `line 17`.
    pub first: String,
    /// What the old model gives.
    pub before: Response,
    /// What the new model gives.
    pub after: Response,
}

/// One number of the results, over the events that both models decide. Null adds nothing to it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Total {
    /// That of its field, such as `premium` or `tax.due`.
    pub name: String,
    /// Its sum in the old model.
    pub before: Amount,
    /// Its sum in the new one.
    pub after: Amount,
    /// For how many events it goes up.
    pub up: u64,
    /// For how many it goes down.
    pub down: u64,
    /// How many had none, and now have one.
    pub gained: u64,
    /// How many had one, and now have none.
    pub lost: u64,
    /// The part of `after` that the `gained` events have.
    pub gained_sum: Amount,
    /// The part of `before` that the `lost` events had.
    pub lost_sum: Amount,
    /// The events that go down or up, by the share of their old number by which they do: from the
    /// largest falls to the largest rises, cut at zero and at the [bounds](Total::BOUNDS) on each side.
    /// That of a segment is empty.
    pub histogram: [u64; 12],
    /// The ten largest moves, the largest first. A segment has none.
    pub largest: Vec<Move>,
}

/// How a number changes for one event.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Move {
    /// Where the event is, such as `line 17`.
    pub place: String,
    /// The number in the old model.
    pub before: Amount,
    /// The number in the new one.
    pub after: Amount,
    /// The difference.
    pub change: Amount,
    /// The fields of the event that the new model reads, in JSON.
    pub event: Box<RawValue>,
}

/// The events that have one value.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Segment {
    /// That value in JSON. The segment without one has all that come after 10,000 others.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<Box<RawValue>>,
    /// How many events there are.
    pub events: u64,
    /// How many of them have other results.
    pub changed: u64,
    /// Their part of each total.
    #[serde(flatten, serialize_with = "totals_and_moves")]
    pub totals: Vec<Total>,
}

/// An edit, and its part in the change.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Cause {
    /// What was edited, such as ``table `base` `` or `rule 3 (sheet row 4)`.
    pub edit: String,
    /// The parts of a decision or a flow that this names.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<Part>,
    /// How many events it changes. An event can have several causes.
    pub events: u64,
    /// What it adds to each total. The changes of all causes add up to that of the total.
    #[serde(serialize_with = "as_object")]
    pub changes: Vec<(String, Amount)>,
    /// The same for each edited row, or set of rows, that events have met.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rows: Vec<Cause>,
}

impl Total {
    /// The percentages at which the histogram is cut. A move of exactly one of them is below the cut.
    pub const BOUNDS: [f64; 5] = [2.0, 5.0, 10.0, 20.0, 50.0];

    /// How much the sum has grown.
    pub fn change(&self) -> Amount {
        self.after - self.before
    }

    /// The same as a percentage, unless the sum was zero.
    pub fn percent(&self) -> Option<f64> {
        Some(100.0 * self.change().to_double() / self.before.to_double().abs())
            .filter(|it| it.is_finite())
    }

    /// The sums before and after, over the events that have the number in both models.
    pub fn like_for_like(&self) -> [Amount; 2] {
        [self.before - self.lost_sum, self.after - self.gained_sum]
    }

    /// Whether it is different for any event.
    pub fn has_moved(&self) -> bool {
        self.up + self.down + self.gained + self.lost > 0
    }
}

impl Cause {
    /// By how far they move the first number, then the next, and then by their events.
    pub(super) fn order(&self, other: &Cause) -> Ordering {
        let size = |(_, change): &(String, Amount)| change.to_double().abs();
        let pairs = self.changes.iter().zip(&other.changes);
        let by_size = pairs.map(|(a, b)| size(b).total_cmp(&size(a))).find(|it| it.is_ne());
        by_size.unwrap_or(other.events.cmp(&self.events))
    }
}

impl Segment {
    /// Numbers come in their own order, then other values by their text, then null and the rest.
    pub(super) fn order(&self, other: &Segment) -> Ordering {
        let [a, b] = [self, other].map(|it| it.value.as_ref().map(|value| value.get()));
        let rank = |json: Option<&str>| (json.is_none(), json == Some("null"));
        let number = |json: Option<&str>| json?.trim_matches('"').parse::<f64>().ok();
        let [x, y] = [a, b].map(|it| number(it).unwrap_or(f64::INFINITY));
        rank(a).cmp(&rank(b)).then(x.total_cmp(&y)).then(a.cmp(&b))
    }
}

fn as_object<S: Serializer>(
    members: &[(String, Amount)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(members.iter().map(|(name, amount)| (name, amount)))
}

/// The members `totals` and `moves`, each an object by the names of the numbers.
fn totals_and_moves<S: Serializer>(totals: &[Total], serializer: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Sums {
        before: Amount,
        after: Amount,
    }

    #[derive(Serialize)]
    struct Moves<'t> {
        change: Amount,
        up: u64,
        down: u64,
        gained: u64,
        lost: u64,
        gained_sum: Amount,
        lost_sum: Amount,
        #[serde(skip_serializing_if = "<[_]>::is_empty")]
        histogram: &'t [u64],
        #[serde(skip_serializing_if = "<[_]>::is_empty")]
        largest: &'t [Move],
    }

    struct ByName<'t, T>(&'t [Total], fn(&'t Total) -> T);

    impl<T: Serialize> Serialize for ByName<'_, T> {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            serializer.collect_map(self.0.iter().map(|total| (&total.name, self.1(total))))
        }
    }

    let mut map = serializer.serialize_map(None)?;
    map.serialize_entry(
        "totals",
        &ByName(totals, |it| Sums { before: it.before, after: it.after }),
    )?;
    map.serialize_entry(
        "moves",
        &ByName(totals, |it @ &Total { up, down, gained, lost, gained_sum, lost_sum, .. }| {
            let histogram = if it.largest.is_empty() { &[] } else { &it.histogram[..] };
            Moves {
                change: it.change(),
                up,
                down,
                gained,
                lost,
                gained_sum,
                lost_sum,
                histogram,
                largest: &it.largest,
            }
        }),
    )?;
    map.end()
}
