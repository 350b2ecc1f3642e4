//! The options that shape the output, with the defaults that each kind of model gives them.

use rowmatch_ir::graph::ModelKind;

use super::columns::Columns;
use super::destination::{Container, Place};
use super::select;
use super::write::{Batches, Ids, Lines, Style, Verbatim, Writer};
use super::{Emit, Only, Options};
use crate::formats::arrow::Scale;
use crate::formats::events::{Decoder, Schema, Sought, Syntax};
use crate::formats::source::Format;
use crate::matcher::Matcher;

const JSON: Container = Container::File(Format::Json);

pub struct Layout<'a> {
    options: &'a Options,
    place: &'a Place,
    matcher: &'a Matcher,
    /// The format that the user named, by an option or an extension.
    named: Option<Container>,
    pub container: Container,
    pub emit: Emit,
    pub only: Option<Only>,
}

impl Options {
    /// The format that is named, the one that is written, and what it has for each event. A model
    /// that `has_ports` is a filter or a flow.
    fn form(&self, place: &Place, has_ports: bool) -> (Option<Container>, Container, Emit) {
        let extension = if let Place::File(path) = place { Format::of_path(path) } else { None };
        let named = self.to.or(extension).map(Container::File);
        let named = if self.aligned { Some(Container::Table) } else { named };
        let is_table = place.is_terminal() && matches!(self.emit, None | Some(Emit::Flat));
        let container = named.unwrap_or(if is_table { Container::Table } else { JSON });
        // The rows of an unmatched event would say nothing.
        let has_rows = container == JSON && !has_ports && self.only != Some(Only::Unmatched);
        (named, container, self.emit.unwrap_or(if has_rows { Emit::Rows } else { Emit::Flat }))
    }

    /// Whether the columns of the events that the rules do not read may be written.
    #[cfg(feature = "cli")]
    pub(crate) fn may_write_undeclared(&self, output: &super::Output<'_>, has_ports: bool) -> bool {
        let (.., emit) = self.form(&output.place, has_ports);
        matches!(emit, Emit::Flat | Emit::Events)
            || !self.select.is_empty()
            || self.rejects.is_some()
    }
}

/// Whether the results of `matcher` are events in their own right, which leave by its outputs.
pub fn is_flow(matcher: &Matcher) -> bool {
    matcher.graph().kind == ModelKind::Flow
}

/// The names of a filter's ports or a flow's outputs.
pub fn ports(matcher: &Matcher) -> Vec<&str> {
    let outputs = matcher.outputs().iter().filter(|_| is_flow(matcher)).map(|output| &output.name);
    let ports = matcher.graph().only_table().into_iter().flat_map(|table| table.ports());
    outputs.chain(ports).map(String::as_str).collect()
}

