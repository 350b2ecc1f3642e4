//! A tally as text, and as the tables that text and pages share.

use std::fmt::{self, Formatter};

use super::tally::{Cause, Segment, Shift, Tally, Total};
use crate::analyze::grid::Grid;
use crate::formats::text::printable;

/// The most shifts, the most rows of a cause and the most moves that a short report shows.
const MOST_SHIFTS: usize = 10;
const MOST_ROWS: usize = 5;
const MOST_MOVES: usize = 5;
/// The most segments.
const MOST_SEGMENTS: usize = 30;

impl Segment {
    /// Its value as people read it.
    pub(crate) fn label(&self) -> String {
        let Some(json) = &self.value else { return "all others".to_owned() };
        serde_json::from_str(json.get()).unwrap_or_else(|_| json.get().to_owned())
    }
}

impl Tally {
    /// The totals that are different for some event, each with its position.
    pub(crate) fn moved(&self) -> impl Iterator<Item = (usize, &Total)> + Clone {
        self.totals.iter().enumerate().filter(|(_, total)| total.has_moved())
    }

    /// The sentence that it begins with.
    pub(crate) fn headline(&self) -> String {
        let Tally { events, changed, failed, .. } = self;
        let mut text = format!("Events that change: {changed} of {events}");
        if *changed > 0 {
            text += &format!(" ({:.2}%)", 100.0 * *changed as f64 / *events as f64);
        }
        if self.newly_failed > 0 {
            text += &format!("; {} of them now fail", self.newly_failed);
        }
        if let Some(failure) = &self.first_failure {
            text += &format!("; {failed} more fail in both models, first at {failure}");
        }
        text
    }

    pub(crate) fn totals_grid(&self) -> Grid {
        let mut grid = Grid::new(
            "Totals, over the events that both models decide",
            ["", "before", "after", "change", "", "up", "down", "gained", "lost"],
        );
        for (_, total) in self.moved() {
            let repriced = total.repriced();
            let lines = [(total.name.clone(), total)].into_iter();
            for (label, it) in lines.chain(repriced.iter().map(|it| ("  like for like".into(), it)))
            {
                let counts = [it.up, it.down, it.gained, it.lost].map(|it| it.to_string());
                grid.push([label].into_iter().chain(it.sums()).chain(counts));
            }
        }
        grid
    }

    pub(crate) fn causes_grid(&self, is_whole: bool) -> Grid {
        let names = self.moved().map(|(_, total)| &*total.name);
        let mut grid = Grid::new("By edit", ["", "events"].into_iter().chain(names));
        let line = |indent: &str, Cause { edit, events, changes, .. }: &Cause| {
            let changes = self.moved().map(|(at, _)| format!("{:+}", changes[at].1));
            Vec::from_iter(
                [format!("{indent}{edit}"), events.to_string()].into_iter().chain(changes),
            )
        };
        for cause in &self.causes {
            grid.push(line("", cause));
            let shown = if is_whole { cause.rows.len() } else { cause.rows.len().min(MOST_ROWS) };
            cause.rows[..shown].iter().for_each(|rows| grid.push(line("  ", rows)));
            if let more @ 1.. = cause.rows.len() - shown {
                grid.push([format!("  and {more} more")]);
            }
        }
        grid
    }

