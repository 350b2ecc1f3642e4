//! How Arrow and Parquet output holds the values that rules read or compute.

use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType;
use bumpalo::Bump;
use rowmatch_ir::{Kind, Value};

use crate::formats::{arrow, text};

/// Whether one Arrow type holds every value of `kind`, and all that its text says.
///
/// Decimals differ in scale, and a record's text may have more fields. These stay text.
pub fn is_uniform(kind: &Kind) -> bool {
    match kind {
        Kind::Decimal | Kind::Record(_) => false,
        Kind::List(element) => is_uniform(&element.kind),
        _ => true,
    }
}

/// An array of values of `kind`, or of their text if it is not [uniform](is_uniform).
pub fn array<'a>(
    values: impl Iterator<Item = Value<'a>>,
    kind: &Kind,
    arena: &'a Bump,
) -> Result<ArrayRef, String> {
    if is_uniform(kind) {
        return arrow::array(&values.collect::<Vec<_>>(), kind);
    }
    let as_text = |value: Value<'_>| {
        Value::from((!value.is_null()).then(|| &*arena.alloc_str(&text::show(value, kind))))
    };
    arrow::array(&values.map(as_text).collect::<Vec<_>>(), &Kind::String)
}

/// The type of such an [`array()`].
pub fn data_type(kind: &Kind) -> Result<DataType, String> {
    Ok(array(std::iter::empty(), kind, &Bump::new())?.data_type().clone())
}
