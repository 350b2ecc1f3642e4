//! TIBCO and DMN tables, imported and run.

use super::brief;
use crate::support::{Folder, Ran};

fn import(file: &str, content: &str, options: &str) -> (Folder, Ran) {
    let folder = Folder::new();
    let ran = folder.write(file, content).run(format!("import {file} --out . {options}").trim());
    (folder, ran)
}

#[track_caller]
fn answers(file: &str, content: &str, options: &str, events: &[&str]) -> String {
    let (folder, ran) = import(file, content, "");
    ran.ok();
    brief(super::run(&folder, options, &events.join("\n")).ok())
}

/// Columns are `name:type:role`, and a rule is its attributes and its cells.
fn tibco(properties: &[(&str, &str)], columns: &[&str], rules: &[(&str, &[&str])]) -> String {
    let properties: String = properties
        .iter()
        .map(|(name, value)| format!("<prop name='{name}' value='{value}'/>"))
        .collect();
    let rules = rules.iter().map(|(attributes, cells)| {
        let cells = cells.iter().enumerate().rev().map(|(at, text)| {
            let id = if at < columns.len() { at.to_string() } else { "PRIORITY".into() };
            format!(
                "<cond colId='{id}' expr='{}'/>",
                text.replace('&', "&amp;").replace('<', "&lt;")
            )
        });
        format!("<rule {attributes}>{}</rule>", cells.collect::<String>())
    });
    let declared = columns.iter().enumerate().map(|(at, column)| {
        let [name, ty, role] = column.split(':').collect::<Vec<_>>()[..] else {
            panic!("{column}")
        };
        format!("<column id='{at}' name='{name}' propertyType='{ty}' columnType='{role}'/>")
    });
    let (rules, declared): (String, String) = (rules.collect(), declared.collect());
    format!(
        "<T:Table xmlns:T='t'><md>{properties}</md><decisionTable>{rules}<columns>{declared}</columns></decisionTable></T:Table>"
    )
}

