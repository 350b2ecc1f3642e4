//! What `analyze` says of small tables.

use rowmatch::analyze::{Level, TileState};

use crate::support::{bundle, example, filter, found, ids, load, matching, rules};

const FIRST: &str = "hit = 'first'";
const NONE: [&str; 0] = [];

#[test]
fn a_gap_is_reported_for_its_region_only() {
    let input = "region = { type = 'string', values = ['NO', 'SE'] }, weight = { type = 'double', range = '[1..20)' }";
    let table = rules(input, FIRST, "region;weight;out\nNO;[1..5);1\nNO;[6..20);2\nSE;[1..20);3");
    assert_eq!(found(table.clone()), ["gap region: NO weight: [5..6)", "constant [3]"]);
    let model = load(table);
    assert_eq!(ids(&model, example(&model.analyze().findings[0])), Ok(vec![]));
}

#[test]
fn what_no_row_has_is_one_gap_whatever_the_other_fields_are() {
    let table = "region;weight;out\nNO;[1..5);1\nNO;[6..20);2\nSE;[1..20);3";
    assert_eq!(
        found(rules("region = 'string', weight = 'double?'", FIRST, table)),
        [
            "gap region: NO weight: [5..6)",
            "gap region: not(NO, SE)",
            "gap weight: < 1",
            "gap weight: >= 20",
            "gap weight: null",
            "gap weight: NaN"
        ]
    );
}

#[test]
fn integers_have_nothing_between_neighbours() {
    let of = |kind: &str, second: &str| {
        let input = format!("x = {{ type = '{kind}', range = '[1..9]' }}");
        found(rules(&input, "hit = 'unique'", &format!("x;out\n[1..5];1\n{second};2")))
    };
    assert_eq!(of("int", "[6..9]"), NONE);
    assert_eq!(of("decimal", "[6..9]"), ["gap x: (5..6)"]);
    assert_eq!(of("double", "[5..9]"), ["overlap [1, 2] x: 5"]);
    assert_eq!(of("decimal", "(5..9]"), NONE);
    assert_eq!(of("long", "[9..9]"), ["gap x: [6..8]"]);
}

#[test]
fn values_are_exact_at_their_limits() {
    let of = |kind: &str, a: &str, b: &str| {
        let model = load(rules(&format!("x = '{kind}'"), FIRST, &format!("x;out\n{a};1\n{b};2")));
        let gaps = model.analyze().findings;
        gaps.iter().for_each(|gap| assert_eq!(ids(&model, example(gap)), Ok(vec![])));
        gaps.iter().map(|gap| gap.region[0].text.clone()).collect::<Vec<_>>()
    };
    assert_eq!(of("long", "< 9007199254740992", "> 9007199254740992"), ["9007199254740992"]);
    assert_eq!(of("int", "[-2147483648..0]", "[1..2147483647]"), NONE);
    assert_eq!(of("double", "<= 1", ">= 1.0000000000000002"), ["NaN"]);
    assert_eq!(of("double", "< 0", ">= -0.0"), ["NaN"]);
    assert_eq!(of("decimal", "<= 1e-30", ">= 2e-30").len(), 1);
    assert_eq!(of("date", "<= 2024-02-28", ">= 2024-03-01"), ["2024-02-29"]);
    assert_eq!(of("date", "<= 2025-02-28", ">= 2025-03-01"), NONE);
    assert_eq!(of("time", "[00:00..11:59:59]", ">= 12:00"), ["(11:59:59..12:00:00)"]);
    assert_eq!(of("instant", "< 2025-06-01T12:00+02:00", ">= 2025-06-01T10:00Z"), NONE);
    assert_eq!(of("datetime", "< 2025-06-01T12:00", "> 2025-06-01T12:00"), ["2025-06-01T12:00:00"]);
    assert_eq!(of("duration", "< PT1H", ">= PT2H"), ["[PT1H..PT2H)"]);
    assert_eq!(of("string", "<= a", ">= b"), ["(a..b)"]);
    assert_eq!(of("bool?", "true", "false"), ["null"]);
}

