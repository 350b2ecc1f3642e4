//! One table of a model's TOML, and typed ways to read its keys.

use std::ops::Range;

use rowmatch_ir::Field;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Document, MOVE_TIMEZONE, Text};
use crate::diagnostic::{Diagnostic, did_you_mean};
use crate::formats::Notation;

/// A table of the model's TOML. Its getters report a value of the wrong type and give `None`.
#[derive(Clone)]
pub struct Section<'t> {
    pub table: &'t DeTable<'t>,
    /// Its dotted name, which is empty at the top.
    name: String,
    /// Where its name is written.
    pub span: Range<usize>,
    /// Keys that it may have besides those that its reader knows.
    pub further_keys: &'static [&'static str],
}

impl<'t> Section<'t> {
    pub fn root(table: &'t Spanned<DeTable<'t>>) -> Section<'t> {
        Section { table: table.get_ref(), name: String::new(), span: 0..0, further_keys: &[] }
    }

    /// Reports each key that is not among `known`.
    pub fn allow(&self, known: &[&str], document: &mut Document<'_>) {
        let known = [self.further_keys, known].concat();
        for key in self.table.keys().filter(|key| !known.contains(&key.get_ref().as_ref())) {
            let help = (key.get_ref() == "timezone")
                .then(|| MOVE_TIMEZONE.into())
                .or_else(|| did_you_mean(key.get_ref(), known.iter().copied()))
                .unwrap_or_else(|| format!("the keys here are `{}`", known.join("`, `")));
            let message = format!("unknown key `{}` in {}", key.get_ref(), self.title());
            document.error(Diagnostic::new(key.span(), message).with_help(help));
        }
    }

    /// Reports `key` if it is missing, with an example of it.
    pub fn require(&self, key: &str, example: &str, document: &mut Document<'_>) {
        if !self.table.contains_key(key) {
            let problem =
                Diagnostic::new(self.span.clone(), format!("{} needs `{key}`", self.title()));
            document.error(problem.with_help(format!("for example:\n{example}")));
        }
    }

    fn title(&self) -> String {
        if self.name.is_empty() { "the model".into() } else { format!("[{}]", self.name) }
    }

    /// The value of `key` as `cast` sees it, and where it is written. `wanted` describes its type.
    pub fn get<T>(
        &self,
        key: &str,
        wanted: &str,
        cast: impl FnOnce(&'t DeValue<'t>) -> Option<T>,
        document: &mut Document<'_>,
    ) -> Option<(T, Range<usize>)> {
        let value = self.table.get(key)?;
        let cast = cast(value.get_ref());
        if cast.is_none() {
            document.error(Diagnostic::new(value.span(), format!("`{key}` must be {wanted}")));
        }
        Some((cast?, value.span()))
    }

    pub fn text(&self, key: &str, document: &mut Document<'_>) -> Option<Text<'t>> {
        let (value, span) = self.get(key, "a string in quotes", DeValue::as_str, document)?;
        Some(Text { value, span })
    }

    /// The keys, in the order in which they are written.
    pub fn keys(&self) -> Vec<Text<'t>> {
        let keys = self.table.keys().map(|key| Text { value: key.get_ref(), span: key.span() });
        let mut keys: Vec<Text<'t>> = keys.collect();
        keys.sort_by_key(|key| key.span.start);
        keys
    }

    /// Every key, as the name of a section.
    pub fn sections(&self, document: &mut Document<'_>) -> Vec<(Text<'t>, Section<'t>)> {
        let section = |name: Text<'t>| Some((name.clone(), self.section(name.value, document)?));
        self.keys().into_iter().filter_map(section).collect()
    }

    /// A list of strings, or one string for a list of one.
    pub fn texts(&self, key: &str, document: &mut Document<'_>) -> Option<Vec<Text<'t>>> {
        let text = |value: &'t Spanned<DeValue<'t>>| {
            Some(Text { value: value.get_ref().as_str()?, span: value.span() })
        };
        let cast = |value: &'t DeValue<'t>| match value.as_array() {
            Some(items) => items.iter().map(text).collect(),
            None => Some(vec![text(self.table.get(key)?)?]),
        };
        Some(self.get(key, "a list of strings in quotes", cast, document)?.0)
    }

    /// Whether the value of `key` is a section.
    pub fn has_section(&self, key: &str) -> bool {
        self.table.get(key).is_some_and(|value| value.get_ref().is_table())
    }

    pub fn flag(&self, key: &str, document: &mut Document<'_>) -> Option<bool> {
        Some(self.get(key, "true or false", DeValue::as_bool, document)?.0)
    }

    pub fn section(&self, key: &str, document: &mut Document<'_>) -> Option<Section<'t>> {
        let wanted = format!("a section, headed [{}]", self.name_of(key));
        let (table, span) = self.get(key, &wanted, DeValue::as_table, document)?;
        Some(self.within(key, table, span))
    }

    /// A table that is written at `span`, under `key`.
    pub fn within(&self, key: &str, table: &'t DeTable<'t>, span: Range<usize>) -> Section<'t> {
        Section { table, name: self.name_of(key), span, further_keys: &[] }
    }

    fn name_of(&self, key: &str) -> String {
        if self.name.is_empty() { key.into() } else { format!("{}.{key}", self.name) }
    }

    /// The meaning of a string that must be one of several words.
    pub fn choice<T: Copy>(
        &self,
        key: &str,
        choices: &[(&str, T)],
        document: &mut Document<'_>,
    ) -> Option<T> {
        let text = self.text(key, document)?;
        let chosen = choices.iter().find(|(word, _)| *word == text.value);
        if chosen.is_none() {
            let words: Vec<&str> = choices.iter().map(|&(word, _)| word).collect();
            let message = format!("`{key}` is one of \"{}\"", words.join("\", \""));
            document.error(
                Diagnostic::new(text.span, message).with_help(did_you_mean(text.value, words)),
            );
        }
        chosen.map(|&(_, meaning)| meaning)
    }

    /// Every key as a field, whose value is its type. A section within stands for a record.
    pub fn fields(&self, document: &mut Document<'_>) -> Vec<Field> {
        self.table.keys().filter_map(|name| self.field(name.get_ref(), document)).collect()
    }

    /// One of [`fields`](Self::fields).
    pub fn field(&self, name: &str, document: &mut Document<'_>) -> Option<Field> {
        let ty = if self.has_section(name) {
            let fields = self.section(name, document)?.fields(document);
            Some(rowmatch_ir::Kind::Record(fields.into()).into())
        } else {
            let wanted = "a type in quotes, such as \"int\"";
            self.get(name, wanted, DeValue::as_str, document)
                .and_then(|(value, span)| document.type_of(name, &Text { value, span }))
        };
        document.undeclared.extend(ty.is_none().then(|| name.to_owned()));
        Some(Field::new(name, ty?))
    }

    /// How this section's table file is written, from the [settings](Notation::SETTINGS) it has.
    pub fn notation(&self, timezone: chrono_tz::Tz, document: &mut Document<'_>) -> Notation {
        let mut notation = Notation { timezone, ..Notation::default() };
        for setting in Notation::SETTINGS {
            if let Some(text) = self.text(setting, document)
                && let Err(why) = notation.set(setting, text.value)
            {
                document.error(Diagnostic::new(text.span, why));
            }
        }
        notation
    }
}
