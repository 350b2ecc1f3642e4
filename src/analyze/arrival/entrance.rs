//! What the checks of one table ask about the events that get to it.

use bumpalo::Bump;
use fastrand::Rng;
use hashbrown::HashSet;
use rowmatch_ir::{FaultKind, Kind, Node, Type, Value};

use super::Arrivals;
use super::case::Case;
use super::link::{each, halves, single};
use super::routes::Route;
use super::search::{Found, Prospect};
use super::trial::Trial;
use super::variables::Cells;
use crate::analyze::axis::ordinary;
use crate::analyze::budget::Budget;
use crate::analyze::finding::{Cell, Part, Source};
use crate::analyze::space::{Region, Space};
use crate::formats::{Notation, json};
use crate::plan::codes::{CodeSet, union};

/// The most events that are drawn for one part of a search.
const MOST_DRAWS: usize = 150;
/// The most searches that go into finding which values of one axis arrive.
const MOST_NARROWINGS: usize = 48;

/// The way into one table.
#[derive(Clone, Copy)]
pub struct Entrance<'e, 'a> {
    arrivals: &'e Arrivals<'a>,
    table: usize,
    /// Whether every value of the table's input can arrive, if one can.
    pub takes_any_value: bool,
}

/// Something that is true of some events of a table's own input.
#[derive(Clone, Copy)]
pub struct Claim<'c> {
    /// Where those events are.
    pub region: &'c Region,
    /// One of them in JSON, if one is known.
    pub example: Option<&'c str>,
    /// Whether it is true of an event in JSON.
    pub holds: &'c dyn Fn(&str) -> bool,
    /// Whether it makes the model's event fail.
    pub is_fatal: bool,
}

/// An event of the model that bears a claim out.
pub struct Witness {
    pub event: String,
    /// The input that it arrives on, if the model has several.
    pub stream: Option<String>,
    /// Whether it fails because a value is null.
    pub fails_on_null: bool,
    /// The tables that it passed before, with the numbers of their rows.
    rows: Vec<(usize, Vec<u32>)>,
}

impl<'a> Arrivals<'a> {
    pub fn entrance(&self, table: usize) -> Entrance<'_, 'a> {
        let entrance = Entrance { arrivals: self, table, takes_any_value: false };
        Entrance { takes_any_value: entrance.is_independent(), ..entrance }
    }
}

impl<'e, 'a> Entrance<'e, 'a> {
    fn space(self) -> &'a Space<'a> {
        &self.arrivals.spaces[self.table]
    }

