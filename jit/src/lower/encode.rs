//! Lowers the lookups that turn a term into its code.

use rowmatch_ir::Type;
use rowmatch_ir::plan::hash::{self, LENGTH_CLASSES, LENGTH_WEIGHT, MULTIPLIER};
use rowmatch_ir::plan::{
    Addresses, Buckets, Dense, Encoder, Numeral, Offset, PerfectHash, Sorted, TextHash, Trie,
};

use super::Lowering;
use super::text::Text;
use crate::abi::{Held, VALUE_BYTES};
use crate::emit::{Operand, Reg, U8, U16, U32, Var, WORD, Width};

impl<'e> Lowering<'e> {
    /// The code of a term, as if it were not null.
    pub(super) fn encode(&self, encoder: &Encoder, term: &Held<'e>) -> Reg<'e> {
        match encoder {
            &Encoder::Bool([no, yes]) => term.word() * (i64::from(yes) - i64::from(no)) + no,
            &Encoder::Dense(Dense { first, last, codes, code_bytes }) => {
                let position = term.word().max(first).min(last) - first;
                self.at(codes).element(position, Width::Unsigned(code_bytes.into()))
            }
            Encoder::Sorted(sorted, first) => self.rank(sorted, term.word()) + *first,
            &Encoder::Interpolated(buckets, ranks) => {
                let distance = distance(buckets, term.word());
                let [start, end] = [0, 4]
                    .map(|next| self.at(ranks + next).element(distance >> buckets.shift, U32));
                start + (distance << (64 - buckets.shift)).mul_high(end - start)
            }
            Encoder::Hashed(table) => self.payload(table, term.word()).load(U32),
            Encoder::Text(table) => self.text_code(table, Text::of(term)),
            Encoder::Trie(trie) => self.trie_code(trie, Text::of(term)),
            Encoder::Numeral(numeral, sorted, first) => {
                self.rank(sorted, self.number(numeral, Text::of(term))) + *first
            }
            Encoder::Addresses(bounds) => self.address_code(bounds, term.words[0], term.words[1]),
            Encoder::Elements(_) | Encoder::Finder(_) => unreachable!("these give many codes"),
        }
    }

    /// Where the codes of [`Encoder::Elements`] start and end. Each is there once.
    pub(super) fn element_codes(
        &self,
        encoder: &Encoder,
        list: &Held<'e>,
        element: &Type,
    ) -> [Reg<'e>; 2] {
        let (e, items) = (self.e, list.word());
        let len = list.null.map_or(list.words[1], |null| null.negated().select(list.words[1], 0));
        let start = e.stack(4 * (Encoder::MOST_ELEMENTS as u32 + 1));
        let (end, seen) = (e.var(start), e.var(e.int(1)));
        e.each(items, items + len * VALUE_BYTES, VALUE_BYTES, |address| {
            let item = Held::read(address, element, self.zeros());
            let code = self.encode(encoder, &item);
            let code = item.null.map_or(code, |null| null.negated().select(code, 0));
            end.get().store(U32, code - 1);
            end.add((seen.get().complement() >> code & 1) * 4);
            seen.set(seen.get() | e.int(1) << code);
        });
        [start, end.get()]
    }

    /// The address of what follows `key` in its slot, or of zeros if it has none.
    pub(super) fn payload(&self, table: &PerfectHash, key: Reg<'e>) -> Reg<'e> {
        let slot = self.slot(table, fold(key ^ table.seed, MULTIPLIER));
        slot.load(WORD).equals(key).select(slot + 8, self.zeros())
    }

    /// See [`hash::slot`].
    fn slot(&self, table: &PerfectHash, hash: Reg<'e>) -> Reg<'e> {
        let displaced = if table.pilot_bits == 0 {
            let bytes = &self.unit.data.bytes()[table.pilots..];
            hash * hash::displacement(u16::from_le_bytes([bytes[0], bytes[1]]))
        } else {
            let pilot = self.at(table.pilots).element(hash >> (64 - table.pilot_bits), U16);
            hash * MULTIPLIER * (pilot * 2 + 1)
        };
        self.at(table.slots) + (((displaced >> 32) * table.slot_count) >> 32) * table.slot_bytes
    }

    fn rank(&self, sorted: &Sorted, key: Reg<'e>) -> Reg<'e> {
        let start = sorted.radix.as_ref().map_or(self.e.int(0), |radix| {
            let distance = distance(radix.buckets, key);
            let mut bucket = distance >> radix.buckets.shift;
            if let Some(refinements) = radix.refinements {
                let refinement = self.at(refinements) + bucket * 8;
                let rest = distance & ((1u64 << radix.buckets.shift) - 1);
                bucket = refinement.load(U32) + (rest >> (refinement + 4).load(U32));
            }
            self.at(radix.starts).element(bucket, U32)
        });
        (0..sorted.steps).rev().fold(start, |position, step| {
            let middle = self.at(sorted.keys + 8 * ((1 << step) - 1)).element(position, WORD);
            middle.less(key).select(position + (1u64 << step), position)
        })
    }

    fn address_code(&self, bounds: &Addresses, high: Reg<'e>, low: Reg<'e>) -> Reg<'e> {
        let (e, Addresses { narrow: (narrow, first), wide, steps, first_wide }) = (self.e, bounds);
        let halve = |position: Reg<'e>, step: u32| {
            let middle = self.at(wide + 16 * ((1 << step) - 1)) + position * 16;
            let [upper, lower] = [0, 8].map(|word| (middle + word).load(WORD));
            let is_below = upper.equals(high).select(lower.below(low), upper.below(high));
            is_below.select(position + (1u64 << step), position)
        };
        let code = e.var(e.int(0));
        e.either(
            (high | low >> 32).equals(0),
            || _ = code.set(self.rank(narrow, low) + *first),
            || _ = code.set((0..*steps).rev().fold(e.int(0), halve) + *first_wide),
        );
        code.get()
    }

    /// See [`hash::words`]. Only the classes of length that occur in the table are read.
    fn text_code(&self, TextHash { table, classes }: &TextHash, text: Text<'e>) -> Reg<'e> {
        let e = self.e;
        let &[tiny, short, wide, long] = classes;
        let class = |at: usize| {
            self.if_length(text, *LENGTH_CLASSES[at].start(), *LENGTH_CLASSES[at].end())
        };
        let ends = |text: Text<'e>, width: Width| {
            [text.start.load(width), (text.start + text.len - width.bytes()).load(width)]
        };
        let (first, second) = (e.var(e.int(0)), e.var(e.int(0)));
        if tiny {
            let text = class(0);
            let [head, tail] = ends(text, U8);
            first.set(head | text.start.element(text.len >> 1, U8) << 8 | tail << 16);
        }
        if short {
            let [head, tail] = ends(class(1), U32);
            first.set(first.get() | head | tail << 32);
        }
        if wide {
            let [head, tail] = ends(class(2), WORD);
            first.set(first.get() | head);
            second.set(tail);
        }
        let is_long = text.len.greater(*LENGTH_CLASSES[2].end());
        if long {
            e.when(is_long, || {
                let last = text.start + text.len - 8;
                first.set(e.int(table.seed as i64));
                e.each_from_first(text.start, last, 8, |at| {
                    first.set(fold(first.get() ^ at.load(WORD), MULTIPLIER));
                });
                second.set(last.load(WORD));
            });
        }

        let other_seed = text.len * LENGTH_WEIGHT + table.seed.rotate_left(32);
        let slot = self.slot(table, fold(first.get() ^ table.seed, second.get() ^ other_seed));
        let mut difference =
            ((slot + 4).load(U32) ^ text.len) | ((slot + 8).load(WORD) ^ first.get());
        if wide || long {
            difference = difference | ((slot + 16).load(WORD) ^ second.get());
        }
        let same = e.var(difference.equals(0));
        if long {
            e.when(is_long, || {
                same.set(self.has_bytes(same.get(), self.data + (slot + 24).load(WORD), text));
            });
        }
        same.get().select(slot.load(U32), 0)
    }

    fn number(
        &self,
        &Numeral { backward, digits, base, length }: &Numeral,
        text: Text<'e>,
    ) -> Reg<'e> {
        (0..length).fold(self.e.int(0), |number, place| {
            let byte =
                if backward { text.start + text.len - 1 - place } else { text.start + place };
            let byte = text.len.greater(place).select(byte, self.at(digits + 256)).load(U8);
            number + self.at(digits).element(byte, U8) * i64::from(base).pow(length - 1 - place)
        })
    }

    /// The first chunk of `text`, and its rank in the root.
    fn trie_root(&self, trie: &Trie, text: Text<'e>) -> (Var<'e>, Reg<'e>) {
        let e = self.e;
        let chunk = e.var(e.int(0));
        e.either(
            text.len.below(8),
            || _ = chunk.set(self.tiny_chunk(text, trie.backward)),
            || _ = chunk.set(chunk_at(text, e.int(0), trie.backward)),
        );
        (chunk, self.rank(&trie.root, chunk.get()))
    }

    /// The address of the node that `text` would go on to from the root.
    pub(super) fn trie_child(&self, trie: &Trie, nodes: Offset, text: Text<'e>) -> Reg<'e> {
        let (_, rank) = self.trie_root(trie, text);
        self.at(nodes) + (self.at(trie.root_links).element(rank, WORD) >> 32) * 8
    }

    fn trie_code(&self, trie: &Trie, text: Text<'e>) -> Reg<'e> {
        let (e, (chunk, rank)) = (self.e, self.trie_root(trie, text));
        let link = e.var(self.at(trie.root_links).element(rank, WORD));
        let Some(nodes) = trie.nodes else { return link.get().low_half() };
        // The key before the rank is the chunk less one exactly if the chunk is in the node.
        let goes_on = |key_before: Reg<'e>| {
            (key_before.load(WORD) + 1).equals(chunk.get()) & (link.get() >> 32).differs(0)
        };
        e.when(goes_on(self.at(trie.root.keys) + rank * 8 - 8), || {
            let depth = e.var(e.int(0));
            e.repeat(|| {
                chunk.set(chunk_at(text, depth.add(Trie::CHUNK_BYTES), trie.backward));
                let node = self.at(nodes) + (link.get() >> 32) * 8;
                let count = node.load(WORD);
                // The count sits where the key before the first would.
                let (before, left) = (e.var(node), e.var(count + 1));
                e.repeat(|| {
                    let half = left.get() >> 1;
                    let middle = before.get() + half * 8;
                    before.set(middle.load(WORD).less(chunk.get()).select(middle, before.get()));
                    left.set(left.get() - half).greater(1)
                });
                link.set((before.get() + count * 8 + 8).load(WORD));
                goes_on(before.get())
            });
        });
        link.get().low_half()
    }

    /// The [chunk](Trie::chunk) of a string of under eight bytes.
    fn tiny_chunk(&self, text: Text<'e>, backward: bool) -> Reg<'e> {
        let placed = |text: Text<'e>, at: Reg<'e>, width| (text.start + at).load(width) << (at * 8);
        let (tiny, short) = (self.if_length(text, 1, 3), self.if_length(text, 4, 7));
        let bytes =
            tiny.start.load(U8) | placed(tiny, tiny.len >> 1, U8) | placed(tiny, tiny.len - 1, U8);
        let bytes = bytes | short.start.load(U32) | placed(short, short.len - 4, U32);
        let leading =
            if backward { bytes << ((self.e.int(8) - text.len) * 8) } else { bytes.swap_bytes() };
        leading >> 8 << 4 | text.len
    }
}

/// The [chunk](Trie::chunk) at `depth` of a string of eight bytes or more, and more than `depth`.
fn chunk_at<'e>(text: Text<'e>, depth: Reg<'e>, backward: bool) -> Reg<'e> {
    // Near the far end, read the last whole word and shift out what has been seen.
    let (last, rest) = (text.len - 8, (text.len - depth).min_unsigned(8));
    let near = depth.min_unsigned(last);
    let word = match backward {
        true => (text.start + last - near).load(WORD),
        false => (text.start + near).load(WORD).swap_bytes(),
    };
    word << ((depth - near) * 8) >> 8 << 4 | rest
}

/// See [`Buckets::distance`].
fn distance(buckets: Buckets, key: Reg<'_>) -> Reg<'_> {
    key.max(buckets.low).min(buckets.high) - buckets.low
}

/// See [`hash::fold`].
fn fold<'e>(a: Reg<'e>, b: impl Operand<'e>) -> Reg<'e> {
    let b = b.beside(a);
    (a * b) ^ a.mul_high(b)
}
