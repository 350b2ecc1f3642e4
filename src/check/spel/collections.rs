//! Indexing, selection and projection.

use rowmatch_grammar::spel::{Action, Id};
use rowmatch_ir::{Expr, Kind, Loop, Node, Type};

use super::names::literal_key;
use super::records::is_map;
use super::{Checker, advice};
use crate::check::builder::Built;
use crate::check::kinds::{self, described};
use crate::check::mismatch::Mismatch;

impl Checker<'_> {
    pub(super) fn index(&mut self, id: Id, [target, index]: [Id; 2]) -> Option<Expr> {
        let (owner, key) = (self.owner(target), literal_key(self.tree, index));
        if let Some(field) =
            owner.as_ref().zip(key).and_then(|(owner, key)| self.field_of(owner, key))
        {
            return Some(field);
        }
        let target = self.check(target);
        if let Some(key) = key {
            let target = target?;
            if let Kind::Record(fields) = self.build.kind(target) {
                let at = fields.iter().position(|field| field.name == key);
                let at = self.placed(
                    index,
                    at.ok_or_else(|| advice::unknown_field(key, owner.as_ref(), &fields)),
                )?;
                return Some(self.build.field(target, &fields, at));
            }
            if is_map(&self.build.kind(target)) {
                let key = self.build.string(key);
                let value = self.element_at(target, key);
                return self.placed(id, value);
            }
        }
        let outer = std::mem::replace(&mut self.is_in_index, true);
        let position = self.check(index);
        self.is_in_index = outer;
        let element = self.element_at(target?, position?);
        self.placed(id, element)
    }

    fn element_at(&mut self, target: Expr, position: Expr) -> Built {
        match (self.build.kind(target), self.build.kind(position)) {
            (kind, _) if is_map(&kind) => {
                let map = self.build.program.require(target);
                self.map_method(map, "get", &[position])
            }
            (Kind::List(_), kind) if kinds::rank(&kind).is_some() => {
                let position = self.build.coerce(position, &Kind::Int);
                self.builtin("get", &[target, position])
            }
            (Kind::List(_), kind) => {
                let message = format!(
                    "the index of a list must be a number, but this is {}",
                    described(&kind)
                );
                Err(Mismatch::new(message).with_help(
                    "the first element is `[0]`; to search, use `.contains(...)` or `.?[...]`",
                ))
            }
            (kind, _) => {
                let help = if kind == Kind::String {
                    "use `.substring(from, to)`"
                } else {
                    "only lists and records have `[...]`"
                };
                Err(Mismatch::new(format!("{} cannot be indexed", described(&kind)))
                    .with_help(help))
            }
        }
    }

    pub(super) fn each(
        &mut self,
        action: Action,
        safe: bool,
        [target, body]: [Id; 2],
    ) -> Option<Expr> {
        let collection = self.check(target);
        self.placed(target, kinds::check_loops(self.level()))?;
        let list = collection.and_then(|collection| {
            let list = self.elements_of(collection);
            self.placed(target, list)
        });
        let element = list.map(|list| self.element_of(list));
        self.elements.push(element);
        let outer = std::mem::take(&mut self.is_in_index);
        let value = match action {
            Action::Project => self.check(body),
            _ => self.bool(body, "the test of a selection"),
        };
        self.is_in_index = outer;
        self.elements.pop();
        let (list, value) = (list?, value?);
        let action = match action {
            Action::Project => Loop::Map,
            Action::Select => Loop::Filter,
            Action::First => Loop::First,
            Action::Last => Loop::Last,
        };
        let result = self.navigate(collection?, safe, &[], |checker, collection| {
            kinds::check_size(&checker.build.kind(value))?;
            let found = checker.looped(action, list, value);
            match action != Loop::Map && is_map(&checker.build.kind(collection)) {
                true => checker.selected(found),
                false => Ok(found),
            }
        });
        self.placed(target, result)
    }

    /// The list that a loop over `collection` goes through.
    fn elements_of(&mut self, collection: Expr) -> Built {
        let present = self.build.program.require(collection);
        match self.build.kind(collection) {
            Kind::List(_) => Ok(present),
            kind if is_map(&kind) => self.entries(present),
            kind => Err(Mismatch::new(format!(
                "selection and projection need a list, but this is {}",
                described(&kind)
            ))
            .with_help("declare it as a `list<...>`, or test the value itself")),
        }
    }

    /// How many loops enclose this place.
    pub(super) fn level(&self) -> u8 {
        self.scope.loops.saturating_add(self.elements.len() as u8)
    }

    pub(super) fn element_type(&self, list: Expr) -> Type {
        let Kind::List(element) = self.build.kind(list) else {
            unreachable!("a loop is over a list")
        };
        Type::clone(&element)
    }

    /// The current element of a loop over `list` that starts here.
    pub(super) fn element_of(&mut self, list: Expr) -> Expr {
        self.build.program.add(Node::Element(self.level()), self.element_type(list))
    }

    pub(super) fn looped(&mut self, action: Loop, list: Expr, body: Expr) -> Expr {
        self.build.each(action, self.level(), [list, body], self.elements.last().copied().flatten())
    }
}
