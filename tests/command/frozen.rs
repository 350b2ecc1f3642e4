//! Models of each released format, which every later release must open unchanged.

use std::path::Path;

use crate::support::Folder;

/// The wording of an error is not frozen, so a failed event is expected as this line.
const FAILED: &str = "failed";

#[test]
fn models_of_format_1_give_the_results_that_they_gave() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1");
    let names =
        ["decision", "filter", "flow", "match-csv", "match-xlsx", "rules-csv", "rules-xlsx"];
    for name in names {
        let path = |file: &str| fixtures.join(name).join(file).display().to_string();
        let (model, folder) = (path("model.toml"), Folder::new());
        let expected = std::fs::read_to_string(path("expected.txt")).unwrap();
        for engine in ["interpreter", "compiled"] {
            let ran =
                folder.run_with(&["run", &model, &path("events.jsonl"), "--engine", engine], "");
            let lines = ran.stdout.lines();
            let lines =
                lines.map(|line| if line.starts_with("{\"error\":") { FAILED } else { line });
            assert!(lines.eq(expected.lines()), "{name}: {}{}", ran.stdout, ran.stderr);
        }
        if std::fs::read_to_string(&model).unwrap().contains("examples") {
            folder.run_with(&["test", &model], "").ok();
        }
    }
}
