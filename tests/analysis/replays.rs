//! What a change does to real events: totals, segments, and the edit behind each part.

use std::collections::BTreeMap;

use rowmatch::analyze::{Amount, Replay, Tally};
use rowmatch::{Decimal, Engine, Model, Scratch, Value};

use crate::support::{edited, load};

const FILES: [(&str, &str); 4] = [
    (
        "model.toml",
        r#"
input = { age = "int", code = "string" }
constants.least = 100
tables.area = { table = "areas.csv", conditions = ["code"], actions.Area = "string", hit = "unique" }
tables.base = { table = "base.csv", conditions = [{ column = "Area", expression = "area.Area" }], actions.Rate = "decimal", hit = "unique" }
functions.load.parameters.years = "int"
functions.load.value = "band.Factor"
functions.load.tables.band = { table = "bands.csv", conditions = ["years"], actions.Factor = "decimal", hit = "first" }
values.risk = "base.Rate * load(age)"
result.premium = { type = "decimal?", value = "if age < 18 then null else max(least, round half up(risk, 2))" }
"#,
    ),
    ("areas.csv", "code,Area\nA,Town\nB,Town\nC,Rural\nD,Coast\n"),
    ("base.csv", "Area,Rate\nTown,120.50\nRural,80\nCoast,99.99\n"),
    ("bands.csv", "years,Factor\n< 25,1.75\n< 60,1\n*,1.1\n"),
];

/// In the order in which the names need each other, each with the cause that it is reported as.
const EDITS: [(&str, (&str, &str)); 5] = [
    ("table `area`", ("B,Town", "B,Coast")),
    ("table `base`", ("Rural,80", "Rural,130.07")),
    ("table `load.band`", ("*,1.1", "*,0.95")),
    ("constant `least`", ("least = 100", "least = 110")),
    ("result `premium`", ("age < 18", "age < 19")),
];

fn events() -> impl Iterator<Item = (i32, &'static str)> + Clone {
    [17, 18, 24, 30, 70]
        .into_iter()
        .flat_map(|age| ["A", "B", "C", "D", "?"].map(|code| (age, code)))
}

