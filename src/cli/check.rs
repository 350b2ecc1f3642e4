//! `rowmatch check`.

use std::path::PathBuf;

use super::options::Clock;
use super::{Stop, counted, load_any, print, show, tell};
use crate::diagnostic::Severity;
use crate::model::Loaded;
use crate::{Flow, Model};

/// Typecheck a model and its table, and report every error at once
#[derive(clap::Args)]
#[command(after_help = "Example:\n  rowmatch check examples/offers/model.toml")]
pub struct Arguments {
    /// The model file
    model: PathBuf,
    #[command(flatten)]
    clock: Clock,
}

pub fn run(arguments: Arguments) -> Result<(), Stop> {
    let (summary, findings) = match load_any(&arguments.model, &arguments.clock)? {
        Loaded::Rules(model) => {
            model.examples()?;
            (of_rules(&model), model.review())
        }
        Loaded::Flow(flow) => (of_flow(&flow), flow.review()),
    };
    show(&findings);
    let name = arguments.model.display();
    if findings.count(Severity::Error) > 0 {
        tell(&format!("\n{name} loads, but has rows that make events fail"));
        return Err(Stop::Failed);
    }
    print(format!("{name} is valid: {summary}\n"))
}

fn of_rules(model: &Model) -> String {
    if let Some(rules) = model.rule_table() {
        return format!(
            "{} with {} and {}",
            counted(rules.rules().len(), "rule"),
            counted(rules.conditions().len(), "condition"),
            counted(rules.actions().len(), "action")
        );
    }
    let table = &model.ruleset().table;
    match model.ports() {
        [] => {
            format!("{} of {}", counted(table.rows, "row"), counted(table.fields.len(), "column"))
        }
        ports => format!("a filter with {}", counted(ports.len(), "port")),
    }
}

fn of_flow(flow: &Flow) -> String {
    let (inputs, outputs) = (flow.inputs(), flow.outputs());
    let schemas: String = outputs.iter().map(|output| format!("\n  {output}")).collect();
    format!(
        "a flow from {} to {}{schemas}",
        counted(inputs.len(), "input"),
        counted(outputs.len(), "output")
    )
}
