//! The data of an object file, besides its indexes: rows, strings and lists.

use hashbrown::HashMap;
use rowmatch_ir::{Field, Kind, Type, Value};

use crate::abi::{self, VALUE_BYTES, words_of};
use crate::emit::Width;
use crate::interface::layout::{self, Extent};

/// A position in one of the two runs of data.
#[derive(Clone, Copy)]
pub enum Place {
    /// In the data that loading leaves alone. A pointer that lies here is an offset, to which
    /// generated code adds the address of its run: flat for a string, linked for a list.
    Flat(usize),
    /// In the data whose pointers the loader fills in.
    Linked(usize),
}

impl std::ops::Add<u32> for Place {
    type Output = Place;

    fn add(self, bytes: u32) -> Place {
        match self {
            Place::Flat(at) => Place::Flat(at + bytes as usize),
            Place::Linked(at) => Place::Linked(at + bytes as usize),
        }
    }
}

pub struct Constants<'v> {
    pub flat: Vec<u8>,
    pub linked: Vec<u8>,
    /// Where each pointer in `linked` lies, and what it points to.
    pub links: Vec<(usize, Place)>,
    texts: HashMap<&'v str, usize>,
    /// Cells that are equal mostly share their elements, and so do their copies.
    lists: HashMap<*const [Value<'v>], Place>,
}

impl<'v> Constants<'v> {
    pub fn new() -> Self {
        let (links, texts, lists) = Default::default();
        // Offset 0 stands for a null pointer.
        Constants { flat: vec![0; 8], linked: vec![0; 8], links, texts, lists }
    }

    /// Appends bytes to the flat data, and gives their offset.
    pub fn bytes(&mut self, bytes: &[u8]) -> usize {
        self.flat.extend(bytes);
        self.flat.len() - bytes.len()
    }

    /// Appends an array of numbers to the flat data, and gives its offset.
    pub fn numbers(&mut self, numbers: impl IntoIterator<Item = u32>) -> usize {
        let offset = grow(&mut self.flat, 0);
        self.flat.extend(numbers.into_iter().flat_map(u32::to_le_bytes));
        offset
    }

    /// Appends an array of C structs to the flat data, and gives its offset.
    pub fn structs(
        &mut self,
        fields: &[Field],
        rows: impl ExactSizeIterator<Item: Iterator<Item = Value<'v>>>,
    ) -> usize {
        let (size, members) = (Extent::of_struct(fields).bytes as usize, layout::members(fields));
        let (offset, members) = (grow(&mut self.flat, size * rows.len()), Vec::from_iter(members));
        for (position, row) in rows.enumerate() {
            for (&(at, ty), cell) in members.iter().zip(row) {
                self.member(Place::Flat(offset + position * size) + at, ty, cell);
            }
        }
        offset
    }

    /// Appends an array of [`Value`]s to the linked data.
    pub fn values(&mut self, values: &[Value<'v>]) -> Place {
        let start = Place::Linked(grow(&mut self.linked, size_of_val(values)));
        for (position, &value) in (0..).zip(values) {
            let place = start + position * VALUE_BYTES;
            let kind = match value {
                Value::Null => continue,
                Value::List(_) => Kind::list(Kind::Nothing),
                Value::Record(_) => Kind::Record([].into()),
                scalar => scalar.scalar_kind().expect("the other values are scalars"),
            };
            let (tag, words) = abi::layout(&kind);
            self.put(place, Width::Bool, tag.into());
            match value {
                Value::List(items) | Value::Record(items) => {
                    let elements = self.values(items);
                    self.slice(place + words[0].0, elements, items.len());
                }
                scalar => self.scalar(place, words, scalar),
            }
        }
        start
    }

    fn member(&mut self, place: Place, ty: &Type, value: Value<'v>) {
        if layout::is_flagged(ty) {
            self.put(place, Width::Bool, (!value.is_null()).into());
        }
        let place = place + layout::value_offset(ty);
        match (value, ty.kind.plain()) {
            (Value::Null, _) => {}
            (Value::Record(items), Kind::Record(fields)) => {
                for ((offset, ty), &item) in layout::members(fields).zip(items) {
                    self.member(place + offset, ty, item);
                }
            }
            (Value::List(items), Kind::List(element)) => {
                let known = self.lists.get(&std::ptr::from_ref(items)).copied();
                let elements = known.unwrap_or_else(|| self.array(element, items));
                self.slice(place, elements, items.len());
            }
            (scalar, kind) => self.scalar(place, layout::words(kind), scalar),
        }
    }

    fn array(&mut self, element: &Type, items: &'v [Value<'v>]) -> Place {
        let size = Extent::of(element).bytes;
        let start = Place::Linked(grow(&mut self.linked, size as usize * items.len()));
        for (position, &item) in (0..).zip(items) {
            self.member(start + position * size, element, item);
        }
        self.lists.insert(items, start);
        start
    }

    fn scalar(&mut self, place: Place, words: &[(u32, Width)], value: Value<'v>) {
        if let Value::String(text) = value {
            let known = self.texts.get(text).copied();
            // The zero lets C treat a string of the table as its own kind.
            let offset = known.unwrap_or_else(|| self.bytes(&[text.as_bytes(), &[0]].concat()));
            self.texts.insert(text, offset);
            return self.slice(place + words[0].0, Place::Flat(offset), text.len());
        }
        for (&(offset, width), word) in words.iter().zip(words_of(value).unwrap_or_default()) {
            self.put(place + offset, width, word);
        }
    }

    fn slice(&mut self, place: Place, start: Place, len: usize) {
        match (place, start) {
            (Place::Linked(at), _) => self.links.push((at, start)),
            (Place::Flat(_), Place::Flat(offset) | Place::Linked(offset)) => {
                self.put(place, Width::Unsigned(8), offset as i64);
            }
        }
        self.put(place + 8, Width::Unsigned(8), len as i64);
    }

    fn put(&mut self, place: Place, width: Width, word: i64) {
        let (room, bytes) = match place {
            Place::Flat(at) => (&mut self.flat[at..], width.bytes() as usize),
            Place::Linked(at) => (&mut self.linked[at..], width.bytes() as usize),
        };
        room[..bytes].copy_from_slice(&word.to_le_bytes()[..bytes]);
    }
}

/// Appends zeros from the next whole word on, and gives their offset.
fn grow(data: &mut Vec<u8>, bytes: usize) -> usize {
    let offset = data.len().next_multiple_of(8);
    data.resize(offset + bytes, 0);
    offset
}
