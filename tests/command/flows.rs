//! `why`, `test`, `analyze` and `diff` on flows.

use serde_json::{Value, json};

use crate::support::Folder;

/// The shared case of this name, with more at the end of its model.
fn case(name: &str, more: &str) -> Folder {
    let (folder, case) =
        (Folder::new(), format!("{}/tests/cases/{name}", env!("CARGO_MANIFEST_DIR")));
    for file in std::fs::read_dir(case).unwrap().map(Result::unwrap) {
        folder.write(file.file_name().to_str().unwrap(), std::fs::read(file.path()).unwrap());
    }
    folder.write("model.toml", folder.read("model.toml") + more);
    folder
}

fn parse(json: &str) -> Value {
    serde_json::from_str(json).unwrap()
}

fn each(items: &Value, key: &str) -> Value {
    items.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}

#[test]
fn why_follows_an_event_to_its_output_or_its_failure() {
    let folder = case("flow-chain", "");
    let event = r#"{"article": "tea", "quantity": 7, "price": 300}"#;
    let why = parse(&folder.pipe("why model.toml - --json", event).ok());
    let steps = &why["steps"];
    assert_eq!(each(steps, "name"), json!(["goods", "duty", "assess", "size", "Invoice"]));
    assert_eq!(each(steps, "to"), json!(["goods", "duty", "assess", "size.large", null]));
    assert_eq!(steps[1]["table"]["ids"], json!([3]));
    assert_eq!(
        steps[2]["values"],
        json!([{"name": "packs", "value": 3}, {"name": "owed", "value": 210.0}])
    );
    assert_eq!(
        (&steps[4]["result"], &why["results"][0]["stream"]),
        (&why["results"][0], &json!("Invoice"))
    );

    for (article, last) in [("rope", "duty"), ("sand", "assess")] {
        let event = event.replace("tea", article);
        let why = parse(&folder.pipe("why model.toml - --json", &event).fails(1, &[]));
        let step = why["steps"].as_array().unwrap().last().unwrap();
        assert_eq!(
            (&step["name"], &step["error"], &step["to"]),
            (&json!(last), &why["error"], &Value::Null)
        );
    }
    let text = case("flow-fan-out", "").pipe("why model.toml -", r#"{"topic": "power"}"#).ok();
    assert!(text.starts_with("The event reaches no output."), "{text}");
    assert!(text.contains("Nothing reads `reader.unmatched`, so the event is dropped."), "{text}");
}

#[test]
fn why_shows_a_few_copies_and_the_one_that_fails() {
    let model = "input.x = 'int'\noutputs.Out = 'share'\n\
        steps.all = { type = 'match', table = 't.csv', columns.N = 'int', when = '#x >= 0' }\n\
        steps.share = { type = 'map', add.rest = '7 % (all.N - x)' }";
    let folder = Folder::new();
    folder.write("model.toml", model);
    folder.write("t.csv", (1..=1000).fold("N\n".to_owned(), |rows, n| format!("{rows}{n}\n")));
    let why = parse(&folder.pipe("why model.toml - --json", r#"{"x": 0}"#).ok());
    assert_eq!((why["steps"].as_array().unwrap().len(), &why["step_count"]), (11, &json!(2001)));
    let why = parse(&folder.pipe("why model.toml - --json", r#"{"x": 900}"#).fails(1, &[]));
    assert_eq!(
        (&why["steps"][11]["name"], &why["steps"][11]["error"]),
        (&json!("share"), &why["error"])
    );
    assert_eq!(why["steps"][10]["error"], Value::Null);
}

const EXAMPLES: &str = r#"
[[examples]]
input = { article = "tea", quantity = 7, price = 300 }
outputs = "Invoice"
output = { owed = 210 }

[[examples]]
input = { article = "sand", quantity = 1, price = 1 }
error = "division by zero"

[[examples]]
table = "examples.csv"
"#;

#[test]
fn examples_expect_outputs_fields_and_errors() {
    let folder = case("flow-chain", EXAMPLES);
    let sheet = |rows: &str| format!("article,quantity,price,expect outputs,expect packs\n{rows}");
    folder.write("examples.csv", sheet("glue,1,1,Unknown,\nbolt,13,1,Release,1\n"));
    let report = parse(&folder.run("test model.toml --json").ok());
    assert_eq!(report["passed"], 4);
    assert_eq!(each(&report["unreached"], "table"), json!(["goods", "goods", "goods", "duty"]));
    assert_eq!(each(&report["unreached"], "id"), json!([2, 4, 5, 1]));

    folder.write("examples.csv", sheet("bolt,13,1,Invoice,\nbolt,13,1,,2\nglue,1,1,none,\n"));
    let report = parse(&folder.run("test model.toml --json").fails(1, &[]));
    let got =
        json!(["output `Release`", "output `Release`, giving {\"packs\":1}", "output `Unknown`"]);
    assert_eq!(each(&report["failures"], "got"), got);
    assert_eq!(report["failures"][0]["why"]["steps"][3]["to"], "size.small");

    folder.write("examples.csv", sheet("glue,1,1,Unknown,null\nglue,1,1,Invoce,\n"));
    folder.run("test model.toml").fails(2, &["no result field `packs`", "did you mean `Invoice`"]);
}

#[test]
fn examples_reach_into_records() {
    let example = |teams: &str| {
        let input = "input = { topic = 'disk/full', level = 3 }";
        format!(
            "[[examples]]\n{input}\noutput = [{teams}, {{ reader = 'null' }}]\n[[examples]]\ntable = 'e.csv'"
        )
    };
    let run = |teams: &str, team: &str| {
        let folder = case("flow-fan-out", &example(teams));
        folder.write("e.csv", format!("topic,expect reader.Team\nnet,{team}\n"));
        folder.run("test model.toml --json")
    };
    let right = "{ reader.Team = 'storage' }, { 'reader.Team' = 'on call' }";
    assert_eq!(parse(&run(right, "network").ok())["passed"], 2);
    assert_eq!(
        parse(&run(&right.replace("on call", "nobody"), "storage").fails(1, &[]))["passed"],
        0
    );
    run(&right.replace("Team", "Tean"), "network").fails(2, &["did you mean `reader.Team`"]);
}

#[test]
fn stream_chooses_among_several_inputs() {
    let model = "inputs = { A.x = 'int', B.y = 'int' }\noutputs = { Big = 'big', Small = 'small' }\n\
        steps.big = { type = 'filter', from = 'A', predicates = ['x > 5'] }\n\
        steps.small = { type = 'filter', from = 'B', predicates = ['y < 5'] }\n\
        examples = [{ stream = 'A', input.x = 6, outputs = 'Big' }, { stream = 'B', input.y = 6, outputs = 'Small' }]";
    let folder = Folder::new();
    folder.write("model.toml", model).write("new.toml", model.replace("y < 5", "y < 7"));
    folder.pipe("why model.toml -", "{}").fails(2, &["--stream", "A, B"]);
    assert!(
        folder
            .pipe("why model.toml - --stream B", r#"{"y": 1}"#)
            .ok()
            .contains("leaves by `Small`")
    );

    assert_eq!(parse(&folder.run("test model.toml --json").fails(1, &[]))["passed"], 1);
    let report = parse(&folder.run("test model.toml --json --stream A").ok());
    assert_eq!((&report["examples"], &report["unreached_count"]), (&json!(1), &json!(0)));

    assert_eq!(folder.run("analyze model.toml --json").ok().lines().count(), 2);
    assert_eq!(parse(&folder.run("analyze model.toml --json --stream B").ok())["step"], "small");

    assert!(folder.run("diff model.toml new.toml --stream A").ok().starts_with("No change"));
    let (diff, events) = ("diff model.toml new.toml --events -", "{\"y\": 6}\n{\"y\": 1}\n");
    folder.pipe(diff, events).fails(2, &["--stream"]);
    let report = folder.pipe(&format!("{diff} --stream B"), events).fails(1, &[]);
    assert!(report.contains("step `small`") && report.contains("change: 1 of 2"), "{report}");

    folder.write("model.toml", model.replace("stream = 'A', ", ""));
    folder.run("check model.toml").fails(2, &["stream"]);
}
