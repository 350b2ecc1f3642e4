//! How kinds relate to one another.

use rowmatch_grammar::MAX_NESTING;
use rowmatch_ir::functions::{Special, entry_fields, selected_entries, selection};
use rowmatch_ir::{Field, Kind, Type};

use super::mismatch::Mismatch;

/// The most parts that a computed type may have. Projections can double it at every step.
const MAX_PARTS: usize = 20_000;

/// The place of a number in the order of widening.
pub(super) fn rank(kind: &Kind) -> Option<u32> {
    match kind {
        Kind::Int => Some(0),
        Kind::Long => Some(1),
        Kind::Double => Some(3),
        Kind::Decimal => Some(4),
        _ => (Special::of(kind) == Some(Special::Float)).then_some(2),
    }
}

/// Whether a constant string can be read as a value of `kind`.
pub(super) fn is_spelt(kind: &Kind) -> bool {
    is_time(kind) || *kind == Kind::Ip
}

/// Whether `kind` is a point in time or a length of time.
pub(super) fn is_time(kind: &Kind) -> bool {
    matches!(kind, Kind::Date | Kind::Time | Kind::DateTime | Kind::Instant | Kind::Duration)
}

/// Whether `<` has a meaning.
pub(super) fn is_ordered(kind: &Kind) -> bool {
    match kind {
        Kind::List(_) | Kind::Record(_) => false,
        Kind::Nominal(_) => kind.plain().is_number(),
        _ => true,
    }
}

/// Whether `kind` is a list, or has one inside it.
pub(super) fn has_list(kind: &Kind) -> bool {
    match kind.plain() {
        Kind::Record(fields) => fields.iter().any(|field| has_list(&field.ty.kind)),
        kind => matches!(kind, Kind::List(_)),
    }
}

/// The narrowest kind that the values of both widen to.
pub(super) fn common_kind(a: &Kind, b: &Kind) -> Option<Kind> {
    Some(match (a, b) {
        (Kind::Nothing, other) | (other, Kind::Nothing) => other.clone(),
        (Kind::List(a), Kind::List(b)) => Kind::list(common_type(a, b)?),
        // What these hold does not tell whether Java would call them equal.
        _ if selected_entries(a).is_some() || Special::of(a) == Some(Special::Mixed) => {
            return None;
        }
        _ if a == b => a.clone(),
        (Kind::Record(a), Kind::Record(b)) if a.len() == b.len() => {
            let merged = a.iter().map(|field| {
                let other = b.iter().find(|other| other.name == field.name)?;
                Some(Field::new(&field.name, common_type(&field.ty, &other.ty)?))
            });
            Kind::Record(merged.collect::<Option<_>>()?)
        }
        _ => match [a, b].map(Special::of) {
            [Some(Special::Zone), Some(Special::Offset)]
            | [Some(Special::Offset), Some(Special::Zone)] => Special::Zone.kind(),
            _ => if rank(a)? < rank(b)? { b } else { a }.clone(),
        },
    })
}

pub(super) fn common_type(a: &Type, b: &Type) -> Option<Type> {
    Some(Type { kind: common_kind(&a.kind, &b.kind)?, nullable: a.nullable || b.nullable })
}

/// Whether `from` is `to` or widens to it, at every depth, whatever may be null in either.
/// A double does not widen to a decimal here, which would pass its rounding errors off as exact.
pub(super) fn widens(from: &Kind, to: &Kind) -> bool {
    match (from, to) {
        (Kind::Double, Kind::Decimal) => false,
        (Kind::List(from), Kind::List(to)) => widens(&from.kind, &to.kind),
        (Kind::Record(from), Kind::Record(to)) => {
            let fits =
                |a: &Field| to.iter().any(|b| a.name == b.name && widens(&a.ty.kind, &b.ty.kind));
            from.len() == to.len() && from.iter().all(fits)
        }
        _ => common_kind(from, to).as_ref() == Some(to),
    }
}

/// `kind` with text in place of whatever has no form in JSON, and a record in place of an entry.
pub(super) fn printable(kind: &Kind) -> Result<Kind, Mismatch> {
    let part = |ty: &Type| printable(&ty.kind).map(|kind| Type { kind, nullable: ty.nullable });
    Ok(match kind {
        Kind::List(element) => Kind::list(part(element)?),
        Kind::Record(fields) => {
            let fields = fields.iter().map(|it| part(&it.ty).map(|ty| Field::new(&it.name, ty)));
            Kind::Record(fields.collect::<Result<_, _>>()?)
        }
        _ if let Some(entries) = selected_entries(kind) => selection(printable(entries)?),
        _ if entry_fields(kind).is_some() => printable(kind.plain())?,
        _ if Special::of(kind) == Some(Special::Mixed) => {
            return Err(Mismatch::new(
                "this could be any field of the record, and their types differ",
            )
            .with_help("add `.toString` for the text, or take only the keys with `.![key]`"));
        }
        Kind::Nominal(_) if rank(kind).is_some() => Kind::Double,
        Kind::Nominal(_) => Kind::String,
        _ => kind.clone(),
    })
}

/// Whether `kind` is a selection from a record, or has one inside it.
pub(super) fn has_selection(kind: &Kind) -> bool {
    match kind {
        Kind::List(element) => has_selection(&element.kind),
        Kind::Record(fields) => fields.iter().any(|field| has_selection(&field.ty.kind)),
        _ => selected_entries(kind).is_some(),
    }
}

/// Refuses a kind that is too deep or too large for later stages to walk.
pub(super) fn check_size(kind: &Kind) -> Result<(), Mismatch> {
    let mut pending = vec![(kind, 0)];
    for _ in 0..MAX_PARTS {
        match pending.pop() {
            None => return Ok(()),
            Some((_, depth)) if depth > MAX_NESTING => break,
            Some((Kind::List(element), depth)) => pending.push((&element.kind, depth + 1)),
            Some((Kind::Record(fields), depth)) => {
                pending.extend(fields.iter().map(|field| (&field.ty.kind, depth + 1)));
            }
            Some((Kind::Nominal(nominal), depth)) => pending.push((&nominal.representation, depth)),
            Some(_) => {}
        }
    }
    let message = format!("this value's type has over {MAX_NESTING} levels or {MAX_PARTS} parts");
    Err(Mismatch::new(message).with_help("move the data into the rows of a table"))
}

/// Refuses a loop inside so many others that the IR has no level for the loops inside it.
pub(super) fn check_loops(level: u8) -> Result<(), Mismatch> {
    match level {
        u8::MAX => {
            Err(Mismatch::new(format!("loops nest deeper than the limit of {level} levels")))
        }
        _ => Ok(()),
    }
}

/// A kind as part of a sentence: `an int`, `a list<string>`, `null`.
pub(super) fn described(kind: &Kind) -> String {
    let name = kind.to_string();
    match kind {
        Kind::Nothing => name,
        Kind::Record(_) if name.len() > 60 => "a record".into(),
        Kind::Record(_) => format!("a record {name}"),
        Kind::List(_) if name.len() > 60 => "a list".into(),
        _ if name.starts_with(['i', 'o']) => format!("an {name}"),
        _ => format!("a {name}"),
    }
}

pub(super) fn repeated_field(name: &str) -> Mismatch {
    Mismatch::new(format!("the field `{name}` appears twice")).with_help("rename or remove one")
}
