//! From values to arrays.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, RecordBatch, RecordBatchOptions, StringViewArray};
use arrow_schema::{Field, Schema};
use rowmatch_ir::{Kind, Value};

use super::{ArrayBuilder, Scale};

/// [`array_with`] the largest scale, for values that are a whole column.
pub fn array(values: &[Value<'_>], kind: &Kind) -> Result<ArrayRef, String> {
    array_with(values, kind, Scale::Largest)
}

/// An array of values of `kind`, with times in microseconds. Fails rather than change a value.
pub fn array_with(values: &[Value<'_>], kind: &Kind, scale: Scale) -> Result<ArrayRef, String> {
    let mut builder = ArrayBuilder::new(kind, scale, values.len());
    values.iter().for_each(|value| builder.push(value));
    builder.finish()
}

/// An array of strings as `Utf8View`, if that is `wanted`. Any other stays as it is.
pub(crate) fn with_views(values: ArrayRef, wanted: bool) -> ArrayRef {
    match values.as_string_opt::<i32>() {
        Some(strings) if wanted => Arc::new(StringViewArray::from(strings)),
        _ => values,
    }
}

/// A batch of so many rows, whose columns have these names and may all have nulls.
pub fn batch<N: Into<String>>(
    rows: usize,
    columns: impl IntoIterator<Item = (N, ArrayRef)>,
) -> Result<RecordBatch, String> {
    let field =
        |(name, array): (N, ArrayRef)| (Field::new(name, array.data_type().clone(), true), array);
    let (fields, arrays): (Vec<_>, _) = columns.into_iter().map(field).unzip();
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    RecordBatch::try_new_with_options(Schema::new(fields).into(), arrays, &options)
        .map_err(|error| error.to_string())
}
