//! The functions that evaluate an expression for each element of a list.

use rowmatch_grammar::Id;
use rowmatch_grammar::zen::Syntax;
use rowmatch_ir::Comparison::Greater;

use super::Reader;
use super::functions::takes_closure;
use super::numbers::{plus, whole};
use crate::import::zen::code::{Code, Rank, Test, mentions};
use crate::import::zen::ledger::Outcome;
use crate::import::zen::shape::{Kind, inside};
use crate::import::zen::value::{Term, Value};

/// A list that is written out with at most this many elements gets no loop.
const LONGEST_UNROLLED: usize = 32;

/// How many of these hold.
pub fn count(tests: impl Iterator<Item = Test>) -> Code {
    let (known, open): (Vec<_>, Vec<_>) = tests.partition(|test| test.constant().is_some());
    let known = known.iter().filter(|test| test.is(true)).count();
    let terms = open.iter().map(|test| test.pick(&Code::literal(1), &Code::literal(0)));
    let terms = (known > 0).then(|| Code::literal(known)).into_iter().chain(terms);
    terms.reduce(|a, b| a.arithmetic('+', &b)).unwrap_or(Code::literal(0))
}

impl Reader<'_> {
    /// A list whose order makes no difference.
    pub(super) fn unordered(&self, id: Id) -> Outcome {
        match self.tree.syntax(id) {
            Syntax::Call(name, arguments, _) if name == "keys" || name == "values" => {
                self.keys_or_values(name, &self.value(arguments[0])?, false)
            }
            Syntax::Call(name, arguments, element) if takes_closure(name) => {
                self.closure(name, arguments, element.as_deref(), false)
            }
            _ => self.value(id),
        }
    }

    /// A value that has to be a list, as one expression.
    pub(super) fn list(&self, value: &Value) -> Outcome<Term> {
        match value.kind() {
            Kind::Open(place) => {
                let element = self.ledger.unknown(inside(&place, None)).shape()?;
                Ok(Term::new(value.code(), Kind::list(element)))
            }
            _ if matches!(value, Value::Items(_)) => {
                Ok(Term::new(value.code(), value.shape()?.kind))
            }
            _ => self.need(value, Kind::list(Kind::Null.shape(false))),
        }
    }

    /// Translates the body of a loop over a list, and gives the name of its variable too.
    pub(super) fn over<T>(&self, list: &Term, body: impl FnOnce(Value) -> T) -> (String, T) {
        let variable = self.ledger.variable(self.loops.get());
        let element = match &list.kind {
            Kind::List(element) => Value::of(Code::name(&variable), element),
            _ => Value::null(),
        };
        self.loops.update(|depth| depth + 1);
        let result = body(element);
        self.loops.update(|depth| depth - 1);
        (variable, result)
    }

    pub(super) fn closure(
        &self,
        name: &str,
        arguments: &[Id],
        alias: Option<&str>,
        is_ordered: bool,
    ) -> Outcome {
        let list = match self.tree.syntax(arguments[0]) {
            &Syntax::Range(ends, are_included) => self.counted(ends, are_included)?,
            _ if is_ordered && matches!(name, "filter" | "map" | "flatMap") => {
                self.value(arguments[0])?
            }
            _ => self.unordered(arguments[0])?,
        };
        let body = Body { reader: self, id: arguments[1], alias };
        let result = match &list {
            Value::Items(items) if items.len() <= LONGEST_UNROLLED => body.unrolled(name, items)?,
            _ => body.looped(name, &self.list(&list)?)?,
        };
        if name == "flatMap" { self.flattened(&result) } else { Ok(result) }
    }

    /// The whole numbers of a range.
    fn counted(&self, ends: [Id; 2], are_included: [bool; 2]) -> Outcome {
        let end = |at: usize, step| {
            let end = self.truncated(&self.number(ends[at])?);
            Ok(if are_included[at] { end } else { plus(&end, step) })
        };
        let (first, last) = (end(0, 1)?, end(1, -1)?);
        Ok(Term::new(self.whole_numbers(&first, &last), Kind::list(Kind::WHOLE.shape(false)))
            .into())
    }

    pub(super) fn whole_numbers(&self, first: &Code, last: &Code) -> Code {
        let variable = self.ledger.variable(self.loops.get());
        let range =
            Code::new(format!("{}..{}", first.at(Rank::Call), last.at(Rank::Call)), Rank::Call);
        let all = Code::each(&variable, &range, &Code::name(&variable));
        Test::compare(first, Greater, last).pick(&Code::list([]), &all)
    }
}

