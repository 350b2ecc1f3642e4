//! The entries of a DMN table that a rule table can spell in its own way: literals, and tests of them.

use bumpalo::Bump;
use rowmatch_grammar::Id;
use rowmatch_grammar::cell::quote;
use rowmatch_grammar::feel::{self, Syntax, Tree};
use rowmatch_ir::Comparison::{self, *};
use rowmatch_ir::Kind;
use rowmatch_ir::functions::Special;

use crate::formats::{Notation, text};
use crate::import::cells::{action_cell, condition_cell};

/// A value that is written out.
#[derive(Clone, PartialEq)]
pub struct Literal {
    /// Its kind, which for `null` is nothing.
    pub kind: Kind,
    /// A string's content, or any other value as a cell has it.
    pub text: String,
}

impl Literal {
    pub fn of(tree: &Tree, id: Id) -> Option<Literal> {
        let (kind, text) = match tree.syntax(id) {
            Syntax::Literal(feel::Literal::Null) => (Kind::Nothing, "null".into()),
            Syntax::Literal(feel::Literal::Bool(value)) => (Kind::Bool, value.to_string()),
            Syntax::Literal(feel::Literal::Number(value)) => (Kind::Decimal, value.to_string()),
            Syntax::Literal(feel::Literal::String(text)) => (Kind::String, text.clone()),
            Syntax::Literal(feel::Literal::Time(text)) => (time_kind("@", text)?, text.clone()),
            Syntax::Negation(operand) => match tree.syntax(*operand) {
                Syntax::Literal(feel::Literal::Number(value)) => {
                    (Kind::Decimal, format!("-{value}"))
                }
                _ => return None,
            },
            Syntax::Call(function, arguments) => {
                let (Syntax::Name(function), [only]) = (tree.syntax(*function), &arguments[..])
                else {
                    return None;
                };
                let text = Literal::of(tree, only.value).filter(|it| it.kind == Kind::String)?.text;
                (time_kind(&function.text, &text)?, text)
            }
            _ => return None,
        };
        Some(Literal { kind, text })
    }

    /// Whether a column of `kind` reads its text as the value that FEEL means.
    pub fn fits(&self, kind: &Kind) -> bool {
        let reads = || {
            text::read(&self.text, &kind.clone().into(), &Notation::default(), &Bump::new()).is_ok()
        };
        match &self.kind {
            Kind::Nothing => true,
            Kind::String | Kind::Bool => self.kind == *kind,
            Kind::Decimal => kind.is_number() && reads(),
            Kind::DateTime => {
                matches!(kind, Kind::DateTime | Kind::Instant) && self.text.contains('T') && reads()
            }
            Kind::Nominal(_) => {
                self.kind == Special::Stamp.kind() && *kind == Kind::Instant && reads()
            }
            _ => self.kind == *kind && reads(),
        }
    }

    pub fn action(&self) -> String {
        match self.kind {
            Kind::String => action_cell(&self.text),
            Kind::Nothing => String::new(),
            _ => self.text.clone(),
        }
    }

    /// As a value of `kind` in the model. A decimal fraction is written as text, which keeps every digit.
    pub fn toml(&self, kind: &Kind) -> Option<toml::Value> {
        Some(match self.kind {
            Kind::Nothing => return None,
            Kind::Bool => (self.text == "true").into(),
            Kind::Decimal if let Ok(whole) = self.text.parse::<i64>() => whole.into(),
            Kind::Decimal if *kind == Kind::Double => self.text.parse::<f64>().ok()?.into(),
            _ => self.text.as_str().into(),
        })
    }

    /// Text stays bare where it cannot be taken for a name.
    fn condition(&self, is_name: &dyn Fn(&str) -> bool) -> String {
        let mut words = self.text.split([' ', '-', '/']);
        match self.kind {
            Kind::String if is_name(&self.text) || words.any(is_name) => quote(&self.text),
            Kind::String => condition_cell(&self.text, &[]),
            _ => self.text.clone(),
        }
    }
}

fn time_kind(function: &str, text: &str) -> Option<Kind> {
    let has_zone = |time: &str| time.contains(['Z', 'z', '+', '-', '@']);
    Some(match (function, text.split_once('T')) {
        ("duration" | "@", clock) if text.trim_start_matches('-').starts_with('P') => {
            let has_months = clock.map_or(text, |parts| parts.0).contains(['Y', 'M']);
            if has_months { Special::Months.kind() } else { Kind::Duration }
        }
        ("date and time" | "@", Some((_, time))) if has_zone(time) => Special::Stamp.kind(),
        ("date and time", _) | ("@", Some(_)) => Kind::DateTime,
        ("time" | "@", None) if text.contains(':') && has_zone(text) => Special::Clock.kind(),
        ("time" | "@", None) if text.contains(':') => Kind::Time,
        ("date" | "@", None) => Kind::Date,
        _ => return None,
    })
}

/// Unary tests that have nothing but literals in them.
pub struct SimpleTests {
    is_negated: bool,
    /// Whether null passes `not(< 5)`, as it does not in FEEL.
    pub negation_passes_null: bool,
    tests: Vec<Test>,
}

enum Test {
    Compare(Comparison, Literal),
    Range([Literal; 2], [bool; 2]),
}

