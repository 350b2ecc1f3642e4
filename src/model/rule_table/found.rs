//! The cells of a condition, from the sheet to one test over the event and the row.

use hashbrown::HashMap;
use rowmatch_ir::rules::{Condition, cell_text};
use rowmatch_ir::{Column, Program, Table, Tabulation};

use super::conditions::{Declared, Place};
use super::{Cells, band, explain};
use crate::check::Scope;
use crate::check::cell::{self, ColumnChecker};
use crate::diagnostic::{Diagnostic, Report, Severity};
use crate::formats::text::quoted;
use crate::table::Sheet;

/// A condition that has been found in the sheet.
pub struct Found<'s> {
    pub declared: Declared<'s>,
    /// Its column, or the two of a band.
    sources: Vec<Cells<'s>>,
    /// The test in each row of the sheet.
    pub cells: Column,
}

impl<'s> Found<'s> {
    /// Takes as many of the `positions` in `sheet` as the condition has columns.
    pub fn find(
        declared: Declared<'s>,
        sheet: &'s Sheet,
        positions: &mut impl Iterator<Item = usize>,
        report: &mut Report,
    ) -> Found<'s> {
        let place = declared.written.place;
        let positions = positions.take(place.headings().len().max(1));
        let sources = Vec::from_iter(positions.map(|position| Cells { sheet, position }));
        let cells = match place {
            Place::Band { includes, .. } => band::join([sources[0], sources[1]], includes, report),
            _ => sources[0].raw().clone(),
        };
        Found { declared, sources, cells }
    }

    /// Checks the cells, and adds the columns that stand for them to `table`, in this `order`.
    /// If their lengths have decided that order, `arranged` has the test of each rule.
    pub fn load(
        self,
        (order, arranged): (&[u32], Option<Column>),
        scope: &Scope<'_>,
        program: &mut Program,
        table: &mut Table,
        report: &mut Report,
    ) -> Condition {
        let Declared { ref written, subject, measured } = self.declared;
        let (sheet, measured) = (self.sources[0].sheet, measured.filter(|_| arranged.is_some()));
        let cells = arranged.unwrap_or_else(|| in_order(&self.cells, order));
        let mut tabulation = Tabulation::new(table);
        let mut checker = ColumnChecker::new(
            subject,
            written.manner,
            scope,
            &sheet.notation,
            program,
            &mut tabulation,
        );
        let (mut errors, mut warnings) = (HashMap::new(), HashMap::new());
        for (entry, text) in (0..).zip(cells.dictionary.values().iter().map(|&it| cell_text(it))) {
            // A cell in error passes any value, which lets analysis go on with the rest.
            let pushed = checker.push(text).inspect_err(|_| _ = checker.push(""));
            let length = measured.map(|measured| cell::by_length(text, measured)).transpose();
            match pushed.and_then(|warning| length.map(|_| warning)) {
                Ok(warning) => {
                    warnings.extend(warning.map(|it| (entry, format!("{} {it}", quoted(text)))))
                }
                Err(problem) => _ = errors.insert(entry, problem),
            }
        }
        if !errors.is_empty() {
            self.report_errors(&errors, report);
        }
        if !warnings.is_empty() {
            let warning = |row: usize| warnings.get(&self.cells.entries[row]).cloned();
            sheet.report_rows(Severity::Warning, self.sources[0].position, warning, report);
        }

        let expression = written.subject.as_ref().map_or("", |text| text.value);
        let (name, headings) = match written.place {
            Place::Column(heading) => (heading, vec![heading]),
            Place::Band { ends, .. } => (expression, ends.into()),
            Place::Down => (expression, vec![&*sheet.header[self.sources[0].position]]),
            Place::Across => (expression, Vec::new()),
        };
        // A heading such as `Prefix` or `Code` says what the cells are, and not what they test.
        let is_list = subject.is_some_and(|it| cell::element_of(program.ty(it)).is_some());
        let subject_name = if written.manner.is_prefix || is_list { expression } else { name };
        let sources = headings.into_iter().zip(&self.sources);
        Condition {
            name: name.to_owned(),
            sources: sources
                .map(|(it, cells)| (it.to_owned(), in_order(cells.raw(), order)))
                .collect(),
            subject_name: subject_name.to_owned(),
            manner: written.manner,
            subject,
            test: tabulation.finish(program, table, name, &cells.entries),
            cells,
        }
    }

    /// Reports the problem of each entry in the cells of the sheet that it comes from.
    fn report_errors(&self, errors: &HashMap<u32, Diagnostic>, report: &mut Report) {
        for (at, source) in self.sources.iter().enumerate() {
            let problem = |row: usize| {
                let problem = errors.get(&self.cells.entries[row])?;
                let blamed = match self.sources[..] {
                    [from, to] => band::blamed([from, to], row, problem),
                    _ => 0,
                };
                (blamed == at).then(|| explain(cell_text(source.raw().get(row)), problem.clone()))
            };
            source.sheet.report_rows(Severity::Error, source.position, problem, report);
        }
    }
}

fn in_order(column: &Column, order: &[u32]) -> Column {
    let entries = order.iter().map(|&row| column.entries[row as usize]).collect();
    Column { dictionary: column.dictionary.clone(), entries }
}
