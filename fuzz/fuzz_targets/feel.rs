//! See [`rowmatch_fuzz::feel`].
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| {
    rowmatch_fuzz::feel(input);
});
