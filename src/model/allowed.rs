//! Allowed values in `[input]`: reading them, and finding the tests that wait for other values.

use bumpalo::Bump;
use chrono_tz::Tz;
use hashbrown::HashMap;
use rowmatch_grammar::cell::{self, Test};
use rowmatch_ir::{
    Allowed, Comparison, Constant, Expr, Field, Kind, Limit, Node, Op, Program, Relation, Table,
    Value,
};
use toml::de::DeValue;

use super::constants;
use super::document::{Document, Section, Text};
use crate::check::allowed::{equalities, stranger};
use crate::diagnostic::{Diagnostic, Report, Severity};
use crate::formats::Notation;
use crate::formats::text::{self, quoted};
use crate::table::Sheet;

/// The most values that a message lists.
const MOST_LISTED: usize = 12;

/// Whether a table in `[input]` spells out one field, rather than the fields of a record.
fn is_spelt_out(value: &DeValue<'_>) -> bool {
    let Some(table) = value.as_table().filter(|table| table.contains_key("type")) else {
        return false;
    };
    table.iter().any(|(key, value)| match value.get_ref() {
        DeValue::String(text) => {
            key.get_ref() == "range" && !text.starts_with(|c: char| c.is_alphabetic() || c == '{')
        }
        other => !other.is_table(),
    })
}

/// The fields of an input, and the limits on their values.
pub fn input(
    section: &Section<'_>,
    timezone: Tz,
    document: &mut Document<'_>,
) -> (Vec<Field>, Vec<Allowed>) {
    let mut reader =
        LimitReader { timezone, names: Vec::new(), path: Vec::new(), allowed: Vec::new() };
    (reader.fields(section, document), reader.allowed)
}

struct LimitReader {
    timezone: Tz,
    /// The way to the field that is being read.
    names: Vec<String>,
    path: Vec<usize>,
    allowed: Vec<Allowed>,
}

impl LimitReader {
    fn fields(&mut self, section: &Section<'_>, document: &mut Document<'_>) -> Vec<Field> {
        let mut fields = Vec::new();
        for (key, value) in section.table {
            let name: &str = key.get_ref();
            self.names.push(name.to_owned());
            self.path.push(fields.len());
            let inner = section.has_section(name).then(|| section.section(name, document));
            fields.extend(match inner.flatten() {
                Some(inner) if is_spelt_out(value.get_ref()) => {
                    self.limited(name, &inner, document)
                }
                Some(inner) => {
                    Some(Field::new(name, Kind::Record(self.fields(&inner, document).into())))
                }
                None => section.field(name, document),
            });
            self.names.pop();
            self.path.pop();
        }
        fields
    }

    /// `{ type = ..., values = [...] }` or `{ type = ..., range = ... }`.
    fn limited(
        &mut self,
        name: &str,
        options: &Section<'_>,
        document: &mut Document<'_>,
    ) -> Option<Field> {
        options.allow(&["type", "values", "range"], document);
        let written = options.text("type", document);
        let ty = written.as_ref().and_then(|written| document.type_of(name, written));
        document.undeclared.extend(ty.is_none().then(|| name.to_owned()));
        let (ty, span) = (ty?, written?.span);
        let limit = match (options.table.get("values"), options.text("range", document)) {
            _ if !Kind::SCALARS.contains(&ty.kind) => {
                Err(Diagnostic::new(span, "a list or record has no allowed values of its own"))
            }
            (Some(_), Some(range)) => {
                Err(Diagnostic::new(range.span, "a field has `values` or a `range`, not both"))
            }
            (Some(values), None) => {
                let list = Kind::list(ty.kind.clone()).into();
                let list = constants::typed(values, &list, self.timezone, document);
                let listed = list.map(|list| listed(list.get(), &ty.kind));
                listed.transpose().map_err(|why| Diagnostic::new(values.span(), why))
            }
            (None, Some(range)) => self.range(&range, &ty.kind).map(Some),
            (None, None) => Ok(None),
        };
        if let Some((limit, wording)) = limit.map_err(|it| document.error(it)).ok().flatten() {
            let (name, path) = (self.names.join("."), self.path.clone());
            self.allowed.push(Allowed { name, path, limit, wording });
        }
        Some(Field::new(name, ty))
    }

