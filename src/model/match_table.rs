//! `[match]`: a typed table, and one SpEL condition over an event and a row.

use rowmatch_ir::{Field, Hit, Program, Ruleset, Table, Value};

use super::blank::{self, BlankRows};
use super::document::{Document, Section};
use super::empty_cells::{BestCase, best_case};
use super::table::SheetRows;
use super::{Declarations, allowed};
use crate::check;
use crate::diagnostic::{Diagnostic, Report, Severity};
use crate::formats::{Notation, text};
use crate::table::{Sheet, read_column};

const KEYS: [&str; 6] = ["table", "when", "hit", "columns", "blank_rows", "empty_string"];
pub const HITS: [(&str, Hit); 3] =
    [("all", Hit::All), ("first", Hit::First), ("unique", Hit::Unique)];

pub fn read(
    section: &Section<'_>,
    declared: Declarations,
    document: &mut Document<'_>,
) -> Option<(Ruleset, SheetRows)> {
    section.allow(&[&KEYS[..], &Notation::SETTINGS].concat(), document);
    section.require("table", "table = \"offers.csv\"", document);
    section.require("when", "when = \"#input.age > #ROW.MinAge\"", document);
    section.require("columns", "[match.columns]\nMinAge = \"int\"", document);
    let when = section.text("when", document);
    let hit = section.choice("hit", &HITS, document).unwrap_or_default();
    let columns = section.section("columns", document)?.fields(document);
    let notation = section.notation(declared.timezone, document);
    let loader = Loader {
        declared: &declared,
        columns: &columns,
        condition: when.as_ref().map_or("", |when| when.value),
        blank_rows: section.choice("blank_rows", &BlankRows::CHOICES, document),
        empty_string: section.text("empty_string", document).map(|marker| marker.value),
    };
    let name = section.text("table", document);
    let mut sheet = name.and_then(|name| document.sheet(name.value, &loader.names(), &notation));
    let table = sheet.as_mut().and_then(|sheet| loader.load(sheet, &mut document.report));
    // Without the table, the condition is still checked against the columns as declared.
    let known = table.as_ref().map_or(&columns, |table| &table.fields);
    let (when, mut program) = (when?, Program::default());
    let condition = check::condition(when.value, &declared.scope(Some(known)), &mut program);
    let condition = document.checked(&when, condition)?;
    let (table, sheet) = (table?, sheet?);
    let report = &mut document.report;
    allowed::check_cells((&program, condition), &declared.allowed, (&table, &sheet), report);
    let ruleset = Ruleset {
        input: declared.input,
        allowed: declared.allowed,
        table,
        program,
        condition,
        hit,
        predicates: Vec::new(),
    };
    let Sheet { origin, row_numbers, .. } = sheet;
    Some((ruleset, SheetRows { origin, row_numbers }))
}

/// Checks `condition` against a table that is already loaded.
pub fn assemble(
    declared: Declarations,
    table: Table,
    condition: &str,
    hit: Hit,
) -> Result<Ruleset, Vec<Diagnostic>> {
    let mut program = Program::default();
    let condition =
        check::condition(condition, &declared.scope(Some(&table.fields)), &mut program)?;
    let Declarations { input, allowed, .. } = declared;
    Ok(Ruleset { input, allowed, table, program, condition, hit, predicates: Vec::new() })
}

/// What it takes to turn a sheet into a match table.
pub struct Loader<'a> {
    pub declared: &'a Declarations,
    pub columns: &'a [Field],
    pub condition: &'a str,
    pub blank_rows: Option<BlankRows>,
    pub empty_string: Option<&'a str>,
}

impl Loader<'_> {
    fn names(&self) -> Vec<&str> {
        self.columns.iter().map(|column| column.name.as_str()).collect()
    }

    /// The declared columns of `sheet`. Cells that are reported as errors are null.
    pub fn load(&self, sheet: &mut Sheet, report: &mut Report) -> Option<Table> {
        let positions = sheet.find_columns(&self.names(), report)?;
        blank::settle(sheet, &positions, self.blank_rows, || self.blank_may_match(), report);
        let columns = self.columns.iter().zip(positions).map(|(field, position)| {
            let kind = &field.ty.kind;
            let column = read_column(sheet, position, kind, self.empty_string, report);
            let spaced = |entry: u32| match column.dictionary.values()[entry as usize] {
                Value::String(cell) if cell.starts_with(' ') || cell.ends_with(' ') => Some(
                    format!("{} has a space at its start or end, which counts", text::quoted(cell)),
                ),
                _ => None,
            };
            if (0..column.dictionary.values().len() as u32).any(|entry| spaced(entry).is_some()) {
                sheet.report_cells(Severity::Warning, position, spaced, report);
            }
            (field.name.clone(), kind.clone(), column)
        });
        Some(Table::new(sheet.rows(), columns))
    }

    fn blank_may_match(&self) -> bool {
        let nullable = |column: &Field| Field::new(&column.name, column.ty.with_nullable(true));
        let columns: Vec<Field> = self.columns.iter().map(nullable).collect();
        let mut program = Program::default();
        check::condition(self.condition, &self.declared.scope(Some(&columns)), &mut program)
            .is_ok_and(|condition| best_case(&program, condition, &|_| true) == BestCase::MayMatch)
    }
}
