//! See [`rowmatch_fuzz::sbapp`].
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| _ = rowmatch_fuzz::sbapp(input));
