//! Finding the model files of a path, and naming them.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::model::parse_toml;

/// A file of TOML that has none of these keys is another program's.
const KEYS: [&str; 7] = ["input", "inputs", "match", "rules", "filter", "result", "outputs"];

/// The files of TOML in and below `folder`. Links are followed, and hidden names passed over: a
/// ConfigMap keeps its versions under such names, and links to the files of the current one.
pub fn toml_files(folder: &Path) -> impl Iterator<Item = walkdir::Result<PathBuf>> {
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let visible = walk
        .filter_entry(|it| it.depth() == 0 || !it.file_name().as_encoded_bytes().starts_with(b"."));
    let is_toml = |it: &walkdir::DirEntry| {
        it.file_type().is_file()
            && it.path().extension().is_some_and(|it| it.eq_ignore_ascii_case("toml"))
    };
    visible.filter(move |it| it.as_ref().map_or(true, is_toml)).map(|it| Ok(it?.into_path()))
}

/// Whether a file is a model, or is too broken to say.
pub fn may_be_model(path: &Path) -> bool {
    let text = std::fs::read_to_string(path).ok();
    let root = text.as_deref().and_then(|text| parse_toml(text).ok());
    root.is_none_or(|root| KEYS.iter().any(|&key| root.get_ref().contains_key(key)))
}

/// The name of the file without its extension or, if that is `model`, the name of its folder.
pub fn name(path: &Path) -> String {
    let folder = || {
        let folder = std::path::absolute(path).ok()?.parent()?.to_owned();
        let folder = if folder.ends_with("..") { folder.canonicalize().ok()? } else { folder };
        Some(folder.file_name()?.to_owned())
    };
    let stem = path.file_stem().unwrap_or_default().to_owned();
    let name = if stem == "model" { folder().unwrap_or(stem) } else { stem };
    name.to_string_lossy().into_owned()
}