#[test]
fn rows_are_unreachable_behind_one_row_or_several() {
    let unreachable = |table: &str| {
        let analysis =
            load(rules("x = 'double'", "hit = 'first'\ndefault.out = 0", table)).analyze();
        let faults = analysis.findings.into_iter().filter(|it| it.severity != Level::Info);
        faults.map(|it| (it.kind.to_string(), it.rows, it.covered_by)).collect::<Vec<_>>()
    };
    assert_eq!(
        unreachable("x;out\n[5..50);1\n[20..50);2"),
        [("unreachable".into(), vec![2], vec![1])]
    );
    assert_eq!(
        unreachable("x;out\n[0..5);1\n[5..9);2\n[3..7);3"),
        [("unreachable".into(), vec![3], vec![1, 2])]
    );
    assert_eq!(unreachable("x;out\n[0..5);1\n(5..9);2\n[3..7);3"), []);
    let by_priority =
        "id;priority;enabled;x;out\n7;5;true;[1..2];1\n8;1;true;[0..3];2\n9;1;false;*;3";
    assert_eq!(unreachable(by_priority), [("unreachable".into(), vec![7], vec![8])]);
}

#[test]
fn severity_follows_the_hit_policy() {
    let of = |hit: &str, table: &str| {
        load(rules("x = 'int'", &format!("hit = '{hit}'"), table)).analyze()
    };
    let (different, agreeing) = ("x;out\n<= 5;1\n>= 5;2", "x;out\n<= 5;1\n>= 5;1");
    assert_eq!(of("all", different).findings[0].severity, Level::Info);
    assert_eq!(of("unique", agreeing).findings[0].severity, Level::Error);
    assert_eq!(of("any", different).findings[0].severity, Level::Error);
    assert!(of("all", different).is_success() && of("any", agreeing).is_success());
    assert!(of("first", "x;out\n<= 5;1\n*;2").findings.is_empty());
    assert!(!of("unique", "x;out\n<= 5;1\n*;2").is_success());
}

#[test]
fn rules_are_alike_by_meaning() {
    let table = "x;s;out\n[1..3];a, b;1\n1, 2, 3;b, a;1\n> 5;*;2\n>= 6;!= null;3";
    assert_eq!(
        found(rules("x = 'int', s = 'string'", "default.out = 0", table)),
        ["duplicate [1, 2] x: [1..3] s: a, b", "constant [4]", "conflict [3, 4] x: >= 6"]
    );
}

#[test]
fn constant_cells_and_rows_are_found() {
    let table = "x;out\n[10..1];1\n> 10 and < 5;2\n(3..4);3\n> 5 || < 10;4";
    let analysis = load(rules("x = 'int?'", "default.out = 0", table)).analyze();
    let messages: Vec<&str> = analysis.findings.iter().map(|it| &*it.message).collect();
    assert_eq!(
        messages,
        [
            "`[10..1]` in rule 1 is never true",
            "`> 10 and < 5` in rule 2 is never true",
            "`(3..4)` in rule 3 is never true",
            "`> 5 || < 10` in rule 4 is true for every value"
        ]
    );
    let when = "#x >= #ROW.Low and #x <= #ROW.High";
    let table = matching(
        "x = 'int'",
        "Low = 'double', High = 'double'",
        when,
        "",
        "Low;High;Out\n1.2;1.8;1",
    );
    assert_eq!(found(table), ["constant [1]", "gap"]);
}

#[test]
fn what_cannot_be_analysed_is_unknown_and_invents_nothing() {
    let parity = "x;out\nx % 2 = 0;1\nx % 2 != 0;2";
    assert_eq!(found(rules("x = 'int'", FIRST, parity)), ["unknown [1, 2]"]);
    // No length is negative, and nothing in the table says so.
    let lengths = "s;out\nlength(s) > 0;1\n\"\"\"\"\"\";2";
    assert_eq!(found(rules("s = 'string'", FIRST, lengths)), ["unknown [1]"]);
    let patterns = "P;Out\n.*;1\na+;2";
    let table = matching("s = 'string'", "P = 'string'", "#s matches #ROW.P", FIRST, patterns);
    let kinds = found(table);
    assert!(
        kinds.contains(&"unknown [1, 2]".into())
            && !kinds.iter().any(|it| it.starts_with("unreachable"))
    );
}

