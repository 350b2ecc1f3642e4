//! A graph as ZEN's editor saves it, and the order in which its nodes run.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value as Json;

use crate::formats::text::quoted;

#[derive(Deserialize)]
struct File {
    nodes: Vec<Saved>,
    edges: Vec<SavedEdge>,
}

#[derive(Deserialize)]
struct Saved {
    id: String,
    name: String,
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    content: Json,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SavedEdge {
    source_id: String,
    target_id: String,
    source_handle: Option<String>,
}

pub struct Graph {
    pub nodes: Vec<Node>,
    /// The nodes that can run, in the order in which they do if no switch cuts an edge.
    pub order: Vec<usize>,
}

pub struct Node {
    pub name: String,
    pub job: Job,
    /// The edges that end here, in the order of the file.
    pub sources: Vec<Edge>,
    pub targets: Vec<usize>,
}

pub struct Edge {
    pub source: usize,
    /// The statement of a switch that it leaves by.
    pub handle: Option<String>,
}

pub enum Job {
    /// It may have a JSON schema, as text.
    Input(Option<String>),
    Output,
    Switch(Switch),
    Transform(Transform, Work),
    /// What no model can do, as a message names it.
    Foreign(String),
}

pub enum Work {
    Table(Table),
    Expressions(Vec<Assignment>),
    /// The key of another graph.
    Decision(String),
}

/// What a node works on, and where its result goes.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Transform {
    #[serde(default, deserialize_with = "filled")]
    pub input_field: Option<String>,
    #[serde(default, deserialize_with = "filled")]
    pub output_path: Option<String>,
    #[serde(default)]
    pub execution_mode: Mode,
    #[serde(default)]
    pub pass_through: bool,
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
pub enum Mode {
    #[default]
    Single,
    Loop,
}

#[derive(Clone, Copy, Default, Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
pub enum Hit {
    #[default]
    First,
    Collect,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Table {
    pub hit_policy: Hit,
    pub inputs: Vec<Column>,
    pub outputs: Vec<Column>,
    pub rules: Vec<Row>,
}

#[derive(Deserialize)]
pub struct Column {
    pub id: String,
    #[serde(default, deserialize_with = "filled")]
    pub name: Option<String>,
    #[serde(default, deserialize_with = "filled")]
    pub field: Option<String>,
}

#[derive(Deserialize)]
pub struct Row(HashMap<String, String>);

#[derive(Deserialize)]
pub struct Assignment {
    pub key: String,
    pub value: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Switch {
    #[serde(default)]
    pub hit_policy: Hit,
    pub statements: Vec<Statement>,
}

#[derive(Deserialize)]
pub struct Statement {
    pub id: String,
    pub condition: String,
}

fn filled<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    Ok(Option::<String>::deserialize(from)?.filter(|text| !text.trim().is_empty()))
}

impl Row {
    /// The cell of a column, unless it is blank.
    pub fn cell(&self, column: &str) -> Option<&str> {
        self.0.get(column).map(|cell| cell.trim()).filter(|cell| !cell.is_empty())
    }
}

impl Job {
    fn read(kind: &str, content: &Json) -> serde_json::Result<Job> {
        let transform = |work| Ok(Job::Transform(Transform::deserialize(content)?, work));
        match kind {
            "inputNode" => Ok(Job::Input(filled(&content["schema"])?)),
            "outputNode" => Ok(Job::Output),
            "switchNode" => Switch::deserialize(content).map(Job::Switch),
            "decisionTableNode" => transform(Work::Table(Table::deserialize(content)?)),
            "expressionNode" => {
                transform(Work::Expressions(Vec::deserialize(&content["expressions"])?))
            }
            "decisionNode" => transform(Work::Decision(String::deserialize(&content["key"])?)),
            "functionNode" => Ok(Job::Foreign("a function in JavaScript".into())),
            "customNode" => Ok(Job::Foreign("a custom node".into())),
            other => Ok(Job::Foreign(format!("a node of type {}", quoted(other)))),
        }
    }
}

impl Node {
    /// Why no model can do what this node does, if that is so of its whole type.
    pub fn objection(&self) -> Option<String> {
        let Job::Foreign(what) = &self.job else { return None };
        let advice = "which cannot be imported; write it as expressions or a table";
        Some(format!("the node {} is {what}, {advice}", quoted(&self.name)))
    }
}

impl Graph {
    pub fn read(json: &str) -> Result<Graph, String> {
        let file: File =
            serde_json::from_str(json).map_err(|why| format!("this is not a ZEN graph: {why}"))?;
        let (mut nodes, mut positions) = (Vec::new(), HashMap::new());
        for Saved { id, name, kind, content } in file.nodes {
            let job = Job::read(&kind, &content);
            let job = job.map_err(|why| format!("node {}: {why}", quoted(&name)))?;
            positions.insert(id, nodes.len());
            nodes.push(Node { name, job, sources: Vec::new(), targets: Vec::new() });
        }
        for SavedEdge { source_id, target_id, source_handle: handle } in file.edges {
            let position = |id: &String| {
                let missing = || format!("an edge names the node {}, which is missing", quoted(id));
                positions.get(id).copied().ok_or_else(missing)
            };
            let (source, target) = (position(&source_id)?, position(&target_id)?);
            nodes[source].targets.push(target);
            nodes[target].sources.push(Edge { source, handle });
        }
        let inputs = (0..nodes.len()).filter(|&at| matches!(nodes[at].job, Job::Input(_)));
        let order = match Vec::from_iter(inputs)[..] {
            _ if has_cycle(&nodes) => return Err("the edges form a cycle".into()),
            [input] if nodes[input].sources.is_empty() => order(&nodes, input),
            _ => return Err("a graph needs exactly one input node, at which no edge ends".into()),
        };
        Ok(Graph { nodes, order })
    }

