//! Copying expressions between programs, and recognising the fields that they read.

use hashbrown::HashMap;

use super::{Entry, Expr, Node, Program};
use crate::{Op, Value};

impl Program {
    /// Copies `expr` of the program `from`. `input` gives each field its position here, and `cell`
    /// the constant that takes the place of each cell. What that settles is folded away.
    pub fn specialise<'v>(
        &mut self,
        from: &Program,
        expr: Expr,
        input: &dyn Fn(usize) -> usize,
        cell: &dyn Fn(usize) -> Value<'v>,
    ) -> Expr {
        Copier { to: self, from, input, cell, done: HashMap::new() }.copy(expr)
    }

    /// Copies `exprs` of the program `from`, with their sources, to a place inside so many `loops`.
    /// `input` gives the expression that takes the place of each field.
    pub fn adopt(
        &mut self,
        from: &Program,
        exprs: &mut [Expr],
        loops: u8,
        mut input: impl FnMut(&mut Program, u32) -> Expr,
    ) {
        let mut copies = HashMap::new();
        for part in from.in_order(exprs.iter().copied()) {
            let Entry { mut node, ty, source, .. } = from.entry(part).clone();
            node.operands_mut().iter_mut().for_each(|operand| *operand = copies[operand]);
            if let Node::Element(level) | Node::Each { level, .. } = &mut node {
                *level += loops;
            }
            let copy =
                if let Node::Input(at) = node { input(self, at) } else { self.add(node, ty) };
            source.into_iter().for_each(|(text, span)| self.locate(copy, &text, span));
            copies.insert(part, copy);
        }
        exprs.iter_mut().for_each(|expr| *expr = copies[expr]);
    }

    /// If `expr` is just a field, its position in the event and then in each record on the way.
    pub fn path(&self, expr: Expr) -> Option<Vec<usize>> {
        match self.node(expr) {
            Node::Input(at) => Some(vec![*at as usize]),
            Node::Apply(Op::Require | Op::Assume, inner) => self.path(inner[0]),
            Node::Apply(Op::Field(at), record) => {
                Some([self.path(record[0])?, vec![*at as usize]].concat())
            }
            Node::Let(items) => self.path(items[items.len() - 1]),
            _ => None,
        }
    }
}

struct Copier<'c, 'v> {
    to: &'c mut Program,
    from: &'c Program,
    input: &'c dyn Fn(usize) -> usize,
    cell: &'c dyn Fn(usize) -> Value<'v>,
    done: HashMap<Expr, Expr>,
}

impl Copier<'_, '_> {
    fn copy(&mut self, expr: Expr) -> Expr {
        if let Some(&done) = self.done.get(&expr) {
            return done;
        }
        let (mut node, ty) = (self.from.node(expr).clone(), self.from.ty(expr).clone());
        if let Node::If([test, then, otherwise]) = node
            && let test = self.copy(test)
            && let Some(outcome) = self.to.value(test)
        {
            return self.copy(if outcome.is_true() { then } else { otherwise });
        }
        node.operands_mut().iter_mut().for_each(|operand| *operand = self.copy(*operand));
        let copy = match node {
            Node::Input(at) => self.to.add(Node::Input((self.input)(at as usize) as u32), ty),
            Node::Cell(at) => self.to.constant((self.cell)(at as usize), ty.kind),
            Node::Apply(op, operands) => self.to.apply(op, &operands, ty),
            Node::All(items) => self.to.all(items),
            Node::Any(items) => self.to.any(items),
            node => self.to.add(node, ty),
        };
        self.done.insert(expr, copy);
        copy
    }
}
