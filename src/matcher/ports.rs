//! Sorting a batch of events among the ports of a filter, as bitmaps.

use rowmatch_ir::batch::Batch;

use rowmatch_ir::EventError;

use super::{Matcher, Scratch};

/// For each port, which events of a batch leave by it.
#[derive(Debug, Default)]
pub struct Ports {
    /// A bitmap per port, and one more for generated code to mark the events that it is unsure of in.
    bitmaps: Vec<u64>,
    /// The words in a bitmap.
    words: usize,
    /// How many ports there are.
    count: usize,
    /// The words that may not be zero, if those are known. With many ports, few are not.
    used: Option<Vec<usize>>,
    errors: Vec<(usize, EventError)>,
}

impl Ports {
    /// A bit for each event, least significant first, that is set if it leaves by `port`. Ports
    /// count from 1. This is the layout of an Arrow boolean array.
    ///
    /// # Panics
    ///
    /// If there is no such port.
    pub fn bitmap(&self, port: u32) -> &[u64] {
        let ports = &self.bitmaps[..self.count * self.words];
        &ports[(port as usize - 1) * self.words..][..self.words]
    }

    /// The events that failed and so left by no port, by their position in the batch.
    pub fn errors(&self) -> &[(usize, EventError)] {
        &self.errors
    }

    fn clear(&mut self) {
        let Some(used) = &mut self.used else {
            self.used = Some(Vec::new());
            return self.bitmaps.fill(0);
        };
        for word in used.drain(..) {
            self.bitmaps[word] = 0;
        }
    }

    fn record(&mut self, position: usize, outcome: Result<&[u32], EventError>) {
        match outcome {
            Ok(ports) => {
                for &port in ports {
                    let word = (port as usize - 1) * self.words + position / 64;
                    if let (0, Some(used)) = (self.bitmaps[word], &mut self.used) {
                        used.push(word);
                    }
                    self.bitmaps[word] |= 1 << (position % 64);
                }
            }
            Err(error) => self.errors.push((position, error)),
        }
    }
}

impl Matcher {
    /// Matches every event of `batch`, and gives a bitmap of events for each port of a filter.
    /// With few predicates this is far faster than [`find_batch`](Matcher::find_batch), since each
    /// is tested on many events at once. Each row of a table, and each output of a flow, counts as a port.
    pub fn route<'s>(&self, batch: &Batch<'_>, scratch: &'s mut Scratch) -> &'s Ports {
        let mut ports = std::mem::take(&mut scratch.ports);
        let (words, count) = (batch.len().div_ceil(64), self.results.table.rows);
        (ports.words, ports.count) = (words, count);
        let len = (count + 1) * words;
        ports.bitmaps.resize(ports.bitmaps.len().max(len), 0);
        ports.errors.clear();

        let workspace = &mut scratch.work.workspace;
        workspace.next_event();
        match self
            .native
            .as_ref()
            .and_then(|native| native.sift(batch, workspace, &mut ports.bitmaps[..len]))
        {
            Some(any_unsure) => {
                ports.used = None;
                // The events after the last whole word have not been looked at.
                let (whole, rest) = (batch.len() / 64, batch.len() % 64);
                if rest > 0 {
                    (0..count).for_each(|port| ports.bitmaps[port * words + whole] = 0);
                    ports.bitmaps[count * words + whole] = (1 << rest) - 1;
                }
                self.settle_unsure(batch, if any_unsure { 0 } else { whole }, &mut ports, scratch);
            }
            None => {
                let should_sift =
                    batch.len() >= 64 && self.native.as_ref().is_some_and(|it| it.sifts());
                scratch.work.fallback.counts.unbatched +=
                    if should_sift { batch.len() as u64 } else { 0 };
                ports.clear();
                for (position, outcome) in self.find_batch(batch, scratch).iter().enumerate() {
                    ports.record(position, outcome.map_err(EventError::clone));
                }
            }
        }
        scratch.ports = ports;
        &scratch.ports
    }

    /// Matches on its own each event that generated code is unsure of, from this `word` on.
    fn settle_unsure(
        &self,
        batch: &Batch<'_>,
        mut word: usize,
        ports: &mut Ports,
        scratch: &mut Scratch,
    ) {
        let (words, count) = (ports.words, self.results.table.rows);
        let mut event = smallvec::SmallVec::<[_; 16]>::new();
        while let Some(skipped) =
            ports.bitmaps[count * words..][word..words].iter().position(|&bits| bits != 0)
        {
            word += skipped;
            let mut unsure = std::mem::take(&mut ports.bitmaps[count * words + word]);
            (0..count).for_each(|port| ports.bitmaps[port * words + word] &= !unsure);
            while unsure != 0 {
                let position = word * 64 + unsure.trailing_zeros() as usize;
                event.clear();
                event.extend(batch.event(position));
                scratch.work.workspace.release();
                let answer = self.answer_at_same_time(&event, &mut scratch.work);
                let rows = answer.map(|it| it.rows).map_err(|it| batch.explain(position, it));
                ports.record(position, rows);
                unsure &= unsure - 1;
            }
        }
    }
}
