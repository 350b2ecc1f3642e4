//! Rust values in the form that an object file's functions take and give, for generated modules.

use std::mem::MaybeUninit;
use std::net::IpAddr;

pub use bumpalo::Bump;
use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, Utc};
use rowmatch_ir::{Date, Decimal, Ip, Moment, Time};

/// A value that can be part of an event.
pub trait IntoRaw {
    type Raw;

    /// The result points into `self` and `arena`.
    fn to_raw(&self, arena: &Bump) -> Self::Raw;
}

/// A value that can be part of a row or a result.
pub trait FromRaw: Sized {
    type Raw;

    /// Gives `None` if Rust's type cannot hold the value.
    ///
    /// # Safety
    ///
    /// Generated code wrote `raw`, and what it points to lives for as long as `Self` borrows it.
    unsafe fn from_raw(raw: &Self::Raw) -> Option<Self>;
}

/// A type that needs a flag in order to be null: any but a string.
pub trait Flagged {}

#[repr(C)]
pub struct Optional<T> {
    has_value: bool,
    value: MaybeUninit<T>,
}

/// A list, or a string that is null if `start` is.
#[repr(C)]
pub struct Slice<T> {
    start: *const T,
    len: usize,
}

#[repr(C)]
pub struct RawDecimal {
    low: u64,
    high: i64,
    scale: i32,
}

/// The bytes that a C struct has besides these members: C has no empty struct.
pub const fn filler(members: &[&str]) -> usize {
    members.is_empty() as usize
}

macro_rules! scalars {
    ($($rust:ty as $raw:ty: |$value:ident| $to:expr, $from:expr;)*) => {$(
        impl Flagged for $rust {}

        impl IntoRaw for $rust {
            type Raw = $raw;

            #[inline]
            fn to_raw(&self, _: &Bump) -> $raw {
                let $value = *self;
                $to
            }
        }

        impl FromRaw for $rust {
            type Raw = $raw;

            #[inline]
            unsafe fn from_raw($value: &$raw) -> Option<$rust> {
                $from
            }
        }
    )*};
}

scalars! {
    bool as bool: |it| it, Some(*it);
    i32 as i32: |it| it, Some(*it);
    i64 as i64: |it| it, Some(*it);
    f64 as f64: |it| it, Some(*it);
    Moment as Moment: |it| it, Some(*it);
    IpAddr as Ip: |it| it.into(), Some((*it).into());
    NaiveDate as Date: |it| it.into(), Some(it.to_chrono());
    NaiveTime as Time: |it| it.into(), Some(it.to_chrono());
    NaiveDateTime as Moment: |it| it.into(), it.to_utc().map(|utc| utc.naive_utc());
    DateTime<Utc> as Moment: |it| it.into(), it.to_utc();
    Decimal as RawDecimal:
        |it| RawDecimal { low: it.mantissa() as u64, high: (it.mantissa() >> 64) as i64, scale: it.scale() },
        Decimal::new(i128::from(it.high) << 64 | i128::from(it.low), it.scale).ok();
}

impl<T: IntoRaw + Flagged> IntoRaw for Option<T> {
    type Raw = Optional<T::Raw>;

    #[inline]
    fn to_raw(&self, arena: &Bump) -> Self::Raw {
        let value = self.as_ref().map(|value| MaybeUninit::new(value.to_raw(arena)));
        Optional { has_value: self.is_some(), value: value.unwrap_or(MaybeUninit::zeroed()) }
    }
}

impl<T: FromRaw + Flagged> FromRaw for Option<T> {
    type Raw = Optional<T::Raw>;

    #[inline]
    unsafe fn from_raw(raw: &Self::Raw) -> Option<Self> {
        if !raw.has_value {
            return Some(None);
        }
        // SAFETY: the flag says that there is a value, for which the caller vouches.
        unsafe { T::from_raw(raw.value.assume_init_ref()) }.map(Some)
    }
}

impl IntoRaw for &str {
    type Raw = Slice<u8>;

    #[inline]
    fn to_raw(&self, _: &Bump) -> Slice<u8> {
        Slice { start: self.as_ptr(), len: self.len() }
    }
}

impl IntoRaw for Option<&str> {
    type Raw = Slice<u8>;

    #[inline]
    fn to_raw(&self, arena: &Bump) -> Slice<u8> {
        self.map_or(Slice { start: std::ptr::null(), len: 0 }, |text| text.to_raw(arena))
    }
}

macro_rules! texts {
    ($($text:ty),*) => {$(
        impl FromRaw for $text {
            type Raw = Slice<u8>;

            #[inline]
            unsafe fn from_raw(raw: &Slice<u8>) -> Option<Self> {
                // SAFETY: the caller's promise. Rules make nothing but UTF-8.
                let text = unsafe { str::from_utf8_unchecked(raw.items()) };
                Some(text.into())
            }
        }

        impl FromRaw for Option<$text> {
            type Raw = Slice<u8>;

            #[inline]
            unsafe fn from_raw(raw: &Slice<u8>) -> Option<Self> {
                // SAFETY: the caller's promise.
                if raw.start.is_null() { Some(None) } else { Some(unsafe { <$text>::from_raw(raw) }) }
            }
        }
    )*};
}

texts!(&'static str, String);

impl<T> Flagged for &[T] {}

impl<T: IntoRaw> IntoRaw for &[T] {
    type Raw = Slice<T::Raw>;

    fn to_raw(&self, arena: &Bump) -> Self::Raw {
        let items = arena.alloc_slice_fill_iter(self.iter().map(|item| item.to_raw(arena)));
        Slice { start: items.as_ptr(), len: items.len() }
    }
}

impl<T> Flagged for Vec<T> {}

impl<T: FromRaw> FromRaw for Vec<T> {
    type Raw = Slice<T::Raw>;

    unsafe fn from_raw(raw: &Self::Raw) -> Option<Self> {
        // SAFETY: the caller's promise, which covers the elements.
        unsafe { raw.items().iter().map(|item| T::from_raw(item)).collect() }
    }
}

impl<T> Slice<T> {
    /// # Safety
    ///
    /// The items are valid for `'a`.
    unsafe fn items<'a>(&self) -> &'a [T] {
        if self.len == 0 {
            return &[];
        }
        // SAFETY: the caller's promise.
        unsafe { std::slice::from_raw_parts(self.start, self.len) }
    }
}
