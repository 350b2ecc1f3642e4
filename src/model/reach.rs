//! The parts of a model that its events can get to.

use rowmatch_ir::Node;
use rowmatch_ir::graph::Formulas;

use super::Model;

impl Model {
    /// For each stream, whether events get there from the chosen input, or else from any.
    pub(crate) fn reached_streams(&self) -> Vec<bool> {
        match self.input {
            Some(input) => self.graph.reachable(input),
            None => vec![true; self.graph.streams.len()],
        }
    }

    /// The positions of its tables, without those that only the events of other inputs get to.
    pub(crate) fn reached_tables(&self) -> Vec<usize> {
        let (streams, mut is_reached) = (self.reached_streams(), vec![true; self.tables.len()]);
        let unreached = self.graph.steps.iter().filter(|step| !streams[step.source]);
        for table in unreached.clone().filter_map(|step| step.action.table()) {
            is_reached[table] = false;
        }
        let formulas = unreached.filter_map(|step| step.action.formulas()).flat_map(Formulas::all);
        for expr in self.graph.program.in_order(formulas) {
            if let &Node::Lookup(table, _) = self.graph.program.node(expr) {
                is_reached[table as usize] = false;
            }
        }
        (0..is_reached.len()).filter(|&table| is_reached[table]).collect()
    }
}
