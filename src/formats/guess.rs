//! What type some untyped values look like.

use std::collections::BTreeMap;

use bumpalo::Bump;
use rowmatch_ir::{Field, Kind, Type, Value};
use serde_json::value::RawValue;

use super::{Notation, json, text};

/// A double holds any number of this many digits exactly enough to print it again.
const DOUBLE_DIGITS: usize = 15;
/// Values nested deeper than this are not looked at.
const DEPTH: usize = 16;

/// Kinds that widen to one another, each from the narrowest.
const FAMILIES: [&[Kind]; 6] = [
    &[Kind::Int, Kind::Long, Kind::Double, Kind::Decimal],
    &[Kind::Date, Kind::DateTime, Kind::Instant],
    &[Kind::Time],
    &[Kind::Duration],
    &[Kind::Bool],
    &[Kind::String],
];
const BOOL: usize = FAMILIES.len() - 2;
const TEXT: usize = FAMILIES.len() - 1;

/// The evidence of one column's values. Nulls show nothing.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    /// For each family, how many values it has, and the position of the widest.
    families: [(usize, usize); FAMILIES.len()],
    /// Whether a number is spelt like a code, such as `01234` or `1E5`, which reading would alter.
    pub has_codes: bool,
    /// Whether some text stands for many numbers, as `5+` and `< 18` do.
    pub has_bands: bool,
    /// Whether a number or date can only be read with a setting.
    pub needs_setting: bool,
    /// How many JSON values were not null, and how many of those were lists and objects.
    values: usize,
    lists: usize,
    objects: usize,
    has_nulls: bool,
    element: Option<Box<Tally>>,
    /// Each field, with its place in the order of first appearance.
    fields: BTreeMap<String, (usize, Tally)>,
}

impl Tally {
    /// Counts a value whose kind is known.
    pub fn add(&mut self, kind: &Kind) {
        for (family, (count, widest)) in FAMILIES.iter().zip(&mut self.families) {
            if let Some(width) = family.iter().position(|member| member == kind) {
                (*count, *widest) = (*count + 1, width.max(*widest));
            }
        }
    }

    /// Counts the text of a cell.
    pub fn add_text(&mut self, cell: &str, notation: &Notation) {
        let cell = cell.trim();
        if ["true", "false"].iter().any(|word| cell.eq_ignore_ascii_case(word)) {
            self.add(&Kind::Bool);
        } else if !cell.is_empty() {
            let kind = self.number(cell, notation).or_else(|| self.time(cell, notation));
            self.has_bands |= kind.is_none() && is_band(cell);
            self.add(&kind.unwrap_or(Kind::String));
        }
    }

    /// Counts a JSON value.
    pub fn add_json(&mut self, value: &str, notation: &Notation) {
        self.add_nested(value, notation, 0);
    }

    fn add_nested(&mut self, value: &str, notation: &Notation, depth: usize) {
        let first = value.bytes().next();
        self.values += usize::from(first.is_some_and(|first| first != b'n'));
        match first {
            None | Some(b'n') => self.has_nulls = true,
            Some(b'[' | b'{') if depth == DEPTH => {}
            Some(b'[') => {
                self.lists += 1;
                let element = self.element.get_or_insert_default();
                let items: Vec<&RawValue> = serde_json::from_str(value).unwrap_or_default();
                items.iter().for_each(|item| element.add_nested(item.get(), notation, depth + 1));
            }
            Some(b'{') => {
                self.objects += 1;
                // What is not JSON shows nothing, and is reported when it is read.
                let _ = json::members(value, |key, value| {
                    let unseen = (self.fields.len(), Tally::default());
                    let (_, field) = self.fields.entry(key.into()).or_insert(unseen);
                    field.add_nested(value, notation, depth + 1);
                    Ok(())
                });
            }
            Some(b'"') => {
                let kind = self.time(value.trim_matches('"'), notation);
                self.add(&kind.unwrap_or(Kind::String));
            }
            Some(b't' | b'f') => self.add(&Kind::Bool),
            Some(_) if value.contains(['.', 'e', 'E']) => self.add(&Kind::Double),
            Some(_) => {
                self.add(if value.parse::<i32>().is_ok() { &Kind::Int } else { &Kind::Long })
            }
        }
    }

