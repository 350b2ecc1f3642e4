//! The dicts of a table that is too large to keep one for each row.
//!
//! To read a cell from its column misses the cache several times. So each cell that has been read
//! gets a short code for its object, and those of a row lie side by side.

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Release};

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyDict;
use rowmatch::{Record, Value};

use crate::objects::{Dicts, Member, Objects};
use crate::scalars::made_once;

type Column = Box<[PyOnceLock<Py<PyAny>>]>;

pub struct Cells {
    rows: usize,
    /// Each [`Code`], row after row.
    codes: Box<[AtomicU32]>,
    /// For each column that has more values than it can share, the object of each row.
    own: Box<[PyOnceLock<Column>]>,
}

impl Cells {
    pub fn new(rows: usize, width: usize) -> Cells {
        let codes = (0..rows * width).map(|_| AtomicU32::new(Code::Unknown.pack())).collect();
        Cells { rows, codes, own: (0..width).map(|_| PyOnceLock::new()).collect() }
    }

    /// The dict of `record`, in which the fields that are fresh get new objects.
    pub fn dict<'py>(
        &self,
        py: Python<'py>,
        record: Record<'_>,
        layout: &Dicts,
        is_fresh: impl Fn(usize) -> bool,
    ) -> PyResult<Bound<'py, PyDict>> {
        let (row, width, dict) = (record.row() as usize - 1, self.own.len(), layout.blank(py)?);
        for (member, cell) in layout.members.iter().zip(&self.codes[row * width..][..width]) {
            let mut code = Code::unpack(cell.load(Acquire));
            if let Code::Unknown = code {
                let found = || Code::of(py, &record.value(member.at), member);
                code = if is_fresh(member.at) { Code::Fresh } else { found()? };
                cell.store(code.pack(), Release);
            }
            match (code, &member.objects) {
                (Code::Null, _) => {}
                (Code::Whole(number), _) => dict.set_item(&member.name, number)?,
                (Code::Shared(slot), Objects::Scalars(scalars)) => {
                    dict.set_item(&member.name, scalars.shared(py, slot))?;
                }
                (Code::Own, objects) => {
                    let empty = || Ok((0..self.rows).map(|_| PyOnceLock::new()).collect());
                    let slot = &made_once(py, &self.own[member.at], empty)?[row];
                    let make = || objects.make(py, &record.value(member.at)).map(Bound::unbind);
                    dict.set_item(&member.name, made_once(py, slot, make)?)?;
                }
                _ => member.set(&dict, &record.value(member.at))?,
            }
        }
        Ok(dict)
    }
}

/// Where the object of a cell comes from.
#[derive(Clone, Copy)]
enum Code {
    /// Its row has not matched yet.
    Unknown,
    Null,
    Fresh,
    Own,
    /// A slot of its column's scalars.
    Shared(usize),
    /// A number of 31 bits.
    Whole(i32),
}

impl Code {
    #[cold]
    fn of(py: Python<'_>, value: &Value<'_>, member: &Member) -> PyResult<Code> {
        const WHOLE: Range<i64> = -(1 << 30)..1 << 30;
        let Objects::Scalars(scalars) = &member.objects else { return Ok(Code::Fresh) };
        Ok(match *value {
            Value::Null => Code::Null,
            Value::Int(number) if WHOLE.contains(&number.into()) => Code::Whole(number),
            Value::Long(number) if WHOLE.contains(&number) => Code::Whole(number as i32),
            _ => scalars.slot_of(py, value)?.map_or(Code::Own, Code::Shared),
        })
    }

    fn pack(self) -> u32 {
        match self {
            Code::Unknown => 0,
            Code::Null => 2,
            Code::Fresh => 4,
            Code::Own => 6,
            Code::Shared(slot) => 8 + 2 * slot as u32,
            Code::Whole(number) => (number << 1 | 1) as u32,
        }
    }

    #[inline]
    fn unpack(bits: u32) -> Code {
        match bits {
            0 => Code::Unknown,
            2 => Code::Null,
            4 => Code::Fresh,
            6 => Code::Own,
            _ if bits & 1 == 0 => Code::Shared((bits as usize - 8) / 2),
            _ => Code::Whole(bits as i32 >> 1),
        }
    }
}
