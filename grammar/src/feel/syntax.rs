//! The constructs of FEEL.

use rowmatch_ir::{Arithmetic, Decimal};

use crate::{Branch, Comparison, Id, Span, SyntaxError};

/// One construct.
#[derive(Debug)]
pub enum Syntax {
    /// A value that is written out.
    Literal(Literal),
    /// A variable or a function. `?` is the value that is being tested.
    Name(Name),
    /// `value.name`
    Member(Id, Name),
    /// `list[test]` or `list[position]`
    Filter([Id; 2]),
    /// `function(arguments)`
    Call(Id, Vec<Argument>),
    /// `[a, b]`
    List(Vec<Id>),
    /// `{key: value}`
    Context(Vec<(Name, Id)>),
    /// `[low..high)`, as its ends and whether each is included.
    Range([Id; 2], [bool; 2]),
    /// `< 5`
    Test(Comparison, Id),
    /// `(a, b)`, of which any may pass.
    Tests(Vec<Id>),
    /// `-value`
    Negation(Id),
    /// An infix operator.
    Binary(Binary, [Id; 2]),
    /// `value between low and high`
    Between([Id; 3]),
    /// `value instance of type`
    InstanceOf(Id, TypeSyntax),
    /// A chain of `and`.
    And(Vec<Id>),
    /// A chain of `or`.
    Or(Vec<Id>),
    /// `if condition then a else b`
    If([Id; 3]),
    /// `for`, `some` or `every`, what it goes through, and its body.
    Repeat(Repetition, Vec<Iteration>, Id),
    /// `function(parameters) body`
    Function(Vec<Parameter>, Id),
}

/// An identifier or a key.
#[derive(Clone, Debug)]
pub struct Name {
    /// Its text, without any quotes, and with single spaces between its words.
    pub text: String,
    /// Where it is.
    pub span: Span,
}

/// `value`, or `name: value`.
#[derive(Debug)]
pub struct Argument {
    /// The parameter that it is for.
    pub name: Option<Name>,
    /// What is passed.
    pub value: Id,
}

/// `name`, or `name: type`.
#[derive(Debug)]
pub struct Parameter {
    /// What the body calls it.
    pub name: Name,
    /// What it has to be.
    pub ty: Option<TypeSyntax>,
}

/// `name in list`, or `name in first..last`.
#[derive(Debug)]
pub struct Iteration {
    /// What the body calls each element.
    pub name: Name,
    /// The list, or the first value.
    pub from: Id,
    /// The last value.
    pub to: Option<Id>,
}

/// What becomes of the values of a loop's body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each variant is named after its keyword")]
pub enum Repetition {
    For,
    Some,
    Every,
}

/// `name`, `name<type>` or `name<key: type>`. The result of a function's type is left out.
#[derive(Debug)]
pub struct TypeSyntax {
    /// What stands before any `<`.
    pub name: Name,
    /// The types after it, each with its key if it has one.
    pub arguments: Vec<(Option<Name>, TypeSyntax)>,
}

/// A value that is written out.
#[derive(Debug)]
#[expect(missing_docs, reason = "each variant is named after its type")]
pub enum Literal {
    Null,
    Bool(bool),
    Number(Decimal),
    String(String),
    /// The text of `@"..."`.
    Time(String),
}

/// An infix operator other than `and` and `or`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each variant is named after its operator")]
pub enum Binary {
    Compare(Comparison),
    In,
    Arithmetic(Arithmetic),
    Power,
}

impl Branch for Syntax {
    fn children(&self) -> impl Iterator<Item = Id> {
        let children: Vec<Id> = match self {
            Syntax::Literal(_) | Syntax::Name(_) => Vec::new(),
            Syntax::Member(operand, _)
            | Syntax::Test(_, operand)
            | Syntax::Negation(operand)
            | Syntax::InstanceOf(operand, _)
            | Syntax::Function(_, operand) => vec![*operand],
            Syntax::Filter(operands) | Syntax::Range(operands, _) | Syntax::Binary(_, operands) => {
                operands.into()
            }
            Syntax::Between(operands) | Syntax::If(operands) => operands.into(),
            Syntax::List(items) | Syntax::Tests(items) | Syntax::And(items) | Syntax::Or(items) => {
                items.clone()
            }
            Syntax::Call(function, arguments) => {
                [*function].into_iter().chain(arguments.iter().map(|it| it.value)).collect()
            }
            Syntax::Context(entries) => entries.iter().map(|&(_, value)| value).collect(),
            Syntax::Repeat(_, iterations, body) => {
                let domains = iterations.iter().flat_map(|it| [it.from].into_iter().chain(it.to));
                domains.chain([*body]).collect()
            }
        };
        children.into_iter()
    }
}

pub(super) fn number(source: &str, span: Span) -> Result<Decimal, SyntaxError> {
    source[span.clone()].parse().map_err(|_| {
        let help = "a number has at most 38 digits, and is below 1e76";
        SyntaxError::new(span, "this number is too long or too large", help)
    })
}

/// The content of the string at `span`. Any other backslash stays, as in the pattern `"\d"`.
pub(super) fn string(source: &str, span: Span) -> Result<String, SyntaxError> {
    let invalid = || {
        let help =
            r"write `\u` with four hexadecimal digits, `\U` with six, or `\\` for a backslash";
        SyntaxError::new(span.clone(), "this string has an escape that is no character", help)
    };
    let (mut rest, mut units) = (&source[span.start + 1..span.end - 1], Vec::new());
    while let Some((before, after)) = rest.split_once('\\') {
        units.extend(before.encode_utf16());
        let code = |digits: usize| {
            let digits =
                after.get(1..=digits).filter(|it| it.bytes().all(|b| b.is_ascii_hexdigit()));
            u32::from_str_radix(digits?, 16).ok()
        };
        let (code, length) = match after.as_bytes()[0] {
            b'u' => (code(4).ok_or_else(invalid)?, 5),
            b'U' => (code(6).ok_or_else(invalid)?, 7),
            b'n' => ('\n'.into(), 1),
            b'r' => ('\r'.into(), 1),
            b't' => ('\t'.into(), 1),
            mark @ (b'"' | b'\'' | b'\\') => (mark.into(), 1),
            _ => ('\\'.into(), 0),
        };
        match u16::try_from(code) {
            Ok(unit) => units.push(unit),
            Err(_) => {
                units.extend(&*char::from_u32(code).ok_or_else(invalid)?.encode_utf16(&mut [0; 2]))
            }
        }
        rest = &after[length..];
    }
    units.extend(rest.encode_utf16());
    String::from_utf16(&units).map_err(|_| invalid())
}
