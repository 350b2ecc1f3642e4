//! Writes the chosen indexes as flat bytes, in the formats that `rowmatch_ir::plan` describes.

mod bitmaps;
mod blocks;
mod encoder;
mod grid;
mod joined;
mod numeral;
mod perfect;
mod sorted;
mod stored;
mod summaries;
mod tree;
mod trie;

use rowmatch_ir::plan::{
    Axis, Bins, Dimension, Directory, Encoder, Finder, Leaf, Measure, Partition, Search,
};
use rowmatch_ir::{Expr, Fault, Kind, Node, Op, Relation};

use super::domain::{Keys, Values};
use super::formula::Term;
use super::space::{LeafDesign, Lookup, Part, Space, exact};
use super::{Index, Indexing, Planner};
use blocks::{BlockPlan, affordable};
use grid::Grid;
pub use joined::Joined;
pub use sorted::buckets;

const LEAST_SUMMARISED_BIN: usize = 512;
/// About what a core's own cache keeps of an index, beside the events that pass through it.
const CACHED_BYTES: usize = 600 << 10;
/// In a larger index, smaller structures than this are read often enough to stay in the cache.
const FAR_BYTES: usize = 100 << 10;

impl Planner<'_> {
    /// The search that probes `partitions`, which were written for `parts`.
    pub(super) fn assemble(
        &mut self,
        space: Space<'_>,
        parts: &[Part],
        mut partitions: Vec<Partition>,
        gate: Expr,
    ) -> Result<Search, Fault> {
        let loops = |axes: &[Axis]| axes.iter().any(|axis| space.is_multiple(axis.dimension));
        let most_rows = parts.iter().zip(&partitions).map(|(part, partition)| {
            let entries = |&member: &u32| space.copies_in(member, &part.design.axes) as usize;
            match loops(&part.design.axes) {
                true => part.members.iter().map(entries).sum(),
                false => partition.largest_bin,
            }
        });
        let most_rows = most_rows.sum();
        let has_twins = space.boxes.rows.windows(2).any(|pair| pair[0] == pair[1]);
        let needs_sorting = match &partitions[..] {
            [] => false,
            [only] if loops(only.bins.axes()) || matches!(only.leaf, Leaf::Summarised(..)) => true,
            [only] => has_twins && !matches!(only.leaf, Leaf::Single | Leaf::List(_)),
            _ => true,
        };

        let sought: Vec<_> = (0..space.terms.len()).map(|at| sought(&space, parts, at)).collect();
        let Space { terms, first_only, .. } = space;
        let dimensions = terms.into_iter().enumerate();
        let dimensions = dimensions
            .map(|(at, term)| self.dimension(at, term, &sought[at], &mut partitions))
            .collect::<Result<_, _>>()?;
        let needs_sorting = needs_sorting && !first_only;
        let far_bytes = match self.indexing {
            Indexing::Random(seed) if seed % 5 < 3 => seed as usize % 5 * 100,
            _ if self.data.bytes().len() > CACHED_BYTES => FAR_BYTES,
            _ => usize::MAX,
        };
        Ok(Search {
            gate,
            dimensions,
            partitions,
            first_only,
            needs_sorting,
            most_rows,
            far_bytes,
            otherwise: None,
        })
    }

    pub(super) fn partition(
        &mut self,
        space: &Space<'_>,
        Part { members, design }: &Part,
    ) -> Partition {
        let start = self.data.bytes().len();
        let shape = space.boxes.shape_of(members);
        let axes = if design.lookup == Lookup::Direct {
            space.trimmed(&design.axes)
        } else {
            design.axes.clone()
        };
        let decided = match &design.leaf {
            LeafDesign::List => exact(&axes),
            LeafDesign::Blocks { .. } => exact(&axes) | !shape.ragged,
            LeafDesign::Bitmaps { axes: own, .. } => exact(&axes) | exact(own),
        };
        let has_vectors = matches!(design.leaf, LeafDesign::Blocks { .. });
        let (mut filters, mut in_doubles, mut checks) = (Vec::new(), Vec::new(), Vec::new());
        for clause in space.pending(shape, decided) {
            if let Some(filter) = clause.filter().filter(|_| has_vectors) {
                filters.push(filter.expr);
                in_doubles.push(clause.approximation.unwrap_or(filter).expr);
            }
            checks.extend((!has_vectors || clause.vectorised.is_none()).then_some(clause.expr));
        }
        let takes_first = space.first_only && checks.is_empty();
        let [filter, in_doubles, check] =
            [filters, in_doubles, checks].map(|it| self.program.all(it));

        let (bins, mut grid) = match &design.tree {
            Some(tree) => {
                (Bins::Tree(tree::write(space, tree, &mut self.data)), Grid::of_tree(tree))
            }
            None => (
                Bins::Grid(axes.clone()),
                Grid::new(space, members, &axes, design.lookup == Lookup::Hashed),
            ),
        };
        let (directory, leaf) = match &design.leaf {
            LeafDesign::List => grid.write_lists(space, takes_first, &mut self.data),
            &LeafDesign::Blocks { lanes } => {
                let (lookup, lanes) = (design.lookup, affordable(&grid, lanes));
                let (tested, exact) = (space.tested_in_blocks(shape, &axes), exact(&axes));
                let plan = BlockPlan { lookup, lanes, tested, exact, filter };
                let (firsts, leaf) = self.leaf_of_blocks(space, &mut grid, plan, in_doubles);
                match lookup {
                    Lookup::None => (Directory::None, leaf),
                    Lookup::Direct | Lookup::Hashed => {
                        (grid.write_slots(&firsts, &mut self.data), leaf)
                    }
                }
            }
            LeafDesign::Bitmaps { axes: own, chunk_words } => {
                let chunk_words =
                    if axes.is_empty() && members.len() <= 64 { 1 } else { *chunk_words };
                let (starts, bitmaps) =
                    bitmaps::write(space, &grid, own, chunk_words, &mut self.data);
                let directory =
                    (!axes.is_empty()).then(|| grid.write_spans(&starts, &mut self.data));
                (directory.unwrap_or(Directory::None), Leaf::Bitmaps(bitmaps))
            }
        };
        let (boxes, largest_bin) = (members.len(), grid.largest_bin());
        let bytes = self.data.bytes().len() - start;
        Partition {
            bins,
            directory,
            leaf,
            check,
            boxes,
            largest_bin,
            bytes,
            estimate: design.nanos,
        }
    }

    /// Summaries put rows out of order, so they only pay where all matches in large bins are wanted.
    /// They are made of the filter as it is `in_doubles`.
    fn leaf_of_blocks(
        &mut self,
        space: &Space<'_>,
        grid: &mut Grid,
        plan: BlockPlan,
        in_doubles: Expr,
    ) -> (Vec<u32>, Leaf) {
        let might_pay = match self.indexing {
            Indexing::None => false,
            Indexing::Random(seed) => seed % 3 != 0,
            _ if self.left_out == Some(Index::Summaries) => false,
            _ => grid.typical_bin() >= LEAST_SUMMARISED_BIN,
        };
        match (might_pay && !space.first_only).then(|| self.summary(in_doubles)).flatten() {
            Some(summary) => {
                let (firsts, summaries, blocks) = self.summarised(space, grid, plan, &summary);
                (firsts, Leaf::Summarised(summaries, blocks))
            }
            None => {
                let (firsts, blocks) = self.blocks_of_boxes(space, grid, plan);
                (firsts, Leaf::Blocks(blocks))
            }
        }
    }

    /// Encodes a term only as finely as some partition needs, and adjusts the axes to that.
    fn dimension(
        &mut self,
        at: usize,
        term: Term<'_>,
        sought: &[bool],
        partitions: &mut [Partition],
    ) -> Result<Dimension, Fault> {
        let (mut axes, mut coordinates) = (Vec::new(), Vec::new());
        for Partition { bins, leaf, .. } in partitions {
            match bins {
                Bins::Grid(grid) => axes.extend(grid),
                Bins::Tree(tree) => coordinates.extend(&tree.coordinates),
            }
            match leaf {
                Leaf::Bitmaps(bitmaps) => axes.extend(&mut bitmaps.axes),
                Leaf::Blocks(blocks) | Leaf::Summarised(_, blocks) => {
                    coordinates.extend(blocks.bounds.iter().map(|b| b.coordinate))
                }
                Leaf::Single | Leaf::List(_) => {}
            }
        }
        let needs_codes =
            coordinates.iter().any(|it| it.dimension == at && it.measure == Measure::Code);
        axes.retain(|axis| axis.dimension == at);
        let finest = axes.iter().map(|axis| axis.shift).chain(needs_codes.then_some(0)).min();
        let shift = finest.filter(|_| term.domain.is_ordered()).unwrap_or(0);
        axes.iter_mut().for_each(|axis| axis.shift -= shift);

        let (null_code, codes) = (term.domain.null_code, ((term.domain.codes - 1) >> shift) + 1);
        let is_bool = match self.program.node(term.expr) {
            Node::Apply(Op::OrderKey { .. }, of) => self.program.ty(of[0]).kind == Kind::Bool,
            _ => false,
        };
        let is_list_of_strings = matches!(&self.program.ty(term.expr).kind, Kind::List(element) if element.kind == Kind::String);
        let start = self.data.bytes().len();
        let mut by_row = None;
        let encode = |_| {
            Ok(match term.domain.values {
                Values::Numbers(keys) if is_bool => encoder::of_bool(&keys.coarsened(shift)),
                Values::Numbers(keys) => encoder::of_numbers(keys.coarsened(shift), &mut self.data),
                Values::Texts(keys, backward) => {
                    let keys = keys.coarsened(shift);
                    if !backward {
                        by_row = self.codes_by_row(term.expr, &keys, null_code);
                    }
                    match keys {
                        Keys::Cuts { cuts, first } if self.left_out == Some(Index::Numeral) => {
                            Encoder::Trie(trie::write(&cuts, first, backward, &mut self.data))
                        }
                        keys => encoder::of_texts(keys, backward, &mut self.data),
                    }
                }
                Values::Addresses(keys) => {
                    encoder::of_addresses(keys.coarsened(shift), &mut self.data)
                }
                Values::Estimated(estimate) => {
                    Encoder::Interpolated(estimate.buckets, self.data.array(&estimate.ranks))
                }
                Values::Met(Relation::HasElement, cells)
                    if is_list_of_strings
                        && let Some(few) =
                            encoder::of_elements(cells.values(), sought, &mut self.data) =>
                {
                    few
                }
                Values::Met(relation, cells) => {
                    let cells = cells.values().iter().zip(sought);
                    let cells =
                        cells.map(|(&cell, &is_sought)| if is_sought { cell } else { Finder::GAP });
                    let is_filtered = self.left_out != Some(Index::Prefilter);
                    self.finders.push(Finder::with_filter(
                        relation,
                        &Vec::from_iter(cells),
                        is_filtered,
                    )?);
                    Encoder::Finder(self.finders.len() as u32 - 1)
                }
            })
        };
        let encoder = finest.map(encode).transpose()?;
        let bytes = self.data.bytes().len() - start;
        Ok(Dimension { term: term.expr, encoder, null_code, codes, bytes, by_row })
    }
}

/// For a dimension with a finder, whether each code leads to a box in some grid.
fn sought(space: &Space<'_>, parts: &[Part], dimension: usize) -> Vec<bool> {
    if !space.is_multiple(dimension) {
        return Vec::new();
    }
    let mut sought = vec![false; space.terms[dimension].domain.codes as usize];
    let is_along = |part: &&Part| part.design.axes.iter().any(|axis| axis.dimension == dimension);
    for &member in parts.iter().filter(is_along).flat_map(|part| &part.members) {
        for span in space.boxes.set(member, dimension) {
            sought[span.start as usize..span.end as usize].fill(true);
        }
    }
    sought
}
