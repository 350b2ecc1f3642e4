//! Condition columns: what the model says of them, and their cells.

use std::sync::Arc;

use hashbrown::HashMap;
use rowmatch_ir::{Column, Expr, Program, Table, Tabulation};
use toml::de::DeValue;

use super::Cells;
use crate::check::Scope;
use crate::check::cell::{self, ColumnChecker};
use crate::diagnostic::{Diagnostic, Report, Severity};
use crate::formats::text::quoted;
use crate::model::document::{Document, Section, Text};
use rowmatch_ir::rules::Condition;

const WANTED: &str =
    "a list such as [\"age\", { column = \"ratio\", expression = \"debt / income\" }]";

pub struct Declared<'t> {
    pub header: &'t str,
    /// What the cells test, unless each is a whole predicate.
    subject: Option<Expr>,
}

/// The columns that `conditions` lists, without those that are in error.
pub fn declare<'t>(
    section: &Section<'t>,
    scope: &Scope<'_>,
    program: &mut Program,
    document: &mut Document<'_>,
) -> Vec<Declared<'t>> {
    let Some((items, _)) = section.get("conditions", WANTED, DeValue::as_array, document) else {
        return Vec::new();
    };
    let columns = items.iter().filter_map(|item| {
        let (header, subject) = match item.get_ref() {
            DeValue::String(name) => (name.as_ref(), Some(Text { value: name, span: item.span() })),
            DeValue::Table(table) => {
                spelt_out(&section.within("conditions", table, item.span()), document)?
            }
            _ => {
                document
                    .error(Diagnostic::new(item.span(), format!("`conditions` must be {WANTED}")));
                return None;
            }
        };
        let subject = match subject {
            Some(text) => Some(document.checked(&text, cell::subject(text.value, scope, program))?),
            None => None,
        };
        Some(Declared { header, subject })
    });
    columns.collect()
}

/// The header and subject of `{ column = ..., expression = ... }` or `{ column = ..., predicates = true }`.
fn spelt_out<'t>(
    item: &Section<'t>,
    document: &mut Document<'_>,
) -> Option<(&'t str, Option<Text<'t>>)> {
    item.allow(&["column", "expression", "predicates"], document);
    item.require("column", "{ column = \"ratio\", expression = \"debt / income\" }", document);
    let header = item.text("column", document)?;
    match (item.flag("predicates", document).unwrap_or(false), item.text("expression", document)) {
        (true, Some(expression)) => {
            document.error(Diagnostic::new(
                expression.span,
                "a column of predicates has no `expression`",
            ));
            None
        }
        (true, None) => Some((header.value, None)),
        (false, expression) => Some((header.value, expression.or(Some(header)))),
    }
}

impl Declared<'_> {
    /// Checks the cells, and adds the columns that stand for them to `table`, in this `order`.
    pub fn load(
        self,
        cells: Cells<'_>,
        order: &[u32],
        scope: &Scope<'_>,
        program: &mut Program,
        table: &mut Table,
        report: &mut Report,
    ) -> Condition {
        let (Declared { header, subject }, sheet) = (self, cells.sheet);
        let mut tabulation = Tabulation::new(table);
        let mut checker =
            ColumnChecker::new(subject, scope, &sheet.notation, program, &mut tabulation);
        let (mut warnings, mut entry) = (HashMap::new(), 0);
        cells.read(report, |text| {
            entry += 1;
            // A cell in error passes any value, which lets analysis go on with the rest.
            let warning = checker.push(text).inspect_err(|_| _ = checker.push(""))?;
            warnings
                .extend(warning.map(|warning| (entry - 1, format!("{} {warning}", quoted(text)))));
            Ok(())
        });
        if !warnings.is_empty() {
            let warning = |entry| warnings.get(&entry).cloned();
            sheet.report_cells(Severity::Warning, cells.position, warning, report);
        }
        let raw = cells.raw();
        let entries: Arc<[u32]> = order.iter().map(|&row| raw.entries[row as usize]).collect();
        let test = tabulation.finish(program, table, header, &entries);
        let cells = Column { dictionary: raw.dictionary.clone(), entries };
        Condition { name: header.to_owned(), subject, test, cells }
    }
}
