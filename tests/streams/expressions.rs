//! What StreamBase expressions give, and what is said of those that are wrong.

use rowmatch::check::{self, Dialect, Scope};
use rowmatch::{Engine, Evaluator, Field, Scratch, Value};
use rowmatch_ir::Program;

const FIELDS: [(&str, &str, Value<'static>); 11] = [
    ("i", "int", Value::Int(7)),
    ("big", "long", Value::Long(1 << 40)),
    ("d", "double?", Value::Double(2.5)),
    ("s", "string?", Value::String("a.b.c")),
    ("n", "int?", Value::Null),
    ("u", "bool?", Value::Null),
    ("end", "bool", Value::Bool(true)),
    ("unit price", "int", Value::Int(3)),
    ("xs", "list<int?>", Value::List(&[Value::Int(1), Value::Null])),
    ("at", "{x: int, y: int?}?", Value::Record(&[Value::Int(1), Value::Null])),
    ("nowhere", "{x: int, y: int?}?", Value::Null),
];

fn fields(fields: &[(&str, &str)]) -> Vec<Field> {
    fields.iter().map(|(name, ty)| Field::new(*name, check::parse_type(ty).unwrap())).collect()
}

/// The type and value, or the error, on which the engines agree.
fn outcome(source: &str) -> String {
    let input = fields(&FIELDS.map(|(name, ty, _)| (name, ty)));
    let schemas = [("Point".to_owned(), fields(&[("x", "long?"), ("y", "long?")]))];
    let scope = Scope { dialect: Dialect::StreamBase, schemas: &schemas, ..Scope::new(&input) };
    let mut program = Program::default();
    let expr = match check::expression(source, &scope, &mut program) {
        Ok(expr) => expr,
        Err(problems) => {
            let shown = problems.into_iter().map(|problem| {
                let help = problem.help.unwrap_or_default();
                format!("<{}> {} ({help})", &source[problem.span], problem.message)
            });
            return shown.collect();
        }
    };
    let [interpreted, compiled] = [Engine::Interpreter, Engine::Compiled].map(|engine| {
        let evaluator = Evaluator::new(input.clone(), program.clone(), expr, engine).unwrap();
        match evaluator.evaluate(&FIELDS.map(|(.., value)| value), &mut Scratch::default()) {
            Ok(value) => format!("{} {value}", evaluator.ty().kind),
            Err(error) => format!("fails: {error}"),
        }
    });
    assert_eq!(interpreted, compiled, "{source}");
    compiled
}

/// Each line is an expression, `=>` and its outcome, or `~>` and a part of its outcome.
fn holds(cases: &str) {
    let wrong = cases.lines().map(str::trim).filter(|line| !line.is_empty()).filter_map(|line| {
        let (source, expected) = line.split_once(" => ").or(line.split_once(" ~> ")).unwrap();
        let found = outcome(source);
        let fits = if line.contains(" => ") { found == expected } else { found.contains(expected) };
        (!fits).then(|| format!("{line}\n    but: {found}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn literals_and_names() {
    holds(
        r#"
        -2147483648 => int -2147483648
        2147483648L + 1 => long 2147483649
        5. + .5 + 1e1 => double 15.5
        'it\'s' + "\t\u00e9" == "it's	é" => bool true
        input.i + input1.i + i -- and a comment => int 21
        #"unit price" * input.#'unit price' => int 9
        end AND NOT FALSE => bool true
        at.x + xs[0] => int 2
        nowhere.x => int null
        [1, 2.5, null] => list<double?> {1.0, 2.5, null}
        tuple(i, s as name) => {i: int, name: string?} {7, 'a.b.c'}
        tuple(nowhere.*, 1 as z) => {x: int?, y: int?, z: int} {null, null, 1}
        Point(i, 2) => {x: long?, y: long?} {7, 2}
        Point(at.*).x => long 1
        Point(3 as y) => {x: long?, y: long?} {null, 3}
        Point() => {x: long?, y: long?} {null, null}
    "#,
    );
}

#[test]
fn arithmetic() {
    holds(
        "
        i / 2 => double 3.5
        int(i / 2) => int 3
        i / 0 => double inf
        -i % 4 => int -3
        1 + 2 * i - big => long -1099511627761
        i * d => double 17.5
        i % 0 ~> fails: `i % 0`: division by zero
        i * 2147483647 ~> overflow
        -(i - 7 - 2147483647 - 1) ~> overflow
        int(big) ~> overflow
        decimal('0.1') + decimal('0.2') == decimal('0.3') => bool true
    ",
    );
}

#[test]
fn null_spreads() {
    holds(
        "
        n + 1 => int null
        n = n => bool null
        i != int(null) => bool null
        long(null) => long null
        u and false => bool false
        u && true => bool null
        u or true => bool true
        false || u => bool null
        !u => bool null
        if u then 1 else 2 => int null
        if i > 9 then 1 else if i > 5 then 2.5 else null => double 2.5
        isnull(n + 1) && notnull(d) => bool true
        coalesce(n, null, d, 1) => double 2.5
        i between 7 and 9 and end => bool true
        i between n and 5 => bool false
        i between n and 9 => bool null
        i in [1, 7.0] => bool true
        i in [] => bool false
        n in [1] => bool null
        i in xs => bool null
        1L in xs => bool true
        length(string(n)) => int null
        append(xs, n) => list<int?> {1, null, null}
        append(['a'], s) => list<string?> {'a', 'a.b.c'}
    ",
    );
}

#[test]
fn functions() {
    holds(
        r#"
        substr(s, 0, lastindexof(s, ".")) => string 'a.b'
        substr(s, 2, 99) + substr(s, 99) => string 'b.c'
        substr(s, -1, 1) ~> the start is negative
        indexof(s, 'x') + length(s) + length(xs) => int 6
        upper(s) + string(d) + string(i) => string 'A.B.C2.57'
        regexmatch('a\\..*', s) && !regexmatch('b', s) => bool true
        regexreplace(s, '\\.(b)', '$1') => string 'ab.c'
        regexsplit(s, '\\.')[2] => string 'c'
        startswith(s, 'a.') && endswith(s, 'c') && contains(s, '.b') => bool true
        int(' 42') + long('7') + double('0.5') + int(true) => double 50.5
        int(s) ~> fails: `int(s)`: `a.b.c` is not an int
        int(0 / 0) ~> NaN is no int
        bool('TRUE') => bool true
        round(d) + round(-d) + round(big) => long 1099511627776
        [round(1.005, 2), round(1250.0, -2), round(0.004, 1), round(1e300, 5)] => list<double> {1.01, 1300.0, 0.0, 1e300}
        max(i, d, 1) + min(i, 1) + abs(-i) + pow(2, 3) + sqrt(4) + floor(d) => double 27.0
        floor(decimal('12345678901234567.5')) + decimal('0.5') => decimal 12345678901234567.5
        decimal(ceil(decimal('-8.371') * 100) / 100) => decimal -8.37
        if i > 0 then i else throw('negative') => int 7
        if i < 0 then s else throw('not ' + s) ~> fails: `throw('not ' + s)`: not a.b.c
        i > 9 || throw('small') ~> small
        throw('at once') ~> at once
    "#,
    );
}

#[test]
fn timestamps() {
    holds(
        "
        timestamp('2024-01-31 09:30:00.250+0100') => instant 2024-01-31T08:30:00.250Z
        timestamp('2024-01-31') + days(1) - seconds(0.5) => instant 2024-01-31T23:59:59.500Z
        to_seconds(timestamp('2024-02-01') - timestamp('2024-01-31T12:00Z')) => double 43200.0
        to_milliseconds(-minutes(i) * 2 / 7) => long -120000
        hours(1) / minutes(30) => double 2.0
        now() - now() < milliseconds(1) && now() > '2020-01-01T00:00Z' => bool true
        get_hour(from_unixtime(3600 * i)) => int 7
        set_minute(set_second(timestamp('2024-01-31 09:38:07.5'), 0), 30) => instant 2024-01-31T09:30:00Z
        now() >= '2020-01-01' && timestamp('2020-01-01') in ['2020-01-01 00:00:00'] => bool true
        now() > 'soon' ~> <now() > 'soon'> `soon` is not a timestamp
        timestamp('2024-02-30') ~> is not a timestamp
        from_unixtime(1e300) ~> overflow
        seconds(n) => duration null
    ",
    );
}

#[test]
fn mistakes_are_placed_and_explained() {
    holds(
        r#"
        #i > 1 ~> <#> unexpected `#` (a field takes no `#` here; for SpEL
        ned > 1 && input.bgi > 1 => <ned> there is no field `ned` (did you mean `end`?)<bgi> there is no field `bgi` (did you mean `big`?)
        3000000000 ~> write `3000000000L`
        s > 1 ~> cannot compare a string with an int
        s + 1 ~> `string(...)`
        not i > 1 ~> <i> what follows `not` must be true or false
        substr(s) ~> `substr` takes 2 or 3 arguments, but has 1
        isnull() ~> takes 1 argument, but has 0
        upper(i) ~> `upper` cannot take an int
        lenght(s) ~> <lenght> there is no function `lenght` (did you mean `length`?)
        sleep(1) ~> rules cannot wait
        Point(1) ~> write `Point(x, y)`
        Point(s, 1) ~> `Point.x` is of type long?, but is given a string
        regexmatch('\d', s) ~> <\d> `\d` is not an escape
        regexmatch('(', s) ~> <regexmatch('(', s)>
        if end then 1 ~> this `then` has no `else`
        i in (1, 2) ~> square brackets
        1 < i < 9 ~> do not chain
        s == “a” ~> straight quotes
        s == 'a ~> never closed
        now() - 5 ~> `seconds(30)`
        at.* ~> gives several values
    "#,
    );
}

#[test]
fn deep_and_long_expressions_fit_a_small_stack() {
    let nested = |levels: usize, open: &str, close: &str| {
        outcome(&format!("{}u{}", open.repeat(levels), close.repeat(levels)))
    };
    assert_eq!(nested(255, "!", ""), "bool null");
    assert_eq!(nested(120, "(d > 1 && ", ")"), "bool null");
    assert_eq!(nested(60, "((d > 9 || ", ") == end)"), "bool null");
    assert_eq!(nested(250, "if ", " then end else u"), "bool null");
    assert_eq!(nested(250, "if d > 9 then end else ", ""), "bool null");
    assert_eq!(nested(250, "coalesce(", ", u)"), "bool null");
    assert!(nested(100_000, "(", ")").contains("deeper than the limit"));
    let chain: Vec<String> = (0..1000).map(|number| format!("d == {number}")).collect();
    assert_eq!(outcome(&chain.join(" || ")), "bool false");
}

#[test]
fn a_decimal_does_not_lose_its_fraction_unasked() {
    holds(
        "bool(decimal('0.5')) ~> cannot take a decimal
         xs[decimal('0.5')] ~> needs a list and an int
         int(decimal('1.5')) => int 1",
    );
}
