//! Shows what each stage of the compiler makes of a model.

mod diagram;

use std::fmt::Write;

use rowmatch_ir::graph::{Action, Definition, Graph, Lookup, Step};
use rowmatch_ir::rules::RuleTable;
use rowmatch_ir::{Kind, Names, Ruleset};
use rowmatch_jit::{Listing, Native};

use crate::matcher::CompileError;
use crate::model::Model;
use crate::plan::{self, Indexing};

/// A stage of the compiler.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Show {
    /// The chosen indexes, their size, and what is left to test row by row.
    #[default]
    Plan,
    /// The typechecked expressions.
    Ir,
    /// Cranelift's IR.
    Clif,
    /// The machine instructions.
    Asm,
}

impl Model {
    /// The model at one stage of the compiler, as text.
    #[doc(hidden)]
    pub fn inspect(&self, show: Show) -> Result<String, CompileError> {
        let graph = self.graph();
        if let Show::Clif | Show::Asm = show {
            let (input, mut listing) = (self.compiled_input()?, Listing::default());
            Native::new(plan::plan(graph, input, Indexing::Fastest)?, Some(&mut listing))?;
            return Ok(if show == Show::Clif { listing.clif } else { listing.assembly });
        }
        if let Some(table) = graph.only_table() {
            return of_table(table, show);
        }
        let mut text = String::new();
        for input in &graph.inputs {
            _ = writeln!(text, "input {}", schema(graph, input.stream));
        }
        for step in graph.numbered_steps() {
            let source = &graph.streams[step.source].name;
            _ = writeln!(text, "\n{} {}, from {source}", step.role, step.name);
            of_step(graph, step, show)?.lines().for_each(|line| _ = writeln!(text, "  {line}"));
        }
        for (number, definition) in (0..).zip(&graph.definitions) {
            _ = writeln!(text, "\n{} {}: {}", definition.role, definition.name, definition.ty);
            of_definition(graph, number, show)?
                .lines()
                .for_each(|line| _ = writeln!(text, "  {line}"));
        }
        Ok(text)
    }
}

/// The table of a decision's definition, or its formula.
fn of_definition(graph: &Graph, number: usize, show: Show) -> Result<String, CompileError> {
    let Definition { name, formula, .. } = &graph.definitions[number];
    match (formula, graph.tables.iter().find(|table| table.name == *name)) {
        (None, Some(table)) => of_table(table, show),
        _ => Ok(formula.clone().unwrap_or_default()),
    }
}

/// The condition of a table, or its plan.
pub fn explain(ruleset: &Ruleset, show: Show) -> Result<String, CompileError> {
    of_rows(ruleset, None, show)
}

fn of_table(table: &Lookup, show: Show) -> Result<String, CompileError> {
    of_rows(&table.ruleset, table.rules().map(|rules| &**rules), show)
}

fn of_rows(
    ruleset: &Ruleset,
    rules: Option<&RuleTable>,
    show: Show,
) -> Result<String, CompileError> {
    if show == Show::Ir {
        return Ok(ruleset.program.show(ruleset.condition, ruleset.names()) + "\n");
    }
    let (unit, plan) = plan::plan_rows(ruleset, rules, Vec::new(), false, Indexing::Fastest)?;
    Ok(plan::explain(&unit, &plan, ruleset, rules))
}

/// The schema that a step gives, if that is a new one, and then its table or its formulas.
fn of_step(graph: &Graph, step: &Step, show: Show) -> Result<String, CompileError> {
    let mut text = match &step.action {
        Action::Join(join) => format!("gives {}\n", schema(graph, join.matched)),
        Action::Assign { next, .. } => format!("gives {}\n", schema(graph, *next)),
        Action::Emit { output, .. } => format!("gives {}\n", graph.outputs[*output]),
        Action::Answer(_) | Action::Route { .. } => String::new(),
    };
    if let Some(table) = step.action.table() {
        text += &of_table(&graph.tables[table], show)?;
    }
    if let (Action::Assign { formulas, slots, .. }, Show::Ir) = (&step.action, show) {
        for (&slot, &value) in slots.iter().zip(&formulas.values) {
            let value = graph.program.show(value, Names { input: &graph.slots, columns: &[] });
            _ = writeln!(text, "{} = {value}", graph.slots[slot as usize].name);
        }
    }
    Ok(text)
}

fn schema(graph: &Graph, stream: usize) -> String {
    let fields = Kind::Record(graph.fields(stream).cloned().collect());
    format!("{}: {fields}", graph.streams[stream].name)
}
