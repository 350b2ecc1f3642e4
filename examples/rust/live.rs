//! Replaces a table that calls a host function, while a thread uses it: `cargo run --example live`.

use std::error::Error;

use chrono::{Datelike, NaiveDate, Weekday};
use rowmatch::{Bundle, Event, LiveMatcher, Matcher, Scratch};

const MODEL: &str = r#"
    input = { day = "date" }
    rules = { table = "fares.csv", conditions = ["isWeekend(day)"], actions.fare = "int" }
"#;

#[derive(Event)]
struct Trip {
    day: NaiveDate,
}

fn fares(table: &str) -> Result<Matcher, Box<dyn Error>> {
    let is_weekend = |day: NaiveDate| matches!(day.weekday(), Weekday::Sat | Weekday::Sun);
    let mut bundle = Bundle::new("fares.toml", MODEL).function("isWeekend", is_weekend);
    bundle.insert("fares.csv", table);
    Ok(bundle.load()?.compile()?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let live = LiveMatcher::new(fares("isWeekend(day),fare\ntrue,30\nfalse,50\n")?);
    let (mut reader, trip) = (live.reader(), Trip { day: "2027-01-02".parse()? });
    let server = std::thread::spawn(move || {
        let mut scratch = Scratch::default();
        loop {
            let decision = reader.current().decide(&trip, &mut scratch)?;
            if decision.version() == 2 {
                return Ok::<_, rowmatch::EventError>(decision.to_json());
            }
        }
    });
    live.replace(fares("isWeekend(day),fare\ntrue,35\nfalse,50\n")?)?;
    println!("version 2 gives {}", server.join().expect("the server does not panic")?);
    Ok(())
}
