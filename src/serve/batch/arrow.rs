//! A batch as an Arrow stream. The reply has a row for each event, with the members of its JSON.

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::Arc;

use arrow_array::builder::{Int64Builder, ListBuilder, MapBuilder, StringBuilder};
use arrow_array::{ArrayRef, Int64Array, ListArray, RecordBatch, StringArray, StructArray};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_ipc::writer::StreamWriter;
use arrow_schema::Field;
use rowmatch_ir::{ErrorKind, EventError};

use super::pipe::Pipe;
use crate::formats::arrow::ArrowReader;
use crate::formats::events::ArrowStream;
use crate::join::JoinOptions;
use crate::matcher::{Decision, Decisions, Scratch, Trail};
use crate::serve::call::Call;
use crate::serve::outcome::{self, ERROR_PARTS, Outcome, Piece};
use crate::serve::refusal::{Cause, Refusal};

/// About how many results are held at once. Events that have many are taken a few at a time.
const HELD: usize = 1 << 13;

pub fn decide(call: &Call, pipe: &Pipe<'_>) -> Result<(), Refusal> {
    let damaged = |error| {
        Cause::Malformed.because(format!("cannot read the body as an Arrow stream: {error}"))
    };
    let mut stream = ArrowStream::new(pipe, call.site.limits.batch_bytes).map_err(damaged)?;
    let mut decider =
        Decider { call, reader: call.input().model.arrow_reader(), scratch: Scratch::default() };
    let mut piece = Piece::default();
    let (empty, _) = decider.decide(&RecordBatch::new_empty(stream.schema()), &mut piece)?;
    let hash = HashMap::from([("hash".to_owned(), call.version.hash().to_owned())]);
    let schema = empty.schema().as_ref().clone().with_metadata(hash);
    let mut writer = StreamWriter::try_new(Vec::new(), &schema).map_err(unsuitable)?;
    let mut step = 16;
    while let Some(batch) = stream.next_batch().map_err(damaged)? {
        let mut start = 0;
        while start < batch.num_rows() {
            let events = batch.slice(start, step.min(batch.num_rows() - start));
            let (outcomes, results) = decider.decide(&events, &mut piece)?;
            writer.write(&outcomes).map_err(unsuitable)?;
            piece.reply.append(writer.get_mut());
            pipe.send_if_full(&mut piece)?;
            start += events.num_rows();
            step = (HELD * events.num_rows() / results.max(1)).clamp(1, (step * 4).min(HELD));
        }
        pipe.send_if_awaited(&mut piece)?;
    }
    if pipe.next()?.is_some() {
        return Err(Cause::Malformed.because("the body goes on after the end of its Arrow stream"));
    }
    piece.reply.extend(writer.into_inner().map_err(unsuitable)?);
    pipe.send(&mut piece)
}

fn unsuitable(why: impl Display) -> Refusal {
    Cause::Columns.because(why.to_string())
}

struct Decider<'c> {
    call: &'c Call,
    reader: ArrowReader,
    scratch: Scratch,
}

impl Decider<'_> {
    /// The outcomes of `events`, and how many results they have. They are noted in `piece`.
    fn decide(
        &mut self,
        events: &RecordBatch,
        piece: &mut Piece,
    ) -> Result<(RecordBatch, usize), Refusal> {
        let (call, time) = (self.call, outcome::now());
        self.scratch.set_as_of(Some(time));
        let audited = call.site.audit.as_ref().map(|_| self.reader.to_json(events));
        let audited = audited.transpose().map_err(unsuitable)?;
        let batch = self.reader.batch(events).map_err(unsuitable)?;
        let mut attempt = |is_careful: bool| {
            let (mut outcomes, mut noted) = (Outcomes::new(call), Piece::default());
            call.input().matcher.decide_batch(&batch, &mut self.scratch, |at, outcome| {
                let outcome =
                    outcome.and_then(|it| if is_careful { fitting(call, it) } else { Ok(it) });
                call.note(&outcome, audited.as_ref().map(|json| (time, &json[at][..])), &mut noted);
                outcomes.push(outcome);
            });
            let results = outcomes.counts.iter().sum();
            outcomes.finish().map(|outcomes| (outcomes, results, noted))
        };
        // A result that its column cannot hold is rare, and must fail only its own event.
        let (outcomes, results, noted) = attempt(false).or_else(|_| attempt(true))?;
        piece.audit.extend(noted.audit);
        piece.events += noted.events;
        piece.failed += noted.failed;
        Ok((outcomes, results))
    }
}

