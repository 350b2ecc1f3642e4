//! The words and marks of FEEL, before words are joined into names.

use logos::Logos;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[\s\u{FEFF}\u{200B}]+")]
#[logos(skip(r"//[^\r\n]*", allow_greedy = true))]
#[logos(skip r"/\*([^*]|\*+[^*/])*\*+/")]
pub(super) enum Token {
    /// It may have any character beyond ASCII but spaces, quotes and mathematical signs.
    #[regex(r"[A-Za-z_?[^\x00-\x7F\s\u{FEFF}\u{200B}\u{2010}-\u{201F}\u{2190}-\u{22FF}×÷]][A-Za-z0-9_?'’[^\x00-\x7F\s\u{FEFF}\u{200B}\u{2010}-\u{201F}\u{2190}-\u{22FF}×÷]]*")]
    Word,
    #[regex(r"`[^`]+`")]
    QuotedName,
    #[regex(r"([0-9]+(\.[0-9]+)?|\.[0-9]+)([eE][+-]?[0-9]+)?")]
    Number,
    #[regex(r#""([^"\\]|\\(.|\n))*""#)]
    Text,
    #[token("=")]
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
    #[token("**")]
    Stars,
    #[token("/")]
    Slash,
    #[token(",")]
    Comma,
    #[token(":")]
    Colon,
    #[token(".")]
    Dot,
    #[token("..")]
    Dots,
    #[token("@")]
    At,
    #[token("->")]
    Arrow,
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
    /// What no rule accepts. Spellings from other languages are whole tokens, to be explained.
    #[regex(r"===?|!==|=>|=<|&&|\|\||\$\{|/\*")]
    Stray,

    // Only their place tells these from words and from the marks above.
    True,
    False,
    Null,
    And,
    Or,
    In,
    Between,
    InstanceOf,
    If,
    Then,
    Else,
    For,
    Return,
    Exists,
    Every,
    Satisfies,
    Function,
    /// The `]` of `]1..5]`.
    OpenRange,
    /// The `[` of `[1..5[`.
    CloseRange,
    /// The `<` of `list<number>`.
    OpenType,
}

impl Token {
    /// The keyword that `word` is where a value may begin.
    pub(super) fn prefix(word: &str) -> Option<Token> {
        Some(match word {
            "true" => Token::True,
            "false" => Token::False,
            "null" => Token::Null,
            "if" => Token::If,
            "for" => Token::For,
            "some" => Token::Exists,
            "every" => Token::Every,
            _ => return None,
        })
    }

    /// The keyword that `word` is after a value.
    pub(super) fn infix(word: &str) -> Option<Token> {
        Some(match word {
            "and" => Token::And,
            "or" => Token::Or,
            "in" => Token::In,
            "between" => Token::Between,
            "then" => Token::Then,
            "else" => Token::Else,
            "return" => Token::Return,
            "satisfies" => Token::Satisfies,
            _ => return None,
        })
    }
}
