//! A formula in normal form, with its atoms resolved to the codes that they accept.

use std::cmp::Reverse;
use std::rc::Rc;

use bumpalo::Bump;
use hashbrown::{HashMap, HashSet};
use rowmatch_ir::{Expr, Node};

use super::Planner;
use super::boxes::Coded;
use super::columns::Computed;
use super::domain::{Accepted, Domain};
use super::implied::Implied;
use super::indexable::{Key, Reading, Test};

/// Sets of dimensions are bit masks.
pub const MOST_DIMENSIONS: usize = Dimensions::BITS as usize;
/// A formula is a graph, so as a tree it can be far larger than its text.
const MOST_NODES: usize = 1 << 17;
/// Each test is folded into each row, which bounds their product.
const MOST_FOLDS: usize = 1 << 28;

/// A set of dimensions.
pub type Dimensions = u64;

/// One part of a formula.
pub enum Formula {
    All(Vec<Formula>),
    Any(Vec<Formula>),
    /// A test of the row alone.
    Row(Rc<Computed>),
    /// A test of a dimension against the row, by its position there, and whether it must pass.
    Test {
        dimension: usize,
        test: usize,
        cells: Rc<Computed>,
        positive: bool,
    },
    /// Anything else, which only evaluating can decide.
    Residual,
}

/// A term of the event, its codes, and what each of its tests accepts.
pub struct Term<'a> {
    pub expr: Expr,
    pub domain: Domain<'a>,
    pub tests: Vec<Accepted>,
}

impl Coded for Term<'_> {
    const MOST_BOXES_PER_ROW: usize = 16;

    fn codes(&self) -> u32 {
        self.domain.codes
    }

    fn is_multiple(&self) -> bool {
        self.domain.is_multiple()
    }

    fn accepted(&self, test: usize) -> &Accepted {
        &self.tests[test]
    }
}

/// The tests found so far, by dimension.
#[derive(Default)]
struct Found {
    dimensions: Vec<Vec<(Test, Rc<Computed>)>>,
    dimension_of: HashMap<Key, usize>,
    position_of: HashMap<Test, usize>,
    /// The dimensions that some test of a cell needs.
    with_cells: HashSet<Key>,
    nodes: usize,
    /// Whether a test may start a new dimension.
    is_open: bool,
}

impl Formula {
    /// The part that holds whatever its residuals come to.
    pub fn certain(self) -> Formula {
        let certain = |items: Vec<Formula>| items.into_iter().map(Formula::certain).collect();
        match self {
            Formula::All(items) => Formula::All(certain(items)),
            Formula::Any(items) => Formula::Any(certain(items)),
            Formula::Residual => Formula::Any(Vec::new()),
            test => test,
        }
    }

    /// The dimensions that the formula tests.
    pub fn dimensions(&self) -> Dimensions {
        match self {
            Formula::All(items) | Formula::Any(items) => {
                items.iter().fold(0, |mask, item| mask | item.dimensions())
            }
            Formula::Test { dimension, .. } => 1 << dimension,
            Formula::Row(_) | Formula::Residual => 0,
        }
    }
}

