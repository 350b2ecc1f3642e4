//! One dimension of the input: a term's values in classes that no test tells apart.
//!
//! The planner's [`by_cuts`] numbers the classes. Here each also gets a value, and those that have
//! none are dropped, such as the one between the integers 5 and 6. Every code is thus real, and a
//! set of codes is empty exactly if it has no values.

mod edge;
mod sample;
mod wording;

use std::rc::Rc;

use bumpalo::Bump;
use chrono_tz::Tz;
use hashbrown::{HashMap, HashSet};
use rowmatch_ir::functions::fold_all;
use rowmatch_ir::{Comparison, Kind, Relation, Type, Value};
use smallvec::smallvec;

use crate::plan::boxes::Coded;
use crate::plan::codes::{CodeSet, Span, intersection, union};
use crate::plan::domain::{Accepted, by_cuts};
use crate::plan::{Computed, TestOp};
use edge::{Edge, EdgeReader, Side, reversed};
pub use sample::{beside, ordinary};

/// Values that are only tested for equality stay a list if they make more runs than this.
const MOST_SEPARATE_RUNS: usize = 8;

/// One test of a term.
#[derive(Clone)]
pub struct AxisTest {
    pub op: TestOp,
    pub cells: Rc<Computed>,
    /// Whether it compares doubles by their order keys.
    pub by_order_key: bool,
}

pub struct Axis<'a> {
    pub name: String,
    kind: Kind,
    /// The zone in which instants are written.
    timezone: Tz,
    /// By code. Null comes first and NaN last, if the term can have them.
    classes: Vec<Class<'a>>,
    pub uses: Vec<AxisTest>,
    /// What each of those accepts.
    tests: Vec<Accepted>,
    /// Whether some test looks at the order of the values.
    is_ranged: bool,
    /// Whether text is read from its end.
    pub is_backward: bool,
    /// Whether text has the code of its folded form.
    pub is_folded: bool,
    edges: Vec<Edge<'a>>,
    /// The code of the values after each number of edges, unless they are not allowed.
    codes: Vec<Option<u32>>,
    /// The prefix that each prefix extends, if any.
    outer: HashMap<&'a str, Option<&'a str>>,
}

/// Values that all tests treat alike.
#[derive(Clone, Copy)]
struct Class<'a> {
    ends: [Option<Edge<'a>>; 2],
    sample: Value<'a>,
    /// The longest of the tested prefixes that they start with.
    prefix: Option<&'a str>,
}

impl Class<'_> {
    fn is_point(&self) -> bool {
        matches!(self.ends, [Some(from), Some(to)] if from.side == Side::Before
            && to.side == Side::After
            && from.value.is_like(to.value))
    }
}

impl<'a> Axis<'a> {
    /// The axis of a term of type `ty`, which has only the values that `allows` lets through.
    pub fn new(
        name: String,
        ty: &Type,
        timezone: Tz,
        uses: &[AxisTest],
        allows: &dyn Fn(Value<'_>) -> bool,
        arena: &'a Bump,
    ) -> Axis<'a> {
        let kind = ty.kind.plain().clone();
        let has = |relation| uses.iter().any(|it| it.op == TestOp::Has(relation));
        let is_order = |op| matches!(op, TestOp::Compare(it) if it != Comparison::Equal);
        let is_ranged =
            uses.iter().any(|it| is_order(it.op) || it.op == TestOp::In(Relation::Covers));
        let is_backward = has(Relation::EndsWith) && !has(Relation::StartsWith) && !is_ranged;
        let readers = [false, true].map(|by_order_key| EdgeReader {
            arena,
            kind: kind.clone(),
            by_order_key,
            is_backward,
        });
        // These have a class of their own whether or not a cell names them.
        let apart = Computed::constant(Value::List(match kind {
            Kind::Double => &[Value::Double(f64::NAN)],
            Kind::Bool => &[Value::Bool(false), Value::Bool(true)],
            _ => &[],
        }));
        let columns = uses.iter().map(|it| (it.op, &*it.cells));
        let columns: Vec<_> = columns.chain([(TestOp::In(Relation::HasElement), &apart)]).collect();
        let reader =
            |at: usize| &readers[usize::from(uses.get(at).is_some_and(|it| it.by_order_key))];
        let (edges, tests) = by_cuts(reader, ty.nullable, &columns);

        let (classes, codes, outer) = Default::default();
        let mut axis = Axis {
            name,
            kind,
            timezone,
            classes,
            uses: uses.to_vec(),
            tests: Vec::new(),
            is_ranged,
            is_backward,
            is_folded: false,
            edges,
            codes,
            outer,
        };
        let kept_before = axis.keep_classes(ty.nullable, allows, arena);
        // An axis needs a code. If no value is allowed, the model's refusals then cover them all.
        if axis.classes.is_empty() {
            return Axis::new(axis.name, ty, timezone, uses, &|_| true, arena);
        }
        let renumbered = |(test, it): (Accepted, &AxisTest)| {
            test.renumbered(it.cells.values().count(), &kept_before)
        };
        axis.tests = tests.into_iter().zip(uses).map(renumbered).collect();
        axis
    }

