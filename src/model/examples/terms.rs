//! What the examples of one model can name.

use hashbrown::HashSet;
use rowmatch_ir::graph::{Formulas, Graph, ModelKind, TableKind};
use rowmatch_ir::{Field, Node};

use super::example::{Example, Member};
use super::suggestion;
use crate::diagnostic::did_you_mean;
use crate::formats::Notation;
use crate::formats::text::quoted;
use crate::model::Model;
use crate::model::document::{Document, Section};

pub(super) struct Terms<'m> {
    model: &'m Model,
    /// The key for where results come from: `rows`, `rules`, `port` or `outputs`. A decision has none.
    pub ids_key: Option<&'static str>,
    ids: HashSet<i64>,
    /// What the ids are also called, if they number ports or outputs.
    names: Vec<&'m str>,
    /// The fields that any result can have, and then those of each output.
    members: Vec<Vec<Member>>,
    /// The tables and values of decisions, and their fields.
    pub values: Vec<Member>,
    pub notation: Notation,
}

/// These fields at their positions, and then the fields of the records among them.
fn members<'f>(fields: impl Iterator<Item = (&'f Field, usize)>) -> Vec<Member> {
    let top = fields.map(|(field, at)| Member { field: field.clone(), path: vec![at] }).collect();
    let deeper = |level: &Vec<Member>| Some(level.iter().flat_map(Member::members).collect());
    std::iter::successors(Some(top), deeper).take(Terms::DEEPEST).flatten().collect()
}

/// The definitions that have one value for an event. A constant is none, and those of a function
/// have a value for each call.
fn named_values(graph: &Graph) -> Vec<Member> {
    let functions = graph.definitions.iter().filter(|it| it.role == "function");
    let functions = HashSet::<&str>::from_iter(functions.map(|it| &*it.name));
    let formulas =
        graph.steps.iter().filter_map(|step| step.action.formulas()).flat_map(Formulas::all);
    let named = graph.program.in_order(formulas).into_iter().filter_map(|expr| {
        let &Node::Named(number, _) = graph.program.node(expr) else { return None };
        let own = &graph.definitions[number as usize];
        let is_inner =
            own.name.match_indices('.').any(|(at, _)| functions.contains(&own.name[..at]));
        (matches!(own.role, "table" | "value") && !is_inner)
            .then(|| (Field::new(&own.name, own.ty.clone()), number as usize))
    });
    let named = Vec::from_iter(named);
    members(named.iter().map(|(field, number)| (field, *number)))
}

impl<'m> Terms<'m> {
    /// The most names in the path of a field. A record that lies so deep is given whole.
    pub const DEEPEST: usize = 8;

    pub fn of(model: &'m Model) -> Terms<'m> {
        let results = &model.graph().results.table;
        let (mut fields, mut ids) = (&results.fields[..], HashSet::new());
        let (ids_key, names) = match model.only_table().map(|table| &table.lookup.kind) {
            Some(TableKind::Match) => ("rows", Vec::new()),
            Some(TableKind::Rules(rules)) => {
                ids.extend(rules.rules().iter().map(|rule| rule.id));
                ("rules", Vec::new())
            }
            Some(TableKind::Filter(ports)) => {
                fields = &[];
                ("port", ports.iter().map(String::as_str).collect())
            }
            None => ("outputs", model.outputs().iter().map(|output| &*output.name).collect()),
        };
        let of_outputs = model.outputs().iter();
        let of_outputs =
            of_outputs.map(|it| members(it.fields.iter().zip(it.columns.iter().copied())));
        let members = [members(fields.iter().zip(0..))].into_iter().chain(of_outputs).collect();
        let ids_key = (model.kind() != ModelKind::Decision).then_some(ids_key);
        let notation = Notation { timezone: model.timezone(), ..Notation::default() };
        Terms { model, ids_key, ids, names, members, values: named_values(model.graph()), notation }
    }

    /// The keys of an example.
    pub fn keys(&self) -> Vec<&'static str> {
        let keys = ["name", "input", "as_of"].into_iter().chain(self.ids_key).chain(["error"]);
        let keys = keys.chain(self.has_values().then_some("output"));
        keys.chain((!self.values.is_empty()).then_some("values")).chain(self.stream_key()).collect()
    }

    /// The position of the input of this name, or else of the `usual` one.
    pub fn input_named(&self, name: Option<String>, usual: Option<usize>) -> Result<usize, String> {
        let names = Vec::from_iter(self.model.inputs());
        let Some(name) = name else {
            return usual.ok_or_else(|| {
                format!("the flow has several inputs; {}", self.model.how_to_choose())
            });
        };
        let unknown =
            || format!("there is no input {}; {}", quoted(&name), suggestion(&name, &names));
        names.iter().position(|&known| known == name).ok_or_else(unknown)
    }

    /// Whether a decision in a flow has this name.
    pub fn is_step(&self, name: &str) -> bool {
        self.model
            .graph()
            .numbered_steps()
            .iter()
            .any(|it| it.role == "decision" && it.name == name)
    }

