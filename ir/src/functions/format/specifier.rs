//! The placeholders of a format string: `%[position$][flags][width][.precision]letter`.

use crate::Fault;

/// Which argument a placeholder takes.
#[derive(Clone, Copy)]
pub(super) enum Argument {
    Next,
    /// `%<s`
    Same,
    /// `%2$s`, counted from 0.
    At(usize),
}

pub(super) struct Specifier<'f> {
    /// All of it, as it is written.
    pub text: &'f str,
    pub argument: Argument,
    flags: &'f str,
    pub width: usize,
    pub precision: Option<usize>,
    pub letter: char,
}

impl<'f> Specifier<'f> {
    /// Reads the placeholder at the start of `format`, and refuses those that Java does.
    pub(super) fn read(format: &'f str) -> Result<Specifier<'f>, Fault> {
        let is_digit = |c: char| c.is_ascii_digit();
        let mut rest = &format[1..];
        let position = rest.trim_start_matches(is_digit).starts_with('$');
        let position = position.then(|| take(&mut rest, is_digit)).inspect(|_| rest = &rest[1..]);
        let flags = take(&mut rest, |c| "-#+ 0,(<".contains(c));
        let width = take(&mut rest, is_digit);
        let precision = rest.strip_prefix('.').map(|after| {
            rest = after;
            take(&mut rest, is_digit)
        });
        let letter = rest.chars().next();
        let text = &format[..format.len() - rest.len() + letter.map_or(0, char::len_utf8)];
        let invalid = || {
            Fault::argument(format!("`{text}` is not a placeholder; write `%%` for a percent sign"))
        };
        let number =
            |digits: &str| digits.parse::<i32>().map(|n| n as usize).map_err(|_| invalid());
        let specifier = Specifier {
            text,
            argument: match position.map(number).transpose()? {
                Some(0) => return Err(invalid()),
                _ if flags.contains('<') => Argument::Same,
                Some(position) => Argument::At(position - 1),
                None => Argument::Next,
            },
            flags,
            width: if width.is_empty() { 0 } else { number(width)? },
            precision: precision.map(number).transpose()?,
            letter: letter.filter(|&c| c.is_ascii_alphabetic() || c == '%').ok_or_else(invalid)?,
        };
        specifier.check().map(|()| specifier)
    }

    pub(super) fn has(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    fn check(&self) -> Result<(), Fault> {
        let (flags, takes_precision) = match self.letter {
            's' | 'S' | 'b' | 'B' => ("<-", true),
            'd' => ("<-+ 0,(", false),
            'x' | 'X' | 'o' => ("<-0", false),
            'f' => ("<-+ 0,(", true),
            'e' | 'E' => ("<-+ 0(", true),
            '%' | 'n' if self.text.len() == 2 => return Ok(()),
            't' | 'T' => return Err(self.fault("is not supported; use `#DATE_FORMAT.formatter`")),
            _ => {
                let known = "`%s`, `%d`, `%f`, `%e`, `%x`, `%o`, `%b`, `%n` and `%%`";
                return Err(self.fault(&format!("is not supported; the placeholders are {known}")));
            }
        };
        let repeated = self.flags.chars().find(|&flag| self.flags.matches(flag).count() > 1);
        let problem = if let Some(flag) = self.flags.chars().find(|&flag| !flags.contains(flag)) {
            format!("cannot have the flag `{flag}`; remove it")
        } else if let Some(flag) = repeated {
            format!("has the flag `{flag}` twice; remove one")
        } else if (self.has('-') && self.has('0')) || (self.has('+') && self.has(' ')) {
            "has flags that contradict each other; remove one".into()
        } else if self.width == 0 && (self.has('-') || self.has('0')) {
            "needs a width to pad to; put one after the flags".into()
        } else if self.precision.is_some() && !takes_precision {
            "cannot have a precision; remove it".into()
        } else {
            return Ok(());
        };
        Err(self.fault(&problem))
    }

    pub(super) fn fault(&self, problem: &str) -> Fault {
        Fault::argument(format!("`{}` {problem}", self.text))
    }
}

/// Splits off the characters at the start of `rest` that pass `test`.
fn take<'f>(rest: &mut &'f str, test: impl Fn(char) -> bool) -> &'f str {
    let taken;
    (taken, *rest) = rest.split_at(rest.len() - rest.trim_start_matches(test).len());
    taken
}