    /// Gives a code to each class that has a value, and counts the codes below each of the
    /// planner's. Where text has no order, all that lies between the named values is one class.
    fn keep_classes(
        &mut self,
        nullable: bool,
        allows: &dyn Fn(Value<'_>) -> bool,
        arena: &'a Bump,
    ) -> Vec<u32> {
        let mut kept_before = vec![0];
        if nullable {
            self.classes.push(Class { ends: [None; 2], sample: Value::Null, prefix: None });
            kept_before.push(1);
        }
        let closing = self.edges.iter().filter(|edge| edge.side == Side::AfterPrefix);
        let prefixes: HashSet<Value<'a>> = closing.map(|edge| edge.value).collect();
        let (mut prefix, mut rests) = (None, HashMap::new());
        let usual = ordinary(&self.kind);
        let usual_at = self.position(usual);
        for at in 0..=self.edges.len() {
            let ends = [at.checked_sub(1), Some(at)].map(|at| self.edges.get(at?).copied());
            match ends[0] {
                Some(Edge { value: value @ Value::String(text), side: Side::Before })
                    if prefixes.contains(&value) =>
                {
                    self.outer.insert(text, prefix.replace(text));
                }
                Some(Edge { value: Value::String(text), side: Side::AfterPrefix }) => {
                    prefix = self.outer[text];
                }
                _ => {}
            }
            let class = Class { ends, sample: usual, prefix };
            let is_rest = self.is_nominal() && !class.is_point();
            let known = rests.get(&prefix).copied().filter(|_| is_rest);
            let code = known.or_else(|| {
                let sample = match sample::between(&self.kind, ends, arena)? {
                    Value::String(text) if self.is_backward => {
                        (&*arena.alloc_str(&reversed(text))).into()
                    }
                    sample => sample,
                };
                allows(sample).then(|| self.classes.push(Class { sample, ..class }))?;
                Some(self.classes.len() as u32 - 1)
            });
            if let Some(code) = code.filter(|_| is_rest) {
                rests.insert(prefix, code);
                if at == usual_at && prefix.is_none() {
                    self.classes[code as usize].sample = usual;
                }
            }
            self.codes.push(code);
            kept_before.push(self.classes.len() as u32);
        }
        kept_before
    }

    /// How many edges lie below `value`, which is not null.
    fn position(&self, value: Value<'_>) -> usize {
        let below = |value| self.edges.partition_point(|edge| *edge <= Edge::before(value));
        match value {
            Value::String(text) if self.is_backward => below(Value::String(&reversed(text))),
            _ => below(value),
        }
    }

    /// The code of `value`, unless the term cannot have it.
    pub fn code_of(&self, value: Value<'_>) -> Option<u32> {
        match value {
            Value::Null => self.null(),
            Value::String(text) if self.is_folded => {
                self.codes[self.position(fold_all(text).as_str().into())]
            }
            _ => self.codes[self.position(value)],
        }
    }

    /// The codes of the values from `low` to `high`, and perhaps more. Null is not among them.
    pub fn codes_between(&self, [low, high]: [Option<Value<'_>>; 2]) -> CodeSet {
        let proper = self.proper();
        if self.kind == Kind::String || self.is_nominal() || low.or(high).is_none() {
            return union([Span { end: self.codes(), ..proper }]);
        }
        let from = low.map_or(0, |it| self.position(it));
        let to = high.map_or(self.edges.len(), |it| self.position(it));
        let codes = self.codes.get(from..=to).unwrap_or_default().iter().flatten();
        let span = codes.clone().next().zip(codes.clone().next_back());
        intersection(span.map(|(&start, last)| Span { start, end: last + 1 }).as_slice(), &[proper])
    }

    /// The least and the greatest value of `set` other than null, if it has any. An end that is
    /// absent is open, and only where both are may there be NaN as well.
    pub fn bounds(&self, set: &[Span]) -> Option<[Option<Value<'a>>; 2]> {
        let set = intersection(set, &[Span { end: self.codes(), ..self.proper() }]);
        let (first, last) = (set.first()?.start, set.last()?.end - 1);
        let class = |code: u32| &self.classes[code as usize];
        if first == last && class(first).is_point() {
            return Some([Some(class(first).sample); 2]);
        }
        if self.kind == Kind::String || last >= self.proper().end {
            return Some([None; 2]);
        }
        let is_whole = matches!(self.kind, Kind::Int | Kind::Long);
        let end = |edge: Option<Edge<'a>>, outside: Side, step: i32| {
            let edge = edge.filter(|edge| !edge.is_nan())?;
            Some(match edge.value {
                _ if !is_whole || edge.side != outside => edge.value,
                Value::Int(number) => number.saturating_add(step).into(),
                Value::Long(number) => number.saturating_add(step.into()).into(),
                other => other,
            })
        };
        Some([
            end(class(first).ends[0], Side::After, 1),
            end(class(last).ends[1], Side::Before, -1),
        ])
    }

    /// The code of null, if the term can be null.
    pub fn null(&self) -> Option<u32> {
        self.classes.first()?.sample.is_null().then_some(0)
    }

    /// A value that has this code.
    pub fn sample(&self, code: u32) -> Value<'a> {
        self.classes[code as usize].sample
    }

