//! Turns "the parser stopped here" into advice.

use super::token::{Token, tokens};
use crate::{Span, SyntaxError};

/// What the tokens before a place leave unfinished.
struct Before {
    last: Option<(Token, Span)>,
    /// The constructs that are still open, each with what has to come next.
    open: Vec<(Span, &'static str)>,
}

impl Before {
    fn place(source: &str, place: usize) -> Before {
        let (mut last, mut open) = (None, Vec::<(Span, &str)>::new());
        for (start, token, end) in tokens(source).take_while(|&(start, ..)| start < place) {
            let (ends, awaits) = match token {
                Token::OpenParen => ("", ")"),
                Token::CloseParen => (")", ""),
                Token::OpenBracket => ("", "]"),
                Token::CloseBracket => ("]", ""),
                Token::If => ("", "then"),
                Token::Then => ("then", "else"),
                Token::Else => ("else", ""),
                Token::Between => ("", "and"),
                Token::And => ("and", ""),
                _ => ("", ""),
            };
            open.pop_if(|(_, awaited)| *awaited == ends);
            open.extend((!awaits.is_empty()).then_some((start..end, awaits)));
            last = Some((token, start..end));
        }
        Before { last, open }
    }

    /// Whether a whole value has just ended.
    fn ends_in_value(&self) -> bool {
        use Token::*;
        let ends = [Name, QuotedName, Integer, Real, String, Bool, Null, CloseParen, CloseBracket];
        self.last.as_ref().is_some_and(|(token, _)| ends.contains(token))
    }
}

/// The error for a source that stops before its expression does.
pub(super) fn early_end(source: &str) -> SyntaxError {
    let before = Before::place(source, source.len());
    let (span, message, help) = match (before.open.last(), &before.last) {
        (Some((span, awaited)), _) if before.ends_in_value() => {
            let message = format!("this `{}` has no `{awaited}`", &source[span.clone()]);
            (span.clone(), message, format!("add `{awaited}`"))
        }
        (_, Some((_, span))) => {
            let message = format!("the expression ends after `{}`", &source[span.clone()]);
            (span.clone(), message, "finish it, or remove that".into())
        }
        (_, None) => {
            let help = "write `true` for a predicate that always holds";
            (0..0, "the expression is empty".into(), help.into())
        }
    };
    SyntaxError::new(span, message, help)
}

/// The error for a token that cannot stand where it does.
pub(super) fn unexpected(source: &str, (start, token, end): (usize, Token, usize)) -> SyntaxError {
    let end = if source[start..].starts_with('#') { start + 1 } else { end };
    if token == Token::Stray && source[start..].starts_with(['\'', '"']) {
        let help = r"end it with the same quote; a quote inside takes a backslash: 'it\'s'";
        return SyntaxError::new(start..start + 1, "this string is never closed", help);
    }
    let span = start..source.ceil_char_boundary(end);
    let before = Before::place(source, start);
    let text = &source[span.clone()];
    let help = match foreign(text, before.ends_in_value()) {
        Some(help) => help.into(),
        None => misplaced(token, text, &before),
    };
    SyntaxError::unexpected(source, span, help)
}

/// How StreamBase writes what `text` means in other languages.
fn foreign(text: &str, after_value: bool) -> Option<&'static str> {
    Some(match text.to_lowercase().as_str() {
        "#" if !after_value => {
            "a field takes no `#` here; for SpEL, set `dialect = \"spel\"` or pass `--dialect spel`"
        }
        "===" => "write `==`",
        "<>" | "!==" | "≠" => "write `!=`",
        "=>" | "≥" => "write `>=`",
        "=<" | "≤" => "write `<=`",
        "&" => "write `and`",
        "|" => "write `or`",
        "^" => "write `pow(base, exponent)`",
        "?" => "write `if test then a else b`",
        "{" => "write a list as `[1, 2]`",
        "${" => "parameters are filled in by `import --param`; a model has `[constants]`",
        "‘" | "’" | "“" | "”" | "„" => "put text in straight quotes: 'text'",
        "`" => "write an unusual name as `#\"unit price\"`",
        _ if !after_value => return None,
        "=~" | "like" | "matches" => "write `regexmatch(pattern, text)`",
        "is" => "write `isnull(x)` or `notnull(x)`",
        "not" | "!" => "write `!=`, or put `not (...)` around the whole test",
        _ => return None,
    })
}

fn misplaced(token: Token, text: &str, before: &Before) -> String {
    use Token::*;
    let last = before.last.as_ref().map_or(Stray, |(last, _)| *last);
    let help = match (last, token, before.open.last()) {
        (_, Stray, _) => "put text in quotes, and write an unusual name as `#\"unit price\"`",
        (Dot | As, ..) => "a name must come here",
        (_, If, _) if !before.ends_in_value() => "put the whole `if` in parentheses",
        (_, In | As | Between | Then | Else, _) if !before.ends_in_value() => {
            return format!("a value is missing before it; a field of this name is `input.{text}`");
        }
        _ if !before.ends_in_value() => return format!("a value is missing before `{text}`"),
        (_, Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual | Between | In, _) => {
            "comparisons do not chain; join two with `and`, or write `x between 1 and 5`"
        }
        (Name, Name, _) => "add an operator, or write a name with a space as `#\"unit price\"`",
        (Integer, Comma, None) => "write a number with a point and no commas",
        (_, Comma, Some((_, ")"))) => "write a list in square brackets: `x in [1, 2]`",
        (_, OpenParen, _) => "a function comes before its arguments, as in `length(text)`",
        (_, CloseParen | CloseBracket | Comma | Then | Else | Or, Some((_, awaited))) => {
            return format!("`{awaited}` is missing before it");
        }
        (_, CloseParen | CloseBracket | Then | Else, None) => {
            "remove it, or add what it belongs to"
        }
        _ => "an operator or a comma is missing before it",
    };
    help.into()
}
