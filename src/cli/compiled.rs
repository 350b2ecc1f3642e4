//! A model compiled for one engine, whichever kind of table it has.

use crate::{CompileError, Decider, Engine, Matcher, Model};

pub enum Compiled {
    Rows(Matcher),
    Rules(Decider),
}

impl Compiled {
    pub fn new(model: &Model, engine: Engine) -> Result<Compiled, CompileError> {
        Ok(match model.rule_table() {
            Some(rules) => Compiled::Rules(Decider::new(rules.clone(), engine)?),
            None => Compiled::Rows(Matcher::new(model.ruleset().clone(), engine)?),
        })
    }

    /// What finds the rows.
    pub fn matcher(&self) -> &Matcher {
        match self {
            Compiled::Rows(matcher) => matcher,
            Compiled::Rules(decider) => &decider.matcher,
        }
    }
}
