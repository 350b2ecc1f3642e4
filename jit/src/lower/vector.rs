//! Evaluates expressions in 128-bit vectors.

use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::types::{F64, I8X16, I32};
use hashbrown::HashMap;
use rowmatch_ir::{Arithmetic, Comparison, Expr, Kind, Node, Op, Program, Value};

use super::op::{compare_doubles, integer_condition, on_doubles};
use crate::emit::{Reg, integer, vector_of};

/// One value for each of 4, 8 or 16 boxes or events, in as many vectors as that takes. A bool is a lane of all
/// ones or all zeros, of any size.
#[derive(Clone)]
pub struct Lanes<'e>(Vec<Reg<'e>>);

impl<'e> Lanes<'e> {
    pub fn new(vectors: impl Iterator<Item = Reg<'e>>) -> Self {
        Lanes(vectors.collect())
    }

    /// `scalar` in each of `count` lanes.
    pub fn splat(scalar: Reg<'e>, count: u32) -> Self {
        Lanes(vec![scalar.splat(); (count * scalar.ty().bytes() / 16) as usize])
    }

    pub fn load(address: Reg<'e>, count: u32, lane_bytes: u32) -> Self {
        let ty = vector_of(integer(lane_bytes));
        Lanes::new((0..count * lane_bytes).step_by(16).map(|at| (address + at).load_lazily(ty)))
    }

