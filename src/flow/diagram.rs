//! Shows a flow: its graph, or what the compiler makes of each step.

use std::fmt::Write;

use rowmatch_ir::Names;

use super::{Action, Flow, Node};
use crate::{CompileError, Show, explain};

impl Flow {
    /// The flow as a Mermaid flowchart.
    pub fn mermaid(&self) -> String {
        // Only names reach the chart, and those hold no character that Mermaid reads as syntax.
        let mut shapes: Vec<(bool, &str)> = Vec::new();
        let mut lines = vec!["flowchart LR".to_owned()];
        let mut writers = vec![String::new(); self.streams.len()];
        for (at, input) in self.inputs().iter().enumerate() {
            lines.push(format!("in{at}([\"{}\"])", input.name));
            writers[at] = format!("in{at} -->");
        }
        let mut ids = Vec::new();
        for Node { name, kind, ports, .. } in &self.nodes {
            let shape = (ports.is_empty(), name.as_str());
            let known = shapes.iter().position(|known| *known == shape);
            let id = format!("n{}", known.unwrap_or(shapes.len()));
            if known.is_none() {
                shapes.push(shape);
                lines.push(match *kind {
                    "output" => format!("{id}([\"{name}\"])"),
                    "filter" => format!("{id}{{{{\"{name}<br>{kind}\"}}}}"),
                    _ => format!("{id}[\"{name}<br>{kind}\"]"),
                });
            }
            for &port in ports {
                writers[port] = match self.streams[port].name.split_once('.') {
                    Some((_, label)) => format!("{id} -->|\"{label}\"|"),
                    None => format!("{id} -->"),
                };
            }
            ids.push(id);
        }
        let edges =
            self.nodes.iter().zip(ids).map(|(node, id)| format!("{} {id}", writers[node.source]));
        lines.extend(edges);
        lines.join("\n    ") + "\n"
    }

    /// Each step with the schemas that it gives, and its rules at one stage of the compiler.
    pub fn explain(&self, show: Show) -> Result<String, CompileError> {
        let mut text = String::new();
        for input in self.inputs() {
            let _ = writeln!(text, "input {input}");
        }
        for node in &self.nodes {
            let source = &self.streams[node.source];
            let _ = writeln!(text, "\n{} {}, from {}", node.kind, node.name, source.name);
            let (gives, detail) = match &node.action {
                Action::Filter(ruleset) => (None, explain(ruleset, show)?),
                Action::Match(ruleset) => {
                    (Some(&self.streams[node.ports[0]]), explain(ruleset, show)?)
                }
                Action::Rules(table) => {
                    (Some(&self.streams[node.ports[0]]), explain(table.ruleset(), show)?)
                }
                Action::Map(mapped) => {
                    let names = Names { input: &source.fields, columns: &[] };
                    let computed = mapped.fields.iter().zip(&mapped.values);
                    let lines =
                        computed.map(|(field, &value)| (field, mapped.program.show(value, names)));
                    let lines = lines.filter(|_| show == Show::Ir);
                    let detail = lines.map(|(field, value)| format!("{} = {value}\n", field.name));
                    (Some(&self.streams[node.ports[0]]), detail.collect())
                }
                Action::Split => (None, String::new()),
                Action::Output(_, output) => (Some(&self.outputs[*output]), String::new()),
            };
            let gives = gives.map(|stream| format!("gives {stream}"));
            for line in gives.as_deref().into_iter().chain(detail.lines()) {
                let _ = writeln!(text, "  {line}");
            }
        }
        Ok(text)
    }
}
