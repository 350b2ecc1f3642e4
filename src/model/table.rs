//! A table or filter of any kind, together with how the model wrote it.

use std::collections::BTreeSet;
use std::sync::Arc;

use chrono_tz::Tz;
use rowmatch_ir::graph::{Lookup, TableKind};
use rowmatch_ir::rules::{Policy, RuleTable};
use rowmatch_ir::{Node, Op, Ruleset};
use toml::de::DeValue;

use super::document::{Document, Section};
use super::{Declarations, Sources, filter, match_table, rule_table};
use crate::diagnostic::Diagnostic;

/// What each kind of table is called, as a section of a model and as the type of a step.
pub(super) const KINDS: [&str; 3] = ["match", "rules", "filter"];

/// One table of a model, with what explanations and findings need in order to point into it.
#[derive(Debug)]
pub(crate) struct ModelTable {
    pub lookup: Arc<Lookup>,
    pub sources: Sources,
    /// Where the rows of a match table are written.
    pub sheet: Option<SheetRows>,
    /// Only a model that is read for analysis can have any.
    pub invalid_cells: Vec<InvalidCell>,
}

/// A cell that cannot be read.
#[derive(Debug)]
pub(crate) struct InvalidCell {
    pub sheet_row: u32,
    pub column: String,
    pub problem: Diagnostic,
}

/// The place of some rows in their file.
#[derive(Debug)]
pub(crate) struct SheetRows {
    pub origin: String,
    /// For each row, its number as a spreadsheet shows it.
    pub row_numbers: Vec<u32>,
}

impl ModelTable {
    /// Reads a section of one of the [`KINDS`]. The table is named after its `step`, or else its file.
    pub(super) fn read(
        kind: &str,
        step: Option<&str>,
        section: &Section<'_>,
        declared: Declarations,
        document: &mut Document<'_>,
    ) -> Option<ModelTable> {
        let sources = Sources::read(kind, section, declared.clone());
        let earlier = document.report.invalid_cells().count();
        let (ruleset, kind, sheet) = match kind {
            "match" => {
                let (ruleset, sheet) = match_table::read(section, declared, document)?;
                (Arc::new(ruleset), TableKind::Match, Some(sheet))
            }
            "rules" => {
                let rules = Arc::new(rule_table::read(section, &declared, document)?);
                (rules.ruleset.clone(), TableKind::Rules(rules), None)
            }
            _ => {
                let (ruleset, ports) = filter::read(section, declared, document)?;
                (Arc::new(ruleset), TableKind::Filter(ports), None)
            }
        };
        let file = section.table.get("table").map(|it| it.get_ref()).and_then(DeValue::as_str);
        let lookup = Lookup::new(step.or(file).unwrap_or_default(), ruleset, kind);
        let own = document.report.invalid_cells().skip(earlier);
        let own = own.map(|(sheet_row, column, problem)| InvalidCell {
            sheet_row,
            column: column.to_owned(),
            problem: problem.clone(),
        });
        Some(ModelTable { lookup: Arc::new(lookup), sources, sheet, invalid_cells: own.collect() })
    }

    /// A table that comes from no model file, and so has no name.
    pub(super) fn new(ruleset: Ruleset, kind: TableKind, sources: Sources) -> ModelTable {
        let lookup = Lookup::new("", ruleset.into(), kind).into();
        ModelTable { lookup, sources, sheet: None, invalid_cells: Vec::new() }
    }

    pub fn ruleset(&self) -> &Arc<Ruleset> {
        &self.lookup.ruleset
    }

    /// The rules, if this is a rule table.
    pub fn rules(&self) -> Option<&Arc<RuleTable>> {
        self.lookup.rules()
    }

    /// The names of a filter's ports. A table has none.
    pub fn ports(&self) -> &[String] {
        self.lookup.ports()
    }

    /// What it has one of in each row: a row, a rule or a port.
    pub fn noun(&self) -> &'static str {
        self.lookup.noun()
    }

    /// The zone of times that have no offset.
    pub fn timezone(&self) -> Tz {
        self.sources.declared.timezone
    }

    /// The row number, rule id or port number of a row, counted from 0.
    pub fn row_id(&self, row: usize) -> i64 {
        self.lookup.results.id(row as u32 + 1).expect("a row has an id")
    }

    /// The number that a spreadsheet shows for a row, counted from 0. A port has none.
    pub fn sheet_row(&self, row: usize) -> Option<u32> {
        let of_rule = self.lookup.rules().map(|table| table.rules[row].sheet_row);
        of_rule.or_else(|| Some(self.sheet.as_ref()?.row_numbers[row]))
    }

    /// Those of the rows that a search has `found` that the hit policy takes, unless it fails.
    pub fn counted<'r>(&self, found: &'r [u32]) -> &'r [u32] {
        match self.lookup.policy() {
            Policy::All | Policy::Aggregate(_) => found,
            _ => &found[..found.len().min(1)],
        }
    }

    /// How many rows have a condition, which a filter's non-matching port has not.
    pub fn conditional_rows(&self) -> usize {
        match self.lookup.kind {
            TableKind::Filter(_) => self.sources.texts.len(),
            TableKind::Match | TableKind::Rules(_) => self.lookup.ruleset.table.rows,
        }
    }

    /// The columns of a match table that the event is tested against. One that the condition
    /// only looks at by itself, as in `#ROW.Price != null`, is not among them.
    pub fn tested_columns(&self) -> BTreeSet<usize> {
        let (ruleset, mut columns) = (&self.lookup.ruleset, BTreeSet::new());
        let program = &ruleset.program;
        program.walk([ruleset.condition], |expr| match program.node(expr) {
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