    pub fn map(&self, op: impl Fn(Reg<'e>) -> Reg<'e>) -> Self {
        Lanes::new(self.0.iter().copied().map(op))
    }

    pub fn zip(&self, other: &Self, op: impl Fn(Reg<'e>, Reg<'e>) -> Reg<'e>) -> Self {
        Lanes::new(self.0.iter().zip(&other.0).map(|(&a, &b)| op(a, b)))
    }

    /// Bools, or signed integers if they grow, in lanes that fill this many vectors.
    pub fn resized(self, vectors: usize) -> Self {
        let (e, lane_bytes) = (self.0[0].emitter(), self.0[0].ty().lane_type().bytes());
        match self.0.len().cmp(&vectors) {
            std::cmp::Ordering::Equal => self,
            std::cmp::Ordering::Less => {
                // Only widening a low half fuses with a conversion to doubles.
                let halves = |&vector: &Reg<'e>| {
                    let high = shuffle(vector, vector, (8..16).chain(8..16)).cast(vector.ty());
                    [vector, high].map(|half| e.op(|ins| ins.swiden_low(half.value)))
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

    /// The low halves of 64-bit lanes.
    pub fn narrowed(&self) -> Self {
        let picks = (0..32).filter(|byte| byte % 8 < 4);
        let pick = |pair: &[Reg<'e>]| shuffle(pair[0], pair[1], picks.clone()).cast(vector_of(I32));
        Lanes::new(self.0.chunks(2).map(pick))
    }

    /// Whether all of some bools are true if `conjunction`, and otherwise whether any is.
    pub fn junction(conjunction: bool, mut bools: Vec<Self>) -> Self {
        // Widest first, so that each size is narrowed only once.
        bools.sort_by_key(|lanes| std::cmp::Reverse(lanes.0.len()));
        let join = |a: Self, b: Self| {
            a.resized(b.0.len()).zip(&b, |a, b| if conjunction { a & b } else { a | b })
        };
        bools.into_iter().reduce(join).expect("a junction has operands")
    }

    /// A bit for each bool.
    pub fn to_bits(&self) -> Reg<'e> {
        let vector = self.clone().resized(1).0[0];
        vector.emitter().op(|ins| ins.vhigh_bits(I32, vector.value)).widened()
    }
}

/// Evaluates expressions on several rows, or several events, at once.
pub struct Vectors<'e> {
    program: &'e Program,
    count: u32,
    /// The leaves, which the user of this supplies, and all that has been computed from them.
    known: HashMap<Expr, Lanes<'e>>,
    /// For each integer operation, the lanes in which it may have overflowed or divided by zero.
    pub overflows: Vec<Lanes<'e>>,
}

impl<'e> Vectors<'e> {
    pub fn new(program: &'e Program, count: u32) -> Self {
        Vectors { program, count, known: HashMap::new(), overflows: Vec::new() }
    }

    /// Gives a leaf these lanes of bits.
    pub fn set(&mut self, leaf: Expr, lanes: Lanes<'e>) {
        let is_double = *self.program.ty(leaf).kind.plain() == Kind::Double;
        self.known.insert(
            leaf,
            if is_double { lanes.map(|vector| vector.cast(vector_of(F64))) } else { lanes },
        );
    }

    /// Gives a leaf the same value in every lane.
    pub fn set_uniform(&mut self, leaf: Expr, scalar: Reg<'e>) {
        let scalar = match self.program.ty(leaf).kind.plain() {
            Kind::Bool => (scalar.widened() * -1).narrowed(16 / self.count),
            Kind::Int | Kind::Date => scalar.narrowed(4),
            _ => scalar,
        };
        self.known.insert(leaf, Lanes::splat(scalar, self.count));
    }

    /// The lanes of `expr`, all of whose operations [have a vector form](Op::has_vector_form) or
    /// divide ints.
    pub fn lanes(&mut self, expr: Expr) -> Lanes<'e> {
        if let Some(lanes) = self.known.get(&expr) {
            return lanes.clone();
        }
        let (node, kind) = (self.program.node(expr), self.program.ty(expr).kind.plain());
        let operands: Vec<_> = node.operands().iter().map(|&operand| self.lanes(operand)).collect();
        let from = self.program.ty(node.operands()[0]).kind.plain();
        let lanes = match (node, &operands[..]) {
            (Node::All(_), _) => Lanes::junction(true, operands),
            (Node::Any(_), _) => Lanes::junction(false, operands),
            (Node::Let(_), [.., last]) => last.clone(),
            (Node::If(_), [test, then, otherwise]) => choose(test, then, otherwise),
            (Node::Apply(Op::Not, _), [operand]) => operand.map(Reg::complement),
            (Node::Apply(Op::Convert, _), [operand]) if from != kind => self.widened(operand, kind),
            (Node::Apply(Op::Require | Op::Assume | Op::Convert, _), [operand]) => operand.clone(),
            (Node::Apply(Op::Compare(comparison), _), [a, b]) => a.zip(b, |a, b| match from {
                Kind::Double => compare_doubles(*comparison, a, b),
                _ => a.compare(integer_condition(*comparison), b),
            }),
            (Node::Apply(Op::Arithmetic(op), _), [a, b]) if *kind == Kind::Double => {
                a.zip(b, |a, b| on_doubles(*op, a, b).expect("`%` has no vector form"))
            }
            (Node::Apply(Op::Abs, _), [number]) if *kind == Kind::Double => {
                number.map(|it| it.emitter().op(|ins| ins.fabs(it.value)))
            }
            (Node::Apply(op, sides), _) => {
                let result = match (op, &operands[..]) {
                    (Op::Arithmetic(op), [a, b]) => self.on_integers(*op, a, b, sides[1]),
                    _ => operands[0].map(|it| it.emitter().op(|ins| ins.iabs(it.value))),
                };
                if !self.program.is_safe(op, sides, kind) {
                    self.overflows.push(self.overflow(op, sides, &operands, &result));
                }
                result
            }
            _ => unreachable!("{node:?} has no vector form"),
        };
        self.known.insert(expr, lanes.clone());
        lanes
    }

    fn widened(&self, integers: &Lanes<'e>, kind: &Kind) -> Lanes<'e> {
        let longs = integers.clone().resized(self.count as usize / 2);
        if *kind == Kind::Double { longs.map(Reg::to_double) } else { longs }
    }

    /// `divisor` is the expression of `b`.
    fn on_integers(
        &self,
        op: Arithmetic,
        a: &Lanes<'e>,
        b: &Lanes<'e>,
        divisor: Expr,
    ) -> Lanes<'e> {
        match op {
            Arithmetic::Add => a.zip(b, |a, b| a + b),
            Arithmetic::Subtract => a.zip(b, |a, b| a - b),
            Arithmetic::Multiply => a.zip(b, |a, b| a * b),
            Arithmetic::Divide => self.quotient(a, b, divisor),
            Arithmetic::Remainder => {
                a.zip(&self.quotient(a, b, divisor).zip(b, |times, b| times * b), |a, b| a - b)
            }
        }
    }

    /// No instruction divides ints in vectors, but doubles hold them and their quotients well enough.
    fn quotient(&self, a: &Lanes<'e>, b: &Lanes<'e>, divisor: Expr) -> Lanes<'e> {
        /// A whole number that is added to this lies in the low bits of the sum.
        const SHIFT: f64 = (3u64 << 51) as f64;
        let [x, y] = [a, b].map(|side| self.widened(side, &Kind::Double));
        let quotients = x.zip(&y, |x, y| {
            let (e, double) =
                (x.emitter(), |it: f64| x.emitter().constant(x.ty(), it.to_bits() as i64));
            let exact = match self.program.value(divisor) {
                // A little too much, so that a whole quotient is never just missed.
                Some(Value::Int(known)) => {
                    let reciprocal = double((1.0 + 4.0 * f64::EPSILON) / f64::from(known));
                    e.op(|ins| ins.fmul(x.value, reciprocal.value))
                }
                _ => e.op(|ins| ins.fdiv(x.value, y.value)),
            };
            let (whole, shift) = (e.op(|ins| ins.trunc(exact.value)), double(SHIFT));
            e.op(|ins| ins.fadd(whole.value, shift.value))
        });
        quotients.narrowed()
    }

    /// The lanes in which `op` may have failed. They cost nothing where nobody reads them.
    fn overflow(
        &self,
        op: &Op,
        sides: &[Expr],
        lanes: &[Lanes<'e>],
        result: &Lanes<'e>,
    ) -> Lanes<'e> {
        let (&Op::Arithmetic(op), [a, b]) = (op, lanes) else { return result.map(|it| it.less(0)) };
        let bits = a.0[0].ty().lane_bits();
        let (least, most) = (i64::MIN >> (64 - bits), i64::MAX >> (64 - bits));
        let known = |side: usize| self.program.value(sides[side])?.order_key(0);
        match (op, known(0), known(1)) {
            (Arithmetic::Divide | Arithmetic::Remainder, ..) => {
                a.zip(b, |a, b| b.equals(0) | a.equals(least))
            }
            (Arithmetic::Add, _, Some(addend @ 0..)) => a.map(|a| a.greater(most - addend)),
            (Arithmetic::Add, ..) => a.zip(b, |a, b| (a + b).less(a) ^ b.less(0)),
            (Arithmetic::Subtract, ..) => a.zip(b, |a, b| (a - b).greater(a) ^ b.less(0)),
            (_, Some(factor), _) | (_, _, Some(factor)) => {
                let limit = (most as u64 / factor.unsigned_abs().max(1)) as i64;
                [a, b][usize::from(known(0).is_some())]
                    .map(|it| it.greater(limit) | it.less(-limit))
            }
            _ => {
                // Doubles are close enough, as flagging a lane in vain does no harm.
                let limit = 0.99 * most as f64;
                let is_large = |a: Reg<'e>, b: Reg<'e>| {
                    let e = a.emitter();
                    let (product, limit) = (
                        e.op(|ins| ins.fmul(a.value, b.value)),
                        e.constant(a.ty(), limit.to_bits() as i64),
                    );
                    compare_doubles(Comparison::Greater, e.op(|ins| ins.fabs(product.value)), limit)
                };
                let [x, y] = [a, b].map(|side| self.widened(side, &Kind::Double));
                x.zip(&y, is_large)
            }
        }
    }
}

/// The bytes at these positions in `a` followed by `b`.
fn shuffle<'e>(a: Reg<'e>, b: Reg<'e>, picks: impl Iterator<Item = u8>) -> Reg<'e> {
    let (e, [a, b]) = (a.emitter(), [a, b].map(|vector| vector.cast(I8X16)));
    let picks = e.with(|builder| builder.func.dfg.immediates.push(picks.collect()));
    e.op(|ins| ins.shuffle(a.value, b.value, picks))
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
