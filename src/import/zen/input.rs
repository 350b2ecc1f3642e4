//! The types of a graph's input: from a sample, from its schema, and from how it is used.

use std::rc::Rc;

use hashbrown::HashSet;
use rowmatch_ir as ir;
use serde_json::Value as Json;

use super::code::Code;
use super::ledger::DEEPEST;
use super::shape::{Kind, Place, Record, Shape, inside};
use crate::formats::names::same_name;
use crate::formats::text::quoted;
use crate::import::Sample;

/// That a part of the input is used as some kind, or just that it is read, if that is `Null`.
pub struct Lesson {
    pub place: Place,
    pub kind: Kind,
    /// Whether no other kind would do there.
    pub is_sure: bool,
}

pub struct Input {
    shape: Shape,
    pub is_unsampled: bool,
    /// The parts that the graph reads, whose keys nearly are those of other fields. They count as
    /// null, since an event's key would be taken for either.
    pub misspelt: Vec<Place>,
    /// The parts whose types are guesses.
    guessed: Vec<Place>,
}

impl Input {
    pub fn new(sample: &Sample, schema: Option<&str>) -> Input {
        let mut shape = sampled(&ir::Kind::Record(sample.fields().into()).into(), &Place::new());
        // ZEN ignores a schema that is not JSON.
        if let Some(schema) = schema.and_then(|it| serde_json::from_str::<Json>(it).ok())
            && schema["properties"].is_object()
        {
            declare(&mut shape, &schema, &Place::new());
        }
        Input {
            shape,
            is_unsampled: sample.fields().is_empty(),
            misspelt: Vec::new(),
            guessed: Vec::new(),
        }
    }

    pub fn record(&self) -> Rc<Record> {
        if let Kind::Record(record) = &self.shape.kind { record.clone() } else { Rc::default() }
    }

    /// Takes in what a pass has found out, and says whether anything was new.
    pub fn learn(
        &mut self,
        lessons: &[Lesson],
        optional: &HashSet<String>,
    ) -> Result<bool, String> {
        for Lesson { place, .. } in lessons {
            if place.len() >= DEEPEST {
                return Err(format!("a path is longer than the limit of {DEEPEST} keys"));
            } else if let Some(key) = place.iter().flatten().find(|key| !is_declarable(key)) {
                return Err(format!("a model cannot declare a field called {}", quoted(key)));
            }
        }
        let (before, misspelt) = (self.shape.clone(), self.misspelt.len());
        allow_null(&mut self.shape, None, optional);
        for is_sure in [true, false] {
            if self.shape == before {
                lessons.iter().filter(|it| it.is_sure == is_sure).for_each(|it| self.apply(it));
            }
        }
        if self.shape == before {
            close(&mut self.shape, &mut self.guessed);
        }
        Ok(self.shape != before || self.misspelt.len() != misspelt)
    }

    fn apply(&mut self, Lesson { place, kind, .. }: &Lesson) {
        let mut shape = &mut self.shape;
        for (at, step) in place.iter().enumerate() {
            if let Kind::Open(here) = &shape.kind {
                let kind = if step.is_some() {
                    Kind::Record(Rc::default())
                } else {
                    Kind::list(Kind::Null.shape(false))
                };
                shape.kind = as_input(&kind, here);
            }
            shape = match (&mut shape.kind, step) {
                (Kind::List(element), None) => Rc::make_mut(element),
                (Kind::Record(record), Some(key)) => {
                    let is_near = |(name, _): &(String, Shape)| name != key && same_name(name, key);
                    if record.get(key).is_none() && record.fields.iter().any(is_near) {
                        if !self.misspelt.iter().any(|known| *known == place[..=at]) {
                            self.misspelt.push(place[..=at].to_vec());
                        }
                        return;
                    }
                    field_of(Rc::make_mut(record), key)
                }
                _ => return,
            };
        }
        if let Kind::Open(here) = shape.kind.clone() {
            shape.kind = as_input(kind, &here);
            if !matches!(shape.kind, Kind::Open(_)) {
                self.guessed.push(here);
            }
        }
    }

