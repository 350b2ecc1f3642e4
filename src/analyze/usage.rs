//! How often real events reach each row of each table.

use std::fmt::{self, Display, Formatter};

use chrono::{DateTime, Utc};
use hashbrown::HashMap;
use rowmatch_ir::batch::Batch;
use rowmatch_ir::{EventError, Value};
use serde::Serialize;

use super::finding::{Analysis, Finding, FindingKind, Level, Part};
use crate::formats::text::printable;
use crate::matcher::{CompileError, Decision, Matcher, Scratch};
use crate::model::Model;

/// The most rows of one table that a short report shows.
const MOST_SHOWN: usize = 20;

/// Counts the rows that events reach, in native code and in memory that does not grow with them.
///
/// ```
/// use rowmatch::Model;
/// use rowmatch::analyze::RowCounter;
///
/// let model = Model::load("examples/offers/model.toml")?;
/// let mut counter = RowCounter::new(&model)?;
/// counter.add_json(r#"{"age": 45, "gender": "Male", "isBigSpender": true}"#);
/// let usage = counter.finish();
/// assert_eq!((usage.tables[0].rows[3].events, usage.tables[0].rows[4].events), (0, 1));
/// println!("{}", model.analyze().with_usage(usage));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct RowCounter {
    model: Model,
    matcher: Matcher,
    scratch: Scratch,
    counts: Counts,
}

/// What a [`RowCounter`] has counted. `Display` cuts long tables short, and `{:#}` does not.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Usage {
    /// How many events there were.
    pub events: u64,
    /// How many of them failed. Those count for no row.
    pub failed: u64,
    /// Where the first of those is, and why it fails.
    pub first_failure: Option<String>,
    /// Each table and filter that the events can get to.
    pub tables: Vec<TableUsage>,
}

/// The counts of one table.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TableUsage {
    /// Which table it is, unless it is the whole model.
    #[serde(flatten)]
    pub part: Option<Part>,
    /// How many events were looked up in it.
    pub events: u64,
    /// How many of those matched no row.
    pub unmatched: u64,
    /// Every row, in the order of their numbers.
    pub rows: Vec<RowUsage>,
    #[serde(skip)]
    noun: &'static str,
}

/// The count of one row.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RowUsage {
    /// Its row number, rule id or port number.
    pub row: i64,
    /// Its number in the spreadsheet. A port has none.
    pub sheet_row: Option<u32>,
    /// For how many events it counted under the table's hit policy.
    pub events: u64,
    /// What a report calls it.
    #[serde(skip)]
    label: String,
    /// Its position in the table, from 0.
    #[serde(skip)]
    pub(crate) position: usize,
}

/// The counts so far.
pub(crate) struct Counts {
    events: u64,
    failed: u64,
    first_failure: Option<String>,
    /// For each table the events that matched nothing, and then those of each row.
    rows: Vec<Vec<u64>>,
    lookups: Vec<u64>,
}

impl RowCounter {
    /// Compiles the model. Events see the time nearest to now at which its tables apply.
    pub fn new(model: &Model) -> Result<RowCounter, CompileError> {
        let (matcher, mut scratch) = (model.clone().with_trail().compile()?, Scratch::default());
        scratch.set_as_of(model.nearest_time(Utc::now()).to_utc());
        Ok(RowCounter { model: model.clone(), matcher, scratch, counts: Counts::new(model) })
    }

    /// Fixes the time that the events see as now.
    pub fn set_as_of(&mut self, time: DateTime<Utc>) {
        self.scratch.set_as_of(Some(time));
    }

    /// Adds an event, or the reason why it could not be read. `place` says where it is.
    pub fn add(&mut self, event: Result<&[Value<'_>], &str>, place: impl FnOnce() -> String) {
        match event {
            Ok(event) => self.counts.note(self.matcher.decide(event, &mut self.scratch), place),
            Err(why) => self.counts.fail(why, place),
        }
    }

    /// Adds the event in a JSON object.
    pub fn add_json(&mut self, event: &str) {
        let number = self.counts.events + 1;
        let outcome = self.matcher.decide_json(event, &mut self.scratch);
        self.counts.note(outcome, || format!("event {number}"));
    }

    /// Adds each event of `batch`. `place` says where the one at a position is.
    pub fn add_batch(&mut self, batch: &Batch<'_>, place: impl Fn(usize) -> String) {
        let note = |at, outcome: Result<Decision<'_>, _>| self.counts.note(outcome, || place(at));
        self.matcher.decide_batch(batch, &mut self.scratch, note);
    }

    /// Adds the events that were read from a part of a file.
    #[cfg(feature = "cli")]
    pub(crate) fn add_block(&mut self, block: &crate::formats::events::Block<'_>) {
        // The events between two that do not fit the input are one batch.
        let mut start = 0;
        for end in block.failures.keys().copied().chain([block.len]) {
            let columns = block.columns.iter().map(|column| column.slice(start..end));
            let batch = Batch::new(end - start, columns.collect());
            let batch = batch.expect("the columns of a block have one length");
            self.add_batch(&batch, |at| block.place(start + at));
            if let Some(why) = block.failures.get(&end) {
                self.add(Err(why), || block.place(end));
            }
            start = end + 1;
        }
    }

    /// The counts.
    pub fn finish(self) -> Usage {
        self.counts.finish(&self.model)
    }
}

impl Counts {
    pub fn new(model: &Model) -> Counts {
        let rows = model.tables().iter().map(|table| vec![0; 1 + table.ruleset().table.rows]);
        let lookups = vec![0; model.tables().len()];
        Counts { events: 0, failed: 0, first_failure: None, rows: rows.collect(), lookups }
    }

