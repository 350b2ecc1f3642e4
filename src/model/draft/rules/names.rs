//! Names for what a sheet only has headings for.

use crate::formats::names::same_name;

/// Words that some dialect keeps for itself.
const RESERVED: [&str; 24] = [
    "and",
    "as",
    "between",
    "else",
    "every",
    "external",
    "false",
    "for",
    "function",
    "if",
    "in",
    "input",
    "instance",
    "not",
    "null",
    "of",
    "or",
    "return",
    "satisfies",
    "some",
    "then",
    "true",
    "item",
    "context",
];

/// The words of a heading in lower case, so that `MinAge` and `Min. age` have the same.
pub fn words(heading: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (at, letter) in heading.char_indices() {
        spaced.extend(
            (letter.is_uppercase() && heading[..at].ends_with(char::is_lowercase)).then_some(' '),
        );
        spaced.push(letter);
    }
    let words = spaced.split(|letter: char| !letter.is_alphanumeric());
    words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// `heading` if every dialect takes it as a name, and otherwise its words with `_` between them.
pub fn identifier(heading: &str) -> String {
    let is_name = |text: &str| {
        text.starts_with(char::is_alphabetic)
            && text.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
            && !RESERVED.iter().any(|word| text.eq_ignore_ascii_case(word))
    };
    let joined = words(heading).join("_");
    let spellings = [heading.to_owned(), joined.clone()];
    spellings.into_iter().find(|it| is_name(it)).unwrap_or_else(|| format!("the_{joined}"))
}

/// `postcode` for `Postcodes`.
pub fn singular(name: &str) -> String {
    let name = identifier(&words(name).join(" "));
    match name.strip_suffix('s') {
        Some(stem) if let Some(stem) = stem.strip_suffix("ie") => format!("{stem}y"),
        Some(stem) if stem.len() > 2 && !stem.ends_with(['s', 'u', 'i']) => stem.to_owned(),
        _ => name,
    }
}

/// Whether `text` is one of these names, however it is spelt.
pub fn is_among(text: &str, names: &[&str]) -> bool {
    names.iter().any(|name| same_name(name, text.trim_end_matches([':', '.'])))
}

/// The names that have been given out.
#[derive(Default)]
pub struct Taken(hashbrown::HashSet<String>);

impl Taken {
    /// The first that is free of `name`, `name` with `suffix`, and that with a number.
    pub fn take(&mut self, name: &str, suffix: &str) -> String {
        let longer = format!("{name}_{suffix}");
        let numbered = (2..).map(|number| format!("{longer}_{number}"));
        let mut choices = [name.to_owned(), longer.clone()].into_iter().chain(numbered);
        choices.find(|choice| self.0.insert(choice.clone())).expect("the numbers do not end")
    }
}
