//! Overlaps the cache misses of a large index.
//!
//! A probe branches on what it loads, so the processor cannot start on the next probe's misses.
//! Code without such branches therefore reads the same memory first. Cranelift has no prefetch
//! instruction, but a plain load does as well where little else lies between two of them.

use rowmatch_ir::plan::{Blocks, Dimension, Encoder, Leaf, Partition, Search, Trie};
use rowmatch_ir::{Expr, Node, Op, Program, Relation};

use super::Lowering;
use super::column::Source;
use super::search::{Place, Point};
use super::text::Text;
use crate::emit::{Reg, U8, U32, WORD};

/// How many events of a batch go through each step together.
const GROUP: u32 = 64;
const LINE: usize = 64;
/// Beyond this many bytes, the processor's own prefetching has taken over.
const MOST_TOUCHED: u32 = 320;

/// For some dimensions, the address of the code of one event or, to be indexed, of event 0.
pub type Codes<'e> = Vec<(&'e Dimension, Reg<'e>)>;

/// Whether `expr` is quick, allocates nothing and gives the same value every time.
fn is_light(program: &Program, expr: Expr) -> bool {
    let mut is_light = true;
    program.walk([expr], |part| {
        is_light &= !matches!(
            program.node(part),
            Node::Each { .. }
                | Node::Apply(
                    Op::Call(_)
                        | Op::Round(_)
                        | Op::List
                        | Op::Record
                        | Op::Relate(Relation::Matches),
                    _
                )
        );
        is_light
    });
    is_light
}

fn far_partitions(search: &Search) -> impl Iterator<Item = &Partition> {
    let is_far = |it: &&Partition| it.bytes >= search.far_bytes && !it.bins.axes().is_empty();
    search.partitions.iter().filter(is_far)
}

fn is_within(partition: &Partition, search: &Search, codes: &Codes<'_>) -> bool {
    partition
        .bins
        .axes()
        .iter()
        .all(|axis| code(codes, &search.dimensions[axis.dimension]).is_some())
}

/// The address that `codes` have for `dimension`.
pub fn code<'e>(codes: &Codes<'e>, dimension: &Dimension) -> Option<Reg<'e>> {
    codes.iter().find(|(known, _)| std::ptr::eq(*known, dimension)).map(|&(_, address)| address)
}

