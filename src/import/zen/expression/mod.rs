//! Translates ZEN's expressions.
//!
//! An error in ZEN fails the event in an expression node, but only counts as false in a table or a
//! switch. So the one translation either asserts what it needs, or collects when it is not so.

mod access;
mod calendar;
mod cells;
mod closures;
mod dates;
mod functions;
mod lists;
mod numbers;
mod operators;
mod patterns;
mod texts;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

pub use calendar::exported;
use rowmatch_grammar::zen::{self, Join, Syntax, Tree};
use rowmatch_grammar::{Id, SyntaxError};

use super::code::{Code, Test};
use super::ledger::{Halt, Ledger, Outcome};
use super::shape::{Kind, Order};
use super::value::{Field, Object, Shortcut, Term, Value};
use crate::formats::text::quoted;

/// What an expression can read.
#[derive(Clone)]
pub struct Scope<'a> {
    pub ledger: &'a Ledger,
    input: &'a Value,
    /// Gives what `$nodes` has under a name.
    nodes: &'a dyn Fn(&str) -> Outcome,
    pub dollar: Dollar,
}

/// What `$` stands for.
#[derive(Clone)]
pub enum Dollar {
    Is(Rc<Value>),
    /// The value of whichever column was tested last. `has_fields` if one of them is an object.
    Leftover {
        has_fields: bool,
    },
}

impl Dollar {
    pub fn of(value: Value) -> Dollar {
        Dollar::Is(Rc::new(value))
    }
}

/// A value that may be evaluated only where ZEN does not fail.
#[derive(Clone)]
pub struct Attempt {
    pub value: Value,
    pub fails: Test,
}

impl<'a> Scope<'a> {
    pub fn new(ledger: &'a Ledger, input: &'a Value, nodes: &'a dyn Fn(&str) -> Outcome) -> Self {
        Scope { ledger, input, nodes, dollar: Dollar::of(Value::null()) }
    }

    pub fn with(&self, dollar: Dollar) -> Scope<'a> {
        Scope { dollar, ..self.clone() }
    }

    /// The value of an expression whose errors fail the event.
    pub fn value(&self, source: &str) -> Outcome {
        match self.read(source, zen::parse, false, |reader, root| reader.value(root)) {
            Err(Halt::Fails(why)) => Ok(self.ledger.failure(&why)),
            other => other,
        }
    }

    /// The value of an expression whose errors skip a rule.
    pub fn attempt(&self, source: &str) -> Outcome<Attempt> {
        let attempt = self.read(source, zen::parse, true, |reader, root| {
            let (value, fails) = reader.apart(|| reader.value(root));
            Ok(Attempt { value: value?, fails })
        });
        self.excused(attempt, Attempt { value: Value::null(), fails: true.into() })
    }

    /// Whether an expression gives true.
    pub fn condition(&self, source: &str) -> Outcome<Test> {
        let test = self.read(source, zen::parse, true, |reader, root| reader.passes(root));
        self.excused(test, false.into())
    }

    fn excused<T>(&self, outcome: Outcome<T>, instead: T) -> Outcome<T> {
        let Err(Halt::Fails(why)) = &outcome else { return outcome };
        self.ledger.note(&format!("{why}, so ZEN never applies what has it"));
        Ok(instead)
    }

    fn read<T>(
        &self,
        source: &str,
        parse: fn(&str) -> Result<Tree, SyntaxError>,
        is_lenient: bool,
        translate: impl FnOnce(&Reader<'_>, Id) -> Outcome<T>,
    ) -> Outcome<T> {
        let translated = || {
            let tree = parse(source).map_err(|error| match zen::is_surely_invalid(source) {
                true => Halt::Fails(error.message),
                false => Halt::Refused(error.message),
            })?;
            functions::check_calls(&tree, tree.root())?;
            let reader = Reader {
                scope: self,
                ledger: self.ledger,
                tree: &tree,
                failure: is_lenient.then(|| RefCell::new(false.into())),
                elements: RefCell::default(),
                loops: Cell::new(0),
                assigned: RefCell::new(Object::new(Vec::new())),
            };
            translate(&reader, tree.root()).map_err(|halt| reader.confirmed(halt))
        };
        translated().map_err(|halt| halt.at(&quoted(source)))
    }
}

struct Reader<'a> {
    scope: &'a Scope<'a>,
    ledger: &'a Ledger,
    tree: &'a Tree,
    /// When ZEN has failed so far, if that does not fail the event.
    failure: Option<RefCell<Test>>,
    /// The element of each enclosing closure, with any name that `as` gives it.
    elements: RefCell<Vec<(Option<String>, Value)>>,
    /// How many of FEEL's loops enclose what is being written.
    loops: Cell<usize>,
    assigned: RefCell<Object>,
}

fn fails<T>(why: impl Into<String>) -> Outcome<T> {
    Err(Halt::Fails(why.into()))
}

