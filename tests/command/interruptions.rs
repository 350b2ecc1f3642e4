//! A command that is killed, or runs out of room, leaves every file as it was.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::Write;
use std::process::{Command, Output};

use crate::support::{Folder, program};

fn files(folder: &Folder) -> BTreeMap<OsString, Vec<u8>> {
    let entries = std::fs::read_dir(folder.path("")).unwrap().map(Result::unwrap);
    entries.map(|entry| (entry.file_name(), std::fs::read(entry.path()).unwrap())).collect()
}

/// Runs a line of shell, in which the command is `$0`.
fn shell(folder: &Folder, line: &str) -> Output {
    let arguments = ["-c", line, &program()];
    Command::new("sh").args(arguments).current_dir(folder.path("")).output().unwrap()
}

#[test]
fn a_run_that_is_killed_leaves_no_trace() {
    let folder = Folder::offers();
    let (before, events) = (files(folder.write("out.csv", "before")), folder.read("events.jsonl"));
    for signal in ["KILL", "TERM", "INT"] {
        let arguments =
            ["run", "model.toml", "--threads=1", "-o", "out.csv", "--rejects", "r.jsonl"];
        let mut child = folder.command(&arguments).spawn().unwrap();
        // No pipe holds all this, so some of it has been answered.
        let mut stdin = child.stdin.take().unwrap();
        stdin.write_all(events.repeat(2000).as_bytes()).unwrap();
        // A shell's background jobs ignore an interrupt.
        shell(&folder, &format!("kill -{signal} {0}; kill -KILL {0}", child.id()));
        assert!(!child.wait().unwrap().success());
        assert!(files(&folder) == before, "{signal}");
    }
}

#[test]
fn a_full_disk_changes_no_file() {
    let folder = Folder::offers();
    let rule =
        format!("<rule><outputEntry><text>\"{}\"</text></outputEntry></rule>", "a".repeat(9000));
    let table = format!("<decisionTable><output name='o'/>{rule}</decisionTable>");
    folder.write("d.dmn", format!("<definitions><decision>{table}</decision></definitions>"));
    folder.write("many.jsonl", folder.read("events.jsonl").repeat(100));
    let before = files(folder.write("out.csv", "before").write("model.o", "before"));
    for (blocks, command, file) in [
        (1, "run model.toml many.jsonl -o out.csv", "out.csv"),
        (1, "run model.toml many.jsonl -o out.parquet", "out.parquet"),
        (0, "run model.toml many.jsonl -o out.csv.zst --rejects r.jsonl", "out.csv.zst"),
        (0, "init --where 'age > 1' -o new.toml", "new.toml"),
        (4, "import d.dmn --out . --force", "table.csv"),
        (1, "compile model.toml --out .", "model.o"),
    ] {
        let output = shell(&folder, &format!("trap '' XFSZ; ulimit -f {blocks}; \"$0\" {command}"));
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(said.contains("cannot write") && said.contains(file), "{command}: {said}");
        assert_eq!(output.status.code(), Some(2), "{command}");
        assert!(files(&folder) == before, "{command}");
    }
    folder.run("init --where age>1 -o model.toml").fails(2, &["model.toml", "exists"]);
    #[cfg(target_os = "linux")]
    folder.run("run model.toml events.csv -o /dev/full").fails(2, &["No space left"]);
    assert!(files(&folder) == before);
}

#[test]
fn a_replaced_file_keeps_its_permissions_and_links() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Folder::offers();
    let path = folder.write("real.jsonl", "before").path("real.jsonl");
    symlink("real.jsonl", folder.path("link.jsonl")).unwrap();
    let run = |mode| {
        std::fs::set_permissions(&path, PermissionsExt::from_mode(mode)).unwrap();
        folder.run("run model.toml events.csv --emit ids -o link.jsonl")
    };
    run(0o440).fails(2, &["read-only"]);
    run(0o640).ok();
    assert_eq!(folder.read("real.jsonl"), "[5]\n[4]\n[]\n[11]\n");
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_log_behind_a_standard_stream_is_not_replaced() {
    let folder = Folder::offers();
    folder.write("log", "before\n");
    shell(&folder, "\"$0\" run model.toml events.csv --emit ids -o /dev/stdout >> log");
    assert_eq!(folder.read("log"), "before\n[5]\n[4]\n[]\n[11]\n");
}

#[test]
fn a_link_to_a_file_that_is_not_there_yet_stays() {
    let folder = Folder::offers();
    std::os::unix::fs::symlink("real.jsonl", folder.path("link.jsonl")).unwrap();
    folder.run("run model.toml events.csv --emit ids -o link.jsonl").ok();
    assert_eq!(folder.read("real.jsonl"), "[5]\n[4]\n[]\n[11]\n");
}

#[test]
#[cfg(target_os = "linux")]
fn a_replaced_file_keeps_its_owner_group_and_access_list() {
    use std::os::unix::fs::{MetadataExt, chown};

    use rustix::fs::{XattrFlags, getxattr, setxattr};
    const LIST: &str = "system.posix_acl_access";
    // A version, and then a tag, rights and id for the owner, a user, the group, the mask and others.
    let entries = [(1, 6, !0), (2, 4, 1234), (4, 0, !0), (16, 4, !0), (32, 0, !0)];
    let words =
        entries.into_iter().flat_map(|(tag, rights, id): (u32, u32, u32)| [rights << 16 | tag, id]);
    let list: Vec<u8> = [2].into_iter().chain(words).flat_map(u32::to_le_bytes).collect();
    let folder = Folder::offers();
    let paths = ["listed.csv", "plain.csv"].map(|name| folder.write(name, "before").path(name));
    // These take root, and a file system that has access lists.
    let _ = chown(&paths[0], Some(1000), Some(1001));
    let _ = setxattr(&paths[0], LIST, &list, XattrFlags::empty());
    let _ = setxattr(folder.path(""), "system.posix_acl_default", &list, XattrFlags::empty());
    for path in paths {
        let access = || {
            let (file, mut list) = (path.metadata().unwrap(), [0; 64]);
            (file.uid(), file.gid(), file.mode(), getxattr(&path, LIST, &mut list[..]), list)
        };
        let before = access();
        folder
            .run_with(&["run", "model.toml", "events.csv", "-o", path.to_str().unwrap()], "")
            .ok();
        assert_eq!(access(), before);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_editor_keeps_its_token_off_the_command_line_of_the_browser() {
    use std::io::{BufRead, BufReader, Read};
    use std::os::unix::fs::PermissionsExt;
    let folder = Folder::offers();
    shell(
        &folder,
        r#"mkfifo opened; printf '#!/bin/sh\necho "$@" > opened' > xdg-open; chmod +x xdg-open"#,
    );
    let mut command = folder.command(&["edit", "model.toml"]);
    let mut editor = command.env("PATH", folder.path("")).spawn().unwrap();
    let url = BufReader::new(editor.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let (host, token) = url["http://".len()..].split_once('/').unwrap();
    let opened = folder.read("opened");
    let page = std::path::Path::new(opened.trim());
    let (text, file) = (std::fs::read_to_string(page), page.metadata());

    let mut stream = std::net::TcpStream::connect(host).unwrap();
    write!(stream, "GET /{token} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n").unwrap();
    stream.read_to_end(&mut Vec::new()).unwrap();
    editor.kill().and_then(|()| editor.wait()).unwrap();
    assert!(!opened.contains(token.trim_end_matches('/')) && text.unwrap().contains(&url));
    assert_eq!((file.unwrap().permissions().mode() & 0o777, page.exists()), (0o600, false));
}
