//! Which columns the output has.

use crate::cli::run::results::Results;
use crate::diagnostic::did_you_mean;
use crate::formats::events::Schema;
use crate::formats::names::same_name;

#[derive(Clone)]
pub struct Column {
    pub name: String,
    pub source: Source,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// A column of the events.
    Event(usize),
    /// A column of the table.
    Row(usize),
    /// A column of the table whose values each answer has, at the second position among those.
    Computed(usize, usize),
    /// What identifies the row.
    Number,
    /// The version of the model.
    Version,
}

/// The columns that `select` names. By default they are the table's, after the event's if `flat`.
///
/// In a flat output, a column of the table is `ROW.name` if the events have one of its name.
pub fn choose(
    events: &Schema,
    results: Results<'_>,
    select: &[String],
    flat: bool,
) -> Result<Vec<Column>, String> {
    let of_event = events.names.iter().enumerate();
    let of_event =
        of_event.map(|(at, name)| Column { name: name.clone(), source: Source::Event(at) });
    let of_row = results.table.fields.iter().enumerate().map(|(at, field)| {
        let mut name = field.name.clone();
        while flat && events.names.contains(&name) {
            name.insert_str(0, "ROW.");
        }
        let computed = results.computed().binary_search(&at);
        Column {
            name,
            source: computed.map_or(Source::Row(at), |place| Source::Computed(at, place)),
        }
    });
    if select.is_empty() {
        return Ok(of_event.filter(|_| flat).chain(of_row).collect());
    }
    let number = Column { name: results.identifier().0.into(), source: Source::Number };
    let version = Column { name: Results::VERSION.into(), source: Source::Version };
    let all: Vec<Column> = of_row.chain(of_event).chain([number, version]).collect();
    let mut chosen: Vec<Column> = Vec::new();
    for name in select.iter().map(|name| name.trim()) {
        let is_qualified = |column: &&Column| {
            matches!(column.source, Source::Row(_) | Source::Computed(..))
                && name.strip_prefix("ROW.") == Some(&column.name)
        };
        let found = (all.iter().find(|column| column.name == name))
            .or_else(|| all.iter().find(is_qualified))
            .or_else(|| {
                let mut near = all.iter().filter(|column| same_name(&column.name, name));
                near.next().filter(|_| near.next().is_none())
            });
        let column = found.ok_or_else(|| {
            let names: Vec<&str> = all.iter().map(|column| column.name.as_str()).collect();
            let help = did_you_mean(name, names.iter().copied());
            let help = help.unwrap_or_else(|| format!("there are `{}`", names.join("`, `")));
            format!("--select: there is no column `{name}`; {help}")
        })?;
        if chosen.iter().any(|other| other.source == column.source) {
            return Err(format!("--select names `{name}` twice"));
        }
        chosen.push(Column { name: name.to_owned(), source: column.source });
    }
    Ok(chosen)
}
