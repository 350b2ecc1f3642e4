//! FEEL, the expression language of DMN.
//!
//! Its names may hold spaces, keywords and operators, so the parser asks which names are known.

mod explain;
mod names;
mod syntax;
mod token;

use lalrpop_util::lalrpop_mod;

use crate::SyntaxError;
pub use names::is_plain_name;
pub use syntax::{
    Argument, Binary, Iteration, Literal, Name, Parameter, Repetition, Syntax, TypeSyntax,
};

/// A parsed FEEL expression.
pub type Tree = crate::Tree<Syntax>;

lalrpop_mod!(
    #[expect(unused_imports, reason = "only its inner modules name tokens")]
    grammar,
    "/feel/grammar.rs"
);

/// Parses an expression. The longest name that `is_known` wins over any other reading of its words.
pub fn parse(source: &str, is_known: &dyn Fn(&str) -> bool) -> Result<Tree, SyntaxError> {
    parse_with(source, is_known, |tree, tokens| {
        grammar::ExpressionParser::new().parse(source, tree, tokens.iter().cloned()).map(drop)
    })
}

/// Parses what may stand between the parentheses of `value in (...)`.
pub fn parse_tests(source: &str, is_known: &dyn Fn(&str) -> bool) -> Result<Tree, SyntaxError> {
    parse_with(source, is_known, |tree, tokens| {
        grammar::ExpressionParser::new()
            .parse(source, tree, in_parentheses(source, tokens))
            .map(drop)
    })
}

/// Every name in `source`, whatever it stands for, even if the text does not parse.
pub fn all_names(source: &str, is_known: &dyn Fn(&str) -> bool) -> Vec<String> {
    let tokens = names::tokens(source, is_known).unwrap_or_default().into_iter();
    let names = tokens.filter_map(|(_, token, _)| match token {
        names::Joined::Name(name) => Some(name),
        _ => None,
    });
    names.collect()
}

type Spanned = (usize, names::Joined, usize);
type Stop = lalrpop_util::ParseError<usize, names::Joined, SyntaxError>;

fn in_parentheses(source: &str, tokens: &[Spanned]) -> impl Iterator<Item = Spanned> {
    let mark = |at, token| (at, names::Joined::Mark(token), at);
    let (open, close) = (token::Token::OpenParen, token::Token::CloseParen);
    [mark(0, open)].into_iter().chain(tokens.iter().cloned()).chain([mark(source.len(), close)])
}

fn parse_with(
    source: &str,
    is_known: &dyn Fn(&str) -> bool,
    parser: impl FnOnce(&mut Tree, &[Spanned]) -> Result<(), Stop>,
) -> Result<Tree, SyntaxError> {
    let (tokens, mut tree) = (names::tokens(source, is_known)?, Tree::default());
    parser(&mut tree, &tokens).map_err(|stop| explain::stopped(source, &tokens, stop))?;
    Ok(tree)
}
