//! Which files a writer has not finished with, going by the notices that Linux gives.
//!
//! Setting a file's time gives the same notice as writing to it, but no close follows. So that
//! notice means a writer only while the file is open, or has another length than it was closed with.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use notify::event::{AccessKind, AccessMode, ModifyKind, RenameMode};
use notify::{Event, EventKind};

#[derive(Default)]
pub struct Writers(HashMap<PathBuf, Use>);

/// What has happened to a file since a writer last closed it.
#[derive(Default)]
struct Use {
    /// Its length then, or else when it was first seen.
    len: Option<u64>,
    is_modified: bool,
    /// Whether it was opened after it was last closed. Like notices merge, so they give no count.
    is_open: bool,
}

impl Writers {
    pub fn is_end_of_writing(event: &Event) -> bool {
        event.kind == EventKind::Access(AccessKind::Close(AccessMode::Write))
    }

    /// Notes the length of a file, unless one is known.
    pub fn introduce(&mut self, path: &Path, len: u64) {
        self.of(path).len.get_or_insert(len);
    }

    /// Drops what is known of the files of a folder whose notices no longer come.
    pub fn forget(&mut self, folder: &Path) {
        self.0.retain(|path, _| path.parent() != Some(folder));
    }

    pub fn note(&mut self, event: &Event) {
        use {EventKind::*, ModifyKind::*};
        match (event.kind, &event.paths[..]) {
            // The notice of a close may be among those that were lost.
            _ if event.need_rescan() => self.0.clear(),
            _ if !cfg!(target_os = "linux") => {}
            (Modify(Data(_)), [path]) => self.of(path).is_modified = true,
            (Access(AccessKind::Open(_)), [path]) => self.of(path).is_open = true,
            (Access(AccessKind::Close(AccessMode::Read)), [path]) => self.of(path).is_open = false,
            (
                Access(AccessKind::Close(AccessMode::Write)) | Modify(Name(RenameMode::To)),
                [path],
            ) => {
                let len = fs::metadata(path).ok().map(|file| file.len());
                *self.of(path) = Use { len, ..Use::default() };
            }
            (Modify(Name(RenameMode::From)), [path]) if !self.of(path).is_modified => {
                self.0.remove(path);
            }
            (Modify(Name(RenameMode::Both)), [from, to]) => {
                let moved = self.0.remove(from);
                self.0.extend(moved.map(|moved| (to.clone(), moved)));
            }
            (Create(_) | Remove(_), [path]) => _ = self.0.remove(path),
            _ => {}
        }
    }

    /// Whether a file that now has this length is still being written.
    pub fn is_unfinished(&self, path: &Path, len: u64) -> bool {
        self.0.get(path).is_some_and(|it| it.is_modified && (it.is_open || it.len != Some(len)))
    }

    fn of(&mut self, path: &Path) -> &mut Use {
        self.0.entry(path.to_owned()).or_default()
    }
}
