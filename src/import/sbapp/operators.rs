//! One operator as the keys of a step.

use toml::{Table, Value};

use super::{Module, map, table};
use crate::import::xml::Element;

/// A `box` of a module.
pub struct Operator<'e> {
    pub element: &'e Element,
    pub name: &'e str,
    pub kind: &'e str,
    /// The stream at each input port.
    pub inputs: Vec<&'e str>,
    /// The number and the stream of each output port.
    pub outputs: Vec<(usize, &'e str)>,
}

/// An operator that has been carried over, but not yet joined to its streams.
pub struct Step {
    pub keys: Table,
    /// What to put after the step's name for each output port.
    pub ports: Vec<String>,
    pub expressions: Vec<String>,
    /// The name and content of each file that its keys mention.
    pub files: Vec<(String, String)>,
}

/// The `param`s of a component. One that nothing takes would be lost, so it is refused.
pub struct Settings<'e>(Vec<(&'e str, &'e str)>);

impl<'e> Settings<'e> {
    pub fn of(component: &'e Element) -> Settings<'e> {
        let read = |it: &'e Element| {
            Some((it.attribute("name")?, it.attribute("value").unwrap_or(&it.text)))
        };
        Settings(
            component
                .all("param")
                .filter_map(read)
                .filter(|(name, _)| !name.starts_with("gui:"))
                .collect(),
        )
    }

    pub fn take(&mut self, name: &str) -> Option<&'e str> {
        Some(self.0.remove(self.0.iter().position(|(known, _)| *known == name)?).1)
    }

    pub fn flag(&mut self, name: &str) -> Result<bool, String> {
        let value = self.take(name).unwrap_or("false");
        value.parse().map_err(|_| format!("`{name}` is `{value}`, and not true or false"))
    }

    /// `name.0`, `name.1` and so on.
    pub fn numbered(&mut self, name: &str) -> Vec<&'e str> {
        (0..).map_while(|number| self.take(&format!("{name}.{number}"))).collect()
    }

    pub fn finish(self) -> Result<(), String> {
        self.0
            .first()
            .map_or(Ok(()), |(name, _)| Err(format!("the setting `{name}` is not supported")))
    }
}

/// Refuses a child of `component` that is neither `known`, nor a default, nor only for Studio.
pub fn expect_only(component: &Element, known: &[&str]) -> Result<(), String> {
    let is_known = |name: &str| {
        known.contains(&name) || ["param", "property"].contains(&name) || name.starts_with("gui.")
    };
    // One instance is what a component has anyway.
    let is_default =
        |child: &Element| child.name == "multiplicity" && child.attribute("type") == Some("single");
    let other = component.children.iter().find(|it| !is_known(&it.name) && !is_default(it));
    other.map_or(Ok(()), |other| Err(format!("<{}> is not supported", other.name)))
}

impl<'e> Operator<'e> {
    pub fn of(element: &'e Element) -> Operator<'e> {
        let ports = |side| {
            let port = |it: &'e Element| {
                Some((it.attribute("port")?.parse().unwrap_or(0), it.attribute("stream")?))
            };
            let mut ports: Vec<(usize, &str)> = element.all(side).filter_map(port).collect();
            ports.sort_unstable();
            ports
        };
        let [name, kind] = ["name", "type"].map(|key| element.attribute(key).unwrap_or_default());
        let inputs = ports("input").into_iter().map(|(_, stream)| stream).collect();
        Operator { element, name, kind, inputs, outputs: ports("output") }
    }

    /// The step that does the same, or what stands in the way.
    pub fn translate(&self, module: &Module<'_>) -> Result<Step, String> {
        if self.element.attribute("disabled").is_some_and(|disabled| disabled != "false") {
            return Err("it is disabled; remove or enable it first".into());
        }
        let step =
            if self.kind == table::KIND { table::step(self, module) } else { self.plain(module) }?;
        match self.outputs.iter().find(|(port, _)| !(1..=step.ports.len()).contains(port)) {
            Some((port, _)) => {
                Err(format!("its output {port} is an error port, or has no meaning"))
            }
            None if self.inputs.is_empty() => Err("it has no input".into()),
            None => Ok(step),
        }
    }

    /// A step that its own settings describe in full.
    fn plain(&self, module: &Module<'_>) -> Result<Step, String> {
        let mut settings = Settings::of(self.element);
        let (keys, expressions, files) = Default::default();
        let mut step = Step { keys, ports: vec![String::new()], expressions, files };
        let mut expression = |source: &str| {
            let filled = module.parameters.fill(source.trim())?;
            step.expressions.push(filled.clone());
            Ok::<_, String>(filled)
        };
        let numbers = |count: usize| (1..=count).map(|number| number.to_string());
        match self.kind {
            "filter" => {
                let predicates = settings.numbered("expression").into_iter().map(expression);
                let mut predicates = predicates.collect::<Result<Vec<_>, _>>()?;
                step.ports = numbers(predicates.len()).map(|number| format!(".{number}")).collect();
                // The file holds the non-matching port as a last predicate.
                let non_matching = settings.flag("autogen-nomatch-port")?
                    && predicates.len() > 1
                    && predicates.pop_if(|last| last == "true").is_some();
                step.keys.insert("predicates".into(), predicates.into());
                step.keys.extend(non_matching.then(|| ("non_matching".to_owned(), true.into())));
            }
            "map" => step.keys = map::translate(self.element, &mut settings, &mut expression)?,
            "union" => {
                step.keys
                    .extend(settings.flag("strict")?.then(|| ("strict".to_owned(), true.into())));
                step.keys
                    .extend(settings.take("schema").map(|name| ("schema".to_owned(), name.into())));
            }
            "split" => {
                settings.take("output-count");
                let names: Vec<String> =
                    numbers(self.outputs.last().map_or(1, |&(port, _)| port.min(1000))).collect();
                step.ports = names.iter().map(|name| format!(".{name}")).collect();
                step.keys.insert("ports".into(), Value::from(names));
            }
            _ => {
                return Err(
                    "only Filter, Map, Union, Split and Decision Table can be imported".into()
                );
            }
        }
        settings.finish()?;
        expect_only(
            self.element,
            &["input", "output", if self.kind == "map" { "target-list" } else { "input" }],
        )?;
        Ok(step)
    }
}