#[test]
fn invalid_cells_hide_nothing_in_other_rows() {
    let input = "s = { type = 'string', values = ['a', 'b'] }, x = 'int'";
    let table = "s;x;out\na;>= 1O;1\nb;< 5;2\nb;> 5;oops\nb;[0..2];4\na;< 1;5";
    assert_eq!(
        found(rules(input, FIRST, table)),
        [
            "invalid [1]",
            "invalid [3]",
            "unreachable [4] s: b x: [0..2]",
            "gap s: b x: 5",
            "unknown [1] s: a x: >= 1",
            "overlap [2, 4] s: b x: [0..2]"
        ]
    );
    let table = "S;X;Out\na;l;1\nb;5;2\nb;5;3";
    let when = "#s == #ROW.S and #x >= #ROW.X";
    assert_eq!(
        found(matching(input, "S = 'string', X = 'int'", when, "", table)),
        ["invalid [1]", "unknown [1] s: a", "conflict [2, 3] s: b x: >= 5", "gap s: b x: < 5"]
    );
    assert!(bundle("[input]\nx = 'integer'", "").analyze().is_err());
}

#[test]
fn events_that_fail_are_no_gap() {
    let table = "P;Out\n44;1\n441;2\n49;3";
    assert_eq!(
        found(matching("n = 'string?'", "P = 'string'", "#n.startsWith(#ROW.P)", FIRST, table)),
        [
            "invalid [1] n: null",
            "unreachable [2] n: starts with \"441\"",
            "gap n: not(starts with \"44\", starts with \"49\")",
            "overlap [1, 2] n: starts with \"441\""
        ]
    );
}

#[test]
fn actions_that_fail_are_found() {
    let fee = |keys: &str, rows: &str| {
        let model = "input = { x = 'int', pay = 'decimal?' }\n[rules]\ntable = 't.csv'\n\
                     conditions = ['x', 'pay']\nactions.fee = { type = 'decimal', expressions = true }";
        load(bundle(&format!("{model}\n{keys}"), &format!("x,pay,fee\n{rows}")))
    };
    for (keys, rows, name) in [
        ("", "< 0,*,0\n>= 0,*,pay * 2", "rule 2"),
        ("", "< -5,*,0\n>= -5,*,10 % x", "rule 2"),
        ("default.fee = 'pay * 2'", "*,> 5,0", "the default"),
    ] {
        let model = fee(keys, rows);
        let [finding] = &model.analyze().findings[..] else { panic!("{}", model.analyze()) };
        assert!(finding.message.starts_with(&format!("{name} fails some")), "{finding}");
        assert!(ids(&model, example(finding)).unwrap_err().starts_with(name));
    }
    assert!(fee(FIRST, "*,null,0\n*,*,pay * 2").analyze().findings.is_empty());
    assert!(fee("hit = 'count'", "*,*,pay * 2").analyze().findings.is_empty());
}

#[test]
fn regions_are_worded_in_the_terms_of_the_model() {
    let mut local = rules("at = 'instant'", "", "at;out\n< 2025-04-01;1\n>= 2025-04-02;2");
    local.set_text(format!("timezone = 'Europe/Warsaw'\n{}", local.text()));
    assert_eq!(found(local), ["gap at: [2025-04-01T00:00:00+02:00..2025-04-02T00:00:00+02:00)"]);
    let predicates = ["#c.equalsIgnoreCase('de')", "#c.equalsIgnoreCase('pl')"];
    let findings = found(filter("c = 'string'", &predicates, "dialect = 'spel'"));
    assert!(findings.iter().all(|it| !it.contains("'de'")), "{findings:?}");
}

