//! Pieces of FEEL, with no more parentheses than they need.

use std::fmt;
use std::rc::Rc;

use rowmatch_grammar::{MAX_LENGTH, feel};
use rowmatch_ir::{Comparison, Decimal};

/// Stands for a formula that is too long or a name that FEEL cannot spell. It spreads to all that
/// is built from it, and is reported only if the model needs that.
pub const UNWRITABLE: &str = "\0";

/// How tightly an expression holds together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// `if`, `for` and the like, which take in all that follows.
    Open,
    Or,
    And,
    Comparison,
    Sum,
    Product,
    Signed,
    Call,
    /// A name, or a field inside it.
    Path,
    Literal,
}

/// An expression.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Code {
    source: Rc<str>,
    pub rank: Rank,
    /// What it says, if it is text in quotes.
    text: Option<Rc<str>>,
}

impl Code {
    pub fn new(source: impl AsRef<str>, rank: Rank) -> Code {
        let source = Some(source.as_ref()).filter(|source| source.len() < MAX_LENGTH / 2);
        Code { source: source.unwrap_or(UNWRITABLE).into(), rank, text: None }
    }

    pub fn literal(value: impl fmt::Display) -> Code {
        Code::new(value.to_string(), Rank::Literal)
    }

    pub fn text(text: &str) -> Code {
        let mut source = String::from('"');
        for letter in text.chars() {
            match letter {
                '"' | '\\' => source.extend(['\\', letter]),
                '\n' => source += "\\n",
                _ if letter.is_control() => source += &format!("\\u{:04X}", letter as u32),
                _ => source.push(letter),
            }
        }
        Code { text: Some(text.into()), ..Code::literal(source + "\"") }
    }

    pub fn name(name: &str) -> Code {
        match name {
            _ if is_word(name) => Code::new(name, Rank::Path),
            _ if name.is_empty() || name.contains('`') => Code::new(UNWRITABLE, Rank::Path),
            _ => Code::new(format!("`{name}`"), Rank::Path),
        }
    }

    pub fn call<'c>(function: &str, arguments: impl IntoIterator<Item = &'c Code>) -> Code {
        Code::new(format!("{function}({})", joined(arguments, ", ")), Rank::Call)
    }

    pub fn list<'c>(items: impl IntoIterator<Item = &'c Code>) -> Code {
        Code::new(format!("[{}]", joined(items, ", ")), Rank::Call)
    }

    /// A key is in scope for the entries after it, so one that would hide a name ends a context.
    pub fn context(entries: &[(&str, Code)]) -> Code {
        let (mut parts, mut keys) = (vec![Vec::new()], Vec::new());
        for (key, value) in entries {
            if !keys.is_empty() && mentions(&value.source).any(|name| keys.contains(&name)) {
                parts.push(Vec::new());
                keys.clear();
            }
            let name = Code::name(key);
            keys.extend((*value != name).then_some(*key));
            let key = if is_word(key) { name } else { Code::text(key) };
            parts.last_mut().expect("it starts with one").push(format!("{key}: {value}"));
        }
        let context = |part: Vec<String>| Code::new(format!("{{{}}}", part.join(", ")), Rank::Call);
        match &Vec::from_iter(parts.into_iter().map(context))[..] {
            [only] => only.clone(),
            several => Code::call("context merge", [&Code::list(several)]),
        }
    }

    pub fn member(&self, key: &str) -> Code {
        let rank = if self.rank == Rank::Path { Rank::Path } else { Rank::Call };
        Code::new(format!("{}.{}", self.at(Rank::Call), Code::name(key)), rank)
    }

    /// An element by its position, or those that pass a filter.
    pub fn index(&self, index: impl fmt::Display) -> Code {
        Code::new(format!("{}[{index}]", self.at(Rank::Call)), Rank::Call)
    }

    /// `self + other`, and likewise for `-`, `*` and `/`.
    pub fn arithmetic(&self, operator: char, other: &Code) -> Code {
        let [rank, tighter] = match operator {
            '+' | '-' => [Rank::Sum, Rank::Product],
            _ => [Rank::Product, Rank::Signed],
        };
        Code::new(format!("{} {operator} {}", self.at(rank), other.at(tighter)), rank)
    }

    pub fn each(variable: &str, list: &Code, body: &Code) -> Code {
        Code::new(format!("for {variable} in {} return {body}", list.at(Rank::Or)), Rank::Open)
    }

    /// The same value, in an event that fails unless `test` holds.
    pub fn asserting(&self, test: &Test, why: &str) -> Code {
        match test.constant() {
            Some(true) => self.clone(),
            _ => Code::call("assert", [self, &test.holds, &Code::text(why)]),
        }
    }

    /// The source, where an operand of at least this rank is needed.
    pub fn at(&self, rank: Rank) -> String {
        if self.rank < rank { format!("({self})") } else { self.to_string() }
    }

    pub fn as_str(&self) -> &str {
        &self.source
    }

    pub fn as_text(&self) -> Option<&str> {
        self.text.as_deref()
    }

    pub fn as_number(&self) -> Option<Decimal> {
        self.source.parse().ok().filter(|_| self.rank == Rank::Literal)
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.source)
    }
}

