//! The models that serve, kept in step with their files.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use arc_swap::{ArcSwap, ArcSwapOption};
use percent_encoding::percent_decode_str;

use super::find;
use super::log::Log;
use super::metrics::Meter;
use super::refusal::{Cause, Refusal};
use super::version::Version;
use crate::live::{SwapError, Watch, WatchGroup};
use crate::model::Bundle;

/// How often the folders are searched, unless that would take over a tenth of the time.
const SEARCH: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Catalog {
    entries: ArcSwap<BTreeMap<String, Arc<Entry>>>,
    /// Why some files that have appeared have no entry.
    pub problems: ArcSwap<BTreeSet<String>>,
}

/// A model file, through all its versions.
pub struct Entry {
    pub name: String,
    pub path: PathBuf,
    version: ArcSwapOption<Version>,
    /// Why the files as they are do not serve.
    pub problem: ArcSwapOption<String>,
    pub meter: Meter,
}

impl Catalog {
    pub fn entries(&self) -> Arc<BTreeMap<String, Arc<Entry>>> {
        self.entries.load_full()
    }

    /// The model of this name, as a URL spells it.
    pub fn get(&self, name: &str) -> Result<Arc<Entry>, Refusal> {
        let name = percent_decode_str(name).decode_utf8_lossy();
        let unknown =
            || Cause::NotFound.because(format!("there is no model `{name}`; `/models` lists them"));
        self.entries.load().get(&*name).cloned().ok_or_else(unknown)
    }

    /// The files that the models were read from.
    pub fn files(&self) -> Vec<PathBuf> {
        let entries = self.entries();
        let versions = entries.values().filter_map(|entry| entry.version().ok());
        versions.flat_map(|version| version.model.files().to_vec()).collect()
    }

    fn change(&self, change: impl FnOnce(&mut BTreeMap<String, Arc<Entry>>)) {
        let mut entries = (*self.entries()).clone();
        change(&mut entries);
        self.entries.store(entries.into());
    }
}

impl Entry {
    fn new(path: &Path) -> Arc<Entry> {
        let (version, problem, meter) = Default::default();
        Arc::new(Entry { name: find::name(path), path: path.to_owned(), version, problem, meter })
    }

    /// The version that serves now.
    pub fn version(&self) -> Result<Arc<Version>, Refusal> {
        self.version.load_full().ok_or_else(|| {
            Cause::NotLoaded
                .because(format!("the model `{}` has not loaded; `/models` says why", self.name))
        })
    }

    fn serve(&self, version: Version, log: &Log) {
        let (hash, warnings) = (version.hash().to_owned(), version.model.warnings().to_string());
        self.version.store(Some(version.into()));
        self.problem.store(None);
        log.tell(format!("`{}` serves version {hash}\n{warnings}", self.name).trim_end());
    }

    /// Takes up a new state of the files if it may serve, and says whether it does.
    fn reload(&self, new: Result<Version, SwapError>, log: &Log) -> bool {
        let old = self.version().ok();
        let new = new.map_err(|error| error.to_string()).and_then(|new| {
            let Some(old) = &old else { return Ok(new) };
            let advice =
                "callers may rely on that, so give the model a new name or restart the server";
            old.followed_by(new).map_err(|why| format!("{why}; {advice}"))
        });
        self.meter.note_reload(new.is_ok());
        let refused = new.map(|new| self.serve(new, log)).inspect_err(|why| {
            self.problem.store(Some(Arc::new(why.clone())));
            log.tell(&match old {
                Some(old) => format!("`{}` still serves version {}\n{why}", self.name, old.hash()),
                None => format!("`{}` does not serve\n{why}", self.name),
            });
        });
        refused.is_ok()
    }
}

/// Adds models to a catalog as their files appear, and removes them as those go.
pub struct Keeper {
    catalog: Arc<Catalog>,
    folders: Vec<PathBuf>,
    watched: HashMap<PathBuf, Watched>,
    group: WatchGroup,
    log: Log,
}

struct Watched {
    name: String,
    /// Whether it was named as a file, and so stays even if that goes.
    stays: bool,
    /// Whether its file was missing at the last search. Some editors move a file away to save it.
    was_missing: bool,
    _watch: Watch,
}

