//! Holds findings to the values that can arrive at a table, and finds the rows that get none.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};

use super::Checker;
use crate::analyze::arrival::{Claim, Entrance, Found, Witness};
use crate::analyze::budget::Budget;
use crate::analyze::finding::{Finding, FindingKind, Level, raw};
use crate::analyze::space::{Next, Region, with};
use crate::plan::codes::CodeSet;

/// The cell that keeps a row from being reached, as its axis and its codes.
type Obstacle = (usize, CodeSet);

impl Checker<'_, '_> {
    /// Reports `finding`, which `holds` of the table's own `example` in the first of `regions`,
    /// unless no event of the model brings the table such values. The last region is the whole.
    pub(super) fn report(
        &mut self,
        finding: Finding,
        regions: &[&Region],
        example: String,
        holds: &dyn Fn(&str) -> bool,
    ) {
        let (space, region) = (self.space, regions[regions.len() - 1]);
        let Some(entrance) = self.entrance else {
            return self.findings.push(finding.showing(space.cells(region), Some(example)));
        };
        let is_fatal = finding.severity == Level::Error;
        let claim = Claim { region, example: Some(&example), holds, is_fatal };
        let mut found = Found::Nothing;
        for (at, &region) in regions.iter().enumerate() {
            if !matches!(found, Found::Event(_)) && !regions[..at].contains(&region) {
                found = entrance.witness(Claim { region, ..claim });
            }
        }
        self.findings.push(match found {
            Found::Nothing => return,
            Found::Unknown => Finding {
                kind: FindingKind::Unknown,
                severity: finding.severity.max(Level::Warning),
                message: finding.message
                    + "; this is unproved, as no event was found that shows it",
                region: space.cells(region),
                ..finding
            },
            Found::Event(witness) if finding.severity == Level::Info => {
                Finding { region: space.cells(region), ..finding }.witnessed(Some(witness))
            }
            Found::Event(witness) => {
                let (region, sources) = entrance.describe(region, &witness, self.narrowing);
                let is_plain_gap = finding.kind == FindingKind::Gap && sources.is_empty();
                let mut finding = Finding { region, sources, ..finding };
                if let Some(place) = is_plain_gap.then(|| entrance.expected_by(claim)).flatten() {
                    finding.severity = Level::Info;
                    finding.message += &format!(", as the example in {place} expects");
                }
                finding.witnessed(Some(witness))
            }
        });
    }

    /// Whether it is proved that no event of the model brings the table values in `region`.
    pub(super) fn is_ruled_out(&self, region: &Region) -> bool {
        self.entrance.is_some_and(|it| matches!(it.arrives(region), Found::Nothing))
    }

    /// `finding` with an event of the model that passes the conditions of `rows`, if one is found.
    pub(super) fn with_example(
        &mut self,
        finding: Finding,
        rows: &[u32],
        budget: Budget<'_>,
    ) -> Finding {
        let (example, runner) = (self.own_example(rows, budget), self.runner);
        let Some(entrance) = self.entrance else {
            return Finding { example: example.map(raw), ..finding };
        };
        let (holds, is_fatal) =
            (&|it: &str| runner.passes(it, rows), finding.severity == Level::Error);
        let mut pieces = self.pieces(rows[0]).iter().take_while(|_| !budget.is_spent());
        let witness = pieces.find_map(|&piece| {
            let (region, example) = (&self.space.region(piece), example.as_deref());
            let found = entrance.witness(Claim { region, example, holds, is_fatal });
            if let Found::Event(witness) = found { Some(witness) } else { None }
        });
        // It is an error only if it makes some event fail.
        let severity =
            finding.severity.max(witness.as_ref().map_or(Level::Warning, |_| Level::Error));
        Finding { severity, ..finding }.witnessed(witness)
    }

