//! `http-peer [GRAPH.json]`: the least HTTP service around zen-engine or, without a graph, one that
//! only echoes. It takes a free port of the loopback address, and prints its URL.

use std::error::Error;

use axum::Router;
use axum::body::Bytes;
use axum::http::{StatusCode, header};
use axum::routing::post;
use axum::serve::ListenerExt;
use tokio::net::TcpListener;
use zen_engine::Decision;
use zen_peer::{evaluate, load};

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let handler = match std::env::args().nth(1) {
        None => post(async |event: Bytes| event),
        Some(graph) => {
            let decision: &Decision = Box::leak(load(&graph)?.into());
            post(async move |event: Bytes| match decide(decision, &event) {
                Ok(answer) => Ok(([(header::CONTENT_TYPE, "application/json")], answer)),
                Err(error) => Err((StatusCode::UNPROCESSABLE_ENTITY, error.to_string())),
            })
        }
    };
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    println!("http://{}", listener.local_addr()?);
    let listener = listener.tap_io(|stream| _ = stream.set_nodelay(true));
    Ok(axum::serve(listener, Router::new().route("/decide", handler).with_state(())).await?)
}

fn decide(decision: &Decision, event: &[u8]) -> Result<Vec<u8>, Box<dyn Error>> {
    Ok(serde_json::to_vec(&evaluate(decision, &serde_json::from_slice(event)?)?)?)
}
