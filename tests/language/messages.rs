//! What a newcomer is told about each kind of mistake.

use rowmatch::check::{self, Scope};
use rowmatch::diagnostic::{Diagnostic, Report};
use rowmatch::{Field, Kind};
use rowmatch_ir::Program;

pub fn fields(record: &str) -> Vec<Field> {
    let Kind::Record(fields) = check::parse_type(record).unwrap().kind else { panic!() };
    fields.to_vec()
}

fn problems(condition: &str) -> Vec<Diagnostic> {
    let input = fields(
        "{age: int, name: string, day: date, at: instant, \
          tags: list<string>, items: list<{qty: int}>}",
    );
    let columns = fields("{MinAge: int?, Client type: string, From: datetime}");
    let scope = Scope { columns: Some(&columns), ..Scope::new(&input) };
    check::condition(condition, &scope, &mut Program::default()).expect_err(condition)
}

/// Each of `sources` with its one problem, which must come with advice.
pub fn rendered(sources: &[&str], problems: fn(&str) -> Vec<Diagnostic>) -> String {
    let render = |source: &&str| {
        let problems = problems(source);
        assert!(
            matches!(problems[..], [Diagnostic { help: Some(_), .. }]),
            "{source}: {problems:?}"
        );
        Report::of_text("when", source, problems).to_string()
    };
    sources.iter().map(render).collect::<Vec<_>>().join("\n\n")
}

#[test]
fn syntax() {
    let sources = [
        "",
        "#age = 18",
        "#age <> 18",
        "#age ≥ 18",
        "#age > 1 & #age < 5",
        "1 < #age < 5",
        "#age in {1, 2}",
        "#name is null",
        "#name not matches 'a'",
        "#name == ‘a’",
        "#name == 'it\\'s'",
        "#name == 'open",
        "(#age > 1",
        "#age > 1)",
        "#age > 1 ? true",
        "#age >",
        "#age > .5",
        "#age > 1,5",
        "#age > 3000000000",
        "#ROW.Client type == 'a'",
        "#tags?[#this == 'a']",
        "#age > 1 and or true",
        "new java.util.Date() != null",
        "#age\u{a0}> 1",
    ];
    insta::assert_snapshot!(rendered(&sources, problems));
}

#[test]
fn names() {
    let sources = [
        "#inptu.age > 1",
        "#input.agee > 1",
        "#ROW.minage > 1",
        "#ROW.ClientType == 'a'",
        "#ROW['Plan'] == 'a'",
        "#MinAge > 1",
        "age > 1",
        "#name == Gold",
        "#this > 1",
        "#name.startswith('a')",
        "#name.equals('a')",
        "#name.size > 0",
        "#items.qty > 0",
        "#day.year() > 1",
        "#name.isAfter(#day)",
        "#DATE.today == #day",
        "#DATE == null",
        "#RANDOM.nextInt > 1",
        "T(java.util.UUID).randomUUID != null",
        "T(LocalDate).now() == #day",
        "#items.?[#tags[qty] == 'a'].empty",
    ];
    insta::assert_snapshot!(rendered(&sources, problems));
}

#[test]
fn types() {
    let sources = [
        "#age",
        "#age == '18'",
        "#name == 'a' or 'b'",
        "not #age == 1",
        "#tags == 'a'",
        "#day < #ROW.From",
        "#at > #day",
        "#day > 2024-01-01",
        "#day > '31/01/2024'",
        "#day.dayOfWeek == 'MONDAY'",
        "#day + 1 > #day",
        "#name * 2 > 1",
        "(#age > 1 ? 1 : 'a') == 1",
        "{1, 'a'}.contains(1)",
        "#age between {1}",
        "#age matches '1.*'",
        "#name.substring('a') == ''",
        "#tags.contains(1)",
        "#name[0] == 'a'",
        "#age.?[true].empty",
        "#ROW[#name] == 1",
        "#at.atZone('Warsaw').hour > 1",
        "#name matches '*gold'",
        "#name matches '(a)\\1'",
        "#name matches 'a++'",
        "#DATE_FORMAT.formatter('YYYY').format(#day) == ''",
    ];
    insta::assert_snapshot!(rendered(&sources, problems));
}

#[test]
fn formats_and_records() {
    let sources = [
        "T(String).format('%.2f', #age) == ''",
        "T(String).format('100%', #age) == ''",
        "T(String).format('%s %s', #age) == ''",
        "T(String).format('%g', 1.5) == ''",
        "T(String).format('%s', #tags) == ''",
        "#input.?[value > 1].empty",
        "#input.?[value != null].age > 1",
        "#input.?[true] == #input.?[false]",
        "#COLLECTION.sortedAscBy(#items, 'qyt').empty",
        "#COLLECTION.merge(#tags, #tags).empty",
        "#name.canBe('Lng')",
    ];
    insta::assert_snapshot!(rendered(&sources, problems));
}

#[test]
fn type_notation() {
    let sources = ["integer", "list", "list<int", "{a: int, a: int}", "{a int}", "LocalDate"];
    insta::assert_snapshot!(rendered(&sources, |text| vec![check::parse_type(text).unwrap_err()]));
}

#[test]
fn all_errors_come_at_once_and_none_follows_from_another() {
    let source = "#agee + 1 > 2 and #name.nope(#x).length > 1 and #tagz.?[#this.a > #y].empty";
    let blamed: Vec<&str> =
        problems(source).into_iter().map(|problem| &source[problem.span]).collect();
    assert_eq!(blamed, ["#agee", "nope", "#x", "#tagz", "#y"]);
}
