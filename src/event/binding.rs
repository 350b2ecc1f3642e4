//! Which field of a struct is which field of the input, worked out once.

use std::sync::{Arc, OnceLock};

use rowmatch_ir::{EventError, Field, Kind, Type, Value};

use super::Arena;
use crate::diagnostic::did_you_mean;
use crate::formats::Notation;
use crate::formats::builder::{Built, in_element, in_field, misfit};
use crate::formats::convert::convert;
use crate::formats::names::same_name;

/// Why a struct cannot be the input of a model. Fields are named by their path in the model.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BindError {
    /// The struct lacks a field of the input.
    #[error("the struct has no field `{field}`{}", .help.as_ref().map_or(String::new(), |help| format!("; {help}")))]
    Missing {
        /// The field of the input.
        field: String,
        /// A field of the struct that may be meant.
        help: Option<String>,
    },
    /// Several fields of the struct have its name, or nearly.
    #[error("several fields of the struct could be `{field}`")]
    Ambiguous {
        /// The field of the input.
        field: String,
    },
    /// The struct's field has a type that cannot be converted.
    #[error("field `{field}` is of type {expected} in the model, but {found} in the struct")]
    Type {
        /// The field of the input.
        field: String,
        /// Its kind in the model.
        expected: Kind,
        /// Its kind in the struct.
        found: Kind,
    },
}

impl From<&BindError> for EventError {
    fn from(error: &BindError) -> EventError {
        use BindError::*;
        let (Missing { field, .. } | Ambiguous { field } | Type { field, .. }) = error;
        EventError::input(Some(field), error.to_string())
    }
}

/// The bindings of one matcher, as a list that only grows, so that it is read without a lock.
/// The first lies in the matcher itself, as an event waits for every pointer that leads to it.
#[derive(Default)]
pub struct Bindings(OnceLock<Entry>);

struct Entry {
    /// Gives the struct's type, and stands for the struct: a `TypeId` would need it to be
    /// `'static`. Functions that share an address give the same type, so they can share a binding.
    ty: fn() -> Type,
    binding: Result<Binding, Box<BindError>>,
    next: Box<Bindings>,
}

impl Bindings {
    /// The binding to `input` of the struct whose type `ty` gives.
    #[inline]
    pub fn of(&self, ty: fn() -> Type, input: &[Field]) -> Result<&Binding, &BindError> {
        let mut link = self;
        loop {
            match link.0.get() {
                Some(entry) if std::ptr::fn_addr_eq(entry.ty, ty) => {
                    return entry.binding.as_ref().map_err(Box::as_ref);
                }
                Some(entry) => link = &entry.next,
                None => link.fill(ty, input),
            }
        }
    }

    /// Makes this link an entry, unless another thread just has.
    #[cold]
    fn fill(&self, ty: fn() -> Type, input: &[Field]) {
        let binding = Binding::new(&ty().kind, input).map_err(Box::new);
        let _ = self.0.set(Entry { ty, binding, next: Box::default() });
    }
}

/// How the fields of a struct become an event.
pub struct Binding {
    /// The position of each field in the event. Those that the input lacks come after its end.
    pub positions: Vec<usize>,
    /// The positions whose values do not have the type of the input yet.
    conversions: Vec<(usize, Conversion)>,
}

/// How a value that is not null gets another type.
enum Conversion {
    Scalar(Kind, Type),
    List(Box<Conversion>),
    /// The fields that are wanted, and the position of each among those given.
    Record(Arc<[Field]>, Vec<(usize, Option<Conversion>)>),
}

impl Binding {
    fn new(given: &Kind, input: &[Field]) -> Result<Binding, BindError> {
        let given: &[Field] = if let Kind::Record(fields) = given { fields } else { &[] };
        let (sources, conversions): (Vec<_>, Vec<_>) = pair("", given, input)?.into_iter().unzip();
        let position = |field| sources.iter().position(|&source| source == field);
        let conversions = conversions.into_iter().enumerate();
        Ok(Binding {
            positions: (0..given.len()).map(|at| position(at).unwrap_or(input.len())).collect(),
            conversions: conversions.filter_map(|(at, needed)| Some((at, needed?))).collect(),
        })
    }

    /// Whether any value has to be [converted](Self::convert).
    #[inline]
    pub fn converts(&self) -> bool {
        !self.conversions.is_empty()
    }

