//! The terms that tables and formulas test, each with one axis for the whole model.

use std::rc::Rc;

use bumpalo::Bump;
use hashbrown::{HashMap, HashSet};
use rowmatch_ir::{
    Allowed, Comparison, Expr, Kind, Limit, Node, Op, Program, Relation, Type, Value,
};

use super::link::Link;
use super::routes::Routes;
use crate::analyze::axis::{Axis, AxisTest};
use crate::analyze::space::{Meaning, Space};
use crate::model::Model;
use crate::plan::boxes::Coded;
use crate::plan::{Computed, TestOp};

pub struct Variables<'a> {
    pub terms: Vec<Term>,
    /// One for each term.
    pub axes: Vec<Axis<'a>>,
    known: HashMap<Key, usize>,
    /// The comparisons of a free variable with a constant that formulas make.
    pub tests: HashMap<Expr, Test>,
    /// For each site, how each axis of its table's space maps to a variable.
    pub links: Vec<Vec<Link>>,
    /// For each site, the variables that are constant cells of its result.
    pub cells: Vec<Vec<Cells>>,
}

/// What a variable measures.
pub struct Term {
    pub key: Key,
    pub ty: Type,
    /// Whether an event can give it any value, as it can a field of the input.
    pub is_free: bool,
    /// The variables of its fields, if it is a free record.
    pub members: Vec<usize>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key {
    pub root: Expr,
    /// Its position in each record on the way from the root.
    pub path: Vec<usize>,
    pub reading: Reading,
}

/// How a table reads a value. One axis cannot serve two ways.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Reading {
    /// Whether it is a part of the table's condition, which some events never get to evaluate.
    pub is_calculation: bool,
    pub is_folded: bool,
    pub is_backward: bool,
}

#[derive(Clone, Copy)]
pub struct Test {
    pub variable: usize,
    /// Its position among the tests of that variable's axis.
    pub position: usize,
    pub is_negated: bool,
}

/// A column of a table's results that a later table tests.
pub struct Cells {
    pub variable: usize,
    /// The code of each row, and then of the defaults.
    pub codes: Vec<Option<u32>>,
    /// The rows of each code.
    pub rows: Vec<Vec<u32>>,
}

impl Key {
    /// The value at `path` in `expr`, by its shortest name.
    pub fn of(program: &Program, mut root: Expr, mut path: Vec<usize>) -> Key {
        loop {
            root = match program.node(root) {
                Node::Named(_, inner) => *inner,
                Node::Let(items) => items[items.len() - 1],
                Node::Apply(Op::Require | Op::Assume, inner) => inner[0],
                Node::Apply(Op::Field(at), record) => {
                    path.insert(0, *at as usize);
                    record[0]
                }
                Node::Apply(Op::Record, fields) if !path.is_empty() => fields[path.remove(0)],
                _ => return Key { root, path, reading: Reading::default() },
            };
        }
    }

    fn ty(&self, program: &Program) -> Type {
        let member = |outer: Type, &at: &usize| match outer.kind.plain() {
            Kind::Record(fields) => fields[at].ty.clone(),
            _ => outer,
        };
        self.path.iter().fold(program.ty(self.root).clone(), member)
    }
}

/// The variables and their tests, before their values are numbered.
#[derive(Default)]
struct Builder<'m> {
    terms: Vec<Term>,
    known: HashMap<Key, usize>,
    uses: Vec<Vec<AxisTest>>,
    allowed: HashMap<usize, &'m Allowed>,
    tests: HashMap<Expr, Test>,
}

