//! From the results of an event to a list of dicts.

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyList};
use rowmatch::{Field, Kind, Matcher, Record, Value};

use crate::cells::Cells;
use crate::objects::{Dicts, Item, Member};
use crate::scalars::made_once;

/// The most rows whose dicts are kept, at about half a kilobyte each. More would miss the cache.
const MOST_KEPT: usize = 1 << 13;

/// How many of its values a computed field shares among results, and how many a column does.
const SHARED_COMPUTED: usize = 32;
const SHARED_CELLS: usize = 1024;

/// Makes the dicts of one model's results.
pub struct ResultWriter {
    /// One for each output, or else one for all rows.
    layouts: Vec<Dicts>,
    rows: Rows,
    /// The fields of a lone table that are made anew each time: computed ones, lists and records.
    fresh: Vec<usize>,
}

/// What is remembered of the rows that have matched.
enum Rows {
    /// Nothing, since they are the outputs of a flow or a decision.
    Outputs,
    /// The dict of each.
    Kept(Box<[PyOnceLock<Py<PyDict>>]>),
    /// How many there are, and their cells, which take memory from the first match on.
    Cells(usize, PyOnceLock<Cells>),
}

impl ResultWriter {
    pub fn new(py: Python<'_>, matcher: &Matcher) -> ResultWriter {
        let rows = matcher.table().rows;
        let is_computed = |at: usize| matcher.computed().binary_search(&at).is_ok();
        let cells = (4 * rows).next_power_of_two().clamp(2, SHARED_CELLS);
        let member = |(field, at): (&Field, usize)| {
            Member::new(py, field, at, if is_computed(at) { SHARED_COMPUTED } else { cells })
        };
        let layout = |output| Dicts::new(matcher.members(output).map(member));
        let is_fresh = |&(field, at): &(&Field, usize)| {
            is_computed(at) || matches!(field.ty.kind.plain(), Kind::List(_) | Kind::Record(_))
        };
        let (layouts, rows) = match matcher.outputs() {
            [] if rows > MOST_KEPT => (vec![layout(None)], Rows::Cells(rows, PyOnceLock::new())),
            [] => (vec![layout(None)], Rows::Kept((0..rows).map(|_| PyOnceLock::new()).collect())),
            outputs => (outputs.iter().map(Some).map(layout).collect(), Rows::Outputs),
        };
        let fresh = matcher.members(None).filter(is_fresh).map(|(_, at)| at).collect();
        ResultWriter { layouts, rows, fresh }
    }

    #[inline]
    pub fn list<'py>(
        &self,
        py: Python<'py>,
        decision: rowmatch::Decision<'_>,
    ) -> PyResult<Bound<'py, PyList>> {
        PyList::new(py, decision.records().map(|record| Item(self.dict(py, record))))
    }

    #[inline]
    fn dict<'py>(&self, py: Python<'py>, record: Record<'_>) -> PyResult<Bound<'py, PyDict>> {
        let row = record.row() as usize - 1;
        match &self.rows {
            Rows::Outputs => self.layouts[row].make(py, |at| record.value(at)),
            Rows::Kept(dicts) => self.copy_of_kept(py, record, &dicts[row]),
            Rows::Cells(rows, cells) => {
                let layout = &self.layouts[0];
                let cells = made_once(py, cells, || Ok(Cells::new(*rows, layout.members.len())))?;
                cells.dict(py, record, layout, |at| self.is_fresh(at))
            }
        }
    }

    #[inline]
    fn copy_of_kept<'py>(
        &self,
        py: Python<'py>,
        record: Record<'_>,
        slot: &PyOnceLock<Py<PyDict>>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let layout = &self.layouts[0];
        let cell = |at| if self.is_fresh(at) { Value::Null } else { record.value(at) };
        let dict =
            made_once(py, slot, || layout.make(py, cell).map(Bound::unbind))?.bind(py).copy()?;
        self.fresh.iter().try_for_each(|&at| layout.members[at].set(&dict, &record.value(at)))?;
        Ok(dict)
    }

    fn is_fresh(&self, position: usize) -> bool {
        self.fresh.binary_search(&position).is_ok()
    }
}