    /// Gives the values of `event` the types of the fields `input`.
    pub fn convert<'a>(
        &self,
        event: &mut [Value<'a>],
        input: &[Field],
        notation: &Notation,
        arena: &'a Arena,
    ) -> Built {
        self.conversions.iter().try_for_each(|(at, conversion)| {
            let converted = conversion.apply(&mut event[*at], notation, arena);
            converted.map_err(|error| in_field(&input[*at], &error))
        })
    }
}

/// For each field that is `wanted`, which of those `given` it is, and the conversion that it needs.
fn pair(
    path: &str,
    given: &[Field],
    wanted: &[Field],
) -> Result<Vec<(usize, Option<Conversion>)>, BindError> {
    let is_spare = |name: &str| wanted.iter().all(|field| field.name != name);
    let named = |is_meant: &dyn Fn(&str) -> bool| -> Vec<usize> {
        (0..given.len()).filter(|&at| is_meant(&given[at].name)).collect()
    };
    let mut pairs = Vec::<(usize, _)>::new();
    for Field { name, ty } in wanted {
        let mut found = named(&|other| other == name);
        if found.is_empty() {
            found = named(&|other| is_spare(other) && same_name(other, name));
            found.retain(|&at| pairs.iter().all(|&(taken, _)| taken != at));
        }
        let field = format!("{path}{name}");
        match found[..] {
            [at] => pairs.push((at, Conversion::between(&field, &given[at].ty.kind, ty)?)),
            [] => {
                let spare = given.iter().map(|field| &*field.name).filter(|name| is_spare(name));
                return Err(BindError::Missing { field, help: did_you_mean(name, spare) });
            }
            _ => return Err(BindError::Ambiguous { field }),
        }
    }
    Ok(pairs)
}

impl Conversion {
    /// What it takes to make a `from` into a `to`, if anything.
    fn between(field: &str, from: &Kind, to: &Type) -> Result<Option<Conversion>, BindError> {
        use Kind::*;
        Ok(match (from, to.kind.plain()) {
            (List(from), List(to)) => Conversion::between(&format!("{field}[]"), &from.kind, to)?
                .map(|element| Conversion::List(element.into())),
            (Record(given), Record(wanted)) => {
                let pairs = pair(&format!("{field}."), given, wanted)?;
                let is_same = given.len() == wanted.len()
                    && pairs.iter().enumerate().all(|(at, pair)| pair.0 == at && pair.1.is_none());
                (!is_same).then(|| Conversion::Record(wanted.clone(), pairs))
            }
            (from, to) if from == to => None,
            (Int | Long | Decimal, Int | Long | Double | Decimal)
            | (Double, Decimal)
            | (String, Decimal | Date | Time | DateTime | Instant | Duration | Ip)
            | (DateTime, Instant) => Some(Conversion::Scalar(from.clone(), to.clone())),
            _ => {
                let (field, expected, found) = (field.into(), to.kind.clone(), from.clone());
                return Err(BindError::Type { field, expected, found });
            }
        })
    }

    #[inline]
    fn apply<'a>(&self, value: &mut Value<'a>, notation: &Notation, arena: &'a Arena) -> Built {
        match self {
            Conversion::Scalar(from, to) if !matches!(value, Value::List(_) | Value::Record(_)) => {
                convert(value, from, to, notation, arena.used()).map_err(misfit)
            }
            _ => self.apply_inside(value, notation, arena),
        }
    }

    fn apply_inside<'a>(
        &self,
        value: &mut Value<'a>,
        notation: &Notation,
        arena: &'a Arena,
    ) -> Built {
        match (self, *value) {
            (Conversion::List(element), Value::List(items)) => {
                let items = arena.used().alloc_slice_copy(items);
                for (at, item) in items.iter_mut().enumerate() {
                    element.apply(item, notation, arena).map_err(|error| in_element(at, &error))?;
                }
                *value = Value::List(items);
            }
            (Conversion::Record(fields, pairs), Value::Record(given)) => {
                let items = arena.used().alloc_slice_fill_copy(pairs.len(), Value::Null);
                let too_few = || misfit("the record has fewer values than its type".into());
                for ((item, field), (at, conversion)) in items.iter_mut().zip(&**fields).zip(pairs)
                {
                    *item = *given.get(*at).ok_or_else(too_few)?;
                    conversion
                        .iter()
                        .try_for_each(|it| it.apply(item, notation, arena))
                        .map_err(|error| in_field(field, &error))?;
                }
                *value = Value::Record(items);
            }
            // Null, or else a value that the matcher refuses.
            _ => {}
        }
        Ok(())
    }
}
