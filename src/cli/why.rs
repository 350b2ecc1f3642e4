//! `rowmatch why`.

use std::path::{Path, PathBuf};

use super::options::Clock;
use super::{Stop, load_bundle, open, print_report, print_verdict};
use crate::formats::json;
use crate::why::Outcome;

const EXAMPLES: &str = r#"Examples:
  rowmatch why examples/credit/model.toml '{"age": 58, "score": 610, "income": 52000}'
  sed -n 3p examples/offers/events.jsonl | rowmatch why examples/offers/model.toml -"#;

/// Explain the result of one event: the rows that match and why one wins, or else the nearest
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The model file
    model: PathBuf,
    /// The event as a JSON object, or a file that holds one; `-` is standard input
    #[arg(value_name = "EVENT_JSON")]
    event: String,
    /// The input of a flow that the event arrives on, if it has several
    #[arg(long, value_name = "INPUT")]
    stream: Option<String>,
    /// Print the explanation as JSON
    #[arg(long)]
    json: bool,
    /// For a decision, explain each table in full, with the rows that did not win
    #[arg(long, conflicts_with = "json")]
    all: bool,
    #[command(flatten)]
    clock: Clock,
}

pub fn run(Arguments { model, event, stream, json, all, clock }: Arguments) -> Result<(), Stop> {
    let model = load_bundle(&mut open(&model, stream.as_deref())?, &clock)?;
    model.chosen_input()?;
    let event = match event.as_str() {
        "-" => std::io::read_to_string(std::io::stdin()),
        path if Path::new(path).is_file() => std::fs::read_to_string(path),
        _ => Ok(event),
    };
    let event = event.map_err(|error| format!("cannot read the event: {error}"))?;
    let event = event.trim_start_matches('\u{feff}').trim();
    json::members(event, |_, _| Ok(())).map_err(|why| {
        format!("{why}; give one event in quotes, as in '{{\"age\": 45}}', or a file with one, or `-` to pipe it in")
    })?;
    let explanation = model.why_json(event, clock.as_of(model.timezone())?);
    let has_answer = explanation.outcome != Outcome::Failed;
    match all {
        true => print_verdict(format!("{explanation:#}"), has_answer),
        false => print_report(&explanation, json, has_answer),
    }
}
