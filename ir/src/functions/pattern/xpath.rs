//! Rewrites a regular expression of XPath, which FEEL uses, for the `regex` crate.

use std::iter::Peekable;
use std::str::Chars;

use super::translate::{Reason, compilable, refusal};
use crate::Fault;

/// The most bytes in a pattern.
const MAX_LENGTH: usize = 10_000;

/// Translates flags and a pattern, which a space separates.
pub(super) fn translate(flagged: &str) -> Result<String, Fault> {
    let (flags, pattern) = flagged.split_once(' ').expect("the flags come first");
    rewritten(pattern, flags).and_then(compilable).map_err(|reason| refusal(pattern, &reason))
}

fn rewritten(pattern: &str, flags: &str) -> Result<String, Reason> {
    if pattern.len() > MAX_LENGTH {
        return Err(format!("is longer than the limit of {MAX_LENGTH} bytes"));
    }
    let mut out: String = flags.matches(['i', 'm']).map(|flag| format!("(?{flag})")).collect();
    if flags.contains('q') {
        return Ok(out + &regex_syntax::escape(pattern));
    }
    let pattern = if flags.contains('x') { without_blanks(pattern) } else { pattern.to_owned() };
    // Each class is written inside another, so that a subtraction applies to all of it.
    let (mut rest, mut classes) = (pattern.chars().peekable(), Vec::new());
    while let Some(c) = rest.next() {
        match (c, classes.last_mut()) {
            ('\\', _) => out += &escape(&mut rest)?,
            ('[', None) => {
                classes.push(false);
                out += "[[";
            }
            ('-', Some(subtracts)) if rest.next_if_eq(&'[').is_some() => {
                *subtracts = true;
                classes.push(false);
                out += "]--[[";
            }
            (']', Some(_)) => out += if classes.pop() == Some(true) { "]" } else { "]]" },
            ('[' | '&' | '~', Some(_)) => out.extend(['\\', c]),
            ('-', Some(_)) if rest.peek() == Some(&'-') => return Err("has `--` in a class".into()),
            ('.', None) => out += if flags.contains('s') { "(?s:.)" } else { r"[^\n\r]" },
            _ => out.push(c),
        }
    }
    Ok(out)
}

/// The flag `x` removes white space, except inside a class.
fn without_blanks(pattern: &str) -> String {
    let (mut depth, mut is_escaped) = (0usize, false);
    let is_kept = |&c: &char| {
        if depth == 0 && matches!(c, ' ' | '\t' | '\n' | '\r') {
            return false;
        }
        match c {
            '[' if !is_escaped => depth += 1,
            ']' if !is_escaped => depth = depth.saturating_sub(1),
            _ => {}
        }
        is_escaped = c == '\\' && !is_escaped;
        true
    };
    pattern.chars().filter(is_kept).collect()
}

/// What follows a backslash.
fn escape(rest: &mut Peekable<Chars<'_>>) -> Result<String, Reason> {
    Ok(match rest.next().ok_or("ends in `\\`")? {
        's' => r"[ \t\n\r]".into(),
        'S' => r"[^ \t\n\r]".into(),
        'w' => r"[^\p{P}\p{Z}\p{C}]".into(),
        'W' => r"[\p{P}\p{Z}\p{C}]".into(),
        letter @ ('p' | 'P') if rest.next_if_eq(&'{').is_some() => {
            let name: String = rest.take_while(|&c| c != '}').collect();
            let negation = if letter == 'P' { "^" } else { "" };
            match &*name {
                "IsBasicLatin" => format!(r"[{negation}\x00-\x7F]"),
                "IsLatin-1Supplement" => format!(r"[{negation}\x80-\xFF]"),
                _ if name.len() <= 2 && name.starts_with(char::is_uppercase) => {
                    format!(r"\{letter}{{gc={name}}}")
                }
                _ => return Err(format!("uses the class `{name}`, which is not supported")),
            }
        }
        '0'..='9' => return Err("uses a back-reference, which is not supported".into()),
        letter @ ('n' | 'r' | 't' | 'd' | 'D') => format!(r"\{letter}"),
        mark if mark.is_ascii_punctuation() => format!(r"\x{:02X}", mark as u8),
        other => return Err(format!("uses `\\{other}`, which is not supported")),
    })
}
