//! A DMN file and those that it imports, and what their names and references lead to.

use std::collections::VecDeque;

use hashbrown::{HashMap, HashSet};

use super::Neighbours;
use super::engine::Engine;
use crate::formats::text::quoted;
use crate::import::xml::Element;

/// The elements of a requirement graph that have a value.
const NODES: [&str; 4] = ["decision", "inputData", "businessKnowledgeModel", "decisionService"];

/// The elements that say how a value is worked out.
const LOGIC: [&str; 12] = [
    "literalExpression",
    "decisionTable",
    "context",
    "invocation",
    "functionDefinition",
    "relation",
    "list",
    "conditional",
    "filter",
    "for",
    "some",
    "every",
];

/// An element at the top of one of the files.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Node {
    file: usize,
    at: usize,
}

/// What a name in an expression leads to.
#[derive(Clone, Copy)]
pub enum Target {
    Node(Node),
    /// An output of a decision, by that output's name.
    Output(Node),
}

#[derive(Default)]
pub struct Files {
    /// The first is the one that is being imported.
    files: Vec<File>,
    /// The names that may have marks and keywords in them, with single spaces.
    names: HashSet<String>,
    /// Each node, with each that it requires.
    arrows: HashSet<(Node, Node)>,
    /// Which files were found elsewhere than their imports say.
    pub notes: Vec<String>,
}

struct File {
    path: String,
    root: Element,
    engine: Engine,
    imports: Vec<Import>,
    /// The positions of the root's children.
    by_id: HashMap<String, usize>,
    nodes: HashMap<String, Vec<usize>>,
    types: HashMap<String, Vec<usize>>,
    /// For each child, the parameters of its functions, which are names only there.
    parameters: Vec<HashSet<String>>,
}

struct Import {
    name: String,
    namespace: String,
    /// The file, or why it is missing.
    file: Result<usize, String>,
}

pub fn name(element: &Element) -> &str {
    let id = || element.attribute("id").filter(|_| element.name == "decision");
    element.attribute("name").or_else(id).unwrap_or_default().trim()
}

/// FEEL takes any white space in a name for one space.
pub fn spaced(name: &str) -> String {
    Vec::from_iter(name.split_whitespace()).join(" ")
}

/// The source text inside an element.
pub fn text(element: &Element) -> &str {
    element.child("text").map_or("", |text| text.text.trim())
}

/// The boxed expression that an element holds.
pub fn logic(element: &Element) -> Option<&Element> {
    logics(element).next()
}

pub fn logics(element: &Element) -> impl Iterator<Item = &Element> {
    element.children.iter().filter(|child| LOGIC.contains(&&*child.name))
}

pub fn defines_function(logic: &Element) -> bool {
    logic.name == "functionDefinition" || text(logic).starts_with("function")
}

/// The name of the variable that an element fills.
pub fn variable_name(element: &Element) -> &str {
    element.child("variable").map(name).filter(|it| !it.is_empty()).unwrap_or(name(element))
}

/// What expressions call the value of a node.
fn names_of(node: &Element, engine: Engine) -> Vec<&str> {
    match node.child("decisionTable") {
        _ if engine.reads_declarations() => vec![name(node), variable_name(node)],
        _ if node.name == "inputData" => Vec::new(),
        _ if node.name == "businessKnowledgeModel" => vec![name(node), variable_name(node)],
        Some(table) if engine.passes_outputs() => table.all("output").map(name).collect(),
        _ => {
            let id = node.attribute("id").filter(|_| !engine.passes_outputs());
            node.child("variable").map(name).into_iter().chain(id).collect()
        }
    }
}

