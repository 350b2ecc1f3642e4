//! Functions of the program that loads a model. Their Rust types give their signatures.

use std::fmt::{self, Display};
use std::net::IpAddr;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Utc};

use super::{Definition, Native, Shape};
use crate::{Context, Decimal, Fault, FaultKind, Function, Kind, Value};

/// A function of the host, under the name by which rules call it.
#[derive(Clone)]
pub struct Host(Arc<Definition>);

impl Host {
    /// What comes before its name in SpEL.
    pub const PREFIX: &str = "#HOST.";

    /// Makes a panic in `function` a fault, whichever engine calls it.
    pub fn new<P, F: HostFunction<P>>(name: &str, function: F) -> Host {
        let (name, (parameters, result)) = (format!("{}{name}", Host::PREFIX), F::signature());
        let function = Function::new(&name, move |context, arguments| {
            let call = AssertUnwindSafe(|| function.call(context, arguments));
            catch_unwind(call).unwrap_or_else(|panic| {
                let text = panic.downcast_ref::<String>().map(String::as_str);
                let why = text.or(panic.downcast_ref().copied()).unwrap_or("no message");
                Err(Fault::new(FaultKind::Host, format!("the function panicked: {why}")))
            })
        });
        Host(Arc::new(Definition::new(&name, parameters, result, function.into())))
    }

    /// Its name in StreamBase.
    pub fn name(&self) -> &str {
        &self.0.spel[Host::PREFIX.len()..]
    }

    /// Its signature and body.
    pub fn definition(&self) -> &Definition {
        &self.0
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A function or closure of up to six parameters that rules can call.
///
/// It may take and give `bool`, `i32`, `i64`, `f64`, [`Decimal`], `&str`, `String`, chrono's
/// `NaiveDate`, `NaiveTime`, `NaiveDateTime`, `DateTime<Utc>` and `TimeDelta`, and an `Option` or
/// `Vec` of these. Its result may be in a `Result`, and may not borrow from its arguments.
#[diagnostic::on_unimplemented(
    message = "rules cannot call this function",
    note = "give each parameter a type, and see `HostFunction` for the types that are allowed"
)]
pub trait HostFunction<Parameters>: Send + Sync + 'static {
    #[doc(hidden)]
    fn signature() -> (Vec<Shape>, Shape);

    #[doc(hidden)]
    fn call<'a>(&self, context: &'a Context, arguments: &[Value<'a>]) -> Result<Value<'a>, Fault>;
}

macro_rules! host_functions {
    ($(($($argument:ident: $P:ident),*))*) => {$(
        // The first bound on `F` infers the types, and the second lets them borrow from any event.
        impl<F, R: Returned, $($P: Parameter),*> HostFunction<fn($($P),*) -> R> for F
        where
            F: Fn($($P),*) -> R + for<'a> Fn($($P::Of<'a>),*) -> R + Send + Sync + 'static,
        {
            fn signature() -> (Vec<Shape>, Shape) {
                (vec![$($P::shape()),*], R::shape())
            }

            fn call<'a>(&self, context: &'a Context, arguments: &[Value<'a>]) -> Result<Value<'a>, Fault> {
                fn apply<R, $($P),*>(function: impl Fn($($P),*) -> R, $($argument: $P),*) -> R {
                    function($($argument),*)
                }
                let &[$($argument),*] = arguments else { unreachable!("ill-typed IR: a host call") };
                apply(self, $($P::read($argument)?),*).write(context)
            }
        }
    )*};
}

host_functions! {
    ()
    (a: A)
    (a: A, b: B)
    (a: A, b: B, c: C)
    (a: A, b: B, c: C, d: D)
    (a: A, b: B, c: C, d: D, e: E)
    (a: A, b: B, c: C, d: D, e: E, g: G)
}

/// A type that a host function may take.
pub trait Parameter {
    /// The same type, borrowing for `'a`.
    type Of<'a>;

    fn shape() -> Shape;

