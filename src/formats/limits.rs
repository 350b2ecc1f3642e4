//! How large the things in a file may be.

/// The size of the largest event or row, in bytes.
pub const MAX_RECORD_BYTES: usize = 16 << 20;
/// The most columns that events may have. Those of JSON are all the keys that they use.
pub const MAX_EVENT_COLUMNS: usize = 1 << 16;
/// A file that is held in memory has fewer bytes than this, also once it is unpacked.
pub const MAX_FILE_BYTES: u64 = u32::MAX as u64;

/// Anything may unpack to this many bytes, and to so many times its own size.
const FREE_BYTES: u64 = 64 << 20;
const MAX_RATIO: u64 = 200;

/// What so many bytes must stay below when they are unpacked into memory.
pub fn unpacked_limit(packed: usize) -> u64 {
    (packed as u64).saturating_mul(MAX_RATIO).clamp(FREE_BYTES, MAX_FILE_BYTES)
}

/// Fails if `packed` bytes may not become `unpacked` ones. `remedy` says how to pack them less.
pub fn check_unpacked(packed: usize, unpacked: u64, remedy: &str) -> Result<(), String> {
    match unpacked_limit(packed) {
        limit if unpacked < limit => Ok(()),
        MAX_FILE_BYTES => Err(too_large()),
        _ => Err(format!(
            "it unpacks to more than the limit of {MAX_RATIO} times its size; {remedy}"
        )),
    }
}

/// What to say of [`MAX_FILE_BYTES`] or more.
pub fn too_large() -> String {
    "it is larger than the limit of 4 GB".into()
}

/// What to say of more than [`MAX_RECORD_BYTES`].
pub fn too_long(what: &str) -> String {
    format!("{what} is larger than the limit of {} MB", MAX_RECORD_BYTES >> 20)
}
