//! See [`rowmatch_fuzz::decision_table`].
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| {
    rowmatch_fuzz::decision_table(input);
});
