//! `rowmatch compile`. What the objects do is tested in `tests/objects`.

use std::fs;

use crate::support::Folder;

#[test]
#[cfg(unix)]
fn the_example_runs_from_c() {
    let folder = Folder::offers();
    let ran = folder.run("compile model.toml --out build --name offers");
    assert!(!ran.stderr.contains("link"), "{ran:?}");
    folder.write("main.c", include_str!("../../examples/ahead-of-time/offers.c"));
    let mut cc = std::process::Command::new("cc");
    cc.current_dir(folder.path(".")).args(["-Ibuild", "main.c", "build/offers.o", "-o", "main"]);
    assert!(cc.status().unwrap().success());
    let output = std::process::Command::new(folder.path("main")).output().unwrap();
    assert_eq!(output.stdout, b"Premium\n");
}

#[test]
fn every_target_gets_the_same_bytes_each_time() {
    let targets = [
        ("x86_64-unknown-linux-gnu", &b"\x7fELF"[..]),
        ("aarch64-unknown-linux-musl", b"\x7fELF"),
        ("x86_64-apple-darwin", b"\xcf\xfa\xed\xfe\x07"),
        ("aarch64-apple-darwin", b"\xcf\xfa\xed\xfe\x0c"),
    ];
    let cases = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases")).unwrap();
    let models = cases.map(|case| case.unwrap().path().join("model.toml")).filter(|it| it.exists());
    for (model, (target, start)) in models.zip(targets.iter().cycle()) {
        let [first, second] = [(); 2].map(|()| {
            let folder = Folder::new();
            folder
                .run_with(&["compile", model.to_str().unwrap(), "-o", ".", "--target", target], "")
                .ok();
            ["model.o", "model.h"].map(|name| fs::read(folder.path(name)).unwrap())
        });
        assert!(first == second && first[0].starts_with(start), "{model:?} for {target}");
    }
}

#[test]
#[cfg(unix)]
fn it_says_what_to_link() {
    let folder = Folder::new();
    folder.write("m.toml", "[input]\ns = 'string'\n[filter]\npredicates = ['lower(s) == \"a\"']");
    folder.run("compile m.toml --out .").fails(0, &["m.o", "m.h", "-lrowmatch"]);
}

#[test]
#[cfg(unix)]
fn refusals_leave_files_as_they_were() {
    let folder = Folder::offers();
    folder.write("mine.h", "int precious;");
    folder
        .run("compile model.toml --out . --name mine")
        .fails(2, &["mine.h is not a generated header"]);
    assert_eq!(folder.read("mine.h"), "int precious;");
    folder.run("compile model.toml --out . --name ../up").fails(2, &["cannot name a file"]);
    for target in ["x86_64-pc-windows-msvc", "riscv64gc-unknown-linux-gnu", "arm"] {
        let ran = folder.run(&format!("compile model.toml --out . --target {target}"));
        ran.fails(2, &[target, "not a supported target", "aarch64-apple-darwin"]);
    }
    folder.write("model.toml", folder.read("model.toml").replace("#input.age", "#input.aeg"));
    folder.run("compile model.toml --out .").fails(2, &["aeg"]);
    assert!(!folder.path("model.o").exists() && !folder.path("mine.o").exists());
}