impl Planner<'_> {
    /// Resolves `clauses`, which are in normal form, over one set of dimensions.
    pub(super) fn resolve<'a>(
        &mut self,
        clauses: &[Expr],
        arena: &'a Bump,
    ) -> (Vec<Formula>, Vec<Term<'a>>) {
        let mut found = self.dimensions(clauses);
        let formulas = clauses.iter().map(|&clause| self.formula(clause, &mut found)).collect();
        let mut terms = Vec::new();
        for tests in &found.dimensions {
            let first = tests[0].0;
            let uses: Vec<_> = tests.iter().map(|(test, cells)| (test.op, &**cells)).collect();
            let ty = self.program.ty(first.term);
            let (domain, tests) = Domain::new(ty, first.reading(), &uses, arena);
            terms.push(Term { expr: self.dimension_term(first.term, &domain), domain, tests });
        }
        (formulas, terms)
    }

    /// The dimensions of `clauses`, as yet without tests: those with the most cells, numbered by
    /// field so that the order of the text has no effect.
    fn dimensions(&mut self, clauses: &[Expr]) -> Found {
        let mut trial = Found {
            with_cells: self.tested_against_cells(clauses),
            is_open: true,
            ..Found::default()
        };
        clauses.iter().for_each(|&clause| _ = self.formula(clause, &mut trial));
        let cells = |key: &Key| -> usize {
            trial.dimensions[trial.dimension_of[key]]
                .iter()
                .map(|(_, cells)| cells.values().count())
                .sum()
        };
        let mut keys: Vec<Key> = trial.dimension_of.keys().copied().collect();
        keys.sort_by_cached_key(|key| (Reverse(cells(key)), *key));
        keys.truncate(MOST_DIMENSIONS);
        keys.sort_by_cached_key(|&key| (self.program.fields_read(key.0), key));
        let dimensions = vec![Vec::new(); keys.len()];
        let dimension_of = keys.into_iter().zip(0..).collect();
        Found { dimensions, dimension_of, with_cells: trial.with_cells, ..Found::default() }
    }

    fn tested_against_cells(&mut self, clauses: &[Expr]) -> HashSet<Key> {
        let mut atoms = Vec::new();
        self.program.walk(clauses.iter().copied(), |expr| {
            let is_junction = matches!(self.program.node(expr), Node::All(_) | Node::Any(_));
            atoms.extend((!is_junction && self.is_mixed(expr)).then_some(expr));
            is_junction
        });
        atoms.into_iter().filter_map(|atom| Some(self.as_test(atom)?.0.key())).collect()
    }

    fn formula(&mut self, expr: Expr, found: &mut Found) -> Formula {
        found.nodes += 1;
        let is_too_large = found.nodes > MOST_NODES.min(MOST_FOLDS / self.columns.rows().max(1));
        if is_too_large {
            return Formula::Residual;
        }
        if let Some(column) = self.columns.get(&self.program, expr) {
            return Formula::Row(column);
        }
        match self.program.node(expr).clone() {
            Node::All(items) if self.is_mixed(expr) => {
                Formula::All(self.items(true, &items, found))
            }
            Node::Any(items) if self.is_mixed(expr) => {
                Formula::Any(self.items(false, &items, found))
            }
            _ if let Some(test) = self.test(expr, found) => test,
            _ if let Some(Implied { test, is_enough }) = self.implied(expr) => {
                let check = Formula::Any(vec![self.formula(is_enough, found), Formula::Residual]);
                Formula::All(vec![self.formula(test, found), check])
            }
            _ => Formula::Residual,
        }
    }

    /// The parts that read only the event become one test, and those that read only the row come
    /// first, where they can settle the rest.
    fn items(&mut self, conjunction: bool, items: &[Expr], found: &mut Found) -> Vec<Formula> {
        let (of_event, mut others): (Vec<Expr>, Vec<Expr>) = items.iter().partition(|&&item| {
            self.program.reads(item).only_input() && self.joining(item, found).is_none()
        });
        others.sort_by_key(|&item| self.program.reads(item).input);
        if !of_event.is_empty() {
            others.push(self.program.junction(conjunction, of_event));
        }
        others.into_iter().map(|item| self.formula(item, found)).collect()
    }

    /// A test of the event alone, such as `x == null`, as a test of a dimension that cells have
    /// made. Beside `x == #ROW.X` it then widens that box instead of adding another.
    fn joining(&mut self, expr: Expr, found: &Found) -> Option<(Test, bool)> {
        let test = self.as_test_of_constant(expr)?;
        found.with_cells.contains(&test.0.key()).then_some(test)
    }

    fn test(&mut self, expr: Expr, found: &mut Found) -> Option<Formula> {
        let (test, positive) = self.joining(expr, found).or_else(|| self.as_test(expr))?;
        // That an event meets some other cell does not show that it misses this one.
        if !positive && matches!(test.reading(), Reading::Meeting(_)) {
            return None;
        }
        let cells = self.columns.get(&self.program, test.cell)?;
        let dimension = match found.dimension_of.get(&test.key()) {
            Some(&dimension) => dimension,
            None if !found.is_open => return None,
            None => {
                found.dimension_of.insert(test.key(), found.dimensions.len());
                found.dimensions.push(Vec::new());
                found.dimensions.len() - 1
            }
        };
        let tests = &mut found.dimensions[dimension];
        let position = *found.position_of.entry(test).or_insert_with(|| {
            tests.push((test, Rc::clone(&cells)));
            tests.len() - 1
        });
        Some(Formula::Test { dimension, test: position, cells, positive })
    }
}
