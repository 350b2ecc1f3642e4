//! A new event from an old one: fields kept, dropped, added and replaced, at any depth.

use rowmatch_ir::{Expr, Field, Kind, Node, Program, Type, Value};

use super::builder::Builder;
use super::kinds::{common_type, widens};
use super::mismatch::Mismatch;
use crate::diagnostic::did_you_mean;

/// The new event while it is edited.
pub struct Mapping {
    /// The program for the edits' expressions, which read the old event.
    pub program: Program,
    /// What is evaluated once, before the fields.
    pub shared: Vec<Expr>,
    parts: Parts,
}

/// The new event, as an expression per field.
#[derive(Debug)]
pub struct Mapped {
    pub program: Program,
    pub shared: Vec<Expr>,
    pub fields: Vec<Field>,
    pub values: Vec<Expr>,
}

type Parts = Vec<(String, Part)>;

enum Part {
    Whole(Expr),
    /// A record that has been edited, and the old one if this is to be null where that is.
    Opened(Parts, Option<Expr>),
}

/// What to do at a path.
#[derive(Clone, Copy)]
pub enum Edit {
    Drop,
    Add(Expr),
    Replace(Expr),
}

impl Mapping {
    /// Starts with the fields of `input` that are at the positions `kept`.
    pub fn new(input: &[Field], kept: impl IntoIterator<Item = usize>) -> Mapping {
        let mut program = Program::default();
        let part = |at: usize| {
            let value = program.add(Node::Input(at as u32), input[at].ty.clone());
            (input[at].name.clone(), Part::Whole(value))
        };
        let parts = kept.into_iter().map(part).collect();
        Mapping { program, shared: Vec::new(), parts }
    }

    /// Edits the field at `path`, which leads through records. Adding makes those that are missing.
    pub fn edit(&mut self, path: &[&str], edit: Edit) -> Result<(), Mismatch> {
        let (mut build, mut parts) = (builder(&mut self.program), &mut self.parts);
        let (last, through) = path.split_last().expect("a path has a name");
        for &name in through {
            if matches!(edit, Edit::Add(_)) && find(parts, name).is_err() {
                parts.push((name.to_owned(), Part::Opened(Vec::new(), None)));
            }
            let at = find(parts, name)?;
            let part = &mut parts[at].1;
            if let Part::Whole(record) = *part {
                let fields = fields_of(record, &mut build)
                    .ok_or_else(|| Mismatch::new(format!("the field `{name}` is not a tuple")))?;
                let fields = fields.into_iter().map(|(name, value)| (name, Part::Whole(value)));
                *part = Part::Opened(fields.collect(), Some(record));
            }
            let Part::Opened(inner, null_with) = part else { unreachable!("it was just opened") };
            // A value that is put into a null tuple must not be lost.
            *null_with = null_with.filter(|_| matches!(edit, Edit::Drop));
            parts = inner;
        }
        match (edit, find(parts, last)) {
            (Edit::Add(_), Ok(_)) => {
                let message = format!("there is already a field `{last}`");
                return Err(Mismatch::new(message).with_help("put it under `replace` to change it"));
            }
            (Edit::Add(value), Err(_)) => parts.push((last.to_string(), Part::Whole(value))),
            (Edit::Replace(value), at) => parts[at?].1 = Part::Whole(value),
            (Edit::Drop, at) => drop(parts.remove(at?)),
        }
        Ok(())
    }

    /// The fields of a tuple, if it is one. They are null where it is.
    pub fn spread(&mut self, tuple: Expr) -> Option<Vec<(String, Expr)>> {
        self.shared.push(tuple);
        fields_of(tuple, &mut builder(&mut self.program))
    }

    /// The event as it has been edited.
    pub fn finish(mut self) -> Result<Mapped, Mismatch> {
        let mut build = builder(&mut self.program);
        let values = closed(&self.parts, &mut build)?;
        let fields =
            values.iter().map(|&(name, value)| Field::new(name, build.program.ty(value).clone()));
        let (fields, values) = (fields.collect(), values.iter().map(|&(_, value)| value).collect());
        Ok(Mapped { program: self.program, shared: self.shared, fields, values })
    }
}

