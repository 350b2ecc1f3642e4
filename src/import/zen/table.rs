//! A decision table node as a rule table.

use std::rc::Rc;

use heck::ToSnakeCase;
use rowmatch_ir::rules::Policy;

use super::actions::Actions;
use super::code::{Code, Rank, Test};
use super::expression::{Attempt, Dollar, Scope};
use super::graph::{Column, Hit, Row, Table};
use super::ledger::{Halt, Outcome};
use super::shape::Kind;
use super::value::{Object, Term, Value};
use crate::import::table::{Condition, Rule, RuleTable};

/// A condition column with its cells.
type Cells = (Condition, Vec<String>);

/// Adds the table to the model, and gives what its node does.
pub fn translate(title: &str, table: &Table, scope: Scope<'_>) -> Outcome {
    let ledger = scope.ledger;
    let subjects = table.inputs.iter().map(|column| subject(column, table, &scope));
    let subjects: Vec<Option<Attempt>> = subjects.collect::<Outcome<_>>()?;
    let has_fields = subjects.iter().flatten().any(|it| matches!(it.value, Value::Object(_)));
    let leftover = match subjects.iter().any(Option::is_some) {
        true => scope.with(Dollar::Leftover { has_fields }),
        false => scope.clone(),
    };
    let mut passes = vec![Test::from(true); table.rules.len()];
    let mut columns = Vec::new();
    for (column, subject) in table.inputs.iter().zip(&subjects) {
        columns.extend(conditions(column, subject.as_ref(), table, &leftover, &mut passes)?);
    }

    let (mut outputs, mut computable) = (Vec::new(), Vec::new());
    for (at, row) in table.rules.iter().enumerate() {
        // If only one column has a field, a rule that tests it leaves its value in `$`.
        let fields = table
            .inputs
            .iter()
            .zip(&subjects)
            .filter_map(|(column, it)| Some((column, it.as_ref()?)));
        let scope = match Vec::from_iter(fields)[..] {
            [(column, only)] if row.cell(&column.id).is_some() && is_alone(column, table) => {
                scope.with(Dollar::of(only.value.clone()))
            }
            _ => leftover.clone(),
        };
        let Attempt { value, fails } =
            output(table, row, &scope).map_err(|halt| in_row(halt, at))?;
        passes[at] = passes[at].and(&fails.not());
        computable.push(predicate(&fails.not()));
        outputs.push(Some(value).filter(|_| !passes[at].is(false)));
    }
    columns.push((Condition { header: "actions have values".into(), subject: None }, computable));
    columns.retain(|(_, cells)| {
        cells.iter().zip(&outputs).any(|(cell, row)| row.is_some() && !cell.is_empty())
    });

    let gathers = table.hit_policy == Hit::First && table.outputs.iter().any(|it| path(it).1);
    let is_list = gathers || table.hit_policy == Hit::Collect;
    if outputs.iter().all(Option::is_none) {
        return Ok(if table.hit_policy == Hit::Collect { Value::items([]) } else { Value::null() });
    }
    let (name, variable) = (ledger.fresh(&[&title.to_snake_case()]), ledger.variable(0));
    let mut actions = Actions::new(ledger, Code::name(if is_list { &variable } else { &name }));
    let record = actions.gather(&[], &outputs)?;
    let record = actions.with_holder(record);
    let (actions, action_cells) = actions.finish(table.rules.len());
    let rule = |(at, row): (usize, &Row)| {
        let all = columns.iter().map(|it| &it.1).chain(&action_cells);
        let is_disabled = outputs[at].is_none();
        let cells =
            all.map(|cells| if is_disabled { String::new() } else { cells[at].clone() }).collect();
        let description = row.cell("_description").unwrap_or_default().into();
        Rule { is_disabled, description, cells, ..Rule::default() }
    };
    let rules = table.rules.iter().enumerate().map(rule).collect();
    let is_optional = !is_list && !passes.iter().any(|test| test.is(true));
    let written = RuleTable {
        conditions: columns.into_iter().map(|it| it.0).collect(),
        actions,
        rules,
        policy: if is_list { Policy::All } else { Policy::First },
        settings: is_optional.then(|| ("optional".to_owned(), true.into())).into_iter().collect(),
    };
    let code = Code::name(&name);
    ledger.block.borrow_mut().tables.push((name, written));
    if !is_list {
        let miss = if is_optional { Test::null(&code) } else { false.into() };
        return ledger.choose(&miss, &Value::null(), &record);
    }
    let rows = if record.code() == Code::name(&variable) {
        code
    } else {
        Code::each(&variable, &code, &record.code())
    };
    let rows = Term::new(rows, Kind::list(record.shape()?));
    if gathers {
        gathered(table, &ledger.named(&[title, "rows"], &rows.into()), &scope)
    } else {
        Ok(rows.into())
    }
}

fn in_row(halt: Halt, at: usize) -> Halt {
    halt.at(&format!("row {}", at + 1))
}

/// Where an output column writes, and whether it lists the values of all rules that match.
fn path(column: &Column) -> (&str, bool) {
    let field = column.field.as_deref().unwrap_or_default().trim();
    field.strip_suffix("[]").map_or((field, false), |base| (base.trim_end(), true))
}

/// Whether no other column has a field.
fn is_alone(column: &Column, table: &Table) -> bool {
    table.inputs.iter().all(|it| it.id == column.id || it.field.is_none())
}

fn predicate(test: &Test) -> String {
    if test.constant().is_some() { String::new() } else { test.holds.to_string() }
}

