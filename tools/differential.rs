//! The two ends of each `differential.sh`: `spel SEED COUNT` or `feel SEED COUNT` writes cases for
//! an oracle to evaluate, and `judge` reads them back with its outcomes.

#[path = "../tests/language/case.rs"]
mod case;
#[path = "../tests/language/feel/generate.rs"]
#[expect(dead_code, reason = "an oracle is given no conditions")]
mod feel;
#[path = "../tests/language/generate.rs"]
mod spel;

use std::collections::{BTreeMap, HashSet};
use std::error::Error;

use case::{Case, Variable, Verdict};

fn main() -> Result<(), Box<dyn Error>> {
    match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [dialect, seed, count] if dialect == "spel" => {
            generate(seed.parse()?, count.parse()?, |seed| spel::Generator::new(seed, true).case())
        }
        [dialect, seed, count] if dialect == "feel" => {
            generate(seed.parse()?, count.parse()?, feel_case)
        }
        [action] if action == "judge" => judge(),
        _ => Err("usage: differential spel|feel SEED COUNT | differential judge".into()),
    }
}

fn feel_case(seed: u64) -> Case {
    let mut generator = feel::Generator::new(seed, true);
    let mut case = Case { is_feel: true, expr: generator.any(), ..Case::default() };
    for (name, ty) in feel::VARIABLES.into_iter().filter(|(name, _)| case.expr.contains(name)) {
        let (json, literal) = generator.value(ty);
        case.literal += &format!("{name}: {literal}, ");
        case.vars.insert(
            name.into(),
            Variable { ty: ty.into(), value: json.parse().expect("it is JSON") },
        );
    }
    Case { literal: format!("{{{}result: {}}}.result", case.literal, case.expr), ..case }
}

fn generate(seed: u64, count: usize, case: fn(u64) -> Case) -> Result<(), Box<dyn Error>> {
    let (cases, mut seen) = ((seed << 32..).map(case), HashSet::new());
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
        Err("some values differ from the oracle's".into())
    } else {
        Ok(())
    }
}
