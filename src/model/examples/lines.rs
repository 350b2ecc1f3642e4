//! Examples as lines of JSON, which hold any value exactly. `test --record` writes them.

use std::collections::BTreeMap;
use std::path::Path;

use bumpalo::Bump;
use rowmatch_ir::{Constant, Kind, Value};
use serde_json::value::RawValue;

use super::{Example, Expected, ExpectedValue, Member, Terms, check_members, gather, suggestion};
use crate::diagnostic::Place;
use crate::formats::text::quoted;
use crate::formats::{Notation, json};
use crate::model::document::Document;

type Object<'j> = BTreeMap<String, &'j RawValue>;

/// Whether a file of examples is called like one of these, and not like a table.
pub fn holds_json_lines(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["jsonl", "ndjson"].iter().any(|it| extension.eq_ignore_ascii_case(it))
}

/// The examples of a file. Those that name no input arrive on the one at this position.
pub(super) fn read(
    file: &str,
    input: Option<usize>,
    notation: &Notation,
    terms: &Terms<'_>,
    document: &mut Document<'_>,
) -> Vec<Example> {
    let Some((origin, text)) = document.text_file(file, notation) else { return Vec::new() };
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    let examples = lines.map(|(number, line)| {
        let place = format!("{origin}, line {number}");
        example(line, place.clone(), input, terms).map_err(|why| (Place::from(&place), why))
    });
    gather(examples, &origin, &mut document.report)
}

fn parsed<'j, T: serde::Deserialize<'j>>(
    json: &'j str,
    what: &str,
    wanted: &str,
) -> Result<T, String> {
    serde_json::from_str(json).map_err(|error| match error.is_data() {
        true => format!("{what} must be {wanted}"),
        false => format!("this is no valid JSON, from column {}", error.column()),
    })
}

fn one_or_many(json: &RawValue) -> Vec<&RawValue> {
    serde_json::from_str(json.get()).unwrap_or_else(|_| vec![json])
}

fn example(
    line: &str,
    place: String,
    input: Option<usize>,
    terms: &Terms<'_>,
) -> Result<Example, String> {
    let (keys, arena) = (parsed::<Object<'_>>(line, "an example", "an object")?, Bump::new());
    let known = terms.keys();
    if let Some(key) = keys.keys().find(|key| !known.contains(&key.as_str())) {
        return Err(format!("an example has no key {}; {}", quoted(key), suggestion(key, &known)));
    }
    let text = |key: &str| {
        keys.get(key).map(|it| parsed::<String>(it.get(), &quoted(key), "text")).transpose()
    };
    let (name, error, input) =
        (text("name")?, text("error")?, terms.input_named(text("stream")?, input)?);
    let as_of = keys
        .get("as_of")
        .map(|it| json::parse(it.get(), &Kind::Instant.into(), &terms.notation, &arena));
    let as_of = as_of.transpose()?.map(Constant::new);

    let ids = terms.ids_key.and_then(|key| keys.get(key)).map(|ids| {
        let word =
            |it: &RawValue| serde_json::from_str(it.get()).unwrap_or_else(|_| it.get().to_owned());
        let words: Vec<String> = one_or_many(ids).into_iter().map(word).collect();
        terms.ids(&Vec::from_iter(words.iter().map(String::as_str)))
    });
    let ids = ids.transpose()?;
    let results = keys.get("output").map(|results| {
        let results = one_or_many(results).into_iter().enumerate().map(|(at, result)| {
            let id = ids.as_ref().and_then(|ids| ids.get(at).copied());
            values(result, "a result", terms, |name| terms.member(id, name))
        });
        results.collect()
    });
    let named =
        keys.get("values").map(|it| values(it, "`values`", terms, |name| terms.value(name)));
    let (results, values) = (results.transpose()?, named.transpose()?.unwrap_or_default());

    let (given, fields) =
        (keys.get("input").ok_or("the example needs an `input`")?.get(), terms.fields(input));
    // An event that is meant to fail may be wrong in any way.
    if error.is_none() {
        check_members(given, &Kind::Record(fields.into()))?;
    }
    let event = json::event(given, fields, &terms.notation, &arena);
    let event =
        event.map(|values| Constant::new(Value::Record(values))).map_err(|it| it.to_string());
    let expected = Expected { ids, results, values, error };
    terms.validate(Example { name, place, input, event, as_of, expected })
}

/// The members of an object, in the order of the fields that `member` finds for their names.
fn values<'t>(
    object: &RawValue,
    what: &str,
    terms: &Terms<'_>,
    member: impl Fn(&str) -> Result<&'t Member, String>,
) -> Result<Vec<ExpectedValue>, String> {
    let members =
        parsed::<Object<'_>>(object.get(), what, "an object")?.into_iter().map(|(name, json)| {
            let (member, arena) = (member(&name)?.clone(), Bump::new());
            check_members(json.get(), &member.field.ty.kind)?;
            let value = json::parse(
                json.get(),
                &member.field.ty.with_nullable(true),
                &terms.notation,
                &arena,
            );
            let value = Constant::new(value.map_err(|why| json::in_field(&member.field, &why))?);
            Ok(ExpectedValue { member, value })
        });
    let mut values = members.collect::<Result<Vec<_>, String>>()?;
    values.sort_by(|a, b| a.member.path.cmp(&b.member.path));
    Ok(values)
}
