//! `hit = "longest"`: sorts rules so that the first to fire has the longest prefix.

use std::cmp::Reverse;
use std::sync::Arc;

use rowmatch_ir::rules::cell_text;
use rowmatch_ir::{Column, Pool};
use smallvec::{SmallVec, smallvec};

use crate::check::cell::{Length, Measured, by_length};
use crate::table::Sheet;

/// Cells or parts of cells, each as its length and its entry in the dictionary of its column.
type Items = SmallVec<[(Length, u32); 1]>;

/// A rule, or the part of one that has the items of one length from each deciding cell.
#[derive(Clone)]
struct Part {
    row: u32,
    /// One for each deciding column.
    items: Items,
}

/// The rows of the sheet from the longest to the shortest, with some more than once.
pub struct Arranged {
    pub order: Vec<u32>,
    /// For each of those, its [tier](rowmatch_ir::rules::Rule::tier).
    pub tiers: Vec<u32>,
    /// The deciding columns in that order. The dictionaries have gained the parts of cells.
    pub columns: Vec<Column>,
}

/// Arranges the rows in `order` by the `deciding` columns, from left to right.
pub fn arrange(order: &[u32], deciding: &[(&Column, Measured)]) -> Result<Arranged, String> {
    if deciding.is_empty() {
        return Ok(Arranged {
            order: order.into(),
            tiers: vec![0; order.len()],
            columns: Vec::new(),
        });
    }
    let mut parts = Vec::from_iter(order.iter().map(|&row| Part { row, items: smallvec![] }));
    let mut dictionaries = Vec::new();
    for &(column, measured) in deciding {
        let (dictionary, items) = split(column, measured);
        let items_of = |part: &Part| &items[column.entries[part.row as usize] as usize];
        Sheet::check_size(parts.iter().map(|part| items_of(part).len()).sum(), 0)?;
        let longer = parts.iter().flat_map(|part| {
            let with = |&item| Part {
                row: part.row,
                items: part.items.iter().copied().chain([item]).collect(),
            };
            items_of(part).iter().map(with)
        });
        parts = longer.collect();
        dictionaries.push(Arc::new(dictionary));
    }
    let lengths =
        |part: &Part| SmallVec::<[Length; 1]>::from_iter(part.items.iter().map(|it| it.0));
    parts.sort_by_key(|part| Reverse(lengths(part)));
    let tiers = parts.chunk_by(|a, b| lengths(a) == lengths(b)).zip(0..);
    let column = |(at, dictionary): (usize, _)| Column {
        dictionary,
        entries: parts.iter().map(|part| part.items[at].1).collect(),
    };
    Ok(Arranged {
        order: parts.iter().map(|part| part.row).collect(),
        tiers: tiers.flat_map(|(parts, tier)| parts.iter().map(move |_| tier)).collect(),
        columns: dictionaries.into_iter().enumerate().map(column).collect(),
    })
}

/// The dictionary of `column` followed by the parts of its cells, and the parts of each entry.
fn split(column: &Column, measured: Measured) -> (Pool, Vec<Items>) {
    let (cells, mut dictionary) = (column.dictionary.values(), Pool::default());
    cells.iter().for_each(|&cell| _ = dictionary.push(cell));
    let items = (0..).zip(cells).map(|(entry, &cell)| {
        // A cell that has no length is reported when its column is checked.
        let parts = by_length(cell_text(cell), measured).unwrap_or_default();
        match parts.len() {
            0 | 1 => smallvec![(parts.into_keys().next().unwrap_or(0), entry)],
            _ => parts
                .iter()
                .map(|(&length, part)| (length, dictionary.push(part.as_str().into())))
                .collect(),
        }
    });
    let items = items.collect();
    (dictionary, items)
}
