//! Names a function in an object file, so that the run-time library can make it again.

use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::{Definition, concatenation, conversion, definitions, digit_count, streambase, throw};
use crate::{Function, Kind, Op, Type};

/// How a function is made.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Recipe {
    Listed(Listing),
    Concatenation(Vec<Type>),
    Conversion(Kind, Kind),
    DigitCount,
    Throw,
}

/// The name of a definition, and its position among those of that name.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Listing(String, usize);

impl Listing {
    fn of(definition: &Definition) -> Listing {
        let position = named(&definition.spel).position(|known| std::ptr::eq(known, definition));
        Listing(definition.spel.clone(), position.expect("every definition is listed"))
    }

    fn definition(&self) -> Option<&'static Definition> {
        named(&self.0).nth(self.1)
    }
}

fn all() -> impl Iterator<Item = &'static Definition> {
    definitions().iter().chain(std::iter::once_with(|| &*streambase::OWN).flatten())
}

fn named(name: &str) -> impl Iterator<Item = &'static Definition> {
    all().filter(move |definition| definition.spel == name)
}

impl Recipe {
    fn of(function: &Arc<Function>) -> Option<Recipe> {
        let defines =
            |known: &&Definition| matches!(&known.op, Op::Call(own) if Arc::ptr_eq(own, function));
        function.recipe.clone().or_else(|| all().find(defines).map(Listing::of).map(Recipe::Listed))
    }

    fn op(&self) -> Option<Op> {
        Some(match self {
            Recipe::Listed(listing) => listing.definition()?.op(),
            Recipe::Concatenation(types) => concatenation(types),
            Recipe::Conversion(from, to) => conversion(from, to),
            Recipe::DigitCount => digit_count(),
            Recipe::Throw => throw(),
        })
    }
}

pub(crate) fn serialize<S: Serializer>(function: &Arc<Function>, to: S) -> Result<S::Ok, S::Error> {
    let unknown = || {
        let name = function.name();
        ser::Error::custom(format!("`{name}` is a host function, which no object file can call"))
    };
    Recipe::of(function).ok_or_else(unknown)?.serialize(to)
}

pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Arc<Function>, D::Error> {
    match Recipe::deserialize(from)?.op() {
        Some(Op::Call(function)) => Ok(function),
        _ => Err(de::Error::custom("this version has no such function")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_definition_is_found_again() {
        for definition in all() {
            let Op::Call(function) = &definition.op else { continue };
            let found = Recipe::of(function).and_then(|recipe| recipe.op());
            let is_same = matches!(&found, Some(Op::Call(found)) if Arc::ptr_eq(found, function));
            assert!(is_same, "{}", definition.spel);
        }
    }
}
