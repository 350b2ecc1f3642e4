//! What a dialect has to supply. Nothing else depends on which one an expression is written in.

use rowmatch_grammar::{Branch, Id, Span, SyntaxError, Tree};
use rowmatch_ir::{Expr, Kind, Program, Relation};

use super::feel::Feel;
use super::spel::Spel;
use super::streambase::StreamBase;
use super::{Inference, Scope};
use crate::diagnostic::Diagnostic;

/// A language that rules are written in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// The Spring Expression Language.
    #[default]
    Spel,
    /// The StreamBase expression language.
    StreamBase,
    /// FEEL, the expression language of DMN.
    Feel,
}

impl Dialect {
    /// Each dialect.
    pub const ALL: [Dialect; 3] = [Dialect::Spel, Dialect::StreamBase, Dialect::Feel];

    /// Each dialect, by the name that models and commands have for it.
    pub const CHOICES: [(&str, Dialect); 3] =
        [("spel", Dialect::Spel), ("streambase", Dialect::StreamBase), ("feel", Dialect::Feel)];

    /// The name that models and commands have for it.
    pub fn name(self) -> &'static str {
        Dialect::CHOICES[self as usize].0
    }

    pub(crate) fn named(name: &str) -> Option<Dialect> {
        Dialect::CHOICES.iter().find(|(known, _)| *known == name).map(|&(_, dialect)| dialect)
    }

    pub(crate) fn language(self) -> &'static dyn Language {
        match self {
            Dialect::Spel => &Spel,
            Dialect::StreamBase => &StreamBase,
            Dialect::Feel => &Feel,
        }
    }
}

pub(crate) type Checked = Result<Expr, Vec<Diagnostic>>;

/// The grammar, the checker and the wording of a dialect.
pub(crate) trait Language {
    /// Checks an expression of any type.
    fn value(&self, source: &str, goal: Goal<'_>, scope: &Scope<'_>, to: &mut Program) -> Checked;

    /// Checks a condition. The result is a bool that is false where the condition is null.
    fn condition(&self, source: &str, scope: &Scope<'_>, to: &mut Program) -> Checked;

    /// Checks one clause of a condition on its own, with the meaning that null has in its `place`.
    fn clause(&self, source: &str, place: Place, scope: &Scope<'_>, to: &mut Program) -> Checked;

    /// Checks a whole cell that tests `subject`, if it is one that only this dialect can read.
    fn test(&self, _cell: &str, _subject: Expr, _: &Scope<'_>, _: &mut Program) -> Option<Checked> {
        None
    }

    /// Divides a condition as its author wrote it.
    fn outline(&self, source: &str, scope: &Scope<'_>, of: &Program)
    -> Result<Clause, SyntaxError>;

    /// See [`infer`](super::infer).
    fn infer(&self, source: &str, scope: &Scope<'_>) -> Result<Inference, Diagnostic>;

    /// The names that an expression takes from its scope, perhaps more than once. `is_known` is for
    /// a grammar that cannot otherwise tell where a name ends.
    fn names(&self, source: &str, is_known: &dyn Fn(&str) -> bool) -> Vec<String>;

    /// Those of its names that may instead be fields of a list's elements, which only types can tell.
    fn possible_fields(&self, _source: &str, _is_known: &dyn Fn(&str) -> bool) -> Vec<String> {
        Vec::new()
    }

    /// Where it names something. One that does not parse names nothing.
    #[cfg(feature = "cli")]
    fn references(&self, source: &str, names: &dyn super::Namespace) -> Vec<super::Reference>;

    /// How to write the field at `path`, whose parts are joined by dots.
    #[cfg(feature = "cli")]
    fn field(&self, path: &str, scope: &Scope<'_>) -> String;

    /// How to write the constant or local called `name`.
    fn variable(&self, name: &str) -> String;

    /// A cell that tests a text field against `literal`, for advice.
    fn text_test(&self, relation: Relation, literal: &str) -> String;

    /// Whether to refuse a test for text that a function never gives, as in `lower(a) == "A"`.
    fn refuses_vain_tests(&self) -> bool {
        true
    }
}

/// What a value is for, which some calculations take into account.
#[derive(Clone, Copy)]
pub(crate) struct Goal<'k> {
    /// The kind that it will be compared with or become, or else [`Kind::Nothing`].
    pub kind: &'k Kind,
    /// Whether it is an action, in which a division by zero must not pass for an infinity.
    pub is_action: bool,
}

impl Goal<'_> {
    pub(crate) const ANY: Goal<'static> = Goal { kind: &Kind::Nothing, is_action: false };
}

/// Where a clause stands in its condition.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    /// Its value is that of the whole condition.
    Whole,
    /// Beside an `and` or an `or`.
    Joined,
    /// It chooses between two branches. If it is null here, neither is taken.
    Choosing,
}

/// A part of an expression, in terms that all dialects share.
pub(crate) struct Clause {
    pub construct: Construct,
    pub span: Span,
    /// Those of its parts that mean something on their own, from left to right.
    pub parts: Vec<Clause>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Construct {
    And,
    Or,
    /// A test, and the branches for true and false.
    Choice,
    Not,
    List,
    Name,
    /// It goes through its first part, and its others may use names that it binds.
    Loop,
    /// Its parts may use names that it binds.
    Binder,
    Other,
}

impl Clause {
    /// The node `id` of `tree`, whose nodes are what `construct` says.
    pub(super) fn of<S: Branch>(
        tree: &Tree<S>,
        id: Id,
        construct: &dyn Fn(&S) -> Construct,
    ) -> Clause {
        let syntax = tree.syntax(id);
        let mut clause =
            Clause { construct: construct(syntax), span: tree.span(id), parts: Vec::new() };
        let meaningful = match clause.construct {
            Construct::Binder => 0,
            Construct::Loop => 1,
            _ => usize::MAX,
        };
        for child in syntax.children().take(meaningful) {
            clause.parts.push(Clause::of(tree, child, construct));
        }
        clause
    }
}

/// What `name` finds in the nodes of `tree`.
pub(super) fn names_in<'t, S: Branch>(
    tree: &'t Tree<S>,
    name: impl Fn(&'t S) -> Option<&'t str>,
) -> Vec<String> {
    let (mut names, mut pending) = (Vec::new(), vec![tree.root()]);
    while let Some(id) = pending.pop() {
        names.extend(name(tree.syntax(id)).map(str::to_owned));
        pending.extend(tree.syntax(id).children());
    }
    names
}
