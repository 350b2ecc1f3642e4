//! Writes a file whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

/// A file that is being written, and the path that it gets when it is whole. If it is dropped
/// before then, it leaves no trace.
pub struct DraftFile(TempPath, PathBuf);

impl DraftFile {
    /// Starts on a replacement for `path`, which keeps its permissions and any link to it.
    pub fn create(path: &Path) -> io::Result<(File, DraftFile)> {
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let draft = tempfile::Builder::new()
            .prefix(".rowmatch-")
            .make_in(target.parent().unwrap_or(Path::new("")), |path| File::create_new(path))?;
        if let Ok(existing) = fs::metadata(path) {
            draft.as_file().set_permissions(existing.permissions())?;
        }
        let (file, draft) = draft.into_parts();
        Ok((file, DraftFile(draft, target)))
    }

    /// A replacement for `path` that holds `content`.
    pub fn holding(path: &Path, content: &[u8]) -> io::Result<DraftFile> {
        let (mut file, draft) = DraftFile::create(path)?;
        file.write_all(content).map(|()| draft)
    }

    /// Puts the file in its place.
    pub fn complete(self) -> io::Result<()> {
        Ok(self.0.persist(self.1)?)
    }
}
