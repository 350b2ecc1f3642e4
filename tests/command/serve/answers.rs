//! What the routes give.

use rowmatch::{Engine, Model, Scratch};

use super::*;
use crate::cases::cases;

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases");

fn serve_cases() -> Server {
    Server::start(
        Folder::new()
            .command(&["serve", "--port", "0", CASES])
            .env_remove("ROWMATCH_TOKEN")
            .current_dir(CASES),
    )
}

#[test]
fn the_shared_cases_get_the_answers_of_the_interpreter() {
    let server = serve_cases();
    for case in cases() {
        let path = format!("/models/{}", case.file_name().unwrap().display());
        let model = Model::load(case.join("model.toml")).unwrap().with_trail();
        let matcher = model.compile_with(Engine::Interpreter).unwrap();
        let (events, mut replies) =
            (std::fs::read_to_string(case.join("events.jsonl")).unwrap(), String::new());
        let decide = format!("{path}/decide?trace=true");
        for event in events.lines() {
            let reply = server.post(&decide, &[JSON], event);
            match matcher.decide_json(event, &mut Scratch::default()) {
                Ok(decision) => {
                    let (results, rows, hash) =
                        (decision.to_json(), decision.trail().unwrap().to_json(), model.hash());
                    let expected =
                        format!("{{\"results\":{results},\"rows\":{rows},\"hash\":\"{hash}\"}}\n");
                    assert_eq!((reply.status, reply.text()), (200, expected));
                }
                Err(it) => {
                    let error = &reply.json(422)["error"];
                    let parts =
                        ["message", "kind", "field", "table", "row"].map(|part| &error[part]);
                    assert_eq!(
                        json!(parts),
                        json!([it.to_string(), it.kind().name(), it.field(), it.table(), it.row()])
                    );
                }
            }
            let mut explanation = json!(model.why_json(event, None));
            explanation["hash"] = model.hash().into();
            assert_eq!(server.post(&format!("{path}/why"), &[JSON], event).json(200), explanation);
            replies += &reply.text();
        }
        assert_eq!(server.post(&decide, &[LINES], &events).text(), replies);
    }
}

#[test]
#[cfg(unix)]
fn the_first_page_has_a_call_that_works_for_each_model() {
    let server = serve_cases();
    let page = server.get("/").text();
    let calls = Vec::from_iter(page.lines().filter(|line| line.starts_with("curl ")));
    assert_eq!(calls.len(), cases().len());
    for call in calls {
        let script = format!("curl() {{ printf '%s\\n' \"$@\"; }}; {call}");
        let words =
            String::from_utf8(Command::new("sh").args(["-c", &script]).output().unwrap().stdout)
                .unwrap();
        let [url, "-H", header, "-d", event] = Vec::from_iter(words.lines())[..] else {
            panic!("{call}")
        };
        let reply = server.post(url.strip_prefix("http://localhost").unwrap(), &[header], event);
        assert_ne!(reply.json(200)["results"], json!([]), "{call}");
    }
}

