//! Results as the user's own types.

use std::fmt::Display;

use rowmatch_ir::{Field, Kind, Value};
use serde::de::value::{BorrowedStrDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeSeed, IntoDeserializer, Visitor};
use serde::{Deserialize, Deserializer, forward_to_deserialize_any};

use super::{Decision, Record};
use crate::formats::names::same_name;
use crate::formats::{json, text};

/// Why a result does not fit the type that was asked for.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct DeserializeError(String);

impl de::Error for DeserializeError {
    fn custom<T: Display>(why: T) -> DeserializeError {
        DeserializeError(why.to_string())
    }
}

impl<'a> Decision<'a> {
    /// Each of the [records](Self::records), [deserialized](Record::deserialize).
    pub fn deserialize<T: Deserialize<'a>>(self) -> Result<Vec<T>, DeserializeError> {
        self.records().map(Record::deserialize).collect()
    }
}

impl<'a> Record<'a> {
    /// The result as a struct or a map, by the names of its fields, or as a tuple of them all.
    ///
    /// A struct's names may differ in letter case, spaces, `_` and `-`, and it may borrow strings.
    /// Times are given as ISO 8601 text. So are decimals as text, unless a number is asked for.
    pub fn deserialize<T: Deserialize<'a>>(self) -> Result<T, DeserializeError> {
        T::deserialize(Members::new(self.fields(), self.values()))
    }
}

type Made<'a, V> = Result<<V as Visitor<'a>>::Value, DeserializeError>;

/// The fields of a record that are still to be read.
struct Members<'a, I> {
    fields: &'a [Field],
    values: I,
    next: usize,
    /// The names that a struct has for its fields.
    wanted: &'static [&'static str],
}

impl<'a, I: Iterator<Item = Value<'a>>> Members<'a, I> {
    fn new(fields: &'a [Field], values: I) -> Self {
        Members { fields, values, next: 0, wanted: &[] }
    }

    /// What the struct calls the field `name`.
    fn key(&self, name: &'a str) -> &'a str {
        if self.wanted.contains(&name) {
            return name;
        }
        let is_spare = |wanted: &str| self.fields.iter().all(|field| field.name != wanted);
        let mut wanted = self.wanted.iter().copied();
        wanted.find(|wanted| same_name(wanted, name) && is_spare(wanted)).unwrap_or(name)
    }
}

impl<'a, I: Iterator<Item = Value<'a>>> de::SeqAccess<'a> for &mut Members<'a, I> {
    type Error = DeserializeError;

    fn next_element_seed<S: DeserializeSeed<'a>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, DeserializeError> {
        let Some((field, value)) = self.fields.get(self.next).zip(self.values.next()) else {
            return Ok(None);
        };
        self.next += 1;
        let made = seed.deserialize(Typed(value, &field.ty.kind));
        made.map(Some).map_err(|why| DeserializeError(json::in_field(field, &why.0)))
    }
}

impl<'a, I: Iterator<Item = Value<'a>>> de::MapAccess<'a> for &mut Members<'a, I> {
    type Error = DeserializeError;

    fn next_key_seed<S: DeserializeSeed<'a>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, DeserializeError> {
        let key = self.fields.get(self.next).map(|field| self.key(&field.name));
        key.map(|key| seed.deserialize(BorrowedStrDeserializer::new(key))).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'a>>(
        &mut self,
        seed: S,
    ) -> Result<S::Value, DeserializeError> {
        let value = de::SeqAccess::next_element_seed(self, seed)?;
        value.ok_or_else(|| de::Error::custom("the record has no more fields"))
    }
}

impl<'a, I: Iterator<Item = Value<'a>>> Deserializer<'a> for Members<'a, I> {
    type Error = DeserializeError;

