//! What a worksheet says of its rows and cells besides their values.

use std::ops::RangeInclusive;

use hashbrown::{HashMap, HashSet};
use quick_xml::events::{BytesStart, Event};

use super::package::{Package, attribute, is_on};

/// A row and a column, which count from 0.
pub type Position = (u32, u32);

/// Some rows, and some columns.
type Area = (RangeInclusive<u32>, RangeInclusive<u32>);

#[derive(Default)]
pub struct Marks {
    /// The rows that are hidden, whether by hand, by a filter or in a closed group.
    pub hidden: HashSet<u32>,
    /// The cells that are struck through, and whether all of their text is.
    pub struck: HashMap<Position, bool>,
    /// The cells whose formula adds up others above them.
    pub sums: HashSet<Position>,
    /// The corners of each merged range.
    pub merged: Vec<[Position; 2]>,
    /// The totals rows of Excel's tables.
    pub totals: Vec<Area>,
}

impl Marks {
    /// Reads the worksheet of this name. `styled` gets each cell with a value and the number of its
    /// style, and tells whether that style strikes it through.
    pub fn read(
        package: &mut Package<'_>,
        name: &str,
        mut styled: impl FnMut(Position, usize) -> Result<bool, String>,
    ) -> Result<Marks, String> {
        let (part, strings) = (package.worksheet(name)?, rich_strings(package)?);
        let mut marks = Marks { totals: totals(package, &part)?, ..Marks::default() };
        let (mut at, mut style, mut is_shared, mut runs) = ((0, 0), 0, false, Runs::default());
        let (mut text, mut has_value) = (String::new(), false);
        package.scan(&part, |event| {
            runs.visit(event);
            match event {
                Event::Start(tag) => match tag.local_name().as_ref() {
                    "row" => {
                        at = (number(tag, "r").map_or(at.0, |row: u32| row.saturating_sub(1)), 0);
                        if is_on(tag, "hidden") || number(tag, "ht") == Some(0.0) {
                            marks.hidden.insert(at.0);
                        }
                    }
                    "c" => {
                        at = attribute(tag, "r").and_then(|name| position(&name)).unwrap_or(at);
                        style = number(tag, "s").unwrap_or(0);
                        is_shared = attribute(tag, "t").as_deref() == Some("s");
                        (runs, has_value) = (Runs::default(), false);
                    }
                    "mergeCell" => {
                        marks.merged.extend(attribute(tag, "ref").and_then(|it| range(&it)))
                    }
                    _ => text.clear(),
                },
                Event::Text(more) => text += &more.xml10_content(),
                Event::End(tag) => match tag.local_name().as_ref() {
                    "row" => at.0 = at.0.saturating_add(1),
                    "f" if adds_up(&text, at) => drop(marks.sums.insert(at)),
                    "v" | "is" => {
                        has_value = true;
                        let index = text.trim().parse::<usize>().ok().filter(|_| is_shared);
                        runs = index.and_then(|index| strings.get(&index)).map_or(runs, |it| *it);
                    }
                    "c" => {
                        if has_value && let Some(is_whole) = runs.strike(styled(at, style)?) {
                            marks.struck.insert(at, is_whole);
                        }
                        at.1 = at.1.saturating_add(1);
                    }
                    _ => {}
                },
                _ => {}
            }
            Ok(())
        })?;
        Ok(marks)
    }
}

/// The fonts in one text. A run of it has its own, or else that of its cell.
#[derive(Clone, Copy, Default)]
struct Runs {
    /// Whether the font of the run that is being read strikes it through, if it has one.
    current: Option<bool>,
    has_struck: bool,
    has_clear: bool,
    has_inherited: bool,
}

impl Runs {
    fn visit(&mut self, event: &Event<'_>) {
        let Event::Start(tag) = event else { return };
        match tag.local_name().as_ref() {
            "r" => self.current = None,
            "rPr" => self.current = Some(false),
            "strike" => self.current = Some(attribute(tag, "val").is_none() || is_on(tag, "val")),
            "t" => match self.current {
                Some(true) => self.has_struck = true,
                Some(false) => self.has_clear = true,
                None => self.has_inherited = true,
            },
            _ => {}
        }
    }

    fn has_fonts(self) -> bool {
        self.has_struck || self.has_clear
    }

    /// Whether all of the text is struck through, if any is.
    fn strike(self, is_cell_struck: bool) -> Option<bool> {
        let inherits = self.has_inherited || !self.has_fonts();
        let has_clear = self.has_clear || inherits && !is_cell_struck;
        (self.has_struck || inherits && is_cell_struck).then_some(!has_clear)
    }
}

/// The shared texts that have fonts of their own, by their number.
fn rich_strings(package: &mut Package<'_>) -> Result<HashMap<usize, Runs>, String> {
    let (mut found, mut runs, mut index) = (HashMap::new(), Runs::default(), 0);
    let Some(part) = package.shared_strings()? else { return Ok(found) };
    package.scan(&part, |event| {
        runs.visit(event);
        if matches!(event, Event::End(tag) if tag.local_name().as_ref() == "si") {
            found.extend(runs.has_fonts().then_some((index, runs)));
            (runs, index) = (Runs::default(), index + 1);
        }
        Ok(())
    })?;
    Ok(found)
}

fn totals(package: &mut Package<'_>, worksheet: &str) -> Result<Vec<Area>, String> {
    let parts = package.related(worksheet, "table")?.into_iter().map(|(_, part)| part);
    let mut found = Vec::new();
    for part in parts.collect::<HashSet<String>>() {
        package.each(&part, "table", |tag| {
            if let Some(count @ 1u32..) = number(tag, "totalsRowCount")
                && let Some([(_, left), (bottom, right)]) =
                    attribute(tag, "ref").and_then(|it| range(&it))
            {
                found.push((bottom.saturating_sub(count - 1)..=bottom, left..=right));
            }
        })?;
    }
    Ok(found)
}

/// Whether a formula is just the `SUM` or `SUBTOTAL` of a range above the cell `at`.
fn adds_up(formula: &str, at: Position) -> bool {
    let subtotal = || Some(formula.strip_prefix("SUBTOTAL(")?.split_once(',')?.1);
    let added = formula.strip_prefix("SUM(").or_else(subtotal);
    let added = added.and_then(|rest| range(rest.strip_suffix(')')?.trim()));
    added.is_some_and(|[first, last]| first.1 == at.1 && last.1 == at.1 && last.0 < at.0)
}

/// The top left and the bottom right of `A1:C4`.
fn range(name: &str) -> Option<[Position; 2]> {
    let (first, last) = name.split_once(':')?;
    let (a, b) = (position(first)?, position(last)?);
    Some([(a.0.min(b.0), a.1.min(b.1)), (a.0.max(b.0), a.1.max(b.1))])
}

/// Where `C4` or `$C$4` is.
fn position(name: &str) -> Option<Position> {
    let (letters, digits) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
    let column = letters.trim_matches('$').chars().try_fold(0u32, |column, letter| {
        column.checked_mul(26)?.checked_add(letter.to_digit(36)?.checked_sub(9)?)
    });
    Some((digits.parse::<u32>().ok()?.checked_sub(1)?, column?.checked_sub(1)?))
}

fn number<T: std::str::FromStr>(tag: &BytesStart<'_>, name: &str) -> Option<T> {
    attribute(tag, name)?.parse().ok()
}
