//! zen-engine, set up to be as fast as it can be.

use std::error::Error;
use std::fs;
use std::pin::pin;
use std::sync::atomic::Ordering;
use std::task::{Context, Poll, Waker};

use zen_engine::model::GraphContent;
use zen_engine::{Decision, Variable, ZEN_CONFIG};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The graph in a file, compiled.
pub fn load(path: &str) -> Result<Decision, Box<dyn Error>> {
    let graph = fs::read_to_string(path)?;
    // The engine is quicker if it need not offer each node the results of the others.
    ZEN_CONFIG.nodes_in_context.store(graph.contains("$nodes"), Ordering::Relaxed);
    let mut decision = Decision::from(serde_json::from_str::<GraphContent>(&graph)?);
    decision.compile();
    Ok(decision)
}

/// A graph without JavaScript never waits, so one poll spares it the cost of an async runtime.
pub fn evaluate(decision: &Decision, event: &Variable) -> Result<Variable, String> {
    match pin!(decision.evaluate(event.clone())).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(answer) => answer.map(|it| it.result).map_err(|error| error.to_string()),
        Poll::Pending => Err("the graph waits for something".into()),
    }
}
