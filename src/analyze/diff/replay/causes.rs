//! Finds the edit behind each change.
//!
//! The edits of a decision are made one at a time, in the order in which its names need each other.
//! Each such *stage* is compiled, and what it changes in an answer is due to its edit. Any other
//! model has a single stage. Within a stage, the trails tell which edited rows an event has met.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use hashbrown::{HashMap, HashSet};
use rowmatch_ir::Value;
use rowmatch_ir::graph::ModelKind;
use smallvec::SmallVec;

use super::amount::Amount;
use super::counts::{Bounded, Effect};
use super::hybrid::{self, Hybrids, NEW, Name, OLD};
use super::tally::Cause;
use super::version::{Answer, Version};
use crate::analyze::diff::constants;
use crate::analyze::finding::{Analysis, Part};
use crate::analyze::report::listed;
use crate::formats::text::quoted;
use crate::matcher::{Decision, Scratch};
use crate::model::Model;

/// The last stage takes all further edits together.
const MOST_STAGES: usize = 16;

/// A bit for each stage.
type Stages = u32;

pub type EventValues<'a> = SmallVec<[Value<'a>; 16]>;

/// The edits between two models.
pub struct Causes {
    models: [Model; 2],
    /// The parts that each stage edits.
    stages: Vec<Vec<Part>>,
    /// The decision after each stage but the last.
    pub between: Vec<Version>,
    /// The tables of the old model, and then those of the new.
    tables: Vec<EditedTable>,
    /// The stages that only edit rows of one table, which is looked up with the same values in both models.
    independent: Stages,
    table_names: HashSet<String>,
    /// The edits to the input, which events that only one model refuses are due to.
    of_input: Vec<Part>,
}

#[derive(Default)]
struct EditedTable {
    /// The stages that edit it.
    stages: Stages,
    /// For each row, whether it is edited.
    rows: Vec<bool>,
    /// Whether an edit is not one of particular rows.
    is_edited_as_whole: bool,
}

impl EditedTable {
    /// Whether the row of this number is.
    #[inline]
    fn is_edited(&self, row: Option<u32>) -> bool {
        row.and_then(|row| self.rows.get(row as usize - 1)) == Some(&true)
    }
}

/// What a change is due to.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Blame {
    /// It is empty if the input is to blame.
    stages: Range<usize>,
    /// The position of each edited table that the event has met, and the number of each edited row there.
    /// Without a row, the table is edited as a whole.
    rows: SmallVec<[(u32, Option<u32>); 2]>,
}

impl Causes {
    /// `changes` are those from the first of the `models` to the second.
    pub fn new(models: [&Model; 2], changes: &Analysis, numbers: &[String]) -> Causes {
        let mut parts = Vec::<Part>::new();
        let mut known = HashSet::new();
        for part in changes.findings.iter().filter_map(|it| it.part.as_ref()) {
            parts.extend(
                known.insert((part.role, &part.name)).then(|| Part::new(part.role, &part.name)),
            );
        }
        let (of_input, parts): (Vec<_>, Vec<_>) =
            parts.into_iter().partition(|it| it.role == "input");
        let (mut stages, between, mut independent) = match models.map(Model::kind) {
            [ModelKind::Decision, ModelKind::Decision] => stages(models, &parts, numbers),
            _ => Default::default(),
        };
        if stages.is_empty() {
            stages.push(parts);
        }
        let tables = [OLD, NEW]
            .into_iter()
            .flat_map(|side| edited_tables(models[side], side, changes, &stages));
        let tables = Vec::from_iter(tables);
        tables.iter().filter(|it| it.is_edited_as_whole).for_each(|it| independent &= !it.stages);
        Causes {
            independent,
            models: models.map(Model::clone),
            tables,
            table_names: models
                .iter()
                .flat_map(|it| it.tables())
                .map(|it| it.lookup.name.clone())
                .collect(),
            stages,
            between,
            of_input,
        }
    }

