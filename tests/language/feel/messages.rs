//! What a newcomer is told about each kind of mistake.

use rowmatch::check::{self, Dialect, Scope};
use rowmatch::diagnostic::Diagnostic;
use rowmatch_ir::Program;

use crate::messages::{fields, rendered};

fn problems(condition: &str) -> Vec<Diagnostic> {
    let input = fields(
        "{age: int, first name: string, day: date, at: instant, tags: list<string>, \
          items: list<{qty: int}>}",
    );
    let scope = Scope { dialect: Dialect::Feel, ..Scope::new(&input) };
    check::condition(condition, &scope, &mut Program::default()).expect_err(condition)
}

#[test]
fn syntax() {
    let sources = [
        "",
        "age == 18",
        "age <> 18",
        "age ≥ 18",
        "age > 1 && age < 5",
        "age > 1 AND age < 5",
        "#age > 1",
        "first name = 'a'",
        "first name = \"open",
        "age in 1..5",
        "age in {1, 2}",
        "age > 1,000",
        "if age > 1 then true",
        "some t in tags return t",
        "(age > 1",
        "age >",
        "age % 2 = 0",
    ];
    insta::assert_snapshot!(rendered(&sources, problems));
}

#[test]
fn names_and_types() {
    let sources = [
        "frist name = \"a\"",
        "first name = gold",
        "not age > 1",
        "age is null",
        "items[1].qyt > 1",
        "day.hour > 1",
        "uppercase(first name) = \"A\"",
        "random number() > 0.5",
        "substring(first name) = \"A\"",
        "substring(text: first name, start position: 1) = \"A\"",
        "upper case(age) = \"A\"",
        "1 < age < 5",
        "age = 1 or 2",
        "age = \"1\"",
        "day < \"2024-01-31\"",
        "day < at",
        "day + 30 > day",
        "day - day > @\"P1Y\"",
        "day = date(\"31.01.2024\")",
        "tags = \"sms\"",
        "age in [5..1]",
        "age instance of integer",
        "(if age > 1 then 1 else \"none\") = 1",
        "(if age > 1 then [1..2] else null) = null",
        "context put({}, first name, 1) = null",
        "(for i in items return count(partial)) = []",
    ];
    insta::assert_snapshot!(rendered(&sources, problems));
}

#[test]
fn all_errors_come_at_once_and_none_follows_from_another() {
    let source = "{f: function(x) x + agee, a: f(1) + f(2), b: a * 2, r: b > 1 and nmae = \"a\"}.r";
    let quoted = Vec::from_iter(problems(source).into_iter().map(|problem| &source[problem.span]));
    assert_eq!(quoted, ["agee", "nmae"]);
}
