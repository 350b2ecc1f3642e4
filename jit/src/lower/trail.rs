//! Takes the notes from which the [log](Log) makes an answer's trail, if the plan keeps one.

use std::mem::offset_of;

use rowmatch_ir::Expr;
use rowmatch_ir::graph::TrailEntry;
use rowmatch_runtime::Workspace;
use rowmatch_runtime::helper::Helper;
use rowmatch_runtime::log::{Log, READ, SKIP};

use super::{Call, Known, Lowering};
use crate::emit::{Reg, WORD};

impl<'e> Call<'e> {
    /// Forgets the notes of the last event.
    pub(super) fn begin_trail(self) {
        if self.plan.keeps_trail {
            self.log(offset_of!(Log, len)).store(WORD, self.e.int(0));
        }
    }

    /// Notes that the row of this number has counted in a table, or with 0 that none has.
    pub(super) fn note_row(self, table: usize, row: Reg<'e>) {
        let no_row = TrailEntry { table: table as u32, row: 0 };
        self.note(self.number_of(table, row) | self.e.int(no_row.word()));
    }

    /// Adds a note, and gives its position.
    fn note(self, word: Reg<'e>) -> Reg<'e> {
        let has_room = self.notes().below(self.log(offset_of!(Log, capacity)).load(WORD));
        self.e.unless_usual(has_room, || _ = self.e.call(Helper::GrowLog, &[self.workspace]));
        let position = self.notes();
        self.note_at(position).store(WORD, word);
        self.log(offset_of!(Log, len)).store(WORD, position + 1);
        position
    }

    fn notes(self) -> Reg<'e> {
        self.log(offset_of!(Log, len)).load(WORD)
    }

    fn note_at(self, position: Reg<'e>) -> Reg<'e> {
        self.log(offset_of!(Log, address)).load(WORD) + position * 8
    }

    fn log(self, offset: usize) -> Reg<'e> {
        self.workspace + (offset_of!(Workspace, log) + offset)
    }
}

impl<'e> Lowering<'e> {
    /// [Attempts](Self::attempt) `expr` ahead of need. Its lookups count only if it is read.
    pub(super) fn attempt_early(&mut self, expr: Expr) -> Known<'e> {
        let Some(call) = self.call.filter(|it| it.plan.keeps_trail && self.program.looks_up(expr))
        else {
            return self.attempt(expr);
        };
        let (start, was_early) = (call.notes(), std::mem::replace(&mut self.is_early, true));
        let known = self.attempt(expr);
        self.is_early = was_early;
        Known { skip: Some(call.note(start | self.e.int(SKIP as i64))), ..known }
    }

    /// Lets the lookups before the note at the position `skip` count, if what is being lowered does.
    pub(super) fn note_reading(&self, skip: Reg<'e>) {
        let call = self.call.expect("only a graph has lookups");
        match self.is_early {
            true => _ = call.note(skip | self.e.int(READ as i64)),
            false => call.note_at(skip).store(WORD, skip | self.e.int(SKIP as i64)),
        }
    }
}
