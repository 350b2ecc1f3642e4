//! Works out the types of variables from the way that a condition uses them.

mod calls;

use hashbrown::HashSet;
use rowmatch_grammar::Branch;
use rowmatch_grammar::spel::{self, Action, Binary, Id, Literal, Member, Syntax, Tree, Unary};
use rowmatch_ir::Comparison::{Equal, NotEqual};
use rowmatch_ir::functions;
use rowmatch_ir::{Field, Kind};

use super::names::literal_key;
use crate::check::Scope;
use crate::check::evidence::{Evidence, Inference, Slot, element_kind, field_kind};
use crate::check::kinds::{check_size, common_kind, is_time};
use crate::diagnostic::Diagnostic;

/// What one use shows can settle another, so the condition is read up to this many times.
const MAX_PASSES: usize = 6;
const TIMES: [Kind; 5] = [Kind::Date, Kind::DateTime, Kind::Time, Kind::Instant, Kind::Duration];

/// The input that a SpEL condition needs, given the columns and constants in `scope`.
pub fn infer(source: &str, scope: &Scope<'_>) -> Result<Inference, Diagnostic> {
    let tree = spel::parse(source)?;
    let evidence = Evidence::new(scope.input);
    let input_is_field =
        scope.input.iter().any(|field| field.name == "input") || hides_input(&tree);
    let mut reader =
        UseFinder { source, tree: &tree, scope, evidence, input_is_field, elements: Vec::new() };
    for _ in 0..MAX_PASSES {
        let before = reader.evidence.clone();
        reader.expect(tree.root(), &Kind::Bool);
        if reader.evidence == before {
            break;
        }
    }
    Ok(reader.evidence.finish())
}

/// Whether `#input` cannot stand for the whole event: it is used as one value, or `#input.x` and
/// `#x` both occur, which are two things in Nussknacker.
fn hides_input(tree: &Tree<'_>) -> bool {
    let is_input = |id| matches!(tree.syntax(id), Syntax::Variable(name) if name.text == "input");
    let (mut fields, mut variables) = (HashSet::new(), HashSet::new());
    let mut pending = vec![tree.root()];
    while let Some(id) = pending.pop() {
        match tree.syntax(id) {
            Syntax::Variable(name) => drop(variables.insert(name.text)),
            Syntax::Member(Member { target, name, arguments: None, .. }) if is_input(*target) => {
                fields.insert(name.text);
            }
            &Syntax::Index([target, key])
                if is_input(target) && literal_key(tree, key).is_some() =>
            {
                fields.extend(literal_key(tree, key));
            }
            syntax => pending.extend(syntax.children()),
        }
    }
    variables.contains("input") || fields.contains("input") || !fields.is_disjoint(&variables)
}

/// What an expression is known to be.
#[derive(Clone)]
enum Term {
    /// A part of the event.
    Place(Slot),
    /// A value of the same kind as that, which may be null for reasons of its own.
    Like(Slot),
    /// A string literal, which could also be a time.
    Text(Id),
    /// An inline list.
    List(Vec<Term>),
    Of(Kind),
}

struct UseFinder<'a> {
    source: &'a str,
    tree: &'a Tree<'a>,
    scope: &'a Scope<'a>,
    evidence: Evidence,
    input_is_field: bool,
    elements: Vec<Term>,
}

