use serde_json::{Value as Json, json};

use super::*;

const MODEL: &str = r#"# Credit.

[input]
# In years.
age = "int"   # at the time of asking
score = 'int'

[rules]
conditions = [
  "age",   # first
  "score", # second
]
actions.rate = "decimal"
actions.fee = { type = "decimal" }
"#;

fn amended(changes: Json) -> String {
    amend(MODEL, &serde_json::from_value::<Vec<Change>>(changes).unwrap()).unwrap()
}

#[test]
fn a_new_value_or_name_keeps_the_comments_and_the_place() {
    let text = amended(json!([
        {"op": "set", "path": ["input", "age"], "value": "long"},
        {"op": "set", "path": ["input", "score"], "value": "int"},
        {"op": "rename", "path": ["input", "age"], "to": "full years"},
    ]));
    assert_eq!(text, MODEL.replace("age = \"int\"", "\"full years\" = \"long\""));
}

#[test]
fn items_come_and_go_with_their_own_lines() {
    let text = amended(json!([
        {"op": "set", "path": ["rules", "conditions", 2], "value": "income"},
        {"op": "remove", "path": ["rules", "conditions", 0]},
    ]));
    let list = "[\n  \"score\", # second\n  \"income\",\n]";
    assert_eq!(text, MODEL.replace("[\n  \"age\",   # first\n  \"score\", # second\n]", list));
}

#[test]
fn items_move_with_their_comments() {
    let text = "a = [\n  # One.\n  1, # first\n  # Two.\n  2 # second\n]\n";
    let path = || vec![Key::Name("a".into()), Key::Position(0)];
    let swapped = amend(text, &[Change::Swap { path: path(), with: Key::Position(1) }]);
    assert_eq!(swapped.unwrap(), "a = [\n  # Two.\n  2, # second\n  # One.\n  1 # first\n]\n");
    let removed = amend(text, &[Change::Remove { path: path() }]);
    assert_eq!(removed.unwrap(), "a = [\n  # Two.\n  2 # second\n]\n");
}

#[test]
fn keys_are_added_in_the_style_of_their_table() {
    let text = amended(json!([
        {"op": "set", "path": ["rules", "actions", "fee", "expressions"], "value": true},
        {"op": "swap", "path": ["rules", "actions", "fee"], "with": "rate"},
        {"op": "set", "path": ["rules", "default", "rate"], "value": {"$raw": "0.10"}},
        {"op": "remove", "path": ["absent", "key"]},
    ]));
    let ending = "actions.fee = { type = \"decimal\", expressions = true }\n\
                  actions.rate = \"decimal\"\n\n[rules.default]\nrate = 0.10\n";
    assert_eq!(text, MODEL[..MODEL.find("actions.").unwrap()].to_owned() + ending);
}

#[test]
fn a_first_key_goes_below_the_opening_comment_and_leaves_no_trace() {
    let set = json!({"op": "set", "path": ["timezone"], "value": "UTC"});
    let text = amended(json!([set]));
    assert_eq!(text, MODEL.replace("[input]", "timezone = \"UTC\"\n\n[input]"));
    let path = vec![Key::Name("timezone".into())];
    assert_eq!(amend(&text, &[Change::Remove { path }]).unwrap(), MODEL);
}

#[test]
fn a_name_that_is_taken_is_refused() {
    let change = json!({"op": "rename", "path": ["input", "age"], "to": "score"});
    let outcome = amend(MODEL, &[serde_json::from_value(change).unwrap()]);
    assert_eq!(outcome.unwrap_err(), "there is already a `score`");
}

fn changed(text: &str, change: Json) -> String {
    amend(text, &[serde_json::from_value(change).unwrap()]).unwrap()
}

#[test]
fn a_list_that_is_set_keeps_the_comments_of_its_items() {
    let text = "a = [\n  'x', # first\n  # Two.\n  'y',\n]\n";
    let set = |value| changed(text, json!({"op": "set", "path": ["a"], "value": value}));
    assert_eq!(set(json!(["x", "y", "z"])), text.replace("]", "  \"z\",\n]"));
    assert_eq!(set(json!(["w", "y"])), text.replace("'x'", "\"w\""));
    assert_eq!(set(json!(["y", "x"])), "a = [\n  # Two.\n  'y',\n  'x', # first\n]\n");
    assert_eq!(set(json!(["y"])), "a = [\n  # first\n  # Two.\n  'y',\n]\n");
}

#[test]
fn a_section_that_is_set_stays_a_section() {
    let text = "[input.x] # Tier.\ntype = 'string' # As typed.\nvalues = ['a']\n";
    let set = |value| changed(text, json!({"op": "set", "path": ["input", "x"], "value": value}));
    assert_eq!(
        set(json!({"type": "string", "values": ["a", "b"]})),
        text.replace("'a'", "'a', \"b\"")
    );
    assert_eq!(set(json!("string")), "# Tier.\n# As typed.\n\n[input]\nx = \"string\"\n");
}

#[test]
fn a_key_that_is_cleared_leaves_its_comments() {
    let text = changed(MODEL, json!({"op": "clear", "path": ["input", "age"]}));
    assert_eq!(text, MODEL.replace("age = \"int\"   ", ""));
}

#[test]
fn tables_and_examples_are_sections_in_their_places() {
    let text = "[input]\n\n[result]\n";
    let table = json!({"op": "set", "path": ["tables", "t"], "value": {"hit": "first"}});
    let action = json!({"op": "set", "path": ["tables", "t", "actions", "x"], "value": "int"});
    let example = json!({"op": "set", "path": ["examples", 0], "value": {"input": {"a": 1}}});
    assert_eq!(
        changed(&changed(&changed(text, table), action), example),
        "[input]\n\n[tables.t]\nhit = \"first\"\nactions.x = \"int\"\n\n[result]\n\n\
         [[examples]]\ninput = { a = 1 }\n"
    );
}
