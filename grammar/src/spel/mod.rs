//! The Spring Expression Language.

mod explain;
mod token;
mod tree;

use lalrpop_util::{ParseError, lalrpop_mod};

pub use crate::Id;
use crate::SyntaxError;
pub use tree::{Action, Binary, Literal, Member, Name, Syntax, Tree, Unary};

lalrpop_mod!(grammar, "/spel/grammar.rs");

/// Parses an expression.
pub fn parse(source: &str) -> Result<Tree<'_>, SyntaxError> {
    SyntaxError::check_length(source)?;
    let mut tree = Tree::default();
    let tokens = token::tokens(source).map(Ok);
    match grammar::ExpressionParser::new().parse(source, &mut tree, tokens) {
        Ok(_) => Ok(tree),
        Err(ParseError::User { error }) => Err(error),
        Err(ParseError::InvalidToken { .. } | ParseError::UnrecognizedEof { .. }) => {
            Err(explain::early_end(source))
        }
        Err(ParseError::UnrecognizedToken { token, .. } | ParseError::ExtraToken { token }) => {
            Err(explain::unexpected(source, token))
        }
    }
}
