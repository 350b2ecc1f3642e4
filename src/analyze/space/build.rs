//! Finds the axes that the models' tests need, and folds each row into boxes over them.

use std::cmp::Reverse;
use std::rc::Rc;

use bumpalo::Bump;
use hashbrown::{HashMap, HashSet};
use rowmatch_ir::{Expr, Kind, Node, Op, Program, Type, Value};
use smallvec::smallvec;

use super::fields::Fields;
use super::folded::{only_folded, unfolded};
use super::{Piece, ReducedCondition, Role, Space, Term};
use crate::analyze::axis::{Axis, AxisTest};
use crate::analyze::budget::Meter;
use crate::analyze::view::TableView;
use crate::plan::boxes::Boxes;
use crate::plan::codes::{CodeSets, Span};
use crate::plan::{Computed, Formula, Reducer, Test, TestOp};

/// Sets of axes are bit masks.
const MOST_AXES: usize = 64;

/// A term and its tests, before its values are numbered.
struct PendingAxis {
    term: Term,
    name: String,
    ty: Type,
    uses: Vec<AxisTest>,
}

/// What makes the terms of several tests one.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Field(usize),
    Shared(Expr),
}

struct Builder<'b> {
    views: &'b [TableView<'b>],
    fields: Fields,
    /// The fields whose axes are of their text with its case folded.
    folded: HashSet<usize>,
    shared: Program,
    pending_axes: Vec<PendingAxis>,
    known: HashMap<Identity, usize>,
    placed: HashMap<(usize, Test), (usize, usize)>,
}

/// The formulas that say where a model gives no answer.
struct Failures {
    refused: Formula,
    /// Where the condition is sure to fail, and where it may.
    fails: [Formula; 2],
    /// The first row of each group that fails alike.
    rows: Vec<u32>,
}

impl<'a> Space<'a> {
    pub fn new(views: &'a [TableView<'a>], meter: &'a Meter<'a>, arena: &'a Bump) -> Space<'a> {
        let inputs: Vec<_> = views.iter().map(|it| &it.ruleset.input[..]).collect();
        let (shared, pending_axes, known, placed) = Default::default();
        let fields = Fields::unite(&inputs);
        let folded = only_folded(views, &fields);
        let mut builder = Builder { views, fields, folded, shared, pending_axes, known, placed };
        let (conditions, failures): (Vec<_>, Vec<_>) =
            (0..views.len()).map(|side| builder.reduce(side)).unzip();
        for field in 0..builder.fields.0.len() {
            if builder.fields.0[field].is_null_disputed() {
                builder.axis_of_field(field);
            }
        }
        let axes =
            builder.pending_axes.iter().map(|pending| builder.axis(pending, arena)).collect();
        let mut space = Space {
            views,
            meter,
            axes,
            terms: builder.pending_axes.iter().map(|pending| pending.term).collect(),
            fields: builder.fields,
            pieces: Vec::new(),
            conditions,
            sets: CodeSets::default(),
            order: Vec::new(),
            shared: builder.shared.into(),
        };
        failures.iter().enumerate().for_each(|(side, failures)| space.fold(side, failures));
        let mut order: Vec<usize> = (0..space.axes.len()).collect();
        order.sort_by_cached_key(|&at| {
            let all = space.axes[at].everything();
            let bounded =
                (0..space.pieces.len() as u32).filter(|&it| space.set(it, at) != &all[..]);
            (Reverse(bounded.count()), !space.axes[at].is_nominal())
        });
        Space { order, ..space }
    }

