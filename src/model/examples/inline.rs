//! An example that is written out in the model.

use std::ops::Range;

use bumpalo::Bump;
use rowmatch_ir::{Constant, Field, Kind, Value};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Terms, check_members, position_of};
use crate::diagnostic::{Diagnostic, Severity};
use crate::examples::{Example, Expected, Outputs};
use crate::formats::json;
use crate::model::constants::{self, to_json};
use crate::model::document::{Document, Section};

pub(super) fn read(
    section: &Section<'_>,
    place: String,
    terms: &Terms<'_>,
    document: &mut Document<'_>,
) -> Option<Example> {
    let earlier_errors = document.report.count(Severity::Error);
    let mut keys = vec!["name", "input", "as_of", terms.ids_key, "error", "table"];
    keys.extend((!terms.output.is_empty()).then_some("output"));
    section.allow(&keys, document);
    section.require("input", "input = { age = 45 }", document);
    let text = |key, document: &mut _| Some(section.text(key, document)?.value.to_owned());
    let (name, error) = (text("name", document), text("error", document));
    let as_of = section.table.get("as_of").and_then(|value| {
        constants::typed(value, &Kind::Instant.into(), terms.notation.timezone, document)
    });
    let ids = section.table.get(terms.ids_key).and_then(|value| {
        let words: Vec<String> = one_or_many(value).iter().map(word).collect();
        let ids = terms.ids(&words.iter().map(String::as_str).collect::<Vec<_>>());
        reported(ids, value.span(), document)
    });
    let results = section.table.get("output").filter(|_| !terms.output.is_empty()).map(|value| {
        one_or_many(value).iter().map(|result| outputs(result, terms, document)).collect()
    });
    let input = section.section("input", document)?;
    members(input.table, terms.input, "input field", document);
    if document.report.count(Severity::Error) > earlier_errors {
        return None;
    }
    let expected = Expected { ids, results, error };
    let (json, arena) = (to_json(section.table.get("input")?.get_ref()), Bump::new());
    let event = json::event(&json, terms.input, &terms.notation, &arena);
    let event = event.map(|values| Constant::new(Value::Record(values)));
    let example = Example { name, place, event, as_of, expected };
    reported(terms.validate(example), section.span.clone(), document)
}

fn one_or_many<'v, 't>(value: &'v Spanned<DeValue<'t>>) -> &'v [Spanned<DeValue<'t>>] {
    value.get_ref().as_array().map_or(std::slice::from_ref(value), |items| &items[..])
}

fn word(value: &Spanned<DeValue<'_>>) -> String {
    value.get_ref().as_str().map_or_else(|| to_json(value.get_ref()), str::to_owned)
}

/// The values that one result has to have.
fn outputs(
    result: &Spanned<DeValue<'_>>,
    terms: &Terms<'_>,
    document: &mut Document<'_>,
) -> Outputs {
    let Some(table) = result.get_ref().as_table().filter(|table| !table.is_empty()) else {
        let message =
            format!("a result needs a value, as in `{{ {} = ... }}`", terms.output[0].name);
        document.error(Diagnostic::new(result.span(), message));
        return Outputs::new();
    };
    let values = members(table, terms.output, "output", document).into_iter();
    let values = values.filter_map(|(position, value)| {
        // TOML has no null.
        if value.get_ref().as_str() == Some("null") {
            return Some((position, Constant::new(Value::Null)));
        }
        let (ty, timezone) =
            (terms.output[position].ty.with_nullable(true), terms.notation.timezone);
        Some((position, constants::typed(value, &ty, timezone, document)?))
    });
    values.collect()
}

/// The position among `fields` and the value of each key of `table`. Reports the unknown ones.
fn members<'v, 't>(
    table: &'v DeTable<'t>,
    fields: &[Field],
    role: &str,
    document: &mut Document<'_>,
) -> Vec<(usize, &'v Spanned<DeValue<'t>>)> {
    let members = table.iter().filter_map(|(key, value)| {
        let position = reported(position_of(key.get_ref(), fields, role), key.span(), document)?;
        let inner = check_members(&to_json(value.get_ref()), &fields[position].ty.kind);
        reported(inner, value.span(), document).map(|()| (position, value))
    });
    members.collect()
}

fn reported<T>(
    outcome: Result<T, String>,
    span: Range<usize>,
    document: &mut Document<'_>,
) -> Option<T> {
    outcome.map_err(|why| document.error(Diagnostic::new(span, why))).ok()
}
