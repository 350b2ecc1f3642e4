//! Cells that are invalid, and rows that make events fail.

use std::collections::BTreeMap;

use bumpalo::Bump;
use hashbrown::HashSet;
use rowmatch_ir::{Context, Interpreter};

use super::{Checker, events_of};
use crate::analyze::finding::{Finding, FindingKind, Level};
use crate::analyze::space::{Region, Role, Search};
use crate::formats::text::quoted;
use crate::rules::{Action, Aggregate, Policy, cell_text};
use crate::{EventError, Fault, FaultKind};

/// The most loose boxes, and parts of one box, in which a failing event is sought.
const MOST_FAILURES: usize = 100;

/// Any sum overflows for some event, which is no fault of the table.
fn is_blamed(fault: &Fault) -> bool {
    fault.kind() != FaultKind::Overflow
}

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

    pub(super) fn failing_conditions(&mut self) {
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
            let cause = |event: &str| match trial.first(event) {
                Err(
                    EventError::Row { row: at, expression, fault }
                    | EventError::Predicate { port: at, expression, fault },
                ) if at == row + 1 && is_blamed(&fault) => Some((expression, fault.to_string())),
                _ => None,
            };
            for region in regions.iter().take(MOST_FAILURES) {
                let Some(example) = self.search.find(region, &[piece], |it| cause(it).is_some())
                else {
                    continue;
                };
                let Some((expression, why)) = cause(&example) else { continue };
                if reported.insert(expression.clone()) || is_exact {
                    let (name, cells) = (subject.name(&[row]), space.cells(region));
                    let events = events_of(&cells, !is_exact);
                    let message = format!("{name} fails {events}: {}: {why}", quoted(&expression));
                    let finding =
                        subject.finding(FindingKind::Invalid, Level::Error, &[row], message);
                    let finding = Finding { is_partial: !is_exact, ..finding };
                    self.findings.push(finding.showing(cells, Some(example)));
                }
            }
        }
    }

    /// Looks for events on which the formula of an action fails. Formulas have no boxes, so this
    /// goes by examples alone.
    pub(super) fn failing_actions(&mut self) {
        let (space, subject) = (self.space, self.subject);
        let table = subject.model.rule_table();
        let table = table.filter(|_| subject.policy != Policy::Aggregate(Aggregate::Count));
        // Most formulas never fail, and must not use up the draws of the other checks.
        let mut search = Search::new(space);
        for action in table.iter().flat_map(|it| it.actions()) {
            let can_fail = |row: u32| {
                let formula = action.expression(row as usize);
                formula.is_some_and(|it| subject.ruleset.program.can_fail(it))
            };
            for row in (0..subject.rows()).filter(|&row| subject.is_valid(row) && can_fail(row)) {
                let mut regions = self.pieces(row).iter().map(|&piece| space.region(piece));
                let found =
                    regions.find_map(|it| self.failing_action(action, Some(row), &it, &mut search));
                self.findings.extend(found);
            }
            if subject.has_default() && can_fail(subject.rows()) {
                let found = self.failing_action(action, None, &space.everything(), &mut search);
                self.findings.extend(found);
            }
        }
    }

    /// An event in `region` that gets to the cell of `row`, or else to the default, and fails there.
    fn failing_action(
        &self,
        action: &Action,
        row: Option<u32>,
        region: &Region,
        search: &mut Search<'_, '_>,
    ) -> Option<Finding> {
        let (subject, trial) = (self.subject, self.trial);
        let cell = row.unwrap_or(subject.rows()) as usize;
        let fault = |event: &str| {
            let (arena, context) = (Bump::new(), Context::default());
            let values = subject.decode(event, &arena)?;
            let mut interpreter = Interpreter::new(&subject.ruleset.program, &context, values);
            Some(interpreter.evaluate(action.expression(cell)?).err()?.fault).filter(is_blamed)
        };
        let gets_there = |event: &str| match row {
            Some(row) if subject.policy != Policy::First => trial.passes(event, &[row]),
            _ => trial.first(event) == Ok(row),
        };
        let example = search.find(region, &[], |it| fault(it).is_some() && gets_there(it))?;
        let (cells, why) = (self.space.cells(region), fault(&example)?);
        let name = row.map_or("the default".into(), |row| subject.name(&[row]));
        let formula = quoted(cell_text(action.cells.get(cell)));
        let message = format!("{name} fails {}: {formula}: {why}", events_of(&cells, true));
        let finding = subject.finding(FindingKind::Invalid, Level::Error, row.as_slice(), message);
        let finding = Finding { column: Some(action.name.clone()), is_partial: true, ..finding };
        Some(finding.showing(cells, Some(example)))
    }
}
