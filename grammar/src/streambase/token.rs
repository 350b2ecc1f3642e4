//! The tokens of the StreamBase language.

use logos::Logos;

/// A token. The parser reads names and literals from the source, by their spans.
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n]+")]
#[logos(skip(r"--[^\r\n]*", allow_greedy = true))]
pub(super) enum Token {
    /// Every character beyond ASCII is taken here, and [`tokens`] refuses those that are no letter.
    #[regex(r"[A-Za-z_[^\x00-\x7F]][A-Za-z0-9_[^\x00-\x7F]]*")]
    Name,
    #[regex(r##"#'([^'\\]|\\[^\n])*'|#"([^"\\]|\\[^\n])*""##)]
    QuotedName,
    #[regex(r"[0-9]+[lL]?")]
    Integer,
    #[regex(r"([0-9]+\.[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?|[0-9]+[eE][+-]?[0-9]+")]
    Real,
    #[regex(r#"'([^'\\]|\\[^\n])*'|"([^"\\]|\\[^\n])*""#)]
    String,
    #[regex("(?i-u)true|false")]
    Bool,
    #[regex("(?i-u)null")]
    Null,
    #[regex("(?i-u)and")]
    #[token("&&")]
    And,
    #[regex("(?i-u)or", priority = 4)]
    #[token("||")]
    Or,
    #[regex("(?i-u)not")]
    #[token("!")]
    Not,
    #[regex("(?i-u)if")]
    If,
    #[regex("(?i-u)then")]
    Then,
    #[regex("(?i-u)else")]
    Else,
    #[regex("(?i-u)between")]
    Between,
    #[regex("(?i-u)in")]
    In,
    #[regex("(?i-u)as")]
    As,
    #[regex("==?")]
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
    #[token(",")]
    Comma,
    #[token(".")]
    Dot,
    #[token("(")]
    OpenParen,
    #[token(")")]
    CloseParen,
    #[token("[")]
    OpenBracket,
    #[token("]")]
    CloseBracket,
    /// What no rule accepts. Spellings from other languages are whole tokens, to be explained.
    #[regex(r"<>|===|!==|=>|=<|=~|\$\{")]
    Stray,
}

/// The tokens of `source` with their spans. After a dot or `as`, a keyword is a name.
pub(super) fn tokens(source: &str) -> impl Iterator<Item = (usize, Token, usize)> {
    let mut previous = Token::Stray;
    Token::lexer(source).spanned().map(move |(token, mut span)| {
        let is_word = source.as_bytes()[span.start].is_ascii_alphabetic();
        previous = match (previous, token.unwrap_or(Token::Stray)) {
            (_, Token::Name) => {
                let mut characters = source[span.clone()].char_indices();
                match characters.find(|&(_, c)| !c.is_alphanumeric() && c != '_') {
                    Some((at, odd)) => {
                        span = span.start + at..span.start + at + odd.len_utf8();
                        Token::Stray
                    }
                    None => Token::Name,
                }
            }
            (Token::Dot | Token::As, _) if is_word => Token::Name,
            (_, token) => token,
        };
        (span.start, previous, span.end)
    })
}

/// Whether `name` can be written as it is. Any other is quoted, as in `#"unit price"`.
pub fn is_plain_name(name: &str) -> bool {
    tokens(name).next() == Some((0, Token::Name, name.len()))
}
