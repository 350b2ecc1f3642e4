//! Folds each row's cells into a formula, which leaves the boxes that the row accepts.
//!
//! A box is a set of codes per dimension. An `or` across dimensions gives a row several. Where no
//! box is exact the row gets a larger one, and notes which clauses must still be checked.

use std::borrow::Borrow;

use rowmatch_ir::Value;
use smallvec::smallvec;

use super::codes::{CodeSet, CodeSets, Span, as_arc, complement, intersection, union};
use super::domain::Accepted;
use super::formula::{Dimensions, Formula};

/// Uniting alternatives one by one takes quadratic time.
const MOST_ALTERNATIVES: usize = 256;

/// A term of the event whose values have codes.
pub trait Coded {
    /// Several `or`s multiply, so a row's boxes need a limit.
    const MOST_BOXES_PER_ROW: usize;

    /// How many codes there are.
    fn codes(&self) -> u32;

    /// Whether an event has any number of codes here, rather than exactly one.
    fn is_multiple(&self) -> bool;

    /// What the test at this position accepts.
    fn accepted(&self, test: usize) -> &Accepted;
}

/// A set of clauses. The last bit stands for all that are left.
pub type Clauses = u64;

/// The set that holds the clause at this position.
pub fn clause_bit(position: usize) -> Clauses {
    1 << position.min(63)
}

/// What is notable about a box, or about any of several.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shape {
    /// The dimensions in which it does not accept every code.
    pub bounded: Dimensions,
    /// The dimensions in which one range, or else a mask, cannot say what it accepts.
    pub ragged: Dimensions,
    /// The clauses that an event inside it can still fail.
    pub loose: Clauses,
}

impl Shape {
    /// Whether one range or mask per dimension says all there is to say.
    pub fn is_plain(self) -> bool {
        !self.needs_check(0)
    }

    /// Whether they do not, even where a grid has decided the dimensions `exact`.
    pub fn needs_check(self, exact: Dimensions) -> bool {
        self.ragged & !exact != 0 || self.loose != 0
    }
}

impl std::ops::BitOr for Shape {
    type Output = Shape;

    fn bitor(self, other: Shape) -> Shape {
        Shape {
            bounded: self.bounded | other.bounded,
            ragged: self.ragged | other.ragged,
            loose: self.loose | other.loose,
        }
    }
}

/// The boxes of a table, in the order of their rows.
pub struct Boxes {
    /// The row of each box, counted from 0.
    pub rows: Vec<u32>,
    pub shapes: Vec<Shape>,
    /// For each dimension, the set of each box.
    pub sets: Vec<CodeSets>,
}

impl Boxes {
    /// The boxes of `rows` under the conjunction of `clauses`.
    pub fn new(clauses: &[impl Borrow<Formula>], terms: &[impl Coded], rows: &[u32]) -> Boxes {
        let sets = terms.iter().map(|_| CodeSets::default()).collect();
        let mut boxes = Boxes { rows: Vec::new(), shapes: Vec::new(), sets };
        let mut current = Region::default();
        for &row in rows {
            let mut folder = Folder { terms, row, is_loose: false };
            let mut loose = 0;
            current.count = 1;
            current.sets.clear();
            current.sets.extend(terms.iter().map(everything));
            for (position, clause) in clauses.iter().enumerate() {
                folder.narrow(clause.borrow(), &mut current);
                loose |=
                    if std::mem::take(&mut folder.is_loose) { clause_bit(position) } else { 0 };
            }
            for position in 0..current.count {
                boxes.push(row, current.get(position), loose, terms);
            }
        }
        boxes
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// What the box at `position` accepts in a dimension.
    pub fn set(&self, position: u32, dimension: usize) -> &[Span] {
        self.sets[dimension].get(position as usize)
    }

    /// What is notable about any of `members`.
    pub fn shape_of(&self, members: &[u32]) -> Shape {
        members.iter().fold(Shape::default(), |all, &member| all | self.shapes[member as usize])
    }

    fn push(&mut self, row: u32, sets: &[CodeSet], loose: Clauses, terms: &[impl Coded]) {
        let mut shape = Shape { loose, ..Shape::default() };
        for (dimension, (set, term)) in sets.iter().zip(terms).enumerate() {
            let is_bounded = set[0].len() < term.codes();
            let is_ragged = term.is_multiple() || as_arc(set, term.codes()).is_none();
            shape.bounded |= Dimensions::from(is_bounded) << dimension;
            shape.ragged |= Dimensions::from(is_bounded && is_ragged) << dimension;
            self.sets[dimension].push(set);
        }
        self.rows.push(row);
        self.shapes.push(shape);
    }
}

fn everything(term: &impl Coded) -> CodeSet {
    smallvec![Span { start: 0, end: term.codes() }]
}

/// A union of boxes, none of them empty.
#[derive(Clone, Default)]
struct Region {
    count: usize,
    /// Box after box, a set for each dimension.
    sets: Vec<CodeSet>,
}

impl Region {
    fn get(&self, position: usize) -> &[CodeSet] {
        let width = self.sets.len() / self.count;
        &self.sets[position * width..][..width]
    }