impl SimpleTests {
    pub fn of(tree: &Tree) -> Option<SimpleTests> {
        let (is_negated, ids) = match tree.syntax(tree.root()) {
            Syntax::Tests(tests) => (false, tests.clone()),
            Syntax::Call(function, tests) if matches!(tree.syntax(*function), Syntax::Name(name) if name.text == "not") => {
                (true, tests.iter().map(|test| test.value).collect())
            }
            _ => (false, vec![tree.root()]),
        };
        let literal = |id| Literal::of(tree, id);
        let test = |id| match *tree.syntax(id) {
            Syntax::Test(comparison, end) => Some(Test::Compare(comparison, literal(end)?)),
            Syntax::Range([low, high], ends) => {
                Some(Test::Range([literal(low)?, literal(high)?], ends))
            }
            _ => Some(Test::Compare(Equal, literal(id)?)),
        };
        let tests = ids.into_iter().map(test).collect::<Option<Vec<_>>>()?;
        (!tests.is_empty()).then_some(SimpleTests {
            is_negated,
            negation_passes_null: false,
            tests,
        })
    }

    pub fn literals(&self) -> impl Iterator<Item = &Literal> {
        self.tests.iter().flat_map(|test| match test {
            Test::Compare(_, value) => std::slice::from_ref(value),
            Test::Range(ends, _) => ends,
        })
    }

    /// The values that pass, if they are listed one by one.
    pub fn values(&self) -> Option<Vec<&Literal>> {
        let is_list = self.tests.iter().all(|test| matches!(test, Test::Compare(Equal, _)));
        (is_list && !self.is_negated).then(|| self.literals().collect())
    }

    /// As the keys that limit an input field of `kind`: a list of values, or one range of numbers.
    pub fn limit(&self, kind: &Kind) -> Option<toml::Table> {
        let cell = self.cell(kind, &|_| false)?;
        let (key, value) = match (self.values(), &self.tests[..]) {
            (Some(values), _) => {
                ("values", Vec::from_iter(values.iter().filter_map(|it| it.toml(kind))).into())
            }
            (_, [only]) if kind.is_number() && !self.is_negated && only.is_ordering() => {
                ("range", cell.into())
            }
            _ => return None,
        };
        Some(toml::Table::from_iter([(key.to_owned(), value)]))
    }

    /// As the cell of a column of `kind`, if one means the same.
    pub fn cell(&self, kind: &Kind, is_name: &dyn Fn(&str) -> bool) -> Option<String> {
        let is_null = |literal: &Literal| literal.kind == Kind::Nothing;
        let (has_null, has_order) =
            (self.literals().any(is_null), self.tests.iter().any(Test::is_ordering));
        let is_unequal = self.tests.iter().any(|test| matches!(test, Test::Compare(NotEqual, _)));
        let is_plain = Kind::SCALARS.contains(kind)
            && self.literals().all(|literal| literal.fits(kind))
            && !(has_order && (has_null || *kind == Kind::Bool))
            && !(is_unequal && (self.is_negated || self.tests.len() > 1))
            && !self.covers_all_numbers();
        let end =
            |end: &Literal| if *kind == Kind::String { quote(&end.text) } else { end.text.clone() };
        let test = |test: &Test| match test {
            Test::Compare(Equal, value) => value.condition(is_name),
            Test::Compare(NotEqual, value) => format!("!= {}", value.condition(is_name)),
            Test::Compare(Less, value) => format!("< {}", end(value)),
            Test::Compare(LessOrEqual, value) => format!("<= {}", end(value)),
            Test::Compare(Greater, value) => format!("> {}", end(value)),
            Test::Compare(GreaterOrEqual, value) => format!(">= {}", end(value)),
            Test::Range([low, high], [has_low, has_high]) => {
                let (open, close) =
                    (if *has_low { '[' } else { '(' }, if *has_high { ']' } else { ')' });
                format!("{open}{}..{}{close}", end(low), end(high))
            }
        };
        let list = is_plain.then(|| Vec::from_iter(self.tests.iter().map(test)).join(", "))?;
        let cell = if self.is_negated { format!("not({list})") } else { list };
        // In a cell null passes no comparison, but in FEEL it is unequal to every other value.
        let passes_null = (self.is_negated || is_unequal)
            && !has_null
            && (!has_order || self.negation_passes_null);
        Some(if passes_null { format!("{cell} || null") } else { cell })
    }

    /// A rule table takes `> 5, < 10` for a slip.
    fn covers_all_numbers(&self) -> bool {
        let bounds = |sides: [Comparison; 2]| {
            self.tests.iter().filter_map(move |test| match test {
                Test::Compare(how, bound) if sides.contains(how) => bound.text.parse::<f64>().ok(),
                _ => None,
            })
        };
        let (low, high) = (
            bounds([Greater, GreaterOrEqual]).reduce(f64::min),
            bounds([Less, LessOrEqual]).reduce(f64::max),
        );
        low.zip(high).is_some_and(|(low, high)| low <= high)
    }
}

impl Test {
    fn is_ordering(&self) -> bool {
        !matches!(self, Test::Compare(Equal | NotEqual, _))
    }
}