    fn read(value: Value<'_>) -> Result<Self::Of<'_>, Fault>;
}

/// A type that a host function may give.
pub trait Returned {
    fn shape() -> Shape;

    fn write(self, context: &Context) -> Result<Value<'_>, Fault>;
}

macro_rules! scalars {
    ($($rust:ty as $of:ty: $kind:ident, |$value:ident| $read:expr, |$this:ident, $context:tt| $write:expr;)*) => {$(
        impl Parameter for $rust {
            type Of<'a> = $of;

            fn shape() -> Shape {
                Kind::$kind.into()
            }

            fn read($value: Value<'_>) -> Result<Self::Of<'_>, Fault> {
                Ok($read)
            }
        }

        impl Returned for $rust {
            fn shape() -> Shape {
                Kind::$kind.into()
            }

            fn write(self, $context: &Context) -> Result<Value<'_>, Fault> {
                let $this = self;
                Ok($write)
            }
        }
    )*};
    ($($rust:ty: $kind:ident),*) => {
        scalars!($($rust as $rust: $kind, |value| Native::from_value(value), |it, _| it.into();)*);
    };
}

scalars! {
    bool: Bool, i32: Int, i64: Long, f64: Double, Decimal: Decimal,
    NaiveDate: Date, NaiveTime: Time, NaiveDateTime: DateTime, DateTime<Utc>: Instant
}

scalars! {
    &str as &'a str: String, |value| Native::from_value(value), |it, context| context.string(it)?;
    String as String: String, |value| <&str>::from_value(value).into(), |it, context| context.string(&it)?;
    TimeDelta as TimeDelta: Duration, |value| delta(value)?, |it, _| it.into();
    IpAddr as IpAddr: Ip, |value| crate::Ip::from_value(value).into(), |it, _| it.into();
}

fn delta(value: Value<'_>) -> Result<TimeDelta, Fault> {
    let Value::Duration(length) = value else { unreachable!("ill-typed IR: {value:?}") };
    TimeDelta::new(length.seconds(), length.subsecond_nanos())
        .ok_or_else(|| Fault::argument(format!("{length} is too long for a `TimeDelta`")))
}

impl<T: Parameter> Parameter for Option<T> {
    type Of<'a> = Option<T::Of<'a>>;

    fn shape() -> Shape {
        Shape::Optional(T::shape().into())
    }

    fn read(value: Value<'_>) -> Result<Self::Of<'_>, Fault> {
        (!value.is_null()).then(|| T::read(value)).transpose()
    }
}

impl<T: Parameter> Parameter for Vec<T> {
    type Of<'a> = Vec<T::Of<'a>>;

    fn shape() -> Shape {
        Shape::List(T::shape().into())
    }

    fn read(value: Value<'_>) -> Result<Self::Of<'_>, Fault> {
        let Value::List(items) = value else { unreachable!("ill-typed IR: {value:?}") };
        items.iter().map(|&item| T::read(item)).collect()
    }
}

impl<T: Returned> Returned for Option<T> {
    fn shape() -> Shape {
        Shape::Optional(T::shape().into())
    }

    fn write(self, context: &Context) -> Result<Value<'_>, Fault> {
        self.map_or(Ok(Value::Null), |value| value.write(context))
    }
}

impl<T: Returned> Returned for Vec<T> {
    fn shape() -> Shape {
        Shape::List(T::shape().into())
    }

    fn write(self, context: &Context) -> Result<Value<'_>, Fault> {
        let values = context.values(self.len())?;
        for (value, item) in values.iter_mut().zip(self) {
            *value = item.write(context)?;
        }
        Ok(Value::List(values))
    }
}

impl<T: Returned, E: Display> Returned for Result<T, E> {
    fn shape() -> Shape {
        T::shape()
    }

    fn write(self, context: &Context) -> Result<Value<'_>, Fault> {
        self.map_err(|error| Fault::new(FaultKind::Host, error.to_string()))?.write(context)
    }
}
