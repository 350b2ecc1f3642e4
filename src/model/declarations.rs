//! What a model declares besides its rules: the zone, constants, schemas and input.

use std::sync::Arc;

use chrono_tz::Tz;
use rowmatch_ir::functions::Host;
use rowmatch_ir::{Allowed, Field};

use super::constants;
use super::document::{Document, MOVE_TIMEZONE, Section};
use crate::check::{Constants, Dialect, FieldIndex, OwnFunctions, Scope};
use crate::diagnostic::{Diagnostic, did_you_mean};

/// What a model declares for every kind of rule.
#[derive(Clone, Default)]
pub(super) struct Declarations {
    pub input: Vec<Field>,
    pub input_index: FieldIndex,
    pub allowed: Vec<Allowed>,
    pub constants: Constants,
    pub schemas: Vec<(String, Vec<Field>)>,
    pub functions: Vec<Host>,
    /// The functions that a decision defines.
    pub own_functions: Option<Arc<dyn OwnFunctions + Send + Sync>>,
    /// The language of cells and actions, if that is not the usual one of a lone table.
    pub dialect: Option<Dialect>,
    pub timezone: Tz,
}

impl Declarations {
    pub(super) fn scope<'a>(&'a self, columns: Option<&'a [Field]>) -> Scope<'a> {
        let Declarations { input, allowed, constants, schemas, functions, .. } = self;
        let (input_index, timezone) = (Some(&self.input_index), self.timezone);
        Scope {
            input_index,
            allowed,
            columns,
            constants,
            schemas,
            functions,
            own_functions: self.own_functions.as_deref().map_or(&(), |own| own),
            timezone,
            ..Scope::new(input)
        }
    }

    /// All but the input, which a flow may have several of.
    pub(super) fn read(root: &Section<'_>, document: &mut Document<'_>) -> Declarations {
        let timezone = root.text("timezone", document).and_then(|name| {
            let zone = parse_timezone(name.value);
            zone.map_err(|problem| document.error_inside(&name, problem)).ok()
        });
        let timezone = timezone.unwrap_or_default();
        let constants = root.section("constants", document);
        if let Some(zone) = constants.as_ref().and_then(|section| section.table.get("timezone"))
            && zone.get_ref().as_str().is_some_and(|name| name.parse::<Tz>().is_ok())
            && !root.table.contains_key("timezone")
        {
            let problem =
                Diagnostic::new(zone.span(), "this is only a constant, and the model has no zone");
            document.error(problem.with_help(MOVE_TIMEZONE.to_owned()));
        }
        let constants = constants.map(|section| constants::read(&section, timezone, document));
        let schemas = root.section("schemas", document).map(|all| all.sections(document));
        let schemas = schemas.into_iter().flatten();
        let schemas =
            schemas.map(|(name, schema)| (name.value.to_owned(), schema.fields(document)));
        let (constants, schemas) = (constants.unwrap_or_default(), schemas.collect());
        Declarations {
            constants,
            schemas,
            functions: document.functions.to_vec(),
            timezone,
            ..Default::default()
        }
    }
}

/// Reads the IANA name of a time zone.
pub(crate) fn parse_timezone(name: &str) -> Result<Tz, Diagnostic> {
    name.parse().map_err(|_| {
        let help = did_you_mean(name, chrono_tz::TZ_VARIANTS.iter().map(|zone| zone.name()));
        Diagnostic::new(0..name.len(), format!("there is no time zone `{name}`"))
            .with_help(help.unwrap_or_else(|| "name one such as `Europe/Warsaw`".into()))
    })
}
