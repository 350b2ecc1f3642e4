//! Rows that never come first.

use super::Checker;
use crate::analyze::finding::{Finding, FindingKind, Level};
use crate::analyze::space::Budget;
use crate::rules::Policy;

/// One hard row must not use up the budget of all the others.
const ROW_SHARE: usize = 4;

impl Checker<'_> {
    pub(super) fn unreachable_rows(&mut self) {
        if self.subject.policy != Policy::First {
            return;
        }
        let (mut budget, mut undecided) = (self.budget(), Vec::new());
        for row in self.sound_rows().filter(|&row| !self.by_row[row as usize].is_empty()) {
            match budget.lend_share(ROW_SHARE, |part| self.cover_of(row, part)) {
                Some(Some(cover)) => self.report_unreachable(row, &cover),
                Some(None) => {}
                None => undecided.push(row),
            }
        }
        if !undecided.is_empty() {
            let name = self.subject.name(&undecided);
            let message =
                format!("the search for an event that reaches {name} ran out of its budget");
            self.undecided(Level::Warning, &undecided, message);
        }
    }

    /// The earlier pieces that take all the events of `row`, if they do. `None` if that is open.
    fn cover_of(&self, row: u32, budget: &mut Budget) -> Option<Option<Vec<u32>>> {
        let (space, mut cover) = (self.space, Vec::new());
        for &piece in self.pieces(row) {
            // Most rows win at one of their corners, or lose everywhere to the row that wins there.
            let (region, mut rival) = (space.region(piece), None);
            let wins = |event: &str| {
                rival = self.trial.first(event).ok().flatten();
                rival == Some(row)
            };
            if self.search.quick(&region, wins).is_some() {
                return Some(None);
            }
            let rival = rival.filter(|&rival| rival < row && self.is_exact(rival));
            let mut rivals = rival.map_or(&[][..], |rival| self.pieces(rival)).iter();
            if let Some(&whole) = rivals.find(|&&it| space.covers(it, &region)) {
                cover.push(whole);
                continue;
            }
            budget.spend(1).then_some(())?;
            let mut earlier = self.index.meeting(&region, budget);
            earlier.retain(|&it| it < self.pieces(row)[0] && space.piece(it).is_exact());
            let Some(used) = space.cover(region, &earlier, budget)? else { return Some(None) };
            cover.extend(used);
        }
        Some(Some(cover))
    }

    fn report_unreachable(&mut self, row: u32, cover: &[u32]) {
        let (space, subject) = (self.space, self.subject);
        let mut rows: Vec<u32> = cover.iter().map(|&piece| space.piece(piece).row).collect();
        rows.sort_unstable();
        rows.dedup();
        let fails = cover.iter().any(|&piece| !space.piece(piece).is_match());
        let verb = match (fails, rows.len()) {
            (true, _) => "matches or fails",
            (_, 1) => "takes",
            _ => "together take",
        };
        let (name, by) = (subject.name(&[row]), subject.name(&rows));
        let message = format!("{name} is never reached: {by} {verb} all its events");
        let level = if self.catch_all == Some(row) { Level::Info } else { Level::Warning };
        let finding = Finding {
            covered_by: subject.ids(&rows),
            is_implied: self.twins.get(&row).is_some_and(|&first| first != row),
            ..subject.finding(FindingKind::Unreachable, level, &[row], message)
        };
        let example = self.example(&[row]);
        self.findings.push(finding.showing(self.cells_of(row), example));
    }
}
