//! The constructs of the StreamBase language.

use crate::{Branch, Comparison, Id, Span, SyntaxError, Unary};

/// One construct.
#[derive(Debug)]
pub enum Syntax {
    /// A value that is written out.
    Literal(Literal),
    /// A field, a constant or the input.
    Name(Name),
    /// `tuple.name`
    Member(Id, Name),
    /// `tuple.*`
    Spread(Id),
    /// `list[index]`
    Index([Id; 2]),
    /// `name(arguments)`
    Call(Name, Vec<Argument>),
    /// `[a, b]`
    List(Vec<Id>),
    /// A prefix operator.
    Unary(Unary, Id),
    /// An infix operator.
    Binary(Binary, [Id; 2]),
    /// `value between low and high`
    Between([Id; 3]),
    /// A chain of `and`.
    And(Vec<Id>),
    /// A chain of `or`.
    Or(Vec<Id>),
    /// `if condition then a else b`
    If([Id; 3]),
}

/// An identifier.
#[derive(Clone, Debug)]
pub struct Name {
    /// Its text, without any quotes.
    pub text: String,
    /// Where it is.
    pub span: Span,
}

/// `value`, or `value as name`.
#[derive(Debug)]
pub struct Argument {
    /// What is passed.
    pub value: Id,
    /// The field of a tuple that it is for.
    pub name: Option<Name>,
}

/// A value that is written out.
#[derive(Debug)]
#[expect(missing_docs, reason = "each variant is named after its type")]
pub enum Literal {
    Null,
    Bool(bool),
    /// Not yet known to fit, since a sign may come before it.
    Int(i128),
    Long(i128),
    Double(f64),
    String(String),
}

/// An infix operator other than `and` and `or`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each variant is named after its operator")]
pub enum Binary {
    Compare(Comparison),
    In,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

impl Branch for Syntax {
    fn children(&self) -> impl Iterator<Item = Id> {
        let (operands, arguments): (&[Id], &[Argument]) = match self {
            Syntax::Literal(_) | Syntax::Name(_) => (&[], &[]),
            Syntax::Member(operand, _) | Syntax::Spread(operand) | Syntax::Unary(_, operand) => {
                (std::slice::from_ref(operand), &[])
            }
            Syntax::Index(operands) | Syntax::Binary(_, operands) => (operands, &[]),
            Syntax::Between(operands) | Syntax::If(operands) => (operands, &[]),
            Syntax::List(items) | Syntax::And(items) | Syntax::Or(items) => (items, &[]),
            Syntax::Call(_, arguments) => (&[], arguments),
        };
        operands.iter().copied().chain(arguments.iter().map(|argument| argument.value))
    }
}

impl Literal {
    pub(super) fn integer(text: &str) -> Literal {
        // A number too large for any type is still too large when it is clamped.
        let value = |digits: &str| digits.parse().unwrap_or(i128::MAX);
        match text.strip_suffix(['l', 'L']) {
            Some(digits) => Literal::Long(value(digits)),
            None => Literal::Int(value(text)),
        }
    }
}

/// The text that the quoted string at `span` of `source` stands for.
pub(super) fn unquote(source: &str, span: Span) -> Result<String, SyntaxError> {
    let (mut rest, mut units) = (&source[span.start + 1..span.end - 1], Vec::new());
    while let Some((plain, escape)) = rest.split_once('\\') {
        units.extend(plain.encode_utf16());
        let letter = escape.chars().next().unwrap_or_default();
        let digits = escape.get(1..5).filter(|text| text.bytes().all(|b| b.is_ascii_hexdigit()));
        let unit = match letter {
            '\\' | '\'' | '"' => Some(letter as u16),
            'b' => Some(0x8),
            't' => Some(0x9),
            'n' => Some(0xA),
            'f' => Some(0xC),
            'r' => Some(0xD),
            'u' => digits.and_then(|digits| u16::from_str_radix(digits, 16).ok()),
            _ => None,
        };
        units.push(unit.ok_or_else(|| {
            let start = span.end - escape.len() - 2;
            let message = format!("`\\{letter}` is not an escape");
            let help = format!("write `\\\\{letter}` for a backslash, in a regular expression too");
            SyntaxError::new(start..start + 1 + letter.len_utf8(), message, help)
        })?);
        rest = &escape[if letter == 'u' { 5 } else { 1 }..];
    }
    units.extend(rest.encode_utf16());
    String::from_utf16(&units).map_err(|_| {
        let help = "write the character itself";
        SyntaxError::new(span, "this string has half of a surrogate pair", help)
    })
}