    /// The table or value, or the field of one, that has this name.
    pub fn value(&self, name: &str) -> Result<&Member, String> {
        self.values.iter().find(|member| member.field.name == name).ok_or_else(|| {
            let names = Vec::from_iter(self.values.iter().map(|it| &*it.field.name));
            format!(
                "the result needs no table or value {}; {}",
                quoted(name),
                suggestion(name, &names)
            )
        })
    }

    /// The key that names the input, if the model is a flow.
    pub fn stream_key(&self) -> Option<&'static str> {
        (self.model.kind() == ModelKind::Flow).then_some("stream")
    }

    /// The position of the input that the examples of `section` arrive on.
    pub fn input(&self, section: &Section<'_>, document: &mut Document<'_>) -> Option<usize> {
        let inputs = Vec::from_iter(self.model.inputs().zip(0..));
        if inputs.len() > 1 {
            section.require("stream", &format!("stream = \"{}\"", inputs[0].0), document);
        } else if !section.table.contains_key("stream") {
            return Some(0);
        }
        section.choice("stream", &inputs, document)
    }

    /// The fields of the input at this position.
    pub fn fields(&self, input: usize) -> &'m [Field] {
        &self.model.graph().inputs[input].fields
    }

    /// Whether results have any values to expect.
    pub fn has_values(&self) -> bool {
        !self.members[0].is_empty()
    }

    /// The fields of a result that comes from the row or output `id`, if that is known.
    pub fn members(&self, id: Option<i64>) -> &[Member] {
        let of_output = id.filter(|_| self.members.len() > 1);
        &self.members[of_output.unwrap_or(0) as usize]
    }

    /// The one of those that has this name.
    pub fn member(&self, id: Option<i64>, name: &str) -> Result<&Member, String> {
        let members = self.members(id);
        members.iter().find(|member| member.field.name == name).ok_or_else(|| {
            let is_near = |it: &&Member| it.path.len() <= name.split('.').count();
            let names = Vec::from_iter(members.iter().filter(is_near).map(|it| &*it.field.name));
            let role = if self.model.only_table().is_some() { "output" } else { "result field" };
            let help = match self.values.iter().any(|it| it.field.name == name) {
                true => "expect a table or a value under `values`".to_owned(),
                false => suggestion(name, &names),
            };
            format!("there is no {role} {}; {help}", quoted(name))
        })
    }

    /// The rows, rules, port or outputs that `words` name.
    pub fn ids(&self, words: &[&str]) -> Result<Vec<i64>, String> {
        let rules = self.model.rule_table();
        let named = |word: &str| {
            let exact = self.names.iter().position(|&name| name == word);
            exact.or_else(|| self.names.iter().position(|name| name.eq_ignore_ascii_case(word)))
        };
        match words {
            [word] if named(word).is_some() => {}
            [word] if word.eq_ignore_ascii_case("none") => return Ok(Vec::new()),
            [word] if word.eq_ignore_ascii_case("default") => {
                let has_default = rules.is_some_and(|table| table.has_default());
                return has_default
                    .then(Vec::new)
                    .ok_or("the model has no default; write `none`".into());
            }
            _ => {}
        }
        let exists = |id: &i64| match rules {
            Some(_) => self.ids.contains(id),
            None => (1..=self.rows() as i64).contains(id),
        };
        let id = |&word: &&str| {
            // A spreadsheet may write a whole number with a point.
            let number = word.strip_suffix(".0").unwrap_or(word).parse().ok().filter(exists);
            named(word).map(|at| at as i64 + 1).or(number).ok_or_else(|| self.unknown_id(word))
        };
        words.iter().map(id).collect()
    }

    fn rows(&self) -> usize {
        self.model.graph().results.table.rows
    }

    fn unknown_id(&self, word: &str) -> String {
        let noun = self.model.only_table().map_or("output", |table| table.noun());
        let help = match (self.model.rule_table(), &self.names[..]) {
            (Some(_), _) => "write the id of an enabled rule, or `none`".into(),
            (None, []) => format!(
                "write a number from 1, the row below the header, to {}, or `none`",
                self.rows()
            ),
            (None, names) => did_you_mean(word, names.iter().copied())
                .unwrap_or_else(|| format!("write the {noun}'s name or number, or `none`")),
        };
        format!("there is no {noun} {}; {help}", quoted(word))
    }

    /// Refuses what could pass whatever the rules do, or could never pass.
    pub fn validate(&self, example: Example) -> Result<Example, String> {
        let Example { event, expected, .. } = &example;
        let has_answer = expected.ids.is_some() || expected.results.is_some();
        let choices = self.ids_key.into_iter().chain(self.has_values().then_some("output values"));
        match &expected.error {
            None if !has_answer && expected.values.is_empty() => Err(format!(
                "the example expects nothing; give its {} or error",
                Vec::from_iter(choices).join(", ")
            )),
            None if let Err(why) = event => Err(why.clone()),
            Some(_) if has_answer => Err("the example expects both an error and a result".into()),
            Some(text) if text.trim().is_empty() => {
                Err("the expected error is empty; give a part of its message".into())
            }
            _ => Ok(example),
        }
    }
}
