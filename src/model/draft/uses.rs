//! How a condition uses the columns of its table.

use rowmatch_grammar::Branch;
use rowmatch_grammar::spel::{self, Binary, Id, Literal, Member, Syntax, Tree};
use rowmatch_ir::Comparison::{Equal, NotEqual};

use crate::diagnostic::Diagnostic;

/// A column that a condition names.
pub struct Use {
    pub name: String,
    /// Whether it is put in order or calculated with, and so meant as a number or a time.
    pub is_measure: bool,
}

pub fn of(condition: &str) -> Result<Vec<Use>, Diagnostic> {
    let tree = spel::parse(condition)?;
    let mut uses: Vec<Use> = Vec::new();
    let mut pending = vec![(tree.root(), false)];
    while let Some((id, is_measure)) = pending.pop() {
        if let Some(name) = column(&tree, id) {
            match uses.iter_mut().find(|known| known.name == name) {
                Some(known) => known.is_measure |= is_measure,
                None => uses.push(Use { name: name.to_owned(), is_measure }),
            }
        }
        let syntax = tree.syntax(id);
        let are_measures = match syntax {
            Syntax::Binary(Binary::Compare(Equal | NotEqual) | Binary::Matches, _) => false,
            // These give their operands' values, or in the case of `+` may join text.
            Syntax::Binary(Binary::Elvis | Binary::Add, _)
            | Syntax::Ternary(_)
            | Syntax::List(_) => is_measure,
            Syntax::Binary(..) => true,
            _ => false,
        };
        pending.extend(syntax.children().map(|child| (child, are_measures)));
    }
    Ok(uses)
}

/// The column that `id` reads, if it is `#ROW.name` or `#ROW['name']`.
fn column<'t>(tree: &'t Tree<'_>, id: Id) -> Option<&'t str> {
    let (target, name) = match tree.syntax(id) {
        Syntax::Member(Member { target, name, arguments: None, .. }) => (*target, name.text),
        &Syntax::Index([target, key]) => match tree.syntax(key) {
            Syntax::Literal(Literal::String(name)) => (target, name.as_str()),
            _ => return None,
        },
        _ => return None,
    };
    matches!(tree.syntax(target), Syntax::Variable(row) if row.text == "ROW").then_some(name)
}
