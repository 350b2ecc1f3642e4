//! Joining Arrow batches to their results, through the C data interface.

use std::sync::Arc;

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi, to_ffi};
use arrow_array::{Array, ArrayRef, Int64Array, RecordBatch, StructArray};
use jni::EnvUnowned;
use jni::objects::{JByteArray, JClass};
use jni::sys::jlong;
use rowmatch::{ArrowJoin, ArrowReader, JoinOptions, Joined};
use rowmatch_wire::format::{Reader, Writer, status};
use rowmatch_wire::{Loaded, guarded};

use crate::{model, reply};

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// `request` has the addresses of an array and a schema, then `as_of`, the number of threads, and
/// the names of the event, id, error and trail columns, or null. The array and the schema hold the
/// events, and are then given the results.
#[unsafe(no_mangle)]
unsafe extern "system" fn Java_org_rowmatch_Native_join<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    address: jlong,
    request: JByteArray<'l>,
) -> JByteArray<'l> {
    reply(env, &request, |request, out| {
        let mut from = Reader(request);
        let (array, schema) = (from.long() as *mut _, from.long() as *mut _);
        // SAFETY: the caller keeps the model and the two structures alive.
        let joined = unsafe { join(model(address), &mut *array, &mut *schema, from, out) };
        joined.unwrap_or_else(|why| out.invalid(why));
    })
}

fn join(
    model: &Loaded,
    array: &mut FFI_ArrowArray,
    schema: &mut FFI_ArrowSchema,
    mut from: Reader<'_>,
    out: &mut Writer,
) -> Outcome<()> {
    let events = import(
        std::mem::replace(array, FFI_ArrowArray::empty()),
        &std::mem::replace(schema, FFI_ArrowSchema::empty()),
    )?;
    let (as_of, threads) = (from.optional_instant().or(model.as_of), from.count());
    let names = [(); 4].map(|()| from.optional_text());
    let options = JoinOptions { as_of, threads, fail_fast: names[2].is_none(), ..<_>::default() };
    // Dropping the events calls the JVM, which must happen on its own stack and not in `guarded`.
    let join = ArrowJoin::new(model.matcher.clone());
    match guarded(|| join.run(std::slice::from_ref(&events), options))? {
        Ok(joined) => {
            (*array, *schema) = to_ffi(&columns(model, &joined, names)?.into_data())?;
            out.byte(status::OK);
        }
        Err(rowmatch::JoinError::Event(position, error)) => _ = out.failure(&error).count(position),
        Err(error) => return Err(error.into()),
    }
    Ok(())
}

fn import(array: FFI_ArrowArray, schema: &FFI_ArrowSchema) -> Outcome<RecordBatch> {
    // Java leaves out the one offset of an empty column, which the import insists on.
    if array.is_empty() {
        return Ok(RecordBatch::new_empty(Arc::new(schema.try_into()?)));
    }
    // SAFETY: Arrow's own exporter has filled both.
    let batch = StructArray::from(unsafe { from_ffi(array, schema) }?).into();
    ArrowReader::check(&batch)?;
    Ok(batch)
}

fn columns(model: &Loaded, joined: &Joined<'_>, names: [Option<&str>; 4]) -> Outcome<StructArray> {
    let ([event, id, error, trail], fields) = (names, model.matcher.output());
    let in_step = || Int64Array::from_iter_values(0..joined.lines() as i64);
    let positions = || joined.events().map_or_else(in_step, |events| events.unary(i64::from));
    let mut columns: Vec<(String, ArrayRef)> = Vec::new();
    columns.extend(event.map(|name| (name.into(), Arc::new(positions()) as _)));
    for (field, array) in fields.iter().zip(joined.columns(&Vec::from_iter(0..fields.len()))?) {
        let prefix = if names.contains(&Some(&field.name)) { "ROW." } else { "" };
        columns.push((format!("{prefix}{}", field.name), array));
    }
    columns.extend(id.map(|name| (name.into(), Arc::new(joined.ids()) as _)));
    columns.extend(error.map(|name| (name.into(), Arc::new(joined.errors()) as _)));
    if let Some(name) = trail {
        columns.push((name.into(), Arc::new(joined.trails()?)));
    }
    let nullable = columns.into_iter().map(|(name, array)| (name, array, true));
    Ok(RecordBatch::try_from_iter_with_nullable(nullable)?.into())
}
