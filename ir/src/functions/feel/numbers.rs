//! Powers, statistics, and numbers in text.

use crate::Arithmetic::{Add, Divide, Multiply, Subtract};
use crate::functions::Definition;
use crate::functions::native::List;
use crate::functions::number::narrow;
use crate::{Context, Decimal, Fault};

type Numbers<'a> = List<'a, Decimal>;

pub(super) fn definitions() -> Vec<Definition> {
    define! { cx;
        fails "feel power"(base: Decimal, exponent: Decimal) -> Decimal = base.power(exponent)?;
        fails "feel sqrt"(n: Decimal) -> Decimal = n.square_root()?;
        fails "feel exp"(n: Decimal) -> Decimal = n.exp()?;
        fails "feel log"(n: Decimal) -> Decimal = n.ln()?;
        fails "feel whole"(n: Decimal) -> i64 = whole(n)?;
        fails "feel scale"(n: Decimal, scale: i32) -> i32 = useful_scale(n, scale)?;
        fails "feel number"(text: &str, grouping: Option<&str>, point: Option<&str>) -> Decimal =
            read(text, grouping, point)?;
        fails "feel product"(list: Numbers) -> Option<Decimal> = match list.0 {
            [] => None,
            _ => Some(list.iter().try_fold(Decimal::from(1), |a, b| a.calculate(Multiply, b))?),
        };
        fails "feel median"(sorted: Numbers) -> Option<Decimal> = median(sorted)?;
        fails "feel stddev"(list: Numbers) -> Decimal = standard_deviation(list)?;
        "feel mode"(sorted: Numbers) -> Numbers = modes(cx, sorted)?;
    }
}

fn whole(n: Decimal) -> Result<i64, Fault> {
    let whole = narrow(n.into(), "long")?;
    match n.compare(Decimal::from(whole)).is_eq() {
        true => Ok(whole),
        false => Err(Fault::argument(format!("{n} is not a whole number; round it first"))),
    }
}

/// A scale at which rounding `n` gives the same value as at `scale`, and adds no zeros.
fn useful_scale(n: Decimal, scale: i32) -> Result<i32, Fault> {
    match scale {
        -6111..=6176 => Ok(scale.min(n.scale().max(0))),
        _ => Err(Fault::argument(format!("the scale {scale} is not between -6111 and 6176"))),
    }
}

fn read(text: &str, grouping: Option<&str>, point: Option<&str>) -> Result<Decimal, Fault> {
    let are_known = matches!(grouping, None | Some(" " | "," | "."))
        && matches!(point, None | Some("," | "."))
        && (grouping != point || point.is_none());
    if !are_known {
        return Err(Fault::argument(
            "the separators must differ, and be a space, `,` or `.` for groups and `,` or `.` \
             for decimals",
        ));
    }
    let not_a_number = || Fault::argument(format!("`{text}` is not a number"));
    let mut plain = arrayvec::ArrayString::<128>::new();
    for part in text.split_inclusive(|_| true).filter(|&part| Some(part) != grouping) {
        let part = match part {
            _ if Some(part) == point => ".",
            "." if point.is_some() => return Err(not_a_number()),
            _ => part,
        };
        plain.try_push_str(part).map_err(|_| not_a_number())?;
    }
    plain.parse().map_err(|_| not_a_number())
}

fn median(sorted: Numbers<'_>) -> Result<Option<Decimal>, Fault> {
    let mut middle = sorted.iter().skip(sorted.0.len().saturating_sub(1) / 2);
    Ok(match (middle.next(), middle.next()) {
        (Some(low), Some(high)) if sorted.0.len().is_multiple_of(2) => {
            Some(low.calculate(Add, high)?.calculate(Divide, 2.into())?)
        }
        (only, _) => only,
    })
}

/// That of a sample.
fn standard_deviation(list: Numbers<'_>) -> Result<Decimal, Fault> {
    let count = list.0.len() as i64;
    if count < 2 {
        return Err(Fault::argument("a standard deviation needs at least two numbers"));
    }
    let total = list.iter().try_fold(Decimal::from(0), |sum, n| sum.calculate(Add, n))?;
    let mean = total.calculate(Divide, count.into())?;
    let squares = list.iter().try_fold(Decimal::from(0), |sum, n| {
        let distance = n.calculate(Subtract, mean)?;
        sum.calculate(Add, distance.calculate(Multiply, distance)?)
    })?;
    squares.calculate(Divide, (count - 1).into())?.square_root()
}

fn modes<'a>(context: &'a Context, sorted: Numbers<'a>) -> Result<Numbers<'a>, Fault> {
    let runs = || sorted.0.chunk_by(|a, b| a.is_like(*b));
    let longest = runs().map(<[_]>::len).max();
    let firsts = runs().filter(|run| Some(run.len()) == longest).map(|run| run[0]);
    Ok(List::new(List::collect(context, firsts)?.0))
}
