//! Replacing the rules while they serve.

use std::sync::mpsc;
use std::time::Duration;

use rowmatch::{Batch, Bundle, LiveMatcher, Matcher, Scratch, SwapError, Value};

use crate::{assert_fails, compiled};

const MODEL: &str =
    "input.x = 'int'\nrules = { table = 't.csv', conditions = ['x'], actions.price = 'int' }";

fn priced(price: i32) -> Matcher {
    compiled(MODEL, &format!("x,price\n> 0,{price}\n"))
}

fn price_and_version(matcher: &Matcher) -> (i32, u64) {
    let scratch = &mut Scratch::default();
    let decision = matcher.decide(&[Value::Int(1)], scratch).unwrap();
    (decision.deserialize::<(i32,)>().unwrap()[0].0, decision.version())
}

#[test]
fn the_next_call_sees_the_swap_and_a_running_batch_does_not() {
    let live = LiveMatcher::new(priced(10));
    let (mut reader, events) = (live.reader(), [1; 3]);
    let batch = Batch::new(3, vec![events[..].into()]).unwrap();
    reader.current().decide_batch(&batch, &mut Scratch::default(), |at, outcome| {
        assert_eq!(live.replace(priced(20 + at as i32)).unwrap(), at as u64 + 2);
        let decision = outcome.unwrap();
        assert_eq!((decision.deserialize(), decision.version()), (Ok(vec![(10,)]), 1));
    });
    assert_eq!(price_and_version(reader.current()), (22, 4));
    assert_eq!(price_and_version(&live.current()), (22, 4));
}

#[test]
fn a_replacement_that_callers_would_misread_is_refused() {
    let live = LiveMatcher::new(priced(10));
    let replace =
        |from, to| live.replace(compiled(&MODEL.replace(from, to), "x,price,fee\n> 0,5,6\n"));
    assert_fails(replace("x = 'int'", "x = 'long'"), "from {x: int} to {x: long}");
    assert!(matches!(
        replace("x = 'int'", "x = 'int'\ninput.y = 'int?'"),
        Err(SwapError::Input { .. })
    ));
    assert_fails(replace("actions.", "actions.fee = 'int', actions."), "`price: int` as field 1");
    assert_eq!(price_and_version(&live.current()), (10, 1));
    assert_eq!(replace("price = 'int'", "price = 'int', actions.fee = 'int'").unwrap(), 2);
}

#[test]
fn a_flow_keeps_its_outputs_where_they_are() {
    let flow = |outputs: &str| {
        let steps = "steps.less = { type = 'map', drop = ['y'] }";
        compiled(&format!("input = {{ x = 'int', y = 'int' }}\n{steps}\n[outputs]\n{outputs}"), "")
    };
    let live = LiveMatcher::new(flow("A = 'input'\nB = 'input'\nC = 'less'"));
    for (outputs, phrase) in [
        ("A = 'input'\nB = 'input'\nD = 'less'", "`C: {x: int}` as output 3"),
        ("B = 'input'\nA = 'input'\nC = 'less'", "as output 1"),
        ("A = 'input'\nB = 'less'\nC = 'less'", "`B: {x: int, y: int}` as output 2"),
    ] {
        assert_fails(live.replace(flow(outputs)), phrase);
    }
    assert_eq!(live.replace(flow("A = 'input'\nB = 'input'\nC = 'less'\nD = 'less'")).unwrap(), 2);
}

#[test]
fn watched_files_replace_the_rules_and_keep_the_functions() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    write("model.toml", MODEL);
    write("t.csv", "x,price\n== one(),10\n");
    let mut bundle = Bundle::open(folder.path().join("model.toml")).unwrap().function("one", || 1);
    let live = LiveMatcher::new(bundle.load().unwrap().compile().unwrap());
    let (sender, reports) = mpsc::channel();
    let watch = live.watch(bundle, move |outcome| sender.send(outcome).unwrap()).unwrap();
    let next = || reports.recv_timeout(Duration::from_secs(60));

    write("t.csv", "x,price\n== one(),20\n");
    assert_eq!(next().unwrap().unwrap(), 2);
    write("model.toml", &MODEL.replace("t.csv", "new.csv"));
    assert_fails(next().unwrap(), "cannot read the table");
    assert_eq!(price_and_version(&live.current()), (20, 2));
    write("new.csv", "x,price\n== one(),30\n");
    assert_eq!(next().unwrap().unwrap(), 3);
    assert_eq!(price_and_version(&live.current()), (30, 3));
    drop(watch);
    assert_eq!(next().unwrap_err(), mpsc::RecvTimeoutError::Disconnected);
}
