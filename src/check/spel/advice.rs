//! The wording of mistakes in SpEL, and what to write instead.

use rowmatch_grammar::spel::Member;
use rowmatch_ir::functions::{Definition, Shape, Special, definitions, selected_entries};
use rowmatch_ir::{Field, Kind};

use super::helpers::WRITTEN_OUT;
use super::members::method_names;
use super::names::{Owner, helpers};
use super::records::MAP_METHODS;
use crate::check::evidence::{element_kind, field_kind};
use crate::check::kinds::{described, is_time, rank};
use crate::check::mismatch::{Mismatch, listing};
use crate::check::{Scope, overload};
use crate::diagnostic::did_you_mean;

/// How a field is reached from `owner`, which is `#ROW` or the like.
pub(crate) fn field_path(owner: &str, name: &str) -> String {
    let is_word = !name.starts_with(|c: char| c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '$'));
    if is_word {
        format!("{owner}.{name}")
    } else {
        format!("{owner}['{}']", name.replace('\'', "''"))
    }
}

fn names(fields: &[Field]) -> impl Iterator<Item = &str> + Clone {
    fields.iter().map(|field| &*field.name)
}

fn as_column(name: &str, scope: &Scope<'_>) -> Option<String> {
    let column = names(scope.columns?).find(|column| *column == name)?;
    Some(format!("write `{}` for the column", field_path("#ROW", column)))
}

pub(super) fn unknown_variable(name: &str, scope: &Scope<'_>) -> Mismatch {
    let own = ["input"].into_iter().chain(scope.columns.map(|_| "ROW"));
    let known: Vec<String> = own.chain(scope.names()).map(|name| format!("#{name}")).collect();
    let helpers: Vec<String> = helpers().map(|name| format!("#{name}")).collect();
    let help = match name {
        "RANDOM" => Some(
            "rules give the same answer every time; pass a random value as an input field".into(),
        ),
        "ROW" => Some("`#ROW` is the row of a table, and there is no table here".into()),
        _ => as_column(name, scope)
            .or_else(|| {
                did_you_mean(&format!("#{name}"), known.iter().chain(&helpers).map(|name| &**name))
                    .filter(|_| name.len() > 1)
            })
            .or_else(|| listing("variables", known.iter().map(|name| &**name))),
    };
    Mismatch::new(format!("there is no variable `#{name}`")).or_help(help)
}

/// For `#this` or a bare name outside the brackets that give them a meaning.
pub(super) fn no_element(text: &str, scope: &Scope<'_>) -> Mismatch {
    if text.starts_with('#') {
        return Mismatch::new("`#this` is only known inside a selection or projection")
            .with_help("use it as in `#list.?[#this > 0]`");
    }
    if text.starts_with('[') {
        return Mismatch::new("there is nothing before this index")
            .with_help("a list is written with braces: `{1, 2}`");
    }
    let is_input = names(scope.input).any(|name| name == text);
    let help = match text {
        "input" | "ROW" => format!("write `#{text}`"),
        _ if is_input => format!("write `#input.{text}` for the input field"),
        _ => as_column(text, scope).unwrap_or_else(|| {
            format!("put text in quotes, as in `'{text}'`; a variable starts with `#`")
        }),
    };
    Mismatch::new(format!("`{text}` means nothing on its own")).with_help(help)
}

pub(super) fn bare_helper(name: &str) -> Mismatch {
    Mismatch::new(format!("`#{name}` is a helper, not a value"))
        .or_help(listing("functions", functions_of(&format!("#{name}."))))
}

pub(super) fn bare_class() -> Mismatch {
    Mismatch::new("a class is not a value")
        .with_help("call one of its functions, as in `T(java.time.Duration).parse('PT1H')`")
}

fn functions_of(prefix: &str) -> Vec<&'static str> {
    let names = definitions().iter().map(|definition| &*definition.spel).chain(WRITTEN_OUT);
    names.filter_map(|name| name.strip_prefix(prefix)).filter(|name| !name.contains('.')).collect()
}

pub(super) fn unknown_function(prefix: &str, name: &str) -> Mismatch {
    let (owner, known) = (prefix.trim_end_matches('.'), functions_of(prefix));
    if known.is_empty() {
        let classes =
            definitions().iter().filter_map(|definition| Some(definition.spel.rsplit_once('.')?.0));
        let classes = classes.filter(|class| !class.starts_with('#'));
        let last = |class: &str| class.rsplit('.').next().map(str::to_lowercase);
        let namesake = classes.clone().find(|class| last(class) == last(owner));
        let help = namesake
            .map(|class| format!("did you mean `{class}`?"))
            .or_else(|| listing("classes", classes));
        return Mismatch::new(format!("the class `{owner}` is not available")).or_help(help);
    }
    let is_constant = |name: &str| !name.contains(char::is_lowercase);
    let alike = known.iter().copied().filter(|other| {
        is_constant(other) == is_constant(name) || other.eq_ignore_ascii_case(name)
    });
    let help = match (owner, name) {
        ("#DATE", "today") => Some("write `#DATE.nowAtDefaultTimeZone.toLocalDate`".into()),
        _ => did_you_mean(name, alike).or_else(|| listing("functions", known)),
    };
    Mismatch::new(format!("`{owner}` has no function `{name}`")).or_help(help)
}

