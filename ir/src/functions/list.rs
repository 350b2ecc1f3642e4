//! The methods of lists, and `#COLLECTION`. Elements are equal if they are [alike](Value::is_like).

use std::cmp::Ordering;

use super::Definition;
use super::native::{List, Native, Ordered};
use super::number::total_order;
use crate::{Context, Fault, FaultKind, Op, Relation, Value};

pub(super) fn definitions() -> Vec<Definition> {
    let mut all = define! { cx;
        "isEmpty"(list: List) -> bool = list.0.is_empty();
        fails "get"(list: List, index: i32) -> Value = get(list.0, index)?;
        "indexOf"(list: List, value: Value) -> i32 =
            list.iter().position(|item| item.is_like(value)).map_or(-1, |at| at as i32);
        "lastIndexOf"(list: List, value: Value) -> i32 =
            list.iter().rposition(|item| item.is_like(value)).map_or(-1, |at| at as i32);
        "containsAll"(list: List, wanted: List) -> bool =
            wanted.iter().all(is_in(list, wanted));
        fails "two bounds"(list: List) -> List = pair(list)?;
        "look up"(keys: List<&str>, values: List, key: Option<&str>) -> Option<Value> =
            keys.iter().position(|known| Some(known) == key).map(|at| values.0[at]);
        "every pair"(a: List, b: List) -> List = every_pair(cx, a, b)?;
        "sorted by"(list: List, keys: List) -> List = sorted_by(cx, list, keys)?;
        "count in full"(list: List) -> List = cx.charge_for(Value::List(list.0)).map(|()| list)?;
        // The element of the enclosing loop keeps the call inside that loop.
        "count again"(list: List, _element: Value) -> List =
            cx.charge(size_of_val(list.0)).map(|()| list)?;

        fails "#COLLECTION.min"(list: List<Ordered>) -> Ordered = extreme(list, Ordering::Less)?;
        fails "#COLLECTION.max"(list: List<Ordered>) -> Ordered = extreme(list, Ordering::Greater)?;
        "#COLLECTION.concat"(a: List, b: List) -> List =
            List::collect(cx, a.iter().chain(b.iter()))?;
        "#COLLECTION.flatten"(lists: List<List>) -> List =
            List::collect(cx, lists.iter().flat_map(|list| list.iter()))?;
        "#COLLECTION.reverse"(list: List) -> List = List::collect(cx, list.iter().rev())?;
        "#COLLECTION.slice"(list: List, from: i32, until: i32) -> List = slice(list, from, until);
        "#COLLECTION.take"(list: List, count: i32) -> List = slice(list, 0, count);
        "#COLLECTION.takeLast"(list: List, count: i32) -> List =
            slice(list, list.0.len() as i32 - count.max(0), i32::MAX);
        "#COLLECTION.sortedAsc"(list: List<Ordered>) -> List<Ordered> =
            sorted(cx, list, |order| order)?;
        "#COLLECTION.sortedDesc"(list: List<Ordered>) -> List<Ordered> =
            sorted(cx, list, Ordering::reverse)?;
        "#COLLECTION.distinct"(list: List) -> List = distinct(cx, list.iter())?;
        "#COLLECTION.diff"(a: List, b: List) -> List =
            List::collect(cx, among(a, b, false))?;
        "#COLLECTION.intersect"(a: List, b: List) -> List =
            distinct(cx, among(a, b, true))?;
    };
    // What `split` gives is an array in Java, which has a `length`.
    let length = |name| Definition::new(name, vec![<List>::shape()], i32::shape(), Op::Length);
    all.splice(..0, ["size", "length"].map(length));
    let contains = Op::Relate(Relation::HasElement);
    all.push(Definition::operator::<List, Value, bool>("contains", contains));
    all
}

fn pair(list: List<'_>) -> Result<List<'_>, Fault> {
    match list.0.len() {
        2 => Ok(list),
        size => Err(Fault::argument(format!("`between` needs 2 bounds, but the list has {size}"))),
    }
}

/// A test for being in `list`. If both it and the values `sought` are many, it sorts them first.
fn is_in<'a>(list: List<'a>, sought: List<'a>) -> impl Fn(Value<'a>) -> bool {
    const MANY: usize = 64;
    let sorted = (list.0.len().min(sought.0.len()) > MANY).then(|| {
        let mut sorted = list.0.to_vec();
        sorted.sort_unstable_by(|&a, &b| grouping(a, b));
        sorted
    });
    move |value| match &sorted {
        Some(sorted) => sorted.binary_search_by(|&item| grouping(item, value)).is_ok(),
        None => list.iter().any(|item| item.is_like(value)),
    }
}

