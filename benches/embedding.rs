//! Each form of an event on one table workload, in nanoseconds per event, as JSON.
//!
//! ```sh
//! benches/generate.py tariff target/workloads/tariff
//! cargo bench --bench embedding -- target/workloads/tariff
//! ```
//!
//! It has a struct for offers, tariff, risk, prefix and quote. Compare with `rowmatch bench`.

use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::Instant;

use chrono::NaiveDate;
use rowmatch::{Event, LiveMatcher, Model, Scratch};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

const PASSES: usize = 15;

/// Structs as a program would have them: owning their strings, and in an order of their own.
macro_rules! events {
    ($($name:ident { $($fields:tt)* })*) => {$(
        #[derive(Event, Serialize, Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct $name { $($fields)* }
    )*};
}

events! {
    Customer { gender: String, age: u8, is_big_spender: bool }
    Parcel {
        #[serde(with = "day")] shipped: NaiveDate,
        origin: String, destination: String, service: String, kg: f64,
    }
    Payment {
        amount: f64, country: String, channel: String, category: i32, card_present: bool,
        hour: u8, account_days: i32, attempts: u16, score: f64,
    }
    Call { number: String }
    Request { budget: f64, amount: f64 }
}

/// What chrono's `serde` feature does.
mod day {
    use super::*;

    pub fn serialize<S: serde::Serializer>(day: &NaiveDate, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(day)
    }

    pub fn deserialize<'a, D: serde::Deserializer<'a>>(from: D) -> Result<NaiveDate, D::Error> {
        <&str>::deserialize(from)?.parse().map_err(serde::de::Error::custom)
    }
}

/// The time per event of the best pass, and a digest of the answers. As in `rowmatch bench`, the
/// answers are made, but only counted while the clock runs.
macro_rules! timed {
    ($events:expr, |$event:ident| $decide:expr) => {{
        let pass = |_| {
            let start = Instant::now();
            for $event in &$events {
                black_box($decide.map_or(0, |decision| decision.records().len()));
            }
            start.elapsed().as_secs_f64() * 1e9 / $events.len() as f64
        };
        let best = (0..PASSES).map(pass).fold(f64::INFINITY, f64::min);
        (best, $events.iter().map(|$event| $decide.unwrap().ids().next().unwrap_or(0)).sum::<i64>())
    }};
}

fn measure<E: Event + Serialize + DeserializeOwned>(folder: &Path) {
    let live = LiveMatcher::new(Model::load(folder.join("model.toml")).unwrap().compile().unwrap());
    let (matcher, mut reader, scratch) = (live.current(), live.reader(), &mut Scratch::default());
    let text = std::fs::read_to_string(folder.join("events.jsonl")).unwrap();
    let lines: Vec<&str> = text.lines().collect();
    let events: Vec<E> = lines.iter().map(|line| serde_json::from_str(line).unwrap()).collect();
    let [own, live, serialized, json] = [
        timed!(events, |event| matcher.decide(event, scratch)),
        timed!(events, |event| reader.current().decide(event, scratch)),
        timed!(events, |event| matcher.decide_serialized(event, scratch)),
        timed!(lines, |line| matcher.decide_json(line, scratch)),
    ];
    assert!([own, live, serialized].iter().all(|(_, digest)| *digest == json.1));
    let times = json!({"struct": own.0, "live": live.0, "serialize": serialized.0, "json": json.0});
    println!("{}", json!({"digest": json.1, "ns_per_event": times}));
}

fn main() {
    for folder in std::env::args().skip(1).map(PathBuf::from) {
        match folder.file_name().and_then(|name| name.to_str()) {
            Some("offers") => measure::<Customer>(&folder),
            Some("tariff") => measure::<Parcel>(&folder),
            Some("risk") => measure::<Payment>(&folder),
            Some("prefix") => measure::<Call>(&folder),
            Some("quote") => measure::<Request>(&folder),
            _ => {}
        }
    }
}