struct Body<'a> {
    reader: &'a Reader<'a>,
    id: Id,
    alias: Option<&'a str>,
}

impl Body<'_> {
    fn on<T>(&self, element: &Value, translate: impl FnOnce() -> T) -> T {
        self.reader.elements.borrow_mut().push((self.alias.map(str::to_owned), element.clone()));
        let result = translate();
        self.reader.elements.borrow_mut().pop();
        result
    }

    fn value(&self, reached: &Test, element: &Value) -> Outcome {
        self.on(element, || self.reader.branch(reached, || self.reader.value(self.id)))
    }

    fn test(&self, reached: &Test, element: &Value) -> Outcome<Test> {
        self.on(element, || self.reader.test_branch(reached, || self.reader.truth(self.id)))
    }

    fn unrolled(&self, name: &str, items: &[(Test, Value)]) -> Outcome {
        let passing = || {
            let each = items
                .iter()
                .map(|(is_there, it)| Ok((is_there.and(&self.test(is_there, it)?), it.clone())));
            each.collect::<Outcome<Vec<_>>>()
        };
        let tally = || Ok(count(passing()?.into_iter().map(|(passes, _)| passes)));
        Ok(match name {
            "map" | "flatMap" => {
                let each = items
                    .iter()
                    .map(|(is_there, it)| Ok((is_there.clone(), self.value(is_there, it)?)));
                Value::Items(each.collect::<Outcome<_>>()?)
            }
            "filter" => Value::Items(passing()?.into_iter().filter(|it| !it.0.is(false)).collect()),
            "count" => whole(tally()?),
            "one" => Test::equal(&tally()?, 1).into(),
            _ => {
                let mut is_settled = Test::from(false);
                for (is_there, item) in items {
                    let test = self.test(&is_settled.not().and(is_there), item)?;
                    is_settled = is_settled.or(&is_there.and(&if name == "all" {
                        test.not()
                    } else {
                        test
                    }));
                }
                if name == "some" { is_settled } else { is_settled.not() }.into()
            }
        })
    }

    fn looped(&self, name: &str, list: &Term) -> Outcome {
        let reader = self.reader;
        // An error in the body is ZEN's only if the list has an element.
        let reached = Test::of(Code::call("is empty", [&list.code])).not();
        let failing = |fails: Test| if fails == reached { true.into() } else { fails };
        if matches!(name, "map" | "flatMap") {
            let (variable, (value, fails)) =
                reader.over(list, |it| reader.apart(|| self.value(&reached, &it)));
            reader.fails_if(&failing(fails).for_some(&variable, &list.code));
            let (value, list) = (value?, &list.code);
            return Ok(Term::new(
                Code::each(&variable, list, &value.code()),
                Kind::list(value.shape()?),
            )
            .into());
        }
        let (variable, (test, fails)) =
            reader.over(list, |it| reader.apart(|| self.test(&reached, &it)));
        let (test, fails) = (if name == "all" { test?.not() } else { test? }, failing(fails));
        if matches!(name, "all" | "some" | "none") {
            // ZEN stops at the first element that settles the answer.
            let verdict = fails.pick(
                &Code::literal(true),
                &test.pick(&Code::literal(false), &Code::literal("null")),
            );
            let first = Code::each(&variable, &list.code, &verdict).index("item != null").index(1);
            reader.fails_if(&if fails.is(false) {
                fails.clone()
            } else {
                Test::equal(&first, true)
            });
            let is_settled = fails.not().and(&test).for_some(&variable, &list.code);
            return Ok(if name == "some" { is_settled } else { is_settled.not() }.into());
        }
        reader.fails_if(&fails.for_some(&variable, &list.code));
        let kept = filtered(list, &variable, &test);
        Ok(match name {
            "filter" => Term::new(kept, list.kind.clone()).into(),
            "count" => whole(Code::call("count", [&kept])),
            _ => Test::equal(&Code::call("count", [&kept]), 1).into(),
        })
    }
}

/// In FEEL's filter the element is `item`, and its fields hide other names.
fn filtered(list: &Term, variable: &str, test: &Test) -> Code {
    let hides = |name: &str| match &list.kind {
        Kind::List(element) => matches!(&element.kind, Kind::Record(it) if it.get(name).is_some()),
        _ => false,
    };
    if variable == "item" && !mentions(test.holds.as_str()).any(hides) {
        return list.code.index(&test.holds);
    }
    let pair = Code::context(&[("keep", test.holds.clone()), ("value", Code::name(variable))]);
    Code::each(variable, &list.code, &pair).index("keep").member("value")
}
