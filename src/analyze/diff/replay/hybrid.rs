//! Decisions that are put together from the names of two others.

use hashbrown::{HashMap, HashSet};
use rowmatch_ir::graph::{Definition, Formulas, Graph};
use rowmatch_ir::{Expr, Field, Node, Program, Value};

pub const OLD: usize = 0;
pub const NEW: usize = 1;

/// The role and the name of a definition.
pub type Name<'g> = (&'static str, &'g str);

/// An old and a new decision, whose definitions are paired by name.
pub struct Hybrids<'g> {
    graphs: [&'g Graph; 2],
    /// The expression of each name that a result needs, outside functions.
    named: [HashMap<Name<'g>, Expr>; 2],
}

/// The role and the name of `expr`, and its definition, if it is a named expression.
fn definition(graph: &Graph, expr: Expr) -> Option<(Name<'_>, &Definition)> {
    let &Node::Named(at, _) = graph.program.node(expr) else { return None };
    let definition = &graph.definitions[at as usize];
    Some(((definition.role, &definition.name), definition))
}

/// Each name of a decision that a result needs, outside functions. It comes after those that it reads.
pub fn names(graph: &Graph) -> Vec<(Name<'_>, Expr)> {
    let roots = graph.steps.iter().filter_map(|it| it.action.formulas()).flat_map(Formulas::all);
    let named = |expr| definition(graph, expr).filter(|it| !it.1.is_local).map(|it| (it.0, expr));
    graph.program.in_order(roots).into_iter().filter_map(named).collect()
}

/// A decision whose one result is `expr` of the decision `graph`, or null where that fails.
pub fn probe(graph: &Graph, expr: Expr) -> Graph {
    let (mut program, ty) = (graph.program.clone(), graph.program.ty(expr).with_nullable(true));
    let null = program.constant(Value::Null, ty.kind.clone());
    let value = program.add(Node::Recover([expr, null]), ty.clone());
    let (tables, definitions) = (graph.tables.clone(), graph.definitions.clone());
    let mut probe = Graph { program, tables, definitions, ..Graph::default() };
    probe.add_input("input", graph.inputs[0].fields.clone(), Vec::new());
    probe.decide(vec![Field::new("", ty)], vec![value]);
    probe
}

impl<'g> Hybrids<'g> {
    pub fn new(graphs: [&'g Graph; 2]) -> Hybrids<'g> {
        Hybrids { graphs, named: graphs.map(|graph| names(graph).into_iter().collect()) }
    }

    /// Whether a formula of either model can read this name of the other.
    pub fn is_exchangeable(&self, name: Name<'_>) -> bool {
        let ty =
            |side: usize| self.named[side].get(&name).map(|&it| self.graphs[side].program.ty(it));
        ty(OLD).is_some() && ty(OLD) == ty(NEW)
    }

    /// `name`, and the names that cannot be exchanged without it: those in the functions that it
    /// calls, and those that it reads which the other model lacks or gives another type.
    pub fn bound_to(&self, name: Name<'g>) -> HashSet<Name<'g>> {
        let mut names = HashSet::new();
        for (graph, named) in self.graphs.iter().zip(&self.named) {
            graph.program.walk(named.get(&name).copied(), |expr| match definition(graph, expr) {
                Some((other, it))
                    if other == name || it.is_local || !self.is_exchangeable(other) =>
                {
                    names.insert(other);
                    true
                }
                other => other.is_none(),
            });
        }
        names
    }

    /// Whether `name` needs another of these `names` in either model, or the input has changed.
    pub fn reads_any(&self, name: Name<'g>, names: &HashSet<Name<'g>>) -> bool {
        let mut is_found = self.graphs[OLD].inputs[0].fields != self.graphs[NEW].inputs[0].fields;
        for (graph, named) in self.graphs.iter().zip(&self.named) {
            graph.program.walk(named.get(&name).copied(), |expr| {
                is_found |=
                    definition(graph, expr).is_some_and(|it| it.0 != name && names.contains(&it.0));
                !is_found
            });
        }
        is_found
    }

    /// The new decision, but with these names as they were. It has the tables of both, the old
    /// first, and if their inputs differ, the fields of both in the same way.
    pub fn with_old(&self, old_names: &HashSet<Name<'g>>) -> Graph {
        let [old, new] = self.graphs;
        let mut input = old.inputs[0].fields.clone();
        let first_new_field = if input == new.inputs[0].fields { 0 } else { input.len() };
        input.splice(first_new_field.., new.inputs[0].fields.iter().cloned());
        let (program, copies) = Default::default();
        let mut copier = Copier { hybrids: self, old_names, first_new_field, program, copies };

        let (mut fields, mut values) = (Vec::new(), Vec::new());
        let is_added = |it: &&Field| !self.named[OLD].contains_key(&("result", &*it.name));
        let added = new.outputs[0].fields.iter().filter(is_added);
        for Field { name, .. } in old.outputs[0].fields.iter().chain(added) {
            let side = copier.side(("result", name));
            if let Some(&expr) = self.named[side].get(&("result", &**name)) {
                let value = copier.copy(side, expr);
                fields.push(Field::new(name, copier.program.ty(value).clone()));
                values.push(value);
            }
        }
        let mut graph = Graph {
            program: copier.program,
            tables: [&old.tables[..], &new.tables].concat(),
            definitions: [&old.definitions[..], &new.definitions].concat(),
            ..Graph::default()
        };
        graph.add_input("input", input, Vec::new());
        graph.decide(fields, values);
        graph
    }
}

struct Copier<'c, 'g> {
    hybrids: &'c Hybrids<'g>,
    old_names: &'c HashSet<Name<'g>>,
    first_new_field: usize,
    program: Program,
    copies: HashMap<(usize, Expr), Expr>,
}

impl Copier<'_, '_> {
    fn side(&self, name: Name<'_>) -> usize {
        if self.old_names.contains(&name) { OLD } else { NEW }
    }

    fn copy(&mut self, mut side: usize, mut expr: Expr) -> Expr {
        let Hybrids { graphs, named } = self.hybrids;
        if let Some((name, definition)) = definition(graphs[side], expr)
            && !definition.is_local
            && self.hybrids.is_exchangeable(name)
        {
            side = self.side(name);
            expr = named[side][&name];
        }
        if let Some(&copy) = self.copies.get(&(side, expr)) {
            return copy;
        }
        let (program, old) = (&graphs[side].program, graphs[OLD]);
        let mut node = program.node(expr).clone();
        for operand in node.operands_mut() {
            // Names can be chained without end.
            *operand = stacker::maybe_grow(64 << 10, 1 << 20, || self.copy(side, *operand));
        }
        match &mut node {
            _ if side == OLD => {}
            Node::Input(field) => *field += self.first_new_field as u32,
            Node::Lookup(table, _) => *table += old.tables.len() as u32,
            Node::Named(definition, _) => *definition += old.definitions.len() as u32,
            _ => {}
        }
        let copy = self.program.add(node, program.ty(expr).clone());
        self.copies.insert((side, expr), copy);
        copy
    }
}
