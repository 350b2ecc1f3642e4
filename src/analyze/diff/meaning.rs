//! Numbers the formulas of two models so that those of one meaning have one number.
//!
//! Spelling, dialect and the names of constants make no difference. A field counts by its name, so
//! a formula keeps its number when fields are added or moved before it.

use std::mem::{Discriminant, discriminant};

use hashbrown::HashMap;
use rowmatch_ir::graph::Graph;
use rowmatch_ir::{Expr, Kind, Loop, Node, Op};

/// Equal for formulas that give the same from the same fields. Others may do so too.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Meaning(u32);

#[derive(Default)]
pub struct Meanings<'g> {
    numbers: HashMap<(Head<'g>, Vec<Meaning>), Meaning>,
    /// Those of the expressions of each model, as far as they have been asked for.
    known: [HashMap<Expr, Meaning>; 2],
}

/// What an expression does with its operands.
#[derive(PartialEq, Eq, Hash)]
enum Head<'g> {
    /// Reads a field of the event or, with an operand, of a record.
    Field(&'g str),
    /// A node without operands, with its kind and its text, which has every digit of a decimal.
    Leaf(&'g Node, &'g Kind, Option<String>),
    /// An operation, with the kinds of its result and operands if it depends on them.
    Apply(&'g Op, Vec<&'g Kind>),
    Each(Loop, u8),
    Control(Discriminant<Node>),
}

impl<'g> Meanings<'g> {
    /// That of the field of this name.
    pub fn of_field(&mut self, name: &'g str) -> Meaning {
        self.number(Head::Field(name), Vec::new())
    }

    /// That of an expression of `graph`, which is the model on this `side`.
    pub fn of(&mut self, side: usize, graph: &'g Graph, expr: Expr) -> Meaning {
        let mut parts = Vec::new();
        graph.program.walk([expr], |part| {
            let is_new = !self.known[side].contains_key(&part);
            parts.extend(is_new.then_some(part));
            is_new
        });
        parts.sort_unstable();
        for part in parts {
            let operands = graph.program.node(part).operands().iter();
            let operands = operands.map(|operand| self.known[side][operand]).collect();
            let meaning = self.number(head(graph, part), operands);
            self.known[side].insert(part, meaning);
        }
        self.known[side][&expr]
    }

    fn number(&mut self, head: Head<'g>, operands: Vec<Meaning>) -> Meaning {
        let next = Meaning(self.numbers.len() as u32);
        *self.numbers.entry((head, operands)).or_insert(next)
    }
}

fn head(Graph { program, slots, .. }: &Graph, expr: Expr) -> Head<'_> {
    let kind = |expr: &Expr| &program.ty(*expr).kind;
    match program.node(expr) {
        Node::Input(slot) => Head::Field(&slots[*slot as usize].name),
        Node::Apply(Op::Field(at), record) if let Kind::Record(fields) = kind(&record[0]) => {
            Head::Field(&fields[*at as usize].name)
        }
        Node::Apply(op @ (Op::Require | Op::Assume | Op::IsNull), _) => Head::Apply(op, Vec::new()),
        Node::Apply(op, operands) => {
            Head::Apply(op, operands.iter().chain([&expr]).map(kind).collect())
        }
        node @ (Node::Constant(_) | Node::Cell(_) | Node::Element(_)) => {
            Head::Leaf(node, kind(&expr), program.value(expr).map(|value| value.to_string()))
        }
        &Node::Each { action, level, .. } => Head::Each(action, level),
        node @ (Node::All(_)
        | Node::Any(_)
        | Node::If(_)
        | Node::Let(_)
        | Node::Fails(_)
        | Node::Recover(_)) => Head::Control(discriminant(node)),
    }
}
