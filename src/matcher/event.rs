//! The types that a matcher takes as an event.

use rowmatch_ir::{EventError, Value};

use super::{Decision, Matcher, Scratch};

/// What [`Matcher::decide`] takes: a struct with `#[derive(Event)]`, or a [`Value`] per field in
/// the order of [`Matcher::input`].
///
/// A struct's fields bind by name, once for each matcher. A name may differ from the model's in
/// letter case, spaces, `_` and `-`. The struct needs every field of the input, and may have more.
///
/// ```
/// #[derive(rowmatch::Event)]
/// struct Customer<'a> {
///     age: u8,
///     #[rowmatch(rename = "gender")]
///     sex: &'a str,
///     is_big_spender: bool,
///     #[rowmatch(skip)]
///     address: std::net::SocketAddr,
/// }
///
/// let matcher = rowmatch::Model::load("examples/offers/model.toml")?.compile()?;
/// matcher.bind::<Customer>()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// A field that is not skipped must be [`ToValue`](crate::ToValue):
///
/// ```compile_fail,E0277
/// #[derive(rowmatch::Event)]
/// struct Customer {
///     address: std::net::SocketAddr,
/// }
/// ```
///
/// Nor may a struct contain itself, as no type of a model does:
///
/// ```compile_fail,E0391
/// #[derive(rowmatch::Event)]
/// struct Customer {
///     referred_by: Option<Box<Customer>>,
/// }
/// ```
#[diagnostic::on_unimplemented(
    note = "add `#[derive(rowmatch::Event)]`, or call `decide_serialized` or `decide_json`"
)]
pub trait Event {
    #[doc(hidden)]
    fn decided_by<'a>(
        &'a self,
        matcher: &'a Matcher,
        scratch: &'a mut Scratch,
    ) -> Result<Decision<'a>, EventError>;
}

macro_rules! events {
    ($([$($parameters:tt)*] $event:ty: |$this:ident, $matcher:ident, $scratch:ident| $body:expr;)*) => {$(
        impl<$($parameters)*> Event for $event {
            #[inline]
            fn decided_by<'a>(
                &'a self,
                $matcher: &'a Matcher,
                $scratch: &'a mut Scratch,
            ) -> Result<Decision<'a>, EventError> {
                let $this = self;
                $body
            }
        }
    )*};
}

events! {
    [] [Value<'_>]: |values, matcher, scratch| matcher.decide_values(values, &mut scratch.work);
    [const N: usize] [Value<'_>; N]: |values, matcher, scratch| matcher.decide(&values[..], scratch);
    [] Vec<Value<'_>>: |values, matcher, scratch| matcher.decide(&values[..], scratch);
    [E: Event + ?Sized] &E: |event, matcher, scratch| matcher.decide(*event, scratch);
}
