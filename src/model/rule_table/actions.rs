//! Action columns: what the model says of them, their cells, and the results that they make.

use std::borrow::Cow;
use std::sync::Arc;

use bumpalo::Bump;
use rowmatch_grammar::cell::unquote;
use rowmatch_ir::{Column, Constant, Expr, Field, Kind, Pool, Program, Table, Type, Value};
use toml::de::DeValue;

use super::Cells;
use super::ranking::Ranking;
use crate::check::{Scope, cell};
use crate::diagnostic::{Diagnostic, Report};
use crate::formats::Notation;
use crate::formats::text;
use crate::model::constants;
use crate::model::document::{Document, Section};
use crate::table::{ColumnBuilder, Sheet};
use rowmatch_ir::rules::{Action, Aggregate, Policy};

pub struct Declared<'t> {
    pub header: &'t str,
    field: Field,
    holds_expressions: bool,
    /// The values that the cells may have, best first.
    rank: Option<Constant>,
    /// The default, and how it is written.
    default: Option<(Expr, String)>,
}

/// A column with the meaning of each distinct cell, and then of the default.
pub struct Loaded {
    header: String,
    field: Field,
    texts: Pool,
    constants: Pool,
    expressions: Option<Vec<Expr>>,
    /// For each row of the sheet, its cell among those.
    entries: Arc<[u32]>,
    /// For each row of the sheet, the place of its value in the ranking.
    pub ranks: Option<Vec<usize>>,
}

/// The columns of `[actions]` that are not in error, and whether there is a `[default]`.
pub fn declare<'t>(
    section: &Section<'t>,
    policy: Policy,
    scope: &Scope<'_>,
    program: &mut Program,
    document: &mut Document<'_>,
) -> (Vec<Declared<'t>>, bool) {
    let actions = section.section("actions", document);
    let names = actions.iter().flat_map(|actions| actions.table.keys());
    let names: Vec<&'t str> = names.map(|name| name.get_ref().as_ref()).collect();
    let declared =
        names.iter().filter_map(|name| column(actions.as_ref()?, name, policy, scope, document));
    let mut columns: Vec<Declared<'t>> = declared.collect();
    if let (Policy::Aggregate(Aggregate::Sum | Aggregate::Min | Aggregate::Max), []) =
        (policy, &names[..])
    {
        section.require("actions", "[rules.actions]\npoints = \"int\"", document);
    }
    let Some(defaults) = section.section("default", document) else { return (columns, false) };
    if policy == Policy::Aggregate(Aggregate::Count) {
        document.error(Diagnostic::new(
            defaults.span.clone(),
            "a count has no default: of no rules, it is 0",
        ));
    }
    defaults.allow(&names, document);
    for column in &mut columns {
        column.default = column.read_default(&defaults, scope, program, document);
    }
    (columns, true)
}

/// `name = "type"`, or `name = { type = "type", ... }`.
fn column<'t>(
    actions: &Section<'t>,
    name: &'t str,
    policy: Policy,
    scope: &Scope<'_>,
    document: &mut Document<'_>,
) -> Option<Declared<'t>> {
    let is_spelt_out = actions.table.get(name)?.get_ref().is_table();
    let options = if is_spelt_out { actions.section(name, document) } else { None };
    let written = match &options {
        Some(options) => {
            options.allow(&["type", "column", "expressions", "rank"], document);
            options.require("type", "type = \"string\"", document);
            options.text("type", document)?
        }
        None => actions.text(name, document)?,
    };
    let ty = document.type_of(name, &written)?;
    let suits = match policy {
        Policy::Aggregate(Aggregate::Sum) => ty.kind.is_number(),
        Policy::Aggregate(Aggregate::Min | Aggregate::Max) => Kind::SCALARS.contains(&ty.kind),
        _ => true,
    };
    if !suits {
        let message = format!("`hit = \"{policy}\"` cannot combine values of the type {}", ty.kind);
        document.error(Diagnostic::new(written.span, message));
    }
    let field = Field::new(name, ty);
    let mut column =
        Declared { header: name, field, holds_expressions: false, rank: None, default: None };
    if let Some(options) = options {
        column.header = options.text("column", document).map_or(name, |header| header.value);
        column.holds_expressions = options.flag("expressions", document).unwrap_or(false);
        column.rank = options.table.get("rank").and_then(|rank| {
            if column.holds_expressions {
                document.error(Diagnostic::new(rank.span(), "only constants can be ranked"));
            }
            let ty = Kind::list(column.field.ty.with_nullable(true)).into();
            constants::typed(rank, &ty, scope.timezone, document)
        });
    }
    Some(column)
}

