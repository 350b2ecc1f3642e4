//! Enters boxes in the bins that they touch, and writes the directory of those bins.

use hashbrown::HashMap;
use rowmatch_ir::plan::{Axis, Data, Directory, Leaf};

use super::perfect;
use crate::plan::codes::runs;
use crate::plan::space::{Space, bin_count};
use crate::plan::tree::Tree;

/// The boxes of each bin, in order.
pub struct Grid {
    /// The number of each bin in use, if the directory is hashed. Otherwise every bin is listed.
    numbers: Option<Vec<u64>>,
    starts: Vec<u32>,
    entries: Vec<u32>,
}

impl Grid {
    pub fn new(space: &Space<'_>, members: &[u32], axes: &[Axis], hashed: bool) -> Grid {
        let (mut numbers, mut positions) = (Vec::new(), HashMap::new());
        let mut pairs: Vec<(u32, u32)> = Vec::with_capacity(members.len());
        for &member in members {
            each_bin(space, member, axes, 0, &mut |bin| {
                let position = match hashed {
                    false => bin as u32,
                    true => *positions.entry(bin).or_insert_with(|| {
                        numbers.push(bin);
                        numbers.len() as u32 - 1
                    }),
                };
                pairs.push((position, member));
            });
        }

        let bins = if hashed { numbers.len() } else { bin_count(axes) as usize };
        let mut starts = vec![0; bins + 1];
        pairs.iter().for_each(|&(bin, _)| starts[bin as usize] += 1);
        (1..=bins).for_each(|bin| starts[bin] += starts[bin - 1]);
        let mut entries = vec![0; pairs.len()];
        for &(bin, member) in pairs.iter().rev() {
            starts[bin as usize] -= 1;
            entries[starts[bin as usize] as usize] = member;
        }
        Grid { numbers: hashed.then_some(numbers), starts, entries }
    }

    pub fn of_tree(tree: &Tree) -> Grid {
        Grid { numbers: None, starts: tree.starts.clone(), entries: tree.entries.clone() }
    }

    pub fn of_lists(bins: impl Iterator<Item = impl Iterator<Item = u32>>) -> Grid {
        let mut grid = Grid { numbers: None, starts: vec![0], entries: Vec::new() };
        for bin in bins {
            grid.entries.extend(bin);
            grid.starts.push(grid.entries.len() as u32);
        }
        grid
    }

    pub fn bins_mut(&mut self) -> impl Iterator<Item = &mut [u32]> {
        let mut rest = &mut self.entries[..];
        self.starts
            .windows(2)
            .filter_map(move |ends| rest.split_off_mut(..(ends[1] - ends[0]) as usize))
    }

    /// How many boxes the bin of an average box has.
    pub fn typical_bin(&self) -> usize {
        self.bins().map(|bin| bin.len() * bin.len()).sum::<usize>() / self.entries.len().max(1)
    }

    pub fn bins(&self) -> impl Iterator<Item = &[u32]> + Clone {
        self.starts.windows(2).map(|ends| &self.entries[ends[0] as usize..ends[1] as usize])
    }

    pub fn largest_bin(&self) -> usize {
        self.bins().map(<[u32]>::len).max().unwrap_or(0)
    }

    /// Writes each bin as a list of rows, of which only the first counts if `takes_first`.
    pub fn write_lists(
        &mut self,
        space: &Space<'_>,
        takes_first: bool,
        data: &mut Data,
    ) -> (Directory, Leaf) {
        let (mut starts, mut rows) = (vec![0], Vec::with_capacity(self.entries.len()));
        for bin in self.bins() {
            let mut last = 0;
            for &member in &bin[..if takes_first { bin.len().min(1) } else { bin.len() }] {
                let row = space.boxes.rows[member as usize] + 1;
                rows.extend((row != std::mem::replace(&mut last, row)).then_some(row));
            }
            starts.push(rows.len() as u32);
        }
        (self.starts, self.entries) = (starts, rows);

        if self.largest_bin() <= 1 {
            let only: Vec<u32> = self.bins().map(|bin| bin.first().copied().unwrap_or(0)).collect();
            return (self.write_slots(&only, data), Leaf::Single);
        }
        let list = data.array(&self.entries);
        data.packed(&[0; 4 * Leaf::OVERSHOOT]);
        (self.write_spans(&self.starts, data), Leaf::List(list))
    }

    /// Writes a directory in which each bin has its start, and the next one's for an end.
    pub fn write_spans(&self, starts: &[u32], data: &mut Data) -> Directory {
        match &self.numbers {
            None => Directory::Direct(data.array(starts)),
            Some(numbers) => Directory::Hashed(perfect::of_keys(
                numbers,
                |at| [starts[at], starts[at + 1]],
                data,
            )),
        }
    }

    /// Writes a directory with one number for each bin.
    pub fn write_slots(&self, slots: &[u32], data: &mut Data) -> Directory {
        match &self.numbers {
            None => Directory::Direct(data.array(slots)),
            Some(numbers) => Directory::Hashed(perfect::of_keys(numbers, |at| [slots[at]], data)),
        }
    }
}

fn each_bin(
    space: &Space<'_>,
    member: u32,
    axes: &[Axis],
    outer: u64,
    visit: &mut impl FnMut(u64),
) {
    let [axis, inner @ ..] = axes else { return visit(outer) };
    for span in runs(space.boxes.set(member, axis.dimension), axis.shift) {
        for run in span.start..span.end {
            let bin = outer * u64::from(axis.size) + u64::from(run - axis.first.unwrap_or(0));
            each_bin(space, member, inner, bin, visit);
        }
    }
}
