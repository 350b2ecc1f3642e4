//! The version of the model file's format.

use chrono_tz::Tz;
use toml::de::DeValue;

use super::document::{Document, Section};
use crate::diagnostic::Diagnostic;

/// The latest format, which is the one that new models are written in.
const FORMAT: u32 = 1;

/// The keys that a new model starts with.
pub(crate) fn heading(timezone: Option<Tz>) -> toml::Table {
    let timezone = timezone.map(|zone| ("timezone".to_owned(), zone.name().into()));
    [("format".to_owned(), FORMAT.into())].into_iter().chain(timezone).collect()
}

/// Reports a `format` that this release cannot read. The rest of such a file may mean anything.
pub(super) fn check(root: &Section<'_>, document: &mut Document<'_>) -> Option<()> {
    if !root.table.contains_key("format") {
        return Some(());
    }
    let positive = |value: &DeValue<'_>| {
        let number = value.as_integer()?;
        u64::from_str_radix(number.as_str(), number.radix()).ok().filter(|&format| format > 0)
    };
    let wanted = format!("the version of the model's format, such as {FORMAT}");
    let (format, span) = root.get("format", &wanted, positive, document)?;
    if format <= FORMAT.into() {
        return Some(());
    }
    let release = env!("CARGO_PKG_VERSION");
    let message =
        format!("this model has format {format}, and rowmatch {release} reads up to {FORMAT}");
    document.error(Diagnostic::new(span, message).with_help("upgrade rowmatch".to_owned()));
    None
}
