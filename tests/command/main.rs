//! The `rowmatch` command, run as users run it.

mod import;
mod review;
mod rules;
mod run;
mod support;
