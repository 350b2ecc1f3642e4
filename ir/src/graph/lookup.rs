//! A table of any kind, as a graph looks events up in it.

use std::sync::Arc;

use super::Results;
use super::guard::Guard;
use crate::lazy::OnceBox;
use crate::rules::{Period, Policy, RuleTable};
use crate::{Column, Constant, Context, Fault, Hit, Kind, Ruleset, Table, Value};

/// A table or a filter: how its rows are found, and what they give.
#[derive(Debug)]
pub struct Lookup {
    /// The name of its step or, in a model of one table, of its file. It may be empty.
    pub name: String,
    /// The rows and their condition.
    pub ruleset: Arc<Ruleset>,
    /// What becomes of the rows that match.
    pub kind: TableKind,
    /// The fields of a result, and where their values come from.
    pub results: Results,
    /// See [`guarded`](Self::guarded).
    pub(super) guards: Vec<Guard>,
    pub(super) cells: OnceBox<Constant>,
}

/// What the rows of a table are.
#[derive(Clone, Debug)]
pub enum TableKind {
    /// Typed cells. Each row that matches is a result.
    Match,
    /// Rules, whose actions and hit policy make the results.
    Rules(Arc<RuleTable>),
    /// The ports of a filter, with these names. The result is the name of the first that matches.
    Filter(Vec<String>),
}

impl Lookup {
    /// A table of `kind`, whose rows are those of `ruleset`.
    pub fn new(name: impl Into<String>, ruleset: Arc<Ruleset>, kind: TableKind) -> Lookup {
        let results = match &kind {
            TableKind::Match => Results::of_constants(ruleset.table.clone()),
            TableKind::Filter(ports) => {
                let names = Column::of(ports.iter().map(|name| Value::String(name)));
                let column = ("port".to_owned(), Kind::String, names);
                Results::of_constants(Table::new(ports.len(), [column]))
            }
            TableKind::Rules(rules) => Results::of_rules(rules),
        };
        Lookup {
            name: name.into(),
            ruleset,
            kind,
            results,
            guards: Vec::new(),
            cells: OnceBox::new(),
        }
    }

    /// The constant cells of its results, row after row. A record that has no others lies there.
    #[inline]
    pub fn cells(&self) -> &Constant {
        self.cells.get_or_init(|| Box::new(Constant::of_cells(&self.results.table)))
    }

    /// The [cells](Self::cells) of the row of this number.
    #[inline]
    pub fn constants(&self, row: u32) -> &[Value<'_>] {
        let Value::List(cells) = self.cells().get() else { unreachable!("the cells are a list") };
        let fields = self.results.table.fields.len();
        &cells[(row as usize - 1) * fields..][..fields]
    }

    /// The result that has this row and these `computed` values, as a record.
    pub(super) fn record<'a>(
        &'a self,
        row: u32,
        computed: &[Value<'a>],
        context: &'a Context,
    ) -> Result<Value<'a>, Fault> {
        if computed.is_empty() {
            return Ok(Value::Record(self.constants(row)));
        }
        let record = context.values(self.results.table.fields.len())?;
        (0..).zip(&mut *record).for_each(|(at, it)| *it = self.results.value(row, computed, at));
        Ok(Value::Record(record))
    }

    /// The rules, if this is a rule table.
    #[inline]
    pub fn rules(&self) -> Option<&Arc<RuleTable>> {
        if let TableKind::Rules(rules) = &self.kind { Some(rules) } else { None }
    }

    /// The names of a filter's ports. A table has none.
    pub fn ports(&self) -> &[String] {
        if let TableKind::Filter(ports) = &self.kind { ports } else { &[] }
    }

    /// Which of the matching rows give results.
    pub fn policy(&self) -> Policy {
        self.rules().map(|rules| rules.policy).unwrap_or(match self.ruleset.hit {
            Hit::All => Policy::All,
            Hit::First => Policy::First,
            Hit::Unique => Policy::Unique,
        })
    }

    /// When the table applies.
    pub fn period(&self) -> Period {
        self.rules().map(|rules| rules.period).unwrap_or_default()
    }

    /// What the table has one of in each row: a row, a rule or a port.
    pub fn noun(&self) -> &'static str {
        match self.kind {
            TableKind::Match => "row",
            TableKind::Rules(_) => "rule",
            TableKind::Filter(_) => "port",
        }
    }

    /// Whether its results may depend on the time.
    pub fn reads_clock(&self) -> bool {
        self.period() != Period::default() || self.ruleset.program.reads_clock()
    }
}
