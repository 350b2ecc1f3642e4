//! Reading a column of cells at once, in a loop for its type.
//!
//! Only the plainest spellings are read here.

use bumpalo::Bump;
use rowmatch_ir::batch::BatchColumn;
use rowmatch_ir::{Date, Kind, Value};

use super::TextRows;
use crate::formats::word::Word;
use crate::formats::{Notation, json, time};

/// Reads a column. `other` gives the value of each event whose cell is not read here.
pub fn read<'a>(
    rows: &TextRows<'a>,
    column: usize,
    kind: &Kind,
    notation: &Notation,
    arena: &'a Bump,
    mut other: impl FnMut(usize) -> Value<'a>,
) -> BatchColumn<'a> {
    let (len, mut left) = (rows.events.len(), Vec::new());
    let cells = rows.cells.chunks_exact(rows.width).map(|cells| cells[column].range());
    macro_rules! fill {
        ($blank:expr, |$cell:ident| $read:expr) => {{
            let plain = arena.alloc_slice_fill_copy(len, $blank);
            for (event, (value, $cell)) in plain.iter_mut().zip(cells).enumerate() {
                match $read {
                    Some(read) => *value = read,
                    None => left.push(event),
                }
            }
            if left.is_empty() {
                return (&*plain).into();
            }
            arena.alloc_slice_fill_iter(plain.iter().map(|&value| Value::from(value)))
        }};
    }
    let (text, bytes) = (rows.text, rows.text.as_bytes());
    let short = |cell: &std::ops::Range<usize>| Word::at(bytes, cell.clone());
    let is_json = rows.dialect.is_none();
    let has_point = is_json || notation.decimal != Some(',');
    let may_group = notation.point_may_group;
    let values = match kind {
        Kind::Bool => fill!(false, |cell| short(&cell).and_then(Word::bool)),
        Kind::Int => fill!(0_i32, |cell| {
            short(&cell).and_then(Word::digits).or_else(|| text[cell].parse().ok())
        }),
        Kind::Long => fill!(0_i64, |cell| {
            short(&cell).and_then(Word::digits).map(i64::from).or_else(|| text[cell].parse().ok())
        }),
        Kind::Double if has_point => fill!(0.0_f64, |cell| {
            let long = || text[cell.clone()].parse().ok().filter(|value: &f64| value.is_normal());
            let is_plain = |_: &f64| !may_group || notation.has_plain_point(&text[cell.clone()]);
            short(&cell).and_then(Word::fraction).or_else(long).filter(is_plain)
        }),
        Kind::String if is_json => fill!("", |cell| json::unescaped_part(text, cell)),
        Kind::Date if is_json => fill!(Date::from(chrono::NaiveDate::MIN), |cell| {
            json::unescaped_part(text, cell).and_then(time::iso_date).map(Into::into)
        }),
        Kind::String if rows.dialect.is_some_and(|dialect| !dialect.padded) => {
            fill!("", |cell| {
                Some(&text[cell])
                    .filter(|cell| cell.bytes().next().is_some_and(|first| first != b'"'))
            })
        }
        Kind::Date => fill!(Date::from(chrono::NaiveDate::MIN), |cell| time::iso_date(&text[cell])
            .map(Into::into)),
        _ => return (&*arena.alloc_slice_fill_with(len, other)).into(),
    };
    left.into_iter().for_each(|event| values[event] = other(event));
    (&*values).into()
}
