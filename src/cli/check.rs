//! `rowmatch check`.

use std::path::PathBuf;

use rowmatch_ir::graph::{Graph, Lookup, ModelKind, TableKind};

use super::options::Clock;
use super::{Stop, counted, load, print, show, tell};
use crate::diagnostic::Severity;
use crate::model::Model;

/// Typecheck a model and its table, and report every error at once
#[derive(clap::Args)]
#[command(after_help = "Example:\n  rowmatch check examples/offers/model.toml")]
pub struct Arguments {
    /// The model file
    model: PathBuf,
    /// Print only the SHA-256 of the model and its tables
    #[arg(long)]
    hash: bool,
    #[command(flatten)]
    clock: Clock,
}

pub fn run(arguments: Arguments) -> Result<(), Stop> {
    let model = load(&arguments.model, &arguments.clock)?;
    model.examples()?;
    let findings = model.review();
    show(&findings);
    let name = arguments.model.display();
    if findings.count(Severity::Error) > 0 {
        tell(&format!("\n{name} loads, but has rows that make events fail"));
        return Err(Stop::Failed);
    }
    if arguments.hash {
        return print(format!("{}\n", model.hash()));
    }
    let summary = match model.kind() {
        ModelKind::Table => of_table(&model.graph().tables[0]),
        ModelKind::Decision => of_decision(model.graph()),
        _ => of_flow(&model),
    };
    print(format!("{name} is valid: {summary}\n"))
}

fn of_table(Lookup { kind, ruleset, .. }: &Lookup) -> String {
    let table = &ruleset.table;
    match kind {
        TableKind::Match => {
            format!("{} of {}", counted(table.rows, "row"), counted(table.fields.len(), "column"))
        }
        TableKind::Rules(rules) => format!(
            "{} with {} and {}",
            counted(rules.rules().len(), "rule"),
            counted(rules.conditions().len(), "condition"),
            counted(rules.actions().len(), "action")
        ),
        TableKind::Filter(ports) => format!("a filter with {}", counted(ports.len(), "port")),
    }
}

fn of_decision(graph: &Graph) -> String {
    let count = |role| counted(graph.definitions.iter().filter(|it| it.role == role).count(), role);
    let named = graph.definitions.iter().filter(|it| it.role != "result");
    let named =
        String::from_iter(named.map(|it| format!("\n  {} {}: {}", it.role, it.name, it.ty)));
    let fields = graph.results.table.fields.iter();
    let fields = String::from_iter(fields.map(|it| format!("\n  result {}: {}", it.name, it.ty)));
    format!("a decision with {} and {}{named}{fields}", count("table"), count("value"))
}

fn of_flow(model: &Model) -> String {
    let (inputs, outputs) = (model.inputs(), model.outputs());
    let schemas: String = outputs.iter().map(|output| format!("\n  {output}")).collect();
    format!(
        "a flow from {} to {}{schemas}",
        counted(inputs.len(), "input"),
        counted(outputs.len(), "output")
    )
}
