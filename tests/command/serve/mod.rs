//! `rowmatch serve`, over a socket on the loopback address.

mod access;
mod answers;
mod arrow;
mod audit;
mod client;
mod limits;
mod reloads;

use std::process::{Child, Command};
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use client::{Connection, Reply};
use serde_json::{Value, json};

use crate::support::Folder;
use crate::watch::{MODEL, lines, next};

const JSON: &str = "Content-Type: application/json";
const LINES: &str = "Content-Type: application/x-ndjson";
const DECIDE: &str = "/models/fare/decide";

/// A folder with the model `fare`, which gives a price of 10 below 5, and of 20 from there on.
fn fares() -> Folder {
    let folder = Folder::new();
    folder.write("fare.toml", MODEL).write("t.csv", "x,price\n< 5,10\n>= 5,20\n");
    folder
}

/// Puts a whole file in place at once.
fn replace(folder: &Folder, name: &str, content: impl AsRef<[u8]>) {
    std::fs::rename(folder.write("draft", content).path("draft"), folder.path(name)).unwrap();
}

#[track_caller]
fn wait_until(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(120), "it never came to hold");
        std::thread::sleep(Duration::from_millis(20));
    }
}

pub struct Server {
    child: Child,
    address: String,
    log: Receiver<String>,
}

impl Server {
    /// Serves with the paths and options in `line`, which have no spaces.
    pub fn new(folder: &Folder, line: &str) -> Server {
        let patient = if line.contains("--timeout") { "" } else { " --timeout 600" };
        let line = format!("serve --port 0 {line}{patient}");
        Server::start(folder.command(&Vec::from_iter(line.split(' '))).env_remove("ROWMATCH_TOKEN"))
    }

    fn start(command: &mut Command) -> Server {
        let mut child = command.spawn().unwrap();
        let (printed, log) =
            (lines(child.stdout.take().unwrap()), lines(child.stderr.take().unwrap()));
        let url = printed.recv().unwrap_or_else(|_| panic!("{:#?}", Vec::from_iter(&log)));
        assert!(url.starts_with("http://127.0.0.1:"), "{url}");
        Server { child, address: url.replace("http://", ""), log }
    }

    fn connect(&self) -> Connection {
        Connection::new(&self.address)
    }

    fn get(&self, path: &str) -> Reply {
        self.connect().ask("GET", path, &[], "")
    }

    pub fn post(&self, path: &str, headers: &[&str], body: impl AsRef<[u8]>) -> Reply {
        self.connect().ask("POST", path, headers, body)
    }

    /// What `fare` costs for 9.
    fn price(&self) -> Value {
        self.post(DECIDE, &[JSON], r#"{"x": 9}"#).json(200)["results"][0]["price"].clone()
    }

    fn model(&self, name: &str) -> Value {
        self.get(&format!("/models/{name}")).json(200)
    }

    /// The value of the sample that has this name and these labels.
    fn metric(&self, sample: &str) -> f64 {
        let (page, start) = (self.get("/metrics").text(), format!("rowmatch_{sample} "));
        let value = page.lines().find_map(|line| line.strip_prefix(&start));
        value.unwrap_or_else(|| panic!("no {sample} in:\n{page}")).parse().unwrap()
    }

    /// Waits for a line of the log.
    fn logs(&self, phrase: &str) {
        while !next(&self.log).contains(phrase) {}
    }

    #[cfg(unix)]
    fn terminate(&self) {
        let kill = format!("kill -TERM {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    /// Waits for it to end well, and gives the rest of its log.
    #[cfg(unix)]
    fn finish(mut self) -> String {
        assert!(self.child.wait().unwrap().success());
        Vec::from_iter(&self.log).join("\n")
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}
