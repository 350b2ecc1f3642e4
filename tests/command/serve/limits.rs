//! Requests that are slow, cut off, too large, too many or malformed, and the end of serving.

use super::*;

const CHUNKED: &str = "Transfer-Encoding: chunked";

/// A request that the server has begun to read, and whose 8 bytes of body are yet to be sent.
fn begun(server: &Server, media_type: &str) -> Connection {
    let mut connection = server.connect();
    connection.begin("POST", DECIDE, &[media_type, "Content-Length: 8", "Expect: 100-continue"]);
    assert_eq!(connection.head().status, 100);
    connection
}

#[test]
fn malformed_requests_are_told_why() {
    let folder = fares();
    let server = Server::new(&folder, ".");
    let deep = "[".repeat(100_000);
    for (body, why) in [
        ("", "not JSON"),
        (r#"{"x": "a""#, "not JSON"),
        (r#"[{"x": 1}]"#, "x-ndjson"),
        (&deep, "not JSON"),
    ] {
        server.post(DECIDE, &[JSON], body).refuses(400, why);
        server.post("/models/fare/why", &[JSON], body).refuses(400, why);
    }
    server.post(DECIDE, &[JSON], b"{\"x\": \"\xff\"}").refuses(400, "UTF-8");
    server
        .post(DECIDE, &[JSON], format!("{{\"x\": {deep}{}}}", "]".repeat(100_000)))
        .refuses(422, "field `x`");
    server.post(&format!("{DECIDE}?trace=yes"), &[], "{}").refuses(400, "`true` or `false`");
    server.post(&format!("{DECIDE}?tracing=true"), &[], "{}").refuses(400, "`tracing`");
    server.post(DECIDE, &["Content-Type: text/csv"], "x\n1").refuses(415, "application/json");
    server.post(DECIDE, &["Content-Encoding: gzip"], "{}").refuses(415, "Content-Encoding");
    server.post("/models/%ff/decide", &[], "{}").refuses(404, "no model");
    server.get("/other").refuses(404, "no such path");
    assert_eq!(
        (server.get(DECIDE).status, server.get(DECIDE).header("allow")),
        (405, Some("POST"))
    );
    assert_eq!(server.connect().send("\x16\x03\x01 hello\r\n\r\n").head().status, 400);
    let long = format!("Cookie: {}", "c".repeat(200_000));
    assert_eq!(server.connect().begin("GET", "/", &[&long]).head().status, 431);
    for media_type in [JSON, LINES] {
        begun(&server, media_type).send("{\"x\":1}").stop_sending().reply().refuses(400, "cut off");
        server
            .connect()
            .begin("POST", DECIDE, &[media_type, CHUNKED])
            .send("zz\r\n")
            .reply()
            .refuses(400, "damaged");
        drop(begun(&server, media_type));
    }
    wait_until(|| server.metric("requests_in_flight") + server.metric("jobs_in_flight") == 0.0);
    assert_eq!(server.price(), 20);
}

#[test]
fn a_body_that_is_too_large_is_refused() {
    let folder = fares();
    let server = Server::new(&folder, ". --max-event 1K --max-batch 2K");
    for (media_type, option) in
        [(JSON, "1024 bytes (--max-event)"), (LINES, "2048 bytes (--max-batch)")]
    {
        let mut unsent = server.connect();
        unsent
            .begin("POST", DECIDE, &[media_type, "Content-Length: 9000000000"])
            .reply()
            .refuses(413, option);
        server.post(DECIDE, &[media_type], " ".repeat(1 << 20)).refuses(413, option);
        let mut chunked = server.connect();
        chunked
            .begin("POST", DECIDE, &[media_type, CHUNKED])
            .send_chunk(&" ".repeat(3000))
            .reply()
            .refuses(413, option);
    }
    assert_eq!(server.post(DECIDE, &[JSON], format!("{:1024}", r#"{"x": 1}"#)).status, 200);

    let mut batch = server.connect();
    assert_eq!(
        batch.begin("POST", DECIDE, &[LINES, CHUNKED]).send_chunk("{\"x\": 1}\n").head().status,
        200
    );
    batch.chunk().unwrap();
    let last = batch.send_chunk(&" ".repeat(3000)).chunk().unwrap();
    assert!(last.starts_with(br#"{"error":{"kind":"too_large""#));
    assert_eq!(batch.chunk(), None);
    wait_until(|| server.metric(r#"broken_replies_total{model="fare"}"#) == 1.0);
}

#[test]
fn a_client_that_stalls_is_dropped() {
    let folder = fares();
    let server = Server::new(&folder, ". --timeout 1");
    let starts =
        ["", "POST /models", "POST /models/fare/decide HTTP/1.1\r\nContent-Length: 8\r\n\r\n{"];
    let mut stalled = starts.map(|_| server.connect());
    stalled.iter_mut().zip(starts).for_each(|(connection, start)| _ = connection.send(start));
    assert!(stalled.iter_mut().all(Connection::is_closed));
}

#[test]
fn requests_past_the_limit_are_refused_and_a_batch_holds_up_no_event() {
    let folder = fares();
    let server = Server::new(&folder, ". --max-requests 2 --max-jobs 1");
    let mut batch = begun(&server, LINES);
    assert_eq!(server.price(), 20);
    server.post(DECIDE, &[LINES], "{}").refuses(503, "--max-jobs");
    let mut event = begun(&server, JSON);
    let refused = server.post(DECIDE, &[JSON], "{}");
    refused.refuses(503, "--max-requests");
    assert_eq!((refused.header("retry-after"), server.get("/healthz").status), (Some("1"), 200));
    assert_eq!(server.metric("requests_in_flight"), 2.0);
    assert_eq!(
        [&mut batch, &mut event].map(|it| it.send(r#"{"x": 1}"#).reply().status),
        [200, 200]
    );
    assert_eq!(server.price(), 20);
}

#[test]
fn a_client_may_send_all_of_a_large_batch_before_it_reads() {
    let folder = Folder::new();
    let table = format!("x,price\n*,{}\n", "p".repeat(4000));
    folder.write("t.csv", table).write(
        "fare.toml",
        "input.x = 'int'\nmatch = { table = 't.csv', when = 'true', \
        columns = { x = 'string', price = 'string' } }",
    );
    let server = Server::new(&folder, ".");
    // Either way, this is more than the system holds for a reader.
    let events = "{\"x\": 1}\n".repeat(4000) + &format!("{{\"x\": 1}}{:60000}\n", "").repeat(200);
    let reply = server.post(DECIDE, &[LINES], events);
    assert_eq!((reply.is_whole, reply.text().matches("{\"results\":[{").count()), (true, 4200));
}

#[test]
#[cfg(unix)]
fn it_finishes_what_is_under_way_when_it_is_told_to_stop() {
    let folder = fares();
    let server = Server::new(&folder, ".");
    let (mut idle, mut busy) = (server.connect(), [begun(&server, JSON), begun(&server, LINES)]);
    assert_eq!(idle.ask("POST", DECIDE, &[], r#"{"x": "private"}"#).status, 422);
    server.terminate();
    assert!(idle.is_closed());
    for connection in &mut busy {
        assert_eq!(connection.send(r#"{"x": 1}"#).reply().json(200)["results"][0]["price"], 10);
    }
    drop((idle, busy));
    let log = server.finish();
    assert!(log.contains("stopping") && !log.contains("private"), "{log}");
}
