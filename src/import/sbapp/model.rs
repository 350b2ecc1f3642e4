//! The model that a module, or a part of one, becomes.

use std::collections::BTreeMap;

use chrono_tz::Tz;
use rowmatch_ir::{Constant, Field, Kind, Value};
use toml::Table;

use super::definitions::words;
use super::operators::Operator;
use super::{Module, name};
use crate::diagnostic::{Report, Severity};
use crate::formats::json;
use crate::formats::text::printable;
use crate::import::xml::Element;
use crate::import::{Imported, to_check, types};

pub struct Model<'a> {
    module: &'a Module<'a>,
    pub inputs: Table,
    pub steps: Table,
    outputs: Table,
    schemas: Table,
    /// What the model calls each stream of the module.
    sources: BTreeMap<&'a str, String>,
    /// The names of inputs and steps, in lower case.
    taken: Vec<String>,
    expressions: Vec<String>,
    /// The tables of its steps.
    files: Vec<(String, String)>,
    /// Whether it is written as one `[filter]`, and not as a flow.
    pub is_filter: bool,
    pub notes: Vec<String>,
    pub report: Report,
}

impl<'a> Model<'a> {
    pub fn new(module: &'a Module<'a>) -> Model<'a> {
        let (inputs, steps, outputs, schemas, sources, taken, expressions, report) =
            Default::default();
        let notes = module.definitions.missing.clone();
        Model {
            module,
            inputs,
            steps,
            outputs,
            schemas,
            sources,
            taken,
            expressions,
            files: Vec::new(),
            is_filter: false,
            notes,
            report,
        }
    }

    /// Reports that a component cannot be carried over.
    pub fn refuse(&mut self, component: &Element, why: &str) {
        let kind = component.attribute("type").unwrap_or(&component.name);
        let message = printable(
            format!("the {kind} `{}` cannot be imported: {why}", name(component)).chars(),
        );
        self.report.error(self.module.origin, message);
    }

    pub fn checked(mut self) -> Result<Model<'a>, Report> {
        if self.report.is_empty() {
            return Ok(self);
        }
        if self.steps.len() < self.module.operators.len() && !self.steps.is_empty() {
            let message = "nothing was imported, since no part of a module is left out".to_owned();
            let help = "--box NAME imports one operator on its own".to_owned();
            self.report.at(Severity::Error, self.module.origin, message, Some(help));
        }
        Err(self.report)
    }

    pub fn input(&mut self, stream: &'a str, fields: Vec<Field>) {
        let name = self.new_name(stream);
        self.inputs.insert(name.clone(), types(&fields).into());
        self.sources.insert(stream, name);
    }

    /// Adds a step for each operator, once the inputs are there.
    pub fn steps(&mut self, operators: &[&Operator<'a>]) {
        let mut named = Vec::new();
        for operator in operators {
            match operator.translate(self.module) {
                Ok(step) => {
                    let name = self.new_name(operator.name);
                    self.steps.insert(name.clone(), Table::new().into());
                    for &(port, stream) in &operator.outputs {
                        let source =
                            self.declare(stream, format!("{name}{}", step.ports[port - 1]));
                        if self.sources.insert(stream, source).is_some() {
                            self.refuse(
                                operator.element,
                                &format!("the stream `{stream}` has another source"),
                            );
                        }
                    }
                    named.push((operator, name, step));
                }
                Err(why) => self.refuse(operator.element, &why),
            }
        }
        for (operator, name, step) in named {
            let mut from: Vec<_> = operator
                .inputs
                .iter()
                .map(|stream| self.source(stream, operator.element))
                .collect();
            let from =
                if from.len() == 1 { from.remove(0).into() } else { toml::Value::from(from) };
            let mut keys =
                Table::from_iter([("type".into(), operator.kind.into()), ("from".into(), from)]);
            keys.extend(step.keys);
            self.steps.insert(name, keys.into());
            self.expressions.extend(step.expressions);
            self.files.extend(step.files);
        }
    }

    pub fn output(&mut self, name: &str, stream: &str) {
        let element = self.module.body.all("output-stream").find(|it| super::name(it) == stream);
        let source = self.source(stream, element.unwrap_or(self.module.body));
        if self.outputs.insert(valid_name(name), source.into()).is_some() {
            self.report.error(
                self.module.origin,
                format!("two outputs are called `{}`", valid_name(name)),
            );
        }
    }

    fn source(&mut self, stream: &str, reader: &Element) -> String {
        // Where the writer was refused, that has been said.
        let is_declared = self.module.writer(stream).is_some()
            || self.module.body.all("stream").any(|it| name(it) == stream);
        if !is_declared && !self.sources.contains_key(stream) {
            self.refuse(
                reader,
                &format!("nothing that can be imported writes to the stream `{stream}`"),
            );
        }
        self.sources.get(stream).cloned().unwrap_or_default()
    }

    /// Holds `source` to the schema that its stream declares, by a step that changes nothing else.
    fn declare(&mut self, stream: &str, source: String) -> String {
        let Some(declaration) = self.module.declaration(stream).filter(|_| !self.is_filter) else {
            return source;
        };
        let name = self.new_name(stream);
        let schema = declaration.attribute("schema").map_or(format!("{name}_schema"), Into::into);
        match self.module.declared(stream).unwrap_or(Ok(Vec::new())) {
            Ok(fields) => drop(self.schemas.insert(schema.clone(), types(&fields).into())),
            Err(why) => self.refuse(declaration, &why),
        }
        let keys = toml::toml! { type = "map" from = source schema = schema };
        self.steps.insert(name.clone(), keys.into());
        name
    }

    fn new_name(&mut self, wanted: &str) -> String {
        let mut name = valid_name(wanted);
        while self.taken.contains(&name.to_lowercase()) {
            name.push('_');
        }
        self.taken.push(name.to_lowercase());
        name
    }

    /// The model file, with the constants and schemas that its steps mention.
    pub fn to_toml(&self) -> Result<String, String> {
        let declared = self.steps.values().filter_map(|step| step.get("schema")?.as_str());
        let words = self.expressions.iter().flat_map(|text| words(text));
        let mentioned: hashbrown::HashSet<&str> = words.chain(declared).collect();
        let (definitions, mut schemas, mut constants) =
            (&self.module.definitions, self.schemas.clone(), Table::new());
        for (name, fields) in
            definitions.schemas.iter().filter(|(name, _)| mentioned.contains(name.as_str()))
        {
            let fields = fields
                .as_ref()
                .map_err(|why| format!("the schema `{name}` cannot be imported: {why}"))?;
            schemas.insert(name.clone(), types(fields).into());
        }
        for (name, value) in
            definitions.constants.iter().filter(|(name, _)| mentioned.contains(name.as_str()))
        {
            let value = value.clone().and_then(|(kind, value)| constant(&kind, &value));
            constants.insert(
                name.clone(),
                value.map_err(|why| format!("the constant `{name}` cannot be imported: {why}"))?,
            );
        }
        let mut parts = vec![("constants", constants), ("schemas", schemas)];
        if self.is_filter {
            let only = |tables: &Table| {
                tables.values().find_map(|it| it.as_table().cloned()).unwrap_or_default()
            };
            let mut filter = only(&self.steps);
            filter.retain(|key, _| !matches!(key, "type" | "from"));
            parts.splice(..0, [("input", only(&self.inputs))]);
            parts.push(("filter", filter));
        } else {
            parts.splice(..0, [("inputs", self.inputs.clone())]);
            parts.extend([("steps", self.steps.clone()), ("outputs", self.outputs.clone())]);
        }
        let parts = parts.into_iter().filter(|(key, part)| !part.is_empty() || *key == "input");
        Ok(parts.map(|(key, part)| (key.to_owned(), part.into())).collect::<Table>().to_string())
    }

    pub fn finish(
        mut self,
        title: &str,
        file: &str,
        timezone: Option<Tz>,
    ) -> Result<Imported, String> {
        let model = self.to_toml()?;
        if model.contains("instant?") {
            self.notes.push("every timestamp is taken to be an instant; give one that holds an interval the type duration".into());
        }
        let mut text =
            format!("# Imported from the EventFlow module {}.\n", printable(file.chars()));
        text += &to_check(&self.notes);
        text += &crate::model::heading(timezone).to_string();
        let files =
            [vec![("model.toml".to_owned(), format!("{text}\n{model}"))], self.files].concat();
        Ok(Imported { title: title.to_owned(), files, notes: self.notes })
    }
}

/// A name that a flow accepts. `out:Filter_1` becomes `Filter_1`.
fn valid_name(name: &str) -> String {
    let name = name.strip_prefix("out:").unwrap_or(name);
    let name = name.replace(|c: char| !c.is_alphanumeric() && !"_- ".contains(c), "_");
    if name.trim().is_empty() { "unnamed".into() } else { name }
}

fn constant(kind: &Kind, value: &Constant) -> Result<toml::Value, String> {
    let mut json = Vec::new();
    json::write(&mut json, value.get(), kind);
    let written = match value.get() {
        Value::Double(number) => return Ok(number.into()),
        _ => serde_json::from_slice::<toml::Value>(&json)
            .map_err(|_| "a model's constants cannot hold null")?,
    };
    Ok(match kind {
        Kind::Bool | Kind::Int | Kind::String => written,
        _ => {
            Table::from_iter([("type".into(), kind.to_string().into()), ("value".into(), written)])
                .into()
        }
    })
}
