//! The faults of a whole model: those of each table, given what the model does with its misses.

use bumpalo::Bump;
use rowmatch_ir::graph::{Action, Graph};
use rowmatch_ir::{Kind, Type};

use super::arrival::Arrivals;
use super::budget::Meter;
use super::checks::{self, Miss, Setting};
use super::finding::{Analysis, Closing, Finding, FindingKind, Part};
use super::report::listed;
use super::space::Space;
use super::view::TableView;
use crate::model::{Bundle, Model, ModelError};

impl Model {
    /// Looks for constant, duplicate, conflicting and unreachable rows, overlaps and gaps, in each
    /// of its tables and filters, among the values that can arrive there.
    ///
    /// [`Bundle::analyze`] also takes tables with invalid cells.
    pub fn analyze(&self) -> Analysis {
        self.analyze_until(&|| false)
    }

    /// [`analyze`](Model::analyze), which asks `should_stop` every few milliseconds. If that says
    /// so, the analysis ends early, with a finding of the kind `Unknown`.
    pub fn analyze_until(&self, should_stop: &dyn Fn() -> bool) -> Analysis {
        self.analyze_for(&[], should_stop)
    }

    /// [`analyze_until`](Model::analyze_until) for these kinds of finding only, unless none is named.
    pub fn analyze_for(&self, kinds: &[FindingKind], should_stop: &dyn Fn() -> bool) -> Analysis {
        let (meter, arena) = (&Meter::new(should_stop), &Bump::new());
        let views = Vec::from_iter(self.tables().iter().map(|table| [TableView::new(table)]));
        let spaces = Vec::from_iter(views.iter().map(|view| Space::new(view, meter, arena)));
        // A model with an invalid cell cannot be run.
        let is_valid = self.tables().iter().all(|table| table.invalid_cells.is_empty());
        let arrivals = (is_valid && self.only_table().is_none())
            .then(|| Arrivals::new(self, &spaces, meter, arena));

        // A large table earns its own steps, and would leave the small ones no allowance.
        let mut positions = self.reached_tables();
        positions.sort_by_key(|&at| self.tables()[at].ruleset().table.rows);
        let mut by_table = vec![Vec::new(); self.tables().len()];
        for &at in positions.iter().take_while(|_| !meter.is_stopped()) {
            meter.begin_table();
            let entrance = arrivals.as_ref().map(|arrivals| arrivals.entrance(at));
            let setting = Setting { miss: miss(self.graph(), at), entrance, kinds };
            let part = Part::of_table(self.graph(), at);
            let part = part.map(|it| Part { is_local: it.is_local && !is_valid, ..it });
            let findings = checks::faults(&spaces[at], setting).into_iter();
            by_table[at].extend(findings.map(|it| Finding { part: part.clone(), ..it }));
        }
        let mut findings = by_table.concat();
        let all = findings.len();
        findings.retain(|finding| kinds.is_empty() || kinds.contains(&finding.kind));
        let closing = self.closing(kinds, !positions.is_empty(), all - findings.len());
        let mut analysis = Analysis::new(findings, closing, meter);
        analysis.kinds = kinds.to_vec();
        analysis
    }

    /// `open` is the number of open questions that were not asked for.
    fn closing(&self, kinds: &[FindingKind], has_tables: bool, open: usize) -> Closing {
        let proof = match (self.only_table(), has_tables) {
            _ if !kinds.is_empty() => format!("nothing was found of the kind {}", listed(kinds)),
            (Some(only), _) => format!("there is no gap, and no {} is {SOUND}", only.noun()),
            (None, false) => "there is no table or filter".into(),
            (None, true) => format!("no gap fails an event, and no row is {SOUND}"),
        };
        let note = match open {
            0 => self.only_table().is_none().then_some(FORMULAS),
            _ => Some("There may be more: the kind `unknown` lists what could not be decided."),
        };
        Closing { verdict: "No faults", proof, note: note.map(str::to_owned) }
    }
}

const SOUND: &str = "constant, repeated or hidden";
const FORMULAS: &str = "Whether a formula outside the tables can fail is not analysed.";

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
        self.analyze_for(&[], should_stop)
    }

    /// The same for [`Model::analyze_for`].
    pub fn analyze_for(
        &mut self,
        kinds: &[FindingKind],
        should_stop: &dyn Fn() -> bool,
    ) -> Result<Analysis, ModelError> {
        Ok(self.load_with_invalid_cells()?.analyze_for(kinds, should_stop))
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
