//! Reads the TOML of a model loosely, since the editor must also open one that has errors.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize, Serializer};
use toml::Spanned;
use toml::de::DeValue;

use crate::check::Dialect;
use crate::formats::Notation;
use crate::model::band;
use crate::model::{holds_json_lines, parse_toml};

/// One step on the way to a value of the model file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Key {
    Position(usize),
    Name(String),
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Key::Position(position) => position.fmt(f),
            Key::Name(name) => name.fmt(f),
        }
    }
}

/// The key under which JSON carries a value as it is written, so that no digit is lost.
pub const RAW: &str = "$raw";

/// The settings that do not hold of a table's copy, which is CSV in UTF-8.
pub const NOT_OF_A_COPY: [&str; 4] = ["sheet", "hidden_rows", "struck_rows", "encoding"];

/// A parsed model file.
pub struct Settings<'t> {
    text: &'t str,
    root: Spanned<DeValue<'t>>,
}

/// A value of the model file.
#[derive(Clone)]
pub struct Setting<'t> {
    text: &'t str,
    value: &'t Spanned<DeValue<'t>>,
    /// Its key, which is empty in a list.
    pub name: &'t str,
    /// Where that is written.
    pub key_span: Range<usize>,
    pub path: Vec<Key>,
}

/// A column that a table's section declares.
pub struct Declared<'t> {
    pub role: &'static str,
    pub heading: &'t str,
    pub setting: Setting<'t>,
}

/// What a section is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Purpose {
    Rules,
    Match,
    Filter,
    /// A constant that is kept in a column.
    List,
    Examples,
}

/// A table's file, and all that it takes to read it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TableFile {
    pub file: String,
    /// Those of the [`Notation::SETTINGS`] that the model states.
    pub settings: BTreeMap<String, String>,
    /// The headings that tell the header from a title.
    pub wanted: Vec<String>,
    pub purpose: Purpose,
    pub is_matrix: bool,
    pub empty_string: Option<String>,
    /// Whether other sections name the file too.
    pub is_shared: bool,
}

impl<'t> Settings<'t> {
    pub fn parse(text: &'t str) -> Option<Settings<'t>> {
        let root = DeValue::Table(parse_toml(text).ok()?.into_inner());
        Some(Settings { text, root: Spanned::new(0..0, root) })
    }

    pub fn root(&self) -> Setting<'_> {
        Setting { text: self.text, value: &self.root, name: "", key_span: 0..0, path: Vec::new() }
    }

