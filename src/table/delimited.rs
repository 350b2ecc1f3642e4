//! Reading a sheet from CSV or TSV.

use bumpalo::Bump;

use super::{ColumnBuilder, Sheet};
use crate::diagnostic::{Place, Report};
use crate::formats::Notation;
use crate::formats::csv::{Header, Record, Splitter};

pub fn read(
    sheet: &mut Sheet,
    bytes: &[u8],
    wanted: &[&str],
    notation: &Notation,
    report: &mut Report,
) -> Result<(), String> {
    let text = simdutf8::compat::from_utf8(bytes).map_err(|error| {
        let line = memchr::memchr_iter(b'\n', &bytes[..error.valid_up_to()]).count() + 1;
        format!("line {line}: {}", notation.not_utf8())
    })?;
    let header = Header::find(bytes, wanted, notation.delimiter);
    let header = header.ok_or("the table is empty: it needs a header row")?;
    let width = header.names.len();
    Sheet::check_size(0, width)?;
    let mut columns: Vec<ColumnBuilder> = (0..width).map(|_| ColumnBuilder::default()).collect();
    let mut splitter = Splitter::new(bytes, 0, header.dialect);
    let (mut cells, arena) = (Vec::new(), Bump::new());
    let mut misshapen = 0;
    for number in 1.. {
        cells.clear();
        let Some(record) = splitter.next(&mut cells) else { break };
        let is_empty_line = cells.len() == 1 && text[record.span.range()].trim().is_empty();
        if record.span.start <= header.span.start || is_empty_line {
            continue;
        }
        let shape = match record.broken {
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
