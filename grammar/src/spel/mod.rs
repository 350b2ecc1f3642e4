//! The Spring Expression Language.

mod explain;
mod token;
mod tree;

use lalrpop_util::lalrpop_mod;

pub use crate::Id;
use crate::SyntaxError;
pub use crate::Unary;
pub use tree::{Action, Binary, Literal, Member, Name, Syntax, Tree};

lalrpop_mod!(grammar, "/spel/grammar.rs");

/// Parses an expression.
pub fn parse(source: &str) -> Result<Tree<'_>, SyntaxError> {
    SyntaxError::check_length(source)?;
    let mut tree = Tree::default();
    let tokens = token::tokens(source).map(Ok);
    let parsed = grammar::ExpressionParser::new().parse(source, &mut tree, tokens);
    parsed
        .map_err(|stop| SyntaxError::of(stop, source, explain::early_end, explain::unexpected))?;
    Ok(tree)
}