    pub(super) fn rows_that_nothing_arrives_for(&mut self) {
        let Some(entrance) = self.entrance.filter(|it| !it.takes_any_value) else { return };
        let (space, view, budget) = (self.space, self.view, self.space.budget());
        let known = self.findings.iter().filter(|it| it.kind == FindingKind::Unreachable);
        // A rule with items of several lengths has a row for each, and is reached by any of them.
        let mut settled: HashSet<i64> = known.flat_map(|it| it.rows.clone()).collect();
        let (id, mut others) = (|row: u32| view.table.row_id(row as usize), Vec::new());
        for row in self.rows_with_valid_conditions().filter(|&row| !self.pieces(row).is_empty()) {
            match (!settled.contains(&id(row))).then(|| self.reach(entrance, row, budget)) {
                Some(Found::Event(())) => _ = settled.insert(id(row)),
                Some(found) => others.push((matches!(found, Found::Nothing), row)),
                None => {}
            }
        }
        others.sort_unstable();
        others.retain(|&(_, row)| settled.insert(id(row)));
        let (open, ruled_out) = others.split_at(others.partition_point(|it| !it.0));

        let (mut groups, mut tried) = (BTreeMap::<_, Vec<u32>>::new(), HashMap::new());
        let budget = space.budget();
        for &(_, row) in ruled_out {
            let obstacle = self.obstacle(row, &mut tried, budget).ok_or(row);
            groups.entry(obstacle).or_default().push(row);
        }
        let mut groups = Vec::from_iter(groups);
        groups.sort_by_key(|(_, rows)| rows[0]);
        for (obstacle, rows) in groups {
            self.report_unreached(entrance, &rows, obstacle.ok(), budget);
        }
        // The others are reported as beyond exact analysis.
        let open = Vec::from_iter(open.iter().map(|it| it.1).filter(|&row| self.is_analysed(row)));
        if !open.is_empty() {
            let name = view.name(&open);
            let message = format!(
                "no event was found that reaches {name}, but it is not proved that none does"
            );
            self.undecided(Level::Info, &open, message);
        }
    }

    /// Whether some event brings the table values for which `row` counts.
    fn reach(&self, entrance: Entrance<'_, '_>, row: u32, budget: Budget<'_>) -> Found<()> {
        let (space, mut outcome) = (self.space, Found::Nothing);
        for &piece in self.pieces(row) {
            if budget.is_spent() {
                return Found::Unknown;
            }
            let (region, mut earlier) = (space.region(piece), Vec::new());
            if self.view.policy.takes_first() {
                earlier = self.index.meeting(&region);
                earlier.retain(|&it| {
                    let other = space.piece(it).row;
                    other < row && space.piece(it).is_exact() && !self.clash(other, row)
                });
            }
            let judge = |part: &Region| {
                match entrance.arrives(part) {
                    Found::Nothing => {}
                    found => outcome = found,
                }
                if matches!(outcome, Found::Event(())) { Next::Stop } else { Next::Done }
            };
            let is_finished = space.uncovered(region, &earlier, budget, judge, |_| {});
            match outcome {
                Found::Event(()) => break,
                _ if !is_finished => return Found::Unknown,
                _ => {}
            }
        }
        outcome
    }

    /// A cell of `row` that no event passes, whatever its other values are.
    fn obstacle(
        &self,
        row: u32,
        tried: &mut HashMap<Obstacle, bool>,
        budget: Budget<'_>,
    ) -> Option<Obstacle> {
        let (hull, everything) = (self.space.hull(self.pieces(row)), self.space.everything());
        let cells = hull.into_iter().enumerate().filter(|(axis, set)| *set != everything[*axis]);
        cells.take_while(|_| !budget.is_spent()).find(|cell @ (axis, set)| {
            let alone = || self.is_ruled_out(&with(&everything, *axis, set.clone()));
            *tried.entry(cell.clone()).or_insert_with(alone)
        })
    }

    fn report_unreached(
        &mut self,
        entrance: Entrance<'_, '_>,
        rows: &[u32],
        obstacle: Option<Obstacle>,
        budget: Budget<'_>,
    ) {
        let (space, view, everything) = (self.space, self.view, self.space.everything());
        let (region, cells, why) = match obstacle {
            Some((axis, set)) => {
                let region = with(&everything, axis, set);
                (region.clone(), space.cells(&region), "such a value")
            }
            None => {
                let why = if view.policy.takes_first() {
                    "values for which it wins"
                } else {
                    "values that it matches"
                };
                (space.hull(self.pieces(rows[0])), self.cells_of(rows[0], budget), why)
            }
        };
        let axes = Vec::from_iter((0..region.len()).filter(|&at| region[at] != everything[at]));
        let (name, verb) = (view.name(rows), if rows.len() == 1 { "is" } else { "are" });
        let message = format!("{name} {verb} never reached: no event gets to the table with {why}");
        let level = if self.catch_all == Some(rows[0]) { Level::Info } else { Level::Warning };
        let finding = view.finding(FindingKind::Unreachable, level, rows, message);
        self.findings.push(Finding { region: cells, sources: entrance.origins(&axes), ..finding });
    }
}

impl Finding {
    pub(super) fn witnessed(self, witness: Option<Witness>) -> Finding {
        let (example, stream) = witness.map(|it| (raw(it.event), it.stream)).unzip();
        Finding { example, stream: stream.flatten(), ..self }
    }
}
