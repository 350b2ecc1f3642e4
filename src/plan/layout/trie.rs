//! Writes sorted strings as a trie of seven-byte chunks.

use std::ops::Range;

use rowmatch_ir::plan::{Data, Trie};

use super::sorted;

/// A trie that gives `first`, plus how many of `cuts` are at or below a string.
pub fn write(cuts: &[&[u8]], first: u32, backward: bool, data: &mut Data) -> Trie {
    let mut builder = Builder { cuts, first, words: Vec::new(), unwritten: Vec::new() };
    builder.node(0..cuts.len(), 0);
    let count = builder.words[0] as usize;
    // The root is kept apart, but for one word, since position 0 means "no node".
    let moved = 1 + 2 * count;
    // Depth first, so that a small subtree lies in one or two cache lines.
    while let Some(Child { link, cuts, depth }) = builder.unwritten.pop() {
        builder.words[link] |= ((builder.words.len() - moved) as u64) << 32;
        builder.node(cuts, depth);
    }
    let mut words = builder.words;
    let has_nodes = words.len() > moved + 1;
    words.resize(words.len() + Trie::PADDING / 8, 0);
    let chunks: Vec<i64> = words[1..=count].iter().map(|&key| key as i64 + 1).collect();
    let (root, root_links) = (sorted::write(&chunks, data), data.array(&words[count + 1..=moved]));
    Trie { backward, root, root_links, nodes: has_nodes.then(|| data.array(&words[moved..])) }
}

struct Builder<'c> {
    cuts: &'c [&'c [u8]],
    first: u32,
    words: Vec<u64>,
    /// A work list rather than recursion, since a string may be very long.
    unwritten: Vec<Child>,
}

/// A chunk, and the cuts that have it.
type Group = (i64, Range<usize>);

/// A node that is yet to be written, and the word that is to link to it.
struct Child {
    link: usize,
    cuts: Range<usize>,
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

    /// Appends the node of these cuts, and notes its children.
    fn node(&mut self, cuts: Range<usize>, depth: usize) {
        let (groups, first) = (self.split(cuts.clone(), depth), u64::from(self.first));
        self.words.push(groups.len() as u64);
        self.words.extend(groups.iter().map(|(chunk, _)| (chunk - 1) as u64));
        self.words.push(first + cuts.start as u64);
        for (_, cuts) in groups {
            let (link, depth) = (self.words.len(), depth + Trie::CHUNK_BYTES);
            self.words.push(first + cuts.end as u64);
            if self.cuts[cuts.start].len() > depth {
                self.unwritten.push(Child { link, cuts, depth });
            }
        }
    }
}
