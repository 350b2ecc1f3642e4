//! A problem in rule text, before it is tied to a file.

use std::ops::Range;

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

/// Suggests the known name that `name` is most likely a misspelling of.
pub fn did_you_mean<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let wanted = name.to_lowercase();
    let likeness =
        |other: &str| strsim::normalized_damerau_levenshtein(&wanted, &other.to_lowercase());
    let scored = known.into_iter().map(|other| (likeness(other), other));
    let (score, nearest) = scored.min_by(|a, b| b.0.total_cmp(&a.0))?;
    (score >= 0.5).then(|| format!("did you mean `{nearest}`?"))
}
