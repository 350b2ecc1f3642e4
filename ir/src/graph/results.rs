//! The form that an answer has on every engine, and what its numbers and values mean.

use std::fmt;
use std::sync::Arc;

use hashbrown::HashMap;

use super::{Graph, ModelKind};
use crate::rules::{Policy, RuleTable};
use crate::{Column, Field, Kind, Table, Value};

/// What an engine gives for one event. [`Results`] turns it into records.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Answer<'a> {
    /// The numbers, from 1, of the rows that count or of the outputs that the event reached.
    pub rows: &'a [u32],
    /// Result after result, so many values as [`Results::width`] says. The
    /// [trail](Graph::interpret_with_trail) of a decision or a flow follows, if one is kept.
    pub values: &'a [Value<'a>],
}

/// The fields of a model's results. What is known beforehand stays in a table, and is not copied
/// for each event: a result is the number of a row, and the values of the other fields.
#[derive(Clone, Debug, Default)]
pub struct Results {
    /// The fields, and a row for each row, rule, port or output. A rule table's defaults come last.
    pub table: Table,
    /// The positions of the fields that are worked out for each event, in ascending order.
    pub computed: Vec<usize>,
    /// How many values a result has. Those of `computed` come first. In a flow they are followed by
    /// the row of each of its tables on the way to the result, or null.
    pub width: usize,
    /// The id of each row, if that is not its number. Defaults have none.
    ids: Option<Arc<[i64]>>,
    /// The row of defaults, if it is the result of an event that matches nothing.
    default: Option<[u32; 1]>,
    /// The same row, if it stands for the one total that all the matching rows give together.
    total: Option<[u32; 1]>,
}

/// A way out of a flow.
#[derive(Clone, Debug)]
pub struct Output {
    /// What the model calls it.
    pub name: String,
    /// The fields of its records.
    pub fields: Vec<Field>,
    /// Whether no `keep` or `schema` on the way to it lists the fields, so that those which the
    /// input does not declare belong in it too.
    pub is_open: bool,
    /// The tables whose rows its records carry.
    #[doc(hidden)]
    pub tables: Vec<usize>,
    /// For each of `fields`, its position among the fields of all [`Results`].
    pub columns: Vec<usize>,
    /// For each of `fields` and then of `tables`, its position among the values of a result.
    #[doc(hidden)]
    pub places: Vec<usize>,
}

impl Output {
    /// An output that [`Graph::lay_out_results`] has yet to place.
    #[doc(hidden)]
    pub fn new(name: String, fields: Vec<Field>, tables: Vec<usize>) -> Output {
        Output { name, fields, is_open: true, tables, columns: Vec::new(), places: Vec::new() }
    }
}

/// Writes the name and the schema.
impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name, Kind::Record(self.fields.as_slice().into()))
    }
}

impl Results {
    pub(super) fn of_constants(table: Table) -> Results {
        Results { table, ..Results::default() }
    }

    pub(super) fn of_rules(rules: &RuleTable) -> Results {
        let last = [rules.default_row()];
        Results {
            table: rules.results.clone(),
            computed: rules.computed.clone(),
            width: rules.computed.len(),
            ids: Some(rules.rules.iter().map(|rule| rule.id).collect()),
            default: rules.has_default.then_some(last),
            total: matches!(rules.policy, Policy::Aggregate(_)).then_some(last),
        }
    }

    /// The number of the row of defaults, if they apply to an event that matches nothing.
    pub fn default_row(&self) -> Option<u32> {
        self.default.map(|[row]| row)
    }

    /// The number of the row that stands for a total, if the one result is that.
    pub fn total_row(&self) -> Option<u32> {
        self.total.map(|[row]| row)
    }

    /// The row of each result of an event that matched the rows `matched`.
    #[inline]
    pub fn rows<'a>(&'a self, matched: &'a [u32]) -> &'a [u32] {
        if let Some(total) = &self.total {
            return total;
        }
        let otherwise = self.default.as_slice().as_flattened();
        // Whether an event matches is hard to predict, so nothing branches on it.
        std::hint::select_unpredictable(matched.is_empty(), otherwise, matched)
    }

    /// What users call the row of this number. Defaults and totals have no id.
    #[inline]
    pub fn id(&self, row: u32) -> Option<i64> {
        self.ids.as_ref().map_or(Some(row.into()), |ids| ids.get(row as usize - 1).copied())
    }

    /// The field at `position` of the result that has this row and these values.
    #[inline]
    pub fn value<'a>(&'a self, row: u32, values: &[Value<'a>], position: usize) -> Value<'a> {
        match self.computed.binary_search(&position) {
            Ok(at) => values[at],
            Err(_) => self.table.columns[position].get(row as usize - 1),
        }
    }
}

impl Graph {
    /// The field that names a result's output, where a flow has several.
    pub const STREAM: &str = "stream";

    /// Finishes a graph of this `kind`. Its results get the fields of all outputs, by first appearance. A field that has another
    /// type in a later output is there again, as `Output.field`.
    pub fn lay_out_results(&mut self, kind: ModelKind) {
        self.kind = kind;
        let mut table = Table { rows: self.outputs.len(), ..Table::default() };
        if self.outputs.len() > 1 {
            let mut name = Graph::STREAM.to_owned();
            while self.outputs.iter().flat_map(|it| &it.fields).any(|field| field.name == name) {
                name.insert(0, '_');
            }
            table.fields.push(Field::new(name, Kind::String));
            table.columns.push(Column::of(self.outputs.iter().map(|it| Value::String(&it.name))));
        }
        let constants = table.fields.len();
        // For each name, its fields so far and how many outputs have each.
        let mut known = HashMap::<String, Vec<(usize, usize)>>::new();
        for output in &mut self.outputs {
            for Field { name, ty } in &output.fields {
                let alike = known.entry_ref(name).or_default();
                let same = alike.iter().position(|&(at, _)| table.fields[at].ty.kind == ty.kind);
                let same = same.unwrap_or_else(|| {
                    let name = match alike.is_empty() {
                        true => name.clone(),
                        false => format!("{}.{name}", output.name),
                    };
                    alike.push((table.fields.len(), 0));
                    table.fields.push(Field::new(name, ty.clone()));
                    alike.len() - 1
                });
                let (column, outputs) = &mut alike[same];
                *outputs += 1;
                table.fields[*column].ty.nullable |= ty.nullable;
                output.columns.push(*column);
            }
        }
        for &(column, outputs) in known.values().flatten() {
            table.fields[column].ty.nullable |= outputs < table.rows;
        }
        let nulls = Column::repeating(Value::Null, table.rows);
        table.columns.resize(table.fields.len(), nulls);
        let computed = Vec::from_iter(constants..table.fields.len());
        for Output { tables, columns, places, .. } in &mut self.outputs {
            places.extend(columns.iter().map(|column| column - constants));
            places.extend(tables.iter().map(|table| computed.len() + table));
        }
        // A result takes room even if it has no fields, so one limit covers both.
        let rows = if kind == ModelKind::Flow { self.tables.len() } else { 0 };
        let width = (computed.len() + rows).max(1);
        self.results = Results { table, computed, width, ..Results::default() };
    }
}
