//! Tests all the boxes of a block at once, in 128-bit vectors.

use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::types::{F64, I32};
use hashbrown::HashMap;
use rowmatch_ir::plan::{Blocks, Bound};
use rowmatch_ir::{Arithmetic, Expr, Kind, Node, Op};

use super::Lowering;
use super::op::{compare_doubles, integer_condition, on_doubles};
use super::search::Coordinate;
use crate::emit::{Reg, U32, integer, vector_of};

/// One value for each box of a block, in as many vectors as that takes. A bool is a lane of all
/// ones or all zeros, of any size.
#[derive(Clone)]
pub struct Lanes<'e>(Vec<Reg<'e>>);

impl<'e> Lanes<'e> {
    pub fn new(vectors: impl Iterator<Item = Reg<'e>>) -> Self {
        Lanes(vectors.collect())
    }

    /// `scalar` in each of `count` lanes.
    fn splat(scalar: Reg<'e>, count: u32) -> Self {
        Lanes(vec![scalar.splat(); (count * scalar.ty().bytes() / 16) as usize])
    }

    fn load(address: Reg<'e>, count: u32, lane_bytes: u32) -> Self {
        let ty = vector_of(integer(lane_bytes));
        Lanes::new((0..count * lane_bytes).step_by(16).map(|at| (address + at).load_as(ty)))
    }

    fn map(&self, op: impl Fn(Reg<'e>) -> Reg<'e>) -> Self {
        Lanes::new(self.0.iter().copied().map(op))
    }

    fn zip(&self, other: &Self, op: impl Fn(Reg<'e>, Reg<'e>) -> Reg<'e>) -> Self {
        Lanes::new(self.0.iter().zip(&other.0).map(|(&a, &b)| op(a, b)))
    }

    /// Bools, or signed integers if they grow, in lanes that fill this many vectors.
    fn resized(self, vectors: usize) -> Self {
        let (e, lane_bytes) = (self.0[0].emitter(), self.0[0].ty().lane_type().bytes());
        match self.0.len().cmp(&vectors) {
            std::cmp::Ordering::Equal => self,
            std::cmp::Ordering::Less => {
                let halves = |vector: &Reg<'e>| {
                    [
                        e.op(|ins| ins.swiden_low(vector.value)),
                        e.op(|ins| ins.swiden_high(vector.value)),
                    ]
                };
                Lanes::new(self.0.iter().flat_map(halves)).resized(vectors)
            }
            std::cmp::Ordering::Greater => {
                // No instruction packs 64-bit lanes, but both halves of a bool are alike.
                let packable =
                    self.map(|vector| vector.cast(vector_of(integer(lane_bytes.min(4)))));
                let pack = |pair: &[Reg<'e>]| {
                    e.op(|ins| ins.snarrow(pair[0].value, pair[1].value))
                        .cast(vector_of(integer(lane_bytes / 2)))
                };
                Lanes::new(packable.0.chunks(2).map(pack)).resized(vectors)
            }
        }
    }

    /// Combines bools, in the narrower of their lanes.
    fn join(self, other: Self, op: impl Fn(Reg<'e>, Reg<'e>) -> Reg<'e>) -> Self {
        let vectors = self.0.len().min(other.0.len());
        self.resized(vectors).zip(&other.resized(vectors), op)
    }

    /// A bit for each bool.
    pub fn to_bits(&self) -> Reg<'e> {
        let vector = self.clone().resized(1).0[0];
        vector.emitter().op(|ins| ins.vhigh_bits(I32, vector.value)).widened()
    }
}

