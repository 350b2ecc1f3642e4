//! `ignore_case`: both sides of a test are folded, the cell's when the table loads.

use rowmatch_ir::functions::{definitions, fold_all};
use rowmatch_ir::{Expr, Kind, Loop, Node, Value};

use super::form::{assumed, element_of};
use super::resolve::Resolver;

impl<'v> Resolver<'_, 'v> {
    /// `value` as the column compares it.
    pub fn recased(&self, value: Value<'v>) -> Value<'v> {
        match value {
            _ if !self.manner.ignores_case => value,
            Value::String(text) => Value::String(self.arena.alloc_str(&fold_all(text))),
            Value::List(items) => Value::List(
                self.arena.alloc_slice_fill_iter(items.iter().map(|&it| self.recased(it))),
            ),
            _ => value,
        }
    }

    /// The same for an expression. An element comes from a list that has been folded as a whole.
    pub fn recased_term(&mut self, term: Expr) -> Expr {
        let program = &*self.builder.program;
        if !self.manner.ignores_case || matches!(program.node(term), Node::Element(_)) {
            return term;
        }
        if let Some(&known) = self.recased_terms.get(&term) {
            return known;
        }
        let ty = program.ty(term).clone();
        let recased = match (program.value(term), element_of(&ty)) {
            (Some(value), _) => {
                let value = self.recased(value.copy_into(self.arena));
                self.builder.program.constant(value, ty.kind)
            }
            (_, Some(element)) if element.kind == Kind::String => {
                let level = self.scope.loops;
                let element = self.builder.program.add(Node::Element(level), element.clone());
                let operands = [assumed(self.builder.program, term), self.folded(element)];
                let program = &mut *self.builder.program;
                let each = Node::Each { action: Loop::Map, level, operands };
                let (folded, is_null) = (program.add(each, ty.kind.clone()), program.is_null(term));
                if ty.nullable { program.choose(is_null, term, folded) } else { folded }
            }
            _ if ty.kind == Kind::String => self.folded(term),
            _ => term,
        };
        *self.recased_terms.entry(term).or_insert(recased)
    }

    fn folded(&mut self, text: Expr) -> Expr {
        let fold = definitions().iter().find(|known| known.spel == "fold case");
        let ty = self.builder.program.ty(text).clone();
        self.builder.program.apply(fold.expect("it is defined").op(), &[text], ty)
    }
}
