//! `[filter]` models.

use rowmatch::check::{self, Dialect, Scope};
use rowmatch::{Field, Kind, Model, Scratch, Value};

use crate::ENGINES;

fn parse(filter: &str) -> Result<Model, String> {
    let text = format!("[input]\nq = 'int?'\n[constants]\nLARGE = 100\n[filter]\n{filter}");
    Model::parse(&text, "model.toml").map_err(|report| report.to_string())
}

/// The ports or the error of each event, on which the engines agree.
fn ports(model: &Model, events: &[Option<i32>]) -> Vec<String> {
    let outcomes = ENGINES.map(|engine| {
        let matcher = model.compile_with(engine).unwrap();
        let outcome = |&q: &Option<i32>| match matcher.find(&[q.into()], &mut Scratch::default()) {
            Ok(ports) => format!("{ports:?}"),
            Err(error) => error.to_string(),
        };
        events.iter().map(outcome).collect::<Vec<_>>()
    });
    assert!(outcomes.iter().all(|outcome| *outcome == outcomes[0]), "{outcomes:?}");
    outcomes[0].clone()
}

#[test]
fn the_first_true_predicate_takes_the_event() {
    let events = [Some(500), Some(50), Some(5), None];
    let model = parse("predicates = ['q >= LARGE', 'q >= 10']\nnon_matching = true").unwrap();
    assert_eq!(ports(&model, &events), ["[1]", "[2]", "[3]", "[3]"]);
    let model = parse("predicates = ['q < 10']").unwrap();
    assert_eq!(ports(&model, &events), ["[]", "[]", "[1]", "[]"]);
    let model = parse("predicates = ['#q < 10']\ndialect = 'spel'").unwrap();
    assert_eq!(ports(&model, &events), ["[]", "[]", "[1]", "[1]"]);
}

#[test]
fn only_a_predicate_that_is_reached_can_fail() {
    let model = parse("predicates = ['q < 0', '10 % (q * (q + 1)) == 0']").unwrap();
    let failure = "predicate 2: `10 % (q * (q + 1))`: division by zero";
    assert_eq!(ports(&model, &[Some(-1), Some(0), Some(1), None]), ["[1]", failure, "[2]", "[]"]);
}

#[test]
fn hundreds_of_predicates_get_an_index() {
    let ranges: Vec<String> =
        (0..400).map(|n| format!("q between {} and {}", 10 * n, 10 * n + 4)).collect();
    let model = parse(&format!("predicates = {ranges:?}\nnon_matching = true")).unwrap();
    assert_eq!(ports(&model, &[Some(3994), Some(3995), None]), ["[400]", "[401]", "[401]"]);
    assert!(model.compile().unwrap().index_bytes() > 0);
}

#[test]
fn a_chain_of_ten_thousand_tests_is_ordinary() {
    let tests: Vec<String> = (0..10_000).map(|n| format!("q == {}", 2 * n)).collect();
    let model = parse(&format!("predicates = ['{}']", tests.join(" or "))).unwrap();
    let matcher = model.compile().unwrap();
    assert_eq!(matcher.find(&[Value::Int(19_998)], &mut Scratch::default()), Ok(&[1][..]));
    assert_eq!(matcher.find(&[Value::Int(7)], &mut Scratch::default()), Ok(&[][..]));
}

#[test]
fn mistakes_are_reported_together() {
    let report = parse("predicates = ['q', 'p > 1']\nports = ['a']").unwrap_err();
    for phrase in ["a predicate must be true or false", "no field `p`", "needs 2 names"] {
        assert!(report.contains(phrase), "{report}");
    }
    let report =
        parse("predicates = ['q > 1', 'q > 2', 'q > 3']\nports = ['../a', 'b', 'B']").unwrap_err();
    assert!(
        report.contains("a name is made of") && report.contains("`B` is there twice"),
        "{report}"
    );
    let warnings = parse("predicates = ['LARGE < 5']").unwrap().warnings().to_string();
    assert!(warnings.contains("never true"), "{warnings}");
}

