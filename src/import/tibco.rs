//! TIBCO decision tables: StreamBase's `.sbdt` and BusinessEvents' `.rulefunctionimpl`.

use rowmatch_grammar::cell::{self, Test};
use rowmatch_ir::{Decimal, Kind};

use super::cells::{action_cell, condition_cell, rewrite};
use super::rule_table::Draft;
use super::table::{Action, Condition, Rule};
use super::xml::Element;
use crate::formats::text::quoted;
use crate::table::Sheet;
use rowmatch_ir::rules::Policy;

/// Another attribute of a rule or a cell might change its meaning.
const KNOWN_ATTRIBUTES: [&str; 8] =
    ["id", "colId", "expr", "comment", "displayValue", "enabled", "modified", "version"];

struct Column<'x> {
    id: &'x str,
    name: &'x str,
    kind: Kind,
    is_action: bool,
    holds_expressions: bool,
}

pub fn read(root: &Element) -> Draft {
    let mut draft = Draft::default();
    read_settings(root, &mut draft);
    if root.all("exceptionTable").any(|table| table.child("rule").is_some()) {
        draft.refusals.push("the exception table has rules; move them into the main table".into());
    }
    let Some(table) = root.child("decisionTable") else {
        draft.refusals.push("the file has no <decisionTable>".into());
        return draft;
    };
    let declared = Vec::from_iter(table.all("columns").flat_map(|columns| columns.all("column")));
    if let Err(why) = Sheet::check_size(table.all("rule").count(), declared.len()) {
        draft.refusals.push(why);
        return draft;
    }
    let (mut columns, mut refused) = (Vec::new(), Vec::new());
    for element in declared {
        match column(element, table) {
            Ok(column) => columns.push(column),
            Err(why) => {
                refused.extend(element.attribute("id"));
                draft.refusals.push(why);
            }
        }
    }
    columns.sort_by_key(|column| column.is_action);
    let aliases = columns.iter().filter_map(|column| Some(column.name.split_once('.')?.0));
    let arguments = root.all("argument").filter_map(|at| at.child("property")?.attribute("alias"));
    let aliases: Vec<&str> = aliases.chain(arguments).collect();
    for column in &mut columns {
        if column.is_action {
            column.holds_expressions =
                cells(table, column.id).any(|text| paths(text, &aliases).next().is_some());
            let action = Action::new(column.name, column.kind.clone());
            draft
                .table
                .actions
                .push(Action { holds_expressions: column.holds_expressions, ..action });
        } else {
            draft.table.conditions.push(Condition::on(column.name));
            draft.read_field(column.name.split('.').map(Into::into).collect(), column.kind.clone());
        }
    }
    let tested = draft.table.conditions.iter().map(|it| it.header.clone()).collect();
    let mut reader = TibcoReader { columns: &columns, refused, aliases, draft, tested };
    table.all("rule").for_each(|rule| reader.rule(rule));
    reader.draft
}

fn properties(element: &Element) -> impl Iterator<Item = (&str, &str)> {
    let all = element.all("md").flat_map(|metadata| metadata.all("prop"));
    let all = all.filter_map(|at| Some((at.attribute("name")?, at.attribute("value")?.trim())));
    all.filter(|(_, value)| !value.is_empty())
}

fn read_settings(root: &Element, draft: &mut Draft) {
    for (name, value) in properties(root) {
        match (name, value.to_ascii_lowercase().as_str()) {
            ("SingleRowExecution", "true") => draft.table.policy = Policy::First,
            ("EffectiveDate", _) => {
                _ = draft.table.settings.insert("effective".into(), value.into())
            }
            ("ExpiryDate", _) => _ = draft.table.settings.insert("expires".into(), value.into()),
            // The table's own priority has no effect.
            ("Priority" | "Description", _) | (_, "false") => {}
            _ if name.to_ascii_uppercase().contains("UTC") => draft.is_in_utc = true,
            _ => draft
                .refusals
                .push(format!("the table property `{name}` = {} is unknown", quoted(value))),
        }
    }
    if draft.table.policy == Policy::All {
        draft.table.settings.insert("ties".into(), "descending-id".into());
    }
}

fn column<'x>(element: &'x Element, table: &Element) -> Result<Column<'x>, String> {
    let id = element.attribute("id").unwrap_or_default();
    let name = element.attribute("name").ok_or_else(|| format!("column {id} has no name"))?.trim();
    let is_action = match element.attribute("columnType").unwrap_or("CONDITION") {
        "CONDITION" => false,
        "ACTION" => true,
        other => {
            return Err(format!("the column `{name}` is a {other}, whose cells are program code"));
        }
    };
    let kind = match element.attribute("propertyType").unwrap_or("0") {
        "0" => Kind::String,
        "1" => Kind::Int,
        "2" => Kind::Long,
        "3" => Kind::Double,
        "4" => Kind::Bool,
        "5" if cells(table, id).any(has_seconds) => Kind::Duration,
        "5" => Kind::Instant,
        other => return Err(format!("the column `{name}` has the unknown property type {other}")),
    };
    Ok(Column { id, name, kind, is_action, holds_expressions: false })
}

/// The text of each cell of a column.
fn cells<'x>(table: &'x Element, id: &'x str) -> impl Iterator<Item = &'x str> {
    let all = table.all("rule").flat_map(|rule| &rule.children);
    all.filter(move |cell| cell.attribute("colId") == Some(id))
        .filter_map(|cell| cell.attribute("expr"))
}

/// A timestamp that is compared with plain numbers is an interval, and they are its seconds.
fn has_seconds(text: &str) -> bool {
    let mut found = false;
    if let Ok(test) = cell::parse(text) {
        test.each_operand(&mut |operand| found |= operand.text.parse::<Decimal>().is_ok());
    }
    found
}

