//! Decisions, and reading them into types.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Decimal128Type;
use arrow_array::{ArrayRef, Int32Array, RecordBatch, StringArray};
use rowmatch::{ArrowJoin, Decimal, Decisions, JoinOptions, Scratch, Value};
use serde::Deserialize;

use crate::{assert_fails, compiled};

#[test]
fn a_row_is_read_into_a_struct_a_tuple_or_a_map() {
    #[derive(Debug, PartialEq, Deserialize)]
    #[serde(rename_all = "lowercase")]
    enum Tier {
        Gold,
    }
    #[derive(Debug, PartialEq, Deserialize)]
    struct Size {
        max_width: u8,
    }
    #[derive(Debug, PartialEq, Deserialize)]
    struct Row<'a> {
        plan_name: &'a str,
        tier: Tier,
        price: Decimal,
        limit: Option<u32>,
        sizes: Vec<Size>,
    }
    #[derive(Debug, Deserialize)]
    struct Price<T> {
        price: T,
    }
    let text = r##"
        input.x = "int"
        match = { table = "t.csv", when = "#x > 0", columns = { "Plan name" = "string", Tier = "string", Price = "decimal", Limit = "decimal", From = "date", Sizes = "list<{maxWidth: int}>" } }
    "##;
    let table = "Plan name,Tier,Price,Limit,From,Sizes\nA,gold,9.90,100.00,2025-01-31,\"[{\"\"maxWidth\"\": 4}]\"\nB,gold,5,,2025-01-31,[]\n";
    let (matcher, scratch) = (compiled(text, table), &mut Scratch::default());
    let decision = matcher.decide(&[Value::Int(1)], scratch).unwrap();
    let row = |plan_name, price: &str, limit, sizes| Row {
        plan_name,
        tier: Tier::Gold,
        price: price.parse().unwrap(),
        limit,
        sizes,
    };
    let expected =
        [row("A", "9.90", Some(100), vec![Size { max_width: 4 }]), row("B", "5", None, vec![])];
    assert_eq!(decision.deserialize::<Row>().unwrap(), expected);

    let first = decision.first().unwrap();
    let (_, _, price, _, from, _): (&str, String, f64, i64, String, serde_json::Value) =
        first.deserialize().unwrap();
    assert_eq!((price, &*from), (9.9, "2025-01-31"));
    assert_eq!(first.deserialize::<BTreeMap<&str, serde_json::Value>>().unwrap()["Price"], "9.90");
    assert_eq!(first.deserialize::<Price<String>>().unwrap().price, "9.90");
    assert_fails(first.deserialize::<Price<i32>>(), "field `Price`: 9.90 is not a whole number");
    assert_fails(first.deserialize::<Size>(), "missing field `max_width`");
    assert_fails(first.deserialize::<(&str, &str)>(), "invalid length 6");
}

#[test]
fn a_match_a_default_and_a_port_are_told_apart() {
    let text = r#"
        input.x = "int"
        [rules]
        table = "t.csv"
        conditions = ["x"]
        actions.fee = { type = "int", expressions = true }
        default.fee = "0"
    "#;
    let (rules, scratch) = (compiled(text, "id,x,fee\n70,> 5,x * 2\n"), &mut Scratch::default());
    for (x, ids, is_default, fee) in [(6, vec![70], false, 12), (5, vec![], true, 0)] {
        let event = [Value::Int(x)];
        let decision = rules.decide(&event, scratch).unwrap();
        assert_eq!((decision.is_match(), decision.is_default()), (!is_default, is_default));
        assert_eq!(Vec::from_iter(decision.ids()), ids);
        assert_eq!(decision.deserialize(), Ok(vec![(fee,)]));
    }

    let filter = compiled(
        "input.x = 'int'\nfilter = { predicates = ['x > 9', 'x > 5'], ports = ['large', 'small'] }",
        "",
    );
    let decision = filter.decide(&[Value::Int(6)], scratch).unwrap();
    assert_eq!(
        (Vec::from_iter(decision.ids()), decision.to_json()),
        (vec![2], r#"[{"port":"small"}]"#.into())
    );
    let dropped = filter.decide(&[Value::Int(1)], scratch).unwrap();
    assert!(!dropped.is_match() && !dropped.is_default() && dropped.first().is_none());
}

#[test]
fn kept_decisions_give_the_records_and_columns_of_a_join() {
    let text = r##"
        input = { x = "int", price = "decimal" }
        outputs.Priced = "priced"
        [steps.band]
        type = "match"
        table = "t.csv"
        columns = { From = "int", Name = "string" }
        when = "#x >= #ROW.From"
        unmatched = "drop"
        [steps.priced]
        type = "map"
        dialect = "spel"
        drop = ["band"]
        add = { share = "12 / (#x - 3)", names = "{#band.Name, 'all'}" }
    "##;
    let matcher = Arc::new(compiled(text, "From,Name\n1,low\n2,high\n"));
    // The scale grows within the first thread's share, and again in the second's.
    let count = 40_000;
    let price = |at| ["1", "2.5", "0.125"][usize::from(at > 10) + usize::from(at > 30_000)];
    let x: ArrayRef = Arc::new(Int32Array::from_iter_values((0..count).map(|at| at % 4)));
    let prices: ArrayRef = Arc::new(StringArray::from_iter_values((0..count).map(price)));
    let events = RecordBatch::try_from_iter([("x", x), ("price", prices)]).unwrap();

    let mut kept = Decisions::new(matcher.clone());
    matcher.decide_arrow(&events, &mut Scratch::default(), |_, it| kept.push(it)).unwrap();
    let counts = kept.iter().take(4).map(|it| it.map(|it| it.records().len()).ok());
    assert_eq!(Vec::from_iter(counts), [Some(0), Some(1), Some(2), None]);
    let second = kept.get(2).unwrap().get(1).unwrap();
    assert_eq!(second.get("names"), Some(Value::List(&["high".into(), "all".into()])));
    assert_eq!(Vec::from_iter(second.table_rows()), [("band", Some(2))]);

    let options = JoinOptions { table_rows: true, threads: 2, ..JoinOptions::default() };
    let join = ArrowJoin::new(matcher.clone());
    let (joined, copied) = (join.run(&[events], options).unwrap(), kept.to_arrow(options));
    let all = Vec::from_iter(0..matcher.output().len());
    let columns = joined.columns(&all).unwrap();
    assert_eq!(columns, copied.columns(&all).unwrap());
    assert_eq!((joined.events(), joined.failures()), (copied.events(), copied.failures()));
    assert_eq!(joined.events().unwrap().values()[..5], [0, 1, 2, 2, 3]);
    let (name, rows) = joined.table_rows().next().unwrap();
    assert_eq!(
        (name, rows.slice(0, 5)),
        ("band", vec![None, Some(1), Some(1), Some(2), None].into())
    );
    let prices = columns[1].as_primitive::<Decimal128Type>();
    assert_eq!([1, 21, 49_996].map(|at| prices.value_as_string(at)), ["1.000", "2.500", "0.125"]);
    let rounded = kept.to_arrow(JoinOptions { scale: Some(1), ..options }).columns(&[1]);
    assert_fails(rounded, "decimal(38, 1) cannot hold 0.125 exactly");
}