    /// Tells `each` of every stage that changes the answer to an event, with the answers before and
    /// after it. `values` gives the event as the decisions between the stages take it.
    #[inline]
    pub fn explain<'a, 'e: 'a>(
        &'a self,
        [old, new]: [Answer<'a>; 2],
        values: &'a LazyCell<EventValues<'e>, impl FnOnce() -> EventValues<'e>>,
        scratches: &'a mut [Scratch],
        mut each: impl FnMut(&Blame, [Answer<'a>; 2]),
    ) {
        let is_decided = old.decision.is_some() && new.decision.is_some();
        let mut pending = self.stages_that_may_matter([old, new]);
        let (mut before, mut first_stage, mut scratches) = (old, None, scratches.iter_mut());
        while pending != 0 {
            let stage = pending.trailing_zeros() as usize;
            pending &= pending - 1;
            // Only the new model's own trail counts its tables from 0.
            let (after, first_table) = match scratches.next().filter(|_| pending != 0) {
                Some(scratch) => {
                    let version = &self.between[stage];
                    (version.answer(version.decide(values, scratch).ok()), 0)
                }
                None => (new, self.old_tables()),
            };
            let stages = *first_stage.get_or_insert(stage)..stage + 1;
            // An edit that fails without a later one counts together with that.
            if is_decided && after.decision.is_none() {
                continue;
            }
            if !before.is_like(after) {
                let mut blame = Blame { stages, rows: SmallVec::new() };
                self.add_rows(&mut blame, before, 0);
                self.add_rows(&mut blame, after, first_table);
                each(&blame, [before, after]);
            }
            (before, first_stage) = (after, None);
        }
    }

    /// A bit for each stage, unless both trails show that the event has passed its edited rows by.
    #[inline]
    fn stages_that_may_matter(&self, answers: [Answer<'_>; 2]) -> Stages {
        let all = (1 << self.stages.len()) - 1;
        if self.independent == 0 {
            return all;
        }
        let (mut passed, mut met) = (self.independent, 0);
        for (answer, first_table) in answers.into_iter().zip([0, self.old_tables()]) {
            let (Some(trail), mut seen) = (answer.decision.and_then(Decision::trail), 0) else {
                return all;
            };
            trail.each_row(|at, row| {
                let table = &self.tables[first_table + at];
                seen |= table.stages;
                met |= if table.is_edited(row) { table.stages } else { 0 };
            });
            passed &= seen;
        }
        // Should an edit have gone unnoticed, the change still gets a cause.
        Some(all & (met | !passed)).filter(|&stages| stages != 0).unwrap_or(all)
    }

    fn old_tables(&self) -> usize {
        self.models[OLD].tables().len()
    }

    /// The model of the table at this position among all, and its position there.
    fn place_of(&self, table: usize) -> (usize, usize) {
        table.checked_sub(self.old_tables()).map_or((OLD, table), |at| (NEW, at))
    }

    #[inline]
    fn add_rows(&self, blame: &mut Blame, answer: Answer<'_>, first_table: usize) {
        let Some(trail) = answer.decision.and_then(Decision::trail) else { return };
        let stages: Stages = (1 << blame.stages.end) - (1 << blame.stages.start);
        trail.each_row(|at, row| {
            let (table, at) = (&self.tables[first_table + at], (first_table + at) as u32);
            if table.stages & stages != 0 {
                let entry = (at, row.filter(|_| table.is_edited(row)));
                if (entry.1.is_some() || table.is_edited_as_whole)
                    && blame.rows.last() != Some(&entry)
                {
                    blame.rows.push(entry);
                }
            }
        });
    }

    /// The causes, each with the rows that share its effect. The largest come first.
    pub fn report(&self, effects: Bounded<Blame, Effect>, numbers: &[String]) -> Vec<Cause> {
        let mut groups = BTreeMap::<String, (Vec<Part>, Effect, BTreeMap<String, Effect>)>::new();
        for (blame, effect) in effects.into_entries() {
            let parts = self.parts(&blame);
            let label = match listed(&parts) {
                _ if parts.is_empty() && blame.stages.is_empty() => "the input".to_owned(),
                _ if parts.is_empty() && self.models[NEW].only_table().is_some() => {
                    "the table".to_owned()
                }
                _ if parts.is_empty() => "the model as a whole".to_owned(),
                label => label,
            };
            let (_, all, by_rows) = groups
                .entry(label)
                .or_insert_with(|| (parts.clone(), Effect::default(), BTreeMap::new()));
            all.absorb(effect.clone());
            if let Some(rows) = self.name_rows(&blame, parts.len() > 1) {
                by_rows.entry(rows).or_default().absorb(effect);
            }
        }
        let cause = |edit: String, effect: Effect| {
            let change = |at| effect.changes.get(at).copied().unwrap_or_else(Amount::default);
            let changes = numbers.iter().enumerate().map(|(at, name)| (name.clone(), change(at)));
            Cause {
                edit,
                parts: Vec::new(),
                events: effect.events,
                changes: changes.collect(),
                rows: Vec::new(),
            }
        };
        let causes = groups.into_iter().map(|(label, (parts, effect, by_rows))| {
            let mut rows = Vec::from_iter(by_rows.into_iter().map(|(rows, it)| cause(rows, it)));
            rows.sort_by(Cause::order);
            Cause { parts, rows, ..cause(label, effect) }
        });
        let mut causes = Vec::from_iter(causes);
        causes.sort_by(Cause::order);
        causes
    }

    /// The parts of the stages that are to blame, without the tables whose edits the event has not met.
    fn parts(&self, blame: &Blame) -> Vec<Part> {
        if blame.stages.is_empty() {
            return self.of_input.clone();
        }
        let name = |at: usize| {
            let (side, own) = self.place_of(at);
            &self.models[side].tables()[own].lookup.name
        };
        let all = self.stages[blame.stages.clone()].iter().flatten();
        let is_met = |part: &&Part| {
            let is_table = is_table(part) && self.table_names.contains(&part.name);
            !is_table || blame.rows.iter().any(|&(at, _)| *name(at as usize) == part.name)
        };
        let mut parts = Vec::<Part>::new();
        let met = Vec::from_iter(all.clone().filter(is_met));
        for part in if met.is_empty() { all.collect() } else { met } {
            parts.extend((!parts.contains(part)).then(|| part.clone()));
        }
        parts
    }

    /// Such as `rule 3 (sheet row 4)` or `old rule 7`, if any row is to blame.
    fn name_rows(&self, blame: &Blame, with_tables: bool) -> Option<String> {
        let mut sides = BTreeMap::<_, BTreeSet<usize>>::new();
        for (at, row) in
            blame.rows.iter().filter_map(|&(at, row)| Some((at as usize, row? as usize - 1)))
        {
            let (side, own) = self.place_of(at);
            let table = &self.models[side].tables()[own];
            sides.entry((&table.lookup.name, table.row_name(row).label)).or_default().insert(side);
        }
        let label = |((table, row), sides): ((&String, String), BTreeSet<usize>)| {
            let age = if sides.len() == 2 {
                ""
            } else if sides.contains(&OLD) {
                "old "
            } else {
                "new "
            };
            let table = if with_tables { format!(" of {}", quoted(table)) } else { String::new() };
            format!("{age}{row}{table}")
        };
        Some(listed(&Vec::from_iter(sides.into_iter().map(label)))).filter(|it| !it.is_empty())
    }
}

impl Blame {
    /// That of an event which only one model can read.
    pub const INPUT: Blame = Blame { stages: 0..0, rows: SmallVec::new_const() };

    /// The same without its rows, which is all that is kept once there are too many.
    pub fn coarse(&self) -> Blame {
        let mut rows = SmallVec::from_iter(self.rows.iter().map(|&(table, _)| (table, None)));
        rows.dedup();
        Blame { rows, stages: self.stages.clone() }
    }
}

fn is_table(part: &Part) -> bool {
    matches!(part.role, "table" | "step")
}

/// The parts that each stage of a decision edits, the decisions between the stages, and the stages
/// that edit one table which reads nothing that is edited.
fn stages(
    models: [&Model; 2],
    parts: &[Part],
    numbers: &[String],
) -> (Vec<Vec<Part>>, Vec<Version>, Stages) {
    let graphs = models.map(|model| &**model.graph());
    let (hybrids, mut seen) = (Hybrids::new(graphs), HashSet::new());
    let names = [NEW, OLD].into_iter().flat_map(|side| hybrid::names(graphs[side]));
    let names = names.map(|(name, _)| name).filter(|&name| seen.insert(name));
    let mut edits = Vec::<(Vec<Name<'_>>, Vec<Part>)>::new();
    for name in names.filter(|&name| name.0 == "result" || hybrids.is_exchangeable(name)) {
        let bound = hybrids.bound_to(name);
        let edited = parts.iter().filter(|part| bound.contains(&(part.role, &*part.name)));
        match (
            Vec::from_iter(edited.flat_map(|part| with_constants(models, part))),
            edits.get_mut(MOST_STAGES - 1),
        ) {
            (edited, _) if edited.is_empty() => {}
            (edited, Some((names, parts))) => {
                names.push(name);
                parts.extend(edited);
            }
            (edited, None) => edits.push((vec![name], edited)),
        }
    }
    let between = (1..edits.len()).map(|done| {
        let undone = edits[done..].iter().flat_map(|(names, _)| names).copied().collect();
        Version::of_graph(hybrids.with_old(&undone), models[NEW], numbers)
    });
    let between = between.collect();
    let edited = HashSet::from_iter(edits.iter().flat_map(|(names, _)| names).copied());
    let is_independent = |(names, parts): &(Vec<Name<'_>>, Vec<Part>)| match names[..] {
        [name @ ("table", _)] => parts.len() == 1 && !hybrids.reads_any(name, &edited),
        _ => false,
    };
    let independent =
        edits.iter().enumerate().map(|(at, edit)| Stages::from(is_independent(edit)) << at).sum();
    (edits.into_iter().map(|(_, parts)| parts).collect(), between, independent)
}

/// The changed constants that the formula of `part` names, and `part` itself unless that is all.
fn with_constants(models: [&Model; 2], part: &Part) -> Vec<Part> {
    let [old, new] = models.map(|model| {
        let mut definitions = model.graph().definitions.iter();
        definitions.find(|it| (it.role, &it.name) == (part.role, &part.name))?.formula.as_deref()
    });
    let changed = new.map(|formula| constants::changed(models, formula)).unwrap_or_default();
    let mut parts = Vec::from_iter(changed.iter().map(|(name, _)| Part::new("constant", name)));
    parts.extend((parts.is_empty() || old != new).then(|| part.clone()));
    parts
}

/// What is edited in each table of the `model` on this `side`.
fn edited_tables(
    model: &Model,
    side: usize,
    changes: &Analysis,
    stages: &[Vec<Part>],
) -> Vec<EditedTable> {
    let mut tables = Vec::from_iter(model.tables().iter().map(|_| EditedTable::default()));
    let positions: HashMap<&str, usize> =
        model.tables().iter().map(|it| &*it.lookup.name).zip(0..).collect();
    let position = |part: Option<&Part>| match part {
        Some(part) => positions.get(&*part.name).copied().filter(|_| is_table(part)),
        None => model.only_table().map(|_| 0),
    };
    let mut ids = vec![HashSet::<i64>::new(); tables.len()];
    for finding in &changes.findings {
        let Some(at) = position(finding.part.as_ref()) else { continue };
        // A finding that has no rows in the new model repeats the old ones.
        let new_rows = if finding.sheet_rows.is_empty() && finding.rows == finding.old_rows {
            &[]
        } else {
            &finding.rows[..]
        };
        ids[at].extend([&finding.old_rows[..], new_rows][side]);
        tables[at].is_edited_as_whole |= finding.rows.is_empty();
    }
    for ((edited, table), ids) in tables.iter_mut().zip(model.tables()).zip(ids) {
        let rows = if ids.is_empty() { 0 } else { table.ruleset().table.rows };
        edited.rows = (0..rows).map(|row| ids.contains(&table.row_id(row))).collect();
    }
    for (stage, parts) in stages.iter().enumerate() {
        let parts = parts.iter().map(Some).chain([None]);
        parts.filter_map(position).for_each(|at| tables[at].stages |= 1 << stage);
    }
    tables
}
