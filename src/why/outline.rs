//! The tests that a row has to pass, divided and worded as their author wrote them.
//!
//! The IR of a condition has lost that wording, so each test is checked again from its own text.

use std::borrow::Cow;

use rowmatch_grammar::{Branch, Id, Tree, Unary, spel, streambase};
use rowmatch_ir::{Column, Expr, Node, Op, Program, Relation};

use crate::Model;
use crate::check::{self, Dialect, Scope};

pub(super) struct Outline<'m> {
    pub program: Cow<'m, Program>,
    /// One for all rows, or one for each predicate of a filter.
    pub roots: Vec<Part<'m>>,
    /// The tests that match a pattern from a cell, which is slow: each row's has to be compiled.
    pub slow_tests: Vec<Expr>,
}

pub(super) enum Part<'m> {
    Check(Check<'m>),
    All(Vec<Part<'m>>),
    /// The text of an `or`, and its alternatives.
    Any(&'m str, Vec<Part<'m>>),
    /// The test of a `? :`, and what has to pass if it is true and if it is false.
    Choice(Box<(Check<'m>, [Part<'m>; 2])>),
}

/// A test that is not divided further.
pub(super) struct Check<'m> {
    pub wording: Wording<'m>,
    pub test: Expr,
    /// The expression whose fields and cells settle the test.
    pub evidence: Expr,
    /// What it compares or calls a method with, by name or by text.
    pub operands: Vec<(&'m str, Expr)>,
}

pub(super) enum Wording<'m> {
    Text(&'m str),
    /// A rule table's column, whose cell in each row is the test.
    Column(&'m str, &'m Column),
}

impl<'m> Outline<'m> {
    pub(super) fn of(model: &'m Model) -> Outline<'m> {
        let (ruleset, sources) = (model.ruleset(), model.sources());
        if let Some(rules) = model.rule_table() {
            let checks = rules.conditions().iter().map(|column| {
                Part::Check(Check {
                    wording: Wording::Column(&column.name, &column.cells),
                    test: column.test,
                    evidence: column.test,
                    operands: Vec::from_iter(column.subject.map(|it| (&*column.name, it))),
                })
            });
            let roots = vec![Part::All(checks.collect())];
            return Outline::new(Cow::Borrowed(&ruleset.program), roots);
        }
        let scope = &sources.scope(model.ports().is_empty().then_some(&ruleset.table.fields));
        let mut program = Program::default();
        let roots = sources.texts.iter().map(|source| {
            let program = &mut program;
            match scope.dialect {
                Dialect::Spel => OutlineBuilder::read(source, spel::parse(source), scope, program),
                Dialect::StreamBase => {
                    OutlineBuilder::read(source, streambase::parse(source), scope, program)
                }
            }
        });
        let roots = roots.collect();
        Outline::new(Cow::Owned(program), roots)
    }

    fn new(program: Cow<'m, Program>, roots: Vec<Part<'m>>) -> Outline<'m> {
        let (mut slow_tests, mut pending) = (Vec::new(), Vec::from_iter(&roots));
        while let Some(part) = pending.pop() {
            match part {
                Part::All(parts) | Part::Any(_, parts) => pending.extend(parts),
                Part::Choice(choice) => pending.extend(&choice.1),
                Part::Check(check) => program.walk([check.test], |expr| {
                    if let Node::Apply(Op::Relate(Relation::Matches), sides) = program.node(expr)
                        && program.reads(sides[1]).row
                    {
                        slow_tests.push(check.test);
                    }
                    true
                }),
            }
        }
        Outline { program, roots, slow_tests }
    }
}

/// What matters here of a construct, in any dialect.
enum Construct<'t> {
    And(&'t [Id]),
    Or(&'t [Id]),
    Choice([Id; 3]),
    Not(Id),
    List,
    Name,
    Other,
}

trait Outlined: Branch {
    fn construct(&self) -> Construct<'_>;
}

impl Outlined for spel::Syntax<'_> {
    fn construct(&self) -> Construct<'_> {
        match self {
            Self::And(items) => Construct::And(items),
            Self::Or(items) => Construct::Or(items),
            Self::Ternary(operands) => Construct::Choice(*operands),
            Self::Unary(Unary::Not, operand) => Construct::Not(*operand),
            Self::List(_) => Construct::List,
            Self::Variable(_) => Construct::Name,
            _ => Construct::Other,
        }
    }
}

