//! The library as a program uses it.

mod events;
#[cfg(target_os = "linux")]
mod forbidden;
mod functions;
mod live;
mod modules;
mod results;
mod streams;
mod trail;

use rowmatch::{Bundle, Decision, EventError, Matcher, Model};

/// A model whose one table is `t.csv`.
fn bundle(text: &str, table: &str) -> Bundle {
    let mut bundle = Bundle::new("model.toml", text);
    bundle.insert("t.csv", table);
    bundle
}

fn compiled(text: &str, table: &str) -> Matcher {
    bundle(text, table).load().unwrap().compile().unwrap()
}

fn example(name: &str) -> Matcher {
    Model::load(format!("examples/{name}/model.toml")).unwrap().compile().unwrap()
}

fn ids(outcome: Result<Decision<'_>, EventError>) -> Result<Vec<i64>, String> {
    outcome.map(|decision| decision.ids().collect()).map_err(|error| error.to_string())
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(outcome: Result<T, impl ToString>, phrase: &str) {
    let why = outcome.map_err(|error| error.to_string()).unwrap_err();
    assert!(why.contains(phrase), "no `{phrase}` in: {why}");
}
