//! Lowers a search: its gate, its codes, and a probe of each partition.

use rowmatch_ir::Expr;
use rowmatch_ir::plan::{Axis, Dimension, Directory, Encoder, Leaf, Partition, Search};

use super::Lowering;
use crate::abi::VALUE_BYTES;
use crate::emit::{Label, Reg, U32, Var, WORD};
use crate::runtime::Helper;

/// Where the rows that a search finds go.
#[derive(Clone, Copy)]
pub enum Sink<'e> {
    /// To this address, which moves on.
    All(Var<'e>),
    /// Into the least of them less one, which starts at the greatest unsigned number.
    First(Var<'e>),
}

/// What the event has in one dimension.
#[derive(Clone, Copy)]
pub struct Coordinate<'e> {
    pub term: Reg<'e>,
    /// Its code. With a finder, that is the one being probed.
    pub code: Reg<'e>,
    /// With a finder, where all its codes start and end.
    found: Option<[Reg<'e>; 2]>,
}

/// The probe of one cell of a partition.
pub struct Probe<'p, 'e> {
    pub point: &'p [Coordinate<'e>],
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
            Sink::All(end) => {
                end.get().store(U32, row);
                end.add(is_real.widened() * 4)
            }
            Sink::First(least) => least.set(least.get().min_unsigned(is_real.select(row, 0) - 1)),
        };
    }
}

impl<'e> Probe<'_, 'e> {
    /// The run of `axis` that the event lies in.
    pub fn run(&self, axis: Axis) -> Reg<'e> {
        self.point[axis.dimension].code >> axis.shift
    }
}

impl<'e> Lowering<'e> {
    /// The first row that `search` finds, or 0.
    pub(super) fn first_row(&mut self, search: &'e Search) -> Reg<'e> {
        let least = self.e.var(self.e.int(-1));
        self.search(search, Sink::First(least));
        least.get() + 1
    }

    pub(super) fn search(&mut self, search: &'e Search, sink: Sink<'e>) {
        let (e, done) = (self.e, self.e.label());
        self.branch(search.gate, false, done);
        let point: Vec<_> =
            search.dimensions.iter().map(|dimension| self.coordinate(dimension)).collect();
        self.evaluate_ahead(search);

        for partition in &search.partitions {
            let mut found =
                partition.axes.iter().map(|axis| (axis.dimension, point[axis.dimension].found));
            match found.find(|(_, found)| found.is_some()) {
                Some((dimension, Some([start, end]))) => e.each(start, end, 4, |code| {
                    let mut point = point.clone();
                    point[dimension].code = code.load(U32);
                    self.probe(partition, &point, sink);
                }),
                _ => self.probe(partition, &point, sink),
            }
        }
        self.known.clear();
        e.place(done);
    }

    fn coordinate(&mut self, dimension: &Dimension) -> Coordinate<'e> {
        let e = self.e;
        let (value, mut found) = (self.expr(dimension.term), None);
        let code = match &dimension.encoder {
            None => e.int(0),
            Some(Encoder::Finder(finder)) => {
                let (term, count) = (e.stack(VALUE_BYTES), e.stack(8));
                value.write(term, &self.program.ty(dimension.term).kind);
                let arguments = [self.workspace, self.rules, e.int((*finder).into()), term, count];
                let codes = e.call(Helper::Find, &arguments);
                found = Some([codes, codes + count.load(WORD) * 4]);
                e.int(0)
            }
            Some(encoder) => {
                let code = self.encode(encoder, &value);
                value.null.map_or(code, |null| null.select(e.int(dimension.null_code.into()), code))
            }
        };
        Coordinate { term: value.word(), code, found }
    }

    /// Evaluates once, before any row, the parts of checks and filters that read only the event.
    fn evaluate_ahead(&mut self, search: &Search) {
        let filters = search.partitions.iter().filter_map(|partition| match &partition.leaf {
            Leaf::Blocks(blocks) => Some(blocks.filter),
            _ => None,
        });
        let tests = search.partitions.iter().map(|partition| partition.check).chain(filters);
        for part in self.program.parts(tests, |reads| reads.only_input() || reads.only_row()) {
            if self.program.reads(part).input {
                let known = self.attempt(part);
                self.known.insert(part, known);
            }
        }
    }

    fn probe(&mut self, partition: &'e Partition, point: &[Coordinate<'e>], sink: Sink<'e>) {
        let e = self.e;
        let check = Some(partition.check).filter(|&check| !self.is_true(check));
        let probe = Probe { point, sink, check, done: e.label() };
        let cell =
            partition.axes.iter().fold(e.int(0), |cell, &axis| cell * axis.size + probe.run(axis));
        let slot = match &partition.directory {
            Directory::Direct(slots) => self.at(*slots) + cell * 4,
            Directory::Hashed(table) => self.payload(table, cell),
        };
        self.leaf(&partition.leaf, slot, &probe);
        e.place(probe.done);
    }

    pub(super) fn is_true(&self, expr: Expr) -> bool {
        self.program.value(expr).is_some_and(rowmatch_ir::Value::is_true)
    }
}
