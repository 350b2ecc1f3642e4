//! TIBCO tables, imported and run.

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
    import("t.sbdt", " <?xml version='1.0'?><Table>\n<md></Table>", "")
        .1
        .fails(2, &["line 2", "not valid XML"]);
    import("t.sbdt", &("<a>".repeat(100_000) + &"</a>".repeat(100_000)), "")
        .1
        .fails(2, &["limit of 256"]);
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
