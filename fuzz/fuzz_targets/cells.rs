//! See [`rowmatch_fuzz::cells`].
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| {
    rowmatch_fuzz::cells(input);
});