    /// Adds the pieces of one model.
    fn fold(&mut self, side: usize, failures: &Failures) {
        let (view, formulas) = (&self.views[side], &self.conditions[side].formulas);
        let mut rows: Vec<u32> =
            (0..view.rows()).filter(|&row| view.has_valid_conditions(row)).collect();
        let mut folded = vec![(Role::Matches, 0, Boxes::new(formulas, &self.axes, &rows))];
        // A row with an invalid cell might be meant to match whatever its other cells allow.
        for row in (0..view.rows()).filter(|&row| !view.has_valid_conditions(row)) {
            let kept = formulas.iter().zip(&view.clauses);
            let kept = kept.filter(|(_, clause)| !view.is_invalid(row, &clause.columns));
            let kept: Vec<&Formula> = kept.map(|(formula, _)| formula).collect();
            folded.push((Role::Matches, u64::MAX, Boxes::new(&kept, &self.axes, &[row])));
        }
        rows = failures
            .rows
            .iter()
            .copied()
            .filter(|&row| row < view.rows() && view.has_valid_conditions(row))
            .collect();
        let fails = failures.fails.iter().map(|it| Boxes::new(&[it], &self.axes, &rows));
        folded.extend(fails.map(|boxes| (Role::Fails, 0, boxes)));
        folded.push((Role::Refused, 0, Boxes::new(&[&failures.refused], &self.axes, &[0])));

        self.refuse_nulls(side);
        let mut all: Vec<_> = (folded.iter().enumerate())
            .flat_map(|(part, (role, _, boxes))| {
                (0..boxes.len() as u32).map(move |at| (boxes.rows[at as usize], *role, part, at))
            })
            .collect();
        all.sort_unstable();
        let mut failing = HashSet::new();
        for (row, role, part, at) in all {
            let (_, loose, boxes) = &folded[part];
            let piece = Piece {
                side: side as u8,
                role,
                row,
                loose: loose | boxes.shapes[at as usize].loose,
            };
            let sets = (0..self.axes.len()).map(|axis| boxes.set(at, axis));
            self.meter.count(sets.clone().map(<[_]>::len).sum());
            // Where an earlier row fails an event, it makes no difference that this one would.
            if piece.is_match()
                || !piece.is_exact()
                || failing.insert(sets.clone().collect::<Vec<_>>())
            {
                sets.for_each(|set| self.sets.push(set));
                self.pieces.push(piece);
            }
        }
    }

    /// Adds a piece for each field in which only another model takes null.
    fn refuse_nulls(&mut self, side: usize) {
        for (at, term) in self.terms.iter().enumerate() {
            if let (Term::Field(field), Some(null)) = (term, self.axes[at].null())
                && self.fields.0[*field].declared[side].as_ref().is_some_and(|ty| !ty.nullable)
            {
                let mut region = self.everything();
                region[at] = smallvec![Span { start: null, end: null + 1 }];
                region.iter().for_each(|set| self.sets.push(set));
                self.pieces.push(Piece { side: side as u8, role: Role::Refused, row: 0, loose: 0 });
            }
        }
    }
}