/// The decision, unless Arrow cannot hold its results.
fn fitting<'a>(call: &Call, decision: Decision<'a>) -> Outcome<'a> {
    let mut alone = Outcomes::new(call);
    alone.push(Ok(decision));
    let advice = "round it in the model, give another `?decimal_scale=`, or send JSON";
    alone
        .finish()
        .map(|_| decision)
        .map_err(|why| EventError::new(ErrorKind::Limit, format!("{why}; {advice}")))
}

/// The columns of the reply, as they grow.
struct Outcomes<'c> {
    call: &'c Call,
    /// Those that have results.
    decisions: Decisions,
    /// For each event, how many results it has and why it failed.
    counts: Vec<usize>,
    errors: Vec<Option<EventError>>,
    rows: Option<MapBuilder<StringBuilder, ListBuilder<Int64Builder>>>,
}

impl<'c> Outcomes<'c> {
    fn new(call: &'c Call) -> Outcomes<'c> {
        let rows =
            || MapBuilder::new(None, StringBuilder::new(), ListBuilder::new(Int64Builder::new()));
        let decisions = Decisions::new(call.input().matcher.clone());
        Outcomes {
            call,
            decisions,
            counts: Vec::new(),
            errors: Vec::new(),
            rows: call.query.trace.then(rows),
        }
    }

    fn push(&mut self, outcome: Outcome<'_>) {
        let decision = outcome.as_ref().ok().copied();
        self.counts.push(decision.map_or(0, |decision| decision.records().len()));
        self.errors.push(outcome.err());
        if let Some(decision) = decision.filter(|decision| decision.first().is_some()) {
            self.decisions.push(Ok(decision));
        }
        if let Some(rows) = &mut self.rows {
            for (table, ids) in
                decision.and_then(Decision::trail).into_iter().flat_map(Trail::tables)
            {
                rows.keys().append_value(table);
                rows.values().append_value(ids.map(Some));
            }
            rows.append(decision.is_some()).expect("each table has its rows");
        }
    }

    fn finish(mut self) -> Result<RecordBatch, Refusal> {
        let rows = self.rows.as_mut().map(|rows| ("rows", Arc::new(rows.finish()) as ArrayRef));
        let columns = [Some(("results", self.results()?)), rows, Some(("error", self.errors()?))];
        let columns = columns.into_iter().flatten().map(|(name, column)| (name, column, true));
        RecordBatch::try_from_iter_with_nullable(columns).map_err(unsuitable)
    }

    fn results(&self) -> Result<ArrayRef, Refusal> {
        let fields = self.decisions.matcher().output();
        let options =
            JoinOptions { scale: Some(self.call.query.decimal_scale), ..JoinOptions::default() };
        let joined = self.decisions.to_arrow(options);
        let columns = joined.columns(&Vec::from_iter(0..fields.len())).map_err(unsuitable)?;
        let records =
            records(fields.iter().map(|field| &*field.name).zip(columns), joined.lines(), None)?;
        let item = Field::new_list_field(records.data_type().clone(), true).into();
        let ends = OffsetBuffer::from_lengths(self.counts.iter().copied());
        let answered = self.errors.iter().map(Option::is_none).collect();
        Ok(Arc::new(ListArray::try_new(item, ends, records, Some(answered)).map_err(unsuitable)?))
    }

    fn errors(&self) -> Result<ArrayRef, Refusal> {
        let errors = || self.errors.iter().map(Option::as_ref);
        let texts = ERROR_PARTS.map(|(name, part)| {
            (name, Arc::new(StringArray::from_iter(errors().map(|it| part(it?)))) as ArrayRef)
        });
        let row: ArrayRef = Arc::new(Int64Array::from_iter(errors().map(|it| it?.row())));
        let failed = errors().map(|error| error.is_some()).collect();
        records(texts.into_iter().chain([("row", row)]), self.errors.len(), Some(failed))
    }
}

fn records<'n>(
    columns: impl Iterator<Item = (&'n str, ArrayRef)>,
    count: usize,
    present: Option<NullBuffer>,
) -> Result<ArrayRef, Refusal> {
    let field = |(name, column): (&str, ArrayRef)| {
        (Field::new(name, column.data_type().clone(), true), column)
    };
    let (fields, columns): (Vec<_>, _) = columns.map(field).unzip();
    Ok(Arc::new(
        StructArray::try_new_with_length(fields.into(), columns, present, count)
            .map_err(unsuitable)?,
    ))
}
