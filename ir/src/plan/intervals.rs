//! Finds the intervals that hold a value.

use std::cmp::Ordering;

use crate::{Interval, Value};

/// Intervals in the order of their starts, as a search tree: the middle of any run is its root.
#[derive(Debug)]
pub struct Intervals {
    /// The number of each interval's cell, and of the one under it that ends last.
    nodes: Vec<[u32; 2]>,
}

impl Intervals {
    /// Those of `cells` that are intervals.
    pub fn new(cells: &[Value<'_>]) -> Intervals {
        let numbers =
            (0..cells.len() as u32).filter(|&at| Interval::of(cells[at as usize]).is_some());
        let mut nodes = Vec::from_iter(numbers.map(|number| [number; 2]));
        let low = |node: &[u32; 2]| interval(cells, node[0]).low;
        nodes.sort_by(|a, b| low(b).compare_reach(low(a), Ordering::Less));
        note_last_ends(&mut nodes, cells);
        Intervals { nodes }
    }

    /// Calls `found` with the number of each of the same `cells` that holds `value`.
    pub fn find(&self, cells: &[Value<'_>], value: Value<'_>, found: &mut impl FnMut(usize)) {
        find(&self.nodes, cells, value, found);
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.nodes[..])
    }
}

fn interval<'a>(cells: &[Value<'a>], number: u32) -> Interval<'a> {
    Interval::of(cells[number as usize]).expect("only intervals have nodes")
}

/// Gives the number of the interval that ends last.
fn note_last_ends(nodes: &mut [[u32; 2]], cells: &[Value<'_>]) -> Option<u32> {
    let (before, rest) = nodes.split_at_mut(nodes.len() / 2);
    let (root, after) = rest.split_first_mut()?;
    let ends = [note_last_ends(before, cells), Some(root[0]), note_last_ends(after, cells)];
    let high = |&number: &u32| interval(cells, number).high;
    root[1] = ends
        .into_iter()
        .flatten()
        .max_by(|a, b| high(a).compare_reach(high(b), Ordering::Greater))?;
    Some(root[1])
}

fn find(nodes: &[[u32; 2]], cells: &[Value<'_>], value: Value<'_>, found: &mut impl FnMut(usize)) {
    let (before, rest) = nodes.split_at(nodes.len() / 2);
    let Some((&[number, last], after)) = rest.split_first() else { return };
    if !interval(cells, last).high.admits(value, Ordering::Greater) {
        return;
    }
    find(before, cells, value, found);
    let own = interval(cells, number);
    if own.low.admits(value, Ordering::Less) {
        if own.contains(value) {
            found(number as usize);
        }
        find(after, cells, value, found);
    }
}
