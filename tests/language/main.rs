//! SpEL and FEEL: their meaning, their messages and their manuals.

mod case;
mod engines;
mod feel;
mod generate;
mod infer;
mod limits;
mod manual;
mod messages;
mod scope;
