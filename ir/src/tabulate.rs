//! Turns a formula per row into one formula over the row.
//!
//! The cells of a rule table and the predicates of a filter are each their own expression. Those
//! that differ only in the constants that they compare with become one template, and the constants
//! become columns. The result is an ordinary condition, which the planner indexes as any other.

use std::sync::Arc;

use hashbrown::HashMap;

use crate::{Column, Comparison, Expr, Field, Kind, Node, Op, Pool, Program, Table, Type, Value};

/// So few cases are quickest with their constants in the code.
const MOST_INLINE_CASES: usize = 4;
/// Each slot is a column, so a case with more constants than this keeps the rest to itself.
const MOST_SLOTS: usize = 64;

/// The bool that is `cases[entries[row]]` on each row of `table`. The cases read only the event.
/// The columns that this takes are added to `table`, with names that begin with `name`.
pub fn tabulate(
    program: &mut Program,
    table: &mut Table,
    name: &str,
    cases: &[Expr],
    entries: &Arc<[u32]>,
) -> Expr {
    let mut builder = Builder { program, first_column: table.columns.len() + 1, slots: Vec::new() };
    let (mut templates, mut numbers, mut shapes) = (Vec::new(), HashMap::new(), Pool::default());
    for (case, &expr) in cases.iter().enumerate() {
        let template =
            if cases.len() > MOST_INLINE_CASES { builder.template(expr, case) } else { expr };
        let number = *numbers.entry(template).or_insert_with(|| {
            templates.push(template);
            templates.len() - 1
        });
        shapes.push(Value::Int(number as i32));
    }

    let Builder { program, slots, .. } = builder;
    let mut add = |name: String, ty: Type, dictionary: Pool| {
        table.fields.push(Field { name, ty });
        table
            .columns
            .push(Column { dictionary: Arc::new(dictionary), entries: Arc::clone(entries) });
        table.columns.len() as u32 - 1
    };
    let shape = add(format!("{name}.form"), Kind::Int.into(), shapes);
    for (number, Slot { ty, mut constants }) in (1..).zip(slots) {
        // A case that does not use a slot never reads it, so any value that occurs there will do.
        constants.resize(cases.len(), constants[0]);
        let mut dictionary = Pool::default();
        for value in constants.iter().filter_map(|&constant| program.value(constant)) {
            dictionary.push(value);
        }
        add(format!("{name}.{number}"), ty, dictionary);
    }
    let shape = program.add(Node::Cell(shape), Kind::Int);
    switch(program, shape, &templates, 0)
}

struct Builder<'p> {
    program: &'p mut Program,
    first_column: usize,
    slots: Vec<Slot>,
}

/// A column of constants, shared by all templates.
struct Slot {
    ty: Type,
    /// One for each case so far.
    constants: Vec<Expr>,
}

impl Builder<'_> {
    /// `expr` with a cell in place of each constant that one of its tests compares with.
    fn template(&mut self, expr: Expr, case: usize) -> Expr {
        let node = self.program.node(expr).clone();
        let is_test = matches!(node, Node::Apply(Op::Compare(_) | Op::Relate(_), _));
        let operands = |builder: &mut Self| -> Box<[Expr]> {
            let replace = |&operand: &Expr| match builder.program.value(operand) {
                Some(value) if is_test && !value.is_null() => builder.cell(operand, case),
                _ if is_test => operand,
                _ => builder.template(operand, case),
            };
            node.operands().iter().map(replace).collect()
        };
        let rebuilt = match &node {
            _ if *self.program.ty(expr) != Kind::Bool.into() => return expr,
            Node::All(_) => Node::All(operands(self)),
            Node::Any(_) => Node::Any(operands(self)),
            Node::Apply(op, _) if is_test || *op == Op::Not => {
                Node::Apply(op.clone(), operands(self))
            }
            Node::If(branches) => Node::If(branches.map(|branch| self.template(branch, case))),
            Node::Let(items) => {
                let (shared, body) = items.split_at(items.len() - 1);
                // A shared bool is mentioned many times, and would be copied for each.
                if shared.iter().any(|&item| self.program.ty(item).kind == Kind::Bool) {
                    return expr;
                }
                Node::Let(shared.iter().copied().chain([self.template(body[0], case)]).collect())
            }
            _ => return expr,
        };
        self.program.add(rebuilt, Kind::Bool)
    }

    /// The first column of the constant's type that `case` has not used yet.
    fn cell(&mut self, constant: Expr, case: usize) -> Expr {
        let ty = self.program.ty(constant).clone();
        let is_free = |slot: &Slot| slot.ty == ty && slot.constants.len() <= case;
        let position = match self.slots.iter().position(is_free) {
            Some(position) => position,
            None if self.slots.len() == MOST_SLOTS => return constant,
            None => {
                self.slots.push(Slot { ty: ty.clone(), constants: Vec::new() });
                self.slots.len() - 1
            }
        };
        self.slots[position].constants.resize(case + 1, constant);
        self.program.add(Node::Cell((self.first_column + position) as u32), ty)
    }
}

/// Picks among `templates`, numbered from `first`, by halving.
fn switch(program: &mut Program, shape: Expr, templates: &[Expr], first: usize) -> Expr {
    match templates {
        [] => program.bool(false),
        [only] => *only,
        _ => {
            let (low, high) = templates.split_at(templates.len() / 2);
            let middle = program.constant(Value::Int((first + low.len()) as i32), Kind::Int);
            let is_low = program.compare(Comparison::Less, shape, middle);
            let low_case = switch(program, shape, low, first);
            let high_case = switch(program, shape, high, first + low.len());
            program.choose(is_low, low_case, high_case)
        }
    }
}
