//! The engine's problems, placed as the page places things.

use std::borrow::Cow;
use std::ops::Range;

use serde::Serialize;

use super::draft::Draft;
use super::settings::{Key, Settings};
use crate::diagnostic::{Problem, Report, Severity};

/// The most problems that the page is sent.
const MOST_SENT: usize = 1000;

#[derive(Serialize)]
pub struct Problems<'r> {
    /// The first of them: errors before warnings, and those of a table row by row.
    problems: Vec<Placed<'r>>,
    errors: usize,
    warnings: usize,
}

/// Spans count UTF-16 units, as the page does.
#[derive(Clone, Default, Serialize)]
struct Placed<'r> {
    severity: &'static str,
    message: Cow<'r, str>,
    help: Option<&'r str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<Vec<Key>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    span: Option<[usize; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    inner: Option<[usize; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    table: Option<&'r str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    row: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    column: Option<usize>,
}

fn utf16_offset(text: &str, byte: usize) -> usize {
    text[..text.floor_char_boundary(byte)].encode_utf16().count()
}

fn utf16_span(text: &str, span: &Range<usize>) -> [usize; 2] {
    [span.start, span.end].map(|byte| utf16_offset(text, byte))
}

impl<'r> Problems<'r> {
    /// A problem that is about several rows is there for each.
    pub fn place(
        report: &'r Report,
        draft: &'r Draft<'_>,
        settings: Option<&Settings<'_>>,
    ) -> Self {
        let mut problems = Vec::new();
        for Problem { severity, place, diagnostic, in_string, .. } in report.problems() {
            let mut problem = Placed {
                severity: if *severity == Severity::Error { "error" } else { "warning" },
                message: Cow::from(&diagnostic.message),
                help: diagnostic.help.as_deref(),
                ..Placed::default()
            };
            if let Some(table) = draft.tables.iter().find(|table| table.is_origin(&place.origin)) {
                problem.table = Some(&table.source.id);
                problem.column = place.columns.first().and_then(|name| table.key_of(name));
                let rows = place.rows.iter();
                problems.extend(rows.map(|&row| Placed { row: Some(row), ..problem.clone() }));
                problems.extend(place.rows.is_empty().then_some(problem));
                continue;
            }
            let is_in_model = place.origin == draft.workspace.name;
            if !is_in_model {
                problem.message = format!("{place}: {}", problem.message).into();
            }
            let span = Some(&diagnostic.span).filter(|span| is_in_model && span.end > 0);
            let setting = settings.zip(span).and_then(|(all, span)| all.root().at(span.start));
            let string = setting.as_ref().and_then(|setting| setting.as_text());
            problem.inner = string.zip(in_string.as_ref()).map(|(it, span)| utf16_span(it, span));
            problem.span = span.map(|span| utf16_span(&draft.text, span));
            problem.path = Some(setting.map(|setting| setting.path).unwrap_or_default());
            problems.push(problem);
        }
        let is_error = |problem: &Placed<'_>| problem.severity == "error";
        let table = |id| draft.tables.iter().position(|table| table.source.id == id);
        problems.sort_by_key(|it| {
            (!is_error(it), it.table.and_then(table), it.row, it.column, it.span)
        });
        let errors = problems.partition_point(is_error);
        let warnings = problems.len() - errors;
        problems.truncate(MOST_SENT);
        Problems { problems, errors, warnings }
    }
}
