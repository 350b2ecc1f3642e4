//! Works out the types of fields from the way that a condition uses them.

use hashbrown::HashSet;
use rowmatch_grammar::feel::{Argument, Binary, Literal, Syntax, Tree};
use rowmatch_grammar::{Branch, Id};
use rowmatch_ir::{Arithmetic, Comparison, Field, Kind};

use super::paths::ITEM;
use super::times::properties;
use super::unary::{SUBJECT, names_subject};
use super::{builtins, free};
use crate::check::Scope;
use crate::check::evidence::{Evidence, Inference, Slot, element_kind};
use crate::check::kinds::{common_kind, is_time};

/// What one use shows can settle another, so the condition is read this many times.
const PASSES: usize = 3;

/// The input that a condition needs.
pub fn infer(tree: &Tree, scope: &Scope<'_>) -> Inference {
    read_all([(tree, &Kind::Bool)].into_iter(), scope)
}

/// The input that some expressions need to be of these kinds, given what is `known` of it.
pub fn infer_all(expressions: &[(Tree, Kind)], known: &[Field]) -> Inference {
    read_all(expressions.iter().map(|(tree, kind)| (tree, kind)), &Scope::new(known))
}

fn read_all<'a>(
    expressions: impl Iterator<Item = (&'a Tree, &'a Kind)> + Clone,
    scope: &Scope<'_>,
) -> Inference {
    let mut evidence = Evidence::new(scope.input);
    for (tree, kind) in (0..PASSES).flat_map(|_| expressions.clone()) {
        let free = free::names(tree).into_iter().map(|(id, _)| id).collect();
        let mut reader = Reader { tree, scope, free, bound: Vec::new(), evidence: &mut evidence };
        let whole = reader.read(tree.root());
        reader.expect(&whole, kind);
    }
    evidence.finish()
}

/// What is known of a node: its kind, or [`Kind::Nothing`], and the part of the event that it is.
type Seen = (Kind, Option<Slot>);

struct Reader<'a> {
    tree: &'a Tree,
    scope: &'a Scope<'a>,
    /// The names that the condition does not bind itself.
    free: HashSet<Id>,
    /// The elements of the enclosing loops.
    bound: Vec<(&'a str, Option<Slot>)>,
    evidence: &'a mut Evidence,
}

impl<'a> Reader<'a> {
    fn read(&mut self, id: Id) -> Seen {
        let kind = match self.tree.syntax(id) {
            Syntax::Literal(literal) => literal_kind(literal),
            Syntax::Name(name) => return self.name(id, &name.text),
            Syntax::Member(owner, name) => {
                let owner = self.read(*owner);
                return self.member(owner, &name.text);
            }
            &Syntax::Filter([list, inner]) => return self.filter(list, inner),
            Syntax::Call(function, arguments) => self.call(*function, arguments),
            &Syntax::If([test, then, otherwise]) => {
                let [test, then, otherwise] = [test, then, otherwise].map(|id| self.read(id));
                self.expect(&test, &Kind::Bool);
                // What the choice is used as, a field in one of its branches is too.
                let field = then.1.or(otherwise.1);
                return (self.unify(&[then, otherwise]), field);
            }
            &Syntax::Binary(Binary::In, [value, tests]) => {
                let value = self.read(value);
                self.bound.push((SUBJECT, value.1));
                self.test(&value, tests, true);
                self.bound.pop();
                Kind::Bool
            }
            Syntax::Repeat(_, iterations, body) => {
                let outer = self.bound.len();
                for iteration in iterations {
                    let (_, list) = self.read(iteration.from);
                    let element = list.filter(|_| iteration.to.is_none());
                    let element = element.map(|list| self.evidence.element(list));
                    self.bound.push((&iteration.name.text, element));
                }
                self.read(*body);
                self.bound.truncate(outer);
                Kind::Nothing
            }
            syntax => {
                let operands: Vec<Seen> = syntax.children().map(|child| self.read(child)).collect();
                self.combine(syntax, &operands)
            }
        };
        (kind, None)
    }

