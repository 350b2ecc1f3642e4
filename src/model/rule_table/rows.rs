//! The id, priority and state of each rule, and the order of their results.

use std::cmp::Ordering;

use bumpalo::Bump;
use hashbrown::HashMap;
use rowmatch_ir::{Kind, Value};

use super::Cells;
use super::actions::Loaded;
use super::columns::Layout;
use crate::diagnostic::{Diagnostic, Report};
use crate::formats::text::{self, quoted};
use crate::table::Sheet;
use rowmatch_ir::rules::{Rule, Ties};

const DEFAULT_PRIORITY: u8 = 5;

/// Drops the disabled rules from `sheet`, and gives the others.
pub fn enabled_rules(sheet: &mut Sheet, layout: &Layout, report: &mut Report) -> Vec<Rule> {
    let [ids, priorities, enabled, _] = layout.optional;
    let ids = read(sheet, ids, Kind::Long, report, |value, _| match value {
        Value::Long(id) => Ok(id),
        _ => Err("the rule has no id".into()),
    });
    let priorities = read(sheet, priorities, Kind::Long, report, |value, cell| match value {
        Value::Long(priority @ 1..=10) => Ok(priority as u8),
        Value::Null => Ok(DEFAULT_PRIORITY),
        _ => Err(format!("{} is not a priority, which runs from 1 (first) to 10", quoted(cell))),
    });
    let enabled =
        read(sheet, enabled, Kind::Bool, report, |value, _| Ok(value != Value::Bool(false)));
    report_repeats(&ids, sheet, report);

    let (kept, disabled): (Vec<usize>, Vec<usize>) =
        (0..sheet.rows()).partition(|&row| enabled[row].unwrap_or(true));
    let rules = kept.into_iter().map(|row| Rule {
        id: ids[row].unwrap_or(row as i64 + 1),
        number: row as u32 + 1,
        priority: priorities[row].unwrap_or(DEFAULT_PRIORITY),
        sheet_row: sheet.row_numbers[row],
        tier: 0,
    });
    let rules = rules.collect();
    sheet.remove_rows(&disabled);
    rules
}

/// What each row has in a column that may be absent.
fn read<T: Copy>(
    sheet: &Sheet,
    position: Option<usize>,
    kind: Kind,
    report: &mut Report,
    meaning: impl Fn(Value<'_>, &str) -> Result<T, String>,
) -> Vec<Option<T>> {
    let Some(position) = position else { return vec![None; sheet.rows()] };
    let (cells, ty, arena) = (Cells { sheet, position }, kind.or_null(), Bump::new());
    let meanings = cells.read(report, |cell| {
        let value = text::read(cell, &ty, &sheet.notation, &arena);
        value.and_then(|value| meaning(value, cell)).map_err(|why| Diagnostic::new(0..0, why))
    });
    cells.raw().entries.iter().map(|&entry| meanings[entry as usize]).collect()
}

fn report_repeats(ids: &[Option<i64>], sheet: &Sheet, report: &mut Report) {
    let mut seen = HashMap::new();
    let repeats =
        ids.iter().enumerate().filter_map(|(row, &id)| Some((row, id?, seen.insert(id?, row)?)));
    for (row, id, earlier) in repeats.take(report.most_listed()) {
        let earlier = sheet.row_numbers[earlier];
        report.error(sheet.row_place(row), format!("the id {id} is also that of row {earlier}"));
    }
}

/// The positions of `rules`, in the order of their results.
pub fn order(rules: &[Rule], actions: &[Loaded], ties: Ties) -> Vec<u32> {
    let ranks: Vec<&[usize]> =
        actions.iter().filter_map(|action| action.ranks.as_deref()).collect();
    let mut order: Vec<u32> = (0..rules.len() as u32).collect();
    order.sort_by(|&a, &b| {
        let (a, b) = (a as usize, b as usize);
        let by_rank = ranks.iter().map(|ranks| ranks[a]).cmp(ranks.iter().map(|ranks| ranks[b]));
        by_rank.then(rules[a].priority.cmp(&rules[b].priority)).then(match ties {
            Ties::TableOrder => Ordering::Equal,
            Ties::DescendingId => rules[b].id.cmp(&rules[a].id),
        })
    });
    order
}
