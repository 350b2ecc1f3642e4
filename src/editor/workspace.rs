//! The model's files on the disk. The rest of the editor reaches them only through here.

use std::collections::BTreeMap;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::Serialize;

use super::Refusal;
use super::draft::Draft;
use super::replace::{Found, recover, replace, stamp};
use super::settings::{self, Settings, TableFile};
use super::table::{Edited, Source};
use crate::model::Bundle;

pub struct Workspace {
    pub folder: PathBuf,
    /// The model's file in that folder.
    pub name: String,
    /// The tables that pages have opened, by their ids.
    sources: Mutex<BTreeMap<String, Arc<Source>>>,
    /// Held while files are replaced.
    writing: Mutex<()>,
}

/// The model file as it is on the disk.
#[derive(Serialize)]
pub struct Opened {
    /// With plain line ends. A file that is missing or blank has none.
    pub text: Option<String>,
    stamp: Option<String>,
    /// Whether opening it finished a save that had been cut off.
    recovered: bool,
}

/// The stamps of the files after a save.
#[derive(Serialize)]
pub struct Saved {
    model: String,
    /// By the id of the source.
    tables: BTreeMap<String, String>,
}

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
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
        let (folder, name, (sources, writing)) =
            (folder.to_owned(), name.to_owned(), Default::default());
        let workspace = Workspace { folder, name, sources, writing };
        workspace.model_file().map_err(|error| refuse(&error))?;
        Ok(workspace)
    }

    fn find(&self, name: &str) -> io::Result<Found> {
        Found::read(&self.folder, name)
    }

    fn model_file(&self) -> io::Result<Option<String>> {
        self.find(&self.name)?.content.map(String::from_utf8).transpose().map_err(io::Error::other)
    }

    /// Reads a file for a draft. One outside the model's folder has to be named by the saved model.
    pub fn read(&self, name: &str) -> io::Result<Option<Vec<u8>>> {
        let is_saved = || {
            let text =
                self.model_file().ok().flatten().map(|text| plain(&text)).unwrap_or_default();
            let mut others = Vec::new();
            gather(&text, &mut |name| {
                others.push(name.to_owned());
                self.find(name).ok()?.content
            });
            others
                .into_iter()
                .chain(settings::table_files(&text).into_iter().map(|it| it.file))
                .any(|it| it == name)
        };
        if !self.is_inside(name) && !is_saved() {
            return Err(io::Error::other(
                "it is outside the model's folder, so it opens once you save",
            ));
        }
        Ok(self.find(name)?.content)
    }

    fn is_inside(&self, name: &str) -> bool {
        let goes_down =
            |part: Component<'_>| matches!(part, Component::Normal(_) | Component::CurDir);
        let path = self.folder.join(name);
        let real = path.ancestors().find_map(|it| it.canonicalize().ok());
        Path::new(name).components().all(goes_down)
            && real
                .zip(self.folder.canonicalize().ok())
                .is_some_and(|(it, folder)| it.starts_with(folder))
    }

    /// The files that a model of this text needs besides its own tables, as far as they can be read.
    pub fn other_files(&self, text: &str) -> Vec<(String, Vec<u8>)> {
        let mut files = Vec::new();
        gather(text, &mut |name| {
            Some(files.push_mut((name.to_owned(), self.read(name).ok()??)).1.clone())
        });
        files
    }

    pub fn open(&self) -> Result<Opened, Refusal> {
        let _not_during_a_save = locked(&self.writing);
        let tables = |text: &str| {
            let tables = settings::table_files(&plain(text));
            tables.iter().filter_map(|table| self.find(&table.file).ok()).collect()
        };
        let recovered = self.find(&self.name).and_then(|model| recover(&model, tables));
        let recovered =
            recovered.map_err(|error| format!("cannot finish the last save: {error}"))?;
        let written =
            self.model_file().map_err(|error| format!("cannot read the model: {error}"))?;
        let text = written.as_deref().map(plain).filter(|text| !text.trim().is_empty());
        Ok(Opened { text, stamp: written.as_deref().map(str::as_bytes).map(stamp), recovered })
    }

    /// A table as it is on the disk now. `copy` is the name that its copy already has, if any.
    pub fn open_table(&self, table: &TableFile, copy: Option<&str>) -> Arc<Source> {
        let content = self.read(&table.file);
        let id = stamp((content.as_ref().map_err(io::Error::to_string), format!("{table:?}")));
        let copy = copy.filter(|name| {
            name.ends_with(".csv") && Path::new(name).parent() == Path::new(&table.file).parent()
        });
        let is_of_use = |known: &Arc<Source>| {
            known.copy().is_none_or(|name| copy.map_or_else(|| self.is_free(name), |it| it == name))
        };
        // The id of a sealed file goes on with the name of its copy.
        let known = locked(&self.sources)
            .values()
            .find(|it| it.id.starts_with(&id) && is_of_use(it))
            .cloned();
        known.unwrap_or_else(|| {
            let free_name = |stem: &str| copy.map_or_else(|| self.free_name(stem), str::to_owned);
            let mut source = Source::new(id, table.clone(), content, free_name);
            source.id += &source.copy().map(stamp).unwrap_or_default();
            locked(&self.sources).entry(source.id.clone()).or_insert(source.into()).clone()
        })
    }

    fn is_free(&self, name: &str) -> bool {
        self.folder.join(name).symlink_metadata().is_err()
    }

    /// The name of a CSV file that does not exist.
    pub fn free_name(&self, stem: &str) -> String {
        let numbered = (2..).map(|number| format!("{stem}-{number}.csv"));
        let mut names = [format!("{stem}.csv")].into_iter().chain(numbered);
        names.find(|name| self.is_free(name)).expect("numbers never end")
    }

    pub fn source(&self, id: &str) -> Result<Arc<Source>, Refusal> {
        locked(&self.sources).get(id).cloned().ok_or(Refusal::Forgotten)
    }

    /// The model as it is on the disk now.
    pub fn saved(&self) -> Option<Bundle> {
        Bundle::open(self.folder.join(&self.name)).ok()
    }

    /// Writes the files that `draft` changes, unless any differs from what the page has `seen`.
    pub fn save(&self, draft: &Draft<'_>, seen: Option<&str>) -> Result<Saved, Refusal> {
        let _one_at_a_time = locked(&self.writing);
        let (mut changed, mut tables) = (Vec::new(), BTreeMap::new());
        for table in &draft.tables {
            self.check_origin(table)?;
            if table.is_writable() {
                let content = table.content()?;
                tables.insert(table.source.id.clone(), stamp(&content));
                let found =
                    self.find_as_seen(&table.file, table.stamp.as_deref(), Some(&content))?;
                changed
                    .extend((found.content.as_ref() != Some(&content)).then_some((found, content)));
            }
        }
        let present = self.model_file().ok().flatten().unwrap_or_default();
        let content = spelt_like(&draft.text, &present).into_bytes();
        let (found, model) =
            (self.find_as_seen(&self.name, seen, Some(&content))?, stamp(&content));
        // The model's replacement is what makes those of several tables count together.
        if found.content.as_ref() != Some(&content) || changed.len() > 1 {
            changed.push((found, content));
        }
        replace(&changed)?;
        Ok(Saved { model, tables })
    }

    /// A file that is never rewritten must be as it was opened, until a copy has taken its place.
    fn check_origin(&self, table: &Edited) -> Result<(), Refusal> {
        let Source { table: named, stamp, .. } = &*table.source;
        let is_replaced = table.is_copy() && table.stamp.is_some();
        if table.source.copy().is_some() && !is_replaced {
            self.find_as_seen(&named.file, stamp.as_deref(), None)?;
        }
        Ok(())
    }

    /// A file, if it has the stamp that was `seen` or else the content that is `wanted`.
    fn find_as_seen(
        &self,
        name: &str,
        seen: Option<&str>,
        wanted: Option<&[u8]>,
    ) -> Result<Found, Refusal> {
        let found = self.find(name).map_err(|error| format!("cannot write `{name}`: {error}"))?;
        if found.stamp().as_deref() == seen
            || (wanted.is_some() && found.content.as_deref() == wanted)
        {
            return Ok(found);
        }
        let what = if found.content.is_some() { "has changed" } else { "was removed" };
        Err(Refusal::Conflict(format!("`{name}` {what} since the editor read it.")))
    }

    /// Writes a new model, which is the last of `files`. No file that has other content is replaced.
    pub fn create(&self, files: Vec<(String, Vec<u8>)>) -> Result<(), Refusal> {
        let (_one_at_a_time, mut new) = (locked(&self.writing), Vec::new());
        for (name, content) in files {
            let found =
                self.find(&name).map_err(|error| format!("cannot write `{name}`: {error}"))?;
            match &found.content {
                Some(present) if *present == content => {}
                Some(present) if !present.trim_ascii().is_empty() => {
                    return Err(format!("the folder already has another `{name}`").into());
                }
                _ if !self.is_inside(&name) => return Err(format!("cannot write `{name}`").into()),
                _ => new.push((found, content)),
            }
        }
        Ok(replace(&new)?)
    }
}

/// Has `read` fetch each file that a model needs besides its own tables: its examples in JSON Lines,
/// and the decisions that it runs, with their files.
fn gather(text: &str, read: &mut dyn FnMut(&str) -> Option<Vec<u8>>) {
    let settings = Settings::parse(text);
    for named in settings.iter().flat_map(Settings::other_files) {
        let name = named.as_text().unwrap_or_default();
        let model = read(name).filter(|_| named.name == "model").unwrap_or_default();
        let folder = &name[..name.rfind(std::path::is_separator).map_or(0, |at| at + 1)];
        for TableFile { file, .. } in
            settings::table_files(&plain(&String::from_utf8_lossy(&model)))
        {
            read(&if Path::new(&file).is_absolute() { file } else { format!("{folder}{file}") });
        }
    }
}

/// Without a byte-order mark, and with plain line ends.
fn plain(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n")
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
