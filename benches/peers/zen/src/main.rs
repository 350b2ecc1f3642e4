//! `zen-peer GRAPH.json EVENTS.jsonl`: times zen-engine on one thread, and prints the nanoseconds
//! per event as JSON.
//!
//! The graph is compiled and the events are converted beforehand, and the best pass counts.

use std::error::Error;
use std::hint::black_box;
use std::time::{Duration, Instant};
use std::{env, fs};

use zen_engine::Variable;
use zen_peer::{evaluate, load};

const REPETITION: Duration = Duration::from_millis(300);

fn main() -> Result<(), Box<dyn Error>> {
    let [_, graph, events] = &env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: zen-peer GRAPH.json EVENTS.jsonl".into());
    };
    let decision = load(graph)?;
    let events = fs::read_to_string(events)?;
    let events: Vec<Variable> =
        events.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;

    let (start, mut best) = (Instant::now(), Duration::MAX);
    while start.elapsed() < REPETITION {
        let pass = Instant::now();
        for event in &events {
            black_box(evaluate(&decision, event)?);
        }
        best = best.min(pass.elapsed());
    }
    println!(r#"{{"ZEN": {}}}"#, best.as_secs_f64() * 1e9 / events.len() as f64);
    Ok(())
}
