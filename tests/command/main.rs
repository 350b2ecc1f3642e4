//! The `rowmatch` command, run as users run it.

mod rules;
mod import;
mod review;
mod run;
mod support;
