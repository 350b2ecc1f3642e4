//! The StreamBase dialect, in which null spreads through most operations.

mod advice;
mod calls;
mod exact;
mod infer;
mod language;
mod operators;
mod tuples;

use hashbrown::HashMap;
pub use language::StreamBase;
use rowmatch_grammar::streambase::{self, Binary, Literal, Name, Syntax, Tree};
use rowmatch_grammar::{Branch, Id};
use rowmatch_ir::{Expr, Field, Kind, Node, Program, Value};

use super::builder::Builder;
use super::dialect::Goal;
use super::mismatch::Mismatch;
use super::places::Places;
use super::term::Term;
use super::{MAX_DIAGNOSTICS, Scope};
use crate::diagnostic::Diagnostic;

/// What a construct means, or why it has no meaning and, if not the whole of it, which part.
type Checked<T = Term> = Result<T, Mismatch>;

fn run(
    source: &str,
    goal: Goal<'_>,
    scope: &Scope<'_>,
    program: &mut Program,
    finish: impl FnOnce(&mut Checker<'_>, Term, Id) -> Checked<Expr>,
) -> Result<Expr, Vec<Diagnostic>> {
    let tree = streambase::parse(source).map_err(|error| vec![error.into()])?;
    program.allow_for(source);
    let mut checker = Checker {
        source,
        tree: &tree,
        scope,
        is_action: goal.is_action,
        calculations: HashMap::new(),
        build: Builder { program, timezone: scope.timezone },
        places: Places::new(source),
        diagnostics: Vec::new(),
    };
    let root = tree.root();
    let result = checker.check(root, false).and_then(|term| {
        let result = finish(&mut checker, term, root);
        checker.placed(root, result)
    });
    let Some(result) = result else {
        checker.diagnostics.sort_by_key(|diagnostic| diagnostic.span.start);
        return Err(checker.diagnostics);
    };
    checker.places.locate(checker.build.program, result, &tree.span(root));
    Ok(result)
}

struct Checker<'a> {
    source: &'a str,
    tree: &'a Tree,
    scope: &'a Scope<'a>,
    /// Whether dividing a double by zero fails, rather than give an infinity or NaN.
    is_action: bool,
    /// The operands of each node that may have to be built again in decimals.
    calculations: HashMap<Id, Vec<Term>>,
    build: Builder<'a>,
    places: Places,
    diagnostics: Vec<Diagnostic>,
}

