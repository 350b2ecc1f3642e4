//! `for`, `some` and `every`, and the loops that functions of lists are built from.

use rowmatch_grammar::Id;
use rowmatch_grammar::feel::{Iteration, Repetition};
use rowmatch_ir::{Comparison, Expr, Kind, Loop, Node, Op, Relation, Type, Value};

use super::item::Item;
use super::{Checked, Checker, advice, free};
use crate::check::kinds;
use crate::check::term::Term;

/// The name of the results so far, in the body of a `for`.
pub const PARTIAL: &str = "partial";

/// A list as a loop that has not been run: `value` for each element of `list` that passes `test`.
pub struct Stream {
    list: Expr,
    test: Expr,
    pub value: Expr,
}

impl Checker<'_> {
    /// How many loops enclose this place.
    pub(super) fn level(&self) -> u8 {
        self.scope.loops.saturating_add(self.elements.len() as u8)
    }

    pub(super) fn element_type(&self, list: Expr) -> Type {
        let Kind::List(element) = self.build.kind(list) else { unreachable!("it is a list") };
        Type::clone(&element)
    }

    /// The current element of a loop over `list` that starts here.
    pub(super) fn element_of(&mut self, list: Expr) -> Expr {
        self.build.program.add(Node::Element(self.level()), self.element_type(list))
    }

    /// What `body` makes of an element of `list`, in a loop that starts here.
    pub(super) fn for_element(
        &mut self,
        list: Expr,
        body: impl FnOnce(&mut Self, Expr) -> Checked<Term>,
    ) -> Checked<Term> {
        kinds::check_loops(self.level())?;
        let element = self.element_of(list);
        self.elements.push(element);
        let result = self.region(|this| body(this, element));
        self.elements.pop();
        result
    }

    /// A loop over a list that is not null.
    pub(super) fn looped(
        &mut self,
        action: Loop,
        list: Expr,
        body: impl FnOnce(&mut Self, Expr) -> Checked<Expr>,
    ) -> Checked<Expr> {
        let body = self.for_element(list, |this, element| body(this, element).map(Term::Plain))?;
        let body = body.value(self.build.program);
        kinds::check_size(&self.build.kind(body))?;
        Ok(self.each(action, list, body))
    }

    pub(super) fn each(&mut self, action: Loop, list: Expr, body: Expr) -> Expr {
        self.build.each(action, self.level(), [list, body], self.elements.last().copied())
    }

    /// `list`, without the lists that filters and paths would make on the way to it.
    ///
    /// If the stream `is_repeated`, a step with a loop of its own keeps its list, so that nesting
    /// does not double the code at each level.
    pub(super) fn stream(&mut self, list: Expr, is_repeated: bool) -> Stream {
        let (mut list, mut value, mut tests) = (list, None, Vec::new());
        while let &Node::Each { action, level, operands: [source, body] } =
            self.build.program.node(list)
        {
            match action {
                _ if level != self.level() || (is_repeated && self.has_loop(body)) => break,
                Loop::Map if value.is_none() && tests.is_empty() => value = Some(body),
                Loop::Filter => tests.push(body),
                _ => break,
            }
            list = source;
        }
        let test = self.build.program.all(tests.into_iter().rev());
        Stream { list, test, value: value.unwrap_or_else(|| self.element_of(list)) }
    }

    fn has_loop(&self, body: Expr) -> bool {
        let (program, mut has_loop) = (&*self.build.program, false);
        program.walk([body], |part| {
            has_loop |= matches!(program.node(part), Node::Each { .. });
            !has_loop && !matches!(program.node(part), Node::Named(..))
        });
        has_loop
    }

    /// The sum of `addend` over a stream.
    pub(super) fn total(&mut self, stream: &Stream, addend: Expr) -> Expr {
        let kind = self.build.kind(addend);
        let zero = self.build.program.constant(Value::zero(&kind), kind);
        let addend = self.build.program.choose(stream.test, addend, zero);
        self.each(Loop::Sum, stream.list, addend)
    }

    /// Whether `test` is true anywhere in a stream.
    pub(super) fn has_any(&mut self, stream: &Stream, test: Expr) -> Expr {
        let test = self.build.program.all([stream.test, test]);
        match self.build.program.value(test).map(Value::is_true) {
            Some(false) => test,
            Some(true) => {
                let length = self.build.program.apply(Op::Length, &[stream.list], Kind::Int);
                let zero = self.integer(0);
                self.build.program.compare(Comparison::Greater, length, zero)
            }
            None => self.each(Loop::Any, stream.list, test),
        }
    }

    /// `result`, which goes through a stream more than once.
    pub(super) fn sharing_stream(&mut self, stream: &Stream, result: Expr) -> Expr {
        self.sharing(&[stream.list], result)
    }

    pub(super) fn count(&mut self, list: Expr) -> Expr {
        let stream = self.stream(list, false);
        self.count_of(&stream)
    }

    pub(super) fn count_of(&mut self, stream: &Stream) -> Expr {
        if self.build.program.value(stream.test) == Some(true.into()) {
            return self.build.program.apply(Op::Length, &[stream.list], Kind::Int);
        }
        let one = self.integer(1);
        self.total(stream, one)
    }

    pub(super) fn is_empty(&mut self, list: Expr) -> Expr {
        let (count, zero) = (self.count(list), self.integer(0));
        self.build.program.compare(Comparison::Equal, count, zero)
    }

    /// `for`, `some` or `every`. Each iteration is a loop inside the one before.
    pub(super) fn repeat(
        &mut self,
        how: Repetition,
        iterations: &[Iteration],
        body: Id,
    ) -> Checked {
        let is_partial = how == Repetition::For
            && !self.scope.knows(PARTIAL)
            && free::has_name(self.tree, body, PARTIAL);
        if is_partial {
            let mut results = Vec::new();
            self.unroll(iterations, &mut |this| {
                this.in_frame(this.bindings.visible, |this| {
                    let so_far: Vec<Item> =
                        results.iter().map(|(item, _)| Item::clone(item)).collect();
                    let weight = results.last().map(|&(_, weight)| weight).unwrap_or_default();
                    this.bind(PARTIAL, Item::List(so_far.into()), weight);
                    let (result, weight) = this.weighed(|this| this.check(body));
                    result.map(|result| results.push((result, weight)))
                })
            })?;
            return Ok(Item::List(results.into_iter().map(|(item, _)| item).collect()));
        }
        let [first, rest @ ..] = iterations else {
            return match how {
                Repetition::For => self.check(body),
                _ => self.bool(body, "what follows `satisfies`").map(Item::Value),
            };
        };
        let domain = self.domain(first)?;
        let turn = |this: &mut Self, element: Item| {
            this.in_frame(this.bindings.visible, |this| {
                this.define(&first.name.text, |_| Ok(element));
                this.nested(body, |this| this.repeat(how, rest, body))
            })
        };
        let domain = match (self.term(&domain), domain) {
            (Err(_), Item::List(items)) => {
                let results = items.iter().map(|item| turn(self, item.clone()));
                let results: Vec<Item> = results.collect::<Checked<_>>()?;
                return self.gathered(how, &results, !rest.is_empty());
            }
            (domain, _) => Item::Value(domain?),
        };
        self.unless_null(
            &[domain],
            |_| true,
            |this, list| {
                let list = this.expr(&list[0])?;
                let result = this.for_element(list, |this, element| {
                    let result = turn(this, element.into())?;
                    if how == Repetition::For {
                        this.term(&result)
                    } else {
                        this.as_bool(&result, "")
                    }
                })?;
                if how != Repetition::For {
                    return Ok(Item::Value(this.quantified(
                        how == Repetition::Some,
                        list,
                        &result,
                    )));
                }
                let result = result.value(this.build.program);
                kinds::check_size(&this.build.kind(result))?;
                let results = this.each(Loop::Map, list, result);
                Ok(if rest.is_empty() { results } else { this.joined(results)? }.into())
            },
        )
    }

    /// The results of a loop over elements of several types. They are lists if `are_lists`.
    fn gathered(&mut self, how: Repetition, results: &[Item], are_lists: bool) -> Checked {
        match how {
            Repetition::For if are_lists => self.concatenate(results),
            Repetition::For => Ok(Item::List(results.into())),
            _ => self.junction_of(how == Repetition::Every, results),
        }
    }

    /// The `and` or the `or` of bools.
    pub(super) fn junction_of(&mut self, is_and: bool, items: &[Item]) -> Checked {
        let terms = items.iter().map(|item| self.as_bool(item, "each element"));
        let mut terms: Vec<Term> = terms.collect::<Checked<_>>()?;
        terms.push(self.build.program.bool(is_and).into());
        Ok(Item::Value(Term::Junction(is_and, terms)))
    }

    /// Runs `turn` for each combination of elements, all of which must be known.
    fn unroll(
        &mut self,
        iterations: &[Iteration],
        turn: &mut dyn FnMut(&mut Self) -> Checked<()>,
    ) -> Checked<()> {
        let [first, rest @ ..] = iterations else { return turn(self) };
        let domain = self.domain(first)?;
        let elements = self.elements_of(&domain).ok_or_else(advice::partial_of_unknown)?;
        for element in elements.iter() {
            self.in_frame(self.bindings.visible, |this| {
                this.define(&first.name.text, |_| Ok(element.clone()));
                this.nested(first.from, |this| this.unroll(rest, turn).map(|()| element.clone()))
            })?;
        }
        Ok(())
    }

    /// The list that an iteration goes through.
    fn domain(&mut self, &Iteration { from, to, .. }: &Iteration) -> Checked {
        let ends = self.check_all(&Vec::from_iter([from].into_iter().chain(to)))?;
        let list = match &ends[..] {
            [Item::Range(ends)] if ends.iter().all(|end| end.is_included) => {
                self.count_through(&ends.map(|end| end.value.into()))
            }
            [Item::Range(_) | Item::Test(..)] => {
                Err(advice::not_countable("a range with an open end"))
            }
            [list] => Ok(self.listed(list)),
            ends => self.count_through(ends),
        };
        self.placed(from, list)
    }

    fn count_through(&mut self, ends: &[Item]) -> Checked {
        self.strictly(ends, |this, ends| {
            let mut ends = this.unify("ends", ends)?;
            match this.build.kind(ends[0]) {
                Kind::Int | Kind::Long | Kind::Date => {}
                Kind::Double | Kind::Decimal => {
                    ends = vec![
                        this.convert(ends[0], &Kind::Long)?,
                        this.convert(ends[1], &Kind::Long)?,
                    ];
                }
                kind => return Err(advice::not_countable(&kinds::described(&kind))),
            }
            this.runtime("count through", &ends)
        })
    }

    /// A list or null as it is, and any other item as a list of one.
    pub(super) fn listed(&mut self, item: &Item) -> Item {
        if self.is_list(item) || self.is_null(item) {
            return item.clone();
        }
        let only = |_: &mut Self, item: &[Item]| Ok(Item::List(item.into()));
        let list = self.unless_null(std::slice::from_ref(item), |_| true, only);
        list.unwrap_or_else(|_| Item::List([item.clone()].into()))
    }

    /// The `or` of `test` over a list if `is_some`, and otherwise its `and`.
    pub(super) fn quantified(&mut self, is_some: bool, list: Expr, test: &Term) -> Term {
        let deciding = test.is(is_some, self.build.program);
        let decides = self.each(Loop::Any, list, deciding);
        if !test.is_nullable(self.build.program) {
            return if is_some { decides } else { self.build.program.not(decides) }.into();
        }
        let neutral = test.is(!is_some, self.build.program);
        let other = self.build.program.not(neutral);
        let is_open = self.each(Loop::Any, list, other);
        let outcome = test.value(self.build.program);
        let outcomes = self.each(Loop::Map, list, outcome);
        let program = &mut *self.build.program;
        let [deciding, null, neutral] = [is_some.into(), Value::Null, (!is_some).into()]
            .map(|value| program.constant(value, Kind::Bool));
        let value = [null, deciding].into_iter().fold(neutral, |otherwise, outcome| {
            let has =
                program.apply(Op::Relate(Relation::HasElement), &[outcomes, outcome], Kind::Bool);
            program.choose(has, outcome, otherwise)
        });
        let (value, is_neutral) = (program.sharing(&[outcomes], value), program.not(is_open));
        Term::Written(if is_some {
            [is_neutral, decides, value]
        } else {
            [decides, is_neutral, value]
        })
    }
}
