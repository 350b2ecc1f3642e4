//! Lends Arrow record batches to a matcher.

use std::collections::BTreeMap;

use arrow_array::RecordBatch;
use arrow_schema::DataType;
use bumpalo::Bump;
use chrono_tz::Tz;
use rowmatch_ir::batch::{Batch, BatchColumn, BatchError};
use rowmatch_ir::{EventError, Field, Kind, Value};

use super::{check_foreign, check_range, converted, kind_of, kind_of_field, values};
use crate::formats::convert::has_record;
use crate::formats::{Notation, json, names};

/// Turns Arrow record batches into [`Batch`]es of a model's input. Get one from
/// [`Model::arrow_reader`](crate::Model::arrow_reader), and reuse it.
///
/// Columns bind by name. Bools, integers, doubles, decimals, strings, dates, times and dictionaries
/// of these are read where they lie, however they are sliced. Others, such as lists and structs,
/// are copied first. A value that does not fit its field fails its own event.
///
/// ```
/// use std::sync::Arc;
///
/// use arrow_array::{ArrayRef, Int64Array, RecordBatch};
/// use rowmatch::{Model, Scratch};
///
/// let text = "[input]\nquantity = 'int'\n[filter]\npredicates = ['quantity >= 10000']";
/// let model = Model::parse(text, "model.toml")?;
/// let (matcher, mut reader) = (model.compile()?, model.arrow_reader());
///
/// let quantity: ArrayRef = Arc::new(Int64Array::from(vec![500, 25_000, 10_000]));
/// let trades = RecordBatch::try_from_iter([("quantity", quantity)])?;
/// let mut scratch = Scratch::default();
/// assert_eq!(matcher.route(&reader.batch(&trades)?, &mut scratch).bitmap(1), [0b110]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct ArrowReader {
    input: Vec<Field>,
    notation: Notation,
    copies: Bump,
}

impl ArrowReader {
    pub(crate) fn new(input: Vec<Field>, timezone: Tz) -> ArrowReader {
        let notation = Notation { timezone, ..Notation::default() };
        ArrowReader { input, notation, copies: Bump::new() }
    }

    /// The kind of the values in a column of this type, if a model can read them.
    pub fn kind_of(data_type: &DataType) -> Option<Kind> {
        kind_of(data_type)
    }

    /// Checks the offsets, keys and text of a batch that has come through Arrow's C interface.
    /// Importing it checks none of these, and generated code trusts them.
    pub fn check(records: &RecordBatch) -> Result<(), BatchError> {
        check_foreign(records).map_err(BatchError)
    }

    /// The events of `records`. Fails if a required column is missing or one cannot be read.
    pub fn batch<'a>(&'a mut self, records: &'a RecordBatch) -> Result<Batch<'a>, BatchError> {
        self.copies.reset();
        let reader = &*self;
        let (positions, mut reasons) = (reader.positions(records)?, BTreeMap::new());
        let columns = reader.input.iter().zip(positions).map(|(field, position)| match position {
            Some(position) => reader.column(records, position, field, &mut reasons),
            None => {
                Ok((&*reader.copies.alloc_slice_fill_copy(records.num_rows(), Value::Null)).into())
            }
        });
        let batch = Batch::new(records.num_rows(), columns.collect::<Result<_, _>>()?)?;
        Ok(batch.with_reasons(reasons))
    }

    /// Each event of `records` as a JSON object, from which the rules would read the same values.
    /// It also has the columns that they do not read, unless no [kind](Self::kind_of) suits them.
    pub fn to_json(&self, records: &RecordBatch) -> Result<Vec<Vec<u8>>, BatchError> {
        let (positions, arena) = (self.positions(records)?, Bump::new());
        let mut objects = vec![vec![b'{']; records.num_rows()];
        let columns = records.schema_ref().fields().iter().zip(records.columns());
        for (position, (column, array)) in columns.enumerate() {
            let Some(stored) = kind_of_field(column) else { continue };
            let field = positions.iter().position(|&it| it == Some(position));
            let ty = field.map_or(stored.clone().or_null(), |at| self.input[at].ty.clone());
            let mut fits = vec![true; array.len()];
            let misfit = |at: usize, _: &mut _, _| fits[at] = false;
            let read = converted(array, Some(&stored), &ty, &self.notation, &arena, misfit);
            let read = read.map_err(BatchError)?;
            let given = if fits.contains(&false) {
                values(array, &arena).map_err(BatchError)?
            } else {
                read
            };
            for (at, out) in objects.iter_mut().enumerate() {
                out.extend((out.len() > 1).then_some(b','));
                json::write_string(out, column.name());
                out.push(b':');
                match fits[at] {
                    true => json::write(out, read[at], &ty.kind),
                    false => match check_range(given[at], &stored) {
                        Ok(()) => json::write(out, given[at], &stored),
                        Err(why) => json::write_string(out, &why),
                    },
                }
            }
        }
        objects.iter_mut().for_each(|out| out.push(b'}'));
        Ok(objects)
    }

    /// The column of each input field.
    fn positions(&self, records: &RecordBatch) -> Result<Vec<Option<usize>>, BatchError> {
        let header = Vec::from_iter(records.schema().fields().iter().map(|it| it.name().clone()));
        names::bind_fields(&header, &self.input)
    }

    fn column<'a>(
        &'a self,
        records: &'a RecordBatch,
        position: usize,
        field: &Field,
        reasons: &mut BTreeMap<usize, EventError>,
    ) -> Result<BatchColumn<'a>, BatchError> {
        let array = records.column(position);
        if let Some(column) = BatchColumn::borrowing(array, &field.ty.kind) {
            return Ok(column);
        }
        // A value of another type fails its event, and the error shows it. A record has no names to show.
        let misfit = |at, value: &mut Value<'a>, why: String| {
            if has_record(&field.ty.kind) {
                let reason = || EventError::input(Some(&field.name), json::in_field(field, &why));
                reasons.entry(at).or_insert_with(reason);
            }
            if field.ty.admits(*value) {
                *value = Value::String(self.copies.alloc_str(&value.to_string()));
            }
        };
        let stored = kind_of_field(records.schema_ref().field(position));
        converted(array, stored.as_ref(), &field.ty, &self.notation, &self.copies, misfit)
            .map(BatchColumn::from)
            .map_err(|why| BatchError(format!("the column `{}`: {why}", field.name)))
    }
}