#[test]
fn every_line_of_a_batch_has_its_outcome() {
    let folder = fares();
    let server = Server::new(&folder, ". --max-event 100");
    let long = format!("{{\"x\": 1, \"note\": \"{}\"}}", "n".repeat(100));
    let lines = [
        b"\xef\xbb\xbf{\"x\": 1}\r\n\r\n{\"x\": \"a\"}\n{\"x\":\n[1]\n\xff\n",
        long.as_bytes(),
        b"\n{\"X\": 7}",
    ];
    let outcomes = server.post(DECIDE, &[LINES], lines.concat()).lines();
    assert_eq!(outcomes.len(), 7);
    assert_eq!(
        [&outcomes[0]["results"], &outcomes[6]["results"]],
        [&json!([{"price": 10}]), &json!([{"price": 20}])]
    );
    for (outcome, why) in outcomes[1..].iter().zip([
        "field `x`",
        "not JSON",
        "not a JSON object",
        "UTF-8",
        "--max-event",
    ]) {
        assert!(outcome["error"]["message"].as_str().unwrap().contains(why), "{outcome}");
    }
    assert!(server.post(DECIDE, &[LINES], "").lines().is_empty());
    assert_eq!(server.metric(r#"events_total{model="fare"}"#), 7.0);
    assert_eq!(server.metric(r#"event_failures_total{model="fare"}"#), 5.0);
    assert_eq!(server.metric(r#"requests_total{model="fare",route="decide",status="200"}"#), 2.0);
    assert_eq!(
        server.metric(r#"request_duration_seconds_bucket{model="fare",route="decide",le="+Inf"}"#),
        2.0
    );
}

#[test]
fn a_batch_in_chunks_is_answered_as_it_comes() {
    let folder = fares();
    let server = Server::new(&folder, ".");
    let mut batch = server.connect();
    batch
        .begin("POST", DECIDE, &[LINES, "Transfer-Encoding: chunked"])
        .send_chunk("{\"x\": 1}\n{\"x\"");
    assert_eq!(batch.head().status, 200);
    assert!(batch.chunk().unwrap().starts_with(br#"{"results":[{"price":10}]"#));
    assert_eq!(server.price(), 20);
    // It keeps the version that it began with.
    replace(&folder, "t.csv", "x,price\n*,30\n");
    wait_until(|| server.price() == 30);
    assert!(
        batch.send_chunk(": 9}\n").chunk().unwrap().starts_with(br#"{"results":[{"price":20}]"#)
    );
    assert_eq!(batch.send_chunk("").chunk(), Some(Vec::new()));
}

#[test]
fn a_request_can_be_pinned_to_a_version() {
    let folder = fares();
    let server = Server::new(&folder, "fare.toml");
    let hash = Model::load(folder.path("fare.toml")).unwrap().hash().to_owned();
    let pinned = |to: &str| server.post(DECIDE, &[&format!("If-Match: {to}")], r#"{"x": 1}"#);
    for to in [format!("\"{hash}\""), hash.clone(), format!("\"0\", \"{hash}\""), "*".into()] {
        assert_eq!(pinned(&to).json(200), json!({"results": [{"price": 10}], "hash": hash}));
    }
    for to in ["\"0\"".into(), format!("W/\"{hash}\""), String::new()] {
        pinned(&to).refuses(412, &hash);
    }
    assert_eq!(pinned("0").header("etag"), Some(&*format!("\"{hash}\"")));
}

#[test]
fn a_flow_takes_events_on_each_of_its_inputs() {
    let folder = Folder::new();
    let flow = "inputs = { a = { x = 'int' }, b = { y = 'bool' } }\noutputs = { A = 'a', B = 'b' }";
    let server = Server::new(folder.write("two ways.toml", flow), ".");
    let ask = |query: &str, event: &str| {
        server.post(&format!("/models/two%20ways/decide{query}"), &[], event)
    };
    assert_eq!(
        ask("?stream=a", r#"{"x": 1}"#).json(200)["results"],
        json!([{"stream": "A", "x": 1}])
    );
    assert_eq!(
        ask("?stream=b", r#"{"y": true}"#).json(200)["results"],
        json!([{"stream": "B", "y": true}])
    );
    ask("", "{}").refuses(400, "a, b");
    ask("?stream=c", "{}").refuses(400, "a, b");
    assert!(server.get("/").text().contains("/models/two%20ways/decide?stream=b'"));
}

#[test]
fn the_schemas_are_the_models_own() {
    let folder = fares();
    let input = "input.x = { type = 'int', range = '[0..10)' }\ninput.car = { tags = 'list<date>', \
                 kind = { type = 'string?', values = ['van', 'bus'] } }";
    let server =
        Server::new(folder.write("fare.toml", MODEL.replace("input.x = 'int'", input)), ".");
    let (model, document) = (server.model("fare"), server.get("/openapi.json").json(200));
    let (x, car) = (&model["event"]["properties"]["x"], &model["event"]["properties"]["car"]);
    assert_eq!(json!([x["type"], x["minimum"], x["exclusiveMaximum"]]), json!(["integer", 0, 10]));
    assert_eq!(car["required"], json!(["tags"]));
    assert_eq!(car["properties"]["kind"]["anyOf"][0]["enum"], json!(["bus", "van"]));
    assert_eq!(car["properties"]["tags"]["items"], json!({"type": "string", "format": "date"}));
    assert_eq!(model["result"]["required"], json!(["price"]));
    let body = &document["paths"][DECIDE]["post"]["requestBody"]["content"]["application/json"];
    assert_eq!(
        document.pointer(&body["schema"]["$ref"].as_str().unwrap()[1..]),
        Some(&model["event"])
    );
    assert_eq!(server.post(DECIDE, &[JSON], body["example"].to_string()).status, 200);
    assert_eq!(server.get("/models").json(200)["models"][0]["hash"], model["hash"]);
}

#[test]
fn it_does_not_start_with_a_broken_model_or_two_of_one_name() {
    let folder = fares();
    folder.run("serve --port 0 nowhere").fails(2, &["nowhere"]);
    folder
        .write("broken.toml", "input.x = 'in'")
        .run("serve --port 0 .")
        .fails(2, &["broken.toml", "`in`"]);
    std::fs::create_dir(folder.path("fare")).unwrap();
    folder.write("fare/model.toml", MODEL.replace("t.csv", "../t.csv"));
    folder.run("serve --port 0 fare.toml fare").fails(2, &["cannot be called `fare`"]);
    assert_eq!(Server::new(&folder, "fare fare/model.toml ./fare").price(), 20);
}
