//! A report as one HTML page that needs no other file and runs no script.

mod charts;

use std::fmt::{self, Display, Write};

use quick_xml::escape::escape;

use super::diff::{Tally, Total};
use super::finding::{Analysis, Finding};
use super::grid::Grid;

/// The most findings, shifts and charted numbers of a page.
const MOST_FINDINGS: usize = 200;
const MOST_SHIFTS: usize = 10;
const MOST_CHARTED: usize = 6;

impl Analysis {
    /// The report as a page to send to someone, with what a change does to real `events`.
    pub fn to_html(&self, title: &str, events: Option<&Tally>) -> String {
        let mut page = Page(String::new());
        page.write(self, title, events).expect("a string takes any text");
        page.0
    }
}

struct Page(String);

/// Text that is written so that it stays text.
struct Text<T>(T);

impl<T: Display> Display for Text<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&escape(self.0.to_string()))
    }
}

/// A number with commas between its thousands.
fn grouped(number: impl Display) -> String {
    let mut text = number.to_string();
    let start = text.find(|it: char| it.is_ascii_digit()).unwrap_or(0);
    let mut end =
        text[start..].find(|it: char| !it.is_ascii_digit()).map_or(text.len(), |at| start + at);
    while end > start + 3 {
        end -= 3;
        text.insert(end, ',');
    }
    text
}

/// Such as `+1,200.50 (+1.25%)`.
fn change(total: &Total) -> String {
    let percent = total.percent().map(|_| format!(" ({})", total.percent_text()));
    grouped(format_args!("{:+}", total.change())) + &percent.unwrap_or_default()
}

impl Page {
    fn write(&mut self, analysis: &Analysis, title: &str, events: Option<&Tally>) -> fmt::Result {
        let (title, style) = (Text(title), include_str!("style.css"));
        writeln!(
            self.0,
            r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
{style}</style>
<h1>{title}</h1>"#
        )?;
        if let Some(tally) = events {
            self.events(tally)?;
            writeln!(self.0, "<h2>Changes to the rules</h2>")?;
        }
        self.findings(analysis)
    }

    fn events(&mut self, tally: &Tally) -> fmt::Result {
        let share = 100.0 * tally.changed as f64 / tally.events.max(1) as f64;
        writeln!(self.0, r#"<div class="cards">"#)?;
        self.card(
            "Events that change",
            grouped(tally.changed),
            format!("{share:.2}% of {}", grouped(tally.events)),
        )?;
        for (_, total) in tally.moved().take(MOST_CHARTED) {
            let (before, after) = (grouped(total.before), grouped(total.after));
            let moved = change(total);
            self.card(
                &format!("Total {}", total.name),
                moved,
                format!("from {before} to {after}"),
            )?;
            if let Some(repriced) = total.repriced() {
                let (gained, lost) = (grouped(total.gained), grouped(total.lost));
                let detail =
                    format!("without {gained} events that gain one and {lost} that lose it");
                self.card(&format!("Like for like, {}", total.name), change(&repriced), detail)?;
            }
        }
        for (count, what) in [
            (tally.newly_failed, "Events that now fail"),
            (tally.no_longer_failed, "Events that no longer fail"),
        ] {
            (count > 0)
                .then(|| self.card(what, grouped(count), "not in the totals".into()))
                .transpose()?;
        }
        if let Some(failure) = &tally.first_failure {
            self.card(
                "Events that fail in both",
                grouped(tally.failed),
                format!("first at {failure}"),
            )?;
        }
        writeln!(self.0, "</div>")?;
        self.grid(&tally.totals_grid())?;
        for (_, total) in tally.moved().take(MOST_CHARTED) {
            self.histogram(total)?;
        }
        self.grid(&tally.causes_grid(false))?;
        self.segment_charts(tally)?;
        self.grid(&tally.segments_grid(false))?;
        tally.moved().take(MOST_CHARTED).try_for_each(|(_, it)| self.grid(&it.moves_grid(true)))?;

        let mut shifts = Grid::new("The commonest changes", ["", "events", "first at"]);
        for it in tally.shifts.iter().take(MOST_SHIFTS) {
            shifts.push([
                format!("{} → {}", it.before, it.after),
                it.events.to_string(),
                it.first.clone(),
            ]);
        }
        self.grid(&shifts.ending_in_text())
    }

    fn card(&mut self, label: &str, figure: String, detail: String) -> fmt::Result {
        let [label, figure, detail] = [label, &figure, &detail].map(Text);
        writeln!(self.0, "<div><small>{label}</small><b>{figure}</b><small>{detail}</small></div>")
    }

    fn grid(&mut self, grid: &Grid) -> fmt::Result {
        if grid.is_empty() {
            return Ok(());
        }
        writeln!(self.0, r#"<h2>{}</h2><div class="wide"><table>"#, Text(&grid.title))?;
        for (tag, cells) in
            [("th", &grid.headings)].into_iter().chain(grid.rows.iter().map(|it| ("td", it)))
        {
            write!(self.0, "<tr>")?;
            for (at, cell) in cells.iter().enumerate() {
                match grid.is_text(at) {
                    true => write!(self.0, r#"<{tag} class="text">{}</{tag}>"#, Text(cell))?,
                    false if tag == "th" => write!(self.0, "<th>{}</th>", Text(cell))?,
                    false => write!(self.0, "<td>{}</td>", Text(grouped(cell)))?,
                }
            }
            writeln!(self.0, "</tr>")?;
        }
        writeln!(self.0, "</table></div>")
    }

    fn findings(&mut self, analysis: &Analysis) -> fmt::Result {
        let findings = analysis.listed(false);
        writeln!(
            self.0,
            r#"<p class="conclusion">{}</p>"#,
            Text(analysis.conclusion(&findings).trim_end())
        )?;
        findings.iter().take(MOST_FINDINGS).try_for_each(|finding| self.finding(finding))?;
        match findings.len().saturating_sub(MOST_FINDINGS) {
            0 => Ok(()),
            more => writeln!(self.0, "<p>And {} more.</p>", grouped(more)),
        }
    }

    fn finding(&mut self, finding: &Finding) -> fmt::Result {
        let Finding { severity, kind, part, message, .. } = finding;
        let part = part.as_ref().map(|part| format!("{part}: ")).unwrap_or_default();
        let (part, message, text) = (Text(part), Text(message), format!("{finding:#}"));
        write!(self.0, r#"<div class="finding {severity}"><i>{kind}</i> <b>{part}</b>{message}"#)?;
        text.split_once('\n')
            .iter()
            .try_for_each(|it| write!(self.0, "<pre>{}</pre>", Text(it.1)))?;
        writeln!(self.0, "</div>")
    }
}