#[test]
fn tibco_rules_keep_their_order_and_their_text() {
    let columns = ["label:0:ACTION", "name:0:CONDITION", "priority:1:CONDITION"];
    let rules: [(&str, &[&str]); 5] = [
        ("id='3'", &["=SUM(A1)", "Smith, John", ">= 1 && < 9"]),
        ("id='8'", &["null", "", "< 3 || 7"]),
        ("id='4'", &["007", "*", "!=null", "1"]),
        ("id='5' enabled='false'", &["off", "", ""]),
        ("id='6'", &["", "-", ""]),
    ];
    let events = [r#"{"name": "Smith, John", "priority": 7}"#, r#"{"name": "Smith"}"#];
    let all = tibco(&[("Priority", "5")], &columns, &rules);
    assert_eq!(answers("t.sbdt", &all, "--emit ids", &events), "[4,8,3] []");
    assert_eq!(
        answers("t.sbdt", &all, "", &events[..1]),
        "[{label:007},{label:null},{label:=SUM(A1)}]"
    );
    let single = tibco(&[("SingleRowExecution", "true")], &columns, &rules[..2]);
    assert_eq!(answers("t.sbdt", &single, "--emit ids", &events), "[3] []");
}

#[test]
fn tibco_times() {
    let dates = [("EffectiveDate", "2019-08-22"), ("ExpiryDate", "2020-08-22 12:00:00")];
    let columns = ["took:5:CONDITION", "at:5:CONDITION"];
    let table =
        tibco(&dates, &columns, &[("id='1'", &["> -1 && < 300.5", ">= 2020-01-01 10:00:00"])]);
    let events = [
        r#"{"took": "PT5M", "at": "2020-01-01T10:00Z"}"#,
        r#"{"took": "PT6M", "at": "2020-01-01T10:00Z"}"#,
    ];
    assert_eq!(
        answers("t.sbdt", &table, "--emit ids --as-of 2020-08-22T11:00Z", &events),
        "[1] []"
    );
    let (folder, ran) = import("t.sbdt", &table, "");
    ran.fails(0, &["expired"]);
    folder.run("check model.toml").fails(2, &["expired"]);
}

#[test]
fn business_events_properties_are_nested_fields() {
    let columns = [
        "order.total:3:CONDITION",
        "order.state:0:CONDITION",
        "order.fee:3:ACTION",
        "order.state:0:ACTION",
    ];
    let rules: [(&str, &[&str]); 2] = [
        ("id='1'", &["> order.cap", "== \"new\"", "order.total * 0.5", "held"]),
        ("id='2'", &["", "", "1", "\"ok\""]),
    ];
    let table = tibco(&[], &columns, &rules);
    assert_eq!(
        answers(
            "t.rulefunctionimpl",
            &table,
            "",
            &[r#"{"order": {"total": 8, "cap": 5, "state": "new"}}"#]
        ),
        "[{order.fee:1.0,order.state:ok},{order.fee:4.0,order.state:held}]"
    );
}

#[test]
fn what_tibco_tables_cannot_carry_is_refused() {
    let columns = ["a.n:1:CONDITION", "a.score:1:ACTION", "Log:0:CUSTOM_ACTION", "a.list:9:ACTION"];
    let table = tibco(
        &[("Mode", "fast")],
        &columns,
        &[("id='2' paused='true'", &["1", "a.score + 1", "log()"])],
    );
    let (folder, ran) = import("t.sbdt", &table, "");
    ran.fails(
        2,
        &[
            "`Log` is a CUSTOM_ACTION",
            "`a.list`",
            "`Mode`",
            "rule 2",
            "`paused`",
            "reads `a.score`",
        ],
    );
    assert!(!folder.path("model.toml").exists());
    import("t.sbdt", "<Table>\n<md></Table>", "").1.fails(2, &["line 2", "not valid XML"]);
    import("t.sbdt", &"<a>".repeat(100_000), "").1.fails(2, &["limit of 256"]);
}

#[test]
fn a_decision_table_box_is_a_step_or_a_table_of_its_own() {
    let module = "<modify><add>\
        <stream name='In'><schema><field name='n' type='int'/></schema></stream>\
        <box name='Decide' type='decision-table'><input port='1' stream='In'/><output port='1' stream='s'/>\
          <param name='default-rule-file' value='t.sbdt'/><param name='emit-non-matching-tuples' value='false'/>\
          <schema><field name='size' type='string'/></schema></box>\
        <box name='Keep' type='filter'><input port='1' stream='s'/><output port='1' stream='Out'/>\
          <param name='expression.0' value='action.size == \"big\"'/></box>\
        <output-stream name='Out'/></add></modify>";
    let (folder, ran) = import("m.sbapp", module, "");
    ran.fails(2, &["`Decide`", "`t.sbdt` is missing"]);
    let rules: [(&str, &[&str]); 2] = [("id='1'", &["> 0", "some"]), ("id='2'", &["> 9", "big"])];
    folder.write("t.sbdt", tibco(&[], &["n:1:CONDITION", "size:0:ACTION"], &rules));
    let events = "{\"n\": 5}\n{\"n\": 10}";
    folder.run("import m.sbapp --out flow").ok();
    // The box drops an event that fires no rule, which a step only does if it is told to.
    assert!(folder.read("flow/model.toml").contains("unmatched = \"drop\""));
    assert_eq!(folder.pipe("run flow/model.toml --emit ids", "{\"n\": 0}").ok(), "[]\n");
    let output = brief(folder.pipe("run flow/model.toml", events).ok());
    assert!(output.contains("n:10,action:{size:big}") && !output.contains("some"), "{output}");
    folder.run("import m.sbapp --box Decide --out table").ok();
    assert_eq!(brief(folder.pipe("run table/model.toml --emit ids", events).ok()), "[1] [2,1]");
    let emitting = folder.write("m.sbapp", module.replace("'false'", "'true'"));
    emitting.run("import m.sbapp --out other").fails(2, &["emit-non-matching-tuples"]);
}

/// Inputs are `name:type`, and the last entry of a rule is its output.
fn decision(
    name: &str,
    attributes: &str,
    inputs: &[&str],
    output: &str,
    rules: &[&[&str]],
) -> String {
    let text = |text: &str| format!("<text><![CDATA[{text}]]></text>");
    let inputs = inputs.iter().filter_map(|input| input.split_once(':')).map(|(name, ty)| {
        format!("<input><inputExpression typeRef='{ty}'>{}</inputExpression></input>", text(name))
    });
    let rules = rules.iter().filter_map(|entries| entries.split_last()).map(|(output, tests)| {
        let tests: String =
            tests.iter().map(|test| format!("<inputEntry>{}</inputEntry>", text(test))).collect();
        format!("<rule>{tests}<outputEntry>{}</outputEntry></rule>", text(output))
    });
    let (inputs, rules): (String, String) = (inputs.collect(), rules.collect());
    format!(
        "<decision name='{name}'><decisionTable {attributes}>{inputs}<output>{output}</output>{rules}</decisionTable></decision>"
    )
}

fn dmn(content: &str) -> String {
    format!("<dmn:definitions xmlns:dmn='d'>{content}</dmn:definitions>")
}

#[test]
fn every_dmn_hit_policy() {
    let output = "<outputValues><text>30,10,20</text></outputValues>";
    let model = |policy: &str, output: &str| {
        dmn(&decision(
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
            answers("m.dmn", &model(&format!("hitPolicy={policy}"), output), "", &["{\"x\": 4}"]),
            wanted
        );
    }
    for (policy, phrase) in [("", "`unique`"), ("hitPolicy='ANY'", "`any`")] {
        let (folder, _) = import(
            "m.dmn",
            &model(policy, "<defaultOutputEntry><text>.5</text></defaultOutputEntry>"),
            "",
        );
        let output = super::run(&folder, "", "{\"x\": 0}\n{\"x\": 4}").fails(1, &[phrase]);
        assert!(output.starts_with("[{\"Fee\":0.5}]"), "{output}");
    }
}

#[test]
fn dmn_outputs_keep_their_order() {
    let entry = |name| format!("<{name}><text>1</text></{name}>");
    let outputs = format!("<output name='b'>{}</output><output name='a'/>", entry("outputValues"));
    let table = format!("{outputs}<rule>{}</rule>", entry("outputEntry").repeat(2));
    let model = dmn(&format!(
        "<decision><decisionTable hitPolicy='PRIORITY'>{table}</decisionTable></decision>"
    ));
    assert_eq!(answers("m.dmn", &model, "", &["{}"]), "[{b:1,a:1}]");
}

#[test]
fn dmn_tests_keep_their_meaning() {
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
    let model = dmn(&(decision("Ok", "hitPolicy='COLLECT'", &inputs, "", &rules) + cap));
    let events = [
        r#"{"Applicant": {"Monthly Income": 200}, "Cap": 200, "Tier": "aA"}"#,
        r#"{"Tier": "Tier", "Day": "2024-01-31"}"#,
        "{}",
    ];
    assert_eq!(answers("m.dmn", &model, "--emit ids", &events), "[1,2,6] [3,4,5] [3]");
}

#[test]
fn dmn_inputs_keep_their_allowed_values() {
    let allowing = |values: &str| {
        let model = dmn(&decision("Ok", "", &["x:Limited"], "", &[&["-", "true"]]));
        let ty = if values.contains('"') { "string" } else { "number" };
        let item = format!(
            "<itemDefinition name='Limited' typeRef='{ty}'><allowedValues><text>{values}</text>\
             </allowedValues></itemDefinition><decision "
        );
        import("m.dmn", &model.replace("<decision ", &item), "")
    };
    for (values, events) in [
        (r#""a","b""#, r#"["a", null, "c"]"#),
        ("1, 2.5", "[2.5, 1, 2]"),
        ("[0..5)", "[0, 4.9, 5]"),
        (">= 0", "[0, 7, -1]"),
    ] {
        let ran = super::run(&allowing(values).0, "--emit ids", &super::events_of(events));
        ran.fails(1, &["line 3: field `x`", "1 of 3 events failed"]);
    }
    for values in [r#"not("a")"#, "[0..1], [3..4]"] {
        allowing(values).1.fails(0, &["not checked against the allowed values of `x`"]);
    }
}

#[test]
fn what_dmn_files_cannot_carry_is_refused() {
    let rules: [&[&str]; 2] = [&["-", "odd(?)", "1"], &["-", "-", "x * 2"]];
    let first = decision("A", "", &["x + y:number", "x:number"], "", &rules);
    import("m.dmn", &dmn(&first), "")
        .1
        .fails(2, &["`x + y` is an expression", "rule 1: `odd(?)`", "rule 2: the output `x * 2`"]);
    let three = dmn(&format!(
        "{first}{}<decision name='C'><literalExpression/></decision>",
        decision("B", "", &["A:number"], "", &[&["1", "2"]])
    ));
    import("m.dmn", &three, "").1.fails(2, &["`A`, `B`, `C`", "--decision"]);
    import("m.dmn", &three, "--decision C").1.fails(2, &["`C` is not a decision table"]);
    let (folder, _) = import("m.dmn", &three, "--decision B");
    assert_eq!(brief(super::run(&folder, "", "{\"A\": 1}").ok()), "[{B:2}]");
}

#[test]
fn what_a_source_takes_for_granted_is_spelt_out() {
    let column = |id, name, ty| {
        format!(r#"<column id="{id}" name="{name}" propertyType="{ty}" columnType="CONDITION"/>"#)
    };
    let table = format!(
        r#"<Table><decisionTable><rule id="1"><cond colId="1" expr="&lt;= 2025-01-31"/>
        <cond colId="2" expr="!= a;b"/><cond colId="3" expr="any"/></rule>
        <columns>{}{}{}</columns></decisionTable></Table>"#,
        column(1, "at", 5),
        column(2, "code", 0),
        column(3, "word", 0),
    );
    let folder = Folder::new();
    let ran = folder.write("t.sbdt", table).run("import t.sbdt --out out");
    assert!(ran.status == 0 && !ran.stderr.contains("warning"), "{ran:#?}");
    let events = [("00:00", "a"), ("12:00", "a"), ("00:00", "a;b")].map(|(time, code)| {
        format!(r#"{{"at": "2025-01-31T{time}Z", "code": "{code}", "word": "any"}}"#)
    });
    assert_eq!(
        folder.pipe("run out/model.toml --emit ids", events.join("\n")).ok(),
        "[1]\n[]\n[]\n"
    );
}