    /// The value at `path`.
    pub fn find(&self, path: &[Key]) -> Option<Setting<'_>> {
        path.iter().try_fold(self.root(), |owner, key| {
            owner.members().into_iter().find(|member| member.path.last() == Some(key))
        })
    }

    pub fn is_flow(&self) -> bool {
        ["steps", "outputs"].iter().any(|key| self.root().get(key).is_some())
    }

    pub fn is_decision(&self) -> bool {
        !self.is_flow()
            && ["tables", "values", "result"].iter().any(|it| self.root().get(it).is_some())
    }

    /// All that may have tables and values: a decision, those of a flow, and their functions.
    pub fn blocks(&self) -> Vec<Setting<'_>> {
        let steps = self.root().members_of("steps").into_iter();
        let steps = steps.filter(|step| step.text_of("type") == Some("decision"));
        let decisions = self.is_decision().then(|| self.root()).into_iter().chain(steps);
        decisions.flat_map(|it| [vec![it.clone()], it.members_of("functions")].concat()).collect()
    }

    /// Each table and filter, and each other section that names a table file.
    pub fn sections(&self) -> Vec<(Purpose, Setting<'_>)> {
        let kinds =
            [("match", Purpose::Match), ("rules", Purpose::Rules), ("filter", Purpose::Filter)];
        let root = self.root();
        let own = kinds.iter().filter_map(|&(key, purpose)| Some((purpose, root.get(key)?)));
        let steps = root.members_of("steps").into_iter().filter_map(|step| {
            Some((kinds.iter().find(|it| Some(it.0) == step.text_of("type"))?.1, step))
        });
        let tables = self.blocks().into_iter().flat_map(|block| block.members_of("tables"));
        let tables =
            tables.map(|it| (it.get("when").map_or(Purpose::Rules, |_| Purpose::Match), it));
        let lists = root.members_of("constants").into_iter();
        let lists = lists.filter(|it| it.text_of("table").and(it.text_of("column")).is_some());
        let is_table =
            |it: &Setting<'_>| it.file().is_some_and(|it| !holds_json_lines(it.as_ref()));
        let examples = self.examples().into_iter().filter(is_table);
        let others = lists.map(|it| (Purpose::List, it));
        let others = others.chain(examples.map(|it| (Purpose::Examples, it)));
        own.chain(steps).chain(tables).chain(others).collect()
    }

    /// The entries of `examples`: files, and examples that are written out.
    pub fn examples(&self) -> Vec<Setting<'_>> {
        self.root().get("examples").map(Setting::one_or_many).unwrap_or_default()
    }

    /// The language of the expressions at `path`.
    pub fn dialect_at(&self, path: &[Key]) -> Dialect {
        let around = || (0..=path.len()).rev().filter_map(|depth| self.find(&path[..depth]));
        let stated = around().find_map(|owner| owner.text_of("dialect").and_then(Dialect::named));
        let is_in_decision = around().any(|it| it.text_of("type") == Some("decision"));
        let usual = match self.is_decision() || is_in_decision {
            true => Dialect::Feel,
            false => Dialect::StreamBase,
        };
        let is_match = self.find(path).is_some_and(|section| section.text_of("when").is_some());
        if is_match { Dialect::Spel } else { stated.unwrap_or(usual) }
    }

    /// Each section that has a table file, with that file.
    pub fn table_files(&self) -> Vec<(Setting<'_>, TableFile)> {
        let sections = self.sections();
        let files = Vec::from_iter(sections.iter().filter_map(|(_, section)| section.file()));
        let fields = Vec::from_iter(self.root().members_of("input").iter().map(|it| it.name));
        let described = sections.into_iter().filter_map(|(purpose, section)| {
            let (file, stated) = (section.file()?, |key| section.text_of(key).map(str::to_owned));
            let wanted = match purpose {
                Purpose::List => Vec::from_iter(section.text_of("column")),
                Purpose::Examples => fields.clone(),
                _ => section.columns().iter().map(|column| column.heading).collect(),
            };
            let settings = Notation::SETTINGS.into_iter();
            let table = TableFile {
                file: file.to_owned(),
                settings: settings.filter_map(|key| Some((key.to_owned(), stated(key)?))).collect(),
                wanted: wanted.into_iter().map(str::to_owned).collect(),
                purpose,
                is_matrix: section.get("matrix").is_some(),
                empty_string: stated("empty_string"),
                is_shared: files.iter().filter(|&&other| other == file).count() > 1,
            };
            Some((section, table))
        });
        described.collect()
    }

    /// Where it names a file that is no table: examples in JSON Lines, and other models.
    pub fn other_files(&self) -> Vec<Setting<'_>> {
        let examples = self.examples().into_iter().map(|it| it.get("table").unwrap_or(it));
        let examples =
            examples.filter(|it| it.as_text().is_some_and(|it| holds_json_lines(it.as_ref())));
        let steps = self.root().members_of("steps").into_iter();
        examples.chain(steps.filter_map(|step| step.get("model"))).collect()
    }
}

