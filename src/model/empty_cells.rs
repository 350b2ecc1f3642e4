//! What can come of a condition on a row with empty cells, whatever the event is.

use hashbrown::HashMap;
use rowmatch_ir::{Expr, Node, Op, Program, Value};

/// The best that can come of a test.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BestCase {
    MayMatch,
    NeverMatches,
    AlwaysFails,
}

/// The best case of `test` on a row whose null cells are those of the columns that are `empty`.
/// In doubt, it may match.
pub fn best_case(program: &Program, test: Expr, empty: &dyn Fn(u32) -> bool) -> BestCase {
    match (Outcomes { program, empty, known: HashMap::new() }).of(test) {
        0 => BestCase::AlwaysFails,
        set if set & TRUE == 0 => BestCase::NeverMatches,
        _ => BestCase::MayMatch,
    }
}

/// A set of outcomes. An expression that can only fail has none.
type Set = u8;
const NULL: Set = 1;
const FALSE: Set = 2;
const TRUE: Set = 4;
/// Any value but null. Values that are not bools count as both.
const SOME: Set = FALSE | TRUE;

struct Outcomes<'p> {
    program: &'p Program,
    empty: &'p dyn Fn(u32) -> bool,
    known: HashMap<Expr, Set>,
}

impl Outcomes<'_> {
    fn of(&mut self, expr: Expr) -> Set {
        if let Some(&set) = self.known.get(&expr) {
            return set;
        }
        let node = self.program.node(expr);
        let sets: Vec<Set> = node.operands().iter().map(|&operand| self.of(operand)).collect();
        let when = |condition: bool, set: Set| if condition { set } else { 0 };
        let set = match (node, &sets[..]) {
            (Node::Cell(column), _) if (self.empty)(*column) => NULL,
            (Node::Cell(_), _) => SOME,
            (Node::Constant(constant), _) => match constant.get() {
                Value::Null => NULL,
                Value::Bool(true) => TRUE,
                Value::Bool(false) => FALSE,
                _ => SOME,
            },
            (Node::All(_) | Node::Any(_), _) => {
                let go_on = if matches!(node, Node::All(_)) { TRUE } else { FALSE };
                let stops = sets.iter().find(|&set| set & go_on == 0);
                let reached = sets.iter().take_while(|&set| set & go_on != 0).chain(stops);
                reached.fold(when(stops.is_none(), go_on), |all, set| all | set & !go_on)
            }
            (Node::If(_), &[test, then, otherwise]) => {
                when(test & TRUE != 0, then) | when(test & FALSE != 0, otherwise)
            }
            (Node::Let(_), &[.., body]) => body,
            (Node::Apply(..), _) if sets.contains(&0) => 0,
            (Node::Each { .. }, &[0, _]) => 0,
            (Node::Apply(Op::Not, _), &[a]) => {
                when(a & TRUE != 0, FALSE) | when(a & FALSE != 0, TRUE)
            }
            (Node::Apply(Op::IsNull, _), &[a]) => {
                when(a & NULL != 0, TRUE) | when(a & SOME != 0, FALSE)
            }
            (Node::Apply(Op::Require, _), &[a]) => a & SOME,
            (Node::Apply(Op::Convert | Op::OrderKey { .. }, _), &[NULL]) => NULL,
            (Node::Apply(Op::Compare(comparison), _), &[a, b]) if a == NULL || b == NULL => {
                let samples = |set: Set| {
                    let samples = [(NULL, Value::Null), (SOME, Value::Bool(true))];
                    samples.into_iter().filter(move |(part, _)| set & part != 0).map(|(_, v)| v)
                };
                let orders = samples(a).flat_map(|a| samples(b).map(move |b| a.compare(b)));
                orders.fold(0, |all, order| {
                    all | if comparison.accepts(order) { TRUE } else { FALSE }
                })
            }
            _ => SOME | when(self.program.ty(expr).nullable, NULL),
        };
        self.known.insert(expr, set);
        set
    }
}
