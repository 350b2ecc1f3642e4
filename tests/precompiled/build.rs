//! Compiles each shared case, and writes a test that expects the interpreter's answers of it.

use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

use bumpalo::Bump;
use rowmatch::aot::Build;
use rowmatch::formats::{Notation, json};
use rowmatch::{Decision, Engine, Matcher, Model, ModelKind, Record, Scratch, Value};

fn main() {
    println!("cargo::rerun-if-changed=../cases");
    Build::new("awkward.toml").compile();
    let (out, mut tests) = (PathBuf::from(env::var("OUT_DIR").unwrap()), String::new());
    for case in fs::read_dir("../cases").unwrap().map(|entry| entry.unwrap().path()) {
        let Ok(events) = fs::read_to_string(case.join("events.jsonl")) else { continue };
        let name = case.file_name().unwrap().to_str().unwrap().replace('-', "_");
        Build::new(case.join("model.toml")).name(&name).compile();
        let module = Module(fs::read_to_string(out.join(format!("{name}.rs"))).unwrap());
        let checks = module.checks(&Model::load(case.join("model.toml")).unwrap(), &events);
        _ = writeln!(tests, "mod {name} {{ rowmatch_runtime::include_model!({name:?}); }}");
        _ = writeln!(
            tests,
            "#[test]\n#[allow(clippy::all)]\nfn {name}() {{\nuse {name}::*;\n{checks}}}"
        );
    }
    fs::write(out.join("tests.rs"), tests).unwrap();
}

/// Whether the model's results are more than rows or a port.
fn has_decide(model: &Model) -> bool {
    model.kind() != ModelKind::Table || model.rule_table().is_some()
}

/// The text of a generated module.
struct Module(String);

impl Module {
    fn checks(&self, model: &Model, events: &str) -> String {
        let (matcher, arena) = (model.compile_with(Engine::Interpreter).unwrap(), Bump::new());
        let notation = Notation { timezone: model.timezone(), ..Notation::default() };
        let (mut scratch, mut checks) = (Scratch::default(), String::new());
        let (call, empty) = match model.ports() {
            _ if has_decide(model) => {
                ("decide(&event, &mut Vec::new()).map(<[_]>::to_vec)", "Vec::<Decision>")
            }
            [_, ..] => {
                ("route(&event).map(|port| Vec::from_iter(port.map(|it| it as i64)))", "Vec::<i64>")
            }
            [] => (
                "find(&event, &mut Vec::new()).map(|rows| Vec::from_iter(rows.iter().map(|&it| (it, row(it).unwrap()))))",
                "Vec::<(u32, Row)>",
            ),
        };
        for line in events.lines() {
            let event = json::event(line, matcher.input(), &notation, &arena).unwrap();
            let outputs = matcher.decide(event, &mut scratch).map(|it| Vec::from_iter(it.ids()));
            let expected = match matcher.decide(event, &mut scratch) {
                Ok(decision) => {
                    format!("Some({empty}::from([{}]))", self.results(model, &matcher, decision))
                }
                Err(_) => format!("None::<{empty}>"),
            };
            let event = self.literal("Input", Value::Record(event));
            _ = writeln!(checks, "let event = {event};");
            if model.kind() != ModelKind::Table {
                let found = "find(&event, &mut Vec::new()).map(<[_]>::to_vec)";
                let found = format!("{found}.map_err(|error| (error.kind, error.step))");
                let outputs = outputs.as_ref().map_err(|error| (error.kind(), error.step()));
                let outputs = format!("{outputs:?}");
                _ = writeln!(checks, r#"assert_eq!(format!("{{:?}}", {found}), {outputs:?});"#);
            }
            // As text, in which NaN equals itself and a decimal shows its scale.
            _ = writeln!(
                checks,
                r#"assert_eq!(format!("{{:?}}", {call}.ok()), format!("{{:?}}", {expected}), "{{event:?}}");"#
            );
        }
        checks
    }

    fn results(&self, model: &Model, matcher: &Matcher, decision: Decision<'_>) -> String {
        let result = |record: Record<'_>| {
            let mut values: Vec<_> = record.values().enumerate().collect();
            values.sort_by_key(|(at, _)| matcher.computed().contains(at));
            let mut values: Vec<_> = values.into_iter().map(|(_, value)| value).collect();
            if model.rule_table().is_some() {
                values.insert(0, record.id().into());
            }
            if has_decide(model) {
                return self.literal("Decision", Value::Record(&values));
            }
            match (record.id().unwrap(), model.ports()) {
                (id, []) => format!("({id}, {})", self.literal("Row", Value::Record(&values))),
                (port, _) => port.to_string(),
            }
        };
        decision.records().map(result).collect::<Vec<_>>().join(", ")
    }

    /// `value` as an expression of the Rust type `ty`.
    fn literal(&self, ty: &str, value: Value<'_>) -> String {
        let inside = |prefix: &str| ty.strip_prefix(prefix).map(|rest| &rest[..rest.len() - 1]);
        let instant = |seconds: i64, nanos: u32| {
            format!("DateTime::from_timestamp({seconds}, {nanos}).unwrap()")
        };
        match value {
            Value::Null => "None".into(),
            _ if let Some(ty) = inside("Option<") => format!("Some({})", self.literal(ty, value)),
            Value::List(items) => {
                let element = inside("Vec<").or(inside("&'a [")).unwrap();
                let items: Vec<_> = items.iter().map(|&item| self.literal(element, item)).collect();
                format!(
                    "{}[{}]",
                    if ty.starts_with("Vec") { "vec!" } else { "&" },
                    items.join(", ")
                )
            }
            Value::Record(items) => {
                let name = ty.trim_end_matches("<'a>");
                let declares =
                    |line: &&str| line.replace("<'a>", "").ends_with(&format!("] {name} {{"));
                let lines = self.0.lines().skip_while(|line| !declares(line)).skip(2).step_by(2);
                let members = lines.zip(items).map(|(line, &item)| {
                    let (member, ty) = line.trim_end_matches(',').split_once(": ").unwrap();
                    format!("{member}: {},", self.literal(ty, item))
                });
                format!("{name} {{ {} }}", members.collect::<String>())
            }
            Value::String(text) if ty == "String" => format!("{text:?}.into()"),
            Value::String(text) => format!("{text:?}"),
            Value::Double(number) => format!("f64::from_bits({})", number.to_bits()),
            Value::Decimal(it) => {
                format!("Decimal::new({}, {}).unwrap()", it.mantissa(), it.scale())
            }
            Value::Date(date) => {
                format!("NaiveDate::from_epoch_days({}).unwrap()", date.epoch_days())
            }
            Value::Time(time) => {
                format!("NaiveTime::MIN + TimeDelta::nanoseconds({})", time.nanos())
            }
            Value::Instant(it) => instant(it.seconds(), it.subsecond_nanos()),
            Value::DateTime(it) => instant(it.seconds(), it.subsecond_nanos()) + ".naive_utc()",
            Value::Duration(it) => format!("Moment::from_nanos({}).unwrap()", it.total_nanos()),
            Value::Ip(it) => format!("\"{it}\".parse().unwrap()"),
            Value::Bool(_) | Value::Int(_) | Value::Long(_) => value.to_string(),
        }
    }
}
