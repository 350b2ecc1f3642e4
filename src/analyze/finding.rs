//! What an analysis finds, as plain data.

use rowmatch_ir::graph::Graph;
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use super::budget::Meter;
use super::usage::Usage;
use crate::formats::text::quoted;

/// Of regions that are not the whole story, only so many of the broadest are reported.
pub(super) const MOST_SAMPLED: usize = 100;

/// Every finding of one analysis, the worst first.
///
/// `Display` writes a report in which long lists are cut short, and `{:#}` writes them whole.
#[derive(Clone, Debug, Serialize)]
pub struct Analysis {
    /// The findings.
    pub findings: Vec<Finding>,
    /// How often real events reach each row, if that has been [added](Analysis::with_usage).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// The kinds that were asked for. None stands for the usual ones.
    #[serde(skip)]
    pub(super) kinds: Vec<FindingKind>,
    #[serde(skip)]
    pub(super) closing: Closing,
    #[serde(skip)]
    steps: u64,
}

/// The words that end a report.
#[derive(Clone, Debug)]
pub(super) struct Closing {
    /// Such as `No faults`, for when there is nothing worse than information.
    pub verdict: &'static str,
    /// What has been proved if there is no finding at all.
    pub proof: String,
    /// A sentence on what was left out on purpose.
    pub note: Option<String>,
}

/// One thing that is true of a model, or one thing that could not be decided.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// What it is about.
    pub kind: FindingKind,
    /// Where it is, unless the model is one table or it is about the model as a whole.
    #[serde(flatten)]
    pub part: Option<Part>,
    /// The rows, by the numbers that results give them: row numbers, rule ids or port numbers.
    pub rows: Vec<i64>,
    /// A whole event that shows it, in JSON.
    pub example: Option<Box<RawValue>>,
    /// The input that the example arrives on, if the model has several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stream: Option<String>,
    /// How much it matters under the model's hit policy.
    pub severity: Level,
    /// It in a sentence.
    pub message: String,
    /// The same rows as a spreadsheet numbers them. After a change, those of the new model.
    pub sheet_rows: Vec<u32>,
    /// The column, if it is about one cell.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<String>,
    /// The events that it is about, as a cell for each field that matters.
    #[serde(serialize_with = "as_object")]
    pub region: Vec<Cell>,
    /// Whether it is known only of the example, and not of every event in the region.
    #[serde(rename = "partial", skip_serializing_if = "is_false")]
    pub is_partial: bool,
    /// Whether it only follows from another finding, as the overlap of duplicates does.
    #[serde(rename = "implied", skip_serializing_if = "is_false")]
    pub is_implied: bool,
    /// Whether it is to be expected of a table that collects, and so is only counted in a report.
    #[serde(skip)]
    pub(super) is_routine: bool,
    /// The earlier tables that the values of the region come from.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<Source>,
    /// The earlier rows that take the events of an unreachable one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub covered_by: Vec<i64>,
    /// The rows of the old model that a change is about.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub old_rows: Vec<i64>,
    /// What the old model gives for the example.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Response>,
    /// What the new model gives for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<Response>,
}

/// A named part of a model.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Part {
    /// Its name.
    #[serde(rename = "step")]
    pub name: String,
    /// What it is: an `input`, a `step` or an `output`, or in a decision a `table`, a `value`, a
    /// `function` or a field of the `result`.
    pub role: &'static str,
    /// Whether it is a table that was taken on its own. A region or an example is then in terms of
    /// what the table is given, and it is not known that any event leads to that.
    #[serde(rename = "local", skip_serializing_if = "is_false")]
    pub is_local: bool,
}

/// A table whose results a later one is given.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Source {
    /// Its name.
    #[serde(rename = "step")]
    pub name: String,
    /// What it is: a `table` of a decision or a `step` of a flow.
    pub role: &'static str,
    /// The rows that give the values or, if a formula lies between, those that the example takes.
    pub rows: Vec<i64>,
    /// The same rows as a spreadsheet numbers them.
    pub sheet_rows: Vec<u32>,
    #[serde(skip)]
    pub(super) noun: &'static str,
}

/// The kinds of [`Finding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum FindingKind {
    /// A cell that cannot be read, or a row that makes events fail.
    Invalid,
    /// Rows with the same conditions and different results.
    Conflict,
    /// Rows with the same conditions and the same results.
    Duplicate,
    /// A cell or row that is never true, or always.
    Constant,
    /// A row whose events all go to earlier rows, or never get to its table.
    Unreachable,
    /// Events that match two rows.
    Overlap,
    /// Events that match no row.
    Gap,
    /// A row that none of some real events reached.
    Unused,
    /// Events whose result differs between two models.
    Changed,
    /// Something that could not be decided.
    Unknown,
}

/// How much a [`Finding`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// The model does not load, or events fail.
    Error,
    /// It is probably a mistake.
    Warning,
    /// It may well be meant.
    Info,
}

/// What a region asks of one field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cell {
    /// The name of the field, or the text of a calculation.
    pub field: String,
    /// Its values, as a cell of a rule table would give them.
    pub text: String,
}

