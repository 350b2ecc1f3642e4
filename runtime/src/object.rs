//! The helpers that only object files call. Generated code in memory has a Rust caller for this.

use std::cell::UnsafeCell;
use std::panic::catch_unwind;
use std::sync::Arc;
use std::sync::atomic::{AtomicPtr, Ordering};

use rowmatch_ir::plan::{Finder, Operation};
use rowmatch_ir::{Moment, Relation, Value};
use serde::{Deserialize, Serialize};

use crate::{Rules, Workspace};

/// The `Rules` of an object file, which holds this as JSON.
#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub operations: Arc<[Operation]>,
    /// The relation of each finder, and the position of its cells among the nested values.
    pub finders: Vec<(Relation, usize)>,
}

impl Manifest {
    /// Fails if an operation calls a function that is not the library's own.
    pub fn to_json(&self) -> serde_json::Result<Vec<u8>> {
        serde_json::to_vec(self)
    }
}

/// The only writable data in an object file.
#[repr(C)]
pub struct Descriptor {
    pub nested: *const Value<'static>,
    pub manifest: *const u8,
    pub manifest_len: usize,
    /// Null until the first call.
    pub rules: AtomicPtr<Rules>,
}

/// The rules that `descriptor` describes, made on first use and kept for good, or null.
///
/// # Safety
///
/// The descriptor is one that the compiler wrote.
#[unsafe(export_name = symbol!(rules))]
pub(crate) unsafe extern "C" fn rules(descriptor: &Descriptor) -> *const Rules {
    let known = descriptor.rules.load(Ordering::Acquire);
    // SAFETY: the caller's promise.
    if known.is_null() { unsafe { initialise(descriptor) } } else { known }
}

/// Threads that race each read the rules, as a fork could leave a lock held.
#[cold]
unsafe fn initialise(descriptor: &Descriptor) -> *const Rules {
    // SAFETY: the descriptor is one that the compiler wrote.
    if let Ok(Some(rules)) = catch_unwind(|| unsafe { read(descriptor) }) {
        let (none, own) = (std::ptr::null_mut(), Box::into_raw(Box::new(rules)));
        let set = descriptor.rules.compare_exchange(none, own, Ordering::AcqRel, Ordering::Acquire);
        if set.is_err() {
            // SAFETY: another thread was first, so nobody else has seen this box.
            drop(unsafe { Box::from_raw(own) });
        }
    }
    descriptor.rules.load(Ordering::Acquire)
}

unsafe fn read(descriptor: &Descriptor) -> Option<Rules> {
    // SAFETY: the compiler wrote a manifest of this length.
    let text = unsafe { std::slice::from_raw_parts(descriptor.manifest, descriptor.manifest_len) };
    let mut json = serde_json::Deserializer::from_slice(text);
    // Types nest more deeply than JSON may by default, but have a limit of their own.
    json.disable_recursion_limit();
    let Manifest { operations, finders } = Manifest::deserialize(&mut json).ok()?;
    let finders = finders.into_iter().map(|(relation, position)| {
        // SAFETY: the compiler wrote a value at each position that the manifest names.
        let Value::List(cells) = (unsafe { *descriptor.nested.add(position) }) else { return None };
        Finder::new(relation, cells).ok()
    });
    let nested_address = descriptor.nested.expose_provenance();
    Some(Rules {
        nested_address,
        data_address: 0,
        operations,
        finders: finders.collect::<Option<_>>()?,
    })
}

thread_local!(static WORKSPACE: UnsafeCell<Workspace> = UnsafeCell::default());

/// This thread's workspace, ready for an event, or null if the thread is ending. Generated code
/// calls nothing that enters again, so it has the workspace to itself.
#[unsafe(export_name = symbol!(enter))]
pub(crate) extern "C" fn enter(now: Option<&Moment>) -> *mut Workspace {
    let Ok(address) = WORKSPACE.try_with(UnsafeCell::get) else { return std::ptr::null_mut() };
    // SAFETY: only this thread has the workspace, and it has finished with its last event.
    let workspace = unsafe { &mut *address };
    workspace.context.set_as_of(now.copied());
    workspace.next_event();
    workspace.log.entries = 0;
    address
}

/// Copies up to `capacity` entries of the trail of this thread's last answer. Gives how many it has.
///
/// # Safety
///
/// `out` is null, or has room for so many.
#[unsafe(export_name = symbol!(last_trail))]
pub(crate) unsafe extern "C" fn last_trail(out: *mut [u32; 2], capacity: usize) -> usize {
    let Ok(address) = WORKSPACE.try_with(UnsafeCell::get) else { return 0 };
    // SAFETY: only this thread has the workspace, and it has finished with its last event.
    let words = unsafe { &*address }.log.trail();
    for (at, &word) in words.iter().enumerate().take(if out.is_null() { 0 } else { capacity }) {
        // SAFETY: the caller's promise.
        unsafe { out.add(at).write([(word >> 32) as u32, word as u32]) };
    }
    words.len()
}

/// Gives 1 if the event has reached a limit, so that its answer cannot be trusted.
#[unsafe(export_name = symbol!(leave))]
pub(crate) extern "C" fn leave(workspace: &Workspace) -> usize {
    workspace.needs_interpreter.into()
}

/// Gives 1 if these bytes are UTF-8, which the other helpers rely on.
///
/// # Safety
///
/// There are `len` bytes at `start`, which is not null.
#[unsafe(export_name = symbol!(is_text))]
pub(crate) unsafe extern "C" fn is_text(start: *const u8, len: usize) -> usize {
    // SAFETY: the caller's promise.
    let bytes = unsafe { std::slice::from_raw_parts(start, len) };
    (bytes.is_ascii() || str::from_utf8(bytes).is_ok()).into()
}
