//! Which rules win, what their actions give, and when a table applies.

use chrono::{DateTime, Utc};
use rowmatch::{ErrorKind, Model, Scratch, Value};

use super::{brief, events_of, run, table};
use crate::support::Folder;

fn with_x(rules: &str, csv: &str) -> Folder {
    table("x = 'int?'", &format!("conditions = ['x']\n{rules}"), csv)
}

#[track_caller]
fn results(folder: &Folder, options: &str, values: &str) -> String {
    brief(run(folder, options, &events_of(values)).ok())
}

#[test]
fn overlapping_rules_under_each_policy() {
    let folder = |hit: &str| {
        with_x(
            &format!("hit = '{hit}'\nactions.out = 'string'"),
            "id,x,out\n7,> 1,A\n9,> 2,B\n11,2,A\n",
        )
    };
    assert_eq!(results(&folder("all"), "", "[5, 0]"), "[{out:A},{out:B}] []");
    assert_eq!(results(&folder("first"), "", "[5, 0]"), "[{out:A}] []");
    assert_eq!(results(&folder("any"), "", "[2]"), "[{out:A}]");
    run(&folder("any"), "", &events_of("[5]"))
        .fails(1, &["rules 7 and 9 fire with different actions"]);
    run(&folder("unique"), "", &events_of("[2]")).fails(1, &["rules 7 and 11", "`unique`"]);
}

#[test]
fn totals() {
    let csv = "x,points\n> 0,0.1\n> 1,0.2\n> 2,\n";
    let folder = |hit: &str| with_x(&format!("hit = '{hit}'\nactions.points = 'decimal'"), csv);
    for (hit, wanted) in [("sum", "0.3"), ("min", "0.1"), ("max", "0.2")] {
        assert_eq!(
            results(&folder(hit), "", "[5, 0]"),
            format!("[{{points:{wanted}}}] [{{points:null}}]")
        );
    }
    assert_eq!(results(&folder("count"), "", "[5, 0]"), "[{points:3}] [{points:0}]");
    assert_eq!(results(&folder("sum"), "--emit ids", "[2, 0]"), "[1,2] []");
    assert_eq!(results(&with_x("hit = 'count'", "x\n1\n*\n"), "", "[1]"), "[{count:2}]");
    let overflowing = with_x("hit = 'sum'\nactions.n = 'int'", "x,n\n*,2147483647\n1,1\n");
    run(&overflowing, "", &events_of("[1]")).fails(1, &["the sum of `n`", "overflow"]);
    with_x("hit = 'sum'\nactions.n = 'string'", "x,n\n*,a\n")
        .run("check model.toml")
        .fails(2, &["cannot combine"]);
}

#[test]
fn rank_comes_before_priority_and_ties() {
    let csv = "id,priority,enabled,x,level\n1,,,*,basic\n2,1,,*,basic\n3,,true,*,gold\n4,1,false,1-5,gold\n5,5,,*,basic\n";
    let order = |rules: &str| results(&with_x(rules, csv), "--emit ids", "[0]");
    assert_eq!(order("actions.level = 'string'"), "[2,1,3,5]");
    assert_eq!(order("ties = 'descending-id'\nactions.level = 'string'"), "[2,5,3,1]");
    let ranked = "actions.level = { type = 'string', rank = ['gold', 'silver', 'basic'] }";
    assert_eq!(order(ranked), "[3,2,1,5]");
    assert_eq!(order(&format!("hit = 'first'\n{ranked}")), "[3]");
    with_x(ranked, "x,level\n*,basci\n")
        .run("check model.toml")
        .fails(2, &["row 2", "did you mean `basic`"]);
}

#[test]
fn ids_and_priorities_are_checked() {
    let ran = with_x("", "id,priority,x\n1,0,1\n1,,2\n,high,3\n").run("check model.toml");
    ran.fails(
        2,
        &["`0` is not a priority", "the id 1 is also that of row 2", "has no id", "`high`"],
    );
    let own = table(
        "priority = 'int'",
        "conditions = ['priority']",
        "Rule priority,priority\n9,> 20\n2,> 10\n",
    );
    assert_eq!(brief(run(&own, "--emit ids", "{\"priority\": 30}").ok()), "[2,1]");
}

