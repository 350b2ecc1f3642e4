//! Decisions: what they answer, what they leave unevaluated, and what is said of those that are wrong.

use rowmatch::{Bundle, ErrorKind, EventError, Fallbacks, Model, Scratch};

use crate::ENGINES;

const TABLES: [(&str, &str); 4] = [
    ("areas.csv", "code,Factor,Note\nN,1.5,\nS,2,high risk\n"),
    ("final.csv", "age,risk,Verdict\n< 18,,declined\n,> 100,review\n,,accepted\n"),
    ("fees.csv", "age,Fee\n< 18,0\n,risk * 2\n"),
    ("points.csv", "n,Points\n> 0,1\n> 5,10\n"),
];

const AREA: &str = "
    [tables.area]
    table = 'areas.csv'
    conditions = ['code']
    actions = { Factor = 'decimal', Note = 'string' }
    hit = 'unique'
";

fn load(text: &str) -> Result<Model, String> {
    let text =
        format!("dialect = 'streambase'\ninput = {{ age = 'int', code = 'string' }}\n{text}");
    load_whole(&text, &[])
}

fn load_whole(text: &str, files: &[(&str, &str)]) -> Result<Model, String> {
    let mut bundle = Bundle::new("m.toml", text);
    TABLES.iter().chain(files).for_each(|(name, content)| bundle.insert(*name, *content));
    bundle.load().map_err(|report| report.to_string())
}

/// The answer on which all engines agree.
#[track_caller]
fn decided(model: &Model, age: i32, code: &str) -> Result<String, EventError> {
    let scratch = &mut Scratch::default();
    let answers = ENGINES.map(|engine| {
        let matcher = model.compile_with(engine).unwrap();
        matcher.decide(&[age.into(), code.into()], scratch).map(|it| it.to_json())
    });
    assert!(answers.iter().all(|it| *it == answers[0]), "{answers:#?}");
    assert_eq!(scratch.fallbacks(), Fallbacks::default());
    answers[0].clone()
}

#[track_caller]
fn assert_says(text: &str, phrases: &[&str]) {
    let report = load(text).unwrap_err();
    phrases.iter().for_each(|it| assert!(report.contains(it), "no `{it}` in:\n{report}"));
    assert_eq!(report.matches("error: ").count(), phrases.len(), "{report}");
}

