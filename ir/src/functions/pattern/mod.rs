//! Regular expressions: `matches`, `split`, `replaceAll` and `replaceFirst`.

mod translate;

use std::ops::Range;

use regex::Regex;
pub(super) use translate::translate;

use super::native::{List, Native};
use super::{Definition, Shape, Special, text};
use crate::context::Text;
use crate::{Context, Fault, Function, Kind, Op, Relation, Value};

/// The body of a function of a text, a pattern and further arguments.
pub(super) type Search =
    for<'a> fn(&'a Context, &'a str, &Regex, &[Value<'a>]) -> Result<Value<'a>, Fault>;

pub(super) fn definitions() -> Vec<Definition> {
    let strings = List::<&str>::shape;
    let whole = vec![Kind::String.into(), Special::WholePattern.into()];
    vec![
        Definition::new("matches", whole, Kind::Bool.into(), Op::Relate(Relation::Matches)),
        searching("split", None, strings(), |cx, text, regex, _| split(cx, text, regex, 0)),
        searching("split", Some(Kind::Int), strings(), |cx, text, regex, rest| {
            split(cx, text, regex, i32::from_value(rest[0]))
        }),
        searching("#UTIL.split", None, strings(), |cx, text, regex, _| split(cx, text, regex, -1)),
        searching(
            "replaceAll",
            Some(Kind::String),
            Kind::String.into(),
            |cx, text, regex, rest| {
                replace(cx, text, regex, Native::from_value(rest[0]), usize::MAX)
            },
        ),
        searching(
            "replaceFirst",
            Some(Kind::String),
            Kind::String.into(),
            |cx, text, regex, rest| replace(cx, text, regex, Native::from_value(rest[0]), 1),
        ),
    ]
}

fn searching(name: &'static str, third: Option<Kind>, result: Shape, search: Search) -> Definition {
    let function = Function::new(name, move |context, arguments| {
        let [text, pattern] = [0, 1].map(|at| <&str>::from_value(arguments[at]));
        context.with_regex(pattern, |regex| search(context, text, regex, &arguments[2..]))?
    });
    let parameters = [Kind::String, Special::Pattern.kind()].into_iter().chain(third);
    let parameters = parameters.map(Shape::from).collect();
    Definition {
        search: Some(search),
        ..Definition::new(name, parameters, result, function.into())
    }
}

/// `search` with its pattern compiled now.
pub(super) fn compiled(name: &str, pattern: &str, search: Search) -> Function {
    let regex = Regex::new(pattern).expect("a translated pattern compiles");
    Function::new(name, move |context, arguments| {
        search(context, Native::from_value(arguments[0]), &regex, &arguments[2..])
    })
}

/// The matches as Java finds them: unlike the `regex` crate, it takes an empty one after another.
fn find_all(regex: &Regex, text: &str) -> impl Iterator<Item = Result<Range<usize>, Fault>> {
    let mut from = Some(0);
    std::iter::from_fn(move || {
        if from == Some(0)
            && text.ends_with(translate::LINE_ENDS)
            && regex.as_str().contains(translate::LINE_END)
        {
            from = None;
            return Some(Err(Fault::argument(
                "Java's `$` also matches before the line break that ends this text; write `\\z`",
            )));
        }
        let found = regex.find_at(text, from?)?.range();
        from = match text[found.end..].chars().next() {
            _ if !found.is_empty() => Some(found.end),
            Some(next) if next.len_utf16() > 1 => {
                from = None;
                return Some(Err(text::cut_in_half()));
            }
            next => next.map(|next| found.end + next.len_utf8()),
        };
        Some(Ok(found))
    })
}

/// Java's `split`: at most `limit` parts if that is positive, and no empty ones at the end if 0.
fn split<'a>(
    context: &'a Context,
    text: &'a str,
    regex: &Regex,
    limit: i32,
) -> Result<Value<'a>, Fault> {
    let mut parts = smallvec::SmallVec::<[Value<'a>; 16]>::new();
    let mut start = 0;
    let cuts = find_all(regex, text).filter(|found| found != &Ok(0..0));
    for found in cuts.take(if limit > 0 { limit as usize - 1 } else { usize::MAX }) {
        let found = found?;
        context.has_room(size_of_val(&parts[..]))?;
        parts.push(text[start..found.start].into());
        start = found.end;
    }
    parts.push(text[start..].into());
    while limit == 0 && !text.is_empty() && parts.last() == Some(&Value::String("")) {
        parts.pop();
    }
    context.copy(&parts).map(Value::List)
}

fn replace<'a>(
    context: &'a Context,
    text: &str,
    regex: &Regex,
    template: &str,
    limit: usize,
) -> Result<Value<'a>, Fault> {
    let replaced = context.text(|out| {
        let mut start = 0;
        for found in find_all(regex, text).take(limit) {
            let found = found?;
            out.push(&text[start..found.start])?;
            expand(out, template, regex, text, found.start)?;
            start = found.end;
        }
        out.push(&text[start..])
    });
    replaced.map(Value::String)
}

/// Writes `template` for the match at `start`: `$1` and `${name}` are groups, and `\` quotes.
fn expand(
    out: &mut Text<'_>,
    mut template: &str,
    regex: &Regex,
    text: &str,
    start: usize,
) -> Result<(), Fault> {
    let invalid = |problem: &str| {
        Fault::argument(format!(
            "the replacement {problem}; write `\\$` for `$` and `\\\\` for `\\`"
        ))
    };
    let mut groups = None;
    while let Some(at) = template.find(['$', '\\']) {
        out.push(&template[..at])?;
        let rest = &template[at + 1..];
        let (part, used) = if template[at..].starts_with('\\') {
            let quoted = rest.chars().next().ok_or_else(|| invalid("ends in `\\`"))?;
            (&rest[..quoted.len_utf8()], quoted.len_utf8())
        } else {
            let (group, used) =
                group(rest, regex).ok_or_else(|| invalid("has a `$` that names no group"))?;
            let groups = groups.get_or_insert_with(|| regex.captures_at(text, start));
            (
                groups
                    .as_ref()
                    .and_then(|groups| groups.get(group))
                    .map_or("", |part| part.as_str()),
                used,
            )
        };
        out.push(part)?;
        template = &rest[used..];
    }
    out.push(template)
}

/// The group that the text after a `$` names, and the length of the name.
fn group(text: &str, regex: &Regex) -> Option<(usize, usize)> {
    if let Some((name, _)) = text.strip_prefix('{').and_then(|rest| rest.split_once('}')) {
        return Some((
            regex.capture_names().position(|known| known == Some(name))?,
            name.len() + 2,
        ));
    }
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let numbers = (1..=digits).map_while(|used| Some((text[..used].parse().ok()?, used)));
    numbers.take_while(|&(group, _)| group < regex.captures_len()).last()
}
