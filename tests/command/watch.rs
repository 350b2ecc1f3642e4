//! `run --watch`, with events on a pipe that stays open.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::Child;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use crate::support::Folder;

pub const MODEL: &str =
    "input.x = 'int'\n[rules]\ntable = 't.csv'\nconditions = ['x']\nactions.price = 'int'\n";

struct Running {
    child: Child,
    answers: Receiver<String>,
    messages: Receiver<String>,
}

pub fn lines(stream: impl Read + Send + 'static) -> Receiver<String> {
    let (sender, lines) = channel();
    std::thread::spawn(move || {
        BufReader::new(stream).lines().try_for_each(|it| sender.send(it.unwrap()))
    });
    lines
}

pub fn next(lines: &Receiver<String>) -> String {
    lines.recv_timeout(Duration::from_secs(60)).unwrap()
}

impl Running {
    fn new(folder: &Folder, options: &[&str]) -> Running {
        let arguments = [&["run", "model.toml", "--watch"], options].concat();
        let mut child = folder.command(&arguments).spawn().unwrap();
        let (answers, messages) =
            (lines(child.stdout.take().unwrap()), lines(child.stderr.take().unwrap()));
        Running { child, answers, messages }
    }

    fn ask(&mut self, x: i32) -> String {
        writeln!(self.child.stdin.as_mut().unwrap(), "{{\"x\": {x}}}").unwrap();
        next(&self.answers)
    }

    /// Waits for the verdict on a change, and checks that it comes with each of `phrases`.
    #[track_caller]
    fn hears(&self, phrases: &[&str]) {
        let mut heard = String::new();
        while !heard.ends_with("serves") {
            heard += &next(&self.messages);
        }
        assert!(phrases.iter().all(|phrase| heard.contains(phrase)), "{heard}");
    }

    fn finish(mut self) {
        drop(self.child.stdin.take());
        assert!(self.child.wait().unwrap().success());
    }
}

fn priced(price: i32, version: u32) -> String {
    format!(r#"[{{"price":{price},"model_version":{version}}}]"#)
}

fn start(folder: &Folder) -> Running {
    let mut run = Running::new(folder, &["--select", "price,model_version"]);
    assert_eq!(run.ask(9), priced(20, 1));
    run
}

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("model.toml", MODEL).write("t.csv", "x,price\n< 5,10\n>= 5,20\n");
    folder
}

#[test]
fn a_broken_replacement_leaves_the_old_one_serving() {
    let folder = folder();
    let mut run = start(&folder);
    for (table, why) in [
        ("x,price\n< 5,10\n>= 5,2O\n", "`2O`"),
        ("x,price\n< 5,10\n>= 5,3", "looks cut short"),
        ("x,price\n", "t.csv"),
        ("", "t.csv"),
    ] {
        folder.write("t.csv", table);
        run.hears(&[why, "version 1 still serves"]);
        assert_eq!(run.ask(9), priced(20, 1));
    }
    folder.write("new.csv", "x,price\n< 5,10\n>= 5,30");
    std::fs::rename(folder.path("new.csv"), folder.path("t.csv")).unwrap();
    run.hears(&["version 2 of the model now serves"]);
    folder.write("model.toml", MODEL.replace("x = 'int'", "x = 'long'"));
    run.hears(&["the input would change", "version 2 still serves"]);
    assert_eq!(run.ask(9), priced(30, 2));
    run.finish();
}

#[test]
#[cfg(target_os = "linux")]
fn a_table_is_not_read_until_its_writer_closes_it() {
    let folder = folder();
    let mut run = start(&folder);
    let mut table = std::fs::File::create(folder.path("t.csv")).unwrap();
    table.write_all(b"x,price\n< 5,11\n").unwrap();
    run.hears(&["until its writer closes it", "version 1 still serves"]);
    assert_eq!(run.ask(9), priced(20, 1));
    table.write_all(b">= 5,21\n").unwrap();
    drop(table);
    run.hears(&["version 2 of the model now serves"]);
    assert_eq!(run.ask(9), priced(21, 2));
    run.finish();
}