    /// A sentence for each guess about these fields.
    pub fn guesses(&self, fields: &[ir::Field]) -> Vec<String> {
        let guess = |place: &Place| {
            let shape =
                place.iter().try_fold(&self.shape, |shape, step| match (&shape.kind, step) {
                    (Kind::List(element), None) => Some(&**element),
                    (Kind::Record(record), Some(key)) => record.get(key),
                    _ => None,
                })?;

            Some(format!("the type of {} is a guess: {}", path(place), shape.declared()))
        };
        let is_kept = |place: &&Place| fields.iter().any(|it| place[0].as_ref() == Some(&it.name));
        let slip = |place| {
            format!(
                "the graph reads {}, which is taken to be null, as another field has nearly that name",
                path(place)
            )
        };
        self.guessed
            .iter()
            .filter(is_kept)
            .filter_map(guess)
            .chain(self.misspelt.iter().map(slip))
            .collect()
    }
}

fn path(place: &Place) -> String {
    let steps = place.iter().map(|step| step.as_ref().map_or("[]".into(), |key| format!(".{key}")));
    quoted(&String::from_iter(steps)[1..])
}

/// Whether the notation for types can spell a key.
fn is_declarable(key: &str) -> bool {
    !key.is_empty() && key.trim() == key && !key.contains(['{', '}', '<', '>', ':', ',', '?', '`'])
}

fn field_of<'r>(record: &'r mut Record, key: &str) -> &'r mut Shape {
    let at = record.fields.iter().position(|(name, _)| name == key).unwrap_or_else(|| {
        let place = inside(record.origin.as_ref().unwrap_or(&Place::new()), Some(key));
        record.fields.push((key.into(), Kind::Open(place).shape(true)));
        record.fields.len() - 1
    });
    &mut record.fields[at].1
}

/// The kind that a part of the input has if it is used as this one.
fn as_input(kind: &Kind, place: &Place) -> Kind {
    match kind {
        Kind::Null | Kind::Never | Kind::Open(_) => Kind::Open(place.clone()),
        Kind::Bool => Kind::Bool,
        Kind::Number(_) => Kind::NUMBER,
        Kind::Text | Kind::DatedText | Kind::Date => Kind::Text,
        Kind::List(element) => {
            Kind::list(as_input(&element.kind, &inside(place, None)).shape(false))
        }
        Kind::Record(_) => {
            Kind::Record(Rc::new(Record { origin: Some(place.clone()), ..Record::default() }))
        }
    }
}

fn sampled(ty: &ir::Type, place: &Place) -> Shape {
    let kind = match &ty.kind {
        ir::Kind::Nothing => Kind::Open(place.clone()),
        ir::Kind::Bool => Kind::Bool,
        ir::Kind::Decimal => Kind::NUMBER,
        ir::Kind::List(element) => Kind::list(sampled(element, &inside(place, None))),
        ir::Kind::Record(fields) => {
            let field =
                |it: &ir::Field| (it.name.clone(), sampled(&it.ty, &inside(place, Some(&it.name))));
            let (fields, origin) = (fields.iter().map(field).collect(), Some(place.clone()));
            Kind::Record(Rc::new(Record { fields, origin, ..Record::default() }))
        }
        _ => Kind::Text,
    };
    kind.shape(ty.nullable)
}

