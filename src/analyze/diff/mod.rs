//! What a change to a model does: to each table, to the steps around them, and to real events.

mod constants;
mod graph;
mod meaning;
mod pair;
mod replay;
mod table;

pub use replay::{Amount, Cause, Move, Replay, Segment, Shift, Tally, Total};

use super::budget::Meter;
use super::finding::{Analysis, Closing, Finding};
use crate::model::Model;

const OTHER_ORDER: &str = "Their fields come in another order.";

impl Model {
    /// Finds the regions of input in which `new` gives other results than this model. For flows and
    /// decisions it finds those of each table, and the steps and formulas that have changed.
    ///
    /// Results are compared by value, and not by the rows that they come from. Those of a match
    /// table are all its columns.
    pub fn diff(&self, new: &Model) -> Analysis {
        self.diff_until(new, &|| false)
    }

    /// [`diff`](Model::diff), which can be stopped as [`analyze_until`](Model::analyze_until) can.
    pub fn diff_until(&self, new: &Model, should_stop: &dyn Fn() -> bool) -> Analysis {
        let meter = &Meter::new(should_stop);
        let (findings, remarks) = match (self.only_table(), new.only_table()) {
            (Some(old), Some(new)) => table::changes([old, new], false, meter),
            _ if self.kind() == new.kind() => graph::changes([self, new], meter),
            _ => {
                let message = "the models are of different kinds, so they have no parts to \
                               compare; replay events through both, as `--events` does";
                (vec![Finding::unknown(message.into())], Vec::new())
            }
        };
        let note = (findings.is_empty() && !remarks.is_empty()).then(|| remarks.join(" "));
        let proof = "every event gets the same results".into();
        Analysis::new(findings, Closing { verdict: "No change", proof, note }, meter)
    }
}
