//! `analyze` and `diff` on flows.

use rowmatch::analyze::{FindingKind, Level};
use rowmatch::{Bundle, Model};

use crate::support::{self, example, headings, ids, load};

const FLOW: &str = r#"
constants.LIMIT = 100
input = { article = "string", quantity = { type = "int", range = "[0..1000]" } }

[steps.goods]
type = "match"
table = "goods.csv"
columns = { Article = "string", Group = "string", Pack = "int" }
when = '#article == #ROW.Article'
hit = "unique"

[steps.duty]
type = "rules"
table = "duty.csv"
conditions = [{ column = "group", expression = "goods.Group" }]
actions.rate = "decimal"
hit = "first"

[steps.assess]
type = "map"
drop = ["duty"]
add.owed = "quantity * goods.Pack * duty.rate"
add.spare = "LIMIT - quantity"

[steps.size]
type = "filter"
predicates = ["owed >= 100"]
non_matching = true
ports = ["large", "small"]

[outputs]
Invoice = "size.large"
Audit = "size.large"
Release = "size.small"
Unknown = "goods.unmatched"
"#;
const GOODS: &str = "Article,Group,Pack,Note\nbolt,metal,12,a\ntea,food,4,b\nrope,fibre,1,c\n";
const DUTY: &str = "group,rate\nmetal,0.05\nfood,0.1\n";

fn edited(edits: &[(&str, &str)]) -> Bundle {
    support::edited(&[("flow.toml", FLOW), ("goods.csv", GOODS), ("duty.csv", DUTY)], edits)
}

#[test]
fn a_gap_is_an_error_only_where_a_miss_fails_the_event() {
    let analysis = edited(&[]).analyze().unwrap();
    assert_eq!(
        headings(&analysis),
        ["error[gap]: step `duty`: no rule matches these events, so they fail"]
    );
    let (flow, gap) = (load(edited(&[])), &analysis.findings[0]);
    let cause = "where    goods.Group  fibre\n  from     step `goods`, row 3 (sheet row 4)";
    assert!(gap.to_string().contains(cause), "{gap}");
    assert!(ids(&flow, example(gap)).unwrap_err().contains("step `duty`: no rule matches"));
    assert!(edited(&[("food,0.1", "food,0.1\nfibre,0")]).analyze().unwrap().findings.is_empty());

    let dropping = edited(&[("hit = \"first\"", "unmatched = \"drop\"")]).analyze().unwrap();
    assert!(dropping.findings.is_empty(), "{dropping}");

    let strict = load(edited(&[("Unknown = \"goods.unmatched\"", "")]));
    let gap = &strict.analyze().findings[0];
    assert!(gap.part.as_ref().is_some_and(|part| part.name == "goods" && !part.is_local));
    assert!(ids(&strict, example(gap)).unwrap_err().contains("step `goods`: no row matches"));
}

#[test]
fn an_invalid_cell_belongs_to_its_own_table() {
    let analysis = edited(&[("food,0.1", "food,much")]).analyze().unwrap();
    let invalid = analysis.findings.iter().filter(|it| it.kind == FindingKind::Invalid);
    let [cell] = Vec::from_iter(invalid)[..] else { panic!("{analysis}") };
    assert_eq!((&*cell.part.as_ref().unwrap().name, &cell.rows[..]), ("duty", &[2][..]));
    assert_eq!(cell.to_string().matches("step `duty`").count(), 1, "{cell}");
}

