//! The modules of `src/` import each name from its owner, and form no cycle.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// For each module, those that it imports.
type Imports = BTreeMap<String, BTreeSet<String>>;

/// The first name of each path in `code` that starts at the crate's root. It is empty for a list.
/// `depth` is how many modules lie between the root and the code.
fn from_root(code: &str, depth: usize) -> Vec<&str> {
    let upwards = format!("use {}", "super::".repeat(depth));
    let mut paths = Vec::new();
    for line in code.lines().filter(|line| !line.trim_start().starts_with("//")) {
        paths.extend(line.split("crate::").skip(1));
        // An indented line may be in a further module.
        paths.extend(line.split_once(&upwards).filter(|_| !line.starts_with(' ')).map(|it| it.1));
    }
    let is_past_name = |letter: char| !letter.is_alphanumeric() && letter != '_';
    paths.into_iter().filter_map(|path| path.split(is_past_name).next()).collect()
}

/// Calls `visit` with each Rust file at or below `path`, and the depth of its module.
fn each_file(path: &Path, depth: usize, visit: &mut dyn FnMut(&Path, usize)) {
    if path.is_dir() {
        path.read_dir().unwrap().for_each(|it| each_file(&it.unwrap().path(), depth + 1, visit));
    } else if path.extension().is_some_and(|extension| extension == "rs") {
        visit(path, depth - usize::from(path.ends_with("mod.rs")));
    }
}

fn imports() -> Imports {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let paths = src.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let named = paths.map(|path| (path.file_stem().unwrap().to_str().unwrap().to_owned(), path));
    let modules = Vec::from_iter(named.filter(|(name, _)| name != "lib" && name != "main"));
    let mut imports = Imports::new();
    for (module, path) in &modules {
        let imported = imports.entry(module.clone()).or_default();
        each_file(path, 1, &mut |file, depth| {
            for name in from_root(&std::fs::read_to_string(file).unwrap(), depth) {
                let is_module = modules.iter().any(|(known, _)| known == name);
                assert!(
                    is_module,
                    "{file:?} takes `{name}` from the root, and not from its module"
                );
                imported.extend((name != module).then(|| name.to_owned()));
            }
        });
    }
    imports
}

/// The modules that are in a cycle, or import one that is.
fn tangled(mut imports: Imports) -> Imports {
    loop {
        let left = BTreeSet::from_iter(imports.keys().cloned());
        imports.retain(|_, imported| !imported.is_disjoint(&left));
        if imports.len() == left.len() {
            return imports;
        }
    }
}

#[test]
fn the_modules_form_no_cycle() {
    let mut imports = imports();
    assert_eq!(tangled(imports.clone()), Imports::new());
    imports.get_mut("model").unwrap().insert("why".into());
    assert!(tangled(imports).contains_key("why"));
}

#[test]
fn every_way_to_the_root_is_seen() {
    let code =
        "use crate::{a, B};\npub use super::super::C;\nuse super::D;\nlet x = crate::e::f();";
    assert_eq!(from_root(code, 2), ["", "C", "e"]);
}
