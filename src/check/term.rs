//! Three-valued logic, written out as plain two-valued IR.
//!
//! A [`Term`] puts off deciding how it is written until its use is known. As a predicate it
//! becomes "is true", which the planner can index; only as a value does it produce a null.

use std::slice::from_ref;

use rowmatch_ir::{Comparison, Expr, Kind, Program, Value};

/// An expression whose null logic is still to be written out.
#[derive(Clone)]
pub enum Term {
    /// An expression as it is, which may be nullable.
    Plain(Expr),
    /// Null if one of these is. Otherwise the term, which may rely on their not being null.
    Guarded(Vec<Expr>, Box<Term>),
    /// The term, which mentions the expressions more than once.
    Shared(Vec<Expr>, Box<Term>),
    /// The negation of a bool.
    Not(Box<Term>),
    /// `and` if the flag is set, and otherwise `or`.
    Junction(bool, Vec<Term>),
    /// A bool that is never null, and the bools that it chooses between.
    Choice(Expr, Box<[Term; 2]>),
    /// A bool that is written out already: whether it is false, whether it is true, and its value.
    Written([Expr; 3]),
}

/// What must not be null for an operation to take place.
#[derive(Default)]
pub struct Guards(Vec<Expr>);

impl Guards {
    /// The value of `term` where these guards pass. It is not null there, whatever its type says.
    pub fn pass(&mut self, term: Term, program: &mut Program) -> Expr {
        let (guards, value) = match term {
            Term::Guarded(guards, inner) if !inner.is_nullable(program) => {
                (guards, inner.value(program))
            }
            term => {
                let value = term.value(program);
                (program.ty(value).nullable.then_some(value).into_iter().collect(), value)
            }
        };
        for guard in guards {
            if !self.0.contains(&guard) {
                self.0.push(guard);
            }
        }
        value
    }

    /// The same, with a type that is not nullable.
    pub fn require(&mut self, term: Term, program: &mut Program) -> Expr {
        let value = self.pass(term, program);
        program.require(value)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `result` where the guards pass, and null elsewhere.
    pub fn around(self, result: impl Into<Term>) -> Term {
        if self.0.is_empty() { result.into() } else { Term::Guarded(self.0, result.into().into()) }
    }
}

impl From<Expr> for Term {
    fn from(expr: Expr) -> Term {
        Term::Plain(expr)
    }
}

impl Term {
    /// Visits the expressions that the term is made of.
    pub fn for_each_expr(&self, visit: &mut impl FnMut(Expr)) {
        let (exprs, terms): (&[Expr], &[Term]) = match self {
            Term::Plain(expr) => (from_ref(expr), &[]),
            Term::Guarded(guards, inner) => (guards, from_ref(inner)),
            Term::Shared(shared, inner) => (shared, from_ref(inner)),
            Term::Not(inner) => (&[], from_ref(inner)),
            Term::Junction(_, items) => (&[], items),
            Term::Choice(condition, branches) => (from_ref(condition), &**branches),
            Term::Written(forms) => (forms, &[]),
        };
        exprs.iter().copied().for_each(&mut *visit);
        terms.iter().for_each(|term| term.for_each_expr(visit));
    }

    pub fn kind(&self, program: &Program) -> Kind {
        match self {
            Term::Plain(expr) => program.ty(*expr).kind.clone(),
            Term::Guarded(_, inner) | Term::Shared(_, inner) => inner.kind(program),
            Term::Not(_) | Term::Junction(..) | Term::Choice(..) | Term::Written(_) => Kind::Bool,
        }
    }

    pub fn is_nullable(&self, program: &Program) -> bool {
        match self {
            Term::Plain(expr) => program.ty(*expr).nullable,
            Term::Guarded(..) | Term::Written(_) => true,
            Term::Shared(_, inner) | Term::Not(inner) => inner.is_nullable(program),
            Term::Junction(_, items) => items.iter().any(|item| item.is_nullable(program)),
            Term::Choice(_, branches) => branches.iter().any(|item| item.is_nullable(program)),
        }
    }

    /// Whether this bool is `wanted`, and so neither its opposite nor null.
    pub fn is(&self, wanted: bool, program: &mut Program) -> Expr {
        match self {
            &Term::Plain(expr) => is(expr, wanted, program),
            Term::Guarded(guards, inner) => {
                let mut tests = Vec::new();
                for &guard in guards {
                    let absent = program.is_null(guard);
                    tests.push(program.not(absent));
                }
                tests.push(inner.is(wanted, program));
                let all = program.all(tests);
                program.sharing(guards, all)
            }
            Term::Shared(shared, inner) => {
                let test = inner.is(wanted, program);
                program.sharing(shared, test)
            }
            Term::Written(forms) => forms[usize::from(wanted)],
            Term::Not(inner) => inner.is(!wanted, program),
            Term::Junction(conjunction, items) => {
                let tests: Vec<Expr> = items.iter().map(|item| item.is(wanted, program)).collect();
                program.junction(*conjunction == wanted, tests)
            }
            Term::Choice(condition, branches) => {
                let [then, otherwise] = branches.each_ref().map(|it| it.is(wanted, program));
                program.choose(*condition, then, otherwise)
            }
        }
    }

    /// The value, null included.
    pub fn value(&self, program: &mut Program) -> Expr {
        match self {
            &Term::Plain(expr) | &Term::Written([.., expr]) => expr,
            Term::Guarded(guards, inner) => unless_null(guards, inner.value(program), program),
            Term::Shared(shared, inner) => {
                let value = inner.value(program);
                program.sharing(shared, value)
            }
            _ if !self.is_nullable(program) => self.is(true, program),
            Term::Not(inner) => {
                let value = inner.value(program);
                unless_null(&[value], is(value, false, program), program)
            }
            Term::Junction(conjunction, items) => junction(*conjunction, items, program),
            Term::Choice(condition, branches) => {
                let [then, otherwise] = branches.each_ref().map(|branch| branch.value(program));
                program.choose(*condition, then, otherwise)
            }
        }
    }
}

fn is(bool: Expr, wanted: bool, program: &mut Program) -> Expr {
    match (program.ty(bool).nullable, wanted) {
        (true, _) => {
            let wanted = program.bool(wanted);
            program.compare(Comparison::Equal, bool, wanted)
        }
        (false, true) => bool,
        (false, false) => program.not(bool),
    }
}

fn unless_null(guards: &[Expr], value: Expr, program: &mut Program) -> Expr {
    let tests: Vec<Expr> = guards.iter().map(|&guard| program.is_null(guard)).collect();
    let absent = program.any(tests);
    let null = program.constant(Value::Null, program.ty(value).kind.clone());
    let result = program.choose(absent, null, value);
    program.sharing(guards, result)
}

/// The value of a junction. Each item is evaluated at most once, and halving keeps it shallow.
fn junction(conjunction: bool, items: &[Term], program: &mut Program) -> Expr {
    if let [only] = items {
        return only.value(program);
    }
    let (left, right) = items.split_at(items.len() / 2);
    let [left, right] = [left, right].map(|half| junction(conjunction, half, program));
    let right_is_neutral = is(right, conjunction, program);
    let rest = program.choose(right_is_neutral, left, right);
    let rest = program.sharing(&[right], rest);
    let left_decides = is(left, !conjunction, program);
    let result = program.choose(left_decides, left, rest);
    program.sharing(&[left], result)
}
