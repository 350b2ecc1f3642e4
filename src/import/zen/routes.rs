//! Which outcomes of a graph's switches lead an event to a node.

use std::rc::Rc;

use super::code::Test;
use super::ledger::{Ledger, Outcome};

/// A set of outcomes, as a tree that asks the switches' conditions in the order of their numbers.
#[derive(Clone, PartialEq)]
pub enum Routes {
    None,
    All,
    /// Those where a condition holds, and those where it does not. The two differ.
    Fork(usize, Rc<[Routes; 2]>),
}

impl Routes {
    /// Those on which a condition holds.
    pub fn when(condition: usize) -> Routes {
        Routes::Fork(condition, Rc::new([Routes::All, Routes::None]))
    }

    pub fn and(&self, other: &Routes, ledger: &Ledger) -> Outcome<Routes> {
        self.pick(other, &Routes::None, ledger)
    }

    pub fn or(&self, other: &Routes, ledger: &Ledger) -> Outcome<Routes> {
        self.pick(&Routes::All, other, ledger)
    }

    pub fn without(&self, other: &Routes, ledger: &Ledger) -> Outcome<Routes> {
        other.pick(&Routes::None, self, ledger)
    }

    /// Those of `a` that are among these, and those of `b` that are not.
    fn pick(&self, a: &Routes, b: &Routes, ledger: &Ledger) -> Outcome<Routes> {
        ledger.spend(1)?;
        let first = [self, a, b].into_iter().filter_map(Routes::first).min();
        let Some(condition) = first.filter(|_| self.first().is_some()) else {
            return Ok(if *self == Routes::All { a.clone() } else { b.clone() });
        };
        let side = |at: usize| {
            let [this, a, b] = [self, a, b].map(|it| it.sides(condition)[at]);
            this.pick(a, b, ledger)
        };
        let sides = [side(0)?, side(1)?];
        Ok(if sides[0] == sides[1] {
            sides[0].clone()
        } else {
            Routes::Fork(condition, sides.into())
        })
    }

    fn first(&self) -> Option<usize> {
        if let Routes::Fork(condition, _) = self { Some(*condition) } else { None }
    }

    fn sides(&self, condition: usize) -> [&Routes; 2] {
        match self {
            Routes::Fork(first, sides) if *first == condition => sides.each_ref(),
            _ => [self, self],
        }
    }

    /// Whether an event is on one of these, if it is known to be on one of the `given`.
    pub fn test(&self, given: &Routes, conditions: &[Test], ledger: &Ledger) -> Outcome<Test> {
        ledger.spend(1)?;
        let Some(own) = self.first() else { return Ok((*self == Routes::All).into()) };
        let condition = given.first().map_or(own, |other| other.min(own));
        let side = |at: usize| {
            self.sides(condition)[at].test(given.sides(condition)[at], conditions, ledger)
        };
        match given.sides(condition) {
            [_, Routes::None] => side(0),
            [Routes::None, _] => side(1),
            _ => Ok(conditions[condition].pick_test(&side(0)?, &side(1)?)),
        }
    }
}
