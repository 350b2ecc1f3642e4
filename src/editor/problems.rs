//! The engine's problems, placed as the page places things.

use std::ops::Range;

use serde::Serialize;

use super::settings::{Key, Settings};
use super::table::Edited;
use crate::diagnostic::{Problem, Report, Severity};

/// Spans count UTF-16 units, as the page does.
#[derive(Clone, Default, Serialize)]
pub struct Placed<'r> {
    severity: &'static str,
    message: String,
    help: Option<&'r str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<Vec<Key>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    span: Option<[usize; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    inner: Option<[usize; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    table: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    row: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    column: Option<usize>,
}

pub fn utf16_offset(text: &str, byte: usize) -> usize {
    text[..text.floor_char_boundary(byte)].encode_utf16().count()
}

fn utf16_span(text: &str, span: &Range<usize>) -> [usize; 2] {
    [span.start, span.end].map(|byte| utf16_offset(text, byte))
}

/// Each problem of `report`. One that is about several rows is there for each.
pub fn place<'r>(
    report: &'r Report,
    text: &str,
    settings: Option<&Settings<'_>>,
    tables: &[Edited<'_>],
) -> Vec<Placed<'r>> {
    let mut placed = Vec::new();
    for Problem { severity, place, diagnostic, in_string, .. } in report.problems() {
        let mut problem = Placed {
            severity: if *severity == Severity::Error { "error" } else { "warning" },
            message: diagnostic.message.clone(),
            help: diagnostic.help.as_deref(),
            table: tables.iter().position(|table| table.is_origin(&place.origin)),
            ..Placed::default()
        };
        if let Some(table) = problem.table {
            problem.column = place.columns.first().and_then(|name| tables[table].key_of(name));
            let rows = place.rows.iter().take(report.most_listed());
            placed.extend(rows.map(|&row| Placed { row: Some(row), ..problem.clone() }));
            placed.extend(place.rows.is_empty().then_some(problem));
            continue;
        }
        let span = Some(&diagnostic.span).filter(|span| span.end > 0);
        if span.is_none() && !place.rows.is_empty() {
            problem.message = format!("{place}: {}", problem.message);
        }
        let setting =
            settings.zip(span).and_then(|(settings, span)| settings.root().at(span.start));
        let string = setting.as_ref().and_then(|setting| setting.as_text());
        problem.inner =
            string.zip(in_string.as_ref()).map(|(string, span)| utf16_span(string, span));
        problem.span = span.map(|span| utf16_span(text, span));
        problem.path = Some(setting.map(|setting| setting.path).unwrap_or_default());
        placed.push(problem);
    }
    placed
}
