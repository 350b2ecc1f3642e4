//! The changes that are in no region: the period, the types of results, and the ids of rules.

use hashbrown::HashMap;
use rowmatch_ir::Value;

use super::Differ;
use crate::analyze::diff::OTHER_ORDER;
use crate::analyze::finding::{Finding, FindingKind, Level};
use crate::analyze::results::result_fields;
use crate::analyze::view::TableView;
use crate::formats::text::quoted;
use rowmatch_ir::rules::Period;

impl Differ<'_> {
    pub(super) fn period(&mut self) {
        let [old, new] = [0, 1].map(|side| self.space.views[side].table.lookup.period());
        if old != new {
            let (old, new) = (when(old), when(new));
            self.changed(format!("the table applied {old}, and now applies {new}"));
        }
    }

    /// Equal values of different types are written differently, and reach a program as others.
    pub(super) fn result_types(&mut self) {
        let [old, new] = [0, 1].map(|side| result_fields(&self.space.views[side]));
        let kinds: HashMap<_, _> = old.iter().map(|it| (&it.name, &it.ty.kind)).collect();
        for field in new {
            let (name, new) = (quoted(&field.name), &field.ty.kind);
            if let Some(old) = kinds.get(&field.name).filter(|&&old| old != new) {
                self.changed(format!("the type of the result {name} goes from {old} to {new}"));
            }
        }
    }

    /// An id that the table gives is a name that others rely on. A row's number is not.
    pub(super) fn ids(&mut self) {
        let [before, after] = [0, 1].map(|side| &self.space.views[side]);
        let has_own_ids = |view: &TableView<'_>| {
            let rules = view.table.rules().map_or(&[][..], |table| table.rules());
            rules.iter().any(|rule| rule.id != i64::from(rule.number))
        };
        if !has_own_ids(before) && !has_own_ids(after) {
            return;
        }
        for &[old, new] in &self.judge.renumbered {
            let message = format!("{} is now {}", before.name(&[old]), after.name(&[new]));
            let finding = after.finding(FindingKind::Changed, Level::Warning, &[new], message);
            self.findings.push(Finding { old_rows: before.ids(&[old]), ..finding });
        }
    }

    /// What still differs between two models that give every event the same results.
    pub(super) fn remarks(&self) -> Vec<&'static str> {
        let names = |side| result_fields(&self.space.views[side]).iter().map(|it| &it.name);
        let remarks = [
            (self.judge.has_edits(), "They may come from other rows, so `--emit ids` can differ."),
            (names(0).ne(names(1)), OTHER_ORDER),
        ];
        remarks.iter().filter(|it| it.0).map(|it| it.1).collect()
    }

    fn changed(&mut self, message: String) {
        self.findings.push(Finding::changed(message));
    }
}

fn when(period: Period) -> String {
    match [period.effective, period.expires].map(|time| time.map(Value::Instant)) {
        [None, None] => "at any time".into(),
        [Some(from), None] => format!("from {from}"),
        [None, Some(until)] => format!("until {until}"),
        [Some(from), Some(until)] => format!("from {from} until {until}"),
    }
}
