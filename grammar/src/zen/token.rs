//! The tokens of ZEN's language.

use logos::{Lexer, Logos};

/// A token. The parser reads names and literals from the source, by their spans.
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\n]+")]
pub(super) enum Token {
    #[regex(r"[A-Za-z_$#][A-Za-z0-9_$#]*")]
    Name,
    #[regex(r"[0-9][0-9_]*(\.[0-9_]+)?(e[+-]?[0-9]+)?", take_last_point)]
    Number,
    #[regex(r#"'[^']*'|"[^"]*""#)]
    Text,
    /// A whole template, which [`tokens`] takes apart. It then stands for each backtick.
    #[regex("`[^`]*`")]
    Template,
    #[token("true")]
    #[token("false")]
    Bool,
    #[token("null")]
    Null,
    #[token("and")]
    And,
    #[token("or")]
    Or,
    #[token("not")]
    #[token("!")]
    Not,
    #[token("in")]
    In,
    #[token("not in ")]
    NotIn,
    #[token("==")]
    Equal,
    #[token("!=")]
    NotEqual,
    #[token("<")]
    Less,
    #[token("<=")]
    LessOrEqual,
    #[token(">")]
    Greater,
    #[token(">=")]
    GreaterOrEqual,
    #[token("+")]
    Plus,
    #[token("-")]
    Minus,
    #[token("*")]
    Star,
    #[token("/")]
    Slash,
    #[token("%")]
    Percent,
    #[token("^")]
    Caret,
    #[token("?")]
    Question,
    #[token("??")]
    Questions,
    #[token("=")]
    Is,
    #[token(",")]
    Comma,
    #[token(":")]
    Colon,
    #[token(";")]
    Semicolon,
    #[token(".")]
    Dot,
    #[token("..")]
    Dots,
    #[token("(")]
    OpenParen,
    #[token(")")]
    CloseParen,
    #[token("[")]
    OpenBracket,
    #[token("]")]
    CloseBracket,
    #[token("{")]
    OpenBrace,
    #[token("}")]
    CloseBrace,

    // Only their place tells these from the tokens above.
    StartOfExpression,
    StartOfCell,
    As,
    /// What joins the tests of a cell.
    CellAnd,
    CellOr,
    /// The text between the values of a template.
    Verbatim,
    /// What no rule accepts.
    Stray,
}

type Spanned = (usize, Token, usize);

/// `5.` is a number, but `5..` starts a range.
fn take_last_point(lexer: &mut Lexer<'_, Token>) {
    let rest = lexer.remainder();
    if rest.starts_with('.') && !rest.starts_with("..") && !lexer.slice().contains(['.', 'e']) {
        lexer.bump(1);
    }
}

/// `start`, and then the tokens of `source` with their spans.
pub(super) fn tokens(source: &str, start: Token) -> Vec<Spanned> {
    let mut tokens = vec![(0, start, 0)];
    for (from, token, to) in plain(source, 0) {
        match token {
            Token::Template => template(&source[..to - 1], from + 1, &mut tokens),
            _ => tokens.push((from, token, to)),
        }
    }
    let (mut previous, mut depth) = (start, 0isize);
    for (from, token, to) in &mut tokens {
        use Token::*;
        let text = &source[*from..*to];
        let is_after_value = matches!(previous, Name | CloseParen | CloseBracket);
        let joins_tests = start == StartOfCell && depth == 0;
        match token {
            And | Or | Not | In | Null if previous == Dot && text != "!" => *token = Name,
            Name if text == "as" && is_after_value => *token = As,
            And if joins_tests => *token = CellAnd,
            Or | Comma if joins_tests => *token = CellOr,
            OpenParen | OpenBracket | OpenBrace => depth += 1,
            CloseParen | CloseBracket | CloseBrace => depth -= 1,
            _ => {}
        }
        previous = *token;
    }
    tokens
}

fn plain(source: &str, from: usize) -> impl Iterator<Item = Spanned> {
    Token::lexer(&source[from..]).spanned().map(move |(token, span)| {
        (from + span.start, token.unwrap_or(Token::Stray), from + span.end)
    })
}

/// Adds the parts of the template whose content is `source[at..]`. The first `}` ends a value.
fn template(source: &str, mut at: usize, tokens: &mut Vec<Spanned>) {
    tokens.push((at - 1, Token::Template, at));
    while let Some(length) = source[at..].find("${") {
        let (open, inside) = (at + length, at + length + 2);
        tokens.extend([(at, Token::Verbatim, open), (open, Token::OpenBrace, inside)]);
        at = source.len();
        for token in plain(source, inside) {
            tokens.push(token);
            if let (_, Token::CloseBrace, end) = token {
                at = end;
                break;
            }
        }
    }
    let end = source.len();
    tokens.extend([(at, Token::Verbatim, end), (end, Token::Template, end + 1)]);
}
