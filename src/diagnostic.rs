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
#[derive(Clone, Default)]
pub struct Report {
    problems: Vec<Problem>,
    /// See [`Report::most_listed`].
    raised_limit: Option<usize>,
}

/// Whether a problem stops the work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// It does.
    Error,
    /// It does not, but is probably a mistake.
    Warning,
}

/// A file, or some cells of the table in it.
#[derive(Clone, Debug, Default)]
pub struct Place {
    /// The file, as messages name it.
    pub origin: String,
    /// Rows, as a spreadsheet numbers them.
    pub rows: Vec<u32>,
    /// The names of columns.
    pub columns: Vec<String>,
}

impl<T: AsRef<str> + ?Sized> From<&T> for Place {
    fn from(origin: &T) -> Place {
        Place { origin: origin.as_ref().to_owned(), ..Place::default() }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MOST_ROWS: usize = 5;
        let Place { origin, rows, columns } = self;
        let plural = |count| if count == 1 { "" } else { "s" };
        f.write_str(origin)?;
        if !rows.is_empty() {
            let numbers: Vec<String> = rows.iter().take(MOST_ROWS).map(u32::to_string).collect();
            write!(f, ", row{} {}", plural(rows.len()), numbers.join(", "))?;
        }
        if rows.len() > MOST_ROWS {
            write!(f, " and {} more", rows.len() - MOST_ROWS)?;
        }
        if !columns.is_empty() {
            write!(f, ", column{} `{}`", plural(columns.len()), columns.join("` and `"))?;
        }
        Ok(())
    }
}

/// One error or warning of a [`Report`].
#[derive(Clone, Debug)]
pub struct Problem {
    /// Whether it stops the work.
    pub severity: Severity,
    /// Its file, and its cells if that is a table.
    pub place: Place,
    /// What is wrong. The span is in the file's text, if the problem is.
    pub diagnostic: Diagnostic,
    /// If it is inside a quoted string, its span in the value of that string.
    pub in_string: Option<Range<usize>>,
    excerpt: Option<Excerpt>,
}

/// The lines that a problem is in, or the part of them that is near it.
#[derive(Clone, Debug)]
struct Excerpt {
    lines: String,
    first_line: usize,
    /// The problem's span in them.
    span: Range<usize>,
    /// The problem's column, if the start of its line is left out.
    column: Option<usize>,
}

impl Excerpt {
    /// The most bytes before a problem, of it, and after it. A line can be a whole large file.
    const REACH: usize = 1000;

    fn of(text: &str, Range { start, end }: Range<usize>) -> Excerpt {
        let end = text.floor_char_boundary(end.min(start + Self::REACH));
        let before = &text.as_bytes()[..start];
        let line_start = memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1);
        let from = text.ceil_char_boundary(start.saturating_sub(Self::REACH)).max(line_start);
        let after = &text[end..text.floor_char_boundary(end + Self::REACH)];
        let to = end + after.find('\n').unwrap_or(after.len());
        Excerpt {
            lines: text[from..to].to_owned(),
            first_line: memchr::memchr_iter(b'\n', before).count() + 1,
            span: start - from..end - from,
            column: (from > line_start).then(|| text[line_start..start].chars().count() + 1),
        }
    }
}

impl Report {
    /// An empty report that lists up to this many bad cells of a column.
    #[doc(hidden)]
    pub fn listing(most: usize) -> Report {
        Report { raised_limit: Some(most), ..Report::default() }
    }

    /// The most problems of one kind that are worth listing one by one.
    pub(crate) fn most_listed(&self) -> usize {
        self.raised_limit.unwrap_or(20)
    }

    /// The errors of one text, such as an expression given on the command line.
    #[doc(hidden)]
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
    #[doc(hidden)]
    pub fn in_text(&mut self, severity: Severity, origin: &str, text: &str, problem: Diagnostic) {
        self.add(Problem::in_text(severity, origin, text, problem));
    }

    pub(crate) fn add(&mut self, problem: Problem) {
        self.problems.push(problem);
    }

