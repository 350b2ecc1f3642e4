//! Writes the nodes of a tree.

use rowmatch_ir::plan::{self, Data};

use crate::plan::space::Space;
use crate::plan::tree::{Tree, TreeNode};

pub fn write(space: &Space<'_>, tree: &Tree, data: &mut Data) -> plan::Tree {
    let mut dimensions = Vec::new();
    let node = |node: &TreeNode| match *node {
        TreeNode::Leaf(bin) => (0, i64::from(bin)),
        TreeNode::Cut { dimension, code, children } => {
            let known = dimensions.iter().position(|&known| known == dimension);
            let position = known.unwrap_or(dimensions.len());
            dimensions.extend(known.is_none().then_some(dimension));
            (children << 5 | position as u32, space.start_of(dimension, code))
        }
    };
    let nodes: Vec<(u32, i64)> = tree.nodes.iter().map(node).collect();
    let is_narrow = nodes.iter().all(|&(_, threshold)| i32::try_from(threshold).is_ok());
    let words = if is_narrow { 2 } else { 3 };
    let words_of = |(link, threshold): (u32, i64)| {
        [link, threshold as u32, (threshold >> 32) as u32].into_iter().take(words)
    };
    plan::Tree {
        coordinates: dimensions.into_iter().map(|dimension| space.coordinate(dimension)).collect(),
        nodes: data.array(&nodes.into_iter().flat_map(words_of).collect::<Vec<u32>>()),
        threshold_bytes: 4 * (words as u32 - 1),
    }
}
