//! Builds perfect hash tables: keys fall into small buckets, and each bucket, fullest first, tries
//! pilots until one sends all its keys to free slots.

use std::cmp::Reverse;

use rowmatch_ir::plan::{Data, PerfectHash, hash};

/// Up to this many keys share one pilot, which generated code then need not load.
const MOST_KEYS_PER_PILOT: usize = 24;

/// A table of 64-bit keys, each followed by its 32-bit words.
pub fn of_keys<const N: usize>(
    keys: &[u64],
    payload: impl Fn(usize) -> [u32; N],
    data: &mut Data,
) -> PerfectHash {
    let hash = |position: usize, seed: u64| hash::of_key(keys[position], seed);
    write(keys.len(), 8 + 4 * N, hash, data, |position, _, slot| {
        slot[..8].copy_from_slice(&keys[position].to_le_bytes());
        slot[8..].copy_from_slice(payload(position).map(u32::to_le_bytes).as_flattened());
    })
}

/// A table of `count` distinct keys. `hash` and `fill` get a key's position and the seed.
pub fn write(
    count: usize,
    slot_bytes: usize,
    hash: impl Fn(usize, u64) -> u64,
    data: &mut Data,
    fill: impl Fn(usize, u64, &mut [u8]),
) -> PerfectHash {
    let (pilot_bits, slot_count) = match count {
        0..=MOST_KEYS_PER_PILOT => (0, count + count * count / 8 + 1),
        _ => ((count / 3).next_power_of_two().ilog2(), count + count / 5),
    };
    let slot_count = slot_count as u32;
    let attempt = |number: u64| {
        let seed = hash::fold(number ^ 0x5851_F42D_4C95_7F2D, hash::MULTIPLIER);
        let hashes: Vec<u64> = (0..count).map(|position| hash(position, seed)).collect();
        Some((seed, pilots(&hashes, pilot_bits, slot_count)?, hashes))
    };
    let (seed, pilots, hashes) = (0..).find_map(attempt).expect("the attempts never end");

    let (slots, bytes) = data.zeroed::<u8>(slot_count as usize * slot_bytes);
    for (position, &hash) in hashes.iter().enumerate() {
        let slot = hash::slot(hash, pilots[bucket(hash, pilot_bits)], slot_count);
        fill(position, seed, &mut bytes[slot * slot_bytes..][..slot_bytes]);
    }
    let pilots = data.array(&pilots);
    PerfectHash { seed, pilot_bits, pilots, slots, slot_count, slot_bytes: slot_bytes as u32 }
}

fn bucket(hash: u64, pilot_bits: u32) -> usize {
    hash.unbounded_shr(64 - pilot_bits) as usize
}

fn pilots(hashes: &[u64], pilot_bits: u32, slot_count: u32) -> Option<Vec<u16>> {
    let mut sorted = hashes.to_vec();
    sorted.sort_unstable();
    let same_bucket = |a: &u64, b: &u64| bucket(*a, pilot_bits) == bucket(*b, pilot_bits);
    let mut buckets: Vec<&[u64]> = sorted.chunk_by(same_bucket).collect();
    buckets.sort_by_key(|bucket| Reverse(bucket.len()));

    let (mut pilots, mut taken) = (vec![0; 1 << pilot_bits], vec![false; slot_count as usize]);
    for members in buckets {
        let mut claim = |pilot: &u16| {
            let slots = members.iter().map(|&hash| hash::slot(hash, *pilot, slot_count));
            let clash = slots.clone().position(|slot| std::mem::replace(&mut taken[slot], true));
            slots.take(clash.unwrap_or(0)).for_each(|slot| taken[slot] = false);
            clash.is_none()
        };
        pilots[bucket(members[0], pilot_bits)] = (0..=u16::MAX).find(&mut claim)?;
    }
    Some(pilots)
}