fn joined<'c>(codes: impl IntoIterator<Item = &'c Code>, separator: &str) -> String {
    Vec::from_iter(codes.into_iter().map(Code::as_str)).join(separator)
}

fn is_letter(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

/// Whether a name needs no backticks. After `date and`, the word `time` would be read with it.
pub fn is_word(name: &str) -> bool {
    const KEYWORDS: &str = "and between else every external false for function if in instance \
        null of or return satisfies some then time true";
    name.chars().all(is_letter)
        && !KEYWORDS.split(' ').any(|keyword| keyword == name)
        && feel::is_plain_name(name)
}

/// The names that code from this module may read. Keys and fields after a dot are left out.
pub fn mentions(source: &str) -> impl Iterator<Item = &str> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let (before, rest) = source.split_at(at);
            let first = rest.chars().next()?;
            let mut is_escaped = false;
            let length = match first {
                '"' => {
                    rest[1..].find(|letter| {
                        let ends = letter == '"' && !is_escaped;
                        is_escaped = letter == '\\' && !is_escaped;
                        ends
                    })? + 2
                }
                '`' => rest[1..].find('`')? + 2,
                _ if is_letter(first) => rest.find(|it| !is_letter(it)).unwrap_or(rest.len()),
                _ => first.len_utf8(),
            };
            at += length;
            let is_field = before.ends_with('.') && !before.ends_with("..");
            if (first == '`' || is_letter(first)) && !is_field && !source[at..].starts_with(':') {
                return Some(rest[..length].trim_matches('`'));
            }
        }
    })
}

/// A condition that is true or false, and never null, beside its negation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Test {
    pub holds: Code,
    negation: Code,
}

impl From<bool> for Test {
    fn from(value: bool) -> Test {
        Test { holds: Code::literal(value), negation: Code::literal(!value) }
    }
}

impl Test {
    pub fn of(holds: Code) -> Test {
        match holds.as_str().parse::<bool>() {
            Ok(constant) => constant.into(),
            Err(_) => Test { negation: Code::call("not", [&holds]), holds },
        }
    }

    pub fn compare(a: &Code, comparison: Comparison, b: &Code) -> Test {
        use Comparison::*;
        let [operator, opposite] = operators(comparison);
        let order = match (a.as_number().zip(b.as_number()), comparison) {
            (Some((a, b)), _) => Some(a.compare(b)),
            (_, Equal | NotEqual) if a.rank.min(b.rank) == Rank::Literal => {
                Some(a.source.cmp(&b.source))
            }
            _ => None,
        };
        if let Some(order) = order {
            return Test::from(match comparison {
                Equal => order.is_eq(),
                NotEqual => order.is_ne(),
                Less => order.is_lt(),
                LessOrEqual => order.is_le(),
                Greater => order.is_gt(),
                GreaterOrEqual => order.is_ge(),
            });
        }
        let (a, b) = (a.at(Rank::Sum), b.at(Rank::Sum));
        let written = |operator| Code::new(format!("{a} {operator} {b}"), Rank::Comparison);
        Test { holds: written(operator), negation: written(opposite) }
    }

