//! Follows the tutorial as a reader does, in a folder that starts empty.
//!
//! | The page has | The reader |
//! |---|---|
//! | ``Sheet `NAME`:`` above a table | Saves that sheet in the workbook, in place of any of its name |
//! | A fence with a file's name after its language | Puts it at the end of that file. If the file has its first line, it replaces the rest from there |
//! | `rowmatch serve`, then `curl` | Asks that server. The reply is shown up to `...` |

use std::{fs, io};

use super::{Page, TUTORIAL, check, commands, root};
use crate::serve::Server;
use crate::support::Folder;

const WORKBOOK: &str = "tariff.xlsx";
const ADDRESS: &str = "http://127.0.0.1:8080";

/// The name of each sheet in `prose`, and its rows as [`Folder::sheets`] takes them.
fn sheets_in(prose: &str) -> impl Iterator<Item = (&str, String)> {
    prose.split("\nSheet `").skip(1).map(|rest| {
        let (name, table) = rest.split_once("`:\n\n").unwrap();
        let rows = table.lines().map_while(|line| line.strip_prefix('|')?.strip_suffix('|'));
        let rows = rows.filter(|row| !row.starts_with("---")).map(|row| {
            Vec::from_iter(row.split('|').map(|cell| cell.trim_matches([' ', '`']))).join("|")
        });
        (name, Vec::from_iter(rows).join("\n"))
    })
}

fn replace_end(folder: &Folder, file: &str, end: &str) {
    let old = if folder.path(file).exists() { folder.read(file) } else { String::new() };
    let kept = old.split(end.lines().next().unwrap()).next().unwrap();
    folder.write(file, format!("{kept}{end}"));
}

/// Whether a line succeeds, and all that it prints. Only what every system's shell has is allowed.
fn carry_out(folder: &Folder, line: &str) -> (bool, String) {
    let words = Vec::from_iter(line.split(' '));
    let mut command = match words[..] {
        ["mkdir", name] => return (fs::create_dir(folder.path(name)).is_ok(), String::new()),
        ["cp", file, to] => {
            return (
                fs::copy(folder.path(file), folder.path(to).join(file)).is_ok(),
                String::new(),
            );
        }
        ["rowmatch", ..] => folder.command(&words[1..]),
        _ => panic!("`{line}` may not work in every shell"),
    };
    let (printed, pipe) = io::pipe().unwrap();
    let mut child = command.stdout(pipe.try_clone().unwrap()).stderr(pipe).spawn().unwrap();
    // It holds the pipe open.
    drop(command);
    let printed = io::read_to_string(printed).unwrap();
    (child.wait().unwrap().success(), printed)
}

/// Does what this call of `curl` does, which the tests cannot count on having.
fn curl(server: &Server, folder: &Folder, line: &str) -> String {
    let [call, header, " -d ", body, ""] = Vec::from_iter(line.split('"'))[..] else {
        panic!("`{line}` is not of the form `curl URL -H \"HEADER\" -d \"@FILE\"`");
    };
    let url = call.strip_prefix("curl ").unwrap().strip_suffix(" -H ").unwrap();
    let body = folder.read(body.strip_prefix('@').unwrap());
    server.post(url.strip_prefix(ADDRESS).unwrap(), &[header], body).text()
}

#[test]
fn leads_from_an_empty_folder_to_a_served_quote() {
    let (page, folder) = (Page::read(root().join(TUTORIAL)), Folder::new());
    let mut sheets: Vec<(&str, String)> = Vec::new();
    let (mut server, mut replies) = (None, 0);
    for (prose, (tag, content)) in page.text.split("```").step_by(2).zip(page.fences()) {
        for (name, rows) in sheets_in(prose) {
            sheets.retain(|sheet| sheet.0 != name);
            sheets.push((name, rows));
            folder.sheets(WORKBOOK, &Vec::from_iter(sheets.iter().map(|it| (it.0, &*it.1))));
        }
        if let Some(("csv" | "json" | "toml", file)) = tag.split_once(' ') {
            replace_end(&folder, file, content);
        }
        for (line, shown) in commands(tag, content) {
            if let Some(paths) = line.strip_prefix("rowmatch serve ") {
                assert_eq!(shown.unwrap().lines().last(), Some(ADDRESS));
                server = Some(Server::new(&folder, paths));
            } else if line.starts_with("curl ") {
                let reply = curl(server.as_ref().unwrap(), &folder, &line);
                assert!(reply.starts_with(shown.unwrap().split_once("...").unwrap().0), "{reply}");
                replies += 1;
            } else {
                check(&page, &line, carry_out(&folder, &line), shown);
            }
        }
    }
    assert!(replies > 0);
}
