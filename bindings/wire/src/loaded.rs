//! Loading and compiling, once or whenever the files change.

use std::io;
use std::path::Path;
use std::sync::Arc;

use chrono::{DateTime, Utc};
use rowmatch::{Bundle, Matcher, Model, SwapError, Watch};

use crate::format::Reader;
use crate::results::{Forms, ResultWriter};

/// A compiled model, with all that it was made from.
pub struct Loaded {
    pub(crate) bundle: Bundle,
    pub(crate) model: Model,
    pub(crate) results: ResultWriter,
    forms: Forms,
    /// The time that its rules see as now, unless a call has another.
    pub as_of: Option<DateTime<Utc>>,
    /// Its native code.
    pub matcher: Arc<Matcher>,
}

impl Loaded {
    /// Loads what `request` names: a path, the model's text unless it is to be read from there, a
    /// count of tables each with its name and content, a flow's input or null, `as_of` or null, and
    /// a byte each for the trail and for the forms of values. It may go on with the time at which
    /// tables must not have expired, and a byte that allows tables which the model does not name.
    pub fn load(request: &[u8]) -> Result<Loaded, String> {
        let mut from = Reader(request);
        let path = Path::new(from.text());
        let mut bundle = match from.optional_text() {
            Some(text) => Bundle::new(path, text),
            None => Bundle::open(path).map_err(sentences)?,
        };
        let tables = Vec::from_iter((0..from.count()).map(|_| (from.text(), from.blob())));
        tables.iter().for_each(|&(name, content)| bundle.insert(name, content));
        if let Some(stream) = from.optional_text() {
            bundle = bundle.on_input(stream);
        }
        let as_of = from.optional_instant();
        if from.byte() != 0 {
            bundle = bundle.with_trail();
        }
        let forms = Forms::ALL[usize::from(from.byte())];
        let (time, allows_spares) = match from.0 {
            [] => (None, false),
            _ => (from.optional_instant(), from.byte() != 0),
        };
        let loaded = Loaded::new(&mut bundle, time, as_of, forms).map_err(sentences)?;
        // A misspelt name would leave the file on the disk in use, in silence.
        let is_named = |name: &str| loaded.model.files().contains(&path.with_file_name(name));
        match tables.iter().find(|(name, _)| !allows_spares && !is_named(name)) {
            Some((name, _)) => Err(format!("the model names no table `{name}`")),
            None => Ok(loaded),
        }
    }

    fn new(
        bundle: &mut Bundle,
        time: Option<DateTime<Utc>>,
        as_of: Option<DateTime<Utc>>,
        forms: Forms,
    ) -> Result<Loaded, SwapError> {
        let model = bundle.load_as_of(as_of.or(time).unwrap_or_else(Utc::now))?;
        let matcher = Arc::new(model.compile()?);
        let results = ResultWriter::new(&matcher, forms);
        Ok(Loaded { bundle: bundle.clone(), model, results, forms, as_of, matcher })
    }

    /// Fails unless the callers of `old` can carry on with this.
    pub fn check_replaces(&self, old: &Loaded) -> Result<(), String> {
        SwapError::check(&old.matcher, &self.matcher).map_err(sentences)
    }

    /// Roughly how many bytes it holds, which a garbage collector cannot see.
    pub fn size(&self) -> usize {
        let files = self.bundle.files().map(|(_, content)| content.len());
        (1 << 16) + self.matcher.index_bytes() + 2 * files.sum::<usize>()
    }

    /// On another thread, gives `report` each new state of the files, or why it cannot serve.
    pub fn watch(
        &self,
        mut report: impl FnMut(Result<Loaded, String>) + Send + 'static,
    ) -> io::Result<Watch> {
        let (as_of, forms, mut serving) = (self.as_of, self.forms, self.matcher.clone());
        let install = move |outcome: Result<Loaded, SwapError>| {
            let outcome = outcome.and_then(|new| {
                SwapError::check(&serving, &new.matcher)?;
                serving = new.matcher.clone();
                Ok(new)
            });
            let serves = outcome.is_ok();
            report(outcome.map_err(sentences));
            serves
        };
        self.bundle.clone().watch(move |bundle| Loaded::new(bundle, None, as_of, forms), install)
    }
}

fn sentences(error: impl ToString) -> String {
    error.to_string().trim_end().to_owned()
}
