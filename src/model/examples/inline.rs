//! An example that is written out in the model.

use std::ops::Range;

use bumpalo::Bump;
use rowmatch_ir::{Constant, Field, Kind, Type, Value};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Example, Expected, ExpectedValue, Member, Terms, check_members, position_of};
use crate::diagnostic::{Diagnostic, Severity};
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
    section.allow(&[&terms.keys()[..], &["table"]].concat(), document);
    section.require("input", "input = { age = 45 }", document);
    let text = |key, document: &mut _| Some(section.text(key, document)?.value.to_owned());
    let (name, error) = (text("name", document), text("error", document));
    let as_of = section.table.get("as_of").and_then(|value| {
        constants::typed(value, &Kind::Instant.into(), terms.notation.timezone, document)
    });
    let ids = terms.ids_key.and_then(|key| section.table.get(key)).and_then(|value| {
        let words: Vec<String> = one_or_many(value).iter().map(word).collect();
        let ids = terms.ids(&words.iter().map(String::as_str).collect::<Vec<_>>());
        reported(ids, value.span(), document)
    });
    let results = section.table.get("output").filter(|_| terms.has_values()).map(|value| {
        let id = |at: usize| ids.as_ref()?.get(at).copied();
        let results = one_or_many(value).iter().enumerate();
        results.map(|(at, result)| values(result, id(at), terms, document)).collect()
    });
    let named = section.section("values", document).filter(|_| !terms.values.is_empty());
    let values =
        named.map(|it| ValueReader::all(it.table, &|name| terms.value(name), terms, document));
    let input = terms.input(section, document)?;
    let fields = terms.fields(input);
    check_input(section.section("input", document)?.table, fields, document);
    if document.report.count(Severity::Error) > earlier_errors {
        return None;
    }
    let expected = Expected { ids, results, values: values.unwrap_or_default(), error };
    let (json, arena) = (to_json(section.table.get("input")?.get_ref()), Bump::new());
    let event = json::event(&json, fields, &terms.notation, &arena);
    let event =
        event.map(|values| Constant::new(Value::Record(values))).map_err(|it| it.to_string());
    let example = Example { name, place, input, event, as_of, expected };
    reported(terms.validate(example), section.span.clone(), document)
}

fn one_or_many<'v, 't>(value: &'v Spanned<DeValue<'t>>) -> &'v [Spanned<DeValue<'t>>] {
    value.get_ref().as_array().map_or(std::slice::from_ref(value), |items| &items[..])
}

fn word(value: &Spanned<DeValue<'_>>) -> String {
    value.get_ref().as_str().map_or_else(|| to_json(value.get_ref()), str::to_owned)
}

/// The values that one result has to have, which comes from the row or output `id`.
fn values(
    result: &Spanned<DeValue<'_>>,
    id: Option<i64>,
    terms: &Terms<'_>,
    document: &mut Document<'_>,
) -> Vec<ExpectedValue> {
    let Some(table) = result.get_ref().as_table().filter(|table| !table.is_empty()) else {
        let name = &terms.members(None)[0].field.name;
        let message = format!("a result needs a value, as in `{{ {name} = ... }}`");
        let help = (terms.ids_key == Some("outputs") && result.get_ref().is_str())
            .then(|| "the key for the names of outputs is `outputs`".to_owned());
        document.error(Diagnostic::new(result.span(), message).with_help(help));
        return Vec::new();
    };
    ValueReader::all(table, &|name| terms.member(id, name), terms, document)
}

/// Finds what a name stands for.
type Names<'r> = &'r dyn Fn(&str) -> Result<&'r Member, String>;

struct ValueReader<'r, 'd> {
    names: Names<'r>,
    terms: &'r Terms<'r>,
    document: &'r mut Document<'d>,
    values: Vec<ExpectedValue>,
}

impl<'r, 'd> ValueReader<'r, 'd> {
    fn all(
        table: &DeTable<'_>,
        names: Names<'r>,
        terms: &'r Terms<'r>,
        document: &'r mut Document<'d>,
    ) -> Vec<ExpectedValue> {
        let mut reader = ValueReader { names, terms, document, values: Vec::new() };
        reader.read("", table);
        reader.values
    }

    /// Reads some fields of the result, or of the record whose name and a dot are the `prefix`.
    fn read(&mut self, prefix: &str, table: &DeTable<'_>) {
        for (key, value) in table {
            let name = format!("{prefix}{}", key.get_ref());
            let member = (self.names)(&name);
            // The names of a decision in a flow begin with that of its step.
            if let (Err(_), DeValue::Table(inner)) = (&member, value.get_ref())
                && self.terms.is_step(&name)
                && !inner.is_empty()
            {
                self.read(&format!("{name}."), inner);
                continue;
            }
            let Some(member) = reported(member, key.span(), self.document) else { continue };
            match value.get_ref() {
                DeValue::Table(inner)
                    if !inner.is_empty()
                        && !member.members().is_empty()
                        && member.path.len() < Terms::DEEPEST =>
                {
                    self.read(&format!("{name}."), inner);
                }
                _ => {
                    let value = self.constant(value, &member.field.ty);
                    self.values
                        .extend(value.map(|value| ExpectedValue { member: member.clone(), value }));
                }
            }
        }
    }

    fn constant(&mut self, value: &Spanned<DeValue<'_>>, ty: &Type) -> Option<Constant> {
        // TOML has no null.
        if value.get_ref().as_str() == Some("null") {
            return Some(Constant::new(Value::Null));
        }
        reported(check_members(&to_json(value.get_ref()), &ty.kind), value.span(), self.document)?;
        constants::typed(
            value,
            &ty.with_nullable(true),
            self.terms.notation.timezone,
            self.document,
        )
    }
}

/// Reports the keys of `table`, at any depth, that are not among `fields`.
fn check_input(table: &DeTable<'_>, fields: &[Field], document: &mut Document<'_>) {
    for (key, value) in table {
        let position = position_of(key.get_ref(), fields, "input field");
        if let Some(position) = reported(position, key.span(), document) {
            let inner = check_members(&to_json(value.get_ref()), &fields[position].ty.kind);
            reported(inner, value.span(), document);
        }
    }
}

fn reported<T>(
    outcome: Result<T, String>,
    span: Range<usize>,
    document: &mut Document<'_>,
) -> Option<T> {
    outcome.map_err(|why| document.error(Diagnostic::new(span, why))).ok()
}
