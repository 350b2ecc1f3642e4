//! Divides boxes by a binary tree of cuts, each along one dimension.
//!
//! A grid has one shape of bin. A tree fits its bins to the boxes, which wins where those come
//! in many shapes, as when each band of one column has its own bands in the next.

use super::formula::Dimensions;
use super::space::Space;

/// A leaf is one block of this many lanes, if the boxes allow.
pub const LEAF_BOXES: usize = 8;
/// The most boxes that are looked at to choose one cut.
const SAMPLE: usize = 192;
/// A node has five bits for its dimension.
const MOST_DIMENSIONS: usize = 32;
const MOST_DEPTH: u32 = 48;
/// A box on both sides of a cut is stored twice, and so weighs more than an uneven split.
const CROSSING_WEIGHT: f64 = 1.5;

#[derive(Clone, Copy, Debug)]
pub enum TreeNode {
    /// Codes below `code` go to the node at `children`, and the others to the one after it.
    Cut {
        dimension: usize,
        code: u32,
        children: u32,
    },
    Leaf(u32),
}

#[derive(Clone, Debug, Default)]
pub struct Tree {
    /// The root comes first.
    pub nodes: Vec<TreeNode>,
    /// The boxes of each leaf, as a start and an end among `entries`.
    pub starts: Vec<u32>,
    pub entries: Vec<u32>,
    /// The cuts that an average event passes, and the boxes in its leaf.
    pub depth: f64,
    pub load: f64,
}

impl Tree {
    /// A tree over `members` that stores at most about `room` boxes.
    pub fn new(space: &Space<'_>, members: &[u32], dimensions: Dimensions, room: f64) -> Tree {
        let tree = Tree { nodes: vec![TreeNode::Leaf(0)], starts: vec![0], ..Tree::default() };
        let dimensions = space.each(dimensions).take(MOST_DIMENSIONS).collect();
        let mut builder = Builder { space, dimensions, tree, ends: Default::default() };
        builder.grow(0, members.to_vec(), room, 1.0, 0);
        builder.tree
    }
}

struct Builder<'b> {
    space: &'b Space<'b>,
    dimensions: Vec<usize>,
    tree: Tree,
    /// The starts and the ends of a sample of boxes.
    ends: [Vec<u32>; 2],
}

impl Builder<'_> {
    /// Fills in the node at `node`, which this `share` of events reaches.
    fn grow(&mut self, node: usize, members: Vec<u32>, room: f64, share: f64, depth: u32) {
        let cut =
            (members.len() > LEAF_BOXES && depth < MOST_DEPTH).then(|| self.best_cut(&members));
        if let Some((dimension, code)) = cut.flatten() {
            let mut sides = [Vec::with_capacity(members.len()), Vec::with_capacity(members.len())];
            for &member in &members {
                let [start, end] = self.extent(member, dimension);
                sides[0].extend((start < code).then_some(member));
                sides[1].extend((end > code).then_some(member));
            }
            let total = (sides[0].len() + sides[1].len()) as f64;
            if total <= room {
                drop(members);
                let children = self.tree.nodes.len();
                self.tree.nodes[node] =
                    TreeNode::Cut { dimension, code, children: children as u32 };
                self.tree.nodes.extend([TreeNode::Leaf(0); 2]);
                for (child, side) in (children..).zip(sides) {
                    let part = side.len() as f64 / total;
                    self.grow(child, side, room * part, share * part, depth + 1);
                }
                return;
            }
        }
        let tree = &mut self.tree;
        tree.nodes[node] = TreeNode::Leaf(tree.starts.len() as u32 - 1);
        tree.entries.extend(&members);
        tree.starts.push(tree.entries.len() as u32);
        tree.depth += share * f64::from(depth);
        tree.load += share * members.len() as f64;
    }

    /// The edge of some box that divides the boxes best, if any divides them usefully.
    fn best_cut(&mut self, members: &[u32]) -> Option<(usize, u32)> {
        let sample = members.iter().step_by(members.len().div_ceil(SAMPLE));
        let count = sample.len() as f64;
        let (mut best, mut least) = (None, 1.35 * count * count);
        let mut ends = std::mem::take(&mut self.ends);
        for &dimension in &self.dimensions {
            for (side, ends) in ends.iter_mut().enumerate() {
                ends.clear();
                ends.extend(sample.clone().map(|&member| self.extent(member, dimension)[side]));
                ends.sort_unstable();
            }
            // Try the end of each box: those that start below it go left, and later ends go right.
            let [starts, ends] = &ends;
            let mut left = 0;
            for (passed, pair) in (1..).zip(ends.windows(2)).filter(|(_, pair)| pair[0] != pair[1])
            {
                left += starts[left..].iter().take_while(|&&start| start < pair[0]).count();
                let (left, right) = (left as f64, count - f64::from(passed));
                let cost =
                    left * left + right * right + CROSSING_WEIGHT * (left + right - count) * count;
                if cost < least && left < count {
                    (best, least) = (Some((dimension, pair[0])), cost);
                }
            }
        }
        self.ends = ends;
        best
    }

    fn extent(&self, member: u32, dimension: usize) -> [u32; 2] {
        let set = self.space.boxes.set(member, dimension);
        [set[0].start, set[set.len() - 1].end]
    }
}
