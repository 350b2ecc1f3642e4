//! The charts of a page. Their bars are boxes, so that their labels are ordinary text.

use std::fmt::{self, Write};

use super::{MOST_CHARTED, Page, Text, change, grouped};
use crate::analyze::diff::{Tally, Total};

/// The most segments of a chart.
const MOST_SEGMENTS: usize = 30;

/// What the moves in one bar of a histogram have in common.
fn band(position: usize) -> String {
    let (bounds, middle) = (Total::BOUNDS, Total::BOUNDS.len() + 1);
    let (sign, at) = position
        .checked_sub(middle)
        .map_or(("down", (middle - 1).wrapping_sub(position)), |at| ("up", at));
    match (at.checked_sub(1).map_or(0.0, |before| bounds[before]), bounds.get(at)) {
        (least, Some(most)) => format!("{sign}<br>{least}–{most}%"),
        (least, None) => format!("{sign}<br>over {least}%"),
    }
}

impl Page {
    pub(super) fn histogram(&mut self, total: &Total) -> fmt::Result {
        let Some(&most @ 1..) = total.histogram.iter().max() else { return Ok(()) };
        let (name, down, up) = (Text(&total.name), grouped(total.down), grouped(total.up));
        writeln!(
            self.0,
            "<h2>How far {name} moves</h2><p>It goes down for {down} events, and up for {up}.</p>"
        )?;
        writeln!(self.0, r#"<div class="wide"><div class="histogram">"#)?;
        for (at, &count) in total.histogram.iter().enumerate() {
            let (way, height) = (
                ["down", "up"][2 * at / total.histogram.len()],
                160.0 * count as f64 / most as f64,
            );
            let (way, figure) =
                if count == 0 { ("none", String::new()) } else { (way, grouped(count)) };
            writeln!(
                self.0,
                r#"<div>{figure}<span class="{way}" style="height:{height:.1}px"></span><small>{}</small></div>"#,
                band(at)
            )?;
        }
        writeln!(self.0, "</div></div>")
    }

    /// The change of each number by segment, or else the share of the events that change.
    pub(super) fn segment_charts(&mut self, tally: &Tally) -> fmt::Result {
        let (Some(by), segments) = (&tally.by, tally.shown_segments(MOST_SEGMENTS)) else {
            return Ok(());
        };
        for (at, total) in tally.moved().take(MOST_CHARTED) {
            let bars = segments.iter().map(|segment| {
                let total = &segment.totals[at];
                let figure = change(total);
                (segment.label(), total.change().to_double(), figure)
            });
            self.bars(&format!("The change of {} by {by}", total.name), bars.collect())?;
        }
        if tally.moved().next().is_none() {
            let bars = segments.iter().map(|it| {
                let share = 100.0 * it.changed as f64 / it.events as f64;
                (it.label(), share, format!("{share:.2}%"))
            });
            self.bars(&format!("The events that change, by {by}"), bars.collect())?;
        }
        Ok(())
    }

    /// A bar to the left or the right of zero for each label, length and figure.
    fn bars(&mut self, title: &str, bars: Vec<(String, f64, String)>) -> fmt::Result {
        let finite = |length: f64| if length.is_finite() { length } else { 0.0 };
        let lengths = || bars.iter().map(|bar| finite(bar.1));
        let (least, most) = (lengths().fold(0.0, f64::min), lengths().fold(0.0, f64::max));
        let percent = |length: f64| finite(100.0 * length / (most - least));
        writeln!(self.0, r#"<h2>{}</h2><div class="bars">"#, Text(title))?;
        for (label, length, figure) in &bars {
            let (way, length) = (if *length < 0.0 { "down" } else { "up" }, finite(*length));
            let (start, width) = (percent(length.min(0.0) - least), percent(length.abs()));
            writeln!(
                self.0,
                r#"<div>{}</div><div><span class="{way}" style="margin-left:{start:.2}%;width:{width:.2}%"></span></div><div>{}</div>"#,
                Text(label),
                Text(figure)
            )?;
        }
        writeln!(self.0, "</div>")
    }
}
