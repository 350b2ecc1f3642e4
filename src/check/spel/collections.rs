//! Indexing, selection and projection, and records used as maps.

use rowmatch_grammar::spel::{Action, Id};
use rowmatch_ir::{Expr, Field, Kind, Loop, Node, Type, Value};

use super::names::literal_key;
use super::{Checker, advice};
use crate::check::builder::{Built, Mismatch};
use crate::check::kinds::{self, described};

pub(super) const RECORD_METHODS: &[&str] = &[
    "size",
    "isEmpty",
    "containsKey",
    "containsValue",
    "get",
    "getOrDefault",
    "keySet",
    "values",
    "toString",
];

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
        }
        let outer = std::mem::replace(&mut self.is_in_index, true);
        let position = self.check(index);
        self.is_in_index = outer;
        let element = self.element_at(target?, position?);
        self.placed(id, element)
    }

    fn element_at(&mut self, target: Expr, position: Expr) -> Built {
        match (self.build.kind(target), self.build.kind(position)) {
            (Kind::Record(fields), _) => {
                let record = self.build.program.require(target);
                self.record_method(record, &fields, "get", &[position])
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
        let list = collection.and_then(|collection| {
            let list = self.elements_of(collection, action);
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
        let (list, element, value) = (list?, element?, value?);
        let result = self.navigate(collection?, safe, &[], |checker, _| {
            Ok(checker.looped(action, list, element, value))
        });
        self.placed(target, result)
    }

    /// The list that a loop over `collection` goes through.
    fn elements_of(&mut self, collection: Expr, action: Action) -> Built {
        let present = self.build.program.require(collection);
        match self.build.kind(collection) {
            Kind::List(_) => Ok(present),
            Kind::Record(fields) if action == Action::Project => {
                let mut entries = Vec::new();
                for (at, field) in fields.iter().enumerate() {
                    let (key, value) =
                        (self.build.string(&field.name), self.build.field(present, &fields, at));
                    entries.push(self.build.record(&[("key", key), ("value", value)])?);
                }
                let list = self.build.list(&entries)?;
                Ok(self.build.program.sharing(&[present], list))
            }
            Kind::Record(_) => Err(Mismatch::new("a selection from a record has no fixed fields")
                .with_help("make a list of its entries first: `.![#this].?[...]`")),
            kind => Err(Mismatch::new(format!(
                "selection and projection need a list, but this is {}",
                described(&kind)
            ))
            .with_help("declare it as a `list<...>`, or test the value itself")),
        }
    }

    /// How many loops enclose this place. The limit on nesting keeps it within a byte.
    fn level(&self) -> u8 {
        self.elements.len() as u8
    }

    fn element_of(&mut self, list: Expr) -> Expr {
        let Kind::List(element) = self.build.kind(list) else {
            unreachable!("a loop is over a list")
        };
        self.build.program.add(Node::Element(self.level()), Type::clone(&element))
    }

    fn looped(&mut self, action: Action, list: Expr, element: Expr, body: Expr) -> Expr {
        let (action, ty) = match action {
            Action::Project => (Loop::Map, Kind::list(self.build.program.ty(body).clone()).into()),
            Action::Select => (Loop::Filter, self.build.kind(list).into()),
            Action::First => (Loop::First, self.build.kind(element).or_null()),
            Action::Last => (Loop::Last, self.build.kind(element).or_null()),
        };
        self.build
            .program
            .add(Node::Each { action, level: self.level(), operands: [list, body] }, ty)
    }

    /// One of [`RECORD_METHODS`], of a record that is not null.
    pub(super) fn record_method(
        &mut self,
        record: Expr,
        fields: &[Field],
        name: &str,
        arguments: &[Expr],
    ) -> Built {
        let given: Vec<Kind> =
            arguments.iter().map(|&argument| self.build.kind(argument)).collect();
        let has_key = matches!(given.first(), Some(Kind::String | Kind::Nothing));
        let result = match (name, arguments) {
            ("size", []) => self.build.program.constant(Value::Int(fields.len() as i32), Kind::Int),
            ("isEmpty", []) => self.build.program.bool(fields.is_empty()),
            ("keySet", []) => self.keys(fields)?,
            ("values", []) => self.values(record, fields)?,
            ("containsValue", &[value]) => {
                let values = self.values(record, fields)?;
                self.builtin("contains", &[values, value])?
            }
            ("containsKey", &[key]) if has_key => self.has_key(fields, key)?,
            ("get", &[key]) if has_key => self.look_up(record, fields, key)?,
            ("getOrDefault", &[key, default]) if has_key => {
                let (is_there, value) =
                    (self.has_key(fields, key)?, self.look_up(record, fields, key)?);
                self.build.choose(is_there, value, default)?
            }
            _ => {
                let signature = match name {
                    "containsKey" | "get" => "string",
                    "getOrDefault" => "string, T",
                    "containsValue" => "T",
                    _ => "",
                };
                return Err(advice::wrong_arguments(name, &given, &[signature.into()]));
            }
        };
        Ok(self.build.program.sharing(&[&[record], arguments].concat(), result))
    }

    fn keys(&mut self, fields: &[Field]) -> Built {
        let keys: Vec<Expr> = fields.iter().map(|field| self.build.string(&field.name)).collect();
        self.build.list(&keys)
    }

    fn values(&mut self, record: Expr, fields: &[Field]) -> Built {
        let values: Vec<Expr> =
            (0..fields.len()).map(|at| self.build.field(record, fields, at)).collect();
        self.build.list(&values).map_err(|_| {
            Mismatch::new("this could be any field of the record, and their types differ")
                .with_help(
                    "name the field, as in `#ROW['Price']`, or choose among fields with `? :`",
                )
        })
    }

    fn has_key(&mut self, fields: &[Field], key: Expr) -> Built {
        let keys = self.keys(fields)?;
        self.builtin("contains", &[keys, key])
    }

    fn look_up(&mut self, record: Expr, fields: &[Field], key: Expr) -> Built {
        if let Some(name) = self.build.text_of(key) {
            return Ok(match fields.iter().position(|field| field.name == name) {
                Some(at) => self.build.field(record, fields, at),
                None => self.build.null(),
            });
        }
        let (keys, values) = (self.keys(fields)?, self.values(record, fields)?);
        self.builtin("look up", &[keys, values, key])
    }
}