#[test]
fn predicates_that_cannot_mean_what_they_seem_to_are_refused() {
    let load = |predicate: &str| {
        let input = "input = {q = 'int?', name = 'string?', at = 'instant', day = 'date'}";
        Model::parse(&format!("{input}\nfilter.predicates = [\"{predicate}\"]"), "m.toml")
    };
    for (predicate, mend) in [
        ("q != null or q > 5", "`notnull(x)`"),
        ("not (null == q)", "`isnull(x)`"),
        ("lower(name) == 'Acme'", "write `acme`"),
        ("upper(name) in ['DE', 'fr']", "write `FR`"),
        ("at <= '2025-01-31'", "`< '2025-02-01'`"),
        ("'2025-01-31' < at", "whole day"),
        ("at between '2025-01-01' and '2025-01-31'", "`2025-01-31` is ambiguous"),
        ("at in ['2025-01-31']", "whole day"),
    ] {
        let report = load(predicate).unwrap_err().to_string();
        assert!(report.contains(mend), "{report}");
    }
    load("at >= '2025-01-01' and at < '2025-02-01' or at == '2025-01-31 00:00'").unwrap();
    load("day <= '2025-01-31' and day > date('2025-01-01') and lower(name) == 'acme'").unwrap();
}

#[test]
fn types_are_inferred_from_use_and_then_from_a_sample() {
    let sample = [("zip", Kind::Long), ("price", Kind::Double), ("id", Kind::Long)];
    let sample = sample.map(|(name, kind)| Field::new(name, kind));
    let scope = Scope { dialect: Dialect::StreamBase, ..Scope::new(&sample) };
    let source = "zip in ['01234'] && price * input.id > 5 && (isnull(note) || startswith(note, 'a')) \
        && at > now() - hours(1) && user.active && tags[0] == 'x'";
    let input = check::infer(source, &scope).unwrap().input;
    assert_eq!(
        Kind::Record(input.into()).to_string(),
        "{zip: string, price: double, id: long, note: string?, at: instant, user: {active: bool}, tags: list<string>}"
    );
}

#[test]
fn numbers_are_not_ordered_as_text_to_suit_another_field() {
    let sample = [Field::new("code", Kind::String), Field::new("limit", Kind::Long)];
    let scope = Scope { dialect: Dialect::StreamBase, ..Scope::new(&sample) };
    assert_eq!(check::infer("code < limit", &scope).unwrap().input, sample);
}

#[test]
fn a_later_format_is_refused_with_nothing_else_said() {
    let filter = "input.q = 'int'\nfilter.predicates = ['q > 1']";
    let flow = "input.q = 'int'\noutputs.All = 'input'";
    let load = |top: &str| {
        let as_filter = rowmatch::Model::parse(&format!("{top}\n{filter}"), "m.toml").err();
        let as_flow = rowmatch::Model::parse(&format!("{top}\n{flow}"), "m.toml").err();
        let [as_filter, as_flow] = [as_filter, as_flow].map(|it| it.map(|it| it.to_string()));
        assert_eq!(as_filter, as_flow);
        as_filter
    };
    assert_eq!([load(""), load("format = 1")], [None, None]);
    let later = load("format = 2\nnovelty = true").unwrap();
    assert!(later.contains("upgrade rowmatch") && !later.contains("novelty"), "{later}");
    for wrong in ["0", "-1", "1.5", "'1'"] {
        assert!(load(&format!("format = {wrong}")).unwrap().contains("such as 1"));
    }
}

#[test]
fn a_time_that_the_clocks_skip_or_repeat_is_refused() {
    for (dialect, field) in [("spel", "#at"), ("streambase", "at")] {
        let load = |time: &str| {
            let filter = format!("dialect = '{dialect}'\npredicates = '{field} > \"{time}\"'");
            let text =
                format!("timezone = 'Europe/Warsaw'\ninput.at = 'instant'\n[filter]\n{filter}");
            rowmatch::Model::parse(&text, "m.toml").map_err(|report| report.to_string())
        };
        assert!(load("2024-03-31T02:30").unwrap_err().contains("skip"));
        assert!(load("2024-10-27T02:30").unwrap_err().contains("repeat"));
        for time in ["2024-10-27T01:59", "2024-10-27T03:00", "2024-10-27T02:30+01:00"] {
            load(time).unwrap();
        }
    }
}

#[test]
fn a_host_function_may_have_the_name_of_a_built_in_one() {
    for (dialect, predicate) in [("spel", "#HOST.abs(#x) == 7"), ("streambase", "abs(x) == 7")] {
        let text = format!(
            "input.x = 'double'\n[filter]\ndialect = '{dialect}'\npredicates = '{predicate}'"
        );
        let mut bundle = rowmatch::Bundle::new("m.toml", text).function("abs", |x: f64| x + 8.0);
        let matcher = bundle.load().unwrap().compile().unwrap();
        assert_eq!(matcher.find(&[(-1.0).into()], &mut Default::default()).unwrap(), [1]);
    }
}
