//! Which rows of a worksheet are rows of its table.

use super::cell::Cell;
use super::grid::Grid;
use crate::diagnostic::{Place, Report, Severity};
use crate::formats::csv::Repeat;
use crate::formats::{Notation, Rows};
use crate::table::Sheet;

/// Why a row may or may not be meant to count.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Doubt {
    Hidden,
    Struck,
    PartlyStruck,
    Totals,
    Reordered,
}

/// Those of `rows` that count, going by the `wanted` columns. Reports those that are in doubt.
pub fn counted(
    rows: impl Iterator<Item = u32>,
    grid: &Grid,
    wanted: &[u32],
    sheet: &Sheet,
    report: &mut Report,
) -> Vec<u32> {
    let mut doubts = std::collections::BTreeMap::<Doubt, Vec<u32>>::new();
    let counts = |&row: &u32| {
        is_counted(row, grid, wanted, sheet).unwrap_or_else(|doubt| {
            doubts.entry(doubt).or_default().push(row + 1);
            false
        })
    };
    let rows = rows.filter(counts).collect();
    for (doubt, numbers) in doubts {
        let (what, help) = doubt.explain(&sheet.notation);
        let message = match numbers.len() - 1 {
            0 => what.to_owned(),
            more => format!("{what}, here and in {more} more"),
        };
        let place = Place { rows: vec![numbers[0]], ..Place::from(&sheet.origin) };
        // The editor shows the message alone.
        report.at(Severity::Error, place, format!("{message}; {help}"), None);
    }
    rows
}

fn is_counted(row: u32, grid: &Grid, wanted: &[u32], sheet: &Sheet) -> Result<bool, Doubt> {
    let (marks, notation) = (&grid.marks, &sheet.notation);
    let is_hidden = marks.hidden.contains(&row);
    let is_totals = marks.totals.iter().any(|(rows, columns)| {
        rows.contains(&row) && wanted.iter().any(|column| columns.contains(column))
    });
    if is_totals || is_hidden && notation.hidden_rows == Some(Rows::Skip) {
        return Ok(false);
    }
    let cells = wanted.iter().map(|&column| (row, column));
    let filled = cells.clone().filter(|&at| !grid.get(at).text().is_empty());
    if filled.clone().any(|at| marks.struck.contains_key(&at)) {
        // A cell that is merged with others above or below still serves those.
        let is_gone = |at| marks.struck.get(&at) == Some(&true) || grid.is_shared(at);
        match notation.struck_rows {
            None => return Err(Doubt::Struck),
            Some(Rows::Skip) if filled.clone().all(is_gone) => return Ok(false),
            Some(Rows::Skip) => return Err(Doubt::PartlyStruck),
            Some(Rows::Keep) => {}
        }
    }
    let texts = grid.rows.get(&row).into_iter().flatten().take(sheet.header.len()).map(Cell::text);
    match (Repeat::of(&sheet.header, texts), filled.count()) {
        (Some(Repeat::Same), _) => Ok(false),
        (Some(Repeat::Reordered), _) => Err(Doubt::Reordered),
        (_, 1..) if is_hidden && notation.hidden_rows.is_none() => Err(Doubt::Hidden),
        (_, count) if count < wanted.len() && cells.clone().any(|at| marks.sums.contains(&at)) => {
            Err(Doubt::Totals)
        }
        _ => Ok(true),
    }
}

impl Doubt {
    /// What is the matter, and what settles it.
    fn explain(self, notation: &Notation) -> (&'static str, String) {
        let choose = |setting| {
            let [keep, skip] = ["keep", "skip"].map(|choice| notation.spell(setting, choice));
            format!("set {keep} if such rows count, or {skip} if they do not")
        };
        match self {
            Doubt::Hidden => ("the row is hidden or filtered out", choose("hidden_rows")),
            Doubt::Struck => ("the row has text that is struck through", choose("struck_rows")),
            Doubt::PartlyStruck => (
                "only a part of the row is struck through",
                "strike all of it, or delete that part".into(),
            ),
            Doubt::Totals => (
                "the row adds up those above it, as a row of totals does",
                "delete it, or if it counts, put its value in place of the formula".into(),
            ),
            Doubt::Reordered => (Repeat::REORDERED, "give all rows one order".into()),
        }
    }
}
