//! From values to lists and dicts. Copying a dict is far quicker than filling one.

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyList, PyString};
use rowmatch::{Field, Kind, Value};

use crate::scalars::{Content, Scalars, made_once};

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
    pub members: Vec<Member>,
    first: PyOnceLock<Template>,
    blank: PyOnceLock<Template>,
}

struct Template {
    dict: Py<PyDict>,
    /// What it has for each member. In place of a value without a `Content`, it has None.
    contents: Vec<Content<Box<str>>>,
}

impl Dicts {
    pub fn new(members: impl Iterator<Item = Member>) -> Dicts {
        Dicts { members: members.collect(), first: PyOnceLock::new(), blank: PyOnceLock::new() }
    }

    #[inline]
    pub fn make<'py, 'a>(
        &self,
        py: Python<'py>,
        value_at: impl Fn(usize) -> Value<'a>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let first = made_once(py, &self.first, || self.template(py, &value_at))?;
        let dict = first.dict.bind(py).copy()?;
        for (member, content) in self.members.iter().zip(&first.contents) {
            let value = value_at(member.at);
            if !Content::of(&value).is_some_and(|it| it.is(content)) {
                member.set(&dict, &value)?;
            }
        }
        Ok(dict)
    }

    /// A dict with nothing but None in it.
    #[inline]
    pub fn blank<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        made_once(py, &self.blank, || self.template(py, &|_| Value::Null))?.dict.bind(py).copy()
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
pub struct Member {
    /// The name of its field, with the hash that a dict needs.
    pub name: Py<PyString>,
    /// The position of its value in a result or a record.
    pub at: usize,
    pub objects: Objects,
}

impl Member {
    pub fn new(py: Python<'_>, field: &Field, at: usize, shared: usize) -> Member {
        let objects = Objects::new(py, &field.ty.kind, shared);
        Member { name: PyString::intern(py, &field.name).unbind(), at, objects }
    }

    #[inline]
    pub fn set(&self, dict: &Bound<'_, PyDict>, value: &Value<'_>) -> PyResult<()> {
        dict.set_item(&self.name, &self.objects.make(dict.py(), value)?)
    }
}

/// Lets a list be made at its full size from items that may fail.
pub struct Item<'py, T>(pub PyResult<Bound<'py, T>>);

impl<'py, T> IntoPyObject<'py> for Item<'py, T> {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    #[inline]
    fn into_pyobject(self, _: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.0.map(Bound::into_any)
    }
}
