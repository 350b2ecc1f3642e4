//! `init` on sheets of rules.

use crate::support::Folder;

const RATES: [(&str, &str); 7] = [
    ("Read me", "These are the rates that the board agreed on in its last meeting of the year"),
    ("Postcodes", "Prefix|Area\nS|A\nSW1|B\nSW|C\nN|C"),
    ("Base rates", "Base rates for 2025\n\nVehicle group|A|B|C\n1|100.5|110|120\n2|130|140|150"),
    ("Ages", "From|To|Factor|Note\n17|24|1.8|young\n25||1|"),
    ("Mileage", "Min km|Max km|Factor\n0|5000|0.9\n5000|10000|1\n10000||1.2"),
    ("Decline", "Age|Country|Reason\n< 18||too young\n< 21|in Risky|young abroad"),
    ("Risky", "Code\nNG\nRU"),
];

#[test]
fn a_workbook_becomes_a_decision() {
    let folder = Folder::new();
    folder.sheets("rates.xlsx", &RATES);
    let said = folder.run("init --table rates.xlsx -o model.toml");
    assert!(said.stderr.contains("the sheet `Read me` is left out"), "{said:?}");
    let (said, model) = (said.ok(), folder.read("model.toml"));
    assert!(model.contains("age = \"int\"") && model.contains("km = \"decimal\""), "{model}");
    for guess in [
        "taken for a matrix",
        "without its upper end",
        "`longest`, as it has prefixes",
        "`in Risky`",
    ] {
        assert!(said.contains(guess), "{guess}\n{said}");
    }
    let event =
        r#"{"postcode": "SW1A", "vehicle_group": 2, "age": 20, "km": 5000, "country": "NG"}"#;
    assert_eq!(
        folder.pipe("run model.toml", event).ok().trim(),
        r#"[{"base_rate":140,"ages_Factor":1.8,"mileage_Factor":1,"decline":[{"Reason":"young abroad"}]}]"#
    );
}

#[test]
fn events_give_fields_their_names_and_types() {
    let folder = Folder::new();
    folder.write(
        "t.csv",
        "Customer tier,Tags,Amount,Zone,Fee\ngold,new,>= 100,1,5%\nbasic,old,-,2,7.5\n",
    );
    let event = r#"{"customerTier": "gold", "tags": ["new"], "amount": 100.5, "zone": 1}"#;
    folder.write("events.jsonl", event).run("init --table t.csv events.jsonl -o model.toml").ok();
    assert_eq!(folder.run("run model.toml events.jsonl").ok(), "[{\"Fee\":0.05}]\n");
    assert!(folder.read("model.toml").contains("tags = \"list<string>\""));
}

