//! The literals and simple unary tests of FEEL, the expression language of DMN.

use rowmatch_grammar::cell::{self, Test};
use rowmatch_ir::Comparison;
use rowmatch_ir::{Decimal, Kind};

use crate::formats::text::quoted;
use crate::import::cells::{action_cell, condition_cell, rewrite};

/// A value that is written out.
pub struct Literal {
    /// Its kind, which for `null` is nothing.
    pub kind: Kind,
    /// A string's content, or any other value as a cell has it.
    pub text: String,
}

impl Literal {
    pub fn parse(source: &str) -> Option<Literal> {
        let source = source.trim();
        let (kind, text) = match source {
            "null" => (Kind::Nothing, source.into()),
            "true" | "false" => (Kind::Bool, source.into()),
            _ if source.starts_with('"') => (Kind::String, string(source)?),
            _ if let Ok(number) = source.parse::<Decimal>() => (Kind::Decimal, number.to_string()),
            _ => {
                let call = || source.strip_suffix(')')?.split_once('(');
                let (function, argument) =
                    source.strip_prefix('@').map(|text| ("@", text)).or_else(call)?;
                let text = string(argument.trim())?;
                (time_kind(function.trim(), &text)?, text)
            }
        };
        Some(Literal { kind, text })
    }

    /// As a condition, in a table whose fields have these `names`.
    fn condition(&self, names: &[String]) -> String {
        if self.kind == Kind::String {
            condition_cell(&self.text, names)
        } else {
            self.text.clone()
        }
    }

    pub fn action(self) -> String {
        if self.kind == Kind::String { action_cell(&self.text) } else { self.text }
    }

    /// As a value in the model. A fraction is written as text, which keeps every digit.
    pub fn toml(&self) -> Option<toml::Value> {
        Some(match self.kind {
            Kind::Nothing => return None,
            Kind::Bool => (self.text == "true").into(),
            Kind::Decimal if let Ok(whole) = self.text.parse::<i64>() => whole.into(),
            _ => self.text.as_str().into(),
        })
    }
}

/// FEEL's escapes are JSON's, and `\'`.
fn string(source: &str) -> Option<String> {
    let json = source.split("\\\\").map(|part| part.replace("\\'", "'")).collect::<Vec<_>>();
    serde_json::from_str(&json.join("\\\\")).ok()
}

fn time_kind(function: &str, text: &str) -> Option<Kind> {
    let has_offset = |time: &str| time.contains(['Z', '+', '-', '@']);
    Some(match (function, text.split_once('T')) {
        ("duration" | "@", _) if text.trim_start_matches('-').starts_with('P') => Kind::Duration,
        ("date and time" | "@", Some((_, time))) if has_offset(time) => Kind::Instant,
        ("date and time", _) | ("@", Some(_)) => Kind::DateTime,
        ("time" | "@", None) if text.contains(':') => Kind::Time,
        ("date" | "@", None) => Kind::Date,
        _ => return None,
    })
}

/// The literals that `source`, a test or a list, is made of. Anything else in it is `None`.
pub fn literals(source: &str) -> Vec<Option<Literal>> {
    let mut literals = Vec::new();
    if let Ok(test) = cell::parse(source) {
        test.each_operand(&mut |operand| literals.extend(parts(operand.text).map(Literal::parse)));
    }
    literals
}

/// The allowed values in `source` as keys of a field of `kind`: a list, or one range of numbers.
pub fn limit(source: &str, kind: &Kind) -> Option<toml::Table> {
    let literals: Vec<Literal> = literals(source).into_iter().collect::<Option<_>>()?;
    let test = cell::parse(source).ok()?;
    let items = match &test {
        Test::List(items) | Test::All(items) => &items[..],
        only => std::slice::from_ref(only),
    };
    let is_bound = |test: &Test<'_>| matches!(test, Test::Compare(it, _) if !matches!(it, Comparison::Equal | Comparison::NotEqual));
    let fits = |it: &Literal| it.kind == *kind || (it.kind.is_number() && kind.is_integer());
    let (key, value) = if !literals.iter().all(fits) {
        return None;
    } else if items.iter().all(|item| matches!(item, Test::Value(_))) {
        ("values", Vec::from_iter(literals.iter().filter_map(Literal::toml)).into())
    } else if kind.is_number() && !source.contains(',') && items.iter().all(is_bound) {
        ("range", source.into())
    } else {
        return None;
    };
    Some(toml::Table::from_iter([(key.to_owned(), value)]))
}

/// In FEEL a comma between digits always parts a list.
fn parts(operand: &str) -> impl Iterator<Item = &str> {
    let is_whole = operand.contains(['"', '(']);
    operand.split(move |c| c == ',' && !is_whole)
}

/// Unary tests as a cell. `is_field` says whether a name is that of an input, which is then read.
pub fn test(
    source: &str,
    names: &[String],
    mut is_field: impl FnMut(&str) -> bool,
) -> Result<String, String> {
    if matches!(source, "" | "-") {
        return Ok("*".into());
    }
    let refusal = |part: &str| format!("{} is not a simple unary test", quoted(part));
    let test = cell::parse(source).map_err(|_| refusal(source))?;
    let cell = rewrite(source, &test, |operand| {
        let is_bare = !source[..operand.start].trim_end().ends_with(['<', '>', '=', '[', ']', '.'])
            && !source[operand.span().end..].trim_start().starts_with(['<', '>', '=', '!', '.']);
        let parts = parts(operand.text).map(|part| match Literal::parse(part) {
            Some(literal) => Ok(literal.condition(names)),
            None if part == "?" || is_field(part) => {
                Ok(format!("{}{part}", if is_bare { "= " } else { "" }))
            }
            None => Err(refusal(part)),
        });
        Ok(parts.collect::<Result<Vec<_>, _>>()?.join(", "))
    })?;
    // Here null passes no comparison, but in FEEL it is unequal to every other value.
    let needs_null = of_null(&test) == Some(true)
        && !literals(source).iter().flatten().any(|at| at.kind == Kind::Nothing);
    Ok(if needs_null { format!("{cell} || null") } else { cell })
}

/// What FEEL makes of a test of null, if the test does not mention null.
fn of_null(test: &Test<'_>) -> Option<bool> {
    let junction = |items: &[Test<'_>], deciding: bool| {
        let outcomes: Vec<_> = items.iter().map(of_null).collect();
        let undecided = (!outcomes.contains(&None)).then_some(!deciding);
        outcomes.contains(&Some(deciding)).then_some(deciding).or(undecided)
    };
    match test {
        Test::Value(_) | Test::Compare(Comparison::Equal, _) => Some(false),
        Test::Compare(Comparison::NotEqual, _) => Some(true),
        Test::Compare(..) | Test::Chain(..) => None,
        Test::Not(inner) => of_null(inner).map(|passes| !passes),
        Test::All(items) => junction(items, false),
        Test::Any(items) | Test::List(items) => junction(items, true),
    }
}
