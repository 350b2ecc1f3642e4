//! Writes the boxes of each bin as a bitmap for each run of each axis.

use rowmatch_ir::plan::{Axis, Bitmaps, Data};

use super::grid::Grid;
use crate::plan::codes::runs;
use crate::plan::space::Space;

/// The word at which each bin starts, with the end of the last, and the bitmaps.
pub fn write(
    space: &Space<'_>,
    grid: &Grid,
    axes: &[Axis],
    chunk_words: u32,
    data: &mut Data,
) -> (Vec<u32>, Bitmaps) {
    let (width, firsts) = (chunk_words as usize, Bitmaps::firsts(axes));
    let mut starts = vec![0];
    for bin in grid.bins() {
        starts.push(starts[starts.len() - 1] + bin.len().div_ceil(64 * width) as u32 * chunk_words);
    }
    let (words, all_runs) = (starts[starts.len() - 1], firsts[axes.len()] as usize);
    let members = || grid.bins().flat_map(|bin| bin.chunks(64 * width));

    let (chunks, bits) = data.zeroed::<u64>(words as usize * all_runs);
    for (chunk, members) in bits.chunks_exact_mut(width * all_runs).zip(members()) {
        for (axis, &first) in axes.iter().zip(&firsts) {
            let bits = &mut chunk[first as usize * width..][..axis.size as usize * width];
            // Mark where each box starts and stops; each bitmap is then the one before it, toggled.
            for (position, &member) in members.iter().enumerate() {
                let spans = runs(space.boxes.set(member, axis.dimension), axis.shift);
                for edge in
                    spans.flat_map(|span| [span.start, span.end]).filter(|&edge| edge < axis.size)
                {
                    bits[edge as usize * width + position / 64] ^= 1 << (position % 64);
                }
            }
            (width..bits.len()).for_each(|word| bits[word] ^= bits[word - width]);
        }
    }
    let (rows, numbers) = data.zeroed::<u32>(words as usize * 64);
    for (numbers, members) in numbers.chunks_exact_mut(64 * width).zip(members()) {
        for (number, &member) in numbers.iter_mut().zip(members) {
            *number = space.boxes.rows[member as usize] + 1;
        }
    }
    (starts, Bitmaps { axes: axes.to_vec(), chunk_words, words, chunks, rows })
}