impl Keeper {
    /// Loads the models at `paths`, all of which must be valid.
    pub fn open(paths: &[PathBuf], log: Log) -> Result<Keeper, String> {
        let (folders, files): (Vec<_>, Vec<_>) =
            paths.iter().cloned().partition(|path| path.is_dir());
        let group =
            WatchGroup::new().map_err(|error| format!("cannot watch the models: {error}"))?;
        let mut keeper =
            Keeper { catalog: Arc::default(), folders, watched: HashMap::new(), group, log };
        let (found, mut problems) = keeper.search();
        let named = files.iter().map(|path| (path, true));
        for (path, stays) in named.chain(found.iter().map(|path| (path, false))) {
            problems.extend(keeper.load(path, stays).err());
        }
        if !problems.is_empty() {
            return Err(Vec::from_iter(problems).join("\n\n"));
        }
        if keeper.watched.is_empty() {
            keeper.log.tell("there is no model yet: no `.toml` file has an [input]");
        }
        Ok(keeper)
    }

    pub fn catalog(&self) -> Arc<Catalog> {
        self.catalog.clone()
    }

    /// Follows the folders for as long as the channel is open.
    pub fn follow(mut self, is_serving: &Receiver<()>) {
        let mut pause = SEARCH;
        while is_serving.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
            let start = Instant::now();
            self.remove_missing();
            let (found, mut problems) = self.search();
            for path in found {
                // The watch reads it, once nobody writes to it any more.
                problems.extend(
                    self.add(Entry::new(&path), Bundle::new(path, "").with_disk(), false).err(),
                );
            }
            let known = self.catalog.problems.swap(problems.clone().into());
            problems.difference(&known).for_each(|problem| self.log.tell(problem));
            pause = SEARCH.max(start.elapsed() * 10);
        }
    }

    /// The model files of the folders that have no entry, and why some folders cannot be searched.
    fn search(&self) -> (Vec<PathBuf>, BTreeSet<String>) {
        let (mut found, mut problems) = (Vec::new(), BTreeSet::new());
        for file in self.folders.iter().flat_map(|folder| find::toml_files(folder)) {
            match file {
                Ok(path) if self.watched.contains_key(&path) || !find::may_be_model(&path) => {}
                Ok(path) => found.push(path),
                // A link that leads nowhere or in a circle hides no model, nor does `lost+found`.
                Err(error)
                    if error.io_error().is_none_or(|it| it.kind() == ErrorKind::NotFound) => {}
                Err(error) if error.path().is_some_and(|path| path.ends_with("lost+found")) => {}
                Err(error) => _ = problems.insert(format!("cannot search for models: {error}")),
            }
        }
        (found, problems)
    }

    fn load(&mut self, path: &Path, stays: bool) -> Result<(), String> {
        let invalid = |error: SwapError| format!("cannot serve {}\n{error}", path.display());
        let mut bundle = Bundle::open(path).map_err(|error| invalid(error.into()))?;
        let entry = Entry::new(path);
        if self.is_new(&entry)? {
            entry.serve(Version::load(&mut bundle).map_err(invalid)?, &self.log);
        }
        self.add(entry, bundle, stays)
    }

    /// Whether no entry has its name. Fails if that of another file has.
    fn is_new(&self, Entry { name, path, .. }: &Entry) -> Result<bool, String> {
        match self.catalog.entries().get(name) {
            None => Ok(true),
            Some(other) if other.path.canonicalize().ok() == path.canonicalize().ok() => Ok(false),
            Some(other) => Err(format!(
                "{} cannot be called `{name}`, as {} is; rename one of them",
                path.display(),
                other.path.display()
            )),
        }
    }

    fn add(&mut self, entry: Arc<Entry>, bundle: Bundle, stays: bool) -> Result<(), String> {
        if !self.is_new(&entry)? {
            return Ok(());
        }
        let (reloaded, log) = (entry.clone(), self.log.clone());
        let watch = self.group.watch(bundle, Version::load, move |new| reloaded.reload(new, &log));
        let _watch =
            watch.map_err(|error| format!("cannot watch {}: {error}", entry.path.display()))?;
        let watched = Watched { name: entry.name.clone(), stays, was_missing: false, _watch };
        self.watched.insert(entry.path.clone(), watched);
        self.catalog.change(|entries| _ = entries.insert(entry.name.clone(), entry));
        Ok(())
    }

    fn remove_missing(&mut self) {
        self.watched.retain(|path, watched| {
            let is_missing = !watched.stays && matches!(path.try_exists(), Ok(false));
            let is_gone = std::mem::replace(&mut watched.was_missing, is_missing) && is_missing;
            if is_gone {
                self.catalog.change(|entries| _ = entries.remove(&watched.name));
                self.log.tell(&format!("`{}` is gone", watched.name));
            }
            !is_gone
        });
    }
}
