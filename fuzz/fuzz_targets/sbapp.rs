//! See [`rowmatch_fuzz::sbapp`].
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| {
    rowmatch_fuzz::sbapp(input);
});