    /// Adds an answer that has a trail.
    pub fn add(&mut self, decision: Decision<'_>) {
        self.events += 1;
        for (table, rows) in decision.trail().expect("the matcher keeps a trail").rows() {
            let counts = &mut self.rows[table];
            let matched = rows.map(|row| counts[row as usize] += 1).count();
            counts[0] += u64::from(matched == 0);
            self.lookups[table] += 1;
        }
    }

    fn note(&mut self, outcome: Result<Decision<'_>, EventError>, place: impl FnOnce() -> String) {
        match outcome {
            Ok(decision) => self.add(decision),
            Err(error) => self.fail(error, place),
        }
    }

    fn fail(&mut self, why: impl Display, place: impl FnOnce() -> String) {
        (self.events, self.failed) = (self.events + 1, self.failed + 1);
        self.first_failure.get_or_insert_with(|| format!("{}: {why}", place()));
    }

    /// It has the model's [reached tables](Model::reached_tables), in their order.
    pub fn finish(self, model: &Model) -> Usage {
        let tables = model.reached_tables().into_iter().map(|at| {
            let (table, counts) = (&model.tables()[at], &self.rows[at]);
            // A rule whose prefixes have several lengths is several rows with one id.
            let mut rows = HashMap::new();
            for (position, &events) in counts[1..].iter().enumerate() {
                let label = table.row_name(position).label;
                let (row, sheet_row) = (table.row_id(position), table.sheet_row(position));
                rows.entry(row)
                    .or_insert(RowUsage { row, sheet_row, events: 0, label, position })
                    .events += events;
            }
            let mut rows = Vec::from_iter(rows.into_values());
            rows.sort_unstable_by_key(|it| it.row);
            let part = Part::of_table(model.graph(), at).map(|it| Part { is_local: false, ..it });
            TableUsage {
                part,
                events: self.lookups[at],
                unmatched: counts[0],
                rows,
                noun: table.noun(),
            }
        });
        let tables = tables.collect();
        Usage {
            events: self.events,
            failed: self.failed,
            first_failure: self.first_failure,
            tables,
        }
    }
}

impl Analysis {
    /// The same with these counts, and with a finding for each row that no event reached. That is
    /// information, unless its kind was asked for by name.
    #[must_use]
    pub fn with_usage(mut self, usage: Usage) -> Analysis {
        let is_named = self.kinds.contains(&FindingKind::Unused);
        let level = if is_named { Level::Warning } else { Level::Info };
        for table in usage.tables.iter().filter(|_| is_named || self.kinds.is_empty()) {
            self.findings.extend(table.rows.iter().filter(|row| row.events == 0).map(|row| {
                let message = format!("none of the events reaches {} {}", table.noun, row.row);
                Finding {
                    part: table.part.clone(),
                    rows: vec![row.row],
                    sheet_rows: row.sheet_row.into_iter().collect(),
                    ..Finding::new(FindingKind::Unused, level, message)
                }
            }));
        }
        self.findings.sort_by_key(|finding| (finding.severity, finding.kind));
        self.usage = Some(usage);
        self
    }
}

impl Display for Usage {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "Events: {}", self.events)?;
        if let Some(first) = &self.first_failure {
            let first = printable(first.chars());
            writeln!(
                f,
                "Events that fail, and count for no row: {} (first at {first})",
                self.failed
            )?;
        }
        let width = self.events.to_string().len();
        for TableUsage { part, events, unmatched, rows, noun } in &self.tables {
            part.iter().try_for_each(|part| writeln!(f, "{part}, looked up for {events}:"))?;
            let shown = if f.alternate() { rows.len() } else { rows.len().min(MOST_SHOWN) };
            for RowUsage { label, events, .. } in &rows[..shown] {
                writeln!(f, "  {events:>width$}  {}", printable(label.chars()))?;
            }
            if shown < rows.len() {
                writeln!(f, "  ... and {} more; `--all` lists them", rows.len() - shown)?;
            }
            if *unmatched > 0 {
                writeln!(f, "  {unmatched:>width$}  no {noun}")?;
            }
        }
        Ok(())
    }
}
