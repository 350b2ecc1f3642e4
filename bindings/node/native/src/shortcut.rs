//! The call that is made for each event. It has no arguments, since Node-API takes longer to
//! unwrap a model and a buffer than rowmatch takes to decide.

use std::ffi::c_void;
use std::ptr::null_mut;

use napi::bindgen_prelude::*;
use napi::{JsError, check_status, sys};

use crate::{Slot, closed};

struct Shortcut {
    slot: Slot,
    /// It is private to the package, which never detaches it or shares it with another thread.
    buffer: Uint8Array,
}

pub fn create(env: &Env, slot: Slot, buffer: Uint8Array) -> Result<Unknown<'_>> {
    let (env, mut function) = (env.raw(), null_mut());
    let data = Box::into_raw(Box::new(Shortcut { slot, buffer })).cast();
    // SAFETY: `data` lives until the function has been collected.
    unsafe {
        check_status!(sys::napi_create_function(
            env,
            null_mut(),
            0,
            Some(call),
            data,
            &mut function
        ))?;
        check_status!(sys::napi_add_finalizer(
            env,
            function,
            data,
            Some(free),
            null_mut(),
            null_mut()
        ))?;
        Unknown::from_napi_value(env, function)
    }
}

unsafe extern "C" fn call(env: sys::napi_env, info: sys::napi_callback_info) -> sys::napi_value {
    let mut data = null_mut();
    // SAFETY: `data` is the one from `create`, and no JavaScript runs while it is borrowed.
    unsafe {
        sys::napi_get_cb_info(env, info, null_mut(), null_mut(), null_mut(), &mut data);
        let Shortcut { slot, buffer } = &mut *data.cast();
        let served = slot.borrow().as_ref().map(|model| model.serve_in_place(buffer.as_mut()));
        let returned = match served {
            Some(None) => return null_mut(),
            Some(Some(reply)) => Buffer::to_napi_value(env, reply.into()),
            None => Err(closed()),
        };
        returned.map_err(|error| JsError::from(error).throw_into(env)).unwrap_or(null_mut())
    }
}

unsafe extern "C" fn free(_: sys::napi_env, data: *mut c_void, _: *mut c_void) {
    // SAFETY: it is the box from `create`, and the function is gone.
    drop(unsafe { Box::from_raw(data.cast::<Shortcut>()) });
}
