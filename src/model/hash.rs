//! The hash that tells one version of the rules from any other.

use std::fmt::{Display, Write};
use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::ModelTable;

/// A SHA-256 of several parts. Each comes after its length, so no two lists of parts run together.
#[derive(Default)]
struct Parts(Sha256);

impl Parts {
    fn add(&mut self, part: impl AsRef<[u8]>) {
        self.0.update((part.as_ref().len() as u64).to_be_bytes());
        self.0.update(part);
    }

    fn add_text(&mut self, part: impl Display) {
        self.add(part.to_string());
    }

    fn finish(self) -> Arc<str> {
        let mut hex = String::new();
        self.0.finalize().iter().for_each(|byte| _ = write!(hex, "{byte:02x}"));
        hex.into()
    }
}

/// That of a model file's text, and of the files that it names in the order of their names.
pub(super) fn of_files<'f>(text: &str, files: impl Iterator<Item = &'f [u8]>) -> Arc<str> {
    let mut parts = Parts::default();
    parts.add(text);
    files.for_each(|file| parts.add(file));
    parts.finish()
}

/// That of a match table or a filter which has no model file.
pub(super) fn of_table(table: &ModelTable) -> Arc<str> {
    let (ruleset, declared, mut parts) =
        (table.ruleset(), &table.sources.declared, Parts::default());
    let (dialect, texts) = (table.sources.dialect, &table.sources.texts);
    let (policy, ports) = (table.lookup.policy(), table.lookup.ports());
    parts.add(format!("{dialect:?} {texts:?} {policy} {ports:?} {}", declared.timezone));
    for fields in [&ruleset.input, &ruleset.table.fields] {
        parts.add_text(fields.len());
        fields.iter().for_each(|field| parts.add(format!("{:?} {}", field.name, field.ty)));
    }
    let mut constants = Vec::from_iter(&declared.constants);
    constants.sort_unstable_by_key(|(name, _)| *name);
    for (name, (kind, value)) in constants {
        parts.add(format!("{name:?} {kind} {}", value.get()));
    }
    for column in &ruleset.table.columns {
        parts.add_text(column.dictionary.values().len());
        column.dictionary.values().iter().for_each(|value| parts.add_text(value));
        parts.add(Vec::from_iter(column.entries.iter().flat_map(|entry| entry.to_be_bytes())));
    }
    parts.finish()
}
