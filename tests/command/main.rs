//! The `rowmatch` command, run as users run it.

mod rules;
mod run;
mod support;
