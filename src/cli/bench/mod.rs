//! `rowmatch bench`.

mod sample;

use std::hint::black_box;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use sample::{Columns, Sample};
use serde::Serialize;

use super::options::{Clock, Reading};
use super::{Stop, counted, load_bundle, open, print, tell};
use crate::{Batch, Engine, Matcher, Model, Scratch, Value};

/// How long an engine may take over one pass, or over being compared with another.
const PATIENCE: Duration = Duration::from_secs(1);
/// An engine is timed again and again for this long, and its best pass counts.
const REPETITION: Duration = Duration::from_millis(300);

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
}

#[derive(Serialize)]
struct Times {
    interpreter: f64,
    scan: f64,
    compiled: f64,
    batch: f64,
}

pub fn run(arguments: Arguments) -> Result<(), Stop> {
    let (model, load_time) = timed(|| {
        load_bundle(&mut open(&arguments.model, arguments.stream.as_deref())?, &arguments.clock)
    });
    let model = model?;
    let (compiled, compile_time) = timed(|| model.compile_with(Engine::Compiled));
    let compiled = compiled?;
    let matcher = &compiled;
    let scan = model.compile_with(Engine::Scan)?;
    let interpreter = model.compile_with(Engine::Interpreter)?;

    let sample = Sample::read(&arguments.events, &arguments.reading, &model)?;
    let events: Vec<&[Value<'_>]> = sample.events().collect();
    let columns = Columns::of(&events, matcher.input());
    let batches: Vec<Batch<'_>> = columns.iter().map(Columns::batch).collect();
    // The engines can only agree if they all see one "now".
    let as_of = arguments.clock.as_of(model.timezone())?;
    let scratch = |as_of| {
        let mut scratch = Scratch::default();
        scratch.set_as_of(as_of);
        scratch
    };
    let now = as_of.or(Some(chrono::Utc::now()));
    for (name, other) in [("compiled", &compiled), ("scan", &scan), ("interpreter", &interpreter)] {
        let (mut a, mut b) = (scratch(now), scratch(now));
        if let Some(event) = first_difference(matcher, &batches, &mut a, other, &events, &mut b) {
            tell(&format!(
                "error: `batch` and `{name}` disagree on event {event}: a fault in rowmatch"
            ));
            return Err(Stop::Failed);
        }
    }

    let scratch = &mut scratch(as_of);
    let milliseconds = |time: Duration| rounded(time.as_secs_f64() * 1e3);
    let figures = Figures {
        rows: model.graph().tables.iter().map(|table| table.ruleset.table.rows).sum(),
        events: events.len(),
        load_ms: milliseconds(load_time),
        compile_ms: milliseconds(compile_time),
        index_bytes: matcher.index_bytes(),
        ns_per_event: Times {
            interpreter: best(|| one_by_one(&interpreter, &sample, scratch)),
            scan: best(|| one_by_one(&scan, &sample, scratch)),
            compiled: best(|| one_by_one(&compiled, &sample, scratch)),
            batch: best(|| {
                batches.iter().map(|batch| at_once(&model, &compiled, batch, scratch)).sum()
            }),
        },
    };
    let json = || serde_json::to_string(&figures).expect("figures are plain numbers") + "\n";
    print(if arguments.json { json() } else { figures.table() })
}

/// The number of the first event to which `other` gives another answer than the batches get.
fn first_difference(
    matcher: &Matcher,
    batches: &[Batch<'_>],
    scratch: &mut Scratch,
    other: &Matcher,
    events: &[&[Value<'_>]],
    other_scratch: &mut Scratch,
) -> Option<usize> {
    let (start, mut events) = (Instant::now(), events.iter().zip(1..));
    let mut difference = None;
    for batch in batches.iter().take_while(|_| start.elapsed() < PATIENCE) {
        matcher.decide_batch(batch, scratch, |_, outcome| {
            let Some((event, number)) = events.next() else { return };
            if difference.is_none() && start.elapsed() < PATIENCE {
                let expected = other.decide(*event, other_scratch).map(|it| it.answer);
                difference = (outcome.map(|it| it.answer) != expected).then_some(number);
            }
        });
    }
    difference
}

/// Matches the events until they or its patience end, and says how many it matched.
fn one_by_one(matcher: &Matcher, sample: &Sample, scratch: &mut Scratch) -> usize {
    let (start, mut done) = (Instant::now(), 0);
    while done < sample.len() && start.elapsed() < PATIENCE {
        // The steps grow, so that a fast engine hardly ever reads the clock.
        let step = (done / 4 + 1).min(sample.len() - done);
        let events = sample.events().skip(done).take(step);
        events.for_each(|event| _ = black_box(matcher.find(event, scratch).ok()));
        done += step;
    }
    done
}

/// Matches a batch, and says how many events it has.
fn at_once(model: &Model, matcher: &Matcher, batch: &Batch<'_>, scratch: &mut Scratch) -> usize {
    match model.ports() {
        [] => _ = black_box(matcher.find_batch(batch, scratch)),
        _ => _ = black_box(matcher.route(batch, scratch)),
    }
    batch.len()
}

/// The nanoseconds per event of the best pass, where a pass says how many events it took.
fn best(mut pass: impl FnMut() -> usize) -> f64 {
    let (start, mut best) = (Instant::now(), f64::INFINITY);
    while start.elapsed() < REPETITION {
        // A few events are timed several times over, so that the clock's own cost does not show.
        let (events, time) = timed(|| {
            let first = pass();
            first
                + (1..1000 / first)
                    .take_while(|_| start.elapsed() < PATIENCE)
                    .map(|_| pass())
                    .sum::<usize>()
        });
        best = best.min(time.as_secs_f64() * 1e9 / events as f64);
    }
    rounded(best)
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let start = Instant::now();
    (work(), start.elapsed())
}

fn rounded(figure: f64) -> f64 {
    (figure * 1e3).round() / 1e3
}

impl Figures {
    fn table(&self) -> String {
        let Figures { load_ms, compile_ms, index_bytes, ns_per_event: ns, .. } = self;
        let mut text = format!(
            "{}, loaded in {load_ms:.2} ms and compiled in {compile_ms:.2} ms to {index_bytes} bytes of index\n\
             {}, on one thread:\n\n{:<12} {:>14} {:>10}\n",
            counted(self.rows, "row"),
            counted(self.events, "event"),
            "engine",
            "ns per event",
            "speed-up",
        );
        let times = [
            ("interpreter", ns.interpreter),
            ("scan", ns.scan),
            ("compiled", ns.compiled),
            ("batch", ns.batch),
        ];
        for (engine, time) in times {
            text += &format!("{engine:<12} {time:>14.1} {:>9.1}x\n", ns.interpreter / time);
        }
        text
    }
}
