//! The tokens of SpEL.

use logos::Logos;

/// A token. The parser reads names and literals from the source, by their spans.
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n]+")]
pub(super) enum Token {
    #[regex(r"[A-Za-z_$][A-Za-z0-9_$]*", priority = 1)]
    Name,
    #[regex(r"([0-9]+|0[xX][0-9a-fA-F]+)[lL]?")]
    Integer,
    #[regex(r"[0-9]+(\.[0-9]+([eE][+-]?[0-9]+)?[dDfF]?|[eE][+-]?[0-9]+[dDfF]?|[dDfF])")]
    Real,
    #[regex(r#"'([^']|'')*'|"([^"]|"")*""#)]
    String,
    #[regex("(?i-u)true|false")]
    Bool,
    #[regex("(?i-u)null")]
    Null,
    #[regex("(?i-u)and")]
    #[token("&&")]
    And,
    #[regex("(?i-u)or")]
    #[token("||")]
    Or,
    #[regex("(?i-u)not")]
    #[token("!")]
    Not,
    #[regex("(?i-u)matches")]
    Matches,
    #[regex("(?i-u)between")]
    Between,
    #[regex("(?i-u)eq|==")]
    Equal,
    #[regex("(?i-u)ne|!=")]
    NotEqual,
    #[regex("(?i-u)lt|<")]
    Less,
    #[regex("(?i-u)le|<=")]
    LessOrEqual,
    #[regex("(?i-u)gt|>")]
    Greater,
    #[regex("(?i-u)ge|>=")]
    GreaterOrEqual,
    #[token("+")]
    Plus,
    #[token("-")]
    Minus,
    #[token("*")]
    Star,
    #[regex("(?i-u)div|/")]
    Slash,
    #[regex("(?i-u)mod|%")]
    Percent,
    #[token("^")]
    Caret,
    #[token("?")]
    Question,
    #[token("?:")]
    Elvis,
    #[token(":")]
    Colon,
    #[token(",")]
    Comma,
    #[token("#")]
    Hash,
    #[token(".")]
    Dot,
    #[token("?.")]
    SafeDot,
    #[token("(")]
    OpenParen,
    #[token(")")]
    CloseParen,
    #[token("{")]
    OpenBrace,
    #[token("}")]
    CloseBrace,
    #[token("[")]
    OpenBracket,
    #[token("]")]
    CloseBracket,
    #[token("?[")]
    Select,
    #[token("^[")]
    SelectFirst,
    #[token("$[")]
    SelectLast,
    #[token("![")]
    Project,
    /// What no rule accepts. Spellings from other languages are whole tokens, to be explained.
    #[regex(r"\+\+|--|<>|===|!==|=>|=<|\?\?|[0-9]+(\.[0-9]+)?[eE][+-]?")]
    Stray,
}

/// The tokens of `source` with their spans. Where a keyword can only be a name, it is one.
pub(super) fn tokens(source: &str) -> impl Iterator<Item = (usize, Token, usize)> {
    let mut previous = Token::Stray;
    Token::lexer(source).spanned().map(move |(token, span)| {
        use Token::*;
        let token = token.unwrap_or(Stray);
        let is_word = source.as_bytes()[span.start].is_ascii_alphabetic();
        previous = match (previous, token) {
            (Dot | SafeDot, _) | (Hash, Bool | Null | And | Or | Matches | Between) if is_word => {
                Name
            }
            _ => token,
        };
        (span.start, previous, span.end)
    })
}
