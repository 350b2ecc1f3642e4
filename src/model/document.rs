//! Reading the TOML of a model, with every problem placed in it.

use std::ops::Range;
use std::path::{Path, PathBuf};

use rowmatch_ir::functions::Host;
use rowmatch_ir::{Field, Type};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::bundle::Files;
use super::review::PlacedTable;
use super::{Declarations, Sources, version};
use crate::check;
use crate::diagnostic::{Diagnostic, Problem, Report, Severity, did_you_mean};
use crate::formats::Notation;
use crate::table::Sheet;

/// TOML puts a key in the section above it, which surprises those who add one at the end.
pub const MOVE_TIMEZONE: &str =
    "move the model's `timezone` to the top of the file, above every [section]";

/// A model file, and the problems found in it so far.
pub struct Document<'d> {
    path: &'d Path,
    text: &'d str,
    contents: &'d mut Files,
    pub report: Report,
    /// The model file, and those that it names.
    pub files: Vec<PathBuf>,
    /// The match tables that have been read.
    pub(super) tables: Vec<PlacedTable>,
    /// Names whose declarations are in error, so that their uses are not reported too.
    pub undeclared: Vec<String>,
    pub now: Now<'d>,
    pub functions: &'d [Host],
    /// What each message starts with, to say which part of the model it is about.
    pub subject: String,
    pub(super) trace: Option<&'d mut Trace>,
    /// Where to note when the last of its tables takes effect, if that is still to come.
    pub(super) starts: Option<&'d mut Option<rowmatch_ir::Moment>>,
}

/// What the reading of a model comes across, which is of use even if the model is invalid.
#[derive(Default)]
pub(super) struct Trace {
    /// The declarations with the fields of each input, by its name.
    pub inputs: Vec<(String, Declarations)>,
    /// The expressions of each step, by its name.
    pub steps: Vec<(String, Sources)>,
    /// Each stream that a step reads, and the step.
    pub edges: Vec<(String, String)>,
}

/// The time as of which a model is loaded. It may be written in the model's own zone.
pub type Now<'n> = &'n dyn Fn(chrono_tz::Tz) -> chrono::DateTime<chrono::Utc>;

/// A string in the model.
#[derive(Clone)]
pub struct Text<'t> {
    pub value: &'t str,
    /// Where it is written, quotes included.
    pub span: Range<usize>,
}

