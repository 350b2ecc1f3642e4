//! Reading the TOML of a model, with every problem placed in it.

mod section;
mod syntax;

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use rowmatch_ir::functions::Host;
use rowmatch_ir::{Field, Type};
pub use section::Section;
pub use syntax::parse_toml;
use toml::Spanned;
use toml::de::DeTable;

use super::bundle::Files;
use super::{Declarations, Sources, hash, version};
use crate::check;
use crate::diagnostic::{Diagnostic, Problem, Report, Severity};
use crate::formats::Notation;
use crate::formats::source::Content;
use crate::table::Sheet;

/// TOML puts a key in the section above it, which surprises those who add one at the end.
pub const MOVE_TIMEZONE: &str =
    "move the model's `timezone` to the top of the file, above every [section]";

/// A model file, and the problems found in it so far.
pub struct Document<'d> {
    path: &'d Path,
    text: &'d str,
    contents: &'d mut Files,
    /// The way from the folder of the first model file to this one's, ending in a slash unless empty.
    folder: String,
    pub report: Report,
    /// The model file, and those that it names.
    pub files: Vec<PathBuf>,
    /// The name of the input on which events arrive, if the caller has chosen one.
    pub(super) input: Option<&'d str>,
    pub(super) keeps_trail: bool,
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
    /// The role and name of each part of a decision, and the names that it refers to.
    pub mentions: Vec<(&'static str, String, Vec<String>)>,
    /// The role, name and type of each that has no mistake.
    pub definitions: Vec<(&'static str, Field)>,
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
            folder: String::new(),
            report: Report::default(),
            files,
            input: None,
            keeps_trail: false,
            undeclared: Vec::new(),
            now,
            functions: &[],
            subject: String::new(),
            trace: None,
            starts: None,
        }
    }

    pub fn parse(&mut self) -> Option<Spanned<DeTable<'d>>> {
        let root = parse_toml(self.text).map_err(|problem| self.error(problem)).ok()?;
        version::check(&Section::root(&root), self)?;
        Some(root)
    }

    /// Runs `check`, whose problems then begin with `subject`. Gives nothing if it finds an error.
    pub(super) fn about<T>(
        &mut self,
        subject: String,
        check: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        let (errors, outer) =
            (self.report.errors_outside_cells(), std::mem::replace(&mut self.subject, subject));
        let outcome = check(self);
        self.subject = outer;
        outcome.filter(|_| self.report.errors_outside_cells() == errors)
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

    /// The hash of this file, and of those that have been read for it.
    pub(super) fn hash(&self) -> std::sync::Arc<str> {
        hash::of_files(self.text, self.contents.used())
    }

    /// Names the line that a byte of the file is in.
    pub fn places(&self) -> impl Fn(usize) -> String + use<> {
        let ends: Vec<usize> = memchr::memchr_iter(b'\n', self.text.as_bytes()).collect();
        let path = self.path.display().to_string();
        move |byte| format!("{path}, line {}", ends.partition_point(|&end| end < byte) + 1)
    }

    /// What `read` makes of another model file, which this one calls `name`.
    pub(super) fn read_other<T>(
        &mut self,
        name: &Text<'_>,
        read: impl FnOnce(&Section<'_>, &mut Document<'_>) -> Option<T>,
    ) -> Option<T> {
        let (path, key) = (
            self.path.parent().unwrap_or(Path::new("")).join(name.value),
            self.name_of(name.value),
        );
        let text =
            self.contents.read(&key).and_then(|content| io::read_to_string(content.as_ref()));
        let unreadable =
            |error| Diagnostic::new(name.span.clone(), format!("cannot read the model: {error}"));
        let text = text.map_err(|error| self.error(unreadable(error))).ok()?;
        let mut other = Document::new(&path, &text, self.contents, self.now);
        other.folder = key[..key.rfind(std::path::is_separator).map_or(0, |at| at + 1)].to_owned();
        (other.functions, other.starts) = (self.functions, self.starts.as_deref_mut());
        other.report = std::mem::take(&mut self.report);
        let outcome = other.parse().and_then(|root| read(&Section::root(&root), &mut other));
        self.report = other.report;
        self.files.extend(other.files);
        outcome
    }

    /// What the first model file would call the file that this one calls `name`.
    fn name_of(&self, name: &str) -> String {
        if Path::new(name).is_absolute() {
            name.to_owned()
        } else {
            format!("{}{name}", self.folder)
        }
    }

    /// The table in the file that the model calls `name`. The `wanted` names tell its header.
    pub fn sheet(&mut self, name: &str, wanted: &[&str], notation: &Notation) -> Option<Sheet> {
        self.sheet_by(Sheet::read, name, wanted, notation)
    }

    /// What messages call the file that the model calls `name`, and its text.
    pub fn text_file(&mut self, name: &str, notation: &Notation) -> Option<(String, String)> {
        let path = self.path.parent().unwrap_or(Path::new("")).join(name);
        let (origin, content) =
            (path.display().to_string(), self.contents.read(&self.name_of(name)));
        self.files.push(path);
        let text = content.and_then(|it| io::read_to_string(&it.unpack(notation)?.1[..]));
        let unreadable =
            |error| self.report.error(&origin, format!("cannot read the file: {error}"));
        text.map_err(unreadable).ok().map(|text| (origin, text))
    }

    /// [`sheet`](Self::sheet), by one of the ways to `read` a sheet.
    pub fn sheet_by(
        &mut self,
        read: impl FnOnce(&Path, io::Result<Content>, &[&str], &Notation, &mut Report) -> Option<Sheet>,
        name: &str,
        wanted: &[&str],
        notation: &Notation,
    ) -> Option<Sheet> {
        let path = self.path.parent().unwrap_or(Path::new("")).join(name);
        let content = self.contents.read(&self.name_of(name));
        let sheet = read(&path, content, wanted, notation, &mut self.report);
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
