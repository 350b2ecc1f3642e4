//! A column of trails. Each is JSON text, so the column keeps its type when the model gains a table.

use arrow_array::StringArray;
use arrow_buffer::{NullBuffer, OffsetBuffer};

use crate::matcher::Trail;

#[derive(Default)]
pub struct Trails {
    text: Vec<u8>,
    /// That of a failed event is 0.
    lengths: Vec<usize>,
}

impl Trails {
    /// Adds the trail of an event that has so many lines.
    pub fn push(&mut self, trail: Option<Trail<'_>>, lines: usize) {
        let start = self.text.len();
        trail.filter(|_| lines > 0).inspect(|trail| trail.write_json(&mut self.text));
        let first = start..self.text.len();
        (1..lines).for_each(|_| self.text.extend_from_within(first.clone()));
        self.lengths.extend(std::iter::repeat_n(first.len(), lines));
    }

    pub(super) fn append(&mut self, later: Trails) {
        self.text.extend(later.text);
        self.lengths.extend(later.lengths);
    }

    pub fn finish(self) -> Result<StringArray, String> {
        if i32::try_from(self.text.len()).is_err() {
            return Err("the trails take more than the 2 GB that a column holds".to_owned());
        }
        let nulls = NullBuffer::from_iter(self.lengths.iter().map(|&length| length > 0));
        Ok(StringArray::new(
            OffsetBuffer::from_lengths(self.lengths),
            self.text.into(),
            Some(nulls),
        ))
    }
}