impl<'d> Document<'d> {
    pub(super) fn new(
        path: &'d Path,
        text: &'d str,
        contents: &'d mut Files,
        now: Now<'d>,
    ) -> Document<'d> {
        let text = text.trim_start_matches('\u{feff}');
        let files = vec![path.to_owned()];
        Document {
            path,
            text,
            contents,
            report: Report::default(),
            files,
            tables: Vec::new(),
            undeclared: Vec::new(),
            now,
            functions: &[],
            subject: String::new(),
            trace: None,
            starts: None,
        }
    }

    pub fn parse(&mut self) -> Option<Spanned<DeTable<'d>>> {
        let text = self.text;
        let report = |error: toml::de::Error| {
            self.error(Diagnostic::new(error.span().unwrap_or_default(), error.message()));
        };
        let root = DeTable::parse(text).map_err(report).ok()?;
        version::check(&Section::root(&root), self)?;
        Some(root)
    }

    /// Adds to the trace, if one is kept.
    pub(super) fn trace(&mut self, add: impl FnOnce(&mut Trace)) {
        if let Some(trace) = &mut self.trace {
            add(trace);
        }
    }

    /// Reports a problem whose span is in the file.
    pub fn note(&mut self, severity: Severity, problem: Diagnostic) {
        self.report.add(self.placed(severity, problem));
    }

    fn placed(&self, severity: Severity, mut problem: Diagnostic) -> Problem {
        problem.message.insert_str(0, &self.subject);
        Problem::in_text(severity, &self.path.display().to_string(), self.text, problem)
    }

    pub fn error(&mut self, problem: Diagnostic) {
        self.note(Severity::Error, problem);
    }

    /// Reports a problem whose span is in the value of a string.
    pub fn note_inside(&mut self, severity: Severity, string: &Text<'_>, problem: Diagnostic) {
        let written = &self.text[string.span.clone()];
        let place = |offset| string.span.start + written_offset(written, string.value, offset);
        let span = place(problem.span.start)..place(problem.span.end);
        let in_string = Some(problem.span.clone());
        let mut problem = self.placed(severity, Diagnostic { span, ..problem });
        problem.in_string = in_string;
        self.report.add(problem);
    }

    pub fn error_inside(&mut self, string: &Text<'_>, problem: Diagnostic) {
        self.note_inside(Severity::Error, string, problem);
    }

    /// The outcome of checking an expression, once its errors are reported.
    pub fn checked<T>(
        &mut self,
        source: &Text<'_>,
        outcome: Result<T, Vec<Diagnostic>>,
    ) -> Option<T> {
        let report = |problems: Vec<Diagnostic>| {
            for problem in problems {
                let blamed = source.value.get(problem.span.clone()).unwrap_or_default();
                if !self.undeclared.iter().any(|name| blamed.contains(name)) {
                    self.error_inside(source, problem);
                }
            }
        };
        outcome.map_err(report).ok()
    }

    /// The type that is `written` for `name`, unless it is reported as none.
    pub fn type_of(&mut self, name: &str, written: &Text<'_>) -> Option<Type> {
        let report = |problem: Diagnostic| {
            let problem = match name {
                "timezone" if written.value.parse::<chrono_tz::Tz>().is_ok() => {
                    problem.with_help(MOVE_TIMEZONE.to_owned())
                }
                _ => problem,
            };
            self.error_inside(written, problem);
        };
        check::parse_type(written.value).map_err(report).ok()
    }

    /// Names the line that a byte of the file is in.
    pub fn places(&self) -> impl Fn(usize) -> String + use<> {
        let ends: Vec<usize> = memchr::memchr_iter(b'\n', self.text.as_bytes()).collect();
        let path = self.path.display().to_string();
        move |byte| format!("{path}, line {}", ends.partition_point(|&end| end < byte) + 1)
    }

    /// The table in the file that the model calls `name`. The `wanted` names tell its header.
    pub fn sheet(&mut self, name: &str, wanted: &[&str], notation: &Notation) -> Option<Sheet> {
        let path = self.path.parent().unwrap_or(Path::new("")).join(name);
        let sheet =
            Sheet::read(&path, self.contents.read(name), wanted, notation, &mut self.report);
        self.files.push(path);
        sheet
    }
}

/// Where byte `offset` of a string's value is, in the string as TOML writes it.
fn written_offset(written: &str, value: &str, offset: usize) -> usize {
    let is_multiline = written.starts_with("\"\"\"") || written.starts_with("'''");
    let mut rest = &written[if is_multiline { 3 } else { 1 }..];
    if is_multiline {
        rest = rest.strip_prefix('\n').or(rest.strip_prefix("\r\n")).unwrap_or(rest);
    }
    let mut characters = value[..value.floor_char_boundary(offset)].chars();
    loop {
        let escape = rest.strip_prefix('\\').filter(|_| written.starts_with('"'));
        if let Some(after) = escape.filter(|after| after.starts_with(char::is_whitespace)) {
            rest = after.trim_start_matches([' ', '\t', '\r', '\n']);
            continue;
        }
        let Some(character) = characters.next() else { return written.len() - rest.len() };
        let length = match escape.and_then(|after| after.bytes().next()) {
            Some(b'x') => 4,
            Some(b'u') => 6,
            Some(b'U') => 10,
            Some(_) => 2,
            None if character == '\n' && rest.starts_with('\r') => 2,
            None => character.len_utf8(),
        };
        rest = rest.get(length..).unwrap_or_default();
    }
}

/// A table of the model's TOML. Its getters report a value of the wrong type and give `None`.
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
