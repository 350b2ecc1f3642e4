//! Writes sorted keys, behind as many levels of radix table as make the search shortest.

use rowmatch_ir::plan::{Buckets, Data, Radix, Sorted};

/// What a level of table costs, in steps of binary search.
const STEPS_PER_LEVEL: u32 = 2;
/// Keys left outside the table at each end: "no limit" is often written as a huge number.
const OUTLIERS: usize = 2;
const MOST_TOP_BITS: u32 = 12;

/// A structure that counts how many of `cuts`, all above `i64::MIN`, are at or below a long.
pub fn write(cuts: &[i64], data: &mut Data) -> Sorted {
    let keys: Vec<i64> = cuts.iter().map(|cut| cut - 1).collect();
    let tables = [false, true].into_iter().filter_map(|refined| Table::new(&keys, refined));
    let cost = |table: &Table| table.steps + STEPS_PER_LEVEL * (1 + u32::from(table.is_refined()));
    let table = tables.min_by_key(cost).filter(|table| cost(table) < steps(keys.len()));
    let steps = table.as_ref().map_or(steps(keys.len()), |table| table.steps);

    let (offset, room) = data.zeroed::<i64>(keys.len() + (1 << steps));
    room.fill(i64::MAX);
    room[..keys.len()].copy_from_slice(&keys);
    let radix = table.map(|table| Radix {
        buckets: table.buckets,
        refinements: table.is_refined().then(|| data.array(&table.refinements)),
        starts: data.array(&table.starts),
    });
    Sorted { keys: offset, radix, steps }
}

/// At most `2^bits` buckets over sorted `keys`, unless there are very few.
pub fn buckets(keys: &[i64], bits: u32) -> Option<Buckets> {
    let [low, .., high] = *keys.get(OUTLIERS..keys.len().checked_sub(OUTLIERS)?)? else {
        return None;
    };
    let shift = (u64::BITS - high.abs_diff(low).leading_zeros()).saturating_sub(bits);
    Some(Buckets { low, high, shift })
}

/// The steps that a binary search among this many keys takes.
pub fn steps(keys: usize) -> u32 {
    usize::BITS - keys.leading_zeros()
}

/// The bits of a table for this many keys: roomy while it fits the cache.
fn table_bits(keys: usize, of: usize) -> u32 {
    steps(if of < 1 << 14 { keys } else { keys / 2 })
}

struct Table {
    buckets: Buckets,
    refinements: Vec<[u32; 2]>,
    starts: Vec<u32>,
    steps: u32,
}

impl Table {
    fn new(keys: &[i64], refined: bool) -> Option<Table> {
        let bits = table_bits(keys.len(), keys.len()).min(if refined { MOST_TOP_BITS } else { 32 });
        let buckets = buckets(keys, bits)?;
        let shift = buckets.shift;
        let mut populations = vec![0; buckets.count()];
        keys.iter().for_each(|&key| populations[buckets.of(key)] += 1);

        let mut refinements = Vec::new();
        if refined {
            let mut next = 0;
            for &population in &populations {
                let bits = table_bits(population, keys.len()).min(shift);
                refinements.push([next, shift - bits]);
                next += 1 << bits;
            }
            populations = vec![0; next as usize];
            for &key in keys {
                let [start, fine] = refinements[buckets.of(key)];
                populations
                    [start as usize + ((buckets.distance(key) % (1 << shift)) >> fine) as usize] +=
                    1;
            }
        }
        let before =
            |sum: &mut usize, more: &usize| Some(std::mem::replace(sum, *sum + more) as u32);
        let starts = populations.iter().scan(0, before).collect();
        let steps = steps(populations.iter().copied().max()?);
        Some(Table { buckets, refinements, starts, steps })
    }

    fn is_refined(&self) -> bool {
        !self.refinements.is_empty()
    }
}
