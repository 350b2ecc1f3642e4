//! Compiling a model, and replacing it.

use std::mem::MaybeUninit;

use rowmatch::LiveMatcher;

use crate::call::rowmatch_status::ROWMATCH_SWAP_REFUSED;
use crate::call::{call, free, given, make, rowmatch_status};
use crate::model::rowmatch_model;

/// Compiled rules. Any thread may use it, and replace them.
pub struct rowmatch_matcher(pub LiveMatcher);

/// Compiles a model to native code, as version 1.
#[unsafe(no_mangle)]
pub extern "C" fn rowmatch_matcher_new(
    model: Option<&rowmatch_model>,
    out: Option<&mut MaybeUninit<Option<Box<rowmatch_matcher>>>>,
) -> rowmatch_status {
    make(out, || Ok(rowmatch_matcher(LiveMatcher::new(given(model, "model")?.compile()?))))
}

/// Compiles a model as the next version, which every session uses from its next call. It must have
/// the same input, and may only add fields at the end of its results, and outputs after those of
/// a flow. `version` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn rowmatch_matcher_replace(
    matcher: Option<&rowmatch_matcher>,
    model: Option<&rowmatch_model>,
    version: Option<&mut MaybeUninit<u64>>,
) -> rowmatch_status {
    call(|| {
        let replaced = given(matcher, "matcher")?.0.replace(given(model, "model")?.compile()?);
        let number = replaced.map_err(|error| ROWMATCH_SWAP_REFUSED.because(error))?;
        if let Some(version) = version {
            version.write(number);
        }
        Ok(())
    })
}

/// Frees a matcher. Its sessions go on working, and the last of them frees its code.
#[unsafe(no_mangle)]
pub extern "C" fn rowmatch_matcher_free(matcher: Option<Box<rowmatch_matcher>>) {
    free(matcher);
}
