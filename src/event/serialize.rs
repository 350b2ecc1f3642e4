//! Anything `Serialize` as an event. It is read as its JSON would be, but no JSON is made.

use std::fmt::Display;

use bumpalo::collections::Vec as ArenaVec;
use rowmatch_ir::{Decimal, EventError, Kind, Type, Value};
use serde::Serialize;
use serde::ser::{self, Impossible};

use crate::formats::builder::{Built, RecordBuilder, ValueBuilder, in_element, misfit};
use crate::formats::convert::{single, unsigned};

/// Gives `builder` what `value` serializes as.
#[inline(always)]
pub fn serialize(value: &(impl Serialize + ?Sized), builder: ValueBuilder<'_, '_>) -> Built {
    value.serialize(Serializer(builder)).map_err(|Misfit(error)| error)
}

#[derive(Debug, thiserror::Error)]
#[error(transparent)]
struct Misfit(#[from] EventError);

impl ser::Error for Misfit {
    fn custom<T: Display>(why: T) -> Misfit {
        Misfit(misfit(why.to_string()))
    }
}

type Read = Result<(), Misfit>;

struct Serializer<'t, 'a>(ValueBuilder<'t, 'a>);

impl<'t, 'a> Serializer<'t, 'a> {
    fn wide(self, number: impl TryInto<i128> + Display + Copy) -> Read {
        let decimal = number.try_into().ok().and_then(|number| Decimal::new(number, 0).ok());
        let decimal = decimal.ok_or_else(|| misfit(format!("{number} has over 38 digits")))?;
        Ok(self.0.set(decimal.into())?)
    }

    fn refuse<T>(self, what: &str) -> Result<T, Misfit> {
        Err(self.0.refusal(what).into())
    }

    fn list(self, len: usize) -> Result<Elements<'t, 'a>, Misfit> {
        let Kind::List(element) = &self.0.ty.kind else { return self.refuse("a sequence") };
        Ok(Elements {
            element,
            values: ArenaVec::with_capacity_in(len, self.0.arena),
            list: self.0,
        })
    }

    #[inline(always)]
    fn record(self) -> Result<Members<'t, 'a>, Misfit> {
        Ok(Members { record: self.0.record()?, key: "" })
    }
}

macro_rules! scalars {
    ($($method:ident($value:ident: $rust:ty) => $made:expr;)*) => {$(
        #[inline]
        fn $method(self, $value: $rust) -> Read {
            Ok(self.0.set($made)?)
        }
    )*};
}

impl<'t, 'a> ser::Serializer for Serializer<'t, 'a> {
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
        serialize_bool(it: bool) => Value::Bool(it);
        serialize_i8(it: i8) => Value::Int(it.into());
        serialize_u8(it: u8) => Value::Int(it.into());
        serialize_i16(it: i16) => Value::Int(it.into());
        serialize_u16(it: u16) => Value::Int(it.into());
        serialize_i32(it: i32) => Value::Int(it);
        serialize_u32(it: u32) => Value::Long(it.into());
        serialize_i64(it: i64) => Value::Long(it);
        serialize_u64(it: u64) => unsigned(it);
        serialize_f32(it: f32) => single(it);
        serialize_f64(it: f64) => Value::Double(it);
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
        Ok(self.0.text(text)?)
    }

    fn collect_str<T: Display + ?Sized>(self, value: &T) -> Read {
        let text = bumpalo::format!(in self.0.arena, "{}", value).into_bump_str();
        Ok(self.0.set(Value::String(text))?)
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Read {
        self.collect_seq(bytes)
    }

    fn serialize_none(self) -> Read {
        Ok(self.0.set(Value::Null)?)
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
        Ok(self.0.set(Value::String(variant))?)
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
    list: ValueBuilder<'t, 'a>,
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
                let read = serialize(element, self.list.part(self.element, &mut self.values[at]));
                read.map_err(|error| in_element(at, &error).into())
            }

            fn end(self) -> Read {
                *self.list.out = Value::List(self.values.into_bump_slice());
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

/// A record so far.
struct Members<'t, 'a> {
    record: RecordBuilder<'t, 'a>,
    /// The key of a map's entry, until its value comes.
    key: &'a str,
}

impl<'a> ser::SerializeStruct for Members<'_, 'a> {
    type Ok = ();
    type Error = Misfit;

    #[inline(always)]
    fn serialize_field<T: Serialize + ?Sized>(&mut self, key: &str, it: &T) -> Read {
        Ok(self.record.member(key, |field| serialize(it, field))?)
    }

    #[inline(always)]
    fn end(self) -> Read {
        Ok(self.record.finish()?)
    }
}

impl<'a> ser::SerializeMap for Members<'_, 'a> {
    type Ok = ();
    type Error = Misfit;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Read {
        let mut text = Value::Null;
        let (ty, notation, arena) = (&Kind::String.into(), self.record.notation, self.record.arena);
        let read = serialize(key, ValueBuilder { ty, notation, arena, out: &mut text });
        match (read, text) {
            (Ok(()), Value::String(key)) => self.key = key,
            _ => return Err(ser::Error::custom("the keys of a map must be text")),
        }
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Read {
        Ok(self.record.member(self.key, |field| serialize(value, field))?)
    }

    fn end(self) -> Read {
        ser::SerializeStruct::end(self)
    }
}
