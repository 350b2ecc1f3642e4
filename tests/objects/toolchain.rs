//! Builds and runs C programs.
//!
//! `ROWMATCH_LIBRARY` is the folder of `librowmatch`; without it, objects that need it are compiled
//! but not run. `ROWMATCH_TARGET`, `ROWMATCH_CC` and `ROWMATCH_RUNNER` test another machine.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use rowmatch::aot::Target;

pub fn target() -> Target {
    env::var("ROWMATCH_TARGET").map_or_else(|_| Target::default(), |triple| triple.parse().unwrap())
}

pub fn library() -> Option<String> {
    env::var("ROWMATCH_LIBRARY").ok()
}

/// An empty folder.
pub fn folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("objects").join(name);
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    folder
}

pub fn cc(folder: &Path) -> Command {
    let mut cc = Command::new(env::var("ROWMATCH_CC").unwrap_or("cc".into()));
    cc.current_dir(folder);
    cc
}

pub fn output(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}: {}\n{complaint}", output.status);
    String::from_utf8(output.stdout).unwrap()
}

/// What `source` prints when it is linked with `objects`.
pub fn run(folder: &Path, source: &str, objects: &[String], needs_library: bool) -> String {
    fs::write(folder.join("main.c"), source).unwrap();
    let mut cc = cc(folder);
    cc.args(["-Werror", "-pthread", "main.c", "-o", "main"]).args(objects);
    if let Some(library) = library().filter(|_| needs_library) {
        cc.args([format!("-L{library}"), format!("-Wl,-rpath,{library}"), "-lrowmatch".into()]);
    }
    output(&mut cc);
    let runner = env::var("ROWMATCH_RUNNER").unwrap_or("env".into());
    let mut words = runner.split(' ');
    output(Command::new(words.next().unwrap()).args(words).arg(folder.join("main")))
}