    fn deserialize_any<V: Visitor<'a>>(mut self, visitor: V) -> Made<'a, V> {
        visitor.visit_map(&mut self)
    }

    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &str,
        wanted: &'static [&'static str],
        visitor: V,
    ) -> Made<'a, V> {
        Members { wanted, ..self }.deserialize_any(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Made<'a, V> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_tuple<V: Visitor<'a>>(mut self, len: usize, visitor: V) -> Made<'a, V> {
        if len != self.fields.len() {
            return Err(de::Error::invalid_length(self.fields.len(), &visitor));
        }
        visitor.visit_seq(&mut self)
    }

    fn deserialize_tuple_struct<V: Visitor<'a>>(self, _: &str, len: usize, v: V) -> Made<'a, V> {
        self.deserialize_tuple(len, v)
    }

    forward_to_deserialize_any! {
        <W: Visitor<'a>>
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option
        unit unit_struct seq map enum identifier ignored_any
    }
}

/// A value and its kind.
struct Typed<'a>(Value<'a>, &'a Kind);

impl<'a> IntoDeserializer<'a, DeserializeError> for Typed<'a> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'a> Typed<'a> {
    /// A decimal is a whole number if it has no fraction.
    fn integer<V: Visitor<'a>>(self, visitor: V) -> Made<'a, V> {
        let Value::Decimal(decimal) = self.0 else { return self.deserialize_any(visitor) };
        let digits = decimal.without_trailing_zeros();
        let unit = u32::try_from(-digits.scale()).ok().and_then(|zeros| 10i128.checked_pow(zeros));
        match unit.and_then(|unit| digits.mantissa().checked_mul(unit)) {
            Some(whole) if let Ok(whole) = whole.try_into() => visitor.visit_i64(whole),
            Some(whole) if let Ok(whole) = whole.try_into() => visitor.visit_u64(whole),
            Some(whole) => visitor.visit_i128(whole),
            None => Err(DeserializeError(format!("{decimal} is not a whole number"))),
        }
    }

    fn float<V: Visitor<'a>>(self, visitor: V) -> Made<'a, V> {
        match self.0 {
            Value::Decimal(decimal) => visitor.visit_f64(decimal.to_double()),
            _ => self.deserialize_any(visitor),
        }
    }
}

macro_rules! forward {
    ($target:ident: $($method:ident)*) => {$(
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Made<'a, V> {
            self.$target(visitor)
        }
    )*};
}

impl<'a> Deserializer<'a> for Typed<'a> {
    type Error = DeserializeError;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Made<'a, V> {
        match (self.0, self.1.plain()) {
            (Value::Null, _) => visitor.visit_unit(),
            (Value::Bool(value), _) => visitor.visit_bool(value),
            (Value::Int(value), _) => visitor.visit_i32(value),
            (Value::Long(value), _) => visitor.visit_i64(value),
            (Value::Double(value), _) => visitor.visit_f64(value),
            (Value::String(value), _) => visitor.visit_borrowed_str(value),
            (Value::List(items), Kind::List(element)) => {
                SeqDeserializer::new(items.iter().map(|&item| Typed(item, &element.kind)))
                    .deserialize_any(visitor)
            }
            (Value::Record(_), _) => self.deserialize_struct("", &[], visitor),
            (value, kind) => {
                let mut written = Vec::new();
                text::write(&mut written, value, kind);
                visitor.visit_str(&String::from_utf8_lossy(&written))
            }
        }
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Made<'a, V> {
        if self.0.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Made<'a, V> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_struct<V: Visitor<'a>>(
        self,
        name: &'static str,
        wanted: &'static [&'static str],
        visitor: V,
    ) -> Made<'a, V> {
        match (self.0, self.1.plain()) {
            (Value::Record(items), Kind::Record(fields)) => {
                Members::new(fields, items.iter().copied())
                    .deserialize_struct(name, wanted, visitor)
            }
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'a>>(self, _: &str, _: &[&str], visitor: V) -> Made<'a, V> {
        match self.0 {
            Value::String(variant) => visitor.visit_enum(variant.into_deserializer()),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Made<'a, V> {
        visitor.visit_unit()
    }

    forward!(float: deserialize_f32 deserialize_f64);
    forward!(integer: deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128);
    forward!(integer: deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128);
    forward_to_deserialize_any! {
        <W: Visitor<'a>>
        bool char str string bytes byte_buf unit unit_struct seq tuple tuple_struct map identifier
    }
}
