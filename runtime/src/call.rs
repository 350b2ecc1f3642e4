//! Calls an object file's functions, for generated modules.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use crate::raw::{Bump, FromRaw, IntoRaw};
use crate::{Error, ErrorKind};

/// With this much room, most events need one call and no copy.
const USUAL_ROWS: usize = 1024;
const USUAL_RESULTS: usize = 8;

/// An event, the names of its fields, and those of the steps of its flow.
pub trait Event: IntoRaw {
    const FIELDS: &[&str];
    const STEPS: &[&str];
}

/// The rows of `event`, in `rows`.
///
/// # Safety
///
/// `search` calls the object's `match` function, and `E` is its input.
#[inline]
pub unsafe fn find<'r, E: Event>(
    event: &E,
    rows: &'r mut Vec<u32>,
    search: impl Fn(*const c_void, *mut c_void, usize) -> i64,
) -> Result<&'r [u32], Error> {
    let (arena, mut count) = (Bump::new(), USUAL_ROWS);
    let raw = event.to_raw(&arena);
    rows.clear();
    loop {
        rows.reserve(count);
        count = checked::<E>(search(address(&raw), rows.as_mut_ptr().cast(), rows.capacity()))?;
        if count <= rows.capacity() {
            // SAFETY: the function has written this many.
            unsafe { rows.set_len(count) };
            return Ok(rows);
        }
    }
}

/// The first row of `event`, or 0.
#[inline]
pub fn first<E: Event>(
    event: &E,
    search: impl Fn(*const c_void, *mut c_void, usize) -> i64,
) -> Result<u32, Error> {
    let (arena, mut row) = (Bump::new(), 0u32);
    let count = checked::<E>(search(address(&event.to_raw(&arena)), (&raw mut row).cast(), 1))?;
    Ok(if count == 0 { 0 } else { row })
}

/// The results of `event`, in `results`.
///
/// # Safety
///
/// `search` calls the object's `decide` function, `E` is its input and `R` its result.
#[inline]
pub unsafe fn decide<'r, E: Event, R: FromRaw>(
    event: &E,
    results: &'r mut Vec<R>,
    search: impl Fn(*const c_void, *mut c_void, usize) -> i64,
) -> Result<&'r [R], Error> {
    let arena = Bump::new();
    let raw = event.to_raw(&arena);
    let mut room = &mut [const { MaybeUninit::<R::Raw>::uninit() }; USUAL_RESULTS][..];
    results.clear();
    let written = loop {
        let count = checked::<E>(search(address(&raw), room.as_mut_ptr().cast(), room.len()))?;
        if count <= room.len() {
            break &room[..count];
        }
        room = arena.alloc_slice_fill_with(count, |_| MaybeUninit::uninit());
    };
    for result in written {
        // SAFETY: the function has written this many, and `R` copies what it has computed.
        let result = unsafe { R::from_raw(result.assume_init_ref()) };
        results.push(result.ok_or(Error {
            kind: ErrorKind::Failed,
            field: None,
            row: None,
            step: None,
        })?);
    }
    Ok(results)
}

/// The row that `get` writes, if it gives true.
///
/// # Safety
///
/// `get` calls the object's `get_row` function, and `R` is its row.
#[inline]
pub unsafe fn row<R: FromRaw>(get: impl FnOnce(*mut c_void) -> bool) -> Option<R> {
    let mut raw = MaybeUninit::<R::Raw>::uninit();
    // SAFETY: the function has written a row, which points only to the object's data.
    get(raw.as_mut_ptr().cast()).then(|| unsafe { R::from_raw(raw.assume_init_ref()) })?
}

/// The entries that `copy` counts and copies, with the names of their `tables`.
pub fn trail(
    tables: &[&'static str],
    copy: impl Fn(&mut [[u32; 2]]) -> usize,
) -> Vec<(&'static str, u32)> {
    let mut entries = vec![[0; 2]; copy(&mut [])];
    copy(&mut entries);
    let name = |table: u32| tables.get(table as usize).copied().unwrap_or_default();
    entries.into_iter().map(|[table, row]| (name(table), row)).collect()
}

#[inline]
fn checked<E: Event>(result: i64) -> Result<usize, Error> {
    usize::try_from(result).map_err(|_| Error::of(result, E::FIELDS, E::STEPS))
}

fn address<T>(raw: &T) -> *const c_void {
    std::ptr::from_ref(raw).cast()
}
