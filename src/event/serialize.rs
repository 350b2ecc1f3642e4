//! Anything `Serialize` as an event. It is read as its JSON would be, but no JSON is made.

use std::fmt::Display;

use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;
use rowmatch_ir::{Decimal, Field, Kind, Type, Value};
use serde::Serialize;
use serde::ser::{self, Impossible};

use crate::formats::convert::{convert, single, unsigned};
use crate::formats::names::same_name;
use crate::formats::{Notation, json};

/// The value of each field of `input`, which is the type of a record.
pub fn serialized<'a>(
    event: &(impl Serialize + ?Sized),
    input: &Type,
    notation: &Notation,
    arena: &'a Bump,
) -> Result<&'a [Value<'a>], String> {
    let mut out = Value::Null;
    event
        .serialize(Reader { ty: input, notation, arena, out: &mut out })
        .map_err(|Misfit(why)| why)?;
    match out {
        Value::Record(values) => Ok(values),
        _ => Err("an event is a struct or a map".into()),
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Misfit(String);

impl ser::Error for Misfit {
    fn custom<T: Display>(why: T) -> Misfit {
        Misfit(why.to_string())
    }
}

type Read = Result<(), Misfit>;

/// Makes a value of one type. It writes that in place, which is quicker than returning it.
struct Reader<'t, 'a> {
    ty: &'t Type,
    notation: &'t Notation,
    arena: &'a Bump,
    out: &'t mut Value<'a>,
}

impl<'t, 'a> Reader<'t, 'a> {
    /// A reader of one part of this value.
    #[inline]
    fn part<'p>(&'p self, ty: &'p Type, out: &'p mut Value<'a>) -> Reader<'p, 'a> {
        Reader { ty, notation: self.notation, arena: self.arena, out }
    }

    #[inline(always)]
    fn scalar(self, value: Value<'a>, kind: &Kind) -> Read {
        *self.out = value;
        match std::mem::discriminant(kind) == std::mem::discriminant(&self.ty.kind) {
            true => Ok(()),
            false => self.convert(kind),
        }
    }

    fn convert(self, kind: &Kind) -> Read {
        convert(self.out, kind, self.ty, self.notation, self.arena).map_err(Misfit)
    }

    fn wide(self, number: impl TryInto<i128> + Display + Copy) -> Read {
        let decimal = number.try_into().ok().and_then(|number| Decimal::new(number, 0).ok());
        let decimal = decimal.ok_or_else(|| Misfit(format!("{number} has over 38 digits")))?;
        self.scalar(decimal.into(), &Kind::Decimal)
    }

    #[cold]
    fn refuse<T>(self, what: &str) -> Result<T, Misfit> {
        Err(Misfit(format!("{what} does not have the type {}", self.ty)))
    }

    fn list(self, len: usize) -> Result<Elements<'t, 'a>, Misfit> {
        let Kind::List(element) = &self.ty.kind else { return self.refuse("a sequence") };
        Ok(Elements { element, values: ArenaVec::with_capacity_in(len, self.arena), reader: self })
    }

    #[inline(always)]
    fn record(self) -> Result<Members<'t, 'a>, Misfit> {
        let Kind::Record(fields) = &self.ty.kind else { return self.refuse("a struct or map") };
        let values = self.arena.alloc_slice_fill_copy(fields.len(), Value::Null);
        let spellings = self.arena.alloc_slice_fill_copy(fields.len(), Spelling::Absent);
        Ok(Members { reader: self, fields, values, spellings, expected: 0, key: "" })
    }
}

macro_rules! scalars {
    ($($method:ident($value:ident: $rust:ty) => $kind:ident, $made:expr;)*) => {$(
        #[inline]
        fn $method(self, $value: $rust) -> Read {
            self.scalar($made, &Kind::$kind)
        }
    )*};
}

impl<'t, 'a> ser::Serializer for Reader<'t, 'a> {
    type Ok = ();
    type Error = Misfit;
    type SerializeSeq = Elements<'t, 'a>;
    type SerializeTuple = Elements<'t, 'a>;
    type SerializeTupleStruct = Elements<'t, 'a>;
    type SerializeTupleVariant = Impossible<(), Misfit>;
    type SerializeMap = Members<'t, 'a>;
    type SerializeStruct = Members<'t, 'a>;
    type SerializeStructVariant = Impossible<(), Misfit>;

    scalars! {
        serialize_bool(it: bool) => Bool, Value::Bool(it);
        serialize_i8(it: i8) => Int, Value::Int(it.into());
        serialize_u8(it: u8) => Int, Value::Int(it.into());
        serialize_i16(it: i16) => Int, Value::Int(it.into());
        serialize_u16(it: u16) => Int, Value::Int(it.into());
        serialize_i32(it: i32) => Int, Value::Int(it);
        serialize_u32(it: u32) => Long, Value::Long(it.into());
        serialize_i64(it: i64) => Long, Value::Long(it);
        serialize_u64(it: u64) => Decimal, unsigned(it);
        serialize_f32(it: f32) => Double, single(it);
        serialize_f64(it: f64) => Double, Value::Double(it);
    }

    fn serialize_i128(self, number: i128) -> Read {
        self.wide(number)
    }

    fn serialize_u128(self, number: u128) -> Read {
        self.wide(number)
    }

    fn serialize_char(self, character: char) -> Read {
        self.collect_str(&character)
    }

    #[inline]
    fn serialize_str(self, text: &str) -> Read {
        let copy = Value::String(self.arena.alloc_str(text));
        self.scalar(copy, &Kind::String)
    }

    fn collect_str<T: Display + ?Sized>(self, value: &T) -> Read {
        let text = bumpalo::format!(in self.arena, "{}", value).into_bump_str();
        self.scalar(Value::String(text), &Kind::String)
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Read {
        self.collect_seq(bytes)
    }

    /// Whether null is allowed here is for the matcher to say.
    fn serialize_none(self) -> Read {
        *self.out = Value::Null;
        Ok(())
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Read {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Read {
        self.serialize_none()
    }

    fn serialize_unit_struct(self, _: &str) -> Read {
        self.serialize_none()
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &'static str) -> Read {
        self.scalar(Value::String(variant), &Kind::String)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Read {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: ?Sized>(self, _: &str, _: u32, name: &str, _: &T) -> Read {
        self.refuse(&format!("`{name}(..)`"))
    }

    fn serialize_seq(self, len: Option<usize>) -> Result<Elements<'t, 'a>, Misfit> {
        self.list(len.unwrap_or(0))
    }

    fn serialize_tuple(self, len: usize) -> Result<Elements<'t, 'a>, Misfit> {
        self.list(len)
    }

    fn serialize_tuple_struct(self, _: &str, len: usize) -> Result<Elements<'t, 'a>, Misfit> {
        self.list(len)
    }

    fn serialize_tuple_variant(
        self,
        _: &str,
        _: u32,
        name: &str,
        _: usize,
    ) -> Result<Self::SerializeTupleVariant, Misfit> {
        self.refuse(&format!("`{name}(..)`"))
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Members<'t, 'a>, Misfit> {
        self.record()
    }

    #[inline(always)]
    fn serialize_struct(self, _: &str, _: usize) -> Result<Members<'t, 'a>, Misfit> {
        self.record()
    }

    fn serialize_struct_variant(
        self,
        _: &str,
        _: u32,
        name: &str,
        _: usize,
    ) -> Result<Self::SerializeStructVariant, Misfit> {
        self.refuse(&format!("`{name} {{ .. }}`"))
    }
}

/// A list so far.
struct Elements<'t, 'a> {
    reader: Reader<'t, 'a>,
    element: &'t Type,
    values: ArenaVec<'a, Value<'a>>,
}

macro_rules! sequences {
    ($($sequence:ident::$method:ident),*) => {$(
        impl<'a> ser::$sequence for Elements<'_, 'a> {
            type Ok = ();
            type Error = Misfit;

            fn $method<T: Serialize + ?Sized>(&mut self, element: &T) -> Read {
                let at = self.values.len();
                self.values.push(Value::Null);
                let read = element.serialize(self.reader.part(self.element, &mut self.values[at]));
                read.map_err(|why| Misfit(format!("element {}: {why}", at + 1)))
            }

            fn end(self) -> Read {
                *self.reader.out = Value::List(self.values.into_bump_slice());
                Ok(())
            }
        }
    )*};
}

sequences!(
    SerializeSeq::serialize_element,
    SerializeTuple::serialize_element,
    SerializeTupleStruct::serialize_field
);

/// How well a member's name fits a field. The best fit gives the field its value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Spelling {
    Absent,
    Near,
    Exact,
}

/// A record so far.
struct Members<'t, 'a> {
    reader: Reader<'t, 'a>,
    fields: &'t [Field],
    values: &'a mut [Value<'a>],
    spellings: &'a mut [Spelling],
    /// The field after the last one that was given, since members tend to come in order.
    expected: usize,
    /// The key of a map's entry, until its value comes.
    key: &'a str,
}

impl Members<'_, '_> {
    #[inline(always)]
    fn add<T: Serialize + ?Sized>(&mut self, key: &str, value: &T) -> Read {
        let found = match self.fields.get(self.expected) {
            Some(field) if field.name == key => Some((self.expected, Spelling::Exact)),
            _ => self.find(key),
        };
        let Some((at, spelling)) = found.filter(|&(at, new)| new >= self.spellings[at]) else {
            return Ok(());
        };
        let field = &self.fields[at];
        if std::mem::replace(&mut self.spellings[at], spelling) == spelling {
            return Err(Misfit(json::repeated(&field.name)));
        }
        self.expected = at + 1;
        let read = value.serialize(self.reader.part(&field.ty, &mut self.values[at]));
        read.map_err(|Misfit(why)| Misfit(json::in_field(field, &why)))
    }

    fn find(&self, key: &str) -> Option<(usize, Spelling)> {
        let names = || self.fields.iter().map(|field| field.name.as_str());
        let exact = names().position(|name| name == key).map(|at| (at, Spelling::Exact));
        exact.or_else(|| Some((names().position(|name| same_name(name, key))?, Spelling::Near)))
    }
}

impl<'a> ser::SerializeStruct for Members<'_, 'a> {
    type Ok = ();
    type Error = Misfit;

    #[inline(always)]
    fn serialize_field<T: Serialize + ?Sized>(&mut self, key: &str, it: &T) -> Read {
        self.add(key, it)
    }

    #[inline(always)]
    fn end(self) -> Read {
        *self.reader.out = Value::Record(self.values);
        Ok(())
    }
}

impl<'a> ser::SerializeMap for Members<'_, 'a> {
    type Ok = ();
    type Error = Misfit;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Read {
        let mut text = Value::Null;
        let read = key.serialize(self.reader.part(&Kind::String.into(), &mut text));
        match (read, text) {
            (Ok(()), Value::String(key)) => self.key = key,
            _ => return Err(Misfit("the keys of a map must be text".into())),
        }
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Read {
        self.add(self.key, value)
    }

    fn end(self) -> Read {
        ser::SerializeStruct::end(self)
    }
}
