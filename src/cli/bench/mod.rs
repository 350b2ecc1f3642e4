//! `rowmatch bench`.

mod sample;
mod steps;
mod timing;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use chrono::{DateTime, Utc};
use sample::{Columns, Sample};
use serde::Serialize;
use steps::StepFigures;
use timing::{PATIENCE, Timer, rounded, scratch, timed};

use super::options::{Clock, Reading};
use super::{Stop, counted, json_line, load_bundle, open, print, tell};
use crate::matcher::{Engine, Matcher};
use crate::plan::Index;

/// Time each engine on your events, after checking that they agree
#[derive(clap::Args)]
#[command(after_help = "Example:\n  rowmatch bench model.toml events.csv --json")]
pub struct Arguments {
    /// The model file
    model: PathBuf,
    /// The events, which are all held in memory
    events: PathBuf,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
    /// Also time each table of a flow or a decision on its own, on the events that reach it
    #[arg(long)]
    steps: bool,
    /// Also time `answer` and `json` with the audit trail, which they then read too
    #[arg(long)]
    trail: bool,
    /// Compile without this kind of index, to measure what it is worth
    #[arg(long, hide = true)]
    without: Option<Index>,
    /// The input of a flow on which the events arrive, if it has several
    #[arg(long, value_name = "NAME")]
    stream: Option<String>,
    #[command(flatten)]
    clock: Clock,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Serialize)]
struct Figures {
    rows: usize,
    events: usize,
    load_ms: f64,
    compile_ms: f64,
    index_bytes: usize,
    ns_per_event: Times,
    #[serde(skip_serializing_if = "Option::is_none")]
    steps: Option<Vec<StepFigures>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    with_trail: Option<TrailTimes>,
}

#[derive(Serialize)]
struct TrailTimes {
    answer: f64,
    json: f64,
}

#[derive(Serialize)]
struct Times {
    interpreter: f64,
    scan: f64,
    compiled: f64,
    batch: f64,
    answer: f64,
    json: f64,
    frame: Option<f64>,
}

pub fn run(arguments: Arguments) -> Result<(), Stop> {
    let (model, load_time) = timed(|| {
        load_bundle(&mut open(&arguments.model, arguments.stream.as_deref())?, &arguments.clock)
    });
    let model = model?;
    let engine = arguments.without.map_or(Engine::Compiled, Engine::Without);
    let (compiled, compile_time) = timed(|| model.compile_with(engine));
    let compiled = Arc::new(compiled?);
    if !compiled.is_native() {
        return Err(
            "there is nothing to measure, as this process may not run generated code".into()
        );
    }
    let scan = model.compile_with(Engine::Scan)?;
    let interpreter = model.compile_with(Engine::Interpreter)?;
    let audited = arguments.trail.then(|| model.clone().with_trail().compile()).transpose()?;

    let sample = Sample::read(&arguments.events, &arguments.reading, &model)?;
    let columns = Columns::of(&sample, compiled.input());
    let as_of = arguments.clock.as_of(model.timezone())?;
    // The engines can only agree if they all see one "now".
    let now = as_of.unwrap_or_else(Utc::now);
    for (name, other) in [("compiled", &*compiled), ("scan", &scan), ("interpreter", &interpreter)]
    {
        if let Some(event) = first_difference(&compiled, &columns, other, now) {
            tell(&format!(
                "error: `batch` and `{name}` disagree on event {event}: a fault in rowmatch"
            ));
            return Err(Stop::Failed);
        }
    }

    let mut timer = Timer::new(&sample, as_of);
    let milliseconds = |time: Duration| rounded(time.as_secs_f64() * 1e3);
    let figures = Figures {
        rows: model.graph().tables.iter().map(|table| table.ruleset.table.rows).sum(),
        events: sample.len(),
        load_ms: milliseconds(load_time),
        compile_ms: milliseconds(compile_time),
        index_bytes: compiled.index_bytes(),
        ns_per_event: Times {
            interpreter: timer.each(&interpreter),
            scan: timer.each(&scan),
            compiled: timer.each(&compiled),
            batch: timer.batches(&compiled, &columns),
            answer: timer.answer(&compiled),
            json: timer.json(&compiled),
            frame: timer.frame(&compiled, &columns),
        },
        with_trail: audited
            .map(|it| TrailTimes { answer: timer.answer(&it), json: timer.json(&it) }),
        steps: arguments.steps.then(|| steps::time(&model, &sample, as_of)).transpose()?,
    };
    print(if arguments.json { json_line(&figures) } else { figures.table() })
}

