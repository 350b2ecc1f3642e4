//! Plans a whole graph: each table that events can reach, and the expressions of the steps.

use std::sync::Arc;

use rowmatch_ir::graph::{Action, Graph, Step};
use rowmatch_ir::plan::{GraphPlan, TablePlan, Unit};
use rowmatch_ir::{Fault, Table};

use super::{Indexing, Planner, actions, plan_rows};

/// Plans `graph` for events on the input at this position. It fails only if a table, or what is
/// computed from one, passes a limit.
pub fn plan(graph: &Arc<Graph>, input: usize, indexing: Indexing) -> Result<GraphPlan, Fault> {
    let is_reached = graph.reachable(input);
    let steps = || graph.steps.iter().filter(|step| is_reached[step.source]);
    let no_table = Table::default();
    let mut planner = Planner::new(&graph.program, &no_table, indexing);

    let (entry, mut limits) = (&graph.inputs[input], Vec::new());
    for allowed in entry.allowed.iter().filter(|_| graph.only_table().is_none()) {
        let mut on_slots = allowed.clone();
        on_slots.path[0] = graph.streams[entry.stream].slots[allowed.path[0]] as usize;
        limits.push((allowed.path[0], on_slots.test(&graph.slots, &mut planner.program)));
    }
    let formulas = steps().filter_map(|step| step.action.formulas()).flat_map(|it| it.all());
    let roots = formulas.chain(limits.iter().map(|&(_, test)| test)).collect();
    let mut units = vec![planner.finish(&graph.slots, roots)?];

    let mut tables = Vec::from_iter(graph.tables.iter().map(|_| None));
    for step in steps() {
        if let Some(at) = step.action.table() {
            tables[at] = Some(plan_table(graph, step, at, indexing, &mut units)?);
        }
    }
    Ok(GraphPlan::new(graph.clone(), input, units, limits, tables))
}

/// Plans the table at this position, which `step` looks events up in, and adds what it reads to `units`.
fn plan_table(
    graph: &Graph,
    step: &Step,
    at: usize,
    indexing: Indexing,
    units: &mut Vec<Unit>,
) -> Result<TablePlan, Fault> {
    let table = &graph.tables[at];
    let (mut conditions, search) = plan_rows(&table.ruleset, indexing)?;
    let cells = match &step.action {
        Action::Join(join) => Some(conditions.stored.nested.share(&join.cells)),
        _ => None,
    };
    let (unit, mut is_read) = (units.len(), conditions.is_read.clone());
    units.push(conditions);
    let rules = table.rules().filter(|rules| actions::has_work(rules));
    let actions = rules.map(|rules| actions::plan(rules, units)).transpose()?;
    let by_actions = actions.iter().flat_map(|actions| &units[actions.unit].is_read);
    is_read.iter_mut().zip(by_actions).for_each(|(is_read, too)| *is_read |= too);
    Ok(TablePlan { unit, search, actions, is_read, cells })
}
