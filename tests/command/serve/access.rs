//! Who may ask.

use super::*;

const EVENT: &str = r#"{"x": 1}"#;

#[test]
fn a_web_page_cannot_reach_it() {
    let folder = fares();
    let server = Server::new(&folder, ". --allow-host rules.test");
    let status = |headers: &[&str]| server.post(DECIDE, headers, EVENT).status;
    for host in ["localhost:80", "LOCALHOST", "127.0.0.1:8080", "[::1]:8080", "Rules.test:443"] {
        assert_eq!(status(&[&format!("Host: {host}")]), 200, "{host}");
    }
    for host in [
        "other.test",
        "localhost.other.test",
        "127.0.0.1.other.test:80",
        "other.test@localhost",
        "",
    ] {
        let host = format!("Host: {host}");
        assert_eq!(
            (status(&[&host]), server.connect().ask("GET", "/models", &[&host], "").status),
            (403, 403),
            "{host}"
        );
    }
    for origin in ["http://other.test", "http://localhost:3000", "null"] {
        assert_eq!(status(&[&format!("Origin: {origin}")]), 403, "{origin}");
    }
    assert_eq!(status(&["Origin: http://localhost"]), 200);
}

#[test]
fn a_token_is_needed_for_all_but_the_probes() {
    let folder = fares();
    let mut by_variable = folder.command(&["serve", "--port", "0", "."]);
    let by_variable = Server::start(by_variable.env("ROWMATCH_TOKEN", "sesame"));
    for server in [
        by_variable,
        Server::new(folder.write("token", "\u{feff}sesame\r\n"), ". --token-file token"),
    ] {
        let ask = |credentials: &str| {
            server.post(
                DECIDE,
                &[&format!("Authorization: {credentials}"), "Host: rules.test"],
                EVENT,
            )
        };
        for wrong in
            ["", "Bearer", "Bearer sesam", "Bearer sesame2", "Bearer Sesame", "Basic sesame"]
        {
            assert_eq!(
                (ask(wrong).status, ask(wrong).header("www-authenticate")),
                (401, Some("Bearer"))
            );
        }
        assert_eq!([ask("Bearer sesame").status, ask("bearer sesame").status], [200, 200]);
        let paths = ["/", "/models", "/openapi.json", "/metrics", "/other", "/healthz", "/readyz"];
        assert_eq!(paths.map(|path| server.get(path).status), [401, 401, 401, 401, 401, 200, 200]);
        #[cfg(unix)]
        {
            server.terminate();
            assert!(!server.finish().contains("sesam"));
        }
    }
}

#[test]
fn another_address_needs_a_token() {
    // No machine has this address, and the model is missing, so nothing could come to listen.
    let run = |options: &[&str]| {
        let folder = Folder::new();
        let arguments = [&["serve", "missing.toml", "--host", "192.0.2.1"], options].concat();
        let output = folder
            .write("empty", "\n")
            .command(&arguments)
            .env_remove("ROWMATCH_TOKEN")
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(2));
        String::from_utf8(output.stderr).unwrap()
    };
    assert!(
        run(&[])
            .contains("needs a token; set ROWMATCH_TOKEN, give --token-file, or say --no-token")
    );
    assert!(run(&["--token-file", "empty"]).contains("the token is empty"));
    assert!(run(&["--no-token"]).contains("cannot read the model"));
}
