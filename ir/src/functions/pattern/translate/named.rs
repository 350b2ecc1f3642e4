//! Java's named character classes, in the syntax of the `regex` crate.

/// The members of the class that `\d` and its like stand for, given the lower-case letter.
pub(super) fn shorthand(letter: char, unicode: bool) -> Option<&'static str> {
    Some(match (letter, unicode) {
        ('d', false) => "0-9",
        ('d', true) => r"\d",
        ('s', false) => r" \t-\r",
        ('s', true) => r"\s",
        ('w', false) => "0-9A-Z_a-z",
        ('w', true) => r"\w",
        ('h', _) => r" \t\xA0\x{1680}\x{180E}\x{2000}-\x{200A}\x{202F}\x{205F}\x{3000}",
        ('v', _) => r"\n-\r\x85\x{2028}\x{2029}",
        _ => return None,
    })
}

/// The members of `\p{name}`, or `None` where Java's meaning is not known to be available.
pub(super) fn property(name: &str, unicode: bool, ignore_case: bool) -> Option<String> {
    let cased = |members: &'static str, any: &'static str| if ignore_case { any } else { members };
    let posix = match name {
        "Lower" => cased("a-z", "A-Za-z"),
        "Upper" => cased("A-Z", "A-Za-z"),
        "ASCII" => r"\x00-\x7F",
        "Alpha" => "A-Za-z",
        "Digit" => "0-9",
        "Alnum" => "0-9A-Za-z",
        "Punct" => "[:punct:]",
        "Graph" => "!-~",
        "Print" => " -~",
        "Blank" => r" \t",
        "Cntrl" => r"\x00-\x1F\x7F",
        "XDigit" => "0-9A-Fa-f",
        "Space" => r" \t-\r",
        _ => "",
    };
    if !posix.is_empty() {
        return (!unicode).then(|| posix.to_owned());
    }
    let bare =
        ["Is", "gc=", "general_category="].iter().find_map(|prefix| name.strip_prefix(prefix));
    let script = ["Is", "sc=", "script="].iter().find_map(|prefix| name.strip_prefix(prefix));
    Some(match bare.unwrap_or(name) {
        "Lu" | "Ll" | "Lt" if ignore_case => r"\p{Lu}\p{Ll}\p{Lt}".to_owned(),
        category if CATEGORIES.split(' ').any(|known| known == category) => {
            format!(r"\p{{gc={category}}}")
        }
        binary @ ("Alphabetic" | "Letter" | "White_Space" | "Punctuation") if bare.is_some() => {
            format!(r"\p{{{binary}}}")
        }
        binary @ ("Uppercase" | "Lowercase") if bare.is_some() && !ignore_case => {
            format!(r"\p{{{binary}}}")
        }
        "Digit" => r"\d".to_owned(),
        _ => {
            let members = format!(r"\p{{sc={}}}", script?);
            regex_syntax::parse(&members).ok()?;
            members
        }
    })
}

const CATEGORIES: &str = "L LC Lu Ll Lt Lm Lo M Mn Mc Me N Nd Nl No P Pc Pd Ps Pe Pi Pf Po \
                          S Sm Sc Sk So Z Zs Zl Zp C Cc Cf Co Cn";
