//! Hands out the rows that an object file holds.

use rowmatch_ir::{Field, Kind};

use crate::codegen::Body;
use crate::emit::{Emitter, Reg, U32, WORD, Width};
use crate::interface::layout::{self, Extent};
use crate::interface::{Export, Symbols};

/// Takes a number and the address of a struct. Gives 1 if there is such a row, and writes it.
pub struct GetRow<'a>(pub &'a Export<'a>, pub &'a Symbols);

/// Gives the greatest number that a row has.
pub struct RowCount<'a>(pub &'a Export<'a>);

impl Body for GetRow<'_> {
    fn emit<'e>(&'e self, e: &'e Emitter<'e>) {
        let (&GetRow(export, symbols), [number, out]) = (self, e.enter());
        let (mut row, none) = (number.low_half(), e.cold_label());
        e.jump_unless((row - 1).below(export.row_count()) & out.differs(0), none);
        if let Some([_, rows]) =
            export.plan.graph.only_table().and_then(|_| symbols.renumberings[0])
        {
            row = (e.address(symbols.flat) + rows).element(row, U32);
            e.jump_unless(row, none);
        }
        copy_row(export, symbols, row, out);
        e.ret(e.int(1));
        e.place(none);
        e.ret(e.int(0));
    }
}

impl Body for RowCount<'_> {
    fn emit<'e>(&'e self, e: &'e Emitter<'e>) {
        let [] = e.enter();
        e.ret(e.int(self.0.row_count().into()));
    }
}

/// Writes one of the plan's rows at `out`.
pub fn copy_row<'e>(export: &Export<'_>, symbols: &Symbols, row: Reg<'e>, out: Reg<'e>) {
    let fields = export.rows.map_or(&[][..], |table| &table.fields);
    let start = row.emitter().address(symbols.flat) + symbols.rows;
    copy_struct(symbols, fields, start + (row - 1) * Extent::of_struct(fields).bytes, out);
}

/// Copies member by member, turning offsets into pointers.
fn copy_struct<'e>(symbols: &Symbols, fields: &[Field], from: Reg<'e>, to: Reg<'e>) {
    for (offset, ty) in layout::members(fields) {
        if layout::is_flagged(ty) {
            (to + offset).store_whole((from + offset).load(Width::Bool));
        }
        let [from, to] = [from, to].map(|start| start + (offset + layout::value_offset(ty)));
        let (kind, mut words) = (ty.kind.plain(), layout::words(&ty.kind));
        match kind {
            Kind::Record(fields) => copy_struct(symbols, fields, from, to),
            Kind::String | Kind::List(_) => {
                let run = if *kind == Kind::String { symbols.flat } else { symbols.linked };
                let offset = from.load(WORD);
                to.store(WORD, offset.select(from.emitter().address(run) + offset, 0));
                words = &words[1..];
            }
            _ => {}
        }
        for &(offset, width) in words {
            (to + offset).store(width, (from + offset).load(width));
        }
    }
}
