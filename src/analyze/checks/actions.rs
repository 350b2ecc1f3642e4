//! Formulas of actions that make events fail.
//!
//! Formulas have no boxes. One is safe if none of its operations can fail, and otherwise only an
//! example can show that it does.

use bumpalo::Bump;
use hashbrown::HashSet;
use rowmatch_ir::{Arithmetic, Context, Expr, Interpreter, Node, Op, Program, Value};
use smallvec::smallvec;

use super::failures::is_blamed;
use super::{Checker, events_of};
use crate::analyze::budget::Budget;
use crate::analyze::finding::{Finding, FindingKind, Level};
use crate::analyze::space::{Cover, ExampleSearch, Region, has, with};
use crate::formats::text::quoted;
use crate::plan::codes::Span;
use rowmatch_ir::rules::{Action, Aggregate, Policy, cell_text};

impl Checker<'_, '_> {
    pub(super) fn failing_actions(&mut self) {
        let (space, view) = (self.space, self.view);
        let table = view.table.rules();
        let table = table.filter(|_| view.policy != Policy::Aggregate(Aggregate::Count));
        // Most formulas never fail, and must not use up the draws of the other checks.
        let (mut search, budget, mut is_finished) =
            (ExampleSearch::new(space), space.budget(), true);
        for action in table.iter().flat_map(|it| it.actions()) {
            let rules = (0..view.rows()).filter(|&row| view.is_valid(row)).map(Some);
            let mut unproved = Vec::new();
            for row in rules.chain(view.has_default().then_some(None)) {
                let formula = action.expression(row.unwrap_or(view.rows()) as usize);
                let Some(formula) = formula.filter(|&it| view.ruleset.program.can_fail(it)) else {
                    continue;
                };
                let mut regions = match row {
                    Some(row) => self.pieces(row).iter().map(|&it| space.region(it)).collect(),
                    None => vec![space.everything()],
                };
                regions.retain(|region| {
                    self.may_fail(formula, row, region, budget)
                        && (budget.is_spent() || !self.is_ruled_out(region))
                });
                if regions.is_empty() {
                    continue;
                }
                if budget.is_spent() {
                    is_finished = false;
                    break;
                }
                let fails =
                    |it| self.failing_action(action, row, formula, it, &mut search).is_some();
                if !regions.iter().any(fails) {
                    unproved.push(row);
                }
            }
            self.report_unproved(action, &unproved);
        }
        if !is_finished {
            self.findings.push(Finding::of_unfinished_search("action that fails"));
        }
    }

    /// Whether `formula` has an operation that might fail in `region`, other than by overflow.
    fn may_fail(
        &self,
        formula: Expr,
        row: Option<u32>,
        region: &Region,
        budget: Budget<'_>,
    ) -> bool {
        let (space, ruleset) = (self.space, self.view.ruleset);
        let (program, mut may_fail) = (&ruleset.program, false);
        let is_present = |expr: Expr| {
            let field = program.path(expr).and_then(|it| space.fields.find(&ruleset.input, &it));
            let axis = field.and_then(|field| space.axis_of(field));
            axis.is_some_and(|at| !self.may_get_null(row, region, at, budget))
        };
        program.walk([formula], |expr| {
            space.meter.count(10);
            if let Node::Apply(op, operands) = program.node(expr) {
                may_fail |= match op {
                    Op::Require => !null_sources(program, operands[0]).into_iter().all(is_present),
                    Op::Arithmetic(Arithmetic::Divide | Arithmetic::Remainder) => {
                        program.value(operands[1]).is_none_or(is_zero)
                    }
                    Op::Arithmetic(_) => false,
                    _ => {
                        let operand = operands.first().map(|&it| &program.ty(it).kind);
                        op.can_fail(operand, &program.ty(expr).kind)
                    }
                };
            }
            !may_fail && program.can_fail(expr)
        });
        may_fail
    }

    /// Whether an event of `region` with null along `axis` might get to `row`, or to the default.
    fn may_get_null(
        &self,
        row: Option<u32>,
        region: &Region,
        axis: usize,
        budget: Budget<'_>,
    ) -> bool {
        let space = self.space;
        let Some(null) = space.axes[axis].null().filter(|&it| has(&region[axis], Some(it))) else {
            return false;
        };
        if budget.is_spent() || (row.is_some() && !self.view.policy.takes_first()) {
            return true;
        }
        let nulls = with(region, axis, smallvec![Span { start: null, end: null + 1 }]);
        let mut earlier = self.index.meeting(&nulls);
        earlier.retain(|&it| {
            space.piece(it).is_exact() && row.is_none_or(|row| space.piece(it).row < row)
        });
        !matches!(space.cover(nulls, &earlier, budget), Cover::Whole(_))
    }