/// What a column tests, if it has a field and some cell.
fn subject(column: &Column, table: &Table, scope: &Scope<'_>) -> Outcome<Option<Attempt>> {
    let is_used = table.rules.iter().any(|row| row.cell(&column.id).is_some());
    let Some(field) = column.field.as_deref().filter(|it| is_used && it.trim() != "$") else {
        return Ok(None);
    };

    let scope = if is_alone(column, table) {
        scope.clone()
    } else {
        scope.with(Dollar::Leftover { has_fields: true })
    };
    let Attempt { value, fails } = scope.attempt(field)?;
    // A table may read its columns before it knows whether a cell needs them.
    let value = scope.ledger.choose(&fails, &Value::null(), &value)?;
    let is_only_null = value.is_null() == fails;
    let value = scope.ledger.named(&[column.name.as_deref().unwrap_or("column")], &value);
    Ok(Some(Attempt { fails: if is_only_null { value.is_null() } else { fails }, value }))
}

/// A column of plain cells, and one of predicates for those that are not. Narrows what `passes`.
fn conditions(
    column: &Column,
    subject: Option<&Attempt>,
    table: &Table,
    scope: &Scope<'_>,
    passes: &mut [Test],
) -> Outcome<Vec<Cells>> {
    let blank = vec![String::new(); table.rules.len()];
    let (mut plain, mut predicates) = (blank.clone(), blank);
    for (at, row) in table.rules.iter().enumerate() {
        let Some(source) = row.cell(&column.id) else { continue };
        let (test, cell) = match subject {
            None if column.field.is_some() => {
                (scope.cell(source).map_err(|halt| in_row(halt, at))?, None)
            }
            None => (scope.condition(source).map_err(|halt| in_row(halt, at))?, None),
            Some(Attempt { value, fails }) => {
                let value = if *fails == value.is_null() { value.present() } else { value.clone() };
                let is_plain = fails.is(false) || value.is_null().is(false);
                let scope = scope.with(Dollar::of(value));
                let test = fails.not().and(&scope.cell(source).map_err(|halt| in_row(halt, at))?);
                (test, is_plain.then(|| scope.plain_cell(source)).flatten())
            }
        };
        match cell.filter(|_| test.constant().is_none()) {
            Some(cell) => plain[at] = cell,
            None => predicates[at] = predicate(&test),
        }
        passes[at] = passes[at].and(&test);
    }
    let name = column.name.as_deref().map_or("condition", str::trim);
    let tested = subject.map(|it| it.value.code()).map(|code| match code.rank {
        Rank::Path if !code.as_str().contains('`') => Condition::on(code.as_str()),
        _ => Condition { header: name.into(), subject: Some(code.to_string()) },
    });
    let rest = Condition { header: format!("{name} (formula)"), subject: None };
    Ok(tested.map(|it| (it, plain)).into_iter().chain([(rest, predicates)]).collect())
}

/// The object that a rule gives. If one of its cells fails, ZEN goes on to the next rule.
fn output(table: &Table, row: &Row, scope: &Scope<'_>) -> Outcome<Attempt> {
    let (mut object, mut failure) = (Object::new(Vec::new()), Test::from(false));
    let gathers = table.hit_policy == Hit::First && table.outputs.iter().any(|it| path(it).1);
    for column in &table.outputs {
        let ((key, is_listed), Some(source)) = (path(column), row.cell(&column.id)) else {
            continue;
        };
        if key.is_empty() {
            continue;
        }
        let Attempt { mut value, fails } = scope.attempt(source)?;
        if gathers && !(if is_listed { value.is_null() } else { fails.clone() }).is(false) {
            return Halt::refused(
                "in a table that has a column ending in `[]`, a cell may be null or fail",
            );
        }
        if let Value::Object(object) = &mut value {
            Rc::make_mut(object).is_fresh = true;
        }
        (object, failure) = (scope.ledger.insert(&object, key, value)?, failure.or(&fails));
    }
    Ok(Attempt { value: object.into(), fails: failure })
}

/// The first of the rules that match, but with the values of them all in columns that end in `[]`.
fn gathered(table: &Table, rows: &Value, scope: &Scope<'_>) -> Outcome {
    let (ledger, variable) = (scope.ledger, scope.ledger.variable(0));
    let Kind::List(shape) = rows.kind() else { return Ok(Value::null()) };
    let (first, each) =
        (Value::of(rows.code().index(1), &shape), Value::of(Code::name(&variable), &shape));
    let inside = |record: &Value, key: &str| {
        key.split('.').try_fold(record.clone(), |holder, key| match holder {
            Value::Object(object) => ledger.field(&object, key),
            _ => Ok(Value::null()),
        })
    };
    let mut object = Object::new(Vec::new());
    let (listed, single): (Vec<_>, Vec<_>) =
        table.outputs.iter().map(path).filter(|it| !it.0.is_empty()).partition(|it| it.1);
    for (key, _) in single {
        object = ledger.insert(&object, key, inside(&first, key)?)?;
    }
    object = without_certainty(object);
    for (key, _) in listed {
        let value = inside(&each, key)?;
        let all = Code::each(&variable, &rows.code(), &value.code()).index("item != null");
        object = ledger.insert(
            &object,
            key,
            Term::new(all, Kind::list(value.present().shape()?)).into(),
        )?;
    }
    ledger.choose(&Test::of(Code::call("is empty", [&rows.code()])), &Value::null(), &object.into())
}

/// An object whose null fields may be blank cells or null ones.
fn without_certainty(mut object: Object) -> Object {
    for field in &mut object.fields {
        if let Value::Object(inner) = &field.value {
            field.value = without_certainty((**inner).clone()).into();
        }
        field.present = field.value.is_null().is(false).then(|| true.into());
    }
    object
}
