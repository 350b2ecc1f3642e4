//! Which columns the output has, unless some are selected.

use hashbrown::HashMap;
use rowmatch_ir::graph::{Graph, Output};
use rowmatch_ir::{Field, Kind};

use super::path::{Path, Root};
use crate::formats::events::Decoder;
use crate::matcher::Matcher;

/// What a table's column is called after, if the events have one of its name.
pub const ROW: &str = "ROW.";
/// What an event's column is called after, if a flow's results have a field of its name.
pub const EVENT: &str = "EVENT.";

/// The columns of one file.
#[derive(Clone)]
pub struct Columns {
    pub list: Vec<Column>,
    pub shapes: Shapes,
    /// For each shape, whether it has the columns of the events.
    pub has_events: Vec<bool>,
    /// Whether those are followed by the members of a JSON event that have no column.
    pub has_unknown_members: bool,
}

/// The forms that lines take. Each output of a flow has its own, as it has its own fields.
#[derive(Clone, Copy, PartialEq)]
pub enum Shapes {
    One,
    /// One, for the results that have this row. The others are not written.
    OnlyRow(u32),
    /// One for each row of the results.
    ByRow,
}

#[derive(Clone)]
pub struct Column {
    pub name: String,
    pub content: Content,
}

#[derive(Clone, PartialEq)]
pub enum Content {
    /// A column of the events.
    Event(usize),
    /// A column of the results that is known beforehand.
    Cell(usize),
    /// The number of the row, or the id of the rule.
    Id,
    /// The number of a filter's port that has no other name.
    Port,
    /// The version of the model.
    Version,
    /// Its hash.
    Hash,
    /// The trail of the event's answer, as JSON.
    Trail,
    /// The number of the event in its stream, from 1.
    EventNumber,
    /// A value in each of the shapes that have this column, which are in ascending order.
    Values(Vec<(usize, Path)>),
}

impl Shapes {
    /// The shape of a result that has this row, if it is written.
    #[inline]
    pub fn of(self, row: u32) -> Option<usize> {
        match self {
            Shapes::One => Some(0),
            Shapes::OnlyRow(only) => (row == only).then_some(0),
            Shapes::ByRow => (row as usize).checked_sub(1),
        }
    }
}

impl Column {
    pub fn new(name: impl Into<String>, content: Content) -> Column {
        Column { name: name.into(), content }
    }

    /// The path of its value in `shape`, if it has one.
    pub fn path(&self, shape: usize) -> Option<&Path> {
        let Content::Values(paths) = &self.content else { return None };
        Some(&paths[paths.binary_search_by_key(&shape, |&(shape, _)| shape).ok()?].1)
    }
}

impl Columns {
    /// The columns of the events alone.
    pub fn of_events(decoder: &Decoder) -> Columns {
        let names = decoder.schema.names.iter().enumerate();
        let list = names.map(|(at, name)| Column::new(name, Content::Event(at))).collect();
        Columns { list, shapes: Shapes::One, has_events: vec![true], has_unknown_members: false }
    }

    /// The columns of the events, and then those of the results. In `flat` output, one of the
    /// latter is `ROW.name` if the events have one of its name.
    pub fn of_table(matcher: &Matcher, decoder: &Decoder, flat: bool) -> Columns {
        let ports = matcher.graph().only_table().map_or(&[][..], |table| table.ports());
        let is_numbered = |(number, name): (i32, &String)| name.parse() == Ok(number);
        let has_numbered_ports = !ports.is_empty() && (1..).zip(ports).all(is_numbered);
        let mut columns = Columns::of_events(decoder);
        for (at, Field { name, ty }) in matcher.output().iter().enumerate() {
            let mut name = name.clone();
            while flat && decoder.schema.names.contains(&name) {
                name.insert_str(0, ROW);
            }
            let content = match matcher.computed().binary_search(&at) {
                Ok(place) => {
                    Content::Values(vec![(0, Path::new(Root::Computed(place), ty.kind.clone()))])
                }
                Err(_) if has_numbered_ports => Content::Port,
                Err(_) => Content::Cell(at),
            };
            columns.list.push(Column::new(name, content));
        }
        columns
    }

