//! What `run` and `bench` make of a flow.

use crate::support::Folder;

const EVENTS: &str = "id,symbol,quantity\na,IBM,25000\nb,SAP,300\nc,TXN,40000\n";

/// The example, with a column `id` that it does not declare.
fn trades() -> Folder {
    let folder = Folder::new();
    for name in ["flow.toml", "prices.csv"] {
        let path = format!("{}/examples/trades/{name}", env!("CARGO_MANIFEST_DIR"));
        folder.write(name, std::fs::read(path).unwrap());
    }
    folder.write("events.csv", EVENTS);
    folder
}

/// A rule table that gives an event no result, one or two.
fn fees(unmatched: &str) -> Folder {
    let folder = Folder::new();
    let model = format!(
        "input = {{ n = 'int', buyer = '{{home: {{city: string}}}}?' }}\noutputs.Out = 'fee'\n\
         [steps.fee]\ntype = 'rules'\ntable = 'fees.csv'\nconditions = ['n']\n\
         actions.amount = {{ type = 'int', expressions = true }}\nhit = 'all'\n{unmatched}"
    );
    folder.write("m.toml", model).write("fees.csv", "id,n,amount\n7,> 0,n * 2\n9,> 5,1\n");
    folder
}

const ONE_NONE_TWO: &str =
    "{\"n\":1,\"buyer\":{\"home\":{\"city\":\"Oslo\"}}}\n{\"n\":0}\n\n{\"n\":6}\n";

#[test]
fn an_event_that_misses_a_table_fails_unless_the_step_drops_it() {
    let failed = fees("").pipe("run m.toml --emit ids", ONE_NONE_TWO).fails(1, &["line 2", "fee"]);
    assert!(failed.starts_with("[1]\n{\"error\":") && failed.ends_with("\n[1,1]\n"), "{failed}");
    let dropped = fees("unmatched = 'drop'").pipe("run m.toml --emit ids", ONE_NONE_TWO).ok();
    assert_eq!(dropped, "[1]\n[]\n[1,1]\n");
}

#[test]
fn the_results_of_one_event_can_be_told_from_the_next() {
    let folder = fees("unmatched = 'drop'");
    let run = |options: &str| folder.pipe(&format!("run m.toml {options}"), ONE_NONE_TWO).ok();
    assert_eq!(
        run("--emit rows --select n,fee.rule"),
        "[{\"n\":1,\"fee.rule\":7}]\n[]\n[{\"n\":6,\"fee.rule\":7},{\"n\":6,\"fee.rule\":9}]\n"
    );
    assert_eq!(
        run("--to csv --select event_number,stream,fee.amount,buyer.home.city,model_version"),
        "event_number,stream,fee.amount,buyer.home.city,model_version\n\
         1,Out,2,Oslo,1\n3,Out,12,,1\n3,Out,1,,1\n"
    );
    assert_eq!(run("--only unmatched"), "{\"n\":0,\"buyer\":null}\n");
    assert_eq!(run("--only unmatched --select event_number,n"), "{\"event_number\":2,\"n\":0}\n");
    assert_eq!(run("--only unmatched --emit events"), "{\"n\":0}\n");
    assert_eq!(run("--only matched --emit ids"), "[1]\n[1,1]\n");
    folder.pipe("run m.toml --select fee.amont", ONE_NONE_TWO).fails(2, &["`fee.amount`"]);
}

#[test]
fn events_are_numbered_across_chunks_and_formats() {
    let folder = trades();
    let line = |n: usize| format!("{n},SAP,{}\n{}", if n == 9 { "x" } else { "1" }, &"\n"[..n % 2]);
    let lines: String = (1..=40_000).map(line).collect();
    folder.write("many.csv", format!("id,symbol,quantity\n{lines}"));
    let select = "--select id,event_number --threads 3";
    folder
        .run(&format!("run flow.toml many.csv {select} -o ids.parquet"))
        .fails(1, &["1 of 40000"]);
    let numbered = folder.run("run --where true ids.parquet --to csv").ok();
    let expected = (1..=40_000).filter(|&n| n != 9).map(|n| format!("{n},{n}"));
    assert!(numbered.lines().skip(1).eq(expected));
    let again = folder.run("run --where true ids.parquet --select id --to jsonl").ok();
    folder.write("ids.jsonl", again);
    let last = folder.run(&format!("run --where true ids.jsonl --to csv {select}")).ok();
    assert!(last.ends_with("\n40000,39999\n"));
}

#[test]
fn a_table_is_reached_after_its_record_is_dropped() {
    let folder = trades();
    let select = "--select id,quote.row,quote.Price,value";
    let expected = "id,quote.row,quote.Price,value\na,1,182.5,4562500.0\nb,,,\nc,,,\n";
    assert_eq!(folder.run(&format!("run flow.toml events.csv {select} --to csv")).ok(), expected);
    folder.run(&format!("run flow.toml events.csv {select} -o out.parquet")).ok();
    assert_eq!(folder.run("run --where true out.parquet --to csv").ok(), expected);
    folder.run(&format!("run flow.toml events.csv {select} --out-dir split")).ok();
    assert_eq!(folder.read("split/Unpriced.csv"), "id\nc\n");
}

