//! What the rows below a header show of how their writer spells cells.

use super::{Dialect, Span, Splitter};

/// The most rows that are looked at.
const MOST_ROWS: usize = 10_000;

/// The rows from `start` on that have as many cells as the header.
fn rows(
    bytes: &[u8],
    start: usize,
    dialect: Dialect,
    width: usize,
) -> impl Iterator<Item = Vec<Span>> {
    let mut splitter = Splitter::new(bytes, start, dialect);
    let rows = std::iter::from_fn(move || {
        let mut cells = Vec::new();
        splitter.next(&mut cells).map(|_| cells)
    });
    rows.take(MOST_ROWS).filter(move |cells| cells.len() == width)
}

/// Whether the spaces around the `headings` are the layout of the whole file. A slip in one heading
/// is not, and must not trim the cells.
pub fn is_padded(bytes: &[u8], headings: &[Span], dialect: Dialect, body: usize) -> bool {
    // Spaces before a quote lie between two cells.
    let starts_late = |cells: &[Span], at: usize| {
        bytes[cells[at].range()].starts_with(b" ")
            || at > 0 && cells[at].start > cells[at - 1].end + 1
    };
    let ends_early = |cell: Span| bytes[cell.range()].ends_with(b" ");
    let width = |cell: Span| String::from_utf8_lossy(&bytes[cell.range()]).chars().count();
    let columns = 0..headings.len();
    let has_leading = columns.clone().any(|at| starts_late(headings, at));
    let padded =
        Vec::from_iter(columns.filter(|&at| starts_late(headings, at) || ends_early(headings[at])));
    if padded.is_empty() {
        return false;
    }
    let (mut alike, mut all) = (0, 0);
    for cells in rows(bytes, body, dialect, headings.len()) {
        for &at in padded.iter().filter(|&&at| !cells[at].range().is_empty()) {
            let is_aligned = at + 1 < cells.len() && width(cells[at]) == width(headings[at]);
            let is_spaced = has_leading && (starts_late(&cells, at) || ends_early(cells[at]));
            (alike, all) = (alike + usize::from(is_aligned || is_spaced), all + 1);
        }
    }
    all == 0 || 2 * alike > all
}

/// What the numbers of one column show.
#[derive(Clone, Copy, Default)]
struct Numbers {
    /// Those like `1.250`, and how many of them end in a zero, as round sums do.
    groupable: usize,
    round: usize,
    /// Whether one is like `0.5`, whose point can only be a decimal mark.
    has_fraction: bool,
    has_whole: bool,
    /// Whether one is like `12,50`.
    has_comma: bool,
}

/// Whether `1.000` may be a thousand. Semicolons part the cells where it is one, and commas where it
/// is not. Tabs are used in both places, so there the numbers have to tell.
pub fn point_may_group(bytes: &[u8], dialect: Dialect, body: usize, width: usize) -> bool {
    if let b';' | b',' = dialect.delimiter {
        return dialect.delimiter == b';';
    }
    let mut columns = vec![Numbers::default(); width];
    for cells in rows(bytes, body, dialect, width) {
        for (column, cell) in columns.iter_mut().zip(cells) {
            // The cell of a rule table may have several, as in `[1.000..2.000)`.
            let cell = String::from_utf8_lossy(&bytes[cell.range()]);
            let words =
                cell.split("..").flat_map(|it| it.split(|c: char| !"0123456789.,".contains(c)));
            words.for_each(|word| column.add(word.trim_end_matches(',')));
        }
    }
    let has_comma = columns.iter().any(|column| column.has_comma);
    columns.iter().any(|&Numbers { groupable, round, has_fraction, has_whole, .. }| {
        // A program that writes `1.250` for a fraction also writes `500.000`, and not `500`.
        groupable > 0
            && !has_fraction
            && (has_comma || round == groupable || round > 0 && has_whole)
    })
}

impl Numbers {
    fn add(&mut self, word: &str) {
        let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|it| it.is_ascii_digit());
        if let Some((whole, fraction)) = word.split_once(',') {
            self.has_comma |=
                is_digits(&whole.replace('.', "")) && is_digits(fraction) && fraction.len() < 3;
        } else if let Some((whole, fraction)) = word.split_once('.') {
            let is_number = is_digits(whole) && is_digits(fraction);
            let is_groupable =
                is_number && whole.len() <= 3 && !whole.starts_with('0') && fraction.len() == 3;
            self.groupable += usize::from(is_groupable);
            self.round += usize::from(is_groupable && fraction.ends_with('0'));
            self.has_fraction |= is_number && !is_groupable;
        } else {
            self.has_whole |= is_digits(word);
        }
    }
}
