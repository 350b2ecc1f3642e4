//! Writes sorted strings as a trie of seven-byte chunks.

use std::ops::Range;

use rowmatch_ir::plan::{Data, Trie};

use super::sorted;

/// A trie that gives `first`, plus how many of `cuts` are at or below a string.
pub fn write(cuts: &[&[u8]], first: u32, backward: bool, data: &mut Data) -> Trie {
    // Position 0 means "no node", so it is never used.
    let mut builder = Builder { cuts, first, words: vec![0], unwritten: Vec::new() };
    let (chunks, links) = builder.contents(&builder.split(0..cuts.len(), 0), 0, 0);
    while let Some(Reserved { position, groups, start, depth }) = builder.unwritten.pop() {
        let (chunks, links) = builder.contents(&groups, start, depth);
        let keys = chunks.iter().map(|chunk| (chunk - 1) as u64);
        let words = [chunks.len() as u64].into_iter().chain(keys).chain(links);
        builder.words[position..].iter_mut().zip(words).for_each(|(place, word)| *place = word);
    }
    let nodes = (builder.words.len() > 1).then(|| data.array(&builder.words));
    Trie { backward, root: sorted::write(&chunks, data), root_links: data.array(&links), nodes }
}

struct Builder<'c> {
    cuts: &'c [&'c [u8]],
    first: u32,
    words: Vec<u64>,
    /// A work list rather than recursion, since a string may be very long.
    unwritten: Vec<Reserved>,
}

/// A chunk, and the cuts that have it.
type Group = (i64, Range<usize>);

/// A node that has its place but not yet its contents.
struct Reserved {
    position: usize,
    groups: Vec<Group>,
    start: usize,
    depth: usize,
}

impl Builder<'_> {
    fn split(&self, range: Range<usize>, depth: usize) -> Vec<Group> {
        let mut groups: Vec<Group> = Vec::new();
        for position in range {
            let chunk = Trie::chunk(&self.cuts[position][depth..]);
            match groups.last_mut() {
                Some((last, cuts)) if *last == chunk => cuts.end += 1,
                _ => groups.push((chunk, position..position + 1)),
            }
        }
        groups
    }

    /// The chunks and links of the node whose cuts begin at `start`. Reserves its children.
    fn contents(&mut self, groups: &[Group], start: usize, depth: usize) -> (Vec<i64>, Vec<u64>) {
        let first = u64::from(self.first);
        let mut links = vec![first + start as u64];
        for (_, cuts) in groups {
            let depth = depth + Trie::CHUNK_BYTES;
            let mut position = 0;
            if self.cuts[cuts.start].len() > depth {
                let groups = self.split(cuts.clone(), depth);
                position = self.words.len();
                self.words.resize(position + 2 + 2 * groups.len(), 0);
                self.unwritten.push(Reserved { position, groups, start: cuts.start, depth });
            }
            links.push((position as u64) << 32 | (first + cuts.end as u64));
        }
        (groups.iter().map(|(chunk, _)| *chunk).collect(), links)
    }
}