    pub fn equal(a: &Code, b: impl fmt::Display) -> Test {
        Test::compare(a, Comparison::Equal, &Code::literal(b))
    }

    pub fn null(code: &Code) -> Test {
        Test::equal(code, "null")
    }

    pub fn constant(&self) -> Option<bool> {
        self.holds.as_str().parse().ok()
    }

    pub fn is(&self, value: bool) -> bool {
        self.constant() == Some(value)
    }

    pub fn not(&self) -> Test {
        Test { holds: self.negation.clone(), negation: self.holds.clone() }
    }

    /// `other` is evaluated only if this holds.
    pub fn and(&self, other: &Test) -> Test {
        Test::all([self.clone(), other.clone()])
    }

    pub fn or(&self, other: &Test) -> Test {
        Test::any([self.clone(), other.clone()])
    }

    pub fn all(tests: impl IntoIterator<Item = Test>) -> Test {
        let (mut open, mut seen) = (Vec::new(), hashbrown::HashSet::new());
        for test in tests {
            if test.is(false) || seen.contains(&test.negation.source) {
                return false.into();
            } else if !test.is(true) && seen.insert(test.holds.source.clone()) {
                open.push(test);
            }
        }
        let chain = |side: fn(&Test) -> &Code, word, rank| {
            Code::new(Vec::from_iter(open.iter().map(|it| side(it).at(rank))).join(word), rank)
        };
        match &open[..] {
            [] => true.into(),
            [only] => only.clone(),
            _ => Test {
                holds: chain(|it| &it.holds, " and ", Rank::And),
                negation: chain(|it| &it.negation, " or ", Rank::Or),
            },
        }
    }

    pub fn any(tests: impl IntoIterator<Item = Test>) -> Test {
        Test::all(tests.into_iter().map(|test| test.not())).not()
    }

    /// `some variable in list satisfies self`
    pub fn for_some(&self, variable: &str, list: &Code) -> Test {
        let written = |word, body| {
            let list = list.at(Rank::Or);
            Code::new(format!("{word} {variable} in {list} satisfies {body}"), Rank::Open)
        };
        match self.is(false) {
            true => false.into(),
            false => Test {
                holds: written("some", &self.holds),
                negation: written("every", &self.negation),
            },
        }
    }

    /// `if self then a else b`
    pub fn pick(&self, a: &Code, b: &Code) -> Code {
        match self.constant() {
            Some(true) => a.clone(),
            Some(false) => b.clone(),
            None if a == b => a.clone(),
            None => {
                let (test, a) = (self.holds.at(Rank::Or), a.at(Rank::Or));
                Code::new(format!("if {test} then {a} else {b}"), Rank::Open)
            }
        }
    }

    pub fn pick_test(&self, a: &Test, b: &Test) -> Test {
        match (a.constant(), b.constant()) {
            _ if a == b => a.clone(),
            (Some(true), _) => self.or(b),
            (Some(false), _) => self.not().and(b),
            (_, Some(true)) => self.not().or(a),
            (_, Some(false)) => self.and(a),
            _ => Test::of(self.pick(&a.holds, &b.holds)),
        }
    }
}

/// The operator of a comparison, and that of its opposite.
pub fn operators(comparison: Comparison) -> [&'static str; 2] {
    match comparison {
        Comparison::Equal => ["=", "!="],
        Comparison::NotEqual => ["!=", "="],
        Comparison::Less => ["<", ">="],
        Comparison::LessOrEqual => ["<=", ">"],
        Comparison::Greater => [">", "<="],
        Comparison::GreaterOrEqual => [">=", "<"],
    }
}
