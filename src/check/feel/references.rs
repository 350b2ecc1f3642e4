//! What each name in an expression stands for, also through loops and filters.

use rowmatch_grammar::feel::{self, Name, Syntax, Tree};
use rowmatch_grammar::{Branch, Id};

use super::Feel;
use super::paths::ITEM;
use crate::check::dialect::Language;
use crate::check::references::{Namespace, Reference};

/// Where a value comes from, if that is a name. A list and its elements have the same.
type Path = Option<Vec<String>>;

pub fn references(source: &str, names: &dyn Namespace) -> Vec<Reference> {
    let Ok(tree) = &feel::parse_tests(source, &|name| names.has_name(name)) else {
        return Vec::new();
    };
    let mut finder = Finder { tree, names, bound: Vec::new(), found: Vec::new() };
    finder.visit(tree.root());
    finder.found
}

struct Finder<'t> {
    tree: &'t Tree,
    names: &'t dyn Namespace,
    /// The names that enclosing constructs bind, the innermost last.
    bound: Vec<(&'t str, Path)>,
    found: Vec<Reference>,
}

impl<'t> Finder<'t> {
    fn visit(&mut self, id: Id) -> Path {
        let outer = self.bound.len();
        let path = match self.tree.syntax(id) {
            Syntax::Name(name) => self.resolve(name),
            Syntax::Member(owner, name) => self.visit(*owner).map(|owner| self.add(name, owner)),
            &Syntax::Filter([list, test]) => {
                let path = self.visit(list);
                self.bound.push((ITEM, path.clone()));
                self.visit(test);
                path
            }
            Syntax::Repeat(_, iterations, body) => {
                for iteration in iterations {
                    let path = self.visit(iteration.from);
                    iteration.to.and_then(|to| self.visit(to));
                    self.bound.push((&iteration.name.text, path));
                }
                self.visit(*body)
            }
            Syntax::Context(entries) => entries.iter().fold(None, |_, (key, value)| {
                let path = self.visit(*value);
                self.bound.push((&key.text, path));
                None
            }),
            Syntax::Function(parameters, body) => {
                self.bound.extend(parameters.iter().map(|it| (&*it.name.text, None)));
                self.visit(*body).and(None)
            }
            Syntax::Call(function, arguments) => {
                // A value may be called `count`, which is no reason to rename the function.
                let callee = self.tree.syntax(*function);
                if !matches!(callee, Syntax::Name(it) if !self.names.is_function(&it.text)) {
                    self.visit(*function);
                }
                arguments.iter().fold(None, |_, it| self.visit(it.value).and(None))
            }
            syntax => syntax.children().fold(None, |_, child| self.visit(child).and(None)),
        };
        self.bound.truncate(outer);
        path
    }

    /// In a filter, the fields of the elements hide the names around it.
    fn resolve(&mut self, name: &Name) -> Path {
        for (bound, path) in self.bound.iter().rev() {
            let has_it = |list: &&Vec<String>| {
                self.names.has(&[list, std::slice::from_ref(&name.text)].concat())
            };
            if let Some(list) = path.as_ref().filter(|_| *bound == ITEM).filter(has_it) {
                return Some(self.add(name, list.clone()));
            } else if *bound == name.text {
                return path.clone();
            }
        }
        Some(self.add(name, Vec::new()))
    }

    fn add(&mut self, Name { text, span }: &Name, owner: Vec<String>) -> Vec<String> {
        Reference::new(text, span.clone(), |name| Feel.variable(name)).add(owner, &mut self.found)
    }
}
