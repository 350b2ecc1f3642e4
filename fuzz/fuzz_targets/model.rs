//! See [`rowmatch_fuzz::model`].
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| {
    rowmatch_fuzz::model(input);
});
