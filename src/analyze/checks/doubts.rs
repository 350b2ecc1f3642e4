//! Cells that are invalid, rows that make events fail, and tests that cannot be analysed.

use std::collections::BTreeMap;

use hashbrown::HashSet;

use super::Checker;
use crate::analyze::finding::{Finding, FindingKind, Level};
use crate::analyze::space::{Role, Term};
use crate::formats::text::quoted;
use crate::plan::boxes::clause_bit;
use crate::rules::{Policy, cell_text};
use crate::{EventError, FaultKind};

/// The most loose boxes, and parts of one box, in which a failing event is sought.
const MOST_FAILURES: usize = 100;

impl Checker<'_> {
    pub(super) fn invalid_cells(&mut self) {
        let subject = self.subject;
        let invalid = (0..subject.rows()).filter(|&row| !subject.is_valid(row));
        let rows: BTreeMap<_, _> =
            invalid.map(|it| (subject.model.sheet_row(it as usize), it)).collect();
        let mut cells: Vec<_> = subject.model.warnings().invalid_cells().collect();
        cells.sort_by_key(|&(sheet_row, ..)| sheet_row);
        for (sheet_row, column, problem) in cells {
            let help = problem.help.as_ref().map(|help| format!("; {help}"));
            let message = problem.message.clone() + &help.unwrap_or_default();
            let row = rows.get(&Some(sheet_row)).copied();
            self.findings.push(Finding {
                sheet_rows: vec![sheet_row],
                column: Some(column.to_owned()),
                ..subject.finding(FindingKind::Invalid, Level::Error, row.as_slice(), message)
            });
        }
    }

    pub(super) fn failures(&mut self) {
        let (space, subject, trial, mut budget) =
            (self.space, self.subject, self.trial, self.budget());
        let mut failing = space.select(|piece| piece.role == Role::Fails);
        failing.sort_by_key(|&piece| !space.piece(piece).is_exact());
        let mut reported = HashSet::new();
        let exact = failing.partition_point(|&piece| space.piece(piece).is_exact());
        for piece in failing.into_iter().take(exact + MOST_FAILURES) {
            if !budget.spend(1) {
                let message = "there are too many rows that make events fail to list them all";
                return self.undecided(Level::Warning, &[], message.into());
            }
            let (region, row, is_exact) =
                (space.region(piece), space.piece(piece).row, space.piece(piece).is_exact());
            let mut earlier = self.index.meeting(&region, &mut budget);
            let stops = |it: u32| subject.policy == Policy::First || !space.piece(it).is_match();
            earlier.retain(|&it| it < piece && space.piece(it).is_exact() && stops(it));
            let regions = space.tidy(space.without(region, &earlier, &mut budget));
            // Any sum overflows for some event, which is no fault of the table.
            let cause = |event: &str| match trial.first(event) {
                Err(
                    EventError::Row { row: at, expression, fault }
                    | EventError::Predicate { port: at, expression, fault },
                ) if at == row + 1 && fault.kind() != FaultKind::Overflow => {
                    Some((expression, fault.to_string()))
                }
                _ => None,
            };
            for region in regions.iter().take(MOST_FAILURES) {
                let Some(example) = self.search.find(region, &[piece], |it| cause(it).is_some())
                else {
                    continue;
                };
                let Some((expression, why)) = cause(&example) else { continue };
                if reported.insert(expression.clone()) || is_exact {
                    let (name, some) =
                        (subject.name(&[row]), if is_exact { "" } else { "some of " });
                    let message =
                        format!("{name} fails {some}these events: {}: {why}", quoted(&expression));
                    let finding =
                        subject.finding(FindingKind::Invalid, Level::Error, &[row], message);
                    let finding = Finding { is_partial: !is_exact, ..finding };
                    self.findings.push(finding.showing(space.cells(region), Some(example)));
                }
            }
        }
    }

    pub(super) fn unanalysed_tests(&mut self) {
        let (space, subject) = (self.space, self.subject);
        let mut tests = BTreeMap::<String, Vec<u32>>::new();
        for row in self.sound_rows() {
            for &piece in self.pieces(row) {
                let clauses = (0..subject.clauses.len())
                    .filter(|&at| space.piece(piece).loose & clause_bit(at) != 0);
                let calculations = space.axes.iter().enumerate().filter(|&(at, axis)| {
                    matches!(space.terms[at], Term::Calculated { .. })
                        && space.set(piece, at) != &axis.everything()[..]
                });
                let names = clauses
                    .map(|at| self.wording(row, at))
                    .chain(calculations.map(|(_, it)| it.name.clone()));
                for rows in names.collect::<Vec<_>>() {
                    let rows = tests.entry(rows).or_default();
                    rows.extend((rows.last() != Some(&row)).then_some(row));
                }
            }
        }
        let mut tests: Vec<_> = tests.into_iter().collect();
        tests.sort_by_key(|(_, rows)| rows[0]);
        for (test, rows) in tests {
            let (test, name) = (quoted(&test), subject.name(&rows));
            let message = format!(
                "{test} in {name} cannot be analysed exactly, so there may be more to find"
            );
            self.undecided(Level::Warning, &rows, message);
        }
    }

    /// One clause of a row, as it is written.
    fn wording(&self, row: u32, clause: usize) -> String {
        let (subject, ruleset) = (self.subject, self.subject.ruleset);
        if let Some(table) = subject.model.rule_table() {
            return cell_text(table.conditions()[clause].cells.get(row as usize)).to_owned();
        }
        let expr = ruleset.ports.get(row as usize).copied().unwrap_or(subject.clauses[clause].test);
        ruleset
            .program
            .source(expr)
            .map_or_else(|| ruleset.program.show(expr, ruleset.names()), str::to_owned)
    }
}
