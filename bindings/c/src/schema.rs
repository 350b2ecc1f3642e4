//! The names and types of fields.

use std::ffi::{CString, c_char};

use rowmatch::{Field, Kind};

use crate::call::c_string;
use crate::value::*;

/// Some fields, in order.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct rowmatch_fields {
    pub ptr: *const rowmatch_field,
    pub len: usize,
}

/// A field of an event, of a result, or of a record.
#[repr(C)]
pub struct rowmatch_field {
    pub name: *const c_char,
    /// The type as a model writes it, such as `list<string>?`.
    pub r#type: *const c_char,
    pub kind: rowmatch_kind,
    pub nullable: bool,
    /// The fields of a record, or one without a name for the elements of a list.
    pub members: *const rowmatch_field,
    pub member_count: usize,
}

/// The memory behind the fields that C has been given.
#[derive(Default)]
pub struct Descriptions {
    texts: Vec<CString>,
    arrays: Vec<Vec<rowmatch_field>>,
}

impl Descriptions {
    /// `fields`, valid for as long as `self` is.
    pub fn add(&mut self, fields: &[Field]) -> rowmatch_fields {
        let array: Vec<_> = fields.iter().map(|field| self.field(field)).collect();
        let described = rowmatch_fields { ptr: array.as_ptr(), len: array.len() };
        self.arrays.push(array);
        described
    }

    fn field(&mut self, Field { name, ty }: &Field) -> rowmatch_field {
        let rowmatch_fields { ptr: members, len: member_count } = match &ty.kind {
            Kind::List(element) => self.add(&[Field::new("", (**element).clone())]),
            Kind::Record(fields) => self.add(fields),
            _ => rowmatch_fields { ptr: std::ptr::null(), len: 0 },
        };
        let [name, text] = [c_string(name), c_string(ty)].map(|text| {
            self.texts.push(text);
            self.texts[self.texts.len() - 1].as_ptr()
        });
        rowmatch_field {
            name,
            r#type: text,
            kind: tag(&ty.kind),
            nullable: ty.nullable,
            members,
            member_count,
        }
    }
}

pub fn tag(kind: &Kind) -> rowmatch_kind {
    match kind {
        Kind::Nothing => ROWMATCH_NULL,
        Kind::Bool => ROWMATCH_BOOL,
        Kind::Int => ROWMATCH_INT,
        Kind::Long => ROWMATCH_LONG,
        Kind::Double => ROWMATCH_DOUBLE,
        Kind::Decimal => ROWMATCH_DECIMAL,
        Kind::String => ROWMATCH_STRING,
        Kind::Date => ROWMATCH_DATE,
        Kind::Time => ROWMATCH_TIME,
        Kind::DateTime => ROWMATCH_DATETIME,
        Kind::Instant => ROWMATCH_INSTANT,
        Kind::Duration => ROWMATCH_DURATION,
        Kind::Ip => ROWMATCH_IP,
        Kind::List(_) => ROWMATCH_LIST,
        Kind::Record(_) => ROWMATCH_RECORD,
        Kind::Nominal(nominal) => tag(&nominal.representation),
    }
}
