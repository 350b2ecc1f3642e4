//! The `rowmatch` command, run as users run it.

mod analysis;
mod cases;
mod columnar;
mod compile;
mod dmn;
mod drafts;
mod events;
mod examples;
mod filters;
mod flow_output;
mod flows;
mod frozen;
mod import;
mod inference;
#[cfg(unix)]
mod interruptions;
mod limits;
mod manual;
mod model;
mod outputs;
mod recording;
mod review;
mod rules;
mod run;
mod sbapp;
mod serve;
mod support;
mod systems;
mod tables;
mod values;
mod watch;
mod why;
mod workbooks;
mod zen;
