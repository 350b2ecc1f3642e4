//! The types that sample events suggest.

use chrono_tz::Tz;
use rowmatch_ir::functions::read_time;
use rowmatch_ir::{Field, Kind};
use serde_json::Value as Json;

/// The fields of some JSON events, for [`infer`](crate::check::infer). What the events leave open,
/// by being null or empty or by disagreeing, is [`Kind::Nothing`].
pub fn sample_fields(events: &[Json]) -> Vec<Field> {
    fields(&events.iter().collect::<Vec<_>>())
}

fn fields(objects: &[&Json]) -> Vec<Field> {
    let mut members = std::collections::BTreeMap::<&str, Vec<&Json>>::new();
    for (name, value) in objects.iter().filter_map(|object| object.as_object()).flatten() {
        members.entry(name).or_default().push(value);
    }
    members.into_iter().map(|(name, values)| Field::new(name, kind(values))).collect()
}

fn kind(mut values: Vec<&Json>) -> Kind {
    values.retain(|value| !value.is_null());
    let all =
        |test: &dyn Fn(&Json) -> bool| !values.is_empty() && values.iter().all(|value| test(value));
    let reads_as = |time: &Kind| {
        all(&|value| value.as_str().is_some_and(|text| read_time(text, time, Tz::UTC).is_ok()))
    };
    if all(&Json::is_object) {
        Kind::Record(fields(&values).into())
    } else if all(&Json::is_array) {
        Kind::list(kind(values.iter().filter_map(|value| value.as_array()).flatten().collect()))
    } else if all(&Json::is_string) {
        [Kind::Date, Kind::Time, Kind::DateTime, Kind::Instant]
            .into_iter()
            .find(reads_as)
            .unwrap_or(Kind::String)
    } else if all(&Json::is_boolean) {
        Kind::Bool
    } else if all(&|value| value.as_i64().is_some_and(|whole| i32::try_from(whole).is_ok())) {
        Kind::Int
    } else if all(&Json::is_i64) {
        Kind::Long
    } else if all(&Json::is_number) {
        Kind::Double
    } else {
        Kind::Nothing
    }
}