    /// Reads what follows `value in`. A name that `is_alone` there is taken for a list.
    fn test(&mut self, value: &Seen, id: Id, is_alone: bool) {
        let syntax = self.tree.syntax(id);
        let is_not = |id| matches!(self.tree.syntax(id), Syntax::Name(name) if name.text == "not");
        match syntax {
            Syntax::Tests(tests) => tests.iter().for_each(|&test| self.test(value, test, false)),
            Syntax::Call(function, tests) if is_not(*function) => {
                tests.iter().for_each(|test| self.test(value, test.value, false));
            }
            _ if names_subject(self.tree, id) => _ = self.read(id),
            Syntax::Range(..) | Syntax::Test(..) => {
                let ends = syntax.children().map(|end| self.read(end));
                let operands = Vec::from_iter(ends.chain([value.clone()]));
                self.order(&operands);
            }
            _ => match self.read(id) {
                (Kind::Bool, None) if !matches!(syntax, Syntax::Literal(_)) => {}
                list @ (Kind::List(_), _) => self.among(value, &list),
                list @ (Kind::Nothing, Some(_)) if is_alone => self.among(value, &list),
                other => _ = self.unify(&[value.clone(), other]),
            },
        }
    }

    fn among(&mut self, value: &Seen, list: &Seen) {
        let element = self.unify(&[value.clone(), (element_kind(&list.0), None)]);
        self.expect(list, &Kind::list(element));
    }

    fn order(&mut self, operands: &[Seen]) {
        if self.unify(operands) == Kind::Nothing {
            for slot in operands.iter().filter_map(|it| it.1) {
                self.evidence.guess(slot, Kind::Decimal, "it is only put in order".into());
            }
        }
    }

    fn combine(&mut self, syntax: &Syntax, operands: &[Seen]) -> Kind {
        match (syntax, operands) {
            (Syntax::And(_) | Syntax::Or(_), _) => {
                operands.iter().for_each(|operand| self.expect(operand, &Kind::Bool));
            }
            (Syntax::List(_), _) => return Kind::list(self.unify(operands)),
            (Syntax::Range(..) | Syntax::Test(..) | Syntax::Tests(_), _) => {
                return self.unify(operands);
            }
            (
                Syntax::Binary(Binary::Compare(Comparison::Equal | Comparison::NotEqual), sides),
                _,
            ) => {
                let is_null =
                    |&side: &Id| matches!(self.tree.syntax(side), Syntax::Literal(Literal::Null));
                if sides.iter().any(is_null) {
                    operands
                        .iter()
                        .filter_map(|it| it.1)
                        .for_each(|slot| self.evidence.allow_null(slot));
                }
                self.unify(operands);
            }
            (Syntax::Binary(Binary::Compare(_), _) | Syntax::Between(_), _) => self.order(operands),
            (Syntax::Binary(..), _) if operands.iter().any(|(kind, _)| is_time(kind)) => {
                return Kind::Nothing;
            }
            (Syntax::Binary(Binary::Arithmetic(Arithmetic::Add), _), _)
                if operands.iter().any(|(kind, _)| *kind == Kind::String) =>
            {
                return self.unify(operands);
            }
            (Syntax::Binary(..) | Syntax::Negation(_), _) => {
                operands.iter().for_each(|operand| self.expect(operand, &Kind::Decimal));
                return Kind::Decimal;
            }
            (Syntax::InstanceOf(..), _) => {}
            _ => return Kind::Nothing,
        }
        Kind::Bool
    }

    fn name(&mut self, id: Id, name: &str) -> Seen {
        let slot = match self.scope.constants.get(name) {
            _ if !self.free.contains(&id) || name == SUBJECT => {
                self.bound.iter().rfind(|(known, _)| *known == name).and_then(|&(_, slot)| slot)
            }
            Some((kind, _)) if !self.scope.input.iter().any(|it| it.name == name) => {
                return (kind.clone(), None);
            }
            // In a filter, a name is a field of the element unless the sample has it.
            _ => match self.bound.iter().rfind(|(known, _)| *known == ITEM) {
                Some(&(_, element)) if !self.scope.knows(name) => {
                    element.map(|element| self.evidence.field(element, name))
                }
                _ => Some(self.evidence.field(Evidence::EVENT, name)),
            },
        };
        self.seen(slot)
    }

