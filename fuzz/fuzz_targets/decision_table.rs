//! See [`rowmatch_fuzz::decision_table`].
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| _ = rowmatch_fuzz::decision_table(input));
