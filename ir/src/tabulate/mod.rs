//! Turns a formula per row into one formula over the row.
//!
//! The cells of a rule table and the predicates of a filter are each their own expression. Those
//! that differ only in the constants that they compare with become one template, and the constants
//! become columns. The result is an ordinary condition, which the planner indexes as any other.

mod families;

use std::sync::Arc;

use hashbrown::HashMap;

use crate::{Column, Comparison, Expr, Field, Kind, Node, Pool, Program, Table, Type, Value};
use families::{Case, Purpose};

/// So few cases are quickest with their constants in the code.
const MOST_INLINE_CASES: usize = 4;
/// Each template is code, and is folded into each row.
const MANY_TEMPLATES: usize = 16;

/// The bool that is `cases[entries[row]]` on each row of `table`. The cases read only the event.
/// The columns that this takes are added to `table`, with names that begin with `name`.
pub fn tabulate(
    program: &mut Program,
    table: &mut Table,
    name: &str,
    cases: &[Expr],
    entries: &Arc<[u32]>,
) -> Expr {
    let mut tabulation = Tabulation::new(table);
    for &case in cases {
        if cases.len() > MOST_INLINE_CASES {
            tabulation.push_expr(case);
        } else {
            let template = tabulation.template(case);
            tabulation.push(&template, &[]);
        }
    }
    tabulation.finish(program, table, name, entries)
}

/// [`tabulate`] step by step. A caller that knows which of its cases share a template builds IR
/// once per template, and gives just the constants of each case.
pub struct Tabulation {
    first_column: usize,
    slots: Vec<Slot>,
    /// The slots that the template being built has taken.
    taken: Vec<usize>,
    templates: Vec<Expr>,
    numbers: HashMap<Expr, u32>,
    /// The number of each case's template.
    shapes: Vec<u32>,
    /// The cases that are whole expressions, which get their templates once all are known.
    expressions: Vec<Case>,
}

/// A bool with parameters in place of constants.
pub struct Template {
    number: u32,
    slots: Vec<usize>,
}

/// A column of constants, shared by all templates.
struct Slot {
    ty: Type,
    values: Pool,
    /// The entry in `values` of each case, up to the last that uses the slot. The other cases
    /// never read it, so any entry will do for them.
    entries: Vec<u32>,
}

impl Tabulation {
    /// Each parameter is a column, so a case with more constants than this keeps them to itself.
    pub const MOST_PARAMETERS: usize = 64;

    /// Starts on columns that will follow those that `table` has now.
    pub fn new(table: &Table) -> Tabulation {
        let (slots, taken, templates, numbers, shapes, expressions) = Default::default();
        let first_column = table.columns.len() + 1;
        Tabulation { first_column, slots, taken, templates, numbers, shapes, expressions }
    }

    /// The next parameter of the template that is being built.
    pub fn parameter(&mut self, program: &mut Program, ty: Type) -> Expr {
        let is_free = |&at: &usize| self.slots[at].ty == ty && !self.taken.contains(&at);
        let position = (0..self.slots.len()).find(is_free).unwrap_or_else(|| {
            self.slots.push(Slot { ty: ty.clone(), values: Pool::default(), entries: Vec::new() });
            self.slots.len() - 1
        });
        self.taken.push(position);
        program.add(Node::Cell((self.first_column + position) as u32), ty)
    }

    /// Ends a template, which is `expr` over the parameters made since the last one ended.
    pub fn template(&mut self, expr: Expr) -> Template {
        let number = *self.numbers.entry(expr).or_insert_with(|| {
            self.templates.push(expr);
            self.templates.len() as u32 - 1
        });
        Template { number, slots: std::mem::take(&mut self.taken) }
    }

    /// Adds the case that is `template` with a constant for each parameter.
    pub fn push(&mut self, template: &Template, constants: &[Value<'_>]) {
        self.shapes.push(0);
        self.set(self.shapes.len() - 1, template, constants.iter().copied());
    }

    fn set<'v>(
        &mut self,
        case: usize,
        template: &Template,
        constants: impl Iterator<Item = Value<'v>>,
    ) {
        for (&slot, constant) in template.slots.iter().zip(constants) {
            let Slot { values, entries, .. } = &mut self.slots[slot];
            entries.resize(entries.len().max(case + 1), 0);
            entries[case] = values.push(constant);
        }
        self.shapes[case] = template.number;
    }

    /// Whether there are so many templates that a case should go out of its way to share one.
    pub fn is_crowded(&self) -> bool {
        self.templates.len() >= MANY_TEMPLATES
    }

    /// Adds a case that is a whole test.
    pub fn push_expr(&mut self, expr: Expr) {
        self.put_off(expr, Purpose::Test);
    }

    /// Adds a case that no index will look into.
    pub fn push_calculation(&mut self, expr: Expr) {
        self.put_off(expr, Purpose::Calculation);
    }

    fn put_off(&mut self, expr: Expr, purpose: Purpose) {
        self.expressions.push(Case { number: self.shapes.len(), expr, purpose });
        self.shapes.push(0);
    }

    /// Adds the columns to `table`, and gives the bool that is case `entries[row]` on each row.
    pub fn finish(
        mut self,
        program: &mut Program,
        table: &mut Table,
        name: &str,
        entries: &[u32],
    ) -> Expr {
        self.settle_expressions(program);
        let mut add = |name: String, ty: Type, dictionary: Pool, of_case: &[u32]| {
            let entry = |&case: &u32| of_case.get(case as usize).copied().unwrap_or(0);
            let column = Column {
                dictionary: Arc::new(dictionary),
                entries: entries.iter().map(entry).collect(),
            };
            table.fields.push(Field { name, ty });
            table.columns.push(column);
        };
        let mut numbers = Pool::default();
        (0..self.templates.len()).for_each(|number| _ = numbers.push(Value::Int(number as i32)));
        add(format!("{name}.form"), Kind::Int.into(), numbers, &self.shapes);
        for (number, Slot { ty, values, entries }) in (1..).zip(self.slots) {
            add(format!("{name}.{number}"), ty, values, &entries);
        }
        let shape = program.add(Node::Cell(self.first_column as u32 - 1), Kind::Int);
        switch(program, shape, &self.templates, 0)
    }
}

/// The one of `templates`, numbered from `first`, that the int `shape` picks. It tests by halving.
pub fn switch(program: &mut Program, shape: Expr, templates: &[Expr], first: usize) -> Expr {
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
