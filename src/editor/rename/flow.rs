//! Follows a name through a flow: its streams, and the fields that pass from step to step.

use hashbrown::HashSet;

use super::Follower;
use crate::check::cell::references_in_value;
use crate::editor::Refusal;
use crate::editor::settings::{Key, Setting};

/// Whether `path` is in one of these steps, or in none at all.
pub fn is_among(path: &[Key], steps: &HashSet<String>) -> bool {
    match path {
        [Key::Name(group), Key::Name(step), ..] if group == "steps" => steps.contains(step),
        _ => true,
    }
}

fn owner(stream: &str) -> &str {
    stream.split_once('.').map_or(stream, |(owner, _)| owner)
}

/// The strings in a value, at any depth.
fn strings(setting: Setting<'_>) -> Vec<Setting<'_>> {
    match setting.as_text() {
        Some(_) => vec![setting],
        None => setting.members().into_iter().flat_map(strings).collect(),
    }
}

impl Follower<'_> {
    /// The steps that events get to after the input or step of this name.
    pub(super) fn downstream(&self, name: &str) -> HashSet<String> {
        let (steps, mut reached) = (self.settings.root().members_of("steps"), HashSet::new());
        let mut pending = vec![name];
        while let Some(last) = pending.pop() {
            let reads_it =
                |step: &&str| self.survey.sources(step).iter().any(|it| owner(it) == last);
            let readers = steps.iter().map(|step| step.name).filter(reads_it);
            pending.extend(readers.filter(|&step| reached.insert(step.to_owned())));
        }
        reached
    }

    /// Has the readers of an input or a step follow it.
    pub(super) fn stream(&mut self, name: &str) {
        let (Some(to), root) = (self.to, self.settings.root()) else { return };
        let steps = root.members_of("steps").into_iter().filter_map(|step| step.get("from"));
        let outputs = root.members_of("outputs").into_iter().map(|it| it.get("from").unwrap_or(it));
        let examples = self.settings.examples().into_iter().filter_map(|it| it.get("stream"));
        for source in steps.chain(outputs).chain(examples).flat_map(strings) {
            if let Some(stream) = source.as_text().filter(|stream| owner(stream) == name) {
                self.set(source.path, format!("{to}{}", &stream[name.len()..]));
            }
        }
    }

    pub(super) fn step(&mut self, name: &str, step: &Setting<'_>) -> Result<(), Refusal> {
        self.stream(name);
        self.in_examples("values", &[name]);
        let has_result = matches!(step.text_of("type"), Some("rules" | "match" | "decision"));
        if has_result && step.get("into").is_none() {
            self.result_of_step(name, &[name])
        } else {
            Ok(())
        }
    }

    /// The `field` that a step adds to its events, or one within that.
    pub(super) fn result_of_step(&mut self, step: &str, field: &[&str]) -> Result<(), Refusal> {
        let reached = self.downstream(step);
        self.in_examples("output", field);
        self.in_rules(field, &|path| is_among(path, &reached))
    }

    pub(super) fn in_map(&mut self, map: &Setting<'_>) -> Result<(), Refusal> {
        let dialect = self.settings.dialect_at(&map.path);
        let under = |keys: &[&str]| {
            Vec::from_iter(keys.iter().filter_map(|key| map.get(key)).flat_map(strings))
        };
        for formula in under(&["let", "replace", "add"]) {
            self.in_string(&formula, &|text, names| {
                dialect.language().references(text.trim_end().trim_end_matches(".*"), names)
            })?;
        }
        for field in under(&["keep", "drop"]) {
            self.in_string(&field, &|text, names| references_in_value(text, dialect, names))?;
        }
        let replaced = map
            .get("replace")
            .and_then(|all| self.paths[0].iter().try_fold(all, |it, key| it.get(key)));
        self.rename_key(replaced.filter(|_| self.to.is_some()));
        Ok(())
    }
}
