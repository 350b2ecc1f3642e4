//! Writes out the condition of each row of a small table, for batches to test column by column.

use rowmatch_ir::{Expr, Kind, Ruleset, Value};

use super::{Index, Indexing, Planner, simplify};

/// Up to this size, testing every predicate of a filter on a whole batch beats a search per event.
const MOST_FILTER_NODES: usize = 150;
/// For a table, the form of the columns decides that, once it is known. These only bound the work.
const MOST_TABLE_NODES: usize = 1000;
const MOST_ROWS: usize = rowmatch_jit::MOST_SIFTED_ROWS;

impl Planner<'_> {
    /// See [`Plan::predicates`](rowmatch_ir::plan::Plan::predicates). The first fails unless the
    /// event is `allowed`.
    pub(super) fn predicates(&mut self, ruleset: &Ruleset, allowed: Expr) -> Vec<Expr> {
        let Ruleset { program, table, condition, .. } = ruleset;
        let (written, most_nodes) = match &ruleset.predicates[..] {
            _ if self.indexing != Indexing::Fastest || self.left_out == Some(Index::Sieve) => {
                return Vec::new();
            }
            [] if table.rows > MOST_ROWS || program.size([*condition]) > MOST_TABLE_NODES => {
                return Vec::new();
            }
            [] => {
                let of_row = |row: usize| {
                    let cell = |column: usize| table.columns[column].get(row);
                    self.program.specialise(program, *condition, &|field| field, &cell)
                };
                ((0..table.rows).map(of_row).collect(), MOST_TABLE_NODES)
            }
            ports => (ports.to_vec(), MOST_FILTER_NODES),
        };
        if self.program.size(written.iter().copied()) > most_nodes {
            return Vec::new();
        }
        let mut predicates =
            Vec::from_iter(written.iter().map(|&it| simplify(&mut self.program, it)));
        if let Some(first) = predicates.first_mut() {
            let null = self.program.constant(Value::Null, Kind::Bool);
            let failure = self.program.require(null);
            *first = self.program.choose(allowed, *first, failure);
        }
        predicates
    }
}
