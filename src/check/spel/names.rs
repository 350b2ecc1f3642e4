//! Variables, and the names that are not values: helpers and classes.

use rowmatch_grammar::spel::{Id, Literal, Member, Syntax, Tree};
use rowmatch_ir::functions::{Host, definitions};
use rowmatch_ir::{Expr, Field, Node};

use super::{Checker, advice};
use crate::check::mismatch::Mismatch;

/// The helper whose functions are the model's own.
pub(super) const OWN_FUNCTIONS: &str = "MODEL";
/// The start of their names.
pub(super) const OWN_PREFIX: &str = "#MODEL.";

/// What stands before a dot, where that is better not treated as a value.
pub(super) enum Owner {
    /// `#input`
    Event,
    /// `#ROW`
    Row,
    /// A helper or class, as the start of its functions' names: `#DATE.` or `java.time.Duration.`.
    Functions(String),
}

/// The name that a string or a bare word gives a field.
pub(super) fn literal_key<'t>(tree: &'t Tree<'_>, id: Id) -> Option<&'t str> {
    match tree.syntax(id) {
        Syntax::Literal(Literal::String(text)) => Some(text),
        Syntax::Member(Member { target, name, arguments: None, .. }) => {
            matches!(tree.syntax(*target), Syntax::Implied).then_some(name.text)
        }
        _ => None,
    }
}

/// The class name inside `T(...)`, if that is what `member` is.
pub(super) fn class_name(tree: &Tree<'_>, member: &Member<'_>) -> Option<Id> {
    match (tree.syntax(member.target), member.name.text, member.arguments.as_deref()) {
        (Syntax::Implied, "T", Some(&[name])) => Some(name),
        _ => None,
    }
}

/// The names of the helpers, without their `#`, each as often as it has functions.
pub(super) fn helpers() -> impl Iterator<Item = &'static str> {
    definitions()
        .iter()
        .filter_map(|definition| Some(definition.spel.strip_prefix('#')?.split_once('.')?.0))
}

/// The start of the names of a helper's or a class's functions, if `id` names one.
pub(super) fn functions_prefix(source: &str, tree: &Tree<'_>, id: Id) -> Option<String> {
    match tree.syntax(id) {
        Syntax::Variable(name) => {
            helpers().any(|helper| helper == name.text).then(|| format!("#{}.", name.text))
        }
        Syntax::Member(member) => {
            let class =
                source[tree.span(class_name(tree, member)?)].replace(char::is_whitespace, "");
            Some(format!("{}{class}.", if class.contains('.') { "" } else { "java.lang." }))
        }
        _ => None,
    }
}

impl<'a> Checker<'a> {
    pub(super) fn variable(&mut self, id: Id, name: &str) -> Option<Expr> {
        if name == "this" {
            return self.element(id);
        }
        let value = match self.owner(id) {
            Some(Owner::Functions(_)) => Err(advice::bare_helper(name)),
            Some(owner) => {
                let fields = self.fields(&owner).iter().enumerate();
                let members: Vec<_> =
                    fields.map(|(at, field)| (&*field.name, self.read(&owner, at))).collect();
                self.build.record(&members)
            }
            None => self
                .scope
                .named(name, self.build.program)
                .ok_or_else(|| advice::unknown_variable(name, self.scope)),
        };
        self.placed(id, value)
    }

    /// `#this`, or the value whose member a bare name is.
    pub(super) fn element(&mut self, id: Id) -> Option<Expr> {
        let text = &self.source[self.tree.span(id)];
        let mismatch = match self.elements.last() {
            Some(&element) if !self.is_in_index => return element,
            Some(_) => {
                Mismatch::new(format!("inside an index, `{text}` does not refer to the element"))
                    .with_help(format!("write `.get({text})` in place of the brackets"))
            }
            None => advice::no_element(text, self.scope),
        };
        self.placed(id, Err(mismatch))
    }

    pub(super) fn owner(&self, id: Id) -> Option<Owner> {
        match self.tree.syntax(id) {
            Syntax::Variable(name) if name.text == "ROW" && self.scope.columns.is_some() => {
                Some(Owner::Row)
            }
            Syntax::Variable(name) if self.scope.knows(name.text) => None,
            Syntax::Variable(name) if name.text == "input" => Some(Owner::Event),
            Syntax::Variable(name) if name.text == "HOST" => {
                Some(Owner::Functions(Host::PREFIX.into()))
            }
            Syntax::Variable(name) if name.text == OWN_FUNCTIONS => {
                Some(Owner::Functions(OWN_PREFIX.into()))
            }
            _ => functions_prefix(&self.source, self.tree, id).map(Owner::Functions),
        }
    }

    pub(super) fn fields(&self, owner: &Owner) -> &'a [Field] {
        match owner {
            Owner::Event => self.scope.input,
            Owner::Row => self.scope.columns.unwrap_or_default(),
            Owner::Functions(_) => &[],
        }
    }

    /// The input field or cell called `name`.
    pub(super) fn field_of(&mut self, owner: &Owner, name: &str) -> Option<Expr> {
        let at = match owner {
            Owner::Event => self.scope.position(name),
            _ => self.fields(owner).iter().position(|field| field.name == name),
        }?;
        Some(self.read(owner, at))
    }

    fn read(&mut self, owner: &Owner, at: usize) -> Expr {
        let node =
            if let Owner::Row = owner { Node::Cell(at as u32) } else { Node::Input(at as u32) };
        self.build.program.add(node, self.fields(owner)[at].ty.clone())
    }
}
