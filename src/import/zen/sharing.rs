//! ZEN merges the ends of a graph in place, so a change to an object shows wherever that object is.
//! A model's values are copies, and a graph in which that could matter is refused.

use hashbrown::HashMap;

use super::ledger::{Halt, Ledger, Outcome};
use super::routes::Routes;
use super::value::{Field, Value};
use crate::formats::text::quoted;

/// Checks the ends of a graph, in the order in which they are merged.
pub fn check(ends: &[(Routes, Value)], ledger: &Ledger) -> Outcome<()> {
    let mut places = HashMap::new();
    let has_alias = ends.len() > 1 && ends.iter().any(|(_, end)| has_alias(end, "", &mut places));
    for (last, (routes, end)) in ends.iter().enumerate() {
        for field in objects(end) {
            // Whether an earlier end has this very object, which a copy would put back.
            let mut is_shared = false;
            for (other_routes, other) in &ends[..last] {
                let Some(other) = objects(other).find(|it| it.key == field.key) else { continue };
                if routes.and(other_routes, ledger)? == Routes::None {
                    continue;
                }
                let merged = || ledger.merge(&other.value, &field.value);
                if (has_alias || is_shared)
                    && other != field
                    && merged()?.code() != other.value.code()
                {
                    return Halt::refused(format!(
                        "several ends of the graph pass {} on, and one of them changes it; \
                         lead all branches to one output",
                        quoted(&field.key)
                    ));
                }
                is_shared |= other == field;
            }
        }
    }
    Ok(())
}

fn objects(value: &Value) -> impl Iterator<Item = &Field> {
    let fields = if let Value::Object(object) = value { &object.fields[..] } else { &[] };
    fields.iter().filter(|field| matches!(field.value, Value::Object(_)))
}

/// Whether an object inside a value is also at another of the `places` that have been seen.
fn has_alias(value: &Value, path: &str, places: &mut HashMap<String, String>) -> bool {
    objects(value).any(|Field { key, value, .. }| {
        let path = format!("{path}.{key}");
        let Value::Object(object) = value else { return false };
        // An object of the input may have been changed on some routes only.
        let identity =
            object.origin.as_ref().map_or_else(|| value.code().to_string(), |it| format!("{it:?}"));
        *places.entry(identity).or_insert_with(|| path.clone()) != path
            || has_alias(value, &path, places)
    })
}
