//! Writes C that builds and prints values, knowing nothing but what a header says.

use std::collections::HashMap;

use rowmatch::{Field, Kind, Type, Value};

/// The type and name of each member of each struct.
pub struct Structs(HashMap<String, Vec<(String, String)>>);

impl Structs {
    pub fn of(header: &str) -> Structs {
        let code: String =
            header.split("/*").map(|part| part.rsplit("*/").next().unwrap()).collect();
        let structs = code.split("typedef struct ").skip(1).map(|text| {
            let (tag, rest) = text.split_once('{').unwrap();
            let members = rest.split('}').next().unwrap().split(';');
            let members = members.filter_map(|member| member.trim().rsplit_once(' '));
            let plain =
                |(ty, name): (&str, &str)| (ty.replace("const ", ""), name.replace('*', ""));
            (format!("struct {}", tag.trim()), members.map(plain).collect())
        });
        Structs(structs.collect())
    }

    /// An initialiser of the C type `c`, whose strings and lists lie against a fence.
    pub fn literal(&self, c: &str, ty: &Type, value: Value<'_>) -> String {
        let member = |at: usize| &self.0[c][at].0;
        match (value, &ty.kind) {
            (Value::Null, _) => "{0}".into(),
            (Value::String(text), _) => {
                let bytes: String = text.bytes().map(|byte| format!("\\{byte:03o}")).collect();
                format!("{{fenced(\"{bytes}\", {len}), {len}}}", len = text.len())
            }
            _ if ty.nullable => {
                format!("{{1, {}}}", self.literal(member(1), &ty.with_nullable(false), value))
            }
            (Value::List([]) | Value::Record([]), _) => "{0}".into(),
            (Value::List(items), Kind::List(element)) => {
                let all: Vec<_> =
                    items.iter().map(|&item| self.literal(member(0), element, item)).collect();
                let (c, len, all) = (member(0), all.len(), all.join(", "));
                format!("{{fenced((const {c}[]){{{all}}}, {len} * sizeof({c})), {len}}}")
            }
            (Value::Record(items), Kind::Record(fields)) => {
                let each = |at: usize| self.literal(member(at), &fields[at].ty, items[at]);
                format!("{{{}}}", (0..items.len()).map(each).collect::<Vec<_>>().join(", "))
            }
            (Value::Double(number), _) if number.is_nan() => "__builtin_nan(\"\")".into(),
            (Value::Double(number), _) => format!("{number:e}").replace("inf", "__builtin_inf()"),
            _ => {
                let words =
                    words(value).into_iter().map(|word| format!("(int64_t){}u", word as u64));
                let words = words.collect::<Vec<_>>().join(", ");
                if words.contains(',') { format!("{{{words}}}") } else { words }
            }
        }
    }

    /// Statements that print `place`, of the C type `c`, as [`printed`] does.
    pub fn printer(&self, c: &str, ty: &Type, place: &str) -> String {
        let member = |at: usize| &self.0[c][at];
        let number =
            |suffix: &str| format!("printf(\"%\" PRId64 \" \", (int64_t){place}{suffix});");
        match &ty.kind {
            Kind::String => format!(
                "if ({place}.ptr) print_text({place}.ptr, {place}.len); else printf(\"null \");"
            ),
            _ if ty.nullable => {
                let value =
                    self.printer(&member(1).0, &ty.with_nullable(false), &format!("{place}.value"));
                format!("if ({place}.has_value) {{ {value} }} else printf(\"null \");")
            }
            Kind::List(element) => {
                let at = format!("at{}", place.len());
                let item = self.printer(&member(0).0, element, &format!("{place}.ptr[{at}]"));
                format!(
                    "for (size_t {at} = 0; {at} < {place}.len; {at}++) {{ {item} }} printf(\"] \");"
                )
            }
            Kind::Record(fields) => {
                let each = |(field, (c, name)): (&Field, &(String, String))| {
                    self.printer(c, &field.ty, &format!("{place}.{name}"))
                };
                fields.iter().zip(&self.0[c]).map(each).collect()
            }
            Kind::Double => format!("print_double({place});"),
            Kind::Decimal => [".low", ".high", ".scale"].map(number).concat(),
            Kind::DateTime | Kind::Instant | Kind::Duration => {
                [".seconds", ".nanos"].map(number).concat()
            }
            Kind::Ip => [".high", ".low"].map(number).concat(),
            _ => number(""),
        }
    }
}

pub fn printed(value: Value<'_>) -> String {
    match value {
        Value::Null => "null ".into(),
        Value::Double(number) if number.is_nan() => "nan ".into(),
        Value::String(text) => {
            text.bytes().map(|byte| format!("{byte:02x}")).collect::<String>() + "; "
        }
        Value::List(items) => items.iter().copied().map(printed).collect::<String>() + "] ",
        Value::Record(items) => items.iter().copied().map(printed).collect(),
        _ => words(value).iter().map(|word| format!("{word} ")).collect(),
    }
}

fn words(value: Value<'_>) -> Vec<i64> {
    match value {
        Value::Double(number) => vec![number.to_bits() as i64],
        Value::Decimal(it) => {
            vec![it.mantissa() as i64, (it.mantissa() >> 64) as i64, it.scale().into()]
        }
        Value::DateTime(it) | Value::Instant(it) | Value::Duration(it) => {
            vec![it.seconds(), it.subsecond_nanos().into()]
        }
        Value::Ip(it) => vec![(it.position() >> 64) as i64, it.position() as i64],
        _ => vec![value.order_key(0).unwrap()],
    }
}
