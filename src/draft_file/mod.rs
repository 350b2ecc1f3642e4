//! Writes files whole or not at all, for runs, the command and the editor.
//!
//! A draft has no name, so the system reclaims it however the process ends. It is on the disk
//! before it gets one, so a power cut leaves the old file or the new.

#[cfg(unix)]
mod access;

use std::fs::{self, File};
use std::io::{self, Seek};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

/// As many links as Linux follows.
const MOST_LINKS: usize = 40;

/// A file that is being written, and the path that it gets when it is whole.
pub struct DraftFile {
    file: File,
    path: PathBuf,
    /// The path once links are followed, so that they stay.
    target: PathBuf,
}

impl DraftFile {
    /// Starts on a replacement for `path`, which keeps who may use it and any symbolic link to it.
    pub fn create(path: &Path) -> io::Result<(File, DraftFile)> {
        match fs::metadata(path) {
            Ok(existing) if existing.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
            Ok(existing) if existing.permissions().readonly() => {
                return Err(io::Error::other("the file is read-only"));
            }
            _ => {}
        }
        let target = past_links(path)?;
        let file = tempfile::tempfile_in(folder(&target))?;
        // If this is refused, that is better known before the work than after it.
        #[cfg(unix)]
        access::copy(&target, &file)?;
        #[cfg(windows)]
        check_not_held(&target)?;
        Ok((file.try_clone()?, DraftFile { file, path: path.to_owned(), target }))
    }

    /// Leaves a replacement for `path` under another name in its folder, to be [renamed](rename).
    #[cfg(feature = "cli")]
    pub fn put_aside(path: &Path, content: &[u8], name: &Path) -> io::Result<()> {
        DraftFile::filled(path, content)?.named()?.persist(name)?;
        sync_folder(name);
        Ok(())
    }

    #[cfg(feature = "cli")]
    fn filled(path: &Path, content: &[u8]) -> io::Result<DraftFile> {
        let (mut file, draft) = DraftFile::create(path)?;
        io::Write::write_all(&mut file, content).map(|()| draft)
    }

    /// The content under a passing name beside its target: the file itself, or else a copy.
    fn named(&self) -> io::Result<TempPath> {
        let (mut names, folder) = (tempfile::Builder::new(), folder(&self.target));
        names.prefix(".rowmatch-");
        #[cfg(target_os = "linux")]
        {
            access::copy(&self.target, &self.file)?;
            self.file.sync_all()?;
            if let Ok(linked) = names.make_in(folder, |name| link(&self.file, name)) {
                return Ok(linked.into_temp_path());
            }
        }
        #[cfg(windows)]
        check_not_held(&self.target)?;
        let (mut copy, name) = names.make_in(folder, |name| File::create_new(name))?.into_parts();
        #[cfg(unix)]
        access::copy(&self.target, &copy)?;
        (&self.file).rewind()?;
        io::copy(&mut &self.file, &mut copy)?;
        copy.sync_all().map(|()| name)
    }
}

#[cfg(feature = "stream")]
impl DraftFile {
    /// A replacement for `path` that holds `content`.
    #[cfg(feature = "cli")]
    pub fn holding(path: &Path, content: &[u8]) -> Result<DraftFile, String> {
        DraftFile::filled(path, content).map_err(|error| unwritable(path, error))
    }

    /// Puts the file in its place, unless another is there.
    #[cfg(feature = "cli")]
    pub fn complete_new(self) -> Result<(), String> {
        let placed = self.named().and_then(|name| Ok(name.persist_noclobber(&self.target)?));
        placed.map(|()| sync_folder(&self.target)).map_err(|error| unwritable(&self.path, error))
    }

    /// Puts the files in their places. All that needs room is done before the first is replaced.
    pub fn complete_all(drafts: &[DraftFile]) -> Result<(), String> {
        let named = drafts.iter().map(|it| it.named().map_err(|error| unwritable(&it.path, error)));
        for (draft, mut name) in drafts.iter().zip(named.collect::<Result<Vec<_>, _>>()?) {
            // Unlike `persist`, this also replaces a file that is being read on Windows.
            fs::rename(&name, &draft.target).map_err(|error| unwritable(&draft.path, error))?;
            name.disable_cleanup(true);
        }
        drafts.iter().for_each(|draft| sync_folder(&draft.target));
        Ok(())
    }
}

/// A renaming that a power cut does not undo.
#[cfg(feature = "cli")]
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    fs::rename(from, to).map(|()| sync_folder(to))
}

/// Fails if a program keeps others from replacing `file`, as Excel does with what it has open.
#[cfg(windows)]
fn check_not_held(file: &Path) -> io::Result<()> {
    use std::os::windows::fs::OpenOptionsExt;

    const RIGHT_TO_DELETE: u32 = 0x1_0000;
    const SHARING_VIOLATION: i32 = 32;
    match File::options().access_mode(RIGHT_TO_DELETE).open(file) {
        Err(error) if error.raw_os_error() == Some(SHARING_VIOLATION) => {
            Err(io::Error::other("another program has it open; close it there first"))
        }
        _ => Ok(()),
    }
}

/// Puts the name of a file on the disk, on systems that can sync a folder.
fn sync_folder(file: &Path) {
    let _ = File::open(folder(file)).and_then(|folder| folder.sync_all());
}

/// Where `path` leads, even if no file is there yet.
fn past_links(path: &Path) -> io::Result<PathBuf> {
    let follow = |link: &PathBuf| Some(folder(link).join(fs::read_link(link).ok()?));
    let steps = std::iter::successors(Some(std::path::absolute(path)?), follow);
    Ok(steps.take(MOST_LINKS + 1).last().expect("the path itself is a step"))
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

#[cfg(feature = "stream")]
fn unwritable(path: &Path, error: io::Error) -> String {
    format!("cannot write {}: {error}", path.display())
}