    /// The JSON schema of the input, as text.
    pub fn schema(&self) -> Option<&str> {
        if let Job::Input(schema) = &self.nodes[self.order[0]].job {
            schema.as_deref()
        } else {
            None
        }
    }

    /// Whether edges lead from one node to another.
    pub fn leads(&self, from: usize, to: usize) -> bool {
        let (mut seen, mut next) = (vec![false; self.nodes.len()], vec![from]);
        while let Some(at) = next.pop() {
            let targets = self.nodes[at].targets.iter().copied();
            next.extend(targets.filter(|&target| !std::mem::replace(&mut seen[target], true)));
        }
        seen[to]
    }
}

fn has_cycle(nodes: &[Node]) -> bool {
    let mut waiting = Vec::from_iter(nodes.iter().map(|node| node.sources.len()));
    let mut ready = Vec::from_iter((0..nodes.len()).filter(|&at| waiting[at] == 0));
    while let Some(at) = ready.pop() {
        for &target in &nodes[at].targets {
            waiting[target] -= 1;
            ready.extend((waiting[target] == 0).then_some(target));
        }
    }
    waiting.iter().any(|&count| count > 0)
}

/// Depth first, along the edges in the order of the file. A node's sources run before it.
fn order(nodes: &[Node], input: usize) -> Vec<usize> {
    let (mut order, mut has_run, mut stack) = (Vec::new(), vec![false; nodes.len()], vec![input]);
    while let Some(&at) = stack.last() {
        let sources = nodes[at].sources.iter().rev().map(|edge| edge.source);
        let waiting = Vec::from_iter(sources.filter(|&source| !has_run[source]));
        if !waiting.is_empty() {
            stack.extend(waiting);
        } else if stack.pop().is_some() && !std::mem::replace(&mut has_run[at], true) {
            order.push(at);
            stack.extend(nodes[at].targets.iter().rev());
        }
    }
    order
}
