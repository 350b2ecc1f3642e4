//! The rows of each table that events get a result from.

use chrono::{DateTime, Utc};
use hashbrown::HashSet;
use rowmatch_ir::graph::{Graph, Searcher};
use rowmatch_ir::{Context, EventError, Moment, RowFailure, Value};

use crate::model::Model;

pub(super) struct Reach<'m> {
    model: &'m Model,
    /// By table and row.
    is_reached: Vec<Vec<bool>>,
    /// The table that was searched last, and the rows found, which it may yet refuse.
    last: (usize, Vec<u32>),
}

impl<'m> Reach<'m> {
    pub fn new(model: &'m Model) -> Reach<'m> {
        let tables = model.tables().iter().map(|table| vec![false; table.ruleset().table.rows]);
        Reach { model, is_reached: tables.collect(), last: Default::default() }
    }

    /// Follows an event on the input at this position. An answer does not name the rows of filters,
    /// nor those of events that are dropped, so this takes the interpreter.
    pub fn add(
        &mut self,
        input: usize,
        event: &[Value<'_>],
        now: DateTime<Utc>,
        searcher: &mut dyn Searcher,
    ) {
        let (model, mut context) = (self.model, Context::default());
        context.set_as_of(Some(now.into()));
        let watcher = &mut Watcher { reach: self, searcher };
        let outcome = model.graph().interpret(input, event, &context, watcher);
        let is_refusal = |error: EventError| {
            let last = model.tables().get(self.last.0).map(|table| &*table.lookup.name);
            model.only_table().is_some() || error.table() == last
        };
        if outcome.is_err_and(is_refusal) {
            self.last.1.clear();
        }
        self.accept_last();
    }

    fn accept_last(&mut self) {
        let (table, rows) = &mut self.last;
        rows.drain(..).for_each(|row| self.is_reached[*table][row as usize - 1] = true);
    }

    /// The position of each other row, after that of its table.
    pub fn unreached(&self) -> impl Iterator<Item = (usize, usize)> {
        self.model.reached_tables().into_iter().flat_map(move |table| {
            // A rule whose prefixes have several lengths is several rows with one id.
            let (is_reached, id) =
                (&self.is_reached[table], move |row| self.model.tables()[table].row_id(row));
            let mut seen = HashSet::<_>::from_iter(
                (0..is_reached.len()).filter(|&row| is_reached[row]).map(id),
            );
            (0..is_reached.len())
                .filter(move |&row| seen.insert(id(row)))
                .map(move |row| (table, row))
        })
    }
}

struct Watcher<'w, 'm> {
    reach: &'w mut Reach<'m>,
    searcher: &'w mut dyn Searcher,
}

impl Searcher for Watcher<'_, '_> {
    fn set_now(&mut self, now: Moment) {
        self.searcher.set_now(now);
    }

    fn search(
        &mut self,
        graph: &Graph,
        table: usize,
        event: &[Value<'_>],
    ) -> Result<&[u32], RowFailure> {
        self.reach.accept_last();
        let rows = self.searcher.search(graph, table, event)?;
        self.reach.last = (table, self.reach.model.tables()[table].counted(rows).to_vec());
        Ok(rows)
    }
}
