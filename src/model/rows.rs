//! What the rows of every kind of model have in common.

use std::collections::BTreeSet;

use rowmatch_ir::{Hit, Node, Op};

use super::Model;
use crate::rules::Policy;

impl Model {
    /// What the model has one of in each row: a row, a rule or a port.
    pub(crate) fn noun(&self) -> &'static str {
        match (self.rule_table(), self.ports()) {
            (Some(_), _) => "rule",
            (None, []) => "row",
            (None, _) => "port",
        }
    }

    /// Which of the matching rows give results.
    pub(crate) fn policy(&self) -> Policy {
        self.rule_table().map(|table| table.policy()).unwrap_or(match self.ruleset().hit {
            Hit::All => Policy::All,
            Hit::First => Policy::First,
            Hit::Unique => Policy::Unique,
        })
    }

    /// The row number, rule id or port number of a row, counted from 0.
    pub(crate) fn row_id(&self, row: usize) -> i64 {
        self.rule_table().map_or(row as i64 + 1, |table| table.rules()[row].id)
    }

    /// How many rows have a condition, which a filter's non-matching port has not.
    pub(crate) fn conditional_rows(&self) -> usize {
        if self.ports.is_empty() { self.ruleset.table.rows } else { self.sources.texts.len() }
    }

    /// The columns of a match table that the event is tested against. One that the condition
    /// only looks at by itself, as in `#ROW.Price != null`, is not among them.
    pub(crate) fn tested_columns(&self) -> BTreeSet<usize> {
        let (program, mut columns) = (&self.ruleset.program, BTreeSet::new());
        program.walk([self.ruleset.condition], |expr| match program.node(expr) {
            _ if !program.reads(expr).input => false,
            Node::All(_) | Node::Any(_) | Node::If(_) | Node::Let(_) => true,
            Node::Apply(Op::Not | Op::Require, _) => true,
            _ => {
                columns.extend(program.columns_read(expr));
                false
            }
        });
        columns
    }
}
