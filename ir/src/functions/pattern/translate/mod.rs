//! Rewrites a Java regular expression so that the `regex` crate gives it Java's meaning.
//!
//! Nothing is passed through on trust: every construct is read by Java's rules, and is either
//! written out in full or refused.

mod characters;
mod named;

use regex_automata::meta::Regex;
use regex_syntax::hir::{Class, Hir, HirKind};

use crate::Fault;

/// What ends a line in Java.
pub(super) const LINE_ENDS: [char; 5] = ['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'];
/// What `$` becomes. It is right only at the end of the text or if no line break ends the text.
pub(super) const LINE_END: &str = r"(?:\z)";
/// Groups and classes nest at most this deep, which keeps within the limit of the `regex` crate.
const MAX_NESTING: usize = 40;
/// A pattern of this [`weight`] is far below the size limit of the `regex` crate.
const SURELY_COMPILES: usize = 5_000;
/// The most work that a translation may cause, where a plain character counts as one.
const MOST_EFFORT: usize = 1 << 18;
/// What a class counts as that takes Unicode's tables to spell out.
const TABLE_EFFORT: usize = 256;

/// A pattern that the `regex` crate accepts. If `whole`, it matches only all of a string.
pub(super) fn translate(java: &str, whole: bool) -> Result<String, Fault> {
    let mut translator = Translator { rest: java, whole, ..Translator::default() };
    translator.pattern().map_err(|reason| refusal(java, &reason))
}

pub(super) fn refusal(pattern: &str, reason: &str) -> Fault {
    let shown = &pattern[..pattern.floor_char_boundary(200)];
    Fault::argument(format!("the pattern `{shown}` {reason}"))
}

/// `pattern`, if the `regex` crate is sure to accept it.
pub(super) fn compilable(pattern: String) -> Result<String, Reason> {
    let hir = regex_syntax::parse(&pattern).map_err(|error| match error {
        regex_syntax::Error::Parse(error) => format!("is invalid: {}", error.kind()),
        _ => "is invalid".to_owned(),
    })?;
    if weight(&hir) > SURELY_COMPILES && Regex::new(&pattern).is_err() {
        return Err("is too large; use smaller counts in `{...}`".into());
    }
    Ok(pattern)
}

/// The end of a sentence that starts "the pattern ...".
pub(super) type Reason = String;

#[derive(Clone, Copy, Default)]
struct Flags {
    ignore_case: bool,
    unicode_case: bool,
    unicode_classes: bool,
    dot_all: bool,
    multiline: bool,
    comments: bool,
}

#[derive(Default)]
struct Translator<'a> {
    rest: &'a str,
    out: String,
    whole: bool,
    flags: Flags,
    depth: usize,
    effort: usize,
    /// Whether the text is inside `\Q...\E`.
    quoting: bool,
    /// Whether a `$` may have come just before.
    after_end: bool,
}

/// What an escape or a plain character stands for.
enum Member {
    Char(char),
    /// A bracketed class.
    Class(String),
}

fn unsupported<T>(what: &str, advice: &str) -> Result<T, Reason> {
    Err(format!("uses {what}, which is not supported; {advice}"))
}

impl<'a> Translator<'a> {
    fn pattern(&mut self) -> Result<String, Reason> {
        self.alternatives()?;
        if !self.rest.is_empty() {
            return Err("has a `)` without a `(`; write `\\)` for the character".into());
        }
        compilable(if self.whole { format!("^(?:{})$", self.out) } else { self.out.clone() })
    }

    fn alternatives(&mut self) -> Result<(), Reason> {
        let (before, mut after) = (self.after_end, false);
        loop {
            while self.has_more() && (self.quoting || !self.rest.starts_with(['|', ')'])) {
                self.repetition()?;
            }
            after |= std::mem::replace(&mut self.after_end, before);
            if !self.eat("|") {
                self.after_end = after;
                return Ok(());
            }
            self.spend(1)?;
            self.out.push('|');
        }
    }

    fn repetition(&mut self) -> Result<(), Reason> {
        let (start, after_end) = (self.out.len(), self.after_end);
        self.atom()?;
        let is_empty = self.out.len() == start;
        let quantifier = if is_empty { "" } else { self.quantifier()? };
        let repeats_end = self.after_end && !matches!(quantifier, "" | "?");
        if self.whole && (repeats_end || (after_end && !is_empty)) {
            return unsupported("`$` before its end", "write `\\$` for the character, or `\\z`");
        }
        self.out += quantifier;
        if !quantifier.is_empty() && self.has_more() && !self.quoting {
            if self.eat("+") {
                return unsupported("a possessive quantifier", "leave out the last `+`");
            }
            if self.eat("?") {
                self.out.push('?');
            }
        }
        Ok(())
    }

