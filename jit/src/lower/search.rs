//! Lowers a search: its gate, its codes, and a probe of each partition.

use rowmatch_ir::plan::{
    Axis, Bins, Coordinate, Dimension, Directory, Encoder, Leaf, Measure, Partition, Search, Tree,
};
use rowmatch_ir::{Expr, Kind};
use rowmatch_runtime::helper::Helper;

use super::sort::Marks;
use super::{Lowering, ahead};
use crate::abi::VALUE_BYTES;
use crate::emit::{Label, Reg, U32, Var, WORD, Width};

/// Each stays in a register or on the stack throughout, which slows register allocation.
const MOST_EVALUATED_AHEAD: usize = 48;

/// Where the rows that a search finds go.
#[derive(Clone, Copy)]
pub enum Sink<'e> {
    /// To this address, which moves on, perhaps as far as a brim.
    All(Var<'e>, Option<Brim<'e>>),
    /// Into marks, if they lie in the window that starts at this row.
    Window(Marks<'e>, Reg<'e>),
    /// Into the least of them, which is 0 until there is one.
    First(Var<'e>),
}

/// The end of the room for rows. Writing may [overshoot](Leaf::OVERSHOOT) it.
#[derive(Clone, Copy)]
pub struct Brim<'e> {
    pub address: Reg<'e>,
    /// Where to go if the rows do not fit.
    pub on_overflow: Label,
}

impl<'e> Brim<'e> {
    pub fn check(self, end: Reg<'e>) {
        end.emitter().jump_if(self.address.below(end), self.on_overflow);
    }
}

/// What the event has in one dimension.
#[derive(Clone, Copy)]
pub struct Place<'e> {
    term: Reg<'e>,
    /// Its code. With a finder, that is the one being probed.
    pub code: Reg<'e>,
    /// With a finder, where all its codes start and end.
    found: Option<[Reg<'e>; 2]>,
}

/// What the event has in each dimension.
#[derive(Clone, Copy)]
pub struct Point<'p, 'e>(pub &'p [Place<'e>]);

/// The probe of one bin of a partition.
pub struct Probe<'p, 'e> {
    pub point: Point<'p, 'e>,
    pub sink: Sink<'e>,
    /// What each row must pass, unless that is nothing.
    pub check: Option<Expr>,
    /// The end of the probe.
    pub done: Label,
}

impl<'e> Sink<'e> {
    /// Takes `row` if `is_real`, without a branch.
    pub fn offer(self, row: Reg<'e>, is_real: Reg<'e>) {
        match self {
            Sink::All(end, brim) => {
                end.get().store(U32, row);
                let end = end.add(is_real.widened() * 4);
                brim.inspect(|brim| brim.check(end));
            }
            Sink::Window(marks, first) => {
                let bit = row - first;
                row.emitter().when(is_real & bit.below(marks.bits()), || marks.set(bit));
            }
            Sink::First(first) => {
                let (row, least) = (is_real.select(row, 0), first.get());
                first.set(if least.is_constant(0) {
                    row
                } else {
                    (least - 1).min_unsigned(row - 1) + 1
                });
            }
        }
    }
}

impl<'e> Place<'e> {
    /// A place that serves for a grid alone.
    pub fn of_code(code: Reg<'e>) -> Self {
        Place { term: code, code, found: None }
    }
}

impl<'e> Point<'_, 'e> {
    pub fn coordinate(self, Coordinate { dimension, measure }: Coordinate) -> Reg<'e> {
        let Place { term, code, .. } = self.0[dimension];
        match measure {
            Measure::Code => code,
            Measure::Term => term,
            Measure::Window(low) => term.max(low).min(low + i64::from(u32::MAX)) - low + i32::MIN,
        }
    }

    /// The run of `axis` that the event lies in.
    pub fn run(self, axis: Axis) -> Reg<'e> {
        (self.0[axis.dimension].code >> axis.shift) - axis.first.unwrap_or(0)
    }

    /// The dimension of a partition in which the event has any number of codes, and those codes.
    pub fn found_along(self, partition: &Partition) -> Option<(usize, [Reg<'e>; 2])> {
        let mut axes = partition.bins.axes().iter();
        axes.find_map(|axis| Some((axis.dimension, self.0[axis.dimension].found?)))
    }
}

