//! Arithmetic, and the functions of one number.

use rowmatch_grammar::Id;
use rowmatch_grammar::zen::Binary;
use rowmatch_ir::Comparison::{Equal, GreaterOrEqual};
use rowmatch_ir::Decimal;

use super::Reader;
use crate::import::zen::code::{Code, Rank, Test};
use crate::import::zen::helpers::{PLACES, PLACES_OF_QUOTIENT, PLACES_OF_SUM, REMAINDER, ROUNDED};
use crate::import::zen::ledger::{Halt, Ledger, Outcome};
use crate::import::zen::shape::{Digits, Kind, Places, Rounding};
use crate::import::zen::value::{Shortcut, Term, Value};

/// The most digits that ZEN keeps of any number.
const MOST_DIGITS: i32 = 28;

pub fn literal(digits: &str) -> Outcome<Term> {
    let plain = digits.replace(".e", "e");
    let number = plain.trim_end_matches('.').parse::<Decimal>().ok();
    let fits = |it: &Decimal| {
        it.scale() <= MOST_DIGITS && it.precision() - it.scale().min(0) <= MOST_DIGITS
    };
    let Some(number) = number.filter(fits) else {
        return Halt::refused(format!("a number has more than {MOST_DIGITS} digits"));
    };
    let places = match number.scale() {
        ..=0 => Places::None,
        scale if scale == number.without_trailing_zeros().scale() => Places::Fewest,
        scale => Places::Given(Code::literal(scale)),
    };
    Ok(Term::new(Code::literal(number), Kind::number(places)))
}

/// `code + n`, worked out if it is constant.
pub fn plus(code: &Code, n: i64) -> Code {
    let sum = code.as_number().and_then(|it| it.plus(n.into()).ok());
    sum.map_or_else(|| code.arithmetic('+', &Code::literal(n)), Code::literal)
}

pub fn whole(code: Code) -> Value {
    Term::new(code, Kind::WHOLE).into()
}

fn digits(term: &Term) -> Digits {
    match &term.kind {
        Kind::Number(digits) => digits.clone(),
        _ => Digits { places: Places::Unknown, rounding: Rounding::Exact },
    }
}

/// Whether this is a constant with no prime factors but these.
fn is_product_of(code: &Code, factors: &[i128]) -> bool {
    let strip = |mut rest: i128, &factor| {
        while rest != 0 && rest % factor == 0 {
            rest /= factor;
        }
        rest
    };
    code.as_number().is_some_and(|it| factors.iter().fold(it.mantissa().abs(), strip) == 1)
}

impl Ledger {
    /// How many decimal places ZEN writes a number with, if that is known.
    pub fn places(&self, number: &Term) -> Option<Code> {
        match (digits(number).places, number.code.as_number()) {
            (Places::None, _) => Some(Code::literal(0)),
            (Places::Fewest, Some(constant)) => Some(Code::literal(constant.scale())),
            (Places::Fewest, None) => Some(PLACES.call(self, [number.short()])),
            (Places::Given(places), _) => Some(places),
            (Places::Unknown, _) => None,
        }
    }

    /// Places that take a formula to find. Only a graph that writes such a number keeps them.
    pub fn given(&self, places: impl FnOnce() -> Option<Code>) -> Places {
        self.manner.counts_places.then(places).flatten().map_or(Places::Unknown, Places::Given)
    }
}

