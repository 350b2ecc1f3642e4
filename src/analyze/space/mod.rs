//! The rows of one or two models as boxes in one space of codes.

mod build;
mod example;
mod fields;
mod index;
mod region;
mod sweep;

use std::cell::RefCell;

use rowmatch_ir::{Expr, Program};

pub use example::Search;
pub use index::Index;
pub use region::{Fit, Region, fit, with};
pub use sweep::{Active, Budget, Step};

use super::axis::Axis;
use super::subject::Subject;
use crate::plan::Formula;
use crate::plan::boxes::Clauses;
use crate::plan::codes::{CodeSets, Span};
use fields::Fields;

pub struct Space<'a> {
    pub subjects: &'a [Subject<'a>],
    pub fields: Fields,
    pub axes: Vec<Axis<'a>>,
    /// What each axis measures.
    pub terms: Vec<Term>,
    /// By model and then by row, with a row's failures before its matches.
    pub pieces: Vec<Piece>,
    /// For each model, its condition taken apart.
    pub conditions: Vec<Condition>,
    /// Piece after piece, a set for each axis.
    sets: CodeSets,
    /// The axes in the order in which regions are split: first those that most pieces test.
    order: Vec<usize>,
    /// Holds expressions of every model, so that equal ones are one.
    shared: RefCell<Program>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Term {
    /// The field at this position of [`Fields`].
    Field(usize),
    /// A calculation of one model. It counts as free of the fields that it reads, so the space
    /// has points that no event reaches: what holds everywhere is proved, and all else needs an
    /// example.
    Calculated { side: usize, expr: Expr },
}

/// One box of one row.
#[derive(Clone, Copy)]
pub struct Piece {
    /// The position of its model.
    pub side: u8,
    pub role: Role,
    /// Counted from 0.
    pub row: u32,
    /// The clauses that could not be analysed. Unless there are none, the box is too large.
    pub loose: Clauses,
}

/// What happens to the events in a box.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    /// They have a value that the model does not allow.
    Refused,
    /// The condition fails on the row.
    Fails,
    Matches,
}

impl Piece {
    pub fn is_exact(self) -> bool {
        self.loose == 0
    }

    pub fn is_match(self) -> bool {
        self.role == Role::Matches
    }
}

pub struct Condition {
    program: Program,
    /// Says where the condition fails.
    failure: Expr,
    /// The formula of each of the subject's clauses.
    pub formulas: Vec<Formula>,
}

impl Space<'_> {
    /// What a piece accepts along an axis.
    pub fn set(&self, piece: u32, axis: usize) -> &[Span] {
        self.sets.get(piece as usize * self.axes.len() + axis)
    }

    pub fn piece(&self, piece: u32) -> Piece {
        self.pieces[piece as usize]
    }

    /// The numbers of the pieces that pass `test`.
    pub fn select(&self, test: impl Fn(Piece) -> bool) -> Vec<u32> {
        (0..self.pieces.len() as u32).filter(|&piece| test(self.piece(piece))).collect()
    }

    /// The most regions that one sweep collects, which bounds its memory.
    pub fn most_regions(&self) -> usize {
        20_000 + 4 * self.pieces.len()
    }

    /// Whether every point of the space is some event.
    pub fn is_real(&self) -> bool {
        self.terms.iter().all(|term| matches!(term, Term::Field(_)))
    }

    /// The expression of a model as all models share it, with the cells of `row` in it.
    pub fn share(&self, side: usize, expr: Expr, row: u32) -> Expr {
        let from = (&self.subjects[side], &self.conditions[side].program);
        build::share(&mut self.shared.borrow_mut(), &self.fields, from, expr, row)
    }

    /// What the box of a loose piece leaves to be tested. Pieces of equal boxes and guards agree.
    pub fn guard(&self, piece: Piece) -> Expr {
        let side = usize::from(piece.side);
        let expr = match piece.role {
            Role::Matches => self.subjects[side].ruleset.condition,
            _ => self.conditions[side].failure,
        };
        self.share(side, expr, piece.row)
    }
}
