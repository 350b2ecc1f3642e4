//! A new event from an old one: fields kept, dropped, added and replaced, at any depth.

use std::borrow::Cow;

use hashbrown::HashMap;
use rowmatch_ir::{Expr, Field, Kind, Node, Program, Type, Value};

use super::builder::Builder;
use super::kinds::{common_type, widens};
use super::mismatch::Mismatch;
use crate::diagnostic::did_you_mean;

/// The new event while it is edited.
pub struct Mapping<'i> {
    input: &'i [Field],
    /// The program for the edits' expressions, which read the old event.
    pub program: Program,
    /// What is evaluated once, before the fields.
    pub shared: Vec<Expr>,
    parts: Parts<'i>,
}

/// The new event, field by field.
#[derive(Debug)]
pub struct Mapped<'i> {
    input: &'i [Field],
    pub program: Program,
    pub shared: Vec<Expr>,
    pub values: Vec<MappedField>,
}

/// A field of the new event. Most are kept, and those cost next to nothing.
#[derive(Debug)]
pub enum MappedField {
    /// The field at this position of the old event, with its name and type.
    Kept(usize),
    New(Box<(Field, Expr)>),
}

type Parts<'i> = Vec<(Cow<'i, str>, Part<'i>)>;

enum Part<'i> {
    Kept(usize),
    Whole(Expr),
    /// A record that has been edited, and the old one if this is to be null where that is.
    Opened(Parts<'i>, Option<Expr>),
}

/// What to do at a path.
#[derive(Clone, Copy)]
pub enum Edit {
    Drop,
    Add(Expr),
    Replace(Expr),
}

impl<'i> Mapping<'i> {
    /// Starts with the fields of `input` that are at the positions `kept`.
    pub fn new(input: &'i [Field], kept: impl IntoIterator<Item = usize>) -> Mapping<'i> {
        let parts = kept.into_iter().map(|at| (Cow::from(&input[at].name), Part::Kept(at)));
        Mapping { input, program: Program::default(), shared: Vec::new(), parts: parts.collect() }
    }

    /// Edits the field at `path`, which leads through records. Adding makes those that are missing.
    pub fn edit(&mut self, path: &[&str], edit: Edit) -> Result<(), Mismatch> {
        let (mut build, mut parts) = (builder(&mut self.program), &mut self.parts);
        let (last, through) = path.split_last().expect("a path has a name");
        for &name in through {
            if matches!(edit, Edit::Add(_)) && find(parts, name).is_err() {
                parts.push((name.to_owned().into(), Part::Opened(Vec::new(), None)));
            }
            let at = find(parts, name)?;
            let part = &mut parts[at].1;
            if let Part::Kept(at) = *part {
                *part = Part::Whole(old_field(self.input, at, &mut build));
            }
            if let Part::Whole(record) = *part {
                let fields = fields_of(record, &mut build)
                    .ok_or_else(|| Mismatch::new(format!("the field `{name}` is not a tuple")))?;
                let fields =
                    fields.into_iter().map(|(name, value)| (name.into(), Part::Whole(value)));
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
            (Edit::Add(value), Err(_)) => parts.push((last.to_string().into(), Part::Whole(value))),
            (Edit::Replace(value), at) => parts[at?].1 = Part::Whole(value),
            (Edit::Drop, at) => drop(parts.remove(at?)),
        }
        Ok(())
    }

    /// The field of the old event that has the name of `wanted`, as a value of its type.
    pub fn argument(&mut self, wanted: &Field) -> Result<Expr, Mismatch> {
        let (Field { name, ty }, mut build) = (wanted, builder(&mut self.program));
        let at = self.input.iter().position(|field| field.name == *name);
        let at = at.ok_or_else(|| {
            Mismatch::new(format!("the input has `{name}`, but no such field arrives"))
        })?;
        let value = old_field(self.input, at, &mut build);
        let misfit = |found| format!("the input has `{name}` as {}, but {found} arrives", ty.kind);
        build.assign(value, ty).map_err(|found| Mismatch::new(misfit(found)))
    }

    /// The fields of a tuple, if it is one. They are null where it is.
    pub fn spread(&mut self, tuple: Expr) -> Option<Vec<(String, Expr)>> {
        self.shared.push(tuple);
        fields_of(tuple, &mut builder(&mut self.program))
    }

    /// The event as it has been edited.
    pub fn finish(mut self) -> Result<Mapped<'i>, Mismatch> {
        let mut build = builder(&mut self.program);
        let field = |(name, part): &(Cow<'_, str>, Part<'_>)| {
            if let Part::Kept(at) = *part {
                return Ok(MappedField::Kept(at));
            }
            let value = closed(part, &mut build)?;
            let field = Field::new(name.clone(), build.program.ty(value).clone());
            Ok(MappedField::New(Box::new((field, value))))
        };
        let values = self.parts.iter().map(field).collect::<Result<_, Mismatch>>()?;
        Ok(Mapped { input: self.input, program: self.program, shared: self.shared, values })
    }
}

impl<'i> Mapped<'i> {
    /// The event as it is.
    pub fn identity(input: &'i [Field]) -> Mapped<'i> {
        let values = (0..input.len()).map(MappedField::Kept).collect();
        Mapped { input, program: Program::default(), shared: Vec::new(), values }
    }

    /// The names and types of its fields.
    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        self.values.iter().map(|value| match value {
            MappedField::Kept(at) => &self.input[*at],
            MappedField::New(new) => &new.0,
        })
    }

