//! The numbers in two models' results, and how events move them.

use rowmatch_ir::{Field, Kind, Value};

use super::amount::Amount;
use super::tally::{Move, Total};

/// The most moves of one number that are kept.
const MOST_MOVES: usize = 10;

/// The position of a field among the results', and then that of a member in each record on the way.
pub type Path = Vec<usize>;

/// The name and path of each number among `fields`, or in a record there.
pub fn paths(fields: &[Field]) -> Vec<(String, Path)> {
    let of_field = |(at, Field { name, ty }): (usize, &Field)| match ty.kind.plain() {
        Kind::Int | Kind::Long | Kind::Double | Kind::Decimal => vec![(name.clone(), vec![at])],
        Kind::Record(members) => (paths(members).into_iter())
            .map(|(member, path)| (format!("{name}.{member}"), [&[at], &path[..]].concat()))
            .collect(),
        _ => Vec::new(),
    };
    fields.iter().enumerate().flat_map(of_field).collect()
}

/// The member of `value` that `members` lead to.
#[inline]
pub fn member<'a>(value: Value<'a>, members: &[usize]) -> Value<'a> {
    members.iter().fold(value, |value, &at| match value {
        Value::Record(members) => members[at],
        _ => Value::Null,
    })
}

impl Total {
    /// Counts an event, and gives by how much its number moves if it has one in both models.
    #[inline]
    pub(super) fn count(&mut self, before: Option<Amount>, after: Option<Amount>) -> Option<f64> {
        self.before += before.unwrap_or_default();
        self.after += after.unwrap_or_default();
        match (before, after) {
            (None, Some(new)) => {
                (self.gained, self.gained_sum) = (self.gained + 1, self.gained_sum + new)
            }
            (Some(old), None) => (self.lost, self.lost_sum) = (self.lost + 1, self.lost_sum + old),
            _ => {}
        }
        let change = (after? - before?).to_double();
        self.up += u64::from(change > 0.0);
        self.down += u64::from(change < 0.0);
        Some(change).filter(|it| it.abs() > 0.0)
    }

    /// Puts a move by `change` into the histogram.
    #[inline]
    pub(super) fn count_size(&mut self, before: f64, change: f64) {
        // Rounding must not put a move of exactly a tenth above that bound.
        let percent = (100.0 - 1e-9) * (change / before).abs();
        let band = Total::BOUNDS.iter().filter(|&&bound| percent > bound).count();
        let middle = self.histogram.len() / 2;
        self.histogram[if change > 0.0 { middle + band } else { middle - 1 - band }] += 1;
    }

    /// Whether a later move by `change` would be among the largest.
    #[inline]
    pub(super) fn has_room_for(&self, change: f64) -> bool {
        self.largest.get(MOST_MOVES - 1).is_none_or(|least| change.abs() > least.size())
    }

    /// Of moves that are equally large, the earlier comes first.
    pub(super) fn add_move(&mut self, later: Move) {
        self.largest.insert(self.largest.partition_point(|it| it.size() >= later.size()), later);
        self.largest.truncate(MOST_MOVES);
    }
}

impl Move {
    fn size(&self) -> f64 {
        self.change.to_double().abs()
    }
}
