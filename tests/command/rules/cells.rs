//! What a condition cell means, and which cells are refused.

use rowmatch::{Model, Scratch, Value};

use super::{brief, events_of, run, table};
use crate::support::Folder;

const CONSTANTS: &str = "[constants]\nRISKY = ['NG', 'RU']\nsmall = [1, 2]\nHOME = 'DE'\n\
                         zones = {eu = ['DE', 'FR'], home = 'DE'}";

/// A table of one column `x`, with `other`, `limit` and the constants for its cells to mention.
fn column(ty: &str, settings: &str, cells: &[&str]) -> Folder {
    let rows = cells.iter().map(|cell| format!("\"{}\",a\n", cell.replace('"', "\"\"")));
    let input = format!("x = '{ty}'\nother = 'string?'\nlimit = 'int?'\n{CONSTANTS}");
    let rules = format!("conditions = ['x']\n{settings}\nactions.out = 'string'");
    table(&input, &rules, &format!("x,out\n{}", rows.collect::<String>()))
}

/// Checks each cell against its pattern, which has `+` for each value that passes.
#[track_caller]
fn passes(ty: &str, values: &str, cases: &[(&str, &str)]) {
    passes_events(ty, "", &events_of(values), cases);
}

#[track_caller]
fn passes_events(ty: &str, settings: &str, events: &str, cases: &[(&str, &str)]) {
    let cells: Vec<&str> = cases.iter().map(|&(cell, _)| cell).collect();
    let answers = super::parsed(&run(&column(ty, settings, &cells), "--emit ids", events).ok());
    for (id, (cell, wanted)) in (1..).zip(cases) {
        let fired = answers.iter().map(|ids| ids.as_array().unwrap().contains(&id.into()));
        let got: String = fired.map(|fired| if fired { '+' } else { '.' }).collect();
        assert_eq!(got, *wanted, "the cell `{cell}`");
    }
}

/// Each cell is followed by a catch-all, which must not get to answer.
#[track_caller]
fn refused(ty: &str, cases: &[(&str, &str)]) {
    for (cell, phrase) in cases {
        let ran = column(ty, "", &[cell, "*"]).run("check model.toml");
        ran.fails(2, &["rules.csv, row 2, column `x`", cell, phrase]);
    }
}

#[test]
fn numbers() {
    passes(
        "int?",
        "[-4, 1, 3, 5, 7, null]",
        &[
            ("", "++++++"),
            ("*", "++++++"),
            (" - ", "++++++"),
            ("3", "..+..."),
            ("=3", "..+..."),
            ("== 3.0", "..+..."),
            ("-4", "+....."),
            ("!= 3", "++.++."),
            ("<> 3", "++.++."),
            ("not(3)", "++.++."),
            ("< 3", "++...."),
            ("<=3", "+++..."),
            ("> 3", "...++."),
            ("≥ 3", "..+++."),
            ("[1..5)", ".++..."),
            ("(1..5]", "..++.."),
            ("]1..5[", "..+..."),
            ("[-4..1]", "++...."),
            (">= 1 && < 5", ".++..."),
            (">= 1 and < 5", ".++..."),
            ("< 3 || 7", "++..+."),
            ("< 0 || > 1 && < 5", "+.+..."),
            ("(< 0 || > 1) && < 5", "+.+..."),
            ("(1) or (7)", ".+..+."),
            ("1, 7", ".+..+."),
            ("1,3,7", ".++.+."),
            ("<0, [3..5], null", "+.++.+"),
            ("not([1..5])", "+...+."),
            ("(]1..5[)", "..+..."),
            ("not(1, > 3)", "+.+..."),
            ("not(not(1))", ".+...."),
            ("null", ".....+"),
            ("!= null", "+++++."),
            ("not(null)", "+++++."),
            ("not(null, 1)", "+.+++."),
            ("x < 3", "++...."),
            ("? < 3", "++...."),
            ("1 < x <= 5", "..++.."),
            ("x % 2 = 0", "+....."),
            ("(x + 1) * 2 > 10", "...++."),
        ],
    );
    passes(
        "double",
        r#"[1.2, -0.0, "NaN", 0.15]"#,
        &[("[1..3]", "+..."), ("0", ".+.."), ("0, 1.2", "++.."), ("15%", "...+"), ("> -1", "++.+")],
    );
    passes("long", "[9007199254740992, 9007199254740993]", &[("9007199254740993", ".+")]);
    passes("decimal", "[5, 5.0, 5e0, 0.3]", &[("5", "+++."), ("5.00, 7", "+++."), ("0.3", "...+")]);
}

