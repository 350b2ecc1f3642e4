//! Where an expression names something, so that a new name can follow its uses.

use rowmatch_grammar::{Branch, Id, Span, Tree};

/// A name as it is written, such as `Area` in `area.Area`.
#[derive(Clone)]
pub struct Reference {
    /// The names on the way to it, and then its own.
    pub path: Vec<String>,
    pub span: Span,
    /// How another name is written in its place.
    pub spell: fn(&str) -> String,
}

/// All that an expression could name.
pub trait Namespace {
    /// Whether anything is at this path, which may lead through records and lists.
    fn has(&self, path: &[String]) -> bool;

    /// Whether anything has this name, at any depth.
    fn has_name(&self, name: &str) -> bool;

    /// Whether the model defines a function of this name.
    fn is_function(&self, name: &str) -> bool;
}

/// What a node has to do with names.
pub(super) enum Link {
    /// It is a name of the scope.
    Root(Reference),
    /// It is a member of another node.
    Member(Id, Reference),
    /// It stands for the scope as a whole, as `#input` does.
    Scope,
    Other,
}

impl Reference {
    pub(super) fn new(name: &str, span: Span, spell: fn(&str) -> String) -> Reference {
        Reference { path: vec![name.to_owned()], span, spell }
    }

    /// Adds it to `found` as a member of what is at `owner`, and gives its path.
    pub(super) fn add(mut self, owner: Vec<String>, found: &mut Vec<Reference>) -> Vec<String> {
        self.path.splice(..0, owner);
        found.push_mut(self).path.clone()
    }
}

/// The references of a language in which no construct binds a name.
pub(super) fn in_tree<S: Branch>(tree: &Tree<S>, link: &dyn Fn(&S) -> Link) -> Vec<Reference> {
    fn visit<S: Branch>(
        tree: &Tree<S>,
        id: Id,
        link: &dyn Fn(&S) -> Link,
        found: &mut Vec<Reference>,
    ) -> Option<Vec<String>> {
        let children = tree.syntax(id).children();
        let paths = Vec::from_iter(children.map(|it| (it, visit(tree, it, link, found))));
        match link(tree.syntax(id)) {
            Link::Root(name) => Some(name.add(Vec::new(), found)),
            Link::Member(owner, name) => {
                Some(name.add(paths.into_iter().find(|it| it.0 == owner)?.1?, found))
            }
            Link::Scope => Some(Vec::new()),
            Link::Other => None,
        }
    }
    let mut found = Vec::new();
    visit(tree, tree.root(), link, &mut found);
    found
}
