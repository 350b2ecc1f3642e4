//! `rowmatch plan`.

use std::path::PathBuf;

use clap::ValueEnum;
use clap::builder::PossibleValue;

use super::options::Clock;
use super::{Stop, load_any, print};
use crate::model::Loaded;
use crate::{Show, explain};

/// Show the indexes that a model gets, and what is left to scan
#[derive(clap::Args)]
#[command(after_help = "Example:\n  rowmatch plan examples/offers/model.toml --show asm")]
pub struct Arguments {
    /// The model file
    model: PathBuf,
    /// The stage of the compiler to show
    #[arg(long, value_name = "STAGE", default_value = "plan")]
    show: Show,
    /// Draw a flow as a Mermaid flowchart
    #[arg(long, conflicts_with = "show")]
    mermaid: bool,
    #[command(flatten)]
    clock: Clock,
}

pub fn run(arguments: Arguments) -> Result<(), Stop> {
    print(match (load_any(&arguments.model, &arguments.clock)?, arguments.mermaid) {
        (Loaded::Flow(flow), true) => flow.mermaid(),
        (Loaded::Flow(flow), false) => flow.explain(arguments.show)?,
        (Loaded::Rules(_), true) => {
            return Err("--mermaid draws a flow, and this model has no [steps]".into());
        }
        (Loaded::Rules(model), false) => explain(model.ruleset(), arguments.show)?,
    })
}

impl ValueEnum for Show {
    fn value_variants<'a>() -> &'a [Show] {
        &[Show::Plan, Show::Ir, Show::Clif, Show::Asm]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(match self {
            Show::Plan => "plan",
            Show::Ir => "ir",
            Show::Clif => "clif",
            Show::Asm => "asm",
        }))
    }
}
