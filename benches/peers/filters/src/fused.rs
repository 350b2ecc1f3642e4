//! One comparison as one loop, in the widest vectors of the CPU that this is built for.

use arrow_array::{Array, Int32Array};

/// Sets a bit of `mask` for each value that is neither null nor below `bound`.
#[inline]
pub fn at_least(values: &Int32Array, bound: i32, mask: &mut [u64]) {
    let (blocks, rest) = values.values().as_chunks::<64>();
    for (word, block) in mask.iter_mut().zip(blocks) {
        *word = block_at_least(block, bound);
    }
    if !rest.is_empty() {
        mask[blocks.len()] = bits_at_least(rest, bound);
    }
    if let Some(nulls) = values.nulls() {
        let valid = nulls.inner().bit_chunks();
        mask.iter_mut().zip(valid.iter_padded()).for_each(|(word, valid)| *word &= valid);
    }
}

#[inline]
fn bits_at_least(values: &[i32], bound: i32) -> u64 {
    values.iter().enumerate().fold(0, |bits, (at, &value)| bits | u64::from(value >= bound) << at)
}

#[cfg(target_feature = "avx512f")]
#[inline]
fn block_at_least(block: &[i32; 64], bound: i32) -> u64 {
    use std::arch::x86_64::{_mm512_cmpge_epi32_mask, _mm512_loadu_epi32, _mm512_set1_epi32};

    block.as_chunks::<16>().0.iter().enumerate().fold(0, |bits, (at, lanes)| {
        // SAFETY: the build has AVX-512, and `lanes` is as long as the vector that is loaded.
        let passed = unsafe {
            _mm512_cmpge_epi32_mask(_mm512_loadu_epi32(lanes.as_ptr()), _mm512_set1_epi32(bound))
        };
        bits | u64::from(passed) << (16 * at)
    })
}

/// Narrower vectors are left to the compiler.
#[cfg(not(target_feature = "avx512f"))]
#[inline]
fn block_at_least(block: &[i32; 64], bound: i32) -> u64 {
    bits_at_least(block, bound)
}
