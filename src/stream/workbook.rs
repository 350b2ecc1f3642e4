//! Storing batches as an Excel workbook. What Excel would change as a number or a date is text.

use std::io::{self, Write};

use arrow_array::RecordBatch;
use arrow_schema::Schema;
use bumpalo::Bump;
use rowmatch_ir::{Kind, Value};
use rust_xlsxwriter::{Format, Worksheet, XlsxError};

use crate::formats::{arrow, text};

/// Excel's limits.
const MOST_ROWS: u32 = 1 << 20;
const MOST_COLUMNS: usize = 1 << 14;
const MOST_DIGITS: i32 = 15;

/// Excel's number for 1970-01-01.
const EPOCH_DAY: f64 = 25_569.0;
/// From 1900-03-01, before which programs disagree about a leap day, to the end of 9999.
const DAYS: std::ops::Range<f64> = 61.0..2_958_466.0;
const MILLIS_PER_DAY: f64 = 86_400_000.0;

/// One worksheet, whose rows wait in a temporary file.
pub struct Workbook {
    book: rust_xlsxwriter::Workbook,
    columns: Vec<(String, Kind)>,
    /// How many rows are written, with the header.
    rows: u32,
    formats: Formats,
}

struct Formats {
    text: Format,
    whole: Format,
    date: Format,
    time: Format,
    datetime: Format,
}

impl Workbook {
    pub fn new(schema: &Schema) -> io::Result<Workbook> {
        if schema.fields().len() > MOST_COLUMNS {
            return Err(too_large(&format!("a worksheet has at most {MOST_COLUMNS} columns")));
        }
        let mut book = rust_xlsxwriter::Workbook::new();
        let sheet = book.add_worksheet_with_constant_memory().map_err(from_xlsx)?;
        let (heading, mut columns) = (Format::new().set_num_format("@").set_bold(), Vec::new());
        for (at, field) in (0..).zip(schema.fields()) {
            let (name, ty) = (field.name(), field.data_type());
            let kind = arrow::kind_of_field(field).ok_or_else(|| {
                io::Error::other(format!(
                    "the column `{name}` has the type {ty}, which a cell cannot hold; \
                     leave it out with --select"
                ))
            })?;
            // A date or number that is wider than its column shows as `###`.
            let width = name.chars().count().clamp(20, 40) as f64;
            sheet.set_column_width(at, width).map_err(from_xlsx)?;
            sheet.write_string_with_format(0, at, name, &heading).map_err(from_xlsx)?;
            columns.push((name.clone(), kind));
        }
        sheet.set_freeze_panes(1, 0).map_err(from_xlsx)?;
        let [text, whole, date, time, datetime] =
            ["@", "0", "yyyy-mm-dd", "hh:mm:ss", "yyyy-mm-dd hh:mm:ss"]
                .map(|code| Format::new().set_num_format(code));
        let formats = Formats { text, whole, date, time, datetime };
        Ok(Workbook { book, columns, rows: 1, formats })
    }

    pub fn write(&mut self, batch: &RecordBatch) -> io::Result<()> {
        if self.rows as usize + batch.num_rows() > MOST_ROWS as usize {
            return Err(too_large(&format!("a worksheet has at most {MOST_ROWS} rows")));
        }
        let (sheet, arena) = (self.book.worksheet_from_index(0).map_err(from_xlsx)?, Bump::new());
        let arrays = batch.columns().iter().map(|array| arrow::values(array, &arena));
        let arrays = arrays.collect::<Result<Vec<_>, _>>().map_err(io::Error::other)?;
        for line in 0..batch.num_rows() {
            for (at, (values, (name, kind))) in (0..).zip(arrays.iter().zip(&self.columns)) {
                let (row, value) = (self.rows, values[line]);
                let place = || format!("row {}, column `{name}`", row + 1);
                arrow::check_range(value, kind)
                    .map_err(|why| io::Error::other(format!("{}: {why}", place())))?;
                self.formats.write(sheet, (row, at), value, kind).map_err(|error| match error {
                    XlsxError::MaxStringLengthExceeded => {
                        too_large(&format!("{}: a cell has at most 32767 characters", place()))
                    }
                    other => from_xlsx(other),
                })?;
            }
            self.rows += 1;
        }
        Ok(())
    }

    pub fn finish(mut self, stream: impl Write + Send) -> io::Result<()> {
        let mut buffered = io::BufWriter::new(stream);
        self.book.save_to_writer(&mut buffered).map_err(from_xlsx)?;
        buffered.flush()
    }
}

impl Formats {
    fn write(
        &self,
        sheet: &mut Worksheet,
        (row, column): (u32, u16),
        value: Value<'_>,
        kind: &Kind,
    ) -> Result<(), XlsxError> {
        match (value, self.number(value)) {
            (Value::Null, _) => return Ok(()),
            (Value::Bool(flag), _) => sheet.write_boolean(row, column, flag),
            (_, Some((number, None))) => sheet.write_number(row, column, number),
            (_, Some((number, Some(format)))) => {
                sheet.write_number_with_format(row, column, number, format)
            }
            _ => sheet.write_string_with_format(row, column, text::show(value, kind), &self.text),
        }
        .map(drop)
    }

    /// The number by which Excel holds all of `value`, if there is one, and its format.
    fn number(&self, value: Value<'_>) -> Option<(f64, Option<&Format>)> {
        let days = |nanos: i128| {
            (nanos % 1_000_000 == 0).then(|| (nanos / 1_000_000) as f64 / MILLIS_PER_DAY)
        };
        let in_calendar = |days: f64| Some(days + EPOCH_DAY).filter(|day| DAYS.contains(day));
        Some(match value {
            Value::Int(number) => (number.into(), None),
            Value::Long(number) if number.unsigned_abs() < 10u64.pow(MOST_DIGITS as u32) => {
                (number as f64, Some(&self.whole))
            }
            Value::Double(number) if number.is_normal() || number == 0.0 => (number, None),
            Value::Decimal(number)
                if number.without_trailing_zeros().precision() <= MOST_DIGITS =>
            {
                (number.to_double(), None)
            }
            Value::Date(date) => (in_calendar(date.epoch_days().into())?, Some(&self.date)),
            Value::Time(time) => (days(time.nanos().into())?, Some(&self.time)),
            Value::DateTime(at) => (in_calendar(days(at.total_nanos())?)?, Some(&self.datetime)),
            _ => return None,
        })
    }
}

fn too_large(limit: &str) -> io::Error {
    io::Error::other(format!("{limit}; write CSV or Parquet instead"))
}

/// Keeps the kind of an I/O error, by which a closed pipe is known.
fn from_xlsx(error: XlsxError) -> io::Error {
    match error {
        XlsxError::IoError(error) | XlsxError::ZipError(zip::result::ZipError::Io(error)) => error,
        other => io::Error::other(other),
    }
}
