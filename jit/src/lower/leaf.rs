//! Lowers the leaves of a partition: from a bin's slot to its rows.

use cranelift_codegen::ir::types::I64X2;
use rowmatch_ir::plan::{Bitmaps, Blocks, Bound, Leaf};

use super::Lowering;
use super::search::{Probe, Sink};
use super::vector::{Lanes, Vectors};
use crate::emit::{Reg, U16, U32, WORD};

impl<'e> Lowering<'e> {
    pub(super) fn single(&mut self, row: Reg<'e>, probe: &Probe<'_, 'e>) {
        match probe.check {
            None if let Sink::First(_) = probe.sink => probe.sink.offer(row, self.e.bool(true)),
            None => probe.sink.offer(row, row.differs(0)),
            Some(_) => self.e.when(row, || self.candidate(row, None, probe)),
        }
    }

    pub(super) fn list(&mut self, [start, end]: [Reg<'e>; 2], probe: &Probe<'_, 'e>) {
        let e = self.e;
        let (Sink::All(out, brim), None) = (probe.sink, probe.check) else {
            return e.each(start, end, 4, |row| self.candidate(row.load(U32), None, probe));
        };
        // Copying too much and then counting right takes no branch for a list of usual length.
        let distance = out.get() - start;
        brim.inspect(|brim| brim.check(end + distance));
        e.each_from_first(start, end, 4 * Leaf::OVERSHOOT as u32, |from| {
            for at in (0..4 * Leaf::OVERSHOOT).step_by(16) {
                (from + distance + at).store_whole((from + at).load_as(I64X2));
            }
        });
        out.set(end + distance);
    }

    pub(super) fn blocks(&mut self, blocks: &Blocks, first: Reg<'e>, probe: &Probe<'_, 'e>) {
        self.each_block(blocks, first, |lowering, block| lowering.block(blocks, block, probe));
    }

    pub(super) fn summarised(
        &mut self,
        summaries: &Blocks,
        blocks: &Blocks,
        first: Reg<'e>,
        probe: &Probe<'_, 'e>,
    ) {
        let e = self.e;
        self.each_block(summaries, first, |lowering, summary| {
            each_set_bit(lowering.test_block(summaries, summary, probe), |lane| {
                let number = (summary + Blocks::ROWS).element(lane, U32);
                lowering.block(
                    blocks,
                    lowering.at(blocks.start) + number * blocks.block_bytes,
                    probe,
                );
            });
            e.bool(true)
        });
    }

    /// Passes on the rows of one block, and gives whether later rows still matter.
    fn block(&mut self, blocks: &Blocks, block: Reg<'e>, probe: &Probe<'_, 'e>) -> Reg<'e> {
        let hits = self.test_block(blocks, block, probe);
        let to_check = (block + Blocks::TO_CHECK).load(U16);
        self.each_bit(hits, blocks.lanes, block + Blocks::ROWS, Some(to_check), probe)
    }

    /// Visits the blocks of the bin whose first block has this number, while `visit` gives true.
    fn each_block(
        &mut self,
        blocks: &Blocks,
        first: Reg<'e>,
        visit: impl FnOnce(&mut Self, Reg<'e>) -> Reg<'e>,
    ) {
        let (e, start) = (self.e, self.at(blocks.start));
        let block = e.var(start + first * blocks.block_bytes);
        let further =
            |at: u32| start + (block.get() + (Blocks::FURTHER + at)).load(U32) * blocks.block_bytes;
        let (next, end) = (e.var(further(0)), further(4));
        e.repeat(|| {
            let goes_on = visit(self, block.get());
            let has_more = block.set(next.get()).below(end);
            next.add(blocks.block_bytes);
            has_more & goes_on
        });
    }

    /// A bit for each box of the block at `block` that holds the event and passes the filter.
    fn test_block(&mut self, blocks: &Blocks, block: Reg<'e>, probe: &Probe<'_, 'e>) -> Reg<'e> {
        let count = blocks.lanes;
        let outside = |&Bound { coordinate, lane_bytes, offset, is_mask }: &Bound| {
            if is_mask {
                let bit = self.e.int(1) << probe.point.coordinate(coordinate);
                let (bit, masks) = (
                    Lanes::splat(bit.narrowed(lane_bytes), count),
                    Lanes::load(block + offset, count, lane_bytes),
                );
                return masks.zip(&bit, |masks, bit| (masks & bit).equals(0));
            }
            let here = Lanes::splat(probe.point.coordinate(coordinate).narrowed(lane_bytes), count);
            let starts = Lanes::load(block + offset, count, lane_bytes);
            let lengths = Lanes::load(block + (offset + count * lane_bytes), count, lane_bytes);
            here.zip(&starts, |here, start| here - start).zip(&lengths, Reg::greater)
        };
        let mut hits = block.load(U16);
        if !blocks.bounds.is_empty() {
            hits = hits.and_not(
                Lanes::junction(false, blocks.bounds.iter().map(outside).collect()).to_bits(),
            );
        }
        if self.is_true(blocks.filter) {
            return hits;
        }
        let mut vectors = Vectors::new(self.program, count);
        for part in self.program.parts([blocks.filter], |reads| !reads.row || !reads.input) {
            match blocks.columns.iter().find(|(column, ..)| *column == part) {
                Some(&(_, offset, lane_bytes)) => {
                    vectors.set(part, Lanes::load(block + offset, count, lane_bytes))
                }
                None => {
                    let known =
                        self.known.get(&part).cloned().unwrap_or_else(|| self.attempt(part));
                    vectors.set_uniform(part, known.value.word());
                }
            }
        }
        hits & vectors.lanes(blocks.filter).to_bits()
    }

    /// Probes the bin whose words lie from `start` to `end`.
    pub(super) fn bitmaps(
        &mut self,
        bitmaps: &Bitmaps,
        [start, end]: [Reg<'e>; 2],
        probe: &Probe<'_, 'e>,
    ) {
        let (e, step, firsts) = (self.e, bitmaps.chunk_words, Bitmaps::firsts(&bitmaps.axes));
        let (chunks, rows) = (self.at(bitmaps.chunks), self.at(bitmaps.rows));
        let chosen =
            |(&axis, &first): (&_, &u32)| chunks + (probe.point.run(axis) + first) * (step * 8);
        let chosen: Vec<Reg<'e>> = bitmaps.axes.iter().zip(&firsts).map(chosen).collect();
        let all = |load: &dyn Fn(Reg<'e>) -> Reg<'e>| {
            chosen[1..].iter().fold(load(chosen[0]), |all, &bitmap| all & load(bitmap))
        };
        if step == 1 {
            self.each_bit(all(&|bitmap| bitmap.load(WORD)), 64, rows, None, probe);
            return;
        }
        // Intersect up to 64 words, noting which are not empty, then visit only those.
        let (results, word_bytes) = (e.stack(64 * 8), firsts[chosen.len()] * 8);
        e.each(start, end, 64, |start| {
            let occupied = e.var(e.int(0));
            e.each_from_first(e.int(0), (end - start).min(64), step, |word| {
                let chunk = (start + word) * word_bytes;
                let empty = (0..step / 2).map(|vector| {
                    let result = all(&|bitmap| (bitmap + chunk + 16 * vector).load_lazily(I64X2));
                    (results + word * 8 + 16 * vector).store_whole(result);
                    result.equals(0)
                });
                let bits = Lanes::new(empty).to_bits() ^ ((1 << step) - 1);
                occupied.set(occupied.get() | bits << word);
            });
            each_set_bit(occupied.get(), |word| {
                let rows = rows + (start + word) * (64 * 4);
                e.jump_unless(
                    self.each_bit(results.element(word, WORD), 64, rows, None, probe),
                    probe.done,
                );
            });
        });
    }

    /// Passes on the row, from the array `rows`, of each bit that is set among the low `width`.
    /// Given a mask `to_check`, only its bits are checked. Gives whether later rows still matter.
    fn each_bit(
        &mut self,
        bits: Reg<'e>,
        width: u32,
        rows: Reg<'e>,
        to_check: Option<Reg<'e>>,
        probe: &Probe<'_, 'e>,
    ) -> Reg<'e> {
        let e = self.e;
        let mut left = bits;
        if probe.check.is_none() {
            // Whether there is a first bit is hard to predict; that there is no second is easy.
            let first = (bits | 1u64 << (width - 1)).trailing_zeros();
            probe.sink.offer(rows.element(first, U32), bits.differs(0));
            if let Sink::First(_) = probe.sink {
                return bits.equals(0);
            }
            left = without_lowest(bits);
        }
        each_set_bit(left, |bit| {
            self.candidate(
                rows.element(bit, U32),
                to_check.map(|to_check| to_check >> bit & 1),
                probe,
            );
        });
        e.bool(true)
    }

    /// Passes on `row` if it passes the check. Rows come in order, so a first one ends the probe.
    fn candidate(&mut self, row: Reg<'e>, needs_check: Option<Reg<'e>>, probe: &Probe<'_, 'e>) {
        let (e, accepted, rejected) = (self.e, self.e.label(), self.e.label());
        if let Some(check) = probe.check {
            needs_check.inspect(|&needs_check| e.jump_unless(needs_check, accepted));
            self.record = Some(self.record_of(row));
            self.branch(check, false, rejected);
            self.record = None;
        }
        e.place(accepted);
        probe.sink.offer(row, e.bool(true));
        if let Sink::First(_) = probe.sink {
            e.jump(probe.done);
        }
        e.place(rejected);
    }
}

/// Runs `visit` on the position of each bit that is set, lowest first.
pub(super) fn each_set_bit<'e>(bits: Reg<'e>, visit: impl FnOnce(Reg<'e>)) {
    let (e, left) = (bits.emitter(), bits.emitter().var(bits));
    e.when(bits, || {
        e.repeat(|| {
            visit(left.get().trailing_zeros());
            left.set(without_lowest(left.get()))
        });
    });
}

fn without_lowest(bits: Reg<'_>) -> Reg<'_> {
    bits & (bits - 1)
}
