//! Problems in rules and tables, and how they are shown.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

/// One problem, placed by the bytes of the text that was checked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// What is wrong.
    pub message: String,
    /// The bytes to underline.
    pub span: Range<usize>,
    /// What to change.
    pub help: Option<String>,
}

impl Diagnostic {
    /// A problem at `span`.
    pub fn new(span: Range<usize>, message: impl Into<String>) -> Diagnostic {
        Diagnostic { message: message.into(), span, help: None }
    }

    /// Adds advice on what to change, if there is any.
    pub fn with_help(self, help: impl Into<Option<String>>) -> Diagnostic {
        Diagnostic { help: help.into(), ..self }
    }
}

/// Every error and warning of one run, each tied to its file. `Display` shows them all.
#[derive(Clone, Debug, Default)]
pub struct Report {
    problems: Vec<Problem>,
}

/// Whether a problem stops the work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// It does.
    Error,
    /// It does not, but is probably a mistake.
    Warning,
}

#[derive(Clone, Debug)]
struct Problem {
    severity: Severity,
    /// A file, or a place in one.
    origin: String,
    /// The lines that the diagnostic's span is in, and the number of the first.
    excerpt: Option<(String, usize)>,
    diagnostic: Diagnostic,
}

impl Report {
    /// The errors of one text, such as an expression given on the command line.
    pub fn of_text(
        origin: &str,
        text: &str,
        errors: impl IntoIterator<Item = Diagnostic>,
    ) -> Report {
        let mut report = Report::default();
        errors.into_iter().for_each(|error| report.in_text(Severity::Error, origin, text, error));
        report
    }

    /// Adds a problem in `text`, which is the content of `origin`.
    pub fn in_text(&mut self, severity: Severity, origin: &str, text: &str, problem: Diagnostic) {
        let start = text.floor_char_boundary(problem.span.start);
        let end = text.ceil_char_boundary(problem.span.end).max(start);
        let from = text[..start].rfind('\n').map_or(0, |newline| newline + 1);
        let to = text[end..].find('\n').map_or(text.len(), |newline| end + newline);
        let excerpt = Some((text[from..to].to_owned(), text[..from].matches('\n').count() + 1));
        let diagnostic = Diagnostic { span: start - from..end - from, ..problem };
        self.problems.push(Problem { severity, origin: origin.to_owned(), excerpt, diagnostic });
    }

    /// Adds a problem at a place that has no text to show, such as a whole file or a cell.
    pub fn at(&mut self, severity: Severity, place: &str, message: String, help: Option<String>) {
        let diagnostic = Diagnostic::new(0..0, message).with_help(help);
        self.problems.push(Problem {
            severity,
            origin: place.to_owned(),
            excerpt: None,
            diagnostic,
        });
    }

    /// Adds an error at a place that has no text to show.
    pub fn error(&mut self, place: &str, message: impl Into<String>) {
        self.at(Severity::Error, place, message.into(), None);
    }

    /// How many problems there are of this severity.
    pub fn count(&self, severity: Severity) -> usize {
        self.problems.iter().filter(|problem| problem.severity == severity).count()
    }

    /// Whether there is nothing to report.
    pub fn is_empty(&self) -> bool {
        self.problems.is_empty()
    }

    /// All the problems as text, with or without a terminal's colours.
    pub fn render(&self, coloured: bool) -> String {
        let renderer = if coloured { Renderer::styled() } else { Renderer::plain() };
        let shown = self.problems.iter().map(|problem| renderer.render(&[problem.group()]));
        shown.collect::<Vec<_>>().join("\n\n")
    }
}

impl Problem {
    fn group(&self) -> Group<'_> {
        let level = if self.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
        let Diagnostic { message, span, help } = &self.diagnostic;
        let title = level.primary_title(message);
        let group = match &self.excerpt {
            Some((text, line)) => {
                let snippet = Snippet::source(text).line_start(*line).path(&self.origin);
                title.element(snippet.annotation(AnnotationKind::Primary.span(span.clone())))
            }
            None => title.element(Origin::path(&self.origin)),
        };
        group.elements(help.iter().map(|help| Level::HELP.message(help)))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl std::error::Error for Report {}

/// Suggests the known name that `name` is most likely a misspelling of.
pub fn did_you_mean<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let wanted = name.to_lowercase();
    let likeness =
        |other: &str| strsim::normalized_damerau_levenshtein(&wanted, &other.to_lowercase());
    let scored = known.into_iter().map(|other| (likeness(other), other));
    let (score, nearest) = scored.min_by(|a, b| b.0.total_cmp(&a.0))?;
    (score >= 0.5).then(|| format!("did you mean `{nearest}`?"))
}