    fn range(&self, written: &Text<'_>, kind: &Kind) -> Result<(Limit, String), Diagnostic> {
        let problem = |why: String| Diagnostic::new(written.span.clone(), why);
        let no_range = || {
            problem(format!("{} is not a range", quoted(written.value)))
                .with_help("write one such as `[0..120]`, `(0..1]` or `>= 0`".to_owned())
        };
        let tests = match cell::parse(written.value).map_err(|_| no_range())? {
            Test::All(tests) => tests,
            test => vec![test],
        };
        let notation = Notation { timezone: self.timezone, ..Notation::default() };
        let bound = |test: &Test<'_>| match test {
            &Test::Compare(comparison, operand)
                if !matches!(comparison, Comparison::Equal | Comparison::NotEqual) =>
            {
                let (arena, content) = (Bump::new(), cell::unquote(operand.text));
                let text = content.as_deref().unwrap_or(operand.text);
                let value = text::read(text, &kind.clone().into(), &notation, &arena);
                Ok((comparison, Constant::new(value.map_err(problem)?)))
            }
            _ => Err(no_range()),
        };
        let bounds: Vec<_> = tests.iter().map(bound).collect::<Result<_, _>>()?;
        let is_lower = |comparison: &Comparison| comparison.accepts(Some(1.cmp(&0)));
        for (above, low) in bounds.iter().filter(|(comparison, _)| is_lower(comparison)) {
            for (below, high) in bounds.iter().filter(|(comparison, _)| !is_lower(comparison)) {
                let order = low.get().compare(high.get());
                if !below.accepts(order) || !above.swapped().accepts(order) {
                    return Err(problem(format!("{} has no values", quoted(written.value))));
                }
            }
        }
        let range = written.value.trim();
        let wording = if range.starts_with(['<', '>']) { "" } else { "in " };
        Ok((Limit::Range(bounds), format!("{wording}{range}")))
    }
}

fn listed(list: Value<'_>, kind: &Kind) -> Result<(Limit, String), String> {
    let Value::List(items @ [_, ..]) = list else { return Err("`values` is empty".into()) };
    if items.iter().any(|&item| item.compare(item).is_none()) {
        return Err("NaN equals nothing, so it cannot be an allowed value".into());
    }
    let shown = items.iter().take(MOST_LISTED).map(|&item| quoted(&text::show(item, kind)));
    let shown = shown.collect::<Vec<_>>().join(", ");
    let wording = match items.len() {
        1 => shown,
        ..=MOST_LISTED => format!("one of {shown}"),
        count => format!("one of {shown} and {} more", count - MOST_LISTED),
    };
    let mut sorted = items.to_vec();
    sorted.sort_by(|a, b| a.compare(*b).expect("the values have an order"));
    Ok((Limit::Values(Constant::new(Value::List(&sorted))), wording))
}

/// Reports the cells of a match table that a field is to equal, but is not allowed to.
pub fn check_cells(
    (program, condition): (&Program, Expr),
    allowed: &[Allowed],
    (table, sheet): (&Table, &Sheet),
    report: &mut Report,
) {
    let by_column: HashMap<u32, &Allowed> = equalities(program, condition, allowed)
        .into_iter()
        .filter_map(|(allowed, other)| Some((column_of(program, other)?, allowed)))
        .collect();
    let names: Vec<&str> = table.fields.iter().map(|field| field.name.as_str()).collect();
    for (column, position) in (0..).zip(sheet.find_columns(&names, report).unwrap_or_default()) {
        let Some(allowed) = by_column.get(&column) else { continue };
        let Some(marks) = marks(program, condition, column) else { continue };
        let cells = table.columns[column as usize].dictionary.values();
        let problem = |entry: u32| {
            let cell = cells[entry as usize];
            let problem = stranger(allowed, cell, &|value| marks.iter().any(|m| m.is_like(value)))?;
            Some(format!("{}; {}", problem.message, problem.help.unwrap_or_default()))
        };
        sheet.report_cells(Severity::Error, position, problem, report);
    }
}

fn column_of(program: &Program, expr: Expr) -> Option<u32> {
    match program.node(expr) {
        Node::Cell(column) => Some(*column),
        Node::Apply(Op::Require, inner) => column_of(program, inner[0]),
        _ => None,
    }
}

/// The constants that `condition` looks for in a column, such as `*` for "any". `None` if it
/// looks at the cells in some other way, which might give any of them a meaning.
fn marks(program: &Program, condition: Expr, column: u32) -> Option<Vec<Value<'_>>> {
    let (mut marks, mut is_plain) = (Vec::new(), true);
    program.walk([condition], |expr| {
        let node = program.node(expr);
        if node.operands().iter().any(|&operand| column_of(program, operand) == Some(column)) {
            is_plain &= matches!(
                node,
                Node::Let(_)
                    | Node::If(_)
                    | Node::Apply(
                        Op::Compare(_)
                            | Op::IsNull
                            | Op::Require
                            | Op::Relate(Relation::HasElement),
                        _
                    )
            );
            for constant in node.operands().iter().filter_map(|&operand| program.value(operand)) {
                match constant {
                    Value::List(items) => marks.extend(items),
                    constant => marks.push(constant),
                }
            }
        }
        true
    });
    is_plain.then_some(marks)
}
