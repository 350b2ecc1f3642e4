//! Finds a customer's plan, from each form that an event may have: `cargo run --example offers`.

use std::error::Error;

use rowmatch::{Event, Model, Scratch};
use serde::{Deserialize, Serialize};

#[derive(Event, Serialize)]
struct Customer {
    age: u8,
    gender: String,
    is_big_spender: bool,
}

#[derive(Deserialize)]
struct Offer<'a> {
    recommended_plan: &'a str,
}

fn main() -> Result<(), Box<dyn Error>> {
    let matcher = Model::load("examples/offers/model.toml")?.compile()?;
    let mut scratch = Scratch::default();

    let customer = Customer { age: 45, gender: "Male".into(), is_big_spender: true };
    for offer in matcher.decide(&customer, &mut scratch)?.deserialize::<Offer>()? {
        println!("the plan is {}", offer.recommended_plan);
    }

    let rows: Vec<i64> = matcher.decide_serialized(&customer, &mut scratch)?.ids().collect();
    println!("the rows are {rows:?}");

    let json = r#"{"age": 45, "gender": "Male", "isBigSpender": true}"#;
    println!("{}", matcher.decide_json(json, &mut scratch)?.to_json());
    Ok(())
}
