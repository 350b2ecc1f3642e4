//! StreamBase EventFlow modules that hold no state.

mod definitions;
mod lift;
mod map;
mod model;
mod operators;
mod parameters;
mod table;

use chrono_tz::Tz;
use definitions::{Definitions, Importer};
use model::Model;
use operators::{Operator, Settings, expect_only};
use parameters::Parameters;
use rowmatch_ir::Field;

use super::xml::Element;
use super::{Imported, refusal};
use crate::diagnostic::Report;

/// The children of a module that are carried over or have no bearing on its events.
const KNOWN: [&str; 13] = [
    "stream",
    "output-stream",
    "box",
    "named-schemas",
    "schema",
    "import",
    "parameter-definitions",
    "constant",
    "dynamic-variables",
    "annotations",
    "type-metadata",
    "memory-model-settings",
    "implements",
];

/// Gives the text of a file that a module names, or why it cannot be read, if there is that file.
pub type Open<'a> = &'a dyn Fn(&str) -> Option<Result<String, String>>;

/// How to import a module.
#[derive(Clone, Copy)]
pub struct ModuleOptions<'a> {
    /// Values for its parameters, in place of their defaults.
    pub parameters: &'a [(String, String)],
    /// The one operator to import, if not the whole module.
    pub only: Option<&'a str>,
    /// The zone in which it ran, if that is known.
    pub timezone: Option<Tz>,
    /// Reads the files that it names, by paths such as `com/example/Schemas.sbint`.
    pub open: Open<'a>,
}

/// The model of the module whose XML is the content of `origin`.
pub fn sbapp(origin: &str, xml: &str, options: ModuleOptions<'_>) -> Result<Imported, Report> {
    let refuse = |why: String| refusal(origin, &[why]);
    let body = definitions::body(xml).map_err(refuse)?;
    let mut parameters = Parameters::of(&body);
    for (name, value) in options.parameters {
        parameters.set(name, value, xml).map_err(refuse)?;
    }
    let definitions = Importer::new(options.open).definitions(&body, &parameters, 0);
    let operators = body.all("box").map(Operator::of).collect();
    let module =
        Module { origin, body: &body, operators, parameters, definitions, open: options.open };
    let is_lifted_table =
        |at: &&Operator<'_>| at.kind == table::KIND && Some(at.name) == options.only;
    if let Some(operator) = module.operators.iter().find(is_lifted_table) {
        let refuse = |why| refuse(format!("the box `{}` cannot be imported: {why}", operator.name));
        let draft = table::rules(operator, &module).map_err(refuse)?;
        return draft.model(origin, operator.name, options.timezone);
    }
    let model = match options.only {
        Some(name) => lift::lift(&module, name)?,
        None => module.whole()?,
    };
    let file = origin.rsplit(['/', '\\']).next().unwrap_or(origin);
    model.finish(options.only.unwrap_or(file), file, options.timezone).map_err(refuse)
}

struct Module<'a> {
    origin: &'a str,
    body: &'a Element,
    operators: Vec<Operator<'a>>,
    parameters: Parameters,
    definitions: Definitions,
    open: Open<'a>,
}

impl<'a> Module<'a> {
    fn whole(&'a self) -> Result<Model<'a>, Report> {
        let mut model = Model::new(self);
        for child in &self.body.children {
            let is_known = KNOWN.contains(&child.name.as_str()) || child.name.starts_with("gui.");
            match child.name.as_str() {
                "dynamic-variables" => {
                    child
                        .children
                        .iter()
                        .for_each(|variable| model.refuse(variable, "a flow holds no state"));
                }
                "stream" | "output-stream" => {
                    if let Err(why) =
                        Settings::of(child).finish().and_then(|()| expect_only(child, &["schema"]))
                    {
                        model.refuse(child, &why);
                    }
                }
                _ if is_known || child.name == "property" => {}
                _ => model.refuse(
                    child,
                    "only streams, Filter, Map, Union, Split and Decision Table can be imported",
                ),
            }
        }
        for stream in self.body.all("stream").filter(|stream| self.writer(name(stream)).is_none()) {
            match self.declared(name(stream)) {
                Some(Ok(fields)) => model.input(name(stream), fields),
                Some(Err(why)) => model.refuse(stream, &why),
                None => model.refuse(stream, "it has no schema"),
            }
        }
        model.steps(&self.operators.iter().collect::<Vec<_>>());
        self.body.all("output-stream").for_each(|output| model.output(name(output), name(output)));
        if self.body.child("output-stream").is_none() {
            model.report.error(self.origin, "the module has no output stream, so it gives nothing");
        }
        model.checked()
    }

    /// The operator that writes to a stream.
    fn writer(&self, stream: &str) -> Option<&Operator<'a>> {
        self.operators
            .iter()
            .find(|operator| operator.outputs.iter().any(|(_, known)| *known == stream))
    }

    /// The element that declares the schema of a stream.
    fn declaration(&self, stream: &str) -> Option<&'a Element> {
        let streams = self.body.all("stream").chain(self.body.all("output-stream"));
        streams
            .filter(|it| name(it) == stream)
            .find(|it| it.attribute("schema").is_some() || it.child("schema").is_some())
    }

    fn declared(&self, stream: &str) -> Option<Result<Vec<Field>, String>> {
        self.definitions.declared(self.declaration(stream)?)
    }
}

fn name(component: &Element) -> &str {
    component.attribute("name").unwrap_or_default()
}
