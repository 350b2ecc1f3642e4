//! Checks arrays that another library made, before generated code trusts them.

use arrow_array::cast::AsArray;
use arrow_array::{Array, GenericStringArray, OffsetSizeTrait, RecordBatch};
use arrow_schema::DataType;

/// Fails unless every offset, view and dictionary key is in range and all text is UTF-8. The Arrow
/// C data interface checks none of that, although the types that it gives promise it.
pub fn check_foreign(batch: &RecordBatch) -> Result<(), String> {
    for (field, array) in batch.schema_ref().fields().iter().zip(batch.columns()) {
        let data = array.to_data();
        let checked = data.validate().and_then(|()| match is_sound_ascii(array) {
            true => data.validate_nulls(),
            false => data.validate_full(),
        });
        checked
            .map_err(|why| format!("the column `{}` is not valid Arrow: {why}", field.name()))?;
    }
    Ok(())
}

/// Clears the usual columns of text in loops that have no branches.
fn is_sound_ascii(array: &dyn Array) -> bool {
    match array.data_type() {
        DataType::Utf8 => is_joined_ascii(array.as_string::<i32>()),
        DataType::LargeUtf8 => is_joined_ascii(array.as_string::<i64>()),
        DataType::Utf8View => {
            // By the length of a string that lies in its view, the bits that may be set.
            let allowed: [u128; 13] = std::array::from_fn(|length| {
                u128::from_le_bytes([0x7f; 16]) >> (8 * (12 - length))
            });
            let stray = |view: &u128| view & !allowed.get(*view as u32 as usize).unwrap_or(&0);
            array.as_string_view().views().iter().fold(0, |all, view| all | stray(view)) == 0
        }
        _ => false,
    }
}

fn is_joined_ascii<O: OffsetSizeTrait>(strings: &GenericStringArray<O>) -> bool {
    let offsets = strings.value_offsets();
    let (Some(first), Some(last)) = (offsets.first(), offsets.last()) else { return false };
    offsets.iter().zip(&offsets[1..]).fold(true, |ascend, (a, b)| ascend & (a <= b))
        && strings.value_data().get(first.as_usize()..last.as_usize()).is_some_and(<[u8]>::is_ascii)
}