/// What a model gives for an event. In JSON it is an array of records, or `{"error": ...}`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Response {
    /// Each result, as the name and the JSON of each of its fields.
    Results(Vec<Vec<(String, String)>>),
    /// Why the event fails.
    Failed(String),
}

impl Analysis {
    pub(super) fn new(mut findings: Vec<Finding>, closing: Closing, meter: &Meter<'_>) -> Analysis {
        if meter.is_stopped() {
            findings.push(Finding::unknown("the analysis was stopped before its end".into()));
        }
        findings.sort_by_key(|finding| (finding.severity, finding.kind));
        Analysis { findings, usage: None, kinds: Vec::new(), closing, steps: meter.steps() }
    }

    /// How much work it took. The count is the same on every machine.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// Whether it found nothing worse than information.
    pub fn is_success(&self) -> bool {
        self.findings.iter().all(|finding| finding.severity == Level::Info)
    }
}

impl FindingKind {
    /// The kinds that an analysis of one model can be kept to.
    pub const CHOICES: [(&str, FindingKind); 9] = [
        ("invalid", FindingKind::Invalid),
        ("conflict", FindingKind::Conflict),
        ("duplicate", FindingKind::Duplicate),
        ("constant", FindingKind::Constant),
        ("unreachable", FindingKind::Unreachable),
        ("overlap", FindingKind::Overlap),
        ("gap", FindingKind::Gap),
        ("unused", FindingKind::Unused),
        ("unknown", FindingKind::Unknown),
    ];
}

/// Reads one of the [`CHOICES`](FindingKind::CHOICES).
impl std::str::FromStr for FindingKind {
    type Err = String;

    fn from_str(word: &str) -> Result<FindingKind, String> {
        let choice = FindingKind::CHOICES.iter().find(|choice| choice.0 == word);
        choice.map(|choice| choice.1).ok_or_else(|| {
            let names = FindingKind::CHOICES.map(|choice| choice.0).join(", ");
            format!("there is no kind of finding {}; the kinds are {names}", quoted(word))
        })
    }
}

impl Part {
    pub(super) fn new(role: &'static str, name: &str) -> Part {
        Part { name: name.to_owned(), role, is_local: false }
    }

    /// The table at this position, unless that is all of `graph`.
    pub(super) fn of_table(graph: &Graph, table: usize) -> Option<Part> {
        let step = graph.steps.iter().find(|step| step.action.table() == Some(table));
        let is_first =
            step.is_some_and(|it| graph.inputs.iter().any(|way| way.stream == it.source));
        let role = if step.is_some() { "step" } else { "table" };
        let part = Part { is_local: !is_first, ..Part::new(role, &graph.tables[table].name) };
        graph.only_table().is_none().then_some(part)
    }
}

impl Finding {
    pub(super) fn new(kind: FindingKind, severity: Level, message: String) -> Finding {
        Finding {
            kind,
            part: None,
            rows: Vec::new(),
            example: None,
            stream: None,
            severity,
            message,
            sheet_rows: Vec::new(),
            column: None,
            region: Vec::new(),
            is_partial: false,
            is_implied: false,
            is_routine: false,
            sources: Vec::new(),
            covered_by: Vec::new(),
            old_rows: Vec::new(),
            before: None,
            after: None,
        }
    }

    pub(super) fn changed(message: String) -> Finding {
        Finding::new(FindingKind::Changed, Level::Warning, message)
    }

    pub(super) fn unknown(message: String) -> Finding {
        Finding::new(FindingKind::Unknown, Level::Warning, message)
    }

    /// That the search for every `sought` thing ran out of its budget.
    pub(super) fn of_unfinished_search(sought: &str) -> Finding {
        Finding::unknown(format!(
            "it would take too long to find every {sought}; \
             those that are listed are real, but there may be more"
        ))
    }

    pub(super) fn showing(self, region: Vec<Cell>, example: Option<String>) -> Finding {
        Finding { region, example: example.map(raw), ..self }
    }
}

pub(super) fn raw(json: String) -> Box<RawValue> {
    RawValue::from_string(json).expect("it was written as JSON")
}

impl Response {
    /// How many fields its results have in all.
    pub(super) fn fields(&self) -> usize {
        match self {
            Response::Results(records) => records.iter().map(Vec::len).sum(),
            Response::Failed(_) => 0,
        }
    }
}

impl Serialize for Response {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        struct Record<'r>(&'r [(String, String)]);

        impl Serialize for Record<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_map(self.0.iter().map(|(name, json)| (name, raw(json.clone()))))
            }
        }

        match self {
            Response::Results(records) => {
                serializer.collect_seq(records.iter().map(|it| Record(it)))
            }
            Response::Failed(why) => serializer.collect_map([("error", why)]),
        }
    }
}

fn as_object<S: Serializer>(cells: &[Cell], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(cells.iter().map(|cell| (&cell.field, &cell.text)))
}

fn is_false(flag: &bool) -> bool {
    !flag
}
