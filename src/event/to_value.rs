//! The Rust types that a field of an event may have.

use std::borrow::Cow;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::rc::Rc;
use std::sync::Arc;

use bumpalo::Bump;
use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, TimeZone};
use rowmatch_ir::{Decimal, Kind, Type, Value};

use crate::formats::convert::{single, unsigned};

/// A type that a field of an [`Event`](crate::Event) may have. Implement it for a type of your
/// own, such as an enum:
///
/// ```
/// use rowmatch::{Arena, Kind, ToValue, Type, Value};
///
/// enum Tier {
///     Basic,
///     Gold,
/// }
///
/// impl ToValue for Tier {
///     fn ty() -> Type {
///         Kind::String.into()
///     }
///
///     fn to_value<'a>(&'a self, _: &'a Arena) -> Value<'a> {
///         Value::String(if let Tier::Gold = self { "gold" } else { "basic" })
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "rules cannot read a `{Self}`",
    note = "mark the field `#[rowmatch(skip)]`, or implement `rowmatch::ToValue` for its type"
)]
pub trait ToValue {
    /// Names the same constant of each type inside this one. A struct that contains itself, whose
    /// type would never end, is then a cycle that does not compile.
    #[doc(hidden)]
    const IS_FINITE: () = ();

    /// The type of its values. A value of another type fails its event.
    fn ty() -> Type;

    /// The value, which borrows from `self` or else from `arena`.
    fn to_value<'a>(&'a self, arena: &'a Arena) -> Value<'a>;
}

/// Memory for the parts of an event that cannot be borrowed. It lasts until the next event.
#[derive(Default)]
pub struct Arena {
    bump: Bump,
    /// Whether there is anything to free, which for most events there is not.
    is_used: std::cell::Cell<bool>,
}

impl Arena {
    /// Holds the elements of a list, or the fields of a record.
    #[inline]
    pub fn values<'a>(
        &'a self,
        values: impl IntoIterator<Item = Value<'a>, IntoIter: ExactSizeIterator>,
    ) -> &'a mut [Value<'a>] {
        self.used().alloc_slice_fill_iter(values)
    }

    /// Holds the text of `value`.
    pub fn text(&self, value: impl std::fmt::Display) -> &str {
        bumpalo::format!(in self.used(), "{}", value).into_bump_str()
    }

    #[inline]
    pub(crate) fn used(&self) -> &Bump {
        self.is_used.set(true);
        &self.bump
    }

    /// The same memory, without what the last event left in it.
    #[inline]
    pub fn cleared(&mut self) -> &Arena {
        if self.is_used.get() {
            self.reset();
        }
        self
    }

    fn reset(&mut self) {
        self.bump.reset();
        self.is_used.set(false);
    }
}

/// Takes entries like `[generics] Rust type => the type inside it: its type, |it, arena| its value;`.
macro_rules! to_value {
    ($([$($parameters:tt)*] $rust:ty $(=> $inner:ident)?: $ty:expr, |$this:ident, $arena:tt| $value:expr;)*) => {$(
        impl<$($parameters)*> ToValue for $rust {
            $(const IS_FINITE: () = $inner::IS_FINITE;)?

            fn ty() -> Type {
                $ty.into()
            }

            #[inline]
            fn to_value<'a>(&'a self, $arena: &'a Arena) -> Value<'a> {
                let $this = self;
                $value
            }
        }
    )*};
}

to_value! {
    [] bool: Kind::Bool, |it, _| Value::Bool(*it);
    [] i8: Kind::Int, |it, _| Value::Int((*it).into());
    [] u8: Kind::Int, |it, _| Value::Int((*it).into());
    [] i16: Kind::Int, |it, _| Value::Int((*it).into());
    [] u16: Kind::Int, |it, _| Value::Int((*it).into());
    [] i32: Kind::Int, |it, _| Value::Int(*it);
    [] u32: Kind::Long, |it, _| Value::Long((*it).into());
    [] i64: Kind::Long, |it, _| Value::Long(*it);
    [] isize: Kind::Long, |it, _| Value::Long(*it as i64);
    [] u64: Kind::Decimal, |it, _| unsigned(*it);
    [] usize: Kind::Decimal, |it, _| unsigned(*it as u64);
    [] f32: Kind::Double, |it, _| single(*it);
    [] f64: Kind::Double, |it, _| Value::Double(*it);
    [] Decimal: Kind::Decimal, |it, _| Value::Decimal(*it);
    [] str: Kind::String, |it, _| Value::String(it);
    [] String: Kind::String, |it, _| Value::String(it);
    [] NaiveDate: Kind::Date, |it, _| Value::from(*it);
    [] NaiveTime: Kind::Time, |it, _| Value::from(*it);
    [] NaiveDateTime: Kind::DateTime, |it, _| Value::from(*it);
    [] TimeDelta: Kind::Duration, |it, _| Value::from(*it);
    [] IpAddr: Kind::Ip, |it, _| Value::from(*it);
    [] Ipv4Addr: Kind::Ip, |it, _| Value::from(*it);
    [] Ipv6Addr: Kind::Ip, |it, _| Value::from(*it);
    [Z: TimeZone] DateTime<Z>: Kind::Instant, |it, _| Value::from(it.to_utc());
    [T: ToValue] Option<T> => T: T::ty().with_nullable(true), |it, arena| {
        it.as_ref().map_or(Value::Null, |it| it.to_value(arena))
    };
    [T: ToValue] [T] => T: Kind::list(T::ty()), |it, arena| {
        Value::List(arena.values(it.iter().map(|element| element.to_value(arena))))
    };
    [T: ToValue] Vec<T> => T: <[T]>::ty(), |it, arena| it[..].to_value(arena);
    [T: ToValue, const N: usize] [T; N] => T: <[T]>::ty(), |it, arena| it[..].to_value(arena);
    [T: ToValue + ?Sized] &T => T: T::ty(), |it, arena| T::to_value(it, arena);
    [T: ToValue + ?Sized] Box<T> => T: T::ty(), |it, arena| T::to_value(it, arena);
    [T: ToValue + ?Sized] Rc<T> => T: T::ty(), |it, arena| T::to_value(it, arena);
    [T: ToValue + ?Sized] Arc<T> => T: T::ty(), |it, arena| T::to_value(it, arena);
    [T: ToValue + ToOwned + ?Sized] Cow<'_, T> => T: T::ty(), |it, arena| T::to_value(it, arena);
}
