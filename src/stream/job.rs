//! What one version of the rules does to each chunk of events, and which outcomes go where.

use std::path::PathBuf;
use std::sync::Arc;

use super::decide::Outcome;
use super::destination::{Container, Place, Target};
use super::layout::Layout;
use super::write::{Head, Part, Verbatim, Writer};
use super::{Emit, Halt, Only, Options, escape};
use crate::formats::Notation;
use crate::formats::csv::Dialect;
use crate::formats::events::{Block, Decoder, Schema, Syntax};
use crate::formats::source::Format;
use crate::matcher::Matcher;

/// What stays the same for every version of the rules.
pub struct Setup {
    pub options: Options,
    pub place: Place,
    pub schema: Schema,
    pub notation: Notation,
    /// The file of the events or else standard input, unless they come from a reader.
    pub events_path: Option<Option<PathBuf>>,
}

pub struct Job {
    pub matcher: Arc<Matcher>,
    pub decoder: Decoder,
    /// One for each destination.
    pub feeds: Vec<Feed>,
    pub warnings: Vec<String>,
    fail_fast: bool,
}

/// Which outcomes go to a destination, and how they are written.
pub struct Feed {
    pub takes: Takes,
    writer: Box<dyn Writer>,
    /// The dialect of the CSV that it writes, if its formulas are to be escaped.
    escapes: Option<Dialect>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Takes {
    All,
    Matched,
    Unmatched,
    Failed,
    /// Those that leave by the port or output of this number.
    Port(u32),
}

/// What a thread has made and not yet written.
#[derive(Default)]
pub struct Pending {
    /// One for each destination.
    pub parts: Vec<Part>,
    pub failures: Vec<String>,
    pub events: usize,
}

impl Setup {
    /// Joins a writer to its place. Formulas are escaped in the header too.
    fn connect(
        &self,
        takes: Takes,
        (writer, container): (Box<dyn Writer>, Container),
        emit: Emit,
        place: Place,
    ) -> (Feed, Target) {
        let plain = |delimiter| Some(Dialect { delimiter, newline: b'\n', padded: false });
        let escapes = match (emit, &self.schema.syntax, container) {
            _ if self.options.exact => None,
            (Emit::Events, Syntax::Csv(header, _), _) => Some(header.dialect),
            (Emit::Events, ..) => None,
            (.., Container::File(Format::Csv)) => plain(b','),
            (.., Container::File(Format::Tsv)) => plain(b'\t'),
            _ => None,
        };
        let mut head = writer.head();
        let escaped = match (&mut head, escapes) {
            (Head::Text(header), Some(dialect)) => escape::formulas(header, 0, dialect),
            _ => 0,
        };
        (Feed { takes, writer, escapes }, Target { place, container, head, escaped, emit })
    }
}

impl Feed {
    fn takes(&self, outcome: &Outcome<'_>) -> bool {
        match (self.takes, outcome.answer) {
            (takes, Err(_)) => takes == Takes::Failed || self.writer.shows_failures(),
            (Takes::All, _) => true,
            (Takes::Matched, _) => outcome.is_match(),
            (Takes::Unmatched, _) => !outcome.is_match(),
            (Takes::Failed | Takes::Port(_), _) => false,
        }
    }
}

impl Job {
    /// The job, and where each of its feeds leads.
    pub fn new(matcher: Arc<Matcher>, setup: &Setup) -> Result<(Job, Vec<Target>), String> {
        let Setup { options, place, schema, .. } = setup;
        let layout = Layout::new(options, place, &matcher)?.for_events_in(schema.format);
        let notation = Notation { timezone: matcher.timezone(), ..setup.notation.clone() };
        let mut decoder = Decoder::new(schema, matcher.input(), &notation)?;
        let (columns, mut feeds) = (layout.columns(&mut decoder)?, Vec::new());
        for (port, place) in layout.places()? {
            let takes = match (port, layout.only) {
                (Some(port), _) => Takes::Port(port),
                (_, None) => Takes::All,
                (_, Some(Only::Matched)) => Takes::Matched,
                (_, Some(Only::Unmatched)) => Takes::Unmatched,
            };
            let are_selected = !options.select.is_empty();
            let own = port.map(|port| columns.of_row(port, matcher.graph(), are_selected));
            let writer = layout.writer(own.as_ref().unwrap_or(&columns), &mut decoder)?;
            feeds.push(setup.connect(takes, writer, layout.emit, place));
        }
        if let Some(path) = &options.rejects {
            let writer = (Box::new(Verbatim::new(schema)) as _, schema.format.into());
            feeds.push(setup.connect(
                Takes::Failed,
                writer,
                Emit::Events,
                Place::File(path.clone()),
            ));
        }
        let (warnings, fail_fast) = (warnings(&layout, &decoder), options.fail_fast);
        let (feeds, targets) = feeds.into_iter().unzip();
        Ok((Job { matcher, decoder, feeds, warnings, fail_fast }, targets))
    }