#[test]
fn undeclared_columns_follow_the_fields_of_each_output() {
    let folder = trades();
    let together = "stream,symbol,quantity,value,id\nBigTrades,IBM,25000,4562500.0,a\n\
                    AllTheRest,SAP,300,,b\nUnpriced,TXN,40000,,c\n";
    assert_eq!(folder.run("run flow.toml events.csv --to csv").ok(), together);
    folder.run("run --where quantity>0 events.csv -o events.parquet").ok();
    folder.run("run --where quantity>0 events.csv -o events.jsonl").ok();
    for events in ["events.csv", "events.parquet", "events.jsonl"] {
        folder.run(&format!("run flow.toml {events} -o all.parquet")).ok();
        assert_eq!(folder.run("run --where true all.parquet --to csv").ok(), together);
        folder.run(&format!("run flow.toml {events} --out-dir split --to csv")).ok();
        assert_eq!(folder.read("split/Unpriced.csv"), "symbol,quantity,id\nTXN,40000,c\n");
    }

    // JSON events need not have the same members, and the flow's fields keep their names.
    let events = "{\"symbol\":\"SAP\",\"quantity\":1}\n\
                  {\"value\": [1], \"symbol\":\"SAP\",\"quantity\":1,\"a\\\"\":true}\n";
    let start = r#"{"stream":"AllTheRest","symbol":"SAP","quantity":1"#;
    let expected = format!("{start}}}\n{start},\"EVENT.value\":[1],\"a\\\"\":true}}\n");
    assert_eq!(folder.pipe("run flow.toml", events).ok(), expected);
    assert_eq!(
        folder.pipe("run flow.toml --to csv", "value,symbol,quantity\nv,SAP,1\n").ok(),
        "stream,symbol,quantity,value,EVENT.value\nAllTheRest,SAP,1,,v\n"
    );
}

#[test]
fn an_output_that_lists_its_fields_gets_no_others() {
    let folder = trades();
    let listed = folder.read("flow.toml").replace("drop = [\"quote\"]", "keep = [\"symbol\"]");
    folder.write("flow.toml", &listed);
    let expected = "stream,symbol,value,quantity,id\nBigTrades,IBM,4562500.0,,\n\
                    AllTheRest,SAP,,300,b\nUnpriced,TXN,,40000,c\n";
    assert_eq!(folder.run("run flow.toml events.csv --to csv").ok(), expected);
    folder.run("run flow.toml events.csv -o all.parquet").ok();
    assert_eq!(folder.run("run --where true all.parquet --to csv").ok(), expected);

    let (only, _) = listed.split_once("Unpriced").unwrap();
    let only = only.replace("hit = ", "unmatched = 'drop'\nhit = ");
    let ran = folder.write("flow.toml", only).run("run flow.toml events.csv --to csv");
    assert_eq!(ran.fails(0, &["no output has the column `id`"]), "symbol,value\nIBM,4562500.0\n");
    let selected = folder.run("run flow.toml events.csv --to csv --select id,quantity").ok();
    assert_eq!(selected, "id,quantity\na,25000\n");
}

#[test]
fn bench_times_a_flow_and_each_of_its_tables() {
    let report = trades().run("bench flow.toml events.csv --json --steps").ok();
    let report: serde_json::Value = serde_json::from_str(&report).unwrap();
    for way in ["interpreter", "scan", "compiled", "batch", "answer", "json", "frame"] {
        assert!(report["ns_per_event"][way].as_f64().unwrap() > 0.0, "{way}");
    }
    let lookups = |step: usize| (&report["steps"][step]["name"], &report["steps"][step]["lookups"]);
    assert_eq!(
        [lookups(0), lookups(1)],
        [(&"size".into(), &3.into()), (&"quote".into(), &2.into())]
    );
}

#[test]
fn the_trail_and_the_hash_are_written_in_every_format() {
    let folder = Folder::offers();
    let hash = folder.run("check model.toml --hash").ok();
    let (hash, event) = (hash.trim(), r#"{"age": 45, "gender": "Male", "isBigSpender": true}"#);
    let rows = folder.pipe("run model.toml --emit ids", event).ok();
    let line = format!(r#"{{"trail":{{"offers.csv":{}}},"model_hash":"{hash}"}}"#, rows.trim());
    let selected = "run model.toml --emit flat --select trail,model_hash";
    assert_eq!(folder.pipe(selected, event).ok().lines().next(), Some(&*line));
    assert!(folder.pipe("run model.toml --trail", event).ok().contains(&line[1..]));

    assert!(folder.pipe(selected, "{}").fails(1, &[]).contains(hash));
    let csv = folder.pipe(&format!("{selected} --to csv"), event).ok();
    for name in ["out.parquet", "out.arrow"] {
        folder.pipe(&format!("{selected} -o {name}"), event).ok();
        assert_eq!(folder.run(&format!("run --where true {name} --to csv")).ok(), csv);
    }
    folder.pipe("run model.toml --trail --emit ids", event).fails(2, &["--trail needs"]);
}
