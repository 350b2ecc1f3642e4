//! Numbers the values of a term so that each test of it accepts ranges of codes.
//!
//! Values that no test tells apart share a code. A term that is only tested for equality gets a
//! code per cell value; any other is cut into intervals at each cell value.

mod accepted;

use bumpalo::Bump;
use hashbrown::HashMap;
use rowmatch_ir::{Comparison, Ip, Kind, Pool, Relation, Type, Value};

use super::codes::{CodeSet, CodeSets, Span, union};
use super::columns::Computed;
use super::estimate::Estimate;
use super::indexable::{Reading, TestOp};
pub use accepted::{Accepts, Cut, Interval, Intervals};
use accepted::{Addresses, Numbers, Texts};

/// The codes of one term.
pub struct Domain<'a> {
    /// How many there are.
    pub codes: u32,
    /// The code of null, if the term can be null.
    pub null_code: u32,
    /// The scale of the term's order key.
    pub scale: i8,
    pub values: Values<'a>,
}

/// What the codes of a domain stand for.
pub enum Values<'a> {
    /// Order keys.
    Numbers(Keys<i64>),
    /// Strings as bytes, reversed if the flag is set.
    Texts(Keys<&'a [u8]>, bool),
    /// Addresses, where order keys cannot tell them apart.
    Addresses(Keys<Ip>),
    /// Estimates of the codes of another dimension.
    Estimated(Estimate),
    /// The cells that a finder knows, and a last code that it never gives.
    Met(Relation, Pool),
}

/// How keys map to codes.
pub enum Keys<K> {
    /// These have the code beside them, and all others code 0.
    Points(Vec<(K, u32)>),
    /// Keys below the first cut have the code `first`, and each cut starts the next code.
    Cuts { cuts: Vec<K>, first: u32 },
}

impl<K> Keys<K> {
    /// Keeps only the cuts between runs of `2^shift` codes, so that a run becomes a code.
    pub fn coarsened(self, shift: u32) -> Keys<K> {
        let Keys::Cuts { cuts, first } = self else { return self };
        let kept =
            cuts.into_iter().zip(first + 1..).filter(|(_, code)| code.trailing_zeros() >= shift);
        Keys::Cuts { cuts: kept.map(|(cut, _)| cut).collect(), first: first >> shift }
    }
}

/// The codes that one test accepts, for each dictionary entry of its cell.
#[derive(Default)]
pub struct Accepted {
    sets: CodeSets,
    /// The entries for which no set of codes is exact, in order.
    inexact: Vec<u32>,
}

impl Accepted {
    /// The codes for a dictionary entry, or `None` if only evaluating the test can tell.
    pub fn get(&self, entry: usize) -> Option<&[Span]> {
        self.inexact.binary_search(&(entry as u32)).is_err().then(|| self.sets.get(entry))
    }

    /// The same once some codes are left out. `kept_before` counts those that stay below each code.
    pub fn renumbered(self, entries: usize, kept_before: &[u32]) -> Accepted {
        let mut sets = CodeSets::default();
        for entry in 0..entries {
            sets.push(&union(self.sets.get(entry).iter().map(|span| Span {
                start: kept_before[span.start as usize],
                end: kept_before[span.end as usize],
            })));
        }
        Accepted { sets, ..self }
    }
}

/// One test of the term, and its cells.
pub type Use<'c> = (TestOp, &'c Computed);

