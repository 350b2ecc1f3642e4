//! Binding the names that a model wants to those that a file or a program has.

use hashbrown::HashMap;
use rowmatch_ir::Field;
use rowmatch_ir::batch::BatchError;

use super::text::quoted;
use crate::diagnostic::did_you_mean;

/// A name without the differences that people do not mean: case, spaces, `_` and `-`.
pub(crate) fn folded(name: &str) -> String {
    letters(name).flat_map(char::to_lowercase).collect()
}

fn letters(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|&c| !c.is_whitespace() && c != '_' && c != '-')
}

/// Whether two names differ at most in case, spaces, `_` and `-`.
#[inline]
pub fn same_name(a: &str, b: &str) -> bool {
    // This runs for each member of an event that no field takes, and the first letter settles most.
    let first = |name: &str| name.bytes().next().filter(u8::is_ascii_alphanumeric);
    first(a).zip(first(b)).is_none_or(|(a, b)| a.eq_ignore_ascii_case(&b)) && same_letters(a, b)
}

fn same_letters(a: &str, b: &str) -> bool {
    let lower = |letter: char| letter.to_ascii_lowercase();
    letters(a).map(lower).eq(letters(b).map(lower))
        || (!(a.is_ascii() && b.is_ascii()) && folded(a) == folded(b))
}

/// [`bind`] for the fields of an input, of which those that may be null need no column.
pub(crate) fn bind_fields(
    header: &[String],
    fields: &[Field],
) -> Result<Vec<Option<usize>>, BatchError> {
    let wanted = Vec::from_iter(fields.iter().map(|field| field.name.as_str()));
    bind(header, &wanted, |at| !fields[at].ty.nullable).map_err(|why| BatchError(why.join("\n")))
}

/// The position in `header` of each wanted name: as it is spelt, or else [nearly](same_name).
///
/// Fails with a message per name that is ambiguous, or is missing although it is `required`.
pub fn bind(
    header: &[String],
    wanted: &[&str],
    required: impl Fn(usize) -> bool,
) -> Result<Vec<Option<usize>>, Vec<String>> {
    let mut problems = Vec::new();
    let mut exact = HashMap::new();
    let mut near: HashMap<String, Vec<usize>> = HashMap::new();
    for (position, name) in header.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
        if exact.insert(name.as_str(), position).is_some() {
            problems.push(format!("the header has the column {} twice", quoted(name)));
        } else if !wanted.contains(&name.as_str()) {
            near.entry(folded(name)).or_default().push(position);
        }
    }
    let mut positions = Vec::new();
    for (index, &name) in wanted.iter().enumerate() {
        let found = exact.get(name).map(|&at| vec![at]).or_else(|| near.remove(&folded(name)));
        if let Some(&[a, b, ..]) = found.as_deref() {
            let (a, b) = (quoted(&header[a]), quoted(&header[b]));
            problems.push(format!("the column `{name}` could be {a} or {b}"));
        } else if found.is_none() && required(index) {
            let spare = header.iter().map(String::as_str).filter(|name| !wanted.contains(name));
            let help = did_you_mean(name, spare)
                .unwrap_or_else(|| format!("the header is {}", quoted(&header.join(", "))));
            problems.push(format!("there is no column `{name}`; {help}"));
        }
        positions.push(found.map(|found| found[0]));
    }
    if problems.is_empty() { Ok(positions) } else { Err(problems) }
}
