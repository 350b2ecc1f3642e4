//! Tests that cannot be analysed.

use std::collections::BTreeMap;

use super::Checker;
use crate::analyze::finding::Level;
use crate::analyze::space::Term;
use crate::formats::text::quoted;
use crate::plan::boxes::clause_bit;
use rowmatch_ir::rules::cell_text;

impl Checker<'_> {
    pub(super) fn unanalysed_tests(&mut self) {
        let (space, view) = (self.space, self.view);
        let mut tests = BTreeMap::<String, Vec<u32>>::new();
        for row in self.rows_with_valid_conditions() {
            for &piece in self.pieces(row) {
                let clauses = (0..view.clauses.len())
                    .filter(|&at| space.piece(piece).loose & clause_bit(at) != 0);
                let calculations = space.axes.iter().enumerate().filter(|&(at, axis)| {
                    matches!(space.terms[at], Term::Calculated { .. })
                        && space.set(piece, at) != &axis.everything()[..]
                });
                let names = clauses
                    .map(|at| self.wording(row, at))
                    .chain(calculations.map(|(_, it)| it.name.clone()));
                for name in names {
                    let rows = tests.entry(name).or_default();
                    rows.extend((rows.last() != Some(&row)).then_some(row));
                }
            }
        }
        let mut tests: Vec<_> = tests.into_iter().collect();
        tests.sort_by_key(|(_, rows)| rows[0]);
        for (test, rows) in tests {
            let (test, name) = (quoted(&test), view.name(&rows));
            let message = format!(
                "{test} in {name} cannot be analysed exactly, so there may be more to find"
            );
            self.undecided(Level::Warning, &rows, message);
        }
    }

    /// One clause of a row, as it is written.
    fn wording(&self, row: u32, clause: usize) -> String {
        let (view, ruleset) = (self.view, self.view.ruleset);
        if let Some(table) = view.table.rules() {
            let column = &table.conditions()[clause];
            // It is the list that analysis cannot take apart, whatever the cell asks of it.
            let is_list = |it| matches!(ruleset.program.ty(it).kind, rowmatch_ir::Kind::List(_));
            return match column.subject.is_some_and(is_list) {
                true => column.subject_name.clone(),
                false => cell_text(column.cells.get(row as usize)).to_owned(),
            };
        }
        let expr =
            ruleset.predicates.get(row as usize).copied().unwrap_or(view.clauses[clause].test);
        ruleset
            .program
            .source(expr)
            .map_or_else(|| ruleset.program.show(expr, ruleset.names()), str::to_owned)
    }
}
