//! Kinds that are known in part, and FEEL's kinds that no field of a model can have.

use rowmatch_ir::functions::Special;
use rowmatch_ir::{Field, Kind};

use super::formula::{self, member, operand};
use crate::check::parse_type;

/// `kind` with what `change` makes of each scalar in it, and with every part nullable.
pub fn mapped(kind: &Kind, change: &impl Fn(&Kind) -> Kind) -> Kind {
    match kind {
        Kind::List(element) => Kind::list(mapped(&element.kind, change).or_null()),
        Kind::Record(fields) => Kind::Record(
            fields
                .iter()
                .map(|it| Field::new(&it.name, mapped(&it.ty.kind, change).or_null()))
                .collect(),
        ),
        _ => change(kind),
    }
}

/// Whether `kind` or any part of it passes `test`.
pub fn any(kind: &Kind, test: &impl Fn(&Kind) -> bool) -> bool {
    test(kind)
        || match kind {
            Kind::List(element) => any(&element.kind, test),
            Kind::Record(fields) => fields.iter().any(|field| any(&field.ty.kind, test)),
            _ => false,
        }
}

/// The kind of the field at `path`, or [`Kind::Nothing`].
pub fn at(kind: &Kind, path: &[String]) -> Kind {
    let field = |kind: Kind, name: &String| match kind {
        Kind::Record(fields) => {
            fields.iter().find(|it| it.name == *name).map(|it| it.ty.kind.clone())
        }
        _ => None,
    };
    path.iter().try_fold(kind.clone(), field).unwrap_or(Kind::Nothing)
}

/// A record that has nothing but a `kind` at `path`.
pub fn nested(path: &[String], kind: Kind) -> Kind {
    path.iter().rfold(kind, |kind, name| Kind::Record([Field::new(name, kind.or_null())].into()))
}

/// `first`, with what it leaves open taken from `second`. Its records gain fields if they `grow`.
pub fn merged(first: &Kind, second: &Kind, grow: bool) -> Kind {
    match (first, second) {
        (Kind::Nothing, _) => second.clone(),
        (Kind::List(a), Kind::List(b)) => Kind::list(merged(&a.kind, &b.kind, grow).or_null()),
        (Kind::Record(a), Kind::Record(b)) => {
            let mut rest: hashbrown::HashMap<_, _> =
                b.iter().map(|it| (&it.name, &it.ty.kind)).collect();
            let mut fields = Vec::from_iter(a.iter().map(|Field { name, ty }| {
                let other = rest.remove(name).unwrap_or(&Kind::Nothing);
                Field::new(name, merged(&ty.kind, other, grow).or_null())
            }));
            fields.extend(b.iter().filter(|it| grow && rest.contains_key(&it.name)).cloned());
            Kind::Record(fields.into())
        }
        // DMN's types do not say whether a time has a zone.
        (Kind::DateTime, Kind::String) => Special::Stamp.kind(),
        (Kind::Time, Kind::String) => Special::Clock.kind(),
        (Kind::DateTime | Kind::Time, _) if reader(second).is_some() => second.clone(),
        (Kind::DateTime, Kind::Instant) => Kind::Instant,
        _ => first.clone(),
    }
}

/// The function that reads a value from its text, if no field can have its kind.
fn reader(kind: &Kind) -> Option<&'static str> {
    match Special::of(kind)? {
        Special::Months => Some("years and months duration"),
        Special::Clock => Some("time"),
        _ => Some("date and time"),
    }
}

/// The kind of a field for values of `kind`. It has text for what a field cannot hold.
pub fn stored(kind: &Kind) -> Kind {
    let is_text = |kind: &Kind| *kind == Kind::Nothing || reader(kind).is_some();
    mapped(kind, &|kind| if is_text(kind) { Kind::String } else { kind.clone() })
}

/// The formula that makes a `kind` of `value`, which is [`stored`].
pub fn revived(value: &str, kind: &Kind) -> String {
    match kind {
        _ if let Some(reader) = reader(kind) => format!("{reader}({value})"),
        _ if !any(kind, &|part| reader(part).is_some()) => value.into(),
        Kind::List(of) => {
            format!("for element in {} return {}", operand(value), revived("element", &of.kind))
        }
        Kind::Record(fields) => {
            let entry =
                |it: &Field| (it.name.clone(), revived(&member(value, &it.name), &it.ty.kind));
            let record = formula::record(&Vec::from_iter(fields.iter().map(entry)));
            format!("if {} = null then null else {record}", operand(value))
        }
        _ => value.into(),
    }
}

/// Whether a model can declare `kind`.
pub fn is_declarable(kind: &Kind) -> bool {
    parse_type(&kind.to_string()).is_ok_and(|parsed| parsed.kind == *kind)
}

/// Whether a function that gives a `result` loses nothing by taking what is `given` as `declared`.
pub fn keeps_its_fields(given: &Kind, declared: &Kind, result: &Kind) -> bool {
    match (given, declared) {
        (Kind::List(given), _) => keeps_its_fields(&given.kind, declared, result),
        (_, Kind::List(declared)) => keeps_its_fields(given, &declared.kind, result),
        (Kind::Record(fields), Kind::Record(known)) => {
            fields.iter().all(|field| match known.iter().find(|it| it.name == field.name) {
                Some(it) => keeps_its_fields(&field.ty.kind, &it.ty.kind, result),
                None => !any(result, &|part| part == declared),
            })
        }
        _ => true,
    }
}