impl Mapped {
    /// The event as it is.
    pub fn identity(input: &[Field]) -> Mapped {
        let mut program = Program::default();
        let read =
            |(at, field): (usize, &Field)| program.add(Node::Input(at as u32), field.ty.clone());
        let values = input.iter().enumerate().map(read).collect();
        Mapped { program, shared: Vec::new(), fields: input.to_vec(), values }
    }

    /// The same event in a schema that has all its fields. Any others are null if `fills`.
    pub fn conform(mut self, schema: &[Field], fills: bool) -> Result<Mapped, Mismatch> {
        let declares = |field: &&Field| schema.iter().any(|declared| declared.name == field.name);
        if let Some(Field { name, .. }) = self.fields.iter().find(|field| !declares(field)) {
            return Err(Mismatch::new(format!(
                "the field `{name}` arrives, but the schema lacks it"
            )));
        }
        let mut build = builder(&mut self.program);
        let mut values = Vec::new();
        for Field { name, ty } in schema {
            let value = match self.fields.iter().position(|field| field.name == *name) {
                Some(at) => self.values[at],
                None if fills => build.null(),
                None => {
                    return Err(Mismatch::new(format!(
                        "the schema has `{name}`, but no such field arrives"
                    )));
                }
            };
            values.push(build.assign(value, ty).map_err(|found| {
                Mismatch::new(format!(
                    "the schema has `{name}` as {}, but {found} arrives",
                    ty.kind
                ))
            })?);
        }
        Ok(Mapped { fields: schema.to_vec(), values, ..self })
    }
}

/// The fields of all `sources` by first appearance, nullable unless each has them.
pub fn united(sources: &[&[Field]]) -> Result<Vec<Field>, Mismatch> {
    let mut all: Vec<Field> = Vec::new();
    for Field { name, ty } in sources.iter().copied().flatten() {
        let Some(known) = all.iter_mut().find(|known| known.name == *name) else {
            let is_everywhere =
                sources.iter().all(|fields| fields.iter().any(|field| field.name == *name));
            all.push(Field::new(name, ty.with_nullable(ty.nullable || !is_everywhere)));
            continue;
        };
        let (a, b) = (&known.ty.kind, &ty.kind);
        let is_same = (widens(a, b) && widens(b, a)) || [a, b].contains(&&Kind::Nothing);
        let merged: Option<Type> = common_type(&known.ty, ty).filter(|_| is_same);
        known.ty = merged.ok_or_else(|| {
            Mismatch::new(format!("the field `{name}` is {a} in one stream and {b} in another"))
                .with_help("convert one in a map step")
        })?;
    }
    Ok(all)
}

/// No edit reads a time, so the zone does not matter.
fn builder(program: &mut Program) -> Builder<'_> {
    Builder { program, timezone: Default::default() }
}

fn find(parts: &Parts, name: &str) -> Result<usize, Mismatch> {
    parts.iter().position(|(known, _)| known == name).ok_or_else(|| {
        let help = did_you_mean(name, parts.iter().map(|(known, _)| known.as_str()));
        Mismatch::new(format!("there is no field `{name}`")).or_help(help)
    })
}

fn fields_of(record: Expr, build: &mut Builder<'_>) -> Option<Vec<(String, Expr)>> {
    let Kind::Record(fields) = build.kind(record) else { return None };
    let field = |(at, field): (usize, &Field)| {
        (field.name.clone(), build.field_or_null(record, &fields, at))
    };
    Some(fields.iter().enumerate().map(field).collect())
}

fn closed<'p>(parts: &'p Parts, build: &mut Builder<'_>) -> Result<Vec<(&'p str, Expr)>, Mismatch> {
    let close = |(name, part): &'p (String, Part)| {
        let value = match part {
            Part::Whole(value) => *value,
            Part::Opened(inner, null_with) => {
                let members = closed(inner, build)?;
                let record = build.record(&members)?;
                match null_with.filter(|&old| build.program.ty(old).nullable) {
                    Some(old) => {
                        let null = build.program.constant(Value::Null, build.kind(record));
                        let is_null = build.program.is_null(old);
                        build.program.choose(is_null, null, record)
                    }
                    None => record,
                }
            }
        };
        Ok((name.as_str(), value))
    };
    parts.iter().map(close).collect()
}