#[test]
fn suffixes_and_nested_fields_are_exact() {
    let table = "E;Out\n.com;1\n@a.com;2";
    let table = matching(
        "mail = 'string'",
        "E = 'string'",
        "#mail.endsWith(#ROW.E)",
        "hit = 'unique'",
        table,
    );
    assert_eq!(
        found(table),
        ["overlap [1, 2] mail: ends with \"@a.com\"", "gap mail: not(ends with \".com\")"]
    );
    let model = load(rules("to = '{city: string}?'", FIRST, "to.city;out\nOslo;1\n!= Oslo;2"));
    let gaps = model.analyze().findings;
    assert_eq!(gaps.iter().map(example).collect::<Vec<_>>(), [r#"{"to":null}"#]);
}

#[test]
fn filters_have_dead_ports_and_dropped_events() {
    assert_eq!(
        found(filter("q = 'int'", &["q >= 10", "q >= 100"], "")),
        ["unreachable [2] q: >= 100", "overlap [1, 2] q: >= 100", "gap q: <= 9"]
    );
    assert!(
        load(filter("q = 'int'", &["q >= 100", "q >= 10"], "non_matching = true"))
            .analyze()
            .is_success()
    );
    assert_eq!(
        found(filter("q = 'int'", &["true"], "non_matching = true")),
        ["constant [1]", "unreachable [2]"]
    );
}

#[test]
fn coverage_shows_gaps_and_overlaps() {
    let input = "s = { type = 'string', values = ['a', 'b'] }, x = { type = 'int', range = '[1..9]' }, f = 'bool'";
    let table = "s;x;f;out\na;< 5;*;1\na;[4..6];*;2\nb;< 7;true;3\nb;>= 7;*;4";
    let model = load(rules(input, "", table));
    let coverage = model.coverage("x", "s", "{}").unwrap();
    assert_eq!(coverage.to_string(), "x: [1..3] | 4 | [5..6] | [7..9]\n#X#.  s a\n:::#  s b\n");
    let overlap = &coverage.tiles[0][1];
    assert_eq!(ids(&model, overlap.example.as_ref().unwrap().get()), Ok(overlap.rows.clone()));
    assert_eq!(
        model.coverage("x", "s", r#"{"f": true}"#).unwrap().tiles[1][0].state,
        TileState::Covered
    );
    assert_eq!(model.coverage("", "", "{}").unwrap().x.field, "x");
    assert!(model.coverage("xx", "s", "{}").unwrap_err().contains("did you mean `x`"));
}

#[test]
fn coverage_tells_a_default_from_a_gap_and_hides_no_gap_behind_an_overlap() {
    let input = "a = 'bool', b = 'bool', kg = 'int'";
    let table = "a;b;kg;out\ntrue;true;< 5;1\ntrue;true;< 3;2\nfalse;true;< 5;3";
    let corners = |keys| {
        let tiles = load(rules(input, keys, table)).coverage("a", "b", "{}").unwrap().tiles;
        [tiles[0][0].state, tiles[1][0].state, tiles[1][1].state]
    };
    assert_eq!(corners(""), [TileState::Gap, TileState::Partial, TileState::Partial]);
    assert_eq!(
        corners("default.out = 0"),
        [TileState::Default, TileState::PartlyDefault, TileState::Overlap]
    );
}

#[test]
fn coverage_shows_a_gap_or_a_failure_in_a_third_field() {
    let input = "a = 'bool', b = 'bool', kg = 'int'";
    let model = load(rules(input, "", "a;b;kg;out\ntrue;true;< 5;1\ntrue;true;> 9;2"));
    let tile = &model.coverage("a", "b", "{}").unwrap().tiles[1][1];
    assert_eq!(tile.state, TileState::Partial);
    assert_eq!(ids(&model, tile.example.as_ref().unwrap().get()), Ok(vec![]));
    assert_eq!(
        model.coverage("a", "b", r#"{"kg": 1}"#).unwrap().tiles[1][1].state,
        TileState::Covered
    );

    let when = "#a == #ROW.A and (#ROW.Prefix == null or #s.startsWith(#ROW.Prefix))";
    let table = "A;Prefix;Out\ntrue;;1\ntrue;x;2";
    let model = load(matching(
        "a = 'bool', s = 'string?'",
        "A = 'bool', Prefix = 'string'",
        when,
        "",
        table,
    ));
    let tile = &model.coverage("a", "s", "{}").unwrap().tiles[0][1];
    assert_eq!(tile.state, TileState::Partial);
    assert!(ids(&model, tile.example.as_ref().unwrap().get()).is_err());
}

#[test]
fn a_formula_fails_for_an_example_or_is_safe_or_is_left_open() {
    let fee = |formula: &str| {
        let model = "input.x = 'int'\n[rules]\ntable = 't.csv'\nconditions = ['x']\n\
                     actions.fee = { type = 'double', expressions = true }";
        found(crate::support::bundle(model, &format!("x,fee\n*,{formula}")))
    };
    assert_eq!(fee("100 / (x - 12345)"), ["invalid [1]"]);
    assert_eq!(fee("100 / (x % 9973 + x % 9967 + 50000)"), ["unknown [1]"]);
    assert!(fee("x * 3 / 2").is_empty());
}
