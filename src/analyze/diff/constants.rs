//! The constants of two decisions. Formulas have their values in place of them, so only the text tells which they use.

use std::collections::BTreeSet;

use rowmatch_ir::{Constant, Value};

use crate::check;
use crate::formats::text::quoted;
use crate::model::Model;

/// The value of a constant of a decision, or of a value that is the same for every event.
fn value<'m>(model: &'m Model, name: &str) -> Option<Value<'m>> {
    let declared = model.sources()?.scope(None).constants.get(name).map(|it| &it.1);
    let mut named = model.graph().definitions.iter().filter(|it| it.role == "value");
    declared.or_else(|| named.find(|it| it.name == name)?.constant.as_ref()).map(Constant::get)
}

/// Each constant that a `formula` of the new model names and that has changed, with words for how.
pub fn changed([old, new]: [&Model; 2], formula: &str) -> Vec<(String, String)> {
    let Some(dialect) = new.sources().map(|it| it.scope(None).dialect) else { return Vec::new() };
    let names = check::mentions_in_value(formula, dialect, &|name| value(new, name).is_some());
    let change = |name: String| {
        let how = match (value(old, &name)?, value(new, &name)?) {
            (old, new) if old == new => return None,
            (Value::List(_) | Value::Record(_), _) => format!("{} has changed", quoted(&name)),
            (old, new) => format!("{} goes from {old} to {new}", quoted(&name)),
        };
        Some((name, how))
    };
    BTreeSet::from_iter(names).into_iter().filter_map(change).collect()
}
