//! The requests that run a draft: trying an event, analysis, and the difference that saving makes.

use bumpalo::Bump;
use chrono::{DateTime, Utc};
use hashbrown::HashSet;
use serde::{Deserialize, Serialize};

use super::Refusal;
use super::api::{Reply, reply};
use super::draft::Draft;
use super::event::{self, Entries};
use crate::analyze::{Analysis, Finding};
use crate::model::{Bundle, Model, ModelTable};
use crate::testing::Recorder;
use crate::why::Explanation;

/// The most results of one event that the page is sent.
const MOST_RESULTS: usize = 20;

/// A question about a draft, or about one of its tables.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Question {
    /// The name of that table.
    step: Option<String>,
    /// The input of a flow that an event arrives on.
    input: Option<String>,
    /// An event, or the fields that a picture of coverage holds still.
    entries: Entries,
    /// The fields of a picture of coverage.
    axes: [String; 2],
    /// How many findings of each kind are wanted.
    most: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Trial {
    /// The entries that are no values of their fields.
    Misfits(Entries),
    Why(Box<Explained>),
}

#[derive(Serialize)]
struct Explained {
    #[serde(flatten)]
    why: Explanation,
    result_count: usize,
    /// Every row of a lone table that the results come from, as a spreadsheet numbers it.
    chosen: Vec<u32>,
}

/// A model whatever its period, as one that has expired can still be analyzed and compared.
pub fn timeless(mut bundle: Bundle, step: Option<&str>) -> Result<Model, String> {
    bundle.survey(DateTime::<Utc>::MIN_UTC).model(step)
}

/// The model as it is saved, and as it is in `draft`.
pub fn versions(draft: &Draft<'_>) -> Result<[Model; 2], Refusal> {
    let new = timeless(draft.bundle().0, None)?;
    let old = timeless(draft.workspace.saved().ok_or("there is no saved version")?, None);
    Ok([old.map_err(|why| format!("the saved version cannot be run: {why}"))?, new])
}

/// The same model for events on this input, if it has one of that name.
pub fn on_input(model: Model, input: Option<&str>) -> Model {
    input.and_then(|name| model.on_input(name)).unwrap_or(model)
}

impl Question {
    /// What the event arrives at, by its name.
    fn entrance(&self) -> &str {
        self.step.as_deref().or(self.input.as_deref()).unwrap_or("input")
    }

    pub fn try_event(&self, draft: &Draft<'_>) -> Reply {
        let (survey, arena) = (draft.survey(), Bump::new());
        let model = on_input(survey.model(self.step.as_deref())?, self.input.as_deref());
        reply(match event::read(&self.entries, &survey.scope(self.entrance()), &arena) {
            Err(misfits) => Trial::Misfits(misfits),
            Ok(event) => Trial::Why(
                explain(model.only_table().map(|it| &**it), model.why(event, None)).into(),
            ),
        })
    }

    /// An example that expects what the event gets now, as `test --record` writes it.
    pub fn record(&self, draft: &Draft<'_>) -> Reply {
        let (survey, arena) = (draft.survey(), Bump::new());
        let model = on_input(survey.model(None)?, self.input.as_deref());
        let event = event::read(&self.entries, &survey.scope(self.entrance()), &arena);
        let mut recorder = Recorder::new(&model, Utc::now()).map_err(|error| error.to_string())?;
        Ok(recorder.example(event.map_err(|_| "the event does not fit the input")?).into_bytes())
    }

    /// A table is analyzed within its model, which decides what can get to it.
    pub fn analyze(&self, draft: &Draft<'_>) -> Reply {
        let mut analysis = draft.bundle().0.analyze().map_err(|_| "the model has errors")?;
        if let Some(step) = &self.step {
            analysis
                .findings
                .retain(|finding| finding.part.as_ref().is_none_or(|it| it.name == *step));
        }
        self.findings(&analysis)
    }

    pub fn coverage(&self, draft: &Draft<'_>) -> Reply {
        let ([x, y], model) = (&self.axes, timeless(draft.bundle().0, self.step.as_deref())?);
        let table = model.only_table().ok_or("open a table to see what it covers")?;
        // An edit may have taken away the last test of a field that was chosen.
        let usual = model.coverage("", "", "{}")?;
        let is_tested = |name: &String| usual.fields.contains(name);
        let mut entries = self.entries.clone();
        entries.retain(|name, _| is_tested(name));
        let [x, y] = [x, y].map(|name| if is_tested(name) { name.as_str() } else { "" });
        if x.is_empty() || y.is_empty() && usual.fields.len() > 1 {
            return reply(usual);
        }
        reply(model.coverage(x, y, &event::some_in_json(&entries, &table.sources.scope(None))?)?)
    }

    /// The whole model is compared, whichever part of it is open.
    pub fn diff(&self, draft: &Draft<'_>) -> Reply {
        let [old, new] = versions(draft)?;
        self.findings(&old.diff(&new))
    }

    /// The findings that do not merely follow from others, in groups of one kind and severity.
    fn findings(&self, analysis: &Analysis) -> Reply {
        #[derive(Serialize)]
        struct Group<'a> {
            findings: &'a [&'a Finding],
            count: usize,
        }
        let own: Vec<&Finding> = analysis.findings.iter().filter(|it| !it.is_implied).collect();
        let groups = own.chunk_by(|a, b| (a.severity, a.kind) == (b.severity, b.kind));
        let groups = groups
            .map(|all| Group { findings: &all[..self.most.clamp(1, all.len())], count: all.len() });
        reply(groups.collect::<Vec<_>>())
    }
}

fn explain(table: Option<&ModelTable>, mut why: Explanation) -> Explained {
    let ids: HashSet<i64> = why.ids.drain(..).collect();
    let chosen = table.iter().flat_map(|table| {
        let rows = (0..table.ruleset().table.rows).filter(|&row| ids.contains(&table.row_id(row)));
        rows.filter_map(|row| table.sheet_row(row))
    });
    let (chosen, result_count) = (chosen.collect(), why.results.len());
    why.results.truncate(MOST_RESULTS);
    Explained { why, result_count, chosen }
}
