//! Turns a formula per row into one formula over the row.
//!
//! The cells of a rule table and the predicates of a filter are each their own expression. Those
//! that differ only in the constants that they compare with become one template, and the constants
//! become columns. The result is an ordinary condition, which the planner indexes as any other.

use std::sync::Arc;

use hashbrown::HashMap;

use crate::{
    Column, Comparison, Expr, Field, Kind, Node, Op, Pool, Program, Relation, Table, Type, Value,
};

/// So few cases are quickest with their constants in the code.
const MOST_INLINE_CASES: usize = 4;
/// A test of `x + 1` can be indexed and one of `x + cell` often cannot, but each template is code.
/// Past this many, the constants inside calculations become parameters too.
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
            tabulation.push_expr(program, case);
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
        let (slots, taken, templates, numbers, shapes) = Default::default();
        let first_column = table.columns.len() + 1;
        Tabulation { first_column, slots, taken, templates, numbers, shapes }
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
        for (&slot, &constant) in template.slots.iter().zip(constants) {
            let Slot { values, entries, .. } = &mut self.slots[slot];
            entries.resize(self.shapes.len(), 0);
            entries.push(values.push(constant));
        }
        self.shapes.push(template.number);
    }

    /// Whether a case that needs a new template should go to [`push_expr`](Self::push_expr).
    pub fn is_crowded(&self) -> bool {
        self.templates.len() >= MANY_TEMPLATES
    }

    /// Adds a case that is a whole expression.
    pub fn push_expr(&mut self, program: &mut Program, case: Expr) {
        let (mut walk, slots) = (Walk::default(), self.slots.len());
        let mut expr = self.generalise(program, case, &mut walk);
        if self.is_crowded() && !self.numbers.contains_key(&expr) {
            self.slots.truncate(slots);
            self.taken.clear();
            walk = Walk { depth: Depth::Arithmetic, ..Walk::default() };
            expr = self.generalise(program, case, &mut walk);
        }
        self.push_walked(program, expr, &walk);
    }

    /// Adds a case that no index will look into, so that all its constants can be parameters.
    pub fn push_calculation(&mut self, program: &mut Program, case: Expr) {
        let mut walk = Walk { depth: Depth::Everywhere, ..Walk::default() };
        let expr = self.generalise(program, case, &mut walk);
        self.push_walked(program, expr, &walk);
    }

    fn push_walked(&mut self, program: &Program, expr: Expr, walk: &Walk) {
        let template = self.template(expr);
        let values = walk.constants.iter().filter_map(|&constant| program.value(constant));
        self.push(&template, &values.collect::<Vec<_>>());
    }

    /// Adds the columns to `table`, and gives the bool that is case `entries[row]` on each row.
    pub fn finish(
        self,
        program: &mut Program,
        table: &mut Table,
        name: &str,
        entries: &[u32],
    ) -> Expr {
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

    /// `expr` with a parameter in place of each constant that one of its tests compares with.
    fn generalise(&mut self, program: &mut Program, expr: Expr, walk: &mut Walk) -> Expr {
        let (mut node, ty) = (program.node(expr).clone(), program.ty(expr).clone());
        let takes_parameters = match &node {
            _ if let Some(&done) = walk.done.get(&expr) => return done,
            _ if ty.kind != Kind::Bool && walk.depth == Depth::Tests => return expr,
            // Generated code has a set for a list that it knows.
            Node::Apply(Op::Relate(Relation::HasElement), _) if walk.depth == Depth::Everywhere => {
                false
            }
            Node::Apply(..) | Node::If(_) if walk.depth == Depth::Everywhere => true,
            Node::Apply(Op::Compare(_) | Op::Relate(_) | Op::Arithmetic(_), _) => true,
            Node::Each { .. } => return expr,
            _ => false,
        };
        for operand in node.operands_mut() {
            let is_constant = program.value(*operand).is_some_and(|value| !value.is_null());
            *operand = if takes_parameters
                && is_constant
                && walk.constants.len() < Self::MOST_PARAMETERS
            {
                walk.constants.push(*operand);
                self.parameter(program, program.ty(*operand).clone())
            } else {
                self.generalise(program, *operand, walk)
            };
        }
        *walk.done.entry(expr).or_insert(program.add(node, ty))
    }
}

/// Which constants become parameters.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Depth {
    /// Those that a test compares with.
    #[default]
    Tests,
    /// Those of arithmetic too.
    Arithmetic,
    /// The arguments of functions and the branches of choices too.
    Everywhere,
}

/// The state of generalising one case.
#[derive(Default)]
struct Walk {
    depth: Depth,
    constants: Vec<Expr>,
    /// What is shared stays shared.
    done: HashMap<Expr, Expr>,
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
