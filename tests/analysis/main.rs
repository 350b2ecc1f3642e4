//! `analyze`, `diff`, coverage and allowed values, through the library.

mod allowed;
mod arrivals;
mod between;
mod cells;
mod changes;
mod decisions;
mod findings;
mod flows;
mod generate;
mod growth;
mod properties;
mod replays;
mod scale;
mod support;
