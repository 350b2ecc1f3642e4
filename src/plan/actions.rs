//! Writes a rule table's actions and hit policy out as expressions over the event and the row.

use rowmatch_ir::plan::{Actions, Gathering, Plan, Unit};
use rowmatch_ir::rules::{Aggregate, Policy, RuleTable};
use rowmatch_ir::{
    Arithmetic, Column, Comparison, Expr, Fault, Field, Kind, Node, Op, Program, Table, Tabulation,
    Value,
};

use super::{Indexing, Planner};

/// Whether the results are more than the constants of the rules that are found.
pub fn has_work(rules: &RuleTable, search: &Plan) -> bool {
    let may_tie = rules.policy == Policy::Longest && !search.matches.first_only;
    !rules.computed.is_empty() || rules.policy == Policy::Any || may_tie
}

/// Plans that work, and adds what it reads to `units`.
pub fn plan(rules: &RuleTable, units: &mut Vec<Unit>) -> Result<Actions, Fault> {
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
        Policy::Longest => {
            // The first rule's tier is kept, and any other rule has to be shorter.
            let tiers = rules.rules.iter().map(|rule| Value::Int(rule.tier as i32));
            let tier = program.add(Node::Cell(table.columns.len() as u32), Kind::Int);
            table.columns.push(Column::of(tiers.chain([Value::Int(0)])));
            table.fields.push(Field::new("tier", Kind::Int));
            let first = program.add(Node::Input(input.len() as u32), Kind::Int);
            input.push(Field::new("tier", Kind::Int));
            let agrees = program.compare(Comparison::NotEqual, first, tier);
            let roots = [&values[..], &[tier, agrees]].concat();
            (Gathering::Agreeing { first: vec![tier], agrees }, roots)
        }
        Policy::Aggregate(aggregate) => {
            let next = with_state(&|program, total, next| add(program, aggregate, total, next));
            (Gathering::Totalling(next.clone()), [all, next].concat())
        }
    };
    units.push(Planner::new(program, &table, Indexing::None).finish(&input, roots)?);
    Ok(Actions { unit: units.len() - 1, values, gathering })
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
            None => tabulation.push_calculation(cell),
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