/// Lays what a JSON schema says over a shape.
fn declare(shape: &mut Shape, schema: &Json, place: &Place) {
    let variants =
        ["anyOf", "oneOf", "allOf"].iter().filter_map(|key| schema[key].as_array()).flatten();
    let all = Vec::from_iter([schema].into_iter().chain(variants));
    let types = all
        .iter()
        .flat_map(|it| it["type"].as_array().map_or(std::slice::from_ref(&it["type"]), |it| it));
    let (nulls, types): (Vec<&str>, Vec<&str>) =
        types.filter_map(Json::as_str).partition(|it| *it == "null");
    shape.nullable |= !nulls.is_empty();
    let kind = match types[..] {
        ["boolean"] => Kind::Bool,
        ["number" | "integer"] => Kind::NUMBER,
        ["string"] => Kind::Text,
        ["array"] => Kind::list(Kind::Null.shape(false)),
        ["object"] => Kind::Record(Rc::default()),
        _ => shape.kind.clone(),
    };
    if is_date(schema) {
        shape.kind = Kind::DatedText;
    } else if !shape.kind.is_like(&kind) && !place.is_empty() {
        shape.kind = as_input(&kind, place);
    }
    let part = |key: &str| all.iter().find(|it| it[key].is_object());
    match (&mut shape.kind, part("items"), part("properties")) {
        (Kind::List(element), Some(list), _) => {
            declare(Rc::make_mut(element), &list["items"], &inside(place, None))
        }
        (Kind::Record(record), _, Some(object)) => {
            for (key, schema) in object["properties"].as_object().into_iter().flatten() {
                let field = field_of(Rc::make_mut(record), key);
                field.nullable =
                    !object["required"].as_array().is_some_and(|it| it.iter().any(|it| it == key))
                        || field.nullable && !schema["type"].is_string();
                declare(field, schema, &inside(place, Some(key)));
            }
        }
        _ => {}
    }
}

/// Whether ZEN turns what a schema describes into a date. Any further constraint keeps it text.
fn is_date(schema: &Json) -> bool {
    const REMARKS: &str =
        "type format description title examples default $comment readOnly writeOnly deprecated";
    let has_only = |keys: &str| {
        schema
            .as_object()
            .is_some_and(|it| it.keys().all(|key| keys.split(' ').any(|it| it == key)))
    };
    let is_text = schema["type"] == "string"
        || schema["type"].as_array().is_some_and(|it| {
            it.len() == 2 && ["string", "null"].iter().all(|&name| it.contains(&name.into()))
        });
    match schema["anyOf"].as_array().map(Vec::as_slice) {
        Some([a, b]) => {
            has_only("anyOf description")
                && (a["type"] == "null" && is_date(b) || b["type"] == "null" && is_date(a))
        }
        _ => {
            matches!(schema["format"].as_str(), Some("date" | "date-time"))
                && is_text
                && has_only(REMARKS)
        }
    }
}

pub fn declares_dates(schema: Option<&str>) -> bool {
    fn has_date(schema: &Json) -> bool {
        match schema {
            Json::Object(members) => is_date(schema) || members.values().any(has_date),
            Json::Array(items) => items.iter().any(has_date),
            _ => false,
        }
    }
    schema.and_then(|it| serde_json::from_str(it).ok()).is_some_and(|it| has_date(&it))
}

/// Makes those fields nullable that are read by one of these paths.
fn allow_null(shape: &mut Shape, path: Option<&Code>, optional: &HashSet<String>) {
    shape.nullable |= path.is_some_and(|path| optional.contains(path.as_str()));
    if let Kind::Record(record) = &mut shape.kind {
        for (key, field) in &mut Rc::make_mut(record).fields {
            allow_null(field, Some(&path.map_or(Code::name(key), |it| it.member(key))), optional);
        }
    }
}

/// Takes whatever is still open to be text.
fn close(shape: &mut Shape, guessed: &mut Vec<Place>) {
    match &mut shape.kind {
        Kind::Open(place) => {
            guessed.push(place.clone());
            shape.kind = Kind::Text;
        }
        Kind::List(element) => close(Rc::make_mut(element), guessed),
        Kind::Record(record) => {
            Rc::make_mut(record).fields.iter_mut().for_each(|it| close(&mut it.1, guessed))
        }
        _ => {}
    }
}
