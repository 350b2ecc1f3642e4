//! Values that own what they borrow: constants and table cells.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use bumpalo::Bump;

use crate::pages::Pages;
use crate::{Table, Value};

/// A growing list of values, together with the text and elements that they point to.
#[derive(Default)]
pub struct Pool {
    /// These borrow from the other fields, and only leave the pool with its own lifetime.
    values: Vec<Value<'static>>,
    arena: Bump,
    lenders: Vec<Arc<Pool>>,
    _pages: Option<Box<Pages>>,
}

// SAFETY: `Bump` is not `Sync` because it allocates through `&self`. The pool only touches it
// through `&mut self`.
unsafe impl Sync for Pool {}

impl Pool {
    /// Appends a deep copy of `value`, and returns its position.
    pub fn push(&mut self, value: Value<'_>) -> u32 {
        let copy = value.copy_into(&self.arena);
        // SAFETY: the arena never moves or frees what it holds until the pool is cleared, and
        // `values` shortens the lifetime again.
        self.values.push(unsafe { std::mem::transmute::<Value<'_>, Value<'static>>(copy) });
        (self.values.len() - 1) as u32
    }

    /// Appends `constant` without copying it, and returns its position.
    pub fn share(&mut self, constant: &Constant) -> u32 {
        self.lenders.push(constant.0.clone());
        self.values.push(constant.0.values[0]);
        (self.values.len() - 1) as u32
    }

    /// Forgets the values, and keeps their memory for the next.
    pub fn clear(&mut self) {
        self.values.clear();
        self.lenders.clear();
        self.arena.reset();
    }

    /// The values, in the order in which they were pushed.
    #[inline]
    pub fn values(&self) -> &[Value<'_>] {
        &self.values
    }
}

impl fmt::Debug for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.values().fmt(f)
    }
}

impl Value<'_> {
    /// A deep copy that borrows from `arena` alone.
    #[inline]
    pub fn copy_into(self, arena: &Bump) -> Value<'_> {
        match self {
            Value::String(text) => Value::String(arena.alloc_str(text)),
            Value::List(items) => Value::List(copy_all(items, arena)),
            Value::Record(items) => Value::Record(copy_all(items, arena)),
            Value::Null
            | Value::Bool(_)
            | Value::Int(_)
            | Value::Long(_)
            | Value::Double(_)
            | Value::Decimal(_)
            | Value::Date(_)
            | Value::Time(_)
            | Value::DateTime(_)
            | Value::Instant(_)
            | Value::Duration(_)
            | Value::Ip(_) => {
                // SAFETY: none of these borrows anything.
                unsafe { std::mem::transmute::<Value<'_>, Value<'static>>(self) }
            }
        }
    }
}

fn copy_all<'a>(items: &[Value<'_>], arena: &'a Bump) -> &'a [Value<'a>] {
    arena.alloc_slice_fill_with(items.len(), |at| items[at].copy_into(arena))
}

/// One owned value. Clones share it, at one address.
#[derive(Clone, Debug)]
pub struct Constant(Arc<Pool>);

impl Constant {
    /// A deep copy of `value`.
    pub fn new(value: Value<'_>) -> Constant {
        let mut pool = Pool { values: Vec::with_capacity(1), ..Pool::default() };
        pool.push(value);
        Constant(Arc::new(pool))
    }

    /// A list of all the cells of `table`, row after row. Their text stays where it is.
    pub fn of_cells(table: &Table) -> Constant {
        let lenders = Vec::from_iter(table.columns.iter().map(|it| it.dictionary.clone()));
        let (arena, width) = (Bump::new(), table.columns.len());
        let cell = |at: usize| table.columns[at % width].get(at / width);
        let count = table.rows * width;
        let mut pages = Pages::huge(count * size_of::<Value<'_>>()).map(Box::new);
        let cells =
            Value::List(match pages.as_mut().map(|it| it.as_mut_ptr().cast::<Value<'_>>()) {
                // SAFETY: pages are aligned, and these have room for the cells, which are all written.
                Some(first) => unsafe {
                    (0..count).for_each(|at| first.add(at).write(cell(at)));
                    std::slice::from_raw_parts(first, count)
                },
                None => arena.alloc_slice_fill_with(count, cell),
            });
        // SAFETY: the list lies in the arena or the pages and its cells point into the lenders, all
        // of which the pool keeps unchanged.
        let values = vec![unsafe { std::mem::transmute::<Value<'_>, Value<'static>>(cells) }];
        Constant(Arc::new(Pool { values, arena, lenders, _pages: pages }))
    }

    /// The value.
    #[inline]
    pub fn get(&self) -> Value<'_> {
        self.0.values()[0]
    }
}

impl PartialEq for Constant {
    fn eq(&self, other: &Constant) -> bool {
        self.get() == other.get()
    }
}

impl Eq for Constant {}

impl Hash for Constant {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.get().hash(state);
    }
}