impl Outlined for streambase::Syntax {
    fn construct(&self) -> Construct<'_> {
        match *self {
            Self::And(ref items) => Construct::And(items),
            Self::Or(ref items) => Construct::Or(items),
            Self::If(operands) => Construct::Choice(operands),
            Self::Unary(Unary::Not, operand) => Construct::Not(operand),
            Self::List(_) => Construct::List,
            Self::Name(_) => Construct::Name,
            _ => Construct::Other,
        }
    }
}

/// The most operands of a test that are shown. A list in it may have thousands.
const MOST_OPERANDS: usize = 8;
const VALID: &str = "the model has been checked";

struct OutlineBuilder<'m, 'r, S> {
    source: &'m str,
    tree: &'r Tree<S>,
    scope: &'r Scope<'m>,
    program: &'r mut Program,
}

impl<'m, S: Outlined> OutlineBuilder<'m, '_, S> {
    fn read(
        source: &'m str,
        tree: Result<Tree<S>, rowmatch_grammar::SyntaxError>,
        scope: &Scope<'m>,
        program: &mut Program,
    ) -> Part<'m> {
        let tree = &tree.expect(VALID);
        OutlineBuilder { source, tree, scope, program }.part(tree.root(), false)
    }

    /// `is_nested` says whether an `and` or `or` takes the value, which in SpEL fails on null.
    fn part(&mut self, id: Id, is_nested: bool) -> Part<'m> {
        match self.tree.syntax(id).construct() {
            Construct::And(items) => Part::All(self.parts(items)),
            Construct::Or(items) => Part::Any(self.text(id), self.parts(items)),
            Construct::Choice([test, then, otherwise]) => {
                let branches = [self.part(then, is_nested), self.part(otherwise, is_nested)];
                self.choice(id, test, branches)
            }
            _ => Part::Check(self.check(id, is_nested)),
        }
    }

    fn parts(&mut self, items: &[Id]) -> Vec<Part<'m>> {
        let mut parts = Vec::new();
        for &item in items {
            parts.push(self.part(item, true));
        }
        parts
    }

    fn choice(&mut self, id: Id, test: Id, mut branches: [Part<'m>; 2]) -> Part<'m> {
        let mut check = self.check(test, true);
        if self.scope.dialect == Dialect::StreamBase {
            // Null takes neither branch, so it has to stay apart from false.
            check.test = self.expression(test).expect(VALID);
        }
        for branch in &mut branches {
            // A bare `true` or `false` says nothing; what chose it does.
            if let Part::Check(constant) = branch
                && self.program.value(constant.test).is_some()
            {
                (constant.wording, constant.evidence) = (Wording::Text(self.text(id)), check.test);
            }
        }
        Part::Choice(Box::new((check, branches)))
    }

    fn check(&mut self, id: Id, is_nested: bool) -> Check<'m> {
        let test = match is_nested && self.scope.dialect == Dialect::Spel {
            true => self.expression(id).map(|value| self.program.require(value)),
            false => check::condition(self.text(id), self.scope, self.program).ok(),
        };
        let (test, operands) = (test.expect(VALID), self.operands(id));
        Check { wording: Wording::Text(self.text(id)), test, evidence: test, operands }
    }

    fn operands(&mut self, mut id: Id) -> Vec<(&'m str, Expr)> {
        let tree = self.tree;
        while let Construct::Not(inner) = tree.syntax(id).construct() {
            id = inner;
        }
        let children = tree.syntax(id).children().flat_map(|child| match tree.syntax(child) {
            list if matches!(list.construct(), Construct::List) => list.children().collect(),
            _ => vec![child],
        });
        let operands = children.filter_map(|child| {
            // A helper's name and the like are no expressions on their own.
            let expr = self.expression(child)?;
            let is_name = matches!(tree.syntax(child).construct(), Construct::Name);
            let name = match self.program.node(expr) {
                &Node::Input(field) => &self.scope.input[field as usize].name,
                Node::Constant(_) if is_name => self.text(child),
                // `#input` or `#ROW` before a dot, a literal, or a cell, which is shown anyway.
                _ if is_name => return None,
                Node::Constant(_) | Node::Cell(_) => return None,
                _ => self.text(child),
            };
            Some((name, expr))
        });
        operands.take(MOST_OPERANDS).collect()
    }

    fn expression(&mut self, id: Id) -> Option<Expr> {
        check::shown(self.text(id), self.scope, self.program).ok()
    }

    fn text(&self, id: Id) -> &'m str {
        &self.source[self.tree.span(id)]
    }
}
