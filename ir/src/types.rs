//! Static types.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Value;

/// A kind of value, and whether null may stand in for it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Type {
    /// What a value other than null is.
    pub kind: Kind,
    /// Whether the value may be null.
    pub nullable: bool,
}

/// A type without regard to null.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Kind {
    /// No value at all: the kind of the literal `null`, and of the elements of `{}`.
    Nothing,
    /// `true` or `false`.
    Bool,
    /// A 32-bit integer.
    Int,
    /// A 64-bit integer.
    Long,
    /// An IEEE 754 double.
    Double,
    /// An exact decimal of up to 38 digits.
    Decimal,
    /// Unicode text.
    String,
    /// A calendar day.
    Date,
    /// A time of day.
    Time,
    /// A date and time without a zone.
    DateTime,
    /// A point on the time line.
    Instant,
    /// An exact length of time.
    Duration,
    /// An IPv4 or IPv6 address.
    Ip,
    /// A list of values of one type.
    List(Arc<Type>),
    /// Named fields in a fixed order.
    Record(Arc<[Field]>),
    /// A kind that only a type checker tells apart from its representation.
    Nominal(Arc<Nominal>),
}

/// A distinct name for values that are stored as another kind, such as a weekday as an int.
#[derive(Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Nominal {
    /// The name that messages use.
    pub name: Box<str>,
    /// How the values are stored, compared and ordered.
    pub representation: Kind,
}

/// A named member of a record, an event or a row.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Field {
    /// The name, which may be any text.
    pub name: String,
    /// The type.
    pub ty: Type,
}

impl Field {
    /// A field of this name and type.
    pub fn new(name: impl Into<String>, ty: impl Into<Type>) -> Self {
        Self { name: name.into(), ty: ty.into() }
    }
}

impl Kind {
    /// The kinds that a model names with one word.
    pub const SCALARS: [Kind; 12] = [
        Kind::Bool,
        Kind::Int,
        Kind::Long,
        Kind::Double,
        Kind::Decimal,
        Kind::String,
        Kind::Date,
        Kind::Time,
        Kind::DateTime,
        Kind::Instant,
        Kind::Duration,
        Kind::Ip,
    ];

    /// The kind of a list of `element`.
    pub fn list(element: impl Into<Type>) -> Kind {
        Kind::List(Arc::new(element.into()))
    }

    /// This kind, or null.
    pub fn or_null(self) -> Type {
        Type { kind: self, nullable: true }
    }

    /// The kind that values have at run time.
    #[inline]
    pub fn plain(&self) -> &Kind {
        match self {
            Kind::Nominal(nominal) => nominal.representation.plain(),
            kind => kind,
        }
    }

    /// Whether this is int, long, double or decimal.
    pub fn is_number(&self) -> bool {
        matches!(self, Kind::Int | Kind::Long | Kind::Double | Kind::Decimal)
    }

    /// Whether this is int or long.
    pub fn is_integer(&self) -> bool {
        matches!(self, Kind::Int | Kind::Long)
    }
}

impl Type {
    /// The same kind, nullable or not.
    pub fn with_nullable(&self, nullable: bool) -> Type {
        Type { kind: self.kind.clone(), nullable }
    }

    /// Whether `value` has this type, at every depth.
    pub fn admits(&self, value: Value<'_>) -> bool {
        match (self.kind.plain(), value) {
            (_, Value::Null) => self.nullable,
            (Kind::List(element), Value::List(items)) => {
                items.iter().all(|&item| element.admits(item))
            }
            (Kind::Record(fields), Value::Record(items)) => {
                fields.len() == items.len()
                    && fields.iter().zip(items).all(|(field, &item)| field.ty.admits(item))
            }
            (kind, value) => value.scalar_kind().as_ref() == Some(kind),
        }
    }
}

impl From<Kind> for Type {
    fn from(kind: Kind) -> Type {
        Type { kind, nullable: false }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mark = if self.nullable && self.kind != Kind::Nothing { "?" } else { "" };
        write!(f, "{}{mark}", self.kind)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Kind::Nothing => "null",
            Kind::Bool => "bool",
            Kind::Int => "int",
            Kind::Long => "long",
            Kind::Double => "double",
            Kind::Decimal => "decimal",
            Kind::String => "string",
            Kind::Date => "date",
            Kind::Time => "time",
            Kind::DateTime => "datetime",
            Kind::Instant => "instant",
            Kind::Duration => "duration",
            Kind::Ip => "ip",
            Kind::Nominal(nominal) => &nominal.name,
            Kind::List(element) => return write!(f, "list<{element}>"),
            Kind::Record(fields) => {
                let field = |Field { name, ty }: &Field| match name
                    .contains(['{', '}', '<', '>', ':', ',', '?'])
                {
                    true => format!("`{name}`: {ty}"),
                    false => format!("{name}: {ty}"),
                };
                let fields: Vec<String> = fields.iter().map(field).collect();
                return write!(f, "{{{}}}", fields.join(", "));
            }
        })
    }
}
