//! A rule table on its way from another product's file to a model and a CSV file.

use chrono_tz::Tz;
use rowmatch_grammar::MAX_NESTING;
use rowmatch_ir::{Field, Kind};
use toml::{Table, Value};

use super::cells::unambiguous;
use super::{Imported, refusal};
use crate::diagnostic::Report;
use crate::formats::csv::write_cell;
use crate::formats::names::same_name;
use crate::formats::text::quoted;
use rowmatch_ir::rules::Policy;

#[derive(Default)]
pub struct Draft {
    /// The path and kind of each field that the rules read.
    fields: Vec<(Vec<String>, Kind)>,
    /// The `values` or `range` of fields, by their names.
    pub limits: Table,
    /// The field that each condition column tests.
    pub conditions: Vec<String>,
    pub actions: Vec<Action>,
    pub rules: Vec<Rule>,
    pub policy: Policy,
    /// Further keys of `[rules]`.
    pub settings: Table,
    /// Whether the source says that its times are in UTC.
    pub is_in_utc: bool,
    /// What cannot be carried over.
    pub refusals: Vec<String>,
    /// What the user should know.
    pub notes: Vec<String>,
}

pub struct Action {
    pub name: String,
    pub kind: Kind,
    pub holds_expressions: bool,
    pub rank: Vec<Value>,
    pub default: Option<Value>,
}

#[derive(Default)]
pub struct Rule {
    pub id: String,
    pub priority: String,
    pub is_disabled: bool,
    pub description: String,
    /// The conditions, and then the actions.
    pub cells: Vec<String>,
}

impl Action {
    pub fn new(name: &str, kind: Kind) -> Action {
        Action {
            name: name.into(),
            kind,
            holds_expressions: false,
            rank: Vec::new(),
            default: None,
        }
    }
}

impl Draft {
    /// Declares a field, which is nested if its path has several names.
    pub fn read_field(&mut self, path: Vec<String>, kind: Kind) {
        let overlaps = |other: &[String]| other.starts_with(&path) || path.starts_with(other);
        match self.fields.iter().find(|(other, _)| overlaps(other)) {
            _ if path.len() > MAX_NESTING => self.refusals.push(format!(
                "{} nests deeper than the limit of {MAX_NESTING} levels",
                quoted(&path.join("."))
            )),
            None => self.fields.push((path, kind)),
            Some(known) if known.0 == path && known.1 == kind => {}
            Some(_) => self.refusals.push(format!("`{}` is used with two types", path.join("."))),
        }
    }

    /// A model of this table alone, unless something is refused.
    pub fn model(
        mut self,
        origin: &str,
        title: &str,
        timezone: Option<Tz>,
    ) -> Result<Imported, Report> {
        if !self.refusals.is_empty() {
            return Err(refusal(origin, &self.refusals));
        }
        let has_instants = self.fields.iter().any(|(_, kind)| *kind == Kind::Instant)
            || ["effective", "expires"].iter().any(|&key| self.settings.contains_key(key));
        if has_instants && timezone.is_none() && !self.is_in_utc {
            self.notes.push(
                "times without an offset are read as UTC; pass --timezone if they are not".into(),
            );
        }
        let zone = timezone.filter(|_| !self.is_in_utc);
        let mut model = crate::model::heading(zone);
        let (rules, csv) = self.write("table.csv");
        model.extend(table([("input", self.input().into()), ("rules", rules.into())]));
        let files = vec![("model.toml".into(), model.to_string()), ("table.csv".into(), csv)];
        Ok(Imported { title: title.into(), files, notes: self.notes })
    }

    /// The `[input]` of a model. In the source's engine any field may be null, and so it may here.
    fn input(&self) -> Table {
        let paths: Vec<_> = self.fields.iter().map(|(path, kind)| (&path[..], kind)).collect();
        let declare = |Field { name, ty }| {
            let declaration = match self.limits.get(&name).and_then(Value::as_table) {
                Some(limit) => {
                    let mut keys = table([("type", ty.to_string().into())]);
                    keys.extend(limit.clone());
                    keys.into()
                }
                None => ty.to_string().into(),
            };
            (name, declaration)
        };
        nested(&paths).into_iter().map(declare).collect()
    }

