//! Rows that never come first.

use super::Checker;
use crate::analyze::budget::Budget;
use crate::analyze::finding::{Finding, FindingKind, Level};
use crate::analyze::space::Cover;

/// One hard row must not use up the budget of all the others.
const ROW_SHARE: u64 = 4;

impl Checker<'_, '_> {
    pub(super) fn unreachable_rows(&mut self) {
        if !self.view.policy.takes_first() {
            return;
        }
        // The rows that an example settles go first, so that hard ones cannot starve them.
        let budget = self.space.budget();
        let rows = self.rows_with_valid_conditions().filter(|&row| !self.pieces(row).is_empty());
        // A rule with items of several lengths has a row for each, and is reached by any of them.
        let mut ids = self.view.ids(&Vec::from_iter(0..self.view.rows()));
        ids.sort_unstable();
        let is_whole = |&row: &u32| {
            let id = self.view.ids(&[row])[0];
            ids.get(ids.partition_point(|&it| it < id) + 1) != Some(&id)
        };
        let covers: Vec<_> =
            rows.filter(is_whole).map(|row| (row, self.cover_by_corners(row, budget))).collect();
        let budget = self.space.budget();
        let settle = |(row, cover)| match cover {
            Cover::Unknown => (row, self.cover_by_sweep(row, budget.share(ROW_SHARE))),
            _ => (row, cover),
        };
        let covers: Vec<_> = covers.into_iter().map(settle).collect();
        let (budget, mut undecided) = (self.space.budget(), Vec::new());
        for (row, cover) in covers {
            match cover {
                Cover::Whole(pieces) => self.report_unreachable(row, &pieces, budget),
                Cover::HasHole => {}
                Cover::Unknown => undecided.push(row),
            }
        }
        if !undecided.is_empty() {
            let name = self.view.name(&undecided);
            let message =
                format!("the search for an event that reaches {name} ran out of its budget");
            self.undecided(Level::Warning, &undecided, message);
        }
    }

    /// Most rows win at one of their corners, or lose everywhere to the row that wins there.
    fn cover_by_corners(&self, row: u32, budget: Budget<'_>) -> Cover {
        let (space, mut cover) = (self.space, Vec::new());
        for &piece in self.pieces(row).iter().take_while(|_| !budget.is_spent()) {
            let (region, mut rival) = (space.region(piece), None);
            let wins = |event: &str| {
                rival = self.runner.first(event).ok().flatten();
                rival == Some(row)
            };
            if self.search.quick(&region, wins).is_some() {
                return Cover::HasHole;
            }
            let rival = rival.filter(|&rival| rival < row && self.is_exact(rival));
            let mut rivals = rival.map_or(&[][..], |rival| self.pieces(rival)).iter();
            cover.extend(rivals.find(|&&it| space.covers(it, &region)));
        }
        if cover.len() == self.pieces(row).len() { Cover::Whole(cover) } else { Cover::Unknown }
    }

    /// Whether earlier pieces take all the events of `row`.
    fn cover_by_sweep(&self, row: u32, budget: Budget<'_>) -> Cover {
        let (space, mut cover) = (self.space, Vec::new());
        for &piece in self.pieces(row) {
            if budget.is_spent() {
                return Cover::Unknown;
            }
            let region = space.region(piece);
            let mut earlier = self.index.meeting(&region);
            earlier.retain(|&it| it < self.pieces(row)[0] && space.piece(it).is_exact());
            match space.cover(region, &earlier, budget) {
                Cover::Whole(used) => cover.extend(used),
                other => return other,
            }
        }
        Cover::Whole(cover)
    }

    fn report_unreachable(&mut self, row: u32, cover: &[u32], budget: Budget<'_>) {
        let (space, view) = (self.space, self.view);
        let mut rows: Vec<u32> = cover.iter().map(|&piece| space.piece(piece).row).collect();
        rows.sort_unstable();
        rows.dedup();
        let fails = cover.iter().any(|&piece| !space.piece(piece).is_match());
        let verb = match (fails, rows.len()) {
            (true, _) => "matches or fails",
            (_, 1) => "takes",
            _ => "together take",
        };
        let (name, by) = (view.name(&[row]), view.name(&rows));
        let message = format!("{name} is never reached: {by} {verb} all its events");
        let level = if self.catch_all == Some(row) { Level::Info } else { Level::Warning };
        let finding = Finding {
            covered_by: view.ids(&rows),
            is_implied: self.twins.get(&row).is_some_and(|&first| first != row),
            ..view.finding(FindingKind::Unreachable, level, &[row], message)
        };
        let finding = self.with_example(finding, &[row], budget);
        self.findings.push(Finding { region: self.cells_of(row, budget), ..finding });
    }
}
