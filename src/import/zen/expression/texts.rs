//! The functions of text, and conversions to and from it.

use rowmatch_grammar::Id;

use super::numbers::{literal, whole};
use super::patterns::{self, SPACE};
use super::{Reader, misfit};
use crate::import::zen::code::{Code, Test};
use crate::import::zen::helpers::{PADDED, PLACES};
use crate::import::zen::ledger::{Halt, Outcome};
use crate::import::zen::shape::{Digits, Kind, Places, Rounding};
use crate::import::zen::value::{Term, Value};

const NUMERIC: &str = r"[+-]?([0-9][0-9_]*\.?[0-9_]*|\.[0-9][0-9_]*)([eE][+-]?[0-9]+)?";

/// Whether text is what a pattern matches, perhaps with spaces around it.
fn is_between_spaces(text: &Code, pattern: &str) -> Test {
    matches(text, &format!("^[{SPACE}]*{pattern}[{SPACE}]*$"))
}

pub fn matches(text: &Code, pattern: &str) -> Test {
    Test::of(Code::call("matches", [text, &Code::text(pattern)]))
}

/// Text whose letters can be counted as ZEN counts bytes.
pub fn in_ascii(text: &Code) -> Code {
    let is_ascii = match text.as_text() {
        Some(text) => text.is_ascii().into(),
        None => matches(text, "[^\t-~]").not(),
    };
    text.asserting(&is_ascii, "ZEN cuts this text by bytes")
}

fn text(code: Code) -> Term {
    Term::new(code, Kind::Text)
}

