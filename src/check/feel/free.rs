//! The names that an expression takes from outside, found from its syntax alone.

use hashbrown::{HashMap, HashSet};
use rowmatch_grammar::feel::{Repetition, Syntax, Tree};
use rowmatch_grammar::{Branch, Id};

use super::loops::PARTIAL;
use super::paths::ITEM;

/// Whether `name` is written anywhere in the node `id`.
pub fn has_name(tree: &Tree, id: Id, name: &str) -> bool {
    match tree.syntax(id) {
        Syntax::Name(written) => written.text == name,
        // A `for` inside has results of its own.
        Syntax::Repeat(Repetition::For, iterations, _) if name == PARTIAL => {
            iterations.iter().any(|it| has_name(tree, it.from, name))
        }
        syntax => syntax.children().any(|child| has_name(tree, child, name)),
    }
}

/// The nodes of the names that nothing in `tree` binds. Without types, the fields of a filter's
/// elements are among them.
pub fn names(tree: &Tree) -> Vec<(Id, &str)> {
    Finder::of(tree).free
}

/// Those of the [`names`] that stand only in filters, and so may be fields.
pub fn possible_fields(tree: &Tree) -> Vec<&str> {
    let Finder { free, outside_filters, .. } = Finder::of(tree);
    free.into_iter().map(|(_, name)| name).filter(|name| !outside_filters.contains(name)).collect()
}

struct Finder<'t> {
    tree: &'t Tree,
    /// How many enclosing constructs bind each name.
    bound: HashMap<&'t str, usize>,
    free: Vec<(Id, &'t str)>,
    outside_filters: HashSet<&'t str>,
}

impl<'t> Finder<'t> {
    fn of(tree: &'t Tree) -> Self {
        let (bound, free, outside_filters) = Default::default();
        let mut finder = Finder { tree, bound, free, outside_filters };
        finder.visit(tree.root());
        finder
    }

    fn visit(&mut self, id: Id) {
        // Each step binds a name, or visits a node with the names bound so far.
        let mut steps: Vec<Result<Id, &'t str>> = Vec::new();
        match self.tree.syntax(id) {
            Syntax::Name(name) if self.bound.get(&*name.text).is_none_or(|&count| count == 0) => {
                self.free.push((id, &name.text));
                if self.bound.get(ITEM).is_none_or(|&count| count == 0) {
                    self.outside_filters.insert(&name.text);
                }
            }
            Syntax::Context(entries) => {
                steps.extend(entries.iter().flat_map(
                    |(key, value)| match self.tree.syntax(*value) {
                        Syntax::Function(..) => [Err(&*key.text), Ok(*value)],
                        _ => [Ok(*value), Err(&*key.text)],
                    },
                ))
            }
            Syntax::Repeat(_, iterations, body) => {
                for iteration in iterations {
                    steps.extend([iteration.from].into_iter().chain(iteration.to).map(Ok));
                    steps.push(Err(&iteration.name.text));
                }
                steps.push(Ok(*body));
            }
            Syntax::Function(parameters, body) => {
                steps.extend(parameters.iter().map(|it| Err(&*it.name.text)).chain([Ok(*body)]));
            }
            &Syntax::Filter([list, test]) => steps.extend([Ok(list), Err(ITEM), Ok(test)]),
            syntax => steps.extend(syntax.children().map(Ok)),
        }
        for &step in &steps {
            match step {
                Ok(child) => self.visit(child),
                Err(name) => *self.bound.entry(name).or_default() += 1,
            }
        }
        for name in steps.into_iter().filter_map(Result::err) {
            *self.bound.entry(name).or_default() -= 1;
        }
    }
}
