//! A rule table once it is checked: its rules, their actions, and how results are chosen.
//!
//! The enabled rules are the rows of a [`Ruleset`], sorted into the order of their results.

mod period;
mod policy;

use std::sync::Arc;

use crate::{Column, Expr, Field, Ruleset, Table, Value};

pub use period::Period;
pub use policy::{Aggregate, Policy, Ties};

/// Rules with a test in each condition cell and a value in each action cell.
#[derive(Clone, Debug)]
pub struct RuleTable {
    /// The conditions as one formula. Its program holds every expression of the table.
    pub ruleset: Arc<Ruleset>,
    /// The enabled rules, in the order of their results: one for each row of the ruleset.
    pub rules: Vec<Rule>,
    /// The condition columns, in the order in which they are tested.
    pub conditions: Vec<Condition>,
    /// If the rules are the cells of a matrix, the position of the condition in its header.
    pub across: Option<usize>,
    /// The action columns.
    pub actions: Vec<Action>,
    /// The fields of a result, and their constants: a row per rule, and then one of defaults.
    pub results: Table,
    /// The fields of a result that are worked out for each event, in place of those constants.
    pub computed: Vec<usize>,
    /// Whether default actions apply when no rule fires.
    pub has_default: bool,
    /// Which of the rules that fire give results.
    pub policy: Policy,
    /// The order of rules that have one priority.
    pub ties: Ties,
    /// When the table applies.
    pub period: Period,
}

/// What is known of an enabled rule besides its cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rule {
    /// Its `id`, or else its number among the rules of the file.
    pub id: i64,
    /// Its number among the rules of the file, from 1, disabled ones included.
    pub number: u32,
    /// From 1, which comes first, to 10.
    pub priority: u8,
    /// Its row as a spreadsheet numbers it.
    pub sheet_row: u32,
    /// Under [`Policy::Longest`], how many of the table's lengths are greater than its own. A rule
    /// whose cell lists several lengths has a row for each.
    pub tier: u32,
}

/// A column of conditions.
#[derive(Clone, Debug)]
pub struct Condition {
    /// The column's name.
    pub name: String,
    /// The columns of the sheet that make it, each with its heading and a cell for each rule.
    /// A band has two, and the header of a matrix none.
    pub sources: Vec<(String, Column)>,
    /// What explanations call the subject.
    pub subject_name: String,
    /// How its cells are compared with the subject.
    pub manner: Manner,
    /// What its cells test, unless each is a whole predicate.
    pub subject: Option<Expr>,
    /// Whether a rule's cell passes: a bool over the event and the rule's row of the ruleset.
    pub test: Expr,
    /// Each rule's cell as it is written, or null if it is empty. That of a band is a range.
    pub cells: Column,
}

/// How the cells of a column are compared with text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Manner {
    /// Whether a value passes if it starts with the cell.
    pub is_prefix: bool,
    /// Whether capitals count as small letters.
    pub ignores_case: bool,
}

/// A column of actions.
#[derive(Clone, Debug)]
pub struct Action {
    /// The column's name.
    pub name: String,
    /// Each rule's cell as it is written, and then the default.
    pub cells: Column,
    /// The expression of each entry in the dictionary of `cells`, unless they are constants.
    pub expressions: Option<Vec<Expr>>,
    /// Whether its values order the rules.
    pub is_ranked: bool,
}

impl Action {
    /// The expression in a row, counted from 0, unless the cells are constants.
    pub fn expression(&self, row: usize) -> Option<Expr> {
        Some(self.expressions.as_ref()?[self.cells.entries[row] as usize])
    }
}

impl RuleTable {
    /// The conditions as one formula, with a row for each of [`rules`](Self::rules). Its program
    /// holds every expression of the table.
    pub fn ruleset(&self) -> &Arc<Ruleset> {
        &self.ruleset
    }

    /// The enabled rules, in the order of their results.
    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }

    /// The condition columns, in the order in which they are tested.
    pub fn conditions(&self) -> &[Condition] {
        &self.conditions
    }

    /// The action columns.
    pub fn actions(&self) -> &[Action] {
        &self.actions
    }

    /// The fields of a result.
    pub fn output(&self) -> &[Field] {
        &self.results.fields
    }

    /// Whether default actions apply when no rule fires.
    pub fn has_default(&self) -> bool {
        self.has_default
    }

    /// Which of the rules that fire give results.
    pub fn policy(&self) -> Policy {
        self.policy
    }

    /// When the table applies.
    pub fn period(&self) -> Period {
        self.period
    }

    /// Every expression that its columns refer to in the program of the ruleset.
    pub(crate) fn expressions_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        let tests =
            self.conditions.iter_mut().flat_map(|it| it.subject.iter_mut().chain([&mut it.test]));
        tests.chain(self.actions.iter_mut().flat_map(|it| it.expressions.iter_mut().flatten()))
    }

    /// Whether an event fails for firing the rules in both these rows, counted from 0, unless a
    /// longer one fires too.
    pub fn is_tie(&self, a: usize, b: usize) -> bool {
        self.policy == Policy::Longest && self.rules[a].tier == self.rules[b].tier
    }

    /// The heading above the rule in a row, counted from 0, if it is a cell of a matrix.
    pub fn heading(&self, row: usize) -> Option<&str> {
        Some(cell_text(self.conditions[self.across?].cells.get(row)))
    }

    /// The number of the row of defaults.
    pub fn default_row(&self) -> u32 {
        self.rules.len() as u32 + 1
    }

    /// The id of the rule in the row of this number, unless that is the row of defaults.
    pub fn id(&self, number: u32) -> Option<i64> {
        self.rules.get(number as usize - 1).map(|rule| rule.id)
    }
}

/// The text of a raw cell.
pub fn cell_text(cell: Value<'_>) -> &str {
    if let Value::String(text) = cell { text.trim() } else { "" }
}