impl<'t> Setting<'t> {
    /// The entries of a table, or the items of a list.
    pub fn members(&self) -> Vec<Setting<'t>> {
        let member = |key, name, key_span, value| Setting {
            text: self.text,
            value,
            name,
            key_span,
            path: [&self.path[..], &[key]].concat(),
        };
        match self.value.get_ref() {
            DeValue::Table(table) => (table.iter())
                .map(|(key, value)| {
                    member(
                        Key::Name(key.get_ref().to_string()),
                        key.get_ref().as_ref(),
                        key.span(),
                        value,
                    )
                })
                .collect(),
            DeValue::Array(items) => (items.iter().enumerate())
                .map(|(at, value)| member(Key::Position(at), "", value.span(), value))
                .collect(),
            _ => Vec::new(),
        }
    }

    pub fn get(&self, key: &str) -> Option<Setting<'t>> {
        self.members().into_iter().find(|member| member.name == key)
    }

    pub fn members_of(&self, key: &str) -> Vec<Setting<'t>> {
        self.get(key).map(|owner| owner.members()).unwrap_or_default()
    }

    pub fn as_text(&self) -> Option<&'t str> {
        self.value.get_ref().as_str()
    }

    pub fn text_of(&self, key: &str) -> Option<&'t str> {
        self.value.get_ref().get(key)?.get_ref().as_str()
    }

    /// The innermost value whose key or text has this byte.
    pub fn at(&self, offset: usize) -> Option<Setting<'t>> {
        let inner = self.members().iter().find_map(|member| member.at(offset));
        let is_here = self.key_span.contains(&offset) || self.value.span().contains(&offset);
        inner.or_else(|| is_here.then(|| self.clone()))
    }

    /// The columns that this section declares.
    pub fn columns(&self) -> Vec<Declared<'t>> {
        // The action of a matrix is its whole body, and its sides have a heading only as a band.
        let sides = self.members_of("matrix").into_iter().filter(|it| it.as_text().is_none());
        let lists = [("condition", "conditions"), ("action", "actions"), ("data", "columns")];
        let all = (lists.into_iter())
            .filter(|&(role, _)| role != "action" || self.get("matrix").is_none())
            .flat_map(|(role, key)| self.members_of(key).into_iter().map(move |it| (role, it)))
            .chain(sides.map(|side| ("condition", side)));
        let columns = all.flat_map(|(role, setting)| {
            let headings: Vec<&str> = match role {
                "condition" => {
                    let keys = ["column"].iter().chain(band::KEYS.as_flattened());
                    let spelt_out = keys.filter_map(|key| setting.text_of(key));
                    setting.as_text().into_iter().chain(spelt_out).collect()
                }
                "action" => vec![setting.text_of("column").unwrap_or(setting.name)],
                _ => vec![setting.name],
            };
            headings.into_iter().map(move |heading| Declared {
                role,
                heading,
                setting: setting.clone(),
            })
        });
        columns.collect()
    }

    /// The strings that say what its conditions test: expressions, or headings that name a field.
    pub fn subjects(&self) -> Vec<Setting<'t>> {
        let all = self.members_of("conditions").into_iter().chain(self.members_of("matrix"));
        all.filter_map(Setting::subject).collect()
    }

    /// The same for one condition. One whose cells are whole predicates has none.
    pub fn subject(self) -> Option<Setting<'t>> {
        let spelt_out = self.get("expression").or_else(|| self.get("column"));
        let has_subject = !self.is_set("predicates");
        Some(spelt_out.unwrap_or(self)).filter(|it| has_subject && it.as_text().is_some())
    }

    /// The file that it names as its table. Examples may be no more than that name.
    pub fn file(&self) -> Option<&'t str> {
        self.text_of("table").or(self.as_text())
    }

    /// The items of a list, or else the value itself.
    pub fn one_or_many(self) -> Vec<Setting<'t>> {
        if self.value.get_ref().is_array() { self.members() } else { vec![self] }
    }

    pub fn is_set(&self, key: &str) -> bool {
        self.value.get_ref().get(key).and_then(|it| it.get_ref().as_bool()) == Some(true)
    }

    /// The path of one of its keys.
    pub fn path_of(&self, key: &str) -> Vec<Key> {
        [&self.path[..], &[Key::Name(key.to_owned())]].concat()
    }

    /// What the engine calls this step, table or function, such as `duty.rate`.
    pub fn label(&self) -> String {
        Vec::from_iter(self.path.iter().skip(1).step_by(2).map(Key::to_string)).join(".")
    }
}

/// JSON with the keys in their order, and numbers and dates under [`RAW`].
impl Serialize for Setting<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.value.get_ref() {
            DeValue::String(text) => serializer.serialize_str(text),
            DeValue::Boolean(value) => serializer.serialize_bool(*value),
            DeValue::Array(_) => serializer.collect_seq(self.members()),
            DeValue::Table(_) => {
                serializer.collect_map(self.members().iter().map(|it| (it.name, it)))
            }
            _ => serializer.collect_map([(RAW, &self.text[self.value.span()])]),
        }
    }
}

impl TableFile {
    /// The engine reports a setting that does not suit.
    pub fn notation(&self) -> Notation {
        let mut notation = Notation::default();
        self.settings.iter().for_each(|(key, value)| _ = notation.set(key, value));
        notation
    }

    /// How the CSV copy of this table is read, once that is in `file`.
    pub fn of_copy(&self, file: &str) -> TableFile {
        let mut copy = TableFile { file: file.to_owned(), is_shared: false, ..self.clone() };
        copy.settings.retain(|key, _| !NOT_OF_A_COPY.contains(&&**key));
        copy
    }
}

/// The tables of a model, section by section.
pub fn table_files(text: &str) -> Vec<TableFile> {
    let settings = Settings::parse(text);
    settings.iter().flat_map(Settings::table_files).map(|(_, table)| table).collect()
}
