//! `zen-peer GRAPH.json EVENTS.jsonl`: times zen-engine on one thread, and prints the nanoseconds
//! per event as JSON.
//!
//! The graph is compiled and the events are converted beforehand, and the best time of each run counts.

use std::error::Error;
use std::hint::black_box;
use std::time::{Duration, Instant};
use std::{env, fs};

use zen_engine::Variable;
use zen_peer::{evaluate, load};

const REPETITION: Duration = Duration::from_millis(500);
/// So few events are timed together that other programs seldom interrupt them.
const RUN: usize = 16;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, graph, events] = &env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: zen-peer GRAPH.json EVENTS.jsonl".into());
    };
    let decision = load(graph)?;
    let events = fs::read_to_string(events)?;
    let events: Vec<Variable> =
        events.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;

    let (start, mut best) = (Instant::now(), vec![Duration::MAX; events.len().div_ceil(RUN)]);
    while start.elapsed() < REPETITION {
        for (events, best) in events.chunks(RUN).zip(&mut best) {
            let run = Instant::now();
            for event in events {
                black_box(evaluate(&decision, event)?);
            }
            *best = run.elapsed().min(*best);
        }
    }
    let best: Duration = best.iter().sum();
    println!(r#"{{"ZEN": {}}}"#, best.as_secs_f64() * 1e9 / events.len() as f64);
    Ok(())
}
