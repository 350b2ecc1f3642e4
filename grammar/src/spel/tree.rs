//! The constructs of SpEL.

use crate::{Branch, Comparison, Id, Span, SyntaxError, Unary};

/// A parsed SpEL expression.
pub type Tree<'a> = crate::Tree<Syntax<'a>>;

/// One construct.
#[derive(Debug)]
pub enum Syntax<'a> {
    /// A value that is written out.
    Literal(Literal),
    /// `#name`
    Variable(Name<'a>),
    /// The element of the enclosing selection or projection, where a bare name implies it.
    Implied,
    /// `target.name` or `target.name(arguments)`.
    Member(Member<'a>),
    /// `target[index]`
    Index([Id; 2]),
    /// A selection or projection.
    Each {
        /// Which of them.
        action: Action,
        /// Whether it is written with `?.`.
        safe: bool,
        /// The collection, and what the brackets hold.
        operands: [Id; 2],
    },
    /// `{a, b}`
    List(Vec<Id>),
    /// `{a: 1}`, as keys and values in turn.
    Map(Vec<Id>),
    /// A prefix operator.
    Unary(Unary, Id),
    /// An infix operator.
    Binary(Binary, [Id; 2]),
    /// A chain of `and`.
    And(Vec<Id>),
    /// A chain of `or`.
    Or(Vec<Id>),
    /// `condition ? then : otherwise`
    Ternary([Id; 3]),
}

/// A field, a property or a method call.
#[derive(Debug)]
pub struct Member<'a> {
    /// What stands before the dot.
    pub target: Id,
    /// Whether the dot is `?.`.
    pub safe: bool,
    /// What stands after it.
    pub name: Name<'a>,
    /// What the parentheses hold, if there are any.
    pub arguments: Option<Vec<Id>>,
}

/// An identifier.
#[derive(Clone, Debug)]
pub struct Name<'a> {
    /// Its text.
    pub text: &'a str,
    /// Where it is.
    pub span: Span,
}

/// A value that is written out.
#[derive(Debug)]
#[expect(missing_docs, reason = "each variant is named after its type")]
pub enum Literal {
    Null,
    Bool(bool),
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    String(String),
}

/// What a selection or projection does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// `.?[test]`
    Select,
    /// `.^[test]`
    First,
    /// `.$[test]`
    Last,
    /// `.![value]`
    Project,
}

/// An infix operator other than `and` and `or`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each variant is named after its operator")]
pub enum Binary {
    Elvis,
    Compare(Comparison),
    Matches,
    Between,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
}

impl Branch for Syntax<'_> {
    fn children(&self) -> impl Iterator<Item = Id> {
        let (first, rest): (Option<Id>, &[Id]) = match self {
            Syntax::Literal(_) | Syntax::Variable(_) | Syntax::Implied => (None, &[]),
            Syntax::Member(member) => {
                (Some(member.target), member.arguments.as_deref().unwrap_or_default())
            }
            Syntax::Unary(_, operand) => (Some(*operand), &[]),
            Syntax::Index(operands)
            | Syntax::Each { operands, .. }
            | Syntax::Binary(_, operands) => (None, operands),
            Syntax::List(items) | Syntax::Map(items) | Syntax::And(items) | Syntax::Or(items) => {
                (None, items)
            }
            Syntax::Ternary(operands) => (None, operands),
        };
        first.into_iter().chain(rest.iter().copied())
    }
}

impl Literal {
    pub(super) fn integer(text: &str, span: Span) -> Result<Literal, SyntaxError> {
        let digits = text.trim_end_matches(['l', 'L']);
        let value = match digits.split_once(['x', 'X']) {
            Some((_, hexadecimal)) => i64::from_str_radix(hexadecimal, 16),
            None => digits.parse(),
        };
        let too_large = |kind: &str, help: String| {
            SyntaxError::new(span.clone(), format!("this number is too large for {kind}"), help)
        };
        let value = value.map_err(|_| {
            too_large(
                "a long",
                "write it as a double, such as `1e20`, or put it in a decimal column".into(),
            )
        })?;
        if digits.len() < text.len() {
            return Ok(Literal::Long(value));
        }
        let int = value.try_into().map(Literal::Int);
        int.map_err(|_| too_large("an int", format!("write `{text}L` for a long")))
    }

    pub(super) fn real(text: &str) -> Literal {
        let number = match text.strip_suffix(['f', 'F']) {
            Some(float) => float.parse().map(Literal::Float),
            None => text.trim_end_matches(['d', 'D']).parse().map(Literal::Double),
        };
        number.expect("the token is a number")
    }

    /// Spring collapses both kinds of doubled quote, whichever encloses the string.
    pub(super) fn string(text: &str) -> Literal {
        Literal::String(text[1..text.len() - 1].replace("''", "'").replace("\"\"", "\""))
    }
}
