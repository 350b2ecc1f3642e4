//! Reading a sheet from CSV or TSV.

use bumpalo::Bump;

use super::{ColumnBuilder, Sheet};
use crate::diagnostic::{Place, Report};
use crate::formats::Notation;
use crate::formats::csv::{Dialect, Header, Record, Repeat, Splitter, whole_records};
use crate::formats::limits::{MAX_RECORD_BYTES, too_long};

pub fn read(
    sheet: &mut Sheet,
    bytes: &[u8],
    wanted: &[&str],
    notation: &Notation,
    report: &mut Report,
) -> Result<(), String> {
    let at = |position: usize, why: String| {
        format!("line {}: {why}", memchr::memchr_iter(b'\n', &bytes[..position]).count() + 1)
    };
    let text = simdutf8::compat::from_utf8(bytes)
        .map_err(|error| at(error.valid_up_to(), notation.not_utf8()))?;
    let header = Header::find(bytes, wanted, notation.delimiter);
    let header = header.ok_or("the table is empty: it needs a header row")?;
    sheet.notation.point_may_group = header.point_may_group;
    let width = header.names.len();
    Sheet::check_size(0, width)?;
    if let Some(start) = overlong_row(bytes, header.dialect) {
        return Err(at(start, too_long("the row") + ", or has a quote that is not closed"));
    }
    let mut columns: Vec<ColumnBuilder> = (0..width).map(|_| ColumnBuilder::default()).collect();
    let mut splitter = Splitter::new(bytes, 0, header.dialect);
    let (mut cells, arena) = (Vec::new(), Bump::new());
    let mut misshapen = 0;
    for number in 1.. {
        cells.clear();
        let Some(record) = splitter.next(&mut cells) else { break };
        let is_empty_line = cells.len() == 1 && text[record.span.range()].trim().is_empty();
        if record.span == header.span {
            sheet.header_number = number;
        }
        if record.span.start <= header.span.start || is_empty_line {
            continue;
        }
        let repeat = header.repeat(text, record.span, &cells);
        if repeat == Some(Repeat::Same) {
            continue;
        }
        let shape = match record.broken {
            _ if repeat == Some(Repeat::Reordered) => Err(Repeat::REORDERED.to_owned()),
            true => Err(Record::BROKEN.to_owned()),
            false if cells.len() == width => Ok(()),
            false => header.fit(bytes, &mut cells, 0),
        };
        if let Err(why) = shape {
            report.error(Place { rows: vec![number], ..Place::from(&sheet.origin) }, why);
            misshapen += 1;
            if misshapen == report.most_listed() {
                return Err("too many rows are misshapen to go on".into());
            }
            continue;
        }
        for (column, cell) in columns.iter_mut().zip(&cells) {
            column.push_text(header.dialect.content(&text[cell.range()], &arena));
        }
        sheet.row_numbers.push(number);
        Sheet::check_size(sheet.rows(), width)?;
    }
    sheet.columns = columns.into_iter().map(ColumnBuilder::finish).collect();
    sheet.stored = vec![None; width];
    sheet.header = header.names;
    Ok(())
}

/// The first rows that are not blank, each with its number.
#[cfg(feature = "cli")]
pub fn top(bytes: &[u8], notation: &Notation) -> Vec<(u32, Vec<String>)> {
    let Some(Header { dialect, .. }) = Header::find(bytes, &[], notation.delimiter) else {
        return Vec::new();
    };
    let rows =
        (1..).zip(Header::first_rows(bytes, dialect)).map(|(number, row)| (number, row.names));
    rows.filter(|(_, cells)| cells.iter().any(|cell| !cell.is_empty())).collect()
}

/// Where the first row starts that is too large.
fn overlong_row(bytes: &[u8], dialect: Dialect) -> Option<usize> {
    let mut start = 0;
    loop {
        match whole_records(bytes.get(start..=start + MAX_RECORD_BYTES)?, dialect) {
            0 => return Some(start),
            length => start += length,
        }
    }
}