pub(super) fn unknown_host_function(name: &str, scope: &Scope<'_>) -> Mismatch {
    let known = scope.functions.iter().map(|function| function.name());
    let help = did_you_mean(name, known.clone()).or_else(|| listing("functions", known));
    Mismatch::new(format!("`#HOST` has no function `{name}`")).with_help(
        help.unwrap_or_else(|| "only a program that registers it can load this model".into()),
    )
}

pub(super) fn unknown_own_function(name: &str, scope: &Scope<'_>) -> Mismatch {
    let known = scope.own_functions.names();
    let help = did_you_mean(name, known.iter().copied()).or_else(|| listing("functions", known));
    Mismatch::new(format!("the model has no function `{name}`")).or_help(help)
}

pub(super) fn unknown_field(name: &str, owner: Option<&Owner>, fields: &[Field]) -> Mismatch {
    let (whole, part) = match owner {
        Some(Owner::Row) => ("the table", "column"),
        Some(_) => ("the input", "field"),
        None => ("the record", "field"),
    };
    let nearest = did_you_mean(name, names(fields)).map(|suggestion| {
        let mut unusual = names(fields).filter(|name| field_path("", name).starts_with('['));
        match unusual.find(|name| suggestion.contains(&format!("`{name}`"))) {
            Some(name) => format!("did you mean `{}`?", field_path("", name)),
            None => suggestion,
        }
    });
    let help = nearest.or_else(|| listing(&format!("{part}s"), names(fields)));
    Mismatch::new(format!("{whole} has no {part} `{name}`")).or_help(help)
}

pub(super) fn unknown_member(member: &Member<'_>, owner: Option<&Owner>, kind: &Kind) -> Mismatch {
    let name = member.name.text;
    if let (Kind::Record(fields), None) = (kind, &member.arguments) {
        return unknown_field(name, owner, fields);
    }
    let getter = format!("get{name}");
    let meant = method_names(kind).find(|method| method.eq_ignore_ascii_case(&getter));
    let help = other_way(name, kind)
        .or_else(|| did_you_mean(meant.unwrap_or(name), method_names(kind)))
        .or_else(|| listing("methods", method_names(kind)));
    Mismatch::new(format!("{} has no method `{name}`", described(kind))).or_help(help)
}

/// What to write for a method that `kind` lacks, where that is more than a matter of spelling.
fn other_way(name: &str, kind: &Kind) -> Option<String> {
    let is_method_of = |kind| method_names(&kind).any(|method| method == name);
    let help = match (name, kind) {
        _ if field_kind(kind, name).is_some() => "it is a field; remove the parentheses",
        _ if field_kind(&element_kind(kind), name).is_some() => {
            return Some(format!("write `.![{name}]` for that of every element, or `[0].{name}`"));
        }
        _ if selected_entries(kind).is_some()
            && !MAP_METHODS.iter().any(|known| known.eq_ignore_ascii_case(name)) =>
        {
            return Some(format!(
                "write `['{name}']` for a field, which is null if it is not selected"
            ));
        }
        (_, Kind::Nothing) => "remove this step, or put a value before it",
        ("equals", _) => "write `==`",
        ("size", Kind::String) => "did you mean `length`?",
        ("stream" | "filter" | "map", Kind::List(_)) => "`.?[test]` filters, and `.![value]` maps",
        _ if kind.is_number() && is_method_of(Kind::String) => {
            "add `.toString` before it, or declare the value as a string"
        }
        (_, Kind::String) if is_method_of(Kind::DateTime) => {
            "declare the value as a date or time, or read it with `#DATE_FORMAT.parseLocalDate`"
        }
        _ => return None,
    };
    Some(help.into())
}

/// The parameter lists of `overloads`, after their `receiver` if they are methods.
pub(super) fn signatures(overloads: &[&Definition], receiver: Option<&Kind>) -> Vec<String> {
    let shown = |shape: &Shape| match (shape, receiver) {
        (Shape::Any, Some(Kind::List(element))) => element.kind.to_string(),
        _ => overload::shown(shape),
    };
    let signature = |definition: &&Definition| {
        let shapes = &overload::written(definition)[usize::from(receiver.is_some())..];
        shapes.iter().map(shown).collect::<Vec<_>>().join(", ")
    };
    overloads.iter().map(signature).collect()
}

