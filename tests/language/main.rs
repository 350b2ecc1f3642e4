//! SpEL: its meaning, its messages and its manual.

mod case;
mod engines;
mod generate;
mod infer;
mod limits;
mod manual;
mod messages;
mod scope;