#[test]
fn a_blank_row_is_no_catch_all_unless_the_model_says_so() {
    let csv = "x,out,description\n1,a,\n,,\n,,seniors\n2,b,\n";
    assert_eq!(results(&with_x("actions.out = 'string'", csv), "--emit ids", "[2, 3]"), "[2] []");
    assert_eq!(
        results(&with_x("blank_rows = 'keep'\nactions.out = 'string'", csv), "--emit ids", "[3]"),
        "[2,3]"
    );
}

#[test]
fn actions_of_every_type() {
    let actions = "[rules.actions]\ns = 'string'\nl = 'long'\nd = 'double'\nb = 'bool'\nt = 'instant'\n\
                   r = '{n: int}'\nx = { type = 'list<date>', column = 'days' }";
    let csv = r#"x,s,l,d,b,t,r,days
1,"N/A, 1 + 1",3000000000,2,yes,2025-01-01 10:00,"{""n"": 1}","[""2025-01-02""]"
2,,,,,,,
3,"""""",null,,,,,[]
"#;
    let nulls = "d:null,b:null,t:null,r:null";
    assert_eq!(
        results(&with_x(actions, csv), "", "[1, 2, 3]"),
        format!(
            "[{{s:N/A, 1 + 1,l:3000000000,d:2.0,b:true,t:2025-01-01T10:00:00Z,r:{{n:1}},x:[2025-01-02]}}] \
             [{{s:null,l:null,{nulls},x:null}}] [{{s:,l:null,{nulls},x:[]}}]"
        )
    );
    with_x("actions.n = 'int'", "x,n\n*,x * 2\n")
        .run("check model.toml")
        .fails(2, &["expressions = true"]);
    with_x("actions.n = 'decimal'", "x,n\n*,\"12,50\"\n")
        .run("check model.toml")
        .fails(2, &["decimal mark"]);
}

