//! The native methods of `org.rowmatch.Native`.
//!
//! A model is the address of an `Arc<Loaded>`'s content, which `Handle.java` keeps alive during each
//! call. Nothing here holds on to a class or an object, so any number of class loaders can share
//! one copy of the library.

mod arrow;
mod watch;

use std::sync::Arc;

use jni::EnvUnowned;
use jni::errors::{Result, ThrowRuntimeExAndDefault};
use jni::objects::{JByteArray, JByteBuffer, JClass};
use jni::sys::{jint, jlong};
use rowmatch_wire::format::{Reader, Writer, status};
use rowmatch_wire::{Loaded, field_meant, guarded};

/// # Safety
///
/// `address` is that of a model, which is not freed while the result is in use.
unsafe fn model<'a>(address: jlong) -> &'a Loaded {
    // SAFETY: this function's condition.
    unsafe { &*(address as *const Loaded) }
}

/// The reply that `work` writes for `request`, as a Java array.
fn reply<'l>(
    mut env: EnvUnowned<'l>,
    request: &JByteArray<'l>,
    work: impl FnOnce(&[u8], &mut Writer),
) -> JByteArray<'l> {
    let replied = env.with_env(|env| -> Result<_> {
        let request = if request.is_null() { Vec::new() } else { env.convert_byte_array(request)? };
        let mut out = Writer::default();
        work(&request, &mut out);
        env.byte_array_from_slice(&out.0)
    });
    replied.resolve::<ThrowRuntimeExAndDefault>()
}

fn to_array<'l>(mut env: EnvUnowned<'l>, bytes: &[u8]) -> JByteArray<'l> {
    env.with_env(|env| env.byte_array_from_slice(bytes)).resolve::<ThrowRuntimeExAndDefault>()
}

/// Hands a new model to Java, or says why there is none.
fn write_loaded(loaded: std::result::Result<Loaded, String>, out: &mut Writer) {
    match loaded.map(|loaded| Arc::into_raw(Arc::new(loaded)) as jlong) {
        Ok(address) => _ = out.byte(status::OK).array(address.to_le_bytes()),
        Err(why) => out.invalid(why),
    }
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_rowmatch_Native_load<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    request: JByteArray<'l>,
) -> JByteArray<'l> {
    reply(env, &request, |request, out| match guarded(|| Loaded::load(request)) {
        Ok(loaded) => write_loaded(loaded, out),
        Err(why) => _ = out.byte(status::PANICKED).blob(why),
    })
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_org_rowmatch_Native_retain(_: EnvUnowned, _: JClass, model: jlong) {
    // SAFETY: the caller keeps the model alive.
    unsafe { Arc::increment_strong_count(model as *const Loaded) }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_org_rowmatch_Native_release(_: EnvUnowned, _: JClass, model: jlong) {
    // SAFETY: each handle gives up its count once, when no call uses it.
    _ = guarded(|| unsafe { Arc::decrement_strong_count(model as *const Loaded) });
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_org_rowmatch_Native_serveInPlace<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    address: jlong,
    buffer: jlong,
    capacity: jint,
) -> JByteArray<'l> {
    // SAFETY: the caller keeps the model alive, and its session owns a direct buffer of this size.
    let (model, buffer) = unsafe {
        (model(address), std::slice::from_raw_parts_mut(buffer as *mut u8, capacity as usize))
    };
    model.serve_in_place(buffer).map_or_else(JByteArray::default, |reply| to_array(env, &reply))
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_org_rowmatch_Native_serve<'l>(
    mut env: EnvUnowned<'l>,
    _: JClass<'l>,
    address: jlong,
    request: JByteArray<'l>,
) -> JByteArray<'l> {
    // SAFETY: the caller keeps the model alive.
    let model = unsafe { model(address) };
    let replied = env.with_env(|env| -> Result<_> {
        let reply = model.serve(&env.convert_byte_array(&request)?);
        env.byte_array_from_slice(&reply)
    });
    replied.resolve::<ThrowRuntimeExAndDefault>()
}

/// `request` is the address of the model that is to be replaced.
#[unsafe(no_mangle)]
unsafe extern "system" fn Java_org_rowmatch_Native_checkReplaces<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    address: jlong,
    request: JByteArray<'l>,
) -> JByteArray<'l> {
    reply(env, &request, |request, out| {
        // SAFETY: the caller keeps both alive.
        match unsafe { model(address).check_replaces(model(Reader(request).long())) } {
            Ok(()) => _ = out.byte(status::OK),
            Err(why) => out.invalid(why),
        }
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_rowmatch_Native_fieldMeant<'l>(
    mut env: EnvUnowned<'l>,
    _: JClass<'l>,
    request: JByteArray<'l>,
) -> jint {
    env.with_env(|env| env.convert_byte_array(&request).map(|request| field_meant(&request)))
        .resolve::<ThrowRuntimeExAndDefault>()
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_rowmatch_Native_addressOf<'l>(
    mut env: EnvUnowned<'l>,
    _: JClass<'l>,
    buffer: JByteBuffer<'l>,
) -> jlong {
    env.with_env(|env| env.get_direct_buffer_address(&buffer).map(|address| address as jlong))
        .resolve::<ThrowRuntimeExAndDefault>()
}
