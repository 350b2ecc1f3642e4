//! Which values can really arrive at a table of a decision or a flow.
//!
//! A table's own checks reason about every value of its input. Each region that they find is then
//! put to the whole model: does some event get to the table with such values? The search divides
//! the model's events by the rows of earlier tables and the tests of formulas, and rules a part out
//! if the ranges of its formulas cannot meet the region. An event that it finds has been run.

mod case;
mod entrance;
mod estimate;
mod evaluate;
mod event;
mod link;
mod range;
mod routes;
mod search;
mod trial;
mod variables;

use std::cell::OnceCell;

use bumpalo::Bump;

pub use entrance::{Claim, Entrance, Witness};
pub use search::Found;

use super::budget::Meter;
use super::space::{Index, Space};
use crate::model::Model;
use range::Range;
use routes::Routes;
use trial::Trials;
use variables::Variables;

/// The steps that each piece of the model adds to the budget of one search.
const STEPS_PER_PIECE: u64 = 400;

pub struct Arrivals<'a> {
    model: &'a Model,
    meter: &'a Meter<'a>,
    spaces: &'a [Space<'a>],
    tables: Vec<Table<'a>>,
    routes: Routes,
    variables: Variables<'a>,
    trials: Trials<'a>,
    /// The steps that a search may take beyond its share of the allowance.
    earned: u64,
    /// The texts that random values start from.
    hints: OnceCell<Vec<String>>,
}

/// A table, as something that gives values to others.
struct Table<'a> {
    by_row: Vec<Vec<u32>>,
    index: Index<'a, 'a>,
    /// The values of each field of its results.
    columns: Vec<Range<'a>>,
}

impl<'a> Arrivals<'a> {
    /// `spaces` has one for each table of the model.
    pub fn new(
        model: &'a Model,
        spaces: &'a [Space<'a>],
        meter: &'a Meter<'a>,
        arena: &'a Bump,
    ) -> Self {
        let mut routes = Routes::new(model, meter);
        let variables = Variables::new(model, &mut routes, spaces, arena);
        Arrivals {
            model,
            meter,
            spaces,
            tables: spaces.iter().map(Table::new).collect(),
            routes,
            variables,
            trials: Trials::new(model, meter),
            earned: spaces.iter().map(|space| STEPS_PER_PIECE * space.pieces.len() as u64).sum(),
            hints: OnceCell::new(),
        }
    }

    /// The space of the table of a site.
    fn space(&self, site: usize) -> &'a Space<'a> {
        &self.spaces[self.routes.sites[site].table]
    }
}

impl<'a> Table<'a> {
    fn new(space: &'a Space<'a>) -> Self {
        let results = &space.views[0].table.lookup.results;
        let columns = results.table.fields.iter().zip(&results.table.columns).enumerate();
        let columns = columns.map(|(at, (field, column))| {
            let cells = column.dictionary.values().iter().map(|&cell| Range::of(cell));
            let hull = cells.fold(Range::EMPTY, Range::or);
            match results.computed.contains(&at) || hull.ends.is_none() {
                true => Range::any(&field.ty),
                false => Range { has_null: hull.has_null && field.ty.nullable, ..hull },
            }
        });
        Table {
            by_row: space.matches_by_row(),
            index: Index::of_outcomes(space),
            columns: columns.collect(),
        }
    }
}