#[test]
fn a_name_is_evaluated_only_if_the_answer_needs_it() {
    let model = load(&format!(
        "values = {{ total = 'risk + risk', risk = '100 * area.Factor' }}
         result.premium = {{ type = 'decimal?', value = 'if age < 18 then null else total' }}
         result.shown = 'if age < 18 then 0 else risk'
         {AREA}"
    ))
    .unwrap();
    assert_eq!(decided(&model, 30, "N").unwrap(), r#"[{"premium":300.0,"shown":150.0}]"#);
    assert_eq!(decided(&model, 17, "?").unwrap(), r#"[{"premium":null,"shown":0}]"#);
    let miss = decided(&model, 30, "?").unwrap_err();
    assert_eq!(
        (miss.kind(), miss.table(), miss.step()),
        (ErrorKind::Unmatched, Some("area"), Some("area"))
    );
    assert!(
        miss.to_string().starts_with("table `area`: no rule matches code = '?'; add a row"),
        "{miss}"
    );
}

#[test]
fn a_table_needs_a_name_only_where_a_rule_reads_it() {
    for risk in ["100 * area.Factor", "if age > 90 then null else 100 * area.Factor"] {
        let model = load(&format!(
            "values.risk = '{risk}'
             result = {{ verdict = 'final.Verdict', fee = 'fees.Fee' }}
             tables.final = {{ table = 'final.csv', conditions = ['age', 'risk'], actions.Verdict = 'string', hit = 'first' }}
             tables.fees = {{ table = 'fees.csv', conditions = ['age'], actions.Fee = {{ type = 'decimal', expressions = true }}, hit = 'first' }}
             {AREA}"
        ))
        .unwrap();
        assert_eq!(decided(&model, 17, "?").unwrap(), r#"[{"verdict":"declined","fee":0}]"#);
        assert_eq!(decided(&model, 30, "S").unwrap(), r#"[{"verdict":"review","fee":400}]"#);
        assert_eq!(decided(&model, 30, "?").unwrap_err().table(), Some("area"));
    }
}

#[test]
fn a_miss_is_a_default_or_null_if_the_table_says_so() {
    let answer = |keys: &str, result: &str| {
        let model =
            load(&format!("result.r = {{ type = 'decimal?', value = '{result}' }}\n{AREA}{keys}"));
        decided(&model.unwrap(), 1, "?").unwrap()
    };
    assert_eq!(answer("default.Factor = 9", "area.Factor"), r#"[{"r":9}]"#);
    assert_eq!(answer("optional = true", "area.Factor"), r#"[{"r":null}]"#);
}

#[test]
fn a_table_that_collects_is_a_list() {
    let points = "table = 'points.csv', conditions = [{ column = 'n', expression = 'age' }], actions.Points = 'int'";
    let model = load(&format!(
        "tables = {{ each = {{ {points} }}, total = {{ {points}, hit = 'sum', default.Points = 0 }} }}
         result = {{ each = 'each', total = 'total.Points' }}"
    ))
    .unwrap();
    assert_eq!(
        decided(&model, 7, "").unwrap(),
        r#"[{"each":[{"Points":1},{"Points":10}],"total":11}]"#
    );
    assert_eq!(decided(&model, 0, "").unwrap(), r#"[{"each":[],"total":0}]"#);
}

#[test]
fn a_match_table_reads_values_too() {
    let model = load(
        "values.next = 'age + 1'
         result.note = 'area.Factor'
         [tables.area]
         table = 'areas.csv'
         columns = { code = 'string', Factor = 'decimal' }
         when = '#input.code == #ROW.code and #next > 1'
         hit = 'first'",
    )
    .unwrap();
    assert_eq!(decided(&model, 1, "S").unwrap(), r#"[{"note":2}]"#);
    assert_eq!(decided(&model, 0, "S").unwrap_err().kind(), ErrorKind::Unmatched);
    assert_eq!(decided(&model, i32::MAX, "S").unwrap_err().step(), Some("next"));
}

#[test]
fn a_null_result_fails_unless_its_type_allows_it() {
    let model = load(&format!("result.note = 'area.Note'\n{AREA}")).unwrap();
    assert_eq!(model.output()[0].ty.to_string(), "string");
    let error = decided(&model, 1, "N").unwrap_err().to_string();
    assert_eq!(error, "result `note`: `area.Note`: a value is needed, but this is null");
}

#[test]
fn a_function_has_tables_and_reads_the_decision() {
    let model = load(&format!(
        "values.base = 'age * 10'
         result = {{ own = 'price(code)', north = 'twice(\"N\")' }}
         functions.twice = {{ parameters.age = 'string', value = 'price(age) * 2' }}
         [functions.price]
         parameters = {{ code = 'string' }}
         values.factor = 'area.Factor'
         value = 'base * factor'
         {}",
        AREA.replace("tables.", "functions.price.tables.")
    ))
    .unwrap();
    assert_eq!(decided(&model, 3, "S").unwrap(), r#"[{"own":60,"north":90.0}]"#);
    assert_eq!(decided(&model, 3, "?").unwrap_err().table(), Some("price.area"));
}

#[test]
fn a_table_in_a_function_needs_a_name_only_where_a_rule_reads_it() {
    for risk in ["100 * area.Factor", "if age > 90 then null else 100 * area.Factor"] {
        let model = load(&format!(
            "values.risk = '{risk}'
             result.verdict = 'judge(age)'
             functions.judge.parameters.age = 'int'
             functions.judge.value = 'final.Verdict'
             functions.judge.tables.final = {{ table = 'final.csv', conditions = ['age', 'risk'], actions.Verdict = 'string', hit = 'first' }}
             {AREA}"
        ))
        .unwrap();
        assert_eq!(decided(&model, 17, "?").unwrap(), r#"[{"verdict":"declined"}]"#);
        assert_eq!(decided(&model, 30, "S").unwrap(), r#"[{"verdict":"review"}]"#);
        assert_eq!(decided(&model, 30, "?").unwrap_err().table(), Some("area"));
    }
}

#[test]
fn a_table_may_call_a_function_of_its_parameters_alone() {
    let text = "result.r = 'points.Points'
        functions.half = { parameters.x = 'int', value = 'x % 7' }
        tables.points = { table = 'points.csv', conditions = [{ column = 'n', expression = 'half(age)' }], actions.Points = 'int', hit = 'max' }";
    assert_eq!(decided(&load(text).unwrap(), 8, "").unwrap(), r#"[{"r":1}]"#);
    assert_says(&text.replace("x % 7", "age"), &["a table cannot call `half`, which reads more"]);
}

#[test]
fn a_field_in_a_filter_makes_no_cycle() {
    let text = "input = { age = 'int', code = 'string' }
        values = { n = 'count([{n: 1, m: 1}, {n: age, m: 1}][n > least and m = 1])', m = 'n + 1', least = '1' }
        result.r = 'm'";
    assert_eq!(decided(&load_whole(text, &[]).unwrap(), 8, "").unwrap(), r#"[{"r":2}]"#);
}

#[test]
fn mistakes_are_named_once() {
    assert_says(
        "values = { a = 'b + 1', b = 'c + 1', c = 'a', d = 'a', age = '1', e = 'agee' }
         functions.f = { parameters.n = 'int', value = 'f(n - 1)' }
         result.r = { type = 'bool', value = 'code' }",
        &[
            "these names form a cycle: a -> b -> c -> a",
            "these names form a cycle: f -> f",
            "the value `age` has the name of an input field",
            "value `e`: there is no field `agee`",
            "result `r`: the type is bool, but this is a string",
        ],
    );
    let misspelt = AREA.replace("['code']", "[{ column = 'code', expression = 'cod' }]");
    assert_says(&format!("result.r = 'area.Factor'\n{misspelt}"), &["did you mean `code`?"]);
    let unneeded = load("values.spare = '1'\nresult.r = 'age'").unwrap();
    assert!(unneeded.warnings().to_string().contains("does not need the value `spare`"));
}

#[test]
fn a_thousand_values_that_each_use_the_last_twice() {
    let value = |n: i32| format!("v{n} = 'if age > {n} then v{0} else (v{0} + 1) % 1000'\n", n - 1);
    let model = load(&format!(
        "result.r = 'v1000'\n[values]\nv0 = '5 % age'\n{}",
        String::from_iter((1..=1000).map(value))
    ));
    let model = model.unwrap();
    assert_eq!(decided(&model, 901, "").unwrap(), r#"[{"r":105}]"#);
    assert_eq!(decided(&model, 0, "").unwrap_err().step(), Some("v0"));
}

#[test]
fn a_runaway_nest_of_functions_meets_its_limit() {
    let nest = |depth: i32, body: &str| {
        let function = |n: i32| {
            format!(
                "f{n} = {{ parameters.x = 'long', value = '{}' }}\n",
                body.replace('@', &format!("f{}", n - 1))
            )
        };
        let functions = String::from_iter((1..=depth).map(function));
        load(&format!(
            "result.r = 'f{depth}(age)'\n[functions]\nf0 = {{ parameters.x = 'long', value = 'x' }}\n{functions}"
        ))
    };
    assert_eq!(
        decided(&nest(40, "@(x + x) + @(x + x) - @(x + x)").unwrap(), 1, "").unwrap(),
        r#"[{"r":1099511627776}]"#
    );
    assert!(nest(40, "@(x + 1) + @(x * 2)").unwrap_err().contains("limit of 200000 operations"));
}

#[test]
fn a_flow_runs_a_decision_as_a_step() {
    let decision = format!(
        "dialect = 'streambase'\ninput = {{ code = 'string', age = {{ type = 'long', range = '< 99' }} }}
         result.premium = 'age * area.Factor'\n{}",
        AREA.replace("areas.csv", "own.csv")
    );
    let flow = "input = { age = 'int', code = 'string' }
        outputs.Out = 'more'
        steps.quote = { type = 'decision', model = 'rating/quote.toml' }
        steps.more = { type = 'decision', dialect = 'streambase', values.v = 'quote.premium', result.twice = 'v * 2', into = 'extra' }";
    let model =
        load_whole(flow, &[("rating/quote.toml", &decision), ("rating/own.csv", TABLES[0].1)])
            .unwrap();
    let answer = r#"[{"age":20,"code":"S","quote":{"premium":40},"extra":{"twice":80}}]"#;
    assert_eq!(decided(&model, 20, "S").unwrap(), answer);
    assert_eq!(decided(&model, 20, "?").unwrap_err().table(), Some("quote.area"));
    assert!(decided(&model, 99, "S").unwrap_err().to_string().contains("field `age` must be < 99"));
}

#[test]
fn a_blank_cell_does_not_pass_for_an_empty_list() {
    for total in ["sum", "max", "mean"] {
        let text = format!(
            "input = {{ age = 'int', code = 'string' }}
             tables.fired = {{ table = 'p.csv', conditions = ['age'], actions.Points = 'int' }}
             result.score = 'get or else({total}(fired.Points), 0) > 0'"
        );
        let model = load_whole(&text, &[("p.csv", "age,Points\n> 10,5\n> 20,\n")]).unwrap();
        assert_eq!(decided(&model, 1, "").unwrap(), r#"[{"score":false}]"#);
        assert_eq!(decided(&model, 11, "").unwrap(), r#"[{"score":true}]"#);
        assert_eq!(decided(&model, 21, "").unwrap_err().kind(), ErrorKind::Failed);
    }
}

#[test]
fn a_list_that_is_named_as_in_its_sheet_does_not_pass_for_text() {
    let text = "input = { age = 'int', code = 'string' }
        constants.risky_codes = ['N']
        tables.fired = { table = 'p.csv', conditions = ['code'], actions.Points = 'int' }
        result.points = 'fired.Points'";
    for cell in ["in Risky codes", "not in risky codes", "in risky_code"] {
        let error =
            load_whole(text, &[("p.csv", &format!("code,Points\n{cell},5\n"))]).unwrap_err();
        assert!(error.contains("in risky_codes"), "{error}");
    }
}
