//! The types that a DMN file gives its inputs and outputs.

use rowmatch_ir::Kind;

use super::feel::Literal;
use crate::import::xml::Element;

/// Item definitions may refer to one another in a circle.
const MOST_REFERENCES: usize = 64;

/// The item definitions and variables of a file.
#[derive(Clone, Copy)]
pub struct Types<'x>(pub &'x Element);

impl<'x> Types<'x> {
    /// The input or decision of this name.
    pub fn variable(self, name: &str) -> Option<&'x Element> {
        let sources = self.0.all("inputData").chain(self.0.all("decision"));
        sources
            .into_iter()
            .find(|source| source.attribute("name") == Some(name))
            .map(|source| source.child("variable").unwrap_or(source))
    }

    /// What gives a type to the part of `typed` that is called `name`.
    pub fn component(self, typed: &'x Element, name: &str) -> Option<&'x Element> {
        let mut components = self.chain(typed).flat_map(|item| item.all("itemComponent"));
        components.find(|component| component.attribute("name") == Some(name))
    }

    /// The name of the built-in type behind `typed`.
    pub fn base(self, typed: &'x Element) -> Option<&'x str> {
        self.chain(typed).last().and_then(reference)
    }

    pub fn is_list(self, typed: &'x Element) -> bool {
        self.chain(typed).any(|item| item.attribute("isCollection") == Some("true"))
    }

    /// The list of values that the type of `typed` allows.
    pub fn allowed(self, typed: &'x Element) -> Option<&'x Element> {
        self.chain(typed).find_map(|item| item.child("allowedValues"))
    }

    /// `typed`, the definition that it refers to, and so on.
    fn chain(self, typed: &'x Element) -> impl Iterator<Item = &'x Element> {
        let next = move |typed: &&'x Element| {
            let name = reference(typed)?;
            self.0.all("itemDefinition").find(|item| item.attribute("name") == Some(name))
        };
        std::iter::successors(Some(typed), next).take(MOST_REFERENCES)
    }
}

/// Older versions put a prefix before the name of a type.
fn reference(typed: &Element) -> Option<&str> {
    let name = typed.attribute("typeRef").or_else(|| Some(typed.child("typeRef")?.text.trim()))?;
    name.rsplit(':').next()
}

/// The kind of a column, from the name of its type and the literals in its cells.
pub fn kind(name: Option<&str>, literals: impl Iterator<Item = Literal>) -> Result<Kind, String> {
    let mut written: Vec<Kind> = Vec::new();
    for Literal { kind, .. } in literals {
        written.extend((kind != Kind::Nothing && !written.contains(&kind)).then_some(kind));
    }
    if let [a, b, ..] = &written[..] {
        return Err(format!("holds both {a} and {b} values"));
    }
    let written = written.pop();
    let declared = match name.unwrap_or("Any") {
        "Any" => written.clone().unwrap_or(Kind::String),
        "string" => Kind::String,
        "boolean" => Kind::Bool,
        "number" => Kind::Decimal,
        "integer" => Kind::Int,
        "long" => Kind::Long,
        "double" => Kind::Double,
        "time" => Kind::Time,
        "dayTimeDuration" | "days and time duration" => Kind::Duration,
        // Only its literals tell whether a time has a zone, and some tools call every time a date.
        "date" | "dateTime" | "date and time"
            if let Some(kind @ (Kind::DateTime | Kind::Instant)) = &written =>
        {
            kind.clone()
        }
        "date" => Kind::Date,
        "dateTime" | "date and time" => Kind::DateTime,
        other => return Err(format!("has the type `{other}`, which a column cannot have")),
    };
    match written {
        Some(kind) if kind != declared && !(kind.is_number() && declared.is_number()) => {
            Err(format!("is of type {declared}, but holds {kind} values"))
        }
        _ => Ok(declared),
    }
}
