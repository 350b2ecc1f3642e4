//! The structures that turn a term of the event into a code.

use super::Offset;

/// How a term becomes a code.
#[derive(Debug)]
pub enum Encoder {
    /// The codes of false and true.
    Bool([u32; 2]),
    /// A long in a narrow range, looked up directly.
    Dense(Dense),
    /// A long that is tested for order. Its code is its rank plus this number.
    Sorted(Sorted, u32),
    /// An estimate of a long's rank. Each bucket has a 32-bit code for its start, and the codes
    /// within it rise evenly from there to that of the next.
    Interpolated(Buckets, Offset),
    /// A long that is only tested for equality. A slot is a 64-bit key and a 32-bit code.
    Hashed(PerfectHash),
    /// A string that is only tested for equality.
    Text(TextHash),
    /// A string that is tested for order, prefixes or suffixes.
    Trie(Trie),
    /// The same, where the cells are short and have few different bytes, as phone prefixes do. Its
    /// code is the rank of its numeral plus this number.
    Numeral(Numeral, Sorted, u32),
    /// An address that is tested against some of IPv6.
    Addresses(Addresses),
    /// A list of strings, which has the code of each element that is among
    /// [a few](Self::MOST_ELEMENTS) cells. The inner encoder gives one more than that, or else 0.
    Elements(Box<Encoder>),
    /// A term that has any number of codes, given by the plan's finder at this position.
    Finder(u32),
}

impl Encoder {
    /// As many codes as a word can mark, beside a bit for all other elements.
    pub const MOST_ELEMENTS: usize = 63;
}

/// Finds the code of an address: a first code, plus how many bounds are at or below it.
#[derive(Debug)]
pub struct Addresses {
    /// The bounds that are IPv4 addresses, and the code before them.
    pub narrow: (Sorted, u32),
    /// The others, each less one, as its high and its low word. Enough of the greatest address
    /// follow for a search to overshoot.
    pub wide: Offset,
    /// The steps of binary search among those.
    pub steps: u32,
    /// The code before them.
    pub first_wide: u32,
}

/// A code for every long from `first` to `last`. Longs beyond them share the nearest one's.
#[derive(Debug)]
pub struct Dense {
    /// The long that the first entry is for.
    pub first: i64,
    /// The long that the last entry is for.
    pub last: i64,
    /// The entries.
    pub codes: Offset,
    /// The size of an entry: 2 or 4.
    pub code_bytes: u8,
}

/// Finds the rank of a long: how many of some sorted keys are below it. It takes no branch.
#[derive(Debug)]
pub struct Sorted {
    /// The 64-bit keys, followed by enough `i64::MAX` for a search to overshoot.
    pub keys: Offset,
    /// Where to start, if not at the first key.
    pub radix: Option<Radix>,
    /// The steps of binary search that then remain.
    pub steps: u32,
}

/// Divides a range of longs evenly. Those beyond it count as its ends.
#[derive(Clone, Copy, Debug)]
pub struct Buckets {
    /// The first long.
    pub low: i64,
    /// The last long.
    pub high: i64,
    /// A bucket holds `2^shift` longs.
    pub shift: u32,
}

impl Buckets {
    /// How far `key` is from the start.
    pub fn distance(self, key: i64) -> u64 {
        key.clamp(self.low, self.high).abs_diff(self.low)
    }

    /// The bucket of `key`.
    pub fn of(self, key: i64) -> usize {
        (self.distance(key) >> self.shift) as usize
    }

    /// How many buckets there are.
    pub fn count(self) -> usize {
        self.of(self.high) + 1
    }
}

/// Maps the leading bits of a long to the first key that shares them.
#[derive(Debug)]
pub struct Radix {
    /// The buckets.
    pub buckets: Buckets,
    /// For unevenly spread keys: per bucket, a 32-bit position in `starts`, and a 32-bit shift
    /// that turns the remaining bits into a distance from there.
    pub refinements: Option<Offset>,
    /// 32-bit positions among the keys, by bucket unless it is refined.
    pub starts: Offset,
}

/// A table in which each key has a slot to itself; see [`hash`](super::hash). A slot that is not
/// in use is all zeros.
#[derive(Debug)]
pub struct PerfectHash {
    /// The seed of the hash function.
    pub seed: u64,
    /// The leading bits of a hash that choose its pilot.
    pub pilot_bits: u32,
    /// The 16-bit pilots.
    pub pilots: Offset,
    /// The slots.
    pub slots: Offset,
    /// How many slots there are.
    pub slot_count: u32,
    /// The size of a slot.
    pub slot_bytes: u32,
}

/// A perfect hash of strings. A slot holds a 32-bit code and length and the first of the string's
/// [words](super::hash::words); then the second if any string is wide or long; then, if any is
/// long, a 64-bit offset of its bytes.
#[derive(Debug)]
pub struct TextHash {
    /// The table.
    pub table: PerfectHash,
    /// Which of [`LENGTH_CLASSES`](super::hash::LENGTH_CLASSES) occur among the strings.
    pub classes: [bool; 4],
}

/// Reads the first bytes of a string as the digits of a number, which then sorts as it does.
#[derive(Debug)]
pub struct Numeral {
    /// Whether strings are read from their end.
    pub backward: bool,
    /// The digit of each of the 256 bytes, and then [`Numeral::END`] itself.
    pub digits: Offset,
    /// How many different digits there are.
    pub base: u32,
    /// How many digits a number has.
    pub length: u32,
}

impl Numeral {
    /// A byte that is in no UTF-8 text. It pads short strings, and its digit is 0.
    pub const END: u8 = 0xFE;
}

/// Finds the rank of a string among sorted strings, [seven bytes](Trie::chunk) at a time.
///
/// A node is a sorted run of chunks, and has one more link than chunks: a search that finds `n`
/// chunks at or below its own follows link `n`. A link is the 32-bit code of the strings that end
/// there, and the 32-bit position, in words, of the node for those that equal chunk `n - 1` and go
/// on, or 0.
#[derive(Debug)]
pub struct Trie {
    /// Whether strings are read from their end.
    pub backward: bool,
    /// The chunks of the root, each less one.
    pub root: Sorted,
    /// The links of the root.
    pub root_links: Offset,
    /// The other nodes, if there are any: each a 64-bit count, its chunks less one, and its links.
    pub nodes: Option<Offset>,
}

impl Trie {
    /// The bytes that one chunk covers.
    pub const CHUNK_BYTES: usize = 7;

    /// So many bytes follow the last node, to be read ahead from any.
    pub const PADDING: usize = 128;

    /// A positive number that sorts as `rest` does, as far as its first seven bytes can tell: those
    /// bytes, then four bits of length, in which 8 stands for "more".
    pub fn chunk(rest: &[u8]) -> i64 {
        let mut bytes = [0; 8];
        let len = rest.len().min(Trie::CHUNK_BYTES);
        bytes[1..=len].copy_from_slice(&rest[..len]);
        i64::from_be_bytes(bytes) << 4 | rest.len().min(8) as i64
    }
}