#[test]
fn text_and_booleans() {
    let values =
        r#"["gold", "DE", "", "Trinidad and Tobago", "O'Brien (Jr.)", "a, \"b\"", "null", null]"#;
    passes(
        "string?",
        values,
        &[
            ("gold", "+......."),
            (" gold ", "+......."),
            ("Gold", "........"),
            ("'gold'", "+......."),
            ("gold, DE", "++......"),
            ("\"gold\" or \"DE\"", "++......"),
            ("\"\"", "..+....."),
            ("!= \"DE\"", "+.+++++."),
            ("not(\"DE\")", "+.+++++."),
            ("not(gold, DE)", "..+++++."),
            ("Trinidad and Tobago", "...+...."),
            ("O'Brien (Jr.)", "....+..."),
            (r#""a, \"b\"""#, ".....+.."),
            ("\"null\"", "......+."),
            ("null", ".......+"),
            ("[A..E)", ".+......"),
            ("x", "........"),
            ("limit", "........"),
        ],
    );
    passes(
        "string",
        r#"["NA", "01234", "1E5", "1-5"]"#,
        &[("NA", "+..."), ("01234", ".+.."), ("1E5", "..+."), ("1-5", "...+"), ("1234", "....")],
    );
    passes(
        "bool?",
        "[true, false, null]",
        &[("true", "+.."), ("FALSE", ".+."), ("", "+++"), ("!= true", ".+.")],
    );
}

#[test]
fn times() {
    passes(
        "date",
        r#"["2022-04-05", "2024-01-01", "2024-04-04"]"#,
        &[
            (">= 2024-01-01", ".++"),
            ("> 2022-04-05", ".++"),
            ("[2022-04-05..2024-04-04)", "++."),
            ("2024-01-01,2024-04-04", ".++"),
            ("< \"1 March 2024\"", "++."),
        ],
    );
    passes(
        "instant",
        r#"["2025-06-01T10:00Z", "2025-06-01T12:00Z"]"#,
        &[("2025-06-01T12:00+02:00", "+."), (">= 2025-06-01 11:00:00", ".+")],
    );
    passes("duration", r#"["PT4M", "PT5M"]"#, &[("< PT300S", "+.")]);
    let folder = column("instant", "", &["2025-06-01 12:00"]);
    let in_warsaw = |folder: &Folder| {
        folder.write(
            "model.toml",
            format!("timezone = 'Europe/Warsaw'\n{}", folder.read("model.toml")),
        );
    };
    in_warsaw(&folder);
    assert_eq!(
        brief(run(&folder, "--emit ids", &events_of(r#"["2025-06-01T10:00Z"]"#)).ok()),
        "[1]"
    );
    let skipped = column("instant", "", &["> 2025-03-30 02:30"]);
    in_warsaw(&skipped);
    skipped.run("check model.toml").fails(2, &["a clock change skips"]);
}

#[test]
fn operands_may_read_other_fields() {
    let events =
        r#"{"x": 5, "limit": 3} {"x": 5, "limit": 5} {"x": 5} {"limit": 5}"#.replace("} ", "}\n");
    passes_events(
        "int?",
        "",
        &events,
        &[
            ("> limit", "+..."),
            ("limit", ".+.."),
            ("!= limit", "+..."),
            ("not(limit)", "+..."),
            ("< limit * 2 - 1", ".+.."),
            ("[limit..(limit + 1)]", ".+.."),
            ("= max(limit, 5)", "++.."),
            ("limit / x < 0.8", "+..."),
        ],
    );
    let events =
        r#"{"x": "a", "other": "a"} {"x": "other", "other": "b"} {"x": "a"}"#.replace("} ", "}\n");
    passes_events(
        "string",
        "",
        &events,
        &[("= other", "+.."), ("!= other", ".+."), ("\"other\"", ".+."), ("= lower(other)", "+..")],
    );
}

#[test]
fn many_calculations_that_differ_in_a_constant_share_their_code() {
    let cells: Vec<String> = (0..300).map(|n| format!("[limit + {n}..limit + {n} * 2)")).collect();
    let folder = column("int", "", &cells.iter().map(String::as_str).collect::<Vec<_>>());
    let events =
        "{\"x\": 1595, \"limit\": 1000}\n{\"x\": 5}\n{\"x\": 2147483647, \"limit\": 2147483447}";
    let output = run(&folder, "--emit ids", events).fails(1, &["rule 102, column `x`", "overflow"]);
    assert!(output.starts_with("[299,300]\n[]\n"), "{output}");
    assert!(folder.run("plan model.toml --show ir").ok().matches("limit +").count() < 100);
}

#[test]
fn a_declared_decimal_mark_settles_commas() {
    let events = events_of("[5, 12.5, 1001]");
    passes_events(
        "decimal",
        "decimal = ','",
        &events,
        &[("12,50", ".+."), ("[5,5..1.000]", ".+."), ("5, 12,5", "++.")],
    );
    passes_events("decimal", "decimal = '.'", &events, &[("> 1,000", "..+"), ("5, 1,001", "+.+")]);
}

#[test]
fn unreadable_and_ambiguous_cells_refuse_the_table() {
    refused(
        "int",
        &[
            (">= 1O", "is not an int"),
            ("[1..5", "both brackets"),
            ("=> 5", "write `>=`"),
            ("> 1,000", "ambiguous"),
            ("1,000", "write `1000`"),
            ("100,200,300", "ambiguous"),
            ("12,50", "ambiguous"),
            ("1-5", "`[1..5]`"),
            ("1 to 5", "`[1..5]`"),
            ("18+", "`>= 18`"),
            ("1..5", "`[1..5]`"),
            ("[1...5]", "too many dots"),
            ("[1,5]", "a range is written"),
            ("> 1 < 5", "`&&`"),
            ("!= 1, 2", "`not(1, 2)`"),
            ("> 5, < 10", "`> 5 && < 10`"),
            ("< null", "`!= null`"),
            ("> limt", "did you mean `limit`"),
            ("> other", "cannot compare"),
            ("1 or 2", "`||`"),
            ("wieght < 3", "neither is a field"),
        ],
    );
    refused("decimal", &[("12,50", "write `12.50`"), ("1,5", "ambiguous")]);
    refused(
        "string",
        &[
            ("“gold”", "straight quotes"),
            ("\"gold", "not closed"),
            ("other", "`= other`"),
            ("gold or silver", "`a, b`"),
            ("not gold", "`not(gold)`"),
            ("gold|silver", "ambiguous"),
            ("startsWith(\"g\")", "ambiguous"),
            ("in (a, b)", "write `a, b`"),
            ("(none)", "parentheses"),
            ("= limit", "cannot compare"),
        ],
    );
    refused("date", &[("< 2024-02-30", "is not a date"), ("03/04/2025", "date_format")]);
    refused("bool", &[("maybe", "true or false"), ("> true", "no order")]);
    refused("list<int>", &[("five", "is not an int"), ("1 && 2", "two columns")]);
    refused("list<{n: int}>", &[("5", "predicates")]);
}

#[test]
fn a_date_alone_among_times_is_refused_where_it_could_be_the_whole_day() {
    let cases = [
        ("2025-01-31", "[2025-01-31..2025-02-01)", ".++."),
        ("= 31 January 2025", "[2025-01-31..2025-02-01)", ".++."),
        ("2025-01-31, 2025-03-01", "[2025-01-31..2025-02-01)", ".++."),
        ("!= \"2025-01-31\"", "not([2025-01-31..2025-02-01))", "+..+"),
        ("<= 2025-01-31", "< 2025-02-01", "+++."),
        ("2025-01-31 >= ?", "< 2025-02-01", "+++."),
        ("> 2025-01-31", ">= 2025-02-01", "...+"),
        ("[2025-01-01..2025-01-31]", "[2025-01-01..2025-02-01)", "+++."),
        ("(2025-01-30..2025-01-31]", "[2025-01-31..2025-02-01)", ".++."),
        ("(2025-01-30..2025-01-31 06:00]", "[2025-01-31..2025-01-31 06:00]", ".+.."),
    ];
    let times =
        r#"["2025-01-30T12:00", "2025-01-31T00:00", "2025-01-31T12:00", "2025-02-01T00:00"]"#;
    for ty in ["instant", "datetime"] {
        refused(ty, &cases.map(|(cell, fix, _)| (cell, fix)));
        passes(ty, times, &cases.map(|(_, fix, pattern)| (fix, pattern)));
        passes(ty, times, &[("2025-01-31T00:00", ".+..")]);
    }
}

#[test]
fn text_with_a_separator_is_refused_unless_it_is_quoted() {
    for cell in ["DE;PL", "DE; PL;", "DE|PL", "DE\nPL", "DE\r\nPL", "DE\tPL", "not(DE;PL)"] {
        column("string", "", &[cell]).run("check model.toml").fails(2, &["`DE, PL` for a list"]);
    }
    passes("string", r#"["DE", "DE;PL"]"#, &[("\"DE;PL\"", ".+"), ("PL,\nDE", "+.")]);
}

#[test]
fn text_that_looks_like_a_wildcard_is_refused() {
    refused(
        "string",
        &[("A*", "startswith"), ("DE, *B", "startswith"), ("Any", "`*` for any value")],
    );
    let quoted = [("\"A*\"", "+.."), ("'any'", ".+."), ("many", "..+")];
    passes("string", r#"["A*", "any", "many"]"#, &quoted);
    passes("string", r#"["AB", "B"]"#, &[("startswith(x, \"A\") = true", "+.")]);
}

#[test]
fn only_a_range_that_can_be_true_is_suggested() {
    let said = column("int", "", &["= 2024-01"]).run("check model.toml").stderr;
    assert!(said.contains("is not an int") && !said.contains("range"), "{said}");
    refused("int", &[("-5--1", "`[-5..-1]`")]);
    refused("date", &[("2024-01-01 - 2024-02-01", "`[2024-01-01..2024-02-01]`")]);
}

#[test]
fn every_bad_cell_is_reported_at_once() {
    let ran = column("int", "", &["1-5", "7", "=> 2", "1-5"]).run("check model.toml");
    ran.fails(2, &["row 2,", "row 4,", "row 5,"]);
}

#[test]
fn cells_with_one_outcome_get_a_warning() {
    let ran = column("int", "", &["[10..1]", "> 10 and < 5", "> 5 || < 10", "[1..1]"])
        .run("check model.toml");
    assert_eq!(ran.stderr.matches("warning").count(), 3);
    ran.fails(
        0,
        &[
            "`[10..1]` is never true",
            "`> 10 and < 5` is never true",
            "`> 5 || < 10` is true for every",
        ],
    );
}

#[test]
fn long_and_deep_cells() {
    let numbers = || (0..10_000).map(|n| n * 3);
    let list = numbers().map(|n| n.to_string()).collect::<Vec<_>>().join(", ");
    let ranges =
        numbers().take(200).map(|n| format!("[{n}..{}]", n + 1)).collect::<Vec<_>>().join(", ");
    let deep = format!("{}4{}", "not(".repeat(250), ")".repeat(250));
    passes("int", "[4, 5, 29997]", &[(&list, "..+"), (&ranges, "+.."), (&deep, "+..")]);
    for open in ["(", "not(", "(1..2] && (", "(]1..2] && "] {
        let cell = format!("{}4{}", open.repeat(5000), ")".repeat(5000));
        column("int", "", &[&cell]).run("check model.toml").fails(2, &["limit of 256"]);
    }
}

#[test]
fn the_deepest_cell_fits_a_small_stack() {
    let cell = format!("{}4{}", "(> 0 && (9 || ".repeat(128), ")".repeat(256));
    let model = Model::load(column("int?", "", &[&cell]).path("model.toml")).unwrap();
    let (matcher, mut scratch) = (model.compile().unwrap(), Scratch::default());
    let mut fires = |x: i32| {
        matcher
            .decide(&[x.into(), Value::Null, Value::Null], &mut scratch)
            .unwrap()
            .first()
            .is_some()
    };
    assert_eq!([fires(4), fires(5)], [true, false]);
}

#[test]
fn columns_of_nested_fields_expressions_and_predicates() {
    let folder = table(
        "buyer = '{home town: string}?'\ndebt = 'int?'\nincome = 'int'",
        "conditions = ['buyer.home town', { column = 'ratio', expression = 'debt / income' }, \
         { column = 'also', predicates = true }]",
        "buyer.home town,ratio,also\nOslo,*,\nnull,,\n-,< 0.2,\n*,,debt > income || income == 7\n",
    );
    let events = "{\"buyer\": {\"home town\": \"Oslo\"}, \"debt\": 1, \"income\": 10}\n{\"income\": 7}\n{\"income\": 8}";
    assert_eq!(brief(run(&folder, "--emit ids", events).ok()), "[1,3] [2,4] [2]");
}

#[test]
fn columns_are_held_to_the_model() {
    let check = |rules: &str, csv: &str| {
        table("weight = 'int'\nzone = 'int'", rules, csv).run("check model.toml")
    };
    check("conditions = ['wieght']", "wieght\n1\n").fails(2, &["did you mean `weight`"]);
    check("conditions = ['weight']", "wieght\n1\n").fails(2, &["no column `weight`"]);
    check("conditions = ['weight']", "weight,zone\n1,2\n").fails(2, &["`zone`", "not a condition"]);
    for (header, cell, status, phrase) in [
        ("Zones", "2", 2, "named after an input field"),
        ("prio", "2", 2, "`priority`"),
        ("Active", "false", 2, "`enabled`"),
        ("size", "[1..5)", 2, "holds tests"),
        ("note", "small (< 5 kg)", 0, "warning"),
    ] {
        let csv = format!("weight,{header}\n1,{cell}\n");
        check("conditions = ['weight']", &csv).fails(status, &[header, phrase]);
    }
    assert_eq!(
        check("conditions = ['weight']\nignore = ['zone']", "weight,zone\n1,2\n").stderr,
        ""
    );
}

#[test]
fn numbers_in_a_decimal_column_are_exact() {
    let rules = "conditions = ['x']\nactions.fee = { type = 'decimal', expressions = true }";
    let csv = "x,fee\n= n * 1.1,n * 1.1\n*,0.1 + 0.2\n*,110 / 100 * n\n*,-0.1 * n\n";
    let folder = table("x = 'decimal'\nn = 'int'", rules, csv);
    let fees = brief(run(&folder, "", r#"{"x": 3.3, "n": 3}"#).ok());
    assert_eq!(fees, "[{fee:3.3},{fee:0.3},{fee:3.3},{fee:-0.3}]");
}

#[test]
fn a_cell_tests_against_a_named_list() {
    passes(
        "string?",
        r#"["NG", "DE", "RISKY", null]"#,
        &[
            ("in RISKY", "+..."),
            ("IN RISKY", "+..."),
            ("x in RISKY", "+..."),
            ("? not in RISKY", ".++."),
            ("not in RISKY", ".++."),
            ("not(in RISKY)", ".++."),
            ("not(not in RISKY)", "+..."),
            ("in RISKY, DE, null", "++.+"),
            ("not(in RISKY, in zones.eu)", "..+."),
            ("in RISKY && != NG", "...."),
            ("upper(x) in zones.eu", ".+.."),
            ("= zones.home", ".+.."),
            ("\"RISKY\"", "..+."),
        ],
    );
    for ty in ["int", "long", "double", "decimal"] {
        passes(ty, "[1, 3]", &[("in small", "+."), ("not in small", ".+"), ("in small, 3", "++")]);
    }
    let folder = table(
        "x = 'string'\ntags = 'list<string>?'",
        "conditions = ['x']",
        "x\nin tags\nnot in tags\n",
    );
    let events = "{\"x\": \"a\", \"tags\": [\"a\"]}\n{\"x\": \"a\", \"tags\": []}\n{\"x\": \"a\"}";
    assert_eq!(brief(run(&folder, "--emit ids", events).ok()), "[1] [2] []");
}

#[test]
fn text_that_looks_like_a_test_is_refused() {
    refused(
        "string",
        &[
            ("RISKY", "write `in RISKY`"),
            ("not(RISKY)", "write `in RISKY`"),
            ("DE, zones.eu", "write `in zones.eu`"),
            ("#RISKY", "write `in RISKY`"),
            ("${HOME}", "write `= HOME`"),
            ("input.other", "write `= other`"),
            ("zones.home", "`= zones.home`"),
            ("= zones.hom", "did you mean `home`"),
            ("in risky", "write `in RISKY`"),
            ("not in RIKSY", "write `not(in RISKY)`"),
            ("in (RISKY)", "write `in RISKY`"),
            ("y in RISKY", "write `in RISKY`"),
            ("in RISKY and DE", "write `in RISKY`"),
            ("in BLOCKED", "declare `BLOCKED` as a list"),
            ("in blocked_countries", "as a list"),
            ("x in blocked", "as a list"),
            ("in HOME", "declare `HOME` as a list"),
            ("in zones.us", "declare `zones.us` as a list"),
            ("in small", "cannot look for a string in a list<int>"),
            ("in (NG, RU)", "write `NG, RU`"),
            ("x not in [NG, RU]", "write `not(NG, RU)`"),
            ("in {NG, RU}", "write `a, b`"),
            ("{NG, RU}", "without braces"),
            ("10.0.0.0/8", "`ip` as the type"),
            ("not(172.16.0.0/12)", "`ip` as the type"),
            ("2001:db8::/32", "`ip` as the type"),
            ("10.0.0.1-10.0.0.9", "`ip` as the type"),
            ("[10.0.0.1..10.0.0.20]", "`ip` as the type"),
            ("< 18", "`\"18\"` for the order of text"),
            ("x >= 1.5", "declare the field as a number"),
            ("[5..10]", "declare the field as a number"),
            ("is null", "write `null`"),
            ("x IS NOT NULL", "write `!= null`"),
            ("starts with DE", "`startswith(field, \"DE\") = true`"),
            ("contains 'gold'", "`contains(field, \"gold\") = true`"),
            ("x contains gold", "`contains(field, \"gold\") = true`"),
            ("like DE%", "`regexmatch(\"DE.*\", field) = true`"),
            ("DE%", "startswith"),
            ("^DE", "regexmatch"),
            ("between A and M", "`[A..M]`"),
            ("all except DE", "`not(DE)`"),
            ("else", "`*` for any value"),
        ],
    );
    refused("int", &[("small", "write `in small`"), ("in (1, 2)", "write `1, 2`")]);
}

#[test]
fn ordinary_text_needs_no_quotes() {
    let texts = [
        "in stock",
        "IN STOCK",
        "In Progress",
        "in 5 days",
        "Made in EU",
        "Check in (late)",
        "in",
        "contains nuts",
        "like new",
        "is active",
        "between 5 and 10 years",
        "15%",
        "100% cotton",
        "10.0.0.1",
        "1/2",
        "{6f1c}",
        "#1",
        "$5",
        "żin ż",
    ];
    for text in texts {
        passes("string", &format!(r#"["{text}", "no"]"#), &[(text, "+.")]);
    }
    let codes = [("[10000..19999]", ".+."), ("< 02000", "+.."), ("> \"5\"", "..+")];
    passes("string", r#"["01234", "10115", "9"]"#, &codes);
}

#[test]
fn text_that_an_expression_never_gives_is_refused() {
    let check = |ty: &str, expression: &str, cell: &str| {
        let input = format!("x = '{ty}'\n{CONSTANTS}");
        let rules = format!("conditions = [{{column = 'x', expression = '{expression}'}}]");
        table(&input, &rules, &format!("x\n\"{cell}\"\n")).run("check model.toml")
    };
    for ty in ["string", "string?"] {
        for (expression, cell, mend) in [
            ("lower(x)", "Acme Ltd", "acme ltd"),
            ("lower(x)", "not(acme, 'Żabka')", "żabka"),
            ("lower(x)", "[A..M]", "a"),
            ("lower(x)", "in RISKY", "ng"),
            ("lower(x)", "= HOME", "de"),
            ("substr(trim(upper(x)), 0, 2)", "!= de", "DE"),
            ("lower(trim(x))", "'a '", "a"),
            ("x", "upper(x) = de", "DE"),
        ] {
            check(ty, expression, cell).fails(2, &["is never", &format!("write `{mend}`")]);
        }
        check(ty, "upper(lower(x))", "in RISKY, ACME 1").ok();
        check(ty, "substr(trim(x), 0, 2)", "'a '").ok();
    }
}

#[test]
fn a_time_may_be_written_as_a_call() {
    let days = r#"["2025-02-28", "2025-03-01"]"#;
    let cases = [
        (">= date('2025-03-01')", ".+"),
        ("[date(\"2025-02-01\")..date(\"2025-03-01\"))", "+."),
        ("date('2025-02-28'), date('2025-03-01')", "++"),
    ];
    passes("date", days, &cases);
    for ty in ["instant", "datetime"] {
        passes(ty, r#"["2025-02-28T23:00", "2025-03-01T00:00"]"#, &cases[..2]);
        refused(ty, &[("<= date('2025-03-01')", "`< 2025-03-02`")]);
    }
    passes("time", r#"["09:00", "10:00"]"#, &[("< time('09:30')", "+.")]);
    passes("duration", r#"["PT4M", "PT5M"]"#, &[("< duration('PT5M')", "+.")]);
    refused("date", &[("< date('2025-02-30')", "is not a date")]);
}

#[test]
fn each_of_many_constants_and_ranked_values_is_found() {
    let count = 3000;
    let constants: String = (0..count).map(|n| format!("c{n} = {n}\n")).collect();
    let ranked: Vec<String> = (0..count).rev().map(|n| format!("{n}.0")).collect();
    let rules = format!(
        "conditions = ['x']\nactions.v = {{type = 'decimal', rank = [{}]}}",
        ranked.join(",")
    );
    let rows: String = (0..count).map(|n| format!(">= c{n},{n}\n")).collect();
    let folder =
        table(&format!("x = 'int'\n[constants]\n{constants}"), &rules, &format!("x,v\n{rows}"));
    assert_eq!(brief(run(&folder, "--emit ids", &events_of("[2]")).ok()), "[3,2,1]");
}