fn duration(text: &str) -> String {
    match text.parse::<Decimal>() {
        Ok(seconds) if seconds.mantissa() < 0 => format!("-PT{}S", seconds.negated()),
        Ok(seconds) => format!("PT{seconds}S"),
        Err(_) => text.into(),
    }
}

/// The properties that `text` mentions outside quotes, such as `order.total`.
fn paths<'t>(text: &'t str, aliases: &[&str]) -> impl Iterator<Item = &'t str> {
    let words = text.split('"').step_by(2);
    let words =
        words.flat_map(|part| part.split(|c: char| !c.is_alphanumeric() && !"._".contains(c)));
    words.filter(|word| {
        word.split_once('.')
            .is_some_and(|(alias, rest)| !rest.is_empty() && aliases.contains(&alias))
    })
}

struct TibcoReader<'x> {
    columns: &'x [Column<'x>],
    /// The ids of the other columns.
    refused: Vec<&'x str>,
    aliases: Vec<&'x str>,
    draft: Draft,
    /// The fields that the condition columns test.
    tested: Vec<String>,
}

impl TibcoReader<'_> {
    fn rule(&mut self, element: &Element) {
        let id = element.attribute("id").unwrap_or_default();
        let blank = |column: &Column<'_>| if column.is_action { "" } else { "*" }.to_owned();
        let mut rule = Rule {
            id: id.into(),
            cells: self.columns.iter().map(blank).collect(),
            ..Rule::default()
        };
        let mut problems = Vec::new();
        for (name, value) in properties(element) {
            match name {
                "Priority" => rule.priority = value.into(),
                "Description" => rule.description = value.into(),
                _ => problems.push(format!("the property `{name}` is unknown")),
            }
        }
        let is_off = |element: &Element| {
            element.attribute("enabled").is_some_and(|is| is.eq_ignore_ascii_case("false"))
        };
        let cells: Vec<&Element> =
            element.children.iter().filter(|child| child.name != "md").collect();
        rule.is_disabled =
            is_off(element) || (!cells.is_empty() && cells.iter().copied().all(is_off));
        let attributes = cells.iter().chain([&element]).flat_map(|at| &at.attributes);
        let unknown = attributes.filter(|(name, _)| !KNOWN_ATTRIBUTES.contains(&name.as_str()));
        problems.extend(unknown.map(|(name, _)| format!("the attribute `{name}` is unknown")));
        for cell in cells.into_iter().filter(|cell| rule.is_disabled || !is_off(cell)) {
            let [id, text] =
                ["colId", "expr"].map(|name| cell.attribute(name).unwrap_or_default().trim());
            match self.columns.iter().position(|column| column.id == id) {
                _ if text.is_empty() || self.refused.contains(&id) => {}
                Some(at) => match self.cell(text, &self.columns[at]) {
                    Ok(cell) => rule.cells[at] = cell,
                    Err(why) => problems.push(format!(
                        "in the column `{}`, {} {why}",
                        self.columns[at].name,
                        quoted(text)
                    )),
                },
                None if id == "PRIORITY" => rule.priority = text.into(),
                None => problems
                    .push(format!("{} is in column {id}, which is not declared", quoted(text))),
            }
        }
        self.draft.refusals.extend(problems.iter().map(|why| format!("rule {id}: {why}")));
        self.draft.table.rules.push(rule);
    }

    fn cell(&mut self, text: &str, column: &Column<'_>) -> Result<String, String> {
        if column.is_action { self.action(text, column) } else { self.condition(text, column) }
    }

    fn action(&self, text: &str, column: &Column<'_>) -> Result<String, String> {
        let is_set = |path: &&str| self.columns.iter().any(|at| at.is_action && at.name == *path);
        if let Some(path) = paths(text, &self.aliases).find(is_set) {
            return Err(format!(
                "reads `{path}`, which other rules set; here each rule gives its own result"
            ));
        }
        let is_text = column.kind == Kind::String
            && !text.starts_with('"')
            && paths(text, &self.aliases).next().is_none();
        Ok(match column.kind {
            _ if is_text && column.holds_expressions => cell::quote(text),
            _ if is_text => action_cell(text),
            Kind::Duration => duration(text),
            _ => text.into(),
        })
    }

    fn condition(&mut self, text: &str, column: &Column<'_>) -> Result<String, String> {
        let is_text = column.kind == Kind::String;
        let has_operator = text.starts_with(['=', '<', '>', '"'])
            || ["!=", "&&", "||"].iter().any(|op| text.contains(op));
        let is_name = self.tested.iter().any(|name| name == text && name != column.name)
            || paths(text, &self.aliases).eq([text]);
        let text = match text {
            "*" | "null" => return Ok(text.into()),
            _ if is_name => &format!("= {text}"),
            // Commas, brackets and hyphens have no meaning to TIBCO.
            _ if is_text && !has_operator => {
                return Ok(condition_cell(text, &self.tested));
            }
            _ => text,
        };
        let test =
            cell::parse(text).map_err(|error| format!("cannot be read: {}", error.message))?;
        if matches!(test, Test::List(_)) {
            return Err("has a comma, which would make it a list; put the text in quotes".into());
        }
        rewrite(text, &test, |operand| {
            if paths(operand.text, &self.aliases).eq([operand.text])
                && !self.tested.iter().any(|name| name == operand.text)
            {
                self.draft.read_field(
                    operand.text.split('.').map(Into::into).collect(),
                    column.kind.clone(),
                );
            }
            Ok(if column.kind == Kind::Duration {
                duration(operand.text)
            } else {
                operand.text.into()
            })
        })
    }
}
