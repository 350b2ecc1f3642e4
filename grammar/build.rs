//! Generates the parsers.

fn main() {}