/// The elements of `a` that are in `b` if those are `wanted`, and otherwise the others.
fn among<'a>(a: List<'a>, b: List<'a>, wanted: bool) -> impl Iterator<Item = Value<'a>> {
    let is_in_b = is_in(b, a);
    a.iter().filter(move |&item| is_in_b(item) == wanted)
}

fn get<'a>(items: &[Value<'a>], index: i32) -> Result<Value<'a>, Fault> {
    usize::try_from(index).ok().and_then(|index| items.get(index).copied()).ok_or_else(|| {
        let message = format!("index {index} is outside a list of size {}", items.len());
        Fault::new(FaultKind::Index, message)
    })
}

fn extreme<'a>(list: List<'a, Ordered<'a>>, side: Ordering) -> Result<Ordered<'a>, Fault> {
    let best = list
        .iter()
        .reduce(|best, next| if total_order(next.0, best.0) == side { next } else { best });
    best.ok_or_else(|| Fault::argument("an empty list has no least or greatest element"))
}

/// Positions outside the list count as its ends.
fn slice(list: List<'_>, from: i32, until: i32) -> List<'_> {
    let inside = |position: i32| (position.max(0) as usize).min(list.0.len());
    List::new(list.0.get(inside(from)..inside(until)).unwrap_or_default())
}

fn sorted<'a, T: Native<'a>>(
    context: &'a Context,
    list: List<'a, T>,
    direction: impl Fn(Ordering) -> Ordering,
) -> Result<List<'a, T>, Fault> {
    let items = context.values(list.0.len())?;
    items.copy_from_slice(list.0);
    items.sort_by(|&a, &b| direction(total_order(a, b)));
    Ok(List::new(items))
}

/// The elements in the order of their keys, null first. Those with equal keys keep their order.
fn sorted_by<'a>(context: &'a Context, list: List<'a>, keys: List<'a>) -> Result<List<'a>, Fault> {
    let mut keyed: smallvec::SmallVec<[_; 16]> = keys.iter().zip(list.iter()).collect();
    keyed.sort_by(|a, b| total_order(a.0, b.0));
    List::collect(context, keyed.into_iter().map(|(_, item)| item))
}

/// A record for each element of `a` with each of `b`.
fn every_pair<'a>(context: &'a Context, a: List<'a>, b: List<'a>) -> Result<List<'a>, Fault> {
    let records = context.values(a.0.len().saturating_mul(b.0.len()))?;
    let pairs = a.iter().flat_map(|left| b.iter().map(move |right| [left, right]));
    for (record, pair) in records.iter_mut().zip(pairs) {
        *record = Value::Record(context.copy(&pair)?);
    }
    Ok(List::new(records))
}

/// The first of each group of equal elements, in their order. Sorting keeps long lists fast.
fn distinct<'a>(
    context: &'a Context,
    items: impl Iterator<Item = Value<'a>>,
) -> Result<List<'a>, Fault> {
    let mut numbered: smallvec::SmallVec<[_; 16]> = items.enumerate().collect();
    numbered.sort_unstable_by(|a, b| grouping(a.1, b.1).then(a.0.cmp(&b.0)));
    numbered.dedup_by(|a, b| a.1.is_like(b.1));
    numbered.sort_unstable_by_key(|&(at, _)| at);
    List::collect(context, numbered.into_iter().map(|(_, item)| item))
}

/// A total order in which exactly the values that are alike are equal.
pub fn grouping(a: Value<'_>, b: Value<'_>) -> Ordering {
    match (a, b) {
        (Value::List(a), Value::List(b)) | (Value::Record(a), Value::Record(b)) => {
            let mut orders = a.iter().zip(b).map(|(&a, &b)| grouping(a, b));
            orders.find(|order| order.is_ne()).unwrap_or(a.len().cmp(&b.len()))
        }
        _ => a.compare(b).unwrap_or_else(|| total_order(a, b)),
    }
}
