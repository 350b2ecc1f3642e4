//! FEEL, the language of DMN.
//!
//! FEEL has no static types, so the checker is also a partial evaluator. Functions, ranges and the
//! lists and contexts that are written out stay [`Item`]s of the checker for as long as they can.
//! Only what an event decides becomes IR, and has to have one type.

mod advice;
mod bindings;
mod builtins;
mod calls;
mod compare;
mod convert;
mod free;
mod infer;
mod item;
mod language;
mod loops;
mod numbers;
mod paths;
#[cfg(feature = "cli")]
mod references;
mod times;
mod types;
mod unary;

use bindings::{Bindings, Visible};
pub use builtins::exists as is_built_in;
#[cfg(feature = "cli")]
pub use builtins::names as built_in_names;
pub use convert::common_type;
pub use free::names as free_names;
use hashbrown::HashSet;
pub use infer::infer_all;
use item::{Function, Item};
pub use language::Feel;
use rowmatch_grammar::feel::{Binary, Literal, Name, Syntax, Tree};
use rowmatch_grammar::{Id, MAX_NESTING};
use rowmatch_ir::{Expr, Kind, Program, Value};
pub use types::is_called;
pub use unary::{SUBJECT, names_subject};

use super::builder::Builder;
use super::mismatch::Mismatch;
use super::places::Places;
use super::term::Term;
use super::{MAX_DIAGNOSTICS, Scope, kinds};
use crate::diagnostic::Diagnostic;

/// The most constructs that inlining functions and unrolling loops may add to an expression.
const MOST_INLINED: usize = 100_000;
/// What one level of nesting may take in a debug build.
const LEAST_STACK_BYTES: usize = 256 << 10;

type Checked<T = Item> = Result<T, Mismatch>;

struct Checker<'a> {
    tree: &'a Tree,
    scope: &'a Scope<'a>,
    build: Builder<'a>,
    places: Places,
    diagnostics: Vec<Diagnostic>,
    bindings: Bindings,
    /// The element of each enclosing loop.
    elements: Vec<Expr>,
    /// How many more constructs may be checked.
    fuel: usize,
    /// How deeply this place is nested, with functions and names written out, and the most so far.
    depth: usize,
    deepest: usize,
    /// How many calls are being inlined.
    calls: usize,
    /// Whether the planner may take the result apart, and with it what its names share.
    is_condition: bool,
}