impl<'e> Lowering<'e> {
    /// A bit for each box of the block at `block` that holds `point` and passes the filter.
    pub(super) fn test_block(
        &mut self,
        blocks: &Blocks,
        block: Reg<'e>,
        point: &[Coordinate<'e>],
    ) -> Reg<'e> {
        let count = blocks.lanes;
        let outside = |&Bound { dimension, of_term, lane_bytes, offset }: &Bound| {
            let Coordinate { term, code, .. } = point[dimension];
            let here = Lanes::splat(if of_term { term } else { code }.narrowed(lane_bytes), count);
            let starts = Lanes::load(block + offset, count, lane_bytes);
            let lengths = Lanes::load(block + (offset + count * lane_bytes), count, lane_bytes);
            here.zip(&starts, |here, start| here - start).zip(&lengths, Reg::greater)
        };
        let mut outside: Vec<Lanes<'e>> = blocks.bounds.iter().map(outside).collect();
        // Widest first, so that each size is narrowed only once.
        outside.sort_by_key(|lanes| std::cmp::Reverse(lanes.0.len()));
        let mut hits = block.load(U32);
        if let Some(outside) = outside.into_iter().reduce(|a, b| a.join(b, |a, b| a | b)) {
            hits = hits.and_not(outside.to_bits());
        }
        if !self.is_true(blocks.filter) {
            let column = |&(expr, offset, lane_bytes): &(Expr, u32, u32)| {
                let lanes = Lanes::load(block + offset, count, lane_bytes);
                let is_double = self.program.ty(expr).kind == Kind::Double;
                (
                    expr,
                    if is_double { lanes.map(|vector| vector.cast(vector_of(F64))) } else { lanes },
                )
            };
            let mut known = blocks.columns.iter().map(column).collect();
            hits = hits & self.lanes(blocks.filter, count, &mut known).to_bits();
        }
        hits
    }

    fn lanes(&mut self, expr: Expr, count: u32, known: &mut HashMap<Expr, Lanes<'e>>) -> Lanes<'e> {
        if let Some(lanes) = known.get(&expr) {
            return lanes.clone();
        }
        let (program, kind) = (self.program, self.program.ty(expr).kind.plain());
        if !program.reads(expr).row {
            let scalar = self.attempt_known(expr).word();
            return Lanes::splat(
                match kind {
                    Kind::Bool => (self.e.int(0) - scalar.widened()).narrowed(16 / count),
                    Kind::Int | Kind::Date => scalar.narrowed(4),
                    _ => scalar,
                },
                count,
            );
        }
        let node = program.node(expr);
        let operands: Vec<_> =
            node.operands().iter().map(|&it| self.lanes(it, count, known)).collect();
        let on_doubles_kind = program.ty(node.operands()[0]).kind == Kind::Double;
        let lanes = match (node, &operands[..]) {
            (Node::All(_), [first, rest @ ..]) => {
                rest.iter().fold(first.clone(), |all, next| all.join(next.clone(), |a, b| a & b))
            }
            (Node::Any(_), [first, rest @ ..]) => {
                rest.iter().fold(first.clone(), |any, next| any.join(next.clone(), |a, b| a | b))
            }
            (Node::If(_), [test, then, otherwise]) => choose(test, then, otherwise),
            (Node::Apply(Op::Not, _), [operand]) => operand.map(Reg::complement),
            (Node::Apply(Op::Convert, _), [operand]) if kind.is_number() && !on_doubles_kind => {
                let longs = operand.clone().resized(if *kind == Kind::Int {
                    operand.0.len()
                } else {
                    count as usize / 2
                });
                if *kind == Kind::Double { longs.map(Reg::to_double) } else { longs }
            }
            (Node::Apply(Op::Require | Op::Convert, _), [operand]) => operand.clone(),
            (Node::Apply(Op::Compare(comparison), _), [a, b]) => {
                a.zip(b, |a, b| match on_doubles_kind {
                    true => compare_doubles(*comparison, a, b),
                    false => a.compare(integer_condition(*comparison), b),
                })
            }
            (Node::Apply(Op::Arithmetic(op), _), [a, b]) => a.zip(b, |a, b| match op {
                _ if on_doubles_kind => on_doubles(*op, a, b).expect("the planner admits no `%`"),
                Arithmetic::Add => a + b,
                Arithmetic::Subtract => a - b,
                _ => a * b,
            }),
            _ => unreachable!("the planner admits no {node:?} to a vector"),
        };
        known.insert(expr, lanes.clone());
        lanes
    }

    /// The value of something that reads only the event, which is blank if it failed.
    fn attempt_known(&mut self, expr: Expr) -> crate::abi::Held<'e> {
        match self.known.get(&expr) {
            Some(known) => known.value.clone(),
            None => self.attempt(expr).value,
        }
    }
}

fn choose<'e>(test: &Lanes<'e>, then: &Lanes<'e>, otherwise: &Lanes<'e>) -> Lanes<'e> {
    let vectors = then.0.len().min(otherwise.0.len());
    let [test, then, otherwise] =
        [test, then, otherwise].map(|lanes| lanes.clone().resized(vectors));
    Lanes::new((0..vectors).map(|at| {
        let (yes, no) = (then.0[at], otherwise.0[at]);
        let test = test.0[at].cast(yes.ty());
        yes.emitter().op(|ins| ins.bitselect(test.value, yes.value, no.value))
    }))
}
