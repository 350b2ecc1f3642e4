//! Plans a whole graph: each table that events can reach, and the expressions of the steps.

use std::collections::BTreeMap;
use std::sync::Arc;

use hashbrown::HashMap;
use rowmatch_ir::graph::{Action, Graph, Join, Lookup, Slot, Step};
use rowmatch_ir::plan::{GraphPlan, TablePlan, Unit};
use rowmatch_ir::{Fault, Node, Table};

use super::{Indexing, Joined, Planner, actions, extent, plan_rows, schedule};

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
    let roots = Vec::from_iter(formulas.chain(limits.iter().map(|&(_, test)| test)));

    // Each table that is used, and whether its results become records.
    let of_step =
        |step: &Step| Some((step.action.table()?, matches!(step.action, Action::Join(_))));
    let mut used = BTreeMap::from_iter(steps().filter_map(of_step));
    planner.program.walk(roots.iter().copied(), |expr| {
        if let Node::Lookup(table, _) = planner.program.node(expr) {
            used.insert(*table as usize, true);
        }
        true
    });
    let joins = &graph.joins();
    let sources =
        HashMap::<_, _>::from_iter(steps().filter_map(|it| Some((it.action.table()?, it.source))));
    let extents = extent::infer(graph, joins, &planner.program, &roots);
    let mut units = vec![planner.finish(&graph.slots, roots)?];
    units[GraphPlan::STEPS].stored.extents = extents;
    let mut tables = Vec::from_iter(graph.tables.iter().map(|_| None));
    for (at, gives_records) in used {
        tables[at] = Some(plan_table(
            &graph.tables[at],
            gives_records,
            graph.only_table().is_some(),
            sources.get(&at).map(|&stream| joined(graph, stream, joins)).unwrap_or_default(),
            indexing,
            &mut units,
        )?);
    }

    let mut plan = GraphPlan::new(graph.clone(), input, units, limits, tables);
    for step in &graph.steps {
        let roots = step.action.formulas().map_or(&[][..], |formulas| &formulas.values);
        plan.first.push(schedule::place(&graph.program, roots, &mut plan.schedule));
    }
    Ok(plan)
}

/// The results of earlier tables among the fields of a `stream`.
fn joined<'g>(graph: &'g Graph, stream: usize, joins: &HashMap<Slot, &Join>) -> Vec<Joined<'g>> {
    let joined = (0..).zip(graph.streams[stream].slots.iter()).filter_map(|(field, slot)| {
        let join = joins.get(slot)?;
        Some(Joined { field, row: join.row, results: &graph.tables[join.table].results })
    });
    joined.collect()
}

/// Plans a table, and adds what it reads to `units`.
fn plan_table(
    table: &Lookup,
    gives_records: bool,
    is_alone: bool,
    joined: Vec<Joined<'_>>,
    indexing: Indexing,
    units: &mut Vec<Unit>,
) -> Result<TablePlan, Fault> {
    let (mut conditions, search) =
        plan_rows(&table.ruleset, table.rules().map(|it| &**it), joined, is_alone, indexing)?;
    let cells = gives_records.then(|| conditions.stored.nested.share(table.cells()));
    let (unit, mut is_read) = (units.len(), conditions.is_read.clone());
    units.push(conditions);
    let rules = table.rules().filter(|rules| actions::has_work(rules, &search));
    let actions = rules.map(|rules| actions::plan(rules, units)).transpose()?;
    let by_actions = actions.iter().flat_map(|actions| &units[actions.unit].is_read);
    is_read.iter_mut().zip(by_actions).for_each(|(is_read, too)| *is_read |= too);
    Ok(TablePlan { unit, search, actions, is_read, cells })
}
