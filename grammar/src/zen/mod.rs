//! The expression language of GoRules ZEN, which is only read in order to be imported.

mod syntax;
mod token;

use lalrpop_util::lalrpop_mod;

use crate::SyntaxError;
pub use crate::Unary;
pub use syntax::{Binary, Join, Pair, Syntax, Test};
use token::Token;

/// A parsed ZEN expression.
pub type Tree = crate::Tree<Syntax>;

lalrpop_mod!(grammar, "/zen/grammar.rs");

/// Parses an expression.
pub fn parse(source: &str) -> Result<Tree, SyntaxError> {
    parse_as(Token::StartOfExpression, source)
}

/// Parses the cell of a column that names a field. The root is [`Syntax::Tests`].
pub fn parse_cell(source: &str) -> Result<Tree, SyntaxError> {
    parse_as(Token::StartOfCell, source)
}

fn parse_as(start: Token, source: &str) -> Result<Tree, SyntaxError> {
    SyntaxError::check_length(source)?;
    let mut tree = Tree::default();
    let tokens = token::tokens(source, start).into_iter().map(Ok);
    let parsed = grammar::SourceParser::new().parse(source, &mut tree, tokens);
    let early_end = |source: &str| {
        SyntaxError::new(source.len()..source.len(), "the expression ends too early", "finish it")
    };
    let unexpected = |source: &str, (start, _, end)| {
        SyntaxError::unexpected(source, start..end, "correct the expression".into())
    };
    parsed.map_err(|stop| SyntaxError::of(stop, source, early_end, unexpected))?;
    Ok(tree)
}

/// Whether ZEN also rejects a source that does not parse here.
///
/// It reads some odd ranges, templates and assignments that this grammar leaves out, and has no limits.
pub fn is_surely_invalid(source: &str) -> bool {
    let tokens = token::tokens(source, Token::StartOfExpression);
    let is_assignment = |pair: &[(_, Token, _)]| (pair[0].1, pair[1].1) == (Token::Name, Token::Is);
    tokens.len() < crate::MAX_NESTING
        && source.len() <= crate::MAX_LENGTH
        && !source.contains('`')
        && !tokens.iter().any(|&(_, token, _)| token == Token::Dots)
        && !tokens.windows(2).any(is_assignment)
}
