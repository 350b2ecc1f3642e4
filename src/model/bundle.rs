//! Where the files of a model come from: memory, or the disk.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use rowmatch_ir::functions::{Host, HostFunction};

use super::document::Document;
use super::{Model, ModelError};
use crate::diagnostic::Report;
use crate::formats::source::Content;

/// The text of a model together with the bytes of the files that it names.
///
/// A bundle keeps each file that it reads from the disk. Once it has loaded, its [`text`] and
/// [`files`] are therefore all it takes to make the same model in another process.
///
/// [`text`]: Bundle::text
/// [`files`]: Bundle::files
///
/// ```
/// use rowmatch::{Bundle, Scratch};
///
/// let text = r#"
///     input = { age = "int" }
///     rules = { table = "plans.csv", conditions = ["age"], actions.plan = "string" }
/// "#;
/// let mut bundle = Bundle::new("plans.toml", text);
/// bundle.insert("plans.csv", "age,plan\n< 18,Junior\n>= 18,Adult\n");
/// assert_eq!(bundle.load()?.compile()?.find(&[45.into()], &mut Scratch::default())?, [2]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Bundle {
    path: PathBuf,
    text: String,
    files: Files,
    functions: Vec<Host>,
    input: Option<String>,
    keeps_trail: bool,
    /// When the last of its tables takes effect, if that was still to come when it was loaded.
    pub(crate) starts: Option<rowmatch_ir::Moment>,
}

/// The files that a model names.
#[derive(Clone, Debug, Default)]
pub(super) struct Files {
    held: BTreeMap<String, Content>,
    /// The names that were looked for on the disk, whether or not they were found.
    sought: BTreeSet<String>,
    /// The names that have been read since the model last began to load.
    used: BTreeSet<String>,
    /// Where the others are, if the disk may be read.
    folder: Option<PathBuf>,
}

impl Bundle {
    /// A model that never touches the disk. `path` is only what messages call it.
    pub fn new(path: impl Into<PathBuf>, text: impl Into<String>) -> Bundle {
        Bundle {
            path: path.into(),
            text: text.into(),
            files: Files::default(),
            functions: Vec::new(),
            input: None,
            keeps_trail: false,
            starts: None,
        }
    }

    /// Reads a model file. The files that it names are read from beside it when they are needed.
    pub fn open(path: impl AsRef<Path>) -> Result<Bundle, ModelError> {
        let mut bundle = Bundle::new(path.as_ref(), "").with_disk();
        bundle.reopen().map(|()| bundle)
    }

    /// Reads the model file again, and forgets the other files that came from the disk.
    pub(crate) fn reopen(&mut self) -> Result<(), ModelError> {
        for name in std::mem::take(&mut self.files.sought) {
            self.files.held.remove(&name);
        }
        self.text = std::fs::read_to_string(&self.path).map_err(|error| {
            let mut report = Report::default();
            report
                .error(&self.path.display().to_string(), format!("cannot read the model: {error}"));
            report
        })?;
        Ok(())
    }

    /// The model file and each file that was looked for on the disk, with what was found there.
    #[cfg(feature = "watch")]
    pub(crate) fn files_on_disk(&self) -> impl Iterator<Item = (PathBuf, Option<&[u8]>)> {
        let Files { held, sought, folder, .. } = &self.files;
        let named = folder.iter().flat_map(|folder| {
            sought.iter().map(|name| (folder.join(name), held.get(name).map(Content::as_ref)))
        });
        [(self.path.clone(), Some(self.text.as_bytes()))].into_iter().chain(named)
    }

    /// Lets it read the files that it does not hold from the disk, relative to its path.
    #[must_use]
    pub fn with_disk(mut self) -> Bundle {
        self.files.folder = Some(self.path.parent().unwrap_or(Path::new("")).to_owned());
        self
    }

