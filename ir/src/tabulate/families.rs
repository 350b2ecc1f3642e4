//! Finds the templates of whole expressions.
//!
//! Expressions that differ only in their constants are a *family*. What a test compares with always
//! becomes a parameter. A constant further in, as in `length(name) * 2`, stays where it is unless the
//! family has many variants of those: an index can take such a term as it stands, but each variant
//! is code of its own.

use hashbrown::HashMap;

use super::{MANY_TEMPLATES, Tabulation, Template};
use crate::{Expr, Kind, Node, Op, Program, Relation};

/// An expression with more constants than this keeps the rest to itself.
const MOST_CONSTANTS: usize = 1024;
/// Variants of a calculation are quick, unlike those of a search in text, and analysis can only see
/// into those that stay as they are.
const MANY_CALCULATIONS: usize = 4 * MANY_TEMPLATES;
/// Among many variants, one that has this share of the family is still worth a template.
const COMMON_ONE_IN: usize = 64;

/// An expression, and its position among the cases.
pub struct Case {
    pub number: usize,
    pub expr: Expr,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Purpose {
    Test,
    Calculation,
}

#[derive(Default)]
struct Family {
    /// For each constant, whether a test compares with it.
    is_tested: Vec<bool>,
    /// Each case, with its constants.
    members: Vec<(Case, Vec<Expr>)>,
}

impl Tabulation {
    /// Gives each whole expression its template and constants.
    pub(super) fn settle_expressions(&mut self, program: &mut Program) {
        for family in families(program, std::mem::take(&mut self.expressions)) {
            let varies = |at: usize| {
                family.members.iter().any(|(_, constants)| constants[at] != family.members[0].1[at])
            };
            let of_rare = family.is_tested.iter().enumerate().map(|(at, &it)| it || varies(at));
            let choices = [limited(of_rare), limited(family.is_tested.iter().copied())];

            let mut counts = HashMap::<_, usize>::new();
            for (_, constants) in &family.members {
                *counts.entry(picked(constants, &choices[1], false)).or_default() += 1;
            }
            let least_common = (family.members.len() / COMMON_ONE_IN).max(MANY_TEMPLATES);
            let is_text = |&it: &Expr| program.ty(it).kind == Kind::String;
            let mut inner = family.members[0]
                .1
                .iter()
                .enumerate()
                .filter(|&(at, _)| !family.is_tested[at] && varies(at));
            let most_variants =
                if inner.all(|(_, it)| is_text(it)) { MANY_TEMPLATES } else { MANY_CALCULATIONS };
            let mut templates = HashMap::new();
            for (case, constants) in &family.members {
                let keeps_variant = case.purpose == Purpose::Test
                    && (counts.len() <= most_variants
                        || counts[&picked(constants, &choices[1], false)] >= least_common);
                let is_parameter = &choices[usize::from(keeps_variant)];
                let template = templates
                    .entry((keeps_variant, picked(constants, is_parameter, false)))
                    .or_insert_with(|| self.template_of(program, case, is_parameter));
                let parameters = picked(constants, is_parameter, true);
                self.set(
                    case.number,
                    template,
                    parameters.iter().flat_map(|&it| program.value(it)),
                );
            }
        }
    }

    fn template_of(&mut self, program: &mut Program, case: &Case, chosen: &[bool]) -> Template {
        let mut chosen = chosen.iter();
        let expr = replaced(program, case, &mut |program, constant, _| match chosen.next() {
            Some(true) => self.parameter(program, program.ty(constant).clone()),
            _ => constant,
        });
        self.template(expr)
    }
}

/// The families of `cases`, in the order of their first members.
fn families(program: &mut Program, cases: Vec<Case>) -> Vec<Family> {
    let (mut families, mut positions) = (Vec::<Family>::new(), HashMap::new());
    for case in cases {
        let (mut constants, mut is_tested) = (Vec::new(), Vec::new());
        let shape = replaced(program, &case, &mut |program, constant, tested| {
            if constants.len() == MOST_CONSTANTS {
                return constant;
            }
            constants.push(constant);
            is_tested.push(tested);
            // No table has these columns.
            program.add(Node::Cell(!(constants.len() as u32)), program.ty(constant).clone())
        });
        let position = *positions.entry((shape, case.purpose)).or_insert_with(|| {
            families.push(Family { is_tested, members: Vec::new() });
            families.len() - 1
        });
        families[position].members.push((case, constants));
    }
    families
}

/// The `wanted` constants that can become parameters.
fn limited(wanted: impl Iterator<Item = bool>) -> Vec<bool> {
    let counted = wanted.scan(0, |count, is_wanted| {
        *count += usize::from(is_wanted);
        Some(is_wanted && *count <= Tabulation::MOST_PARAMETERS)
    });
    counted.collect()
}

/// Those of `constants` whose flag is `wanted`.
fn picked(constants: &[Expr], flags: &[bool], wanted: bool) -> Vec<Expr> {
    constants.iter().zip(flags).filter(|&(_, &flag)| flag == wanted).map(|(&it, _)| it).collect()
}

/// What takes the place of a constant, given whether a test compares with it.
type Replace<'r> = dyn FnMut(&mut Program, Expr, bool) -> Expr + 'r;

fn replaced(program: &mut Program, case: &Case, replace: &mut Replace<'_>) -> Expr {
    let mut walk = Walk { program, purpose: case.purpose, replace, done: HashMap::new() };
    walk.expr(case.expr, case.purpose == Purpose::Test)
}

struct Walk<'w, 'r> {
    program: &'w mut Program,
    purpose: Purpose,
    replace: &'w mut Replace<'r>,
    /// What is shared stays shared.
    done: HashMap<Expr, Expr>,
}

impl Walk<'_, '_> {
    /// `is_logic` says that only `and`, `or` and the like lie between `expr` and the whole test.
    fn expr(&mut self, expr: Expr, is_logic: bool) -> Expr {
        if let Some(&done) = self.done.get(&expr) {
            return done;
        }
        let (mut node, ty) = (self.program.node(expr).clone(), self.program.ty(expr).clone());
        let is_logic = is_logic && ty.kind == Kind::Bool && !matches!(node, Node::Each { .. });
        let is_test = is_logic && matches!(node, Node::Apply(Op::Compare(_) | Op::Relate(_), _));
        let takes_parameters = match node {
            // Generated code has a set for a list that it knows.
            Node::Apply(Op::Relate(Relation::HasElement), _) => self.purpose == Purpose::Test,
            _ => matches!(node, Node::Apply(..) | Node::If(_) | Node::Each { .. }),
        };
        for operand in node.operands_mut() {
            *operand = match self.program.value(*operand) {
                Some(value) if takes_parameters && !value.is_null() => {
                    (self.replace)(self.program, *operand, is_test)
                }
                _ => self.expr(*operand, is_logic),
            };
        }
        *self.done.entry(expr).or_insert(self.program.add(node, ty))
    }
}
