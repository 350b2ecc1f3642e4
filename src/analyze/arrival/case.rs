//! A set of events, and the ways to divide it.

use std::collections::BTreeMap;
use std::iter::once;

use rowmatch_ir::rules::Policy;
use rowmatch_ir::{Decimal, Hit, Kind, Value};

use super::Arrivals;
use super::link::{each, halves, only, single};
use super::range::{Ends, number};
use super::variables::Test;
use crate::analyze::budget::Budget;
use crate::analyze::space::Region;
use crate::plan::boxes::Coded;
use crate::plan::codes::{CodeSet, Span, complement, intersection};

/// How often the values of one code are halved, unless they are integers, which run out.
const MOST_HALVINGS: u32 = 24;

/// The events in which variables have some of their values, and sites give certain rows.
#[derive(Clone, Default)]
pub struct Case<'a> {
    pub sets: BTreeMap<usize, CodeSet>,
    /// For a free number with one code, the part of its values, and how often they were halved.
    pub parts: BTreeMap<usize, (Ends<'a>, u32)>,
    pub outcomes: BTreeMap<usize, Outcome>,
    /// Whether it is larger than it should be, because the budget ran out.
    pub is_rough: bool,
}

/// What a site that gives one row comes to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    /// Counted from 0. The defaults come last.
    Row(u32),
    Null,
    Fails,
}

/// A way to divide a case.
#[derive(Clone, Copy)]
pub enum Question {
    Passes(Test),
    /// Which row a site gives.
    Row(usize),
    /// Whether the event is in a piece of a site's table.
    Piece(usize, u32),
    /// Which half of its codes a variable is in.
    Codes(usize),
    /// Which half of its values, which have been halved so often already.
    Values(usize, u32),
}

/// A set of variables and sites. Several may share a bit, which only costs time.
pub type Causes = u128;

pub fn of_variable(variable: usize) -> Causes {
    1 << (variable % 96)
}

pub fn of_site(site: usize) -> Causes {
    1 << (96 + site % 32)
}

impl Question {
    /// The one that is likelier to settle something. Numbers take turns to be halved.
    pub fn best(a: Option<Question>, b: Option<Question>) -> Option<Question> {
        a.into_iter().chain(b).min_by_key(|question| match question {
            Question::Passes(_) | Question::Row(_) | Question::Piece(..) => 0,
            Question::Codes(_) => 1,
            Question::Values(_, halvings) => 2 + halvings,
        })
    }
}

impl Case<'_> {
    fn weight(&self) -> usize {
        let spans: usize = self.sets.values().map(|set| 2 + set.len()).sum();
        10 + spans + self.parts.len() + self.outcomes.len()
    }
}

type Cases<'c, 'a> = Box<dyn Iterator<Item = Case<'a>> + 'c>;

impl<'a> Arrivals<'a> {
    pub(super) fn set(&self, case: &Case<'a>, variable: usize) -> CodeSet {
        let all = || self.variables.axes[variable].everything();
        case.sets.get(&variable).cloned().unwrap_or_else(all)
    }

