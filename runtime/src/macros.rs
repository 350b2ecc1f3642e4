//! What a generated module is made of. The macros hold all its `unsafe` code, which is sound for
//! the types and symbols that the generator gives them.

/// Includes the module that `rowmatch::aot::Build` has generated under this name.
///
/// ```ignore
/// mod offers {
///     rowmatch_runtime::include_model!("offers");
/// }
/// ```
#[macro_export]
macro_rules! include_model {
    ($name:literal) => {
        include!(concat!(env!("OUT_DIR"), "/", $name, ".rs"));
    };
}

/// Declares a struct that is an event, or part of one.
#[doc(hidden)]
#[macro_export]
macro_rules! input {
    (#[$doc:meta] $name:ident $(<$a:lifetime>)? { $(#[$about:meta] $field:ident: $ty:ty,)* }) => {
        #[$doc]
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[allow(dead_code, non_camel_case_types, non_snake_case)]
        pub struct $name $(<$a>)? { $(#[$about] pub $field: $ty,)* }

        const _: () = {
            use $crate::raw::{Bump, Flagged, IntoRaw};

            #[repr(C)]
            #[allow(non_snake_case)]
            pub struct Raw $(<$a>)? {
                $($field: <$ty as IntoRaw>::Raw,)*
                __filler: [u8; $crate::raw::filler(&[$(stringify!($field)),*])],
            }

            impl $(<$a>)? Flagged for $name $(<$a>)? {}

            impl $(<$a>)? IntoRaw for $name $(<$a>)? {
                type Raw = Raw $(<$a>)?;

                #[inline]
                fn to_raw(&self, _arena: &Bump) -> Self::Raw {
                    Raw { $($field: self.$field.to_raw(_arena),)* __filler: [0; _] }
                }
            }
        };
    };
}

/// Declares a struct that is a row or a result, or part of one.
#[doc(hidden)]
#[macro_export]
macro_rules! output {
    (#[$doc:meta] $name:ident { $(#[$about:meta] $field:ident: $ty:ty,)* }) => {
        #[$doc]
        #[derive(Clone, Debug, PartialEq)]
        #[allow(dead_code, non_camel_case_types, non_snake_case)]
        pub struct $name { $(#[$about] pub $field: $ty,)* }

        const _: () = {
            use $crate::raw::{Flagged, FromRaw};

            #[repr(C)]
            #[allow(non_snake_case)]
            pub struct Raw {
                $($field: <$ty as FromRaw>::Raw,)*
                __filler: [u8; $crate::raw::filler(&[$(stringify!($field)),*])],
            }

            impl Flagged for $name {}

            impl FromRaw for $name {
                type Raw = Raw;

                #[inline]
                unsafe fn from_raw(_raw: &Raw) -> Option<Self> {
                    // SAFETY: the caller's promise covers the members.
                    Some($name { $($field: unsafe { FromRaw::from_raw(&_raw.$field) }?,)* })
                }
            }
        };
    };
}

/// A closure that calls a function of the object that searches, perhaps at a time.
#[doc(hidden)]
#[macro_export]
macro_rules! search {
    ($symbol:literal $(, $now:ident)?) => {{
        use ::core::ffi::c_void;

        unsafe extern "C" {
            #[link_name = $symbol]
            fn search(
                input: *const c_void,
                out: *mut c_void,
                capacity: usize,
                $($now: &$crate::Moment)?
            ) -> i64;
        }
        // SAFETY: the `call` module passes an event and an array of this capacity.
        |input, out, capacity| unsafe {
            search(input, out, capacity, $(&$now.into())?)
        }
    }};
}

/// Declares the functions of a module.
#[doc(hidden)]
#[macro_export]
macro_rules! function {
    (find $name:ident($input:ty $(, $now:ident)?) = $symbol:literal) => {
        /// The numbers of the rows that `event` matches, counted from 1. They are put in `rows`,
        /// so that reusing it saves allocation.
        #[allow(dead_code)]
        #[inline]
        pub fn $name<'r>(
            event: &$input,
            rows: &'r mut Vec<u32>,
            $($now: $crate::chrono::DateTime<$crate::chrono::Utc>)?
        ) -> Result<&'r [u32], $crate::Error> {
            let search = $crate::search!($symbol $(, $now)?);
            // SAFETY: the symbol is the function for this input.
            unsafe { $crate::call::find(event, rows, search) }
        }
    };
    (decide $name:ident($input:ty $(, $now:ident)?) = $symbol:literal) => {
        /// The results of `event`. They are put in `results`, so that reusing it saves allocation.
        #[allow(dead_code)]
        #[inline]
        pub fn $name<'r>(
            event: &$input,
            results: &'r mut Vec<Decision>,
            $($now: $crate::chrono::DateTime<$crate::chrono::Utc>)?
        ) -> Result<&'r [Decision], $crate::Error> {
            let search = $crate::search!($symbol $(, $now)?);
            // SAFETY: the symbol is the function for this input and result.
            unsafe { $crate::call::decide(event, results, search) }
        }
    };
    (route $name:ident($input:ty $(, $now:ident)?) = $symbol:literal) => {
        /// The port by which `event` leaves, unless it is dropped.
        #[allow(dead_code)]
        #[inline]
        pub fn $name(
            event: &$input,
            $($now: $crate::chrono::DateTime<$crate::chrono::Utc>)?
        ) -> Result<Option<Port>, $crate::Error> {
            let number = $crate::call::first(event, $crate::search!($symbol $(, $now)?))?;
            Ok(Port::ALL.get((number as usize).wrapping_sub(1)).copied())
        }
    };
    (hash $symbol:literal) => {
        /// The SHA-256 of the model and its tables, in hexadecimal digits.
        #[allow(dead_code)]
        pub fn hash() -> &'static str {
            unsafe extern "C" {
                #[link_name = $symbol]
                safe fn digits() -> &'static [u8; 64];
            }
            ::core::str::from_utf8(digits()).unwrap_or_default()
        }
    };
    (trail $symbol:literal, $tables:expr) => {
        /// The trail of this thread's last answer, which must be one of this module's: the name of
        /// each table that was looked up, with each row that counted, or with 0 if none did.
        #[allow(dead_code)]
        pub fn trail() -> Vec<(&'static str, u32)> {
            unsafe extern "C" {
                #[link_name = $symbol]
                fn entries(out: *mut [u32; 2], capacity: usize) -> usize;
            }
            // SAFETY: the array has this capacity.
            $crate::call::trail(&$tables, |out| unsafe { entries(out.as_mut_ptr(), out.len()) })
        }
    };
    (rows $get:literal, $count:literal) => {
        /// The row of this number, counted from 1, if there is one.
        #[allow(dead_code)]
        #[inline]
        pub fn row(number: u32) -> Option<Row> {
            unsafe extern "C" {
                #[link_name = $get]
                fn get(number: u32, out: *mut ::core::ffi::c_void) -> bool;
            }
            // SAFETY: the symbol is the function for this row.
            unsafe { $crate::call::row(|out| get(number, out)) }
        }

        /// The greatest number that a row has.
        #[allow(dead_code)]
        pub fn row_count() -> u32 {
            unsafe extern "C" {
                #[link_name = $count]
                safe fn count() -> u32;
            }
            count()
        }
    };
}
