//! Tables are analysed within the values that can arrive at them.

use rowmatch::analyze::{Analysis, FindingKind, Level, RowCounter, TableUsage};
use rowmatch::{Bundle, Model};

use crate::support::{self, brief, example, headings, ids, load};

const MODEL: &str = r#"
[input]
age = "int"
group = { type = "int", range = "[1..20]" }
postcode = { type = "string", values = ["B1", "BA1", "M4", "TR1"] }

[tables.decline]
table = "decline.csv"
conditions = ["age", "group"]
actions.Reason = "string"

[tables.area]
table = "areas.csv"
conditions = [{ column = "Prefix", expression = "postcode", prefix = true }]
actions.Area = "string"
hit = "longest"

[tables.base]
table = "base.csv"
matrix = { rows = "group", columns = "area.Area" }
actions.Rate = "decimal"
hit = "unique"

[tables.driver]
table = "ages.csv"
conditions = [{ from = "From", to = "To", expression = "age" }]
actions.Factor = "decimal"
hit = "unique"

[tables.tax]
table = "tax.csv"
conditions = ["risk"]
actions.Tax = "decimal"
hit = "unique"

[values]
risk = "base.Rate * driver.Factor"

[result]
premium = { type = "decimal?", value = "if count(decline) > 0 then null else risk + tax.Tax" }
"#;
const BASE: &str = "Group,City,Town,Rural\n[1..10],300,200,100\n[11..20],600,400,200\n";

fn edited(edits: &[(&str, &str)]) -> Bundle {
    let files = [
        ("model.toml", MODEL),
        ("decline.csv", "age,group,Reason\n< 17,,young\n> 85,,old\n< 25,> 10,fast\n"),
        ("areas.csv", "Prefix,Area\nB,City\nBA,Town\nM,City\nTR,Rural\n"),
        ("base.csv", BASE),
        ("ages.csv", "From,To,Factor\n17,24,2\n25,64,1\n65,85,1.5\n"),
        ("tax.csv", "risk,Tax\n[100..500),10\n[500..900],20\n"),
    ];
    support::edited(&files, edits)
}

fn analysed(edits: &[(&str, &str)]) -> (Model, Analysis) {
    (load(edited(edits)), edited(edits).analyze().unwrap())
}

#[test]
fn gaps_that_earlier_tables_and_formulas_rule_out_are_not_reported() {
    // The greatest risk would be 1200, but a young driver with such a car is declined.
    assert_eq!(headings(&analysed(&[]).1), [""; 0]);
    let (model, analysis) = analysed(&[("< 25,> 10,fast\n", "")]);
    assert_eq!(brief(&analysis), ["gap risk: > 900"]);
    let gap = &analysis.findings[0];
    assert!(ids(&model, example(gap)).unwrap_err().contains("table `tax`: no rule matches"));
    let sources = Vec::from_iter(gap.sources.iter().map(ToString::to_string));
    assert_eq!(
        sources,
        ["table `base`, rule 4 (sheet row 3)", "table `driver`, rule 1 (sheet row 2)"]
    );
}

