//! Writes files whole or not at all.
//!
//! A draft has no name, so the system reclaims it however the process ends.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

/// A file that is being written, and the path that it gets when it is whole.
pub struct DraftFile {
    file: File,
    path: PathBuf,
    /// The path once links are followed, so that they stay.
    target: PathBuf,
}

impl DraftFile {
    /// Starts on a replacement for `path`, which keeps its permissions and any link to it.
    pub fn create(path: &Path) -> io::Result<(File, DraftFile)> {
        match fs::metadata(path) {
            Ok(existing) if existing.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
            Ok(existing) if existing.permissions().readonly() => {
                return Err(io::Error::other("the file is read-only"));
            }
            _ => {}
        }
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let file = tempfile::tempfile_in(folder(&target))?;
        Ok((file.try_clone()?, DraftFile { file, path: path.to_owned(), target }))
    }

    /// A replacement for `path` that holds `content`.
    pub fn holding(path: &Path, content: &[u8]) -> Result<DraftFile, String> {
        let written = DraftFile::create(path).and_then(|(mut file, draft)| {
            file.write_all(content)?;
            file.sync_all().map(|()| draft)
        });
        written.map_err(|error| unwritable(path, error))
    }

    /// Puts the file in its place, unless another is there.
    pub fn complete_new(self) -> Result<(), String> {
        let placed = self.named().and_then(|name| Ok(name.persist_noclobber(&self.target)?));
        placed.map_err(|error| unwritable(&self.path, error))
    }

    /// Puts the files in their places. All that needs room is done before the first is replaced.
    pub fn complete_all(drafts: &[DraftFile]) -> Result<(), String> {
        let named = drafts.iter().map(|it| it.named().map_err(|error| unwritable(&it.path, error)));
        for (draft, name) in drafts.iter().zip(named.collect::<Result<Vec<_>, _>>()?) {
            name.persist(&draft.target).map_err(|error| unwritable(&draft.path, error.error))?;
        }
        Ok(())
    }

    /// The content under a passing name beside its target: the file itself, or else a copy.
    fn named(&self) -> io::Result<TempPath> {
        let keep_permissions = |file: &File| {
            fs::metadata(&self.target).map_or(Ok(()), |it| file.set_permissions(it.permissions()))
        };
        let (mut names, folder) = (tempfile::Builder::new(), folder(&self.target));
        names.prefix(".rowmatch-");
        #[cfg(target_os = "linux")]
        if keep_permissions(&self.file).is_ok()
            && let Ok(linked) = names.make_in(folder, |name| link(&self.file, name))
        {
            return Ok(linked.into_temp_path());
        }
        let (mut copy, name) = names.make_in(folder, |name| File::create_new(name))?.into_parts();
        keep_permissions(&copy)?;
        (&self.file).rewind()?;
        io::copy(&mut &self.file, &mut copy)?;
        copy.sync_all().map(|()| name)
    }
}

/// Names a file that was opened with `O_TMPFILE`, which not every file system has.
#[cfg(target_os = "linux")]
fn link(file: &File, name: &Path) -> io::Result<()> {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, linkat};
    let open = format!("/proc/self/fd/{}", file.as_raw_fd());
    Ok(linkat(CWD, open, CWD, name, AtFlags::SYMLINK_FOLLOW)?)
}

fn folder(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

fn unwritable(path: &Path, error: io::Error) -> String {
    format!("cannot write {}: {error}", path.display())
}
