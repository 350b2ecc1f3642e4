//! Decisions in each form of output, and the examples.

use rowmatch::{Decimal, Model, Scratch, Value};

use super::{brief, events_of, run, table};
use crate::support::Folder;

fn example(name: &str, options: &[&str]) -> String {
    let path = |file| format!("{}/examples/{name}/{file}", env!("CARGO_MANIFEST_DIR"));
    let (model, events) = (path("model.toml"), path("events.jsonl"));
    brief(Folder::new().run_with(&[&["run", &model, &events], options].concat(), "").ok())
}

#[test]
fn the_credit_example() {
    assert_eq!(example("credit", &["--emit", "ids"]), "[10] [40] [60] [30] [default]");
    assert_eq!(
        example("credit", &["--to", "csv", "--select", "age,rule,status,limit"]),
        "age,rule,status,limit 17,10,declined,0 22,40,approved,1500 41,60,approved,21000.00 35,30,review, 58,,review,"
    );
}

#[test]
fn the_loans_example_chains_two_tables() {
    let flow =
        Model::load(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/loans/model.toml")).unwrap();
    let (matcher, mut scratch) = (flow.compile().unwrap(), Scratch::default());
    let mut outcome = |score: i32, debt: f64, amount: i64| {
        let event =
            [score.into(), debt.into(), Value::Double(60_000.0), Decimal::from(amount).into()];
        let record = matcher.decide(&event, &mut scratch).unwrap().first().unwrap();
        let results = Vec::from_iter(record.members().skip(5).map(|(_, value)| value));
        format!("{} {}", record.output().unwrap().name, Value::List(&results))
    };
    assert_eq!(outcome(780, 9000.0, 20_000), "Offers {{'A'}, {0.049, 0}}");
    assert_eq!(outcome(700, 20_000.0, 40_000), "Offers {{'B'}, {0.07, 400.00}}");
    assert_eq!(outcome(610, 45_000.0, 5000), "Declined {{'D'}}");
}

#[test]
fn flat_output_has_a_line_for_each_result() {
    let actions = "[rules.actions]\nn = { type = 'int', expressions = true }\nlabel = 'string'\n\
                   m = { type = 'string', expressions = true }";
    let csv = "id,x,n,label,m\n5,> 0,x + 1,a,'p'\n6,> 1,x * 10,b,'q' + 'r'\n";
    let folder = table("x = 'int'", &format!("conditions = ['x']\n{actions}"), csv);
    let events = events_of("[2, 0, 1]");
    let wanted = "x,n,label,m 2,3,a,p 2,20,b,qr 0,,, 1,2,a,p";
    assert_eq!(brief(run(&folder, "--to csv", &events).ok()), wanted);

    folder.pipe("run model.toml --select x,rule,m,n -o out.parquet", &events).ok();
    folder.write("copy.toml", "[input]\nx = 'int'\n[rules]\ntable = 'any.csv'\nconditions = ['x']");
    let copied = folder.write("any.csv", "x\n*\n").run("run copy.toml out.parquet --to csv").ok();
    assert_eq!(brief(copied), "x,rule,m,n 2,5,p,3 2,6,qr,20 0,,, 1,5,p,2");
}

#[test]
fn defaults_and_empty_totals_are_not_matches() {
    for rules in ["default.n = 0", "hit = 'count'"] {
        let folder = table(
            "x = 'int'",
            &format!("conditions = ['x']\nactions.n = 'int'\n{rules}"),
            "x,n\n1,1\n",
        );
        let only = |which| {
            brief(run(&folder, &format!("--to csv --only {which}"), &events_of("[1, 2]")).ok())
        };
        assert_eq!([only("matched"), only("unmatched")], ["x,n 1,1", "x,n 2,0"]);
    }
}
