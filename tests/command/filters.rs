//! Filters and flows at the command line.

use crate::support::Folder;

const BIG: &str = "symbol,quantity\nIBM,25000\nAMD,10000\nTXN,40000\n";
const REST: &str = "symbol,quantity\nSAP,300\nIBM,9999\n";

fn trades() -> Folder {
    let folder = Folder::new();
    for name in ["model.toml", "flow.toml", "events.csv", "prices.csv"] {
        let path = format!("{}/examples/trades/{name}", env!("CARGO_MANIFEST_DIR"));
        folder.write(name, std::fs::read(path).unwrap());
    }
    folder
}

#[test]
fn the_example_splits_its_trades() {
    let folder = trades();
    folder.run("run model.toml events.csv --out-dir split").ok();
    assert_eq!(
        [folder.read("split/BigTrades.csv"), folder.read("split/AllTheRest.csv")],
        [BIG, REST]
    );
    assert_eq!(
        folder.run("run model.toml events.csv --emit ids").ok(),
        "[1]\n[2]\n[1]\n[2]\n[1]\n"
    );
    let tagged = folder.pipe("run model.toml", r#"{"symbol":"IBM","quantity":5,"note":[1]}"#).ok();
    assert_eq!(
        tagged,
        "{\"symbol\":\"IBM\",\"quantity\":5,\"note\":[1],\"port\":\"AllTheRest\"}\n"
    );
}

#[test]
fn renaming_a_field_points_at_the_predicate() {
    let folder = trades();
    folder.write("model.toml", folder.read("model.toml").replace("quantity = ", "volume = "));
    folder
        .run("check model.toml")
        .fails(2, &["there is no field `quantity`", "model.toml:8:16", "`symbol`, `volume`"]);
}

#[test]
fn one_predicate_acts_like_grep() {
    let folder = trades();
    let grep = "run --where quantity>=10000 events.csv";
    assert_eq!(folder.run(grep).ok(), BIG);
    assert_eq!(folder.run(&format!("{grep} --only unmatched")).ok(), REST);
    assert_eq!(folder.run(&format!("{grep} --select symbol")).ok(), "symbol\nIBM\nAMD\nTXN\n");
    assert!(
        folder
            .run(&format!("{grep} --to jsonl"))
            .ok()
            .starts_with("{\"symbol\":\"IBM\",\"quantity\":25000}\n")
    );
    assert_eq!(folder.run("run --where #quantity>=10000 --dialect spel events.csv").ok(), BIG);
    folder.run("run --where #quantity>=10000 events.csv").fails(2, &["--dialect spel"]);
    folder.run("run --where quantty>=10000 events.csv").fails(2, &["quantty"]);

    let events = "{ \"q\": 2.50, \"x\": 1 }\n{\"q\": 0}\n{\"y\": 1}\n{\"q\": 3}\n";
    let passed =
        folder.pipe("run --where q>1", events).fails(1, &["line 3", "1 of 4 events failed"]);
    assert_eq!(passed, "{ \"q\": 2.50, \"x\": 1 }\n{\"q\": 3}\n");
}

#[test]
fn several_predicates_give_ports_and_init_writes_their_model() {
    let folder = trades();
    let rules = "--where quantity>20000 --where symbol='AMD' events.csv";
    let expected = "symbol,quantity,port\nIBM,25000,1\nAMD,10000,2\nTXN,40000,1\n";
    assert_eq!(folder.run(&format!("run {rules} --to csv")).ok(), expected);
    folder.run(&format!("init {rules} -o made.toml")).ok();
    assert_eq!(folder.run("run made.toml events.csv --to csv").ok(), expected);
    folder.run(&format!("run {rules} --non-matching --out-dir out --to tsv")).ok();
    assert_eq!(folder.read("out/3.tsv"), REST.replace(',', "\t"));
}

#[test]
fn a_port_never_overwrites_the_events() {
    let folder = trades();
    folder.write("BigTrades.csv", REST);
    folder.run("run model.toml BigTrades.csv --out-dir .").fails(2, &["is also an input"]);
    assert_eq!(folder.read("BigTrades.csv"), REST);
}

#[test]
fn a_flow_writes_its_outputs_apart_or_together() {
    let folder = trades();
    let valued = "symbol,quantity,value\nIBM,25000,4562500.0\nAMD,10000,960000.0\n";
    for engine in ["interpreter", "scan", "compiled"] {
        folder.run(&format!("run flow.toml events.csv --out-dir split --engine {engine}")).ok();
        assert_eq!(
            [folder.read("split/BigTrades.csv"), folder.read("split/AllTheRest.csv")],
            [valued, REST]
        );
        assert_eq!(folder.read("split/Unpriced.csv"), "symbol,quantity\nTXN,40000\n");
    }
    assert_eq!(folder.run("run flow.toml events.csv --emit ids").ok(), "[1]\n[3]\n[1]\n[3]\n[2]\n");
    let together = folder.run("run flow.toml events.csv --to csv").ok();
    assert!(together.starts_with(
        "stream,symbol,quantity,value\nBigTrades,IBM,25000,4562500.0\nAllTheRest,SAP,300,\n"
    ));
    folder.run("run flow.toml events.csv -o all.parquet").ok();
    assert_eq!(folder.run("run --where true all.parquet --to csv").ok(), together);

    let lines = folder
        .pipe("run flow.toml", "{\"symbol\":\"SAP\",\"quantity\":1}\n{}\n")
        .fails(1, &["line 2"]);
    assert!(
        lines.starts_with(
            "{\"stream\":\"AllTheRest\",\"symbol\":\"SAP\",\"quantity\":1}\n{\"error\":"
        )
    );
    assert!(
        folder
            .run("check flow.toml")
            .ok()
            .contains("BigTrades: {symbol: string, quantity: int, value: double}")
    );
    assert!(folder.run("plan flow.toml --mermaid").ok().starts_with("flowchart LR\n"));
}
