//! `why`, `test`, `analyze` and `diff` on decisions.

use rowmatch::Model;
use rowmatch::why::{Explanation, Outcome};

use crate::support::{edited, headings, load, replayed};

const FILES: [(&str, &str); 4] = [
    (
        "model.toml",
        r#"
dialect = "streambase"
input = { age = "int", code = "string" }
constants.BASE = 100

[tables.area]
table = "areas.csv"
conditions = ["code"]
actions.Factor = "decimal"
hit = "unique"

[tables.final]
table = "final.csv"
conditions = ["age", "risk"]
actions.Verdict = "string"
hit = "first"

[functions.fee]
parameters = { years = "int" }
value = "bands.Fee * 2"
tables.bands = { table = "bands.csv", conditions = ["years"], actions.Fee = "int", hit = "first", default.Fee = 1 }

[values]
risk = "BASE * area.Factor"

[result]
verdict = "final.Verdict"
premium = "if age < 18 then 0 else risk + fee(age)"

[[examples]]
input = { age = 30, code = "N" }
output = { verdict = "accepted", premium = 152 }

[[examples]]
input = { age = 30, code = "?" }
error = "table `area`"
"#,
    ),
    ("areas.csv", "code,Factor\nN,1.5\nS,2\n"),
    ("final.csv", "age,risk,Verdict\n< 18,,declined\n>= 18,> 150,review\n>= 18,<= 150,accepted\n"),
    ("bands.csv", "years,Fee\n< 25,10\n"),
];

fn model(edits: &[(&str, &str)]) -> Model {
    load(edited(&FILES, edits))
}

fn steps(why: &Explanation) -> Vec<String> {
    let fate = |step: &rowmatch::why::Step| match (&step.error, &step.table, &step.result) {
        (Some(_), ..) => format!("fails in {}", step.cause.as_ref().unwrap_or(&step.name)),
        (_, Some(table), _) => format!("{:?}", table.ids),
        (.., result) => result.as_ref().unwrap().get().to_owned(),
    };
    why.steps.iter().map(|step| format!("{} {} {}", step.kind, step.name, fate(step))).collect()
}

