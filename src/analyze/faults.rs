//! The faults of a whole model: those of each table, given what the model does with its misses.

use rowmatch_ir::graph::{Action, Graph};
use rowmatch_ir::{Kind, Type};

use super::budget::Meter;
use super::checks::{self, Miss};
use super::finding::{Analysis, Closing, Finding, Part};
use crate::model::{Bundle, Model, ModelError};

impl Model {
    /// Looks for constant, duplicate, conflicting and unreachable rows, overlaps and gaps, in each
    /// of its tables and filters.
    ///
    /// [`Bundle::analyze`] also takes tables with invalid cells.
    pub fn analyze(&self) -> Analysis {
        self.analyze_until(&|| false)
    }

    /// [`analyze`](Model::analyze), which asks `should_stop` every few milliseconds. If that says
    /// so, the analysis ends early, with a finding of the kind `Unknown`.
    pub fn analyze_until(&self, should_stop: &dyn Fn() -> bool) -> Analysis {
        let (meter, mut positions) = (&Meter::new(should_stop), self.reached_tables());
        // A large table earns its own steps, and would leave the small ones no allowance.
        positions.sort_by_key(|&at| self.tables()[at].ruleset().table.rows);
        let mut by_table = vec![Vec::new(); self.tables().len()];
        for &at in positions.iter().take_while(|_| !meter.is_stopped()) {
            meter.begin_table();
            let findings = checks::faults(&self.tables()[at], miss(self.graph(), at), meter);
            let part = Part::of_table(self.graph(), at);
            by_table[at]
                .extend(findings.into_iter().map(|it| Finding { part: part.clone(), ..it }));
        }
        let (proof, note) = match (self.only_table(), &positions[..]) {
            (Some(only), _) => {
                (format!("there is no gap, and no {} is {SOUND}", only.noun()), None)
            }
            (None, []) => ("there is no table or filter".into(), Some(FORMULAS.into())),
            (None, _) => {
                (format!("no gap fails an event, and no row is {SOUND}"), Some(FORMULAS.into()))
            }
        };
        Analysis::new(by_table.concat(), Closing { verdict: "No faults", proof, note }, meter)
    }
}

const SOUND: &str = "constant, repeated or hidden";
const FORMULAS: &str = "Formulas outside tables are not analysed.";

impl Bundle {
    /// [`Model::analyze`], for tables that may also have invalid cells, or have expired.
    pub fn analyze(&mut self) -> Result<Analysis, ModelError> {
        self.analyze_until(&|| false)
    }

    /// The same for [`Model::analyze_until`].
    pub fn analyze_until(
        &mut self,
        should_stop: &dyn Fn() -> bool,
    ) -> Result<Analysis, ModelError> {
        Ok(self.load_with_invalid_cells()?.analyze_until(should_stop))
    }
}

/// What `graph` does with an event that matches no row of its table at this position.
fn miss(graph: &Graph, table: usize) -> Miss {
    let step = graph.steps.iter().find(|step| step.action.table() == Some(table));
    match step.map(|step| &step.action) {
        // A total is a result even of no rows.
        _ if graph.tables[table].results.total_row().is_some() => Miss::GetsNothing,
        Some(Action::Join(join)) if join.must_match => Miss::Fails,
        Some(Action::Join(_)) => Miss::IsHandled,
        Some(_) => Miss::GetsNothing,
        None => {
            let name = &graph.tables[table].name;
            let own = graph.definitions.iter().find(|it| it.role == "table" && it.name == *name);
            match own.map(|definition| &definition.ty) {
                Some(Type { kind: Kind::Record(_), nullable: false }) => Miss::Fails,
                _ => Miss::IsHandled,
            }
        }
    }
}
