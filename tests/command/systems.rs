//! What differs between Linux, macOS and Windows.

use std::fs;
use std::path::Path;

use crate::support::Folder;

#[test]
fn a_drafted_model_names_its_table_alike_everywhere() {
    let folder = Folder::new();
    ["tables", "models"].iter().for_each(|name| fs::create_dir(folder.path(name)).unwrap());
    folder.write("tables/t.csv", "age,plan\n< 18,Junior\n>= 18,Adult\n");
    let table = Path::new("tables").join("t.csv");
    folder.run(&format!("init --table {} -o models/m.toml", table.display())).ok();
    assert!(folder.read("models/m.toml").contains("\"../tables/t.csv\""));
    folder.run("check models/m.toml").ok();
}

#[test]
fn models_that_were_saved_on_windows_give_the_same_answers() {
    let cases = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases")).unwrap();
    for case in cases.map(|case| case.unwrap().path()).filter(|it| it.is_dir()) {
        let [plain, saved] = [("", "\n"), ("\u{feff}", "\r\n")].map(|(mark, line_end)| {
            let folder = Folder::new();
            for file in fs::read_dir(&case).unwrap().map(Result::unwrap) {
                let text = fs::read_to_string(file.path()).unwrap().replace('\n', line_end);
                folder.write(file.file_name().to_str().unwrap(), format!("{mark}{text}"));
            }
            let ran = folder.run("run model.toml events.jsonl --emit rows");
            (ran.status, ran.stdout)
        });
        assert!(plain.0 < 2, "{case:?}");
        assert_eq!(plain, saved, "{case:?}");
    }
}

#[test]
#[cfg(any(windows, target_os = "macos"))]
fn outputs_must_differ_in_more_than_letter_case() {
    let ran = Folder::offers().run("run model.toml events.csv -o out.csv --rejects OUT.csv");
    ran.fails(2, &["another output"]);
}

#[test]
#[cfg(windows)]
fn a_file_that_a_spreadsheet_program_has_open_is_left_alone() {
    use std::os::windows::fs::OpenOptionsExt;
    const OTHERS_MAY_READ: u32 = 1;
    let folder = Folder::offers();
    let _open = ["offers.csv", "out.csv"].map(|name| {
        let mut options = fs::File::options();
        options.append(true).create(true).share_mode(OTHERS_MAY_READ);
        options.open(folder.path(name)).unwrap()
    });
    folder.run("run model.toml events.csv -o out.csv").fails(2, &["out.csv", "has it open"]);
    folder.run("run model.toml events.csv -o other.csv").ok();
}
