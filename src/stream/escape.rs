//! Keeps a spreadsheet from running the text of CSV output, by an apostrophe before it.

use wide::u8x16;

use crate::formats::csv::{Dialect, Splitter};

/// What starts a formula. Spreadsheets in East Asia take the wide forms too.
const SIGNS: [&str; 8] = ["=", "@", "+", "-", "＝", "＠", "＋", "－"];
/// The first bytes of those.
const SIGN_BYTES: [u8; 5] = [b'=', b'@', b'+', b'-', 0xef];
/// What a spreadsheet may skip at the start of a cell.
const SKIPPED: &[u8] = b"\t\r\n";

/// Marks each formula as text in the lines of `csv` from `start`, and says how many there were.
pub fn formulas(csv: &mut Vec<u8>, start: usize, dialect: Dialect) -> usize {
    if !may_have_formula(&csv[start..], dialect) {
        return 0;
    }
    let lines = csv.split_off(start);
    let (mut splitter, mut cells) = (Splitter::new(&lines, 0, dialect), Vec::new());
    let (mut copied, mut count) = (0, 0);
    while let Some(record) = splitter.next(&mut cells) {
        let rest = cells.pop_if(|_| record.broken).map(|cell| cell.range());
        // A spreadsheet has its own idea of where the cells end after a stray quote.
        let guessed = rest.into_iter().flat_map(|rest| {
            let pieces = lines[rest.clone()].split(|&byte| byte == dialect.delimiter);
            pieces.scan(rest.start, |next, piece| {
                let start = std::mem::replace(next, *next + piece.len() + 1);
                Some(start..start + piece.len())
            })
        });
        for cell in cells.drain(..).map(|cell| cell.range()).chain(guessed) {
            if let Some(offset) = formula_in(&lines[cell.clone()]) {
                csv.extend(&lines[copied..cell.start + offset]);
                csv.push(b'\'');
                (copied, count) = (cell.start + offset, count + 1);
            }
        }
    }
    csv.extend(&lines[copied..]);
    count
}

/// Where the text of a cell starts, if it is a formula.
fn formula_in(cell: &[u8]) -> Option<usize> {
    match cell {
        [b'"', b'"', text @ ..] => is_formula(text).then_some(2),
        [b'"', text @ .., b'"'] | [b'"', text @ ..] => is_formula(text).then_some(1),
        text => is_formula(text).then_some(0),
    }
}

fn is_formula(mut text: &[u8]) -> bool {
    while let [first, rest @ ..] = text
        && SKIPPED.contains(first)
    {
        text = rest;
    }
    match text {
        [b'+' | b'-', rest @ ..] => !is_number(rest),
        _ => SIGNS.iter().any(|sign| text.starts_with(sign.as_bytes())),
    }
}

/// Whether the text after a sign is a number, an amount of money or a phone number.
fn is_number(text: &[u8]) -> bool {
    let is_part = |c: char| c.is_ascii_digit() || " .,'()/-%$€£¥\u{a0}\u{202f}".contains(c);
    str::from_utf8(text).is_ok_and(|text| text.chars().all(is_part) || text.parse::<f64>().is_ok())
}

/// Rules out nearly all output far more quickly than it can be split into cells.
fn may_have_formula(lines: &[u8], dialect: Dialect) -> bool {
    let is_separator = |&byte: &u8| byte == dialect.delimiter || byte == dialect.newline;
    let is_suspect = |sign: usize| {
        let (before, after) = lines.split_at(sign);
        let is_negative = || {
            let end = after[1..].iter().find(|byte| !matches!(byte, b'0'..=b'9' | b'.'));
            after[0] == b'-' && end.is_some_and(is_separator)
        };
        let cell = || after.split(is_separator).next().unwrap_or(after).trim_ascii_end();
        // In quotes, a separator need not end the cell.
        before.iter().rfind(|byte| !SKIPPED.contains(byte)) == Some(&b'"')
            || !is_negative() && is_formula(cell())
    };
    let any_of = |lanes: u8x16, bytes: [u8; 5]| {
        bytes
            .map(|byte| lanes.simd_eq(u8x16::splat(byte)))
            .into_iter()
            .fold(u8x16::ZERO, |a, b| a | b)
    };
    let openers = [dialect.delimiter, b'"', SKIPPED[0], SKIPPED[1], SKIPPED[2]];
    let Some(shifted) = lines.get(1..) else { return false };
    let (chunks, tail) = shifted.as_chunks::<16>();
    for (number, (&bytes, &before)) in chunks.iter().zip(lines.as_chunks().0).enumerate() {
        let signs = any_of(bytes.into(), SIGN_BYTES) & any_of(before.into(), openers);
        let mut signs = signs.to_bitmask();
        while signs != 0 {
            if is_suspect(1 + number * 16 + signs.trailing_zeros() as usize) {
                return true;
            }
            signs &= signs - 1;
        }
    }
    let starts_cell = |&at: &usize| at == 0 || openers.contains(&lines[at - 1]);
    let rest = std::iter::once(0).chain(lines.len() - tail.len()..lines.len());
    rest.filter(|&at| SIGN_BYTES.contains(&lines[at])).filter(starts_cell).any(is_suspect)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_formula_is_found_wherever_it_lies() {
        let dialect = Dialect { delimiter: b',', newline: b'\n', padded: false };
        for (cell, escaped) in [
            ("=1", "'=1"),
            ("@a", "'@a"),
            ("＝1", "'＝1"),
            ("-1+cmd|a", "'-1+cmd|a"),
            ("\t+A1", "'\t+A1"),
            ("\"-1,2+A1\"", "\"'-1,2+A1\""),
            ("\"\n-1,2+A1\"", "\"'\n-1,2+A1\""),
            ("\"\"=1", "\"\"'=1"),
            ("\"a\"b,=1", "\"a\"b,'=1"),
        ] {
            for (width, after) in (0..40).flat_map(|n| [(n, "\n"), (n, ",b,-5,cdefghijklmno\r\n")])
            {
                let before = format!("{}{}", "a".repeat(width), &","[..width.min(1)]);
                let mut csv = format!("=old\n{before}{cell}{after}").into_bytes();
                assert_eq!(formulas(&mut csv, 5, dialect), 1, "{cell} after {width}");
                assert_eq!(csv, format!("=old\n{before}{escaped}{after}").as_bytes());
            }
        }
        let harmless =
            "-5,-1.5e+20,-,+49 (170) 1-2,-$5,a=b,\"a,=b\",\"\"\"=\",\"-1,5\",-Infinity\r\n";
        assert_eq!(formulas(&mut harmless.into(), 0, dialect), 0);
    }
}
