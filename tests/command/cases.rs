//! The cases in `tests/cases`, which every way of embedding rowmatch is also held to.

use std::path::{Path, PathBuf};

use rowmatch::{Bundle, Model};

use crate::support::Folder;

pub fn cases() -> Vec<PathBuf> {
    let entries = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases").read_dir().unwrap();
    let cases: Vec<_> = entries.map(|entry| entry.unwrap().path()).filter(|p| p.is_dir()).collect();
    assert!(!cases.is_empty());
    cases
}

#[test]
fn all_engines_agree() {
    for case in cases() {
        let (model, events) = (case.join("model.toml"), case.join("events.jsonl"));
        for emit in ["ids", "flat"] {
            let run = |engine| {
                let (model, events) = (model.to_str().unwrap(), events.to_str().unwrap());
                let arguments = ["run", model, events, "--emit", emit, "--engine", engine];
                let ran = Folder::new().run_with(&arguments, "");
                (ran.status, ran.stdout, ran.stderr)
            };
            let expected = run("interpreter");
            assert!(expected.0 < 2 && !expected.1.is_empty(), "{case:?}: {expected:#?}");
            assert_eq!(run("scan"), expected, "{case:?}");
            assert_eq!(run("compiled"), expected, "{case:?}");
        }
    }
}

#[test]
fn a_bundle_makes_the_same_model_without_the_disk() {
    let rows = |model: &Model| {
        let matcher = model.compile_with(rowmatch::Engine::Interpreter).unwrap();
        let table = matcher.table();
        (0..table.rows).map(|row| format!("{:?}", Vec::from_iter(table.row(row)))).collect()
    };
    for case in cases() {
        let mut opened = Bundle::open(case.join("model.toml")).unwrap();
        let expected: Vec<String> = rows(&opened.load().unwrap());
        let mut copy = Bundle::new(opened.path(), opened.text());
        if opened.files().next().is_some() {
            let refusal = copy.load().unwrap_err().to_string();
            assert!(refusal.contains("no file of this name was given"), "{refusal}");
        }
        opened.files().for_each(|(name, content)| copy.insert(name, content));
        assert_eq!(rows(&copy.load().unwrap()), expected);
    }
}
