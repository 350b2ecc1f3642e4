//! What has been counted of some events.

use std::hash::Hash;

use hashbrown::{Equivalent, HashMap};
use smallvec::SmallVec;

use super::amount::Amount;
use super::causes::Blame;
use super::tally::{Segment, Shift, Tally, Total};

/// The most shifts, segments or causes that are told apart, which keeps the memory constant.
pub const MOST_APART: usize = 10_000;

/// Items by their keys, in the order in which they first came.
pub struct Bounded<K, T> {
    positions: HashMap<K, usize>,
    items: Vec<T>,
}

/// The events that an edit changes, and what it adds to each number.
#[derive(Clone, Default)]
pub struct Effect {
    pub events: u64,
    pub changes: SmallVec<[Amount; 2]>,
}

#[derive(Default)]
pub struct Counts {
    /// All but its shifts, segments and causes.
    pub tally: Tally,
    /// By the keys of the results before and after. One that earlier counts have has only its events.
    pub shifts: Bounded<Vec<u8>, Shift>,
    /// By their values in JSON. The empty key has all beyond the limit.
    pub segments: Bounded<Vec<u8>, Segment>,
    pub effects: Bounded<Blame, Effect>,
}

impl<K, T> Default for Bounded<K, T> {
    fn default() -> Self {
        Bounded { positions: HashMap::new(), items: Vec::new() }
    }
}

impl<K: Hash + Eq, T> Bounded<K, T> {
    pub fn is_full(&self) -> bool {
        self.items.len() >= MOST_APART
    }

    #[inline]
    pub fn position(&self, key: &(impl Hash + Equivalent<K> + ?Sized)) -> Option<usize> {
        self.positions.get(key).copied()
    }

    /// The item of `key`, which `new` makes if there is none.
    #[inline]
    pub fn entry<Q>(&mut self, key: &Q, new: impl FnOnce() -> T) -> &mut T
    where
        Q: Hash + Equivalent<K> + ToOwned<Owned = K> + ?Sized,
    {
        let at = self.position(key).unwrap_or_else(|| {
            self.positions.insert(key.to_owned(), self.items.len());
            self.items.push(new());
            self.items.len() - 1
        });
        &mut self.items[at]
    }

    /// Whether `key` is there or can be added.
    #[inline]
    pub fn admits(&self, key: &(impl Hash + Equivalent<K> + ?Sized)) -> bool {
        !self.is_full() || self.position(key).is_some()
    }

    pub fn into_entries(self) -> impl Iterator<Item = (K, T)> {
        let mut keys = Vec::from_iter(self.positions);
        keys.sort_unstable_by_key(|&(_, at)| at);
        keys.into_iter().map(|(key, _)| key).zip(self.items)
    }
}

impl Effect {
    pub fn absorb(&mut self, later: Effect) {
        self.events += later.events;
        self.changes.resize(self.changes.len().max(later.changes.len()), Amount::default());
        self.changes.iter_mut().zip(later.changes).for_each(|(all, more)| *all += more);
    }
}

impl Counts {
    pub fn new(numbers: &[String]) -> Counts {
        let totals = numbers.iter().map(|name| Total { name: name.clone(), ..Total::default() });
        Counts {
            tally: Tally { totals: totals.collect(), ..Tally::default() },
            ..Counts::default()
        }
    }

    /// The segment of this value, or that of all others if there is no room for it.
    #[inline]
    pub fn segment(&mut self, value: &[u8], is_bounded: bool) -> &mut Segment {
        let value = if !is_bounded || self.segments.admits(value) { value } else { &[] };
        let named = |it: &Total| Total { name: it.name.clone(), ..Total::default() };
        self.segments.entry(value, || Segment {
            totals: self.tally.totals.iter().map(named).collect(),
            ..Segment::default()
        })
    }

    #[inline]
    pub fn effect(&mut self, blame: &Blame, is_bounded: bool) -> &mut Effect {
        match !is_bounded || self.effects.admits(blame) {
            true => self.effects.entry(blame, Effect::default),
            false => self.effects.entry(&blame.coarse(), Effect::default),
        }
    }
}
