//! Files of one table, which become rule tables.

use super::*;

#[track_caller]
fn answers(model: &str, options: &str, events: &[&str]) -> String {
    let (folder, ran) = import(model, "");
    ran.ok();
    brief(run(&folder, options, &events.join("\n")).ok())
}

#[test]
fn every_hit_policy() {
    let output = "<outputValues><text>30,10,20</text></outputValues>";
    let model = |policy: &str, output: &str| {
        dmn(&table_decision(
            "Fee",
            policy,
            &["x:number"],
            output,
            &[&[">1", "10"], &[">2", "30"], &[">3", "20"]],
        ))
    };
    for (policy, wanted) in [
        ("'FIRST'", "[{Fee:10}]"),
        ("'PRIORITY'", "[{Fee:30}]"),
        ("'RULE ORDER'", "[{Fee:10},{Fee:30},{Fee:20}]"),
        ("'COLLECT'", "[{Fee:10},{Fee:30},{Fee:20}]"),
        ("'OUTPUT ORDER'", "[{Fee:30},{Fee:10},{Fee:20}]"),
        ("'COLLECT' aggregation='SUM'", "[{Fee:60}]"),
        ("'COLLECT' aggregation='COUNT'", "[{Fee:3}]"),
        ("'COLLECT' aggregation='MIN'", "[{Fee:10}]"),
        ("'COLLECT' aggregation='MAX'", "[{Fee:30}]"),
    ] {
        assert_eq!(
            answers(&model(&format!("hitPolicy={policy}"), output), "", &["{\"x\": 4}"]),
            wanted
        );
    }
    for (policy, phrase) in [("", "`unique`"), ("hitPolicy='ANY'", "`any`")] {
        let (folder, _) =
            import(&model(policy, "<defaultOutputEntry><text>.5</text></defaultOutputEntry>"), "");
        let output = run(&folder, "", "{\"x\": 0}\n{\"x\": 4}").fails(1, &[phrase]);
        assert!(output.starts_with("[{\"Fee\":0.5}]"), "{output}");
    }
}

#[test]
fn outputs_keep_their_order() {
    let entry = |name| format!("<{name}><text>1</text></{name}>");
    let outputs = format!("<output name='b'>{}</output><output name='a'/>", entry("outputValues"));
    let table = format!("{outputs}<rule>{}</rule>", entry("outputEntry").repeat(2));
    let model = dmn(&format!(
        "<decision><decisionTable hitPolicy='PRIORITY'>{table}</decisionTable></decision>"
    ));
    assert_eq!(answers(&model, "", &["{}"]), "[{b:1,a:1}]");
}

