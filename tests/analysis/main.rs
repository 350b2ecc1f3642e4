//! `analyze`, `diff`, coverage and allowed values, through the library.

mod allowed;
mod cells;
mod changes;
mod findings;
mod generate;
mod growth;
mod properties;
mod scale;
mod support;