    pub fn everything(&self) -> CodeSet {
        smallvec![Span { start: 0, end: self.codes() }]
    }

    /// The codes of all values but null and NaN.
    pub fn proper(&self) -> Span {
        let has_nan = self.classes.last().is_some_and(|it| Edge::before(it.sample).is_nan());
        Span { start: self.null().map_or(0, |_| 1), end: self.codes() - u32::from(has_nan) }
    }

    /// The lowest or highest code of `set`, which is null or NaN only if it must be.
    pub fn typical(&self, set: &[Span], highest: bool) -> u32 {
        let proper = intersection(set, &[self.proper()]);
        let set = if proper.is_empty() { set } else { &proper };
        if highest { set[set.len() - 1].end - 1 } else { set[0].start }
    }

    /// Whether its values are mere names, of which no two are nearer than any others.
    pub fn is_nominal(&self) -> bool {
        match self.kind {
            Kind::String => !self.is_ranged,
            _ => matches!(self.kind, Kind::Bool | Kind::List(_) | Kind::Record(_)),
        }
    }

    /// `set` as runs of neighbouring values. Null and NaN are next to nothing.
    pub fn contiguous(&self, set: &[Span]) -> Vec<CodeSet> {
        let proper = self.proper();
        let runs = intersection(set, &[proper]);
        let is_list = !self.is_ranged && runs.len() > MOST_SEPARATE_RUNS;
        if self.is_nominal() || is_list || runs[..] == [proper] {
            return vec![set.into()];
        }
        let others = [(0, proper.start), (proper.end, self.codes())];
        let others =
            others.into_iter().flat_map(|(start, end)| intersection(set, &[Span { start, end }]));
        runs.into_iter().chain(others).map(|span| smallvec![span]).collect()
    }
}

impl Coded for Axis<'_> {
    const MOST_BOXES_PER_ROW: usize = 128;

    fn codes(&self) -> u32 {
        self.classes.len() as u32
    }

    fn is_multiple(&self) -> bool {
        false
    }

    fn accepted(&self, test: usize) -> &Accepted {
        &self.tests[test]
    }
}
