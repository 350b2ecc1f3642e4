//! Decides where generated code evaluates an expression that several others use.
//!
//! The interpreter evaluates a name when it is first needed, and remembers it. Generated code has
//! no such memory. It evaluates the name once, at the innermost expression that holds all its uses
//! (its dominator), notes whether that failed, and fails only where the value is then read. Nothing
//! has a side effect, so the answers are the same.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::iter::successors;

use hashbrown::HashMap;
use rowmatch_ir::plan::Schedule;
use rowmatch_ir::{Expr, Node, Program};

/// An expression of up to this many operations, none of them a name, is just evaluated again.
const MOST_REPEATED: usize = 24;
/// Names that lie deeper than this within other names are evaluated one after another. Each level
/// keeps values alive around those inside it, which takes Cranelift quadratic time and memory.
const MOST_NESTED_NAMES: usize = 64;

/// Adds the places for what `roots`, which are evaluated one after another, have in common. Gives
/// what is to be evaluated before them all.
pub fn place(program: &Program, roots: &[Expr], schedule: &mut Schedule) -> Vec<Expr> {
    let parts = program.in_order(roots.iter().copied());
    let mut costs = HashMap::<Expr, usize>::new();
    for &part in &parts {
        let cost = match program.node(part) {
            Node::Named(..) | Node::Lookup(..) | Node::Each { .. } => usize::MAX,
            Node::Constant(_) | Node::Input(_) | Node::Element(_) => 0,
            node => node.operands().iter().fold(1usize, |sum, it| sum.saturating_add(costs[it])),
        };
        costs.insert(part, cost);
    }
    let mut scheduler = Scheduler { program, costs, schedule };
    for &part in &parts {
        if let Node::Each { operands: [_, body], .. } = *program.node(part) {
            let first = scheduler.scope(&[body], true);
            scheduler.before(body, first);
        }
    }
    scheduler.scope(roots, false)
}

struct Scheduler<'s> {
    program: &'s Program,
    /// The operations in each expression, counted as often as they occur.
    costs: HashMap<Expr, usize>,
    schedule: &'s mut Schedule,
}

/// The uses of an expression that have been met so far.
#[derive(Clone, Copy)]
struct Uses {
    /// The innermost expression that holds them all, unless only the whole scope does.
    holder: Option<Expr>,
    is_repeated: bool,
}

impl Scheduler<'_> {
    /// Places the expressions that read an element if this is the body of a loop, and otherwise
    /// those that read none, which are thus not evaluated again for each element.
    fn scope(&mut self, roots: &[Expr], is_loop: bool) -> Vec<Expr> {
        let program = self.program;
        let belongs = |expr: &Expr| program.reads(*expr).element.is_some() == is_loop;
        let (mut uses, mut pending) = (HashMap::<Expr, Uses>::new(), BinaryHeap::new());
        let meet = |uses: &mut HashMap<Expr, Uses>, expr: Expr, new: Uses| {
            let Some(&Uses { mut holder, .. }) = uses.get(&expr) else {
                uses.insert(expr, new);
                return Some(expr);
            };
            // A holder comes after all that it holds, so the earlier of two is the one to leave.
            let mut other = new.holder;
            while let (Some(a), Some(b)) = (holder, other) {
                match a.cmp(&b) {
                    Ordering::Less => holder = uses[&a].holder,
                    Ordering::Greater => other = uses[&b].holder,
                    Ordering::Equal => break,
                }
            }
            uses.insert(expr, Uses { holder: other.and(holder), is_repeated: true });
            None
        };
        for &root in roots.iter().filter(|root| belongs(root)) {
            pending.extend(meet(&mut uses, root, Uses { holder: None, is_repeated: false }));
        }
        let mut first = Vec::new();
        while let Some(expr) = pending.pop() {
            if let Some(name) = self.deepest_name_around(expr, &uses) {
                uses.insert(expr, Uses { holder: Some(name), is_repeated: true });
            }
            let once = Uses { holder: Some(expr), is_repeated: false };
            let (operands, in_body) = match program.node(expr) {
                Node::Each { operands: [list, _], .. } if is_loop => {
                    (std::slice::from_ref(list), Vec::new())
                }
                Node::Each { operands: [list, body], .. } => {
                    (std::slice::from_ref(list), program.parts([*body], |it| it.element.is_none()))
                }
                node => (node.operands(), Vec::new()),
            };
            let in_body =
                in_body.into_iter().map(|part| (part, Uses { is_repeated: true, ..once }));
            for (operand, new) in operands.iter().map(|&it| (it, once)).chain(in_body) {
                pending
                    .extend(Some(operand).filter(belongs).and_then(|it| meet(&mut uses, it, new)));
            }
            match uses[&expr] {
                Uses { is_repeated: false, .. } => {}
                _ if self.costs[&expr] <= MOST_REPEATED => {}
                Uses { holder: None, .. } => first.push(expr),
                Uses { holder: Some(holder), .. } if self.is_shared_by(holder, expr) => {}
                Uses { holder: Some(holder), .. } => self.before(holder, vec![expr]),
            }
        }
        first.reverse();
        first
    }

    /// If `expr` is a name that lies too deep, the innermost name around it that does not.
    fn deepest_name_around(&self, expr: Expr, uses: &HashMap<Expr, Uses>) -> Option<Expr> {
        let is_name = |expr: &Expr| matches!(self.program.node(*expr), Node::Named(..));
        let holders = successors(Some(expr).filter(is_name), |it| uses[it].holder).skip(1);
        let names: Vec<_> = holders.filter(is_name).collect();
        names.into_iter().nth_back(MOST_NESTED_NAMES - 1)
    }

    /// Whether `holder` evaluates `expr` before it evaluates anything that uses it.
    fn is_shared_by(&self, holder: Expr, expr: Expr) -> bool {
        let Node::Let(items) = self.program.node(holder) else { return false };
        let mut earlier = items.iter().take_while(|&&item| item != expr);
        items.contains(&expr) && earlier.all(|&item| item < expr)
    }

    fn before(&mut self, holder: Expr, exprs: Vec<Expr>) {
        if !exprs.is_empty() {
            self.schedule.entry(holder).or_default().extend(exprs);
        }
    }
}
