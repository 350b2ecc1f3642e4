//! A decision on its way from another product's file to a model and its CSV files.

use chrono_tz::Tz;
use rowmatch_ir::{Field, Type};
use toml::{Table, Value};

use super::table::{RuleTable, keys, unused};
use super::{Imported, to_check, types};

/// The longest list that stands on one line.
const LINE_WIDTH: usize = 100;
/// The most letters of a table's name that its file is named with.
const LONGEST_STEM: usize = 60;

/// Every formula and cell is FEEL, and all names differ, except for those of the result.
#[derive(Default)]
pub struct Decision {
    pub input: Vec<Field>,
    /// The `values` or `range` of input fields, by their names.
    pub limits: Table,
    pub block: Block,
    pub functions: Vec<Function>,
    pub result: Vec<Formula>,
    /// Each guess, and whatever else the user should check, as a sentence without its full stop.
    pub notes: Vec<String>,
}

/// The tables and values of a decision, or of one function.
#[derive(Default)]
pub struct Block {
    pub tables: Vec<(String, RuleTable)>,
    pub values: Vec<Formula>,
}

pub struct Formula {
    pub name: String,
    /// A result that may be null needs one.
    pub ty: Option<Type>,
    pub value: String,
}

pub struct Function {
    pub parameters: Vec<Field>,
    pub block: Block,
    /// Its name, and what it gives.
    pub formula: Formula,
}

impl Decision {
    /// The model file and the tables.
    pub fn model(self, title: &str, timezone: Option<Tz>) -> Imported {
        let mut writer = self.begin(timezone);
        for Function { parameters, block, formula } in &self.functions {
            let path = ["functions", &formula.name];
            let mut all = keys([("parameters", types(parameters).into())]);
            all.extend(formula.keys());
            writer.section(&path, &all);
            writer.block(&path, block);
        }
        writer.block(&[], &self.block);
        writer.section(&["result"], &formulas(&self.result));
        writer.finish(title, self.notes)
    }

    /// The same for a decision that is nothing but one table, as a rule table.
    pub fn rule_table(mut self, title: &str, timezone: Option<Tz>) -> Imported {
        let mut writer = self.begin(timezone);
        let (_, table) = &mut self.block.tables[0];
        table.settings.insert("dialect".into(), "feel".into());
        writer.table(&["rules"], "table", table);
        writer.finish(title, self.notes)
    }

    fn begin(&self, timezone: Option<Tz>) -> Writer {
        let text = to_check(&self.notes) + &crate::model::heading(timezone).to_string();
        let mut writer = Writer { text, stems: Vec::new(), files: Vec::new() };
        let mut input = types(&self.input);
        for (name, declaration) in &mut input {
            if let Some(Value::Table(limit)) = self.limits.get(name) {
                let mut limited = keys([("type", declaration.clone())]);
                limited.extend(limit.clone());
                *declaration = limited.into();
            }
        }
        writer.section(&["input"], &input);
        writer
    }
}

impl Formula {
    fn keys(&self) -> Table {
        let ty = self.ty.iter().map(|ty| ("type".to_owned(), ty.to_string().into()));
        ty.chain([("value".to_owned(), self.value.as_str().into())]).collect()
    }
}

fn formulas(formulas: &[Formula]) -> Table {
    let written = |it: &Formula| match it.ty {
        Some(_) => it.keys().into(),
        None => it.value.as_str().into(),
    };
    formulas.iter().map(|formula| (formula.name.clone(), written(formula))).collect()
}

/// Lays a model out as a person would: a section for each table, and a line for each of its columns.
struct Writer {
    text: String,
    /// The names of the files so far, without their endings.
    stems: Vec<String>,
    files: Vec<(String, String)>,
}

impl Writer {
    fn block(&mut self, path: &[&str], block: &Block) {
        for (name, table) in &block.tables {
            self.table(&[path, &["tables", name]].concat(), name, table);
        }
        if !block.values.is_empty() {
            self.section(&[path, &["values"]].concat(), &formulas(&block.values));
        }
    }

    fn table(&mut self, path: &[&str], name: &str, table: &RuleTable) {
        let name = String::from_iter(name.to_lowercase().chars().take(LONGEST_STEM));
        let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let stem = Some(Vec::from_iter(words).join("-")).filter(|stem| !stem.is_empty());
        let file = unused(stem.as_deref().unwrap_or("table"), &mut self.stems) + ".csv";
        let (all, csv) = table.write(&file);
        self.files.push((file, csv));
        self.header(path);
        for (name, value) in &all {
            match value {
                Value::Table(parts) => {
                    for (part, value) in parts {
                        let only_type = value
                            .get("type")
                            .filter(|_| value.as_table().is_some_and(|keys| keys.len() == 1));
                        self.line(&[name, part], only_type.unwrap_or(value));
                    }
                }
                _ => self.line(&[name], value),
            }
        }
    }

    fn section(&mut self, path: &[&str], entries: &Table) {
        self.header(path);
        entries.iter().for_each(|(name, value)| self.line(&[name], value));
    }

    fn header(&mut self, path: &[&str]) {
        self.text += &format!("\n[{}]\n", key(path));
    }

    fn line(&mut self, path: &[&str], value: &Value) {
        let mut written = value.to_string();
        if let Some(items) = value.as_array().filter(|_| written.len() > LINE_WIDTH) {
            let lines = String::from_iter(items.iter().map(|item| format!("  {item},\n")));
            written = format!("[\n{lines}]");
        }
        self.text += &format!("{} = {written}\n", key(path));
    }

    fn finish(mut self, title: &str, notes: Vec<String>) -> Imported {
        self.files.insert(0, ("model.toml".into(), self.text));
        Imported { title: title.into(), files: self.files, notes }
    }
}

/// A dotted key, quoted as the library quotes it.
fn key(path: &[&str]) -> String {
    let part = |&name: &&str| {
        let line = keys([(name, 0.into())]).to_string();
        line.strip_suffix(" = 0\n").expect("it is one entry").to_owned()
    };
    Vec::from_iter(path.iter().map(part)).join(".")
}
