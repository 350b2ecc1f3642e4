//! A model's first table, for what still takes a model of one table.

use std::collections::BTreeSet;
use std::sync::Arc;

use rowmatch_ir::Ruleset;
use rowmatch_ir::rules::Policy;

use super::{Model, Sources};

impl Model {
    /// The typed rules.
    #[doc(hidden)]
    pub fn ruleset(&self) -> &Arc<Ruleset> {
        &self.tables[0].lookup.ruleset
    }

    pub(crate) fn sources(&self) -> &Sources {
        &self.tables[0].sources
    }

    pub(crate) fn noun(&self) -> &'static str {
        self.tables[0].lookup.noun()
    }

    pub(crate) fn policy(&self) -> Policy {
        self.tables[0].lookup.policy()
    }

    pub(crate) fn row_id(&self, row: usize) -> i64 {
        self.tables[0].row_id(row)
    }

    pub(crate) fn sheet_row(&self, row: usize) -> Option<u32> {
        self.tables[0].sheet_row(row)
    }

    pub(crate) fn conditional_rows(&self) -> usize {
        self.tables[0].conditional_rows()
    }

    pub(crate) fn tested_columns(&self) -> BTreeSet<usize> {
        self.tables[0].tested_columns()
    }
}