impl<'a> Domain<'a> {
    /// The domain of a term of type `ty`, and what each of its tests accepts.
    pub fn new(
        ty: &Type,
        reading: Reading,
        uses: &[Use<'_>],
        arena: &'a Bump,
    ) -> (Domain<'a>, Vec<Accepted>) {
        let (values, scale, (codes, null_code, accepted)) = match (reading, ty.kind.plain()) {
            (Reading::Meeting(relation), _) => return Domain::meeting(relation, uses),
            (_, Kind::String) => {
                let backward = reading == Reading::Backward;
                let (keys, coded) = number(&Texts { arena, backward }, ty.nullable, uses);
                (Values::Texts(keys, backward), 0, coded)
            }
            (_, Kind::Ip) if Addresses::are_needed(uses) => {
                let (keys, coded) = number(&Addresses, ty.nullable, uses);
                (Values::Addresses(keys), 0, coded)
            }
            _ => {
                let numbers = Numbers::fitting(uses);
                let (keys, coded) = number(&numbers, ty.nullable, uses);
                (Values::Numbers(keys), numbers.scale, coded)
            }
        };
        (Domain { codes, null_code, scale, values }, accepted)
    }

    /// Whether an event has any number of codes here, rather than exactly one.
    pub fn is_multiple(&self) -> bool {
        matches!(self.values, Values::Met(..))
    }

    /// Whether codes follow the order of the values, so that leaving out cuts gives runs of codes.
    pub fn is_ordered(&self) -> bool {
        matches!(
            self.values,
            Values::Numbers(Keys::Cuts { .. })
                | Values::Texts(Keys::Cuts { .. }, _)
                | Values::Addresses(_)
        )
    }

    fn meeting(relation: Relation, uses: &[Use<'_>]) -> (Domain<'a>, Vec<Accepted>) {
        let (mut cells, mut numbers) = (Pool::default(), HashMap::new());
        let mut accepted = Vec::new();
        for (op, column) in uses {
            let mut sets = CodeSets::default();
            for cell in column.values() {
                let sought = match (op, cell) {
                    (TestOp::Overlaps, Some(Value::List(items))) => items,
                    // A test of a string or of a list that is null fails, so this has no effect.
                    (_, Some(Value::Null)) if *op != TestOp::Has(Relation::HasElement) => &[],
                    _ => cell.as_slice(),
                };
                let codes =
                    sought.iter().map(|&it| *numbers.entry(it).or_insert_with(|| cells.push(it)));
                sets.push(&union(codes.map(|start| Span { start, end: start + 1 })));
            }
            accepted.push(Accepted { sets, inexact: Vec::new() });
        }
        let (codes, values) = (numbers.len() as u32 + 1, Values::Met(relation, cells));
        (Domain { codes, null_code: 0, scale: 0, values }, accepted)
    }
}

/// The count of codes, the code of null, and what each test accepts.
type Coded = (u32, u32, Vec<Accepted>);

fn number<A: Accepts>(keys: &A, nullable: bool, uses: &[Use<'_>]) -> (Keys<A::Key>, Coded) {
    let is_equality = |op| {
        matches!(op, TestOp::Compare(Comparison::Equal) | TestOp::In(_))
            && op != TestOp::In(Relation::Covers)
    };
    if uses.iter().all(|&(op, _)| is_equality(op)) && keys.has_points() {
        by_points(keys, nullable, uses)
    } else {
        let (cuts, accepted) = by_cuts(|_| keys, nullable, uses);
        let first = u32::from(nullable);
        let count = first + cuts.len() as u32 + 1;
        (Keys::Cuts { cuts, first }, (count, 0, accepted))
    }
}

fn by_points<A: Accepts>(keys: &A, nullable: bool, uses: &[Use<'_>]) -> (Keys<A::Key>, Coded) {
    let null_code = u32::from(nullable);
    let (mut points, mut known) = (Vec::new(), HashMap::new());
    let mut code_of = |cut: Cut<A::Key>| match cut {
        Cut::Before(key) => Some(*known.entry(key).or_insert_with(|| {
            let code = null_code + 1 + points.len() as u32;
            points.push((key, code));
            code
        })),
        _ => nullable.then_some(null_code),
    };
    let accepted = accept_each(uses, |_, op, cell| {
        let intervals = keys.intervals(op, cell, false)?;
        let codes = intervals.into_iter().filter_map(|[start, _]| code_of(start));
        Some(union(codes.map(|start| Span { start, end: start + 1 })))
    });
    let codes = null_code + 1 + points.len() as u32;
    (Keys::Points(points), (codes, null_code, accepted))
}

/// The cuts between codes and what each test accepts, given the `keys` of the test at each
/// position. Null has the first code if the term is `nullable`.
pub fn by_cuts<'k, A: Accepts + 'k>(
    keys: impl Fn(usize) -> &'k A,
    nullable: bool,
    uses: &[Use<'_>],
) -> (Vec<A::Key>, Vec<Accepted>) {
    // First give each end of each interval a number, then sort the ends to learn their codes.
    let mut ends = Vec::new();
    let numbered = accept_each(uses, |test, op, cell| {
        let start = ends.len() as u32;
        for cut in keys(test).intervals(op, cell, true)?.into_iter().flatten() {
            ends.push((cut, ends.len() as u32));
        }
        Some(union([Span { start, end: ends.len() as u32 }]))
    });
    ends.sort_unstable_by_key(|&(cut, _)| cut);

    let first = u32::from(nullable);
    let (mut cuts, mut codes) = (Vec::new(), vec![0; ends.len()]);
    for (cut, number) in ends {
        codes[number as usize] = match cut {
            Cut::BeforeNull => 0,
            Cut::AfterNull => first,
            Cut::Before(key) => {
                cuts.extend((cuts.last() != Some(&key)).then_some(key));
                first + cuts.len() as u32
            }
            Cut::AfterAll => first + cuts.len() as u32 + 1,
        };
    }
    let mut accepted = Vec::new();
    for (Accepted { sets: numbers, inexact }, (_, column)) in numbered.into_iter().zip(uses) {
        let mut sets = CodeSets::default();
        for entry in 0..column.values().count() {
            let ends =
                numbers.get(entry).iter().map(|at| &codes[at.start as usize..at.end as usize]);
            let spans = ends.flat_map(|ends| ends.chunks(2));
            sets.push(&union(spans.map(|ends| Span { start: ends[0], end: ends[1] })));
        }
        accepted.push(Accepted { sets, inexact });
    }
    (cuts, accepted)
}

fn accept_each(
    uses: &[Use<'_>],
    mut accept: impl FnMut(usize, TestOp, Value<'_>) -> Option<CodeSet>,
) -> Vec<Accepted> {
    let each = uses.iter().enumerate().map(|(test, &(op, column))| {
        let mut accepted = Accepted::default();
        for (entry, cell) in (0..).zip(column.values()) {
            let set = cell.and_then(|cell| accept(test, op, cell));
            accepted.inexact.extend(set.is_none().then_some(entry));
            accepted.sets.push(&set.unwrap_or_default());
        }
        accepted
    });
    each.collect()
}
