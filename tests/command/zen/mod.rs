//! ZEN graphs as decisions. The expected answers in this folder are those of zen-engine 2.1.3.

use serde_json::{Value, json};

use crate::support::{Folder, Ran};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/command/zen");

/// A value with its numbers as doubles, and without fields that are null.
fn plain(value: &Value) -> Value {
    match value {
        Value::Number(number) => number.as_f64().into(),
        Value::Array(items) => items.iter().map(plain).collect(),
        Value::Object(fields) => {
            let given = fields.iter().filter(|(_, value)| !value.is_null());
            given.map(|(key, value)| (key.clone(), plain(value))).collect()
        }
        other => other.clone(),
    }
}

fn answers(folder: &Folder, events: &str) -> Vec<Value> {
    let lines = folder.pipe("run out/model.toml", events).ok();
    lines.lines().map(|line| plain(&line.parse().unwrap())).collect()
}

/// A graph whose input goes to each of these nodes.
fn graph(nodes: impl IntoIterator<Item = (&'static str, Value)>) -> Value {
    let (mut all, mut edges) =
        (vec![json!({"id": "0", "name": "in", "type": "inputNode"})], vec![]);
    for (kind, content) in nodes {
        let id = all.len().to_string();
        edges.push(json!({"sourceId": "0", "targetId": id}));
        all.push(json!({"id": id, "name": format!("step {id}"), "type": kind, "content": content}));
    }
    json!({"nodes": all, "edges": edges})
}

fn expression(source: &str) -> (&'static str, Value) {
    ("expressionNode", json!({"expressions": [{"key": "r", "value": source}]}))
}

fn import(folder: &Folder, graph: &Value, sample: &str) -> Ran {
    folder.write("g.json", graph.to_string()).write("sample.jsonl", sample);
    folder.run("import g.json --out out --force --sample sample.jsonl")
}

#[test]
fn graphs_answer_as_in_zen() {
    for name in ["tables", "switches", "ends", "loops", "list", "schema"] {
        let (folder, path) = (Folder::new(), format!("{FOLDER}/{name}.json"));
        let graph: Value = std::fs::read_to_string(&path).unwrap().parse().unwrap();
        let tests = graph["tests"].as_array().unwrap();
        let events = String::from_iter(tests.iter().map(|test| format!("{}\n", test["input"])));
        folder.write("events.jsonl", &events);
        folder.run_with(&["import", &path, "--out", "out", "--sample", "events.jsonl"], "").ok();
        let expected = tests.iter().map(|test| match plain(&test["output"]) {
            list @ Value::Array(_) => list,
            record => json!([record]),
        });
        assert_eq!(answers(&folder, &events), Vec::from_iter(expected), "{name}");
    }
}

/// Each is the action of a table's only rule, which ZEN skips if the action fails.
#[test]
fn expressions_have_the_values_and_errors_that_they_have_in_zen() {
    let (event, cases) = include_str!("expressions.txt").split_once('\n').unwrap();
    let cases = Vec::from_iter(cases.lines().map(|line| line.split_once(" → ").unwrap()));
    let table = |(at, (source, _)): (usize, &(&str, &str))| {
        let outputs =
            ["ok", "value"].map(|key| json!({"id": key, "field": format!("r{at}.{key}")}));
        let rules = [json!({"ok": "true", "value": source})];
        let table = json!({"hitPolicy": "first", "inputs": [], "outputs": outputs, "rules": rules});
        ("decisionTableNode", table)
    };
    let (folder, sample) = (Folder::new(), format!("{event}\n{}", event.replace("null", "1")));
    import(&folder, &graph(cases.iter().enumerate().map(table)), &sample).ok();
    let answer = &answers(&folder, event)[0][0];
    for (at, (source, value)) in cases.iter().enumerate() {
        let expected =
            value.parse().map_or(Value::Null, |it: Value| json!({"ok": true, "value": it}));
        assert_eq!(answer[format!("r{at}")], plain(&expected), "{source}");
    }
}

#[test]
fn an_error_in_an_expression_node_fails_the_event() {
    let folder = Folder::new();
    for source in ["a * 2 + b", "a > 1 ? 1 : 2", "[a + 1]", "1 / b + 1", "b == 0 ? 'x' * 2 : 1"] {
        import(&folder, &graph([expression(source)]), r#"{"b": 1}"#).ok();
        folder.pipe("run out/model.toml", r#"{"a": 2, "b": 1}"#).ok();
        folder.pipe("run out/model.toml", r#"{"b": 0}"#).fails(1, &["1 of 1 event"]);
    }
}

#[test]
fn without_a_sample_types_come_from_use_and_each_is_named() {
    let folder = Folder::new();
    let source = "vip and order.kind == 'gift' ? sum(map(order.lines, #.price)) : len(tags)";
    let ran = import(&folder, &graph([expression(source)]), "");
    for guess in ["`vip` is a guess: bool?", "`order.lines[].price` is a guess: decimal?"] {
        assert!(ran.stderr.contains(guess) && folder.read("out/model.toml").contains(guess));
    }
    let event = r#"{"vip": true, "order": {"kind": "gift", "lines": [{"price": 1.5}]}}"#;
    let events = format!("{event}\n{}", r#"{"vip": false, "tags": ["a", "b"]}"#);
    assert_eq!(answers(&folder, &events), [json!([{"r": 1.5}]), json!([{"r": 2.0}])]);
}

#[test]
fn a_field_that_is_tested_for_null_may_be_missing_whatever_the_sample() {
    let folder = Folder::new();
    import(&folder, &graph([expression("o.n ?? 5")]), r#"{"o": {"n": 1}}"#).ok();
    assert_eq!(answers(&folder, r#"{"o": {}}"#), [json!([{"r": 5.0}])]);
}

#[test]
fn a_misspelt_field_is_null_as_in_zen() {
    let (folder, event) = (Folder::new(), r#"{"user_id": 1}"#);
    let ran = import(&folder, &graph([expression("(userId ?? 5) + user_id")]), event);
    assert!(ran.stderr.contains("reads `userId`, which is taken to be null"), "{ran:?}");
    assert_eq!(answers(&folder, event), [json!([{"r": 6.0}])]);
}

#[test]
fn a_value_of_an_unusual_type_fails_its_event() {
    let folder = Folder::new();
    let ran = import(&folder, &graph([expression("a > 0 ? a : 'none'")]), r#"{"a": 1}"#);
    assert!(ran.stderr.contains("a value of type number may be of type string"), "{ran:?}");
    assert_eq!(answers(&folder, r#"{"a": 1}"#), [json!([{"r": 1.0}])]);
    folder.pipe("run out/model.toml", r#"{"a": 0}"#).fails(1, &["may be of type string"]);
}

#[test]
fn ends_that_change_a_shared_object_are_refused() {
    let node = |key: &str, value: &str| {
        (
            "expressionNode",
            json!({"expressions": [{"key": key, "value": value}], "passThrough": true}),
        )
    };
    for nodes in [
        vec![node("p", "o"), node("p.x", "2")],
        vec![node("a", "1"), node("o.x", "2"), node("b", "1")],
    ] {
        import(&Folder::new(), &graph(nodes), r#"{"o": {"x": 1}}"#).fails(2, &["several ends"]);
    }
}

#[test]
fn a_null_or_missing_field_that_meets_a_set_one_fails_its_event() {
    let folder = Folder::new();
    let test = json!({"expressions": [{"key": "has", "value": "p != null"}]});
    let mut graph = graph([
        ("expressionNode", test),
        ("expressionNode", json!({"expressions": [{"key": "p.x", "value": "1"}]})),
    ]);
    graph["edges"].as_array_mut().unwrap().push(json!({"sourceId": "2", "targetId": "1"}));
    import(&folder, &graph, r#"{"p": {"x": 2}} {"p": null}"#).ok();
    assert_eq!(answers(&folder, r#"{"p": {"x": 2}}"#), [json!([{"has": true}])]);
    folder
        .pipe("run out/model.toml", r#"{"p": null}"#)
        .fails(1, &["tells a null `p` from a missing"]);
}

#[test]
fn names_and_text_stay_what_they_are() {
    let folder = Folder::new();
    let source = r#"{"if": $root['unit price'], 'a"b': '" + item + "\', item: map(l, # + item)}"#;
    let event = r#"{"unit price": 2, "item": 1, "l": [5]}"#;
    import(&folder, &graph([expression(source)]), event).ok();
    let expected = json!([{"r": {"if": 2.0, "a\"b": "\" + item + \"\\", "item": [6.0]}}]);
    assert_eq!(answers(&folder, event), [expected]);
}

#[test]
fn what_no_model_can_do_is_refused_by_name() {
    let nested = (0..30).fold("a".to_owned(), |inner, _| format!("sum(map([a, a, a], {inner}))"));
    let repeated = (0..30).fold("a".to_owned(), |inner, _| format!("a / ({inner} ?? 1)"));
    let looped = json!({"expressions": [], "inputField": "[a]", "executionMode": "loop"});
    for (node, phrase) in [
        (("functionNode", json!({"source": ""})), "the node `step 1` is a function in JavaScript"),
        (("decisionNode", json!({"key": "nowhere"})), "the graph `nowhere`: it is neither beside"),
        (("decisionNode", json!({"key": "g.json"})), "calls itself"),
        (("decisionTableNode", json!({})), "node `step 1`: missing field"),
        (("expressionNode", looped), "its result is a list"),
        (expression("rand(a)"), "node `step 1`: `r`: `rand(a)`: FEEL has nothing like `rand`"),
        (expression("[a, 'x']"), "sometimes of type number and sometimes string"),
        (expression("(a > 0 ? a : 'x') == 'x'"), "an earlier one has several types"),
        (expression("d(a, 'Asia/Tokyo')"), "only be imported in UTC"),
        (expression(r"matches('x', '\bx')"), "FEEL's patterns have nothing like"),
        (expression(&"(".repeat(100_000)), "ends too early"),
        (expression(&("[".repeat(99) + &"]".repeat(99))), "deeper than the limit of 64"),
        (expression(&format!("b{}", ".b".repeat(99))), "longer than the limit of 64"),
        (expression(&nested), "too large to import"),
        (expression(&repeated), "too l"),
    ] {
        let folder = Folder::new();
        import(&folder, &graph([node]), r#"{"a": 1}"#).fails(2, &[phrase]);
        assert!(!folder.path("out").exists());
    }
}
