//! Watching files. A Java thread waits for each change, so no native thread ever calls the JVM.

use std::sync::mpsc::{Receiver, channel};

use jni::EnvUnowned;
use jni::objects::{JByteArray, JClass};
use jni::sys::jlong;
use rowmatch::Watch;
use rowmatch_wire::Loaded;
use rowmatch_wire::format::{Writer, status};

use crate::{model, reply, to_array, write_loaded};

type Changes = Receiver<Result<Loaded, String>>;

/// Replies with the address of a watch, and that of its changes.
#[unsafe(no_mangle)]
unsafe extern "system" fn Java_org_rowmatch_Native_watch<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    address: jlong,
) -> JByteArray<'l> {
    reply(env, &JByteArray::default(), |_, out| {
        let (sender, changes): (_, Changes) = channel();
        // SAFETY: the caller keeps the model alive.
        match unsafe { model(address) }.watch(move |change| _ = sender.send(change)) {
            Ok(watch) => _ = out.byte(status::OK).array(boxed(watch)).array(boxed(changes)),
            Err(why) => out.invalid(format!("cannot watch the files: {why}")),
        }
    })
}

fn boxed<T>(value: T) -> [u8; 8] {
    (Box::into_raw(Box::new(value)) as jlong).to_le_bytes()
}

/// Waits for a change, and replies as a load does. Once the watch has ended, it frees `changes` and
/// gives null.
#[unsafe(no_mangle)]
unsafe extern "system" fn Java_org_rowmatch_Native_nextChange<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    changes: jlong,
) -> JByteArray<'l> {
    let (changes, mut out) = (changes as *mut Changes, Writer::default());
    // SAFETY: one thread has this address, and uses it until it gets null.
    let Ok(change) = unsafe { &*changes }.recv() else {
        // SAFETY: as above.
        drop(unsafe { Box::from_raw(changes) });
        return JByteArray::default();
    };
    write_loaded(change, &mut out);
    to_array(env, &out.0)
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_org_rowmatch_Native_unwatch(_: EnvUnowned, _: JClass, watch: jlong) {
    // SAFETY: a cleaner calls this, once.
    drop(unsafe { Box::from_raw(watch as *mut Watch) });
}
