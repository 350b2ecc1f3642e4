//! A cell without its constants. A column has many cells and few forms, so IR is built per form.

use std::cmp::Ordering;

use rowmatch_ir::{Comparison, Expr, Kind, Op, Program, Relation, Value};

/// The most constants of a cell that [`Form::verdict`] looks at. It takes quadratic time.
const MOST_JUDGED_CONSTANTS: usize = 16;

/// Negation has been moved to the leaves, since null passes neither a test nor its opposite.
#[derive(Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// A bool that takes no constant.
    Fixed(Expr),
    /// Whether `term` is not null, and its comparison with the next constant is `wanted`.
    Compare { term: Expr, comparison: Comparison, wanted: bool },
    /// Likewise, for being in the list that is the next constant.
    Among { term: Expr, wanted: bool },
    /// All of these if true, and otherwise any.
    Junction(bool, Vec<Form>),
}

impl Form {
    /// The bool that this stands for. `constant` gives each constant in turn, of the given kind.
    pub fn build(
        &self,
        program: &mut Program,
        constant: &mut impl FnMut(&mut Program, Kind) -> Expr,
    ) -> Expr {
        let (term, test, wanted, null_passes) = match *self {
            Form::Fixed(expr) => return expr,
            Form::Junction(all, ref items) => {
                let items: Vec<Expr> = items.iter().map(|f| f.build(program, constant)).collect();
                return program.junction(all, items);
            }
            Form::Compare { term, comparison, wanted } => {
                let constant = constant(program, program.ty(term).kind.clone());
                let test = program.compare(comparison, term, constant);
                (term, test, wanted, comparison.accepts(Some(Ordering::Less)))
            }
            Form::Among { term, wanted } => {
                let list = constant(program, Kind::list(program.ty(term).kind.clone()));
                let has = Op::Relate(Relation::HasElement);
                (term, program.apply(has, &[list, term], Kind::Bool), wanted, false)
            }
        };
        guarded(program, (null_passes == wanted).then_some(term), test, wanted)
    }

    /// Whether it may have constants of its own, inside an expression.
    pub fn has_expressions(&self, subject: Expr) -> bool {
        match self {
            Form::Fixed(_) => true,
            Form::Compare { term, .. } | Form::Among { term, .. } => *term != subject,
            Form::Junction(_, items) => items.iter().any(|item| item.has_expressions(subject)),
        }
    }

    /// The outcome of comparisons of `subject` alone, if it is the same for every value.
    pub fn verdict(&self, subject: Expr, constants: &[Value<'_>]) -> Option<bool> {
        if !(2..=MOST_JUDGED_CONSTANTS).contains(&constants.len()) {
            return None;
        }
        // The outcome changes only at a constant, so try each, and just below and above it.
        let sides = [Ordering::Equal, Ordering::Greater, Ordering::Less];
        let mut outcomes = constants.iter().flat_map(|&near| {
            sides.map(|side| {
                let mut orders = constants.iter().map(|&at| Some(near.compare(at)?.then(side)));
                self.passes(subject, &mut orders)
            })
        });
        let first = outcomes.next()??;
        outcomes.all(|outcome| outcome == Some(first)).then_some(first)
    }

    /// Whether a value passes, given how it compares with each constant.
    fn passes(
        &self,
        subject: Expr,
        orders: &mut impl Iterator<Item = Option<Ordering>>,
    ) -> Option<bool> {
        match *self {
            Form::Compare { term, comparison, wanted } if term == subject => {
                Some(comparison.accepts(orders.next()?) == wanted)
            }
            Form::Junction(all, ref items) => items.iter().try_fold(all, |so_far, item| {
                let passes = item.passes(subject, orders)?;
                Some(if all { so_far && passes } else { so_far || passes })
            }),
            _ => None,
        }
    }
}

/// Whether none of `operands` is null, and `test` is as `wanted`.
pub fn guarded(
    program: &mut Program,
    operands: impl IntoIterator<Item = Expr>,
    test: Expr,
    wanted: bool,
) -> Expr {
    let mut parts = Vec::new();
    for operand in operands {
        if program.ty(operand).nullable {
            let null = program.is_null(operand);
            parts.push(program.not(null));
        }
    }
    parts.push(if wanted { test } else { program.not(test) });
    program.all(parts)
}