impl<'a> Variables<'a> {
    /// `spaces` has one for each table of the model.
    pub fn new(model: &Model, routes: &mut Routes, spaces: &[Space<'_>], arena: &'a Bump) -> Self {
        let mut builder = Builder::default();
        builder.add_inputs(model, routes);
        let of_sites = (0..routes.sites.len()).map(|site| builder.add_site(routes, site, spaces));
        let of_sites: Vec<Vec<usize>> = of_sites.collect();
        let needs = routes.by_table.iter().flatten().map(|route| route.need);
        let actions = routes.sites.iter().flat_map(|site| site.actions.iter().flatten().flatten());
        let roots = builder.terms.iter().map(|term| term.key.root);
        for expr in routes.program.in_order(roots.chain(needs).chain(actions.copied())) {
            builder.add_test(&routes.program, expr);
        }

        let (mut axes, mut cells) =
            (Vec::new(), Vec::from_iter(of_sites.iter().map(|_| Vec::new())));
        let Builder { terms, known, uses, allowed, tests } = builder;
        for (variable, (term, mut uses)) in terms.iter().zip(uses).enumerate() {
            let column = constant_cells(model, routes, term);
            let values = column.iter().flat_map(|(_, values)| values.iter().copied());
            let values = Vec::from_iter(values.filter(|value| !value.is_null()));
            uses.extend(column.is_some().then(|| one_of(Value::List(&values))));
            let given = HashSet::<Value<'_>>::from_iter(values.iter().map(|&it| canonical(it)));
            let limit = allowed.get(&variable);
            let allows = |value: Value<'_>| match column {
                Some(_) => given.contains(&canonical(value)),
                None => limit.is_none_or(|limit| limit.admits(value)),
            };
            let mut axis =
                Axis::new(String::new(), &term.ty, model.timezone(), &uses, &allows, arena);
            axis.is_folded = term.key.reading.is_folded;
            if let Some((site, values)) = &column {
                let codes = Vec::from_iter(values.iter().map(|&value| axis.code_of(value)));
                let mut rows = vec![Vec::new(); axis.codes() as usize];
                for (row, code) in (0..).zip(&codes) {
                    code.iter().for_each(|&code| rows[code as usize].push(row));
                }
                cells[*site].push(Cells { variable, codes, rows });
            }
            axes.push(axis);
        }
        let links = routes.sites.iter().zip(of_sites).map(|(site, variables)| {
            let own = spaces[site.table].axes.iter().zip(variables);
            own.map(|(axis, variable)| Link::new(axis, variable, &axes[variable])).collect()
        });
        let links = links.collect();
        Variables { terms, axes, known, tests, links, cells }
    }

    pub fn find(&self, key: &Key) -> Option<usize> {
        self.known.get(key).copied()
    }

    /// The free variable that `expr` just reads, if there is one.
    pub fn free(&self, program: &Program, expr: Expr) -> Option<usize> {
        self.find(&Key::of(program, expr, Vec::new())).filter(|&it| self.terms[it].is_free)
    }
}

impl<'m> Builder<'m> {
    fn variable(&mut self, program: &Program, key: Key) -> usize {
        *self.known.entry(key).or_insert_with_key(|key| {
            let (key, ty) = (key.clone(), key.ty(program));
            self.terms.push(Term { key, ty, is_free: false, members: Vec::new() });
            self.uses.push(Vec::new());
            self.terms.len() - 1
        })
    }

    fn add_free(&mut self, program: &Program, root: Expr, path: &[usize]) -> usize {
        let variable = self.variable(program, Key::of(program, root, path.to_vec()));
        let fields =
            if let Kind::Record(it) = &self.terms[variable].ty.kind { it.len() } else { 0 };
        let members = (0..fields).map(|at| self.add_free(program, root, &[path, &[at]].concat()));
        self.terms[variable].members = members.collect();
        self.terms[variable].is_free = true;
        variable
    }

    fn add_inputs(&mut self, model: &'m Model, routes: &Routes) {
        let program = &routes.program;
        let elements = routes.by_table.iter().flatten().flat_map(|it| &it.loops).map(|it| it.1);
        for root in routes.inputs.iter().flatten().copied().chain(elements) {
            self.add_free(program, root, &[]);
        }
        for (input, fields) in model.graph().inputs.iter().zip(&routes.inputs) {
            for allowed in &input.allowed {
                let key = Key::of(program, fields[allowed.path[0]], allowed.path[1..].to_vec());
                let variable = self.variable(program, key);
                self.allowed.insert(variable, allowed);
                match &allowed.limit {
                    Limit::Values(list) => self.uses[variable].push(one_of(list.get())),
                    Limit::Range(bounds) => self.uses[variable].extend(
                        bounds.iter().map(|(op, bound)| against(TestOp::Compare(*op), bound.get())),
                    ),
                }
            }
        }
    }

