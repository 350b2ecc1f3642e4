//! Evaluates expressions for all the events of a case at once.

use std::cell::Cell;

use hashbrown::HashMap;
use rowmatch_ir::rules::{Aggregate, Policy};
use rowmatch_ir::{
    Comparison, Context, Expr, FaultKind, Kind, Loop, Node, Op, Program, Type, Value,
};

use super::Arrivals;
use super::case::{Case, Outcome, Question, of_site, of_variable};
use super::estimate::{Estimate, Part};
use super::range::Range;
use crate::analyze::budget::Budget;
use crate::analyze::space::{Fit, fit, has};
use crate::plan::boxes::Coded;

/// What lies deeper in an expression may have any value. That bounds the stack.
const DEEPEST: usize = 120;
/// The steps that it takes to evaluate one node.
const NODE_STEPS: usize = 6;

pub struct Evaluator<'v, 'a> {
    arrivals: &'v Arrivals<'a>,
    program: &'v Program,
    case: &'v Case<'a>,
    context: &'v Context,
    budget: Budget<'v>,
    strictness: &'v Strictness,
    known: HashMap<Expr, Estimate<'v>>,
    /// The enclosing loops.
    loops: Vec<Turn<'v>>,
    depth: usize,
}

/// What becomes of a lookup if an argument fails that its table need not read.
pub struct Strictness {
    /// Whether it fails too, as it nearly always does.
    pub is_strict: bool,
    /// Whether that has happened.
    pub has_mattered: Cell<bool>,
}

/// One element of one loop.
struct Turn<'v> {
    level: u8,
    element: Estimate<'v>,
    known: HashMap<Expr, Estimate<'v>>,
}

