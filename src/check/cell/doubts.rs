//! Cells that could be read in two ways, and what their writers probably meant.

use bumpalo::Bump;
use rowmatch_grammar::cell::{Operand, Test, quote, unquote};
use rowmatch_ir::{Comparison, Kind};

use crate::check::Scope;
use crate::diagnostic::{Diagnostic, did_you_mean};
use crate::formats::Notation;
use crate::formats::text::{self, quoted};

const CURLY_QUOTES: [char; 6] = ['“', '”', '„', '‘', '’', '«'];
const ANY_VALUE: [&str; 4] = ["any", "anything", "all", "otherwise"];

fn doubt(operand: Operand<'_>, what: &str, help: String) -> Diagnostic {
    Diagnostic::new(operand.span(), format!("{} {what}", quoted(operand.text))).with_help(help)
}

/// Refuses a number with a comma in it, which may group thousands, mark decimals or part a list.
pub fn comma_in_number(operand: Operand<'_>) -> Result<(), Diagnostic> {
    let text = operand.text;
    if !text.contains(',') || text.contains(['(', '[']) {
        return Ok(());
    }
    let is_grouped = text.split(',').skip(1).all(is_group_of_three);
    let number =
        if is_grouped { text.replace(',', "") } else { text.replace('.', "").replace(',', ".") };
    let (list, mark) = (text.replace(',', ", "), if is_grouped { '.' } else { ',' });
    let help = format!(
        "write {} for one number or {} for a list, or set `decimal = \"{mark}\"`",
        quoted(&number),
        quoted(&list)
    );
    Err(doubt(operand, "is ambiguous: it could be one number or a list", help))
}

/// Whether digits and commas spell a single number in some country's way.
pub fn may_be_one_number(text: &str, kind: &Kind) -> bool {
    let groups: Vec<&str> = text.split(',').collect();
    let is_padded = |group: &&str| group.starts_with('0') && leading_digits(group) > 1;
    // No whole number has decimals, but `12,50` among whole numbers may still be meant as a price.
    let is_fraction =
        |group: &str| !group.contains('.') && (!kind.is_integer() || group.len() == 2);
    groups[1..].iter().copied().all(is_group_of_three)
        || groups[1..].iter().any(is_padded)
        || matches!(groups[..], [_, last] if is_fraction(last))
}

fn leading_digits(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_digit).count()
}

fn is_group_of_three(group: &str) -> bool {
    leading_digits(group) == 3
}

/// Refuses `!= a, b`. As written it lets `b` through, which is rarely what is meant.
pub fn scope_of_not_equal(items: &[Test<'_>]) -> Result<(), Diagnostic> {
    match items {
        [Test::Compare(Comparison::NotEqual, first), Test::Value(second), ..] => {
            let help = format!("write `not({}, {})` to exclude both", first.text, second.text);
            Err(doubt(*second, "is ambiguous: `!=` may or may not apply to it", help))
        }
        _ => Ok(()),
    }
}

/// The problem with a word that is both text and the name of a field.
pub fn name_or_text(operand: Operand<'_>) -> Diagnostic {
    let help = format!("write `\"{0}\"` for the text, or `= {0}` for the field", operand.text);
    doubt(operand, "is ambiguous: it could be text or the name of a field", help)
}

/// The problem with a comparison of which neither side reads the event.
pub fn no_field(left: Operand<'_>, right: Operand<'_>, scope: &Scope<'_>) -> Diagnostic {
    let help = nearest_field(left.text, scope).or_else(|| nearest_field(right.text, scope));
    let help = help.unwrap_or_else(|| "leave out the left side, or put text in quotes".into());
    doubt(left, &format!("is compared with {}, and neither is a field", quoted(right.text)), help)
}

/// Refuses text without quotes that looks like an attempt at a test.
pub fn unquoted_text(operand: Operand<'_>, is_call: bool) -> Result<(), Diagnostic> {
    let text = operand.text;
    let negated = ["not ", "NOT ", "!"].into_iter().find_map(|word| text.strip_prefix(word));
    let meant = match () {
        () if text.starts_with(CURLY_QUOTES) => {
            return Err(doubt(operand, "has curly quotes", straight_quotes(text)));
        }
        () if let Some(rest) = negated => format!("`not({})`", rest.trim()),
        () if matches!(text, "*" | "-") => "it alone in its cell, for any value".into(),
        () if text.contains(" or ") || text.contains(" OR ") => "a list as `a, b`".into(),
        () if is_call || text.contains('"') || text.starts_with('\'') => {
            "an expression after an operator such as `=`".into()
        }
        () if text.contains(text::is_separator) => {
            format!("{} for a list", quoted(&text::items(text).collect::<Vec<_>>().join(", ")))
        }
        () if text.contains('*') => "`startswith(field, \"A\") = true` to test a prefix".into(),
        () if ANY_VALUE.iter().any(|word| text.eq_ignore_ascii_case(word)) => {
            "`*` for any value".into()
        }
        () => return Ok(()),
    };
    let help = format!("write {meant}, or {} for this text", quoted(&quote(text)));
    Err(doubt(operand, "is ambiguous: it could be text or a test", help))
}

/// Refuses a cell of text such as `(none)`, whose parentheses may be part of the value.
pub fn parenthesised_text(cell: &str, test: &Test<'_>) -> Result<(), Diagnostic> {
    match test {
        Test::Value(inner) if cell.starts_with('(') && unquote(inner.text).is_none() => {
            let help = format!("write {} or {}", quoted(inner.text), quoted(&quote(cell)));
            let what = "is ambiguous: the parentheses may be part of the text";
            Err(doubt(Operand { text: cell, start: 0 }, what, help))
        }
        _ => Ok(()),
    }
}

/// What to write in place of `text`, which is no value of `kind`.
pub fn fix(text: &str, kind: &Kind, notation: &Notation, scope: &Scope<'_>) -> Option<String> {
    let (ty, arena) = (kind.clone().into(), Bump::new());
    let is_range = |&(low, high): &(&str, &str)| match [low, high]
        .map(|side| text::read(side, &ty, notation, &arena))
    {
        [Ok(low), Ok(high)] => low.compare(high).is_some_and(|order| order.is_le()),
        _ => false,
    };
    let dashes = [" to ", "\u{2013}", "-"].into_iter().filter(|_| text.len() < 100);
    let range = dashes
        .flat_map(|dash| text.match_indices(dash))
        .map(|(at, dash)| (text[..at].trim(), text[at + dash.len()..].trim()))
        .find(is_range);
    Some(match (kind, range, text.strip_suffix('+')) {
        (Kind::List(_) | Kind::Record(_), ..) => {
            "test a field or an expression of it, or use a column of predicates".into()
        }
        _ if text.starts_with(CURLY_QUOTES) => straight_quotes(text),
        (_, Some((low, high)), _) => format!("a range is written `[{low}..{high}]`"),
        (_, _, Some(least)) => format!("write `>= {least}`"),
        _ if text.to_lowercase().contains(" or ") => "join tests with `||`".into(),
        _ if text.to_lowercase().contains(" and ") => "a range is written `[1..5]`".into(),
        _ => return nearest_field(text, scope),
    })
}

fn straight_quotes(text: &str) -> String {
    let content = text.trim_matches(|c| CURLY_QUOTES.contains(&c) || c == '»');
    format!("write straight quotes: {}", quoted(&quote(content)))
}

fn nearest_field(text: &str, scope: &Scope<'_>) -> Option<String> {
    did_you_mean(text, scope.input.iter().map(|field| field.name.as_str()))
}
