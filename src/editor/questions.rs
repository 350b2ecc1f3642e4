//! The requests that run a draft: trying an event, analysis, and the difference that saving makes.

use bumpalo::Bump;
use chrono::{DateTime, Utc};
use hashbrown::HashSet;
use rowmatch_ir::Value;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::Refusal;
use super::api::{Reply, reply};
use super::draft::Draft;
use super::event::{self, Entries};
use super::workspace::Workspace;
use crate::analyze::{Analysis, Finding};
use crate::matcher::{Engine, Record, Scratch};
use crate::model::{Bundle, Model, ModelTable};
use crate::why::{Explanation, object_json};

/// The most findings of one group, and results of one event, that the page is sent.
const MOST_FINDINGS: usize = 50;
const MOST_RESULTS: usize = 20;

/// A question about a draft, or about one step if that is a flow.
#[derive(Deserialize)]
pub struct Question {
    draft: Draft,
    step: Option<String>,
    /// The input of a flow that an event arrives on.
    #[serde(default)]
    input: Option<String>,
    /// An event, or the fields that a picture of coverage holds still.
    #[serde(default)]
    entries: Entries,
    /// The fields of a picture of coverage.
    #[serde(default)]
    axes: [String; 2],
}

impl Question {
    /// What it is about in `bundle`. A table that has expired can still be analyzed and compared.
    fn subject(&self, mut bundle: Bundle) -> Result<Model, String> {
        bundle.survey(DateTime::<Utc>::MIN_UTC).model(self.step.as_deref())
    }

    fn model(&self, workspace: &Workspace) -> Result<Model, Refusal> {
        Ok(self.subject(self.draft.bundle(workspace)?.0)?)
    }
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Trial {
    /// The entries that are no values of their fields.
    Misfits(Entries),
    Why(Box<Explained>),
    Emitted(Vec<Emitted>),
    Error(String),
}

#[derive(Serialize)]
struct Explained {
    #[serde(flatten)]
    why: Explanation,
    result_count: usize,
    /// Every row that the results come from, as a spreadsheet numbers it.
    chosen: Vec<u32>,
}

#[derive(Serialize)]
struct Emitted {
    output: String,
    event: Box<RawValue>,
}

pub fn try_event(workspace: &Workspace, question: Question) -> Reply {
    let Question { draft, step, input, entries, .. } = &question;
    let (survey, arena) = (draft.survey(workspace)?, Bump::new());
    let model = survey.model(step.as_deref())?;
    let name = step.as_ref().or(input.as_ref()).map_or("", String::as_str);
    reply(match event::read(entries, &survey.scope(name), &arena) {
        Err(misfits) => Trial::Misfits(misfits),
        Ok(event) => match model.only_table() {
            Some(table) => Trial::Why(explain(table, model.why(event, None)).into()),
            None => route(&model, name, event)?,
        },
    })
}

fn explain(table: &ModelTable, mut why: Explanation) -> Explained {
    let ids: HashSet<i64> = why.ids.drain(..).collect();
    let chosen = (0..table.ruleset().table.rows).filter(|&row| ids.contains(&table.row_id(row)));
    let (chosen, result_count) =
        (chosen.filter_map(|row| table.sheet_row(row)).collect(), why.results.len());
    why.results.truncate(MOST_RESULTS);
    Explained { why, result_count, chosen }
}

fn route(flow: &Model, input: &str, event: &[Value<'_>]) -> Result<Trial, Refusal> {
    let flow = flow.on_input(input).ok_or("there is no such input")?;
    let matcher = flow.compile_with(Engine::Interpreter).map_err(|error| error.to_string())?;
    let shown = |record: Record<'_>| {
        let output = record.output()?;
        let values = output.columns.iter().map(|&column| record.value(column));
        let event = object_json(output.fields.iter().zip(values));
        Some(Emitted { output: output.name.clone(), event })
    };
    Ok(match matcher.decide(event, &mut Scratch::default()) {
        Ok(decision) => Trial::Emitted(decision.records().filter_map(shown).collect()),
        Err(error) => Trial::Error(error.to_string()),
    })
}

/// The findings that do not merely follow from others, in groups of one kind and severity.
fn findings(analysis: &Analysis) -> Reply {
    #[derive(Serialize)]
    struct Group<'a> {
        findings: &'a [&'a Finding],
        count: usize,
    }
    let own: Vec<&Finding> = analysis.findings.iter().filter(|it| !it.is_implied).collect();
    let groups = own.chunk_by(|a, b| (a.severity, a.kind) == (b.severity, b.kind));
    let groups = groups
        .map(|all| Group { findings: &all[..all.len().min(MOST_FINDINGS)], count: all.len() });
    reply(groups.collect::<Vec<_>>())
}

pub fn analyze(workspace: &Workspace, question: Question) -> Reply {
    findings(&match question.step {
        Some(_) => question.model(workspace)?.analyze(),
        None => {
            question.draft.bundle(workspace)?.0.analyze().map_err(|_| "the model has errors")?
        }
    })
}

pub fn coverage(workspace: &Workspace, question: Question) -> Reply {
    let [x, y] = &question.axes;
    let model = question.model(workspace)?;
    let table = model.only_table().ok_or("open a table to see what it covers")?;
    let held = event::some_in_json(&question.entries, &table.sources.scope(None))?;
    reply(model.coverage(x, y, &held)?)
}

pub fn diff(workspace: &Workspace, question: Question) -> Reply {
    let new = question.model(workspace)?;
    let old = question.subject(workspace.saved().ok_or("there is no saved version")?);
    findings(&old.map_err(|why| format!("the saved version cannot be run: {why}"))?.diff(&new))
}
