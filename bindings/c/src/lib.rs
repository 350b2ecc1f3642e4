//! The C library: compiles models at run time.
//!
//! cbindgen makes `include/rowmatch.h` of these items and their comments, so they have C's names.
//! Every function that takes a pointer has one condition for safety, which the header states once:
//! a pointer is null, or points to what its type says for as long as the call lasts.
#![allow(non_camel_case_types, clippy::missing_safety_doc)]

mod batch;
mod call;
mod matcher;
mod model;
mod outcomes;
mod schema;
mod session;
mod value;