impl<'v, 'a: 'v> Evaluator<'v, 'a> {
    pub fn new(
        arrivals: &'v Arrivals<'a>,
        case: &'v Case<'a>,
        context: &'v Context,
        strictness: &'v Strictness,
        budget: Budget<'v>,
    ) -> Self {
        let (program, (known, loops, depth)) = (&arrivals.routes.program, Default::default());
        Evaluator { arrivals, program, case, context, budget, strictness, known, loops, depth }
    }

    pub fn evaluate(&mut self, expr: Expr) -> Estimate<'v> {
        self.arrivals.meter.count(NODE_STEPS);
        if let Some(known) = self.memory(expr).get(&expr) {
            return known.clone();
        }
        if self.depth == DEEPEST || self.budget.is_spent() {
            return Estimate::any(self.program.ty(expr));
        }
        self.depth += 1;
        let estimate = self.node(expr);
        self.depth -= 1;
        self.memory(expr).insert(expr, estimate.clone());
        estimate
    }

    /// Whether `expr` may have another value for each element of an enclosing loop.
    fn varies(&self, expr: Expr) -> bool {
        !self.loops.is_empty() && self.program.reads(expr).element.is_some()
    }

    fn memory(&mut self, expr: Expr) -> &mut HashMap<Expr, Estimate<'v>> {
        let varies = self.varies(expr);
        self.loops.last_mut().filter(|_| varies).map_or(&mut self.known, |turn| &mut turn.known)
    }

    fn node(&mut self, expr: Expr) -> Estimate<'v> {
        let (program, ty) = (self.program, self.program.ty(expr));
        match program.node(expr) {
            Node::Constant(constant) => constant.get().into(),
            Node::Element(level)
                if let Some(turn) = self.loops.iter().rfind(|it| it.level == *level) =>
            {
                turn.element.clone()
            }
            Node::Input(_) | Node::Element(_) => {
                match self.arrivals.variables.free(program, expr) {
                    Some(variable) => self.variable(variable),
                    None => Estimate::any(ty),
                }
            }
            Node::Cell(_) | Node::Fails(_) => Estimate::any(ty),
            Node::Named(_, inner) | Node::Recover([inner, _]) => self.evaluate(*inner),
            Node::Apply(op, operands) => self.strictly(operands, |this, values| {
                this.test(expr).unwrap_or_else(|| this.apply(op, values, ty))
            }),
            Node::Let(items) => self.strictly(items, |_, values| values[values.len() - 1].clone()),
            Node::All(items) => self.junction(items, false),
            Node::Any(items) => self.junction(items, true),
            &Node::If(operands) => self.choice(operands),
            &Node::Each { action, level, operands: [list, body] } => {
                self.strictly(&[list], |this, list| this.each(action, level, &list[0], body, ty))
            }
            Node::Lookup(..) => self.look_up(expr),
        }
    }

    /// What `task` makes of some operands, unless one of them fails.
    fn strictly(
        &mut self,
        operands: &[Expr],
        task: impl FnOnce(&mut Self, &[Estimate<'v>]) -> Estimate<'v>,
    ) -> Estimate<'v> {
        let mut values = Vec::with_capacity(operands.len());
        for &operand in operands {
            values.push(self.evaluate(operand));
            if let Some(failed) = values.pop_if(|it| it.fails()) {
                return failed;
            }
        }
        values.iter().fold(task(self, &values), Estimate::after)
    }

    /// What `task` gives, unless an argument that a site needs fails.
    pub fn with_arguments(
        &mut self,
        site: usize,
        task: impl FnOnce(&mut Self) -> Estimate<'v>,
    ) -> Estimate<'v> {
        let (site, strictness) = (&self.arrivals.routes.sites[site], self.strictness);
        let others = if strictness.is_strict { &site.arguments[..] } else { &[] };
        self.strictly(&site.always_read, |this, _| {
            let mut has_failed = true;
            let estimate = this.strictly(others, |this, _| {
                has_failed = false;
                task(this)
            });
            strictness.has_mattered.update(|it| it || has_failed);
            estimate
        })
    }

    fn variable(&self, variable: usize) -> Estimate<'v> {
        let Evaluator { arrivals, case, .. } = *self;
        let (term, axis) =
            (&arrivals.variables.terms[variable], &arrivals.variables.axes[variable]);
        arrivals.meter.count(NODE_STEPS);
        let has_null = has(&arrivals.set(case, variable), axis.null());
        let range = Range { ends: arrivals.ends(case, variable), has_null };
        let narrower = arrivals.question(case, variable);
        let own = Estimate { causes: of_variable(variable), narrower, ..range.into() }.with(range);
        if term.members.is_empty() || range.ends.is_none() {
            return own;
        }
        let record =
            Estimate::record(term.members.iter().map(|&it| self.variable(it)), self.context);
        // Each field has its own causes.
        let range = Range { has_null, ..record.range };
        let (causes_of_parts, narrower) = (record.all_causes(), narrower.or(record.narrower));
        Estimate { range, causes: own.causes, causes_of_parts, narrower, ..record }
    }

    /// The outcome of `expr`, if it is a test that the codes of a variable decide.
    fn test(&self, expr: Expr) -> Option<Estimate<'v>> {
        let variables = &self.arrivals.variables;
        let test = *variables.tests.get(&expr).filter(|_| !self.varies(expr))?;
        let passing = variables.axes[test.variable].accepted(test.position).get(0)?;
        let (range, narrower) = match fit(&self.arrivals.set(self.case, test.variable), passing) {
            Fit::Part => (Range::of_bools(true, true), Some(Question::Passes(test))),
            fit => (Range::of(((fit == Fit::Whole) != test.is_negated).into()), None),
        };
        Some(Estimate { causes: of_variable(test.variable), narrower, ..range.into() })
    }

    fn apply(&self, op: &Op, operands: &[Estimate<'v>], ty: &Type) -> Estimate<'v> {
        let context = self.context;
        let apply = |values: &[Value<'v>]| op.apply(context, values, &ty.kind);
        let values: Option<Vec<_>> = operands.iter().map(|it| it.range.value()).collect();
        let range = match (op, operands) {
            (Op::Field(at), [record]) => return record.field(*at as usize, ty),
            (Op::Record, _) => return Estimate::record(operands.iter().cloned(), context),
            (Op::Call(function), _) if function.reads_clock() => Range::any(ty),
            _ if let Some(values) = values => match apply(&values) {
                Ok(value) => Range::of(value),
                Err(fault) if fault.kind() == FaultKind::Limit => Range::any(ty),
                Err(_) => Range::EMPTY,
            },
            (Op::Require | Op::Assume, [it]) => {
                let doubt = it.narrower.filter(|_| it.range.has_null && *op == Op::Require);
                let safer = Question::best(it.safer, doubt);
                return Estimate { range: it.range.without_null(), safer, ..it.clone() };
            }
            (Op::Convert, [it]) if ty.kind.is_number() => it.range.map(|end| apply(&[end]).ok()),
            (Op::Convert, [it]) => return it.clone(),
            (Op::Not, [it]) => Range::of_bools(it.range.may_be(true), it.range.may_be(false)),
            (Op::IsNull, [it]) => Range::of_bools(it.range.ends.is_some(), it.range.has_null),
            (Op::Compare(comparison), [a, b]) => a.range.compare(*comparison, b.range),
            (Op::Arithmetic(op) | Op::Decimal128(op), [a, b]) => {
                a.range.calculate(*op, b.range, &|a, b| apply(&[a, b]).ok())
            }
            (Op::Round(_), [it, scale]) if let Some(scale) = scale.range.value() => {
                it.range.map(|end| apply(&[end, scale]).ok())
            }
            (Op::Abs, [it]) => it.range.magnitude(&ty.kind, |end| apply(&[end]).ok()),
            (Op::Length, [list]) => match &list.parts {
                Some(elements) => count(elements),
                None => Range::between([Some(0.into()), None]),
            },
            _ => Range::any(ty),
        };
        operands.iter().fold(range.into(), Estimate::given)
    }

    /// Items that are evaluated until one is `deciding`.
    fn junction(&mut self, items: &[Expr], deciding: bool) -> Estimate<'v> {
        // The items so far, and those among them that may or may not decide.
        let mut all = Estimate::from(Value::Bool(!deciding));
        let mut open: Option<Estimate<'v>> = None;
        for &item in items {
            let mut item = self.evaluate(item);
            if let Some(open) = &open {
                item = item.depending_on(open);
            }
            match (item.range.may_be(deciding), item.range.may_be(!deciding)) {
                (false, false) if open.is_none() => return item.given(&all),
                (_, false) => return item.with(Range::of(deciding.into())).after(&all),
                (true, true) => open = Some(open.map_or(item.clone(), |it| it.given(&item))),
                (false, true) => {}
            }
            all = all.given(&item);
        }
        open.map_or(all.clone(), |open| open.given(&all))
    }

    fn choice(&mut self, [test, then, otherwise]: [Expr; 3]) -> Estimate<'v> {
        let condition = self.evaluate(test);
        match (condition.range.may_be(true), condition.range.may_be(false)) {
            (false, false) => condition,
            (true, true) => {
                let [then, otherwise] =
                    [(then, true), (otherwise, false)].map(|(branch, outcome)| {
                        self.branch(branch, test, outcome).depending_on(&condition)
                    });
                // The events of a branch that fails have to be told from the others.
                let doubt = condition.narrower.filter(|_| then.fails() || otherwise.fails());
                let either = then.or(otherwise).given(&condition);
                let narrower = Question::best(condition.narrower, either.narrower);
                Estimate { narrower, safer: Question::best(either.safer, doubt), ..either }
            }
            (is_true, _) => self.evaluate(if is_true { then } else { otherwise }).given(&condition),
        }
    }

    /// The values of `branch` where `test` has this outcome. That is what makes `max(0, x)` positive.
    fn branch(&mut self, branch: Expr, test: Expr, outcome: bool) -> Estimate<'v> {
        let mut estimate = self.evaluate(branch);
        if let Node::Apply(Op::Compare(comparison), sides) = self.program.node(test)
            && let Some(side) = sides.iter().position(|&side| side == branch)
            && self.program.ty(branch).kind != Kind::Double
        {
            // Whether the ends count makes no difference, so swapping also serves to negate.
            let swapped: Comparison = comparison.swapped();
            let comparison = if (side == 0) == outcome { *comparison } else { swapped };
            let other = self.evaluate(sides[1 - side]);
            estimate.range = estimate.range.passing(comparison, other.range);
            estimate.causes |= other.all_causes();
        }
        estimate
    }

    fn each(
        &mut self,
        action: Loop,
        level: u8,
        list: &Estimate<'v>,
        body: Expr,
        ty: &Type,
    ) -> Estimate<'v> {
        let Some(elements) = list.elements() else { return Estimate::any(ty).given(list) };
        let (mut all, mut kept) = (Estimate::any(ty).given(list), Vec::new());
        for Part { estimate, is_sure } in elements.iter().cloned() {
            self.loops.push(Turn { level, element: estimate.clone(), known: HashMap::new() });
            let value = self.evaluate(body);
            self.loops.pop();
            all = all.given(&value);
            match action {
                Loop::Map | Loop::Sum => kept.push(Part { estimate: value, is_sure }),
                _ if !value.range.may_be(true) => {}
                _ => kept.push(Part { estimate, is_sure: is_sure && !value.range.may_be(false) }),
            }
        }
        if action == Loop::Last {
            kept.reverse();
        }
        let sure = kept.iter().position(|part| part.is_sure);
        let own = match action {
            Loop::Map | Loop::Filter => Estimate::list(kept, self.context),
            Loop::Any => Range::of_bools(sure.is_none(), !kept.is_empty()).into(),
            Loop::First | Loop::Last => {
                let last = sure.map_or(Value::Null.into(), |at| kept[at].estimate.clone());
                kept.truncate(sure.unwrap_or(kept.len()));
                kept.into_iter().fold(last, |all, part| all.or(part.estimate))
            }
            Loop::Sum => {
                let add = |a, b| Op::summing(&ty.kind).apply(self.context, &[a, b], &ty.kind).ok();
                let sum = |total: Range<'v>, next| {
                    total.calculate(rowmatch_ir::Arithmetic::Add, next, &add)
                };
                total(Range::of(Value::zero(&ty.kind)), &kept, sum).into()
            }
        };
        own.given(&all)
    }

    fn look_up(&mut self, expr: Expr) -> Estimate<'v> {
        let routes = &self.arrivals.routes;
        let (site, ty) = (routes.site_of[&expr], self.program.ty(expr));
        self.with_arguments(site, |this| {
            let view = &this.arrivals.space(site).views[0];
            let is_one_row =
                matches!(ty.kind, Kind::Record(_)) && !matches!(view.policy, Policy::Aggregate(_));
            match (is_one_row, this.varies(expr)) {
                (false, true) => Estimate::any(ty),
                (false, false) => this.collected(site),
                (true, true) => this.any_row(site, ty, None),
                (true, false) => {
                    let own = match this.case.outcomes.get(&site) {
                        None => this.any_row(site, ty, Some(Question::Row(site))),
                        Some(Outcome::Row(row)) => this.row(site, *row),
                        Some(Outcome::Null) => Value::Null.into(),
                        Some(Outcome::Fails) => Range::EMPTY.into(),
                    };
                    Estimate { causes: own.causes | of_site(site), ..own }
                }
            }
        })
    }

    fn any_row(&self, site: usize, ty: &Type, question: Option<Question>) -> Estimate<'v> {
        let columns = &self.arrivals.tables[self.arrivals.routes.sites[site].table].columns;
        self.arrivals.meter.count(columns.len());
        let field = |&range: &Range<'a>| Estimate { narrower: question, ..Estimate::from(range) };
        let parts = columns.iter().map(|it| Part { estimate: field(it), is_sure: true }).collect();
        Estimate { parts: Some(parts), narrower: question, safer: question, ..Estimate::any(ty) }
    }

    /// The result of a row, counted from 0.
    fn row(&mut self, site: usize, row: u32) -> Estimate<'v> {
        let fields = self.arrivals.space(site).views[0].table.lookup.results.table.fields.len();
        let fields = Vec::from_iter((0..fields).map(|field| self.cell(site, row, field)));
        Estimate::record(fields.into_iter(), self.context)
    }

    fn cell(&mut self, site: usize, row: u32, field: usize) -> Estimate<'v> {
        let table = self.arrivals.space(site).views[0].table;
        self.arrivals.meter.count(NODE_STEPS);
        match (self.arrivals.routes.sites[site].actions.get(field), table.rules()) {
            (Some(Some(formulas)), Some(rules)) => {
                self.evaluate(formulas[rules.actions[field].cells.entries[row as usize] as usize])
            }
            _ => table.lookup.results.table.columns[field].get(row as usize).into(),
        }
    }

    /// The list, or the totals, of all the rows that match.
    fn collected(&mut self, site: usize) -> Estimate<'v> {
        let arrivals = self.arrivals;
        let (space, table) =
            (arrivals.space(site), &arrivals.tables[arrivals.routes.sites[site].table]);
        let (view, causes) = (&space.views[0], arrivals.tested_by(site));
        let Some(region) = arrivals.region(self.case, site) else {
            return Estimate { causes, ..Range::EMPTY.into() };
        };
        let mut pieces = table.index.meeting(&region);
        pieces.retain(|&piece| space.piece(piece).is_match());
        let (mut rows, mut narrower) = (Vec::new(), None);
        for own in pieces.chunk_by(|&a, &b| space.piece(a).row == space.piece(b).row) {
            let mut exact = own.iter().copied().filter(|&piece| space.piece(piece).is_exact());
            let is_sure = exact.clone().any(|piece| space.covers(piece, &region));
            let piece = exact.next().filter(|_| !is_sure);
            narrower = narrower.or(piece.map(|piece| Question::Piece(site, piece)));
            rows.push((space.piece(own[0]).row, is_sure));
        }
        let may_default = view.has_default() && !rows.iter().any(|&(_, is_sure)| is_sure);
        let default = may_default.then(|| self.row(site, view.rows()));
        let own = match (view.policy, default) {
            (Policy::Aggregate(_), Some(default)) if rows.is_empty() => default,
            (Policy::Aggregate(how), default) => {
                default.into_iter().fold(self.totals(site, how, &rows), Estimate::or)
            }
            (_, default) => {
                let default = default.map(|estimate| Part { estimate, is_sure: rows.is_empty() });
                let rows = rows
                    .iter()
                    .map(|&(row, is_sure)| Part { estimate: self.row(site, row), is_sure });
                Estimate::list(rows.chain(default).collect(), self.context)
            }
        };
        let own = own.given(&Estimate { causes, narrower, ..Range::EMPTY.into() });
        // A field of the totals is no better known than the rows are.
        let parts = own.parts.as_ref().filter(|_| view.policy != Policy::All).map(|parts| {
            let field =
                |it: &Part<'v>| Part { estimate: it.estimate.clone().given(&own), is_sure: true };
            parts.iter().map(field).collect()
        });
        Estimate { parts: parts.or(own.parts.clone()), ..own }
    }

    fn totals(&mut self, site: usize, how: Aggregate, rows: &[(u32, bool)]) -> Estimate<'v> {
        let fields = self.arrivals.space(site).views[0].table.lookup.results.table.fields.len();
        let totals = (0..fields).map(|field| {
            let cells = Vec::from_iter(rows.iter().map(|&(row, is_sure)| match how {
                Aggregate::Count => Part { estimate: Value::Null.into(), is_sure },
                _ => Part { estimate: self.cell(site, row, field), is_sure },
            }));
            // A null adds nothing.
            let add = |total: Range<'v>, next: Range<'v>| {
                let alone = [(total, next), (next, total)].into_iter().filter(|it| it.0.has_null);
                alone.fold(total.combine(next, &|a, b| how.add(a, b).ok()), |all, it| all.or(it.1))
            };
            let range = match how {
                Aggregate::Count => count(&cells),
                _ => total(Range::of(Value::Null), &cells, add),
            };
            cells.iter().fold(range.into(), |all: Estimate<'v>, cell| all.given(&cell.estimate))
        });
        let totals = Vec::from_iter(totals);
        Estimate::record(totals.into_iter(), self.context)
    }
}

fn count<'v>(parts: &[Part<'_>]) -> Range<'v> {
    let sure = parts.iter().filter(|part| part.is_sure).count();
    Range::between([sure, parts.len()].map(|count| Some(Value::Int(count as i32))))
}

/// Adds up `parts`, of which some may be absent.
fn total<'v>(
    start: Range<'v>,
    parts: &[Part<'v>],
    add: impl Fn(Range<'v>, Range<'v>) -> Range<'v>,
) -> Range<'v> {
    parts.iter().fold(start, |total, part| {
        let more = add(total, part.estimate.range);
        if part.is_sure { more } else { total.or(more) }
    })
}
