//! Finds an event in a region that really shows a finding.
//!
//! Where every test is exact, the first event will do. Elsewhere more are drawn, from the values
//! that the rows mention and from a fixed seed.

use bumpalo::Bump;
use fastrand::Rng;
use rowmatch_ir::{Context, Expr, Interpreter, Kind, Type, Value};

use super::{Fit, Meaning, Region, Space, Term, fit, weight};
use crate::analyze::axis::{beside, ordinary};
use crate::analyze::view::TableView;
use crate::formats::{Notation, text};
use crate::plan::boxes::Coded;
use crate::plan::codes::Span;

/// The most events that are drawn for one region.
const DRAWS_PER_REGION: usize = 400;
/// The most loose pieces whose constants are tried.
const MOST_HINTING_PIECES: usize = 16;
const STOCK: [&str; 16] = [
    "0", "1", "2", "3", "-1", "10", "100", "1000", "0.5", "", "a", "A", "abc", "a b", "true",
    "false",
];

pub struct ExampleSearch<'s, 'a> {
    space: &'s Space<'a>,
    /// The axis of each field that has one.
    axes: Vec<Option<usize>>,
    /// What it takes to run one event.
    example_steps: usize,
    /// What drawing has taken so far.
    drawing_steps: u64,
}

impl<'s, 'a> ExampleSearch<'s, 'a> {
    pub fn new(space: &'s Space<'a>) -> Self {
        let axes = (0..space.fields.0.len()).map(|field| space.axis_of(field)).collect();
        let per_model = |view: &TableView<'_>| space.event_steps() + view.interpreter_steps();
        let example_steps = space.views.iter().map(per_model).sum::<usize>() + tested_rows(space);
        ExampleSearch { space, axes, example_steps, drawing_steps: 0 }
    }

    /// Allows as many draws again as at the start.
    pub fn renew(&mut self) {
        self.drawing_steps = 0;
    }

    /// The event at the lowest or highest corner of `region`, as far as it limits fields.
    pub fn corner(&self, region: &Region, highest: bool) -> String {
        self.space.fields.json(&self.corner_values(region, highest))
    }