fn replayed(old: &Model, new: &Model) -> u64 {
    let of_article = |article| {
        [0, 1, 200, 250, 1000]
            .map(|quantity| format!(r#"{{"article": "{article}", "quantity": {quantity}}}"#))
    };
    support::replayed(old, new, ["bolt", "tea", "rope", "glue"].into_iter().flat_map(of_article))
}

#[test]
fn other_words_for_the_same_flow_are_no_change() {
    let old = load(edited(&[]));
    for edit in [
        ("LIMIT - quantity", "(100)  -  quantity"),
        (
            "add.spare = \"LIMIT - quantity\"",
            "let.left = \"LIMIT - quantity\"\nadd.spare = \"left\"",
        ),
        ("owed >= 100", "!(owed < 100)"),
        ("type = \"map\"", "type = \"map\"\nfrom = \"duty\""),
        ("Release = \"size.small\"", "Release = \"size.2\""),
        ("metal,0.05\nfood,0.1", "food,0.1\nmetal,0.05"),
        ("Article = \"string\", Group = \"string\"", "Group = \"string\", Article = \"string\""),
    ] {
        let new = load(edited(&[edit]));
        assert_eq!(headings(&old.diff(&new)), [""; 0], "{edit:?}");
        assert_eq!(replayed(&old, &new), 0, "{edit:?}");
    }
}

#[test]
fn each_change_is_reported_where_it_is_made() {
    let old = load(edited(&[]));
    let cases: [(_, &[&str]); _] = [
        (("food,0.1", "food,0.2"), &["step `duty`: `rate` goes from 0.1 to 0.2 (rule 2)"]),
        (
            ("[0..1000]", "[1..1000]"),
            &["input `input`: `quantity` had to be in [0..1000], and now has to be in [1..1000]"],
        ),
        (
            ("LIMIT = 100", "LIMIT = 90"),
            &[
                "step `assess`: the formula of `spare` goes from `100 - quantity` to `90 - quantity`",
            ],
        ),
        (
            ("* goods.Pack *", "*"),
            &[
                "step `assess`: the formula of `owed` goes from `quantity * goods.Pack * duty.rate` to `quantity * duty.rate`",
            ],
        ),
        (
            ("add.spare", "let.risk = \"5 % quantity\"\nadd.spare"),
            &["step `assess`: a check, or a value under `let`"],
        ),
        (("owed >= 100", "owed > 100"), &["step `size`: `port` goes from \"large\" to \"small\""]),
        (
            ("Audit = \"size.large\"", "Audit = \"size.small\""),
            &["output `Audit`: it read `size.large`, and now reads `size.small`"],
        ),
        (
            ("Audit =", "Review ="),
            &["output `Review`: it is added", "output `Audit`: it is removed"],
        ),
        (
            (
                "Invoice = \"size.large\"\nAudit = \"size.large\"",
                "Audit = \"size.large\"\nInvoice = \"size.large\"",
            ),
            &["the events of `size.large` went to `Invoice` and `Audit` in that order"],
        ),
        (
            ("hit = \"first\"", "hit = \"first\"\nunmatched = \"drop\""),
            &["step `duty`: an event that matches nothing no longer fails"],
        ),
        (
            ("[\"duty\"]", "[\"duty\", \"goods\"]"),
            &[
                "step `assess`: the field `goods` is dropped",
                "output `Invoice`: the field `goods` is dropped",
                "output `Audit`: the field `goods` is dropped",
                "output `Release`: the field `goods` is dropped",
            ],
        ),
    ];
    for (edit, expected) in cases {
        let new = load(edited(&[edit]));
        let found = headings(&old.diff(&new));
        let is_as_expected = found.len() == expected.len()
            && found.iter().zip(expected).all(|(found, part)| found.contains(part));
        assert!(is_as_expected, "{edit:?}: {found:#?}");
        assert!(replayed(&old, &new) > 0, "{edit:?}");
    }
}

#[test]
fn the_digits_of_a_cell_count_where_a_formula_can_see_them() {
    let shown = ("LIMIT - quantity", "string(duty.rate)");
    let [old, new] = [&[shown][..], &[shown, ("food,0.1", "food,0.10")]].map(|it| load(edited(it)));
    assert!(replayed(&old, &new) > 0 && !old.diff(&new).is_success());
}

#[test]
fn a_flow_is_never_taken_for_its_first_table() {
    let flow = load(edited(&[]));
    let first = flow.step("goods").unwrap();
    for analysis in [flow.diff(&first), first.diff(&flow)] {
        let [finding] = &analysis.findings[..] else { panic!("{analysis}") };
        assert_eq!((finding.kind, finding.severity), (FindingKind::Unknown, Level::Warning));
    }
    assert!(flow.coverage("", "", "{}").is_err() && first.coverage("", "", "{}").is_ok());
}
