//! The requests that open, check, change and write a model.

use std::sync::Arc;

use percent_encoding::percent_decode_str;
use rowmatch_ir::Kind;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::draft::{Draft, Sent};
use super::outline::Outline;
use super::problems::Problems;
use super::questions::Question;
use super::sample::Samples;
use super::settings::{Key, Setting, Settings, TableFile};
use super::table::Source;
use super::workspace::{Opened, Workspace};
use super::{Refusal, amend, examples, rename, start, workbook};

pub type Reply = Result<Vec<u8>, Refusal>;

pub struct Api {
    workspace: Workspace,
    samples: Samples,
    /// What lets a page [find the next run](super::address).
    key: String,
}

/// A draft, and what is asked about it.
#[derive(Deserialize)]
struct About<T> {
    draft: Sent,
    #[serde(flatten)]
    asked: T,
}

#[derive(Deserialize)]
struct Nothing {}

impl Api {
    pub fn new(workspace: Workspace, key: String) -> Api {
        Api { workspace, samples: Samples::default(), key }
    }

    /// The reply to the request of this name. Both are JSON, but for files. The name of one that
    /// the page sends follows a slash.
    pub fn answer(&self, name: &str, body: &[u8]) -> Reply {
        let (name, file) = name.split_once('/').unwrap_or((name, ""));
        let (file, workspace) = (percent_decode_str(file).decode_utf8_lossy(), &self.workspace);
        match name {
            "open" => self.open(parse(body)?),
            "start" => reply(start::blank(workspace, &parse::<String>(body)?)?),
            "import" => reply(start::from_file(workspace, &file, body)?),
            "events" => reply(self.samples.keep(&file, body)),
            "amend" => amended(parse(body)?),
            "check" => self.about(body, |draft, Nothing {}| check(draft)),
            "rename" => self.about(body, |draft, Rename { path, to }| {
                reply(rename::follow(draft, &path, to.as_deref())?)
            }),
            "save" => self.about(body, |draft, Save { stamp }| {
                reply(workspace.save(draft, stamp.as_deref())?)
            }),
            "export" => self.about(body, |draft, Nothing {}| workbook::export(draft)),
            "examples" => self.about(body, |draft, Nothing {}| examples::run(draft)),
            "record" => self.about(body, |draft, it: Question| it.record(draft)),
            "try" => self.about(body, |draft, it: Question| it.try_event(draft)),
            "analyze" => self.about(body, |draft, it: Question| it.analyze(draft)),
            "coverage" => self.about(body, |draft, it: Question| it.coverage(draft)),
            "diff" => self.about(body, |draft, it: Question| it.diff(draft)),
            "usage" => self.about(body, |draft, it| self.samples.usage(draft, it)),
            "replay" => self.about(body, |draft, it| self.samples.replay(draft, it)),
            _ => Err(format!("there is no request `{name}`").into()),
        }
    }

    fn about<T: DeserializeOwned>(
        &self,
        body: &[u8],
        answer: impl FnOnce(&Draft<'_>, T) -> Reply,
    ) -> Reply {
        let About { draft, asked } = parse(body)?;
        answer(&Draft::new(&self.workspace, draft)?, asked)
    }

    /// The model file, and each of the page's tables that is no longer what it has.
    fn open(&self, Open { tables }: Open) -> Reply {
        #[derive(Serialize)]
        struct Content<'a> {
            name: &'a str,
            folder: String,
            key: &'a str,
            types: [String; Kind::SCALARS.len()],
            zones: Vec<&'static str>,
            #[serde(flatten)]
            model: Opened,
            sources: Vec<Option<Arc<Source>>>,
        }
        reply(Content {
            name: &self.workspace.name,
            folder: self.workspace.folder.display().to_string(),
            key: &self.key,
            types: Kind::SCALARS.map(|kind| kind.to_string()),
            zones: chrono_tz::TZ_VARIANTS.iter().map(|zone| zone.name()).collect(),
            model: self.workspace.open()?,
            sources: tables.iter().map(|held| held.renewed(&self.workspace)).collect(),
        })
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
    #[serde(default)]
    tables: Vec<Held>,
}

/// A table that the page has.
#[derive(Deserialize)]
struct Held {
    source: String,
    named: TableFile,
    /// The file that its edits go to.
    file: String,
    /// That of what the page last saw where the table now is.
    stamp: Option<String>,
}

impl Held {
    /// The table as it is now, unless that is what the page has and this run knows.
    fn renewed(&self, workspace: &Workspace) -> Option<Arc<Source>> {
        let copy = (self.file != self.named.file).then_some(&*self.file);
        let source = match copy.filter(|copy| matches!(workspace.read(copy), Ok(Some(_)))) {
            Some(copy) => workspace.open_table(&self.named.of_copy(copy), None),
            None => workspace.open_table(&self.named, copy),
        };
        let is_known = source.id == self.source
            || (source.stamp.is_some() && workspace.source(&self.source).is_ok());
        (!is_known || source.stamp != self.stamp).then_some(source)
    }
}

/// What the engine makes of a draft.
fn check(draft: &Draft<'_>) -> Reply {
    #[derive(Serialize)]
    struct Content<'a> {
        text: &'a str,
        /// Text that is not TOML has none, and no outline.
        settings: Option<Setting<'a>>,
        outline: Option<Outline<'a>>,
        /// The tables that the page does not have yet.
        sources: Vec<&'a Source>,
        #[serde(flatten)]
        problems: Problems<'a>,
        /// Whether it loads, which it does in spite of some errors.
        runs: bool,
    }
    let (survey, settings) = (draft.survey(), Settings::parse(&draft.text));
    reply(Content {
        text: &draft.text,
        settings: settings.as_ref().map(Settings::root),
        outline: settings.as_ref().map(|settings| Outline::new(settings, draft, &survey)),
        sources: draft.opened.iter().map(|&at| &*draft.tables[at].source).collect(),
        problems: Problems::place(&survey.report, draft, settings.as_ref()),
        runs: survey.model(None).is_ok(),
    })
}

#[derive(Deserialize)]
struct Amend {
    text: String,
    changes: Vec<amend::Change>,
}

fn amended(Amend { text, changes }: Amend) -> Reply {
    reply(amend::amend(&text, &changes)?)
}

#[derive(Deserialize)]
struct Rename {
    path: Vec<Key>,
    /// Without one, what is at the path is to be removed.
    to: Option<String>,
}

#[derive(Deserialize)]
struct Save {
    /// That of the model file, as the page last saw it.
    stamp: Option<String>,
}