    fn seen(&self, slot: Option<Slot>) -> Seen {
        (slot.map_or(Kind::Nothing, |slot| self.evidence.kind(slot)), slot)
    }

    fn member(&mut self, (kind, owner): Seen, name: &str) -> Seen {
        match (&kind, owner) {
            _ if properties(&kind).contains(&name) => (Kind::Long, None),
            (Kind::List(_), Some(list)) => {
                let element = self.evidence.element(list);
                let field = self.evidence.field(element, name);
                (Kind::list(self.evidence.kind(field)), None)
            }
            _ => {
                let field = owner.map(|owner| self.evidence.field(owner, name));
                self.seen(field)
            }
        }
    }

    fn filter(&mut self, list: Id, inner: Id) -> Seen {
        let (_, list) = self.read(list);
        let element = list.map(|list| self.evidence.element(list));
        self.bound.push((ITEM, element));
        let inner = self.read(inner);
        self.bound.pop();
        if inner.0.is_number() {
            return self.seen(element);
        }
        self.expect(&inner, &Kind::Bool);
        self.seen(list)
    }

    fn call(&mut self, function: Id, arguments: &[Argument]) -> Kind {
        let given: Vec<Seen> = arguments.iter().map(|argument| self.read(argument.value)).collect();
        let Syntax::Name(name) = self.tree.syntax(function) else { return Kind::Nothing };
        match (&*name.text, &given[..]) {
            ("get or else" | "is defined", [(_, Some(slot)), ..]) => {
                self.evidence.allow_null(*slot);
                return if given.len() > 1 { self.unify(&given) } else { Kind::Bool };
            }
            ("list contains", [list, value]) => {
                self.among(value, list);
                return Kind::Bool;
            }
            _ => {}
        }
        let (parameters, result) = builtins::usual_kinds(&name.text, given.len());
        for (argument, kind) in given.iter().zip(parameters).filter(|(it, _)| it.0 == Kind::Nothing)
        {
            self.expect(argument, &kind);
        }
        result
    }

    fn expect(&mut self, (own, slot): &Seen, kind: &Kind) {
        // Numbers of any kinds go together, but only a sample can show that a field is whole.
        let kind = match () {
            () if kind.is_number() && own.is_number() => &Kind::Long,
            () if kind.is_number() => &Kind::Decimal,
            () => kind,
        };
        slot.iter().for_each(|&slot| self.evidence.learn(slot, kind));
    }

    /// The operands have one kind. What is not a field decides, since a sample can mislead.
    fn unify(&mut self, operands: &[Seen]) -> Kind {
        let (others, fields): (Vec<_>, Vec<_>) = operands.iter().partition(|it| it.1.is_none());
        let kinds = others.into_iter().chain(fields).map(|(kind, _)| kind);
        let kind =
            kinds.fold(Kind::Nothing, |so_far, kind| common_kind(&so_far, kind).unwrap_or(so_far));
        operands.iter().for_each(|operand| self.expect(operand, &kind));
        kind
    }
}

fn literal_kind(literal: &Literal) -> Kind {
    match literal {
        Literal::Null => Kind::Nothing,
        Literal::Bool(_) => Kind::Bool,
        Literal::Number(_) => Kind::Decimal,
        Literal::String(_) => Kind::String,
        Literal::Time(text) if text.trim_start_matches('-').starts_with('P') => Kind::Duration,
        Literal::Time(text) if text.get(2..3) == Some(":") => Kind::Time,
        Literal::Time(text) if text.contains('T') => Kind::Instant,
        Literal::Time(_) => Kind::Date,
    }
}
