//! Replays a file of events, on several threads.

use std::panic::resume_unwind;

use rowmatch_ir::Pool;
use rowmatch_ir::batch::Batch;

use super::Replay;
use super::columns::{Columns, cell_writer};
use super::counter::{Counter, Tallier, Values};
use super::counts::Counts;
use super::hybrid::{NEW, OLD};
use crate::formats::events::{Block, Chunk, Decoder, Events, Raw, write_on_one_line};
use crate::formats::{Notation, json};

/// Reads the events of a file for both models.
struct Reader {
    decoders: [Decoder; 2],
    /// Whether they read the same, so that one will do.
    are_alike: bool,
    /// The position of the column that divides the events, if no model reads it.
    dividing_column: Option<usize>,
}

impl Replay {
    /// Adds all `events`. Each model has its own notation, as their time zones may differ.
    pub(crate) fn add_file(
        &mut self,
        mut events: Events,
        notations: &[Notation; 2],
        threads: usize,
    ) -> Result<(), String> {
        let (models, schema) = (&self.setup.models, &events.schema);
        let decoder = |side: usize| Decoder::new(schema, models[side].input(), &notations[side]);
        let reader = &Reader {
            decoders: [decoder(OLD)?, decoder(NEW)?],
            are_alike: self.setup.has_one_input && models[OLD].timezone() == models[NEW].timezone(),
            dividing_column: self.position_of_dividing_column(&schema.names),
        };
        let Replay { setup, counts, memories } = self;
        memories.resize_with(threads.max(1), || setup.new_memory());
        let mut next_chunks = || -> Result<Vec<Chunk>, String> {
            std::iter::from_fn(|| events.next_chunk().transpose()).take(threads.max(1)).collect()
        };
        // Each round counts a chunk on each thread, so the tally is the same however many there are.
        let mut chunks = next_chunks()?;
        while !chunks.is_empty() {
            let (setup, earlier) = (&*setup, Some(&*counts));
            let (later, next) = std::thread::scope(|scope| {
                let threads =
                    Vec::from_iter(chunks.iter().zip(&mut *memories).map(|(chunk, memory)| {
                        scope.spawn(move || {
                            let mut counts = Counts::new(&setup.numbers);
                            let tallier = Tallier { setup, counts: &mut counts, earlier };
                            reader.count(chunk, &mut Counter { memory, tallier }).map(|()| counts)
                        })
                    }));
                let next = next_chunks();
                let ended =
                    threads.into_iter().map(|it| it.join().unwrap_or_else(|it| resume_unwind(it)));
                (ended.collect::<Result<Vec<_>, _>>(), next)
            });
            later?.into_iter().for_each(|later| counts.absorb(later));
            chunks = next?;
        }
        Ok(())
    }
}

impl Reader {
    fn count(&self, chunk: &Chunk, counter: &mut Counter<'_>) -> Result<(), String> {
        let [old, new] = &self.decoders;
        if self.are_alike {
            return new.decode(chunk, |block| {
                let batch = &Batch::new(block.len, block.columns.clone())
                    .expect("a block's columns have one length");
                let (place, write_segment) = (&|at| block.place(at), &self.segment_writer(&block)?);
                counter.add_columns(&Columns {
                    batches: [batch; 2],
                    failures: &block.failures,
                    place,
                    write_segment,
                });
                Ok(())
            });
        }
        let (mut values, mut failures) = (Pool::default(), Vec::new());
        old.decode(chunk, |mut block| {
            for at in 0..block.len {
                block.columns.iter().for_each(|column| _ = values.push(column.get(at)));
                failures.push(block.failures.remove(&at));
            }
            Ok::<_, String>(())
        })?;
        let (mut position, width) = (0, old.input.len());
        new.decode(chunk, |block| {
            let (write_segment, mut after, mut segment) =
                (self.segment_writer(&block)?, Vec::new(), Vec::new());
            for at in 0..block.len {
                after.splice(.., block.columns.iter().map(|column| column.get(at)));
                segment.clear();
                write_segment(at, &mut segment);
                // A row of empty cells is an event only to a model that could take it.
                let Some(failure) = failures.get(position) else { return Err(UNEVEN.to_owned()) };
                let before = failure
                    .as_deref()
                    .map_or(Ok(&values.values()[position * width..][..width]), Err);
                let sides =
                    [before, block.failures.get(&at).map_or(Ok(&after[..]), |why| Err(&**why))];
                counter.add(&Values { sides, place: &|| block.place(at), segment: &segment });
                position += 1;
            }
            Ok(())
        })?;
        if position == failures.len() { Ok(()) } else { Err(UNEVEN.to_owned()) }
    }

    /// What appends the JSON of an event's value in the dividing column.
    fn segment_writer<'b>(&self, block: &'b Block<'b>) -> Result<SegmentWriter<'b>, String> {
        let (column, rows) = match (self.dividing_column, &block.raw) {
            (column, Raw::Arrow(batch, _)) => {
                return Ok(Box::new(cell_writer(batch, column, block.arena)?));
            }
            (column, Raw::Text(rows)) => (column, rows),
        };
        Ok(Box::new(move |at, out| {
            match (column.map_or("", |it| rows.cell(at, it)), rows.dialect) {
                ("", _) => out.extend(b"null"),
                (cell, Some(dialect)) => {
                    json::write_string(out, dialect.content(cell, block.arena))
                }
                (cell, None) => write_on_one_line(out, cell),
            }
        }))
    }
}

type SegmentWriter<'b> = Box<dyn Fn(usize, &mut Vec<u8>) + 'b>;

const UNEVEN: &str = "a row of empty cells is an event to only one of the models; remove such rows";
