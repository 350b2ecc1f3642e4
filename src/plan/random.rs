//! Picks indexes at random. Any choice must give the same answers, and this is how property tests
//! reach, with a few rows, the plans that only large tables would otherwise get.

use fastrand::Rng;
use rowmatch_ir::plan::Axis;

use super::space::{Design, LeafDesign, Lookup, Part, Space, bin_count};
use super::tree::Tree;

pub fn partition(space: &Space<'_>, seed: u64) -> Vec<Part> {
    let mut rng = Rng::with_seed(seed);
    let mut rest: Vec<u32> = (0..space.boxes.len() as u32).collect();
    let mut parts = Vec::new();
    while !rest.is_empty() {
        let mut axes = some_axes(space, &mut rng);
        if !space.is_grid(&axes) || rng.u8(..4) == 0 {
            axes.clear();
        }
        let leaf = match rng.u8(..3) {
            0 => {
                let mut axes = some_axes(space, &mut rng);
                axes.retain(|axis| !space.is_multiple(axis.dimension));
                let chunk_words = 2 << rng.u8(..3);
                if axes.is_empty() {
                    LeafDesign::List
                } else {
                    LeafDesign::Bitmaps { axes, chunk_words }
                }
            }
            1 => LeafDesign::List,
            _ => LeafDesign::Blocks { lanes: 4 << rng.u8(..3) },
        };
        let limit = f32::from(rng.u8(1..50));
        let members;
        (members, rest) = rest.iter().partition(|&&member| space.copies_in(member, &axes) <= limit);
        if !members.is_empty() {
            let mut lookup =
                if rng.bool() || bin_count(&axes) > 1e4 { Lookup::Hashed } else { Lookup::Direct };
            let mut tree = None;
            if let LeafDesign::Blocks { .. } = leaf {
                let shape = space.boxes.shape_of(&members);
                let room = 3.0 * members.len() as f64;
                tree = (axes.is_empty() && rng.bool())
                    .then(|| Tree::new(space, &members, space.single(shape), room));
                if tree.is_some() || (lookup == Lookup::Direct && rng.bool()) {
                    lookup = Lookup::None;
                }
            }
            let design = Design { axes, tree, lookup, leaf, nanos: 0.0, bytes: 0.0 };
            parts.push(Part { members, design });
        }
    }
    parts
}

fn some_axes(space: &Space<'_>, rng: &mut Rng) -> Vec<Axis> {
    let pick = |dimension| {
        let axes: Vec<Axis> = space.axes(dimension).collect();
        let anywhere = rng.usize(..=axes.len());
        axes.get([0, 0, 0, anywhere, anywhere, usize::MAX][rng.usize(..6)]).copied()
    };
    (0..space.terms.len()).filter_map(pick).collect()
}
