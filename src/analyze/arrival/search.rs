//! Divides a case until each part is ruled out, or one has an event that takes a route.

use rowmatch_ir::{Context, Value};

use super::Arrivals;
use super::case::{Case, Causes, Question, of_variable};
use super::estimate::Estimate;
use super::evaluate::{Evaluator, Strictness};
use super::link::only;
use super::range::Range;
use super::routes::Route;
use crate::analyze::budget::Budget;
use crate::analyze::space::{Fit, fit};
use crate::plan::codes::{Span, union};

/// After so many parts that could be neither ruled out nor shown, the search gives up.
const MOST_OPEN: usize = 24;
/// The first few of those get events drawn at random, and not just their plainest.
const MOST_DRAWN: usize = 3;
/// An event is also tried every so many questions, since most cases are far from empty.
const QUESTIONS_PER_TRIAL: usize = 32;

/// What a search comes to.
pub enum Found<T> {
    /// It is proved that there is no such event.
    Nothing,
    Event(T),
    Unknown,
}

/// How sure it is that the events of a case take the route.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Prospect {
    /// Every condition holds for all of them.
    Sure,
    /// Only running events can tell, and it is worth running many.
    Open,
    /// The same, but the search can go on if the first few do not.
    Slight,
}

enum Verdict {
    RuledOut(Causes),
    Ask(Question),
    /// There is nothing left to ask. The flag says whether every condition holds.
    End(bool),
}

/// A question whose answers are being tried.
struct Fork<'c, 'a> {
    rest: Box<dyn Iterator<Item = Case<'a>> + 'c>,
    /// What the answers differ in.
    chosen: Causes,
    /// What has ruled out those so far.
    causes: Causes,
}

impl<'a> Arrivals<'a> {
    /// Looks in `case` for events that take `route`, until `accept` makes something of a part.
    pub(super) fn search<T>(
        &self,
        route: &Route,
        case: &Case<'a>,
        accept: &mut dyn FnMut(&Case<'a>, Prospect) -> Option<T>,
    ) -> Found<T> {
        let strict = Strictness { is_strict: true, has_mattered: false.into() };
        match self.explore(route, case.clone(), &strict, accept) {
            // A table can do without a value that fails, as long as it does not read it.
            Found::Nothing if strict.has_mattered.get() => {
                let mut run = |case: &Case<'a>, prospect| match prospect {
                    Prospect::Sure => accept(case, Prospect::Open),
                    _ => accept(case, prospect),
                };
                self.explore(
                    route,
                    case.clone(),
                    &Strictness { is_strict: false, ..strict },
                    &mut run,
                )
            }
            found => found,
        }
    }

    fn explore<T>(
        &self,
        route: &Route,
        mut case: Case<'a>,
        strictness: &Strictness,
        accept: &mut dyn FnMut(&Case<'a>, Prospect) -> Option<T>,
    ) -> Found<T> {
        let budget = self.meter.budget(self.meter.allowance() / 16 + self.earned);
        let (mut forks, mut open, mut asked) = (Vec::<Fork<'_, 'a>>::new(), 0, 0);
        while !budget.is_spent() && !case.is_rough && open < MOST_OPEN {
            let verdict = self.judge(route, &case, strictness, budget);
            asked += 1;
            let prospect = match verdict {
                Verdict::End(true) => Some(Prospect::Sure),
                Verdict::End(false) if open < MOST_DRAWN => Some(Prospect::Open),
                Verdict::End(false) | Verdict::Ask(Question::Values(..)) => Some(Prospect::Slight),
                Verdict::Ask(_) if asked % QUESTIONS_PER_TRIAL == 0 => Some(Prospect::Slight),
                Verdict::Ask(_) | Verdict::RuledOut(_) => None,
            };
            if let Some(found) = prospect.and_then(|prospect| accept(&case, prospect)) {
                return Found::Event(found);
            }
            let mut causes = match verdict {
                Verdict::RuledOut(causes) => Some(causes),
                Verdict::End(_) => {
                    open += 1;
                    Some(Causes::MAX)
                }
                Verdict::Ask(question) => {
                    let (rest, chosen) = self.divide(case, question, budget);
                    forks.push(Fork { rest, chosen, causes: chosen });
                    None
                }
            };
            case = loop {
                let Some(fork) = forks.last_mut() else {
                    return if open == 0 { Found::Nothing } else { Found::Unknown };
                };
                // If the answer had no part in ruling the case out, no other answer can save it.
                if causes.is_none_or(|causes| causes & fork.chosen != 0) {
                    fork.causes |= causes.unwrap_or(0);
                    match fork.rest.next() {
                        Some(next) => break next,
                        None => causes = Some(fork.causes),
                    }
                }
                forks.pop();
            };
        }
        Found::Unknown
    }

    fn judge(
        &self,
        route: &Route,
        case: &Case<'a>,
        strictness: &Strictness,
        budget: Budget<'_>,
    ) -> Verdict {
        let context = Context::default();
        let mut evaluator = Evaluator::new(self, case, &context, strictness, budget);
        let mut conditions = Vec::new();
        for (&variable, set) in case.sets.iter().filter(|it| !self.variables.terms[*it.0].is_free) {
            conditions.push(self.has_code(&mut evaluator, variable, set));
        }
        conditions.push(evaluator.evaluate(route.need));
        conditions.push(evaluator.with_arguments(route.site, |_| Value::Bool(true).into()));

        if let Some(unmet) = conditions.iter().find(|it| !it.range.may_be(true)) {
            return Verdict::RuledOut(unmet.all_causes());
        }
        let open = conditions.iter().filter(|it| it.range.may_be(false));
        let questions =
            open.clone().map(|it| it.narrower).chain(conditions.iter().map(|it| it.safer));
        questions.fold(None, Question::best).map_or(Verdict::End(open.count() == 0), Verdict::Ask)
    }

    /// Whether the formula of a variable gives one of these codes. It passes if it has no value
    /// that a table could read, as a field of a record that is null has not.
    fn has_code<'v>(
        &'v self,
        evaluator: &mut Evaluator<'v, 'a>,
        variable: usize,
        set: &[Span],
    ) -> Estimate<'v> {
        let (term, axis) = (&self.variables.terms[variable], &self.variables.axes[variable]);
        let root = evaluator.evaluate(term.key.root);
        let (mut value, mut doubt) = (root.clone(), None);
        let mut may_be_unread =
            term.key.reading.is_calculation && (root.fails() || root.safer.is_some());
        for &at in &term.key.path {
            may_be_unread |= value.range.has_null;
            doubt = doubt.or(value.narrower.filter(|_| value.range.has_null));
            value = value.field(at, &term.ty.with_nullable(true));
        }
        let Range { ends, has_null } = value.range;
        let others = match value.range.without_null().value() {
            Some(only_one) => axis.code_of(only_one).map(only).into_iter().collect(),
            None => ends.map(|ends| axis.codes_between(ends)).unwrap_or_default(),
        };
        let codes = union(others.into_iter().chain(axis.null().filter(|_| has_null).map(only)));
        let fit = if codes.is_empty() { Fit::None } else { fit(&codes, set) };
        let range = Range::of_bools(
            !codes.is_empty() && fit != Fit::Whole,
            fit != Fit::None || may_be_unread,
        );
        let (causes, narrower) =
            (value.all_causes() | of_variable(variable), doubt.or(value.narrower));
        Estimate { causes, narrower, safer: value.safer, ..range.into() }
    }
}
