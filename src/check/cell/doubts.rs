//! Cells that could be read in two ways, and what their writers probably meant.

use bumpalo::Bump;
use rowmatch_grammar::cell::{Operand, Test, quote, unquote};
use rowmatch_ir::{Comparison, Decimal, Kind};

use super::lookalike;
use crate::check::{Dialect, Scope};
use crate::diagnostic::{Diagnostic, did_you_mean};
use crate::formats::Notation;
use crate::formats::text::{self, quoted};

const CURLY_QUOTES: [char; 6] = ['“', '”', '„', '‘', '’', '«'];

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

/// Refuses a comparison in a column of prefixes, where it could be of the whole text or its start.
pub fn among_prefixes(test: &Test<'_>) -> Result<(), Diagnostic> {
    match test {
        Test::Compare(_, operand) if operand.text.eq_ignore_ascii_case("null") => Ok(()),
        Test::Compare(_, operand) | Test::Chain(operand, _) => Err(no_prefix(*operand)),
        _ => Ok(()),
    }
}

/// The problem with a test that a column of prefixes cannot have.
pub fn no_prefix(operand: Operand<'_>) -> Diagnostic {
    let help = "write prefixes as `AB`, `AB, CD` or `not(AB)`, and other tests in another column";
    Diagnostic::new(operand.span(), "the column holds prefixes, but this is another kind of test")
        .with_help(help.to_owned())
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
pub fn unquoted_text(
    operand: Operand<'_>,
    is_call: bool,
    dialect: Dialect,
) -> Result<(), Diagnostic> {
    let text = operand.text;
    if text.starts_with(CURLY_QUOTES) {
        return Err(doubt(operand, "has curly quotes", straight_quotes(text)));
    }
    let meant =
        lookalike::meant(text, dialect).or_else(|| is_call.then(|| lookalike::EXPRESSION.into()));
    meant.map_or(Ok(()), |meant| Err(text_or_test(operand, &meant)))
}

/// The problem with text that may be an attempt at the test that is `meant`.
pub fn text_or_test(operand: Operand<'_>, meant: &str) -> Diagnostic {
    let help = format!("write {meant}, or {} for this text", quoted(&quote(operand.text)));
    doubt(operand, "is ambiguous: it could be text or a test", help)
}

/// Refuses a number or an address as a bound of text, in whose order `10` is below `9`.
pub fn bound_of_text(operand: Operand<'_>) -> Result<(), Diagnostic> {
    let text = operand.text;
    let is_padded = text.starts_with('0') && leading_digits(text) > 1;
    let meant = match () {
        () if lookalike::is_address(text) => format!("write {}", lookalike::NETWORKS),
        () if text.parse::<Decimal>().is_ok() && !is_padded => {
            "declare the field as a number".to_owned()
        }
        () => return Ok(()),
    };
    let help = format!("{meant}, or write {} for the order of text", quoted(&quote(text)));
    Err(doubt(operand, "is ambiguous: the column holds text, in which `10` is below `9`", help))
}

/// Applies [`bound_of_text`] to a cell, but for ranges of codes such as `[10000..19999]`.
pub fn bounds_of_text(test: &Test<'_>) -> Result<(), Diagnostic> {
    let digits =
        |bound: &Operand<'_>| Some(leading_digits(bound.text)).filter(|&n| n == bound.text.len());
    match test {
        Test::All(items)
            if let [Test::Compare(_, low), Test::Compare(_, high)] = &items[..]
                && digits(low).is_some()
                && digits(low) == digits(high) =>
        {
            Ok(())
        }
        Test::All(items) | Test::Any(items) | Test::List(items) => {
            items.iter().try_for_each(bounds_of_text)
        }
        Test::Not(inner) => bounds_of_text(inner),
        Test::Compare(comparison, bound) if !is_equality(*comparison) => bound_of_text(*bound),
        _ => Ok(()),
    }
}

pub fn is_equality(comparison: Comparison) -> bool {
    matches!(comparison, Comparison::Equal | Comparison::NotEqual)
}

/// Refuses `> 5, < 10`, which is known to pass every value, as the range that it looks like.
pub fn comma_in_range(cell: &str, test: &Test<'_>) -> Result<(), Diagnostic> {
    match test {
        Test::List(items)
            if let [Test::Compare(first, a), Test::Compare(second, b)] = &items[..]
                && !is_equality(*first)
                && !is_equality(*second)
                && a.text != b.text =>
        {
            let both = format!("{} {} && {} {}", first.symbol(), a.text, second.symbol(), b.text);
            let help = format!("write {} for a range, or `!= null` for any value", quoted(&both));
            let what = "is true for every value, because a comma means `or`";
            Err(doubt(Operand { text: cell, start: 0 }, what, help))
        }
        _ => Ok(()),
    }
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
    did_you_mean(text, scope.names())
}
