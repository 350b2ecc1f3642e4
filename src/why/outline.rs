//! The tests that a row has to pass, divided and worded as their author wrote them.
//!
//! The IR of a condition has lost that wording, so each test is checked again from its own text.

use std::borrow::Cow;

use rowmatch_ir::rules::Condition;
use rowmatch_ir::{Column, Expr, Node, Op, Program, Relation};

use crate::check::{self, Clause, Construct, Place, Scope};
use crate::model::ModelTable;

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
    Condition(&'m Condition),
    /// A column of actions.
    Column(&'m str, &'m Column),
}

impl<'m> Outline<'m> {
    pub(super) fn of(table: &'m ModelTable) -> Outline<'m> {
        let (ruleset, sources) = (table.ruleset(), &table.sources);
        if let Some(rules) = table.rules() {
            let checks = rules.conditions().iter().map(|column| {
                Part::Check(Check {
                    wording: Wording::Condition(column),
                    test: column.test,
                    evidence: column.test,
                    operands: Vec::from_iter(column.subject.map(|it| (&*column.subject_name, it))),
                })
            });
            let roots = vec![Part::All(checks.collect())];
            return Outline::new(Cow::Borrowed(&ruleset.program), roots);
        }
        let scope = &sources.scope(table.ports().is_empty().then_some(&ruleset.table.fields));
        let mut program = Program::default();
        let roots = sources.texts.iter().map(|source| {
            let whole = scope.dialect.language().outline(source, scope, &program).expect(VALID);
            OutlineBuilder { source, scope, program: &mut program }.part(&whole, Place::Whole)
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

/// The most operands of a test that are shown. A list in it may have thousands.
const MOST_OPERANDS: usize = 8;
const VALID: &str = "the model has been checked";

struct OutlineBuilder<'m, 'r> {
    source: &'m str,
    scope: &'r Scope<'m>,
    program: &'r mut Program,
}

impl<'m> OutlineBuilder<'m, '_> {
    fn part(&mut self, clause: &Clause, place: Place) -> Part<'m> {
        match (clause.construct, &clause.parts[..]) {
            (Construct::And, items) => Part::All(self.joined(items)),
            (Construct::Or, items) => Part::Any(self.text(clause), self.joined(items)),
            (Construct::Choice, [test, then, otherwise]) => {
                let branches = [self.part(then, place), self.part(otherwise, place)];
                self.choice(clause, test, branches)
            }
            _ => Part::Check(self.check(clause, place)),
        }
    }

    fn joined(&mut self, items: &[Clause]) -> Vec<Part<'m>> {
        let mut parts = Vec::new();
        for item in items {
            parts.push(self.part(item, Place::Joined));
        }
        parts
    }

    fn choice(&mut self, whole: &Clause, test: &Clause, mut branches: [Part<'m>; 2]) -> Part<'m> {
        let check = self.check(test, Place::Choosing);
        for branch in &mut branches {
            // A bare `true` or `false` says nothing; what chose it does.
            if let Part::Check(constant) = branch
                && self.program.value(constant.test).is_some()
            {
                (constant.wording, constant.evidence) =
                    (Wording::Text(self.text(whole)), check.test);
            }
        }
        Part::Choice(Box::new((check, branches)))
    }

    fn check(&mut self, clause: &Clause, place: Place) -> Check<'m> {
        let (text, language) = (self.text(clause), self.scope.dialect.language());
        let test = language.clause(text, place, self.scope, self.program).expect(VALID);
        let operands = self.operands(clause);
        Check { wording: Wording::Text(text), test, evidence: test, operands }
    }

    fn operands(&mut self, mut clause: &Clause) -> Vec<(&'m str, Expr)> {
        while let (Construct::Not, [.., inner]) = (clause.construct, &clause.parts[..]) {
            clause = inner;
        }
        let parts = clause.parts.iter().flat_map(|part| match part.construct {
            Construct::List => &part.parts,
            _ => std::slice::from_ref(part),
        });
        let operands = parts.filter_map(|part| {
            // A helper's name and the like are no expressions on their own.
            let expr = check::shown(self.text(part), self.scope, self.program).ok()?;
            let is_name = part.construct == Construct::Name;
            let name = match self.program.node(expr) {
                &Node::Input(field) => &self.scope.input[field as usize].name,
                Node::Constant(_) if is_name => self.text(part),
                // `#input` or `#ROW` before a dot, a literal, or a cell, which is shown anyway.
                _ if is_name => return None,
                Node::Constant(_) | Node::Cell(_) => return None,
                _ => self.text(part),
            };
            Some((name, expr))
        });
        operands.take(MOST_OPERANDS).collect()
    }

    fn text(&self, clause: &Clause) -> &'m str {
        &self.source[clause.span.clone()]
    }
}
