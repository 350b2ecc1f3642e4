//! From results to lists and dicts. Copying a dict is far quicker than filling one.

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Release};

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyList, PyString};
use rowmatch::{Field, Kind, Matcher, Record, Value};

use crate::scalars::{Content, Scalars, made_once};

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
    /// How many there are, and the [`Code`] of each cell, from the first match on. Those of a row
    /// lie side by side, where its cells would each miss the cache several times.
    Codes(usize, PyOnceLock<Box<[AtomicU32]>>),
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
            [] if rows > MOST_KEPT => (vec![layout(None)], Rows::Codes(rows, PyOnceLock::new())),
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
            Rows::Codes(rows, codes) => {
                let width = self.layouts[0].members.len();
                let zeros = || Ok((0..rows * width).map(|_| AtomicU32::new(0)).collect());
                self.of_codes(py, record, &made_once(py, codes, zeros)?[row * width..][..width])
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

    fn of_codes<'py>(
        &self,
        py: Python<'py>,
        record: Record<'_>,
        codes: &[AtomicU32],
    ) -> PyResult<Bound<'py, PyDict>> {
        let layout = &self.layouts[0];
        let dict = layout.first(py, &|at| record.value(at))?.dict.bind(py).copy()?;
        for (member, cell) in layout.members.iter().zip(codes) {
            match (Code::unpack(cell.load(Acquire)), &member.objects) {
                (Code::Whole(number), _) => dict.set_item(&member.name, number)?,
                (Code::Shared(slot), Objects::Scalars(scalars)) => {
                    dict.set_item(&member.name, scalars.shared(py, slot))?;
                }
                (known, objects) => {
                    let value = record.value(member.at);
                    if let Code::Unknown = known {
                        let found = match objects {
                            Objects::Scalars(scalars) if !self.is_fresh(member.at) => {
                                Code::of(py, &value, scalars)?
                            }
                            _ => Code::Unshared,
                        };
                        cell.store(found.pack(), Release);
                    }
                    member.set(&dict, &value)?;
                }
            }
        }
        Ok(dict)
    }

    fn is_fresh(&self, position: usize) -> bool {
        self.fresh.binary_search(&position).is_ok()
    }
}

/// Where the object of a cell comes from.
#[derive(Clone, Copy)]
enum Code {
    /// Its row has not matched yet.
    Unknown,
    Unshared,
    /// A slot of its column's [`Scalars`].
    Shared(usize),
    /// A number of 31 bits.
    Whole(i32),
}

impl Code {
    fn of(py: Python<'_>, value: &Value<'_>, scalars: &Scalars) -> PyResult<Code> {
        const WHOLE: Range<i64> = -(1 << 30)..1 << 30;
        Ok(match *value {
            Value::Int(number) if WHOLE.contains(&number.into()) => Code::Whole(number),
            Value::Long(number) if WHOLE.contains(&number) => Code::Whole(number as i32),
            _ => scalars.slot_of(py, value)?.map_or(Code::Unshared, Code::Shared),
        })
    }

    fn pack(self) -> u32 {
        match self {
            Code::Unknown => 0,
            Code::Unshared => 2,
            Code::Shared(slot) => (slot as u32 + 2) << 1,
            Code::Whole(number) => (number << 1 | 1) as u32,
        }
    }

    #[inline]
    fn unpack(bits: u32) -> Code {
        match bits {
            0 => Code::Unknown,
            2 => Code::Unshared,
            _ if bits & 1 == 0 => Code::Shared((bits >> 1) as usize - 2),
            _ => Code::Whole(bits as i32 >> 1),
        }
    }
}

/// Makes the objects of one type.
pub enum Objects {
    Scalars(Scalars),
    Lists(Box<Objects>),
    Dicts(Dicts),
}

