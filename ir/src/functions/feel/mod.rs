//! What FEEL needs beyond the operations of the IR and the functions that it shares.
//!
//! Positions count from 1, or from -1 at the end, and text is counted in code points.

mod lists;
mod numbers;
mod texts;

use super::Definition;
use crate::{Fault, FaultKind};

pub(super) fn definitions() -> Vec<Definition> {
    let families = [numbers::definitions, texts::definitions, lists::definitions];
    families.iter().flat_map(|family| family()).collect()
}

/// The place, counted from 0, of a position among `len` things.
fn place(position: i32, len: usize) -> Option<usize> {
    let distance = position.unsigned_abs() as usize;
    let place = if position > 0 { Some(distance - 1) } else { len.checked_sub(distance) };
    place.filter(|&place| place < len)
}

/// The same, or a fault that names the `whole` and its size.
fn place_in(whole: &str, position: i32, len: usize) -> Result<usize, Fault> {
    place(position, len).ok_or_else(|| {
        let message = format!("position {position} is outside a {whole} of length {len}");
        Fault::new(FaultKind::Index, message)
    })
}

fn length(length: i32) -> Result<usize, Fault> {
    let negative = |_| Fault::new(FaultKind::Index, format!("the length is negative: {length}"));
    length.try_into().map_err(negative)
}
