//! Turns "the parser stopped here" into advice.

use super::token::{Token, tokens};
use crate::{Span, SyntaxError};

/// What the tokens before a place leave unfinished.
#[derive(Default)]
struct Before {
    last: Option<(Token, Span)>,
    /// The brackets and `?`s that are still open, each with what closes it.
    open: Vec<(Span, &'static str)>,
}

impl Before {
    fn place(source: &str, place: usize) -> Before {
        let mut before = Before::default();
        for (start, token, end) in tokens(source).take_while(|&(start, ..)| start < place) {
            let closer = match token {
                Token::OpenParen => Some(")"),
                Token::OpenBrace => Some("}"),
                Token::Question => Some(":"),
                _ => source[..end].ends_with('[').then_some("]"),
            };
            match closer {
                Some(closer) => before.open.push((start..end, closer)),
                None => drop(before.open.pop_if(|(_, closer)| *closer == &source[start..end])),
            }
            before.last = Some((token, start..end));
        }
        before
    }

    /// Whether a whole value has just ended.
    fn ends_in_value(&self) -> bool {
        use Token::*;
        let ends = [Name, Integer, Real, String, Bool, Null, CloseParen, CloseBrace, CloseBracket];
        self.last.as_ref().is_some_and(|(token, _)| ends.contains(token))
    }
}

/// The error for a source that stops before its expression does.
pub(super) fn early_end(source: &str) -> SyntaxError {
    let before = Before::place(source, source.len());
    match (before.open.last(), &before.last) {
        (Some((span, ":")), _) if before.ends_in_value() => SyntaxError::new(
            span.clone(),
            "this `?` has no `:`",
            "write `test ? value if true : value if false`",
        ),
        (Some((span, closer)), _) if before.ends_in_value() => {
            let message = format!("this `{}` is never closed", &source[span.clone()]);
            SyntaxError::new(span.clone(), message, format!("add `{closer}`"))
        }
        (_, Some((token, span))) => {
            let text = &source[span.clone()];
            let is_name = matches!(token, Token::Hash | Token::Dot | Token::SafeDot);
            let wanted = if is_name { "name" } else { "value" };
            let help = format!("add a {wanted} after `{text}`, or remove it");
            SyntaxError::new(span.clone(), format!("the expression ends after `{text}`"), help)
        }
        (_, None) => SyntaxError::new(
            0..0,
            "the expression is empty",
            "write `true` for a condition that always holds",
        ),
    }
}

/// The error for a token that cannot stand where it does.
pub(super) fn unexpected(source: &str, (start, token, end): (usize, Token, usize)) -> SyntaxError {
    if token == Token::Stray && source[start..].starts_with(['\'', '"']) {
        let help = "end it with the same quote; a quote inside is doubled, as in 'it''s'";
        return SyntaxError::new(start..start + 1, "this string is never closed", help);
    }
    let span = start..source.ceil_char_boundary(end);
    let text = &source[span.clone()];
    let before = Before::place(source, start);
    let help = foreign(text, before.ends_in_value()).map(String::from);
    let help = help.unwrap_or_else(|| misplaced(source, token, text, &before));
    SyntaxError::unexpected(source, span, help)
}

/// How SpEL writes what `text` means in other languages.
fn foreign(text: &str, after_value: bool) -> Option<&'static str> {
    Some(match text.to_lowercase().as_str() {
        "=" | "===" => "write `==` to compare",
        "<>" | "!==" | "≠" => "write `!=`",
        "=>" | "≥" => "write `>=`",
        "=<" | "≤" => "write `<=`",
        "&" => "write `and`",
        "|" => "write `or`",
        "??" => "write `?:` for a default",
        "--" | "++" => "put a space between the two signs",
        "`" | "‘" | "’" | "“" | "”" | "„" => "put text in straight quotes: 'text'",
        "@" => "beans are not available; pass the value as an input field",
        _ if !after_value => return None,
        "in" => "write `{1, 2}.contains(#x)` to test membership",
        "is" => "write `== null` or `!= null`",
        "like" => "use `startsWith`, `endsWith`, `contains` or `matches`",
        "instanceof" => {
            "every type is known before the rules run; to test for null, write `!= null`"
        }
        "not" | "!" => "write `!=`, or put `not (...)` around the whole test",
        _ => return None,
    })
}

fn misplaced(source: &str, token: Token, text: &str, before: &Before) -> String {
    use Token::*;
    let (last, last_text) = match &before.last {
        Some((last, span)) => (*last, &source[span.clone()]),
        None => (Stray, ""),
    };
    let help = match (last, token) {
        (_, Stray) if text.starts_with(|c: char| c.is_ascii_digit()) => {
            "an exponent needs digits, as in `1e3`"
        }
        (_, Stray) if text.trim().is_empty() => "replace it with an ordinary space",
        (_, Stray) => "put text in quotes, and write an unusual name as `#ROW['name']`",
        (Name, _) if last_text == "new" => "`new` is not available; use a helper such as `#DATE`",
        (Hash, _) => {
            "a name must follow `#`; one that is also an operator is read as `#input.name`"
        }
        (Dot | SafeDot, OpenBracket) => "write an index without a dot: `#list[0]`",
        (Dot | SafeDot, _) => "a name must follow the dot; write an unusual one as `#ROW['name']`",
        (_, Select | SelectFirst | SelectLast | Project) => {
            return format!("write a dot before it: `#list.{text}...]`");
        }
        (_, Dot) => "write a digit before the point, as in `0.5`",
        _ if !before.ends_in_value() => return format!("a value is missing before `{text}`"),
        (
            _,
            Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual | Matches | Between,
        ) => "comparisons do not chain; join two with `and`, or use `#x between {1, 5}`",
        (_, Caret) => "`^` does not chain; add parentheses",
        (Name, Name) => "add an operator, or write a name with a space as `#ROW['Client type']`",
        (String, Name) if last_text.ends_with("\\'") => "double a quote inside a string: 'it''s'",
        (Integer, Comma) if before.open.is_empty() => "write a number with a point and no commas",
        (_, CloseParen | CloseBrace | CloseBracket | Comma | Colon) => {
            return match before.open.last() {
                Some((_, "}")) if matches!(token, Comma | Colon | CloseBrace) => {
                    "a list looks like `{1, 2}`, and a record like `{a: 1, b: 2}`".into()
                }
                Some((_, closer)) => format!("`{closer}` is missing before it"),
                None => "remove it, or add the bracket that it belongs to".into(),
            };
        }
        _ => "an operator or a comma is missing before it",
    };
    help.into()
}
