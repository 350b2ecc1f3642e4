//! The Rust types in which functions are written, and the signatures that they imply.

use std::marker::PhantomData;

use smallvec::SmallVec;

use super::Special;
use crate::{Context, Decimal, Fault, Kind, Value};

/// The type of a parameter or result. The open shapes of one signature stand for one type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape {
    /// This kind, and not null.
    Exactly(Kind),
    /// That, or null.
    Optional(Box<Shape>),
    /// A list of that.
    List(Box<Shape>),
    /// Open: any type, which may be nullable.
    Any,
    /// Open: a kind that has an order, and not null.
    Ordered,
    /// Open: a number, and not null.
    Number,
    /// The model's time zone, which the checker passes.
    ModelZone,
}

/// A Rust type that stands for the values of a [`Shape`].
pub(super) trait Native<'a>: Sized {
    fn shape() -> Shape;

    /// Unwraps a value that the checker has shown to have this shape.
    fn from_value(value: Value<'a>) -> Self;

    fn into_value(self, context: &'a Context) -> Result<Value<'a>, Fault>;
}

/// Implements [`Native`] from a pattern that unwraps a value and an expression that wraps one.
macro_rules! native {
    ($(
        $rust:ty: $shape:expr, $pattern:pat => $unwrap:expr, |$this:ident, $context:tt| $wrap:expr;
    )*) => {$(
        impl<'a> $crate::functions::Native<'a> for $rust {
            fn shape() -> $crate::functions::Shape {
                $shape.into()
            }

            fn from_value(value: $crate::Value<'a>) -> Self {
                #[allow(unreachable_patterns, reason = "the open shapes take any value")]
                match value {
                    $pattern => $unwrap,
                    _ => unreachable!("ill-typed IR: {value:?} is no {}", stringify!($rust)),
                }
            }

            fn into_value(
                self,
                $context: &'a $crate::Context,
            ) -> Result<$crate::Value<'a>, $crate::Fault> {
                let $this = self;
                Ok($wrap)
            }
        }
    )*};
}
pub(super) use native;

impl From<Kind> for Shape {
    fn from(kind: Kind) -> Shape {
        Shape::Exactly(kind)
    }
}

impl From<Special> for Shape {
    fn from(special: Special) -> Shape {
        Shape::Exactly(special.kind())
    }
}

/// A value of [`Shape::Ordered`].
#[derive(Clone, Copy)]
pub(super) struct Ordered<'a>(pub Value<'a>);

/// A value of [`Shape::Number`].
#[derive(Clone, Copy)]
pub(super) struct Number<'a>(pub Value<'a>);

native! {
    bool: Kind::Bool, Value::Bool(value) => value, |this, _| this.into();
    i32: Kind::Int, Value::Int(value) => value, |this, _| this.into();
    i64: Kind::Long, Value::Long(value) => value, |this, _| this.into();
    f32: Special::Float, Value::Double(value) => value as f32, |this, _| f64::from(this).into();
    f64: Kind::Double, Value::Double(value) => value, |this, _| this.into();
    Decimal: Kind::Decimal, Value::Decimal(value) => value, |this, _| this.into();
    &'a str: Kind::String, Value::String(value) => value, |this, _| this.into();
    Value<'a>: Shape::Any, value => value, |this, _| this;
    Ordered<'a>: Shape::Ordered, value => Ordered(value), |this, _| this.0;
    Number<'a>: Shape::Number, value => Number(value), |this, _| this.0;
}

impl<'a, T: Native<'a>> Native<'a> for Option<T> {
    fn shape() -> Shape {
        Shape::Optional(T::shape().into())
    }

    fn from_value(value: Value<'a>) -> Self {
        (!value.is_null()).then(|| T::from_value(value))
    }

    fn into_value(self, context: &'a Context) -> Result<Value<'a>, Fault> {
        self.map_or(Ok(Value::Null), |value| value.into_value(context))
    }
}

/// A list whose elements are `T`s.
#[derive(Clone, Copy)]
pub(super) struct List<'a, T = Value<'a>>(pub &'a [Value<'a>], PhantomData<T>);

impl<'a, T: Native<'a>> List<'a, T> {
    pub(super) fn new(items: &'a [Value<'a>]) -> Self {
        List(items, PhantomData)
    }

    pub(super) fn collect(
        context: &'a Context,
        items: impl IntoIterator<Item = T>,
    ) -> Result<Self, Fault> {
        let mut values = SmallVec::<[Value<'a>; 32]>::new();
        for item in items {
            context.has_room(size_of_val(&values[..]))?;
            values.push(item.into_value(context)?);
        }
        context.copy(&values).map(List::new)
    }

    pub(super) fn iter(
        &self,
    ) -> impl DoubleEndedIterator<Item = T> + ExactSizeIterator + use<'a, T> {
        self.0.iter().map(|&item| T::from_value(item))
    }
}

impl<'a, T: Native<'a>> Native<'a> for List<'a, T> {
    fn shape() -> Shape {
        Shape::List(T::shape().into())
    }

    fn from_value(value: Value<'a>) -> Self {
        let Value::List(items) = value else { unreachable!("ill-typed IR: {value:?} is no list") };
        List::new(items)
    }

    fn into_value(self, _: &'a Context) -> Result<Value<'a>, Fault> {
        Ok(Value::List(self.0))
    }
}
