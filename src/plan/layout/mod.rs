//! Writes the chosen indexes as flat bytes, in the formats that `rowmatch_ir::plan` describes.

mod bitmaps;
mod blocks;
mod encoder;
mod grid;
mod perfect;
mod sorted;
mod stored;
mod trie;

use rowmatch_ir::Expr;
use rowmatch_ir::plan::{Axis, Dimension, Directory, Encoder, Leaf, Partition, Search};

use super::Planner;
use super::domain::Values;
use super::formula::Term;
use super::space::{LeafDesign, Part, Space, exact, tested_in_blocks};
use grid::Grid;

impl Planner<'_> {
    /// The search that probes `parts`.
    pub(super) fn lay_out(&mut self, space: Space<'_>, parts: &[Part], gate: Expr) -> Search {
        let mut partitions: Vec<_> =
            parts.iter().map(|part| self.partition(&space, part)).collect();

        let loops = |axes: &[Axis]| axes.iter().any(|axis| space.is_multiple(axis.dimension));
        let most_rows = parts.iter().zip(&partitions).map(|(part, partition)| {
            let entries = |&member: &u32| space.copies_in(member, &partition.axes) as usize;
            match loops(&partition.axes) {
                true => part.members.iter().map(entries).sum(),
                false => partition.largest_cell,
            }
        });
        let most_rows = most_rows.sum();
        let has_twins = space.boxes.rows.windows(2).any(|pair| pair[0] == pair[1]);
        let needs_sorting = match &partitions[..] {
            [] => false,
            [only] if loops(&only.axes) => true,
            [only] => has_twins && !matches!(only.leaf, Leaf::Single | Leaf::List(_)),
            _ => true,
        };

        let Space { terms, first_only, .. } = space;
        let dimensions = terms.into_iter().enumerate();
        let dimensions =
            dimensions.map(|(at, term)| self.dimension(at, term, &mut partitions)).collect();
        let needs_sorting = needs_sorting && !first_only;
        Search { gate, dimensions, partitions, first_only, needs_sorting, most_rows }
    }

    fn partition(&mut self, space: &Space<'_>, Part { members, design }: &Part) -> Partition {
        let start = self.data.bytes().len();
        let (shape, axes) = (space.boxes.shape_of(members), design.axes.clone());
        let decided = match &design.leaf {
            LeafDesign::List => exact(&axes),
            LeafDesign::Blocks { .. } => exact(&axes) | tested_in_blocks(shape, &axes),
            LeafDesign::Bitmaps(axes) => exact(axes),
        };
        let (mut filters, mut checks) = (Vec::new(), Vec::new());
        for clause in space.pending(shape, decided) {
            match (clause.vectorised, &design.leaf) {
                (Some(vectorised), LeafDesign::Blocks { .. }) => filters.push(vectorised.expr),
                _ => checks.push(clause.expr),
            }
        }
        let takes_first = space.first_only && checks.is_empty();
        let (filter, check) = (self.program.all(filters), self.program.all(checks));

        let mut grid = Grid::new(space, members, &axes, design.hashed);
        let (directory, leaf) = match &design.leaf {
            LeafDesign::List => grid.write_lists(space, takes_first, &mut self.data),
            &LeafDesign::Blocks { lanes } => {
                let tested = tested_in_blocks(shape, &axes);
                let (starts, blocks) = self.blocks(space, &grid, lanes, tested, filter);
                (grid.write_ranges(&starts, &mut self.data), Leaf::Blocks(blocks))
            }
            LeafDesign::Bitmaps(axes) => {
                (Directory::Direct(0), bitmaps::write(space, members, axes, &mut self.data))
            }
        };
        let (boxes, largest_cell) = (members.len(), grid.largest_cell());
        let bytes = self.data.bytes().len() - start;
        Partition {
            axes,
            directory,
            leaf,
            check,
            boxes,
            largest_cell,
            bytes,
            estimate: design.nanos,
        }
    }

    /// Encodes a term only as finely as some partition needs, and adjusts the axes to that.
    fn dimension(&mut self, at: usize, term: Term<'_>, partitions: &mut [Partition]) -> Dimension {
        let (mut axes, mut needs_codes) = (Vec::new(), false);
        for Partition { axes: grid, leaf, .. } in partitions {
            axes.extend(grid);
            match leaf {
                Leaf::Bitmaps { bitmaps, .. } => {
                    axes.extend(bitmaps.iter_mut().map(|b| &mut b.axis))
                }
                Leaf::Blocks(blocks) => {
                    needs_codes |= blocks.bounds.iter().any(|b| b.dimension == at && !b.of_term);
                }
                Leaf::Single | Leaf::List(_) => {}
            }
        }
        axes.retain(|axis| axis.dimension == at);
        let finest = axes.iter().map(|axis| axis.shift).chain(needs_codes.then_some(0)).min();
        let shift = finest.filter(|_| term.domain.is_ordered()).unwrap_or(0);
        axes.iter_mut().for_each(|axis| axis.shift -= shift);

        let (null_code, codes) = (term.domain.null_code, ((term.domain.codes - 1) >> shift) + 1);
        let encoder = finest.map(|_| match term.domain.values {
            Values::Numbers(keys) => encoder::of_numbers(keys.coarsened(shift), &mut self.data),
            Values::Texts(keys, backward) => {
                encoder::of_texts(keys.coarsened(shift), backward, &mut self.data)
            }
            Values::Met(finder) => {
                self.finders.push(finder);
                Encoder::Finder(self.finders.len() as u32 - 1)
            }
        });
        Dimension { term: term.expr, encoder, null_code, codes }
    }
}
