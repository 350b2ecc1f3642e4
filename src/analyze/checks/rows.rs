//! Cells and rows that are constant, and rows that mean the same.

use hashbrown::HashMap;
use rowmatch_grammar::cell::is_any;

use super::Checker;
use crate::analyze::budget::Budget;
use crate::analyze::finding::{Finding, FindingKind, Level};
use crate::analyze::space::{Cover, Fit, Region, fit};
use crate::formats::text::quoted;
use crate::plan::boxes::Boxes;
use rowmatch_ir::rules::{Policy, cell_text};

/// The most work that goes into comparing the boxes of one row with something.
const ROW_BUDGET: u64 = 1_000_000;
const NEVER: &str = "is never true";
/// The most different rows of one hull that each further row is compared with.
const MOST_CLASSES: usize = 1000;

impl Checker<'_, '_> {
    pub(super) fn constants(&mut self) {
        let (view, blamed) = (self.view, self.constant_cells());
        let (budget, mut is_finished) = (self.space.budget(), true);
        for row in self.rows_with_valid_conditions() {
            let (pieces, name) = (self.pieces(row), || view.name(&[row]));
            if pieces.is_empty() && !blamed.contains(&row) {
                let message = format!("{} is never true: no event passes all its tests", name());
                self.findings.push(view.finding(
                    FindingKind::Constant,
                    Level::Warning,
                    &[row],
                    message,
                ));
            }
            if pieces.is_empty() || !self.is_exact(row) {
                continue;
            }
            let is_always_true = self.covers(pieces, self.space.everything(), budget);
            is_finished &= is_always_true.is_some();
            if is_always_true != Some(true) {
                continue;
            }
            let level = match view.policy {
                _ if row + 1 == view.rows() => {
                    self.catch_all = Some(row);
                    continue;
                }
                Policy::First | Policy::Unique | Policy::Any | Policy::Longest => Level::Warning,
                _ => Level::Info,
            };
            let message = format!("{} is always true, but is not the last", name());
            let finding = view.finding(FindingKind::Constant, level, &[row], message);
            let finding = self.with_example(finding, &[row], budget);
            self.findings.push(finding);
        }
        if !is_finished {
            self.findings.push(Finding::of_unfinished_search("row that is always true"));
        }
    }

    /// Whether `pieces` take in all of `region`, unless the budget runs out.
    fn covers(&self, pieces: &[u32], region: Region, budget: Budget<'_>) -> Option<bool> {
        if let &[only] = pieces {
            return Some(self.space.covers(only, &region));
        }
        if budget.is_spent() {
            return None;
        }
        match self.space.cover(region, pieces, budget.at_most(ROW_BUDGET)) {
            Cover::Whole(_) => Some(true),
            Cover::HasHole => Some(false),
            Cover::Unknown => None,
        }
    }

    /// Reports the constant cells of a rule table, and gives the rows that one makes never true.
    fn constant_cells(&mut self) -> hashbrown::HashSet<u32> {
        let (space, view, mut blamed) = (self.space, self.view, hashbrown::HashSet::new());
        let columns = view.table.rules().map_or(&[][..], |table| table.conditions());
        for (column, formula) in columns.iter().zip(&space.conditions[0].formulas) {
            let mut verdicts = HashMap::new();
            for row in self.rows_with_valid_conditions() {
                let text = cell_text(column.cells.get(row as usize));
                let verdict =
                    verdicts.entry(column.cells.entries[row as usize]).or_insert_with(|| {
                        self.verdict(text, &Boxes::new(&[formula], &space.axes, &[row]))
                    });
                let Some((level, what)) = *verdict else { continue };
                blamed.extend((what == NEVER).then_some(row));
                let message = format!("{} in {} {what}", quoted(text), view.name(&[row]));
                let finding = view.finding(FindingKind::Constant, level, &[row], message);
                self.findings.push(Finding { column: Some(column.name.clone()), ..finding });
            }
        }
        blamed
    }

