//! `rowmatch test`.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use chrono::Utc;

use super::options::{Clock, Reading};
use super::{Stop, counted, events, load_bundle, open, print_report, spare, tell};
use crate::draft_file::DraftFile;
use crate::formats::events::{Block, Raw};
use crate::model::{Model, holds_json_lines};
use crate::testing::Recorder;

const EXAMPLES: &str = "\
Examples:
  rowmatch test examples/credit/model.toml
  rowmatch test model.toml --record march.csv -o golden.jsonl
  rowmatch test model.toml --examples golden.jsonl --junit report.xml";

/// Run the model's examples, and list the rows that none of them reaches
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The model file
    model: PathBuf,
    /// Run the examples of this file, in place of the model's own
    #[arg(long, value_name = "FILE")]
    examples: Option<PathBuf>,
    /// Run only the examples that arrive on this input of a flow
    #[arg(long, value_name = "INPUT")]
    stream: Option<String>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Also write the report to this file, as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Run no examples, but make one of each event of this file and its present answer; `-` is standard input
    #[arg(long, value_name = "EVENTS", conflicts_with_all = ["examples", "json", "junit"])]
    record: Option<PathBuf>,
    /// The .jsonl file for the recorded examples [default: standard output]
    #[arg(short, long, value_name = "FILE", requires = "record")]
    output: Option<PathBuf>,
    #[command(flatten)]
    clock: Clock,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(arguments: Arguments) -> Result<(), Stop> {
    let Arguments { examples, junit, clock, .. } = &arguments;
    let mut model = load_bundle(&mut open(&arguments.model, arguments.stream.as_deref())?, clock)?;
    let now = clock.as_of(model.timezone())?.unwrap_or_else(Utc::now);
    if let Some(events) = &arguments.record {
        return record(&model, Recorder::new(&model, now)?, events, &arguments);
    }
    if let Some(path) = examples {
        model = model.with_examples(path)?;
    }
    let report = model.test_as_of(now)?;
    if let Some(path) = junit {
        spare(path, model.files().iter())?;
        DraftFile::complete_all(&[DraftFile::holding(path, report.to_junit().as_bytes())?])?;
    }
    print_report(&report, arguments.json, report.is_success())
}

fn record(
    model: &Model,
    mut recorder: Recorder,
    events: &Path,
    arguments: &Arguments,
) -> Result<(), Stop> {
    let name = arguments.output.as_ref().map_or("the output".into(), |it| it.display().to_string());
    let unwritable = |error| Stop::unwritable(&name, error);
    let (out, draft): (Box<dyn Write>, _) = match &arguments.output {
        Some(path) if !holds_json_lines(path) => {
            return Err(format!(
                "examples are recorded as JSON Lines, so {name} has to end in .jsonl"
            )
            .into());
        }
        Some(path) => {
            spare(path, [events].into_iter())?;
            let (file, draft) = DraftFile::create(path).map_err(unwritable)?;
            (Box::new(file), Some(draft))
        }
        None => (Box::new(io::stdout().lock()), None),
    };
    let (mut out, mut recorded, mut left_out) = (BufWriter::new(out), 0, (0, None));
    events::read(model, events, &arguments.reading, |block| {
        for at in 0..block.len {
            match example(&mut recorder, &block, at) {
                Ok(line) => writeln!(out, "{line}").map(|()| recorded += 1).map_err(unwritable)?,
                Err(why) => {
                    left_out.0 += 1;
                    left_out.1.get_or_insert_with(|| format!("{}: {why}", block.place(at)));
                }
            }
        }
        Ok(())
    })?;
    out.flush().map_err(unwritable)?;
    DraftFile::complete_all(draft.as_slice())?;
    tell(&format!("Recorded {}.", counted(recorded, "example")));
    let (count, Some(first)) = left_out else { return Ok(()) };
    tell(&format!(
        "error: left out {} that could not be read, first at {first}",
        counted(count, "event")
    ));
    Err(Stop::Failed)
}

/// An event that does not fit the input can only be written down if it came as JSON.
fn example<'b>(
    recorder: &mut Recorder,
    block: &'b Block<'_>,
    at: usize,
) -> Result<String, &'b str> {
    match (block.failures.get(&at), &block.raw) {
        (None, _) => {
            Ok(recorder.example(&Vec::from_iter(block.columns.iter().map(|it| it.get(at)))))
        }
        (Some(why), Raw::Text(rows)) if rows.dialect.is_none() => {
            let mut event = Vec::new();
            rows.copy(at, &mut event);
            str::from_utf8(&event).ok().and_then(|it| recorder.example_json(it).ok()).ok_or(why)
        }
        (Some(why), _) => Err(why),
    }
}
