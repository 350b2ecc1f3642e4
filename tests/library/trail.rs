//! The hash of a model, and the rows behind an answer.

use rowmatch::{Bundle, Decisions, Engine, JoinOptions, Kind, Model, Scratch};

use crate::bundle;

/// `rate` is read twice, so generated code looks it up before it knows whether it is needed.
const DECISION: &str = r#"
    input = { n = "int", items = "list<int>" }
    tables.rate = { table = "t.csv", conditions = ["n"], actions.x = "int", hit = "first" }
    tables.total = { table = "t.csv", conditions = ["n"], actions.x = "int", hit = "sum" }
    functions.each.parameters.n2 = "int"
    functions.each.value = "own.x"
    functions.each.tables.own = { table = "t.csv", conditions = [{ column = "n", expression = "n2" }], actions.x = "int", hit = "first", default.x = 0 }
    result.a = "if n > 5 then rate.x else 0"
    result.b = "if n > 50 then rate.x + total.x else 0"
    result.c = "for item in items return each(item)"
"#;
const TABLE: &str = "id,n,x\n70,> 10,1\n80,> 0,2\n";

#[test]
fn the_trail_has_the_tables_that_were_needed_and_the_rows_that_counted() {
    let model = bundle(DECISION, TABLE).with_trail().load().unwrap();
    let cases = [
        (r#"{"n": 1, "items": []}"#, "{}"),
        (r#"{"n": 6, "items": [0]}"#, r#"{"rate":[80],"each.own":[]}"#),
        (
            r#"{"n": 60, "items": [1, 0, 11, 2]}"#,
            r#"{"rate":[70],"total":[70,80],"each.own":[70,80]}"#,
        ),
    ];
    for engine in [Engine::Interpreter, Engine::Compiled] {
        let matcher = std::sync::Arc::new(model.compile_with(engine).unwrap());
        let (scratch, mut kept) = (&mut Scratch::default(), Decisions::new(matcher.clone()));
        cases.iter().for_each(|(event, _)| kept.push(matcher.decide_json(event, scratch)));
        kept.push(matcher.decide_json("{}", scratch));
        let column = kept.to_arrow(JoinOptions::default()).trails().unwrap();
        let expected = cases.iter().map(|&(_, trail)| Some(trail)).chain([None]);
        assert_eq!(Vec::from_iter(&column), Vec::from_iter(expected), "{engine:?}");
        assert_eq!(scratch.fallbacks().interpreted, 0);
    }
    let plain = bundle(DECISION, TABLE).load().unwrap().compile().unwrap();
    assert!(plain.decide_json(cases[2].0, &mut Scratch::default()).unwrap().trail().is_none());
}

#[test]
fn a_trail_may_outgrow_its_first_room() {
    let matcher = bundle(DECISION, TABLE).with_trail().load().unwrap().compile().unwrap();
    let (event, scratch) =
        (format!(r#"{{"n": 1, "items": {:?}}}"#, [5; 5000]), &mut Scratch::default());
    let trail = matcher.decide_json(&event, scratch).unwrap().trail().unwrap().to_json();
    assert_eq!((&*trail, scratch.fallbacks().interpreted), (r#"{"each.own":[80]}"#, 0));
}

#[test]
fn the_hash_follows_the_content_and_nothing_else() {
    let hash = |mut bundle: Bundle| bundle.load().unwrap().hash().to_owned();
    let text =
        "input.n = 'int'\nrules = { table = 't.csv', conditions = ['n'], actions.x = 'int' }";
    // From `hashlib`, of each file after its length in eight bytes.
    assert_eq!(
        hash(bundle(text, TABLE)),
        "6f036cfee98296f55fae5852891a95cf2458e878212fae27fc11b730cd8cf047"
    );

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("other.toml"), text).unwrap();
    std::fs::write(folder.path().join("t.csv"), TABLE).unwrap();
    let mut elsewhere = Bundle::open(folder.path().join("other.toml")).unwrap();
    elsewhere.insert("unread.csv", "n\n");
    assert_eq!(hash(elsewhere), hash(bundle(text, TABLE)));
    assert_ne!(hash(bundle(text, &TABLE.replace(",2", ",3"))), hash(bundle(text, TABLE)));

    let built = |cell: i32| {
        let builder = Model::builder("#n > #ROW.n").input("n", Kind::Int).column("n", Kind::Int);
        builder.row([cell.into()]).build().unwrap().hash().to_owned()
    };
    assert!(built(1) == built(1) && built(1) != built(2));
}
