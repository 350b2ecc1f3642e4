//! Rewrites an expression into one that means the same and is cheaper to run.
//!
//! A value that is required right after a test for null cannot fail, and saying so spares the
//! search for failures and lets the code around it go without branches. A short constant list
//! becomes comparisons.

use hashbrown::HashMap;
use rowmatch_ir::{Comparison, Expr, Kind, Node, Op, Program, Relation, Value};

/// From this many values, a lookup beats comparing with each in turn.
pub const LEAST_SET: usize = 8;

/// `expr`, simplified. The interpreter keeps the original, so it still words every error.
pub fn simplify(program: &mut Program, expr: Expr) -> Expr {
    Simplifier { program, present: Vec::new(), shared: HashMap::new() }.expr(expr)
}

struct Simplifier<'p> {
    program: &'p mut Program,
    /// The values that are known not to be null at this point of the evaluation.
    present: Vec<Expr>,
    /// What became of the values that enclosing `Let`s share.
    shared: HashMap<Expr, Expr>,
}

impl Simplifier<'_> {
    fn expr(&mut self, expr: Expr) -> Expr {
        if let Some(&shared) = self.shared.get(&expr) {
            return shared;
        }
        let (mut node, ty) = (self.program.node(expr).clone(), self.program.ty(expr).clone());
        let outer = self.present.len();
        match &mut node {
            Node::Apply(Op::Require, operand) if self.is_present(operand[0]) => {
                return self.assumed(operand[0]);
            }
            Node::Apply(Op::Compare(_), sides) => {
                for side in sides {
                    *side =
                        if self.is_present(*side) { self.assumed(*side) } else { self.expr(*side) };
                }
            }
            Node::Apply(Op::Relate(Relation::HasElement), sides) if self.is_present(sides[1]) => {
                (sides[0], sides[1]) = (self.expr(sides[0]), self.assumed(sides[1]));
            }
            Node::Apply(_, operands) => operands.iter_mut().for_each(|it| *it = self.expr(*it)),
            Node::All(items) => self.junction(true, items),
            Node::Any(items) => self.junction(false, items),
            Node::If([test, then, otherwise]) => {
                for (outcome, branch) in [(true, then), (false, otherwise)] {
                    self.learn(*test, outcome);
                    *branch = self.expr(*branch);
                    self.present.truncate(outer);
                }
                *test = self.expr(*test);
            }
            Node::Let(items) => {
                let mut added = Vec::new();
                for item in items {
                    let original = std::mem::replace(item, self.expr(*item));
                    added.extend(self.shared.insert(original, *item).is_none().then_some(original));
                }
                added.iter().for_each(|original| _ = self.shared.remove(original));
            }
            _ => return expr,
        }
        self.present.truncate(outer);
        self.comparisons(&node)
            .or_else(|| self.truth(&node))
            .or_else(|| self.strict(&node))
            .unwrap_or_else(|| self.program.add(node, ty))
    }

    fn is_present(&self, expr: Expr) -> bool {
        self.present.contains(&expr) && Kind::SCALARS.contains(self.program.ty(expr).kind.plain())
    }

    fn assumed(&mut self, expr: Expr) -> Expr {
        let value = self.expr(expr);
        self.program.apply(Op::Assume, &[value], self.program.ty(value).with_nullable(false))
    }

    fn junction(&mut self, goes_on: bool, items: &mut [Expr]) {
        for item in items {
            let original = std::mem::replace(item, self.expr(*item));
            self.learn(original, goes_on);
        }
    }

    /// Notes what is not null, given the outcome of `test`.
    fn learn(&mut self, test: Expr, outcome: bool) {
        match (self.program.node(test).clone(), outcome) {
            (Node::Apply(Op::IsNull, operand), false) if !self.present.contains(&operand[0]) => {
                self.present.push(operand[0]);
            }
            (Node::Apply(Op::Not, operand), _) => self.learn(operand[0], !outcome),
            (Node::All(items), true) | (Node::Any(items), false) => {
                let unshared = items.iter().filter(|&item| !self.shared.contains_key(item));
                unshared
                    .copied()
                    .collect::<Vec<_>>()
                    .into_iter()
                    .for_each(|item| self.learn(item, outcome));
            }
            _ => {}
        }
    }

    /// `flag == true` as `flag`.
    fn truth(&mut self, node: &Node) -> Option<Expr> {
        let Node::Apply(Op::Compare(Comparison::Equal), sides) = node else { return None };
        match self.program.value(sides[1])? {
            _ if self.program.ty(sides[0]).nullable => None,
            Value::Bool(true) => Some(sides[0]),
            Value::Bool(false) => Some(self.program.not(sides[0])),
            _ => None,
        }
    }

    /// `x >= 5` as `x > 4`, which takes one vector instruction instead of two.
    fn strict(&mut self, node: &Node) -> Option<Expr> {
        let Node::Apply(Op::Compare(comparison), sides) = node else { return None };
        let (strict, step) = match comparison {
            Comparison::GreaterOrEqual => (Comparison::Greater, -1),
            Comparison::LessOrEqual => (Comparison::Less, 1),
            _ => return None,
        };
        let bound = match self.program.value(sides[1])? {
            Value::Int(bound) => Value::Int(bound.checked_add(step)?),
            Value::Long(bound) => Value::Long(bound.checked_add(step.into())?),
            _ => return None,
        };
        let bound = self.program.constant(bound, self.program.ty(sides[1]).kind.clone());
        Some(self.program.compare(strict, sides[0], bound))
    }

    /// `{1, 2}.contains(x)` as `x == 1 or x == 2`.
    fn comparisons(&mut self, node: &Node) -> Option<Expr> {
        let Node::Apply(Op::Relate(Relation::HasElement), operands) = node else { return None };
        let (value, kind) = (operands[1], self.program.ty(operands[1]).kind.clone());
        let Node::Constant(list) = self.program.node(operands[0]).clone() else { return None };
        let Value::List(items) = list.get() else { return None };
        (items.len() < LEAST_SET && items.iter().all(|item| item.compare(*item).is_some()))
            .then_some(())?;
        let equal = |&item: &Value<'_>| {
            let item = self.program.constant(item, kind.clone());
            self.program.compare(Comparison::Equal, value, item)
        };
        let tests: Vec<Expr> = items.iter().map(equal).collect();
        let any = self.program.any(tests);
        let is_field = matches!(self.program.node(value), Node::Apply(Op::Assume, of) if self.program.node(of[0]).operands().is_empty());
        Some(if is_field { any } else { self.program.sharing(&[value], any) })
    }
}
