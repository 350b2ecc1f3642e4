//! Changes a value to another type: numbers to one another, and lists and records part by part.

use super::native::Native;
use super::{Recipe, Special, display, number, pattern, time};
use crate::decimal::real_text;
use crate::regexes::Syntax;
use crate::{Context, Fault, Function, Kind, Op, Type, Value};

/// The operation that makes a value of `from` one of `to`. Null stays null.
///
/// Numbers are cut towards zero to make integers, and fail if they do not fit. A string becomes a
/// zone, an offset or a pattern, and a [`Special`] becomes its text. Records are matched by field
/// name.
pub fn conversion(from: &Kind, to: &Kind) -> Op {
    if is_same_value(from, to) || is_widening(from, to) {
        return Op::Convert;
    }
    let (source, target) = (from.clone(), to.clone());
    let function = Function::new(to.to_string(), move |context, arguments| {
        convert(context, arguments[0], &source, &target)
    });
    let function = function.made_by(Recipe::Conversion(from.clone(), to.clone()));
    if can_fail(from, to) { function.into() } else { function.infallible().into() }
}

fn is_widening(from: &Kind, to: &Kind) -> bool {
    matches!(
        (from, to),
        (Kind::Int, Kind::Long)
            | (Kind::Int | Kind::Long, Kind::Double)
            | (Kind::Int | Kind::Long | Kind::Double, Kind::Decimal)
    )
}

/// Whether every value of `from` is one of `to` as it stands.
fn is_same_value(from: &Kind, to: &Kind) -> bool {
    let fits = |a: &Type, b: &Type| (b.nullable || !a.nullable) && is_same_value(&a.kind, &b.kind);
    match (from, to) {
        (Kind::Nothing, _) => true,
        (Kind::List(a), Kind::List(b)) => fits(a, b),
        (Kind::Record(a), Kind::Record(b)) => {
            a.iter().zip(&**b).all(|(a, b)| a.name == b.name && fits(&a.ty, &b.ty))
        }
        (Kind::Nominal(a), Kind::Nominal(_)) => &a.representation == to.plain(),
        (Kind::Nominal(a), _) => &a.representation == to,
        _ => from == to,
    }
}

fn can_fail(from: &Kind, to: &Kind) -> bool {
    let part = |a: &Type, b: &Type| (a.nullable && !b.nullable) || can_fail(&a.kind, &b.kind);
    match (from, to) {
        (Kind::List(a), Kind::List(b)) => part(a, b),
        (Kind::Record(a), Kind::Record(b)) => {
            a.iter().any(|a| b.iter().any(|b| a.name == b.name && part(&a.ty, &b.ty)))
        }
        _ if is_widening(from, to) => Op::Convert.can_fail(Some(from), to),
        _ => !is_same_value(from, to) && *to.plain() != Kind::Double,
    }
}

fn convert<'a>(
    context: &'a Context,
    value: Value<'a>,
    from: &Kind,
    to: &Kind,
) -> Result<Value<'a>, Fault> {
    let part = |value: Value<'a>, from: &Type, to: &Type| match to.nullable {
        true => convert(context, value, &from.kind, &to.kind),
        false => convert(
            context,
            Op::Require.apply(context, &[value], &from.kind)?,
            &from.kind,
            &to.kind,
        ),
    };
    Ok(match (value, from, to) {
        (Value::Null, ..) => value,
        (Value::List(items), Kind::List(from), Kind::List(to)) => {
            let results = context.values(items.len())?;
            for (result, &item) in results.iter_mut().zip(items) {
                *result = part(item, from, to)?;
            }
            Value::List(results)
        }
        (Value::Record(items), ..)
            if let (Kind::Record(from), Kind::Record(to)) = (from.plain(), to.plain()) =>
        {
            let results = context.values(to.len())?;
            for (result, field) in results.iter_mut().zip(&**to) {
                let at = from.iter().position(|other| other.name == field.name);
                let at = at.expect("both records have the same fields");
                *result = part(items[at], &from[at].ty, &field.ty)?;
            }
            Value::Record(results)
        }
        _ if from == to => value,
        (_, Kind::Nominal(_), Kind::String) => {
            context.text(|out| display::write(out, value, from))?.into()
        }
        (_, _, Kind::Int) => Value::Int(number::narrow(value, "int")?),
        (_, _, Kind::Long) => Value::Long(number::narrow(value, "long")?),
        (Value::Decimal(value), _, Kind::Double) => Value::Double(value.to_double()),
        (Value::Double(float), Kind::Nominal(_), Kind::Decimal) => {
            Value::Decimal(real_text(float as f32).parse()?)
        }
        _ => match (value, Special::of(to)) {
            (_, Some(Special::Float)) => Value::Double(number::to_float(value).into()),
            (Value::String(id), Some(Special::Zone)) => {
                id.parse::<time::Zone>()?.into_value(context)?
            }
            (Value::String(id), Some(Special::Offset)) => {
                id.parse::<time::Offset>()?.into_value(context)?
            }
            (Value::String(java), Some(special @ (Special::Pattern | Special::WholePattern))) => {
                let syntax =
                    if special == Special::Pattern { Syntax::Java } else { Syntax::WholeJava };
                context.translation(java, syntax, pattern::translate)?
            }
            _ => Op::Convert.apply(context, &[value], to)?,
        },
    })
}
