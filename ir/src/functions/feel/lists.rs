//! Lists by position, and the lists that `for` counts through.

use chrono::NaiveDate;

use super::{length, place, place_in};
use crate::functions::native::{List, Native};
use crate::functions::{Definition, grouping};
use crate::{Context, Fault, FaultKind, Value};

pub(super) fn definitions() -> Vec<Definition> {
    define! { cx;
        "element at"(list: List, position: i32) -> Option<Value> =
            place(position, list.0.len()).map(|at| list.0[at]);
        fails "only element"(list: List) -> Value = match list.0 {
            &[only] => only,
            items => {
                let count = items.len();
                return Err(Fault::argument(format!("one value is needed, but the list has {count}")));
            }
        };
        fails "feel sublist"(list: List, start: i32) -> List =
            List::new(&list.0[place_in("list", start, list.0.len())?..]);
        fails "feel sublist"(list: List, start: i32, count: i32) -> List =
            sublist(list, start, count)?;
        fails "splice at"(list: List, position: i32, removed: i32, added: List) -> List = {
            let (before, rest) = list.0.split_at(place_in("list", position, list.0.len())?);
            let items = before.iter().chain(added.0).chain(&rest[removed as usize..]);
            List::collect(cx, items.copied())?
        };
        "positions of true"(list: List<bool>) -> List<i32> =
            List::collect(cx, list.iter().zip(1..).filter_map(|(is, at)| is.then_some(at)))?;
        "repeated values"(list: List) -> List = repeated(cx, list)?;
        "count through"(from: i32, to: i32) -> List<i32> =
            counted(cx, from.into(), to.into(), |n| n as i32)?;
        "count through"(from: i64, to: i64) -> List<i64> = counted(cx, from, to, |n| n)?;
        "count through"(from: NaiveDate, to: NaiveDate) -> List<NaiveDate> = {
            let day = |n| NaiveDate::from_epoch_days(n as i32).expect("it lies between two dates");
            counted(cx, from.to_epoch_days().into(), to.to_epoch_days().into(), day)?
        };
    }
}

fn sublist(list: List<'_>, start: i32, count: i32) -> Result<List<'_>, Fault> {
    let rest = &list.0[place_in("list", start, list.0.len())?..];
    rest.get(..length(count)?).map(List::new).ok_or_else(|| {
        let message = format!("the list has no {count} elements from position {start}");
        Fault::new(FaultKind::Index, message)
    })
}

/// The elements that occur more than once, each as often as it does.
fn repeated<'a>(context: &'a Context, list: List<'a>) -> Result<List<'a>, Fault> {
    let sorted = context.values(list.0.len())?;
    sorted.copy_from_slice(list.0);
    sorted.sort_unstable_by(|&a, &b| grouping(a, b));
    let is_repeated = |&item: &Value<'a>| {
        let first = sorted.partition_point(|&other| grouping(other, item).is_lt());
        sorted.get(first + 1).is_some_and(|next| next.is_like(item))
    };
    List::collect(context, list.iter().filter(is_repeated))
}

/// Each number from `from` to `to`, upwards or downwards. The memory limit bounds how many.
fn counted<'a, T: Native<'a>>(
    context: &'a Context,
    from: i64,
    to: i64,
    value: impl Fn(i64) -> T,
) -> Result<List<'a, T>, Fault> {
    let len = usize::try_from(from.abs_diff(to)).unwrap_or(usize::MAX).saturating_add(1);
    let (items, step) = (context.values(len)?, if from <= to { 1 } else { -1 });
    for (item, steps) in items.iter_mut().zip(0..) {
        *item = value(from + step * steps).into_value(context)?;
    }
    Ok(List::new(items))
}
