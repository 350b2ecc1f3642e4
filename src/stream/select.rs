//! The columns that the user selects by name.

use rowmatch_ir::graph::{Graph, Lookup, ModelKind};
use rowmatch_ir::{Field, Kind};

use super::columns::{Column, Columns, Content, EVENT, Merged, ROW, Shapes, output_names};
use super::path::{Path, Root};
use crate::diagnostic::did_you_mean;
use crate::formats::events::Decoder;
use crate::formats::names::same_name;
use crate::matcher::Matcher;

const VERSION: &str = "model_version";
const HASH: &str = "model_hash";
const TRAIL: &str = "trail";
const EVENT_NUMBER: &str = "event_number";

/// Whether `name` is `head`, or a path that starts there.
fn starts_at(name: &str, head: &str) -> bool {
    name.strip_prefix(head).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// Whether `name` is surely something of the results, whichever columns the events have.
pub fn is_of_results(name: &str, matcher: &Matcher) -> bool {
    let has_members = |field: &Field| matches!(field.ty.kind.plain(), Kind::Record(_));
    matcher
        .output()
        .iter()
        .any(|it| it.name == name || has_members(it) && starts_at(name, &it.name))
}

/// The column that the events must have for `name`, which is nothing of the results.
pub fn event_column<'n>(name: &'n str, matcher: &Matcher) -> Option<&'n str> {
    let name = name.strip_prefix(EVENT).unwrap_or(name);
    let steps = matcher.graph().tables.iter().map(|table| &table.name);
    let mut records = matcher.input().iter().map(|field| &field.name).chain(steps);
    let is_member = records.any(|head| name != head && starts_at(name, head));
    (!is_member
        && !["row", "rule", Graph::STREAM, VERSION, HASH, TRAIL, EVENT_NUMBER].contains(&name))
    .then_some(name)
}

/// Whether one of `names` may be the number of the event, which has to be counted.
pub fn has_event_number(names: &[String]) -> bool {
    names.iter().any(|name| same_name(name.trim(), EVENT_NUMBER))
}

/// Whether one of `names` may be the trail, which the model has to keep.
#[cfg(feature = "cli")]
pub fn has_trail(names: &[String]) -> bool {
    names.iter().any(|name| same_name(name.trim(), TRAIL))
}

/// Ends `columns` with the trail and the hash. Each gets underscores before a name that is taken.
pub fn add_trail(columns: &mut Columns) {
    for (name, content) in [(TRAIL, Content::Trail), (HASH, Content::Hash)] {
        let mut name = name.to_owned();
        while columns.list.iter().any(|column| column.name == name) {
            name.insert(0, '_');
        }
        columns.list.push(Column::new(name, content));
    }
}

/// The columns that have these `names`, among the `usual` ones and those that can only be selected.
pub fn choose(
    usual: Columns,
    names: &[String],
    matcher: &Matcher,
    decoder: &Decoder,
) -> Result<Columns, String> {
    let names = Vec::from_iter(names.iter().map(|name| name.trim()));
    let all = selectable(&usual, &names, matcher, decoder);
    let mut list: Vec<Column> = Vec::new();
    for &name in &names {
        let content = find(name, &all, decoder)?;
        // Events that were decided before have their old result under this name.
        if matcher.kind() == ModelKind::Decision
            && matches!(content, Content::Event(at) if decoder.input_at(at).is_none())
            && matcher.output().iter().any(|field| field.name == name)
            && !names.iter().any(|other| other.strip_prefix(ROW) == Some(name))
        {
            return Err(format!(
                "--select: the events and the result both have `{name}`; write `{ROW}{name}` for the result's, or `{EVENT}{name}`"
            ));
        }
        if list.iter().any(|other| other.content == content) {
            return Err(format!("--select names `{name}` twice"));
        }
        list.push(Column::new(name, content));
    }
    Ok(Columns { list, has_events: vec![true; usual.has_events.len()], ..usual })
}

