//! Fields that are only ever compared without regard to case, whose axes can be of folded text.

use hashbrown::HashSet;
use rowmatch_ir::{Expr, Node, Op, Program};

use super::fields::Fields;
use crate::analyze::view::TableView;

/// The text whose case `term` folds, if that is what it does.
pub fn unfolded(program: &Program, term: Expr) -> Option<Expr> {
    match program.node(term) {
        Node::Apply(Op::Call(function), text) if function.name() == "fold case" => Some(text[0]),
        _ => None,
    }
}

/// Those of `fields` that some model folds, and none tests or limits as they are.
pub fn only_folded(views: &[TableView<'_>], fields: &Fields) -> HashSet<usize> {
    let (mut folded, mut plain) = (HashSet::new(), Vec::new());
    for ruleset in views.iter().map(|view| view.ruleset) {
        let (program, find) =
            (&ruleset.program, |path: &[usize]| fields.find(&ruleset.input, path));
        plain.extend(ruleset.allowed.iter().filter_map(|allowed| find(&allowed.path)));
        program.walk([ruleset.condition], |expr| {
            let field = |expr| find(&program.path(expr)?);
            match (unfolded(program, expr).and_then(field), program.node(expr)) {
                (Some(field), _) => _ = folded.insert(field),
                (_, Node::Apply(Op::IsNull, of)) if field(of[0]).is_some() => {}
                _ if let Some(field) = field(expr) => plain.push(field),
                _ => return true,
            }
            false
        });
    }
    let is_inside =
        |field: usize, other: &usize| fields.0[field].path.starts_with(&fields.0[*other].path);
    folded.retain(|&field| !plain.iter().any(|other| is_inside(field, other)));
    folded
}
