//! Picks and writes the structure that turns a term into its code.

use hashbrown::HashSet;
use rowmatch_ir::Ip;
use rowmatch_ir::Value;
use rowmatch_ir::plan::hash::{self, LENGTH_CLASSES};
use rowmatch_ir::plan::{Addresses, Data, Dense, Encoder, TextHash};

use super::{numeral, perfect, sorted, trie};
use crate::plan::domain::Keys;

/// A dense table may have this many entries, and this many more for each key.
const DENSE_ENTRIES: u64 = 4096;
const DENSE_ENTRIES_PER_KEY: u64 = 4;

impl Keys<i64> {
    /// Whether a key's code is looked up directly.
    pub fn is_dense(&self) -> bool {
        match self {
            Keys::Cuts { cuts, .. } => dense_range(cuts.iter().copied()).is_some(),
            Keys::Points(points) => dense_range(points.iter().map(|&(key, _)| key)).is_some(),
        }
    }
}

pub fn of_bool(keys: &Keys<i64>) -> Encoder {
    Encoder::Bool([0, 1].map(|key| match keys {
        Keys::Cuts { cuts, first } => first + cuts.partition_point(|&cut| cut <= key) as u32,
        Keys::Points(points) => {
            points.iter().find(|point| point.0 == key).map_or(0, |point| point.1)
        }
    }))
}

pub fn of_numbers(keys: Keys<i64>, data: &mut Data) -> Encoder {
    match keys {
        Keys::Cuts { cuts, first } => {
            let Some((low, len)) = dense_range(cuts.iter().copied()) else {
                return Encoder::Sorted(sorted::write(&cuts, data), first);
            };
            let mut codes = vec![0; len];
            codes[0] = first;
            cuts.iter().for_each(|cut| codes[(cut - low) as usize] += 1);
            (1..len).for_each(|at| codes[at] += codes[at - 1]);
            dense(low, &codes, data)
        }
        Keys::Points(points) => {
            let Some((low, len)) = dense_range(points.iter().map(|&(key, _)| key)) else {
                let keys: Vec<u64> = points.iter().map(|&(key, _)| key as u64).collect();
                return Encoder::Hashed(perfect::of_keys(&keys, |at| [points[at].1], data));
            };
            let mut codes = vec![0; len];
            points.iter().for_each(|&(key, code)| codes[(key - low) as usize] = code);
            dense(low, &codes, data)
        }
    }
}

/// The start and length of a small table with an entry on each side of all `keys`, if one exists.
fn dense_range(keys: impl ExactSizeIterator<Item = i64> + Clone) -> Option<(i64, usize)> {
    let most = DENSE_ENTRIES + DENSE_ENTRIES_PER_KEY * keys.len() as u64;
    let (low, high) = (keys.clone().min()?.checked_sub(1)?, keys.max()?.checked_add(1)?);
    (high.abs_diff(low) < most).then(|| (low, high.abs_diff(low) as usize + 1))
}

fn dense(first: i64, codes: &[u32], data: &mut Data) -> Encoder {
    let narrow: Result<Vec<u16>, _> = codes.iter().map(|&code| u16::try_from(code)).collect();
    let (offset, code_bytes) = match narrow {
        Ok(narrow) => (data.array(&narrow), 2),
        Err(_) => (data.array(codes), 4),
    };
    Encoder::Dense(Dense {
        first,
        last: first + (codes.len() as i64 - 1),
        codes: offset,
        code_bytes,
    })
}

pub fn of_addresses(keys: Keys<Ip>, data: &mut Data) -> Encoder {
    let Keys::Cuts { cuts, first } = keys else { unreachable!("addresses are read in order") };
    let (narrow, wide) = cuts.split_at(cuts.partition_point(|cut| cut.is_version_4()));
    let narrow = Vec::from_iter(narrow.iter().map(|cut| cut.position() as i64));
    let steps = sorted::steps(wide.len());
    let keys = wide.iter().map(|cut| cut.position() - 1);
    let keys = keys.chain(std::iter::repeat(u128::MAX)).take(1 << steps);
    let keys = Vec::from_iter(keys.map(|key| [(key >> 64) as u64, key as u64]));
    Encoder::Addresses(Addresses {
        narrow: (sorted::write(&narrow, data), first),
        wide: data.array(&keys),
        steps,
        first_wide: first + narrow.len() as u32,
    })
}

pub fn of_texts(keys: Keys<&[u8]>, backward: bool, data: &mut Data) -> Encoder {
    match keys {
        Keys::Cuts { cuts, first } => numeral::write(&cuts, first, backward, data)
            .unwrap_or_else(|| Encoder::Trie(trie::write(&cuts, first, backward, data))),
        Keys::Points(points) => Encoder::Text(text_hash(&points, data)),
    }
}

fn text_hash(points: &[(&[u8], u32)], data: &mut Data) -> TextHash {
    let classes =
        LENGTH_CLASSES.map(|class| points.iter().any(|(text, _)| class.contains(&text.len())));
    let [.., wide, long] = classes;
    let keep = |(text, _): &(&[u8], u32)| {
        if LENGTH_CLASSES[3].contains(&text.len()) { data.packed(text) as u64 } else { 0 }
    };
    let offsets: Vec<u64> = points.iter().map(keep).collect();

    let hash = |position: usize, seed: u64| {
        let text = points[position].0;
        hash::of_words(hash::words(text, seed), text.len(), seed)
    };
    let words = 2 + usize::from(wide || long) + usize::from(long);
    let table = perfect::write(points.len(), 8 * words, hash, data, |position, seed, slot| {
        let (text, code) = points[position];
        let [first, second] = hash::words(text, seed);
        let all = [u64::from(code) | (text.len() as u64) << 32, first, second, offsets[position]];
        slot.copy_from_slice(all.map(u64::to_le_bytes)[..words].as_flattened());
    });
    TextHash { table, classes }
}

/// Finds the `sought` of `cells` among the elements of a list, if they are few and all strings.
pub fn of_elements(cells: &[Value<'_>], sought: &[bool], data: &mut Data) -> Option<Encoder> {
    (cells.len() <= Encoder::MOST_ELEMENTS).then_some(())?;
    let sought = cells.iter().zip(1..).zip(sought).filter(|&(_, &is_sought)| is_sought);
    let texts = sought.map(|((&cell, code), _)| match cell {
        Value::String(text) => Some((text.as_bytes(), code)),
        _ => None,
    });
    let texts: Vec<_> = texts.collect::<Option<_>>()?;
    let is_distinct =
        texts.iter().map(|(text, _)| text).collect::<HashSet<_>>().len() == texts.len();
    is_distinct.then(|| Encoder::Elements(of_texts(Keys::Points(texts), false, data).into()))
}
