//! The names that a table refers to, in its keys and in its cells, found before any has a type.

use rowmatch_ir::rules::cell_text;
use toml::Spanned;
use toml::de::DeValue;

use super::names::IsKnown;
use crate::check::{Dialect, mentions, mentions_in_test, mentions_in_value};
use crate::diagnostic::Report;
use crate::formats::names::same_name;
use crate::model::Declarations;
use crate::model::document::{Document, Section};

/// What the cells of a column hold.
#[derive(Clone, Copy, PartialEq)]
enum Content {
    Tests,
    Expressions,
    Constants,
}

type Key<'t> = Option<&'t Spanned<DeValue<'t>>>;

fn text(value: Key<'_>) -> Option<&str> {
    value?.get_ref().as_str()
}

fn is_set(value: Key<'_>) -> bool {
    value.and_then(|it| it.get_ref().as_bool()) == Some(true)
}

/// Mistakes are passed over here, and reported when the table is read.
pub fn in_table(
    section: &Section<'_>,
    declared: &Declarations,
    usual: Dialect,
    is_known: IsKnown<'_>,
    document: &mut Document<'_>,
) -> Vec<String> {
    let key = |name: &str| section.table.get(name);
    if let Some(condition) = text(key("when")) {
        return mentions(condition, Dialect::Spel, is_known);
    }
    let dialect = text(key("dialect")).and_then(Dialect::named).unwrap_or(usual);
    let (mut expressions, mut columns) = (Vec::new(), Vec::new());
    for condition in key("conditions").and_then(|it| it.get_ref().as_array()).into_iter().flatten()
    {
        let option = |name: &str| condition.get_ref().get(name);
        let header = text(Some(condition)).or(text(option("column")));
        let content =
            if is_set(option("predicates")) { Content::Expressions } else { Content::Tests };
        expressions
            .extend(text(option("expression")).or(header.filter(|_| content == Content::Tests)));
        let bounds = ["from", "to", "below"].map(|end| text(option(end)));
        columns
            .extend(bounds.into_iter().chain([header]).flatten().map(|header| (header, content)));
    }
    let mut body = Content::Constants;
    for (name, action) in
        key("actions").and_then(|it| it.get_ref().as_table()).into_iter().flatten()
    {
        let (name, option) = (&**name.get_ref(), |name: &str| action.get_ref().get(name));
        body =
            if is_set(option("expressions")) { Content::Expressions } else { Content::Constants };
        columns.push((text(option("column")).unwrap_or(name), body));
        let default = key("default").and_then(|defaults| defaults.get_ref().get(name));
        expressions.extend(text(default).filter(|_| body == Content::Expressions));
    }
    let matrix = key("matrix").map(Spanned::get_ref);
    expressions
        .extend(["rows", "columns"].map(|axis| text(matrix?.get(axis))).into_iter().flatten());
    let mut names =
        Vec::from_iter(expressions.iter().flat_map(|it| mentions_in_value(it, dialect, is_known)));

    let (report, files) = (std::mem::take::<Report>(&mut document.report), document.files.len());
    let wanted =
        Vec::from_iter(columns.iter().map(|&(header, _)| header).filter(|_| matrix.is_none()));
    let notation = section.notation(declared.timezone, document);
    let sheet = text(key("table")).and_then(|file| document.sheet(file, &wanted, &notation));
    document.report = report;
    document.files.truncate(files);

    let mut scan = |cell: &str, content| match content {
        _ if !cell.contains(char::is_alphabetic) => {}
        Content::Tests => names.extend(mentions_in_test(cell, dialect, is_known)),
        Content::Expressions => names.extend(mentions_in_value(cell, dialect, is_known)),
        Content::Constants => {}
    };
    for (at, (header, cells)) in
        sheet.iter().flat_map(|it| it.header.iter().zip(&it.columns)).enumerate()
    {
        let content = match matrix {
            Some(_) if at == 0 => Content::Tests,
            Some(_) => {
                scan(header, Content::Tests);
                body
            }
            None => columns
                .iter()
                .find(|it| same_name(it.0, header))
                .map_or(Content::Constants, |it| it.1),
        };
        let cells = cells.dictionary.values().iter().filter(|_| content != Content::Constants);
        cells.for_each(|&cell| scan(cell_text(cell), content));
    }
    names.sort_unstable();
    names.dedup();
    names
}
