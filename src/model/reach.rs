//! The parts of a model that its events can get to.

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
        for step in &self.graph.steps {
            step.action.table().inspect(|&table| is_reached[table] = streams[step.source]);
        }
        (0..is_reached.len()).filter(|&table| is_reached[table]).collect()
    }
}
