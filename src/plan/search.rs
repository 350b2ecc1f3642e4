//! Plans one search, from formula to bytes.

use bumpalo::Bump;
use rowmatch_ir::plan::{Partition, Search};
use rowmatch_ir::{Expr, Fault, Node};

use super::boxes::Boxes;
use super::formula::Formula;
use super::space::{Clause, Part, Space};
use super::{Indexing, Planner, choose, random, ties};

/// Beyond this many codes, the tables that find the exact one no longer stay in cache.
const MOST_CODES: u32 = 1 << 15;

/// What a search is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal<'t> {
    AllMatches,
    FirstMatch,
    /// The first, if no event matches two rows that have the same of these tiers, and else all.
    LongestMatch(&'t [u32]),
    FirstFailure,
}

impl Planner<'_> {
    /// A search for those of `rows` for which `formula` holds.
    pub(super) fn search(
        &mut self,
        formula: Expr,
        rows: &[u32],
        goal: Goal<'_>,
    ) -> Result<Search, Fault> {
        let formula = self.normalise(formula);
        let on_globe = self.on_globe(formula);
        if self.indexing == Indexing::None
            || !matches!(goal, Goal::AllMatches | Goal::FirstMatch)
            || on_globe == self.program.bool(true)
        {
            return self.search_normal(formula, rows, goal);
        }
        let elsewhere = self.program.not(on_globe);
        let [usual, otherwise] = [on_globe, elsewhere].map(|events| {
            self.is_on_globe = events == on_globe;
            let formula = self.program.all([events, formula]);
            self.search_normal(formula, rows, goal)
        });
        let (usual, otherwise) = (usual?, otherwise?);
        Ok(Search {
            needs_sorting: usual.needs_sorting || otherwise.needs_sorting,
            most_rows: usual.most_rows.max(otherwise.most_rows),
            otherwise: Some(otherwise.into()),
            ..usual
        })
    }

    /// The same for a formula in normal form, with one set of indexes.
    fn search_normal(
        &mut self,
        formula: Expr,
        rows: &[u32],
        goal: Goal<'_>,
    ) -> Result<Search, Fault> {
        let mut clauses = match self.program.node(formula) {
            Node::All(items) => items.to_vec(),
            _ => vec![formula],
        };
        let mut gates: Vec<Expr> =
            clauses.extract_if(.., |it| !self.program.reads(*it).row).collect();
        // Failures are rare, so there it pays to rule them out before looking at any dimension.
        if goal == Goal::FirstFailure {
            gates.extend(clauses.iter().map(|&clause| self.gate(clause)));
        }
        let gate = self.program.all(gates);
        let rows = if gate == self.program.bool(false) { &[] } else { rows };

        let (arena, start) = (Bump::new(), self.data.bytes().len());
        let mut space = self.space(&clauses, rows, goal, self.indexing, &arena);
        let goal = match goal {
            Goal::LongestMatch(tiers) if ties::are_possible(&space, tiers) => Goal::AllMatches,
            _ => goal,
        };
        space.first_only = goal != Goal::AllMatches;
        let (mut parts, mut partitions) = self.partitions(&space);
        if self.indexing == Indexing::Fastest && choose::is_scan_quicker(&space, &parts) {
            self.data.truncate(start);
            space = self.space(&clauses, rows, goal, Indexing::None, &arena);
            (parts, partitions) = self.partitions(&space);
        }
        self.assemble(space, &parts, partitions, gate)
    }

    /// The boxes of `rows` under all of `clauses`.
    fn space<'a>(
        &mut self,
        clauses: &[Expr],
        rows: &[u32],
        goal: Goal<'_>,
        indexing: Indexing,
        arena: &'a Bump,
    ) -> Space<'a> {
        let (formulas, terms) = match indexing {
            Indexing::None => (clauses.iter().map(|_| Formula::Residual).collect(), Vec::new()),
            _ => self.resolve(clauses, arena),
        };
        let boxes = Boxes::new(&formulas, &terms, rows);
        let clauses = clauses.iter().zip(&formulas).map(|(&expr, formula)| Clause {
            expr,
            dimensions: formula.dimensions(),
            vectorised: self.vectorised(expr),
            approximation: self.approximation(expr),
            nanos: super::cost::of_check(&self.program, expr),
        });
        let clauses = clauses.collect();
        let most_codes = match indexing {
            Indexing::Random(seed) => seed as u32 % 8,
            _ => MOST_CODES,
        };
        let first_only = goal != Goal::AllMatches;
        Space::new(&self.program, terms, boxes, clauses, first_only, most_codes, self.left_out)
    }

    /// Chooses and writes the partitions. Their size is only estimated beforehand, so a choice
    /// that turns out too large is made again with less to spend.
    fn partitions(&mut self, space: &Space<'_>) -> (Vec<Part>, Vec<Partition>) {
        let (start, budget) = (self.data.bytes().len(), choose::budget(space, self.columns.rows()));
        let mut written = (Vec::new(), Vec::new());
        for share in [1.0, 0.5, 0.2] {
            self.data.truncate(start);
            let parts = match self.indexing {
                Indexing::Random(seed) => random::partition(space, seed),
                _ => choose::partition(space, share * budget),
            };
            let partitions = parts.iter().map(|part| self.partition(space, part)).collect();
            written = (parts, partitions);
            if (self.data.bytes().len() - start) as f64 <= budget {
                break;
            }
        }
        written
    }

    /// What the event must satisfy for `formula` to hold on any row.
    fn gate(&mut self, formula: Expr) -> Expr {
        let (conjunction, items) = match self.program.node(formula) {
            _ if self.program.reads(formula).only_input() => return formula,
            Node::All(items) => (true, items.clone()),
            Node::Any(items) => (false, items.clone()),
            _ => return self.program.bool(true),
        };
        let gates: Vec<Expr> = items.iter().map(|&item| self.gate(item)).collect();
        let mut seen = hashbrown::HashSet::new();
        self.program.junction(conjunction, gates.into_iter().filter(|&gate| seen.insert(gate)))
    }
}