impl Builder<'_> {
    fn reduce(&mut self, side: usize) -> (ReducedCondition, Failures) {
        let view = &self.views[side];
        let (ruleset, mut reducer) = (view.ruleset, Reducer::new(view.ruleset));
        let mut place = |program: &Program, test, cells: &Rc<Computed>| {
            self.place(side, program, test, cells, true)
        };
        let formulas = view.clauses.iter().map(|it| reducer.truth(it.test, &mut place)).collect();

        // Where a calculation fails is of too little interest to be worth an axis.
        let mut place = |program: &Program, test, cells: &Rc<Computed>| {
            self.place(side, program, test, cells, false)
        };
        let (failure, rows) = reducer.failure(ruleset.condition);
        let [sure, possible] = [(); 2].map(|()| reducer.formula(failure, &mut place));
        let fails = [sure.certain(), possible];
        let refusals = ruleset.allowed.iter().map(|allowed| {
            let test = allowed.test(&ruleset.input, reducer.program());
            let refusal = reducer.program().not(test);
            reducer.truth(refusal, &mut place)
        });
        let refused = Formula::Any(refusals.collect());
        let program = std::mem::take(reducer.program());
        (ReducedCondition { program, failure, formulas }, Failures { refused, fails, rows })
    }

    /// The axis of a test, and its position there. A term that is no field gets one only if it
    /// `may_be_calculated`.
    fn place(
        &mut self,
        side: usize,
        program: &Program,
        test: Test,
        cells: &Rc<Computed>,
        may_be_calculated: bool,
    ) -> Option<(usize, usize)> {
        if let Some(&placed) = self.placed.get(&(side, test)) {
            return Some(placed);
        }
        let (view, ty) = (&self.views[side], program.ty(test.term));
        let unwidened = match program.node(test.term) {
            Node::Apply(Op::Convert, inner) => inner[0],
            _ => test.term,
        };
        let find = |term| self.fields.find(&view.ruleset.input, &program.path(term)?);
        let folded = unfolded(program, test.term).and_then(find);
        let field = find(unwidened).or(folded.filter(|field| self.folded.contains(field)));
        let axis = match field {
            Some(field) => self.axis_of_field(field)?,
            None if !may_be_calculated => return None,
            None => {
                let shared = share(&mut self.shared, &self.fields, (view, program), test.term, 0);
                self.axis_of(Identity::Shared(shared), || {
                    let term = Term::Calculated { side, expr: test.term };
                    (term, calculation_name(view, program, test.term), ty.clone())
                })?
            }
        };
        let by_order_key = matches!(test.op, TestOp::Compare(_))
            && *ty.kind.plain() == Kind::Double
            && program.ty(test.cell).kind == Kind::Long;
        let uses = &mut self.pending_axes[axis].uses;
        uses.push(AxisTest { op: test.op, cells: Rc::clone(cells), by_order_key });
        Some(*self.placed.entry((side, test)).or_insert((axis, uses.len() - 1)))
    }

    fn axis_of_field(&mut self, field: usize) -> Option<usize> {
        let (name, ty) = (self.fields.0[field].name(), self.fields.0[field].ty.clone());
        self.axis_of(Identity::Field(field), || (Term::Field(field), name, ty))
    }

    fn axis_of(
        &mut self,
        key: Identity,
        new: impl FnOnce() -> (Term, String, Type),
    ) -> Option<usize> {
        if !self.known.contains_key(&key) && self.pending_axes.len() == MOST_AXES {
            return None;
        }
        Some(*self.known.entry(key).or_insert_with(|| {
            let (term, name, ty) = new();
            self.pending_axes.push(PendingAxis { term, name, ty, uses: Vec::new() });
            self.pending_axes.len() - 1
        }))
    }

    /// Numbers the values of a term that some model allows.
    fn axis<'a>(&self, pending: &PendingAxis, arena: &'a Bump) -> Axis<'a> {
        let limits = self.views.iter().enumerate().filter_map(|(side, view)| {
            let Term::Field(field) = pending.term else { return Some(None) };
            let declared = self.fields.0[field].declared[side].as_ref()?;
            let limit = view.ruleset.allowed.iter().find(|allowed| allowed.name == pending.name);
            Some(limit.filter(|_| declared.kind == pending.ty.kind))
        });
        let limits: Vec<_> = limits.collect();
        let allows =
            |value: Value<'_>| limits.iter().any(|it| it.is_none_or(|it| it.admits(value)));
        let timezone = self.views[self.views.len() - 1].table.timezone();
        let mut axis =
            Axis::new(pending.name.clone(), &pending.ty, timezone, &pending.uses, &allows, arena);
        axis.is_folded = matches!(pending.term, Term::Field(it) if self.folded.contains(&it));
        axis
    }
}

/// A calculation as it is written. One that is only a step inside a test, as the folding of case
/// is in `equalsIgnoreCase`, has the text of that whole test, and is named by its parts instead.
fn calculation_name(view: &TableView<'_>, program: &Program, term: Expr) -> String {
    let is_test = |expr: Expr| program.ty(expr).kind == Kind::Bool;
    let mut source = program.own_source(term);
    program.walk([view.ruleset.condition], |expr| {
        source =
            source.filter(|_| is_test(term) || !is_test(expr) || program.source(expr) != source);
        source.is_some()
    });
    source.map_or_else(|| program.paraphrase(term, view.ruleset.names()), str::to_owned)
}

/// See [`Space::share`].
pub(super) fn share(
    shared: &mut Program,
    fields: &Fields,
    (view, program): (&TableView<'_>, &Program),
    expr: Expr,
    row: u32,
) -> Expr {
    let ruleset = view.ruleset;
    let input = |at| fields.find(&ruleset.input, &[at]).expect("every field is a member");
    shared.specialise(program, expr, &input, &|at| ruleset.table.columns[at].get(row as usize))
}
