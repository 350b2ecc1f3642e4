//! The file that has a line for each decision.
//!
//! One thread writes it, so that a slow disk holds up only the requests that wait for their lines.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio::sync::{mpsc, oneshot};

use super::log::Log;
use super::refusal::{Cause, Refusal};

/// How many requests' lines are written at once, and wait for that.
const GROUP: usize = 256;

pub struct Audit {
    queue: mpsc::Sender<Lines>,
    is_failing: Arc<AtomicBool>,
}

/// Some whole lines, and who waits to hear that they are written.
type Lines = (Vec<u8>, oneshot::Sender<Result<(), Refusal>>);

impl Audit {
    /// Opens the file at `path`, unless it is one of the `protected` ones.
    pub fn open(path: PathBuf, protected: &[PathBuf], log: Log) -> Result<Audit, String> {
        let name = path.display().to_string();
        if path.is_file()
            && protected.iter().any(|it| same_file::is_same_file(it, &path).unwrap_or(false))
        {
            return Err(format!("{name} belongs to a model, so it cannot be the audit file"));
        }
        let cannot = |error| format!("cannot write the audit file {name}: {error}");
        let writer = Writer::open(&path).map_err(cannot)?;
        let ((queue, waiting), is_failing) = (mpsc::channel(GROUP), Arc::<AtomicBool>::default());
        let audit = Audit { queue, is_failing: is_failing.clone() };
        let thread = std::thread::Builder::new().name("rowmatch audit".into());
        thread.spawn(move || writer.run(waiting, &is_failing, &log)).map_err(cannot)?;
        Ok(audit)
    }

    /// Returns once the system has taken all of `lines`. If it fails, none are in the file.
    pub async fn write(&self, lines: Vec<u8>) -> Result<(), Refusal> {
        let (done, is_done) = oneshot::channel();
        self.queue.send((lines, done)).await.map_err(|_| Refusal::internal())?;
        is_done.await.map_err(|_| Refusal::internal())?
    }

    pub fn is_failing(&self) -> bool {
        self.is_failing.load(Ordering::Relaxed)
    }
}

struct Writer {
    path: PathBuf,
    file: File,
    /// Whether it is a file on a disk, and not a pipe or a device.
    is_regular: bool,
    /// Whether it ends in a part of a line.
    is_torn: bool,
}

impl Writer {
    fn open(path: &Path) -> io::Result<Writer> {
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.append(true).create(true).open(path)?;
        let is_regular = file.metadata()?.is_file();
        let is_torn = is_regular && last_byte(path).is_ok_and(|byte| byte != b'\n');
        Ok(Writer { path: path.to_owned(), file, is_regular, is_torn })
    }

    fn run(mut self, mut waiting: mpsc::Receiver<Lines>, is_failing: &AtomicBool, log: &Log) {
        let mut group = Vec::new();
        while waiting.blocking_recv_many(&mut group, GROUP) > 0 {
            let lines = Vec::from_iter(group.iter().map(|(lines, _)| &lines[..])).concat();
            let written = self
                .append(&lines)
                .map_err(|error| format!("the audit file cannot be written: {error}"));
            if is_failing.swap(written.is_err(), Ordering::Relaxed) != written.is_err() {
                log.tell(
                    written
                        .as_ref()
                        .map_or_else(String::as_str, |()| "the audit file is written again"),
                );
            }
            let written = written.map_err(|why| Cause::Audit.because(why));
            group.drain(..).for_each(|(_, done)| _ = done.send(written.clone()));
        }
    }

    fn append(&mut self, lines: &[u8]) -> io::Result<()> {
        if self.is_regular && self.has_moved() {
            *self = Writer::open(&self.path)?;
        }
        if self.is_torn {
            self.file.write_all(b"\n")?;
            self.is_torn = false;
        }
        let mut counted = Counted(&self.file, 0);
        let written = counted.write_all(lines);
        if let (Err(_), count @ 1..) = (&written, counted.1) {
            self.is_torn = self.take_back(count).is_err();
        }
        written
    }

    /// Removes the last bytes that were written, unless another process has written since.
    fn take_back(&mut self, count: u64) -> io::Result<()> {
        let end = self.file.stream_position()?;
        match end.checked_sub(count) {
            Some(start) if self.file.metadata()?.len() == end => self.file.set_len(start),
            _ => Err(io::ErrorKind::ResourceBusy.into()),
        }
    }

    /// Whether the file has been rotated or deleted.
    #[cfg(unix)]
    fn has_moved(&self) -> bool {
        use std::os::unix::fs::MetadataExt;
        let id = |file: io::Result<std::fs::Metadata>| file.ok().map(|it| (it.dev(), it.ino()));
        id(self.path.metadata()) != id(self.file.metadata())
    }

    #[cfg(not(unix))]
    fn has_moved(&self) -> bool {
        use same_file::Handle;
        Handle::from_path(&self.path).ok() != self.file.try_clone().and_then(Handle::from_file).ok()
    }
}

fn last_byte(path: &Path) -> io::Result<u8> {
    let (mut file, mut byte) = (File::open(path)?, [0]);
    file.seek(SeekFrom::End(-1))?;
    file.read_exact(&mut byte).map(|()| byte[0])
}

/// A file, and how many bytes it has taken.
struct Counted<'f>(&'f File, u64);

impl Write for Counted<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).inspect(|&count| self.1 += count as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