    fn corner_values(&self, region: &Region, highest: bool) -> Vec<Value<'a>> {
        let value = |(axis, member): (&Option<usize>, &super::fields::Member)| match *axis {
            Some(at) => {
                self.space.axes[at].sample(self.space.axes[at].typical(&region[at], highest))
            }
            None => ordinary(&member.ty.kind),
        };
        self.axes.iter().zip(&self.space.fields.0).map(value).collect()
    }

    /// The lowest corner of `region`, but with null in the member at this position.
    pub fn corner_without(&self, region: &Region, field: usize) -> String {
        self.space.meter.count(self.example_steps);
        let mut values = self.corner_values(region, false);
        values[field] = Value::Null;
        self.space.fields.json(&values)
    }

    /// The event in `region` with the most nulls.
    fn emptiest(&self, region: &Region) -> String {
        let (space, mut values) = (self.space, self.corner_values(region, false));
        for ((value, axis), member) in values.iter_mut().zip(&self.axes).zip(&space.fields.0) {
            if axis.map_or(member.ty.nullable, |at| has(&region[at], space.axes[at].null())) {
                *value = Value::Null;
            }
        }
        space.fields.json(&values)
    }

    /// The event at a corner of `region`, if it is in the region and `shows` what is sought.
    pub fn quick(&self, region: &Region, mut shows: impl FnMut(&str) -> bool) -> Option<String> {
        let mut corners = [false, true].into_iter().map(|highest| self.corner(region, highest));
        corners.find(|event| self.admits(region, event) && shows(event))
    }

    /// An event in `region` that `shows` what is sought. The tests of `pieces` suggest values.
    pub fn find(
        &mut self,
        region: &Region,
        pieces: &[u32],
        shows: impl FnMut(&str) -> bool,
    ) -> Option<String> {
        let space = self.space;
        let loose = pieces.iter().map(|&it| space.piece(it)).filter(|it| !it.is_exact());
        self.find_near(region, loose.take(MOST_HINTING_PIECES).map(|it| space.guard(it)), shows)
    }

    /// The same, with values that these [shared](Space::share) expressions suggest.
    pub fn find_near(
        &mut self,
        region: &Region,
        exprs: impl Iterator<Item = Expr>,
        mut shows: impl FnMut(&str) -> bool,
    ) -> Option<String> {
        if let found @ Some(_) = self.quick(region, &mut shows) {
            return found;
        }
        let emptiest = self.emptiest(region);
        if self.admits(region, &emptiest) && shows(&emptiest) {
            return Some(emptiest);
        }
        let meter = self.space.meter;
        // All the draws together get most of what one search is allowed.
        let left = (meter.allowance() / 4 * 3).saturating_sub(self.drawing_steps);
        let (start, budget) = (meter.steps(), meter.budget(left));
        if budget.is_spent() {
            return None;
        }
        let hints = self.hints(region, exprs.collect());
        let (corner, mut rng) = (self.corner_values(region, false), Rng::with_seed(0));
        let found = (0..DRAWS_PER_REGION).take_while(|_| !budget.is_spent()).find_map(|_| {
            let arena = Bump::new();
            let values = corner.iter().enumerate().map(|(field, &usual)| {
                self.draw(field, region, &hints, &mut rng, &arena).unwrap_or(usual)
            });
            let event = self.space.fields.json(&values.collect::<Vec<_>>());
            (self.admits(region, &event) && shows(&event)).then_some(event)
        });
        self.drawing_steps += meter.steps() - start;
        found
    }

    /// The texts of values that the tests in question mention.
    fn hints(&self, region: &Region, mut exprs: Vec<Expr>) -> Vec<String> {
        let (space, mut hints) = (self.space, Vec::new());
        let mut add = |value: Value<'_>| {
            let items = if let Value::List(items) = value { items } else { &[value] };
            hints.extend(items.iter().filter_map(|&it| Some(text::show(it, &it.scalar_kind()?))));
        };
        for (at, term) in space.terms.iter().enumerate() {
            if let Term::Calculated { side, expr } = *term {
                exprs.push(space.share(side, expr, 0));
                add(space.axes[at].sample(space.axes[at].typical(&region[at], false)));
            }
        }
        let shared = space.shared.borrow();
        shared.walk(exprs, |expr| {
            shared.value(expr).map(&mut add);
            true
        });
        space.meter.count(20 * hints.len());
        hints
    }

    /// A value of a field that lies in `region`, or `None` to leave it as it is.
    fn draw<'v>(
        &'v self,
        field: usize,
        region: &Region,
        hints: &'v [String],
        rng: &mut Rng,
        arena: &'v Bump,
    ) -> Option<Value<'v>> {
        let ty = &self.space.fields.0[field].ty;
        let axis = self.axes[field].map(|at| (&self.space.axes[at], &region[at]));
        let drawn = match (&ty.kind, rng.u8(..8)) {
            (_, 0) if ty.nullable => Some(Value::Null),
            (_, 0 | 1) | (Kind::Record(_), _) => None,
            (Kind::List(element), count) => {
                let items = (0..count % 3).filter_map(|_| scalar(element, hints, rng, arena));
                Some(Value::List(arena.alloc_slice_copy(&items.collect::<Vec<_>>())))
            }
            _ => (0..4).find_map(|_| scalar(ty, hints, rng, arena)),
        };
        let Some((axis, set)) = axis else { return drawn };
        drawn.filter(|&value| has(set, axis.code_of(value))).or_else(|| {
            let span = set[rng.usize(..set.len())];
            Some(axis.sample(rng.u32(span.start..span.end)))
        })
    }

    /// Whether each calculation that `region` limits has a value in it for `event`. Every example
    /// comes through here before it is run, so this also counts the steps of that.
    fn admits(&self, region: &Region, event: &str) -> bool {
        let (space, arena) = (self.space, Bump::new());
        space.meter.count(self.example_steps + event.len() / 8 + weight(region));
        let mut decoded = [None; 2];
        space.terms.iter().zip(region).enumerate().all(|(axis, (term, set))| {
            let Term::Calculated { side, .. } = *term else { return true };
            let decode = || space.views[side].decode(event, &arena);
            *set == space.axes[axis].everything()
                || decoded[side]
                    .get_or_insert_with(decode)
                    .is_some_and(|it| space.has(axis, set, it))
        })
    }
}

