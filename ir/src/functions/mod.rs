//! The functions and methods that rules can call.
//!
//! Each is one [`Definition`]: a name, a signature and an operation. A checker picks a definition
//! by the types of its arguments and puts the operation in the IR, from where every engine runs it.

/// Makes [`Definition`]s of entries like `"length"(text: &str) -> i32 = text.len() as i32;`.
///
/// The Rust types give the signature. `fails` marks an entry that some arguments make fail, and
/// `clock` one that reads the time. The name before the entries is bound to the [`Context`].
macro_rules! define {
    ($context:ident; $(
        $($mark:ident)? $name:literal ($($argument:ident: $ty:ty),*) -> $result:ty = $body:expr;
    )*) => {
        vec![$($crate::functions::Definition::new(
            $name,
            vec![$(<$ty as $crate::functions::Native>::shape()),*],
            <$result as $crate::functions::Native>::shape(),
            define!(@marked $($mark)?, $crate::Function::new($name, |$context, arguments| {
                let &[$($argument),*] = arguments else { unreachable!("ill-typed IR: {}", $name) };
                $(let $argument: $ty = $crate::functions::Native::from_value($argument);)*
                let result: $result = $body;
                $crate::functions::Native::into_value(result, $context)
            })).into(),
        )),*]
    };
    (@marked, $function:expr) => { $function.infallible() };
    (@marked fails, $function:expr) => { $function };
    (@marked clock, $function:expr) => { $function.infallible().reading_clock() };
}

mod base64;
mod cast;
mod convert;
mod display;
mod feel;
mod format;
mod geo;
mod host;
mod internal;
mod list;
mod map;
mod native;
mod network;
mod number;
mod pattern;
pub(crate) mod recipe;
mod special;
mod streambase;
mod text;
mod time;

use std::sync::Arc;

pub use cast::{CAST_TARGETS, to_number};
pub use convert::conversion;
pub use display::concatenation;
pub use geo::{KM_PER_DEGREE, surroundings};
pub use host::{Host, HostFunction};
pub use internal::{digit_count, digits, throw};
pub use list::grouping;
pub use map::{entry, entry_fields, selected_entries, selection};
use native::Native;
pub use native::Shape;
pub use network::read_address;
pub use number::rounding_mode;
pub(crate) use recipe::Recipe;
pub use special::Special;
pub use streambase::{streambase_names, streambase_overloads};
pub use text::fold_all;
pub use time::{in_listed_year, read_time};

use crate::lazy::Lazy;
use crate::{Function, Op, Value};

/// One overload of a function.
pub struct Definition {
    /// The name in SpEL: a method of the first parameter, `#HELPER.name` or `java.Class.name`.
    /// A name with a space is for checkers to build operators from, since no rule can spell it.
    pub spel: String,
    /// What it takes.
    pub parameters: Vec<Shape>,
    /// What it gives.
    pub result: Shape,
    op: Op,
}

impl Definition {
    fn new(spel: &str, parameters: Vec<Shape>, result: Shape, op: Op) -> Definition {
        Definition { spel: spel.into(), parameters, result, op }
    }

    /// A binary operation of the IR, which the planner can index and generated code can inline.
    fn operator<'a, A: Native<'a>, B: Native<'a>, R: Native<'a>>(spel: &str, op: Op) -> Definition {
        Definition::new(spel, vec![A::shape(), B::shape()], R::shape(), op)
    }

    /// A constant of a Java enum.
    fn constant(spel: &str, special: Special, value: i32) -> Definition {
        let function = Function::new(spel, move |_, _| Ok(Value::Int(value)));
        Definition::new(spel, Vec::new(), special.into(), function.infallible().into())
    }

    /// Whether it is a function of the [`Host`].
    pub fn is_host(&self) -> bool {
        self.spel.starts_with(Host::PREFIX)
    }

    /// The operation that a call is.
    pub fn op(&self) -> Op {
        self.op.clone()
    }
}

impl From<Function> for Op {
    fn from(function: Function) -> Op {
        Op::Call(Arc::new(function))
    }
}

/// Every definition.
pub fn definitions() -> &'static [Definition] {
    static ALL: Lazy<Vec<Definition>> = Lazy::new(|| {
        let families = [
            text::definitions,
            pattern::definitions,
            number::definitions,
            geo::definitions,
            network::definitions,
            list::definitions,
            time::definitions,
            format::definitions,
            base64::definitions,
            cast::definitions,
            feel::definitions,
        ];
        families.iter().flat_map(|family| family()).collect()
    });
    &ALL
}
