//! Examples as the rows of a table: a column for each input field, and for each thing to expect.

use bumpalo::Bump;
use rowmatch_ir::{Constant, Field, Kind, Value};

use super::{Example, Expected, ExpectedValue, Member, Terms, check_members, gather, suggestion};
use crate::diagnostic::{Place, Report};
use crate::formats::text::{self, quoted};
use crate::formats::{Notation, json, names};
use crate::model::document::Document;
use crate::model::rule_table::constant;
use crate::table::Sheet;

/// What a column holds.
#[derive(Clone, Copy)]
enum Role {
    Input(usize),
    Output(usize),
    Value(usize),
    Ids,
    Error,
    Name,
    AsOf,
    Ignored,
}

/// The examples of a file, which arrive on the input at this position.
pub(super) fn read(
    file: &str,
    input: usize,
    notation: &Notation,
    terms: &Terms<'_>,
    document: &mut Document<'_>,
) -> Vec<Example> {
    let fields = terms.fields(input);
    let (headings, roles): (Vec<String>, Vec<Role>) = columns(fields, terms).into_iter().unzip();
    let headings: Vec<&str> = headings.iter().map(String::as_str).collect();
    let Some(mut sheet) = document.sheet(file, &headings, notation) else { return Vec::new() };
    let report = &mut document.report;
    let Some(layout) = bind(&sheet, &headings, &roles, fields, report) else { return Vec::new() };
    let telling = layout.iter().filter(|(_, role)| !matches!(role, Role::Ignored));
    sheet.remove_rows(&sheet.blank_rows(&Vec::from_iter(telling.map(|&(column, _)| column))));
    let examples = (0..sheet.rows()).map(|row| example(&sheet, row, &layout, input, terms));
    gather(examples, &sheet.origin, report)
}

/// Every column that the table may have, by its heading.
fn columns(fields: &[Field], terms: &Terms<'_>) -> Vec<(String, Role)> {
    let input = fields.iter().enumerate().map(|(at, it)| (it.name.clone(), Role::Input(at)));
    let mut columns: Vec<(String, Role)> = input.collect();
    let mut add = |heading: String, fallback: Option<String>, role: Role| {
        let is_free = |heading: &String| !columns.iter().any(|it| names::same_name(&it.0, heading));
        columns.extend([heading].into_iter().chain(fallback).find(is_free).map(|it| (it, role)));
    };
    terms.ids_key.inspect(|key| add(format!("expect {key}"), None, Role::Ids));
    add("expect error".into(), None, Role::Error);
    for (position, Member { field, .. }) in terms.members(None).iter().enumerate() {
        let [heading, fallback] =
            ["expect", "expect output"].map(|it| format!("{it} {}", field.name));
        add(heading, Some(fallback), Role::Output(position));
    }
    for (position, Member { field, .. }) in terms.values.iter().enumerate() {
        let [heading, fallback] =
            ["expect", "expect value"].map(|it| format!("{it} {}", field.name));
        add(heading, Some(fallback), Role::Value(position));
    }
    for (word, role) in
        [("name", Role::Name), ("as of", Role::AsOf), ("description", Role::Ignored)]
    {
        add(word.into(), Some(format!("example {word}")), role);
    }
    columns
}

/// The position and role of each column. A column that has no role is an error.
fn bind(
    sheet: &Sheet,
    headings: &[&str],
    roles: &[Role],
    fields: &[Field],
    report: &mut Report,
) -> Option<Vec<(usize, Role)>> {
    let is_required = |at| matches!(roles[at], Role::Input(field) if !fields[field].ty.nullable);
    let positions = names::bind(&sheet.header, headings, is_required).map_err(|problems| {
        problems.into_iter().for_each(|problem| report.error(&sheet.origin, problem));
    });
    let positions = positions.ok()?;
    let mut is_whole = true;
    for (column, heading) in sheet.header.iter().enumerate() {
        let is_padding = heading.is_empty() && sheet.blank_rows(&[column]).len() == sheet.rows();
        if positions.contains(&Some(column)) || is_padding {
            continue;
        }
        let expected = format!("expect {heading}");
        let lacks_prefix = headings.iter().any(|known| names::same_name(known, &expected));
        let help = suggestion(if lacks_prefix { &expected } else { heading }, headings);
        let column = if heading.is_empty() { (column + 1).to_string() } else { quoted(heading) };
        report.error(&sheet.origin, format!("the column {column} means nothing here; {help}"));
        is_whole = false;
    }
    let layout = positions.iter().zip(roles).filter_map(|(&column, &role)| Some((column?, role)));
    is_whole.then(|| layout.collect())
}

/// The example in a row, or the place and the cause of its first mistake.
fn example(
    sheet: &Sheet,
    row: usize,
    layout: &[(usize, Role)],
    input: usize,
    terms: &Terms<'_>,
) -> Result<Example, (Place, String)> {
    let (arena, notation, fields) = (Bump::new(), &sheet.notation, terms.fields(input));
    let (mut name, mut as_of, mut expected) = (None, None, Expected::default());
    let (mut event, mut outputs) = (vec![Ok(Value::Null); fields.len()], Vec::new());
    for &(column, role) in layout {
        let raw = if let Value::String(raw) = sheet.columns[column].get(row) { raw } else { "" };
        let (cell, placed) = (raw.trim(), |why| (sheet.cell_place(row, column), why));
        match role {
            Role::Input(position) => {
                let field = &fields[position];
                check_members(raw, &field.ty.kind).map_err(placed)?;
                let value = text::read(raw, &field.ty, notation, &arena);
                event[position] = value.map_err(|why| json::in_field(field, &why));
            }
            _ if cell.is_empty() => {}
            Role::Output(position) => {
                // The column of ids comes earlier in the layout.
                let member = match expected.ids.as_deref() {
                    Some(&[id]) => {
                        terms.member(Some(id), &terms.members(None)[position].field.name)
                    }
                    _ => Ok(&terms.members(None)[position]),
                };
                outputs.push(member.and_then(|it| value(it, cell, notation)).map_err(placed)?);
            }
            Role::Value(position) => {
                expected
                    .values
                    .push(value(&terms.values[position], cell, notation).map_err(placed)?);
            }
            Role::Ids => {
                let words: Vec<&str> = text::items(cell.trim_matches(['[', ']'])).collect();
                expected.ids = Some(terms.ids(&words).map_err(placed)?);
            }
            Role::AsOf => {
                let time = text::read(cell, &Kind::Instant.into(), notation, &arena);
                as_of = Some(Constant::new(time.map_err(placed)?));
            }
            Role::Error => expected.error = Some(cell.to_owned()),
            Role::Name => name = Some(cell.to_owned()),
            Role::Ignored => {}
        }
    }
    expected.results = (!outputs.is_empty()).then(|| vec![outputs]);
    let place = sheet.row_place(row);
    let event = event.into_iter().collect::<Result<Vec<_>, _>>();
    let event = event.map(|values| Constant::new(Value::Record(&values)));
    let example = Example { name, place: place.to_string(), input, event, as_of, expected };
    terms.validate(example).map_err(|why| (place, why))
}

fn value(member: &Member, cell: &str, notation: &Notation) -> Result<ExpectedValue, String> {
    let (ty, arena) = (member.field.ty.with_nullable(true), Bump::new());
    check_members(cell, &ty.kind)?;
    let value = constant(cell, &ty, notation, &arena).map_err(|it| it.message)?;
    Ok(ExpectedValue { member: member.clone(), value: Constant::new(value) })
}
