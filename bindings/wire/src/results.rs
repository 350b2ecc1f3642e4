//! From results to bytes. The constants of a row cross once, and the host keeps their objects.

use std::net::IpAddr;

use rowmatch::{
    Decimal, Decision, EventError, Field, Kind, Matcher, ModelKind, Moment, Type, Value,
};
use rowmatch_ir::functions::selected_entries;
use serde_json::json;

use crate::format::{Writer, status, tag};

/// The most cells whose objects a host keeps, at some tens of bytes each once their row has matched.
const MOST_KEPT: usize = 1 << 21;

/// How values cross for which a host may have no type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Forms {
    /// Each as its own kind.
    Typed,
    /// Times and addresses as text, and a decimal as a double if that prints as the same number.
    Plain,
    /// The same, but each decimal as text.
    DecimalText,
    /// The same, but each decimal as the nearest double.
    DecimalDouble,
}

impl Forms {
    /// In the order of their numbers in a request.
    pub const ALL: [Forms; 4] = [Self::Typed, Self::Plain, Self::DecimalText, Self::DecimalDouble];
}

/// A field of the results of one output.
pub struct Member {
    pub field: Field,
    /// Its position among the fields of all results.
    position: usize,
    /// Whether it is the same whenever its row matches, and nothing in it can be changed.
    pub is_constant: bool,
}

/// Writes the results of one model.
pub struct ResultWriter {
    /// The members of each output, or else those of all rows.
    pub layouts: Vec<Vec<Member>>,
    /// The rows up to this number leave out their constants.
    pub kept_rows: usize,
    is_flow: bool,
    forms: Forms,
}

impl ResultWriter {
    pub fn new(matcher: &Matcher, forms: Forms) -> ResultWriter {
        let member = |(field, position): (&Field, usize)| {
            let is_constant = matcher.computed().binary_search(&position).is_err()
                && !matches!(field.ty.kind.plain(), Kind::List(_) | Kind::Record(_));
            Member { field: field.clone(), position, is_constant }
        };
        let layout = |output| matcher.members(output).map(member).collect();
        let layouts = match matcher.outputs() {
            [] => vec![layout(None)],
            outputs => outputs.iter().map(Some).map(layout).collect(),
        };
        let kept_rows = matcher.table().rows.min(MOST_KEPT / matcher.output().len().max(1));
        ResultWriter { layouts, kept_rows, is_flow: matcher.kind() == ModelKind::Flow, forms }
    }

    #[inline(always)]
    fn layout(&self, row: usize) -> &[Member] {
        &self.layouts[row.min(self.layouts.len()) - 1]
    }

    /// A count of results, and for each the number of its row and the values that are not kept.
    #[inline(always)]
    pub fn results(&self, decision: Decision<'_>, out: &mut Writer) {
        out.byte(status::OK).count(decision.records().len());
        for record in decision.records() {
            let row = record.row() as usize;
            out.count(row);
            for Member { field, position, is_constant } in self.layout(row) {
                if !is_constant || row > self.kept_rows {
                    self.value(record.value(*position), &field.ty.kind, out);
                }
            }
        }
    }

    /// The constants of the row of this number.
    pub fn constants(&self, matcher: &Matcher, row: usize, out: &mut Writer) {
        let cells = Vec::from_iter(matcher.table().row(row - 1));
        for member in self.layout(row).iter().filter(|member| member.is_constant) {
            self.value(cells[member.position], &member.field.ty.kind, out);
        }
    }

    /// Four values: the ids, whether the defaults apply, each result's table rows, and the trail.
    pub fn origins(&self, decision: Decision<'_>, out: &mut Writer) {
        write_ids(decision.ids(), out);
        out.byte(if decision.is_default() { tag::TRUE } else { tag::FALSE });
        let count = if self.is_flow { decision.records().len() } else { 0 };
        out.byte(tag::LIST).count(count);
        for record in decision.records().take(count) {
            out.byte(tag::OBJECT).count(record.table_rows().count());
            for (table, id) in record.table_rows() {
                out.blob(table).data(&id.into());
            }
        }
        let Some(trail) = decision.trail() else {
            out.byte(tag::NULL);
            return;
        };
        out.byte(tag::OBJECT).count(trail.tables().count());
        for (table, ids) in trail.tables() {
            write_ids(Vec::from_iter(ids).into_iter(), out.blob(table));
        }
    }

