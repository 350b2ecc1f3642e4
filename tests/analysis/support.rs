//! Models in memory, and findings in a form that is short to compare.

use rowmatch::analyze::{Analysis, Finding, Replay};
use rowmatch::{Bundle, Engine, Model, Scratch};

pub fn bundle(model: &str, table: &str) -> Bundle {
    let mut bundle = Bundle::new("model.toml", model);
    bundle.insert("t.csv", table);
    bundle
}

/// A model and then its other files, with each text replaced in the first file that has it.
pub fn edited(files: &[(&str, &str)], edits: &[(&str, &str)]) -> Bundle {
    let mut texts = Vec::from_iter(files.iter().map(|(_, text)| text.to_string()));
    for (old, new) in edits {
        let text = texts.iter_mut().find(|text| text.contains(old)).expect(old);
        *text = text.replace(old, new);
    }
    let mut bundle = Bundle::new(files[0].0, &texts[0]);
    files.iter().zip(texts).skip(1).for_each(|((name, _), text)| bundle.insert(*name, text));
    bundle
}

/// The first line of each finding.
pub fn headings(analysis: &Analysis) -> Vec<String> {
    let heading = |finding: &Finding| finding.to_string().lines().next().unwrap().to_owned();
    analysis.findings.iter().map(heading).collect()
}

/// How many of `events` change.
pub fn replayed(old: &Model, new: &Model, events: impl Iterator<Item = String>) -> u64 {
    let mut replay = Replay::new(old, new);
    events.for_each(|event| _ = replay.add_json(&event));
    replay.finish().changed
}

#[track_caller]
pub fn load(mut bundle: Bundle) -> Model {
    let loaded = bundle.load();
    loaded.unwrap_or_else(|error| panic!("{error}\n{}", bundle.text()))
}

/// A rule table with a condition for each column but `out`. Its cells are parted by `;`.
pub fn rules(input: &str, keys: &str, table: &str) -> Bundle {
    let header = table.lines().next().unwrap().split(';');
    let conditions: Vec<&str> =
        header.filter(|name| !["out", "id", "priority", "enabled"].contains(name)).collect();
    let model = format!(
        "input = {{ {input} }}\n[rules]\ntable = 't.csv'\ndelimiter = ';'\n\
         conditions = {conditions:?}\nactions.out = 'int'\n{keys}"
    );
    bundle(&model, table)
}

/// A match table with these columns besides `Out`.
pub fn matching(input: &str, columns: &str, when: &str, keys: &str, table: &str) -> Bundle {
    let model = format!(
        "input = {{ {input} }}\n[match]\ntable = 't.csv'\ndelimiter = ';'\nwhen = {when:?}\n\
         columns = {{ {columns}, Out = 'int' }}\n{keys}"
    );
    bundle(&model, table)
}

pub fn filter(input: &str, predicates: &[&str], keys: &str) -> Bundle {
    bundle(&format!("input = {{ {input} }}\n[filter]\npredicates = {predicates:?}\n{keys}"), "")
}

/// The ids that the interpreter gives for an event, or why it fails.
pub fn ids(model: &Model, event: &str) -> Result<Vec<i64>, String> {
    let (matcher, mut scratch) =
        (model.compile_with(Engine::Interpreter).unwrap(), Scratch::default());
    let decided = matcher.decide_json(event, &mut scratch);
    decided.map(|decision| decision.ids().collect()).map_err(|error| error.to_string())
}

#[track_caller]
pub fn example(finding: &Finding) -> &str {
    finding.example.as_ref().unwrap_or_else(|| panic!("no example:\n{finding}")).get()
}

/// Such as `overlap [1, 2] x: 5`, for each finding that does not follow from another.
pub fn brief(analysis: &Analysis) -> Vec<String> {
    let line = |finding: &Finding| {
        let rows = (!finding.rows.is_empty()).then(|| format!(" {:?}", finding.rows));
        let cells = finding.region.iter().map(|cell| format!(" {}: {}", cell.field, cell.text));
        finding.kind.to_string() + &rows.into_iter().chain(cells).collect::<String>()
    };
    analysis.findings.iter().filter(|finding| !finding.is_implied).map(line).collect()
}

#[track_caller]
pub fn found(mut bundle: Bundle) -> Vec<String> {
    brief(&bundle.analyze().unwrap_or_else(|error| panic!("{error}")))
}

#[track_caller]
pub fn changes(old: Bundle, new: Bundle) -> Vec<String> {
    brief(&load(old).diff(&load(new)))
}
