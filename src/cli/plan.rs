//! `rowmatch plan`.

use std::path::PathBuf;

use clap::ValueEnum;
use clap::builder::PossibleValue;

use super::options::Clock;
use super::{Stop, load_bundle, open, print};
use crate::inspect::Show;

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
    /// The input of a flow on which the events arrive, if it has several
    #[arg(long, value_name = "NAME")]
    stream: Option<String>,
    #[command(flatten)]
    clock: Clock,
}

pub fn run(arguments: Arguments) -> Result<(), Stop> {
    let Arguments { model, show, mermaid, stream, clock } = arguments;
    let model = load_bundle(&mut open(&model, stream.as_deref())?, &clock)?;
    print(match mermaid {
        true => model.mermaid().ok_or("--mermaid draws a flow, and this model has no [steps]")?,
        false => model.inspect(show)?,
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
