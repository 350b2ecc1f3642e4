//! A decision: `[tables.*]`, `[values]` and `[functions.*]` in one namespace, and a `[result]`.

mod block;
mod function;
mod mentions;
mod names;
mod table;

use std::sync::Arc;

use rowmatch_ir::graph::{Definition, Graph};
use rowmatch_ir::{Expr, Field, Program};

use super::document::{Document, Section};
use super::{COMMON_KEYS, Declarations, Model, ModelTable, Sources, allowed};
use crate::check::Dialect;
use crate::diagnostic::{Diagnostic, Severity};
use block::Block;
use names::{Formula, Names};

/// The keys that define a decision, at the top of a model or in the step of a flow.
pub const KEYS: [&str; 5] = ["tables", "values", "functions", "result", "dialect"];

/// Whether a model is meant as a decision.
pub fn is_decision(root: &Section<'_>) -> bool {
    ["tables", "values", "result"].iter().any(|&key| root.table.contains_key(key))
}

/// Where a decision leaves its tables and definitions, which its expressions refer to by number.
pub struct Parts<'g> {
    pub graph: &'g mut Graph,
    /// One for each of the graph's tables.
    pub tables: &'g mut Vec<Arc<ModelTable>>,
}

/// The result of a decision, as expressions over the fields of its input.
pub struct Decided {
    pub program: Program,
    pub fields: Vec<Field>,
    pub values: Vec<Expr>,
}

pub fn read(root: &Section<'_>, document: &mut Document<'_>) -> Option<Model> {
    let declared = declarations(root, document)?;
    let (mut graph, mut tables) = (Graph::default(), Vec::new());
    let parts = Parts { graph: &mut graph, tables: &mut tables };
    let Decided { program, fields, values } = decide(root, "", &declared, parts, document)?;
    graph.program = program;
    graph.add_input("input", declared.input.clone(), declared.allowed.clone());
    graph.decide(fields, values);
    let dialect = root.choice("dialect", &Dialect::CHOICES, document).unwrap_or(Dialect::Feel);
    let model = Model::new(graph, tables, declared.timezone);
    Some(Model { sources: Some(Sources { declared, dialect, texts: Vec::new() }.into()), ..model })
}

/// What the model file of a decision declares, its input included.
pub fn declarations(root: &Section<'_>, document: &mut Document<'_>) -> Option<Declarations> {
    root.allow(&[&COMMON_KEYS[..], &["examples"], &KEYS].concat(), document);
    let declared = Declarations::read(root, document);
    root.require("input", "[input]\nage = \"int\"", document);
    let (input, allowed) =
        allowed::input(&root.section("input", document)?, declared.timezone, document);
    let declared = Declarations { input, allowed, ..declared };
    document.trace(|trace| trace.inputs.push(("input".to_owned(), declared.clone())));
    Some(declared)
}

/// Checks the decision that `section` defines. The names of its parts begin with `prefix`.
pub fn decide(
    section: &Section<'_>,
    prefix: &str,
    declared: &Declarations,
    parts: Parts<'_>,
    document: &mut Document<'_>,
) -> Option<Decided> {
    let errors = document.report.errors_outside_cells();
    let dialect = section.choice("dialect", &Dialect::CHOICES, document);
    let dialect = dialect.unwrap_or(Dialect::Feel);
    let names = Names::read(section, declared, &|_| false, dialect, document);
    let mut block = Block::new(declared, dialect, prefix, parts);
    block.define_all(&names, document);

    section.require("result", "[result]\npremium = \"base.Rate * 1.1\"", document);
    let result = section.section("result", document)?;
    if result.table.is_empty() {
        document.error(Diagnostic::new(result.span.clone(), "the result needs at least one field"));
    }
    let (mut fields, mut values, mut needed) = (Vec::new(), Vec::new(), Vec::new());
    for name in result.keys() {
        let Some(formula) = Formula::read(&result, name.value, document) else { continue };
        let mentions = names.in_formula(&formula, declared, dialect);
        if let Some(value) = block.result(&name, &formula, &mentions, document) {
            fields.push(Field::new(name.value, block.type_of_result(&formula, value)));
            values.push(value);
        }
        needed.extend(mentions);
    }
    (document.report.errors_outside_cells() == errors).then_some(())?;
    for entry in names.unneeded(needed) {
        let message =
            format!("the result does not need the {} `{}`", entry.role(), entry.name.value);
        document.note(Severity::Warning, Diagnostic::new(entry.name.span.clone(), message));
    }
    Some(Decided { program: block.finish(), fields, values })
}

impl Parts<'_> {
    fn reborrow(&mut self) -> Parts<'_> {
        Parts { graph: self.graph, tables: self.tables }
    }

    /// Adds a definition, and gives its number.
    fn define(&mut self, definition: Definition) -> u32 {
        self.graph.definitions.push(definition);
        self.graph.definitions.len() as u32 - 1
    }
}
