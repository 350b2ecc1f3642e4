//! The StreamBase expression language.

mod explain;
mod syntax;
mod token;

use lalrpop_util::lalrpop_mod;

use crate::SyntaxError;
pub use crate::Unary;
pub use syntax::{Argument, Binary, Literal, Name, Syntax};
pub use token::is_plain_name;

/// A parsed StreamBase expression.
pub type Tree = crate::Tree<Syntax>;

lalrpop_mod!(grammar, "/streambase/grammar.rs");

/// Parses an expression.
pub fn parse(source: &str) -> Result<Tree, SyntaxError> {
    SyntaxError::check_length(source)?;
    let mut tree = Tree::default();
    let tokens = token::tokens(source).map(Ok);
    let parsed = grammar::ExpressionParser::new().parse(source, &mut tree, tokens);
    parsed
        .map_err(|stop| SyntaxError::of(stop, source, explain::early_end, explain::unexpected))?;
    Ok(tree)
}
