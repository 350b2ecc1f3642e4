//! Writes a rule table's actions and hit policy out as IR, since an object file has no decider.

use std::sync::Arc;

use rowmatch_ir::{
    Arithmetic, Column, Comparison, Expr, Fault, Field, Kind, Node, Op, Pool, Program, Table,
    Tabulation, Value,
};
use rowmatch_jit::{Actions, Gathering};

use crate::plan;
use crate::rules::{Aggregate, Policy, RuleTable};

/// The id and the constant actions of each rule, and then those of the defaults.
pub fn rows(rules: &RuleTable) -> Table {
    let (results, mut name) = (&rules.results, "rule_id".to_owned());
    while results.fields.iter().any(|field| field.name == name) {
        name.push('_');
    }
    let mut ids = Pool::default();
    let entries = rules.rules.iter().map(|rule| Value::Long(rule.id)).chain([Value::Null]);
    let entries = entries.map(|id| ids.push(id)).collect();
    let mut rows = Table {
        fields: vec![Field::new(name, Kind::Long.or_null())],
        columns: vec![Column { dictionary: Arc::new(ids), entries }],
        rows: results.rows,
    };
    for at in (0..results.fields.len()).filter(|at| !rules.computed.contains(at)) {
        rows.fields.push(results.fields[at].clone());
        rows.columns.push(results.columns[at].clone());
    }
    rows
}

pub fn plan(rules: &RuleTable) -> Result<Actions, Fault> {
    let (mut program, mut input) = (rules.ruleset.program.clone(), rules.ruleset.input.clone());
    let (program, mut table) = (&mut program, rules.results.clone());
    let fields = &rules.results.fields;
    let all: Vec<Expr> = match rules.policy {
        Policy::Aggregate(Aggregate::Count) => vec![program.constant(Value::Int(1), Kind::Int)],
        _ => (0..fields.len()).map(|at| action(rules, at, program, &mut table)).collect(),
    };
    // Gathering keeps one value for each field, and reads it as if it were part of the event.
    let mut with_state = |join: &dyn Fn(&mut Program, Expr, Expr) -> Expr| -> Vec<Expr> {
        let joined = fields.iter().zip(&all).map(|(field, &value)| {
            let ty = field.ty.with_nullable(true);
            let state = program.add(Node::Input(input.len() as u32), ty.clone());
            input.push(Field::new(&field.name, ty));
            let joined = join(program, state, value);
            program.sharing(&[value], joined)
        });
        joined.collect()
    };
    let values: Vec<Expr> = rules.computed.iter().map(|&at| all[at]).collect();
    let (gathering, roots) = match rules.policy {
        Policy::All | Policy::First | Policy::Unique => (Gathering::Each, values.clone()),
        Policy::Any => {
            let alike = with_state(&is_like);
            let agrees = program.all(alike);
            (Gathering::Agreeing { first: all.clone(), agrees }, [&all[..], &[agrees]].concat())
        }
        Policy::Aggregate(aggregate) => {
            let next = with_state(&|program, total, next| add(program, aggregate, total, next));
            (Gathering::Totalling(next.clone()), [all, next].concat())
        }
    };
    Ok(Actions {
        unit: plan::expressions(program, &input, &table, roots)?,
        numbers: rules.rules.iter().map(|rule| rule.number).collect(),
        computed: rules.computed.iter().map(|&at| fields[at].clone()).collect(),
        values,
        gathering,
        has_default: rules.has_default,
        effective: rules.period.effective,
        expires: rules.period.expires,
    })
}

/// One expression over the event and the row for all the cells of an action.
fn action(rules: &RuleTable, position: usize, program: &mut Program, table: &mut Table) -> Expr {
    let (action, ty) = (&rules.actions[position], table.fields[position].ty.with_nullable(true));
    let Some(cells) = &action.expressions else {
        return program.add(Node::Cell(position as u32), ty);
    };
    let mut tabulation = Tabulation::new(table);
    let parameter = tabulation.parameter(program, ty);
    let constant = tabulation.template(parameter);
    // Every parameter needs a value, whether or not any cell is a constant.
    tabulation.push(&constant, &[Value::Null]);
    for &cell in cells {
        match program.value(cell) {
            Some(value) => tabulation.push(&constant, &[value]),
            None => tabulation.push_expr(program, cell),
        }
    }
    let entries: Vec<u32> = action.cells.entries.iter().map(|entry| entry + 1).collect();
    tabulation.finish(program, table, &action.name, &entries)
}

/// See [`Value::is_like`].
fn is_like(program: &mut Program, a: Expr, b: Expr) -> Expr {
    let both_nan = [a, b].map(|value| is_nan(program, value));
    let cases = [program.compare(Comparison::Equal, a, b), program.all(both_nan)];
    program.any(cases)
}

fn is_nan(program: &mut Program, value: Expr) -> Expr {
    match program.ty(value).kind {
        Kind::Double => program.compare(Comparison::NotEqual, value, value),
        _ => program.bool(false),
    }
}

/// See [`Aggregate::add`]. A count is a sum of ones.
fn add(program: &mut Program, aggregate: Aggregate, total: Expr, next: Expr) -> Expr {
    let mut pick = |comparison| {
        let reasons = [program.compare(comparison, next, total), is_nan(program, next)];
        let is_better = program.any(reasons);
        program.choose(is_better, next, total)
    };
    let of_both = match aggregate {
        Aggregate::Min => pick(Comparison::Less),
        Aggregate::Max => pick(Comparison::Greater),
        Aggregate::Sum | Aggregate::Count => {
            let (kind, sides) =
                (program.ty(total).kind.clone(), [total, next].map(|it| program.require(it)));
            program.apply(Op::Arithmetic(Arithmetic::Add), &sides, kind)
        }
    };
    let [is_first, is_left_out] = [total, next].map(|value| program.is_null(value));
    let with_next = program.choose(is_first, next, of_both);
    program.choose(is_left_out, total, with_next)
}
