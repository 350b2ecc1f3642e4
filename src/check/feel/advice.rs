//! What to say about each mistake.

use rowmatch_grammar::MAX_NESTING;
use rowmatch_ir::Kind;

use super::item::Item;
use super::times::{is_months, is_stamp};
use super::{Checker, builtins, types};
use crate::check::kinds::{described, is_time};
use crate::check::mismatch::{Mismatch, listing};
use crate::diagnostic::did_you_mean;

pub fn unknown_name(name: &str, checker: &Checker<'_>) -> Mismatch {
    let (mut known, elements) = checker.bindings.all();
    for element in elements {
        if let Kind::Record(fields) = &checker.build.program.ty(element).kind {
            known.extend(fields.iter().map(|field| &*field.name));
        }
    }
    known.extend(checker.scope.names());
    let words: Vec<&str> = name.split(' ').collect();
    let is_keyword = |word: &&&str| {
        word.contains(char::is_uppercase)
            && ["and", "or", "in", "if", "true", "false", "null"].contains(&&*word.to_lowercase())
    };
    let help = match &words[..] {
        ["?"] => Some("`?` is the value that a test is about, as in `x in (? > 5)`".into()),
        ["not", ..] | [.., "not"] => Some("put what is negated in parentheses: `not(...)`".into()),
        [.., "is", "null"] => Some("write `= null`".into()),
        _ if let Some(word) = words.iter().find(is_keyword) => {
            Some(format!("write `{}` in lower case", word.to_lowercase()))
        }
        _ => did_you_mean(name, known.iter().copied())
            .or_else(|| listing("names", known.iter().copied())),
    };
    let help = help.unwrap_or_else(|| format!("put text in quotes, as in `\"{name}\"`"));
    Mismatch::new(format!("there is no name `{name}`")).with_help(help)
}

pub fn unknown_function(name: &str, checker: &Checker<'_>) -> Mismatch {
    let reason = match name {
        "random number" | "random" | "uuid" => {
            Some("rules give the same answer every time; pass a random value as an input field")
        }
        "external" => Some("rules cannot call Java or PMML; a host can register a function"),
        _ if checker.scope.knows(name) => {
            Some("it is a value; an operator may be missing after it")
        }
        _ => None,
    };
    let hosts = checker.scope.functions.iter().map(|function| function.name());
    let known = builtins::names().map(|name| -> &str { name }).chain(hosts);
    let known = known.chain(checker.scope.own_functions.names()).chain(checker.bindings.all().0);
    Mismatch::new(format!("there is no function `{name}`"))
        .or_help(reason.map(String::from))
        .or_help(did_you_mean(name, known))
}

pub fn unknown_member(name: &str, owner: &str, known: &[&str]) -> Mismatch {
    let is_function = builtins::exists(name);
    Mismatch::new(format!("{owner} has no `{name}`"))
        .or_help(did_you_mean(name, known.iter().copied()))
        .or_help(is_function.then(|| format!("call it as `{name}(...)`")))
        .or_help(listing("names", known.iter().copied()))
}

pub fn unknown_type(name: &str) -> Mismatch {
    Mismatch::new(format!("there is no type `{name}`"))
        .or_help(did_you_mean(name, types::NAMES))
        .with_help(format!("the types are {}", types::NAMES.join(", ")))
}

pub fn function_type() -> Mismatch {
    Mismatch::new("a function has no types until it is called").with_help("write `function` alone")
}

pub fn not_bool(role: &str, found: &str) -> Mismatch {
    Mismatch::new(format!("{role} must be true or false, but this is {found}"))
        .with_help("compare it, as in `quantity > 0` or `side in (\"buy\", \"sell\")`")
}

pub fn not_a_value(item: &Item) -> Mismatch {
    let (what, help) = match item {
        Item::Function(_) => ("function", "call it, as in `f(x)`"),
        _ => ("range", "test a value with it, as in `x in [1..5]`, or take its `start` or `end`"),
    };
    Mismatch::new(format!("a {what} has no static type, so it cannot be used as a value here"))
        .with_help(help)
}

pub fn stray_tests() -> Mismatch {
    Mismatch::new("several values in parentheses can only follow `in`")
        .with_help("write a list as `[1, 2]`")
}

pub fn mixed(what: &str, a: &Kind, b: &Kind) -> Mismatch {
    Mismatch::new(format!("the {what} have different types: {} and {}", described(a), described(b)))
        .with_help(format!("give all the {what} one type, since a value has one static type"))
}

