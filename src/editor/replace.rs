//! Replaces a model and its tables together, even if the disk fills up or the process is killed.
//!
//! Each new file is first written in full beside the one that it replaces, the model's last. Once
//! that one is there the save counts, and [`recover`] finishes what is left of it.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// The endings of a replacement that is being written, and of one that is whole.
const PART: &str = "part";
const WHOLE: &str = "new";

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
    fn beside(&self, ending: &str) -> PathBuf {
        let stamp = stamp((self.path.file_name(), &self.content));
        self.path.with_file_name(format!(".rowmatch-{stamp}.{ending}"))
    }

    fn prepare(&self, content: &[u8]) -> io::Result<()> {
        let permissions = fs::metadata(&self.path).map(|file| file.permissions()).ok();
        if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
            return Err(io::Error::other("the file is read-only"));
        }
        self.discard();
        let part = self.beside(PART);
        let mut file = File::create_new(&part)?;
        permissions.map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
        file.write_all(content)?;
        file.sync_all()?;
        drop(file);
        rename(&part, &self.beside(WHOLE))
    }

    fn complete(&self) -> io::Result<()> {
        rename(&self.beside(WHOLE), &self.path)
    }

    fn discard(&self) {
        for ending in [WHOLE, PART] {
            let _ = fs::remove_file(self.beside(ending));
        }
    }

    fn restore(&self) -> io::Result<()> {
        match &self.content {
            Some(content) => self.prepare(content).and_then(|()| self.complete()),
            None => fs::remove_file(&self.path),
        }
    }
}

/// A renaming that a power cut does not undo, on systems that can sync a folder.
fn rename(from: &Path, to: &Path) -> io::Result<()> {
    fs::rename(from, to)?;
    let _ = to.parent().map(|folder| File::open(folder)?.sync_all());
    Ok(())
}

/// Gives each file its new content, or else none. Of several, the last must be the model.
pub fn replace(files: &[(Found, Vec<u8>)]) -> Result<(), String> {
    let give_up = |file: &Found, error: io::Error, replaced: usize| {
        files.iter().rev().for_each(|(file, _)| file.discard());
        let stuck = files[..replaced].iter().filter(|(file, _)| file.restore().is_err());
        let stuck: String = stuck.map(|(file, _)| format!("; `{}` was saved", file.name)).collect();
        format!("cannot write `{}`: {error}{stuck}", file.name)
    };
    for (file, content) in files {
        file.prepare(content).map_err(|error| give_up(file, error, 0))?;
    }
    for (replaced, (file, _)) in files.iter().enumerate() {
        file.complete().map_err(|error| give_up(file, error, replaced))?;
    }
    Ok(())
}

/// Finishes a save that was cut off after it counted, and tells whether there was one. What an
/// earlier cut left is removed. `tables` finds the tables that a model's text names.
pub fn recover(model: &Found, tables: impl Fn(&str) -> Vec<Found>) -> io::Result<bool> {
    let Ok(text) = fs::read_to_string(model.beside(WHOLE)) else {
        let text = String::from_utf8_lossy(model.content.as_deref().unwrap_or_default());
        tables(&text).iter().chain([model]).for_each(Found::discard);
        return Ok(false);
    };
    for file in tables(&text).iter().chain([model]) {
        if file.beside(WHOLE).exists() {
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
        fs::remove_file(&files[1].0.path).unwrap();
        fs::create_dir(&files[1].0.path).unwrap();
        assert!(replace(&files).unwrap_err().starts_with("cannot write `b.csv`"));
        assert_eq!([0, 2].map(|at| fs::read_to_string(&files[at].0.path).unwrap()), ["old"; 2]);
        assert_eq!(folder.path().read_dir().unwrap().count(), 3);
    }
}