impl Files {
    pub fn read(path: &str, root: Element, neighbours: Neighbours<'_>) -> Files {
        let mut files = Files::default();
        files.add(path.into(), root);
        let mut next = 0;
        while let Some(File { path, root, .. }) = files.files.get(next) {
            let attribute = |it: &Element, key| it.attribute(key).unwrap_or_default().to_owned();
            let keys = ["name", "namespace", "locationURI", "importType"];
            let written =
                Vec::from_iter(root.all("import").map(|it| keys.map(|k| attribute(it, k))));
            let path = path.clone();
            for [name, namespace, location, kind] in written {
                let known = files.files.len();
                let file = match kind.is_empty() || kind.contains("DMN") {
                    true => files.find(&namespace, neighbours(&path, &location)),
                    false => Err("is not a DMN model"),
                };
                if let Ok(File { path, .. }) = file.map(|file| &files.files[file])
                    && file == Ok(known)
                    && (location.is_empty() || !path.ends_with(location.trim_start_matches("./")))
                {
                    files.notes.push(format!("the import {} is read from {path}", quoted(&name)));
                }
                let file = file.map_err(|why| {
                    format!("the import {} of {} {why}", quoted(&name), quoted(&namespace))
                });
                files.files[next].imports.push(Import { name: spaced(&name), namespace, file });
            }
            next += 1;
        }
        for import in files.files.iter().flat_map(|file| &file.imports) {
            let file = import.file.iter().map(|&file| &files.files[file]);
            let names = file.flat_map(|file| file.nodes.keys().chain(file.types.keys()));
            files.names.extend(names.map(|name| format!("{}.{name}", import.name)));
        }
        for file in 0..files.files.len() {
            for owner in (0..files.files[file].root.children.len()).map(|at| Node { file, at }) {
                files.arrows.extend(files.required(owner).into_iter().map(|node| (owner, node)));
            }
        }
        files
    }

