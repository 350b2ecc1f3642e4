//! Estimates the rank of a long by interpolation.
//!
//! Among very many cuts, finding the exact code misses the cache twice. An estimate takes one small
//! table, and serves as well to pick a bin in which blocks then compare the term itself.

use rowmatch_ir::plan::Buckets;

use super::codes::{CodeSets, Span, union};
use super::layout::buckets;

const TABLE_BITS: u32 = 12;
/// An estimate is of no use if the cuts bunch up so that this many, on average, share one.
const MOST_CUTS_PER_CODE: usize = 8;

/// A function from longs to codes that never decreases, and grows about as their rank does.
pub struct Estimate {
    pub buckets: Buckets,
    /// The code at the start of each bucket, and at the end of the last.
    pub ranks: Vec<u32>,
}

impl Estimate {
    /// An estimate of ranks among `cuts`, if they are spread evenly enough for one.
    pub fn new(cuts: &[i64]) -> Option<Estimate> {
        let buckets = buckets(cuts, TABLE_BITS).filter(|buckets| buckets.shift > 0)?;
        let mut ranks = vec![0; buckets.count() + 1];
        cuts.iter().for_each(|&cut| ranks[buckets.of(cut) + 1] += 1);
        (1..ranks.len()).for_each(|bucket| ranks[bucket] += ranks[bucket - 1]);
        let estimate = Estimate { buckets, ranks };
        let bunches = cuts.chunk_by(|&a, &b| estimate.code(a) == estimate.code(b));
        let pairs: usize = bunches.map(|bunch| bunch.len() * bunch.len()).sum();
        (pairs <= MOST_CUTS_PER_CODE * cuts.len()).then_some(estimate)
    }

    pub fn codes(&self) -> u32 {
        self.ranks[self.ranks.len() - 1] + 1
    }

    /// See [`Encoder::Interpolated`](rowmatch_ir::plan::Encoder::Interpolated).
    fn code(&self, key: i64) -> u32 {
        let bucket = self.buckets.of(key);
        let fraction = self.buckets.distance(key) << (64 - self.buckets.shift);
        let width = self.ranks[bucket + 1] - self.ranks[bucket];
        self.ranks[bucket] + ((u128::from(fraction) * u128::from(width)) >> 64) as u32
    }

    /// For each of `count` sets of exact codes, the estimates that the values in it can get.
    pub fn of_sets(&self, sets: &CodeSets, count: usize, cuts: &[i64]) -> CodeSets {
        let firsts = [i64::MIN].into_iter().chain(cuts.iter().copied());
        let lasts = cuts.iter().map(|cut| cut - 1).chain([i64::MAX]);
        let span = |(first, last)| Span { start: self.code(first), end: self.code(last) + 1 };
        let spans: Vec<Span> = firsts.zip(lasts).map(span).collect();
        let mut estimated = CodeSets::default();
        for position in 0..count {
            estimated.push(&union(sets.get(position).iter().map(|exact| Span {
                start: spans[exact.start as usize].start,
                end: spans[exact.end as usize - 1].end,
            })));
        }
        estimated
    }
}