    /// The same event in a schema that has all its fields. Any others are null if `fills`.
    pub fn conform(mut self, schema: &[Field], fills: bool) -> Result<Mapped<'i>, Mismatch> {
        let declared: HashMap<&str, usize> = schema.iter().map(|it| &*it.name).zip(0..).collect();
        let mut arriving = vec![None; schema.len()];
        for (at, Field { name, .. }) in self.fields().enumerate() {
            let lacks = || format!("the field `{name}` arrives, but the schema lacks it");
            arriving[*declared.get(&**name).ok_or_else(|| Mismatch::new(lacks()))?] = Some(at);
        }
        let (mut build, mut values) = (builder(&mut self.program), Vec::new());
        for (field @ Field { name, ty }, at) in schema.iter().zip(arriving) {
            let value = match at.map(|at| &self.values[at]) {
                Some(&MappedField::Kept(at)) if self.input[at].ty == *ty => {
                    values.push(MappedField::Kept(at));
                    continue;
                }
                Some(&MappedField::Kept(at)) => old_field(self.input, at, &mut build),
                Some(MappedField::New(new)) => new.1,
                None if fills => build.null(),
                None => {
                    let message = format!("the schema has `{name}`, but no such field arrives");
                    return Err(Mismatch::new(message));
                }
            };
            let value = build.assign(value, ty).map_err(|found| {
                Mismatch::new(format!(
                    "the schema has `{name}` as {}, but {found} arrives",
                    ty.kind
                ))
            })?;
            values.push(MappedField::New(Box::new((field.clone(), value))));
        }
        Ok(Mapped { values, ..self })
    }
}

/// The fields of all `sources` by first appearance, nullable unless each has them.
pub fn united(sources: &[Vec<Field>]) -> Result<Vec<Field>, Mismatch> {
    let (mut all, mut known) = (Vec::<Field>::new(), HashMap::new());
    for field @ Field { name, ty } in sources.iter().flatten() {
        let (at, sources_with_it) = known.entry(name).or_insert((all.len(), 0));
        *sources_with_it += 1;
        let Some(earlier) = all.get_mut(*at) else {
            all.push(field.clone());
            continue;
        };
        let (a, b) = (&earlier.ty.kind, &ty.kind);
        let is_same = (widens(a, b) && widens(b, a)) || [a, b].contains(&&Kind::Nothing);
        let merged: Option<Type> = common_type(&earlier.ty, ty).filter(|_| is_same);
        earlier.ty = merged.ok_or_else(|| {
            Mismatch::new(format!("the field `{name}` is {a} in one stream and {b} in another"))
                .with_help("convert one in a map step")
        })?;
    }
    known.into_values().for_each(|(at, count)| all[at].ty.nullable |= count < sources.len());
    Ok(all)
}

fn old_field(input: &[Field], at: usize, build: &mut Builder<'_>) -> Expr {
    build.program.add(Node::Input(at as u32), input[at].ty.clone())
}

/// No edit reads a time, so the zone does not matter.
fn builder(program: &mut Program) -> Builder<'_> {
    Builder { program, timezone: Default::default() }
}

fn find(parts: &Parts<'_>, name: &str) -> Result<usize, Mismatch> {
    parts.iter().position(|(known, _)| known == name).ok_or_else(|| {
        let help = did_you_mean(name, parts.iter().map(|(known, _)| &**known));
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

/// The value of a part that has been edited.
fn closed(part: &Part<'_>, build: &mut Builder<'_>) -> Result<Expr, Mismatch> {
    let (inner, null_with) = match part {
        Part::Kept(_) => unreachable!("only the event's own fields are kept"),
        Part::Whole(value) => return Ok(*value),
        Part::Opened(inner, null_with) => (inner, null_with),
    };
    let members = inner.iter().map(|(name, part)| Ok((&**name, closed(part, build)?)));
    let members = members.collect::<Result<Vec<_>, Mismatch>>()?;
    let record = build.record(&members)?;
    Ok(match null_with.filter(|&old| build.program.ty(old).nullable) {
        Some(old) => {
            let null = build.program.constant(Value::Null, build.kind(record));
            let is_null = build.program.is_null(old);
            build.program.choose(is_null, null, record)
        }
        None => record,
    })
}
