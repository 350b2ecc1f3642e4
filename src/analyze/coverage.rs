//! A picture of what a table covers, over two of its fields.

use std::collections::BTreeMap;
use std::fmt;

use bumpalo::Bump;
use serde::Serialize;
use serde_json::value::RawValue;
use smallvec::smallvec;

use super::budget::{Budget, Meter};
use super::finding::raw;
use super::runner::ExampleRunner;
use super::space::{ExampleSearch, Index, Next, Region, Role, Space, Term, with};
use super::view::TableView;
use crate::diagnostic::did_you_mean;
use crate::formats::{Notation, json};
use crate::model::Model;
use crate::plan::boxes::Coded;
use crate::plan::codes::{CodeSet, Span};

/// The most bands along one field.
const MOST_BANDS: u32 = 60;
/// The most rows that a tile lists.
const MOST_LISTED: usize = 20;
/// The most work that goes into one tile.
const TILE_BUDGET: u64 = 2_000_000;

/// A grid over two fields. The others may have any value, unless they are held at one.
#[derive(Clone, Debug, Serialize)]
pub struct Coverage {
    /// The fields that can be chosen, which are those that the rules test.
    pub fields: Vec<String>,
    /// The columns of the grid.
    pub x: Bands,
    /// Its rows.
    pub y: Bands,
    /// For each band of `y`, a tile for each band of `x`.
    pub tiles: Vec<Vec<Tile>>,
}

/// The values of a field, cut where the rows cut them, or more coarsely if that is too often.
#[derive(Clone, Debug, Serialize)]
pub struct Bands {
    /// The field, which is empty if the rules test too few.
    pub field: String,
    /// Each band as a cell.
    pub bands: Vec<String>,
}

/// The events of one band of each field.
#[derive(Clone, Debug, Serialize)]
pub struct Tile {
    /// What becomes of them.
    pub state: TileState,
    /// The first rows that match some of them, those that overlap before the others.
    pub rows: Vec<i64>,
    /// The same as a spreadsheet numbers them.
    pub sheet_rows: Vec<u32>,
    /// An event that shows the state, in JSON.
    pub example: Option<Box<RawValue>>,
}

/// What becomes of the events of a [`Tile`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum TileState {
    /// Each matches one row, not counting a final catch-all where another row matches.
    Covered,
    /// None matches a row.
    Gap,
    /// Some match no row, or fail.
    Partial,
    /// None matches a row, so they get the default actions.
    Default,
    /// Some get the default actions, and the others match a row.
    PartlyDefault,
    /// Some match two rows, and all have an answer.
    Overlap,
    /// It could not be decided.
    Unknown,
}

