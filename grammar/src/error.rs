//! Why a text could not be parsed.

use lalrpop_util::ParseError;

use crate::{MAX_LENGTH, MAX_NESTING, Span};

/// The first place at which a text stops making sense.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    /// What is wrong.
    pub message: String,
    /// The bytes to underline.
    pub span: Span,
    /// What to change.
    pub help: Option<String>,
}

impl SyntaxError {
    pub(crate) fn new(span: Span, message: impl Into<String>, help: impl Into<String>) -> Self {
        SyntaxError { message: message.into(), span, help: Some(help.into()) }
    }

    /// Why a parser stopped, as its language explains an early end and a token out of place.
    pub(crate) fn of<Token>(
        stop: ParseError<usize, Token, Self>,
        source: &str,
        early_end: fn(&str) -> Self,
        unexpected: fn(&str, (usize, Token, usize)) -> Self,
    ) -> Self {
        match stop {
            ParseError::User { error } => error,
            ParseError::InvalidToken { .. } | ParseError::UnrecognizedEof { .. } => {
                early_end(source)
            }
            ParseError::UnrecognizedToken { token, .. } | ParseError::ExtraToken { token } => {
                unexpected(source, token)
            }
        }
    }

    /// The text at `span` cannot stand where it does.
    pub(crate) fn unexpected(source: &str, span: Span, help: String) -> Self {
        let text = &source[span.clone()];
        let is_visible = text.chars().all(|c| !c.is_whitespace() && !c.is_control());
        let shown = if is_visible { text.to_owned() } else { text.escape_default().to_string() };
        SyntaxError::new(span, format!("unexpected `{shown}`"), help)
    }

    pub(crate) fn too_deep(span: Span) -> Self {
        let message = format!("the nesting here is deeper than the limit of {MAX_NESTING} levels");
        SyntaxError::new(span, message, "move the cases into the rows of a table, or a list")
    }

    pub(crate) fn check_length(source: &str) -> Result<(), Self> {
        if source.len() <= MAX_LENGTH {
            return Ok(());
        }
        let message = format!("the text is longer than the limit of {} MB", MAX_LENGTH >> 20);
        Err(SyntaxError::new(0..0, message, "move the data into the rows of a table"))
    }
}
