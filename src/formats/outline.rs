//! The text around the values of a JSON object.
//!
//! The events of one source nearly always have the same keys, in one order and with the same
//! spaces. An object that fits the outline of an earlier one has its members where that had them,
//! so no key needs to be read or looked up.

use std::ops::Range;

use super::members::{members, value_end};
use super::word::eight;

/// After so many objects that do not fit, the outline of the last one is tried instead.
const PATIENCE: usize = 64;

/// An outline, with a note on each member.
pub struct Outline<T> {
    /// None, until an object has been traced.
    pieces: Vec<Piece>,
    pub notes: Vec<T>,
    misfits: usize,
}

/// Up to eight bytes that are not part of a value.
struct Piece {
    bytes: u64,
    mask: u64,
    length: usize,
    is_before_value: bool,
}

impl<T> Default for Outline<T> {
    fn default() -> Self {
        Outline { pieces: Vec::new(), notes: Vec::new(), misfits: 0 }
    }
}

impl<T> Outline<T> {
    /// Succeeds if `json` is an object of this outline. `member` is given the note on each member
    /// and the place of its value, as far as they fit, and can give up.
    #[inline(always)]
    pub fn fit(
        &self,
        json: &str,
        mut member: impl FnMut(&T, Range<usize>) -> Option<()>,
    ) -> Option<()> {
        let (mut position, mut notes) = (0, self.notes.iter());
        for piece in &self.pieces {
            (eight(json.as_bytes(), position) & piece.mask == piece.bytes).then_some(())?;
            position += piece.length;
            if piece.is_before_value {
                let start = position;
                position = value_end(json, start)?;
                member(notes.next()?, start..position)?;
            }
        }
        (position == json.len() && position > 0).then_some(())
    }

    /// Counts an object that did not fit, and says whether to [trace](Self::trace) it.
    pub fn is_due(&mut self) -> bool {
        self.misfits += 1;
        self.misfits % PATIENCE == 1
    }

    /// Becomes the outline of `json`, with the `note` on each key and the place of its value. If
    /// that is no object, nothing fits.
    pub fn trace(&mut self, json: &str, mut note: impl FnMut(&str, Range<usize>) -> T) {
        self.pieces.clear();
        self.notes.clear();
        let mut position = 0;
        let traced = members(json, |key, value| {
            let start = value.as_ptr().addr() - json.as_ptr().addr();
            self.add(&json[position..start], true);
            position = start + value.len();
            self.notes.push(note(key, start..position));
            Ok(())
        });
        match traced {
            Ok(()) => self.add(&json[position..], false),
            Err(_) => self.forget(),
        }
    }

    /// Lets nothing fit.
    pub fn forget(&mut self) {
        self.pieces.clear();
    }

    fn add(&mut self, text: &str, is_before_value: bool) {
        let mut pieces = text.as_bytes().chunks(8);
        while let Some(piece) = pieces.next() {
            self.pieces.push(Piece {
                bytes: eight(piece, 0),
                mask: u64::MAX >> (64 - 8 * piece.len()),
                length: piece.len(),
                is_before_value: is_before_value && pieces.len() == 0,
            });
        }
    }
}