#[test]
fn tests_keep_their_meaning() {
    let inputs = ["Applicant.Monthly Income:number", "Tier:string", "Day:date"];
    let rules: [&[&str]; 6] = [
        &["1,200", "-", "-", "true"],
        &["]1..Cap]", "", "-", "true"],
        &["-", r#"not("a\u0041","b")"#, "-", "true"],
        &["-", r#""Tier", "x or y""#, "-", "true"],
        &["-", "-", r#"[date("2024-01-01")..@"2024-02-01")"#, "true"],
        &["not(< 5)", "-", "null", "true"],
    ];
    let cap = "<inputData name='Cap'><variable typeRef='number'/></inputData>";
    let model = dmn(&(table_decision("Ok", "hitPolicy='COLLECT'", &inputs, "", &rules) + cap));
    let events = [
        r#"{"Applicant": {"Monthly Income": 200}, "Cap": 200, "Tier": "aA"}"#,
        r#"{"Tier": "Tier", "Day": "2024-01-31"}"#,
        "{}",
    ];
    assert_eq!(answers(&model, "--emit ids", &events), "[1,2,6] [3,4,5] [3]");
}

#[test]
fn inputs_keep_their_allowed_values() {
    let allowing = |values: &str| {
        let model = dmn(&table_decision("Ok", "", &["x:Limited"], "", &[&["-", "true"]]));
        let ty = if values.contains('"') { "string" } else { "number" };
        let item = format!(
            "<itemDefinition name='Limited' typeRef='{ty}'><allowedValues><text>{values}</text>\
             </allowedValues></itemDefinition><decision "
        );
        import(&model.replace("<decision ", &item), "")
    };
    for (values, events) in [
        (r#""a","b""#, r#"["a", null, "c"]"#),
        ("1, 2.5", "[2.5, 1, 2]"),
        ("[0..5)", "[0, 4.9, 5]"),
        (">= 0", "[0, 7, -1]"),
    ] {
        let ran = run(&allowing(values).0, "--emit ids", &events_of(events));
        ran.fails(1, &["line 3: field `x`", "1 of 3 events failed"]);
    }
    for (values, events) in
        [(r#"not("a")"#, r#"["b", null, "a"]"#), ("[0..1], [3..4]", "[0, 4, 2]")]
    {
        let model = allowing(values).0;
        let tested = model.read("table.csv").replace('*', "? != null");
        let ran = run(model.write("table.csv", tested), "", &events_of(events));
        ran.fails(1, &["line 3", "not among the values", "1 of 3 events failed"]);
    }
}

#[test]
fn any_feel_stands_in_inputs_tests_and_outputs() {
    let rules: [&[&str]; 4] = [
        &["odd(?)", "-", "x * 2"],
        &["? > 5 and ? < 20 // a comment", "< 11.5", "1"],
        &["y", "-", "2"],
        &["not(y)", "> 5, < 10", "3"],
    ];
    let model = dmn(&table_decision(
        "v",
        "hitPolicy='COLLECT'",
        &["x - 1:number", "x:integer"],
        "",
        &rules,
    ));
    let events = [r#"{"x": 8, "y": 7}"#, r#"{"x": 13}"#, "{}"];
    assert_eq!(answers(&model, "", &events), "[{v:16},{v:1},{v:2}] [{v:3}] [{v:2}]");
}

#[test]
fn types_come_from_use_and_each_guess_is_named() {
    let rules: [&[&str]; 1] = [&["> 5", "> limit", r#""a""#, "other"]];
    let model = dmn(&table_decision("v", "", &["x:string", "amount:", "p.code:"], "", &rules));
    let (folder, ran) = import(&model, "");
    ran.fails(
        0,
        &[
            "`x` is taken to be of type decimal",
            "`limit` is taken to be a decimal",
            "`other` is taken to be a string",
        ],
    );
    let event = r#"{"x": 6, "amount": 10, "limit": 9, "p": {"code": "a"}, "other": [1]}"#;
    run(&folder, "", event).fails(1, &["`other`"]);
    let ran = folder.write("e.jsonl", event).run("import m.dmn --out . --force --sample e.jsonl");
    assert!(ran.status == 0 && !ran.stderr.contains("`other`"), "{ran:#?}");
    assert_eq!(brief(run(&folder, "", event).ok()), "[{v:[1]}]");
}

#[test]
fn times_keep_their_zones() {
    let rules: [&[&str]; 1] =
        [&[r#"date and time("2024-02-05T09:15:00@Europe/Paris")"#, r#">= @"P1Y""#, "1"]];
    let model =
        dmn(&table_decision("v", "", &["at:dateTime", "age:yearMonthDuration"], "", &rules));
    let events = [
        r#"{"at": "2024-02-05T08:15:00Z", "age": "P12M"}"#,
        r#"{"at": "2024-02-05T08:15:00Z", "age": "P11M"}"#,
    ];
    assert_eq!(answers(&model, "", &events), "[{v:1}] []");
}

#[test]
fn odd_names_stay_names() {
    let person = "<itemDefinition name='P'><itemComponent name='Is rich?' typeRef='boolean'/></itemDefinition>";
    let inputs =
        ["p.Is rich?:boolean", "id:number", "priority:number", "Description:string", "RISK:string"];
    let rules: [&[&str]; 2] = [&["true", "7", "99", r#""id""#, r#""=A1""#, r#""-""#], &["-"; 6]];
    let table = table_decision("Risk", "hitPolicy='FIRST'", &inputs, "", &rules);
    let model = dmn(&[person, &input("p:P"), &table, "<decision name='Sketch'/>"].concat());
    let event =
        r#"{"p": {"Is rich?": true}, "id": 7, "priority": 99, "Description": "id", "RISK": "=A1"}"#;
    assert_eq!(answers(&model, "", &[event, "{}"]), "[{Risk:-}] [{Risk:null}]");
    assert_eq!(decides(&model, "--result Risk", &[event, "{}"]), "[{Risk:-}] [{Risk:null}]");
    assert_eq!(
        decides(&dmn(&table_decision("v", "", &["x:"], "", &[])), "--result v", &["{}"]),
        "[{v:null}]"
    );
}
