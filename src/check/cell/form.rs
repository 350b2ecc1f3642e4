//! A cell without its constants. A column has many cells and few forms, so IR is built per form.

use std::cmp::Ordering;

use rowmatch_ir::{
    Comparison, Expr, Interval, Kind, Loop, Node, Op, Program, Relation, Type, Value,
};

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
    /// Likewise, for being in one of the intervals that the next constant lists.
    Within { term: Expr, wanted: bool },
    /// Likewise, for starting with the next constant.
    Prefix { term: Expr, wanted: bool },
    /// Whether the `relation` of `list`, which is not null, to the next constant is `wanted`.
    Has { list: Expr, relation: Relation, wanted: bool },
    /// Likewise, for having an `element` that passes a `test`.
    Some { list: Expr, element: Expr, test: Box<Form>, wanted: bool },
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
            Form::Within { term, wanted } => {
                let list = constant(program, Kind::list(Interval::kind(&program.ty(term).kind)));
                let covers = Op::Relate(Relation::Covers);
                (term, program.apply(covers, &[list, term], Kind::Bool), wanted, false)
            }
            Form::Prefix { term, wanted } => {
                let sides = [assumed(program, term), constant(program, Kind::String)];
                let test = program.apply(Op::Relate(Relation::StartsWith), &sides, Kind::Bool);
                return guarded(program, [term], test, wanted);
            }
            Form::Has { list, relation, wanted } => {
                let element = element_of(program.ty(list)).expect("it is a list").kind.clone();
                let kind = match relation {
                    Relation::HasWithin => Interval::kind(&element),
                    _ => element,
                };
                let sides = [list, constant(program, kind)];
                let test = program.apply(Op::Relate(relation), &sides, Kind::Bool);
                return guarded(program, None, test, wanted);
            }
            Form::Some { list, element, ref test, wanted } => {
                let &Node::Element(level) = program.node(element) else { unreachable!() };
                let operands = [list, test.build(program, constant)];
                let ty = program.ty(element).with_nullable(true);
                let first = program.add(Node::Each { action: Loop::First, level, operands }, ty);
                let has_none = program.is_null(first);
                return guarded(program, None, has_none, !wanted);
            }
        };
        guarded(program, (null_passes == wanted).then_some(term), test, wanted)
    }

    /// Whether some expression of its own passes `test`.
    pub fn has_expression(&self, subject: Expr, test: &impl Fn(Expr) -> bool) -> bool {
        match *self {
            Form::Fixed(expr) => test(expr),
            Form::Compare { term, .. } | Form::Among { term, .. } | Form::Within { term, .. } => {
                term != subject && test(term)
            }
            Form::Prefix { .. } | Form::Has { .. } => false,
            Form::Some { element, test: ref inner, .. } => inner.has_expression(element, test),
            Form::Junction(_, ref items) => items.iter().any(|it| it.has_expression(subject, test)),
        }
    }

    /// How many constants it takes.
    pub fn constants(&self) -> usize {
        match self {
            Form::Fixed(_) => 0,
            Form::Some { test, .. } => test.constants(),
            Form::Junction(_, items) => items.iter().map(Form::constants).sum(),
            _ => 1,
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

/// `term` for a test that counts only where it is not null.
pub fn assumed(program: &mut Program, term: Expr) -> Expr {
    let ty = program.ty(term).clone();
    if ty.nullable { program.apply(Op::Assume, &[term], ty.kind) } else { term }
}

pub fn junction(all: bool, mut forms: Vec<Form>) -> Form {
    if forms.len() == 1 { forms.remove(0) } else { Form::Junction(all, forms) }
}

/// The type of the elements of `ty`, if it is a list of values that a cell could have.
pub fn element_of(ty: &Type) -> Option<&Type> {
    let Kind::List(element) = &ty.kind else { return None };
    Kind::SCALARS.contains(&element.kind).then_some(element)
}
