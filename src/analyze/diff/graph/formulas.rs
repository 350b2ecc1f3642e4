//! The changes to what a map, a union or an output makes of an event.

use std::collections::BTreeSet;

use hashbrown::{HashMap, HashSet};
use rowmatch_ir::graph::{Action, Formulas, Graph, Step};
use rowmatch_ir::{Expr, Field, Names, Node, Program};

use super::{GraphDiffer, paired};
use crate::analyze::diff::OTHER_ORDER;
use crate::analyze::diff::meaning::Meaning;
use crate::analyze::finding::Part;
use crate::formats::text::quoted;

/// A field that a step gives.
#[derive(Clone, Copy)]
struct Given<'g> {
    field: &'g Field,
    /// It has none if it is passed on as it came.
    formula: Option<Expr>,
}

/// The fields that `step` gives, by name.
fn given<'g>(graph: &'g Graph, step: &'g Step) -> Vec<(&'g str, Given<'g>)> {
    let entry = |field: &'g Field, formula: Option<&Expr>| {
        let is_computed = |&expr: &Expr| match *graph.program.node(expr) {
            Node::Input(slot) => graph.slots[slot as usize].name != field.name,
            _ => true,
        };
        (&*field.name, Given { field, formula: formula.copied().filter(is_computed) })
    };
    match &step.action {
        Action::Assign { formulas, slots, next } => {
            let filled: HashMap<_, _> = slots.iter().zip(&formulas.values).collect();
            let slots = graph.streams[*next].slots.iter();
            slots
                .map(|slot| entry(&graph.slots[*slot as usize], filled.get(slot).copied()))
                .collect()
        }
        Action::Emit { output, formulas } => {
            let fields = graph.outputs[*output].fields.iter().zip(&formulas.values);
            fields.map(|(field, formula)| entry(field, Some(formula))).collect()
        }
        Action::Answer(_) | Action::Route { .. } | Action::Join(_) => Vec::new(),
    }
}

/// The values under `let`, and the checks of a decision's input, that can fail an event although no field needs them.
fn further_risks(program: &Program, Formulas { shared, values }: &Formulas) -> Vec<Expr> {
    let mut always_needed = HashSet::new();
    program.walk(values.iter().copied(), |expr| {
        always_needed.insert(expr);
        matches!(program.node(expr), Node::Apply(..) | Node::Let(_) | Node::Named(..))
    });
    shared
        .iter()
        .copied()
        .filter(|it| program.can_fail(*it) && !always_needed.contains(it))
        .collect()
}

impl<'d> GraphDiffer<'d> {
    pub(super) fn formulas(&mut self, part: &Part, sides: &[Vec<&'d Step>; 2]) {
        let by_source = |side: usize| {
            sides[side].iter().map(|&step| (self.stream(side, step.source), step)).collect()
        };
        let pairs = match sides.each_ref().map(Vec::as_slice) {
            [&[old], &[new]] => vec![[old, new]],
            _ => {
                let pairs = paired([0, 1].map(by_source)).into_iter();
                pairs.filter_map(|(_, [old, new])| Some([old?, new?])).collect()
            }
        };
        // The sources of a union mostly change alike.
        let mut reported = HashSet::new();
        for steps in pairs {
            for message in self.changes_of_fields(steps) {
                if reported.insert(message.clone()) {
                    self.report(part, message);
                }
            }
        }
    }

    fn changes_of_fields(&mut self, steps: [&'d Step; 2]) -> Vec<String> {
        let fields = [0, 1].map(|side| given(self.graphs[side], steps[side]));
        let is_output = matches!(steps[0].action, Action::Emit { .. });
        if is_output && fields[0].iter().map(|it| it.0).ne(fields[1].iter().map(|it| it.0)) {
            self.remarks.insert(OTHER_ORDER);
        }
        let sources = [0, 1].map(|side| {
            let fields = self.graphs[side].fields(steps[side].source);
            HashMap::<_, _>::from_iter(fields.map(|field| (&*field.name, &field.ty)))
        });
        let mut changes = Vec::new();
        for (name, sides) in paired(fields) {
            // What only passes through is reported where it begins, and where a caller sees it.
            let [old, new] = sources.each_ref().map(|fields| fields.get(name));
            let is_inherited = sides.iter().flatten().all(|it| it.formula.is_none())
                && match sides {
                    [Some(_), Some(_)] => old != new,
                    _ => old.is_some() != new.is_some() && !is_output,
                };
            if !is_inherited {
                changes.extend(self.change_of_field(name, sides));
            }
        }
        let [old, new] = [0, 1].map(|side| {
            let graph = self.graphs[side];
            let risks = steps[side].action.formulas().map(|it| further_risks(&graph.program, it));
            let risks = risks.into_iter().flatten();
            BTreeSet::from_iter(risks.map(|expr| self.meanings.of(side, expr).whole))
        });
        if changes.is_empty() && old != new {
            changes.push("a check, or a value under `let`, can now fail other events".into());
        }
        changes
    }

    fn change_of_field(&mut self, name: &'d str, sides: [Option<Given<'d>>; 2]) -> Option<String> {
        let shown = quoted(name);
        let [old, new] = match sides {
            [Some(old), Some(new)] => [old, new],
            [None, _] => return Some(format!("the field {shown} is added")),
            [_, None] => return Some(format!("the field {shown} is dropped")),
        };
        if self.meaning(1, name, new.formula).is_edit_of(self.meaning(0, name, old.formula)) {
            let [old, new] = self.wordings(name, [old.formula, new.formula]);
            return Some(format!("the formula of {shown} goes from {old} to {new}"));
        }
        let [old, new] = [&old.field.ty, &new.field.ty];
        (old != new).then(|| format!("the type of {shown} goes from {old} to {new}"))
    }

    fn meaning(&mut self, side: usize, name: &'d str, formula: Option<Expr>) -> Meaning {
        match formula {
            Some(expr) => self.meanings.of(side, expr),
            None => self.meanings.of_field(name),
        }
    }

    /// The formulas of the field `name` as they are written. If that is the same, a constant has
    /// changed, and they are shown with its values.
    fn wordings(&self, name: &str, formulas: [Option<Expr>; 2]) -> [String; 2] {
        let word = |write: fn(&Program, Expr, Names<'_>) -> String| {
            [0, 1].map(|side| {
                let Graph { program, slots, .. } = self.graphs[side];
                let names = Names { input: slots, columns: &[] };
                formulas[side].map_or(name.to_owned(), |expr| write(program, expr, names))
            })
        };
        let written = word(Program::quote);
        let texts = if written[0] == written[1] { word(Program::show) } else { written };
        texts.map(|text| format!("`{text}`"))
    }
}