impl<'a> Checker<'a> {
    fn new(source: &str, tree: &'a Tree, scope: &'a Scope<'a>, to: &'a mut Program) -> Checker<'a> {
        to.allow_for(source);
        Checker {
            tree,
            scope,
            build: Builder { program: to, timezone: scope.timezone },
            places: Places::new(source),
            diagnostics: Vec::new(),
            bindings: Bindings::default(),
            elements: Vec::new(),
            fuel: MOST_INLINED + 4 * source.len(),
            depth: 0,
            deepest: 0,
            calls: 0,
            is_condition: false,
        }
    }

    /// Checks the whole expression with `task`, and makes its IR with `finish`.
    fn run(
        mut self,
        task: impl FnOnce(&mut Self, Id) -> Checked<Term>,
        finish: impl FnOnce(&mut Self, Term) -> Checked<Expr>,
    ) -> Result<Expr, Vec<Diagnostic>> {
        let root = self.tree.root();
        let result = self.region(|this| task(this, root)).and_then(|term| finish(&mut self, term));
        match self.placed(root, result) {
            Ok(result) if self.diagnostics.is_empty() => {
                self.places.locate(self.build.program, result, &self.tree.span(root));
                Ok(result)
            }
            _ => {
                self.diagnostics.sort_by_key(|diagnostic| diagnostic.span.start);
                Err(self.diagnostics)
            }
        }
    }

    /// An error here has been reported. What does not depend on it is still checked.
    fn check(&mut self, id: Id) -> Checked {
        self.nested(id, |this| this.construct(id))
    }

    /// Runs `task` for the node `id` within the limits, and ties its outcome to that place.
    fn nested(&mut self, id: Id, task: impl FnOnce(&mut Self) -> Checked) -> Checked {
        self.depth += 1;
        let item = self.reach(0).and_then(|()| self.spend(1)).and_then(|()| {
            stacker::maybe_grow(LEAST_STACK_BYTES, 8 * LEAST_STACK_BYTES, || task(self))
        });
        self.depth -= 1;
        if let Ok(Item::Value(term)) = &item {
            let span = self.tree.span(id);
            term.for_each_expr(&mut |expr| self.places.locate(self.build.program, expr, &span));
        }
        self.placed(id, item)
    }

    fn construct(&mut self, id: Id) -> Checked {
        match self.tree.syntax(id) {
            Syntax::Literal(literal) => self.literal(literal).map(Item::from),
            Syntax::Name(name) => self.name(&name.text),
            Syntax::Member(owner, name) => self.path(*owner, name),
            &Syntax::Filter([list, test]) => self.filter(list, test),
            Syntax::Call(function, arguments) => self.call(*function, arguments),
            Syntax::List(items) => Ok(Item::List(self.check_all(items)?.into())),
            Syntax::Context(entries) => self.context(entries, None),
            Syntax::Range(ends, included) => {
                let ends = self.check_all(ends)?;
                self.range(&ends, *included)
            }
            &Syntax::Test(comparison, end) => Ok(Item::Test(comparison, self.check(end)?.into())),
            Syntax::Tests(_) => Err(advice::stray_tests()),
            &Syntax::Negation(operand) => {
                let operand = self.check(operand)?;
                self.strictly(&[operand], |this, operand| this.negate(operand[0]))
            }
            &Syntax::Binary(operator, operands) => self.binary(operator, operands),
            Syntax::Between(operands) => {
                let operands = self.check_all(operands)?;
                let range = self.ends(&operands[1..], [true; 2])?;
                self.is_within(&operands[0], &range).map(Item::Value)
            }
            Syntax::InstanceOf(value, ty) => {
                let value = self.check(*value)?;
                self.is_instance(&value, ty, false).map(Item::from)
            }
            Syntax::And(items) => self.junction(true, items),
            Syntax::Or(items) => self.junction(false, items),
            &Syntax::If(operands) => self.choice(operands),
            Syntax::Repeat(how, iterations, body) => self.repeat(*how, iterations, *body),
            Syntax::Function(..) => {
                Ok(Item::Function(Function::Written(id, self.bindings.visible)))
            }
        }
    }

    /// Checks every one of `ids`, even after an error.
    fn check_all(&mut self, ids: &[Id]) -> Checked<Vec<Item>> {
        let items: Vec<Checked> = ids.iter().map(|&id| self.check(id)).collect();
        items.into_iter().collect()
    }

    fn literal(&mut self, literal: &Literal) -> Checked<Expr> {
        Ok(match literal {
            Literal::Null => self.build.null(),
            Literal::Bool(value) => self.build.program.bool(*value),
            Literal::Number(number) => self.number(*number),
            Literal::String(text) => self.build.string(text),
            Literal::Time(text) => self.time_literal(text)?,
        })
    }

    fn name(&mut self, name: &str) -> Checked {
        if let Some(item) = self.bound(name) {
            return item;
        }
        match self.scope.named(name, self.build.program) {
            Some(value) => Ok(value.into()),
            None => self.function(name).ok_or_else(|| advice::unknown_name(name, self)),
        }
    }

    fn binary(&mut self, operator: Binary, [left, right]: [Id; 2]) -> Checked {
        if operator == Binary::In {
            let (value, weight) = self.weighed(|this| this.check(left));
            return self.is_in(value?, weight, right).map(Item::Value);
        }
        let sides = self.check_all(&[left, right])?;
        match operator {
            Binary::Compare(how) => self.compare(how, &sides[0], &sides[1]).map(Item::Value),
            Binary::Arithmetic(op) => {
                self.strictly(&sides, |this, it| this.calculate(op, it[0], it[1]))
            }
            _ => self.strictly(&sides, |this, it| this.power(it[0], it[1])),
        }
    }

    /// A context, or only its entry called `wanted` if it has one. Each entry sees those before it.
    fn context(&mut self, entries: &[(Name, Id)], wanted: Option<&str>) -> Checked {
        self.in_frame(self.bindings.visible, |this| {
            let mut keys = HashSet::new();
            for (Name { text, span }, value) in entries {
                // A function also sees itself.
                let is_function = matches!(this.tree.syntax(*value), Syntax::Function(..));
                this.define(text, |this| match () {
                    () if !keys.insert(text) => {
                        this.placed(*value, Err(kinds::repeated_field(text).within(span.clone())))
                    }
                    () if is_function => {
                        Ok(Item::Function(Function::Written(*value, this.bindings.with_next())))
                    }
                    () => this.check(*value),
                });
            }
            let wanted = wanted.filter(|&wanted| keys.iter().any(|key| *key == wanted));
            let keys = entries.iter().map(|(key, _)| &key.text);
            let keys = keys.filter(|key| wanted.is_none_or(|wanted| wanted == *key));
            let entries = keys.map(|key| Ok((key.clone(), this.name(key)?)));
            Ok(Item::Context(entries.collect::<Checked<_>>()?))
        })
    }

    fn junction(&mut self, is_and: bool, items: &[Id]) -> Checked {
        let role = if is_and { "each side of `and`" } else { "each side of `or`" };
        self.in_turn(is_and, items, |this, id| this.bool(id, role)).map(Item::Value)
    }

    /// A null test takes the `else` branch.
    fn choice(&mut self, [test, then, otherwise]: [Id; 3]) -> Checked {
        let test =
            self.bool(test, "the test of `if`").map(|test| test.is(true, self.build.program));
        let known = test.as_ref().ok().and_then(|&test| self.build.program.value(test));
        if let Some(is_true) = known.map(Value::is_true) {
            // In a function, the other branch may be for other arguments, or recur without end.
            if self.calls == 0 {
                let other = if is_true { otherwise } else { then };
                _ = self.region(|this| this.check(other).map(|_| this.build.null().into()));
            }
            return self.check(if is_true { then } else { otherwise });
        }
        let branches = [then, otherwise].map(|id| self.region(|this| this.check_term(id)));
        let [then, otherwise] = branches;
        let (test, branches) = (test?, [then?, otherwise?]);
        if branches.iter().all(|branch| branch.kind(self.build.program) == Kind::Bool) {
            return Ok(Item::Value(Term::Choice(test, branches.into())));
        }
        let branches = branches.map(|branch| branch.value(self.build.program));
        let branches = self.unify("branches", &branches)?;
        Ok(self.build.program.choose(test, branches[0], branches[1]).into())
    }

    fn check_term(&mut self, id: Id) -> Checked<Term> {
        let term = self.check(id).and_then(|item| self.term(&item));
        self.placed(id, term)
    }

    /// The node `id` as a bool, which may be null. `role` says what needs it.
    fn bool(&mut self, id: Id, role: &str) -> Checked<Term> {
        let term = self.check(id).and_then(|item| self.as_bool(&item, role));
        self.placed(id, term)
    }

    fn as_bool(&mut self, item: &Item, role: &str) -> Checked<Term> {
        match (item, self.kind(item)) {
            (Item::Value(term), Some(Kind::Bool)) => Ok(term.clone()),
            (_, Some(Kind::Nothing)) => Ok(self.null_from([item], Kind::Bool).into()),
            _ => Err(advice::not_bool(role, &self.described(item))),
        }
    }

    fn spend(&mut self, constructs: usize) -> Checked<()> {
        let left = self.fuel.checked_sub(constructs);
        self.fuel = left.ok_or_else(|| self.halt(advice::too_large(MOST_INLINED)))?;
        Ok(())
    }

    /// Notes that what is built here goes `further` levels deeper.
    fn reach(&mut self, further: usize) -> Checked<()> {
        self.deepest = self.deepest.max(self.depth + further);
        match self.depth + further > MAX_NESTING + 1 {
            true => Err(self.halt(advice::too_deep(self.calls > 0))),
            false => Ok(()),
        }
    }

    /// Stops all further checking, for a reason that is given once.
    fn halt(&mut self, reason: Mismatch) -> Mismatch {
        let was_halted = std::mem::take(&mut self.fuel) == 0 && !self.diagnostics.is_empty();
        if was_halted { Mismatch::reported() } else { reason }
    }

    /// Reports a mismatch at the node `id`, once however often that is inlined.
    fn placed<T>(&mut self, id: Id, outcome: Checked<T>) -> Checked<T> {
        outcome.map_err(|mismatch| {
            if !mismatch.is_reported() {
                let problem = mismatch.at(self.tree.span(id));
                let is_known = |it: &Diagnostic| it.span == problem.span;
                if !self.diagnostics.iter().any(is_known) {
                    self.diagnostics.push(problem);
                }
                if self.diagnostics.len() >= MAX_DIAGNOSTICS {
                    self.fuel = 0;
                }
            }
            Mismatch::reported()
        })
    }

    /// Runs `task` with a new frame of names, inside those that are visible from `outer`.
    fn in_frame<T>(&mut self, outer: Visible, task: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.bindings.enter(outer);
        let result = task(self);
        self.bindings.visible = before;
        result
    }
}
