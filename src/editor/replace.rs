//! Replaces a model and its tables together, even if the disk fills up or the process is killed.
//!
//! Each new file is first written in full beside the one that it replaces, the model's last. Once
//! that one is there the save counts, and [`recover`] finishes what is left of it.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};

use crate::draft_file::{self, DraftFile};

/// A file as it was found.
pub struct Found {
    pub name: String,
    /// Past any link, so that the link stays.
    path: PathBuf,
    /// None if it does not exist.
    pub content: Option<Vec<u8>>,
}

pub fn stamp(content: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    content.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

impl Found {
    pub fn read(folder: &Path, name: &str) -> io::Result<Found> {
        let path = folder.join(name);
        let content = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            outcome => Some(outcome?),
        };
        Ok(Found { name: name.to_owned(), path: fs::canonicalize(&path).unwrap_or(path), content })
    }

    pub fn stamp(&self) -> Option<String> {
        self.content.as_ref().map(stamp)
    }

    /// Where its replacement waits. That depends on its content, so a replacement that was left
    /// behind is never taken for a file that has changed since.
    fn beside(&self) -> PathBuf {
        let stamp = stamp((self.path.file_name(), &self.content));
        self.path.with_file_name(format!(".rowmatch-{stamp}.new"))
    }

    fn prepare(&self, content: &[u8]) -> io::Result<()> {
        DraftFile::put_aside(&self.path, content, &self.beside())
    }

    fn complete(&self) -> io::Result<()> {
        draft_file::rename(&self.beside(), &self.path)
    }

    fn discard(&self) {
        let _ = fs::remove_file(self.beside());
    }

    fn restore(&self) -> io::Result<()> {
        match &self.content {
            Some(content) => self.prepare(content).and_then(|()| self.complete()),
            None => fs::remove_file(&self.path),
        }
    }
}

/// Gives each file its new content, or else none. Of several, the last must be the model.
pub fn replace(files: &[(Found, Vec<u8>)]) -> Result<(), String> {
    for (file, content) in files {
        file.prepare(content).map_err(|error| give_up(files, 0, file, error))?;
    }
    complete(files)
}

fn complete(files: &[(Found, Vec<u8>)]) -> Result<(), String> {
    for (replaced, (file, _)) in files.iter().enumerate() {
        file.complete().map_err(|error| give_up(files, replaced, file, error))?;
    }
    Ok(())
}

/// Takes back the files that are `replaced`, and says why.
fn give_up(files: &[(Found, Vec<u8>)], replaced: usize, file: &Found, error: io::Error) -> String {
    files.iter().rev().for_each(|(file, _)| file.discard());
    let stuck = files[..replaced].iter().filter(|(file, _)| file.restore().is_err());
    let stuck: String = stuck.map(|(file, _)| format!("; `{}` was saved", file.name)).collect();
    format!("cannot write `{}`: {error}{stuck}", file.name)
}

/// Finishes a save that was cut off after it counted, and tells whether there was one. What an
/// earlier cut left is removed. `tables` finds the tables that a model's text names.
pub fn recover(model: &Found, tables: impl Fn(&str) -> Vec<Found>) -> io::Result<bool> {
    let Ok(text) = fs::read_to_string(model.beside()) else {
        let text = String::from_utf8_lossy(model.content.as_deref().unwrap_or_default());
        tables(&text).iter().chain([model]).for_each(Found::discard);
        return Ok(false);
    };
    for file in tables(&text).iter().chain([model]) {
        if file.beside().exists() {
            file.complete()?;
        }
    }
    Ok(true)
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use super::*;

    const NAMES: [&str; 3] = ["a.csv", "b.csv", "model.toml"];

    /// Files that say `old` and are to say `new`.
    fn files() -> (TempDir, [(Found, Vec<u8>); 3]) {
        let folder = TempDir::new().unwrap();
        let files = NAMES.map(|name| {
            fs::write(folder.path().join(name), "old").unwrap();
            (Found::read(folder.path(), name).unwrap(), b"new".to_vec())
        });
        (folder, files)
    }

    fn recovered(folder: &TempDir) -> [String; 3] {
        let found = |name| Found::read(folder.path(), name).unwrap();
        recover(&found(NAMES[2]), |_| vec![found(NAMES[0]), found(NAMES[1])]).unwrap();
        NAMES.map(|name| fs::read_to_string(folder.path().join(name)).unwrap())
    }

    #[test]
    fn a_save_that_is_cut_off_at_any_step_ends_with_all_files_old_or_all_new() {
        for steps in 0..=6_usize {
            let (folder, files) = files();
            files.iter().take(steps).for_each(|(file, new)| file.prepare(new).unwrap());
            let completed = files.iter().take(steps.saturating_sub(3));
            completed.for_each(|(file, _)| file.complete().unwrap());
            assert_eq!(recovered(&folder), [if steps < 3 { "old" } else { "new" }; 3], "{steps}");
            assert_eq!(folder.path().read_dir().unwrap().count(), 3, "{steps}");
        }
    }

    #[test]
    fn recovery_leaves_a_file_that_has_changed_since() {
        let (folder, files) = files();
        files.iter().for_each(|(file, new)| file.prepare(new).unwrap());
        fs::write(folder.path().join("b.csv"), "theirs").unwrap();
        assert_eq!(recovered(&folder), ["new", "theirs", "new"]);
    }

    #[test]
    fn a_file_that_cannot_be_replaced_takes_the_others_back() {
        let (folder, files) = files();
        files.iter().for_each(|(file, new)| file.prepare(new).unwrap());
        fs::remove_file(&files[1].0.path).unwrap();
        fs::create_dir(&files[1].0.path).unwrap();
        assert!(complete(&files).unwrap_err().starts_with("cannot write `b.csv`"));
        assert_eq!([0, 2].map(|at| fs::read_to_string(&files[at].0.path).unwrap()), ["old"; 2]);
        assert_eq!(folder.path().read_dir().unwrap().count(), 3);
    }
}