impl Objects {
    /// Each scalar in them may share so many values, which is a power of two.
    pub fn new(py: Python<'_>, kind: &Kind, shared: usize) -> Objects {
        match kind.plain() {
            Kind::List(element) => Objects::Lists(Objects::new(py, &element.kind, shared).into()),
            Kind::Record(fields) => Objects::Dicts(Dicts::new(
                fields.iter().enumerate().map(|(at, field)| Member::new(py, field, at, shared)),
            )),
            _ => Objects::Scalars(Scalars::new(kind, shared)),
        }
    }

    pub fn make<'py>(&self, py: Python<'py>, value: &Value<'_>) -> PyResult<Bound<'py, PyAny>> {
        match (self, value) {
            (Objects::Scalars(scalars), _) => scalars.get(py, value),
            (Objects::Lists(elements), Value::List(items)) => {
                let items = items.iter().map(|item| Item(elements.make(py, item)));
                PyList::new(py, items).map(Bound::into_any)
            }
            (Objects::Dicts(dicts), Value::Record(items)) => {
                dicts.make(py, |at| items[at]).map(Bound::into_any)
            }
            (_, Value::Null) => Ok(py.None().into_bound(py)),
            _ => unreachable!("{value} has another type than its field"),
        }
    }
}

/// Makes dicts that have the same keys. Each starts as a copy of the first, and gets what differs.
pub struct Dicts {
    members: Vec<Member>,
    first: PyOnceLock<Template>,
}

struct Template {
    dict: Py<PyDict>,
    /// What it has for each member. In place of a value without a `Content`, it has None.
    contents: Vec<Content<Box<str>>>,
}

impl Dicts {
    fn new(members: impl Iterator<Item = Member>) -> Dicts {
        Dicts { members: members.collect(), first: PyOnceLock::new() }
    }

    #[inline]
    fn make<'py, 'a>(
        &self,
        py: Python<'py>,
        value_at: impl Fn(usize) -> Value<'a>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let first = self.first(py, &value_at)?;
        let dict = first.dict.bind(py).copy()?;
        for (member, content) in self.members.iter().zip(&first.contents) {
            let value = value_at(member.at);
            if !Content::of(&value).is_some_and(|it| it.is(content)) {
                member.set(&dict, &value)?;
            }
        }
        Ok(dict)
    }

    #[inline]
    fn first<'a>(
        &self,
        py: Python<'_>,
        value_at: &dyn Fn(usize) -> Value<'a>,
    ) -> PyResult<&Template> {
        made_once(py, &self.first, || self.template(py, value_at))
    }

    #[cold]
    fn template<'a>(
        &self,
        py: Python<'_>,
        value_at: &dyn Fn(usize) -> Value<'a>,
    ) -> PyResult<Template> {
        let (dict, mut contents) = (PyDict::new(py), Vec::new());
        for member in &self.members {
            let value = value_at(member.at);
            let content = Content::of(&value);
            member.set(&dict, if content.is_some() { &value } else { &Value::Null })?;
            contents.push(content.unwrap_or(Content::NULL).owned());
        }
        Ok(Template { dict: dict.unbind(), contents })
    }
}

/// A key of a dict.
struct Member {
    /// The name of its field, with the hash that a dict needs.
    name: Py<PyString>,
    /// The position of its value in a result or a record.
    at: usize,
    objects: Objects,
}

impl Member {
    fn new(py: Python<'_>, field: &Field, at: usize, shared: usize) -> Member {
        let objects = Objects::new(py, &field.ty.kind, shared);
        Member { name: PyString::intern(py, &field.name).unbind(), at, objects }
    }

    #[inline]
    fn set(&self, dict: &Bound<'_, PyDict>, value: &Value<'_>) -> PyResult<()> {
        dict.set_item(&self.name, &self.objects.make(dict.py(), value)?)
    }
}

/// Lets a list be made at its full size from items that may fail.
struct Item<'py, T>(PyResult<Bound<'py, T>>);

impl<'py, T> IntoPyObject<'py> for Item<'py, T> {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    #[inline]
    fn into_pyobject(self, _: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.0.map(Bound::into_any)
    }
}
