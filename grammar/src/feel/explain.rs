//! Turns "the parser stopped here" into advice.

use lalrpop_util::ParseError;

use super::names::Joined;
use super::token::Token::{self, *};
use super::{Spanned, Stop};
use crate::{Span, SyntaxError};

pub(super) fn stopped(source: &str, tokens: &[Spanned], stop: Stop) -> SyntaxError {
    match stop {
        ParseError::User { error } => error,
        ParseError::UnrecognizedToken { token, .. } | ParseError::ExtraToken { token }
            if token.0 < source.len() =>
        {
            let before = tokens.partition_point(|(start, ..)| *start < token.0);
            unexpected(source, &tokens[..before], token)
        }
        _ => early_end(source, tokens),
    }
}

/// The innermost construct that `tokens` leave open, and what has to come next.
fn unfinished(tokens: &[Spanned]) -> Option<(Span, &'static str)> {
    let mut open = Vec::<(Span, &str)>::new();
    for (start, token, end) in tokens {
        let Joined::Mark(token) = token else { continue };
        let (ends, awaits): (&[&str], _) = match token {
            OpenParen => (&[], ")"),
            OpenBracket | OpenRange => (&[], "]"),
            OpenBrace => (&[], "}"),
            // The brackets of a range need not be alike.
            CloseParen | CloseBracket | CloseRange => (&[")", "]"], ""),
            CloseBrace => (&["}"], ""),
            If => (&[], "then"),
            Then => (&["then"], "else"),
            Else => (&["else"], ""),
            For => (&[], "return"),
            Return => (&["return"], ""),
            Exists | Every => (&[], "satisfies"),
            Satisfies => (&["satisfies"], ""),
            Between => (&[], "and"),
            And => (&["and"], ""),
            _ => continue,
        };
        open.pop_if(|(_, awaited)| ends.contains(awaited));
        open.extend((!awaits.is_empty()).then_some((*start..*end, awaits)));
    }
    open.pop()
}

fn early_end(source: &str, tokens: &[Spanned]) -> SyntaxError {
    let Some((start, last, end)) = tokens.last() else {
        let help = "write `true` for a condition that always holds";
        return SyntaxError::new(0..0, "the expression is empty", help);
    };
    match unfinished(tokens).filter(|_| last.ends_value()) {
        Some((span, awaited)) => {
            let message = format!("this `{}` has no `{awaited}`", &source[span.clone()]);
            SyntaxError::new(span, message, format!("add `{awaited}`"))
        }
        None => {
            let message = format!("the expression ends after `{}`", &source[*start..*end]);
            SyntaxError::new(*start..*end, message, "finish it, or remove that")
        }
    }
}

fn unexpected(source: &str, before: &[Spanned], (start, token, end): Spanned) -> SyntaxError {
    let (rest, first) = (&source[start..], start..source.ceil_char_boundary(start + 1));
    if token == Joined::Mark(Stray) {
        let unclosed =
            [("\"", "string", "`\"`"), ("`", "name", "a backtick"), ("/*", "comment", "`*/`")];
        if let Some((_, what, mark)) = unclosed.iter().find(|(open, ..)| rest.starts_with(open)) {
            let message = format!("this {what} is never closed");
            return SyntaxError::new(first, message, format!("end it with {mark}"));
        }
    }
    // `<>` is two tokens, as it is in `function<>`.
    let start = start - usize::from(source[..start].ends_with('<') && rest.starts_with('>'));
    let span = start..source.ceil_char_boundary(end);
    let text = &source[span.clone()];
    let help = foreign(text).map_or_else(|| misplaced(&token, text, before), String::from);
    match token {
        Joined::Name(name) => SyntaxError::new(span, format!("unexpected `{name}`"), help),
        Joined::Mark(_) => SyntaxError::unexpected(source, span, help),
    }
}

/// How FEEL writes what `text` means in other languages.
fn foreign(text: &str) -> Option<&'static str> {
    Some(match text.split(' ').next()? {
        "==" | "===" => "write `=`",
        "<>" | "!==" | "≠" => "write `!=`",
        "=>" | "≥" => "write `>=`",
        "=<" | "≤" => "write `<=`",
        "&&" | "&" | "AND" => "write `and`",
        "||" | "|" | "OR" => "write `or`",
        "!" => "write `not(...)`",
        "^" => "write `**`",
        "%" => "write `modulo(a, b)`, or a percentage as `0.15`",
        "?" => "write `if test then a else b`",
        "#" => "a name takes no `#` in FEEL; for SpEL, set `dialect = \"spel\"`",
        "${" => "this is JUEL; in FEEL a name stands alone",
        "'" | "‘" | "’" | "“" | "”" | "„" => {
            "put text in straight double quotes: \"text\""
        }
        "–" | "—" | "−" => "write `-`",
        _ => return None,
    })
}

fn misplaced(token: &Joined, text: &str, before: &[Spanned]) -> String {
    let mark =
        |token: &Joined| -> Token { if let Joined::Mark(token) = token { *token } else { Word } };
    let last = before.last().map(|(_, last, _)| last);
    let awaited = unfinished(before).map(|(_, awaited)| awaited);
    let help = match (last.map_or(Stray, mark), mark(token), awaited) {
        (_, Stray, _) => "put text in double quotes, and an unusual name between backticks",
        (Dot, ..) => "a name must come here",
        (At, ..) => "a time is written like `@\"2024-01-31\"`",
        (Comma, CloseParen | CloseBracket | CloseBrace, _) => "remove the comma before it",
        (OpenBrace | Comma, _, Some("}"))
        | (Word | Text, Comma | CloseBrace | Equal, Some("}")) => {
            "a context is written `{key: value}`, and a list `[1, 2]`"
        }
        _ if !last.is_some_and(Joined::ends_value) => {
            return format!("a value is missing before `{text}`");
        }
        (_, Dots, _) => "a range has brackets: `[1..5]`, `[1..5)`",
        (_, CloseRange, _) => "a position or a test must follow it",
        (Number, Comma, None) => {
            "write a number with a point and no commas, and a list as `[1, 2]`"
        }
        (_, Comma, None) => "write a list as `[1, 2]`",
        (
            _,
            CloseParen | CloseBracket | CloseBrace | Comma | Then | Else | Return | Satisfies,
            Some(awaited),
        ) => {
            return format!("`{awaited}` is missing before it");
        }
        (_, CloseParen | CloseBracket | CloseBrace | Then | Else | Return | Satisfies, None) => {
            "remove it, or add what it belongs to"
        }
        _ => "an operator or a comma is missing before it",
    };
    help.into()
}
