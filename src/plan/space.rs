//! The problem that indexes solve, and the vocabulary in which a solution is written down.

use rowmatch_ir::plan::{Axis, Coordinate, Measure};
use rowmatch_ir::{Expr, Program};

use super::Index;
use super::boxes::{Boxes, Clauses, Shape, clause_bit};
use super::codes::{CodeSets, Span, run_count};
use super::domain::{Domain, Keys, Values};
use super::estimate::Estimate;
use super::formula::{Dimensions, MOST_DIMENSIONS, Term};
use super::tree::Tree;
use super::vector::Vectorised;

/// Boxes in the space of codes, and the formula that they came from.
pub struct Space<'a> {
    pub terms: Vec<Term<'a>>,
    pub boxes: Boxes,
    pub clauses: Vec<Clause>,
    pub first_only: bool,
    pub left_out: Option<Index>,
    /// For each dimension, what blocks and trees compare.
    measures: Vec<Measure>,
    /// For each dimension, the one that it is an estimate of, or itself. No box is bounded in an
    /// estimate, which decides nothing and only serves as an axis.
    origins: Vec<usize>,
    /// For each dimension, the least span that holds every box.
    extents: Vec<Span>,
    /// The dimensions in which blocks hold a bit for each code, rather than a range.
    masked: Dimensions,
    most_codes: u32,
    /// Roughly what a row's stored cells take, if it has to be checked.
    pub record_bytes: f64,
}

/// One part of the formula's outermost `and`.
pub struct Clause {
    pub expr: Expr,
    pub dimensions: Dimensions,
    pub vectorised: Option<Vectorised>,
    /// A formula in doubles that holds wherever the clause does, and hardly anywhere else.
    pub approximation: Option<Vectorised>,
    /// What checking it on one row costs.
    pub nanos: f64,
}

impl Clause {
    /// What vectors test of it, which leaves few rows that fail it, or none.
    pub fn filter(&self) -> Option<Vectorised> {
        self.vectorised.or(self.approximation)
    }
}

/// How one partition is to be built.
#[derive(Clone, Debug)]
pub struct Design {
    pub axes: Vec<Axis>,
    /// Takes the place of the grid.
    pub tree: Option<Tree>,
    pub lookup: Lookup,
    pub leaf: LeafDesign,
    /// Estimates of one probe, and of the size.
    pub nanos: f64,
    pub bytes: f64,
}

/// The kinds of [`Directory`](rowmatch_ir::plan::Directory).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lookup {
    None,
    Direct,
    Hashed,
}

#[derive(Clone, Debug)]
pub enum LeafDesign {
    List,
    Blocks { lanes: u32 },
    Bitmaps { axes: Vec<Axis>, chunk_words: u32 },
}

/// Some of the boxes, in order, and their index.
pub struct Part {
    pub members: Vec<u32>,
    pub design: Design,
}