#[test]
fn a_column_that_a_matrix_lacks_is_traced_to_the_rows_that_ask_for_it() {
    let (model, analysis) =
        analysed(&[(BASE, "Group,Town,Rural\n[1..10],300,100\n[11..20],400,200\n")]);
    let expected = "\
error[gap]: table `base`: no rule matches these events, so they fail
  where    area.Area  City
  from     table `area`, rules 1 and 3 (sheet rows 2 and 4)
  example  {\"age\":25,\"group\":1,\"postcode\":\"B1\"}";
    let [gap] = &analysis.findings[..] else { panic!("{analysis}") };
    assert_eq!(gap.to_string(), expected);
    assert!(ids(&model, example(gap)).unwrap_err().contains("table `base`: no rule matches"));
}

#[test]
fn overlapping_bands_are_shown_by_an_event_that_fails_there() {
    let (model, analysis) = analysed(&[("25,64", "23,64")]);
    assert_eq!(brief(&analysis), ["overlap [1, 2] age: [23..24]"]);
    let error = ids(&model, example(&analysis.findings[0])).unwrap_err();
    assert!(error.contains("table `driver`: rules 1 and 2 fire"), "{error}");
    // Nobody of that age is priced.
    let declined = analysed(&[("65,85,1.5", "65,95,1.5\n90,99,1.5")]).1;
    assert_eq!(brief(&declined), ["unreachable [4] age: [90..99]"]);
}

#[test]
fn a_region_keeps_only_the_values_that_arrive() {
    let analysis = analysed(&[("65,85", "65,79")]).1;
    assert_eq!(brief(&analysis), ["gap age: [80..85]"]);
}

#[test]
fn rows_for_a_value_that_no_table_gives_are_one_finding() {
    let analysis = analysed(&[("BA,Town", "BA,City")]).1;
    assert_eq!(brief(&analysis), ["unreachable [2, 5] area.Area: Town"]);
    assert_eq!(analysis.findings[0].sources[0].name, "area");
}

#[test]
fn what_cannot_be_shown_or_ruled_out_is_called_unproved() {
    let analysis =
        analysed(&[("* driver.Factor", "* driver.Factor + string length(string(age)) - 2")]).1;
    assert!(analysis.findings.is_empty(), "{analysis}");
    let text = "input.name = 'string'\nvalues.size = 'string length(name)'\nresult.out = 'fee.Fee'\n\
        tables.fee = { table = 't.csv', conditions = ['size'], actions.Fee = 'int', hit = 'unique' }";
    let analysis = support::bundle(text, "size,Fee\n>= 0,1\n").analyze().unwrap();
    let [open] = &analysis.findings[..] else { panic!("{analysis}") };
    assert_eq!((open.kind, open.severity), (FindingKind::Unknown, Level::Warning));
    assert!(open.message.contains("unproved") && open.example.is_none(), "{open}");
}

#[test]
fn the_table_of_a_function_is_shown_by_an_element_that_fails() {
    let text = r#"
        input.items = "list<{kind: string, price: decimal}>"
        result.total = "get or else(sum(for i in items return if i.price > 5 then duty(i.kind) else 0), 0)"
        [functions.duty]
        parameters = { kind = "string" }
        value = "rate.Rate"
        tables.rate = { table = "t.csv", conditions = ["kind"], actions.Rate = "int", hit = "unique" }
    "#;
    let model = load(support::bundle(text, "kind,Rate\n!= toy,1\n"));
    let analysis = model.analyze();
    assert_eq!(brief(&analysis), ["gap kind: toy"]);
    assert!(ids(&model, example(&analysis.findings[0])).unwrap_err().contains("`duty.rate`"));
}

#[test]
fn the_overlaps_of_a_table_that_collects_are_listed_on_request() {
    let overlaps = edited(&[]).analyze_for(&[FindingKind::Overlap], &|| false).unwrap();
    assert_eq!(brief(&overlaps), ["overlap [1, 3] age: < 17 group: [11..20]"]);
    let faulty = || edited(&[("25,64", "23,60")]);
    assert_eq!(faulty().analyze().unwrap().findings.len(), 2);
    let gaps = faulty().analyze_for(&[FindingKind::Gap], &|| false).unwrap();
    assert_eq!(brief(&gaps), ["gap age: [61..64]"]);

    let lone = support::rules("x = 'int'", "", "x;out\n< 5;1\n[3..9];2\n").analyze().unwrap();
    assert_eq!(brief(&lone), ["overlap [1, 2] x: [3..4]", "gap x: >= 10"]);
    assert_eq!(lone.to_string(), "No faults; 1 overlap for information, 1 gap for information.\n");
}

#[test]
fn a_column_of_predicates_is_one_open_question_in_the_users_words() {
    let text = "input = { a = '{x: int}?', b = 'int', list = 'list<int>' }\nresult.out = 't.Out'\n\
        [tables.t]\ntable = 't.csv'\nconditions = [{ column = 'if', predicates = true }]\n\
        actions.Out = 'int'\nhit = 'first'\ndefault.Out = 0";
    let table = "if,Out\na != null and a.x != b,1\nsome i in list satisfies i > 1,2\nsome i in list satisfies i < 0,3\n";
    let model = load(support::bundle(text, table));
    let analysis = model.analyze();
    assert_eq!(
        analysis.findings.iter().filter(|it| it.severity == Level::Warning).count(),
        1,
        "{analysis}"
    );
    for text in [format!("{analysis:#}"), model.inspect(rowmatch::Show::Plan).unwrap()] {
        assert!(
            !["required(", "isNull(", "ROW.", "a.x != b =="].iter().any(|it| text.contains(it)),
            "{text}"
        );
    }
    let typed = "input.a = 'int?'\nvalues.twice = { type = 'decimal', value = 'a * 2' }\nresult.out = 'twice'";
    let error = ids(&load(support::bundle(typed, "")), "{}").unwrap_err();
    assert_eq!(error, "value `twice`: `a * 2`: a value is needed, but this is null");
}

#[test]
fn each_row_is_counted_for_the_events_that_reach_it() {
    let model = load(edited(&[]));
    let mut counter = RowCounter::new(&model).unwrap();
    for (age, postcode) in [(30, "B1"), (70, "M4"), (30, "BA1"), (12, "TR1"), (30, "?")] {
        counter.add_json(&format!(r#"{{"age": {age}, "group": 3, "postcode": "{postcode}"}}"#));
    }
    let usage = counter.finish();
    let counts =
        |it: &TableUsage| (it.events, it.unmatched, it.rows.iter().map(|row| row.events).collect());
    let expected: [(_, _, Vec<_>); 3] =
        [(4, 3, vec![1, 0, 0]), (3, 0, vec![1, 1, 1, 0]), (3, 0, vec![2, 1, 0, 0, 0, 0])];
    let named =
        |name| usage.tables.iter().find(|it| it.part.as_ref().unwrap().name == name).unwrap();
    assert_eq!(["decline", "area", "base"].map(named).map(counts), expected);
    assert_eq!((usage.events, usage.failed), (5, 1));
    let analysis = model.analyze().with_usage(usage);
    let unused = "info[unused]: table `area`: none of the events reaches rule 4".to_owned();
    assert!(analysis.is_success() && headings(&analysis).contains(&unused), "{analysis}");
}
