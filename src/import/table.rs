//! The columns and rows of an imported rule table, and how they are written.

use rowmatch_ir::Kind;
use rowmatch_ir::rules::Policy;
use toml::{Table, Value};

use crate::formats::csv::write_cell;
use crate::formats::names::same_name;

#[derive(Clone, Default)]
pub struct RuleTable {
    pub conditions: Vec<Condition>,
    pub actions: Vec<Action>,
    pub rules: Vec<Rule>,
    pub policy: Policy,
    /// Further keys, such as `optional`.
    pub settings: Table,
}

#[derive(Clone)]
pub struct Condition {
    /// It gets a number if it is taken.
    pub header: String,
    /// What the cells test. Without it, each is a whole predicate.
    pub subject: Option<String>,
}

#[derive(Clone)]
pub struct Action {
    pub name: String,
    pub kind: Kind,
    pub holds_expressions: bool,
    pub rank: Vec<Value>,
    pub default: Option<Value>,
}

#[derive(Clone, Default)]
pub struct Rule {
    pub id: String,
    pub priority: String,
    pub is_disabled: bool,
    pub description: String,
    /// The conditions, and then the actions.
    pub cells: Vec<String>,
}

impl RuleTable {
    /// The keys of the table in a model, and its text, which they say is in `file`.
    pub fn write(&self, file: &str) -> (Table, String) {
        let mut headers = Vec::new();
        let conditions = self.conditions.iter().map(|it| it.keys(unused(&it.header, &mut headers)));
        let conditions: Vec<Value> = conditions.collect();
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

        let mut all = keys([
            ("table", file.into()),
            ("conditions", conditions.into()),
            ("hit", self.policy.to_string().into()),
            ("blank_rows", "keep".into()),
        ]);
        all.extend(self.settings.clone());
        all.insert("actions".into(), actions.into());
        all.extend((!defaults.is_empty()).then(|| ("default".into(), defaults.into())));
        (all, self.csv(&headers))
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
        for rule in &self.rules {
            let cells = before.clone().map(|(_, cell)| cell(rule));
            let cells = cells.chain(rule.cells.iter().map(String::as_str));
            write_line(&mut out, cells.chain(after.iter().map(|(_, cell)| cell(rule))));
        }
        String::from_utf8(out).expect("cells are text")
    }
}

impl Condition {
    /// A column that is headed by what it tests.
    pub fn on(subject: &str) -> Condition {
        Condition { header: subject.into(), subject: Some(subject.into()) }
    }

    fn keys(&self, header: String) -> Value {
        match self.subject.as_deref() {
            Some(subject) if subject == header => header.into(),
            Some(subject) => {
                keys([("column", header.into()), ("expression", subject.into())]).into()
            }
            None => keys([("column", header.into()), ("predicates", true.into())]).into(),
        }
    }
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

    fn keys(&self, header: String) -> Table {
        let ty = if self.holds_expressions {
            self.kind.clone().or_null()
        } else {
            self.kind.clone().into()
        };
        let mut all = keys([("type", ty.to_string().into())]);
        all.extend((header != self.name).then(|| ("column".into(), header.into())));
        all.extend(self.holds_expressions.then(|| ("expressions".into(), true.into())));
        all.extend((!self.rank.is_empty()).then(|| ("rank".into(), self.rank.clone().into())));
        all
    }
}

pub fn keys<const N: usize>(keys: [(&str, Value); N]) -> Table {
    keys.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

/// Adds `name` to `headers`, with a number if it is taken.
pub fn unused(name: &str, headers: &mut Vec<String>) -> String {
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
