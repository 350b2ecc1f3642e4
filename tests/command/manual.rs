//! The manual is true: its commands run, its models load, and its links lead somewhere.
//!
//! | Fence | Is held to |
//! |---|---|
//! | `sh` | Each `rowmatch` command succeeds, in a folder that has a copy of `examples` |
//! | `console` | Each command after `$ ` prints the lines below it |
//! | `sh no_run` | `rowmatch` accepts the options of each command, which would wait or lacks a file |
//! | `toml` | It is TOML. A whole model passes `check` in one of the folders of `examples` |
//!
//! The [`tutorial`] is followed in an empty folder instead.

mod tutorial;

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::Folder;

const TUTORIAL: &str = "docs/tutorial.md";

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect()
}

struct Page {
    path: PathBuf,
    text: String,
}

impl Page {
    fn read(path: PathBuf) -> Page {
        Page { text: fs::read_to_string(&path).unwrap(), path }
    }

    fn all() -> Vec<Page> {
        let paths = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md"].map(|name| root().join(name));
        let paths = paths.into_iter().chain(entries(&root().join("docs")));
        paths.filter(|path| path.extension().is_some_and(|it| it == "md")).map(Page::read).collect()
    }

    /// The tag and the content of each fence.
    fn fences(&self) -> impl Iterator<Item = (&str, &str)> {
        self.text.split("```").skip(1).step_by(2).map(|fence| fence.split_once('\n').unwrap())
    }

    fn prose(&self) -> String {
        self.text.split("```").step_by(2).collect()
    }

    /// The anchor that GitHub gives each heading.
    fn anchors(&self) -> Vec<String> {
        let prose = self.prose().to_lowercase();
        let headings = prose.lines().filter_map(|line| line.strip_prefix('#')?.split_once(' '));
        let is_kept = |c: &char| c.is_alphanumeric() || "-_".contains(*c);
        headings.map(|(_, text)| text.replace(' ', "-").chars().filter(is_kept).collect()).collect()
    }
}

fn copy(from: &Path, to: &Path) {
    if from.is_file() {
        fs::copy(from, to).unwrap();
        return;
    }
    fs::create_dir(to).unwrap();
    entries(from).iter().for_each(|path| copy(path, &to.join(path.file_name().unwrap())));
}

fn with_examples() -> Folder {
    let folder = Folder::new();
    copy(&root().join("examples"), &folder.path("examples"));
    folder
}

/// Whether a line of shell succeeds, and all that it prints.
#[cfg(unix)]
fn shell(folder: &Folder, line: &str) -> (bool, String) {
    let script = format!("rowmatch() {{ \"$ROWMATCH\" \"$@\"; }}; exec 2>&1; {line}");
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", &script]).env("ROWMATCH", crate::support::program());
    let output = shell.current_dir(folder.path("")).output().unwrap();
    (output.status.success(), String::from_utf8(output.stdout).unwrap())
}

/// The lines of a script that call the command.
fn calls(script: &str) -> Vec<String> {
    let script = script.replace("\\\n", "").replace("cargo run -- ", "rowmatch ");
    let is_call = |line: &&str| line.starts_with("rowmatch ") || line.contains("| rowmatch ");
    script.lines().filter(is_call).map(Into::into).collect()
}

/// The commands of a fence, each with what it prints if that is shown.
fn commands(tag: &str, content: &str) -> Vec<(String, Option<String>)> {
    match tag {
        "sh" => calls(content).into_iter().map(|line| (line, None)).collect(),
        "sh no_run" => Vec::from_iter(calls(content).iter().map(|line| {
            let call = line.rsplit("| ").next().unwrap().split(" # ").next().unwrap();
            (format!("{call} --help"), None)
        })),
        "console" => Vec::from_iter(format!("\n{content}").split("\n$ ").skip(1).map(|it| {
            let (line, shown) = it.split_once('\n').unwrap_or((it, ""));
            (line.into(), Some(shown.into()))
        })),
        _ => Vec::new(),
    }
}

