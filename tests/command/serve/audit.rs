//! The audit file.

use std::sync::Arc;

use arrow_array::{Date32Array, Float64Array, StringArray};

use super::arrow::{ARROW, stream};
use super::*;

fn lines_of(folder: &Folder, name: &str) -> Vec<Value> {
    folder.read(name).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn each_decision_has_its_line_before_it_is_answered() {
    let folder = fares();
    let server = Server::new(&folder, ". --audit audit.jsonl");
    let reply = server
        .post(DECIDE, &[JSON, "X-Request-Id: a \"b\""], "{\r\n \"x\": 9,\n \"id\": \"c\\n\"\n}")
        .json(200);
    let [line] = &lines_of(&folder, "audit.jsonl")[..] else { panic!() };
    let expected = json!({
        "time": line["time"], "request_id": "a \"b\"", "model": "fare", "hash": reply["hash"],
        "event": {"x": 9, "id": "c\n"}, "results": [{"price": 20}], "rows": {"t.csv": [2]},
    });
    assert_eq!(*line, expected);
    line["time"].as_str().unwrap().parse::<chrono::DateTime<chrono::Utc>>().unwrap();

    assert_eq!(server.post(DECIDE, &[JSON], "{").status, 400);
    let batch = server.post(DECIDE, &[LINES], "{\"x\": 1}\n{}\n{\"x\n");
    let (x, id) = (Float64Array::from(vec![1.0, 1.5]), StringArray::from(vec![Some("a"), None]));
    let day = Date32Array::from(vec![1, 2]);
    server.post(
        DECIDE,
        &[ARROW],
        stream([("x", Arc::new(x)), ("id", Arc::new(id)), ("day", Arc::new(day))]),
    );
    let lines = &lines_of(&folder, "audit.jsonl")[1..];
    let parts = |name: &str| Value::from_iter(lines.iter().map(|line| line[name].clone()));
    let from_arrow = [
        json!({"x": 1, "id": "a", "day": "1970-01-02"}),
        json!({"x": 1.5, "id": null, "day": "1970-01-03"}),
    ];
    assert_eq!(parts("event"), json!([{"x": 1}, {}, "{\"x", from_arrow[0], from_arrow[1]]));
    assert_eq!(parts("results"), json!([[{"price": 10}], null, null, [{"price": 10}], null]));
    assert_eq!(lines[4]["error"]["field"], "x");
    assert_eq!(lines[2]["request_id"].as_str(), batch.header("x-request-id"));
    assert_ne!(lines[2]["request_id"], lines[3]["request_id"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_refuses_every_kind_of_request() {
    let folder = fares();
    let server = Server::new(&folder, ". --audit /dev/full");
    let events = stream([("x", Arc::new(Float64Array::from(vec![1.0])))]);
    for (media_type, body) in
        [(JSON, &b"{\"x\": 1}"[..]), (JSON, b"{}"), (LINES, b"{\"x\": 1}"), (ARROW, &events)]
    {
        server.post(DECIDE, &[media_type], body).refuses(503, "the audit file cannot be written");
    }
    assert_eq!(
        (server.metric("audit_failing"), server.metric(r#"events_total{model="fare"}"#)),
        (1.0, 0.0)
    );
}

#[test]
#[cfg(unix)]
fn a_file_that_fills_up_has_whole_lines_and_can_be_rotated() {
    let folder = fares();
    let mut limited = Command::new("sh");
    limited.args([
        "-c",
        "ulimit -f 2; exec \"$0\" serve . --port 0 --audit audit.jsonl",
        &crate::support::program(),
    ]);
    limited.current_dir(folder.path("")).env_remove("ROWMATCH_TOKEN");
    let server = Server::start(
        limited.stdout(std::process::Stdio::piped()).stderr(std::process::Stdio::piped()),
    );
    let answered =
        (0..20).filter(|_| server.post(DECIDE, &[], r#"{"x": 1}"#).status == 200).count();
    assert!((1..20).contains(&answered));
    std::fs::rename(folder.path("audit.jsonl"), folder.path("old.jsonl")).unwrap();
    assert_eq!((server.price(), server.metric("audit_failing")), (json!(20), 0.0));
    assert_eq!(
        ["old.jsonl", "audit.jsonl"].map(|name| lines_of(&folder, name).len()),
        [answered, 1]
    );
}

#[test]
fn lines_go_to_a_new_file_that_takes_the_name() {
    let folder = fares();
    let server = Server::new(&folder, ". --audit audit.jsonl");
    server.price();
    std::fs::rename(folder.path("audit.jsonl"), folder.path("old.jsonl")).unwrap();
    folder.write("audit.jsonl", "");
    server.price();
    assert_eq!(["old.jsonl", "audit.jsonl"].map(|name| lines_of(&folder, name).len()), [1, 1]);
}

#[test]
fn it_spoils_no_file_and_no_line() {
    let folder = fares();
    folder.run("serve . --port 0 --audit t.csv").fails(2, &["belongs to a model"]);
    Server::new(folder.write("audit.jsonl", "{\"time\":\"20"), ". --audit audit.jsonl").price();
    assert!(folder.read("audit.jsonl").starts_with("{\"time\":\"20\n{\"time\":"));
}

#[test]
fn diff_replays_the_events_of_one_model() {
    let folder = fares();
    folder
        .write("other.toml", "input.y = 'int'\nresult.z = 'y'")
        .write("audit.jsonl", "{\"time\":\"20");
    let server = Server::new(&folder, ". --audit audit.jsonl");
    // These fill more than the first stretch that is read.
    server.post("/models/other/decide", &[LINES], "{\"y\": 1}\n".repeat(1000)).lines();
    server.post(DECIDE, &[JSON], r#"{"x": 9, "shop": "a"}"#);
    server.post(DECIDE, &[LINES], "{\"x\": 1, \"shop\": \"b\"}\n{}\nnonsense\n");
    server.post(DECIDE, &[ARROW], stream([("x", Arc::new(Float64Array::from(vec![7.0])))]));
    drop(server);
    for (name, price) in [("old", 25), ("new", 30)] {
        folder.write(&format!("{name}.csv"), format!("x,price\n< 5,10\n>= 5,{price}\n"));
        folder.write(&format!("{name}.toml"), MODEL.replace("t.csv", &format!("{name}.csv")));
    }
    let tally = |arguments: &str| {
        let report = folder
            .pipe(&format!("diff --json {arguments}"), folder.read("audit.jsonl"))
            .fails(1, &[]);
        serde_json::from_str::<Value>(report.lines().last().unwrap()).unwrap()
    };
    let replayed = tally("fare.toml new.toml --events audit.jsonl --by shop");
    let (counts, total) =
        (["events", "changed", "failed"].map(|it| &replayed[it]), &replayed["totals"]["price"]);
    assert_eq!(json!([counts, total["before"], total["after"]]), json!([[4, 2, 1], 50, 70]));
    assert!(replayed["first_failure"].to_string().contains("line 1004"), "{replayed}");
    assert_eq!(
        tally("old.toml new.toml --events - --served-as fare")["totals"]["price"]["before"],
        60
    );

    let refused = |options: &str, why| {
        folder.run(&format!("diff old.toml new.toml --events {options}")).fails(2, &[why])
    };
    refused("audit.jsonl", "an event of `other`, and its hashes do not tell which model is meant");
    refused("audit.jsonl --served-as fair", "no event of `fair`");
    folder.write("mixed.jsonl", folder.read("audit.jsonl") + "{\"x\": 1}\n");
    refused("mixed.jsonl --served-as fare", "line 1007 is not a line of an audit file");
}