    fn clear(&mut self) {
        self.count = 0;
        self.sets.clear();
    }

    /// Adds a box, as part of one that differs from it in one dimension at most if there is one.
    fn add(&mut self, new: &[CodeSet]) {
        for position in 0..self.count {
            let old = &mut self.sets[position * new.len()..][..new.len()];
            let mut differing = (0..new.len()).filter(|&at| old[at] != new[at]);
            match (differing.next(), differing.next()) {
                (None, _) => return,
                (Some(at), None) => {
                    return old[at] = union(old[at].iter().chain(&new[at]).copied());
                }
                _ => {}
            }
        }
        self.count += 1;
        self.sets.extend_from_slice(new);
    }
}

struct Folder<'f, T> {
    terms: &'f [T],
    row: u32,
    is_loose: bool,
}

impl<T: Coded> Folder<'_, T> {
    /// Shrinks `region` to the part in which `formula` can hold.
    fn narrow(&mut self, formula: &Formula, region: &mut Region) {
        match formula {
            _ if region.count == 0 => {}
            Formula::Row(_) if self.settled(formula) == Some(false) => region.clear(),
            Formula::Row(_) => {}
            Formula::Residual => self.is_loose = true,
            Formula::All(items) => items.iter().for_each(|item| self.narrow(item, region)),
            Formula::Any(items) => self.narrow_to_any(items, region),
            Formula::Test { dimension, test, cells, positive } => {
                let term = &self.terms[*dimension];
                match term.accepted(*test).get(cells.entry(self.row)) {
                    None => self.is_loose = true,
                    Some(set) if *positive => self.restrict(*dimension, set, region),
                    Some(set) => self.restrict(*dimension, &complement(set, term.codes()), region),
                }
            }
        }
    }

    fn narrow_to_any(&mut self, items: &[Formula], region: &mut Region) {
        let mut open = smallvec::SmallVec::<[&Formula; 4]>::new();
        for item in items {
            match self.settled(item) {
                Some(true) => return,
                Some(false) => {}
                None => open.push(item),
            }
        }
        if let [only] = open[..] {
            return self.narrow(only, region);
        }
        if open.len() > MOST_ALTERNATIVES {
            return self.is_loose = true;
        }
        let (mut united, mut part) = (Region::default(), Region::default());
        for item in open {
            part.clone_from(region);
            self.narrow(item, &mut part);
            if part.count == region.count && part.sets == region.sets {
                return;
            }
            (0..part.count).for_each(|position| united.add(part.get(position)));
            if united.count > T::MOST_BOXES_PER_ROW {
                return self.is_loose = true;
            }
        }
        *region = united;
    }

    /// The outcome of `formula`, if the row alone plainly settles it.
    fn settled(&self, formula: &Formula) -> Option<bool> {
        match formula {
            Formula::Row(column) => Some(column.at(self.row).is_some_and(Value::is_true)),
            Formula::All(items) => {
                let mut of_row = items.iter().take_while(|item| matches!(item, Formula::Row(_)));
                of_row.any(|item| self.settled(item) == Some(false)).then_some(false)
            }
            _ => None,
        }
    }

    fn restrict(&mut self, dimension: usize, set: &[Span], region: &mut Region) {
        let (width, term) = (self.terms.len(), &self.terms[dimension]);
        for position in (0..region.count).rev() {
            let own = &mut region.sets[position * width + dimension];
            // An event may meet two cells with two of its codes, and a box can ask for only one.
            if term.is_multiple() && own[0].len() < term.codes() && !set.is_empty() {
                self.is_loose = true;
                continue;
            }
            match (&mut own[..], set) {
                ([own], [other]) if own.start < other.end && other.start < own.end => {
                    *own = Span { start: own.start.max(other.start), end: own.end.min(other.end) };
                }
                _ => *own = intersection(own, set),
            }
            if own.is_empty() {
                region.sets.drain(position * width..(position + 1) * width);
                region.count -= 1;
            }
        }
    }
}
