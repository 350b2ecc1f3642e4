//! Draws a flow.

use hashbrown::{HashMap, HashSet};
use rowmatch_ir::graph::{ModelKind, Step};

use crate::model::Model;

impl Model {
    /// A flow as a Mermaid flowchart. Any other model has none.
    pub fn mermaid(&self) -> Option<String> {
        let graph = Some(self.graph()).filter(|graph| graph.kind == ModelKind::Flow)?;
        // Only names reach the chart, and those hold no character that Mermaid reads as syntax.
        let mut lines = vec!["flowchart LR".to_owned()];
        let mut arrows = vec![String::new(); graph.streams.len()];
        for (at, input) in graph.inputs.iter().enumerate() {
            lines.push(format!("in{at}([\"{}\"])", graph.streams[input.stream].name));
            arrows[input.stream] = format!("in{at} -->");
        }
        let (mut shapes, mut edges, mut drawn) = (HashMap::new(), Vec::new(), HashSet::new());
        for Step { name, role, source, action } in &graph.steps {
            let number = shapes.len();
            let id = shapes.entry((name, role)).or_insert_with(|| {
                lines.push(match *role {
                    "output" => format!("n{number}([\"{name}\"])"),
                    "filter" => format!("n{number}{{{{\"{name}<br>{role}\"}}}}"),
                    _ => format!("n{number}[\"{name}<br>{role}\"]"),
                });
                format!("n{number}")
            });
            for port in action.ports() {
                arrows[port] = match graph.streams[port].name.split_once('.') {
                    Some((_, label)) => format!("{id} -->|\"{label}\"|"),
                    None => format!("{id} -->"),
                };
            }
            if drawn.insert((source, name, role)) {
                edges.push(format!("{} {id}", arrows[*source]));
            }
        }
        lines.extend(edges);
        Some(lines.join("\n    ") + "\n")
    }
}
