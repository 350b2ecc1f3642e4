//! The model's files on the disk. The rest of the editor reaches them only through here.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Refusal;
use super::draft::Draft;
use super::replace::{Found, recover, replace, stamp};
use super::settings::{self, TableFile};
use super::table::Source;
use crate::model::Bundle;

/// A digest of each file that a page has seen, by its name. One that did not exist has none.
pub type Stamps = BTreeMap<String, Option<String>>;

pub struct Workspace {
    pub folder: PathBuf,
    /// The model's file in that folder.
    pub name: String,
    known: Mutex<Known>,
}

/// What pages have opened. A draft can name nothing else, so it reaches no other file.
#[derive(Default)]
struct Known {
    sources: BTreeMap<String, Arc<Source>>,
    /// The files that the model names besides its tables.
    others: BTreeMap<String, Vec<u8>>,
}

/// A model as it was opened.
pub struct Opened {
    /// The model file, with plain line ends.
    pub text: String,
    pub sources: Vec<Arc<Source>>,
    pub stamps: Stamps,
    /// Whether opening it finished a save that had been cut off.
    pub was_recovered: bool,
}

impl Workspace {
    pub fn new(model: &Path) -> io::Result<Workspace> {
        let refuse = |why: &dyn std::fmt::Display| {
            io::Error::other(format!("cannot edit {}: {why}", model.display()))
        };
        let path = std::path::absolute(model)?;
        let name = path.file_name().and_then(|name| name.to_str());
        let (Some(folder), Some(name), false) = (path.parent(), name, path.is_dir()) else {
            return Err(refuse(&"name a model file, such as model.toml"));
        };
        if crate::formats::source::Format::of_path(&path).is_some() {
            return Err(refuse(
                &"name the model's .toml file; `rowmatch init` writes one for a table",
            ));
        }
        if !folder.is_dir() {
            return Err(refuse(&"its folder does not exist"));
        }
        let workspace =
            Workspace { folder: folder.to_owned(), name: name.to_owned(), known: Mutex::default() };
        workspace.model_file().map_err(|error| refuse(&error))?;
        Ok(workspace)
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn find(&self, name: &str) -> io::Result<Found> {
        Found::read(&self.folder, name)
    }

    fn model_file(&self) -> io::Result<Option<String>> {
        self.find(&self.name)?.content.map(String::from_utf8).transpose().map_err(io::Error::other)
    }

    fn recover(&self) -> io::Result<bool> {
        let _not_during_a_save = self.known();
        recover(&self.find(&self.name)?, |text| {
            let tables = settings::table_files(text.trim_start_matches('\u{feff}'));
            tables.iter().filter_map(|table| self.find(&table.file).ok()).collect()
        })
    }

    /// Reads the model and its tables. If it has no file, `start` may name the kind of a new one.
    pub fn open(&self, start: Option<&str>) -> Result<Option<Opened>, Refusal> {
        let was_recovered =
            self.recover().map_err(|error| format!("cannot finish the last save: {error}"))?;
        let written =
            self.model_file().map_err(|error| format!("cannot read the model: {error}"))?;
        let mut stamps =
            Stamps::from([(self.name.clone(), written.as_deref().map(str::as_bytes).map(stamp))]);
        let text = match (written.as_deref().filter(|text| !text.trim().is_empty()), start) {
            (Some(text), _) => text.trim_start_matches('\u{feff}').replace("\r\n", "\n"),
            (None, Some(kind)) => {
                let stem = Path::new(&self.name).with_extension("");
                let stem = if stem == Path::new("model") { Path::new("table") } else { &stem };
                settings::starter(kind, &self.free_name(&stem.to_string_lossy(), &stamps))?
            }
            (None, None) => return Ok(None),
        };
        let sources = settings::table_files(&text)
            .into_iter()
            .map(|table| self.open_table(table, &mut stamps));
        let sources: Vec<Arc<Source>> = sources.collect();

        let mut bundle = Bundle::new(self.folder.join(&self.name), &text).with_disk();
        sources.iter().for_each(|source| bundle.insert(&source.table.file, source.heading()));
        bundle.survey(chrono::Utc::now());
        let others = bundle.files().filter(|(name, _)| !stamps.contains_key(*name));
        // Once a sheet's edits go to a copy, a constant may still need its workbook.
        let others = others.chain(sources.iter().filter_map(|source| source.sealed_file()));
        self.known().others.extend(others.map(|(name, bytes)| (name.to_owned(), bytes.to_vec())));
        Ok(Some(Opened { text, sources, stamps, was_recovered }))
    }

    fn open_table(&self, table: TableFile, stamps: &mut Stamps) -> Arc<Source> {
        let content = self.find(&table.file).map(|file| file.content);
        let digest = content.as_ref().ok().and_then(|content| content.as_ref().map(stamp));
        let stem = Path::new(&table.file).with_extension("");
        let stem = stem.to_string_lossy();
        let sheet = table
            .notation
            .sheet
            .as_ref()
            .map(|sheet| format!("-{}", sheet.replace(['/', '\\'], "-")));
        stamps.insert(table.file.clone(), digest.clone());
        let copy = self.free_name(
            &format!("{}{}", stem.trim_end_matches(".csv"), sheet.unwrap_or_default()),
            stamps,
        );
        stamps.insert(copy.clone(), None);
        let id = stamp(format!("{digest:?} {table:?} {copy}"));
        let mut known = self.known();
        let source = known.sources.entry(id.clone());
        source.or_insert_with(|| Arc::new(Source::new(id, table, content, copy))).clone()
    }

    /// The name of a CSV file that does not exist, and is not `planned` either.
    fn free_name(&self, stem: &str, planned: &Stamps) -> String {
        let numbered = (2..).map(|number| format!("{stem}-{number}.csv"));
        let is_free = |name: &String| {
            !planned.contains_key(name) && self.folder.join(name).symlink_metadata().is_err()
        };
        [format!("{stem}.csv")]
            .into_iter()
            .chain(numbered)
            .find(is_free)
            .expect("numbers never end")
    }

    pub fn source(&self, id: &str) -> Result<Arc<Source>, Refusal> {
        self.known().sources.get(id).cloned().ok_or_else(|| "this table was never opened".into())
    }

    /// A model of this text that has all its files but the tables, and never touches the disk.
    pub fn bundle(&self, text: &str) -> Bundle {
        let mut bundle = Bundle::new(&self.name, text);
        self.known().others.iter().for_each(|(name, bytes)| bundle.insert(name, bytes.clone()));
        bundle
    }

    /// The model as it is on the disk now.
    pub fn saved(&self) -> Option<Bundle> {
        Bundle::open(self.folder.join(&self.name)).ok()
    }

    /// Writes the files that `draft` changes, unless any file differs from its stamp.
    pub fn save(&self, draft: &Draft, mut stamps: Stamps) -> Result<Stamps, Refusal> {
        let tables = draft.tables(self)?;
        let mut files = Vec::new();
        for table in tables.iter().filter(|table| table.is_writable()) {
            files.push((table.file, table.content()?));
        }
        let _one_at_a_time = self.known();
        let model = self.model_file().ok().flatten().unwrap_or_default();
        files.push((&self.name, spelt_like(&draft.text, &model).into_bytes()));

        let mut changed = Vec::new();
        for (name, content) in files {
            let found =
                self.find(name).map_err(|error| format!("cannot write `{name}`: {error}"))?;
            let seen = stamps.insert(name.to_owned(), Some(stamp(&content))).flatten();
            let differs = found.content.as_ref() != Some(&content);
            if differs && found.stamp() != seen {
                let what = if found.content.is_some() { "has changed" } else { "was removed" };
                return Err(Refusal::Conflict(format!(
                    "`{name}` {what} since the editor read it."
                )));
            }
            // The model's replacement is what makes those of several tables count together.
            if differs || (name == self.name && changed.len() > 1) {
                changed.push((found, content));
            }
        }
        replace(&changed)?;
        Ok(stamps)
    }
}

/// `text` with the byte-order mark and the line ends of the file that it replaces.
fn spelt_like(text: &str, present: &str) -> String {
    let plain = present.trim_start_matches('\u{feff}');
    let mark = &present[..present.len() - plain.len()];
    match plain.contains("\r\n") {
        true if plain.replace("\r\n", "\n") == text => present.to_owned(),
        true => format!("{mark}{}", text.replace('\n', "\r\n")),
        false => format!("{mark}{text}"),
    }
}
