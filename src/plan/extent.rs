//! Infers the scales and sizes of a graph's decimals from its tables and constants.

use hashbrown::HashMap;
use rowmatch_ir::graph::{Graph, Join, Results, Slot};
use rowmatch_ir::plan::Extent;
use rowmatch_ir::{Expr, Kind, Node, Op, Program, Value};

/// The extent of each decimal among `roots` and their parts of which anything is known.
/// It holds wherever the decimal is neither null nor failed.
pub fn infer(
    graph: &Graph,
    joins: &HashMap<Slot, &Join>,
    program: &Program,
    roots: &[Expr],
) -> HashMap<Expr, Extent> {
    let mut inference =
        Inference { graph, program, joins, tables: HashMap::new(), extents: HashMap::new() };
    for expr in program.in_order(roots.iter().copied()) {
        let table = inference.table(expr);
        inference.tables.extend(table.map(|table| (expr, table)));
        let extent = (program.ty(expr).kind == Kind::Decimal).then(|| inference.extent(expr));
        inference.extents.extend(extent.flatten().map(|extent| (expr, extent)));
    }
    inference.extents
}

struct Inference<'g> {
    graph: &'g Graph,
    program: &'g Program,
    joins: &'g HashMap<Slot, &'g Join>,
    /// For each expression that gives a table's results, that table.
    tables: HashMap<Expr, usize>,
    extents: HashMap<Expr, Extent>,
}

impl Inference<'_> {
    fn table(&self, expr: Expr) -> Option<usize> {
        match self.program.node(expr) {
            Node::Input(slot) => self.joins.get(slot).map(|join| join.table),
            Node::Lookup(table, _) => Some(*table as usize),
            Node::Named(_, operand) => self.tables.get(operand).copied(),
            Node::Apply(Op::Require, operands) => self.tables.get(&operands[0]).copied(),
            _ => None,
        }
    }

    fn extent(&self, expr: Expr) -> Option<Extent> {
        let program = self.program;
        let of = |operand: &Expr| self.extents.get(operand).copied();
        match program.node(expr) {
            Node::Constant(constant) => extent_of([constant.get()]),
            Node::Named(_, operand) => of(operand),
            Node::Let(items) => of(items.last()?),
            Node::If([_, branches @ ..]) => {
                let is_null = |branch: Expr| program.value(branch).is_some_and(Value::is_null);
                let extents = branches.iter().filter(|&&branch| !is_null(branch)).map(of);
                extents.reduce(|a, b| Some(a?.union(b?)))?
            }
            Node::Apply(op, operands) => match (op, &operands[..]) {
                (Op::Require | Op::Abs, [value]) => of(value),
                (Op::Assume, [value]) => Some(of(value)?.union(Extent::whole(0))),
                (Op::Convert, &[value]) => match program.ty(value).kind {
                    Kind::Int => Some(Extent::whole(1 << 31)),
                    Kind::Long => Some(Extent::whole(1 << 63)),
                    _ => None,
                },
                (Op::Field(position), [record]) => {
                    let table = &self.graph.tables[*self.tables.get(record)?];
                    of_column(&table.results, *position as usize)
                }
                (Op::Arithmetic(op) | Op::Decimal128(op), [a, b]) => {
                    Some(of(a)?.calculated(*op, of(b)?))
                }
                (Op::Round(_), [value, scale]) => match program.value(*scale)? {
                    Value::Int(scale) => Some(of(value)?.rounded(scale)),
                    _ => None,
                },
                _ => None,
            },
            _ => None,
        }
    }
}

fn of_column(results: &Results, position: usize) -> Option<Extent> {
    let is_constant = !results.computed.contains(&position);
    let cells = results.table.columns[position].dictionary.values();
    is_constant.then(|| extent_of(cells.iter().copied()))?
}

fn extent_of<'a>(values: impl IntoIterator<Item = Value<'a>>) -> Option<Extent> {
    let extents = values.into_iter().filter_map(|value| match value {
        Value::Decimal(value) => Some(Extent::of(value)),
        _ => None,
    });
    extents.reduce(Extent::union)
}