    fn routes(self) -> &'e [Route] {
        &self.arrivals.routes.by_table[self.table]
    }

    /// Whether the table only tests fields of the input that have no bearing on whether it is needed.
    fn is_independent(self) -> bool {
        let (Arrivals { routes, variables, .. }, ruleset) =
            (self.arrivals, self.space().views[0].ruleset);
        let (program, tested) = (&routes.program, ruleset.program.fields_read(ruleset.condition));
        self.routes().iter().all(|route| {
            let mut taken = HashSet::<usize>::from_iter(program.fields_read(route.need));
            self.arrivals.meter.count(taken.len() + tested.len());
            tested.iter().all(|&field| {
                let free = variables.free(program, routes.sites[route.site].arguments[field]);
                let root = free.map(|variable| program.node(variables.terms[variable].key.root));
                matches!(root, Some(&Node::Input(at)) if taken.insert(at as usize))
            })
        })
    }

    /// Searches each route for events that come with values in `region`, and in the part of that
    /// which `limit` leaves.
    fn search<T>(
        self,
        region: &Region,
        limit: &dyn Fn(&Route, Case<'a>) -> Option<Case<'a>>,
        mut accept: impl FnMut(&Route, &Case<'a>, Prospect) -> Option<T>,
    ) -> Found<T> {
        let arrivals = self.arrivals;
        let mut is_open = arrivals.routes.has_more[self.table];
        for route in self.routes() {
            let case = arrivals
                .inside(&Case::default(), route.site, region)
                .and_then(|it| limit(route, it));
            match case.map(|it| arrivals.search(route, &it, &mut |it, how| accept(route, it, how)))
            {
                Some(found @ Found::Event(_)) => return found,
                Some(Found::Unknown) => is_open = true,
                Some(Found::Nothing) | None => {}
            }
        }
        if is_open { Found::Unknown } else { Found::Nothing }
    }

    /// An event of the model that brings the table something of which `claim` holds.
    pub fn witness(self, claim: Claim<'_>) -> Found<Witness> {
        self.search(claim.region, &|_, it| Some(it), |route, case, how| {
            self.try_case(route, case, how, claim)
        })
    }

    /// Whether some event brings the table values in `region`.
    pub fn arrives(self, region: &Region) -> Found<()> {
        self.arrives_within(region, &|_, case| Some(case))
    }

    fn arrives_within(
        self,
        region: &Region,
        limit: &dyn Fn(&Route, Case<'a>) -> Option<Case<'a>>,
    ) -> Found<()> {
        let claim = Claim { region, example: None, holds: &|_| true, is_fatal: false };
        self.search(region, limit, |route, case, prospect| match prospect {
            Prospect::Sure => Some(()),
            _ => self.try_case(route, case, prospect, claim).map(drop),
        })
    }

    fn try_case(
        self,
        route: &Route,
        case: &Case<'a>,
        prospect: Prospect,
        claim: Claim<'_>,
    ) -> Option<Witness> {
        let (arrivals, arena, mut rng) = (self.arrivals, Bump::new(), Rng::with_seed(0));
        let (model, view) = (arrivals.model, &self.space().views[0]);
        let hint = claim.example.and_then(|it| view.decode(it, &arena)).unwrap_or_default();
        let tries = if prospect == Prospect::Slight { 2 } else { 2 + MOST_DRAWS };
        let budget = arrivals.meter.budget(arrivals.meter.allowance() / 64);
        (0..tries).take_while(|&at| at < 2 || !budget.is_spent()).find_map(|at| {
            let (hint, rng) = (if at % 2 == 0 { hint } else { &[] }, (at >= 2).then_some(&mut rng));
            let (event, arena) = (arrivals.event(route, case, hint, rng), Bump::new());
            let fields = &model.graph().inputs[route.input].fields;
            let values = json::event(&event, fields, &Notation::default(), &arena).ok()?;
            let trial = arrivals.trials.run(route.input, values, self.table);
            let stream = model.inputs().nth(route.input).filter(|_| model.inputs().len() > 1);
            let stream = stream.map(str::to_owned);
            self.bears_out(&trial, claim).then(|| Witness {
                fails_on_null: trial
                    .error
                    .as_ref()
                    .and_then(|it| it.fault())
                    .is_some_and(|it| it.kind() == FaultKind::Null),
                event: event.clone(),
                stream,
                rows: trial.rows,
            })
        })
    }

    fn bears_out(self, trial: &Trial, claim: Claim<'_>) -> bool {
        let (space, arena) = (self.space(), Bump::new());
        let (table, input) = (space.views[0].table, &space.views[0].ruleset.input);
        let fails_here =
            trial.error.as_ref().is_some_and(|it| it.table() == Some(&table.lookup.name));
        let is_shown = |(given, has_failed): &(rowmatch_ir::Constant, bool)| {
            let Value::Record(given) = given.get() else { return false };
            // A value that has failed comes as null. If the search did without it, any will do.
            let is_whole =
                input.iter().zip(given).all(|(it, value)| it.ty.nullable || !value.is_null());
            let values = input.iter().zip(given).map(|(field, &value)| match value {
                Value::Null if !field.ty.nullable => stand_in(&field.ty, &arena),
                _ => value,
            });
            let (values, mut event) = (Vec::from_iter(values), Vec::new());
            json::write_members(&mut event, input.iter().zip(values.iter().copied()));
            space.meter.count(100 + event.len());
            (is_whole || !has_failed)
                && space.contains(claim.region, &values)
                && (claim.holds)(&String::from_utf8(event).expect("JSON is text"))
        };
        (fails_here || !claim.is_fatal) && trial.given.iter().any(is_shown)
    }

    /// The place of one of the model's own examples that expects to fail as `claim` says.
    pub fn expected_by(self, claim: Claim<'_>) -> Option<&'a str> {
        let examples = self.arrivals.model.examples().ok()?.iter();
        let mut failing = examples.filter_map(|it| Some((it, it.expected.error.as_ref()?)));
        failing.find_map(|(example, part)| {
            let trial = self.arrivals.trials.run(example.input, example.event().ok()?, self.table);
            let passes = trial.error.as_ref()?.to_string().contains(part);
            (passes && self.bears_out(&trial, claim)).then_some(&*example.place)
        })
    }

    /// The cells of `region` without the values that never arrive, and the rows of earlier tables
    /// that the others come from.
    pub fn describe(
        self,
        region: &Region,
        witness: &Witness,
        budget: Budget<'_>,
    ) -> (Vec<Cell>, Vec<Source>) {
        let (arrivals, space) = (self.arrivals, self.space());
        let (mut cells, mut sources) = (space.cells(region), Vec::new());
        for axis in (0..region.len()).filter(|&at| region[at] != space.axes[at].everything()) {
            let link = |route: &Route| &arrivals.variables.links[route.site][axis];
            let first = link(&self.routes()[0]);
            let is_one = self.routes().iter().all(|route| link(route).variable == first.variable);
            let (variable, all) = (first.variable, first.to_variable(&region[axis]));
            let given = self.given(variable).filter(|_| is_one);
            let set = match is_one && !self.takes_any_value {
                true => self.arriving(region, variable, &all, budget),
                false => all.clone(),
            };
            let shared = &arrivals.variables.axes[variable];
            let text = match given {
                _ if set.is_empty() => None,
                Some(_) => Some(shared.listed(&set)),
                None => (set != all).then(|| shared.cell(&set)),
            };
            let cell = cells.iter_mut().find(|cell| cell.field == space.axes[axis].name);
            cell.zip(text).into_iter().for_each(|(cell, text)| cell.text = text);
            let passed = |table: usize| {
                let own = witness.rows.iter().filter(|it| it.0 == table).flat_map(|it| &it.1);
                (table, own.map(|number| number - 1).collect())
            };
            match given {
                Some((table, cells)) => sources.push((
                    table,
                    each(&set).flat_map(|code| &cells.rows[code as usize]).copied().collect(),
                )),
                None => sources.extend(self.behind(axis).into_iter().map(passed)),
            }
        }
        (cells, self.sources(sources))
    }

    /// The tables that the values along these axes come from.
    pub fn origins(self, axes: &[usize]) -> Vec<Source> {
        let tables = axes.iter().flat_map(|&axis| self.behind(axis));
        self.sources(tables.map(|table| (table, Vec::new())).collect())
    }

    fn sources(self, mut found: Vec<(usize, Vec<u32>)>) -> Vec<Source> {
        found.sort_unstable();
        let each_table = found.chunk_by(|a, b| a.0 == b.0).map(|own| {
            let (table, view) = (own[0].0, &self.arrivals.spaces[own[0].0].views[0]);
            let mut rows = Vec::from_iter(own.iter().flat_map(|it| &it.1).copied());
            rows.retain(|&row| row < view.rows());
            rows.sort_by_key(|&row| view.table.row_id(row as usize));
            rows.dedup_by_key(|row| view.table.row_id(*row as usize));
            let Part { name, role, .. } = Part::of_table(self.arrivals.model.graph(), table)?;
            let (noun, sheet_rows) = (view.table.noun(), view.sheet_rows(&rows));
            Some(Source { name, role, noun, rows: view.ids(&rows), sheet_rows })
        });
        each_table.flatten().collect()
    }

    /// The table, if a variable is a column of its results.
    fn given(self, variable: usize) -> Option<(usize, &'e Cells)> {
        let Arrivals { routes, variables, .. } = self.arrivals;
        let site = *routes.site_of.get(&variables.terms[variable].key.root)?;
        let cells = variables.cells[site].iter().find(|cells| cells.variable == variable)?;
        Some((routes.sites[site].table, cells))
    }

    /// The tables whose results the formulas along an axis read.
    fn behind(self, axis: usize) -> Vec<usize> {
        let (Arrivals { routes, variables, .. }, mut tables) = (self.arrivals, Vec::new());
        let roots = self.routes().iter().map(|route| variables.links[route.site][axis].variable);
        routes.program.walk(roots.map(|variable| variables.terms[variable].key.root), |part| {
            self.arrivals.meter.count(1);
            let site = routes.site_of.get(&part);
            tables.extend(site.map(|&site| routes.sites[site].table));
            site.is_none()
        });
        tables
    }

    /// Those of a variable's codes in `set` that are not ruled out in `region`.
    fn arriving(
        self,
        region: &Region,
        variable: usize,
        set: &CodeSet,
        budget: Budget<'_>,
    ) -> CodeSet {
        let (mut pending, mut kept) = (std::collections::VecDeque::from([set.clone()]), Vec::new());
        let mut searches = 0;
        while let Some(set) = pending.pop_front() {
            if set.is_empty()
                || single(&set).is_some()
                || searches >= MOST_NARROWINGS
                || budget.is_spent()
            {
                kept.extend(set);
                continue;
            }
            for half in halves(&set) {
                searches += 1;
                let limit = |_: &Route, case| self.arrivals.limited(case, variable, &half);
                if !matches!(self.arrives_within(region, &limit), Found::Nothing) {
                    pending.push_back(half);
                }
            }
        }
        union(kept)
    }
}

/// Some value of a type.
fn stand_in<'v>(ty: &Type, arena: &'v Bump) -> Value<'v> {
    let Kind::Record(fields) = ty.kind.plain() else { return ordinary(&ty.kind) };
    let values = Vec::from_iter(fields.iter().map(|field| stand_in(&field.ty, arena)));
    Value::Record(arena.alloc_slice_copy(&values))
}