impl<'e> Lowering<'e> {
    /// Encodes some of the events from `start` to `end`, and reads the bins that they lead to.
    /// Gives where those events end, and their codes.
    pub(super) fn look_ahead(
        &mut self,
        search: &'e Search,
        sources: &[Source<'e>],
        [start, end]: [Reg<'e>; 2],
    ) -> (Reg<'e>, Codes<'e>) {
        let (e, program) = (self.e, self.program);
        let has_one_code = |it: &&Dimension| {
            !matches!(it.encoder, None | Some(Encoder::Elements(_) | Encoder::Finder(_)))
        };
        let early = search.dimensions.iter().filter(has_one_code);
        let early = early.filter(|it| is_light(program, it.term) && is_light(program, search.gate));
        let mut codes: Codes<'e> = early.map(|dimension| (dimension, start)).collect();
        let bins =
            Vec::from_iter(far_partitions(search).filter(|it| is_within(it, search, &codes)));
        if bins.is_empty() && codes.iter().all(|(it, _)| it.bytes < search.far_bytes) {
            return (end, Codes::new());
        }
        codes.iter_mut().for_each(|(_, array)| *array = e.stack(4 * GROUP) - start * 4);
        let events = [start, end.min_unsigned(start + GROUP)];

        // The shorter a loop's body, the more of its misses are under way at once.
        let (far, near): (Codes<'e>, _) =
            codes.iter().partition(|it| it.0.bytes >= search.far_bytes);
        for pass in far.chunks(1).chain((!near.is_empty()).then_some(&near[..])) {
            if let [(dimension @ Dimension { encoder: Some(Encoder::Trie(trie)), .. }, _)] = pass
                && let Some(nodes) = trie.nodes
            {
                self.each_event(search, pass, sources, events, |lowering, _| {
                    let term = lowering.expr(dimension.term);
                    let child = lowering.trie_child(trie, nodes, Text::of(&term));
                    lowering.touch([child], Trie::PADDING as u32);
                });
            }
            self.each_event(search, pass, sources, events, |lowering, event| {
                for &(dimension, array) in pass {
                    (array + event * 4).store(U32, lowering.place(dimension).code);
                }
            });
        }
        if !bins.is_empty() {
            e.each_from_first(events[0], events[1], 1, |event| {
                let place = |dimension| {
                    let code = code(&codes, dimension).map(|array| array.element(event, U32));
                    Place::of_code(code.unwrap_or_else(|| e.int(0)))
                };
                let places = Vec::from_iter(search.dimensions.iter().map(place));
                bins.iter().for_each(|partition| self.touch_bin(partition, Point(&places)));
            });
        }
        (events[1], codes)
    }

    /// Runs `body` on each event that has the fields for `pass`, and passes the gate. The others
    /// get code 0 there, which is as safe to follow as any.
    fn each_event(
        &mut self,
        search: &Search,
        pass: &[(&Dimension, Reg<'e>)],
        sources: &[Source<'e>],
        [start, end]: [Reg<'e>; 2],
        body: impl FnOnce(&mut Self, Reg<'e>),
    ) {
        let (e, on_failure) = (self.e, self.on_failure);
        let read = pass.iter().map(|(dimension, _)| dimension.term).chain([search.gate]);
        let fields = Vec::from_iter(read.flat_map(|expr| self.program.fields_read(expr)));
        e.each_from_first(start, end, 1, |event| {
            pass.iter().for_each(|&(_, array)| (array + event * 4).store(U32, e.int(0)));
            self.on_failure = e.label();
            let is_wanted = |field| fields.contains(&field);
            self.event = self.read_columns(sources, event, &self.unit.input, is_wanted);
            self.branch(search.gate, false, self.on_failure);
            body(self, event);
            e.place(self.on_failure);
        });
        self.known.clear();
        self.on_failure = on_failure;
    }

    /// Reads one event's bins in all far partitions, if that is several and has not been done.
    pub(super) fn touch_bins(&mut self, search: &'e Search, point: Point<'_, 'e>) {
        let cold = far_partitions(search).filter(|it| !is_within(it, search, &self.codes));
        let cold = Vec::from_iter(cold);
        if cold.len() > 1 || cold.iter().any(|partition| point.found_along(partition).is_some()) {
            for partition in cold {
                self.each_point(partition, point, |it, point| it.touch_bin(partition, point));
            }
        }
    }

    fn touch_bin(&self, partition: &Partition, point: Point<'_, 'e>) {
        let first = self.locate(partition, point)(0);
        match &partition.leaf {
            Leaf::Single | Leaf::Bitmaps(_) => self.keep(first),
            Leaf::List(rows) => self.touch([self.at(*rows) + first * 4], 1),
            Leaf::Blocks(blocks) | Leaf::Summarised(blocks, _) => {
                let block = |number| self.at(blocks.start) + number * blocks.block_bytes;
                let [next, end] =
                    [0, 4].map(|at| (block(first) + (Blocks::FURTHER + at)).load(U32));
                let second = next.below(end).select(next, first);
                self.touch([block(first), block(second)], blocks.block_bytes);
            }
        }
    }

    /// Reads from each cache line of so many bytes at each address.
    fn touch<const N: usize>(&self, addresses: [Reg<'e>; N], bytes: u32) {
        let last = bytes.min(MOST_TOUCHED) - 1;
        let offsets = (0..last).step_by(LINE).chain([last]);
        let bytes = offsets.flat_map(|offset| addresses.map(|address| (address + offset).load(U8)));
        self.keep(bytes.fold(self.e.int(0), |all, byte| all | byte));
    }

    /// Stops Cranelift from dropping the loads behind `value`.
    fn keep(&self, value: Reg<'e>) {
        self.e.stack(8).store(WORD, value);
    }
}