    /// The name of each result's output if there are several, the fields of all outputs, and the
    /// columns of the events that the flow does not declare. In `flat` output, one of those is
    /// `EVENT.name` if an output has a field of its name.
    pub fn of_flow(matcher: &Matcher, decoder: &Decoder, flat: bool) -> Columns {
        let outputs = matcher.outputs();
        let mut list = Merged::default();
        if outputs.len() > 1 {
            list.push(Column::new(&matcher.output()[0].name, output_names(outputs)));
        }
        for (shape, output) in outputs.iter().enumerate() {
            for (Field { name, ty }, &place) in output.fields.iter().zip(&output.places) {
                list.add(name, shape, Path::new(Root::Computed(place), ty.kind.clone()));
            }
        }
        let names = decoder.schema.names.iter().enumerate();
        for (at, name) in names.filter(|&(at, _)| flat && decoder.input_at(at).is_none()) {
            let mut free = name.clone();
            while list.has(&free) || free != *name && decoder.schema.names.contains(&free) {
                free.insert_str(0, EVENT);
            }
            list.push(Column::new(free, Content::Event(at)));
        }
        let has_events = outputs.iter().map(|output| output.is_open).collect();
        let mut columns = Columns {
            list: list.columns,
            shapes: Shapes::ByRow,
            has_events,
            has_unknown_members: false,
        };
        columns.drop_unused();
        columns
    }

    /// Leaves out the columns of the events.
    pub fn drop_events(&mut self) {
        self.list.retain(|column| !matches!(column.content, Content::Event(_)));
    }

    fn drop_unused(&mut self) {
        if !self.has_events.contains(&true) {
            self.drop_events();
        }
    }

    /// Has each line end with the members of its JSON event that `decoder` has no column for.
    pub fn pass_unknown_members(&mut self, decoder: &mut Decoder) {
        self.has_unknown_members = true;
        decoder.keep_unknown_members(self.list.iter().map(|column| column.name.clone()), EVENT);
    }

    /// The columns of a file that has only the results with this row. Unless they `are_selected`,
    /// it gets the fields of that output in their own order.
    pub fn of_row(&self, row: u32, graph: &Graph, are_selected: bool) -> Columns {
        if self.shapes != Shapes::ByRow {
            return self.clone();
        }
        let shape = row as usize - 1;
        let own =
            self.list.iter().filter_map(|column| match (&column.content, column.path(shape)) {
                (Content::Values(_), None) => None,
                (_, Some(Path { root: Root::Output(_), .. })) if !are_selected => None,
                (_, Some(path)) => {
                    Some(Column::new(&column.name, Content::Values(vec![(0, path.clone())])))
                }
                _ => Some(column.clone()),
            });
        let (list, has_events) = (own.collect(), vec![self.has_events[shape]]);
        let mut columns = Columns { list, shapes: Shapes::OnlyRow(row), has_events, ..*self };
        columns.drop_unused();
        if !are_selected {
            let names = graph.outputs[shape].fields.iter().map(|field| &*field.name);
            let order: HashMap<&str, usize> = names.zip(0..).collect();
            columns.list.sort_by_key(|it| order.get(&*it.name).copied().unwrap_or(usize::MAX));
        }
        columns
    }

    /// Whether lines of `shape` have `column`.
    pub fn has(&self, shape: usize, column: &Column) -> bool {
        match column.content {
            Content::Event(_) => self.has_events[shape],
            Content::Values(_) => column.path(shape).is_some(),
            _ => true,
        }
    }
}

/// The name of the output that each result leaves by.
pub fn output_names(outputs: &[Output]) -> Content {
    let name = |shape| (shape, Path::new(Root::Output(shape), Kind::String));
    Content::Values((0..outputs.len()).map(name).collect())
}

/// Columns in which the values of one name share a column, whichever shapes they are in.
#[derive(Default)]
pub struct Merged {
    pub columns: Vec<Column>,
    /// The first column of each name.
    positions: HashMap<String, usize>,
}

impl Merged {
    pub fn has(&self, name: &str) -> bool {
        self.positions.contains_key(name)
    }

    pub fn push(&mut self, column: Column) {
        self.positions.entry_ref(&column.name).or_insert(self.columns.len());
        self.columns.push(column);
    }

    /// Gives `shape` a value of this name, unless it has one.
    pub fn add(&mut self, name: &str, shape: usize, path: Path) {
        match self.positions.get(name).map(|&at| &mut self.columns[at].content) {
            None => self.push(Column::new(name, Content::Values(vec![(shape, path)]))),
            Some(Content::Values(paths)) => {
                if let Err(at) = paths.binary_search_by_key(&shape, |&(shape, _)| shape) {
                    paths.insert(at, (shape, path));
                }
            }
            Some(_) => {}
        }
    }
}