impl Checker<'_> {
    /// `None` once an error is reported. What does not depend on it is still checked.
    fn check(&mut self, id: Id, is_argument: bool) -> Option<Term> {
        let syntax = self.tree.syntax(id);
        let (mut operands, mut is_whole) = (Vec::new(), self.diagnostics.len() < MAX_DIAGNOSTICS);
        if is_whole && !matches!(syntax, Syntax::Member(target, _) if self.is_event(*target)) {
            for child in syntax.children() {
                match self.check(child, matches!(syntax, Syntax::Call(..))) {
                    Some(term) => operands.push(term),
                    None => is_whole = false,
                }
            }
        }
        if !is_whole {
            return None;
        }
        self.reconcile(id, &mut operands);
        self.combine(id, operands, is_argument)
    }

    /// The meaning of a node, from that of its operands. It is apart to keep the recursion small.
    fn combine(&mut self, id: Id, operands: Vec<Term>, is_argument: bool) -> Option<Term> {
        let term = match self.tree.syntax(id) {
            Syntax::Literal(literal) => self.literal(literal).map(Term::Plain),
            Syntax::Name(name) => self.name(name).map(Term::Plain),
            Syntax::Member(_, name) if operands.is_empty() => {
                let field = self.input_field(&name.text).map(Term::Plain);
                field.ok_or_else(|| advice::unknown_field(name, self.scope.input))
            }
            Syntax::Member(_, name) => self.member(exactly(operands), name),
            Syntax::Spread(_) => self.spread(exactly(operands), is_argument),
            Syntax::Index(_) => self.index(exactly(operands)),
            Syntax::Call(name, arguments) => self.call(name, arguments, operands),
            Syntax::List(_) => self.list(operands),
            &Syntax::Unary(operator, operand) => self.unary(operator, operand, exactly(operands)),
            Syntax::Binary(Binary::Compare(_), sides)
                if sides
                    .iter()
                    .any(|&it| matches!(self.tree.syntax(it), Syntax::Literal(Literal::Null))) =>
            {
                Err(advice::compared_with_null())
            }
            &Syntax::Binary(operator, _) => self.binary(operator, exactly(operands)),
            Syntax::Between(_) => self.between(exactly(operands)),
            Syntax::And(items) => self.junction(true, items, operands),
            Syntax::Or(items) => self.junction(false, items, operands),
            &Syntax::If([condition, ..]) => self.choice(condition, exactly(operands)),
        };
        let term = self.placed(id, term)?;
        let span = self.tree.span(id);
        term.for_each_expr(&mut |expr| self.places.locate(self.build.program, expr, &span));
        Some(term)
    }

    fn literal(&mut self, literal: &Literal) -> Checked<Expr> {
        let value = match *literal {
            Literal::Null => return Ok(self.build.null()),
            Literal::Bool(value) => value.into(),
            Literal::Int(n) => Value::Int(n.try_into().map_err(|_| advice::too_large(n))?),
            Literal::Long(n) => Value::Long(n.try_into().map_err(|_| advice::too_large(n))?),
            Literal::Double(value) if value.is_infinite() => {
                return Err(Mismatch::new("this number is too large for a double"));
            }
            Literal::Double(value) => value.into(),
            Literal::String(ref text) => Value::String(text),
        };
        Ok(self.build.program.constant(value, value.scalar_kind().unwrap_or(Kind::Nothing)))
    }

    fn name(&mut self, name: &Name) -> Checked<Expr> {
        if let Some(value) = self.scope.named(&name.text, self.build.program) {
            return Ok(value);
        }
        if !is_event_name(&name.text) {
            return Err(advice::unknown_name(name, self.scope));
        }
        let fields = self.scope.input.iter().enumerate();
        let members: Vec<_> = fields.map(|(at, field)| (&*field.name, self.read(at))).collect();
        self.build.record(&members)
    }

    /// Whether a node is the word for the whole event. A field of that name takes it over.
    fn is_event(&self, id: Id) -> bool {
        matches!(self.tree.syntax(id), Syntax::Name(name)
            if is_event_name(&name.text) && !self.scope.knows(&name.text))
    }

    fn input_field(&mut self, name: &str) -> Option<Expr> {
        Some(self.read(self.scope.position(name)?))
    }

    fn read(&mut self, at: usize) -> Expr {
        self.build.program.add(Node::Input(at as u32), self.scope.input[at].ty.clone())
    }

    /// `term`, which is written at `id`, as a bool. `role` says what needs it.
    fn bool(&mut self, term: Term, id: Id, role: &str) -> Checked {
        match self.kind(&term) {
            Kind::Bool => Ok(term),
            Kind::Nothing => {
                let value = term.value(self.build.program);
                Ok(self.build.coerce(value, &Kind::Bool).into())
            }
            kind => Err(advice::not_bool(role, &kind).within(self.tree.span(id))),
        }
    }

    fn kind(&self, term: &Term) -> Kind {
        term.kind(self.build.program)
    }

    fn values(&mut self, terms: Vec<Term>) -> Vec<Expr> {
        terms.iter().map(|term| term.value(self.build.program)).collect()
    }

    /// Reports a mismatch at the node `id`.
    fn placed<T>(&mut self, id: Id, outcome: Checked<T>) -> Option<T> {
        outcome.map_err(|mismatch| self.diagnostics.push(mismatch.at(self.tree.span(id)))).ok()
    }
}

fn is_event_name(name: &str) -> bool {
    matches!(name, "input" | "input1")
}

fn position(fields: &[Field], name: &str) -> Option<usize> {
    fields.iter().position(|field| field.name == name)
}

fn exactly<const N: usize>(operands: Vec<Term>) -> [Term; N] {
    operands.try_into().unwrap_or_else(|_| unreachable!("the operands have been counted"))
}
