//! What to say about each mistake.

use chrono::NaiveDate;
use rowmatch_grammar::streambase::Name;
use rowmatch_ir::functions::{Definition, streambase_names};
use rowmatch_ir::{Arithmetic, Field, Kind};

use super::calls::FORMS;
use crate::check::kinds::described;
use crate::check::mismatch::Mismatch;
use crate::check::{Scope, overload};
use crate::diagnostic::did_you_mean;

/// The role of the operand of `not`.
pub const NEGATED: &str = "what follows `not`";
/// The most names that a message lists.
const MOST_LISTED: usize = 12;

pub fn too_large(number: i128) -> Mismatch {
    match i64::try_from(number) {
        Ok(_) => Mismatch::new("this number is too large for an int")
            .with_help(format!("write `{number}L` for a long")),
        Err(_) => Mismatch::new("this number is too large for a long")
            .with_help("write it as a double, such as `1e20`"),
    }
}

pub fn not_bool(role: &str, kind: &Kind) -> Mismatch {
    let help = match kind {
        _ if role == NEGATED => "`not` binds tightly; write `not (a > b)`",
        Kind::String => "compare it, as in `side == 'buy'`",
        _ => "compare it, as in `quantity > 0`",
    };
    Mismatch::new(format!("{role} must be true or false, but this is {}", described(kind)))
        .with_help(help)
}

pub fn unknown_name(name: &Name, scope: &Scope<'_>) -> Mismatch {
    let known = scope.names();
    unknown_field(name, &[]).or_help(did_you_mean(&name.text, known)).or_help(listed(scope.input))
}

pub fn unknown_field(name: &Name, fields: &[Field]) -> Mismatch {
    Mismatch::new(format!("there is no field `{}`", name.text))
        .or_help(did_you_mean(&name.text, fields.iter().map(|field| &*field.name)))
        .or_help(listed(fields))
        .within(name.span.clone())
}

fn listed(fields: &[Field]) -> Option<String> {
    let names: Vec<&str> = fields.iter().take(MOST_LISTED).map(|field| &*field.name).collect();
    let more = if fields.len() > MOST_LISTED { " and others" } else { "" };
    (!names.is_empty()).then(|| format!("the fields are `{}`{more}", names.join("`, `")))
}

pub fn no_fields(name: &Name, kind: &Kind) -> Mismatch {
    let is_function = streambase_names().any(|known| known == name.text);
    Mismatch::new(format!("{} has no field `{}`", described(kind), name.text))
        .or_help(is_function.then(|| format!("call it as `{}(...)`", name.text)))
}

pub fn stray_spread() -> Mismatch {
    Mismatch::new("`.*` gives several values, but one is needed here")
        .with_help("it can be an argument of `tuple` or a schema, or fill the map field \"*\"")
}

pub fn unknown_function(name: &Name, scope: &Scope<'_>) -> Mismatch {
    let function = name.text.as_str();
    let reason = match function {
        "sleep" => Some("rules cannot wait"),
        "systemenv" | "systemproperty" => {
            Some("rules cannot read the host's settings; use `[constants]`")
        }
        "calljava" | "callcpp" => Some("rules cannot call Java or C++"),
        _ => None,
    };
    let schemas = scope.schemas.iter().map(|(schema, _)| schema.as_str());
    let known = streambase_names().chain(FORMS).map(|known| -> &str { known }).chain(schemas);
    let known = known.chain(scope.functions.iter().map(|function| function.name()));
    let known = known.chain(scope.own_functions.names());
    Mismatch::new(format!("there is no function `{function}`"))
        .or_help(reason.map(String::from))
        .or_help(did_you_mean(function, known))
        .within(name.span.clone())
}

/// Whether a function's first two arguments come in the opposite order in the function table.
pub fn has_pattern_first(function: &str) -> bool {
    function == "regexmatch"
}

pub fn no_overload(function: &str, overloads: &[&Definition], given: &[Kind]) -> Mismatch {
    let (mut counts, mut forms) = (Vec::new(), Vec::new());
    for overload in overloads {
        let mut parameters: Vec<String> =
            overload::written(overload).iter().map(overload::shown).collect();
        if has_pattern_first(function) {
            parameters.swap(0, 1);
        }
        counts.push(parameters.len());
        forms.push(format!("`{function}({})`", parameters.join(", ")));
    }
    counts.sort_unstable();
    counts.dedup();
    let mismatch = if counts.contains(&given.len()) {
        let given: Vec<String> = given.iter().map(described).collect();
        Mismatch::new(format!("`{function}` cannot take {}", given.join(" and ")))
    } else {
        Mismatch::argument_count(function, &counts, given.len())
    };
    mismatch.with_help(format!("call it as {}", forms.join(" or ")))
}

pub fn to_compare(a: &Kind, b: &Kind) -> Option<String> {
    let is_between = |one: &Kind| (a == one && b.is_number()) || (b == one && a.is_number());
    let help = if is_between(&Kind::String) {
        "convert one side with `int(...)`, `double(...)` or `string(...)`"
    } else if is_between(&Kind::Duration) {
        "give the number a unit, as in `seconds(30)`"
    } else {
        return None;
    };
    Some(help.into())
}

pub fn compared_with_null() -> Mismatch {
    Mismatch::new("a comparison with null is never true, and neither is its opposite")
        .with_help("write `isnull(x)` or `notnull(x)`")
}

pub fn day_or_midnight(day: NaiveDate, next: NaiveDate) -> Mismatch {
    Mismatch::new(format!("`{day}` is ambiguous: it could be the whole day or only its midnight"))
        .with_help(format!(
            "go by whole days with `>=` and `<`, as in `< '{next}'`, or write `'{day} 00:00'` for midnight"
        ))
}

pub fn not_calculable(operator: Arithmetic, kinds: &[Kind; 2]) -> Mismatch {
    let help = match kinds {
        _ if operator == Arithmetic::Add && kinds.contains(&Kind::String) => {
            Some("to join text, write `string(...)` around the other side")
        }
        [Kind::Instant | Kind::Duration, other] if other.is_number() => {
            Some("give the number a unit, as in `seconds(30)`")
        }
        [Kind::Nothing, Kind::Nothing] => Some("give null a type, as in `int(null)`"),
        _ => None,
    };
    let [a, b] = kinds.each_ref().map(described);
    Mismatch::new(format!("`{}` cannot take {a} and {b}", operator.symbol()))
        .or_help(help.map(String::from))
}
