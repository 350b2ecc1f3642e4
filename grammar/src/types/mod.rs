//! The notation for types, such as `list<{first name: string, age: int?}>`.

use lalrpop_util::{ParseError, lalrpop_mod};
use logos::Logos;

use crate::{MAX_NESTING, Span, SyntaxError};

lalrpop_mod!(grammar, "/types/grammar.rs");

/// A type as it is written.
#[derive(Debug)]
pub struct TypeSyntax<'a> {
    /// The type without its `?`.
    pub form: Form<'a>,
    /// Whether it ends in `?`.
    pub nullable: bool,
}

/// A type without its `?`.
#[derive(Debug)]
pub enum Form<'a> {
    /// `int`, or `list<int>` with its argument.
    Named(Word<'a>, Option<Box<TypeSyntax<'a>>>),
    /// `{name: string}`
    Record(Vec<(Word<'a>, TypeSyntax<'a>)>),
}

/// The name of a type or a field, which may have spaces inside it.
#[derive(Debug)]
pub struct Word<'a> {
    /// The name.
    pub text: &'a str,
    /// Where it is.
    pub span: Span,
}

#[derive(Logos, Clone, Copy, Debug)]
#[logos(skip r"\s+")]
enum Token<'a> {
    #[regex(r"[{}<>:,?]", |lexer| lexer.slice().chars().next())]
    Mark(char),
    #[regex(r"[^{}<>:,?\s]+(\s+[^{}<>:,?\s]+)*")]
    #[regex(r"`[^`]*[{}<>:,?][^`]*`", |lexer| lexer.slice().trim_matches('`'))]
    Word(&'a str),
}

/// Parses a type.
pub fn parse(source: &str) -> Result<TypeSyntax<'_>, SyntaxError> {
    SyntaxError::check_length(source)?;
    let malformed = |span: Span, message: &str| {
        let help = "types look like `int`, `string?`, `list<date>` and `{name: string, age: int}`";
        SyntaxError::new(span, message, help)
    };
    let mut depth = 0usize;
    let tokens = Token::lexer(source).spanned().map(|(token, span)| {
        let token = token.map_err(|()| malformed(span.clone(), "this is not part of a type"))?;
        match token {
            Token::Mark('{' | '<') if depth == MAX_NESTING => {
                return Err(SyntaxError { help: None, ..SyntaxError::too_deep(span) });
            }
            Token::Mark('{' | '<') => depth += 1,
            Token::Mark('}' | '>') => depth = depth.saturating_sub(1),
            _ => {}
        }
        Ok((span.start, token, span.end))
    });
    grammar::TypeParser::new().parse(tokens).map_err(|error| match error {
        ParseError::User { error } => error,
        ParseError::InvalidToken { location } | ParseError::UnrecognizedEof { location, .. } => {
            malformed(location..location, "the type ends too early")
        }
        ParseError::UnrecognizedToken { token: (start, _, end), .. }
        | ParseError::ExtraToken { token: (start, _, end) } => {
            malformed(start..end, &format!("unexpected `{}` in a type", &source[start..end]))
        }
    })
}