/// Holds a command of `page` to what is `shown`, or else to success.
fn check(page: &Page, line: &str, (succeeded, printed): (bool, String), shown: Option<String>) {
    let is_right = shown.map_or(succeeded, |it| it.trim_end() == printed.trim_end());
    assert!(is_right, "{}: `{line}` prints:\n{printed}", page.path.display());
}

#[test]
#[cfg(unix)]
fn commands_run_and_print_what_is_shown() {
    let mut count = 0;
    for page in Page::all().iter().filter(|page| !page.path.ends_with(TUTORIAL)) {
        let folder = with_examples();
        for (line, shown) in page.fences().flat_map(|(tag, content)| commands(tag, content)) {
            check(page, &line, shell(&folder, &line), shown);
            count += 1;
        }
    }
    assert!(count > 20);
}

#[test]
fn models_load() {
    let (folder, mut count) = (with_examples(), 0);
    for page in Page::all() {
        for (_, text) in page.fences().filter(|&(tag, _)| tag == "toml") {
            let path = page.path.display();
            let keys: toml::Table = text.parse().unwrap_or_else(|error| panic!("{path}: {error}"));
            let has = |names: &[&str]| names.iter().any(|&name| keys.contains_key(name));
            if !has(&["input", "inputs"]) || !has(&["match", "rules", "filter", "steps", "result"])
            {
                continue;
            }
            let load = |example: &PathBuf| {
                let model = example.join("manual.toml");
                fs::write(&model, text).unwrap();
                folder.run_with(&["check", model.to_str().unwrap()], "").status == 0
            };
            let examples = entries(&folder.path("examples"));
            assert!(examples.iter().filter(|it| it.is_dir()).any(load), "{path}:\n{text}");
            count += 1;
        }
    }
    assert!(count >= 5);
}

#[test]
fn links_and_paths_lead_somewhere() {
    let mut broken = Vec::new();
    for page in Page::all() {
        let prose = page.prose();
        let spans = || prose.split('`');
        let text: String = spans().step_by(2).collect();
        let links = text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        let is_whole = |link: &str| {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let path =
                if file.is_empty() { page.path.clone() } else { page.path.with_file_name(file) };
            path.exists()
                && (anchor.is_empty() || Page::read(path).anchors().contains(&anchor.into()))
        };
        let links = links.filter(|link| !link.contains("://") && !is_whole(link));
        let paths = spans().skip(1).step_by(2).filter_map(|code| code.split(' ').next());
        let paths = paths.filter(|path| {
            let folder = path.split_once('/').map_or("", |(folder, _)| folder);
            let is_of_the_source = !["", ".", "..", "target"].contains(&folder);
            is_of_the_source && root().join(folder).is_dir() && !root().join(path).exists()
        });
        broken.extend(links.chain(paths).map(|it| format!("{}: {it}", page.path.display())));
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn every_page_command_option_and_source_folder_is_named() {
    let (pages, folder) = (Page::all(), Folder::new());
    let page = |name: &str| &pages.iter().find(|page| page.path.ends_with(name)).unwrap().text;
    let name = |path: &Path| path.file_name().unwrap().to_str().unwrap().to_owned();
    for file in pages.iter().skip(1).map(|page| name(&page.path)) {
        assert!(page("README.md").contains(&format!("{file})")), "{file}");
    }
    for source in entries(&root().join("src")).iter().filter(|path| path.is_dir()) {
        assert!(page("architecture.md").contains(&format!("`src/{}", name(source))), "{source:?}");
    }
    let help = folder.run("--help").ok();
    let commands = help.lines().skip_while(|&line| line != "Commands:").skip(1);
    let commands = commands.map_while(|line| line.split_whitespace().next());
    for command in commands.filter(|&command| command != "help") {
        assert!(page("command.md").contains(&format!("`{command} ")), "{command}");
        let help = folder.run(&format!("{command} -h")).ok();
        let options = help.lines().filter(|line| line.trim_start().starts_with('-'));
        let options = options.filter_map(|line| line.split(' ').find(|it| it.starts_with("--")));
        for option in options {
            assert!(pages.iter().any(|page| page.text.contains(option)), "{command} {option}");
        }
    }
}