    fn value<'w>(&self, value: Value<'_>, kind: &Kind, out: &'w mut Writer) -> &'w mut Writer {
        match value {
            Value::Null => out.byte(tag::NULL),
            Value::Bool(flag) => out.byte(if flag { tag::TRUE } else { tag::FALSE }),
            Value::Int(number) => out.byte(tag::INT).array(number.to_le_bytes()),
            Value::Long(number) => out.byte(tag::LONG).array(number.to_le_bytes()),
            Value::Double(number) => out.byte(tag::DOUBLE).array(number.to_le_bytes()),
            Value::Decimal(number) => self.decimal(number, out),
            Value::String(text) => out.byte(tag::STRING).blob(text),
            Value::List(items) => {
                let Kind::List(element) = kind.plain() else { unreachable!("it is a list") };
                out.byte(tag::LIST).count(items.len());
                items.iter().fold(out, |out, &item| self.value(item, &element.kind, out))
            }
            Value::Record(&[Value::List(entries)]) if let Some(ty) = selected_type(kind) => {
                out.byte(tag::OBJECT).count(entries.len());
                entries.iter().fold(out, |out, &entry| {
                    let Value::Record(&[Value::String(key), value]) = entry else {
                        unreachable!("{entry} is not an entry")
                    };
                    self.value(value, &ty.kind, out.blob(key))
                })
            }
            Value::Record(items) => {
                let Kind::Record(fields) = kind.plain() else { unreachable!("it is a record") };
                out.byte(tag::RECORD);
                let members = items.iter().zip(fields.iter());
                members.fold(out, |out, (&item, field)| self.value(item, &field.ty.kind, out))
            }
            _ if self.forms != Forms::Typed => write_text(value, kind, out),
            Value::Date(day) => {
                out.byte(tag::DATE).array(i64::from(day.epoch_days()).to_le_bytes())
            }
            Value::Time(time) => out.byte(tag::TIME).array(time.nanos().to_le_bytes()),
            Value::DateTime(at) => write_moment(at, out.byte(tag::DATETIME)),
            Value::Instant(at) => write_moment(at, out.byte(tag::INSTANT)),
            Value::Duration(length) => write_moment(length, out.byte(tag::DURATION)),
            Value::Ip(address) => match address.into() {
                IpAddr::V4(address) => out.byte(tag::IP).blob(address.octets()),
                IpAddr::V6(address) => out.byte(tag::IP).blob(address.octets()),
            },
        }
    }

    #[inline(always)]
    fn decimal<'w>(&self, number: Decimal, out: &'w mut Writer) -> &'w mut Writer {
        let double = match self.forms {
            Forms::Typed => None,
            Forms::Plain => lossless_double(number),
            Forms::DecimalText => return write_text(number.into(), &Kind::Decimal, out),
            Forms::DecimalDouble => Some(number.to_double()),
        };
        let (scale, digits) = (number.scale().to_le_bytes(), number.mantissa());
        match (double, i64::try_from(digits)) {
            (Some(double), _) => out.byte(tag::DOUBLE).array(double.to_le_bytes()),
            (None, Ok(digits)) => out.byte(tag::DECIMAL).array(scale).array(digits.to_le_bytes()),
            (None, Err(_)) => out.byte(tag::WIDE_DECIMAL).array(scale).array(digits.to_le_bytes()),
        }
    }
}

/// The type of the values, if `kind` is that of the members that SpEL has selected from a record.
pub fn selected_type(kind: &Kind) -> Option<&Type> {
    let Kind::List(entry) = selected_entries(kind)? else { return None };
    let Kind::Record(parts) = entry.kind.plain() else { return None };
    Some(&parts[1].ty)
}

/// The double that prints as `number`, if there is one.
#[inline]
fn lossless_double(number: Decimal) -> Option<f64> {
    // A double keeps any 15 digits, and never prints more than 17.
    let has_at_most = |digits, it: Decimal| it.mantissa().unsigned_abs() < 10u128.pow(digits);
    if has_at_most(15, number) && number.scale() < 300 {
        return Some(number.to_double());
    }
    let double = has_at_most(17, number.without_trailing_zeros()).then(|| number.to_double())?;
    Decimal::from_double(double).is_ok_and(|it| it.compare(number).is_eq()).then_some(double)
}

/// A scalar as a string, spelt as in JSON.
fn write_text<'w>(value: Value<'_>, kind: &Kind, out: &'w mut Writer) -> &'w mut Writer {
    let mut json = Vec::with_capacity(48);
    rowmatch::formats::json::write(&mut json, value, kind);
    let unquoted = json.strip_prefix(b"\"").and_then(|rest| rest.strip_suffix(b"\""));
    out.byte(tag::STRING).blob(unquoted.unwrap_or(&json))
}

fn write_moment(moment: Moment, out: &mut Writer) -> &mut Writer {
    out.array(moment.seconds().to_le_bytes()).array(moment.subsecond_nanos().to_le_bytes())
}

fn write_ids(ids: impl ExactSizeIterator<Item = i64>, out: &mut Writer) {
    out.byte(tag::LIST).count(ids.len());
    ids.for_each(|id| _ = out.byte(tag::LONG).array(id.to_le_bytes()));
}

impl Writer {
    /// The outcome of an event that failed.
    #[cold]
    pub fn failure(&mut self, error: &EventError) -> &mut Self {
        self.byte(status::EVENT_FAILED).data(&json!({
            "message": error.to_string(),
            "kind": error.kind().name(),
            "field": error.field(),
            "table": error.table(),
            "row": error.row(),
            "step": error.step(),
        }))
    }
}