impl Reader<'_> {
    pub(super) fn template(&self, parts: &[Id]) -> Outcome {
        let parts = parts.iter().map(|&part| Ok(self.written(&self.value(part)?)?.code));
        let parts = parts.collect::<Outcome<Vec<_>>>()?;
        let parts = parts.into_iter().filter(|part| part.as_text() != Some(""));
        Ok(text(parts.reduce(|a, b| a.arithmetic('+', &b)).unwrap_or(Code::text(""))).into())
    }

    /// What `string` gives.
    pub(super) fn written(&self, value: &Value) -> Outcome<Term> {
        let code = match (&value.present(), value.kind()) {
            (_, Kind::Null) => return Ok(text(Code::text("null"))),
            (_, Kind::Open(_)) => value.code(),
            (Value::Term(term), Kind::Bool) => Code::call("string", [&term.code]),
            (Value::Term(term), Kind::Number(digits)) => self.in_digits(term, &digits)?,
            (_, Kind::List(_) | Kind::Record(_) | Kind::Never) if !value.is_null().is(false) => {
                return Ok(text(self.requiring(
                    Code::text("null"),
                    &value.is_null(),
                    "this has no text",
                )));
            }
            (present, _) => self.need(present, Kind::Text)?.code,
        };
        Ok(text(value.is_null().pick(&Code::text("null"), &code)))
    }

    /// ZEN keeps the zeros at the end of a number, so that `1.5 * 2` is written as `3.0`.
    fn in_digits(&self, number: &Term, digits: &Digits) -> Outcome<Code> {
        let ledger = self.ledger;
        if digits.rounding != Rounding::Exact {
            ledger.find(|manner| manner.rounds_like_zen = true);
        }
        match &digits.places {
            _ if number.code.as_number().is_some() => Ok(Code::text(number.code.as_str())),
            Places::None | Places::Fewest => Ok(Code::call("string", [&number.code])),
            Places::Given(places) => {
                Ok(PADDED
                    .call(ledger, [&number.code, &PLACES.call(ledger, [&number.code]), places]))
            }
            Places::Unknown if ledger.manner.counts_places => Halt::refused(
                "it is not known how many zeros ZEN writes after this number; give it in a field of its own, or round it to a whole one",
            ),
            Places::Unknown => {
                ledger.find(|manner| manner.counts_places = true);
                Ok(Code::call("string", [&number.code]))
            }
        }
    }

    pub(super) fn as_number(&self, value: &Value) -> Outcome {
        match value.kind() {
            Kind::Number(_) => Ok(self.need(value, Kind::NUMBER)?.into()),
            Kind::Bool => {
                let test = Test::of(self.need(value, Kind::Bool)?.code);
                Ok(whole(test.pick(&Code::literal(1), &Code::literal(0))))
            }
            Kind::Open(place) => {
                self.ledger.learn(&place, Kind::NUMBER, false);
                Ok(whole(value.code()))
            }
            Kind::Text => {
                if let Some(digits) =
                    value.as_text().filter(|it| it.bytes().all(|b| b.is_ascii_digit()))
                    && let Ok(number) = literal(digits)
                {
                    return Ok(number.into());
                }
                let given = self.need(value, Kind::Text)?.code;
                let text = Code::call("trim", [&given]);
                // FEEL fails the event on other text by itself.
                self.fails_if(&is_between_spaces(&given, NUMERIC).not());
                let places = self.ledger.given(|| {
                    let fraction = Code::call("substring after", [&text, &Code::text(".")]);
                    let places = Code::call("string length", [&fraction]);
                    Some(
                        places
                            .asserting(&matches(&text, "[eE]").not(), "the number has an exponent"),
                    )
                });
                Ok(Term::new(Code::call("number", [&text]), Kind::number(places)).into())
            }
            kind => misfit("number or string", &kind),
        }
    }

    pub(super) fn is_numeric(&self, value: &Value) -> Test {
        value.is_null().not().and(&match value.kind() {
            Kind::Text => is_between_spaces(&value.present().code(), NUMERIC),
            kind => matches!(kind, Kind::Number(_)).into(),
        })
    }

    /// Of all text, only `true` and the empty text are true.
    pub(super) fn as_bool(&self, value: &Value) -> Test {
        let code = value.present().code();
        self.look_closely(&value.kind());
        value.is_null().not().and(&match value.kind() {
            Kind::Bool => Test::of(code),
            Kind::Number(_) => Test::equal(&code, 0).not(),
            Kind::Text | Kind::DatedText => {
                Test::equal(&code, r#""""#).or(&is_between_spaces(&code, "true"))
            }
            Kind::Open(place) => {
                self.ledger.learn(&place, Kind::Bool, false);
                Test::of(code)
            }
            _ => true.into(),
        })
    }

    fn text(&self, id: Id) -> Outcome<Term> {
        self.need(&self.value(id)?, Kind::Text)
    }

    pub(super) fn of_text(&self, name: &str, arguments: &[Id]) -> Outcome {
        let (function, kind) = match name {
            "upper" => ("upper case", Kind::Text),
            "lower" => ("lower case", Kind::Text),
            "startsWith" => ("starts with", Kind::Bool),
            "endsWith" => ("ends with", Kind::Bool),
            // FEEL's `trim` leaves the spaces beyond ASCII.
            _ => {
                let spaces = Code::text(&format!("^[{SPACE}]+|[{SPACE}]+$"));
                let arguments = [self.text(arguments[0])?.code, spaces, Code::text("")];
                return Ok(text(Code::call("replace", &arguments)).into());
            }
        };
        let texts = arguments.iter().map(|&id| Ok(self.text(id)?.code));
        Ok(Term::new(Code::call(function, &texts.collect::<Outcome<Vec<_>>>()?), kind).into())
    }

    /// `matches`, `extract` and `split`.
    pub(super) fn search(&self, name: &str, arguments: &[Id]) -> Outcome {
        let (subject, pattern) = (self.text(arguments[0])?.code, self.text(arguments[1])?.code);
        let Some(pattern) = pattern.as_text().filter(|it| !it.is_empty()) else {
            return Halt::refused(format!(
                "`{name}` needs a constant that is not empty as its second argument"
            ));
        };
        let texts = Kind::list(Kind::Text.shape(false));
        if name == "split" {
            let delimiter = Code::text(&patterns::escaped(pattern));
            return Ok(Term::new(Code::call("split", [&subject, &delimiter]), texts).into());
        }
        let pattern = patterns::Pattern::read(pattern).map_err(Halt::Refused)?;
        let flags = pattern.ignores_case.then(|| Code::text("i"));
        let source = Code::text(&pattern.source);
        let is_found =
            Test::of(Code::call("matches", [&subject, &source].into_iter().chain(&flags)));
        if name == "matches" {
            return Ok(is_found.into());
        } else if pattern.groups > 8 {
            return Halt::refused("`extract` has more than 8 groups");
        }
        // Replacing all the text by a group leaves that group.
        let whole = Code::text(&format!(r"^[\s\S]*?({})[\s\S]*$", pattern.source));
        let groups = (0..=pattern.groups).map(|group| {
            let part = Code::text(&format!("${}", group + 1));
            let part = Code::call("replace", [&subject, &whole, &part].into_iter().chain(&flags));
            let why = "ZEN tells an empty group from one that took no part";
            part.asserting(&Test::from(group == 0).or(&Test::equal(&part, r#""""#).not()), why)
        });
        Ok(Term::new(is_found.pick(&Code::list(&Vec::from_iter(groups)), &Code::list([])), texts)
            .into())
    }
}
