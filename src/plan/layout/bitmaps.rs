//! Writes a bitmap of boxes for each run of each axis.

use rowmatch_ir::plan::{Axis, Bitmap, Data, Leaf};

use crate::plan::codes::runs;
use crate::plan::cost::bitmap_words;
use crate::plan::space::Space;

pub fn write(space: &Space<'_>, members: &[u32], axes: &[Axis], data: &mut Data) -> Leaf {
    let words = bitmap_words(members.len());
    let bitmap = |&axis: &Axis| {
        let (table, bits) = data.zeroed::<u64>(axis.size as usize * words);
        // Mark where each box starts and stops; each bitmap is then the one before it, toggled.
        for (position, &member) in members.iter().enumerate() {
            let spans = runs(space.boxes.set(member, axis.dimension), axis.shift);
            for edge in
                spans.flat_map(|span| [span.start, span.end]).filter(|&edge| edge < axis.size)
            {
                bits[edge as usize * words + position / 64] ^= 1 << (position % 64);
            }
        }
        (words..bits.len()).for_each(|word| bits[word] ^= bits[word - words]);
        Bitmap { axis, table }
    };
    let bitmaps = axes.iter().map(bitmap).collect();
    let (rows, numbers) = data.zeroed::<u32>(words * 64);
    for (number, &member) in numbers.iter_mut().zip(members) {
        *number = space.boxes.rows[member as usize] + 1;
    }
    Leaf::Bitmaps { bitmaps, words: words as u32, rows }
}