#[test]
fn a_sheet_becomes_a_rule_table() {
    for (table, event, result, key) in [
        (
            "id,age,score,status\n7,< 18,-,no\n8,-,>= 600,yes\n9,-,-,review",
            r#"{"age": 3, "score": 700}"#,
            "[7]",
            "first",
        ),
        (
            "Network,Site\n10.0.0.0/8,a\n10.1.0.0/16,b\n::1,c",
            r#"{"network": "10.1.2.3"}"#,
            "[2]",
            "longest",
        ),
        ("Tier,Zone,Price\na,x,1\na,y,2\nb,x,3", r#"{"tier": "a", "zone": "y"}"#, "[2]", "unique"),
        ("Code,Description\n01,one\n02,two", r#"{"code": "02"}"#, "[2]", "unique"),
        (
            "Age \\ Weight,< 5,>= 5\n< 18,a,b\n>= 18,c,d",
            r#"{"age": 20, "weight": 1.5}"#,
            "[3]",
            "matrix",
        ),
        ("Prefix,a,b\n44,1,2\n4420,3,4", r#"{"t": "442071"}"#, "[2]", "prefix = true"),
        (
            "F,season,guests,dish\n1,\"\"\"Fall\"\"\",<= 8,ribs\n2,-,> 2,stew",
            r#"{"season": "Fall", "guests": 4}"#,
            "[1]",
            "first",
        ),
        ("Hit policy: C+\n\nage,points\n> 1,5\n> 2,6", r#"{"age": 3}"#, "[1,2]", "sum"),
    ] {
        let folder = Folder::new();
        let model = folder.write("t.csv", table).run("init --table t.csv").ok();
        assert!(model.contains("[rules]") && model.contains(key), "{model}");
        let found = folder.write("m.toml", &model).pipe("run m.toml --emit ids", event).ok();
        assert_eq!(found.trim(), result, "{model}");
    }
}

#[test]
fn camundas_layouts_are_recognised() {
    let rules = "|\"Fall\"|<= 8|\"Ribs\"|true|a note\n|not(\"Winter\")|-|\"Stew\"|false|";
    for top in [
        "|Input|Input|Output|Output|Annotation\n|Season|How many|Dish|Is hot\n|feel|feel\n\
         |season|guestCount|dish|hot\nFIRST|string|integer|string|boolean",
        "Hit policy: First\n|When|And|Then|And|Annotations\n|season|guestCount|dish|hot\n|string|integer|string|boolean",
        "F|Input||Output||Annotation\n|season|guestCount|dish|hot|Why",
    ] {
        let folder = Folder::new();
        folder
            .sheets("t.xlsx", &[("Dish", &format!("{top}\n{rules}"))])
            .run("init --table t.xlsx -o m.toml")
            .ok();
        let found = folder.pipe("run m.toml", r#"{"season": "Fall", "guestCount": 4}"#);
        assert_eq!(found.stderr, "", "{}", folder.read("m.toml"));
        assert_eq!(found.ok(), "[{\"dish\":\"Ribs\",\"hot\":true}]\n", "{}", folder.read("m.toml"));
    }
}

#[test]
fn what_would_not_load_is_not_written() {
    let folder = Folder::new();
    let bad = ("Bad", "Age|Fee\n< 18|1\n18 to 30|2");
    folder
        .sheets("t.xlsx", &[bad])
        .run("init --table t.xlsx -o m.toml")
        .fails(2, &["row 3", "`[18..30]`"]);
    assert!(!folder.path("m.toml").exists());
    let ran =
        folder.sheets("t.xlsx", &[bad, RATES[1], RATES[3]]).run("init --table t.xlsx -o m.toml");
    assert!(
        ran.stderr.contains("the sheet `Bad` is left out") && ran.stderr.contains("row 3"),
        "{ran:?}"
    );
    folder.run("check m.toml").ok();
}

#[test]
fn the_credit_example_is_drafted_as_it_was_written() {
    let (folder, example) =
        (Folder::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/examples/credit"));
    let [table, model] = ["credit.csv", "model.toml"].map(|name| format!("{example}/{name}"));
    folder.run_with(&["init", "--table", &table, "-o", "m.toml"], "").ok();
    let events = "age,score,income\n17,800,1\n40,800,50000\n";
    let [drafted, written] = ["m.toml", &model]
        .map(|it| folder.run_with(&["run", it, "--from", "csv", "--emit", "rows"], events).ok());
    assert_eq!(drafted, written);
}

#[test]
fn headings_say_which_end_belongs_to_a_band() {
    for (headings, prices) in [
        ("Weight over,Weight up to", "5\n7\n7\n"),
        ("Weight from,Weight up to and including", "5\n7\n7\n"),
        ("Weight from,Weight up to", "7\n7\n9\n"),
    ] {
        let folder = Folder::new();
        folder.write("t.csv", format!("{headings},Price\n0,1,5\n1,2,7\n2,,9"));
        folder.write("e.csv", "weight\n1\n1.5\n2").run("init --table t.csv e.csv -o m.toml").ok();
        let priced = folder.run("run m.toml e.csv --select Price --to csv").ok();
        assert_eq!(priced, format!("Price\n{prices}"), "{headings}");
    }
}

#[test]
fn cells_that_test_a_bool_are_bools() {
    for cell in ["yes", "1", "TRUE"] {
        let folder = Folder::new();
        folder.write("t.csv", format!("Residential,Fee\n{cell},2\n*,0"));
        folder.write("e.csv", "residential\ntrue\nfalse");
        folder.run("init --table t.csv e.csv -o m.toml").ok();
        assert_eq!(folder.run("run m.toml e.csv --select Fee --to csv").ok(), "Fee\n2\n0\n");
    }
}

#[test]
fn doubts_are_named() {
    let folder = Folder::new();
    folder.write("t.csv", "Service,Weight,Price\nslow,<= 1,5\n,> 1,7\nfast,<= 1,9\n,> 1,12");
    folder.write("e.csv", "product,weight\nfast,2");
    let said = folder.run("init --table t.csv e.csv -o m.toml").ok();
    assert!(said.contains("The events have no field `service`"), "{said}");
    assert!(said.contains("If it means \"as above\", fill it in"), "{said}");
}
