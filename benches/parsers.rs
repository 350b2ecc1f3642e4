//! Times the parsers that are written here beside those that they stand in for.
//!
//! `cargo bench --bench parsers`

#[path = "../src/formats/word.rs"]
mod word;

use std::fmt;
use std::hint::black_box;
use std::ops::Range;
use std::time::Instant;

use rowmatch::formats::json;
use serde::Deserializer;
use serde::de::{MapAccess, Visitor};
use serde_json::value::RawValue;
use word::Word;

const COUNT: usize = 100_000;

fn main() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut number = |digits: u32| {
        let digits = rng.u32(1..=digits);
        rng.u32(..10u32.pow(digits))
    };
    println!("{:<16} {:>8} {:>8} {:>8}", "ns for each", "ours", "usual", "ratio");
    let (text, places) = joined(|| {
        let (quantity, price, is_open) = (number(6), f64::from(number(5)) / 100.0, number(1) < 5);
        format!(
            r#"{{"symbol":"S{}","quantity":{quantity},"price":{price},"open":{is_open}}}"#,
            number(4)
        )
    });
    let ours = |at: Range<usize>| {
        let member = |key: &str, value: &str| Ok(_ = black_box((key, value)));
        json::members(&text[at], member).ok()
    };
    let usual = |at: Range<usize>| {
        serde_json::Deserializer::from_str(&text[at]).deserialize_map(Members).ok()
    };
    compare("JSON objects", &places, ours, usual);

    let (text, places) = joined(|| number(6).to_string());
    let word = |text: &str, at| Word::at(text.as_bytes(), at);
    compare("ints", &places, |at| word(&text, at)?.digits(), |at| text[at].parse().ok());
    let (text, places) = joined(|| (f64::from(number(6)) / 100.0).to_string());
    compare("doubles", &places, |at| word(&text, at)?.fraction(), |at| text[at].parse().ok());
    let (text, places) = joined(|| (number(1) < 5).to_string());
    compare("bools", &places, |at| word(&text, at)?.bool(), |at| text[at].parse().ok());
}

/// Some texts as one, and the place of each.
fn joined(mut next: impl FnMut() -> String) -> (String, Vec<Range<usize>>) {
    let (mut text, mut places) = (String::new(), Vec::new());
    for _ in 0..COUNT {
        let start = text.len();
        text += &next();
        places.push(start..text.len());
    }
    (text, places)
}

fn compare<T: PartialEq>(
    name: &str,
    places: &[Range<usize>],
    ours: impl Fn(Range<usize>) -> Option<T>,
    usual: impl Fn(Range<usize>) -> Option<T>,
) {
    assert!(
        places.iter().all(|at| ours(at.clone()).is_some_and(|it| Some(it) == usual(at.clone())))
    );
    let (ours, usual) = (best(places, ours), best(places, usual));
    println!("{name:<16} {ours:>8.1} {usual:>8.1} {:>8.2}", usual / ours);
}

fn best<T>(places: &[Range<usize>], read: impl Fn(Range<usize>) -> T) -> f64 {
    let pass = |_| {
        let start = Instant::now();
        places.iter().for_each(|at| _ = black_box(read(at.clone())));
        start.elapsed().as_secs_f64() * 1e9 / COUNT as f64
    };
    (0..20).map(pass).fold(f64::INFINITY, f64::min)
}

/// Does with `serde_json` what [`json::members`] does.
struct Members;

impl<'de> Visitor<'de> for Members {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<(), M::Error> {
        while black_box(map.next_entry::<&str, &RawValue>()?).is_some() {}
        Ok(())
    }
}
