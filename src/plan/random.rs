//! Picks indexes at random. Any choice must give the same answers, and this is how property tests
//! reach, with a few rows, the plans that only large tables would otherwise get.

use fastrand::Rng;
use rowmatch_ir::plan::Axis;

use super::space::{Design, LeafDesign, Part, Space, cell_count};

pub fn partition(space: &mut Space<'_>, seed: u64) -> Vec<Part> {
    let mut rng = Rng::with_seed(seed);
    space.most_codes = rng.u32(..8);
    let mut rest: Vec<u32> = (0..space.boxes.len() as u32).collect();
    let mut parts = Vec::new();
    while !rest.is_empty() {
        let mut axes = some_axes(space, &mut rng);
        if !space.is_grid(&axes) || rng.u8(..4) == 0 {
            axes.clear();
        }
        let leaf = match rng.u8(..3) {
            0 if axes.is_empty() => {
                let mut axes = some_axes(space, &mut rng);
                axes.retain(|axis| !space.is_multiple(axis.dimension));
                if axes.is_empty() { LeafDesign::List } else { LeafDesign::Bitmaps(axes) }
            }
            1 => LeafDesign::List,
            _ => LeafDesign::Blocks { lanes: 4 << rng.u8(..3) },
        };
        let limit = f32::from(rng.u8(1..50));
        let members;
        (members, rest) = rest.iter().partition(|&&member| space.copies_in(member, &axes) <= limit);
        if !members.is_empty() {
            let hashed = rng.bool() || cell_count(&axes) > 1e5;
            let design = Design { axes, hashed, leaf, nanos: 0.0, bytes: f64::INFINITY };
            parts.push(Part { members, design });
        }
    }
    parts
}

fn some_axes(space: &Space<'_>, rng: &mut Rng) -> Vec<Axis> {
    let pick = |dimension| space.axes(dimension).nth([0, 0, 0, 1, 2, usize::MAX][rng.usize(..6)]);
    (0..space.terms.len()).filter_map(pick).collect()
}
