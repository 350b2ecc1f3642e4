//! `rowmatch test`.

use serde_json::{Value as Json, json};

use crate::support::{Folder, resaved};

const RULES: &str = "id,age,home.city,status,limit\n\
    10,< 18,,declined,0\n20,[18..65),Oslo,approved,100 % (age - 30)\n30,>= 70,,review,5\n";

fn with_examples(top: &str, examples: &str) -> Folder {
    let folder = Folder::new();
    let model = format!(
        "{top}\n[input]\nage = 'int'\nhome = '{{city: string?}}?'\n\
         [rules]\ntable = 't.csv'\nconditions = ['age', 'home.city']\ndefault.status = 'open'\n\
         actions = {{ status = 'string', limit = {{ type = 'decimal', expressions = true }} }}\n{examples}"
    );
    folder.write("t.csv", RULES).write("model.toml", model);
    folder
}

fn inline(example: &str) -> Folder {
    with_examples("", &format!("[[examples]]\n{example}"))
}

fn in_csv(table: &str) -> Folder {
    let folder = with_examples("examples = 'e.csv'", "");
    folder.write("e.csv", table);
    folder
}

#[test]
fn the_shipped_examples_pass() {
    for (name, count) in [("credit", 8), ("offers", 5), ("trades", 2)] {
        let path = format!("{}/examples/{name}/model.toml", env!("CARGO_MANIFEST_DIR"));
        let report = Folder::new().run_with(&["test", &path], "").ok();
        assert!(report.ends_with(&format!("{count} of {count} examples passed.\n")), "{report}");
    }
}

#[test]
fn each_expectation_can_pass_and_fail() {
    let (minor, in_oslo) = ("age = 9", "age = 30, home.city = 'Oslo'");
    let cases = [
        (minor, "rules = [10]", "rules = [10, 20]"),
        (minor, "rules = 10", "rules = []"),
        (minor, "output = { limit = 0.00 }", "output = { limit = 'null' }"),
        (minor, "output = [{ status = 'declined' }]", "output = []"),
        (minor, "rules = 10\noutput.status = 'declined'", "rules = 10\noutput.status = 'Declined'"),
        ("age = 66", "rules = 'default'", "error = 'age'"),
        ("age = 66", "output = { status = 'open', limit = 'null' }", "output = { limit = 0 }"),
        (in_oslo, "error = 'division by zero'", "error = 'overflow'"),
        ("age = 'old'", "error = 'field `age`'", "error = 'field `home`'"),
    ];
    for (input, right, wrong) in cases {
        let test =
            |expected| inline(&format!("input = {{ {input} }}\n{expected}")).run("test model.toml");
        assert!(test(right).ok().ends_with("1 of 1 example passed.\n"), "{right}");
        assert!(
            test(wrong).fails(1, &[]).ends_with("0 of 1 example passed, 1 failed.\n"),
            "{wrong}"
        );
    }
}

#[test]
fn a_failure_says_what_was_expected_what_came_and_why() {
    let folder = in_csv(
        "name,age,home,expect rules,expect status,expect error\n\
         a minor,17,,10,declined,\n\
         just retired,65,\"{\"\"city\"\": \"\"Oslo\"\"}\",20,,\n\
         ,69,,,review,\n\
         no age,,,,,required\n",
    );
    insta::assert_snapshot!(folder.run("test model.toml").fails(1, &[]));
    let report: Json = folder.run("test model.toml --json").fails(1, &[]).parse().unwrap();
    assert_eq!([&report["examples"], &report["passed"], &report["unreached_count"]], [4, 2, 2]);
    assert_eq!(report["failures"][0]["place"], "e.csv, row 3");
    assert_eq!(report["failures"][1]["why"]["nearest"][0]["id"], 30);
    let name = json!({"label": "rule 20 (sheet row 3)", "id": 20, "sheet_row": 3, "port": null});
    assert_eq!(report["unreached"][0], name);
}

