//! See [`rowmatch_fuzz::engines`].
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    rowmatch_fuzz::engines(input);
});