fn find(name: &str, all: &[Column], decoder: &Decoder) -> Result<Content, String> {
    let is_qualified = |column: &&Column| match column.content {
        Content::Cell(_) | Content::Port | Content::Values(_) => {
            name.strip_prefix(ROW) == Some(&column.name)
        }
        Content::Event(at) => name.strip_prefix(EVENT) == Some(&decoder.schema.names[at]),
        _ => false,
    };
    let found = (all.iter().find(|column| column.name == name))
        .or_else(|| all.iter().find(is_qualified))
        .or_else(|| {
            let mut near = all.iter().filter(|column| same_name(&column.name, name));
            near.next().filter(|first| near.all(|other| other.name == first.name))
        });
    found.map(|column| column.content.clone()).ok_or_else(|| {
        let mut known = hashbrown::HashSet::new();
        let names = all.iter().map(|column| &*column.name).filter(|&name| known.insert(name));
        let names = Vec::from_iter(names);
        let help = did_you_mean(name, names.iter().copied());
        let help = help.unwrap_or_else(|| format!("there are `{}`", names.join("`, `")));
        format!("--select: there is no column `{name}`; {help}")
    })
}

/// What can be selected. Where two have one name, the first counts. Records are only taken apart
/// where one of `names` leads into them.
fn selectable(
    usual: &Columns,
    names: &[&str],
    matcher: &Matcher,
    decoder: &Decoder,
) -> Vec<Column> {
    let (graph, shapes) = (matcher.graph(), usual.has_events.len());
    let leads_into = |head: &str| names.iter().any(|name| *name != head && starts_at(name, head));
    let mut all = Merged::default();
    let results = usual.list.iter().filter(|column| !matches!(column.content, Content::Event(_)));
    results.cloned().chain(Columns::of_events(decoder).list).for_each(|column| all.push(column));
    if let Some(table) = graph.only_table() {
        all.push(Column::new(id_name(table), Content::Id));
    }
    if usual.shapes == Shapes::ByRow && shapes == 1 {
        all.push(Column::new(Graph::STREAM, output_names(&graph.outputs)));
    }
    all.push(Column::new(VERSION, Content::Version));
    all.push(Column::new(HASH, Content::Hash));
    if matcher.keeps_trail() {
        all.push(Column::new(TRAIL, Content::Trail));
    }
    all.push(Column::new(EVENT_NUMBER, Content::EventNumber));

    let mut next = 0;
    while let Some(Column { name, content }) = all.columns.get(next) {
        next += 1;
        let paths = match *content {
            _ if !leads_into(name) => continue,
            Content::Values(ref paths) => paths.clone(),
            Content::Cell(at) => {
                vec![(0, Path::new(Root::Cell(at), matcher.output()[at].ty.kind.clone()))]
            }
            Content::Event(at) if let Some(at) = decoder.input_at(at) => {
                let path = Path::new(Root::Input(at), decoder.input[at].ty.kind.clone());
                (0..shapes).map(|shape| (shape, path.clone())).collect()
            }
            _ => continue,
        };
        let name = name.clone();
        for (shape, path) in paths {
            path.members().for_each(|(member, it)| all.add(&format!("{name}.{member}"), shape, it));
        }
    }

    // The row that a table gave is known even if a later step has dropped its record.
    let has_results = usual.list.iter().any(|column| matches!(column.content, Content::Values(_)));
    for (shape, output) in graph.outputs.iter().enumerate().filter(|_| has_results) {
        for (&table, &place) in output.tables.iter().zip(&output.places[output.fields.len()..]) {
            let lookup @ Lookup { name, results, .. } = &*graph.tables[table];
            let id = Path::new(Root::TableId { table, place }, Kind::Long);
            all.add(&format!("{name}.{}", id_name(lookup)), shape, id);
            for (column, field) in results.table.fields.iter().enumerate() {
                if leads_into(name) && !results.computed.contains(&column) {
                    let cell = Root::TableCell { table, place, column };
                    let cell = Path::new(cell, field.ty.kind.clone());
                    all.add(&format!("{name}.{}", field.name), shape, cell);
                }
            }
        }
    }
    all.columns
}

/// The name by which the id of a table's row is selected.
fn id_name(table: &Lookup) -> &'static str {
    if table.rules().is_some() { "rule" } else { "row" }
}
