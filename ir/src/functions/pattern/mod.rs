//! Regular expressions: `matches`, `split`, `replaceAll` and `replaceFirst`.

mod translate;
mod xpath;

use std::ops::Range;

use regex_automata::PatternID;
use regex_automata::meta::Regex;

use super::native::{List, Native, native};
use super::{Definition, Special, text};
use crate::context::Text;
use crate::regexes::{Searcher, Syntax};
use crate::{Context, Fault, Kind, Op, Relation, Value};

/// A translated pattern.
#[derive(Clone, Copy)]
struct Pattern<'a>(&'a str);

native! {
    Pattern<'a>: Special::Pattern, Value::String(text) => Pattern(text), |this, _| this.0.into();
}

pub(super) fn definitions() -> Vec<Definition> {
    let mut all = define! { cx;
        fails "split"(text: &str, pattern: Pattern) -> List<&str> = split(cx, text, pattern, 0)?;
        fails "split"(text: &str, pattern: Pattern, limit: i32) -> List<&str> =
            split(cx, text, pattern, limit)?;
        fails "#UTIL.split"(text: &str, pattern: Pattern) -> List<&str> =
            split(cx, text, pattern, -1)?;
        fails "replaceAll"(text: &str, pattern: Pattern, template: &str) -> &str =
            replace(cx, text, pattern, template, usize::MAX)?;
        fails "replaceFirst"(text: &str, pattern: Pattern, template: &str) -> &str =
            replace(cx, text, pattern, template, 1)?;
        fails "xpath pattern"(pattern: &str, flags: Option<&str>) -> Pattern =
            xpath_pattern(cx, pattern, flags.unwrap_or_default())?;
    };
    let whole = vec![Kind::String.into(), Special::WholePattern.into()];
    let matches = Op::Relate(Relation::Matches);
    all.insert(0, Definition::new("matches", whole, Kind::Bool.into(), matches));
    all
}

/// Rewrites a pattern in some `syntax` for the `regex` crate.
pub(super) fn translate(pattern: &str, syntax: Syntax) -> Result<String, Fault> {
    match syntax {
        Syntax::XPath => xpath::translate(pattern),
        _ => translate::translate(pattern, syntax == Syntax::WholeJava),
    }
}

fn xpath_pattern<'a>(
    context: &'a Context,
    pattern: &str,
    flags: &str,
) -> Result<Pattern<'a>, Fault> {
    if let Some(flag) = flags.chars().find(|&flag| !"smixq".contains(flag)) {
        return Err(Fault::argument(format!("there is no flag `{flag}`; the flags are `smixq`")));
    }
    let flagged = context.text(|out| write!(out, "{flags} {pattern}"))?;
    context.translation(flagged, Syntax::XPath, translate).map(Pattern::from_value)
}

/// Visits each match until `visit` gives false. Unlike the `regex` crate, Java also takes an empty
/// match right after another.
fn each_match(
    context: &Context,
    text: &str,
    Pattern(pattern): Pattern<'_>,
    mut visit: impl FnMut(&mut Searcher, Range<usize>) -> Result<bool, Fault>,
) -> Result<(), Fault> {
    if text.ends_with(translate::LINE_ENDS) && pattern.contains(translate::LINE_END) {
        return Err(Fault::argument(
            "Java's `$` also matches before the line break that ends this text; write `\\z`",
        ));
    }
    context.search(pattern, |searcher| {
        let mut from = Some(0);
        while let Some(found) = from.and_then(|from| searcher.find_at(text, from)) {
            from = match text[found.end..].chars().next() {
                _ if !found.is_empty() => Some(found.end),
                Some(next) if next.len_utf16() > 1 => return Err(text::cut_in_half()),
                next => next.map(|next| found.end + next.len_utf8()),
            };
            if !visit(searcher, found)? {
                break;
            }
        }
        Ok(())
    })?
}

/// Java's `split`: at most `limit` parts if that is positive, and no empty ones at the end if 0.
fn split<'a>(
    context: &'a Context,
    text: &'a str,
    pattern: Pattern<'_>,
    limit: i32,
) -> Result<List<'a, &'a str>, Fault> {
    let mut parts = smallvec::SmallVec::<[Value<'a>; 16]>::new();
    let mut start = 0;
    let most_cuts = if limit > 0 { limit as usize - 1 } else { usize::MAX };
    if most_cuts > 0 {
        each_match(context, text, pattern, |_, found| {
            if found.end > 0 {
                context.has_room(size_of_val(&parts[..]))?;
                parts.push(text[start..found.start].into());
                start = found.end;
            }
            Ok(parts.len() < most_cuts)
        })?;
    }
    parts.push(text[start..].into());
    while limit == 0 && !text.is_empty() && parts.last() == Some(&Value::String("")) {
        parts.pop();
    }
    context.copy(&parts).map(List::new)
}

fn replace<'a>(
    context: &'a Context,
    text: &str,
    pattern: Pattern<'_>,
    template: &str,
    mut count: usize,
) -> Result<&'a str, Fault> {
    context.text(|out| {
        let mut start = 0;
        each_match(context, text, pattern, |searcher, found| {
            out.push(&text[start..found.start])?;
            expand(out, template, searcher, text, found.start)?;
            (start, count) = (found.end, count - 1);
            Ok(count > 0)
        })?;
        out.push(&text[start..])
    })
}

/// Writes `template` for the match at `start`: `$1` and `${name}` are groups, and `\` quotes.
fn expand(
    out: &mut Text<'_>,
    mut template: &str,
    searcher: &mut Searcher,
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
            let (group, used) = group(rest, &searcher.regex)
                .ok_or_else(|| invalid("has a `$` that names no group"))?;
            let groups = groups.get_or_insert_with(|| searcher.groups_at(text, start));
            (groups.get_group(group).map_or("", |part| &text[part.range()]), used)
        };
        out.push(part)?;
        template = &rest[used..];
    }
    out.push(template)
}

/// The group that the text after a `$` names, and the length of the name.
fn group(text: &str, regex: &Regex) -> Option<(usize, usize)> {
    if let Some((name, _)) = text.strip_prefix('{').and_then(|rest| rest.split_once('}')) {
        return Some((regex.group_info().to_index(PatternID::ZERO, name)?, name.len() + 2));
    }
    let numbers = text.bytes().take_while(u8::is_ascii_digit).scan(0, |number, digit| {
        *number = *number * 10 + usize::from(digit - b'0');
        Some(*number)
    });
    numbers.take_while(|&group| group < regex.captures_len()).zip(1..).last()
}