    /// Reports an event in `region` that gets to the cell of `row`, or else to the default, and
    /// fails there, if one is found.
    fn failing_action(
        &mut self,
        action: &Action,
        row: Option<u32>,
        formula: Expr,
        region: &Region,
        search: &mut ExampleSearch<'_, '_>,
    ) -> Option<()> {
        let (space, view, runner) = (self.space, self.view, self.runner);
        let fault = |event: &str| {
            let (arena, context) = (Bump::new(), Context::default());
            let values = view.decode(event, &arena)?;
            let mut interpreter = Interpreter::new(&view.ruleset.program, &context, values);
            Some(interpreter.evaluate(formula).err()?.fault).filter(is_blamed)
        };
        let gets_there = |event: &str| match row {
            Some(row) if !view.policy.takes_first() => runner.passes(event, &[row]),
            _ => runner.first(event) == Ok(row),
        };
        let hints = std::iter::once_with(|| space.share(0, formula, 0));
        let fails = |event: &str| fault(event).is_some() && gets_there(event);
        let example = search.find_near(region, hints, fails)?;
        let (cells, why) = (space.cells(region), fault(&example)?);
        let name = row.map_or("the default".into(), |row| view.name(&[row]));
        let text = quoted(cell_text(action.cells.get(row.unwrap_or(view.rows()) as usize)));
        let message = format!("{name} fails {}: {text}: {why}", events_of(&cells, true));
        let finding = view.finding(FindingKind::Invalid, Level::Error, row.as_slice(), message);
        let finding = Finding { column: Some(action.name.clone()), is_partial: true, ..finding };
        self.report(finding, &[region], example, &fails);
        self.findings
            .pop_if(|it| it.kind == FindingKind::Unknown && it.is_partial)
            .is_none()
            .then_some(())
    }

    /// Reports the cells of `action` that might fail, though no example shows it.
    fn report_unproved(&mut self, action: &Action, cells: &[Option<u32>]) {
        let rows: Vec<u32> = cells.iter().copied().flatten().collect();
        let place = match (&rows[..], cells.contains(&None)) {
            ([], false) => return,
            ([], true) => "the default".into(),
            (_, false) => self.view.name(&rows),
            (_, true) => format!("{} and in the default", self.view.name(&rows)),
        };
        let name = quoted(&action.name);
        let message =
            format!("no example makes {name} fail in {place}, but it is not proved that none can");
        let finding = self.view.finding(FindingKind::Unknown, Level::Info, &rows, message);
        self.findings.push(Finding { column: Some(action.name.clone()), ..finding });
    }
}

/// The expressions of which one must be null for `expr` to be.
fn null_sources(program: &Program, expr: Expr) -> Vec<Expr> {
    let tested = |test: Expr| match program.node(test) {
        Node::Apply(Op::IsNull, operand) => Some(operand[0]),
        _ => None,
    };
    let mut sources = Vec::new();
    let (mut pending, mut seen) = (vec![expr], HashSet::new());
    while let Some(expr) = pending.pop() {
        if !program.ty(expr).nullable || !seen.insert(expr) {
            continue;
        }
        match program.node(expr) {
            Node::Let(items) => pending.extend(items.last()),
            &Node::If([test, then, otherwise]) => {
                // An operation on values that may be null is `if one is null then null else ...`.
                let guards = match program.node(test) {
                    Node::Any(tests) => tests.iter().map(|&it| tested(it)).collect(),
                    _ => tested(test).map(|it| vec![it]),
                };
                let guards = guards.filter(|_| program.ty(then).nullable);
                pending.extend(guards.unwrap_or_else(|| vec![then]));
                pending.push(otherwise);
            }
            _ => sources.push(expr),
        }
    }
    sources
}

fn is_zero(number: Value<'_>) -> bool {
    match number {
        Value::Decimal(number) => number.mantissa() == 0,
        _ => matches!(number, Value::Int(0) | Value::Long(0) | Value::Double(0.0)),
    }
}
