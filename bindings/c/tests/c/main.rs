//! C programs, compiled against the header and run on the library.
//!
//! `ROWMATCH_RUNNER='valgrind --error-exitcode=1' cargo test -p rowmatch-c` runs them under that.
#![cfg(target_os = "linux")]

mod cases;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

const CRATE: &str = env!("CARGO_MANIFEST_DIR");
const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");

fn root() -> PathBuf {
    Path::new(CRATE).join("../..")
}

#[track_caller]
fn output(command: &mut Command) -> String {
    let output = command.current_dir(root()).output().unwrap();
    assert!(
        output.status.success(),
        "{command:?}: {}\n{}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

/// The folder of the libraries, which cargo does not build for tests by itself.
/// `ROWMATCH_LIBRARY` names one in which they have been built already.
static LIBRARIES: LazyLock<PathBuf> = LazyLock::new(|| {
    if let Some(folder) = std::env::var_os("ROWMATCH_LIBRARY") {
        return folder.into();
    }
    // With the workspace's targets, the dependencies have the features that they were just built with.
    let workspace = concat!(env!("CARGO_MANIFEST_DIR"), "/../../Cargo.toml");
    output(Command::new(env!("CARGO")).args([
        "build",
        "--all-targets",
        "--manifest-path",
        workspace,
    ]));
    Path::new(SCRATCH).with_file_name("debug")
});

/// What the program in `source` prints, once `compiler` has linked it to `library`.
fn run(compiler: &str, source: &str, library: &str) -> String {
    let stem = Path::new(source).file_stem().unwrap().display();
    let program = Path::new(SCRATCH).join(format!("{stem}-{library}"));
    let mut words = compiler.split(' ');
    let mut compile = Command::new(words.next().unwrap());
    compile.args(words).args(["-g", "-Wall", "-Wextra", "-pedantic", "-Werror", "-pthread"]);
    compile.args(["-I", "bindings/c/include", "-I", SCRATCH, source, "-x", "none"]);
    output(compile.arg(LIBRARIES.join(library)).args(["-lm", "-o"]).arg(&program));
    let runner = std::env::var("ROWMATCH_RUNNER").unwrap_or_default();
    output(Command::new("env").args(runner.split_whitespace()).arg(program))
}

#[test]
fn the_header_is_current() {
    let (mut generated, path) = (Vec::new(), format!("{CRATE}/include/rowmatch.h"));
    let mut config = cbindgen::Config::from_root_or_default(CRATE);
    let prelude = include_str!("../../../../src/aot/prelude.h");
    config.after_includes.as_mut().unwrap().insert_str(0, prelude);
    let builder = cbindgen::Builder::new().with_config(config);
    // In the order in which a reader needs them.
    let modules = ["call", "value", "schema", "model", "matcher", "outcomes", "session", "batch"];
    let builder =
        modules.iter().fold(builder, |it, name| it.with_src(format!("{CRATE}/src/{name}.rs")));
    builder.generate().unwrap().write(&mut generated);
    if std::env::var_os("ROWMATCH_BLESS").is_some() {
        std::fs::write(&path, &generated).unwrap();
    }
    assert!(std::fs::read(path).unwrap() == generated, "set ROWMATCH_BLESS=1 to write it anew");
}

#[test]
fn the_example_runs_as_c_on_the_static_library_and_as_cpp_on_the_shared_one() {
    for (compiler, library) in [("cc -std=c99", "librowmatch.a"), ("c++ -x c++", "librowmatch.so")]
    {
        assert_eq!(run(compiler, "examples/c/offers.c", library), "row 5: Premium\n");
    }
}

#[test]
fn mistaken_calls_are_errors_and_swaps_are_seen() {
    run("cc -std=c11", "bindings/c/tests/c/calls.c", "librowmatch.so");
}

#[test]
fn nothing_is_read_beyond_a_string_or_a_buffer() {
    run("cc -std=gnu11", "bindings/c/tests/c/fences.c", "librowmatch.so");
}

#[test]
fn the_shared_cases_get_the_answers_of_the_interpreter() {
    let (source, events) = cases::as_c(&root().join("tests/cases"));
    std::fs::write(Path::new(SCRATCH).join("expected.h"), source).unwrap();
    let checked = run("cc -std=c11", "bindings/c/tests/c/cases.c", "librowmatch.so");
    assert!(events > 0 && checked.trim().parse() == Ok(events));
}
