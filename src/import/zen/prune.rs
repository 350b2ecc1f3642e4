//! Leaves out of a decision what its result does not need.

use hashbrown::HashMap;

use super::code::{UNWRITABLE, mentions};
use super::ledger::{Halt, Outcome};
use crate::import::decision::{Block, Decision, Formula};
use crate::import::table::RuleTable;

/// Refuses it if something that is needed could not be written.
pub fn prune(decision: &mut Decision) -> Outcome<()> {
    let mut sources: HashMap<&str, Vec<&str>> = HashMap::new();
    for block in decision.functions.iter().map(|it| &it.block).chain([&decision.block]) {
        sources.extend(block.values.iter().map(|it| (&*it.name, vec![&*it.value])));
        sources.extend(block.tables.iter().map(|(name, table)| (&**name, formulas(table))));
    }
    sources
        .extend(decision.functions.iter().map(|it| (&*it.formula.name, vec![&*it.formula.value])));
    let (mut needed, mut next) = (
        HashMap::<String, usize>::new(),
        Vec::from_iter(decision.result.iter().map(|it| &*it.value)),
    );
    while let Some(source) = next.pop() {
        if source.contains(UNWRITABLE) {
            return Halt::refused(
                "a formula would be too long, or a name is empty or has a backtick",
            );
        }
        for name in mentions(source) {
            *needed.entry_ref(name).or_default() += 1;
            next.extend(sources.remove(name).into_iter().flatten());
        }
    }
    drop(sources);
    let keep = |block: &mut Block| {
        block.values.retain(|it| needed.contains_key(&it.name));
        block.tables.retain(|(name, _)| needed.contains_key(name));
    };
    decision.functions.retain(|it| needed.contains_key(&it.formula.name));
    decision.functions.iter_mut().for_each(|it| keep(&mut it.block));
    keep(&mut decision.block);
    decision.input.retain(|it| needed.contains_key(&it.name));
    // A value that only a result reads needs no name.
    for result in decision.result.iter_mut().filter(|it| needed.get(&it.value) == Some(&1)) {
        let values = &mut decision.block.values;
        if let Some(at) = values.iter().position(|it| it.name == result.value) {
            let Formula { ty, value, .. } = values.remove(at);
            (result.ty, result.value) = (ty.or(result.ty.take()), value);
        }
    }
    Ok(())
}

/// What a table's columns test, and those of its cells that are not constant actions.
fn formulas(table: &RuleTable) -> Vec<&str> {
    let holds_code = table
        .conditions
        .iter()
        .map(|_| true)
        .chain(table.actions.iter().map(|it| it.holds_expressions));
    let cells = table.rules.iter().flat_map(|rule| rule.cells.iter().zip(holds_code.clone()));
    let subjects = table.conditions.iter().filter_map(|it| it.subject.as_deref());
    subjects.chain(cells.filter(|it| it.1).map(|it| &**it.0)).collect()
}