impl Reader<'_> {
    pub(super) fn number(&self, id: Id) -> Outcome<Term> {
        self.need(&self.value(id)?, Kind::NUMBER)
    }

    /// Says that a small change in a value of this kind can make a large one in the result.
    pub(super) fn look_closely(&self, kind: &Kind) {
        if let Kind::Number(Digits { rounding: Rounding::Compounded, .. }) = kind {
            self.ledger.find(|manner| manner.rounds_like_zen = true);
        }
    }

    /// A result of arithmetic, cut to ZEN's digits if that can show.
    pub(super) fn fitted(&self, code: Code, rounding: Rounding) -> Code {
        let is_cut = self.ledger.manner.rounds_like_zen && rounding != Rounding::Exact;
        if is_cut { ROUNDED.call(self.ledger, [&code]) } else { code }
    }

    /// The places of a result that ZEN may write as `-0`, unless `is_safe`.
    fn places_unless_minus_zero(&self, places: Option<Code>, is_safe: &Test) -> Places {
        self.ledger.given(|| Some(places?.asserting(is_safe, "ZEN may write this number as -0")))
    }

    pub(super) fn negated(&self, number: &Term) -> Term {
        if let Some(constant) = number.code.as_number().filter(|it| it.mantissa() != 0) {
            return Term::new(Code::literal(constant.negated()), number.kind.clone());
        }
        let is_safe = Test::equal(&number.code, 0).not();
        let places = self.places_unless_minus_zero(self.ledger.places(number), &is_safe);
        let kind = Kind::Number(Digits { places, ..digits(number) });
        number.mapped(kind, |it| Code::new(format!("-{}", it.at(Rank::Call)), Rank::Signed))
    }

    pub(super) fn arithmetic(&self, operator: Binary, a: &Term, b: &Term) -> Outcome {
        let ledger = self.ledger;
        let (x, y) = (digits(a), digits(b));
        let worst = x.rounding.max(y.rounding);
        let compounded = if worst == Rounding::Exact { worst } else { Rounding::Compounded };
        let both = || ledger.places(a).zip(ledger.places(b));
        let whole_or = |places: &dyn Fn(Code, Code) -> Code| match (&x.places, &y.places) {
            (Places::None, Places::None) => Places::None,
            _ => ledger.given(|| both().map(|(x, y)| places(x, y))),
        };
        let result = |symbol: char, places, rounding| {
            let kind = Kind::Number(Digits { places, rounding });
            a.joined(b, kind, |a, b| self.fitted(a.arithmetic(symbol, b), rounding))
        };
        let (p, q) = (&a.code, &b.code);
        let quotient = match operator {
            Binary::Add | Binary::Subtract => {
                let places = whole_or(&|x, y| PLACES_OF_SUM.call(ledger, [p, &x, q, &y]));
                let is_one_exact = x.rounding.min(y.rounding) == Rounding::Exact;
                let symbol = if operator == Binary::Add { '+' } else { '-' };
                return Ok(
                    result(symbol, places, if is_one_exact { worst } else { compounded }).into()
                );
            }
            Binary::Multiply => {
                let is_zero = Test::equal(p, 0).or(&Test::equal(q, 0));
                let places =
                    whole_or(&|x, y| is_zero.pick(&Code::literal(0), &x.arithmetic('+', &y)));
                let only_shifts = is_product_of(p, &[2, 5]) || is_product_of(q, &[2, 5]);
                return Ok(result('*', places, if only_shifts { worst } else { compounded }).into());
            }
            Binary::Power => return Ok(self.power(a, b).into()),
            Binary::Divide => {
                let rounding = match is_product_of(q, &[2, 5]) {
                    true => worst,
                    false => compounded.max(Rounding::Once),
                };
                let value = result('/', Places::Unknown, rounding).code;
                let places = ledger.given(|| {
                    let (fewest, (x, y)) = (PLACES.call(ledger, [&value]), both()?);
                    Some(PLACES_OF_QUOTIENT.call(ledger, [&value, &fewest, &x.arithmetic('-', &y)]))
                });
                result('/', places, rounding)
            }
            _ => {
                let places = match (&x.places, &y.places) {
                    (Places::None, Places::None) => Places::None,
                    _ => ledger.given(|| {
                        let ((x, y), why) = (both()?, "ZEN may write zeros after this remainder");
                        Some(x.asserting(&Test::equal(&x, 0).and(&Test::equal(&y, 0)), why))
                    }),
                };
                let kind = Kind::Number(Digits { places, rounding: compounded });
                self.look_closely(&kind);
                a.joined(b, kind, |a, b| REMAINDER.call(ledger, [a, b]))
            }
        };
        // Dividing by zero gives null in ZEN, and fails the event in FEEL.
        let null = Test::equal(q, 0);
        let plain = Shortcut { code: quotient.code.clone(), spreads_null: false };
        let shortcut = if null.is(false) { quotient.shortcut.clone() } else { Some(plain) };
        Ok(match null.is(true) {
            true => Value::null(),
            false => {
                let code = null.pick(&Code::literal("null"), &quotient.code);
                Term { code, null, shortcut, ..quotient }.into()
            }
        })
    }

    /// ZEN only approximates a power whose exponent has a fraction.
    fn power(&self, base: &Term, exponent: &Term) -> Term {
        let is_natural =
            exponent.code.as_number().is_some_and(|it| it.scale() <= 0 && it.mantissa() >= 0);
        let digits = match digits(base).places == Places::None && is_natural {
            true => Digits { places: Places::None, rounding: Rounding::Exact },
            false => Digits { places: Places::Unknown, rounding: Rounding::Compounded },
        };
        let atom = |it: &Term| match it.code.as_str().starts_with('-') {
            true => format!("({})", it.code),
            false => it.code.at(Rank::Call),
        };
        let code = Code::new(format!("{} ** {}", atom(base), atom(exponent)), Rank::Product);
        let is_whole = match self.truncated(exponent) {
            whole if whole == exponent.code => true.into(),
            whole => Test::compare(&exponent.code, Equal, &whole),
        };
        let code = code.asserting(&is_whole, "ZEN only approximates such a power");
        Term::new(self.fitted(code, digits.rounding), Kind::Number(digits))
    }

    /// A number without its fraction.
    pub(super) fn truncated(&self, number: &Term) -> Code {
        self.look_closely(&number.kind);
        match digits(number).places {
            Places::None => number.code.clone(),
            _ => Code::call("round down", [&number.code]),
        }
    }

    /// `abs`, `floor`, `ceil`, `round` and `trunc`.
    pub(super) fn rounded(&self, function: &str, arguments: &[Id]) -> Outcome {
        let number = self.number(arguments[0])?;
        if function == "abs" {
            return Ok(number.mapped(number.kind.clone(), |it| Code::call("abs", [it])).into());
        }
        self.look_closely(&number.kind);
        let scale = arguments.get(1).map(|&id| self.number(id)).transpose()?.map(|scale| {
            let is_valid = Test::compare(&scale.code, GreaterOrEqual, &Code::literal(0));
            self.requiring(self.truncated(&scale), &is_valid, "a number of places is negative")
        });
        let scale = scale.filter(|scale| scale.as_str() != "0");
        let name = match function {
            "floor" => "floor",
            "ceil" => "ceiling",
            "trunc" => "round down",
            _ => "round half up",
        };
        let apply = |it: &Code| Code::call(name, [it].into_iter().chain(&scale));
        let keeps_sign = Test::compare(&number.code, GreaterOrEqual, &Code::literal(0));
        let keeps_sign = keeps_sign.or(&Test::equal(&apply(&number.code), 0).not());
        let places = match (function, &scale) {
            ("ceil" | "trunc", _) => {
                let places = scale.clone().unwrap_or(Code::literal(0));
                self.places_unless_minus_zero(Some(places), &keeps_sign)
            }
            (_, None) => Places::None,
            (_, Some(scale)) => self
                .ledger
                .given(|| Some(Code::call("min", [&self.ledger.places(&number)?, scale]))),
        };
        Ok(number.mapped(Kind::number(places), apply).into())
    }
}