/// The number of the first event to which `other` gives another answer than the batches get.
fn first_difference(
    matcher: &Matcher,
    columns: &[Columns<'_>],
    other: &Matcher,
    now: DateTime<Utc>,
) -> Option<usize> {
    let (start, mut number) = (Instant::now(), 0);
    let (scratch, other_scratch) = (&mut scratch(Some(now)), &mut scratch(Some(now)));
    let mut difference = None;
    for batch in columns.iter().map(Columns::batch).take_while(|_| start.elapsed() < PATIENCE) {
        matcher.decide_batch(&batch, scratch, |position, outcome| {
            number += 1;
            if difference.is_none() && start.elapsed() < PATIENCE {
                // The event is taken from the batch, whose decimals have one scale in each column.
                let event = Vec::from_iter(batch.event(position));
                let expected = other.decide(&event, other_scratch).map(|it| it.answer);
                difference = (outcome.map(|it| it.answer) != expected).then_some(number);
            }
        });
    }
    difference
}

impl Figures {
    fn table(&self) -> String {
        let Figures { load_ms, compile_ms, index_bytes, ns_per_event: ns, .. } = self;
        let mut text = format!(
            "{}, loaded in {load_ms:.2} ms and compiled in {compile_ms:.2} ms to {index_bytes} bytes of index\n\
             {}, on one thread and called from Rust:\n\n{:<12} {:>14} {:>10}\n",
            counted(self.rows, "row"),
            counted(self.events, "event"),
            "engine",
            "ns per event",
            "speed-up",
        );
        let times = [
            ("interpreter", ns.interpreter, "tests every row, without native code"),
            ("scan", ns.scan, "tests every row in native code"),
            ("compiled", ns.compiled, "uses indexes, with a call for each event"),
            ("batch", ns.batch, "uses indexes, with a call for many events"),
        ];
        for (engine, time, meaning) in times {
            let speed_up = ns.interpreter / time;
            text += &format!("{engine:<12} {time:>14.1} {speed_up:>9.1}x   {meaning}\n");
        }
        text += &format!("\n{:<12} {:>14} {:>10}\n", "results as", "ns per event", "million/s");
        let forms = [
            ("answer", Some(ns.answer), "values, and each of them is read"),
            ("json", Some(ns.json), "JSON text in and out"),
            ("frame", ns.frame, "Arrow columns in and out"),
        ];
        for (form, time, meaning) in forms {
            let line =
                |time: f64| format!("{form:<12} {time:>14.1} {:>10.2}   {meaning}\n", 1e3 / time);
            text.extend(time.map(line));
        }
        if let Some(TrailTimes { answer, json }) = self.with_trail {
            text += &format!("\n{:<12} {:>14}\n", "with trail", "ns per event");
            text += &format!("{:<12} {answer:>14.1}\n{:<12} {json:>14.1}\n", "answer", "json");
        }
        if let Some(steps @ [_, ..]) = self.steps.as_deref() {
            text += &format!(
                "\n{:<12} {:>14} {:>10} {:>10}\n",
                "table", "ns per lookup", "in batch", "lookups"
            );
            for StepFigures { name, lookups, compiled, batch } in steps {
                text += &format!("{name:<12} {compiled:>14.1} {batch:>10.1} {lookups:>10}\n");
            }
        }
        text
    }
}