#[test]
fn a_failing_cell_fails_its_event_and_no_other() {
    let rules = "hit = 'first'\nactions.n = { type = 'int', expressions = true }";
    let folder =
        with_x(rules, "id,x,n\n4,< 1,10 % x\n5,null,x * 2\n6,x * 1000000000 > 0,x\n7,*,99\n");
    let phrases = [
        "rule 4, column `n`: `10 % x`: division by zero",
        "rule 5, column `n`: `x * 2`",
        "rule 6, column `x`: `x * 1000000000 > 0`: integer overflow",
        "field `x`",
    ];
    let lines = super::parsed(
        &run(&folder, "", &events_of(r#"[0, null, 3, "20", 2, -3]"#)).fails(1, &phrases),
    );
    assert!(lines[..4].iter().all(|line| line.get("error").is_some()));
    assert_eq!([&lines[4][0]["n"], &lines[5][0]["n"]], [2, 1]);
}

#[test]
fn decimal_actions_are_exact() {
    let folder = table(
        "x = 'decimal'",
        "conditions = ['x']\nactions.n = { type = 'decimal', expressions = true }",
        "x,n\n*,x * 3\n*,0.1\n",
    );
    assert_eq!(results(&folder, "", "[19.99]"), "[{n:59.97},{n:0.1}]");
}

#[test]
fn defaults_apply_when_no_rule_fires() {
    let actions =
        "actions = { a = 'string', b = 'int', c = { type = 'int?', expressions = true } }";
    let folder = with_x(
        &format!("{actions}\ndefault = {{ a = 'none', c = 'x + 1' }}"),
        "x,a,b,c\n1,one,1,\n",
    );
    assert_eq!(results(&folder, "", "[1, 2]"), "[{a:one,b:1,c:null}] [{a:none,b:null,c:3}]");
    assert_eq!(results(&folder, "--emit ids", "[1, 2]"), "[1] [default]");
    let summed = with_x("hit = 'sum'\nactions.n = 'int'\ndefault.n = 0", "x,n\n1,5\n");
    assert_eq!(results(&summed, "", "[1, 2]"), "[{n:5}] [{n:0}]");
    assert_eq!(results(&with_x("actions.n = 'int'\ndefault.n = 7", "x,n\n"), "", "[1]"), "[{n:7}]");
    let share = with_x("actions.n = 'decimal'\ndefault.n = '15%'", "x,n\n");
    assert_eq!(results(&share, "", "[1]"), "[{n:0.15}]");
    with_x("actions.total = 'int'\ndefault.totl = 0", "x,total\n")
        .run("check model.toml")
        .fails(2, &["`total`"]);
}

const MARCH: &str = "effective = 2020-03-01\nexpires = 2020-04-01T00:00:00Z";

#[test]
fn a_table_applies_only_in_its_period() {
    let folder = with_x(MARCH, "x\n*\n");
    let as_of = |time: &str| run(&folder, &format!("--emit ids --as-of {time}"), "{}");
    folder.run("check model.toml").fails(2, &["expired at 2020-04-01T00:00:00Z", "--as-of"]);
    assert_eq!(as_of("2020-03-01T00:00Z").ok(), "[1]\n");
    assert_eq!(as_of("2020-03-31T23:59:59Z").ok(), "[1]\n");
    as_of("2020-04-01T00:00Z").fails(2, &["expired"]);
    as_of("2020-02-29T23:59Z").fails(1, &["not effective until 2020-03-01"]);
    as_of("yesterday").fails(2, &["--as-of: `yesterday`"]);
    let never = with_x("effective = 2999-01-01\nexpires = 2999-01-01", "x\n*\n");
    never.run("check model.toml").fails(2, &["not after `effective`"]);
}

#[test]
fn a_loaded_table_still_expires() {
    let march: DateTime<Utc> = "2020-03-15T00:00:00Z".parse().unwrap();
    let matcher = Model::load_as_of(with_x(MARCH, "x\n*\n").path("model.toml"), march)
        .unwrap()
        .compile()
        .unwrap();
    let mut scratch = Scratch::default();
    assert_eq!(matcher.decide(&[Value::Null], &mut scratch).unwrap_err().kind(), ErrorKind::Period);
    assert_eq!(matcher.find(&[Value::Null], &mut scratch).unwrap_err().kind(), ErrorKind::Period);
    scratch.set_as_of(Some(march));
    assert!(matcher.decide(&[Value::Null], &mut scratch).unwrap().ids().eq([1]));
}

#[test]
fn one_of_two_successive_tables_applies_at_their_changeover() {
    let tables = [with_x(MARCH, "x\n*\n"), with_x("effective = 2020-04-01", "x\n*\n")];
    let apply = |time: &str| {
        tables.each_ref().map(|table| run(table, &format!("--as-of {time}"), "{}").status == 0)
    };
    assert_eq!(apply("2020-03-31T23:59:59.999999999Z"), [true, false]);
    assert_eq!(apply("2020-04-01T00:00Z"), [false, true]);
}

#[test]
fn null_passes_the_rules_before_its_own_without_an_error() {
    let folder = with_x("hit = 'first'", "x\n>= 1\n< 1\nnull\n");
    assert_eq!(results(&folder, "--emit ids", "[null]"), "[3]");
}

#[test]
fn the_plainest_call_indexes_a_table_of_ranges() {
    let rows: String = (0..2000).map(|n| format!("[{}..{})\n", 10 * n, 10 * n + 7)).collect();
    let folder = with_x("hit = 'first'", &format!("x\n{rows}"));
    let plan = folder.run("plan model.toml").ok();
    assert!(plan.contains("grid on x") && !plan.contains("one by one"), "{plan}");
    let matcher = Model::load(folder.path("model.toml")).unwrap().compile().unwrap();
    assert!(matcher.index_bytes() > 0);
    assert_eq!(matcher.find(&[19_996.into()], &mut Scratch::default()).unwrap(), [2000]);
}
