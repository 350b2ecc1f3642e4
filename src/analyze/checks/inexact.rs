//! Tests that cannot be analysed.

use std::collections::{BTreeMap, BTreeSet};

use super::{Checker, Miss};
use crate::analyze::finding::Level;
use crate::analyze::space::{Meaning, Term};
use crate::formats::text::quoted;
use crate::plan::boxes::clause_bit;
use rowmatch_ir::Kind;
use rowmatch_ir::rules::cell_text;

/// What one finding is about.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Topic {
    Table,
    Column(usize),
    Test(String),
}

impl Checker<'_, '_> {
    pub(super) fn unanalysed_tests(&mut self) {
        let (space, view) = (self.space, self.view);
        let mut tests = BTreeMap::<Topic, (Vec<u32>, BTreeSet<String>)>::new();
        for row in self.rows_with_valid_conditions() {
            for &piece in self.pieces(row) {
                let clauses = (0..view.clauses.len())
                    .filter(|&at| space.piece(piece).loose & clause_bit(at) != 0);
                let names = clauses
                    .map(|at| (view.table.rules().map(|_| at), self.wording(row, at)))
                    .chain(
                        self.calculations(piece)
                            .map(|at| (self.column_of(at), space.axes[at].name.clone())),
                    );
                for (column, name) in names {
                    let topic = match column {
                        _ if view.collects() && view.table.rules().is_some() => Topic::Table,
                        Some(column) => Topic::Column(column),
                        None => Topic::Test(name.clone()),
                    };
                    let (rows, names) = tests.entry(topic).or_default();
                    rows.extend((rows.last() != Some(&row)).then_some(row));
                    names.insert(name);
                }
            }
        }
        let mut tests: Vec<_> = tests.into_values().collect();
        tests.sort_by_key(|(rows, _)| rows[0]);
        // No gap or overlap can hide behind them where any number of rows may match.
        let is_harmless = view.collects() && self.miss != Miss::Fails;
        for (rows, names) in tests {
            let (first, name) = (quoted(names.first().expect("it has a test")), view.name(&rows));
            let tests = match names.len() - 1 {
                0 => first,
                1 => format!("{first} and one more test"),
                more => format!("{first} and {more} more tests"),
            };
            let message = format!(
                "{tests} in {name} cannot be analysed exactly, so there may be more to find"
            );
            self.undecided(if is_harmless { Level::Info } else { Level::Warning }, &rows, message);
        }
    }

    /// Whether every test of `row` is analysed exactly.
    pub(super) fn is_analysed(&self, row: u32) -> bool {
        self.is_exact(row) && self.pieces(row).iter().all(|&it| self.calculations(it).count() == 0)
    }

    /// The axes of the calculations that a piece tests.
    fn calculations(&self, piece: u32) -> impl Iterator<Item = usize> {
        let space = self.space;
        (0..space.axes.len()).filter(move |&at| {
            matches!(space.terms[at], Term::Calculated { .. })
                && space.set(piece, at) != &space.axes[at].everything()[..]
        })
    }

    /// The column of whole predicates that the calculation along an axis is a test in, if it is one.
    fn column_of(&self, axis: usize) -> Option<usize> {
        let Meaning::Calculation(program, expr) = self.space.meaning(axis) else { return None };
        let columns = self.view.table.rules().filter(|_| program.ty(expr).kind == Kind::Bool)?;
        let mut tested = self.space.conditions[0].formulas.iter().zip(columns.conditions());
        tested.position(|(formula, _)| formula.dimensions() >> axis & 1 != 0)
    }

    /// One clause of a row, as it is written.
    fn wording(&self, row: u32, clause: usize) -> String {
        let (view, ruleset) = (self.view, self.view.ruleset);
        if let Some(table) = view.table.rules() {
            let column = &table.conditions()[clause];
            // It is the list that analysis cannot take apart, whatever the cell asks of it.
            let is_list = |it| matches!(ruleset.program.ty(it).kind, Kind::List(_));
            return match column.subject.is_some_and(is_list) {
                true => column.subject_name.clone(),
                false => cell_text(column.cells.get(row as usize)).to_owned(),
            };
        }
        let expr =
            ruleset.predicates.get(row as usize).copied().unwrap_or(view.clauses[clause].test);
        ruleset.program.quote(expr, ruleset.names())
    }
}
