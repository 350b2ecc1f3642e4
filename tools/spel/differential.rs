//! The two ends of `differential.sh`: `generate SEED COUNT` writes cases for Spring to evaluate,
//! and `judge` reads them back with Spring's outcomes.

#[path = "../../tests/language/case.rs"]
mod case;
#[path = "../../tests/language/generate.rs"]
mod generate;

use std::collections::{BTreeMap, HashSet};
use std::error::Error;

use case::{Case, Verdict};

fn main() -> Result<(), Box<dyn Error>> {
    match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [action, seed, count] if action == "generate" => generate(seed.parse()?, count.parse()?),
        [action] if action == "judge" => judge(),
        _ => Err("usage: spel-differential generate SEED COUNT | judge".into()),
    }
}

fn generate(seed: u64, count: usize) -> Result<(), Box<dyn Error>> {
    let mut seen = HashSet::new();
    let cases = (seed << 32..).map(|seed| generate::Generator::new(seed, true).case());
    for case in cases.filter(|case| seen.insert(case.expr.clone())).take(count) {
        println!("{}", serde_json::to_string(&case)?);
    }
    Ok(())
}

fn judge() -> Result<(), Box<dyn Error>> {
    let mut counts = BTreeMap::<&str, usize>::new();
    for line in std::io::stdin().lines() {
        let line = line?;
        // Half a character, which only Java can hold, stands for a value that rowmatch cannot give.
        let case: Case = serde_json::from_str(&line.replace("\\ud", "\\uf"))?;
        let (label, detail) = match case.verdict() {
            Verdict::Same if case.error.is_some() => ("both fail", None),
            Verdict::Same => ("same value", None),
            Verdict::Overflow => ("overflow", None),
            Verdict::Refused(why) => ("refused", Some(why)),
            Verdict::Wrong(value) => ("WRONG", Some(value)),
        };
        detail.inspect(|detail| println!("{label}: {detail:?} for {line}"));
        *counts.entry(label).or_default() += 1;
    }
    println!("{counts:?}");
    if counts.contains_key("WRONG") {
        Err("some values differ from Spring's".into())
    } else {
        Ok(())
    }
}
