//! What two lists have in common.

use std::hash::Hash;

use hashbrown::HashMap;

/// The items of each list that the other lacks, counting repeats but not order.
pub fn unshared<'l, T: Eq + Hash>(old: &'l [T], new: &'l [T]) -> (Vec<&'l T>, Vec<&'l T>) {
    let [lost, gained] = edited([old, new], false);
    let pick = |items: &'l [T], flags: Vec<bool>| {
        items.iter().zip(flags).filter_map(|(item, is_edited)| is_edited.then_some(item)).collect()
    };
    (pick(old, lost), pick(new, gained))
}

/// For each item of each list, whether it is left over once equal items are paired. If the
/// `order_counts`, the pairs are as many as can keep their order.
pub fn edited<T: Eq + Hash>([old, new]: [&[T]; 2], order_counts: bool) -> [Vec<bool>; 2] {
    let mut pairs = pairs([old, new]);
    if order_counts {
        pairs = longest_ascending(&pairs);
    }
    let mut edited = [old, new].map(|items| vec![true; items.len()]);
    pairs.iter().for_each(|&[a, b]| (edited[0][a], edited[1][b]) = (false, false));
    edited
}

/// The positions of the items that both lists have, but under different labels.
pub fn relabelled<T: Eq + Hash, L: Eq + Hash>(
    items: [&[T]; 2],
    labels: [&[L]; 2],
) -> Vec<[usize; 2]> {
    let labelled = [0, 1].map(|side| items[side].iter().zip(labels[side]).collect::<Vec<_>>());
    let places = edited([&labelled[0], &labelled[1]], false)
        .map(|flags| (0..flags.len()).filter(|&at| flags[at]).collect::<Vec<_>>());
    let left =
        [0, 1].map(|side| places[side].iter().map(|&at| &items[side][at]).collect::<Vec<_>>());
    pairs([&left[0], &left[1]]).into_iter().map(|[a, b]| [places[0][a], places[1][b]]).collect()
}

/// The positions of equal items in the two lists, each item in one pair at most.
fn pairs<T: Eq + Hash>([old, new]: [&[T]; 2]) -> Vec<[usize; 2]> {
    let mut places = HashMap::<&T, Vec<usize>>::new();
    old.iter().enumerate().rev().for_each(|(at, item)| places.entry(item).or_default().push(at));
    let partner = |(at, item)| Some([places.get_mut(item)?.pop()?, at]);
    new.iter().enumerate().filter_map(partner).collect()
}

/// The most of `pairs` whose first members ascend, by patience sorting.
fn longest_ascending(pairs: &[[usize; 2]]) -> Vec<[usize; 2]> {
    let (mut tops, mut previous) = (Vec::<usize>::new(), Vec::new());
    for (at, pair) in pairs.iter().enumerate() {
        let pile = tops.partition_point(|&top| pairs[top][0] < pair[0]);
        previous.push(pile.checked_sub(1).map(|before| tops[before]));
        if pile == tops.len() { tops.push(at) } else { tops[pile] = at }
    }
    std::iter::successors(tops.last().copied(), |&at| previous[at]).map(|at| pairs[at]).collect()
}