    /// The variable of each axis of a site's table.
    fn add_site(&mut self, routes: &mut Routes, site: usize, spaces: &[Space<'_>]) -> Vec<usize> {
        let (program, site) = (&mut routes.program, &routes.sites[site]);
        let space = &spaces[site.table];
        let variables = space.axes.iter().enumerate().map(|(at, axis)| {
            let (key, is_calculation) = match space.meaning(at) {
                Meaning::Field(path) => {
                    (Key::of(program, site.arguments[path[0]], path[1..].to_vec()), false)
                }
                Meaning::Calculation(from, expr) => {
                    let mut copy = [expr];
                    Routes::adopt(program, from, &mut copy, &site.arguments);
                    (Key { root: copy[0], path: Vec::new(), reading: Reading::default() }, true)
                }
            };
            let (is_folded, is_backward) = (axis.is_folded, axis.is_backward);
            let reading = Reading { is_calculation, is_folded, is_backward };
            let variable = self.variable(program, Key { reading, ..key });
            self.uses[variable].extend(axis.uses.iter().cloned());
            variable
        });
        variables.collect()
    }

    /// Cuts the axis of a free variable where `expr` tests it, if it does.
    fn add_test(&mut self, program: &Program, expr: Expr) -> Option<()> {
        let Node::Apply(op, operands) = program.node(expr) else { return None };
        let is_negated = *op == Op::Compare(Comparison::NotEqual);
        let compare = |it| TestOp::Compare(if is_negated { Comparison::Equal } else { it });
        let (term, op, constant) = match (op, &**operands) {
            (Op::IsNull, &[term]) => (term, compare(Comparison::Equal), Value::Null),
            (Op::Compare(op), &[a, b]) => match program.value(b) {
                Some(constant) => (a, compare(*op), constant),
                None => (b, compare(op.swapped()), program.value(a)?),
            },
            (Op::Relate(it @ Relation::StartsWith), &[a, b]) => {
                (a, TestOp::Has(*it), program.value(b)?)
            }
            (Op::Relate(it @ Relation::HasElement), &[a, b]) => {
                (b, TestOp::In(*it), program.value(a)?)
            }
            _ => return None,
        };
        let key = Key::of(program, term, Vec::new());
        let (key, by_order_key) = match program.node(key.root) {
            Node::Apply(Op::Convert, inner) if program.ty(key.root).kind.is_number() => {
                (Key::of(program, inner[0], Vec::new()), false)
            }
            Node::Apply(Op::OrderKey { .. }, inner)
                if program.ty(inner[0]).kind == Kind::Double =>
            {
                (Key::of(program, inner[0], Vec::new()), true)
            }
            _ => (key, false),
        };
        let variable = *self.known.get(&key).filter(|&&it| self.terms[it].is_free)?;
        (constant.is_null() || Kind::SCALARS.contains(&self.terms[variable].ty.kind))
            .then_some(())?;
        self.tests.insert(expr, Test { variable, position: self.uses[variable].len(), is_negated });
        self.uses[variable].push(AxisTest { by_order_key, ..against(op, constant) });
        Some(())
    }
}

/// If `term` is a constant cell of the one row that a site gives: the site, and the cell of each row.
fn constant_cells<'m>(
    model: &'m Model,
    routes: &Routes,
    term: &Term,
) -> Option<(usize, Vec<Value<'m>>)> {
    let (&site, &[field]) = (routes.site_of.get(&term.key.root)?, &term.key.path[..]) else {
        return None;
    };
    let table = &model.tables()[routes.sites[site].table];
    let (results, is_plain) = (&table.lookup.results, term.key.reading == Reading::default());
    let rows = table.ruleset().table.rows + usize::from(results.default_row().is_some());
    (is_plain && Kind::SCALARS.contains(&term.ty.kind) && !results.computed.contains(&field))
        .then(|| (site, (0..rows).map(|row| results.table.columns[field].get(row)).collect()))
}

/// The one form of the numbers that share a code.
fn canonical(value: Value<'_>) -> Value<'_> {
    match value {
        Value::Decimal(number) => number.without_trailing_zeros().into(),
        Value::Double(0.0) => Value::Double(0.0),
        _ => value,
    }
}

fn against(op: TestOp, constant: Value<'_>) -> AxisTest {
    AxisTest { op, cells: Rc::new(Computed::constant(constant)), by_order_key: false }
}

fn one_of(list: Value<'_>) -> AxisTest {
    against(TestOp::In(Relation::HasElement), list)
}