    /// What is to be said of a cell with these boxes, if anything.
    fn verdict(&self, text: &str, boxes: &Boxes) -> Option<(Level, &'static str)> {
        let shape = match boxes.shapes[..] {
            [] => return Some((Level::Warning, NEVER)),
            [only] if only.loose == 0 && !is_any(text) => only,
            _ => return None,
        };
        // `!= null` shuts out nothing else either, but says so.
        let is_deliberate = shape.bounded != 0 && text.to_lowercase().contains("null");
        let mut axes = self.space.axes.iter().enumerate();
        let is_always =
            axes.all(|(at, axis)| fit(&[axis.proper()], boxes.set(0, at)) == Fit::Whole);
        (is_always && !is_deliberate).then_some(match self.view.ruleset.allowed.is_empty() {
            false if !text.contains([',', '|']) => (Level::Info, "is true for every allowed value"),
            _ => (Level::Warning, "is true for every value"),
        })
    }

    pub(super) fn duplicates(&mut self) {
        let (space, budget, mut is_finished) = (self.space, self.space.budget(), true);
        // Rows that mean the same have the same hull, however they are cut into boxes.
        let mut groups = HashMap::<_, Vec<Vec<u32>>>::new();
        let rows = self.rows_with_valid_conditions().take(self.view.table.conditional_rows());
        for row in rows.filter(|&row| !self.pieces(row).is_empty()) {
            if budget.is_spent() {
                is_finished = false;
                break;
            }
            let pieces = self.pieces(row);
            let guard = (!self.is_exact(row)).then(|| space.guard(space.piece(pieces[0])));
            let classes = groups.entry((space.hull(pieces), guard)).or_default();
            let mut is_inside = |a: &[u32], b: &[u32]| {
                a.iter().all(|&piece| {
                    let is_covered = self.covers(b, space.region(piece), budget);
                    is_finished &= is_covered.is_some();
                    is_covered == Some(true)
                })
            };
            let is_alike = |class: &Vec<u32>| match (pieces, self.pieces(class[0])) {
                ([_], [_]) => true,
                (own, other) => is_inside(own, other) && is_inside(other, own),
            };
            match classes.iter().position(is_alike) {
                Some(class) => classes[class].push(row),
                None if classes.len() < MOST_CLASSES => classes.push(vec![row]),
                None => is_finished = false,
            }
        }
        let mut classes: Vec<Vec<u32>> =
            groups.into_values().flatten().filter(|it| it.len() > 1).collect();
        classes.sort_unstable();
        let budget = space.budget();
        classes.into_iter().for_each(|class| self.report_alike(class, budget));
        if !is_finished {
            self.findings.push(Finding::of_unfinished_search("duplicate"));
        }
    }

    /// Reports rows whose conditions mean the same.
    fn report_alike(&mut self, mut rows: Vec<u32>, budget: Budget<'_>) {
        let (view, results) = (self.view, self.results);
        rows.retain(|&row| view.is_valid(row));
        let mut by_result = rows.clone();
        by_result.sort_by_key(|&row| results.of(0, row));
        let sets: Vec<&[u32]> =
            by_result.chunk_by(|&a, &b| results.of(0, a) == results.of(0, b)).collect();
        let conflict =
            (sets.len() > 1).then_some((FindingKind::Conflict, &rows[..], "but different"));
        let duplicates = sets.iter().filter(|set| set.len() > 1);
        let duplicates = duplicates.map(|&set| (FindingKind::Duplicate, set, "and the same"));
        for (kind, alike, relation) in conflict.into_iter().chain(duplicates) {
            let clash = alike.iter().any(|&row| self.clash(alike[0], row));
            let level = if clash { Level::Error } else { Level::Warning };
            let message = match view.is_filter() {
                true => format!("{} have the same predicate", view.name(alike)),
                false => {
                    format!("{} have the same conditions {relation} results", view.name(alike))
                }
            };
            let kind = if view.is_filter() { FindingKind::Duplicate } else { kind };
            let finding = view.finding(kind, level, alike, message);
            let finding = self.with_example(finding, &alike[..2], budget);
            self.findings.push(Finding { region: self.cells_of(rows[0], budget), ..finding });
        }
        self.twins.extend(rows.iter().map(|&row| (row, rows[0])));
    }
}