    fn quantifier(&mut self) -> Result<&'a str, Reason> {
        if !self.has_more() || self.quoting {
            return Ok("");
        }
        let length = match self.rest.as_bytes()[0] {
            b'?' | b'*' | b'+' => 1,
            b'{' => {
                let counts =
                    self.rest[1..].split_once('}').map(|(counts, _)| counts).filter(|counts| {
                        counts.starts_with(|c: char| c.is_ascii_digit())
                            && counts.bytes().all(|byte| byte.is_ascii_digit() || byte == b',')
                    });
                counts.ok_or("has a `{` without a count; write `\\{` for the character")?.len() + 2
            }
            _ => 0,
        };
        Ok(self.take(length))
    }

    fn atom(&mut self) -> Result<(), Reason> {
        let quoted = self.quoting;
        let member = match self.next()? {
            c if quoted => Member::Char(c),
            '(' => return self.nested(Self::group),
            '[' => Member::Class(self.nested(Self::class)?),
            '.' if self.flags.dot_all => Member::Class("(?s:.)".into()),
            '.' => Member::Class(r"[^\n\r\x85\x{2028}\x{2029}]".into()),
            '^' | '$' if self.flags.multiline => {
                return unsupported("`^` or `$` with `(?m)`", "match `\\n` itself");
            }
            '^' => Member::Class(r"\A".into()),
            '$' => self.line_end(),
            c @ ('?' | '*' | '+' | '{') => {
                return Err(format!(
                    "has a `{c}` with nothing to repeat; \
                     write `.*` for any text, or `\\{c}` for the character"
                ));
            }
            '\\' if self.eat("Z") => self.line_end(),
            '\\' if self.eat("R") => Member::Class(r"(?:\r\n|[\n-\r\x85\x{2028}\x{2029}])".into()),
            '\\' if self.rest.starts_with(['A', 'z', 'b', 'B']) => {
                Member::Class(format!(r"\{}", self.take(1)))
            }
            '\\' => self.escape()?,
            c => Member::Char(c),
        };
        match member {
            Member::Class(class) => {
                self.spend(class.len())?;
                self.out += &class;
            }
            Member::Char(c) => match self.range(c, c)? {
                only if !self.flags.ignore_case => self.out += &only,
                cases => self.out += &format!("[{cases}]"),
            },
        }
        Ok(())
    }

    fn line_end(&mut self) -> Member {
        self.after_end = true;
        Member::Class(LINE_END.into())
    }

    fn group(&mut self) -> Result<(), Reason> {
        let outer = self.flags;
        if ["?=", "?!", "?<=", "?<!"].iter().any(|opening| self.eat(opening)) {
            return unsupported("look-around", "join two `matches` with `and` or `and not`");
        } else if self.eat("?>") {
            return unsupported("an atomic group", "write `(?:...)`");
        } else if self.eat("?<") {
            let name = self.until('>')?;
            if !name.starts_with(|c: char| c.is_ascii_alphabetic())
                || !name.chars().all(|c| c.is_ascii_alphanumeric())
            {
                return Err("has a group name that is not letters and digits".into());
            }
            self.out += &format!("(?<{name}>");
        } else if self.eat("?") {
            if self.set_flags()? == ')' {
                return Ok(());
            }
            self.out += "(?:";
        } else {
            self.out += "(";
        }
        self.alternatives()?;
        self.flags = outer;
        self.out += ")";
        if self.eat(")") {
            Ok(())
        } else {
            Err("has a `(` that is never closed; write `\\(` for the character".into())
        }
    }

    /// Reads flags up to `:` or `)`, and returns which it was.
    fn set_flags(&mut self) -> Result<char, Reason> {
        let mut on = true;
        loop {
            match self.next()? {
                end @ (':' | ')') => return Ok(end),
                '-' if on => on = false,
                'i' => self.flags.ignore_case = on,
                'u' => self.flags.unicode_case = on,
                'U' => (self.flags.unicode_classes, self.flags.unicode_case) = (on, on),
                's' => self.flags.dot_all = on,
                'm' => self.flags.multiline = on,
                'x' => self.flags.comments = on,
                other => {
                    return unsupported(&format!("the flag `{other}`"), "the flags are `iuUsmx`");
                }
            }
        }
    }

    fn nested<T>(&mut self, read: fn(&mut Self) -> Result<T, Reason>) -> Result<T, Reason> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return Err(format!("nests deeper than {MAX_NESTING} levels"));
        }
        read(self).inspect(|_| self.depth -= 1)
    }

    /// Skips quoting marks and, under `(?x)`, blanks and comments, and says if anything is left.
    fn has_more(&mut self) -> bool {
        loop {
            let skips = self.flags.comments && !self.quoting;
            if self.eat(if self.quoting { "\\E" } else { "\\Q" }) {
                self.quoting = !self.quoting;
            } else if skips && self.rest.starts_with([' ', '\t', '\n', '\x0B', '\x0C', '\r']) {
                self.take(1);
            } else if skips && self.eat("#") {
                self.rest = self.rest.trim_start_matches(|c| !LINE_ENDS.contains(&c));
            } else {
                return !self.rest.is_empty();
            }
        }
    }

    /// Refuses a pattern before the `regex` crate spends time and memory on finding it too large.
    fn spend(&mut self, effort: usize) -> Result<(), Reason> {
        self.effort += effort;
        match self.effort > MOST_EFFORT {
            true => Err("is too large; put its alternatives in the rows of a table".into()),
            false => Ok(()),
        }
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    /// The next `bytes` bytes, or nothing if they are not there.
    fn take(&mut self, bytes: usize) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at_checked(bytes).unwrap_or(("", self.rest));
        taken
    }

    fn until(&mut self, end: char) -> Result<&'a str, Reason> {
        let taken;
        (taken, self.rest) = self.rest.split_once(end).ok_or_else(|| format!("lacks a `{end}`"))?;
        Ok(taken)
    }

    fn next(&mut self) -> Result<char, Reason> {
        let c = self.rest.chars().next().ok_or("ends too early")?;
        self.spend(1)?;
        self.take(c.len_utf8());
        Ok(c)
    }
}

/// Roughly how many states a pattern compiles to. It spares compiling each pattern of a column.
fn weight(hir: &Hir) -> usize {
    let own = match hir.kind() {
        HirKind::Literal(literal) => literal.0.len(),
        HirKind::Class(Class::Unicode(class)) => 8 * class.ranges().len(),
        _ => 1,
    };
    let parts = hir.kind().subs().iter().map(weight).fold(own, usize::saturating_add);
    match hir.kind() {
        HirKind::Repetition(repetition) => {
            parts.saturating_mul(repetition.max.unwrap_or(repetition.min).max(1) as usize)
        }
        _ => parts,
    }
}
