//! Deciding on batches, which come through the Arrow C data interface.

use std::mem::MaybeUninit;
use std::sync::Arc;

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi};
use arrow_array::{Array, RecordBatch, StructArray};
use rowmatch::Decision;

use crate::call::{Outcome, bad_call, call, given, rowmatch_status};
use crate::outcomes::rowmatch_decision;
use crate::session::rowmatch_session;

/// Decides on each row of an Arrow struct array, whose columns bind to the input by name. One
/// version of the rules decides them all. An event that fails does not fail this call: read each
/// outcome with `rowmatch_batch_decision`.
///
/// The call releases `array` whatever its status, and only borrows `schema`.
#[unsafe(no_mangle)]
pub extern "C" fn rowmatch_decide_arrow(
    session: Option<&mut rowmatch_session>,
    array: Option<&mut FFI_ArrowArray>,
    schema: Option<&FFI_ArrowSchema>,
) -> rowmatch_status {
    call(|| {
        let array = array.map(|array| std::mem::replace(array, FFI_ArrowArray::empty()));
        let rowmatch_session { reader, scratch, outcomes, .. } = given(session, "session")?;
        let matcher = reader.current();
        outcomes.restart(matcher);
        let events = import(given(array, "array")?, given(schema, "schema")?)?;
        let keep = |_, outcome: Result<Decision<'_>, _>| outcomes.decisions.push(outcome);
        matcher.decide_arrow(&events, scratch, keep).map_err(bad_call)?;
        outcomes.finish_batch();
        Ok(())
    })
}

fn import(array: FFI_ArrowArray, schema: &FFI_ArrowSchema) -> Outcome<RecordBatch> {
    if array.is_released() || schema.release().is_none() {
        return Err(bad_call("the array or its schema has been released"));
    }
    if schema.format() != "+s" || array.num_children() != schema.children().count() {
        return Err(bad_call("the array is not a struct with a child for each in its schema"));
    }
    // Some producers leave out the one offset of an empty column, which the import insists on.
    if array.is_empty() {
        return Ok(RecordBatch::new_empty(Arc::new(schema.try_into().map_err(bad_call)?)));
    }
    // SAFETY: the header's condition: the buffers are as long as the interface has them be.
    let data = unsafe { from_ffi(array, schema) }.map_err(bad_call)?;
    // Generated code trusts offsets, keys and UTF-8, none of which the import checks.
    data.validate_full().map_err(bad_call)?;
    match StructArray::from(data) {
        events if events.null_count() > 0 => Err(bad_call("a row of the array is null")),
        events => Ok(events.into()),
    }
}

/// The outcome of the event at `position`, from 0, in the batch that the session decided last.
/// Its results are then the ones that `rowmatch_result_value` reads.
#[unsafe(no_mangle)]
pub extern "C" fn rowmatch_batch_decision(
    session: Option<&mut rowmatch_session>,
    position: usize,
    out: Option<&mut MaybeUninit<rowmatch_decision>>,
) -> rowmatch_status {
    call(|| {
        let out = given(out, "out")?.write(rowmatch_decision::NONE);
        *out = given(session, "session")?.outcomes.choose(position)?;
        Ok(())
    })
}