    /// A model is known by its namespace, since modelers let the locations go stale.
    fn find(
        &mut self,
        namespace: &str,
        candidates: impl Iterator<Item = (String, String)>,
    ) -> Result<usize, &'static str> {
        let is_wanted = |root: &Element| root.attribute("namespace") == Some(namespace);
        if let Some(known) = self.files.iter().position(|file| is_wanted(&file.root)) {
            return Ok(known);
        }
        let mut parsed =
            candidates.filter_map(|(path, xml)| Some((path, Element::parse(&xml).ok()?)));
        let (path, root) = parsed.find(|it| is_wanted(&it.1)).ok_or("is in no DMN file nearby")?;
        self.add(path, root);
        Ok(self.files.len() - 1)
    }

    fn add(&mut self, path: String, root: Element) {
        let engine = Engine::of(&root);
        let (mut by_id, mut nodes, mut types) = (HashMap::new(), HashMap::new(), HashMap::new());
        let mut parameters = vec![HashSet::new(); root.children.len()];
        for (at, child) in root.children.iter().enumerate() {
            by_id.extend(child.attribute("id").map(|id| (id.to_owned(), at)));
            if child.name == "itemDefinition" {
                types.insert(spaced(name(child)), vec![at]);
            } else if !NODES.contains(&&*child.name) {
                continue;
            } else {
                for name in names_of(child, engine) {
                    nodes.entry(spaced(name)).or_insert_with(Vec::new).push(at);
                }
            }
            for part in child.descendants() {
                let name = spaced(part.attribute("iteratorVariable").unwrap_or(name(part)));
                match &*part.name {
                    "formalParameter" => _ = parameters[at].insert(name),
                    "parameter" => {}
                    _ if engine.reads_declarations() => _ = self.names.insert(name),
                    _ => {}
                }
            }
        }
        let imports = Vec::new();
        self.files.push(File { path, root, engine, imports, by_id, nodes, types, parameters });
    }

    pub fn element(&self, node: Node) -> &Element {
        &self.root(node).children[node.at]
    }

    pub fn root(&self, node: Node) -> &Element {
        &self.files[node.file].root
    }

    pub fn engine(&self, node: Node) -> Engine {
        self.files[node.file].engine
    }

    pub fn is_decision(&self, node: Node) -> bool {
        self.element(node).name == "decision"
    }

    /// The elements of this kind in the file that is being imported.
    pub fn own(&self, kind: &str) -> Vec<Node> {
        let all = (0..self.files[0].root.children.len()).map(|at| Node { file: 0, at });
        all.filter(|&node| self.element(node).name == kind).collect()
    }

    /// Whether the words and marks of `name` are one name in the expressions of `owner`.
    pub fn knows(&self, owner: Node, name: &str) -> bool {
        self.names.contains(name) || self.files[owner.file].parameters[owner.at].contains(name)
    }

    /// Where the references of this kind in `owner` lead. One that leads nowhere is left out.
    pub fn referred(&self, owner: Node, kind: &str) -> Vec<Node> {
        self.element(owner).all(kind).filter_map(|it| self.follow(owner, it)).collect()
    }

    /// The decisions, inputs and functions that `owner` says that it needs.
    pub fn required(&self, owner: Node) -> Vec<Node> {
        let kinds = ["informationRequirement", "knowledgeRequirement"];
        let requirements = kinds.into_iter().flat_map(|kind| self.element(owner).all(kind));
        requirements.flat_map(|it| &it.children).filter_map(|it| self.follow(owner, it)).collect()
    }

    /// `first` and all that they require, the nearest first, without going past those that `stop`.
    pub fn needed(&self, first: &[Node], stop: impl Fn(Node) -> bool) -> Vec<Node> {
        self.walk(first, stop).collect()
    }

    fn walk(&self, first: &[Node], stop: impl Fn(Node) -> bool) -> impl Iterator<Item = Node> {
        let (mut pending, mut seen) = (VecDeque::from_iter(first.iter().copied()), HashSet::new());
        std::iter::from_fn(move || {
            let node =
                std::iter::from_fn(|| pending.pop_front()).find(|&node| seen.insert(node))?;
            pending.extend(self.required(node).into_iter().rev().filter(|_| !stop(node)));
            Some(node)
        })
    }

    fn follow(&self, owner: Node, reference: &Element) -> Option<Node> {
        let href = reference.attribute("href")?;
        let (namespace, id) = href.rsplit_once('#').unwrap_or(("", href));
        let import = self.files[owner.file].imports.iter().find(|it| it.namespace == namespace);
        let file = import.map_or(Some(owner.file), |import| import.file.as_ref().ok().copied())?;
        Some(Node { file, at: *self.files[file].by_id.get(id)? })
    }

    /// What `name` means among the things that `owner` requires.
    pub fn among_required(&self, owner: Node, name: &str) -> Option<Target> {
        let mut called = self.spellings(owner, name).flat_map(|(file, name)| {
            let all = self.files[file].nodes.get(name).into_iter().flatten();
            all.map(move |&at| Node { file, at })
        });
        let engine = self.engine(owner);
        if engine.reads_declarations() {
            return called.find(|&node| self.arrows.contains(&(owner, node))).map(Target::Node);
        }
        // A process's variables also hold the results of the decisions that are required in turn.
        let called = HashSet::<Node>::from_iter(called.filter(|&node| node != owner));
        let node = self.walk(&[owner], |_| called.is_empty()).find(|node| called.contains(node))?;
        let is_output =
            engine.passes_outputs() && self.element(node).child("decisionTable").is_some();
        Some(if is_output { Target::Output(node) } else { Target::Node(node) })
    }

    /// Any other element that `owner` can call `name`. Modelers let an arrow be forgotten.
    pub fn among_all(&self, owner: Node, name: &str) -> Option<Node> {
        self.look_up(owner, name, |file| &file.nodes)
            .filter(|&node| node != owner && self.engine(owner).reads_declarations())
    }

    /// The item definition that `owner` calls `name`.
    pub fn definition(&self, owner: Node, name: &str) -> Option<Node> {
        self.look_up(owner, name, |file| &file.types).or_else(|| {
            // DMN 1.1 puts the prefix of a namespace before the name.
            let (prefix, name) = name.split_once(':')?;
            let namespace = self.root(owner).attribute(&format!("xmlns:{prefix}"));
            let mut imports = self.files[owner.file].imports.iter();
            let import = imports.find(|import| Some(&*import.namespace) == namespace);
            let file = import.and_then(|it| it.file.clone().ok()).unwrap_or(owner.file);
            Some(Node { file, at: self.files[file].types.get(name)?[0] })
        })
    }

    /// Why the import called `name` is missing, if it is.
    pub fn missing_import(&self, owner: Node, name: &str) -> Option<&String> {
        let import = self.files[owner.file].imports.iter().find(|import| import.name == name);
        import?.file.as_ref().err()
    }

    fn look_up(
        &self,
        owner: Node,
        name: &str,
        index: fn(&File) -> &HashMap<String, Vec<usize>>,
    ) -> Option<Node> {
        let mut spellings = self.spellings(owner, name);
        spellings.find_map(|(file, name)| {
            Some(Node { file, at: index(&self.files[file]).get(name)?[0] })
        })
    }

    /// Each file that `name` may lead into from `owner`, and what is left of the name there.
    fn spellings<'n>(&self, owner: Node, name: &'n str) -> impl Iterator<Item = (usize, &'n str)> {
        let imported = self.files[owner.file].imports.iter().filter_map(move |import| {
            let rest = name.strip_prefix(&import.name)?;
            let rest = if import.name.is_empty() { rest } else { rest.strip_prefix('.')? };
            Some((*import.file.as_ref().ok()?, rest))
        });
        [(owner.file, name)].into_iter().chain(imported)
    }
}