fn replayed(old: &Model, new: &Model, by: &str) -> Tally {
    let mut replay = Replay::with_causes(old, new, &old.diff(new));
    replay.divide_by(by).unwrap_or_else(|_| replay.divide_by_column(by));
    for (age, code) in events() {
        replay.add_json(&format!(r#"{{"age": {age}, "code": "{code}", "is_old": {}}}"#, age > 60));
    }
    replay.finish()
}

fn cents(amount: Amount) -> i128 {
    let hundredths = amount.to_decimal().unwrap().times(Decimal::from(100)).unwrap();
    hundredths.rounded(0, rowmatch::Rounding::HalfEven).unwrap().mantissa()
}

/// The premium of each event that the interpreter decides, in cents.
fn premiums(edits: &[(&str, &str)]) -> Vec<Option<i128>> {
    let matcher = load(edited(&FILES, edits)).compile_with(Engine::Interpreter).unwrap();
    let premium = |(age, code): (i32, &str)| {
        let (event, scratch) = ([age.into(), code.into()], &mut Scratch::default());
        match matcher.decide(&event, scratch).ok()?.first()?.value(0) {
            Value::Decimal(it) => {
                Some(it.rounded(2, rowmatch::Rounding::HalfEven).ok()?.mantissa())
            }
            _ => Some(0),
        }
    };
    events().map(premium).collect()
}

#[test]
fn each_cause_has_what_its_edit_adds_to_those_before_it() {
    let total = |edits: &[_]| premiums(edits).into_iter().flatten().sum::<i128>();
    for chosen in 1..1 << EDITS.len() {
        let (mut edits, mut expected) = (Vec::new(), BTreeMap::<_, i128>::new());
        for (_, (cause, edit)) in EDITS.iter().enumerate().filter(|(at, _)| chosen >> at & 1 == 1) {
            // A constant is part of the formula that names it, so their edits count together.
            let is_joint = chosen >> 3 == 3 && !cause.starts_with("table");
            let cause = if is_joint { &"constant `least` and result `premium`" } else { cause };
            let before = total(&edits);
            edits.push(*edit);
            *expected.entry(*cause).or_default() += total(&edits) - before;
        }
        let tally = replayed(&load(edited(&FILES, &[])), &load(edited(&FILES, &edits)), "code");
        let found = tally.causes.iter().map(|it| (&*it.edit, cents(it.changes[0].1)));
        assert_eq!(BTreeMap::from_iter(found), expected, "{edits:?}");

        let (premium, pairs) = (&tally.totals[0], premiums(&[]).into_iter().zip(premiums(&edits)));
        assert_eq!([premium.before, premium.after].map(cents), [total(&[]), total(&edits)]);
        let rises =
            pairs.filter(|(before, after)| before.is_some() && before < after).count() as u64;
        assert_eq!((premium.up, premium.histogram[6..].iter().sum()), (rises, rises));
        let priced = premiums(&[]).into_iter().zip(premiums(&edits)).filter(|it| it.1 > Some(0));
        let [before, after] = premium.like_for_like().map(cents);
        assert_eq!((before, after), (priced.filter_map(|it| it.0).sum(), cents(premium.after)));
        let segments = tally.segments.iter().map(|it| cents(it.totals[0].change()));
        assert_eq!(segments.sum::<i128>(), cents(premium.change()));
    }
}

#[test]
fn an_edit_that_fails_without_another_counts_together_with_it() {
    let edits = [("D,Coast", "D,Isle"), ("Coast,99.99", "Isle,200")];
    let tally = replayed(&load(edited(&FILES, &[])), &load(edited(&FILES, &edits)), "area.Area");
    let [cause] = &tally.causes[..] else { panic!("{tally}") };
    assert_eq!((&*cause.edit, cause.events), ("table `area` and table `base`", 4));
    assert_eq!(cents(cause.changes[0].1), cents(tally.totals[0].change()));
    let values = tally.segments.iter().map(|it| (it.value.as_ref().unwrap().get(), it.changed));
    assert_eq!(
        Vec::from_iter(values),
        [(r#""Isle""#, 4), (r#""Rural""#, 0), (r#""Town""#, 0), ("null", 0)]
    );
}

#[test]
fn names_and_fields_may_come_and_go() {
    let edits = [
        (r#"code = "string" }"#, r#"code = "string", is_old = "bool" }"#),
        (
            "values.risk = \"",
            "values.rebate = 'if is_old then 0.5 else 1'\nvalues.risk = \"rebate * ",
        ),
        ("Town,120.50", "Town,220.50"),
        ("D,Coast\n", ""),
    ];
    let tally = replayed(&load(edited(&FILES, &[])), &load(edited(&FILES, &edits)), "is_old");
    let causes = tally.causes.iter().map(|it| (&*it.edit, it.events, cents(it.changes[0].1)));
    let expected = [
        ("table `base`", 8, 112_000),
        ("value `rebate` and value `risk`", 2, -24_254),
        ("table `area`", 4, 0),
    ];
    assert_eq!(Vec::from_iter(causes), expected, "{tally}");
    assert_eq!((tally.newly_failed, tally.failed, tally.segments.len()), (4, 4, 2));
    assert_eq!(tally.causes[0].rows[0].edit, "rule 1 (sheet row 2)");
    assert_eq!(tally.totals[0].largest[0].place, "event 6");
}

#[test]
fn a_blank_number_that_makes_quotes_fail_is_a_fault() {
    let blanks = |edits: &[_]| {
        let mut analysis = load(edited(&FILES, edits)).analyze();
        analysis.findings.retain(|it| it.column.is_some());
        crate::support::headings(&analysis)
    };
    let needs_rate = (
        "values.risk = \"base.Rate * load(age)\"",
        "values.risk = { type = 'decimal', value = 'base.Rate * load(age)' }",
    );
    let found = blanks(&[("Rural,80", "Rural,"), needs_rate]);
    assert_eq!(
        found,
        [
            "error[invalid]: table `base`: rule 2 leaves `Rate` blank, which is null, and the example fails on a null"
        ]
    );
    assert!(
        blanks(&[("Rural,80", "Rural,"), ("base.Rate * load", "get or else(base.Rate, 0) * load")])
            .is_empty()
    );
}
