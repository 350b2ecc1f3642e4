//! Waiting until some files have changed and are no longer being written.
//!
//! What has changed is read from the files' metadata, which also works for links that are
//! redirected and for network drives. The system's notices make that prompt, and on Linux they
//! tell whether a writer still has a file open.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, io};

use super::notices::{Inbox, Notices};

/// How long files have to stay as they are before they are read.
const QUIET: Duration = Duration::from_millis(300);
/// How many such spells pass before a file that is held open is remarked on.
const PATIENCE: u64 = 10;
/// How often files are looked at when no notice comes.
const POLL: Duration = Duration::from_secs(1);

/// What tells one state of a file from another.
#[derive(Clone, PartialEq, Eq)]
pub struct Stamp {
    /// Where it is once links are followed.
    path: PathBuf,
    created: Option<SystemTime>,
    modified: Option<SystemTime>,
    len: u64,
    /// Its number and its time of change, which a writer cannot set.
    #[cfg(unix)]
    inode: (u64, i64, i64),
    #[cfg(windows)]
    number: Option<u64>,
}

impl Stamp {
    pub fn of(path: &Path) -> Option<Stamp> {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;
        let path = fs::canonicalize(path).ok()?;
        let file = fs::metadata(&path).ok()?;
        Some(Stamp {
            #[cfg(windows)]
            number: number(&path),
            path,
            created: file.created().ok(),
            modified: file.modified().ok(),
            len: file.len(),
            #[cfg(unix)]
            inode: (file.ino(), file.ctime(), file.ctime_nsec()),
        })
    }

    /// Whether this is the file that `earlier` was, and not one that has taken its name.
    pub fn is_same_file(&self, earlier: &Stamp) -> bool {
        #[cfg(unix)]
        if self.inode.0 != earlier.inode.0 {
            return false;
        }
        // There, a file that takes the name of another also takes its time of creation.
        #[cfg(windows)]
        if let (Some(number), Some(earlier)) = (self.number, earlier.number) {
            return number == earlier;
        }
        self.created == earlier.created
    }
}

/// The number of a file on its drive. Asking for no access keeps out of any writer's way.
#[cfg(windows)]
fn number(path: &Path) -> Option<u64> {
    use std::os::windows::fs::OpenOptionsExt;
    let file = fs::File::options().access_mode(0).open(path).ok()?;
    Some(winapi_util::file::information(&file).ok()?.file_index())
}

/// Some files, and the state in which they were last seen.
pub struct Changes {
    paths: Vec<PathBuf>,
    seen: Option<Vec<Option<Stamp>>>,
    notices: Notices,
    folders: HashSet<PathBuf>,
    pub inbox: Inbox,
}

impl Changes {
    /// The files count as changed to begin with, since they were read before they were watched.
    pub fn new(paths: Vec<PathBuf>, notices: Notices) -> io::Result<Changes> {
        let (inbox, folders) = (notices.inbox(), HashSet::new());
        let mut changes = Changes { paths, seen: None, notices, folders, inbox };
        changes.subscribe()?;
        Ok(changes)
    }

    /// Waits for a change that is finished. Gives `None` once the waiting is stopped.
    ///
    /// `held_open` hears once of a file whose writer has stopped writing, but does not close it.
    pub fn next(&mut self, mut held_open: impl FnMut(&Path)) -> Option<()> {
        let mut still_turns = 0;
        loop {
            // On Windows a file cannot be replaced while it is looked at, so a writer gets to go first.
            if cfg!(windows) {
                self.inbox.sleep(QUIET)?;
            }
            // A folder that is missing for now is tried again on each turn.
            let _ = self.subscribe();
            let before = self.stamps();
            self.inbox.sleep(QUIET)?;
            let stamps = self.stamps();
            if stamps != before {
                still_turns = 0;
            } else if self.seen.as_ref() == Some(&stamps) {
                self.inbox.await_notice(POLL)?;
            } else if let Some(path) = self.unfinished(&stamps) {
                still_turns += 1;
                if still_turns == PATIENCE {
                    held_open(path);
                }
            } else {
                self.seen = Some(stamps);
                return Some(());
            }
        }
    }

    /// Whether `paths`, which have been read since [`next`](Self::next), were left alone all the
    /// while. They are the files to watch from now on, and count as changed if they were not.
    pub fn were_stable(&mut self, paths: Vec<PathBuf>) -> bool {
        self.paths = paths;
        let stamps = self.stamps();
        if self.seen.as_ref() != Some(&stamps) || self.unfinished(&stamps).is_some() {
            self.seen = None;
        }
        self.seen.is_some()
    }

    /// Waits for `time`, and says whether it came before the files changed or the waiting stopped.
    pub fn stay_stable_until(&mut self, time: SystemTime) -> bool {
        while let Ok(left) = time.duration_since(SystemTime::now()) {
            let is_stopped = self.inbox.await_notice(left.min(POLL)).is_none();
            if is_stopped || !self.were_stable(self.paths.clone()) {
                return false;
            }
        }
        true
    }

    /// A file that its writer has not closed.
    fn unfinished(&self, stamps: &[Option<Stamp>]) -> Option<&Path> {
        let news = self.inbox.news();
        let at = stamps.iter().position(|it| {
            it.as_ref().is_some_and(|it| news.writers.is_unfinished(&it.path, it.len))
        });
        Some(&self.paths[at?])
    }

    fn stamps(&self) -> Vec<Option<Stamp>> {
        self.paths.iter().map(|path| Stamp::of(path)).collect()
    }

    /// Asks for notices of the files' folders, since saving a file often replaces it.
    fn subscribe(&mut self) -> io::Result<()> {
        let named = self.paths.iter().filter_map(|path| std::path::absolute(path).ok());
        let stamps: Vec<Stamp> = self.stamps().into_iter().flatten().collect();
        stamps.iter().for_each(|it| self.inbox.news().writers.introduce(&it.path, it.len));
        let paths = named.chain(stamps.into_iter().map(|stamp| stamp.path));
        let folders: HashSet<_> =
            paths.filter_map(|path| path.parent()?.canonicalize().ok()).collect();
        let old = std::mem::replace(&mut self.folders, folders);
        self.notices.subscribe(&old, &self.folders)
    }
}

impl Drop for Changes {
    fn drop(&mut self) {
        let _ = self.notices.subscribe(&self.folders, &HashSet::new());
    }
}