impl UseFinder<'_> {
    fn read(&mut self, id: Id) -> Term {
        match self.tree.syntax(id) {
            Syntax::Literal(literal) => Term::Of(match literal {
                Literal::String(_) => return Term::Text(id),
                Literal::Null => Kind::Nothing,
                Literal::Bool(_) => Kind::Bool,
                Literal::Int(_) => Kind::Int,
                Literal::Long(_) => Kind::Long,
                Literal::Float(_) | Literal::Double(_) => Kind::Double,
            }),
            Syntax::Variable(name) if name.text != "this" => self.variable(name.text),
            Syntax::Variable(_) | Syntax::Implied => {
                self.elements.last().cloned().unwrap_or(Term::Of(Kind::Nothing))
            }
            Syntax::Member(member) => self.member(member),
            Syntax::Index(operands) => self.index(*operands),
            &Syntax::Each { action, safe, operands } => self.each(action, safe, operands),
            Syntax::List(items) => Term::List(items.iter().map(|&item| self.read(item)).collect()),
            Syntax::Map(entries) => self.map(entries),
            &Syntax::Unary(Unary::Not, operand) => self.expect(operand, &Kind::Bool),
            &Syntax::Unary(_, operand) => self.read(operand),
            &Syntax::Binary(operator, operands) => self.binary(operator, operands),
            Syntax::And(items) | Syntax::Or(items) => {
                items.iter().for_each(|&item| drop(self.expect(item, &Kind::Bool)));
                Term::Of(Kind::Bool)
            }
            &Syntax::Ternary([test, then, otherwise]) => {
                self.expect(test, &Kind::Bool);
                let branches = [self.read(then), self.read(otherwise)];
                self.unify(branches)
            }
        }
    }

    fn expect(&mut self, id: Id, kind: &Kind) -> Term {
        let term = self.read(id);
        self.learn(&term, kind);
        Term::Of(kind.clone())
    }

    fn variable(&mut self, name: &str) -> Term {
        let constant = self.scope.constants.get(name);
        match (name, self.scope.columns, constant) {
            ("ROW", Some(columns), _) => Term::Of(Kind::Record(columns.into())),
            (_, _, Some((kind, _))) => Term::Of(kind.clone()),
            ("input", ..) if !self.input_is_field => Term::Like(Evidence::EVENT),
            ("RANDOM", ..) => Term::Of(Kind::Nothing),
            _ => Term::Place(self.evidence.field(Evidence::EVENT, name)),
        }
    }

    fn map(&mut self, entries: &[Id]) -> Term {
        let field = |&[key, value]: &[Id; 2]| {
            let value = self.read(value);
            Field::new(literal_key(self.tree, key).unwrap_or_default(), self.kind(&value))
        };
        Term::Of(Kind::Record(entries.as_chunks().0.iter().map(field).collect()))
    }

    fn index(&mut self, [target, index]: [Id; 2]) -> Term {
        let target = self.read(target);
        if let Some(key) = literal_key(self.tree, index) {
            return self.field(&target, key);
        }
        if let Kind::Record(fields) = self.kind(&target) {
            self.expect(index, &Kind::String);
            return Term::Of(fields.first().map_or(Kind::Nothing, |field| field.ty.kind.clone()));
        }
        self.expect(index, &Kind::Int);
        self.element(&target)
    }

    fn each(&mut self, action: Action, safe: bool, [target, body]: [Id; 2]) -> Term {
        let list = self.read(target);
        self.allow_null_if(safe, &list);
        let element = self.element(&list);
        self.elements.push(element.clone());
        let value = if action == Action::Project {
            self.read(body)
        } else {
            self.expect(body, &Kind::Bool)
        };
        self.elements.pop();
        match action {
            Action::Project => Term::List(vec![value]),
            Action::Select => list.derived(),
            Action::First | Action::Last => element.derived(),
        }
    }

    fn binary(&mut self, operator: Binary, [left, right]: [Id; 2]) -> Term {
        let (a, b) = (self.read(left), self.read(right));
        let is_null = |id| matches!(self.tree.syntax(id), Syntax::Literal(Literal::Null));
        self.allow_null_if(operator == Binary::Elvis || is_null(right), &a);
        self.allow_null_if(operator != Binary::Elvis && is_null(left), &b);
        let has_string = [&a, &b].iter().any(|side| self.kind(side) == Kind::String);
        match operator {
            Binary::Elvis => return self.unify([a, b]),
            Binary::Add if has_string => return Term::Of(Kind::String),
            Binary::Matches => [a, b].iter().for_each(|side| self.learn(side, &Kind::String)),
            Binary::Compare(Equal | NotEqual) => drop(self.unify([a, b])),
            Binary::Between => {
                let bound = self.element(&b);
                self.order([a, bound]);
            }
            Binary::Compare(_) => self.order([a, b]),
            _ => return self.calculate(operator, [a, b]),
        }
        Term::Of(Kind::Bool)
    }

    fn calculate(&mut self, operator: Binary, sides: [Term; 2]) -> Term {
        for slot in sides.iter().filter_map(Term::slot) {
            if operator == Binary::Divide || self.evidence.kind(slot) == Kind::Nothing {
                let doubt = "it could be another kind of number, which divides differently";
                self.evidence.guess(slot, Kind::Double, doubt.into());
            }
        }
        self.unify(sides)
    }

    /// Two values that are put in order: a string that reads as a time is then meant as one.
    fn order(&mut self, sides: [Term; 2]) {
        for (side, other) in [(&sides[0], &sides[1]), (&sides[1], &sides[0])] {
            if let Some(time) = TIMES.iter().find(|time| self.reads_as(other, time)) {
                return self.learn(side, time);
            }
        }
        if let Term::Like(slot) = self.unify(sides) {
            self.evidence.guess(
                slot,
                Kind::Double,
                "it could be anything that has an order".into(),
            );
        }
    }

    /// Two values that have one kind.
    fn unify(&mut self, [a, b]: [Term; 2]) -> Term {
        let kinds = [self.kind(&a), self.kind(&b)];
        for (side, kind, other, other_kind) in
            [(&a, &kinds[0], &b, &kinds[1]), (&b, &kinds[1], &a, &kinds[0])]
        {
            if !self.reads_as(other, kind) {
                self.learn(side, other_kind);
            }
        }
        match (common_kind(&kinds[0], &kinds[1]), a.slot().or(b.slot())) {
            (Some(Kind::Nothing), Some(slot)) => Term::Like(slot),
            (kind, _) => Term::Of(kind.unwrap_or(Kind::Nothing)),
        }
    }

    fn field(&mut self, record: &Term, name: &str) -> Term {
        match record.slot() {
            Some(slot) => Term::Place(self.evidence.field(slot, name)),
            None => Term::Of(field_kind(&self.kind(record), name).unwrap_or(Kind::Nothing)),
        }
    }

    fn element(&mut self, list: &Term) -> Term {
        match (list, list.slot()) {
            (_, Some(slot)) => Term::Place(self.evidence.element(slot)),
            (Term::List(_), _) => self.element_of_inline(list.clone()),
            _ => Term::Of(element_kind(&self.kind(list))),
        }
    }

    /// One item that stands for all those of an inline list, which are then known to be alike.
    fn element_of_inline(&mut self, list: Term) -> Term {
        let kind = element_kind(&self.kind(&list));
        self.learn(&list, &Kind::list(kind.clone()));
        let Term::List(items) = list else { return Term::Of(kind) };
        let open = items
            .iter()
            .find(|item| item.slot().is_some())
            .or(items.first().filter(|_| kind == Kind::String));
        open.cloned().unwrap_or(Term::Of(kind))
    }

    fn allow_null_if(&mut self, is_tested: bool, term: &Term) {
        if let (true, Term::Place(slot)) = (is_tested, term) {
            self.evidence.allow_null(*slot);
        }
    }

    fn learn(&mut self, term: &Term, kind: &Kind) {
        match (term, term.slot()) {
            (_, Some(slot)) => self.evidence.learn(slot, kind),
            (Term::List(items), _) => {
                items.iter().for_each(|item| self.learn(item, &element_kind(kind)))
            }
            _ => {}
        }
    }

    fn kind(&self, term: &Term) -> Kind {
        let kind = match term {
            Term::Place(slot) | Term::Like(slot) => self.evidence.kind(*slot),
            Term::Text(_) => Kind::String,
            Term::List(items) => {
                let widen =
                    |so_far: Kind, item| common_kind(&so_far, &self.kind(item)).unwrap_or(so_far);
                Kind::list(items.iter().fold(Kind::Nothing, widen))
            }
            Term::Of(kind) => kind.clone(),
        };
        if check_size(&kind).is_ok() { kind } else { Kind::Nothing }
    }

    /// Whether `term` is a string literal that spells a time of `kind`.
    fn reads_as(&self, term: &Term, kind: &Kind) -> bool {
        let Term::Text(id) = term else { return false };
        let text = literal_key(self.tree, *id).unwrap_or_default();
        is_time(kind) && functions::read_time(text, kind, self.scope.timezone).is_ok()
    }
}

impl Term {
    fn slot(&self) -> Option<Slot> {
        if let Term::Place(slot) | Term::Like(slot) = self { Some(*slot) } else { None }
    }

    fn derived(self) -> Term {
        self.slot().map_or(self, Term::Like)
    }
}