pub fn not_calculable(operator: &str, kinds: &[Kind; 2]) -> Mismatch {
    let has = |test: &dyn Fn(&Kind) -> bool| kinds.iter().any(test);
    let help = match () {
        () if operator == "+" && kinds.contains(&Kind::String) => {
            Some("to join text, write `string(...)` around the other side")
        }
        () if has(&Kind::is_number)
            && has(&|kind| is_time(kind) || is_stamp(kind) || is_months(kind)) =>
        {
            Some("give the number a unit, as in `duration(\"P30D\")`")
        }
        () if kinds.contains(&Kind::Date) && has(&is_stamp) => Some(TO_DATE),
        () if has(&|kind| matches!(kind, Kind::List(_))) => {
            Some("take one element with `[1]`, all with `sum(...)`, or each with `for`")
        }
        () => None,
    };
    let [a, b] = kinds.each_ref().map(described);
    Mismatch::new(format!("`{operator}` cannot take {a} and {b}")).or_help(help.map(String::from))
}

const TO_DATE: &str =
    "take the date of one with `date(...)`, or give the other a time with `date and time(...)`";

pub fn no_sign(kind: &Kind) -> Mismatch {
    Mismatch::new(format!("`-` needs a number or a duration, but this is {}", described(kind)))
}

pub fn incomparable(kinds: &[Kind; 2]) -> Mismatch {
    let has = |test: &dyn Fn(&Kind) -> bool| kinds.iter().any(test);
    let help = match () {
        () if kinds[0] == Kind::Bool && kinds[1].is_number() => {
            Some("comparisons do not chain; write `x in [1..5]`, or join two with `and`")
        }
        () if kinds.contains(&Kind::String) && has(&Kind::is_number) => {
            Some("convert one side with `number(...)` or `string(...)`")
        }
        () if kinds.contains(&Kind::String) && has(&is_time) => {
            Some("write a time as `@\"2024-01-31\"`")
        }
        () if kinds.contains(&Kind::Ip) => {
            Some("write `ip(\"10.0.0.1\")`, or use `network contains`")
        }
        () if kinds.contains(&Kind::Date) && has(&is_stamp) => Some(TO_DATE),
        () if kinds.contains(&Kind::Duration) && has(&is_months) => {
            Some("months have no fixed length; use `years and months duration(from, to)`")
        }
        () if has(&|kind| matches!(kind, Kind::List(_))) => {
            Some("to search a list, write `value in list`")
        }
        () => None,
    };
    let [a, b] = kinds.each_ref().map(described);
    Mismatch::new(format!("cannot compare {a} with {b}")).or_help(help.map(String::from))
}

pub fn no_order(kind: &Kind) -> Mismatch {
    Mismatch::new(format!("{} has no order", described(kind)))
}

pub fn zoned_inside() -> Mismatch {
    Mismatch::new("times that may have zones cannot be compared inside a list or a context")
        .with_help("compare them one by one")
}

pub fn too_fine() -> Mismatch {
    Mismatch::new("FEEL does not say how to compare a time that is finer than a millisecond")
        .with_help("write at most three digits after the seconds")
}

pub fn reversed_range() -> Mismatch {
    Mismatch::new("this range ends before it starts").with_help("exchange its ends")
}

pub fn no_ends() -> Mismatch {
    Mismatch::new("a test with `!=` has no start or end")
}

pub fn not_countable(what: &str) -> Mismatch {
    Mismatch::new(format!("a loop cannot count through {what}"))
        .with_help("it counts whole numbers or dates, as in `for i in 1..10`")
}

pub fn partial_of_unknown() -> Mismatch {
    Mismatch::new("`partial` needs a list whose length is known when the model loads")
        .with_help("for a running total, write `sum(sublist(list, 1, i))`")
}

pub fn too_large(limit: usize) -> Mismatch {
    Mismatch::new(format!(
        "with its functions and names written out, this passes the limit of {limit} parts"
    ))
    .with_help("divide it into several values")
}

pub fn too_deep(is_in_call: bool) -> Mismatch {
    let help = match is_in_call {
        true => {
            "a function can call itself only if constants decide when it stops; use `for` or `sum`"
        }
        false => "divide it into several values",
    };
    Mismatch::new(format!(
        "with its functions and names written out, this nests deeper than the limit of {MAX_NESTING} levels"
    ))
    .with_help(help)
}
