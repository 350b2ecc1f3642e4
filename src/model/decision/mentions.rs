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
use crate::model::rule_table::band;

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
    let matrix = key("matrix").map(Spanned::get_ref);
    let sides = ["rows", "columns"].into_iter().filter_map(|side| matrix?.get(side));
    expressions.extend(sides.clone().filter_map(|side| text(Some(side))));
    let conditions = key("conditions").and_then(|it| it.get_ref().as_array()).into_iter().flatten();
    for condition in conditions.chain(sides.filter(|side| side.get_ref().is_table())) {
        let option = |name: &str| condition.get_ref().get(name);
        let header = text(Some(condition)).or(text(option("column")));
        let content =
            if is_set(option("predicates")) { Content::Expressions } else { Content::Tests };
        expressions
            .extend(text(option("expression")).or(header.filter(|_| content == Content::Tests)));
        let bounds = band::KEYS.as_flattened().iter().map(|end| text(option(end)));
        columns.extend(bounds.chain([header]).flatten().map(|header| (header, content)));
    }
    let mut body = Content::Constants;
    for (name, action) in
        key("actions").and_then(|it| it.get_ref().as_table()).into_iter().flatten()
    {
        let (name, option) = (&**name.get_ref(), |name: &str| action.get_ref().get(name));
        body =
            if is_set(option("expressions")) { Content::Expressions } else { Content::Constants };
        columns.extend(matrix.is_none().then(|| (text(option("column")).unwrap_or(name), body)));
        let default = key("default").and_then(|defaults| defaults.get_ref().get(name));
        expressions.extend(text(default).filter(|_| body == Content::Expressions));
    }
    let mut names =
        Vec::from_iter(expressions.iter().flat_map(|it| mentions_in_value(it, dialect, is_known)));

    let (report, files) = (std::mem::take::<Report>(&mut document.report), document.files.len());
    let wanted = Vec::from_iter(columns.iter().map(|&(header, _)| header));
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
    let is_band = matrix.and_then(|it| it.get("rows")?.get_ref().get("from")).is_some();
    let mut is_first = true;
    for (header, cells) in sheet.iter().flat_map(|it| it.header.iter().zip(&it.columns)) {
        let content = match columns.iter().find(|it| same_name(it.0, header)) {
            Some(&(_, content)) => content,
            None if matrix.is_none() => Content::Constants,
            None => {
                scan(header, Content::Tests);
                let is_filled = cells.dictionary.values().iter().any(|cell| !cell.is_null());
                let holds_tests = is_first && !is_band;
                is_first &= !is_filled;
                if holds_tests { Content::Tests } else { body }
            }
        };
        let cells = cells.dictionary.values().iter().filter(|_| content != Content::Constants);
        cells.for_each(|&cell| scan(cell_text(cell), content));
    }
    names.sort_unstable();
    names.dedup();
    names
}