#[test]
#[cfg(unix)]
fn a_link_that_is_redirected_is_a_change() {
    let (old, new, linked) = (folder(), folder(), Folder::new());
    new.write("t.csv", "x,price\n>= 5,40\n");
    let link =
        |to: std::path::PathBuf, name| std::os::unix::fs::symlink(to, linked.path(name)).unwrap();
    link(old.path(""), "data");
    ["model.toml", "t.csv"]
        .into_iter()
        .for_each(|name| link(["data", name].iter().collect(), name));
    let mut run = start(&linked);
    link(new.path(""), "next");
    std::fs::rename(linked.path("next"), linked.path("data")).unwrap();
    run.hears(&["version 2 of the model now serves"]);
    assert_eq!(run.ask(9), priced(40, 2));
    run.finish();
}

#[test]
fn a_table_is_not_taken_up_before_it_is_effective() {
    let folder = folder();
    let mut run = start(&folder);
    folder.write("next.csv", "x,price\n>= 5,30\n");
    let from = |time: &str| format!("{}effective = {time}\n", MODEL.replace("t.csv", "next.csv"));
    folder.write("model.toml", from("9000-01-01T00:00:00Z"));
    run.hears(&["until it is effective, at 9000-01-01", "version 1 still serves"]);
    assert_eq!(run.ask(9), priced(20, 1));
    let soon = chrono::Utc::now() + Duration::from_secs(2);
    folder.write("model.toml", from(&soon.to_rfc3339()));
    while !next(&run.messages).contains("version 2 of the model now serves") {}
    assert_eq!(run.ask(9), priced(30, 2));
    run.finish();
}

#[test]
fn a_filter_may_change_but_the_form_of_its_output_may_not() {
    let folder = Folder::new();
    let filter = |predicates| format!("input.x = 'int'\nfilter.predicates = {predicates}");
    let mut run = Running::new(folder.write("model.toml", filter("['x > 5']")), &[]);
    assert_eq!(run.ask(9), r#"{"x": 9}"#);
    folder.write("model.toml", filter("['x > 0']"));
    run.hears(&["version 2 of the model now serves"]);
    folder.write("model.toml", filter("['x > 5', 'x > 0']"));
    run.hears(&["other columns", "version 2 still serves"]);
    assert_eq!(run.ask(1), r#"{"x": 1}"#);
    run.finish();
}

#[test]
#[cfg(unix)]
fn a_table_whose_time_is_set_is_not_waited_for() {
    let folder = folder();
    let mut run = start(&folder);
    for (version, name) in [(2, "t.csv"), (3, "new.csv")] {
        folder.write(name, format!("x,price\n>= 5,{version}0\n"));
        std::fs::rename(folder.path(name), folder.path("t.csv")).unwrap();
        assert!(folder.read("t.csv").starts_with("x,"));
        let mut touch = std::process::Command::new("touch");
        assert!(touch.args(["-c", "-m"]).arg(folder.path("t.csv")).status().unwrap().success());
        run.hears(&[&format!("version {version} of the model now serves")]);
        assert_eq!(run.ask(9), priced(10 * version as i32, version));
    }
    run.finish();
}

#[test]
fn the_first_event_gets_what_has_changed_before_it_came() {
    let folder = folder();
    // The warning of an empty range shows that the model has been loaded.
    let mut run = Running::new(folder.write("t.csv", "x,price\n[5..1],10\n"), &[]);
    next(&run.messages);
    folder.write("t.csv", "x,price\n>= 5,30\n");
    assert_eq!(run.ask(9), r#"[{"price":30}]"#);
    run.finish();
}

#[test]
fn a_flow_is_watched_too() {
    let folder = folder();
    let flow = MODEL.replace("[rules]", "outputs.Out = 'cost'\n[steps.cost]\ntype = 'rules'");
    folder.write("model.toml", flow);
    let mut run = Running::new(&folder, &["--select", "cost.price,cost.rule,model_version"]);
    assert_eq!(run.ask(9), r#"{"cost.price":20,"cost.rule":2,"model_version":1}"#);
    folder.write("t.csv", "x,price\n*,30\n");
    run.hears(&["version 2 of the model now serves"]);
    assert_eq!(run.ask(9), r#"{"cost.price":30,"cost.rule":1,"model_version":2}"#);
    run.finish();
}
