//! The changes to the tables, values, functions and results of decisions.

use std::collections::{BTreeMap, BTreeSet};

use rowmatch_ir::graph::{Definition, Formulas};
use rowmatch_ir::{Expr, Kind, Node, Type};

use super::{GraphDiffer, names, paired};
use crate::analyze::diff::meaning::Meaning;
use crate::analyze::diff::{OTHER_ORDER, constants};
use crate::analyze::finding::Part;
use crate::analyze::report::listed;

/// A definition that a result needs.
struct Needed<'g> {
    definition: &'g Definition,
    /// What it stands for, in each call if it is in a function.
    meanings: Vec<Meaning>,
    /// Its position among the tables, if it is one.
    table: Option<usize>,
}

impl Needed<'_> {
    fn differs(&self, other: &Needed<'_>, number: fn(&Meaning) -> u32) -> bool {
        let numbers = |it: &Needed<'_>| BTreeSet::from_iter(it.meanings.iter().map(number));
        numbers(self) != numbers(other)
    }
}

impl<'d> GraphDiffer<'d> {
    pub(super) fn result_types(&mut self) {
        let fields = self.graphs.map(|graph| &graph.outputs[0].fields);
        if fields[0].iter().map(|it| &it.name).ne(fields[1].iter().map(|it| &it.name)) {
            self.remarks.insert(OTHER_ORDER);
        }
        for (name, types) in
            paired(fields.map(|all| all.iter().map(|it| (&it.name, &it.ty)).collect()))
        {
            if let [Some(old), Some(new)] = types
                && old != new
            {
                self.report(
                    &Part::new("result", name),
                    format!("its type goes from {old} to {new}"),
                );
            }
        }
    }

    pub(super) fn definitions(&mut self) {
        let pairs = paired([0, 1].map(|side| self.needed(side)));
        let has_other_formulas = pairs.iter().any(|((role, _), sides)| match sides {
            [Some(old), Some(new)] => old.differs(new, |it| it.whole),
            _ => *role == "result",
        });
        for ((role, name), sides) in pairs {
            // To name a part of a formula, or to rename it, changes nothing by itself.
            if !has_other_formulas && role != "table" {
                continue;
            }
            let part = &Part::new(role, name);
            let Some([old, new]) = self.both(part, sides) else { continue };
            let is_edited = old.differs(&new, |it| it.whole) && old.differs(&new, |it| it.own);
            match (old.table.zip(new.table), [old.definition, new.definition].map(|it| &it.formula))
            {
                (Some(tables), _) => {
                    self.lookup(part, tables.into(), [&old, &new].map(|it| &it.definition.ty))
                }
                _ if !is_edited => {}
                (_, [Some(old), Some(new)]) if old != new => {
                    let also = self.changed_constants(new).map(|how| format!(", and {how}"));
                    let also = also.unwrap_or_default();
                    self.report(part, format!("its formula goes from `{old}` to `{new}`{also}"));
                }
                // Its arguments may be what has changed, and its callers are reported.
                (_, [_, formula]) if new.definition.is_local => {
                    let how = formula.as_deref().and_then(|it| self.changed_constants(it));
                    how.into_iter().for_each(|how| {
                        self.report(part, format!("its formula reads the same, but {how}"))
                    });
                }
                (_, [_, formula]) => {
                    let why = formula.as_deref().and_then(|it| self.changed_constants(it));
                    let why =
                        why.unwrap_or("a constant, a function or a type in it has changed".into());
                    self.report(part, format!("its formula reads the same, but {why}"));
                }
            }
        }
    }

    /// How the constants that a decision's `formula` names have changed, if any has.
    fn changed_constants(&self, formula: &str) -> Option<String> {
        let changes = constants::changed(self.models, formula).into_iter().map(|(_, how)| how);
        Some(listed(&Vec::from_iter(changes))).filter(|it| !it.is_empty())
    }

    /// Compares the tables at these positions, which give values of these `types`.
    fn lookup(&mut self, part: &Part, tables: [usize; 2], types: [&Type; 2]) {
        let [old, new] = types.map(|ty| match ty.kind {
            Kind::List(_) => "a list",
            _ if ty.nullable => "a record, or null after a miss",
            _ => "a record",
        });
        if old != new {
            self.report(part, format!("it gave {old}, and now gives {new}"));
        }
        let [old, new] = [0, 1].map(|side| {
            let input = &self.models[side].tables()[tables[side]].ruleset().input;
            BTreeSet::from_iter(input.iter().map(|field| &*field.name))
        });
        for (own, other, when) in [(&new, &old, "now"), (&old, &new, "no longer")] {
            if !own.is_subset(other) {
                self.report(
                    part,
                    format!("it {when} reads {}", names(own.difference(other).copied())),
                );
            }
        }
        self.table(tables);
    }

    /// The definitions that the steps of one model need, by role and name.
    fn needed(&mut self, side: usize) -> Vec<((&'static str, &'d str), Needed<'d>)> {
        let (graph, is_reached) = (self.graphs[side], self.models[side].reached_streams());
        let steps = graph.steps.iter().filter(|step| is_reached[step.source]);
        let roots = steps.filter_map(|step| step.action.formulas()).flat_map(Formulas::all);
        let named = |expr: Expr| match *graph.program.node(expr) {
            Node::Named(at, value) => Some((at as usize, value)),
            _ => None,
        };
        let mut needed = BTreeMap::new();
        for (at, value) in graph.program.in_order(roots).into_iter().filter_map(named) {
            let entry = needed.entry(at).or_insert_with(|| Needed {
                definition: &graph.definitions[at],
                meanings: Vec::new(),
                table: match *graph.program.node(value) {
                    Node::Lookup(table, _) => Some(table as usize),
                    _ => None,
                },
            });
            entry.meanings.push(self.meanings.of(side, value));
        }
        needed.into_values().map(|it| ((it.definition.role, &*it.definition.name), it)).collect()
    }
}
