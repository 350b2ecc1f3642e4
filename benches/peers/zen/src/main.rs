//! `zen-peer GRAPH.json EVENTS.jsonl`: times zen-engine on one thread, and prints the nanoseconds
//! per event as JSON.
//!
//! The graph is compiled and the events are converted beforehand, and the best pass counts.

use std::error::Error;
use std::hint::black_box;
use std::pin::pin;
use std::sync::atomic::Ordering;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};
use std::{env, fs};

use zen_engine::model::GraphContent;
use zen_engine::{Decision, Variable, ZEN_CONFIG};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const REPETITION: Duration = Duration::from_millis(300);

fn main() -> Result<(), Box<dyn Error>> {
    let [_, graph, events] = &env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: zen-peer GRAPH.json EVENTS.jsonl".into());
    };
    let graph = fs::read_to_string(graph)?;
    // The engine is quicker if it need not offer each node the results of the others.
    ZEN_CONFIG.nodes_in_context.store(graph.contains("$nodes"), Ordering::Relaxed);
    let mut decision = Decision::from(serde_json::from_str::<GraphContent>(&graph)?);
    decision.compile();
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

/// A graph without JavaScript never waits, so one poll spares it the cost of an async runtime.
fn evaluate(decision: &Decision, event: &Variable) -> Result<Variable, String> {
    match pin!(decision.evaluate(event.clone())).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(answer) => answer.map(|it| it.result).map_err(|error| error.to_string()),
        Poll::Pending => Err("the graph waits for something".into()),
    }
}
