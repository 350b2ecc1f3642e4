//! Large and deep models work or are refused, on the 2 MB stack of a test thread.

use rowmatch::check::{self, Dialect, Scope};
use rowmatch::{Bundle, Model, Scratch, Value};

use crate::ENGINES;

fn nested(before: &str, middle: &str, after: &str, count: usize) -> String {
    format!("{}{middle}{}", before.repeat(count), after.repeat(count))
}

/// The rules that an event fires, where each has one cell.
fn fired(input: &str, subject: &str, cell: &str, value: Value<'_>) -> Result<Vec<u32>, String> {
    let conditions = format!("[{{ column = 'c', expression = '{subject}' }}]");
    let text = format!("input.x = '{input}'\n[rules]\ntable = 't.csv'\nconditions = {conditions}");
    let mut bundle = Bundle::new("m.toml", text);
    bundle.insert("t.csv", format!("c\n\"{cell}\"\n"));
    let model = bundle.load().map_err(|report| report.to_string())?;
    let [expected, found] = [ENGINES[0], ENGINES[2]].map(|engine| {
        model
            .compile_with(engine)
            .unwrap()
            .find(&[value], &mut Scratch::default())
            .unwrap()
            .to_vec()
    });
    assert_eq!(found, expected);
    Ok(found)
}

/// The last field of what a flow makes of the event `n = 1`, or the error.
fn routed(steps: &str) -> Result<String, String> {
    let text = format!("input.n = 'int'\noutputs.Out = 'last'\n{steps}");
    let flow = Model::parse(&text, "m.toml").map_err(|report| report.to_string())?;
    let [expected, found] = [ENGINES[0], ENGINES[2]].map(|engine| {
        let matcher = flow.compile_with(engine).map_err(|why| why.to_string())?;
        let scratch = &mut Scratch::default();
        let decision = matcher.decide(&[Value::Int(1)], scratch).map_err(|why| why.to_string())?;
        Ok(decision.first().unwrap().values().last().unwrap().to_string())
    });
    assert_eq!(found.as_ref().ok(), expected.as_ref().ok());
    found
}

/// A map step with `count` names, each of which is `next` with the one before it for `@`.
fn chain(first: &str, next: &str, count: usize) -> String {
    let name = |at| format!("let.a{} = '{}'\n", at + 1, next.replace('@', &format!("a{at}")));
    let names: String = (0..count).map(name).collect();
    format!("[steps.last]\ntype = 'map'\nlet.a0 = '{first}'\n{names}add.out = 'a{count}'")
}

#[test]
fn cells_nest_up_to_the_limit() {
    for (before, after, levels) in [("not(", ")", 1), ("(> 0 && (> 5 || ", "))", 2)] {
        let cell = |count| fired("int?", "x", &nested(before, "1", after, count), 1.into());
        assert_eq!(cell(256 / levels), Ok(vec![1]));
        assert!(cell(2000).unwrap_err().contains("limit of 256"));
    }
    let alternatives = Vec::from_iter((0..10_000).map(|number| number.to_string())).join(" || ");
    assert_eq!(fired("int", "x", &alternatives, 9999.into()), Ok(vec![1]));
}

#[test]
fn a_path_through_many_optional_records_reads_each_once() {
    let value = (0..40).fold(Value::Int(1), |inner, _| Value::Record(vec![inner].leak()));
    let (ty, path) = (nested("{a: ", "int", "}?", 40), format!("x{}", ".a".repeat(40)));
    assert_eq!(fired(&ty, &path, "> 0", value), Ok(vec![1]));
}

#[test]
fn names_that_double_each_other() {
    assert_eq!(routed(&chain("n > 0 and n < 5", "@ and @", 60)), Ok("true".into()));
    let long = format!("\"{}\"", "a".repeat(50_000));
    for (first, next) in [(format!("[{long}]"), "[@, @]"), (long, "@ + @")] {
        assert!(routed(&chain(&first, next, 60)).unwrap_err().contains("256 MB"), "{next}");
    }
    assert!(routed(&chain("n", "@ + 1", 1000)).unwrap_err().contains("at most 1000"));
}

#[test]
fn steps_that_multiply_each_other() {
    let step = |name: &str, keys: &str| format!("[steps.{name}]\ntype = 'map'\n{keys}\n");
    let first = step("first", &format!("add.x = '\"{}\" + string(n)'", "a".repeat(200_000)));
    let wide = step("second", &format!("replace.x = '[{}x]'", "x, ".repeat(40)));
    let wide = wide + &step("last", &format!("replace.x = '[{}x]'", "x, ".repeat(40)));
    assert!(routed(&(first.clone() + &wide)).unwrap_err().contains("256 MB"));
    let deepen = format!("dialect = 'spel'\nreplace.x = '{}'", nested("{1}.![", "#x", "]", 200));
    let deep = first + &step("second", &deepen) + &step("last", &deepen);
    assert!(routed(&deep).unwrap_err().contains("256 levels"));
}

#[test]
fn deep_toml_is_refused() {
    let key = format!("{}a = {{ ", "a.".repeat(70));
    for section in ["constants", "input"] {
        let text = format!("[{section}]\n{}", nested(&key, "a = 'int'", " }", 70));
        let load = move || Model::parse(&text, "m.toml").unwrap_err().to_string();
        let small_stack = std::thread::Builder::new().stack_size(512 << 10);
        assert!(small_stack.spawn(load).unwrap().join().unwrap().contains("limit of 256"));
    }
}

#[test]
fn an_error_far_into_a_line_has_its_column() {
    let text = format!("input.n = 'int'\nfilter.predicates = '{}m > 1'", " ".repeat(5000));
    let report = Model::parse(&text, "m.toml").unwrap_err().to_string();
    assert!(report.contains("m.toml:2:5022") && report.contains("m > 1"), "{report}");
}

#[test]
fn a_field_that_is_a_list_of_itself_has_a_bounded_type() {
    let source = vec![format!("a == {}", nested("[", "a", "]", 100)); 20].join(" and ");
    let scope = Scope { dialect: Dialect::StreamBase, ..Scope::new(&[]) };
    let input = check::infer(&source, &scope).unwrap().input;
    assert!(input[0].ty.to_string().matches("list").count() <= 256);
}
