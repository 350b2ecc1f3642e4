//! Unary tests: what follows `in`, and ranges.

use rowmatch_grammar::feel::{Binary, Syntax, Tree};
use rowmatch_grammar::{Branch, Id};
use rowmatch_ir::Comparison::{Greater, GreaterOrEqual, Less, LessOrEqual};
use rowmatch_ir::{Expr, Kind, Loop, Node, Op, Relation, Type};

use super::bindings::Weight;
use super::compare::is_ordered;
use super::convert::common_type;
use super::item::{End, Item};
use super::times::is_zoned;
use super::{Checked, Checker, advice};
use crate::check::term::{Guards, Term};

/// The name of the value that is tested.
pub const SUBJECT: &str = "?";

/// Whether the test `id` names the value that it tests.
pub fn names_subject(tree: &Tree, id: Id) -> bool {
    match tree.syntax(id) {
        Syntax::Name(name) => name.text == SUBJECT,
        &Syntax::Binary(Binary::In, [value, _]) => names_subject(tree, value),
        syntax => syntax.children().any(|child| names_subject(tree, child)),
    }
}

impl Checker<'_> {
    /// `value in tests`
    pub(super) fn is_in(&mut self, value: Item, weight: Weight, tests: Id) -> Checked<Term> {
        self.in_frame(self.bindings.visible, |this| {
            this.bind(SUBJECT, value, weight);
            this.test(tests)
        })
    }

    fn test(&mut self, id: Id) -> Checked<Term> {
        let outcome = self.nested(id, |this| {
            let outcome = match this.tree.syntax(id) {
                Syntax::Tests(tests) => this.in_turn(false, tests, Self::test),
                Syntax::Call(function, tests)
                    if matches!(this.tree.syntax(*function), Syntax::Name(name) if name.text == "not")
                        && !tests.is_empty() =>
                {
                    let tests: Vec<Id> = tests.iter().map(|test| test.value).collect();
                    Ok(Term::Not(this.in_turn(false, &tests, Self::test)?.into()))
                }
                _ if names_subject(this.tree, id) => this.bool(id, "a test with `?`"),
                _ => {
                    let (test, value) = (this.construct(id)?, this.name(SUBJECT)?);
                    this.passes(&value, &test)
                }
            };
            outcome.map(Item::Value)
        });
        self.term(&outcome?)
    }

    fn passes(&mut self, value: &Item, test: &Item) -> Checked<Term> {
        match test {
            Item::Range(ends) => self.is_within(value, ends),
            Item::Test(how, end) => self.compare(*how, value, end),
            _ if self.levels_of_lists(test) > self.levels_of_lists(value) => {
                let found = self.unless_null(
                    &[test.clone(), value.clone()],
                    |at| at == 0,
                    |this, it| this.contains(&it[0], &it[1]).map(Item::Value),
                )?;
                self.as_bool(&found, "")
            }
            _ => self.equal(value, test).map(Term::Plain),
        }
    }

    /// How many lists lie inside one another in `item`.
    fn levels_of_lists(&self, item: &Item) -> usize {
        if let Item::List(items) = item {
            return 1 + items.iter().map(|item| self.levels_of_lists(item)).max().unwrap_or(0);
        }
        let element =
            |kind: &Kind| if let Kind::List(of) = kind { Some(of.kind.clone()) } else { None };
        std::iter::successors(self.kind(item), element).count().saturating_sub(1)
    }

    /// Whether a list that is not null has `value`, or a range with it.
    pub(super) fn contains(&mut self, list: &Item, value: &Item) -> Checked<Term> {
        let Item::List(items) = list else {
            let (list, value) = (self.expr(list)?, self.expr(value)?);
            return self.has_element(list, value).map(Term::Plain);
        };
        let kind = self.kind(value);
        let is_scalar = |item: &Item| self.kind(item).is_some_and(|it| Kind::SCALARS.contains(&it));
        if let Some(kind) = kind.filter(|_| is_scalar(value) && items.iter().all(is_scalar)) {
            let items = self.exprs(items)?.into_iter().map(|item| self.adapted(item, &kind).into());
            let items = Item::List(items.collect());
            if let Ok(list) = self.term(&items) {
                return self.contains(&Item::Value(list), value);
            }
        }
        let value = match value {
            Item::Value(term) => term.value(self.build.program).into(),
            _ => value.clone(),
        };
        // Elements of other types are not the value, but if all are, it is a mistake.
        let (mut tests, mut mismatch) = (Vec::new(), None);
        for item in items.iter() {
            let test = match item {
                Item::Range(_) | Item::Test(..) => self.passes(&value, item),
                _ => self.equal(&value, item).map(Term::Plain),
            };
            match test {
                Ok(test) => tests.push(test),
                Err(reason) if self.are_strangers(&value, item) => mismatch = Some(reason),
                Err(reason) => return Err(reason),
            }
        }
        let any = match mismatch {
            Some(reason) if tests.is_empty() => return Err(reason),
            _ if tests.is_empty() => return Ok(self.build.program.bool(false).into()),
            _ => Term::Junction(false, tests),
        };
        Ok(match value {
            Item::Value(Term::Plain(value)) => Term::Shared(vec![value], any.into()),
            _ => any,
        })
    }

    /// Whether two items are of different types, and so are not equal.
    pub(super) fn are_strangers(&mut self, a: &Item, b: &Item) -> bool {
        let [a, b] =
            [a, b].map(|item| self.term(item).map(|it| it.kind(self.build.program).into()));
        matches!((a, b), (Ok(a), Ok(b)) if common_type(&a, &b).is_none())
    }

    fn has_element(&mut self, list: Expr, value: Expr) -> Checked<Expr> {
        let element = self.element_type(list);
        let common = common_type(&element, self.build.program.ty(value)).map(|ty| ty.kind);
        let is_known = self.build.program.value(list).is_some()
            || matches!(self.build.program.node(list), Node::Apply(Op::List, _));
        match common.filter(|kind| Kind::SCALARS.contains(kind.plain()) && !is_zoned(kind)) {
            Some(kind) if kind == element.kind || is_known => {
                let list =
                    self.convert(list, &Kind::list(Type { kind: kind.clone(), ..element }))?;
                let operands = [list, self.convert(value, &kind)?];
                Ok(self.build.program.apply(
                    Op::Relate(Relation::HasElement),
                    &operands,
                    Kind::Bool,
                ))
            }
            _ => {
                let found =
                    self.looped(Loop::Any, list, |this, item| this.equal_values(item, value))?;
                Ok(self.sharing(&[value], found))
            }
        }
    }

    /// `[low..high]`, which is refused if it is known to be upside down.
    pub(super) fn range(&mut self, ends: &[Item], included: [bool; 2]) -> Checked {
        let [low, high] = self.ends(ends, included)?;
        let is_reversed = self.compare(Greater, &low.value.into(), &high.value.into())?;
        match self.constant(&Item::Value(is_reversed)).is_some_and(|it| it.is_true()) {
            true => Err(advice::reversed_range()),
            false => Ok(Item::Range([low, high])),
        }
    }

    pub(super) fn ends(&mut self, ends: &[Item], included: [bool; 2]) -> Checked<[End; 2]> {
        let values = self.exprs(ends)?;
        if let Some(kind) = values.iter().map(|&it| self.build.kind(it)).find(|it| !is_ordered(it))
        {
            return Err(advice::no_order(&kind));
        }
        Ok([0, 1].map(|at| End { value: values[at], is_included: included[at] }))
    }

    /// Null if the value or an end is.
    pub(super) fn is_within(&mut self, value: &Item, [low, high]: &[End; 2]) -> Checked<Term> {
        let operands = [value.clone(), low.value.into(), high.value.into()];
        if operands.iter().any(|operand| self.is_null(operand)) {
            return Ok(self.null_from(&operands, Kind::Bool).into());
        }
        let (mut guards, value) = (Guards::default(), self.term(value)?);
        let [value, ..] = [value, low.value.into(), high.value.into()]
            .map(|operand| guards.pass(operand, self.build.program));
        let above =
            self.order(if low.is_included { GreaterOrEqual } else { Greater }, value, low.value)?;
        let below =
            self.order(if high.is_included { LessOrEqual } else { Less }, value, high.value)?;
        let both = self.build.program.all([above, below]);
        // An end that fails makes the whole null in FEEL, even where the other end settles it.
        let failing = [high.value].into_iter().filter(|&end| self.build.program.can_fail(end));
        let shared = Vec::from_iter([value].into_iter().chain(failing));
        Ok(guards.around(self.sharing(&shared, both)))
    }
}
