//! Text without quotes that looks like an attempt at a test, and the test to write instead.

use std::net::IpAddr;

use rowmatch_ir::Relation;

use crate::check::Dialect;
use crate::formats::text::{self, quoted};

const ANY_VALUE: [&str; 5] = ["any", "anything", "all", "otherwise", "else"];
const EXCEPT: [&str; 6] =
    ["except", "all except", "any except", "anything except", "all but", "anything but"];

/// Whether `text` needs quotes to be taken for text, whatever names the model has.
pub fn looks_like_a_test(text: &str) -> bool {
    meant(text, Dialect::default()).is_some()
}

/// What to write for the test that `text` looks like.
pub fn meant(text: &str, dialect: Dialect) -> Option<String> {
    let negated = ["not ", "NOT ", "!"].into_iter().find_map(|word| text.strip_prefix(word));
    Some(match () {
        () if let Some(test) = in_words(text, false, dialect) => test,
        () if let Some(name) = negated.and_then(|rest| after("in", rest)) => undeclared_list(name),
        () if let Some(rest) = negated => negation(rest),
        () if matches!(text, "*" | "-") => "it alone in its cell, for any value".into(),
        () if text.contains(" or ") || text.contains(" OR ") => "a list as `a, b`".into(),
        () if text.contains('{') != text.contains('}') => "a list without braces, as `a, b`".into(),
        () if text.contains('"') || text.starts_with('\'') => EXPRESSION.into(),
        () if text.contains(text::is_separator) => {
            format!("{} for a list", quoted(&text::items(text).collect::<Vec<_>>().join(", ")))
        }
        () if is_network(text) => NETWORKS.into(),
        () if text.starts_with('^') => test(Relation::Matches, &format!("{text}.*"), dialect),
        () if text.contains('*') || has_sql_wildcard(text) => {
            format!("{} to test a prefix", test(Relation::StartsWith, "A", dialect))
        }
        () if ANY_VALUE.iter().any(|word| text.eq_ignore_ascii_case(word)) => {
            "`*` for any value".into()
        }
        () => return None,
    })
}

/// What to write for text that looks like a calculation.
pub const EXPRESSION: &str = "an expression after an operator such as `=`";

/// What to write for a test that is spelt out, such as `is null` or `starts with A`.
///
/// `contains nuts` and `in stock` are ordinary text, unless the text `follows_field`.
pub fn in_words(text: &str, follows_field: bool, dialect: Dialect) -> Option<String> {
    let is = |phrases: &[&str]| phrases.iter().any(|phrase| text.eq_ignore_ascii_case(phrase));
    let after = |phrases: &[&str]| phrases.iter().find_map(|phrase| after(phrase, text));
    let is_sure = |rest: &&str| follows_field || rest.starts_with(['\'', '"']);
    let is_single = |rest: &&str| is_sure(rest) || !rest.contains(' ');
    let call = |relation, rest: &str| test(relation, rest.trim_matches(['\'', '"']), dialect);
    // `IN STOCK` is text in capitals, but `in RISKY` names something.
    let is_name = |rest: &&str| {
        let is_in_capitals =
            rest.contains(char::is_uppercase) && !rest.contains(char::is_lowercase);
        let is_marked = rest.contains('_') || rest.starts_with(['#', '$']);
        is_sure(rest)
            || (is_single(rest) && (is_marked || (is_in_capitals && text.starts_with("in"))))
    };
    Some(match () {
        () if is(&["is null", "isnull"]) => "`null`".into(),
        () if is(&["is not null", "notnull", "not null"]) => "`!= null`".into(),
        () if is(&["is empty", "is blank"]) => "`null, \"\"`".into(),
        () if is(&["is not empty", "is not blank"]) => "`!= \"\"`".into(),
        () if let Some(rest) = after(&["in"]).filter(is_name) => undeclared_list(rest),
        () if let Some(rest) = after(&["not in"]).filter(is_name) => undeclared_list(rest),
        () if let Some(rest) =
            after(&["starts with", "startswith", "begins with"]).filter(is_single) =>
        {
            call(Relation::StartsWith, rest)
        }
        () if let Some(rest) = after(&["ends with", "endswith"]).filter(is_single) => {
            call(Relation::EndsWith, rest)
        }
        () if let Some(rest) = after(&["contains"]).filter(is_sure) => {
            call(Relation::Contains, rest)
        }
        () if let Some(rest) = after(&["matches"]).filter(is_sure) => call(Relation::Matches, rest),
        () if let Some(rest) =
            after(&["like"]).filter(|rest| is_sure(rest) || has_sql_wildcard(rest)) =>
        {
            call(Relation::Matches, &rest.replace('%', ".*"))
        }
        () if let Some(rest) = after(&["equals", "eq", "is"]).filter(is_sure) => quoted(rest),
        () if let Some(rest) = after(&["between"])
            && let [low, "and" | "AND", high] = rest.split(' ').collect::<Vec<_>>()[..] =>
        {
            quoted(&format!("[{low}..{high}]"))
        }
        () if let Some(rest) = after(&EXCEPT).filter(is_single) => negation(rest),
        () => return None,
    })
}

/// What follows `phrase` and a space at the start of `text`, in any letter case.
pub fn after<'t>(phrase: &str, text: &'t str) -> Option<&'t str> {
    let (start, rest) = text.split_at_checked(phrase.len())?;
    (start.eq_ignore_ascii_case(phrase) && rest.starts_with(' ')).then(|| rest.trim_start())
}

/// What to write if `name` is no list.
pub fn undeclared_list(name: &str) -> String {
    format!("the values as `a, b`, or declare {} as a list under `[constants]`", quoted(name))
}

fn negation(test: &str) -> String {
    format!("`not({})`", test.trim())
}

fn test(relation: Relation, literal: &str, dialect: Dialect) -> String {
    quoted(&dialect.language().text_test(relation, literal))
}

/// `A%` or `%gold%`, but not `15%`.
fn has_sql_wildcard(text: &str) -> bool {
    let beside = [
        text.strip_suffix('%').map(|rest| rest.ends_with(char::is_alphabetic)),
        text.strip_prefix('%').map(|rest| rest.starts_with(char::is_alphabetic)),
    ];
    !text.contains(' ') && beside.contains(&Some(true))
}

pub fn is_address(text: &str) -> bool {
    text.parse::<IpAddr>().is_ok()
}

/// Whether `text` is written as a network such as `10.0.0.0/8`, or as a range of addresses.
fn is_network(text: &str) -> bool {
    text.split_once(['/', '-']).is_some_and(|(first, last)| {
        is_address(first.trim()) && (last.trim().parse::<u8>().is_ok() || is_address(last.trim()))
    })
}

/// What to write for a test of addresses.
pub const NETWORKS: &str = "`ip` as the type of the field";