#[test]
fn mistakes_never_pass() {
    let written = [
        ("input = { age = 9 }\nrule = [10]", "did you mean `rules`?"),
        ("input = { age = 9, hom = {} }\nrules = [10]", "did you mean `home`?"),
        ("input = { age = 9, home.cty = 'Oslo' }\nrules = [10]", "did you mean `city`?"),
        ("input = { age = 9 }\noutput = { staus = 'declined' }", "did you mean `status`?"),
        ("input = { age = 9 }\noutput = { limit = 'none' }", "is not a decimal"),
        ("input = { age = 9 }\noutput = {}", "a result needs a value"),
        ("input = { age = 9 }\nrules = [11]", "there is no rule `11`"),
        ("input = { age = 9 }", "expects nothing"),
        ("input = {}\nerror = ''", "the expected error is empty"),
        ("input = {}\nerror = 'age'\nrules = []", "both an error and a result"),
        ("input = { age = 'nine' }\nrules = [10]", "field `age`"),
        ("rules = [10]", "needs `input`"),
        ("table = 'absent.csv'", "absent.csv"),
    ];
    let tables = [
        ("age,expect staus\n9,declined\n", "did you mean `expect status`?"),
        ("age,status\n9,declined\n", "did you mean `expect status`?"),
        ("age,hom,expect rules\n9,,10\n", "did you mean `home`?"),
        ("aeg,expect rules\n9,10\n", "there is no column `age`"),
        ("age,expect rules,\n9,10,declined\n", "the column 3 means nothing"),
        ("age,home,expect rules\n9,\"{\"\"cty\"\": 1}\",10\n", "did you mean `city`?"),
        ("age,expect rules\n9,10\n12,\n", "e.csv, row 3"),
        ("age,expect limit\n9,low\n", "row 2, column `expect limit`"),
        ("age,expect rules\n9 years,10\n", "`9 years` is not an int"),
        ("age,expect rules\n", "the table has no examples"),
    ];
    let written = written.map(|(example, message)| (inline(example), message));
    let tables = tables.map(|(table, message)| (in_csv(table), message));
    for (folder, message) in written.into_iter().chain(tables) {
        folder.run("test model.toml").fails(2, &[message]);
        folder.run("check model.toml").fails(2, &[message]);
        assert_eq!(folder.pipe("run model.toml --emit ids", r#"{"age": 9}"#).ok(), "[10]\n");
    }
    with_examples("", "").run("test model.toml").fails(2, &["the model has no examples"]);
}

#[test]
fn examples_as_people_save_them() {
    let table = "age,gender,isBigSpender,expect rows,expect RecommendedPlan\n\
                 45,Male,true,5,Premium\n30,Female,false,4,Starter\n17,Male,true,none,\n";
    for (form, content) in resaved(table) {
        let report = Folder::offers().write("examples.csv", content).run("test model.toml").ok();
        assert!(report.ends_with("3 of 3 examples passed.\n"), "{form}: {report}");
    }
    let folder = with_examples("", "[examples]\ntable = 'e.csv'\ndecimal = ','");
    folder.write("e.csv", "age;expect limit\n70;5,00\n").run("test model.toml").ok();
}

#[test]
fn ports_and_the_clock() {
    let folder = Folder::new();
    let model = "input = { name = 'string' }\nexamples = 'e.csv'\n[filter]\ndialect = 'spel'\n\
                 predicates = ['#name == \"x\"', '#DATE.now > \"2030-01-01T00:00:00Z\"']\nports = ['X', 'Late']";
    let table = "example name,name,as of,expect port\n\
                 by name,x,,X\nby number,x,,1\nearly,y,2029-06-01,none\nlate,y,2031-01-01,Late\nnow,y,,Late\n";
    folder.write("model.toml", model).write("e.csv", table);
    folder.run("test model.toml --as-of 2035-01-01").ok();
    let report = folder.run("test model.toml --as-of 2025-01-01").fails(1, &[]);
    assert!(
        report.starts_with(
            "FAILED e.csv, row 6: now\n  expected  port 2 (Late)\n  got       no port\n"
        ),
        "{report}"
    );
}

#[test]
fn long_lists_are_summarised() {
    let folder = in_csv(&format!("age,expect rules\n{}", "1,2\n".repeat(50)));
    let rules: String = (1..=3000).map(|age| format!("{age},,ok,1\n")).collect();
    folder.write("t.csv", format!("age,home.city,status,limit\n{rules}"));
    let report = folder.run("test model.toml").fails(1, &[]);
    assert_eq!(report.matches("  expected  rule 2\n").count(), 20);
    for phrase in ["FAILED 30 more", "these 2999 rules", "and 2989 more", "50 failed"] {
        assert!(report.contains(phrase), "{phrase}");
    }
}

#[test]
fn the_worked_decisions_pass_their_examples() {
    for name in ["motor", "fraud"] {
        let folder = Folder::new();
        let example = format!("{}/examples/{name}", env!("CARGO_MANIFEST_DIR"));
        for file in std::fs::read_dir(example).unwrap().map(Result::unwrap) {
            folder.write(file.file_name().to_str().unwrap(), std::fs::read(file.path()).unwrap());
        }
        assert!(folder.run("test model.toml").ok().contains("examples passed"));
    }
}
