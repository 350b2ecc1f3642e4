//! The rows of one or two models as boxes in one space of codes.

mod build;
mod example;
mod fields;
mod folded;
mod index;
mod region;
mod sweep;
mod tidy;

use std::cell::RefCell;

use rowmatch_ir::{Expr, Program};

pub use example::{ExampleSearch, has, scalar};
pub use fields::Member;
pub use index::Index;
pub use region::{Fit, Region, fit, weight, with};
pub use sweep::{ActivePiece, Cover, Next};

use super::axis::Axis;
use super::budget::{Budget, Meter};
use super::view::TableView;
use crate::plan::Formula;
use crate::plan::boxes::{Clauses, Coded};
use crate::plan::codes::{CodeSets, Span};
use fields::Fields;

pub struct Space<'a> {
    pub views: &'a [TableView<'a>],
    pub meter: &'a Meter<'a>,
    pub fields: Fields,
    pub axes: Vec<Axis<'a>>,
    /// What each axis measures.
    pub terms: Vec<Term>,
    /// By model and then by row, with a row's failures before its matches.
    pub pieces: Vec<Piece>,
    /// For each model, its condition taken apart.
    pub conditions: Vec<ReducedCondition>,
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

/// A term as its model works it out.
pub enum Meaning<'s> {
    /// The position of a field in the first model's input, and then in each record on the way.
    Field(Vec<usize>),
    Calculation(&'s Program, Expr),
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

pub struct ReducedCondition {
    program: Program,
    /// Says where the condition fails.
    failure: Expr,
    /// The formula of each of the view's clauses.
    pub formulas: Vec<Formula>,
}

impl<'a> Space<'a> {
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

    /// For each row of the only model, the pieces in which it matches.
    pub fn matches_by_row(&self) -> Vec<Vec<u32>> {
        let mut by_row = vec![Vec::new(); self.views[0].rows() as usize];
        for piece in self.select(Piece::is_match) {
            by_row[self.piece(piece).row as usize].push(piece);
        }
        by_row
    }

    pub fn meaning(&self, axis: usize) -> Meaning<'_> {
        match self.terms[axis] {
            Term::Field(at) => Meaning::Field(self.fields.path(&self.views[0].ruleset.input, at)),
            Term::Calculated { side, expr } => {
                Meaning::Calculation(&self.conditions[side].program, expr)
            }
        }
    }

    /// How large the tables are: their boxes, or the values of one field if those are more.
    fn size(&self) -> usize {
        self.axes.iter().map(|axis| axis.codes() as usize).fold(self.pieces.len(), usize::max)
    }

    /// The steps that it takes to write an event and read it again.
    fn event_steps(&self) -> usize {
        60 + 20 * self.fields.0.len()
    }

    /// Enough for one question about any table whose regions are about as many as its rows.
    pub fn budget(&self) -> Budget<'a> {
        let earned = self.size() * (600 + 4 * self.event_steps());
        self.meter.budget(self.meter.allowance() + earned as u64)
    }

    /// The most regions that are kept at a time, which bounds memory.
    pub fn most_regions(&self) -> usize {
        20_000 + 32 * self.size() / self.axes.len().max(8)
    }

    /// The position of the axis of a field, if it has one.
    pub fn axis_of(&self, field: usize) -> Option<usize> {
        self.terms.iter().position(|&term| term == Term::Field(field))
    }

    /// Whether every point of the space is some event.
    pub fn is_real(&self) -> bool {
        self.terms.iter().all(|term| matches!(term, Term::Field(_)))
    }

    /// The expression of a model as all models share it, with the cells of `row` in it.
    pub fn share(&self, side: usize, expr: Expr, row: u32) -> Expr {
        let from = (&self.views[side], &self.conditions[side].program);
        build::share(&mut self.shared.borrow_mut(), &self.fields, from, expr, row)
    }

    /// What the box of a loose piece leaves to be tested. Pieces of equal boxes and guards agree.
    pub fn guard(&self, piece: Piece) -> Expr {
        let side = usize::from(piece.side);
        let expr = match piece.role {
            Role::Matches => self.views[side].ruleset.condition,
            _ => self.conditions[side].failure,
        };
        self.share(side, expr, piece.row)
    }
}
