//! Expressions with their variables, in the format that the oracles in `tools` read and write,
//! and how rowmatch fares on them.

use std::collections::BTreeMap;

use bumpalo::Bump;
use rowmatch::check::{self, Dialect, Scope};
use rowmatch::formats::{Notation, json, text};
use rowmatch::{Engine, Evaluator, Field, Kind, Scratch, Type, Value};
use rowmatch_ir::Program;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Case {
    pub id: String,
    pub is_feel: bool,
    pub expr: String,
    /// The expression with its variables written out, for an oracle that takes none.
    pub literal: String,
    pub vars: BTreeMap<String, Variable>,
    /// What the oracle gave, unless it failed.
    pub value: Json,
    pub error: Option<String>,
}

#[derive(Debug, Deserialize, Serialize)]
pub struct Variable {
    #[serde(rename = "type")]
    pub ty: String,
    pub value: Json,
}

/// How rowmatch's outcome compares with the oracle's.
#[derive(Debug, PartialEq)]
pub enum Verdict {
    /// The same value, or both fail.
    Same,
    /// The oracle has a value, and rowmatch reports an overflow.
    Overflow,
    /// The oracle has a value, and rowmatch says why it has none.
    Refused(String),
    /// Another value, or one where the oracle fails.
    Wrong(String),
}

/// `kind`, with null allowed at every depth.
pub fn nullable(kind: &Kind) -> Type {
    match kind {
        Kind::List(element) => Kind::list(nullable(&element.kind)),
        Kind::Record(fields) => Kind::Record(
            fields.iter().map(|field| Field::new(&field.name, nullable(&field.ty.kind))).collect(),
        ),
        _ => kind.clone(),
    }
    .or_null()
}

impl Case {
    /// The value and its kind, or the error, after checking that all engines agree on it. Each
    /// variable is tried as nullable and, if its value allows, as required.
    pub fn outcome(&self) -> Result<(Json, Kind), String> {
        let outcome = self.run(true);
        let strict = self.run(false);
        let values = [&outcome, &strict].map(|it| it.as_ref().ok().map(|(value, _)| value));
        match values {
            // In FEEL, what cannot be null may have a narrower type, and need not be calculated.
            [Some(a), Some(b)] if self.is_feel => {
                assert!(is_same_in_feel(a, b), "{a}, {b}: {self:?}")
            }
            _ => assert!(self.is_feel || values[0] == values[1], "{values:?}: {self:?}"),
        }
        outcome
    }

    fn run(&self, is_nullable: bool) -> Result<(Json, Kind), String> {
        let arena = Bump::new();
        let (mut input, mut event) = (Vec::new(), Vec::new());
        for (name, variable) in &self.vars {
            let ty = check::parse_type(&variable.ty).unwrap();
            let text = arena.alloc_str(&variable.value.to_string());
            let value = json::parse(text, &nullable(&ty.kind), &Notation::default(), &arena)?;
            input.push(Field::new(
                name,
                if is_nullable || !ty.admits(value) { nullable(&ty.kind) } else { ty },
            ));
            event.push(value);
        }
        let mut program = Program::default();
        let dialect = if self.is_feel { Dialect::Feel } else { Dialect::Spel };
        let root = check::shown(&self.expr, &Scope { dialect, ..Scope::new(&input) }, &mut program)
            .map_err(|errors| errors[0].message.clone())?;
        let ty = program.ty(root);
        let [interpreted, compiled] = [Engine::Interpreter, Engine::Compiled].map(|engine| {
            let evaluator = Evaluator::new(input.clone(), program.clone(), root, engine).unwrap();
            let mut scratch = Scratch::default();
            scratch.set_as_of(Some("2024-03-15T10:30:00Z".parse().unwrap()));
            let value =
                evaluator.evaluate(&event, &mut scratch).map_err(|error| error.to_string())?;
            assert!(ty.admits(value), "{value} is no {ty}: {self:?}");
            Ok::<_, String>(encoded(value, &ty.kind))
        });
        assert_eq!(interpreted, compiled, "{self:?}");
        let is_fault = interpreted.as_ref().is_err_and(|error| !error.contains("256 MB"));
        assert!(!is_fault || program.can_fail(root), "an unforeseen failure: {self:?}");
        interpreted.map(|value| (value, ty.kind.clone()))
    }

    pub fn verdict(&self) -> Verdict {
        match (self.outcome(), &self.error) {
            (Err(_), Some(_)) => Verdict::Same,
            (Err(_), None) if self.is_feel && self.value.is_null() => Verdict::Same,
            (Ok((value, _)), _) if self.is_feel && is_same_in_feel(&value, &self.value) => {
                Verdict::Same
            }
            (Ok((value, kind)), None) if is_same(&value, &self.value, &kind) => Verdict::Same,
            (Ok((value, _)), _) => Verdict::Wrong(value.to_string()),
            (Err(why), None) if why.contains("overflow") => Verdict::Overflow,
            (Err(why), None) => Verdict::Refused(why),
        }
    }
}

/// A value as the oracle writes it, with decimals and times as strings.
fn encoded(value: Value<'_>, kind: &Kind) -> Json {
    match (value, kind) {
        (Value::Null, _) => Json::Null,
        (Value::Bool(value), _) => value.into(),
        (Value::Int(value), _) => value.into(),
        (Value::Long(value), _) => value.into(),
        (Value::Double(value), _) if value.is_finite() => value.into(),
        (Value::List(items), Kind::List(element)) => {
            items.iter().map(|&item| encoded(item, &element.kind)).collect()
        }
        (Value::Record(_), Kind::Nominal(_)) => text::show(value, kind).parse().unwrap(),
        (Value::Record(items), Kind::Record(fields)) => fields
            .iter()
            .zip(items)
            .map(|(field, &item)| (&field.name, encoded(item, &field.ty.kind)))
            .collect(),
        _ => text::show(value, kind).into(),
    }
}

/// FEEL has one type of number, which may be written as text to keep its digits.
pub fn is_same_in_feel(a: &Json, b: &Json) -> bool {
    let number =
        |it: &Json| it.as_str().map_or(it.to_string(), String::from).parse().map(Value::Decimal);
    match (a, b) {
        (Json::Array(a), Json::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same_in_feel(a, b))
        }
        (Json::Object(a), Json::Object(b)) => {
            a.len() == b.len()
                && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| is_same_in_feel(a, b)))
        }
        _ => a == b || number(a).is_ok_and(|a| number(b).is_ok_and(|b| a.is_like(b))),
    }
}

fn is_same(ours: &Json, theirs: &Json, kind: &Kind) -> bool {
    match (ours, theirs, kind) {
        (Json::Array(ours), Json::Array(theirs), Kind::List(element)) => {
            ours.len() == theirs.len()
                && ours.iter().zip(theirs).all(|(a, b)| is_same(a, b, &element.kind))
        }
        (Json::Number(ours), Json::Number(theirs), Kind::Double) => {
            ours.as_f64().map(f64::to_bits) == theirs.as_f64().map(f64::to_bits)
        }
        (Json::String(ours), Json::String(theirs), Kind::Decimal) => {
            let [ours, theirs] = [ours, theirs].map(|text| text.parse().map(Value::Decimal));
            ours.is_ok_and(|ours| theirs.is_ok_and(|theirs| ours.is_like(theirs)))
        }
        (Json::String(ours), Json::String(theirs), Kind::Time | Kind::DateTime) => {
            let read = |text| rowmatch_ir::functions::read_time(text, kind, chrono_tz::UTC);
            read(ours) == read(theirs)
        }
        _ => ours == theirs,
    }
}
