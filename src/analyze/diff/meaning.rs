//! Numbers the formulas of two models so that those of one meaning have one number.
//!
//! Spelling, dialect and the names of constants make no difference. A field counts by its name, so
//! a formula keeps its number when fields are added or moved before it. So does a table, whose rows
//! are compared on their own.

use std::mem::{Discriminant, discriminant};

use hashbrown::HashMap;
use rowmatch_ir::graph::Graph;
use rowmatch_ir::{Expr, Kind, Loop, Node, Op};

/// The numbers of one formula. Those with equal numbers give equal values, and others may too.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Meaning {
    /// That of all it does, with each name of a decision replaced by its formula.
    pub whole: u32,
    /// That of what it does itself, whatever those names stand for.
    pub own: u32,
}

impl Meaning {
    /// Whether the formula has changed in itself, and that is more than a new way to name its parts.
    pub fn is_edit_of(self, old: Meaning) -> bool {
        self.whole != old.whole && self.own != old.own
    }
}

pub struct Meanings<'g> {
    graphs: [&'g Graph; 2],
    numbers: HashMap<(Head<'g>, Vec<u32>), u32>,
    /// Those of the expressions of each model, as far as they have been asked for.
    known: [HashMap<Expr, Meaning>; 2],
}

/// What an expression does with its operands.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Head<'g> {
    /// Reads a field of the event or, with an operand, of a record.
    Field(&'g str),
    Definition(&'g str),
    /// A table, the names of its arguments, and whether it gives a list or may give null.
    Lookup(&'g str, Vec<&'g str>, [bool; 2]),
    /// A node without operands, with its kind and its text, which has every digit of a decimal.
    Leaf(&'g Node, &'g Kind, Option<String>),
    /// An operation, with the kinds of its result and operands if it depends on them.
    Apply(&'g Op, Vec<&'g Kind>),
    Each(Loop, u8),
    Element(u8),
    Control(Discriminant<Node>),
}

impl<'g> Meanings<'g> {
    pub fn new(graphs: [&'g Graph; 2]) -> Meanings<'g> {
        Meanings { graphs, numbers: HashMap::new(), known: Default::default() }
    }

    /// That of the field of this name.
    pub fn of_field(&mut self, name: &'g str) -> Meaning {
        let number = self.number(Head::Field(name), Vec::new());
        Meaning { whole: number, own: number }
    }

    /// That of an expression of the model on this `side`.
    pub fn of(&mut self, side: usize, expr: Expr) -> Meaning {
        let mut parts = Vec::new();
        self.graphs[side].program.walk([expr], |part| {
            let is_new = !self.known[side].contains_key(&part);
            parts.extend(is_new.then_some(part));
            is_new
        });
        parts.sort_unstable();
        for part in parts {
            let meaning = self.given_operands(side, part);
            self.known[side].insert(part, meaning);
        }
        self.known[side][&expr]
    }

    fn given_operands(&mut self, side: usize, expr: Expr) -> Meaning {
        let graph = self.graphs[side];
        let (head, operands) = parts(graph, expr);
        let operands = Vec::from_iter(operands.iter().map(|operand| self.known[side][operand]));
        match *graph.program.node(expr) {
            Node::Named(at, _) if graph.definitions[at as usize].is_local => operands[0],
            Node::Named(..) => Meaning { own: self.number(head, Vec::new()), ..operands[0] },
            _ => Meaning {
                whole: self.number(head.clone(), operands.iter().map(|it| it.whole).collect()),
                own: self.number(head, operands.iter().map(|it| it.own).collect()),
            },
        }
    }

    fn number(&mut self, head: Head<'g>, operands: Vec<u32>) -> u32 {
        let next = self.numbers.len() as u32;
        *self.numbers.entry((head, operands)).or_insert(next)
    }
}

fn parts(
    Graph { program, slots, tables, definitions, .. }: &Graph,
    expr: Expr,
) -> (Head<'_>, Vec<Expr>) {
    let (node, kind) = (program.node(expr), |expr: &Expr| &program.ty(*expr).kind);
    let head = match node {
        Node::Input(slot) => Head::Field(&slots[*slot as usize].name),
        Node::Named(at, _) => Head::Definition(&definitions[*at as usize].name),
        Node::Lookup(table, arguments) => {
            // Whether an argument is guarded, by a further one without a name too, follows from the rest.
            let bare = |&argument: &Expr| match *program.node(argument) {
                Node::Recover([inner, _]) => inner,
                _ => argument,
            };
            let (table, ty) = (&tables[*table as usize], program.ty(expr));
            let names = table.ruleset.input.iter().map(|field| &*field.name);
            let mut named =
                Vec::from_iter(names.zip(arguments.iter().map(bare)).filter(|it| !it.0.is_empty()));
            named.sort_unstable();
            let (names, arguments) = named.into_iter().unzip();
            let shape = [matches!(ty.kind, Kind::List(_)), ty.nullable];
            return (Head::Lookup(&table.name, names, shape), arguments);
        }
        Node::Apply(Op::Field(at), record) if let Kind::Record(fields) = kind(&record[0]) => {
            Head::Field(&fields[*at as usize].name)
        }
        Node::Apply(op @ (Op::Require | Op::Assume | Op::IsNull), _) => Head::Apply(op, Vec::new()),
        Node::Apply(op, operands) => {
            Head::Apply(op, operands.iter().chain([&expr]).map(kind).collect())
        }
        Node::Element(level) => Head::Element(*level),
        Node::Constant(_) | Node::Cell(_) => {
            Head::Leaf(node, kind(&expr), program.value(expr).map(|value| value.to_string()))
        }
        &Node::Each { action, level, .. } => Head::Each(action, level),
        Node::All(_)
        | Node::Any(_)
        | Node::If(_)
        | Node::Let(_)
        | Node::Fails(_)
        | Node::Recover(_) => Head::Control(discriminant(node)),
    };
    (head, node.operands().to_vec())
}