pub(super) fn wrong_arguments(name: &str, given: &[Kind], signatures: &[String]) -> Mismatch {
    let given: Vec<String> = given.iter().map(described).collect();
    let message = match given.is_empty() {
        true => format!("`{name}` needs arguments"),
        false => format!("`{name}` cannot take {}", given.join(" and ")),
    };
    let short = name.rsplit('.').next().unwrap_or(name);
    let mut forms: Vec<String> =
        signatures.iter().map(|signature| format!("`{short}({signature})`")).collect();
    forms.dedup();
    Mismatch::new(message).with_help(format!("call it as {}", forms.join(" or ")))
}

pub(super) fn computed_key() -> Mismatch {
    Mismatch::new("the name of a field must be a word or a string")
        .with_help("put it in quotes, as in `{'1': 'one'}`")
}

pub(super) fn not_two_bounds() -> Mismatch {
    Mismatch::new("`between` needs a list of two bounds").with_help("write `#x between {1, 5}`")
}

pub(super) fn to_bool(role: &str, kind: &Kind) -> &'static str {
    match kind {
        _ if role.contains("`not`") => "`not` binds tightly; write `not (a == b)`",
        Kind::String => "compare it, as in `#x == 'a' or #x == 'b'`",
        Kind::List(_) => "test it, as in `not #list.isEmpty`",
        _ if rank(kind).is_some() => "compare it, as in `#x > 0`",
        _ => "compare it, as in `#x != null`",
    }
}

pub(super) fn to_calculate(a: &Kind, b: &Kind) -> Option<String> {
    let either = |test: fn(&Kind) -> bool| test(a) || test(b);
    let help = if is_time(a) && a == b {
        "use `T(java.time.temporal.ChronoUnit).DAYS.between(a, b)` or `#DATE.durationBetween(a, b)`"
    } else if either(is_time) {
        "use a method such as `.plusDays(1)` or `.minusHours(2)`"
    } else if either(|kind| *kind == Kind::String) {
        "declare the value as a number, or read it with `#NUMERIC.toNumber(...)`"
    } else if either(|kind| matches!(kind, Kind::List(_))) {
        "use `.size`, `#COLLECTION.sum(...)` or `#COLLECTION.concat(a, b)`"
    } else if either(|kind| *kind == Kind::Bool) {
        "write `(test ? 1 : 0)` to count with a bool"
    } else {
        "put a number on each side"
    };
    Some(help.into())
}

pub(super) fn to_compare(a: &Kind, b: &Kind) -> Option<String> {
    let one_way = |a: &Kind, b: &Kind| {
        Some(match (a, b) {
            (Kind::List(_), Kind::List(_)) | (Kind::Record(_), Kind::Record(_)) => {
                "compare their parts, or their `.size`"
            }
            _ if selected_entries(a).is_some() => "compare its `.size`, `.keySet` or `.values`",
            _ if Special::of(a) == Some(Special::Mixed) => {
                "the record's fields differ in type, so test for null, or compare `.toString`"
            }
            (Kind::List(_), _) => "to test membership, write `list.contains(value)`",
            _ if Special::of(a) == Some(Special::Zoned) => {
                "use `.toInstant`, `.toLocalDate` or `.toLocalDateTime`"
            }
            (Kind::Nominal(_), Kind::String) if rank(a).is_none() => {
                "add `.toString` to compare its text"
            }
            (Kind::Nominal(_), Kind::Int) => "add `.value` to compare its number",
            (Kind::DateTime, Kind::Date) => {
                "add `.toLocalDate` to the datetime, or `.atStartOfDay` to the date"
            }
            (Kind::DateTime, Kind::Time) => "add `.toLocalTime` to the datetime",
            (Kind::Instant, Kind::Date | Kind::DateTime | Kind::Time) => {
                "put the instant in a zone first, as in `.atZone('Europe/Warsaw').toLocalDate`"
            }
            (Kind::String, _) if is_time(b) => {
                "declare both as times; only a constant string is read as one"
            }
            (Kind::String, Kind::Bool) => {
                "write `true` and `false` without quotes, and declare both as bool"
            }
            (Kind::String, _) if rank(b).is_some() => {
                "declare both as numbers and write numbers without quotes, \
                 or add `.toString` to the number"
            }
            (_, Kind::Int) if is_time(a) => "put a time in quotes, as in `'2024-01-31'`",
            _ => return None,
        })
    };
    Some(one_way(a, b).or_else(|| one_way(b, a)).unwrap_or("give both sides one type").into())
}
