//! What the rows around the header say of a table that comes from Camunda or another DMN tool.
//!
//! A row of `Input` and `Output`, or of `When`, `And` and `Then`, gives each column its role. Rows of
//! labels, languages, expressions and types may follow it, and a corner has the hit policy.

use rowmatch_ir::Kind;
use rowmatch_ir::rules::{Aggregate, Policy};

use super::names::is_among;
use crate::table::Preview;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Condition,
    Action,
    Note,
}

#[derive(Default)]
pub struct Labels {
    /// The role of each column, if a row gives them.
    pub roles: Vec<Role>,
    /// The headings of the conditions and actions, if that row tells the header.
    pub wanted: Vec<String>,
    /// The number of the row of types, if there is one, and the type of each column.
    pub types: Option<(u32, Vec<Option<Kind>>)>,
}

/// The most rows from the roles down to the types.
const DESCRIBING_ROWS: usize = 4;

impl Labels {
    pub fn of(Preview { rows, .. }: &Preview) -> Labels {
        let marked = rows.iter().enumerate().find_map(|(at, (_, cells))| Some((at, roles(cells)?)));
        let first = marked.as_ref().map_or(0, |&(at, _)| at + 1);
        let below = rows.iter().enumerate().skip(first + 1);
        let typed =
            below.take(DESCRIBING_ROWS).find_map(|(at, (_, cells))| Some((at, types(cells)?)));
        let mut labels = Labels::default();
        // The expressions, which name the fields, stand right above the types.
        let header = rows.get(typed.as_ref().map_or(first, |&(at, _)| at - 1));
        if let Some(((_, mut roles), (_, headings))) = marked.zip(header) {
            // A label that is merged over several columns is only in the first.
            roles.resize(headings.len(), roles.last().copied().unwrap_or(Role::Note));
            for (role, heading) in roles.iter_mut().zip(headings) {
                if heading.is_empty() || policy(heading).is_some() && *role == Role::Note {
                    *role = Role::Note;
                }
                labels.wanted.extend((*role != Role::Note).then(|| heading.clone()));
            }
            labels.roles = roles;
        }
        labels.types = typed.map(|(at, types)| (rows[at].0, types));
        labels
    }
}

/// The role of each column, if `cells` are nothing but labels for those.
fn roles(cells: &[String]) -> Option<Vec<Role>> {
    let mut role = Role::Note;
    let roles = cells.iter().enumerate().map(|(at, cell)| {
        role = match cell {
            _ if is_among(cell, &["input", "inputs", "when"]) => Role::Condition,
            _ if is_among(cell, &["output", "outputs", "then"]) => Role::Action,
            _ if is_among(cell, &["annotation", "annotations"]) => Role::Note,
            _ if is_among(cell, &["and", ""]) || at == 0 => role,
            _ => return None,
        };
        Some(role)
    });
    let roles: Vec<Role> = roles.collect::<Option<_>>()?;
    (roles.contains(&Role::Condition) && roles.contains(&Role::Action)).then_some(roles)
}

/// The type of each column, if `cells` are nothing but the names of types, after a hit policy.
fn types(cells: &[String]) -> Option<Vec<Option<Kind>>> {
    let types = cells.iter().enumerate().map(|(at, cell)| {
        Some(Some(match cell.to_lowercase().as_str() {
            "string" => Kind::String,
            "boolean" => Kind::Bool,
            "integer" => Kind::Int,
            "long" => Kind::Long,
            "double" | "number" => Kind::Decimal,
            // Camunda's dates have a time of day, which only the cells show.
            "date" | "time" | "datetime" | "" => return Some(None),
            _ => return (at == 0 && policy(cell).is_some()).then_some(None),
        }))
    });
    let types: Vec<Option<Kind>> = types.collect::<Option<_>>()?;
    (types.iter().flatten().count() >= 2).then_some(types)
}

/// The hit policy that `text` stands for in DMN. One that goes by ranks has none here.
pub fn policy(text: &str) -> Option<Policy> {
    let text =
        text.to_lowercase().replace(|it: char| it.is_whitespace() || "_:()".contains(it), "");
    Some(match text.trim_start_matches("hitpolicy") {
        "u" | "unique" => Policy::Unique,
        "f" | "first" => Policy::First,
        "a" | "any" => Policy::Any,
        "c" | "collect" | "r" | "ruleorder" => Policy::All,
        "c+" | "collectsum" => Policy::Aggregate(Aggregate::Sum),
        "c<" | "collectmin" => Policy::Aggregate(Aggregate::Min),
        "c>" | "collectmax" => Policy::Aggregate(Aggregate::Max),
        "c#" | "collectcount" => Policy::Aggregate(Aggregate::Count),
        _ => return None,
    })
}
