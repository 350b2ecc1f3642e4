//! Writes sorted strings as numbers, where each fits in one.

use rowmatch_ir::plan::{Data, Encoder, Numeral};

use super::sorted;

/// An encoder that gives `first`, plus how many of `cuts` are at or below a string.
pub fn write(cuts: &[&[u8]], first: u32, backward: bool, data: &mut Data) -> Option<Encoder> {
    let mut occurs = [false; 256];
    cuts.iter().flat_map(|cut| cut.iter()).for_each(|&byte| occurs[usize::from(byte)] = true);
    // Each byte that occurs has a digit, and so has each run of others: no cut tells those apart.
    let (mut digits, mut base) = ([0; 257], 1);
    for byte in 0..256 {
        base += u32::from(byte == 0 || occurs[byte] || occurs[byte - 1]);
        digits[byte] = u8::try_from(base - 1).ok()?;
    }
    (digits[usize::from(Numeral::END)], digits[256]) = (0, Numeral::END);
    let length = u32::try_from(cuts.iter().map(|cut| cut.len()).max()?).ok()?;
    i64::from(base).checked_pow(length)?;

    let number = |cut: &&[u8]| {
        let bytes = cut.iter().chain(std::iter::repeat(&Numeral::END)).take(length as usize);
        bytes.fold(0, |number, &byte| {
            number * i64::from(base) + i64::from(digits[usize::from(byte)])
        })
    };
    let numbers: Vec<i64> = cuts.iter().map(number).collect();
    let numeral = Numeral { backward, digits: data.array(&digits[..]), base, length };
    Some(Encoder::Numeral(numeral, sorted::write(&numbers, data), first))
}