    /// Lets the rules call `function`: as `#HOST.name(..)` in SpEL, and as `name(..)` in
    /// StreamBase expressions and cells. An error or a panic in it fails the event.
    ///
    /// Its result must depend on its arguments alone. It is called any number of times, on any
    /// thread, and while the model loads and compiles if its arguments are cells or constants.
    #[must_use]
    pub fn function<P>(mut self, name: &str, function: impl HostFunction<P>) -> Bundle {
        self.functions.push(Host::new(name, function));
        self
    }

    /// Says on which input of a flow the events arrive. A flow with several needs this to compile.
    #[must_use]
    pub fn on_input(mut self, name: impl Into<String>) -> Bundle {
        self.input = Some(name.into());
        self
    }

    /// Has the model keep a [trail](Model::with_trail) whenever it is loaded.
    #[must_use]
    pub fn with_trail(mut self) -> Bundle {
        self.keeps_trail = true;
        self
    }

    /// The input that [`on_input`](Self::on_input) has chosen.
    pub fn input(&self) -> Option<&str> {
        self.input.as_deref()
    }

    /// Sets the content of the file that the model calls `name`.
    pub fn insert(&mut self, name: impl Into<String>, content: impl Into<Vec<u8>>) {
        let name = name.into();
        self.files.sought.remove(&name);
        self.files.held.insert(name, content.into().into());
    }

    /// Replaces the text of the model, and keeps the files.
    pub fn set_text(&mut self, text: impl Into<String>) {
        self.text = text.into();
    }

    /// The path of the model file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The text of the model file.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The name and content of each file that it holds, in the order of the names.
    pub fn files(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.files.held.iter().map(|(name, content)| (name.as_str(), content.as_ref()))
    }

    /// Reads and typechecks the model.
    pub fn load(&mut self) -> Result<Model, ModelError> {
        self.load_as_of(Utc::now())
    }

    /// [`load`](Bundle::load), for a table that may have expired since `time`.
    pub fn load_as_of(&mut self, time: DateTime<Utc>) -> Result<Model, ModelError> {
        Model::read(self.document(&|_| time))
    }

    /// The same for tables that may have invalid cells, or have expired. It is not fit to run.
    pub(crate) fn load_with_invalid_cells(&mut self) -> Result<Model, ModelError> {
        let mut document = self.document(&|_| DateTime::<Utc>::MIN_UTC);
        document.report = Report::listing(usize::MAX);
        Model::read_with_invalid_cells(document)
    }

    /// [`load`](Bundle::load), as of a time that may be written in the model's own zone.
    #[cfg(feature = "cli")]
    pub(crate) fn load_at(&mut self, now: super::document::Now<'_>) -> Result<Model, ModelError> {
        Model::read(self.document(now))
    }

    pub(super) fn document<'d>(&'d mut self, now: super::document::Now<'d>) -> Document<'d> {
        self.files.used.clear();
        let mut document = Document::new(&self.path, &self.text, &mut self.files, now);
        document.keeps_trail = self.keeps_trail;
        (document.functions, document.input) = (&self.functions, self.input.as_deref());
        self.starts = None;
        document.starts = Some(&mut self.starts);
        document
    }
}

impl Files {
    /// The content of each file that has been read, in the order of their names.
    pub(super) fn used(&self) -> impl Iterator<Item = &[u8]> {
        self.used.iter().filter_map(|name| self.held.get(name)).map(Content::as_ref)
    }

    /// The content of the file that the model calls `name`.
    pub(super) fn read(&mut self, name: &str) -> io::Result<Content> {
        self.used.insert(name.to_owned());
        if let Some(content) = self.held.get(name) {
            return Ok(content.clone());
        }
        let Some(folder) = &self.folder else {
            let message = "no file of this name was given with the model";
            return Err(io::Error::new(io::ErrorKind::NotFound, message));
        };
        self.sought.insert(name.to_owned());
        let content = Content::read(&folder.join(name))?;
        self.held.insert(name.to_owned(), content.clone());
        Ok(content)
    }
}