#[test]
fn why_shows_what_was_needed_in_order() {
    let model = model(&[]);
    let why = model.why_json(r#"{"age": 20, "code": "S"}"#, None);
    let expected = [
        "table area [2]",
        "value risk 200",
        "table final [2]",
        "result verdict \"review\"",
        "table fee.bands [1]",
        "function fee 20",
        "result premium 220",
    ];
    assert_eq!(steps(&why), expected);
    assert!(
        format!("{why:#}")
            .contains("`area` (table):\n  code = \"S\"\n  Rule 2 (sheet row 3) fires."),
        "{why}"
    );
    let calculation = "
  area, for code = \"S\":
    rule 2 (sheet row 3), with code `S`, gives Factor = 2
  risk = BASE * area.Factor
       = 100 * 2
       = 200
";
    assert!(why.to_string().contains(calculation) && why.unneeded.is_empty(), "{why}");
    assert_eq!(model.why_json(r#"{"age": 17, "code": "S"}"#, None).unneeded, ["fee"]);

    let why = model.why_json(r#"{"age": 30, "code": "?"}"#, None);
    let failing = ["table area", "value risk", "table final", "result verdict"];
    assert_eq!(steps(&why), failing.map(|step| format!("{step} fails in area")));
    assert_eq!(
        (why.outcome, why.steps[0].table.as_ref().unwrap().nearest.len()),
        (Outcome::Failed, 2)
    );
}

#[test]
fn why_names_the_row_of_a_table_that_did_without_a_failed_value() {
    let why = model(&[]).why_json(r#"{"age": 17, "code": "?"}"#, None);
    assert_eq!((why.outcome, &*steps(&why)[2]), (Outcome::Matched, "table final [1]"));
    assert_eq!(Vec::from_iter(why.steps[2].values.iter().map(|it| &*it.name)), ["age"]);
}

#[test]
fn examples_check_the_result_and_count_the_rows_of_each_table() {
    let report = model(&[]).test().unwrap();
    let unreached = report.unreached.iter().map(|row| (row.table.as_deref().unwrap(), row.id));
    assert_eq!(
        Vec::from_iter(unreached),
        [("area", 2), ("final", 1), ("final", 2), ("fee.bands", 1)]
    );
    assert_eq!(report.passed, 2);
    let failure = &model(&[("N,1.5", "N,1.4")]).test().unwrap().failures[0];
    assert_eq!(failure.got, r#"{"verdict":"accepted","premium":142.0}"#);
    assert!(
        model(&[("premium = 152", "premum = 152")])
            .test()
            .unwrap_err()
            .to_string()
            .contains("`premium`")
    );
}

#[test]
fn a_gap_is_an_error_unless_a_miss_is_provided_for() {
    let gap = "error[gap]: table `area`: no rule matches these events, so they fail";
    assert_eq!(headings(&model(&[("table `area`", "something else")]).analyze()), [gap]);
    let expected = format!("{gap}, as the example in model.toml, line 34 expects");
    assert_eq!(headings(&model(&[]).analyze()), [expected.replace("error[", "info[")]);
    let with_default = model(&[("\"unique\"", "\"unique\"\ndefault.Factor = 1")]);
    let optional = model(&[("\"unique\"", "\"unique\"\noptional = true"), ("< 18,,", ",,")]);
    for analysis in [with_default.analyze(), optional.analyze()] {
        assert!(!analysis.to_string().contains("`area`"), "{analysis}");
    }
}

fn changed_events(old: &Model, new: &Model) -> u64 {
    let of_age = |age| ["N", "S", "?"].map(|code| format!(r#"{{"age": {age}, "code": "{code}"}}"#));
    replayed(old, new, [17, 18, 24, 30].into_iter().flat_map(of_age))
}

#[test]
fn other_words_and_names_for_the_same_formulas_are_no_change() {
    let old = model(&[]);
    for edits in [
        &[("BASE * area.Factor", "(100)*area.Factor")][..],
        &[("risk + fee(age)", "total"), ("[values]", "[values]\ntotal = 'risk + fee(age)'")],
        &[("[values]", "[values]\nunused = '1 % age'")],
        &[("code = \"string\"", "code = \"string\", note = \"string?\"")],
    ] {
        let new = model(edits);
        assert_eq!(headings(&old.diff(&new)), [""; 0], "{edits:?}");
        assert_eq!(changed_events(&old, &new), 0);
    }
}

#[test]
fn each_change_is_reported_at_its_table_or_formula() {
    let old = model(&[]);
    let cases: [(_, &[&str]); _] = [
        (("S,2", "S,3"), &["table `area`: `Factor` goes from 2 to 3 (rule 2)"]),
        (("< 25,10", "< 20,10"), &["table `fee.bands`: `Fee` goes from 10 to 1"]),
        (
            ("BASE = 100", "BASE = 90"),
            &["value `risk`: its formula reads the same, but `BASE` goes from 100 to 90"],
        ),
        (
            ("BASE * area", "BASE + area"),
            &["value `risk`: its formula goes from `BASE * area.Factor` to `BASE + area.Factor`"],
        ),
        (
            ("Fee * 2", "Fee * 3"),
            &[
                "function `fee`: its formula goes from",
                "result `premium`: its formula reads the same",
            ],
        ),
        (("fee(age)", "fee(age + 1)"), &["result `premium`: its formula goes from"]),
        (("[result]", "[result]\nage = 'age'"), &["result `age`: it is added"]),
        (
            ("age = \"int\"", "age = { type = \"int\", range = \">= 18\" }"),
            &["input `input`: `age` now has to be"],
        ),
    ];
    for (edit, expected) in cases {
        let new = model(&[edit]);
        let found = headings(&old.diff(&new));
        let is_as_expected = found.len() == expected.len()
            && found.iter().zip(expected).all(|(found, part)| found.contains(part));
        assert!(is_as_expected, "{edit:?}: {found:#?}");
        assert!(changed_events(&old, &new) > 0, "{edit:?}");
    }
}

#[test]
fn a_decision_in_a_flow_is_explained_and_compared_part_by_part() {
    let flow = |edits: &[_]| {
        let mut bundle = edited(&FILES, edits);
        bundle.insert("quote.toml", bundle.text().to_owned());
        bundle.set_text(
            "input = { age = 'int', code = 'string' }\noutputs.Quotes = 'quote'\n\
             steps.quote = { type = 'decision', model = 'quote.toml' }",
        );
        load(bundle)
    };
    let why = flow(&[]).why_json(r#"{"age": 30, "code": "?"}"#, None);
    assert_eq!(
        steps(&why)[..2],
        ["decision quote fails in quote.area", "table quote.area fails in quote.area"]
    );
    let why = flow(&[]).why_json(r#"{"age": 30, "code": "N"}"#, None);
    assert_eq!(why.steps[0].values[0].value.get(), r#"{"verdict":"accepted","premium":152.0}"#);

    let changes = headings(&flow(&[]).diff(&flow(&[("BASE * area", "BASE + area")])));
    assert!(matches!(&changes[..], [only] if only.contains("value `quote.risk`")), "{changes:#?}");
    assert!(flow(&[]).diff(&flow(&[])).findings.is_empty());
}

#[test]
fn examples_check_tables_and_values_on_the_way_to_the_result() {
    let tested = |values: &str| {
        model(&[(
            "output = { verdict = \"accepted\", premium = 152 }",
            &format!("values = {{ {values} }}"),
        )])
        .test()
    };
    assert_eq!(
        tested("risk = 150, area.Factor = 1.5, final = { Verdict = 'accepted' }").unwrap().passed,
        2
    );
    let failure = &tested("risk = 150, area.Factor = 2").unwrap().failures[0];
    assert_eq!(failure.expected, r#"{"risk":150,"area.Factor":2}"#);
    assert_eq!(failure.got, r#"an answer, with {"area.Factor":1.5}"#);
    assert!(tested("rsk = 1").unwrap_err().to_string().contains("did you mean `risk`"));

    let minor = [
        ("age = 30, code = \"N\"", "age = 3, code = \"N\""),
        ("final.Verdict", "'any'"),
        ("output = { verdict = \"accepted\", premium = 152 }", "values.risk = 150"),
    ];
    let report = model(&minor).test().unwrap();
    assert_eq!(report.failures[0].got, "an answer, with no `risk`, which the answer did not need");
}