    /// The part of `case` in which a variable has one of these codes, unless that is empty.
    pub(super) fn limited(
        &self,
        mut case: Case<'a>,
        variable: usize,
        set: &[Span],
    ) -> Option<Case<'a>> {
        let set = intersection(&self.set(&case, variable), set);
        self.meter.count(4 + set.len());
        (!set.is_empty()).then(|| case.sets.insert(variable, set))?;
        Some(case)
    }

    /// The part of `case` in which a site is given a value in `region`, unless that is empty.
    pub(super) fn inside(&self, case: &Case<'a>, site: usize, region: &Region) -> Option<Case<'a>> {
        self.meter.count(case.weight());
        let links = self.variables.links[site].iter().zip(region);
        links.filter(|(link, set)| !link.is_open(set)).try_fold(
            case.clone(),
            |case, (link, set)| {
                self.meter.count(link.steps(set));
                // A set that rules nothing out must not ask for the value, which may have none.
                match link.to_table(case.sets.get(&link.variable)) == *set {
                    true => Some(case),
                    false => self.limited(case, link.variable, &link.to_variable(set)),
                }
            },
        )
    }

    /// What a site may be given in `case`, unless that is nothing.
    pub(super) fn region(&self, case: &Case<'a>, site: usize) -> Option<Region> {
        let sets = self.variables.links[site].iter().map(|link| {
            let set = case.sets.get(&link.variable);
            self.meter.count(set.map_or(4, |set| link.steps(set)));
            Some(link.to_table(set)).filter(|set| !set.is_empty())
        });
        sets.collect()
    }

    /// The least and the greatest value of a variable in `case` other than null, if it has one.
    pub(super) fn ends(&self, case: &Case<'a>, variable: usize) -> Option<Ends<'a>> {
        let part = case.parts.get(&variable).map(|part| part.0);
        part.or_else(|| self.variables.axes[variable].bounds(&self.set(case, variable)))
    }

    /// How to learn more of a free variable that has several values.
    pub(super) fn question(&self, case: &Case<'a>, variable: usize) -> Option<Question> {
        let (kind, halvings) = (&self.variables.terms[variable].ty.kind, halvings(case, variable));
        match single(&self.set(case, variable)) {
            None => Some(Question::Codes(variable)),
            Some(_) => (kind.is_integer() || (kind.is_number() && halvings < MOST_HALVINGS))
                .then_some(Question::Values(variable, halvings)),
        }
    }

    /// The variables that the table of a site tests.
    pub(super) fn tested_by(&self, site: usize) -> Causes {
        self.variables.links[site].iter().fold(0, |all, link| all | of_variable(link.variable))
    }

    /// A case for each answer to `question`, and what they may differ in.
    pub(super) fn divide<'c>(
        &'c self,
        case: Case<'a>,
        question: Question,
        budget: Budget<'c>,
    ) -> (Cases<'c, 'a>, Causes) {
        self.meter.count(2 * case.weight());
        let by_sets = |variable: usize, sets: [CodeSet; 2]| -> (Cases<'c, 'a>, Causes) {
            let cases = sets.map(|set| self.limited(case.clone(), variable, &set));
            (Box::new(cases.into_iter().flatten()), of_variable(variable))
        };
        match question {
            Question::Passes(Test { variable, position, .. }) => {
                let axis = &self.variables.axes[variable];
                let passing = axis.accepted(position).get(0).expect("the test is exact");
                by_sets(variable, [complement(passing, axis.codes()), passing.into()])
            }
            Question::Codes(variable) => by_sets(variable, halves(&self.set(&case, variable))),
            Question::Values(variable, halvings) => {
                let ends = self.ends(&case, variable).expect("the variable has values");
                let cases = halved(ends, &self.variables.terms[variable].ty.kind).map(|ends| {
                    let mut case = case.clone();
                    case.parts.insert(variable, (ends, halvings + 1));
                    case
                });
                (Box::new(cases.into_iter()), of_variable(variable))
            }
            Question::Piece(site, piece) => {
                let (space, region) = (self.space(site), self.region(&case, site));
                let region = region.expect("the piece meets the case");
                let inside = self.inside(&case, site, &space.clipped(&region, piece));
                let outside = self.outside(&case, site, region, &[piece], budget);
                (Box::new(inside.into_iter().chain(outside)), self.tested_by(site))
            }
            Question::Row(site) => {
                let cells = self.variables.cells[site].iter().map(|it| of_variable(it.variable));
                let causes = cells.fold(of_site(site) | self.tested_by(site), |all, it| all | it);
                (self.by_row(case, site, budget), causes)
            }
        }
    }

    /// The parts of `case` in which a site is given a value in `region`, but in none of `pieces`.
    fn outside(
        &self,
        case: &Case<'a>,
        site: usize,
        region: Region,
        pieces: &[u32],
        budget: Budget<'_>,
    ) -> Vec<Case<'a>> {
        let mut regions = Vec::new();
        if !self.space(site).subtract(region, pieces, budget, &mut regions) {
            return vec![Case { is_rough: true, ..case.clone() }];
        }
        regions.iter().filter_map(|region| self.inside(case, site, region)).collect()
    }

    fn by_row<'c>(&'c self, case: Case<'a>, site: usize, budget: Budget<'c>) -> Cases<'c, 'a> {
        let failing = self.giving(case.clone(), site, Outcome::Fails);
        let Some(region) = self.region(&case, site) else { return Box::new(failing.into_iter()) };
        let (table, space) = (&self.tables[self.routes.sites[site].table], self.space(site));
        let view = &space.views[0];

        let mut cells = self.variables.cells[site].iter();
        let wanted = cells.find_map(|cells| Some((cells, case.sets.get(&cells.variable)?.clone())));
        let pieces: Box<dyn Iterator<Item = u32>> = match wanted {
            Some((cells, set)) => {
                let rows =
                    Vec::from_iter(each(&set)).into_iter().flat_map(|it| &cells.rows[it as usize]);
                Box::new(rows.filter_map(|&row| table.by_row.get(row as usize)).flatten().copied())
            }
            None if region == space.everything() => {
                Box::new(table.by_row.iter().flatten().copied())
            }
            None => {
                let pieces = table.index.meeting(&region).into_iter();
                Box::new(pieces.filter(|&piece| space.piece(piece).is_match()))
            }
        };
        let (outer, whole) = (case.clone(), region.clone());
        let matches = pieces.flat_map(move |piece| {
            let outcome = Outcome::Row(space.piece(piece).row);
            let own = space.meets(piece, &whole).then(|| self.giving(outer.clone(), site, outcome));
            let cases = own.flatten().map(|case| {
                let region = space.clipped(&whole, piece);
                let rivals = self.rivals(site, piece, &region);
                self.outside(&case, site, region, &rivals, budget)
            });
            cases.unwrap_or_default()
        });

        let is_optional = self.routes.program.ty(self.routes.sites[site].lookup).nullable;
        let miss = match view.has_default() {
            true => Some(Outcome::Row(view.rows())),
            false => is_optional.then_some(Outcome::Null),
        };
        let misses = once(()).flat_map(move |()| {
            let cases = miss.and_then(|it| self.giving(case.clone(), site, it)).map(|case| {
                let mut pieces = table.index.meeting(&region);
                pieces.retain(|&piece| space.piece(piece).is_exact());
                self.outside(&case, site, region.clone(), &pieces, budget)
            });
            cases.unwrap_or_default()
        });
        Box::new(matches.chain(misses).chain(failing))
    }

    /// The part of `case` in which a site comes to `outcome`, as far as its results say.
    fn giving(&self, mut case: Case<'a>, site: usize, outcome: Outcome) -> Option<Case<'a>> {
        self.meter.count(case.weight());
        case.outcomes.insert(site, outcome);
        let Outcome::Row(row) = outcome else { return Some(case) };
        self.variables.cells[site].iter().try_fold(case, |case, cells| {
            match cells.codes[row as usize] {
                Some(code) => self.limited(case, cells.variable, &[only(code)]),
                None => Some(case),
            }
        })
    }

    /// The pieces in `region` that are sure to keep the row of `piece` from being the result.
    fn rivals(&self, site: usize, piece: u32, region: &Region) -> Vec<u32> {
        let (space, table) = (self.space(site), &self.tables[self.routes.sites[site].table]);
        let (view, row) = (&space.views[0], space.piece(piece).row);
        let results = &view.table.lookup.results;
        let differs = |other: u32| {
            let mut columns = results.table.columns.iter().enumerate();
            columns.any(|(at, column)| {
                !results.computed.contains(&at)
                    && !column.get(row as usize).is_like(column.get(other as usize))
            })
        };
        let mut rivals = table.index.meeting(region);
        rivals.retain(|&rival| {
            let (rival, other) = (space.piece(rival), space.piece(rival).row);
            let wins = match view.policy {
                _ if !rival.is_match() => other <= row || view.ruleset.hit != Hit::First,
                _ if other == row => false,
                Policy::Unique => true,
                Policy::Longest => view.tier(other) <= view.tier(row),
                Policy::Any => other < row || differs(other),
                policy => policy.takes_first() && other < row,
            };
            wins && rival.is_exact()
        });
        rivals
    }
}

