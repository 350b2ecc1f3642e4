//! Where engines differ. The answers for Camunda 7 and Drools are what those engines give.

use super::*;

const STANDARD: &str = "namespace='n'";
const DROOLS: &str = "xmlns:kie='http://www.drools.org/kie/dmn/1.2'";
const CAMUNDA: &str = "namespace='http://camunda.org/schema/1.0/dmn' xmlns:camunda='c'";
pub const CAMUNDA_8: &str = "xmlns:modeler='m' modeler:executionPlatform='Camunda Cloud'";
const FLOWABLE: &str = "namespace='http://www.flowable.org/dmn' xmlns:flowable='f'";

/// The values of a table on `x`, as a decision.
fn values(maker: &str, table: &str, events: &str) -> String {
    let model = made_by(maker, &(input("x:number") + &decision("A", &["x"], table)));
    decides(&model, "--result A", &[&events_of(events)]).replace("[{A:", "").replace("}]", "")
}

#[test]
fn null_under_a_negation() {
    for test in ["not(< 5)", "not([1..x + 1], < 5)"] {
        let table = table("hitPolicy='FIRST'", &["x:number"], "", &[&[test, "1"], &["-", "2"]]);
        let answers = [STANDARD, CAMUNDA, DROOLS].map(|maker| values(maker, &table, "[null, 4]"));
        assert_eq!(answers, ["2 2", "2 2", "1 2"]);
    }
}

#[test]
fn a_filter_on_null() {
    let text = literal("{list: if x > 1 then [x] else null, n: count(list[item > 2])}.n");
    assert_eq!([STANDARD, DROOLS].map(|maker| values(maker, &text, "[0, 3]")), ["null 1", "0 1"]);
}

#[test]
fn misses_counts_and_totals() {
    let rules: [&[&str]; 3] = [&["> 1", "5"], &["> 2", "5.0"], &["> 3", ""]];
    for (policy, maker, wanted) in [
        ("'COLLECT'", DROOLS, "[] [5,5.0] [5,5.0,null]"),
        ("'COLLECT'", CAMUNDA_8, "null [5,5.0] [5,5.0,null]"),
        ("'RULE ORDER'", DROOLS, "null [5,5.0] [5,5.0,null]"),
        ("'COLLECT' aggregation='COUNT'", STANDARD, "0 2 3"),
        ("'COLLECT' aggregation='COUNT'", CAMUNDA, "0 2 2"),
        ("'COLLECT' aggregation='COUNT'", DROOLS, "0 1 2"),
        ("'COLLECT' aggregation='SUM'", CAMUNDA, "null 10.0 10.0"),
        ("'COLLECT' aggregation='SUM'", DROOLS, "null 10.0 null"),
    ] {
        let table = table(&format!("hitPolicy={policy}"), &["x:number"], "", &rules);
        assert_eq!(values(maker, &table, "[1, 3, 4]"), wanted, "{policy} {maker}");
    }
}

#[test]
fn camunda_takes_input_values_and_defaults_for_documentation() {
    let default = "<defaultOutputEntry><text>7</text></defaultOutputEntry>";
    let table = table("", &["x:number"], default, &[&["3", "1"]])
        .replace("</input>", "<inputValues><text>1, 2</text></inputValues></input>");
    assert_eq!(values(CAMUNDA, &table, "[3, 2]"), "1 null");
    let model = made_by(DROOLS, &(input("x:number") + &decision("A", &["x"], &table)));
    let (folder, _) = import(&model, "--result A");
    let output =
        run(&folder, "", &events_of("[2, 3, null]")).fails(1, &["not among the values", "2 of 3"]);
    assert!(output.starts_with("[{\"A\":7}]"), "{output}");
}

#[test]
fn camunda_has_names_for_a_columns_value() {
    let with = |column: &str, variable: &str, test: &str| {
        let table = table("hitPolicy='FIRST'", &[column], "", &[&[test, "1"], &["-", "2"]]);
        let table =
            table.replace("<input>", &format!("<input camunda:inputVariable='{variable}'>"));
        values(CAMUNDA, &table, "[9, 1, null]")
    };
    assert_eq!(with(":integer", "x", "> 5"), "1 2 2");
    assert_eq!(with("x + 1:integer", "a", "a > 5, a < 0"), "1 2 1");
    assert_eq!(with("x:integer", "", "cellInput > 5"), "1 2 1");
}

#[test]
fn what_a_decision_calls_those_that_it_requires() {
    let first = |policy: &str| {
        let table = table(policy, &["x:number"], "", &[&["> 1", "5"]])
            .replace("<output>", "<output name='fee'>");
        decision("First", &[], &table)
    };
    let second = |text: &str| decision("A", &["First"], &literal(text));
    let events = [r#"{"x": 2}"#, r#"{"x": 1}"#];
    for (maker, policy, text, wanted) in [
        (CAMUNDA, "", "fee + 1", "[{A:6}] [{A:null}]"),
        (CAMUNDA, "hitPolicy='COLLECT'", "fee", "[{A:[5]}] [{A:null}]"),
        (CAMUNDA_8, "", "First + 1", "[{A:6}] [{A:null}]"),
    ] {
        assert_eq!(decides(&made_by(maker, &(first(policy) + &second(text))), "", &events), wanted);
    }
    let (folder, _) = import(&made_by(CAMUNDA, &(first("") + &second("fee + 1"))), "--decision A");
    run(&folder, "", "{\"fee\": 1}\n{}").fails(1, &["line 2", "`fee`", "1 of 2"]);
}

#[test]
fn a_wrong_type_is_refused_only_where_the_engine_checks_it() {
    let model = |maker| made_by(maker, &decision("A:string", &[], &literal("1")));
    import(&model(STANDARD), "").1.fails(2, &["declared as `string`"]);
    for (maker, wanted) in [(DROOLS, "[{\"A\":1}]\n"), (CAMUNDA, "[{\"A\":\"1\"}]\n")] {
        assert_eq!(run(&import(&model(maker), "").0, "", "{}").ok(), wanted);
    }
}

#[test]
fn other_languages_are_refused_by_name() {
    let with = |test: &str, output: &str| {
        table("hitPolicy='FIRST'", &["x:number"], "", &[&[test, output]])
    };
    assert_eq!(values(FLOWABLE, &with("== 1", "2"), "[1, 2]"), "2 null");
    let script =
        with("1", "x").replace("<outputEntry>", "<outputEntry expressionLanguage='groovy'>");
    let juel = with("x", "1").replace("<inputEntry>", "<inputEntry expressionLanguage='juel'>");
    let forced =
        with("1", "1").replace("'FIRST'", "'COLLECT' aggregation='SUM' flowable:forceDMN11='true'");
    for (maker, table, phrase) in [
        (FLOWABLE, with("${x > 1}", "1"), "`JUEL`"),
        (FLOWABLE, with("1", "x / 2"), "`JUEL`"),
        (FLOWABLE, forced, "`forceDMN11`"),
        (CAMUNDA, script, "rule 1, output `A`: `x` is written in `groovy`"),
        (CAMUNDA, juel, "`juel`"),
        (CAMUNDA, with("1", "x == 1"), "looks like JUEL"),
    ] {
        import(&made_by(maker, &decision("A", &[], &table)), "").1.fails(2, &[phrase]);
    }
}