    fn number(&mut self, cell: &str, notation: &Notation) -> Option<Kind> {
        let unsigned = cell.trim_start_matches(['-', '\u{2212}']);
        if !unsigned.starts_with(|c: char| c.is_ascii_digit() || "+.".contains(c)) {
            return None;
        }
        let read = |notation: &Notation| match text::read(
            cell,
            &Kind::Decimal.into(),
            notation,
            &Bump::new(),
        ) {
            Ok(Value::Decimal(number)) => Some(number),
            _ => None,
        };
        let number = read(notation).or_else(|| {
            let marks = ['.', ','].into_iter().filter(|_| notation.decimal.is_none());
            let mut readings = marks
                .filter_map(|mark| read(&Notation { decimal: Some(mark), ..Notation::default() }));
            readings.next().inspect(|_| self.needs_setting = true)
        })?;
        let is_padded = matches!(unsigned.as_bytes(), [b'0', b'0'..=b'9', ..] | [b'+', ..]);
        let kind = match (number.scale(), number.mantissa()) {
            (0, whole) if i32::try_from(whole).is_ok() => Kind::Int,
            (0, whole) if i64::try_from(whole).is_ok() => Kind::Long,
            (_, digits) if digits.abs() < 10i128.pow(DOUBLE_DIGITS as u32) => Kind::Double,
            _ => Kind::Decimal,
        };
        let is_serial = number.scale() == 0 && kind == Kind::Decimal;
        self.has_codes |= is_padded
            || is_serial
            || cell.contains(['e', 'E', ' '])
            || notation.codes.contains_key(cell);
        Some(kind)
    }

    fn time(&mut self, cell: &str, notation: &Notation) -> Option<Kind> {
        if cell.len() > 40 || !cell.contains(|c: char| c.is_ascii_digit()) {
            return None;
        }
        let reads = |kind: &Kind, notation| {
            text::read(cell, &kind.clone().into(), notation, &Bump::new()).is_ok()
        };
        let kinds = FAMILIES[1..4].iter().copied().flatten();
        kinds.clone().find(|kind| reads(kind, notation)).cloned().or_else(|| {
            let formats = ["%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y", "%m/%d/%y"];
            let is_date = |format: &&str| chrono::NaiveDate::parse_from_str(cell, format).is_ok();
            self.needs_setting |= formats.iter().any(is_date);
            formats.iter().any(is_date).then_some(Kind::Date)
        })
    }

    /// The kind that every value has, if there is one.
    pub fn unanimous(&self) -> Option<Kind> {
        let mut present = (0..FAMILIES.len()).filter(|&family| self.families[family].0 > 0);
        present.next().filter(|_| present.next().is_none()).map(|family| self.widest(family))
    }

    /// The commonest kind other than text, if there is one.
    pub fn commonest_typed(&self) -> Option<Kind> {
        self.commonest(TEXT)
    }

    /// The kind that most values have, or `Nothing` if there are none.
    pub fn majority(&self) -> Kind {
        match &self.element {
            Some(element) => Kind::list(element.majority()),
            None if !self.fields.is_empty() => Kind::Record(self.record().into()),
            None => self.commonest(FAMILIES.len()).unwrap_or(Kind::Nothing),
        }
    }

    /// The fields of the objects by name, each of the kind that it mostly has.
    pub fn record(&self) -> Vec<Field> {
        self.fields.iter().map(|(name, (_, tally))| Field::new(name, tally.majority())).collect()
    }

    /// The type of most JSON values, with fields in their order. It is nullable, at any depth,
    /// where a value was null or missing. Text is a time only if all of it is.
    pub fn json_type(&self) -> Type {
        let count = |family: usize| self.families[family].0;
        let texts = self.values.saturating_sub(self.lists + self.objects + count(0) + count(BOOL));
        let most = [texts, count(0), count(BOOL), self.lists, self.objects].into_iter().max();
        let is_most = |count: usize| most == Some(count);
        let kind = match &self.element {
            _ if is_most(0) => Kind::Nothing,
            _ if is_most(self.objects) => Kind::Record(self.json_fields().into()),
            Some(element) if is_most(self.lists) => Kind::list(element.json_type()),
            _ if is_most(count(0)) => self.widest(0),
            _ if is_most(count(BOOL)) => Kind::Bool,
            _ => self.unanimous().unwrap_or(Kind::String),
        };
        Type { kind, nullable: self.has_nulls }
    }

    /// The fields of [`json_type`](Self::json_type).
    pub fn json_fields(&self) -> Vec<Field> {
        let mut fields = Vec::from_iter(&self.fields);
        fields.sort_by_key(|(_, (place, _))| place);
        let field = |(name, (_, tally)): (&String, &(usize, Tally))| {
            Field::new(name, tally.json_type().with_nullable(tally.values < self.objects))
        };
        fields.into_iter().map(field).collect()
    }

    fn commonest(&self, families: usize) -> Option<Kind> {
        let family = (0..families).rev().max_by_key(|&family| self.families[family].0)?;
        (self.families[family].0 > 0).then(|| self.widest(family))
    }

    fn widest(&self, family: usize) -> Kind {
        FAMILIES[family][self.families[family].1].clone()
    }
}

fn is_band(cell: &str) -> bool {
    let bound = cell.strip_suffix('+').or_else(|| cell.strip_prefix(['<', '>', '≤', '≥']));
    bound.is_some_and(|bound| bound.trim_start_matches('=').trim().parse::<f64>().is_ok())
}

/// Whether two kinds differ at most in width.
pub fn are_related(a: &Kind, b: &Kind) -> bool {
    a == b || FAMILIES.iter().any(|family| family.contains(a) && family.contains(b))
}