impl Space<'_> {
    /// Whether an event of the first model lies in `region`.
    pub fn contains(&self, region: &Region, event: &[Value<'_>]) -> bool {
        let mut sets = region.iter().enumerate();
        sets.all(|(axis, set)| *set == self.axes[axis].everything() || self.has(axis, set, event))
    }

    /// Whether `event` has one of these codes along an axis. A field of a null record has any.
    fn has(&self, axis: usize, set: &[Span], event: &[Value<'_>]) -> bool {
        let has = |value: Value<'_>| has(set, self.axes[axis].code_of(value));
        match self.meaning(axis) {
            Meaning::Calculation(program, expr) => {
                Interpreter::new(program, &Context::default(), event).evaluate(expr).is_ok_and(has)
            }
            Meaning::Field(path) => {
                let member = |outer, &at: &usize| match outer {
                    Value::Record(fields) => Some(fields[at]),
                    _ => None,
                };
                path.iter().try_fold(Value::Record(event), member).is_none_or(has)
            }
        }
    }
}

/// About how many rows an event is tested against one by one: each loose box, by its share of the
/// whole space.
fn tested_rows(space: &Space<'_>) -> usize {
    let share = |piece: u32| -> f64 {
        let along = space.axes.iter().enumerate().map(|(at, axis)| {
            let codes: u32 = space.set(piece, at).iter().map(|span| span.len()).sum();
            f64::from(codes) / f64::from(axis.codes())
        });
        along.product()
    };
    space.select(|piece| !piece.is_exact()).into_iter().map(share).sum::<f64>() as usize
}

pub fn has(set: &[Span], code: Option<u32>) -> bool {
    code.is_some_and(|start| fit(&[Span { start, end: start + 1 }], set) == Fit::Whole)
}

/// A value of `ty` that is a hint, a stock value, or close to one.
pub fn scalar<'v>(
    ty: &Type,
    hints: &'v [String],
    rng: &mut Rng,
    arena: &'v Bump,
) -> Option<Value<'v>> {
    let pick = |rng: &mut Rng| match rng.u8(..4) {
        0 => &*arena.alloc_str(&(rng.u32(..1_000_000) >> rng.u8(..20)).to_string()),
        2.. if !hints.is_empty() => &hints[rng.usize(..hints.len())],
        _ => STOCK[rng.usize(..STOCK.len())],
    };
    let value = match ty.kind {
        Kind::List(_) | Kind::Record(_) => return None,
        Kind::String if rng.u8(..3) == 0 => {
            let parts: Vec<&str> = (0..rng.u8(2..5)).map(|_| pick(rng)).collect();
            Value::String(arena.alloc_str(&parts.concat()))
        }
        Kind::String => Value::String(pick(rng)),
        Kind::Date | Kind::DateTime | Kind::Instant | Kind::Time | Kind::Duration if rng.bool() => {
            let (above, usual) = (rng.bool(), ordinary(&ty.kind));
            (0..rng.u16(..400)).try_fold(usual, |value, _| beside(value, above, 0, arena)?)?
        }
        _ => text::read(pick(rng), &ty.with_nullable(false), &Notation::default(), arena).ok()?,
    };
    if rng.u8(..3) == 0 { beside(value, rng.bool(), 0, arena)? } else { Some(value) }
}