impl Model {
    /// Draws what the rules cover over the fields `x` and `y`, which are chosen if they are empty.
    /// `fixed` is a JSON object of values for any other fields that are to be held still.
    pub fn coverage(&self, x: &str, y: &str, fixed: &str) -> Result<Coverage, String> {
        let table = self.only_table().ok_or("the picture is of one table, so choose one")?;
        let (views, meter, arena) = ([TableView::new(table)], &Meter::new(&|| false), Bump::new());
        let space = &Space::new(&views, meter, &arena);
        let mut choices: Vec<usize> =
            (0..space.axes.len()).filter(|&at| matches!(space.terms[at], Term::Field(_))).collect();
        let fields: Vec<String> = choices.iter().map(|&at| space.axes[at].name.clone()).collect();
        let named = |name: &str| {
            space.axes.iter().position(|axis| axis.name == name).ok_or_else(|| {
                let help = did_you_mean(name, fields.iter().map(String::as_str));
                format!(
                    "the rules test no field `{name}`{}",
                    help.map(|it| format!("; {it}")).unwrap_or_default()
                )
            })
        };
        let [x, y] = [x, y].map(|name| (!name.is_empty()).then(|| named(name)).transpose());
        let (x, y) = (x?, y?);
        if x.is_some() && x == y {
            return Err("the picture needs two different fields".into());
        }
        choices.retain(|&at| Some(at) != x && Some(at) != y);
        choices.sort_by_key(|&at| (!space.axes[at].is_nominal(), space.axes[at].codes()));
        let [x, y] = [x, y].map(|axis| axis.or_else(|| choices.pop()));

        let pieces = space.select(|piece| piece.is_match());
        let mut frame = space.everything();
        let fixed: BTreeMap<String, &RawValue> =
            serde_json::from_str(fixed).map_err(|it| it.to_string())?;
        let notation = Notation { timezone: self.timezone(), ..Notation::default() };
        for (name, value) in fixed {
            let at = named(&name)?;
            let Term::Field(field) = space.terms[at] else { continue };
            let value = json::parse(value.get(), &space.fields.0[field].ty, &notation, &arena);
            let code =
                space.axes[at].code_of(value.map_err(|why| format!("field `{name}`: {why}"))?);
            let start = code.ok_or_else(|| format!("field `{name}`: the value is not allowed"))?;
            frame[at] = smallvec![Span { start, end: start + 1 }];
        }

        let last = pieces.last().filter(|&&it| space.covers(it, &space.everything()));
        let mut painter = Painter {
            space,
            catch_all: last.copied().filter(|&it| space.piece(it).row + 1 == views[0].rows()),
            index: &Index::new(space, pieces),
            failures: &Index::new(
                space,
                space.select(|it| it.role == Role::Fails && it.is_exact()),
            ),
            runner: &ExampleRunner::new(&views[0], meter),
            search: ExampleSearch::new(space),
            budget: space.budget(),
        };
        let cut = |region: &Region, axis: Option<usize>| match axis {
            Some(at) => bands(space, at).into_iter().map(|set| with(region, at, set)).collect(),
            None => vec![region.clone()],
        };
        let lines = cut(&frame, y);
        let tiles = lines
            .iter()
            .map(|line| cut(line, x).iter().map(|it| painter.tile(it)).collect())
            .collect();
        let [x, y] = [x, y].map(|axis| match axis {
            Some(at) => {
                let bands = bands(space, at).iter().map(|set| space.axes[at].cell(set)).collect();
                Bands { field: space.axes[at].name.clone(), bands }
            }
            None => Bands { field: String::new(), bands: vec!["*".into()] },
        });
        Ok(Coverage { fields, x, y, tiles })
    }
}

/// The codes of an axis in bands. Null and NaN have their own.
fn bands(space: &Space<'_>, at: usize) -> Vec<CodeSet> {
    let (proper, codes) = (space.axes[at].proper(), space.axes[at].codes());
    let count = u64::from(proper.len().min(MOST_BANDS - 2));
    let inner =
        (1..=count).map(|band| proper.start + (u64::from(proper.len()) * band / count) as u32);
    let mut ends: Vec<u32> = [0, proper.start].into_iter().chain(inner).chain([codes]).collect();
    ends.dedup();
    ends.windows(2).map(|pair| smallvec![Span { start: pair[0], end: pair[1] }]).collect()
}

struct Painter<'p> {
    space: &'p Space<'p>,
    index: &'p Index<'p, 'p>,
    /// Has the pieces in which the condition is sure to fail.
    failures: &'p Index<'p, 'p>,
    runner: &'p ExampleRunner<'p>,
    search: ExampleSearch<'p, 'p>,
    /// The piece of a final row that matches every event.
    catch_all: Option<u32>,
    budget: Budget<'p>,
}