    pub(crate) fn segments_grid(&self, is_whole: bool) -> Grid {
        let width = |total: &Total| if total.gained + total.lost > 0 { 4 } else { 2 };
        let mut headings = Vec::from(["", "events", "changed"].map(String::from));
        for (_, total) in self.moved() {
            headings.push(format!("{} before", total.name));
            let others = ["after", "change", "", "up", "down", "gained", "lost"];
            headings.extend(others[..3 + width(total)].iter().map(|&it| it.to_owned()));
        }
        let mut grid =
            Grid::new(format!("By {}", self.by.as_deref().unwrap_or_default()), headings);
        let shown = self.shown_segments(if is_whole { usize::MAX } else { MOST_SEGMENTS });
        for segment in &shown {
            let mut cells =
                vec![segment.label(), segment.events.to_string(), segment.changed.to_string()];
            for (it, total) in self.moved().map(|(at, total)| (&segment.totals[at], total)) {
                cells.extend(it.sums());
                cells.extend(
                    [it.up, it.down, it.gained, it.lost][..width(total)].iter().map(u64::to_string),
                );
            }
            grid.push(cells);
        }
        if let more @ 1.. = self.segments.len() - shown.len() {
            grid.push([format!("and {more} more")]);
        }
        grid
    }

    /// So many of the segments in which most events change, in their own order.
    pub(crate) fn shown_segments(&self, most: usize) -> Vec<&Segment> {
        let mut shown = Vec::from_iter(self.segments.iter().enumerate());
        shown.sort_by_key(|(_, segment)| std::cmp::Reverse((segment.changed, segment.events)));
        shown.truncate(most);
        shown.sort_by_key(|&(at, _)| at);
        shown.into_iter().map(|(_, segment)| segment).collect()
    }
}

impl Total {
    /// The same for the events that have the number in both models, if some others have it in one.
    pub(crate) fn repriced(&self) -> Option<Total> {
        let ([before, after], name) = (self.like_for_like(), self.name.clone());
        let repriced =
            Total { name, before, after, up: self.up, down: self.down, ..Total::default() };
        (self.gained + self.lost > 0).then_some(repriced)
    }

    /// The cells for its sums before and after, and for their difference.
    fn sums(&self) -> [String; 4] {
        [
            self.before.to_string(),
            self.after.to_string(),
            format!("{:+}", self.change()),
            self.percent_text(),
        ]
    }

    /// Such as `+1.25%`, or nothing if the sum was zero.
    pub(crate) fn percent_text(&self) -> String {
        self.percent().map(|it| format!("{it:+.2}%")).unwrap_or_default()
    }

    pub(crate) fn moves_grid(&self, is_whole: bool) -> Grid {
        let mut grid = Grid::new(
            format!("The largest moves of {}", self.name),
            ["", "before", "after", "change", "event"],
        )
        .ending_in_text();
        for it in self.largest.iter().take(if is_whole { usize::MAX } else { MOST_MOVES }) {
            grid.push([
                it.place.clone(),
                it.before.to_string(),
                it.after.to_string(),
                format!("{:+}", it.change),
                it.event.to_string(),
            ]);
        }
        grid
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let is_whole = f.alternate();
        writeln!(f, "{}", printable(self.headline().chars()))?;
        self.write_shifts(f)?;
        let grids = [self.totals_grid(), self.causes_grid(is_whole), self.segments_grid(is_whole)];
        let moves = self.moved().map(|(_, total)| total.moves_grid(is_whole));
        grids.into_iter().chain(moves).filter(|grid| !grid.is_empty()).try_for_each(|grid| {
            writeln!(f)?;
            grid.fmt(f)
        })
    }
}

impl Tally {
    fn write_shifts(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Tally { changed, shifts, .. } = self;
        let (most, width) =
            (if f.alternate() { usize::MAX } else { MOST_SHIFTS }, changed.to_string().len());
        for Shift { events, first, before, after } in shifts.iter().take(most) {
            let change = printable(format!("{before}  ->  {after}").chars());
            writeln!(f, "  {events:>width$}  {change}  (first at {first})")?;
        }
        if let more @ 1.. = shifts.len().saturating_sub(most) {
            writeln!(f, "  ... and {more} more kinds of change; `--all` lists them")?;
        }
        match changed.saturating_sub(shifts.iter().map(|shift| shift.events).sum()) {
            0 => Ok(()),
            rest => writeln!(f, "  {rest:>width$}  change in further ways, too many to list"),
        }
    }
}
