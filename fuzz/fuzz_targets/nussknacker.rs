//! See [`rowmatch_fuzz::nussknacker`].
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| {
    rowmatch_fuzz::nussknacker(input);
});
