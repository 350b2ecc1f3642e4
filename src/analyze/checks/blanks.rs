//! Numbers that a table of a decision or a flow leaves blank.

use rowmatch_ir::Kind;
use rowmatch_ir::rules::{Aggregate, Policy, cell_text};

use super::Checker;
use crate::analyze::arrival::{Claim, Found};
use crate::analyze::finding::{Finding, FindingKind, Level, MOST_SAMPLED};
use crate::formats::text::quoted;

impl Checker<'_, '_> {
    /// A blank is null, which may be meant. It is reported if that makes an event fail, or if it
    /// leaves a rule nothing to add to a sum.
    pub(super) fn blank_numbers(&mut self) {
        let (space, view, runner, budget) =
            (self.space, self.view, self.runner, self.space.budget());
        let (Some(entrance), Some(table)) = (self.entrance, view.table.rules()) else { return };
        let is_summed =
            view.policy == Policy::Aggregate(Aggregate::Sum) && table.actions().len() == 1;
        for (action, field) in table.actions().iter().zip(&table.results.fields) {
            let is_number =
                matches!(field.ty.kind, Kind::Int | Kind::Long | Kind::Double | Kind::Decimal);
            let is_blank =
                |&row: &u32| is_number && cell_text(action.cells.get(row as usize)).is_empty();
            let rows = (0..view.rows()).filter(|&row| view.is_valid(row)).filter(is_blank);
            for row in rows.take(MOST_SAMPLED).take_while(|_| !budget.is_spent()) {
                let (example, holds) =
                    (self.own_example(&[row], budget), &|it: &str| runner.passes(it, &[row]));
                let witness = self.pieces(row).iter().find_map(|&piece| {
                    let (region, example) = (&space.region(piece), example.as_deref());
                    let found = entrance.witness(Claim { region, example, holds, is_fatal: false });
                    if let Found::Event(witness) = found { Some(witness) } else { None }
                });
                let (level, effect) = match &witness {
                    Some(_) if is_summed => (Level::Warning, "so it adds nothing to the sum"),
                    Some(it) if it.fails_on_null => {
                        (Level::Error, "which is null, and the example fails on a null")
                    }
                    _ => continue,
                };
                let message = format!(
                    "{} leaves {} blank, {effect}",
                    view.name(&[row]),
                    quoted(&action.name)
                );
                let finding = view.finding(FindingKind::Invalid, level, &[row], message);
                self.findings.push(
                    Finding { column: Some(action.name.clone()), ..finding }.witnessed(witness),
                );
            }
        }
    }
}
