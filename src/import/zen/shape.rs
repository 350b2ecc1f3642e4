//! The static types that are found for ZEN's dynamic values.

use std::rc::Rc;

use rowmatch_ir as ir;

use super::code::Code;

#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    pub kind: Kind,
    pub nullable: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// Of `null`, and of the elements of an empty list.
    Null,
    /// Of what fails on every event.
    Never,
    /// Of a part of the input whose use has yet to show its type.
    Open(Place),
    Bool,
    Number(Digits),
    Text,
    /// Text that the input's schema declares to be a date, and that compares as one.
    DatedText,
    /// What `d()` gives, held as a date and time in UTC.
    Date,
    List(Rc<Shape>),
    Record(Rc<Record>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record {
    pub fields: Vec<(String, Shape)>,
    pub order: Order,
    /// Where in the input any other keys would be.
    pub origin: Option<Place>,
}

/// The way to a part of the input: keys, and `None` for the elements of a list.
pub type Place = Vec<Option<String>>;

pub fn inside(place: &Place, step: Option<&str>) -> Place {
    place.iter().cloned().chain([step.map(str::to_owned)]).collect()
}

/// The order in which ZEN's `keys` and `values` give the fields of an object.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Order {
    #[default]
    Forwards,
    /// As for an object that is written out.
    Backwards,
    Unknown,
}

/// What FEEL does not keep of a number, but ZEN's answers can show.
#[derive(Clone, Debug, PartialEq)]
pub struct Digits {
    pub places: Places,
    pub rounding: Rounding,
}

/// How many decimal places ZEN writes a number with.
#[derive(Clone, Debug, PartialEq)]
pub enum Places {
    None,
    /// As many as it has without trailing zeros.
    Fewest,
    Given(Code),
    Unknown,
}

/// ZEN rounds at about 28 digits and FEEL at 34, so a number that is not exact differs between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rounding {
    Exact,
    /// A quotient. If it was rounded, it is far from every short number.
    Once,
    /// It may lie just beside a short number, as `1 / 3 * 3` does, and on either side.
    Compounded,
}

impl Kind {
    pub const WHOLE: Kind = Kind::number(Places::None);
    pub const NUMBER: Kind = Kind::number(Places::Fewest);

    pub const fn number(places: Places) -> Kind {
        Kind::Number(Digits { places, rounding: Rounding::Exact })
    }

    pub fn list(element: Shape) -> Kind {
        Kind::List(Rc::new(element))
    }

    pub fn shape(self, nullable: bool) -> Shape {
        Shape { kind: self, nullable }
    }

    /// How many lists and records lie inside one another in it.
    pub fn depth(&self) -> usize {
        match self {
            Kind::List(element) => 1 + element.kind.depth(),
            Kind::Record(record) => {
                1 + record.fields.iter().map(|it| it.1.kind.depth()).max().unwrap_or(0)
            }
            _ => 0,
        }
    }

    /// Whether the two are one type to ZEN.
    pub fn is_like(&self, other: &Kind) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
    }

    /// As ZEN's `type` calls it.
    pub fn name(&self) -> &'static str {
        match self {
            Kind::Null | Kind::Never | Kind::Open(_) => "null",
            Kind::Bool => "bool",
            Kind::Number(_) => "number",
            Kind::Text => "string",
            Kind::DatedText | Kind::Date => "date",
            Kind::List(_) => "array",
            Kind::Record(_) => "object",
        }
    }

    /// The kind that holds the values of both, if there is one.
    pub fn unify(&self, other: &Kind) -> Option<Kind> {
        use Kind::*;
        Some(match (self, other) {
            (Null | Never, kind) | (kind, Null | Never) => kind.clone(),
            (Open(_), kind) | (kind, Open(_)) => kind.clone(),
            (Number(a), Number(b)) => {
                let places = match (&a.places, &b.places) {
                    (Places::None, Places::None) => Places::None,
                    (Places::None | Places::Fewest, Places::None | Places::Fewest) => {
                        Places::Fewest
                    }
                    _ => Places::Unknown,
                };
                Number(Digits { places, rounding: a.rounding.max(b.rounding) })
            }
            (List(a), List(b)) => Kind::list(a.unify(b)?),
            (Record(a), Record(b)) => Record(Rc::new(a.unify(b)?)),
            _ if self == other => self.clone(),
            _ => return None,
        })
    }
}

impl Shape {
    pub fn unify(&self, other: &Shape) -> Option<Shape> {
        Some(self.kind.unify(&other.kind)?.shape(self.nullable || other.nullable))
    }

    /// The type that a model declares for it.
    pub fn declared(&self) -> ir::Type {
        let kind = match &self.kind {
            Kind::Bool => ir::Kind::Bool,
            Kind::Number(Digits { places: Places::None, .. }) => ir::Kind::Long,
            Kind::Number(_) => ir::Kind::Decimal,
            Kind::Date => ir::Kind::DateTime,
            Kind::List(element) => ir::Kind::list(element.declared()),
            Kind::Record(record) => ir::Kind::Record(record.declared().into()),
            _ => ir::Kind::String,
        };
        ir::Type { kind, nullable: self.nullable }
    }
}

impl Record {
    pub fn get(&self, key: &str) -> Option<&Shape> {
        self.fields.iter().find(|(name, _)| name == key).map(|(_, shape)| shape)
    }

    pub fn declared(&self) -> Vec<ir::Field> {
        let fields = self.fields.iter().filter(|(_, shape)| shape.kind != Kind::Null);
        fields.map(|(key, shape)| ir::Field::new(key, shape.declared())).collect()
    }

    fn unify(&self, other: &Record) -> Option<Record> {
        let keys = [self, other].map(|it| Vec::from_iter(it.fields.iter().map(|it| &*it.0)));
        let (keys, order) = interleave(keys, [self.order, other.order]);
        let absent = Kind::Null.shape(true);
        let field = |key: &str| {
            let [a, b] = [self, other].map(|it| it.get(key).unwrap_or(&absent));
            Some((key.to_owned(), a.unify(b)?))
        };
        let fields = keys.into_iter().map(field).collect::<Option<_>>()?;
        Some(Record { fields, order, origin: self.origin.clone().or(other.origin.clone()) })
    }
}

/// The keys of two objects in one list that keeps the order of each, if some list does.
pub fn interleave([a, b]: [Vec<&str>; 2], orders: [Order; 2]) -> (Vec<&str>, Order) {
    let mut order = match orders {
        [_, order] if a.len() < 2 => order,
        [order, other] if b.len() < 2 || order == other => order,
        _ => Order::Unknown,
    };
    if a == b {
        return (a, order);
    }
    let (mut all, mut next, mut new) = (a, 0, Vec::new());
    for key in b {
        match all.iter().position(|known| *known == key) {
            Some(at) if at < next => order = Order::Unknown,
            Some(at) => {
                next = at + new.len() + 1;
                all.splice(at..at, new.drain(..));
            }
            None => new.push(key),
        }
    }
    all.append(&mut new);
    (all, order)
}