fn misfit<T>(wanted: &str, found: &Kind) -> Outcome<T> {
    fails(format!("this needs a value of type {wanted}, but gets {}", found.name()))
}

impl Reader<'_> {
    fn value(&self, id: Id) -> Outcome {
        let value = stacker::maybe_grow(256 << 10, 2 << 20, || self.construct(id))?;
        self.ledger.admit(&value)?;
        Ok(value)
    }

    fn values(&self, ids: &[Id]) -> Outcome<Vec<Value>> {
        ids.iter().map(|&id| self.value(id)).collect()
    }

    fn construct(&self, id: Id) -> Outcome {
        match self.tree.syntax(id) {
            Syntax::Null => Ok(Value::null()),
            Syntax::Bool(value) => Ok(Test::from(*value).into()),
            Syntax::Number(digits) => numbers::literal(digits).map(Value::from),
            Syntax::Text(text) => Ok(Value::text(text)),
            Syntax::Template(parts) => self.template(parts),
            Syntax::Name(name) => self.name(name),
            Syntax::List(items) => self.items(items),
            Syntax::Object(entries) => self.object(entries),
            Syntax::Range(..) => {
                Halt::refused("a range can only be tested with `in` or looped over")
            }
            Syntax::Member([holder, key]) => self.member(*holder, *key),
            Syntax::Slice(whole, ends) => self.slice(*whole, *ends),
            Syntax::Call(name, arguments, element) => {
                self.call(name, arguments, element.as_deref())
            }
            Syntax::Method(name, arguments) => self.method(name, arguments),
            Syntax::Unary(operator, operand) => self.unary(*operator, *operand),
            Syntax::Binary(operator, [a, b]) => self.binary(*operator, &self.value(*a)?, *b),
            Syntax::Chain(join, operands) => self.chain(*join, operands),
            Syntax::If([test, a, b]) => {
                let test = self.truth(*test)?;
                let a = self.branch(&test, || self.value(*a))?;
                let b = self.branch(&test.not(), || self.value(*b))?;
                self.ledger.choose(&test, &a, &b)
            }
            Syntax::Assignments(entries, value) => self.assignments(entries, *value),
            Syntax::Tests(_) => Halt::refused("a cell is no expression"),
        }
    }

    fn items(&self, ids: &[Id]) -> Outcome {
        let items = self.values(ids)?;
        let known =
            items.iter().map(Value::kind).find(|it| !matches!(it, Kind::Open(_) | Kind::Null));
        for item in &items {
            if let (Kind::Open(place), Some(kind)) = (item.kind(), &known) {
                self.ledger.learn(&place, kind.clone(), false);
            }
        }
        Ok(Value::items(items))
    }

    fn object(&self, entries: &[[Id; 2]]) -> Outcome {
        let mut fields: Vec<Field> = Vec::new();
        for &[key, value] in entries {
            let key = self.written(&self.value(key)?)?;
            let Some(key) = key.code.as_text() else {
                return Halt::refused("the keys of an object depend on the event");
            };
            let value = self.value(value)?;
            self.ledger.spend(fields.len() / 16)?;
            if fields.iter().any(|field| field.key == key) {
                return Halt::refused(format!("the key {} is given twice", quoted(key)));
            }
            fields.push(Field::new(key, value));
        }
        Ok(Object { order: Order::Backwards, ..Object::new(fields) }.into())
    }

    fn assignments(&self, entries: &[[Id; 2]], value: Option<Id>) -> Outcome {
        if !matches!(self.scope.input, Value::Object(_)) {
            return fails("an assignment needs an object as the node's input");
        }
        for &[key, value] in entries {
            let Syntax::Name(key) = self.tree.syntax(key) else {
                return Halt::refused("only a plain name can be assigned to");
            };
            let value = self.value(value)?;
            self.assigned.borrow_mut().set(Field::new(key, value));
        }
        value.map_or_else(|| Ok(self.assigned.borrow().clone().into()), |id| self.value(id))
    }

    /// The last operand may be of any type.
    fn chain(&self, join: Join, operands: &[Id]) -> Outcome {
        let (&last, others) = operands.split_last().expect("a chain has two operands or more");
        let goes_on = self.goes_on(join, others)?;
        let (last, stop) =
            (self.branch(&goes_on, || self.value(last))?, Test::from(join == Join::Or));
        match &last {
            Value::Term(Term { kind: Kind::Bool, code, null, .. }) if null.is(false) => {
                Ok(goes_on.pick_test(&Test::of(code.clone()), &stop).into())
            }
            _ => self.ledger.choose(&goes_on, &last, &stop.into()),
        }
    }

    /// Whether none of these operands settles a chain.
    fn goes_on(&self, join: Join, operands: &[Id]) -> Outcome<Test> {
        let mut goes_on = Test::from(true);
        for (at, &operand) in operands.iter().enumerate() {
            let truth = || self.truth(operand);
            let test = if at == 0 { truth()? } else { self.test_branch(&goes_on, truth)? };
            goes_on = goes_on.and(&if join == Join::And { test } else { test.not() });
            self.ledger.spend(goes_on.holds.as_str().len() / 1024)?;
        }
        Ok(goes_on)
    }

    /// A value that has to be a bool.
    fn truth(&self, id: Id) -> Outcome<Test> {
        match self.tree.syntax(id) {
            Syntax::Chain(Join::And, operands) => self.goes_on(Join::And, operands),
            Syntax::Chain(Join::Or, operands) => Ok(self.goes_on(Join::Or, operands)?.not()),
            _ => Ok(Test::of(self.need(&self.value(id)?, Kind::Bool)?.code)),
        }
    }

    /// Whether an expression gives true, and no error.
    fn passes(&self, id: Id) -> Outcome<Test> {
        if let Syntax::Chain(Join::And, operands) = self.tree.syntax(id) {
            return operands
                .iter()
                .map(|&it| self.passes(it))
                .collect::<Outcome<Vec<_>>>()
                .map(Test::all);
        }
        let (test, fails) = self.apart(|| self.truth(id));
        Ok(fails.not().and(&test?))
    }

    /// A value that has to be of a kind, and not null.
    fn need(&self, value: &Value, kind: Kind) -> Outcome<Term> {
        let term = match (value, value.kind(), &kind) {
            (_, Kind::Open(place), _) => {
                self.ledger.learn(&place, kind.clone(), true);
                return Ok(Term::new(value.code(), kind));
            }
            (Value::Term(term), Kind::Date, Kind::Text) => {
                return Ok(Term::new(calendar::text_of(&self.sure(term).code), kind));
            }
            (Value::Term(term), Kind::DatedText, Kind::Text) => Term { kind, ..term.clone() },
            (Value::Term(term), found, _) if found.is_like(&kind) => term.clone(),
            (_, found, _) => return misfit(kind.name(), &found),
        };
        Ok(self.sure(&term))
    }

    /// A term that has to be other than null.
    fn sure(&self, term: &Term) -> Term {
        if term.null.is(false) {
            return term.clone();
        }
        let plain = Shortcut { code: term.code.clone(), spreads_null: true };
        let shortcut = term.shortcut.clone().unwrap_or(plain);
        let (code, kind) = (shortcut.code.clone(), term.kind.clone());
        if self.fails_if(&term.null) || !shortcut.spreads_null {
            return Term::new(code, kind);
        }
        let code = Code::call("assert", [&code, &Test::null(&code).not().holds]);
        Term { shortcut: Some(shortcut), ..Term::new(code, kind) }
    }

    /// Records that ZEN fails where `test` holds, and says so, unless that has to fail the event.
    fn fails_if(&self, test: &Test) -> bool {
        self.failure.as_ref().map(|failure| failure.replace_with(|old| old.or(test))).is_some()
    }

    /// `code`, which ZEN has a value for only if `test` holds.
    fn requiring(&self, code: Code, test: &Test, why: &str) -> Code {
        if self.fails_if(&test.not()) { code } else { code.asserting(test, why) }
    }

    /// Where an error fails the event, it does no harm to assume one.
    fn confirmed(&self, halt: Halt) -> Halt {
        if self.failure.is_some() { self.ledger.confirmed(halt) } else { halt }
    }

    /// Translates a part, and gives when it fails instead of recording that.
    fn apart<T>(&self, part: impl FnOnce() -> Outcome<T>) -> (Outcome<T>, Test) {
        let Some(failure) = &self.failure else { return (part(), false.into()) };
        let outer = failure.replace(false.into());
        (part(), failure.replace(outer))
    }

    /// A part that is evaluated only where `reached` holds.
    fn branch(&self, reached: &Test, part: impl FnOnce() -> Outcome) -> Outcome {
        if reached.is(false) {
            return Ok(Value::null());
        }
        match self.apart(|| part().map_err(|halt| self.confirmed(halt))) {
            (Err(Halt::Fails(why)), _) if !reached.is(true) => Ok(match self.fails_if(reached) {
                true => Value::never(&why),
                false => self.ledger.failure(&why),
            }),
            (outcome, fails) => outcome.inspect(|_| _ = self.fails_if(&reached.and(&fails))),
        }
    }

    fn test_branch(&self, reached: &Test, part: impl FnOnce() -> Outcome<Test>) -> Outcome<Test> {
        let mut found = None;
        let value = self.branch(reached, || {
            found = Some(part()?);
            Ok(Value::null())
        })?;
        Ok(found.unwrap_or_else(|| match value.kind() {
            Kind::Never if self.failure.is_none() => Test::equal(&value.code(), "null"),
            _ => false.into(),
        }))
    }
}
