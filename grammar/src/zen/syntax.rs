//! The constructs of ZEN's language.

use crate::{Branch, Comparison, Id, Unary};

/// Two operands, or a key and its value.
pub type Pair = [Id; 2];

/// One construct.
#[derive(Debug)]
pub enum Syntax {
    /// `null`
    Null,
    /// `true` or `false`
    Bool(bool),
    /// A number as it is written, without its underscores.
    Number(String),
    /// Text in quotes, which has no escapes.
    Text(String),
    /// `` `text ${value}` ``, as its parts.
    Template(Vec<Id>),
    /// A field, or one of `$`, `#`, `$root` and `$nodes`.
    Name(String),
    /// `[a, b]`
    List(Vec<Id>),
    /// `{key: value, [key]: value}`
    Object(Vec<Pair>),
    /// `[a..b)`, with whether each end is included.
    Range(Pair, [bool; 2]),
    /// `object.key` or `list[index]`
    Member(Pair),
    /// `list[from:to]`
    Slice(Id, [Option<Id>; 2]),
    /// `name(arguments)`, with the name that `as` gives to each element of the first.
    Call(String, Vec<Id>, Option<String>),
    /// `value.name(arguments)`. The value is the first argument.
    Method(String, Vec<Id>),
    /// A prefix operator.
    Unary(Unary, Id),
    /// An infix operator.
    Binary(Binary, Pair),
    /// A chain of `and`, or of `or`.
    Chain(Join, Vec<Id>),
    /// `condition ? a : b`
    If([Id; 3]),
    /// `a = 1; b.c = 2`, perhaps with a last expression that is the value.
    Assignments(Vec<Pair>, Option<Id>),
    /// A cell. Its tests are joined from left to right, whatever the joins are.
    Tests(Vec<Test>),
}

/// A part of a cell, such as `or > 5`.
#[derive(Clone, Copy, Debug)]
pub struct Test {
    /// What joins it to the tests before it. A comma is `or`, and so is the start of the cell.
    pub join: Join,
    /// The operator that it starts with.
    pub operator: Option<Binary>,
    /// The rest.
    pub operand: Id,
}

/// `and` or `or`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each variant is named after its operator")]
pub enum Join {
    And,
    Or,
}

/// An infix operator other than `and` and `or`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each variant is named after its operator")]
pub enum Binary {
    Compare(Comparison),
    In,
    NotIn,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
    /// `??`
    OrElse,
}

impl Branch for Syntax {
    fn children(&self) -> impl Iterator<Item = Id> {
        use Syntax::*;
        let children: Vec<Id> = match self {
            Null | Bool(_) | Number(_) | Text(_) | Name(_) => Vec::new(),
            Template(all) | List(all) | Call(_, all, _) | Method(_, all) | Chain(_, all) => {
                all.clone()
            }
            Object(entries) => entries.concat(),
            Range(pair, _) | Member(pair) | Binary(_, pair) => pair.into(),
            Slice(list, ends) => {
                [*list].into_iter().chain(ends.iter().flatten().copied()).collect()
            }
            Unary(_, operand) => vec![*operand],
            If(parts) => parts.into(),
            Assignments(entries, value) => entries.concat().into_iter().chain(*value).collect(),
            Tests(tests) => tests.iter().map(|test| test.operand).collect(),
        };
        children.into_iter()
    }
}