impl Declared<'_> {
    fn read_default(
        &self,
        defaults: &Section<'_>,
        scope: &Scope<'_>,
        program: &mut Program,
        document: &mut Document<'_>,
    ) -> Option<(Expr, String)> {
        let Field { name, ty } = &self.field;
        let value = defaults.table.get(name.as_str())?;
        if let (true, DeValue::String(_)) = (self.holds_expressions, value.get_ref()) {
            let text = defaults.text(name, document)?;
            let expr =
                cell::action(text.value, ty, scope, program).map_err(|problem| vec![problem]);
            return Some((document.checked(&text, expr)?, text.value.to_owned()));
        }
        // TOML has no way to write some of what a cell may hold, such as `15%`.
        let (notation, arena) = (Notation::default(), Bump::new());
        let number = value.get_ref().as_str().filter(|it| ty.kind.is_number() && !it.is_empty());
        let constant = match number.map(|it| text::read(it, ty, &notation, &arena)) {
            Some(Ok(number)) => Constant::new(number),
            _ => constants::typed(value, ty, scope.timezone, document)?,
        };
        Some((
            program.constant(constant.get(), ty.kind.clone()),
            text::show(constant.get(), &ty.kind),
        ))
    }

    /// Reads the cells. Those that are reported as errors are null.
    pub fn load(
        self,
        sheet: &Sheet,
        position: usize,
        scope: &Scope<'_>,
        program: &mut Program,
        report: &mut Report,
    ) -> Loaded {
        let (cells, ty, arena) = (Cells { sheet, position }, &self.field.ty, Bump::new());
        let (raw, null) = (cells.raw(), program.constant(Value::Null, ty.kind.clone()));
        let (default, default_text) =
            self.default.as_ref().map_or((null, ""), |(expr, text)| (*expr, text));
        let (mut texts, mut constants, mut expressions, mut ranks) = Default::default();
        for &text in raw.dictionary.values().iter().chain([&default_text.into()]) {
            Pool::push(&mut texts, text);
        }
        let nullable = ty.with_nullable(true);
        if self.holds_expressions {
            // A plain value is read as in any other column, so that a decimal keeps every digit.
            let read = |text| match constant(text, &nullable, &sheet.notation, &arena) {
                Ok(value) if ty.kind != Kind::String || value.is_null() => {
                    Ok(program.constant(value, ty.kind.clone()))
                }
                _ => cell::action(text, ty, scope, program),
            };
            let read = cells.read(report, read).into_iter().map(|expr| expr.unwrap_or(null));
            expressions = Some(read.chain([default]).collect());
        } else {
            let ranking = self.rank.as_ref().map(|rank| Ranking::new(rank.get(), &ty.kind));
            let read = cells.read(report, |text| {
                let value = constant(text, &nullable, &sheet.notation, &arena)?;
                Ok((value, ranking.as_ref().map_or(Ok(0), |ranking| ranking.place(value))?))
            });
            let values = read.iter().map(|cell| cell.map_or(Value::Null, |(value, _)| value));
            for value in values.chain(program.value(default)) {
                Pool::push(&mut constants, value);
            }
            let place = |&entry: &u32| read[entry as usize].map_or(0, |(_, place)| place);
            ranks = self.rank.is_some().then(|| raw.entries.iter().map(place).collect());
        }
        let (header, entries) = (self.header.to_owned(), raw.entries.clone());
        Loaded { header, field: self.field, texts, constants, expressions, entries, ranks }
    }
}

/// Quotes around a value are dropped, which is how to write the empty string or the word `null`.
pub fn constant<'a>(
    text: &'a str,
    ty: &Type,
    notation: &Notation,
    arena: &'a Bump,
) -> Result<Value<'a>, Diagnostic> {
    let text = match unquote(text) {
        None if text.is_empty() || text == "null" => return Ok(Value::Null),
        None => text,
        Some(Cow::Borrowed(content)) => content,
        Some(Cow::Owned(content)) => arena.alloc_str(&content),
    };
    if ty.kind == Kind::String {
        return Ok(text.into());
    }
    text::read(text, ty, notation, arena).map_err(|why| {
        let calculates = ty.kind.is_number() && text.contains(['*', '/', '+', '(']);
        let help = "a column that calculates is declared with `expressions = true`";
        Diagnostic::new(0..0, why).with_help(calculates.then(|| help.to_owned()))
    })
}

/// The actions with their rules in `order`, the constants of results, and the fields without any.
pub fn assemble(
    columns: Vec<Loaded>,
    order: &[u32],
    policy: Policy,
    program: &Program,
    has_default: bool,
) -> (Vec<Action>, Table, Vec<usize>) {
    let (mut actions, mut computed) = (Vec::new(), Vec::new());
    let mut results = Table { rows: order.len() + 1, ..Table::default() };
    let nulls = || {
        let mut nulls = ColumnBuilder::default();
        (0..=order.len()).for_each(|_| nulls.push(Value::Null));
        nulls.finish()
    };
    let is_total = matches!(policy, Policy::Aggregate(_));
    for Loaded { header, mut field, texts, constants, expressions, entries, ranks } in columns {
        let default = texts.values().len() as u32 - 1;
        let entries = order.iter().map(|&row| entries[row as usize]).chain([default]);
        let cells = Column { dictionary: Arc::new(texts), entries: entries.collect() };
        let may_be_null: Vec<bool> = match &expressions {
            Some(expressions) => {
                expressions.iter().map(|&expr| program.ty(expr).nullable).collect()
            }
            None => constants.values().iter().map(|value| value.is_null()).collect(),
        };
        let used = &may_be_null[..default as usize + usize::from(has_default)];
        field.ty.nullable = used.contains(&true) || (is_total && !has_default);
        computed.extend((is_total || expressions.is_some()).then_some(actions.len()));
        results.fields.push(field);
        results.columns.push(match expressions {
            Some(_) => nulls(),
            None => Column { dictionary: Arc::new(constants), entries: cells.entries.clone() },
        });
        actions.push(Action { name: header, cells, expressions, is_ranked: ranks.is_some() });
    }
    if policy == Policy::Aggregate(Aggregate::Count) {
        let name = if let [only] = &results.fields[..] { &only.name } else { "count" };
        (results.fields, results.columns) = (vec![Field::new(name, Kind::Int)], vec![nulls()]);
        computed = vec![0];
    }
    (actions, results, computed)
}
