//! Object files, linked into C programs, must give the interpreter's answers and errors.
//!
//! The cases are seeded. `ROWMATCH_CASES` runs more of them, and `ROWMATCH_SEED` starts elsewhere.

// There are no object files for Windows.
#![cfg(unix)]

#[allow(dead_code)]
#[path = "../language/case.rs"]
mod case;
#[allow(dead_code)]
#[path = "../engines/conditions.rs"]
mod conditions;
#[allow(dead_code)]
#[path = "../engines/decisions.rs"]
mod decisions;
#[allow(dead_code)]
#[path = "../language/feel/generate.rs"]
mod feel;
#[allow(dead_code)]
#[path = "../language/generate.rs"]
mod generate;
#[path = "../engines/graphs.rs"]
mod graphs;
#[path = "../engines/kept.rs"]
mod kept;
#[path = "../engines/texts.rs"]
mod texts;
#[path = "../engines/values.rs"]
mod values;

mod agree;
mod header;
mod program;
mod rules;
mod source;
mod toolchain;

fn seeds(default_cases: u64) -> std::ops::Range<u64> {
    let setting = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().unwrap());
    let first = setting("ROWMATCH_SEED").unwrap_or(0);
    first..first + setting("ROWMATCH_CASES").unwrap_or(default_cases)
}
