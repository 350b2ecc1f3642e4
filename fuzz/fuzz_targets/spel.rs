//! See [`rowmatch_fuzz::spel`].
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| {
    rowmatch_fuzz::spel(input);
});