impl Painter<'_> {
    fn tile(&mut self, region: &Region) -> Tile {
        let (space, runner, budget) = (self.space, self.runner, self.budget.at_most(TILE_BUDGET));
        if budget.is_spent() {
            let (rows, sheet_rows) = Default::default();
            return Tile { state: TileState::Unknown, rows, sheet_rows, example: None };
        }
        let pieces = self.index.meeting(region);
        let exact: Vec<u32> =
            pieces.iter().copied().filter(|&it| space.piece(it).is_exact()).collect();
        let mut rows: Vec<u32> = pieces.iter().map(|&piece| space.piece(piece).row).collect();
        rows.dedup();
        let mut hole = None;
        let stop = |part: &Region| {
            hole = Some(part.clone());
            Next::Stop
        };
        let is_finished = space.uncovered(region.clone(), &exact, budget, stop, |_| {});
        let has_default = space.views[0].has_default();
        let is_unmatched = |event: &str| !matches!(runner.first(event), Ok(Some(_)));
        let unmatched = hole.map(|hole| self.search.find(&hole, &pieces, is_unmatched));
        // Events without an answer are the worst that a tile can have, so nothing may hide them.
        let (state, example) = if let (Some(example), false) = (&unmatched, has_default) {
            (if pieces.is_empty() { TileState::Gap } else { TileState::Partial }, example.clone())
        } else if let failing @ Some(_) = self.failing_event(region, budget) {
            (TileState::Partial, failing)
        } else if let Some((shared, both)) = self.overlap(region, &exact, budget) {
            rows.sort_by_key(|row| !both.contains(row));
            (TileState::Overlap, self.search.find(&shared, &[], |it| runner.passes(it, &both)))
        } else if let Some(example) = unmatched {
            (if pieces.is_empty() { TileState::Default } else { TileState::PartlyDefault }, example)
        } else if is_finished && exact.len() == pieces.len() && !budget.is_spent() {
            (TileState::Covered, Some(self.search.corner(region, false)))
        } else {
            (TileState::Unknown, None)
        };
        let is_proved = example.is_some() || matches!(state, TileState::Gap | TileState::Default);
        let state = if is_proved { state } else { TileState::Unknown };
        rows.truncate(MOST_LISTED);
        let view = &space.views[0];
        Tile {
            state,
            rows: view.ids(&rows),
            sheet_rows: view.sheet_rows(&rows),
            example: example.map(raw),
        }
    }

    /// A part of `region` that two of the `exact` pieces share, and their rows.
    fn overlap(
        &self,
        region: &Region,
        exact: &[u32],
        budget: Budget<'_>,
    ) -> Option<(Region, [u32; 2])> {
        let (space, is_ordinary) = (self.space, |piece: u32| Some(piece) != self.catch_all);
        let pieces = exact.iter().copied().filter(|&it| is_ordinary(it));
        pieces.take_while(|_| !budget.is_spent()).find_map(|piece| {
            let (part, row) = (space.clipped(region, piece), space.piece(piece).row);
            let is_rival = |&it: &u32| {
                space.piece(it).row > row && space.piece(it).is_exact() && is_ordinary(it)
            };
            let rival = self.index.meeting(&part).into_iter().find(is_rival)?;
            Some((space.clipped(&part, rival), [row, space.piece(rival).row]))
        })
    }

    /// An event in `region` that the condition of some row fails, though another row matches it.
    fn failing_event(&self, region: &Region, budget: Budget<'_>) -> Option<String> {
        let fails = |event: &str| self.runner.first(event).is_err();
        let mut pieces =
            self.failures.meeting(region).into_iter().take_while(|_| !budget.is_spent());
        pieces.find_map(|piece| self.search.quick(&self.space.clipped(region, piece), fails))
    }
}

/// Draws a character for each tile: `#` covered, `.` gap, `:` partial, `d` default, `p` partly
/// default, `X` overlap, `?` unknown.
impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}: {}", self.x.field, self.x.bands.join(" | "))?;
        self.tiles.iter().zip(&self.y.bands).try_for_each(|(line, band)| {
            let marks = line.iter().map(|tile| match tile.state {
                TileState::Covered => '#',
                TileState::Gap => '.',
                TileState::Partial => ':',
                TileState::Default => 'd',
                TileState::PartlyDefault => 'p',
                TileState::Overlap => 'X',
                TileState::Unknown => '?',
            });
            writeln!(f, "{}  {} {band}", marks.collect::<String>(), self.y.field)
        })
    }
}