fn halvings(case: &Case<'_>, variable: usize) -> u32 {
    case.parts.get(&variable).map_or(0, |part| part.1)
}

/// Two parts of some numbers. The first is nearer to zero, and has the numbers that people use.
fn halved<'a>([low, high]: Ends<'a>, kind: &Kind) -> [Ends<'a>; 2] {
    let whole = |end: Option<Value<'_>>, open: i64| match end {
        Some(Value::Int(number)) => i128::from(number),
        Some(Value::Long(number)) => number.into(),
        _ if *kind == Kind::Int => open.clamp(i32::MIN.into(), i32::MAX.into()).into(),
        _ => open.into(),
    };
    let (mut halves, is_negative);
    if kind.is_integer() {
        let (from, to) = (whole(low, i64::MIN), whole(high, i64::MAX));
        let middle = match (from + to).div_euclid(2) {
            _ if from < 0 && 0 <= to => -1,
            middle if from >= 0 => middle.min(2 * from + 16),
            middle => middle.max(2 * to - 16),
        };
        let value = |it: i128| match kind {
            Kind::Int => Some(Value::Int(it as i32)),
            _ => Some(Value::Long(it as i64)),
        };
        halves = [[value(from), value(middle)], [value(middle + 1), value(to)]];
        is_negative = from < 0;
    } else {
        let from = low.and_then(number).unwrap_or(f64::NEG_INFINITY);
        let to = high.and_then(number).unwrap_or(f64::INFINITY);
        let middle = match from.midpoint(to) {
            _ if from < 0.0 && 0.0 < to => 0.0,
            middle if from >= 0.0 => middle.min(16.0 * from + 16.0),
            middle => middle.max(16.0 * to - 16.0),
        };
        let middle = if to - from > 2.0 { middle.round() } else { middle };
        let middle = match kind {
            Kind::Double => Some(Value::Double(middle)),
            _ => Decimal::from_double(middle).ok().map(|it| it.without_trailing_zeros().into()),
        };
        halves = [[low, middle], [middle, high]];
        is_negative = from < 0.0;
    }
    if is_negative {
        halves.reverse();
    }
    halves
}
