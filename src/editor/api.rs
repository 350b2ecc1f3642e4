//! The requests that open, check, change and write a model.

use rowmatch_ir::Kind;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::amend::Change;
use super::draft::Draft;
use super::outline::Outline;
use super::settings::Settings;
use super::table::Source;
use super::workspace::{Opened, Stamps, Workspace};
use super::{Refusal, amend, problems, questions, workbook};

pub type Reply = Result<Vec<u8>, Refusal>;

/// The reply to the request of this name. Both are JSON, but for an exported workbook.
pub fn answer(workspace: &Workspace, name: &str, body: &[u8]) -> Reply {
    match name {
        "open" => open(workspace, parse(body)?),
        "check" => check(workspace, parse(body)?),
        "amend" => amend(workspace, parse(body)?),
        "save" => save(workspace, parse(body)?),
        "export" => export(workspace, parse(body)?),
        "try" => questions::try_event(workspace, parse(body)?),
        "analyze" => questions::analyze(workspace, parse(body)?),
        "coverage" => questions::coverage(workspace, parse(body)?),
        "diff" => questions::diff(workspace, parse(body)?),
        _ => Err(format!("there is no request `{name}`").into()),
    }
}

fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, Refusal> {
    serde_json::from_slice(body).map_err(|error| format!("cannot read the request: {error}").into())
}

pub fn reply(content: impl Serialize) -> Reply {
    serde_json::to_vec(&content).map_err(|error| error.to_string().into())
}

#[derive(Deserialize)]
struct Open {
    /// The kind of model to start, if there is none.
    start: Option<String>,
}

fn open(workspace: &Workspace, Open { start }: Open) -> Reply {
    #[derive(Serialize)]
    struct Content<'a> {
        name: &'a str,
        folder: String,
        types: [String; Kind::SCALARS.len()],
        zones: Vec<&'static str>,
        stamps: Option<&'a Stamps>,
        text: Option<&'a str>,
        sources: Vec<&'a Source>,
        recovered: bool,
    }
    let opened = workspace.open(start.as_deref())?;
    reply(Content {
        name: &workspace.name,
        folder: workspace.folder.display().to_string(),
        types: Kind::SCALARS.map(|kind| kind.to_string()),
        zones: chrono_tz::TZ_VARIANTS.iter().map(|zone| zone.name()).collect(),
        stamps: opened.as_ref().map(|opened| &opened.stamps),
        text: opened.as_ref().map(|opened| opened.text.as_str()),
        sources: opened
            .iter()
            .flat_map(|Opened { sources, .. }| sources)
            .map(AsRef::as_ref)
            .collect(),
        recovered: opened.as_ref().is_some_and(|opened| opened.was_recovered),
    })
}

/// What the engine makes of a draft.
fn check(workspace: &Workspace, draft: Draft) -> Reply {
    #[derive(Serialize)]
    struct Content<'a> {
        text: &'a str,
        problems: Vec<problems::Placed<'a>>,
        /// Text that is not TOML has none.
        outline: Option<Outline<'a>>,
    }
    let (survey, tables) = (draft.survey(workspace)?, draft.tables(workspace)?);
    let (text, settings) = (&draft.text, Settings::parse(&draft.text));
    reply(Content {
        text,
        problems: problems::place(&survey.report, text, settings.as_ref(), &tables),
        outline: settings.as_ref().map(|settings| Outline::new(settings, text, &survey, &tables)),
    })
}

#[derive(Deserialize)]
struct Amend {
    draft: Draft,
    changes: Vec<Change>,
}

fn amend(workspace: &Workspace, Amend { mut draft, changes }: Amend) -> Reply {
    if !changes.is_empty() {
        draft.text = amend::amend(&draft.text, &changes)?;
    }
    check(workspace, draft)
}

#[derive(Deserialize)]
struct Save {
    draft: Draft,
    stamps: Stamps,
}

fn save(workspace: &Workspace, Save { draft, stamps }: Save) -> Reply {
    reply(workspace.save(&draft, stamps)?)
}

fn export(workspace: &Workspace, draft: Draft) -> Reply {
    workbook::export(&workspace.bundle(&draft.text), &draft.tables(workspace)?)
}
