//! See [`rowmatch_fuzz::streambase`].
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| {
    rowmatch_fuzz::streambase(input);
});
