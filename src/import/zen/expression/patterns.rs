//! ZEN's regular expressions, which are Rust's, as those of FEEL, which are XPath's.

use crate::formats::text::quoted;

const WORD: &str = r"\p{L}\p{M}\p{Nd}\p{Nl}\p{Pc}";
pub const SPACE: &str = "\t-\r\u{85}\\p{Z}";
/// What has to be escaped to stand for itself.
const SPECIAL: &str = r"\|.-^?*+{}()[]$";

pub struct Pattern {
    pub source: String,
    pub ignores_case: bool,
    /// How many groups capture.
    pub groups: usize,
}

/// The pattern that matches just this text.
pub fn escaped(text: &str) -> String {
    text.chars()
        .flat_map(|it| SPECIAL.contains(it).then_some('\\').into_iter().chain([it]))
        .collect()
}

impl Pattern {
    pub fn read(pattern: &str) -> Result<Pattern, String> {
        let mut rest = pattern.strip_prefix("(?i)").unwrap_or(pattern);
        let (ignores_case, mut source) = (rest != pattern, String::new());
        let (mut groups, mut is_in_class) = (0, false);
        while let Some(letter) = rest.chars().next() {
            let unknown =
                || format!("FEEL's patterns have nothing like the start of {}", quoted(rest));
            let class =
                |members: &str| if is_in_class { members.into() } else { format!("[{members}]") };
            let after = &rest[letter.len_utf8()..];
            let next = after.chars().next();
            source += &match (letter, next) {
                ('\\', Some('w')) => class(WORD),
                ('\\', Some('s')) => class(SPACE),
                ('\\', Some('W')) if !is_in_class => format!("[^{WORD}]"),
                ('\\', Some('S')) if !is_in_class => format!("[^{SPACE}]"),
                ('\\', Some(it @ ('d' | 'D' | 'n' | 'r' | 't'))) => format!("\\{it}"),
                ('\\', Some(it)) if it.is_ascii_punctuation() && !"<>".contains(it) => {
                    escaped(&it.to_string())
                }
                ('\\', _) => return Err(unknown()),
                ('[', _) | ('&' | '-' | '~', _)
                    if is_in_class && (letter == '[' || next == Some(letter)) =>
                {
                    return Err(unknown());
                }
                ('(', Some('?')) if !is_in_class && !after.starts_with("?:") => {
                    return Err(unknown());
                }
                ('.', _) if !is_in_class => r"[^\n]".into(),
                _ => {
                    groups += usize::from(letter == '(' && !is_in_class && next != Some('?'));
                    is_in_class = letter == '[' || is_in_class && letter != ']';
                    letter.into()
                }
            };
            rest = if letter == '\\' { &after[1..] } else { after };
        }
        Ok(Pattern { source, ignores_case, groups })
    }
}