    /// The outcomes of each port that has a destination, found in one pass however many there are.
    fn by_port<'a>(&self, outcomes: &[Outcome<'a>]) -> Vec<Vec<Outcome<'a>>> {
        let ports = self.feeds.iter().filter(|feed| matches!(feed.takes, Takes::Port(_)));
        let mut by_port = vec![Vec::<Outcome<'_>>::new(); ports.count()];
        for outcome in if by_port.is_empty() { &[] } else { outcomes } {
            for &port in outcome.matched() {
                let taken = &mut by_port[port as usize - 1];
                if taken.last().is_none_or(|last| last.event != outcome.event) {
                    taken.push(*outcome);
                }
            }
        }
        by_port
    }

    /// Writes outcomes for every destination that takes them.
    pub fn write(
        &self,
        block: &Block<'_>,
        outcomes: &[Outcome<'_>],
        pending: &mut Pending,
    ) -> Result<(), Halt> {
        let first_failure = outcomes.iter().position(|outcome| outcome.answer.is_err());
        let last = first_failure.filter(|_| self.fail_fast);
        let outcomes = last.map_or(outcomes, |last| &outcomes[..=last]);
        pending.events += outcomes.len();
        let later = &outcomes[first_failure.unwrap_or(outcomes.len())..];
        let failures = later.iter().filter_map(|outcome| outcome.answer.err());
        let origin = &self.decoder.schema.origin;
        pending.failures.extend(failures.map(|why| format!("{origin}, {why}")));
        let by_port = self.by_port(outcomes);
        for (feed, part) in self.feeds.iter().zip(&mut pending.parts) {
            let start = part.text.len();
            match (feed.takes, first_failure) {
                (Takes::Port(port), _) => match &by_port[port as usize - 1][..] {
                    [] => {}
                    taken => feed.writer.write(block, taken, part)?,
                },
                (Takes::All, None) => feed.writer.write(block, outcomes, part)?,
                (Takes::Matched, None) if outcomes.iter().all(Outcome::is_match) => {
                    feed.writer.write(block, outcomes, part)?
                }
                (Takes::Failed, None) => {}
                _ => {
                    // Which outcomes are taken is hard to predict, so nothing branches on it.
                    let (mut taken, mut count) = (outcomes.to_vec(), 0);
                    for outcome in outcomes {
                        taken[count] = *outcome;
                        count += usize::from(feed.takes(outcome));
                    }
                    feed.writer.write(block, &taken[..count], part)?;
                }
            }
            if let Some(dialect) = feed.escapes {
                part.escaped += escape::formulas(&mut part.text, start, dialect);
            }
        }
        if last.is_some() { Err(Halt::EventFailed) } else { Ok(()) }
    }
}

/// Of the columns that would be lost, and the fields that have no column.
fn warnings(layout: &Layout<'_>, decoder: &Decoder) -> Vec<String> {
    let lost = layout.lost(decoder).map(|name| {
        format!("no output has the column `{name}`, as each lists its fields; --select can name it")
    });
    let missing = decoder.input.iter().zip(&decoder.positions).filter(|(_, at)| at.is_none());
    let missing = missing.map(|(field, _)| {
        format!("{} has no column `{}`, so that field is null", decoder.schema.origin, field.name)
    });
    lost.chain(missing).collect()
}
