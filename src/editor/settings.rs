//! Reads the TOML of a model loosely, since the editor must also open one that has errors.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize, Serializer};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::formats::Notation;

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

/// A table's file, and all that it takes to read it.
#[derive(Debug)]
pub struct TableFile {
    pub file: String,
    pub notation: Notation,
    /// The headings that tell the header from a title.
    pub wanted: Vec<String>,
    pub is_rules: bool,
    pub is_matrix: bool,
    pub empty_string: Option<String>,
}

impl<'t> Settings<'t> {
    pub fn parse(text: &'t str) -> Option<Settings<'t>> {
        let root = DeValue::Table(DeTable::parse(text).ok()?.into_inner());
        Some(Settings { text, root: Spanned::new(0..0, root) })
    }

    pub fn root(&self) -> Setting<'_> {
        Setting { text: self.text, value: &self.root, name: "", key_span: 0..0, path: Vec::new() }
    }

    /// Each table and filter, with its kind: the model's own, or the steps of a flow.
    pub fn sections(&self) -> Vec<(&str, Setting<'_>)> {
        const KINDS: [&str; 3] = ["match", "rules", "filter"];
        let root = self.root();
        let own = KINDS.into_iter().filter_map(|kind| Some((kind, root.get(kind)?)));
        let steps = root.members_of("steps").into_iter();
        let steps = steps.filter_map(|step| {
            Some((step.text_of("type").filter(|kind| KINDS.contains(kind))?, step))
        });
        own.chain(steps).collect()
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
                    let spelt_out = ["column", "from", "to", "below"].map(|it| setting.text_of(it));
                    setting.as_text().into_iter().chain(spelt_out.into_iter().flatten()).collect()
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

    /// The file that this section of this `kind` names as its table.
    pub fn table_file(&self, kind: &str) -> Option<TableFile> {
        let mut notation = Notation::default();
        for setting in Notation::SETTINGS {
            // The engine reports a value that does not suit.
            let _ = self.text_of(setting).map(|value| notation.set(setting, value));
        }
        Some(TableFile {
            file: self.text_of("table")?.to_owned(),
            notation,
            wanted: self.columns().iter().map(|column| column.heading.to_owned()).collect(),
            is_rules: kind == "rules",
            is_matrix: self.get("matrix").is_some(),
            empty_string: self.text_of("empty_string").map(str::to_owned),
        })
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
    pub fn is_same_as(&self, other: &TableFile) -> bool {
        (&self.file, &self.notation.sheet) == (&other.file, &other.notation.sheet)
    }
}

/// The tables of a model. One that several steps read is there once.
pub fn table_files(text: &str) -> Vec<TableFile> {
    let mut tables: Vec<TableFile> = Vec::new();
    let settings = Settings::parse(text);
    for (kind, section) in settings.iter().flat_map(Settings::sections) {
        tables.extend(
            section.table_file(kind).filter(|new| !tables.iter().any(|it| it.is_same_as(new))),
        );
    }
    tables
}

/// The text of a new model of this kind.
pub fn starter(kind: &str, table: &str) -> Result<String, String> {
    let table = toml::Value::from(table);
    let sections = match kind {
        "rules" => {
            format!("[input]\n\n[rules]\ntable = {table}\nconditions = []\n\n[rules.actions]\n")
        }
        "match" => format!("[input]\n\n[match]\ntable = {table}\nwhen = \"\"\n\n[match.columns]\n"),
        "filter" => "[input]\n\n[filter]\npredicates = [\"\"]\n".to_owned(),
        _ => return Err(format!("there is no kind of model `{kind}`")),
    };
    Ok(format!("{}\n{sections}", crate::model::heading(None)))
}
