//! Rule tables.

mod arithmetic;
mod cells;
mod import;
mod kept;
mod output;
mod policies;
mod properties;

use serde_json::Value;

use crate::support::{Folder, Ran};

/// A folder with `model.toml`, which has this `[input]` and these keys of `[rules]`, and its table.
fn table(input: &str, rules: &str, csv: &str) -> Folder {
    let folder = Folder::new();
    folder.write("model.toml", format!("[input]\n{input}\n[rules]\ntable = 'rules.csv'\n{rules}"));
    folder.write("rules.csv", csv);
    folder
}

/// Runs events, which every engine must answer alike.
#[track_caller]
pub fn run(folder: &Folder, options: &str, events: &str) -> Ran {
    let line = |engine| format!("run model.toml --engine {engine} {options}");
    let [reference, compiled] =
        ["interpreter", "compiled"].map(|engine| folder.pipe(line(engine).trim(), events));
    assert_eq!((&reference.stdout, &reference.stderr), (&compiled.stdout, &compiled.stderr));
    compiled
}

/// The lines of an output, joined by spaces and without quotes.
pub fn brief(output: String) -> String {
    output.replace('"', "").lines().collect::<Vec<_>>().join(" ")
}

/// An event for each value of the field `x`, which are given as a JSON array.
pub fn events_of(values: &str) -> String {
    let values: Vec<Box<serde_json::value::RawValue>> = serde_json::from_str(values).unwrap();
    values.iter().map(|value| format!("{{\"x\": {value}}}\n")).collect()
}

fn parsed(output: &str) -> Vec<Value> {
    output.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