impl<'a> Layout<'a> {
    pub fn new(
        options: &'a Options,
        place: &'a Place,
        matcher: &'a Matcher,
    ) -> Result<Layout<'a>, String> {
        let has_ports = !ports(matcher).is_empty();
        let (named, container, emit) = options.form(place, has_ports);
        let is_apart = matches!(place, Place::Folder(_));
        let passes_events = has_ports && matches!(emit, Emit::Flat | Emit::Events);
        let only = options.only.or(passes_events.then_some(Only::Matched));
        Err(match emit {
            Emit::Rows | Emit::Ids if container != JSON => {
                "--emit rows and --emit ids write JSON Lines; in other formats, --select row gives row numbers"
            }
            Emit::Ids | Emit::Events if !options.select.is_empty() => "--select needs --emit rows or --emit flat",
            _ if is_apart && !has_ports => "--out-dir is for filters and flows; give -o FILE",
            _ if is_apart && (options.emit.is_some() || options.only.is_some()) => {
                "--out-dir takes neither --emit nor --only"
            }
            _ if options.decimal_scale > 38 => "--decimal-scale is at most 38",
            _ => return Ok(Layout { options, place, matcher, named, container, emit, only }),
        }
        .into())
    }

    /// Takes the defaults that depend on the format of the events, which a file that holds one
    /// port keeps.
    pub fn for_events_in(mut self, format: Format) -> Layout<'a> {
        let is_filter = !is_flow(self.matcher) && !ports(self.matcher).is_empty();
        let has_one_port = self.is_apart() || is_filter && ports(self.matcher).len() == 1;
        if has_one_port && self.options.emit.is_none() {
            self.container = self.named.unwrap_or(format.into());
            let is_unchanged = self.options.select.is_empty() && !self.matcher.keeps_trail();
            if is_filter && self.container == format.into() && is_unchanged {
                self.emit = Emit::Events;
            }
        }
        self
    }

    fn is_apart(&self) -> bool {
        matches!(self.place, Place::Folder(_))
    }

    /// Whether each column of the output has a type.
    fn is_typed(&self) -> bool {
        matches!(self.container, Container::File(Format::Parquet | Format::Arrow | Format::Xlsx))
    }

    /// Whether it has columns with a type for the input fields as they came.
    pub fn has_typed_input(&self) -> bool {
        self.is_typed() && !(self.has_flow_results() && self.options.select.is_empty())
    }

    /// Whether the lines are a flow's results, and not its events.
    fn has_flow_results(&self) -> bool {
        is_flow(self.matcher) && self.only != Some(Only::Unmatched)
    }

    /// Whether it has a line per result, in which no columns are selected.
    fn is_whole_and_flat(&self) -> bool {
        self.emit == Emit::Flat && self.options.select.is_empty()
    }

    /// Whether it has every column of the events that the rules do not read.
    fn has_all_undeclared(&self) -> bool {
        let is_open = || self.matcher.outputs().iter().any(|output| output.is_open);
        self.is_whole_and_flat() && (!self.has_flow_results() || is_open())
    }

    /// The selected names that can only be found among the columns of the events.
    fn selected_of_events(&self) -> impl Iterator<Item = &'a str> {
        let has_results = self.has_flow_results() || !is_flow(self.matcher);
        let names = self.options.select.iter().map(|name| name.trim());
        names.filter(move |name| !(has_results && select::is_of_results(name, self.matcher)))
    }

    /// Whether columns of the events that the rules do not read are written.
    pub fn needs_undeclared_columns(&self) -> bool {
        // In flat output, a table's column yields its name to the event's.
        let may_yield = self.emit == Emit::Flat && !is_flow(self.matcher);
        self.options.rejects.is_some()
            || self.emit == Emit::Events
            || may_yield
            || self.has_all_undeclared()
            || self.selected_of_events().next().is_some()
    }

    /// Whether the columns of JSON events must be known beforehand. From JSON to JSON, a flow
    /// passes on whatever members each event has.
    pub fn needs_survey(&self) -> bool {
        let passes_members = self.has_flow_results() && self.container == JSON;
        self.has_all_undeclared() && !passes_members || self.selected_of_events().next().is_some()
    }

    /// What a survey must find.
    pub fn sought(&self) -> Sought<'a> {
        let names =
            self.selected_of_events().filter_map(|it| select::event_column(it, self.matcher));
        match (self.is_typed(), self.options.select.is_empty()) {
            (true, _) => Sought::Types,
            (false, true) => Sought::Names,
            (false, false) => Sought::Some(names.collect()),
        }
    }

    /// Where the output goes: to a file for each port in the folder, or all to one place.
    pub fn places(&self) -> Result<Vec<(Option<u32>, Place)>, String> {
        let Place::Folder(folder) = self.place else { return Ok(vec![(None, self.place.clone())]) };
        std::fs::create_dir_all(folder)
            .map_err(|error| format!("cannot write {}: {error}", folder.display()))?;
        let file =
            |name| Place::File(folder.join(format!("{name}.{}", self.container.extension())));
        Ok((1..).zip(ports(self.matcher)).map(|(port, name)| (Some(port), file(name))).collect())
    }

    /// The columns of the output. Those of a flow are for all its outputs together.
    pub fn columns(&self, decoder: &mut Decoder) -> Result<Columns, String> {
        let (matcher, select) = (self.matcher, &self.options.select[..]);
        let flat = self.emit == Emit::Flat;
        let mut columns = match (is_flow(matcher), self.has_flow_results()) {
            (true, true) => Columns::of_flow(matcher, decoder, flat),
            (true, false) => Columns::of_events(decoder),
            (false, _) => Columns::of_table(matcher, decoder, flat),
        };
        let is_port_plain = match ports(matcher).len() {
            count @ 1.. => !is_flow(matcher) && (count == 1 || self.is_apart()),
            0 => false,
        };
        if !select.is_empty() {
            return select::choose(columns, select, matcher, decoder);
        } else if is_port_plain && flat {
            columns = Columns::of_events(decoder);
        } else if !flat {
            columns.drop_events();
        }
        if matcher.keeps_trail() {
            select::add_trail(&mut columns);
        }
        let is_json = matches!(decoder.schema.syntax, Syntax::Json);
        if is_json && self.has_all_undeclared() {
            match self.needs_survey() {
                true => decoder.refuse_unknown_members(),
                false => columns.pass_unknown_members(decoder),
            }
        }
        Ok(columns)
    }

    /// The names of the events' columns that are lost, although nothing was selected.
    pub fn lost<'d>(&self, decoder: &'d Decoder) -> impl Iterator<Item = &'d String> {
        let loses = self.is_whole_and_flat() && !self.has_all_undeclared();
        let names = decoder.schema.names.iter().enumerate();
        names.filter(move |&(at, _)| loses && decoder.input_at(at).is_none()).map(|(_, name)| name)
    }

    /// The writer of `columns`, and the format that it writes.
    pub fn writer(
        &self,
        columns: &Columns,
        decoder: &mut Decoder,
    ) -> Result<(Box<dyn Writer>, Container), String> {
        let matcher = self.matcher;
        let style = match (self.emit, self.container) {
            (Emit::Ids, _) => return Ok((Box::new(Ids(matcher.graph().clone())), JSON)),
            (Emit::Events, _) => return self.verbatim(&decoder.schema),
            (Emit::Rows, _) => Style::JsonArrays,
            (_, JSON) => Style::JsonObjects,
            (_, Container::File(Format::Tsv)) => Style::Delimited(b'\t'),
            (_, container) if self.is_typed() => {
                let batches = Batches::new(columns, decoder, matcher, self.scale())?;
                return Ok((Box::new(batches), container));
            }
            _ => Style::Delimited(b','),
        };
        Ok((Box::new(Lines::new(style, columns, decoder, matcher)?), self.container))
    }

    fn verbatim(&self, events: &Schema) -> Result<(Box<dyn Writer>, Container), String> {
        if self.named.is_some_and(|named| named != events.format.into()) {
            return Err("--emit events keeps the format of the input".into());
        }
        Ok((Box::new(Verbatim::new(events)), events.format.into()))
    }

    /// A workbook alone needs no scale beforehand.
    fn scale(&self) -> Scale {
        match self.container {
            Container::File(Format::Xlsx) => Scale::Largest,
            _ => Scale::Fixed(self.options.decimal_scale),
        }
    }
}
