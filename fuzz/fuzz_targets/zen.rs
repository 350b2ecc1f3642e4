//! See [`rowmatch_fuzz::zen`].
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| {
    rowmatch_fuzz::zen(input);
});
