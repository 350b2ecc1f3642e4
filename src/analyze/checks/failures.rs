//! Cells that are invalid, and conditions that make events fail.

use std::collections::BTreeMap;

use hashbrown::HashSet;

use super::{Checker, events_of};
use crate::analyze::finding::{Finding, FindingKind, Level};
use crate::analyze::space::Role;
use crate::formats::text::quoted;
use crate::model::InvalidCell;
use rowmatch_ir::rules::Policy;
use rowmatch_ir::{Fault, FaultKind};

/// The most loose boxes, and parts of one box, in which a failing event is sought.
const MOST_FAILURES: usize = 100;

/// Any sum overflows for some event, which is no fault of the table.
pub(super) fn is_blamed(fault: &Fault) -> bool {
    fault.kind() != FaultKind::Overflow
}

impl Checker<'_, '_> {
    pub(super) fn invalid_cells(&mut self) {
        let view = self.view;
        let invalid = (0..view.rows()).filter(|&row| !view.is_valid(row));
        let rows: BTreeMap<_, _> =
            invalid.map(|it| (view.table.sheet_row(it as usize), it)).collect();
        let mut cells = Vec::from_iter(&view.table.invalid_cells);
        cells.sort_by_key(|cell| cell.sheet_row);
        for &InvalidCell { sheet_row, ref column, ref problem } in cells {
            let help = problem.help.as_ref().map(|help| format!("; {help}"));
            let message = problem.message.clone() + &help.unwrap_or_default();
            let row = rows.get(&Some(sheet_row)).copied();
            self.findings.push(Finding {
                sheet_rows: vec![sheet_row],
                column: Some(column.to_owned()),
                ..view.finding(FindingKind::Invalid, Level::Error, row.as_slice(), message)
            });
        }
    }

    pub(super) fn failing_conditions(&mut self) {
        let (space, view, runner) = (self.space, self.view, self.runner);
        let (budget, mut is_finished) = (space.budget(), true);
        let mut failing = space.select(|piece| piece.role == Role::Fails);
        failing.sort_by_key(|&piece| !space.piece(piece).is_exact());
        let mut reported = HashSet::new();
        let exact = failing.partition_point(|&piece| space.piece(piece).is_exact());
        // A loose box is an overflow, or a test that is reported as beyond exact analysis.
        for piece in failing.into_iter().take(exact + MOST_FAILURES) {
            if budget.is_spent() {
                is_finished = false;
                break;
            }
            let (region, row, is_exact) =
                (space.region(piece), space.piece(piece).row, space.piece(piece).is_exact());
            let mut earlier = self.index.meeting(&region);
            let stops = |it: u32| view.policy == Policy::First || !space.piece(it).is_match();
            earlier.retain(|&it| it < piece && space.piece(it).is_exact() && stops(it));
            let mut regions = Vec::new();
            let is_whole = space.subtract(region, &earlier, budget.share(2), &mut regions);
            let regions = space.tidy(regions, budget.share(2));
            is_finished &= !is_exact || (is_whole && regions.len() <= MOST_FAILURES);
            let cause = |event: &str| match runner.first(event) {
                Err(error) if error.row() == Some(i64::from(row) + 1) => {
                    let fault = error.fault().filter(|fault| is_blamed(fault))?;
                    Some((error.expression()?.to_owned(), fault.to_string()))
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
                    let (name, cells) = (view.name(&[row]), space.cells(region));
                    let events = events_of(&cells, !is_exact);
                    let message = format!("{name} fails {events}: {}: {why}", quoted(&expression));
                    let finding = view.finding(FindingKind::Invalid, Level::Error, &[row], message);
                    let finding = Finding { is_partial: !is_exact, ..finding };
                    self.report(finding, &[region], example, &|it| cause(it).is_some());
                }
            }
        }
        if !is_finished {
            self.findings.push(Finding::of_unfinished_search("event that fails"));
        }
    }
}