impl<'a> Space<'a> {
    /// A term with over `most_codes` is compared as it is, and gets an estimate if it can.
    pub fn new(
        program: &Program,
        mut terms: Vec<Term<'a>>,
        mut boxes: Boxes,
        clauses: Vec<Clause>,
        first_only: bool,
        most_codes: u32,
        left_out: Option<Index>,
    ) -> Space<'a> {
        let (mut measures, mut origins) =
            (vec![Measure::Code; terms.len()], Vec::from_iter(0..terms.len()));
        for dimension in 0..terms.len() {
            let Term { expr, ref domain, .. } = terms[dimension];
            let Values::Numbers(Keys::Cuts { cuts, first: 0 }) = &domain.values else { continue };
            if domain.codes <= most_codes {
                continue;
            }
            measures[dimension] = window(cuts).map_or(Measure::Term, Measure::Window);
            let has_room = terms.len() < MOST_DIMENSIONS && left_out != Some(Index::Interpolation);
            let Some(estimate) = has_room.then(|| Estimate::new(cuts)).flatten() else { continue };
            boxes.sets.push(estimate.of_sets(&boxes.sets[dimension], boxes.len(), cuts));
            let (codes, values) = (estimate.codes(), Values::Estimated(estimate));
            terms.push(Term {
                expr,
                domain: Domain { codes, values, ..*domain },
                tests: Vec::new(),
            });
            measures.push(Measure::Code);
            origins.push(dimension);
        }
        // A mask says any set of codes, and up to 16 codes it is no larger than a range.
        let ragged = boxes.shapes.iter().fold(0, |all, shape| all | shape.ragged);
        let suits_mask = |&at: &usize| {
            let (domain, most) = (&terms[at].domain, if ragged >> at & 1 != 0 { 64 } else { 16 });
            domain.codes <= most && !domain.is_multiple() && measures[at] == Measure::Code
        };
        let masked: Dimensions =
            (0..terms.len()).filter(suits_mask).fold(0, |set, at| set | 1 << at);
        // Scattered codes span most of their dimension, but few bits of a mask that they share.
        let is_scattered = |&at: &usize| {
            let count = |of: fn(&Shape) -> Dimensions| {
                boxes.shapes.iter().filter(|&shape| of(shape) >> at & 1 != 0).count()
            };
            let domain = &terms[at].domain;
            (ragged & !masked) >> at & 1 != 0
                && !(domain.is_ordered() || domain.is_multiple())
                && 4 * count(|shape| shape.ragged) >= count(|shape| shape.bounded)
        };
        let shared: Dimensions =
            (0..terms.len()).filter(is_scattered).fold(0, |set, at| set | 1 << at);
        for shape in &mut boxes.shapes {
            shape.ragged = shape.ragged & !masked | shape.bounded & shared;
        }
        let masked = masked | shared;
        let columns: usize = clauses.iter().map(|c| program.columns_read(c.expr).len()).sum();
        let extent = |sets: &CodeSets| {
            let spans = (0..boxes.len()).flat_map(|at| sets.get(at)).copied();
            let hull =
                spans.reduce(|a, b| Span { start: a.start.min(b.start), end: a.end.max(b.end) });
            hull.unwrap_or(Span { start: 0, end: 1 })
        };
        let extents = boxes.sets.iter().map(extent).collect();
        let record_bytes = 9.0 * columns as f64;
        Space {
            terms,
            boxes,
            clauses,
            first_only,
            left_out,
            measures,
            origins,
            extents,
            masked,
            most_codes,
            record_bytes,
        }
    }

    /// The members of a set of dimensions.
    pub fn each(&self, set: Dimensions) -> impl Iterator<Item = usize> + Clone + use<> {
        (0..self.terms.len()).filter(move |dimension| set >> dimension & 1 != 0)
    }

    /// A dimension in runs of `2^shift` codes.
    pub fn axis(&self, dimension: usize, shift: u32) -> Axis {
        let size = ((self.terms[dimension].domain.codes - 1) >> shift) + 1;
        Axis { dimension, shift, size, first: None }
    }

    /// The axes of a direct grid. If it is large, it is worth a test per axis to leave out the
    /// codes that lie beyond every box, which along a short axis are a large share.
    pub fn trimmed(&self, axes: &[Axis]) -> Vec<Axis> {
        let is_large = bin_count(axes) > f64::from(4 * self.most_codes);
        let trim = |&axis: &Axis| {
            let Span { start, end } = self.extents[axis.dimension];
            let (first, last) = (start >> axis.shift, (end - 1) >> axis.shift);
            let size = last - first + 1;
            if is_large && size <= axis.size - axis.size.div_ceil(8) {
                Axis { size, first: Some(first), ..axis }
            } else {
                axis
            }
        };
        axes.iter().map(trim).collect()
    }

    /// Every axis, along a dimension or its estimate, that tells some codes apart.
    pub fn axes(&self, origin: usize) -> impl Iterator<Item = Axis> {
        let shifts = if self.is_multiple(origin) { 0..1 } else { 0..u32::BITS };
        let dimensions = (0..self.terms.len()).filter(move |&at| self.origins[at] == origin);
        dimensions.flat_map(move |at| {
            shifts.clone().map(move |shift| self.axis(at, shift)).take_while(|axis| axis.size > 1)
        })
    }

    /// The dimension that an axis runs along, exactly or by estimate.
    pub fn origin(&self, axis: Axis) -> usize {
        self.origins[axis.dimension]
    }

    /// What blocks and trees compare in a dimension.
    pub fn coordinate(&self, dimension: usize) -> Coordinate {
        Coordinate { dimension, measure: self.measures[dimension] }
    }

    /// The least coordinate that has a code. Past the last code it wraps around to the first.
    pub fn start_of(&self, dimension: usize, code: u32) -> i64 {
        let cut = match &self.terms[dimension].domain.values {
            Values::Numbers(Keys::Cuts { cuts, .. }) => cuts.get((code as usize).wrapping_sub(1)),
            _ => None,
        };
        match self.measures[dimension] {
            Measure::Code => code.into(),
            Measure::Term => cut.copied().unwrap_or(i64::MIN),
            Measure::Window(low) => cut.map_or(0, |cut| cut - low) + i64::from(i32::MIN),
        }
    }

    /// Whether an event has any number of codes in a dimension.
    pub fn is_multiple(&self, dimension: usize) -> bool {
        self.terms[dimension].domain.is_multiple()
    }

    /// The dimensions that bound boxes of this shape, and in which an event has exactly one code.
    pub fn single(&self, shape: Shape) -> Dimensions {
        self.each(shape.bounded)
            .filter(|&at| !self.is_multiple(at))
            .fold(0, |set, at| set | 1 << at)
    }

    /// The dimensions that blocks test, in a grid of `axes`.
    pub fn tested_in_blocks(&self, shape: Shape, axes: &[Axis]) -> Dimensions {
        self.single(shape) & !exact(axes)
    }

    /// Whether these can form a grid: bin numbers fit, and probing takes at most one loop.
    pub fn is_grid(&self, axes: &[Axis]) -> bool {
        let loops = axes.iter().filter(|axis| self.is_multiple(axis.dimension)).count();
        loops <= 1 && bin_count(axes) < 2f64.powi(62)
    }

    /// How many runs of `axis` a box is entered in. Infinite if it cannot be entered.
    pub fn copies(&self, member: u32, axis: Axis) -> f32 {
        let is_open = self.boxes.shapes[member as usize].bounded >> axis.dimension & 1 == 0;
        // An event may have no code at all there, and must still find such a box.
        if is_open && self.is_multiple(axis.dimension) {
            return f32::INFINITY;
        }
        run_count(self.boxes.set(member, axis.dimension), axis.shift) as f32
    }

    /// How many bins of a grid a box is entered in.
    pub fn copies_in(&self, member: u32, axes: &[Axis]) -> f32 {
        axes.iter().map(|&axis| self.copies(member, axis)).product()
    }

    /// The clauses that an index leaves to be checked, if it decides the dimensions `decided`.
    pub fn pending(&self, shape: Shape, decided: Dimensions) -> impl Iterator<Item = &Clause> {
        let (open, loose): (Dimensions, Clauses) = (shape.bounded & !decided, shape.loose);
        let is_pending = move |(at, clause): &(usize, &Clause)| {
            clause.dimensions & open != 0 || loose & clause_bit(*at) != 0
        };
        self.clauses.iter().enumerate().filter(is_pending).map(|(_, clause)| clause)
    }

    /// The size of the lanes in which blocks of `lanes` boxes test a dimension.
    pub fn lane_bytes(&self, dimension: usize, lanes: u32) -> u32 {
        let of_codes = match self.terms[dimension].domain.codes {
            codes if self.is_masked(dimension) => codes.div_ceil(8).next_power_of_two().min(8),
            0..=0x100 => 1,
            0x101..=0x1_0000 => 2,
            _ => 4,
        };
        self.compared_term(dimension).unwrap_or(of_codes).max(16 / lanes)
    }

    /// What a box takes in such blocks, for a dimension.
    pub fn bound_bytes(&self, dimension: usize, lanes: u32) -> u32 {
        self.lane_bytes(dimension, lanes) * if self.is_masked(dimension) { 1 } else { 2 }
    }

    pub fn is_masked(&self, dimension: usize) -> bool {
        self.masked >> dimension & 1 != 0
    }

    /// The lane size of a dimension's term, if blocks compare that instead of its code.
    pub fn compared_term(&self, dimension: usize) -> Option<u32> {
        match self.measures[dimension] {
            Measure::Code => None,
            Measure::Term => Some(8),
            Measure::Window(_) => Some(4),
        }
    }
}

/// The dimensions that `axes` decide exactly.
pub fn exact(axes: &[Axis]) -> Dimensions {
    axes.iter().fold(0, |set, axis| set | Dimensions::from(axis.shift == 0) << axis.dimension)
}

pub fn bin_count(axes: &[Axis]) -> f64 {
    axes.iter().map(|axis| f64::from(axis.size)).product()
}

/// The start of `2^32` longs that hold all the cuts and a value below them, if there is one.
fn window(cuts: &[i64]) -> Option<i64> {
    let low = cuts.first()? - 1;
    (*cuts.last()? <= low.checked_add(u32::MAX.into())?).then_some(low)
}