impl<'e> Lowering<'e> {
    /// The first row that `search` finds, or 0.
    pub(super) fn first_row(&mut self, search: &'e Search) -> Reg<'e> {
        let first = self.e.var(self.e.int(0));
        self.search(search, Sink::First(first));
        first.get()
    }

    pub(super) fn search(&mut self, search: &'e Search, sink: Sink<'e>) {
        let (e, done) = (self.e, self.e.label());
        self.branch(search.gate, false, done);
        let places: Vec<_> =
            search.dimensions.iter().map(|dimension| self.place(dimension)).collect();
        self.touch_bins(search, Point(&places));
        self.evaluate_ahead(search);
        for partition in &search.partitions {
            self.each_point(partition, Point(&places), |it, point| {
                it.probe(partition, point, sink)
            });
        }
        self.known.clear();
        e.place(done);
        search.otherwise.iter().for_each(|otherwise| self.search(otherwise, sink));
    }

    /// Visits `point` with each of the codes that it has along the axes of `partition`.
    pub(super) fn each_point(
        &mut self,
        partition: &Partition,
        point: Point<'_, 'e>,
        visit: impl FnOnce(&mut Self, Point<'_, 'e>),
    ) {
        let Some((dimension, [start, end])) = point.found_along(partition) else {
            return visit(self, point);
        };
        self.e.each(start, end, 4, |code| {
            let mut places = point.0.to_vec();
            places[dimension].code = code.load(U32);
            visit(self, Point(&places));
        });
    }

    pub(super) fn place(&mut self, dimension: &Dimension) -> Place<'e> {
        let e = self.e;
        let (value, mut found) = (self.expr(dimension.term), None);
        let code = match &dimension.encoder {
            None => e.int(0),
            Some(_) if let Some(code) = ahead::code(&self.codes, dimension) => code.load(U32),
            Some(Encoder::Finder(finder)) => {
                let (term, count) = (e.stack(VALUE_BYTES), e.stack(8));
                value.write(term, &self.program.ty(dimension.term).kind);
                let arguments = [self.workspace, self.rules, e.int((*finder).into()), term, count];
                let codes = e.call(Helper::Find, &arguments);
                found = Some([codes, codes + count.load(WORD) * 4]);
                e.int(0)
            }
            Some(Encoder::Elements(encoder)) => {
                let Kind::List(element) = self.program.ty(dimension.term).kind.plain() else {
                    unreachable!("only a list has elements")
                };
                found = Some(self.element_codes(encoder, &value, element));
                e.int(0)
            }
            Some(encoder) => {
                let code = self.encode(encoder, &value);
                value.null.map_or(code, |null| null.select(e.int(dimension.null_code.into()), code))
            }
        };
        Place { term: value.word(), code, found }
    }

    /// Evaluates once, before any row, the parts of checks and filters that read only the event.
    fn evaluate_ahead(&mut self, search: &Search) {
        let blocks = search.partitions.iter().flat_map(|partition| partition.leaf.blocks());
        let filters = blocks.map(|blocks| blocks.filter);
        let tests = search.partitions.iter().map(|partition| partition.check).chain(filters);
        let mut parts = self.program.parts(tests, |reads| reads.only_input() || reads.only_row());
        parts.retain(|&part| self.program.reads(part).input);
        for &part in parts.iter().take(MOST_EVALUATED_AHEAD) {
            let known = self.attempt(part);
            self.known.insert(part, known);
        }
    }

    /// Finds the bin of `point`, and gives a way to read each number of its slot.
    pub(super) fn locate(
        &self,
        partition: &Partition,
        point: Point<'_, 'e>,
    ) -> impl Fn(u32) -> Reg<'e> + use<'e> {
        let bin = match &partition.bins {
            Bins::Grid(axes) => {
                axes.iter().fold(self.e.int(0), |bin, &axis| bin * axis.size + point.run(axis))
            }
            Bins::Tree(tree) => self.descend(tree, point),
        };
        let slot = match &partition.directory {
            Directory::None => None,
            Directory::Direct(slots) => {
                let trimmed = partition.bins.axes().iter().filter(|axis| axis.first.is_some());
                let has_bin =
                    trimmed.map(|&axis| point.run(axis).below(axis.size)).reduce(|a, b| a & b);
                let slot = self.at(*slots) + bin * 4;
                Some(has_bin.map_or(slot, |has_bin| has_bin.select(slot, self.zeros())))
            }
            Directory::Hashed(table) => Some(self.payload(table, bin)),
        };
        move |nth| slot.map_or(bin, |slot| (slot + 4 * nth).load(U32))
    }

    fn probe(&mut self, partition: &'e Partition, point: Point<'_, 'e>, sink: Sink<'e>) {
        let e = self.e;
        let check = Some(partition.check).filter(|&check| !self.is_true(check));
        let probe = Probe { point, sink, check, done: e.label() };
        let number = self.locate(partition, point);
        match &partition.leaf {
            Leaf::Single => self.single(number(0), &probe),
            Leaf::List(rows) => {
                self.list([0, 1].map(|nth| self.at(*rows) + number(nth) * 4), &probe)
            }
            Leaf::Blocks(blocks) => self.blocks(blocks, number(0), &probe),
            Leaf::Summarised(summaries, blocks) => {
                self.summarised(summaries, blocks, number(0), &probe)
            }
            Leaf::Bitmaps(bitmaps) => {
                let words = match partition.directory {
                    Directory::None => [0, bitmaps.words].map(|word| e.int(word.into())),
                    _ => [0, 1].map(number),
                };
                self.bitmaps(bitmaps, words, &probe)
            }
        }
        e.place(probe.done);
    }

    /// The bin of the leaf that the event lies in.
    fn descend(&self, tree: &Tree, point: Point<'_, 'e>) -> Reg<'e> {
        let e = self.e;
        let coordinates = e.stack(8 * tree.coordinates.len() as u32);
        for (position, &coordinate) in tree.coordinates.iter().enumerate() {
            (coordinates + 8 * position).store(WORD, point.coordinate(coordinate));
        }
        let (node, node_bytes) = (e.var(self.at(tree.nodes)), 4 + tree.threshold_bytes);
        let link = e.var(node.get().load(U32));
        e.when(link.get(), || {
            e.repeat(|| {
                let threshold = (node.get() + 4).load(Width::Signed(tree.threshold_bytes));
                let is_left = coordinates.element(link.get() & 31, WORD).less(threshold);
                let left = self.at(tree.nodes) + (link.get() >> 5) * node_bytes;
                link.set(node.set(is_left.select(left, left + node_bytes)).load(U32))
            });
        });
        (node.get() + 4).load(U32)
    }

    pub(super) fn is_true(&self, expr: Expr) -> bool {
        self.program.value(expr).is_some_and(rowmatch_ir::Value::is_true)
    }
}
