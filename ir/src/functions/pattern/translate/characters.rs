//! The parts of a pattern that match one character: escapes and bracketed classes.

use std::fmt::Write;

use regex_syntax::hir::{ClassUnicode, ClassUnicodeRange};

use super::{Flags, Member, Reason, TABLE_EFFORT, Translator, named, unsupported};

impl Translator<'_> {
    /// Reads up to the closing `]`.
    pub(super) fn class(&mut self) -> Result<String, Reason> {
        let mut out = String::from(if self.eat("^") { "[^" } else { "[" });
        let mut is_first = true;
        let mut has_members = false;
        loop {
            if !self.has_more() {
                return Err("has a `[` that is never closed; write `\\[` for the character".into());
            }
            if !self.quoting
                && !is_first
                && (self.rest.starts_with(']') || self.rest.starts_with("&&"))
            {
                if !std::mem::take(&mut has_members) || self.rest.starts_with("&&&") {
                    return Err("has a `&&` with nothing on one side".into());
                }
                if self.eat("]") {
                    return Ok(out + "]");
                }
                out += self.take(2);
                continue;
            }
            if !self.quoting && self.rest.starts_with("&&") {
                return Err("has a `&&` with nothing on one side".into());
            }
            (is_first, has_members) = (false, true);
            match self.member()? {
                Member::Class(class) => out += &class,
                Member::Char(low) => {
                    let is_range = self.has_more()
                        && !self.quoting
                        && self
                            .rest
                            .strip_prefix('-')
                            .is_some_and(|rest| !rest.starts_with([']', '[']));
                    let high = if is_range && self.eat("-") && self.has_more() {
                        self.member()?
                    } else {
                        Member::Char(low)
                    };
                    match high {
                        Member::Char(high) if low <= high => out += &self.range(low, high)?,
                        _ => {
                            return Err(format!(
                                "has a range from `{low}` that does not end after it"
                            ));
                        }
                    }
                }
            }
        }
    }

    fn member(&mut self) -> Result<Member, Reason> {
        let quoted = self.quoting;
        match self.next()? {
            '[' if !quoted => self.nested(Self::class).map(Member::Class),
            '\\' if !quoted => self.escape(),
            c => Ok(Member::Char(c)),
        }
    }

    /// The characters from `low` to `high` as members of a class, in both cases if case is ignored.
    pub(super) fn range(&mut self, low: char, high: char) -> Result<String, Reason> {
        let class = |low, high| ClassUnicode::new([ClassUnicodeRange::new(low, high)]);
        let mut members = class(low, high);
        if self.flags.ignore_case {
            let scope = class('\0', if self.flags.unicode_case { char::MAX } else { '\x7F' });
            let mut others = members.clone();
            others.intersect(&scope);
            // Folding looks up each character of a range.
            self.spend(others.ranges().iter().map(|range| range.len() / 32).sum())?;
            others.case_fold_simple();
            others.intersect(&scope);
            members.union(&others);
        }
        let mut out = String::new();
        for range in members.ranges() {
            write_char(&mut out, range.start());
            if range.len() > 1 {
                out.push('-');
                write_char(&mut out, range.end());
            }
        }
        Ok(out)
    }

    /// Reads what follows a backslash.
    pub(super) fn escape(&mut self) -> Result<Member, Reason> {
        let letter = self.next()?;
        let class = |members: &str| {
            Member::Class(format!("[{}{members}]", if letter.is_uppercase() { "^" } else { "" }))
        };
        let Flags { unicode_classes, ignore_case, .. } = self.flags;
        if let Some(members) = named::shorthand(letter.to_ascii_lowercase(), unicode_classes) {
            self.spend(if unicode_classes { TABLE_EFFORT } else { members.len() })?;
            return Ok(class(members));
        }
        let digits = |text: &str, radix| {
            u32::from_str_radix(text, radix).ok().filter(|_| !text.starts_with('+'))
        };
        let code = match letter {
            'p' | 'P' => {
                self.spend(TABLE_EFFORT)?;
                let name = if self.eat("{") { self.until('}')? } else { self.take(1) };
                return match named::property(name, unicode_classes, ignore_case) {
                    Some(members) => Ok(class(&members)),
                    None => unsupported(
                        &format!("`\\p{{{name}}}`"),
                        "name a category, as in `\\p{L}`, or list the characters",
                    ),
                };
            }
            '1'..='9' | 'k' => {
                return unsupported("a back-reference", "compare the parts with `substring`");
            }
            '0' => {
                let octal =
                    self.rest.bytes().take(3).take_while(|byte| matches!(byte, b'0'..=b'7'));
                let most = if self.rest.starts_with(['0', '1', '2', '3']) { 3 } else { 2 };
                digits(self.take(octal.count().min(most)), 8)
            }
            'x' if self.eat("{") => digits(self.until('}')?, 16),
            'x' => digits(self.take(2), 16),
            'u' => match digits(self.take(4), 16) {
                Some(high @ 0xD800..0xDC00) if self.eat("\\u") => {
                    let low = digits(self.take(4), 16).filter(|low| (0xDC00..0xE000).contains(low));
                    low.map(|low| 0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00))
                }
                code => code,
            },
            'c' => Some(self.next()? as u32 ^ 64),
            't' => Some(9),
            'n' => Some(10),
            'f' => Some(12),
            'r' => Some(13),
            'a' => Some(7),
            'e' => Some(27),
            _ if letter.is_ascii_alphabetic() => {
                return unsupported(&format!("`\\{letter}`"), "write `\\\\` for a backslash");
            }
            _ => Some(letter as u32),
        };
        let c = code
            .and_then(char::from_u32)
            .ok_or_else(|| format!("has a `\\{letter}` that names no character"))?;
        Ok(Member::Char(c))
    }
}

fn write_char(out: &mut String, c: char) {
    // A bare colon could start a POSIX class such as `[:alpha:]`, which Java does not have.
    if c.is_control() || c == ':' {
        write!(out, r"\x{:02X}", c as u32).expect("writing to memory cannot fail");
    } else {
        regex_syntax::escape_into(c.encode_utf8(&mut [0; 4]), out);
    }
}