    /// The keys of `[rules]`, and the text of the table, which they say is in `file`.
    pub fn write(&self, file: &str) -> (Table, String) {
        let mut headers = Vec::new();
        let mut conditions = Vec::new();
        for name in &self.conditions {
            conditions.push(match unused(name, &mut headers) {
                header if header == *name => Value::from(header),
                header => {
                    table([("column", header.into()), ("expression", name.as_str().into())]).into()
                }
            });
        }
        let actions =
            self.actions.iter().map(|action| action.keys(unused(&action.name, &mut headers)));
        let actions: Vec<Table> = actions.collect();
        // TOML writes plain values before sections, so a mixture would lose the actions' order.
        let are_plain = actions.iter().all(|keys| keys.len() == 1);
        let actions = self.actions.iter().zip(actions).map(|(action, keys)| {
            (action.name.clone(), if are_plain { keys["type"].clone() } else { keys.into() })
        });
        let actions: Table = actions.collect();
        let defaults =
            self.actions.iter().filter_map(|at| Some((at.name.clone(), at.default.clone()?)));
        let defaults: Table = defaults.collect();

        let mut keys = table([
            ("table", file.into()),
            ("conditions", conditions.into()),
            ("hit", self.policy.to_string().into()),
            ("blank_rows", "keep".into()),
        ]);
        keys.extend(self.settings.clone());
        keys.insert("actions".into(), actions.into());
        keys.extend((!defaults.is_empty()).then(|| ("default".into(), defaults.into())));
        (keys, self.csv(&headers))
    }

    fn kind(&self, field: &str) -> Option<&Kind> {
        self.fields.iter().find(|(path, _)| path.join(".") == field).map(|(_, kind)| kind)
    }

    fn csv(&self, headers: &[String]) -> String {
        let own = |name: &str, cell: fn(&Rule) -> &str| {
            let is_taken = headers.iter().any(|header| same_name(header, name));
            let header = if is_taken { format!("rule {name}") } else { name.to_owned() };
            self.rules.iter().any(|rule| !cell(rule).is_empty()).then_some((header, cell))
        };
        let before = [
            own("id", |rule| &rule.id),
            own("priority", |rule| &rule.priority),
            own("enabled", |rule| if rule.is_disabled { "false" } else { "" }),
        ];
        let (before, after) =
            (before.iter().flatten(), own("description", |rule| &rule.description));
        let names = before
            .clone()
            .map(|(name, _)| name)
            .chain(headers)
            .chain(after.iter().map(|(name, _)| name));
        let mut out = Vec::new();
        write_line(&mut out, names.map(String::as_str));
        let kinds: Vec<Option<&Kind>> =
            self.conditions.iter().map(|name| self.kind(name)).collect();
        for rule in &self.rules {
            let spelt = rule.cells.iter().enumerate().map(|(at, cell)| {
                kinds
                    .get(at)
                    .and_then(|&kind| unambiguous(cell, kind?))
                    .unwrap_or_else(|| cell.clone())
            });
            let spelt: Vec<String> = spelt.collect();
            let cells =
                before.clone().map(|(_, cell)| cell(rule)).chain(spelt.iter().map(String::as_str));
            write_line(&mut out, cells.chain(after.iter().map(|(_, cell)| cell(rule))));
        }
        String::from_utf8(out).expect("cells are text")
    }
}

impl Action {
    fn keys(&self, header: String) -> Table {
        let ty = if self.holds_expressions {
            self.kind.clone().or_null()
        } else {
            self.kind.clone().into()
        };
        let mut keys = table([("type", ty.to_string().into())]);
        keys.extend((header != self.name).then(|| ("column".into(), header.into())));
        keys.extend(self.holds_expressions.then(|| ("expressions".into(), true.into())));
        keys.extend((!self.rank.is_empty()).then(|| ("rank".into(), self.rank.clone().into())));
        keys
    }
}

fn table<const N: usize>(keys: [(&str, Value); N]) -> Table {
    keys.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

/// The fields that these paths start with.
fn nested(paths: &[(&[String], &Kind)]) -> Vec<Field> {
    let mut fields: Vec<Field> = Vec::new();
    for &(path, kind) in paths {
        if fields.iter().all(|field| field.name != path[0]) {
            let inner = paths.iter().filter(|(other, _)| other[0] == path[0]);
            let inner: Vec<_> = inner.map(|&(other, kind)| (&other[1..], kind)).collect();
            let kind =
                if path.len() == 1 { kind.clone() } else { Kind::Record(nested(&inner).into()) };
            fields.push(Field::new(&path[0], kind.or_null()));
        }
    }
    fields
}

/// Adds `name` to `headers`, with a number if it is taken.
fn unused(name: &str, headers: &mut Vec<String>) -> String {
    let mut candidates =
        [name.to_owned()].into_iter().chain((2..).map(|n| format!("{name} ({n})")));
    let header = candidates.find(|header| !headers.contains(header)).unwrap_or_default();
    headers.push(header.clone());
    header
}

/// A space keeps a spreadsheet from taking a cell for a formula, and means nothing in a rule table.
fn write_line<'c>(out: &mut Vec<u8>, cells: impl Iterator<Item = &'c str>) {
    for (at, cell) in cells.enumerate() {
        let is_formula = cell.starts_with(['=', '+', '-', '@']) && cell.parse::<f64>().is_err();
        out.extend((at > 0).then_some(b','));
        write_cell(out, format!("{}{cell}", if is_formula { " " } else { "" }).as_bytes(), b',');
    }
    out.push(b'\n');
}