    /// Adds a problem at a place that has no text to show, such as a whole file or a cell.
    #[doc(hidden)]
    pub fn at(
        &mut self,
        severity: Severity,
        place: impl Into<Place>,
        message: String,
        help: Option<String>,
    ) {
        let (place, diagnostic) = (place.into(), Diagnostic::new(0..0, message).with_help(help));
        self.problems.push(Problem { severity, place, diagnostic, in_string: None, excerpt: None });
    }

    /// Adds an error at a place that has no text to show.
    #[doc(hidden)]
    pub fn error(&mut self, place: impl Into<Place>, message: impl Into<String>) {
        self.at(Severity::Error, place, message.into(), None);
    }

    /// The problems, in the order in which they were found.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    /// How many problems there are of this severity.
    pub fn count(&self, severity: Severity) -> usize {
        self.problems.iter().filter(|problem| problem.severity == severity).count()
    }

    /// The errors that are each in one cell of a table, with its row and column.
    pub(crate) fn invalid_cells(&self) -> impl Iterator<Item = (u32, &str, &Diagnostic)> {
        let errors = self.problems.iter().filter(|problem| problem.severity == Severity::Error);
        errors.filter_map(|problem| match (&problem.place.rows[..], &problem.place.columns[..]) {
            (&[row], [column]) => Some((row, column.as_str(), &problem.diagnostic)),
            _ => None,
        })
    }

    /// How many other errors there are.
    pub(crate) fn errors_outside_cells(&self) -> usize {
        self.count(Severity::Error) - self.invalid_cells().count()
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
    pub(crate) fn in_text(
        severity: Severity,
        origin: &str,
        text: &str,
        problem: Diagnostic,
    ) -> Problem {
        let start = text.floor_char_boundary(problem.span.start);
        let end = text.ceil_char_boundary(problem.span.end).max(start);
        let excerpt = Some(Excerpt::of(text, start..end));
        let (place, diagnostic) = (origin.into(), Diagnostic { span: start..end, ..problem });
        Problem { severity, place, diagnostic, in_string: None, excerpt }
    }

    fn group(&self) -> Group<'_> {
        let level = if self.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
        let Diagnostic { message, help, .. } = &self.diagnostic;
        let title = level.primary_title(message);
        let group = match &self.excerpt {
            Some(Excerpt { lines, first_line, span, column }) => {
                let snippet = Snippet::source(lines).line_start(*first_line);
                let snippet = snippet.annotation(AnnotationKind::Primary.span(span.clone()));
                let origin = Origin::path(&self.place.origin).line(*first_line);
                match *column {
                    Some(column) => title.element(origin.char_column(column)).element(snippet),
                    None => title.element(snippet.path(&self.place.origin)),
                }
            }
            None => title.element(Origin::path(self.place.to_string())),
        };
        group.elements(help.iter().map(|help| Level::HELP.message(help)))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

/// The same as `Display`, since this is what `unwrap` and a `main` that fails show.
impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Report {}

/// Suggests the known name that `name` is most likely a misspelling of.
#[doc(hidden)]
pub fn did_you_mean<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    // Each of many mistakes would otherwise be compared with each of many names.
    const MOST_NAMES: usize = 1000;
    let known: Vec<&str> = known.into_iter().take(MOST_NAMES + 1).collect();
    if known.len() > MOST_NAMES {
        return None;
    }
    // Comparing two names takes the product of their lengths, in time and in memory.
    let is_short = |name: &&str| name.len() <= 200;
    let wanted = Some(name).filter(is_short)?.to_lowercase();
    let likeness =
        |other: &str| strsim::normalized_damerau_levenshtein(&wanted, &other.to_lowercase());
    let scored = known.into_iter().filter(is_short).map(|other| (likeness(other), other));
    let (score, nearest) = scored.min_by(|a, b| b.0.total_cmp(&a.0))?;
    (score >= 0.5).then(|| format!("did you mean `{nearest}`?"))
}
