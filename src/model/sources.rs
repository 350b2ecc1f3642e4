//! The expressions of a model as they are written, for explanations to quote.

use std::fmt;

use rowmatch_ir::Field;
use toml::Spanned;
use toml::de::DeValue;

use super::Declarations;
use super::document::Section;
use crate::check::{Dialect, Scope};

#[derive(Clone)]
pub(crate) struct Sources {
    pub(super) declared: Declarations,
    pub(super) dialect: Dialect,
    /// The condition of a match table, or the predicates of a filter.
    pub texts: Vec<String>,
}

impl Sources {
    /// Those of the section called `kind`, whose mistakes have been reported already.
    pub(super) fn read(kind: &str, section: &Section<'_>, declared: Declarations) -> Sources {
        let get = |key: &str| section.table.get(key).map(Spanned::get_ref);
        let usual = if kind == "match" {
            Dialect::Spel
        } else {
            declared.dialect.unwrap_or(Dialect::StreamBase)
        };
        let dialect = get("dialect").and_then(DeValue::as_str).and_then(Dialect::named);
        let texts = match get("when").or(get("predicates")) {
            Some(DeValue::Array(items)) => items.iter().map(Spanned::get_ref).collect(),
            one => Vec::from_iter(one),
        };
        let texts = texts.into_iter().filter_map(DeValue::as_str).map(str::to_owned).collect();
        Sources { declared, dialect: dialect.unwrap_or(usual), texts }
    }

    pub(super) fn of_condition(condition: &str, declared: Declarations) -> Sources {
        Sources { declared, dialect: Dialect::Spel, texts: vec![condition.to_owned()] }
    }

    /// What the names in them refer to.
    pub fn scope<'a>(&'a self, columns: Option<&'a [Field]>) -> Scope<'a> {
        Scope { dialect: self.dialect, ..self.declared.scope(columns) }
    }
}

impl fmt::Debug for Sources {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.texts.fmt(f)
    }
}
